//! What passes say about their work: the rules that fired, and what they declined to do.

use passlens_ir::{GlobalId, Origin};

use crate::Verdict;

/// A named rewrite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rule {
    /// In lower case with hyphens, and unique within its pass.
    pub name: &'static str,
    /// One line that says why the rewrite is right.
    pub identity: &'static str,
    /// The code would be wrong without it, so it can be neither switched off nor shown on its own.
    pub is_required: bool,
    /// It is wrong on purpose, to teach with, and is off unless a pass parameter has its name.
    pub is_unsound: bool,
}

impl Rule {
    pub const fn new(name: &'static str, identity: &'static str) -> Self {
        Self { name, identity, is_required: false, is_unsound: false }
    }

    /// One that is reported with [`Log::fired`] alone.
    pub const fn required(name: &'static str, identity: &'static str) -> Self {
        Self { is_required: true, ..Self::new(name, identity) }
    }

    pub const fn unsound(self) -> Self {
        Self { is_unsound: true, ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Fired(Rule),
    Declined(String),
    Explained(Box<Verdict>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub outcome: Outcome,
    pub origin: Origin,
    /// The function that it is about, where a step works on several.
    pub subject: Option<GlobalId>,
    /// The value that it is about, as listings name it, if the pass says.
    pub value: Option<String>,
}

/// One step's log. Ask [`Log::allows`] before each rewrite, and call [`Log::fired`] once it is made: that is how a
/// replay stops after any single rewrite, and how a user switches a rule off.
#[derive(Debug, Default)]
pub struct Log {
    /// All inlined code gets the origin of its call too, and not only the result. That takes memory.
    pub credits_calls: bool,
    /// Whether events are kept.
    pub recording: bool,
    pub events: Vec<Event>,
    /// Kept even when events are not.
    pub fired_unsound: bool,
    /// If set, it gets the origin of each verdict and whether that is "vectorised", even when events are not kept.
    pub judged: Option<Vec<(Origin, bool)>>,
    /// How many more rewrites may happen, if there is a limit.
    pub fuel: Option<usize>,
    pub disabled_rules: std::rc::Rc<[String]>,
    /// The subject of the events that follow.
    pub subject: Option<GlobalId>,
}

impl Log {
    #[inline]
    pub fn allows(&self, rule: &Rule) -> bool {
        self.fuel != Some(0) && !self.disabled_rules.iter().any(|name| name == rule.name)
    }

    pub fn fired(&mut self, rule: &Rule, origin: Origin) {
        self.fuel = self.fuel.map(|fuel| fuel.saturating_sub(1));
        self.fired_unsound |= rule.is_unsound;
        if self.recording {
            self.events.push(Event { outcome: Outcome::Fired(*rule), origin, subject: self.subject, value: None });
        }
    }

    /// Names the value of the rewrite that was just logged. A pass that rewrites its own results must, since those are
    /// on neither side of the step.
    pub fn name_value(&mut self, name: &dyn Fn() -> String) {
        self.events.last_mut().into_iter().for_each(|event| event.value = Some(name()));
    }

    /// Both at once, for a rewrite whose conditions have all been met: make it if this returns true.
    #[must_use]
    pub fn fire(&mut self, rule: &Rule, origin: Origin) -> bool {
        let allowed = self.allows(rule);
        if allowed {
            self.fired(rule, origin);
        }
        allowed
    }

    /// `Some` if the target permits a rewrite. Otherwise its reason is logged.
    pub fn permitted(&mut self, permission: crate::Permission, origin: Origin) -> Option<()> {
        permission.map_err(|reason| self.declined(origin, || reason.into())).ok()
    }

    /// A pass that skips the work for a verdict must ask this, and not whether events are kept.
    pub fn wants_verdicts(&self) -> bool {
        self.recording || self.judged.is_some()
    }

    /// For a loop, whether or not it was changed.
    pub fn explained(&mut self, origin: Origin, verdict: impl FnOnce() -> Verdict) {
        if !self.wants_verdicts() {
            return;
        }
        let verdict = verdict();
        self.judged.iter_mut().for_each(|judged| judged.push((origin, verdict.is_vectorized)));
        if self.recording {
            let outcome = Outcome::Explained(Box::new(verdict));
            self.events.push(Event { outcome, origin, subject: self.subject, value: None });
        }
    }

    /// For something that a user would expect to happen. The reason is a whole sentence.
    /// A reason that blames another instruction says "on line N", which the page turns into a line of source.
    pub fn declined(&mut self, origin: Origin, reason: impl FnOnce() -> String) {
        if self.recording {
            self.events.push(Event {
                outcome: Outcome::Declined(reason()),
                origin,
                subject: self.subject,
                value: None,
            });
        }
    }
}
