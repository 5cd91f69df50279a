//! Asks the solver about steps and about pairs.

use passlens_protocol::{Change, Question, Showing, Task, Verdict};

use super::{Inquiry, start};
use crate::state::{Checked, Finding};
use crate::store::Store;

/// A refuted step with more rewrites than this is not searched for the one at fault.
const MAX_REWRITES_CHECKED: usize = 64;

pub fn check_shown(store: &Store) {
    start(store, async |inquiry| {
        let shown = &inquiry.store.step;
        inquiry.announce("Checking…".to_owned());
        inquiry.check_and_blame(&shown.step, shown.showing.clone()).await;
    });
}

pub fn check_all(store: &Store) {
    start(store, async |inquiry| {
        let steps: Vec<_> = inquiry.store.own_ir_steps().filter(|step| step.changed).map(|step| &step.name).collect();
        let mut first_refuted = None;
        for (index, &step) in steps.iter().enumerate().take_while(|_| inquiry.is_current()) {
            inquiry.announce(format!("Checking {step}, {} of {}…", index + 1, steps.len()));
            let is_refuted = inquiry.check_and_blame(step, Showing::Step).await;
            first_refuted = first_refuted.or(is_refuted.then_some(step));
        }
        if let Some(step) = first_refuted {
            inquiry.point_out(inquiry.store.trace.function.clone(), step.clone());
        }
    });
}

/// Checks those that have no verdict yet.
pub fn check_pairs(store: &Store) {
    start(store, async |inquiry| {
        for (source, target) in inquiry.store.unchecked_pairs().into_iter().take_while(|_| inquiry.is_current()) {
            inquiry.announce(format!("Checking @{target}…"));
            let task = Task::Pair { module: inquiry.store.editor().text(), source: source.clone(), target };
            inquiry.report(Finding::Pair(source, inquiry.perform(task).await.unwrap_or_else(Verdict::Unknown)));
        }
    });
}

impl Inquiry {
    /// Reports the verdict and the rewrite at fault, and tells whether it is a refutation.
    async fn check_and_blame(&self, step: &str, showing: Showing) -> bool {
        let (mut checked, rules) = self.check(step, showing).await;
        let is_refuted = checked.is_refuted();
        if is_refuted && rules.len() <= MAX_REWRITES_CHECKED {
            for (rewrite, rule) in (1..).zip(rules).take_while(|_| self.is_current()) {
                let (alone, _) = self.check(step, Showing::Rewrite(rewrite)).await;
                if alone.is_refuted() {
                    checked.culprit = Some((rewrite, rule));
                    self.report(Finding::Step(alone));
                    break;
                }
            }
        }
        self.report(Finding::Step(checked));
        is_refuted
    }

    /// Gives the rules of a whole step too.
    async fn check(&self, step: &str, showing: Showing) -> (Checked, Vec<String>) {
        let function = self.store.trace.function.clone();
        let step = step.to_owned();
        let question = Question::Change { function: function.clone(), step: step.clone(), showing: showing.clone() };
        let (verdict, rules) = match self.store.channel().ask(question).await {
            Ok(Change { before, after, rules }) => {
                (self.perform(Task::Compare { before, after, function: function.clone() }).await, rules)
            }
            Err(why) => (Err(why), Vec::new()),
        };
        (Checked { function, step, showing, verdict: verdict.unwrap_or_else(Verdict::Unknown), culprit: None }, rules)
    }
}
