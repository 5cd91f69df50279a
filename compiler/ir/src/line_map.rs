//! Lets origins outlive edits of the input.
//!
//! An origin holds marks, which never change. Those of the first text are its line numbers. A function that is read
//! again gets new marks, and the lines below it move by an entry here.

use std::ops::RangeInclusive;

/// Above the number of any line of an input that is within the limit of size.
const FIRST_NEW_MARK: u32 = 1 << 26;
const MAX_MARK: u32 = 1 << 30;
/// Past this, reading the text afresh frees what its earlier versions left behind.
const MAX_RUNS: usize = 1000;

/// The marks from `mark` up to the next run's stand for the lines from `line` on.
#[derive(Clone, Copy)]
struct Run {
    mark: u32,
    line: u32,
}

pub(crate) struct LineMap {
    /// In the order of their marks.
    runs: Vec<Run>,
    next_mark: u32,
}

impl Default for LineMap {
    fn default() -> Self {
        Self { runs: vec![Run { mark: 0, line: 0 }], next_mark: FIRST_NEW_MARK }
    }
}

impl LineMap {
    pub fn line_of(&self, mark: u32) -> u32 {
        let run = self.runs[self.runs.partition_point(|run| run.mark <= mark) - 1];
        run.line + (mark - run.mark)
    }

    pub fn is_full(&self) -> bool {
        self.runs.len() > MAX_RUNS || self.next_mark > MAX_MARK
    }

    /// Makes new marks for these lines, and returns what must be added to a line to give its mark.
    pub fn mark(&mut self, lines: RangeInclusive<u32>) -> u32 {
        let run = Run { mark: self.next_mark, line: *lines.start() };
        self.runs.push(run);
        self.next_mark += lines.end() - lines.start() + 1;
        run.mark - run.line
    }

    /// The lines that were marked last end on `new_end`, and replace some that ended on `old_end`.
    pub fn move_later_lines(&mut self, old_end: u32, new_end: u32) {
        if old_end == new_end {
            return;
        }
        let mut runs = Vec::with_capacity(self.runs.len() + 1);
        for (&run, next) in self.runs.iter().zip(&self.runs[1..]) {
            let staying = (old_end + 1).saturating_sub(run.line);
            if staying > 0 {
                runs.push(run);
            }
            if staying < next.mark - run.mark {
                runs.push(Run { mark: run.mark + staying, line: run.line + staying - old_end + new_end });
            }
        }
        runs.extend(self.runs.last());
        self.runs = runs;
    }
}
