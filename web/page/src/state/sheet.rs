//! A listing laid out in rows, so that the two sides of a step line up.

use std::ops::Range;

use passlens_protocol::{Chunk, Listing, Remark, words};

const CONTEXT_ROWS: usize = 3;

#[derive(Debug, Default)]
pub struct Sheet {
    pub listing: Listing,
    pub rows: Vec<Row>,
    lines: Vec<Range<usize>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Row {
    Same(usize),
    /// The byte ranges of the words that differ; none if the whole line does.
    Changed(usize, Vec<(u32, u32)>),
    /// The other side has a line here.
    Gap,
    /// This many unchanged lines are left out.
    Fold(usize),
}

impl Row {
    pub fn line(&self) -> Option<usize> {
        match self {
            Row::Same(line) | Row::Changed(line, _) => Some(*line),
            Row::Gap | Row::Fold(_) => None,
        }
    }

    pub fn is_change(&self) -> bool {
        matches!(self, Row::Changed(..) | Row::Gap)
    }
}

impl Sheet {
    fn without_rows(listing: Listing) -> Sheet {
        // `str::lines` is several times as slow in a build for size.
        let (text, mut lines, mut start) = (listing.text.as_bytes(), Vec::new(), 0);
        let mut end = 0;
        while start < text.len() {
            if end == text.len() || text[end] == b'\n' {
                lines.push(start..end - usize::from(text[start..end].ends_with(b"\r")));
                start = end + 1;
            }
            end += 1;
        }
        Sheet { listing, rows: Vec::new(), lines }
    }

    pub fn plain(listing: Listing) -> Sheet {
        let sheet = Sheet::without_rows(listing);
        let lines = (0..sheet.lines.len()).skip_while(|&line| sheet.text_of(line).is_empty());
        Sheet { rows: lines.map(Row::Same).collect(), ..sheet }
    }

    pub fn aligned((before, after): (Listing, Listing), chunks: &[Chunk], changes_only: bool) -> (Sheet, Sheet) {
        if chunks.is_empty() {
            return (Sheet::plain(before), Sheet::plain(after));
        }
        let (mut before, mut after) = (Sheet::without_rows(before), Sheet::without_rows(after));
        let (mut old, mut new) = (0, 0);
        for chunk in chunks {
            let (removed, added) = chunk.lines();
            let (old_lines, new_lines) = (old..old + removed, new..new + added);
            (old, new) = (old_lines.end, new_lines.end);
            match chunk {
                Chunk::Same(_) => {
                    before.push_unchanged(old_lines, changes_only);
                    after.push_unchanged(new_lines, changes_only);
                }
                Chunk::Changed(old_marks, new_marks) => {
                    before.rows.push(Row::Changed(old_lines.start, old_marks.clone()));
                    after.rows.push(Row::Changed(new_lines.start, new_marks.clone()));
                }
                Chunk::Removed(_) | Chunk::Added(_) => {
                    before.rows.extend(old_lines.map(|line| Row::Changed(line, Vec::new())));
                    after.rows.extend(new_lines.map(|line| Row::Changed(line, Vec::new())));
                    let height = before.rows.len().max(after.rows.len());
                    before.rows.resize(height, Row::Gap);
                    after.rows.resize(height, Row::Gap);
                }
            }
        }
        (before, after)
    }

    fn push_unchanged(&mut self, lines: Range<usize>, fold: bool) {
        if fold && lines.len() > 2 * CONTEXT_ROWS + 1 {
            self.rows.extend(lines.clone().take(CONTEXT_ROWS).map(Row::Same));
            self.rows.push(Row::Fold(lines.len() - 2 * CONTEXT_ROWS));
            self.rows.extend((lines.end - CONTEXT_ROWS..lines.end).map(Row::Same));
        } else {
            self.rows.extend(lines.map(Row::Same));
        }
    }

    pub fn text_of(&self, line: usize) -> &str {
        self.lines.get(line).map_or("", |range| &self.listing.text[range.clone()])
    }

    pub fn comes_from(&self, line: usize, input_lines: &[u32]) -> bool {
        self.listing.origins_of(line).iter().any(|origin| input_lines.contains(origin))
    }

    /// The line that each remark is about.
    pub fn place(&self, remarks: &[Remark]) -> Vec<(usize, Remark)> {
        if remarks.is_empty() {
            return Vec::new();
        }
        let instructions: Vec<_> =
            (0..self.lines.len()).filter(|&line| words::is_instruction(self.text_of(line))).collect();
        remarks
            .iter()
            .filter_map(|remark| Some((*instructions.get(remark.instruction as usize)?, remark.clone())))
            .collect()
    }
}
