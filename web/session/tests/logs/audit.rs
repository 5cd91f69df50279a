//! Holds all that a session says of a log against what really happened.

use std::collections::{BTreeMap, HashMap};

use passlens_check::refine::Verdict;
use passlens_protocol::{Change, Chunk, Showing, Step, StepView};

use crate::reader::{Reader, judge_within};
use crate::truth::{Fact, Truth, definition, instructions, plain};

/// Enough for a small function, and soon spent on one that is beyond the solver. `LOG_BUDGET` overrides it.
const SOLVER_BUDGET: u64 = 150_000;

#[derive(Default)]
pub struct Audit {
    pub faults: Vec<String>,
    /// Of the changed steps.
    pub verdicts: BTreeMap<&'static str, usize>,
    pub reasons: BTreeMap<String, usize>,
    /// Several forms of one log ask the same question.
    known: HashMap<(String, String, String), Verdict>,
}

/// A step as it is shown.
struct Shown {
    step: Step,
    view: StepView,
    note: String,
}

impl Audit {
    pub fn log(&mut self, truth: &Truth, flags: &str, log: &str) {
        let mut reader = Reader::open(log);
        for function in reader.functions() {
            reader.choose(&function);
            let facts = truth.about(&function);
            let listed = reader.steps.clone();
            let show = |step: Step| {
                let view = reader.show(&step.name);
                Shown { note: view.reasons.note.clone().unwrap_or_default(), step, view }
            };
            let steps: Vec<Shown> = listed.into_iter().map(show).collect();
            let mut faults = Vec::new();
            for shown in &steps {
                let fact = fact_of(shown, &facts, flags);
                let fault = credit(shown, fact).and_then(|()| self.check(&mut reader, shown, fact)).err();
                faults.extend(fault.map(|fault| format!("{}: {fault}", shown.step.name)));
            }
            // A quiet log does not list the passes that it does not print.
            let lost =
                facts.iter().filter(|fact| !flags.contains("quiet") && fact.changed() && !is_named(fact, &steps));
            faults.extend(lost.map(|fact| format!("{}: its work is given to no step", fact.name)));
            self.faults.extend(faults.into_iter().map(|fault| format!("{flags}: @{function}: {fault}")));
        }
    }

    fn check(&mut self, reader: &mut Reader, shown: &Shown, fact: Option<&Fact>) -> Result<(), String> {
        if !shown.step.changed {
            return require(reader.change(&shown.step.name, Showing::Step).is_err(), "no change is checked");
        }
        let function = reader.function.clone();
        let verdict = match reader.change(&shown.step.name, Showing::Step) {
            Err(why) => Verdict::Unknown(why),
            Ok(change) => {
                let is_true = fact.is_some_and(|fact| holds_sides_of(&change, fact, &function));
                require(is_true || shown.note.contains("quiet"), "the checker gets other code than the pass had")?;
                let key = (change.before.clone(), change.after.clone(), function.clone());
                let budget = std::env::var("LOG_BUDGET").map_or(SOLVER_BUDGET, |budget| budget.parse().unwrap());
                self.known.entry(key).or_insert_with(|| judge_within(budget, &change, &function)).clone()
            }
        };
        *self.verdicts.entry(verdict.word()).or_default() += 1;
        if let Verdict::Unknown(why) = &verdict {
            *self.reasons.entry(why.chars().take(48).collect()).or_default() += 1;
        }
        require(!matches!(verdict, Verdict::Refuted(_)), &verdict.to_string())
    }

    pub fn assert_clean(&self) {
        assert!(self.faults.is_empty(), "{} faults:\n{}", self.faults.len(), self.faults.join("\n"));
    }
}

fn require(holds: bool, fault: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault.to_owned()) }
}

/// A quiet log counts only the runs that changed something, so there a step is known by its result.
fn fact_of<'a>(shown: &Shown, facts: &'a [Fact], flags: &str) -> Option<&'a Fact<'a>> {
    if !flags.contains("quiet") {
        return facts.iter().find(|fact| fact.name == shown.step.name);
    }
    let runs = facts.iter().filter(|fact| fact.pass == shown.step.pass);
    let fit = |fact: &&Fact| {
        let sides = [(&shown.view.after.text, fact.after), (&shown.view.before.text, fact.before)];
        (sides.map(|(side, function)| is_part_of(side, function)), fact.changed())
    };
    runs.max_by_key(fit)
}

fn is_part_of(side: &str, function: &str) -> bool {
    let lines = plain(function);
    plain(side).iter().all(|line| lines.contains(line))
}

fn is_lacking(side: &str) -> bool {
    side.starts_with("; The log does not show")
}

/// A step shows its own work, or says whose else it may be.
fn credit(Shown { step, view, note }: &Shown, fact: Option<&Fact>) -> Result<(), String> {
    let differs = view.chunks.is_empty() || view.chunks.iter().any(|chunk| !matches!(chunk, Chunk::Same(_)));
    require(step.changed == differs, "its mark and its diff disagree")?;
    require(step.changed == (view.before.text != view.after.text), "its mark and its sides disagree")?;
    let Some(fact) = fact else { return require(!step.changed || !note.is_empty(), "no such pass changed it") };
    let (before, after) = (&view.before.text, &view.after.text);
    if is_lacking(before) || is_lacking(after) {
        return require(!note.is_empty(), "a side is lacking without a word");
    }
    let is_shared = note.contains("This diff spans") || note.contains("quiet");
    require(is_shared || !step.changed || fact.changed(), "it is credited with another's work")?;
    if note.is_empty() {
        let [before, after] = [before, after].map(|side| plain(side));
        let is_reordered = !step.changed && instructions(&view.after.text) == instructions(fact.after);
        require(is_reordered || after == plain(fact.after), "the right side is not its result")?;
        require(is_reordered || before == plain(fact.before), "the left side is not its input")?;
    }
    Ok(())
}

fn is_named(fact: &Fact, steps: &[Shown]) -> bool {
    // The inliner empties a function that nothing calls any more, and need not print it again.
    if fact.pass == "InlinerPass" && instructions(fact.after) == ["  unreachable"] {
        return true;
    }
    if steps.iter().all(|shown| shown.step.pass == "unlisted passes") {
        return !steps.is_empty();
    }
    let own = steps.iter().position(|shown| shown.step.name == fact.name);
    let Some((own, later)) = own.and_then(|own| steps[own..].split_first()) else {
        // It ran before the function was first printed.
        return steps.iter().any(|shown| is_lacking(&shown.view.before.text));
    };
    let names_it = |shown: &Shown| shown.step.changed && shown.note.contains(fact.pass);
    own.step.changed || is_lacking(&own.view.after.text) || later.iter().any(names_it)
}

fn holds_sides_of(change: &Change, fact: &Fact, function: &str) -> bool {
    let is_side = |module, side| definition(module, function).map(instructions) == Some(instructions(side));
    is_side(&change.before, fact.before) && is_side(&change.after, fact.after)
}
