//! A listing laid out in rows, so that the two sides of a step line up.

use std::ops::Range;

use passlens_protocol::{Chunk, Level, Listing, Remark, Side, words};

use super::Shared;

const CONTEXT_ROWS: usize = 3;

#[derive(Debug, Default)]
pub struct Sheet {
    pub listing: Listing,
    pub rows: Vec<Row>,
    /// The two sides share them.
    chunks: Shared<Vec<Chunk>>,
    side: Side,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Row {
    Same(usize),
    Changed {
        line: usize,
        chunk: usize,
    },
    /// The other side has a line here.
    Gap,
    /// This many unchanged lines are left out.
    Fold(usize),
}

impl Row {
    #[inline(always)]
    pub fn line(self) -> Option<usize> {
        match self {
            Row::Same(line) | Row::Changed { line, .. } => Some(line),
            Row::Gap | Row::Fold(_) => None,
        }
    }

    #[inline(always)]
    pub fn is_change(self) -> bool {
        matches!(self, Row::Changed { .. } | Row::Gap)
    }
}

impl Sheet {
    pub fn plain(listing: Listing) -> Sheet {
        let lines = 0..listing.line_count();
        let first = lines.clone().find(|&line| !listing.line(line).is_empty()).unwrap_or(lines.end);
        Sheet { rows: (first..lines.end).map(Row::Same).collect(), listing, ..Sheet::default() }
    }

    pub fn aligned([before, after]: [Listing; 2], chunks: Vec<Chunk>, changes_only: bool) -> [Sheet; 2] {
        if chunks.is_empty() {
            return [Sheet::plain(before), Sheet::plain(after)];
        }
        let chunks = Shared::from(chunks);
        [(before, Side::Before), (after, Side::After)].map(|(listing, side)| {
            let rows = rows_of(&chunks, side, changes_only);
            Sheet { listing, rows, chunks: chunks.clone(), side }
        })
    }

    /// Whether each row is level with the same row of the other side.
    pub fn is_aligned(&self) -> bool {
        !self.chunks.is_empty()
    }

    /// The byte ranges of the words that differ in a changed row; none if the whole line does.
    pub fn marks(&self, chunk: usize) -> &[(u32, u32)] {
        match (&self.chunks[chunk], self.side) {
            (Chunk::Changed(marks, _), Side::Before) | (Chunk::Changed(_, marks), Side::After) => marks,
            _ => &[],
        }
    }

    pub fn comes_from(&self, line: usize, input_lines: &[u32]) -> bool {
        !input_lines.is_empty() && self.listing.origins_of(line).any(|origin| input_lines.contains(&origin))
    }

    /// The line of source whose colour a line has, or 0.
    pub fn tint_of(&self, line: usize) -> u32 {
        self.listing.origins_of(line).next().filter(|_| self.listing.level != Level::Source).unwrap_or(0)
    }

    /// The line that each remark is about.
    pub fn place(&self, remarks: Vec<Remark>) -> Vec<(usize, Remark)> {
        if remarks.is_empty() {
            return Vec::new();
        }
        let lines = 0..self.listing.line_count();
        let instructions: Vec<_> = lines.filter(|&line| words::is_instruction(self.listing.line(line))).collect();
        let placed = |remark: Remark| Some((*instructions.get(remark.instruction as usize)?, remark));
        remarks.into_iter().filter_map(placed).collect()
    }
}

fn rows_of(chunks: &[Chunk], side: Side, changes_only: bool) -> Vec<Row> {
    let mut rows = Vec::new();
    let mut start = 0;
    for (index, chunk) in chunks.iter().enumerate() {
        let (removed, added) = chunk.lines();
        let lines = start..start + if side == Side::Before { removed } else { added };
        start = lines.end;
        match chunk {
            Chunk::Same(_) => push_unchanged(&mut rows, lines, changes_only),
            Chunk::Changed(..) => rows.push(Row::Changed { line: lines.start, chunk: index }),
            _ if lines.is_empty() => rows.resize(rows.len() + removed + added, Row::Gap),
            _ => rows.extend(lines.map(|line| Row::Changed { line, chunk: index })),
        }
    }
    rows
}

fn push_unchanged(rows: &mut Vec<Row>, lines: Range<usize>, fold: bool) {
    if !fold || lines.len() <= 2 * CONTEXT_ROWS + 1 {
        rows.extend(lines.map(Row::Same));
        return;
    }
    rows.extend((lines.start..lines.start + CONTEXT_ROWS).map(Row::Same));
    rows.push(Row::Fold(lines.len() - 2 * CONTEXT_ROWS));
    rows.extend((lines.end - CONTEXT_ROWS..lines.end).map(Row::Same));
}
