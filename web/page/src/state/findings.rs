//! What the checker and the interpreter have found out about the current input and settings.

use passlens_protocol::{Behaviour, Remark, Side, Verdict};

use super::{Detail, State};

#[derive(Clone, Default)]
pub struct Findings {
    /// What is under way.
    pub activity: Option<String>,
    pub steps: Vec<Checked>,
    /// Each source function, with the verdict on its target.
    pub pairs: Vec<(String, Verdict)>,
    /// The step after which the function ran, or why it did not.
    pub run: Option<Result<(String, Behaviour), String>>,
    pub turn: Option<Turn>,
}

#[derive(Clone)]
pub struct Checked {
    pub function: String,
    pub step: String,
    pub verdict: Verdict,
    /// The first rewrite that is refuted on its own, and its rule.
    pub culprit: Option<(u32, String)>,
}

/// The end of a search for the first step that changes behaviour.
#[derive(Clone)]
pub enum Turn {
    /// After all of this many steps it behaves as at the start.
    Nowhere(usize),
    At {
        function: String,
        step: String,
        before: Box<Behaviour>,
        after: Box<Behaviour>,
    },
}

pub enum Finding {
    Activity(Option<String>),
    Step(Checked),
    Pair(String, Verdict),
    Run(Result<(String, Behaviour), String>),
    Turn(Turn),
}

impl Findings {
    pub(super) fn with(&self, finding: Finding) -> Findings {
        let mut next = self.clone();
        match finding {
            Finding::Activity(activity) => next.activity = activity,
            Finding::Step(checked) => {
                next.steps.retain(|old| (&old.function, &old.step) != (&checked.function, &checked.step));
                next.steps.push(checked);
            }
            Finding::Pair(source, verdict) => {
                next.pairs.retain(|(old, _)| *old != source);
                next.pairs.push((source, verdict));
            }
            Finding::Run(run) => (next.run, next.turn) = (Some(run), None),
            Finding::Turn(turn) => (next.run, next.turn) = (None, Some(turn)),
        }
        next
    }
}

impl Checked {
    /// The word for a verdict, and its style.
    pub fn badge_of(verdict: &Verdict) -> (&'static str, &'static str) {
        match verdict {
            Verdict::Proved => ("proved", "good"),
            Verdict::Refuted(_) => ("refuted", "bad"),
            Verdict::Unknown(_) => ("unknown", "plain"),
        }
    }

    pub fn badge(&self) -> (&'static str, &'static str) {
        Self::badge_of(&self.verdict)
    }
}

impl State {
    pub fn checked(&self, step: &str) -> Option<&Checked> {
        self.findings.steps.iter().find(|checked| checked.function == self.trace.function && checked.step == step)
    }

    /// The input's `@src…` functions, each with its `@tgt…`.
    pub fn pairs(&self) -> Vec<(String, String)> {
        let names = || self.contents.functions.iter().map(|function| &function.name).filter(|_| !self.contents.is_log);
        let pair = |source: &String| {
            let target = format!("tgt{}", source.strip_prefix("src")?);
            names().any(|name| *name == target).then(|| (source.clone(), target))
        };
        names().filter_map(pair).collect()
    }

    /// What to write beside the lines of one side of the step on show.
    pub fn remarks(&self, side: Side) -> Vec<Remark> {
        if self.rival.is_some() || self.view.from.is_some() || self.view.rewrite.is_some() {
            return Vec::new();
        }
        match (self.detail, &self.findings.run, self.checked(&self.step.step).map(|checked| &checked.verdict)) {
            (Detail::Run, Some(Ok((step, behaviour))), _) if side == Side::After && *step == self.step.step => {
                let here = behaviour.place.iter().filter(|(function, _)| *function == self.trace.function);
                here.map(|(_, remark)| remark.clone()).collect()
            }
            (Detail::Check, _, Some(Verdict::Refuted(example))) => {
                if side == Side::Before { &example.before } else { &example.after }.clone()
            }
            _ => Vec::new(),
        }
    }
}
