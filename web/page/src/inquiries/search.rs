//! Chooses the steps to run in search of the first that changes behaviour, where some cannot be run.

use std::ops::Range;

/// Up to this many steps are run one by one. Halving is quicker, but misses a change that a later step undoes.
const MAX_STEPS_RUN_IN_TURN: usize = 40;

pub struct Search {
    first: usize,
    /// After the last step that is known to be the same, and before the first that differs.
    unsettled: Range<usize>,
    /// Those of them that have not been tried.
    untried: Vec<usize>,
}

impl Search {
    pub fn new(steps: Range<usize>) -> Self {
        Self { first: steps.start, untried: steps.clone().collect(), unsettled: steps }
    }

    pub fn next_step(&self) -> Option<usize> {
        // The first step sets the data layout, and memory can be compared only with a run under the same one.
        let is_in_turn = self.untried.len() <= MAX_STEPS_RUN_IN_TURN || self.untried[0] == self.first;
        self.untried.get(if is_in_turn { 0 } else { self.untried.len() / 2 }).copied()
    }

    pub fn is_same(&mut self, step: usize) {
        self.unsettled.start = step + 1;
        self.untried.retain(|&other| other > step);
    }

    pub fn differs(&mut self, step: usize) {
        self.unsettled.end = step;
        self.untried.retain(|&other| other < step);
    }

    pub fn skip(&mut self, step: usize) {
        self.untried.retain(|&other| other != step);
    }

    /// At the end, the skipped steps that nothing clears.
    pub fn unsettled(&self) -> Range<usize> {
        self.unsettled.clone()
    }
}

#[test]
fn the_culprit_is_the_step_found_or_one_skipped_just_before() {
    let can_run = |step: usize| step % 7 < 4;
    for count in [12, 200] {
        for culprit in 0..=count {
            let mut search = Search::new(0..count);
            while let Some(step) = search.next_step() {
                match step {
                    _ if !can_run(step) => search.skip(step),
                    _ if step < culprit => search.is_same(step),
                    _ => search.differs(step),
                }
            }
            let cleared = (0..culprit).rfind(|&step| can_run(step)).map_or(0, |step| step + 1);
            let found = (culprit..count).find(|&step| can_run(step)).unwrap_or(count);
            assert_eq!(search.unsettled(), cleared..found);
        }
    }
}
