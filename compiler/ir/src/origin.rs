//! Which lines of the input an instruction was made from.

use smallvec::{SmallVec, smallvec};

use crate::Context;

/// A few input lines, the main one first. A single line is stored in place, and more are interned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin(u32);

/// Merging stops here, so that a value with thousands of ancestors still costs a constant.
const MAX_LINES: usize = 8;
const MERGED: u32 = 1 << 31;

pub type OriginLines = SmallVec<[u32; MAX_LINES]>;

impl Origin {
    pub const NONE: Self = Self(0);

    /// Lines count from 1.
    pub fn from_line(line: u32) -> Self {
        Self(line & !MERGED)
    }
}

impl Context {
    /// As the input is numbered now, after any edits.
    pub fn origin_lines(&self, origin: Origin) -> OriginLines {
        let mut lines = self.line_marks(origin);
        let map = self.lines.borrow();
        lines.iter_mut().for_each(|line| *line = map.line_of(*line));
        lines
    }

    fn line_marks(&self, origin: Origin) -> OriginLines {
        match origin.0 {
            0 => SmallVec::new(),
            line if line & MERGED == 0 => smallvec![line],
            index => self.origins.get((index & !MERGED) as usize).clone(),
        }
    }

    /// The main line, or 0 if there is none.
    pub fn origin_line(&self, origin: Origin) -> u32 {
        self.origin_lines(origin).first().copied().unwrap_or(0)
    }

    /// For code that is inlined at `call`, whose main line stays however many calls there were on the way.
    pub fn inlined_origin(&self, own: Origin, call: Origin) -> Origin {
        let mut lines = self.line_marks(own);
        if lines.len() < MAX_LINES {
            return self.merge_origins(own, call);
        }
        lines.pop();
        self.merge_origins(Origin(MERGED | self.origins.index_of(&lines) as u32), call)
    }

    pub fn merge_origins(&self, main: Origin, other: Origin) -> Origin {
        if main == other || other == Origin::NONE {
            return main;
        }
        if main == Origin::NONE {
            return other;
        }
        let mut lines = self.line_marks(main);
        let known = lines.len();
        for line in self.line_marks(other) {
            if lines.len() < MAX_LINES && !lines.contains(&line) {
                lines.push(line);
            }
        }
        if lines.len() == known { main } else { Origin(MERGED | self.origins.index_of(&lines) as u32) }
    }
}
