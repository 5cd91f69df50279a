//! What the checker and the interpreter have found out about the current input and settings.

use passlens_protocol::{Behaviour, Call, Configuration, Difference, Level, Remark, Showing, Side, Step, Verdict};

use super::{Detail, State};

#[derive(Clone, Default)]
pub struct Findings {
    /// What is under way.
    pub activity: Option<String>,
    pub steps: Vec<Checked>,
    /// Each source function, with the verdict on its target.
    pub pairs: Vec<(String, Verdict)>,
    /// The latest call, and what came of it.
    pub run: Option<(Call, Result<Turn, String>)>,
}

#[derive(Clone)]
pub struct Checked {
    pub function: String,
    pub step: String,
    /// The two sides that the verdict is about.
    pub showing: Showing,
    pub verdict: Verdict,
    /// The first rewrite that is refuted on its own, and its rule.
    pub culprit: Option<(u32, String)>,
}

/// How a call turned out, at one step or in a search for the first step that changes it.
#[derive(Clone)]
pub enum Turn {
    Single {
        function: String,
        step: String,
        behaviour: Behaviour,
    },
    /// No step that was tested changes it. The obstacle is why the others were not.
    Nowhere {
        tested: usize,
        untested: usize,
        obstacle: String,
    },
    At {
        function: String,
        step: String,
        /// The steps just before it that could not be run, any of which may be the cause.
        suspects: Vec<String>,
        before: Box<Behaviour>,
        difference: Box<Difference>,
    },
}

pub enum Finding {
    Activity(Option<String>),
    Step(Checked),
    Pair(String, Verdict),
    Run(Call, Result<Turn, String>),
}

impl Findings {
    pub(super) fn is_empty(&self) -> bool {
        self.activity.is_none() && self.steps.is_empty() && self.pairs.is_empty() && self.run.is_none()
    }

    pub(super) fn with(&self, finding: Finding) -> Findings {
        let mut next = self.clone();
        match finding {
            Finding::Activity(activity) => next.activity = activity,
            Finding::Step(checked) => {
                next.steps.retain(|old| !old.is_about(&checked.function, &checked.step, &checked.showing));
                next.steps.push(checked);
            }
            Finding::Pair(source, verdict) => {
                next.pairs.retain(|(old, _)| *old != source);
                next.pairs.push((source, verdict));
            }
            Finding::Run(call, turn) => next.run = Some((call, turn)),
        }
        next
    }
}

impl Checked {
    fn is_about(&self, function: &str, step: &str, showing: &Showing) -> bool {
        self.function == function && self.step == step && self.showing == *showing
    }

    pub fn is_refuted(&self) -> bool {
        matches!(self.verdict, Verdict::Refuted(_))
    }

    pub fn outcome(&self) -> Outcome {
        Outcome::of(&self.verdict)
    }
}

/// A verdict without its reasons.
#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Proved,
    Refuted,
    Unknown,
}

impl Outcome {
    pub fn of(verdict: &Verdict) -> Outcome {
        match verdict {
            Verdict::Proved => Outcome::Proved,
            Verdict::Refuted(_) => Outcome::Refuted,
            Verdict::Unknown(_) => Outcome::Unknown,
        }
    }

    /// Its word, and its style.
    pub fn badge(self) -> (&'static str, &'static str) {
        match self {
            Outcome::Proved => ("proved", "good"),
            Outcome::Refuted => ("refuted", "bad"),
            Outcome::Unknown => ("unknown", "plain"),
        }
    }
}

impl State {
    /// The verdict on one whole step.
    pub fn checked(&self, step: &str) -> Option<&Checked> {
        self.findings.steps.iter().find(|checked| checked.is_about(&self.trace.function, step, &Showing::Step))
    }

    /// The verdict on the two sides on show.
    pub fn checked_sides(&self) -> Option<&Checked> {
        let shown = &self.step;
        self.findings.steps.iter().find(|checked| checked.is_about(&self.trace.function, &shown.step, &shown.showing))
    }

    /// The steps that can be checked and run.
    pub fn own_ir_steps(&self) -> impl Iterator<Item = &Step> {
        self.trace.steps.iter().filter(|step| is_own_ir(step))
    }

    /// The last of those, up to the selected step.
    pub fn last_ir_step(&self) -> Option<&Step> {
        let selected = self.selected()?;
        self.trace.steps.iter().rev().skip_while(|step| step.name != selected.name).find(|step| is_own_ir(step))
    }

    /// The input's `@src…` functions, each with its `@tgt…`.
    pub fn pairs(&self) -> Vec<(String, String)> {
        let names = || {
            self.contents
                .functions
                .iter()
                .map(|function| &function.name)
                .filter(|_| !self.contents.is_log && !self.is_source())
        };
        let pair = |source: &String| {
            let target = format!("tgt{}", source.strip_prefix("src")?);
            names().any(|name| *name == target).then(|| (source.clone(), target))
        };
        names().filter_map(pair).collect()
    }

    pub fn unchecked_pairs(&self) -> Vec<(String, String)> {
        let is_checked = |source: &String| self.findings.pairs.iter().any(|(checked, _)| checked == source);
        self.pairs().into_iter().filter(|(source, _)| !is_checked(source)).collect()
    }

    /// What to write beside the lines of one side of the step on show.
    pub fn remarks(&self, side: Side) -> Vec<Remark> {
        match (self.detail, self.checked_sides().map(|checked| &checked.verdict)) {
            (Detail::Run, _) => self.stopping_place(side).into_iter().cloned().collect(),
            (Detail::Check, Some(Verdict::Refuted(example))) => {
                if side == Side::Before { &example.before } else { &example.after }.clone()
            }
            _ => Vec::new(),
        }
    }

    /// Where the latest call stopped, if this side is the code that it ran.
    fn stopping_place(&self, side: Side) -> Option<&Remark> {
        let Some((_, Ok(Turn::Single { function, step, behaviour }))) = &self.findings.run else { return None };
        let result_of = match (&self.step.showing, side) {
            (Showing::Step | Showing::Since(_), Side::After) | (Showing::Rivals, Side::Before) => &self.step.step,
            (Showing::Since(from), Side::Before) => from,
            _ => return None,
        };
        let (stopped_in, remark) = behaviour.place.as_ref()?;
        let is_on_show = step == result_of && *function == self.trace.function && stopped_in == function;
        is_on_show.then_some(remark)
    }
}

fn is_own_ir(step: &Step) -> bool {
    step.level == Level::Ir && step.only_in != Some(Configuration::Rival)
}
