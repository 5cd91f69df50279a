//! Checks and runs: each takes IR from the compiler's worker to the checker's, as often as it needs to.

use passlens_protocol::{Behaviour, Change, Ending, Level, Question, Showing, Side, Task, Verdict};
use serde::de::DeserializeOwned;
use yew::prelude::*;

use crate::host::{self, to_js};
use crate::state::{Action, Checked, Detail, Finding, Turn};
use crate::store::Store;

/// A refuted step with more rewrites than this is not searched for the one at fault.
const MAX_REWRITES_CHECKED: usize = 64;
/// Up to this many steps are run one by one. Halving is quicker, but misses a change that a later step undoes.
const MAX_STEPS_RUN_IN_TURN: usize = 40;

struct Inquiry {
    store: Store,
    number: u32,
}

/// Starts an inquiry, in place of any that is under way.
fn start(store: &Store, inquire: impl AsyncFnOnce(&Inquiry) + 'static) {
    let inquiry = Inquiry { store: store.clone(), number: store.checker.cancel() };
    wasm_bindgen_futures::spawn_local(async move {
        inquire(&inquiry).await;
        inquiry.report(Finding::Activity(None));
    });
}

/// A new input ends any inquiry into the old one, and one with `@src` and `@tgt` is checked unasked.
#[hook]
pub fn use_checker(store: Store) {
    let checker = store.checker.clone();
    use_effect_with((store.input.clone(), store.settings.clone()), move |_| _ = checker.cancel());
    use_effect_with(store.contents.clone(), move |_| {
        if !store.pairs().is_empty() {
            store.dispatch(Action::Detail(Detail::Check));
            check_pairs(&store);
        }
    });
}

pub fn check_steps(store: &Store, steps: Vec<String>) {
    start(store, async move |inquiry| {
        let mut first_refuted = None;
        for (index, step) in steps.iter().enumerate().take_while(|_| inquiry.is_current()) {
            inquiry.announce(format!("Checking {step}, {} of {}…", index + 1, steps.len()));
            let checked = inquiry.check_step(step).await;
            first_refuted = first_refuted.or(matches!(checked.verdict, Verdict::Refuted(_)).then_some(step));
            inquiry.report(Finding::Step(checked));
        }
        first_refuted.inspect(|&step| inquiry.dispatch(Action::Select(step.clone())));
    });
}

pub fn check_pairs(store: &Store) {
    start(store, async |inquiry| {
        for (source, target) in inquiry.store.pairs().into_iter().take_while(|_| inquiry.is_current()) {
            inquiry.announce(format!("Checking @{target}…"));
            let task = Task::Pair { module: String::clone(&inquiry.store.input), source: source.clone(), target };
            inquiry.report(Finding::Pair(source, inquiry.perform(task).await.unwrap_or_else(Verdict::Unknown)));
        }
    });
}

/// Runs the module as it is after the selected step, or as it was when the function was last IR.
pub fn run(store: &Store, callee: String) {
    let steps = store.trace.steps.iter().take_while(|step| step.level == Level::Ir);
    let Some(step) = store.selected().filter(|step| step.level == Level::Ir).or(steps.last()) else { return };
    let moment = (store.trace.function.clone(), step.name.clone());
    start(store, async move |inquiry| {
        let behaviour = inquiry.run(&callee, &moment, Side::After).await;
        inquiry.report(Finding::Run(behaviour.map(|behaviour| (moment.1, behaviour))));
    });
}

pub fn find_turn(store: &Store, callee: String) {
    start(store, async move |inquiry| match inquiry.find_turn(&callee).await {
        Ok(turn) => {
            if let Turn::At { function, step, .. } = turn.clone() {
                inquiry.dispatch(Action::Look(Box::new(|view| view.function = Some(function))));
                inquiry.dispatch(Action::Select(step));
            }
            inquiry.report(Finding::Turn(turn));
        }
        Err(message) => inquiry.report(Finding::Run(Err(message))),
    });
}

impl Inquiry {
    fn is_current(&self) -> bool {
        self.store.checker.is_current(self.number)
    }

    fn dispatch(&self, action: Action) {
        if self.is_current() {
            self.store.dispatch(action);
        }
    }

    fn report(&self, finding: Finding) {
        self.dispatch(Action::Found(finding));
    }

    fn announce(&self, activity: String) {
        self.report(Finding::Activity(Some(activity)));
    }

    async fn perform<T: DeserializeOwned>(&self, task: Task) -> Result<T, String> {
        if !self.is_current() {
            return Err("Cancelled.".to_owned());
        }
        host::settle(self.store.checker.perform(to_js(&task))).await
    }

    async fn check_step(&self, step: &str) -> Checked {
        let (verdict, rules) = self.check(step, None).await.unwrap_or_else(|why| (Verdict::Unknown(why), Vec::new()));
        let mut culprit = None;
        if matches!(verdict, Verdict::Refuted(_)) && rules.len() <= MAX_REWRITES_CHECKED {
            for (rewrite, rule) in (1..).zip(rules) {
                if let Ok((Verdict::Refuted(_), _)) = self.check(step, Some(rewrite)).await {
                    culprit = Some((rewrite, rule));
                    break;
                }
            }
        }
        Checked { function: self.store.trace.function.clone(), step: step.to_owned(), verdict, culprit }
    }

    /// Gives the rules of the step too.
    async fn check(&self, step: &str, rewrite: Option<u32>) -> Result<(Verdict, Vec<String>), String> {
        let showing = rewrite.map_or(Showing::Step, Showing::Rewrite);
        let question = Question::Change { function: self.store.trace.function.clone(), step: step.to_owned(), showing };
        let Change { before, after, rules } = self.store.channel.ask(question).await?;
        Ok((self.perform(Task::Compare { before, after, function: self.store.trace.function.clone() }).await?, rules))
    }

    async fn run(&self, callee: &str, (function, step): &(String, String), side: Side) -> Result<Behaviour, String> {
        self.announce(format!("Running @{callee} at {step}…"));
        let module =
            self.store.channel.ask(Question::Module { function: function.clone(), step: step.clone(), side }).await?;
        self.perform(Task::Run { module, function: callee.to_owned(), arguments: self.store.arguments.clone() }).await
    }

    async fn find_turn(&self, callee: &str) -> Result<Turn, String> {
        let timeline: Vec<(String, String)> = self.store.channel.ask(Question::Timeline).await?;
        let Some(first) = timeline.first() else { return Ok(Turn::Nowhere(0)) };
        let conclusive = |behaviour: Behaviour| match behaviour.ending {
            Ending::Inconclusive => Err(format!("The steps cannot be compared: {}.", behaviour.result)),
            _ => Ok(behaviour),
        };
        let before = conclusive(self.run(callee, first, Side::Before).await?)?;
        let (mut suspects, mut turn) = (0..timeline.len(), Turn::Nowhere(timeline.len()));
        while !suspects.is_empty() {
            let index = suspects.start + if suspects.len() > MAX_STEPS_RUN_IN_TURN { suspects.len() / 2 } else { 0 };
            let after = conclusive(self.run(callee, &timeline[index], Side::After).await?)?;
            if after.is_like(&before) {
                suspects.start = index + 1;
            } else {
                let (function, step) = timeline[index].clone();
                turn = Turn::At { function, step, before: Box::new(before.clone()), after: Box::new(after) };
                suspects.end = index;
            }
        }
        Ok(turn)
    }
}
