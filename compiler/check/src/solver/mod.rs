//! Decides formulas over bit-vectors and uninterpreted functions. It knows nothing of the IR but its integers.
//!
//! Terms are shared and simplified as they are built. What is left is tried on concrete values, and then turned into
//! gates for a SAT solver. A second quantifier is removed by instantiating it.

mod arithmetic;
mod blast;
mod gates;
mod logic;
mod matching;
mod model;
mod quantifier;
mod sat;
mod term;

pub use model::Model;
pub use quantifier::find_for_all_choices;
pub use term::{Kind, Role, Term, Terms};

/// The work that was allowed has been done, or the caller has cancelled.
#[derive(Clone, Copy, Debug)]
pub struct Exhausted;

/// Counts work, so that an answer never depends on the speed of the machine. A unit is about one propagation.
pub struct Budget<'a> {
    total: u64,
    spent: u64,
    /// Where the current part of the work must end.
    limit: u64,
    next_report: u64,
    pub cancelled: bool,
    progress: &'a mut dyn FnMut(f64) -> bool,
}

impl<'a> Budget<'a> {
    const REPORT_EVERY: u64 = 250_000;

    pub fn new(total: u64, progress: &'a mut dyn FnMut(f64) -> bool) -> Self {
        Self { total, spent: 0, limit: total, next_report: Self::REPORT_EVERY, cancelled: false, progress }
    }

    pub fn spend(&mut self, work: usize) -> Result<(), Exhausted> {
        self.spent += work as u64;
        if self.spent >= self.next_report && !self.cancelled {
            self.next_report = self.spent + Self::REPORT_EVERY;
            self.cancelled = !(self.progress)((self.spent as f64 / self.total as f64).min(1.0));
        }
        if self.cancelled || self.spent > self.limit { Err(Exhausted) } else { Ok(()) }
    }

    pub fn left(&self) -> u64 {
        self.limit.saturating_sub(self.spent)
    }

    /// Lets `work` spend only some percent of what is left.
    pub fn share<T>(&mut self, percent: u64, work: impl FnOnce(&mut Self) -> T) -> T {
        let limit = self.limit;
        self.limit = limit.min(self.spent + self.left() / 100 * percent);
        let result = work(self);
        self.limit = limit;
        result
    }
}
