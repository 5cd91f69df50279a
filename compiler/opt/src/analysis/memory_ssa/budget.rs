//! Lets any walk go as far as it needs, while all of them together take a time that is linear in the function.

use std::cell::Cell;

/// What each question may use, whatever the others have done.
const OWN_STEPS: usize = 100;
/// Beyond those, they share this many, and some more for each instruction.
const SHARED_STEPS: usize = 1 << 15;
const SHARED_STEPS_PER_INST: usize = 4;

/// A step is one access or one edge that a walk passes.
pub struct Budget {
    own: Cell<usize>,
    shared: Cell<usize>,
}

impl Budget {
    pub(super) fn new(insts: usize) -> Self {
        Self { own: Cell::new(OWN_STEPS), shared: Cell::new(SHARED_STEPS + SHARED_STEPS_PER_INST * insts) }
    }

    pub fn start_question(&self) {
        self.own.set(OWN_STEPS);
    }

    /// `None` if the question must be given up.
    pub fn spend(&self, steps: usize) -> Option<()> {
        let account = if self.own.get() >= steps { &self.own } else { &self.shared };
        account.set(account.get().checked_sub(steps)?);
        Some(())
    }
}
