//! A sheet cut into rows of one height: long lines wrap, and two sides lie beside or among each other.

use std::ops::Range;

use passlens_protocol::Remark;

use crate::state::sheet::{Row, Sheet};
use crate::state::{Pane, Shared};

/// As `.continued` in the style sheet.
const HANGING_COLUMNS: usize = 6;
/// As `tab-size` there.
const TAB_WIDTH: usize = 2;
const MIN_COLUMNS: usize = 20;

#[derive(Clone, PartialEq)]
pub struct Layer {
    pub pane: Pane,
    pub sheet: Shared<Sheet>,
    pub pieces: Shared<Vec<Piece>>,
    /// In characters, so that a pane's width does not depend on which rows are drawn.
    pub width: usize,
    pub remarks: Vec<Remark>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    /// A row of the sheet, and which bytes of its line.
    Part(usize, Range<usize>),
    /// The other side has something here.
    Blank,
}

impl Layer {
    /// Lines wrap at `columns`, if that is given.
    pub fn alone(pane: Pane, sheet: &Shared<Sheet>, columns: Option<usize>) -> Layer {
        Layer::new(pane, sheet, (0..sheet.rows.len()).flat_map(|row| cut(sheet, row, columns)).collect())
    }

    /// Each row of one sheet starts level with the same row of the other. In one column, the changed lines of the first
    /// stand above those of the second.
    pub fn aligned(sheets: [&Shared<Sheet>; 2], columns: Option<usize>, one_column: bool) -> [Layer; 2] {
        let mut pieces = [Vec::new(), Vec::new()];
        let rows: Vec<usize> = (0..sheets[0].rows.len()).collect();
        let is_interleaved = |row: usize| one_column && sheets[0].rows[row].is_change();
        for run in rows.chunk_by(|&row, &next| is_interleaved(row) && is_interleaved(next)) {
            for side in 0..2 {
                let shown = run.iter().filter(|&&row| !(one_column && sheets[side].rows[row] == Row::Gap));
                pieces[side].extend(shown.flat_map(|&row| cut(sheets[side], row, columns)));
                if side == 1 || is_interleaved(run[0]) {
                    let height = pieces[0].len().max(pieces[1].len());
                    pieces.iter_mut().for_each(|pieces| pieces.resize(height, Piece::Blank));
                }
            }
        }
        let [before, after] = pieces;
        [Layer::new(Pane::Before, sheets[0], before), Layer::new(Pane::After, sheets[1], after)]
    }

    fn new(pane: Pane, sheet: &Shared<Sheet>, pieces: Vec<Piece>) -> Layer {
        let width = |piece: &Piece| {
            let Piece::Part(row, bytes) = piece else { return None };
            let text = &sheet.text_of(sheet.rows[*row].line()?)[bytes.clone()];
            let hanging = if bytes.start > 0 { HANGING_COLUMNS } else { 0 };
            Some(hanging + text.trim_end().len() + text.matches('\t').count() * (TAB_WIDTH - 1))
        };
        let width = pieces.iter().filter_map(width).max().unwrap_or(0);
        Layer { pane, sheet: sheet.clone(), pieces: pieces.into(), width, remarks: Vec::new() }
    }

    /// The row of the sheet that is drawn at this height.
    pub fn row_at(&self, index: usize) -> Option<&Row> {
        match self.pieces.get(index)? {
            Piece::Part(row, _) => Some(&self.sheet.rows[*row]),
            Piece::Blank => None,
        }
    }

    pub fn is_changed_at(&self, index: usize) -> bool {
        matches!(self.row_at(index), Some(Row::Changed(..)))
    }
}

/// Breaks after a space where it can, and best after one that follows a comma.
fn cut(sheet: &Sheet, row: usize, columns: Option<usize>) -> Vec<Piece> {
    let text = sheet.rows[row].line().map_or("", |line| sheet.text_of(line));
    let (mut pieces, mut start) = (Vec::new(), 0);
    let mut room = columns.map_or(usize::MAX, |columns| columns.max(MIN_COLUMNS));
    while text.len() - start > room {
        let fitting = &text[start..text.floor_char_boundary(start + room + 1)];
        let after = |mark: &str, least| fitting.rfind(mark).filter(|&at| at >= least).map(|at| at + mark.len());
        let length = after(", ", room / 2).or(after(" ", room / 4));
        let end = length.map_or_else(|| text.floor_char_boundary(start + room), |length| start + length);
        pieces.push(Piece::Part(row, start..end));
        room -= if start == 0 { HANGING_COLUMNS } else { 0 };
        start = end;
    }
    pieces.extend((start < text.len() || start == 0).then_some(Piece::Part(row, start..text.len())));
    pieces
}

#[cfg(test)]
mod tests {
    use passlens_protocol::{Chunk, Listing};

    use super::*;

    fn drawn(before: &str, after: &str, chunks: &[Chunk], one_column: bool) -> [String; 2] {
        let listing = |text: &str| Listing { text: text.to_owned(), ..Listing::default() };
        let (before, after) = Sheet::aligned((listing(before), listing(after)), chunks, false);
        Layer::aligned([&before.into(), &after.into()], Some(MIN_COLUMNS), one_column).map(|layer| {
            let text = |piece: &Piece| match piece {
                Piece::Part(row, bytes) => {
                    layer.sheet.rows[*row].line().map_or("", |at| &layer.sheet.text_of(at)[bytes.clone()])
                }
                Piece::Blank => "",
            };
            layer.pieces.iter().map(text).collect::<Vec<_>>().join("|")
        })
    }

    #[test]
    fn sides_stay_level_when_one_wraps() {
        let chunks = [Chunk::Changed(Vec::new(), Vec::new()), Chunk::Same(1)];
        let sides = drawn("%r = add i32 %long, i32 %éééééééé\nret", "%r = 1\nret", &chunks, false);
        assert_eq!(sides, ["%r = add i32 %long, |i32 |%éééééé|éé|ret", "%r = 1||||ret"]);
    }

    #[test]
    fn in_one_column_old_lines_stand_above_new_ones() {
        let chunks = [Chunk::Same(1), Chunk::Removed(1), Chunk::Changed(Vec::new(), Vec::new()), Chunk::Same(1)];
        assert_eq!(drawn("a\nb\nc\nz", "a\nC\nz", &chunks, true), ["a|b|c||z", "a|||C|z"]);
    }
}
