//! A sheet cut into rows of one height: long lines wrap, and two sides lie beside or among each other.

use std::ops::Range;

use passlens_protocol::{Level, Remark};

use crate::state::sheet::{Row, Sheet};
use crate::state::{Pane, Shared};

/// As `.continued` in the style sheet.
const HANGING_COLUMNS: usize = 6;
/// The tabs in a line of assembly make it this much wider than its bytes.
const TAB_COLUMNS: usize = 2;
const MIN_COLUMNS: usize = 20;

#[derive(Clone, PartialEq)]
pub struct Layer {
    pub pane: Pane,
    pub sheet: Shared<Sheet>,
    pub pieces: Shared<Vec<Piece>>,
    /// In characters, so that a pane's width does not depend on which rows are drawn.
    pub width: usize,
    /// Each with its line.
    pub remarks: Vec<(usize, Remark)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    /// A row of the sheet.
    Whole(usize),
    /// A row of the sheet, and which bytes of its line.
    Part(usize, Range<usize>),
    /// The other side has something here.
    Blank,
}

/// All that decides how a row is drawn.
#[derive(PartialEq)]
pub enum Look<'a> {
    Line(LineLook<'a>),
    Gap,
    Fold(usize),
}

#[derive(PartialEq)]
pub struct LineLook<'a> {
    /// The part of the text that is in this row.
    pub bytes: Range<usize>,
    pub text: &'a str,
    pub level: Level,
    /// `None` for an unchanged line.
    pub marks: Option<&'a [(u32, u32)]>,
    pub remark: Option<&'a Remark>,
}

impl Layer {
    /// Lines wrap at `columns`, if that is given.
    pub fn alone(pane: Pane, sheet: &Shared<Sheet>, columns: Option<usize>) -> Layer {
        let mut cutter = Cutter::new(sheet, columns);
        (0..sheet.rows.len()).for_each(|row| cutter.cut(row));
        cutter.finish(pane)
    }

    /// Each row of one sheet starts level with the same row of the other. In one column, the changed lines of the first
    /// stand above those of the second.
    pub fn aligned(sheets: [&Shared<Sheet>; 2], columns: Option<usize>, one_column: bool) -> [Layer; 2] {
        let [mut before, mut after] = sheets.map(|sheet| Cutter::new(sheet, columns));
        let rows = &sheets[0].rows[..];
        let mut row = 0;
        while row < rows.len() {
            if one_column && rows[row].is_change() {
                let changes = row..row + rows[row..].iter().take_while(|row| row.is_change()).count();
                row = changes.end;
                before.cut_lines(changes.clone());
                after.pad_to(&before);
                after.cut_lines(changes);
            } else {
                before.cut(row);
                after.cut(row);
                after.pad_to(&before);
                row += 1;
            }
            before.pad_to(&after);
        }
        [before.finish(Pane::Before), after.finish(Pane::After)]
    }

    /// The row of the sheet that is drawn at this height.
    fn row_at(&self, index: usize) -> Row {
        match self.pieces.get(index) {
            Some(Piece::Whole(row) | Piece::Part(row, _)) => self.sheet.rows[*row],
            Some(Piece::Blank) | None => Row::Gap,
        }
    }

    pub fn line_at(&self, index: usize) -> Option<usize> {
        self.row_at(index).line()
    }

    pub fn is_changed_at(&self, index: usize) -> bool {
        matches!(self.row_at(index), Row::Changed { .. })
    }

    pub fn look(&self, index: usize) -> Look<'_> {
        let (line, marks) = match self.row_at(index) {
            Row::Gap => return Look::Gap,
            Row::Fold(count) => return Look::Fold(count),
            Row::Same(line) => (line, None),
            Row::Changed { line, chunk } => (line, Some(self.sheet.marks(chunk))),
        };
        let listing = &self.sheet.listing;
        let text = listing.line(line);
        let bytes = if let Piece::Part(_, bytes) = &self.pieces[index] { bytes.clone() } else { 0..text.len() };
        let remark = self.remarks.iter().rfind(|(place, _)| *place == line).map(|(_, remark)| remark);
        Look::Line(LineLook { bytes, text, level: listing.level, marks, remark })
    }
}

/// Makes the pieces of one sheet.
struct Cutter<'a> {
    sheet: &'a Shared<Sheet>,
    columns: usize,
    pieces: Vec<Piece>,
    /// In bytes.
    longest_line: usize,
}

impl<'a> Cutter<'a> {
    fn new(sheet: &'a Shared<Sheet>, columns: Option<usize>) -> Self {
        let columns = columns.map_or(usize::MAX, |columns| columns.max(MIN_COLUMNS));
        Cutter { sheet, columns, pieces: Vec::with_capacity(2 * sheet.rows.len()), longest_line: 0 }
    }

    /// A line that fits is not read.
    fn cut(&mut self, row: usize) {
        let Some(line) = self.sheet.rows[row].line() else { return self.pieces.push(Piece::Whole(row)) };
        let length = self.sheet.listing.line_length(line);
        self.longest_line = self.longest_line.max(length);
        if length <= self.columns {
            return self.pieces.push(Piece::Whole(row));
        }
        let text = self.sheet.listing.line(line);
        let mut start = 0;
        let mut room = self.columns;
        while text.len() - start > room {
            let end = text.floor_char_boundary(start + first_row_length(&text.as_bytes()[start..], room));
            self.pieces.push(Piece::Part(row, start..end));
            room = self.columns - HANGING_COLUMNS;
            start = end;
        }
        if start < text.len() {
            self.pieces.push(Piece::Part(row, start..text.len()));
        }
    }

    /// Leaves out the gaps.
    fn cut_lines(&mut self, rows: Range<usize>) {
        for row in rows {
            if self.sheet.rows[row] != Row::Gap {
                self.cut(row);
            }
        }
    }

    #[inline(always)]
    fn pad_to(&mut self, other: &Cutter) {
        while self.pieces.len() < other.pieces.len() {
            self.pieces.push(Piece::Blank);
        }
    }

    fn finish(self, pane: Pane) -> Layer {
        let tabs = if self.sheet.listing.level == Level::Assembly { TAB_COLUMNS } else { 0 };
        let without_break = self.longest_line.saturating_sub(1);
        let width = (without_break + tabs).min(self.columns);
        Layer { pane, sheet: self.sheet.clone(), pieces: self.pieces.into(), width, remarks: Vec::new() }
    }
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
    use passlens_protocol::{Chunk, Listing, Moment};

    use super::*;

    fn drawn(before: &str, after: &str, chunks: &[Chunk], one_column: bool) -> [String; 2] {
        let listings = [before, after].map(|text| Listing::new(Level::Ir, text.to_owned(), &[], Moment::default()));
        let [before, after] = Sheet::aligned(listings, chunks.to_vec(), false);
        Layer::aligned([&before.into(), &after.into()], Some(MIN_COLUMNS), one_column).map(|layer| {
            let text = |index: usize| match layer.look(index) {
                Look::Line(line) => &line.text[line.bytes],
                Look::Gap | Look::Fold(_) => "",
            };
            (0..layer.pieces.len()).map(text).collect::<Vec<_>>().join("|")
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
