//! A sheet cut into rows of one height: long lines wrap, and two sides lie beside or among each other.

use std::ops::Range;

use passlens_protocol::{Level, Remark};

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
        let mut pieces = Vec::with_capacity(sheet.rows.len());
        let width = (0..sheet.rows.len()).map(|row| cut(sheet, row, columns, &mut pieces)).max();
        Layer::new(pane, sheet, pieces, width.unwrap_or(0))
    }

    /// Each row of one sheet starts level with the same row of the other. In one column, the changed lines of the first
    /// stand above those of the second.
    pub fn aligned(sheets: [&Shared<Sheet>; 2], columns: Option<usize>, one_column: bool) -> [Layer; 2] {
        let rows = &sheets[0].rows;
        let mut pieces = sheets.map(|_| Vec::with_capacity(2 * rows.len()));
        let mut widths = [0, 0];
        let mut start = 0;
        while start < rows.len() {
            let interleaved = rows[start..].iter().take_while(|row| one_column && row.is_change()).count();
            let end = start + interleaved.max(1);
            for side in 0..2 {
                for row in (start..end).filter(|&row| interleaved == 0 || sheets[side].rows[row] != Row::Gap) {
                    widths[side] = widths[side].max(cut(sheets[side], row, columns, &mut pieces[side]));
                }
                if pieces[0].len() != pieces[1].len() && (side == 1 || interleaved > 0) {
                    let height = pieces[0].len().max(pieces[1].len());
                    pieces.iter_mut().for_each(|pieces| pieces.resize(height, Piece::Blank));
                }
            }
            start = end;
        }
        let [before, after] = pieces;
        [Layer::new(Pane::Before, sheets[0], before, widths[0]), Layer::new(Pane::After, sheets[1], after, widths[1])]
    }

    fn new(pane: Pane, sheet: &Shared<Sheet>, pieces: Vec<Piece>, width: usize) -> Layer {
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

/// Adds the pieces of a row, and gives the width of the widest.
fn cut(sheet: &Sheet, row: usize, columns: Option<usize>, pieces: &mut Vec<Piece>) -> usize {
    let text = sheet.rows[row].line().map_or("", |line| sheet.text_of(line));
    let tabs = if sheet.listing.level == Level::Assembly { text.matches('\t').count() } else { 0 };
    let width = text.len() + tabs * (TAB_WIDTH - 1);
    let columns = columns.map_or(usize::MAX, |columns| columns.max(MIN_COLUMNS));
    let mut start = 0;
    let mut room = columns;
    while text.len() - start > room {
        let end = text.floor_char_boundary(start + first_row_length(&text.as_bytes()[start..], room));
        pieces.push(Piece::Part(row, start..end));
        room = columns - HANGING_COLUMNS;
        start = end;
    }
    if start < text.len() || start == 0 {
        pieces.push(Piece::Part(row, start..text.len()));
    }
    width.min(columns)
}

/// Breaks after a space where it can, and best after one that follows a comma. That space may overhang.
fn first_row_length(text: &[u8], room: usize) -> usize {
    let mut last_space = None;
    let mut at = room;
    while at >= room / 4 && (at >= room / 2 || last_space.is_none()) {
        if text[at] == b' ' && text[at - 1] == b',' {
            return at + 1;
        }
        if text[at] == b' ' && last_space.is_none() {
            last_space = Some(at + 1);
        }
        at -= 1;
    }
    last_space.unwrap_or(room)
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
