//! The part of the state that is about the vectorisers' verdicts.

use passlens_protocol::{Configuration, Judged, Settings, Step, VectorVerdict};

use super::{Detail, Pane, State};

pub struct Tried {
    pub label: String,
    /// Those before it, unless it was an edit.
    pub settings: Option<Settings>,
}

/// 0 if it has none.
pub fn line_of(verdict: &VectorVerdict) -> u32 {
    verdict.lines.first().copied().unwrap_or(0)
}

impl State {
    pub(super) fn explain(&mut self, step: String, line: u32) {
        self.asked_line = line;
        (self.view.step, self.view.rewrite) = (Some(step), None);
        if !Pane::Details.is_open(&self.view) {
            Pane::Details.toggle(&mut self.view);
        }
        self.detail = Detail::Why;
        self.tab = Pane::After;
    }

    /// Why the step on show left something scalar, and on which line, if Why is out of sight.
    pub fn unseen_verdict(&self) -> Option<(&str, u32)> {
        let is_in_sight = self.is_open(Pane::Details) && self.detail == Detail::Why;
        let declined = self.step.reasons.verdicts.iter().find(|verdict| !verdict.vectorized);
        declined.filter(|_| !is_in_sight).map(|verdict| (verdict.summary.as_str(), line_of(verdict)))
    }

    /// Each loop that the first configuration has a verdict on, after its step.
    pub fn judged_loops(&self) -> impl Iterator<Item = (&Step, Judged)> {
        let steps = self.trace.steps.iter().filter(|step| step.only_in != Some(Configuration::Rival));
        steps.flat_map(|step| step.judged.iter().filter(|judged| judged.is_loop).map(move |&judged| (step, judged)))
    }
}
