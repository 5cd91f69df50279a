//! What a trace tells. Lines of the input count from 1.

use passlens_ir::Context;
use passlens_ir::listing::Structure;

use crate::Verdict;

/// The form that a function has after a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Ir,
    Dag,
    Machine,
    Assembly,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ir => "ir",
            Self::Dag => "dag",
            Self::Machine => "machine",
            Self::Assembly => "assembly",
        }
    }
}

/// One run of one pass, as one function saw it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    pub pass: &'static str,
    /// 1 for the pass's first run on this function.
    pub run: u32,
    pub level: Level,
    pub changed: bool,
    /// In instructions or nodes.
    pub size_before: usize,
    pub size_after: usize,
    /// A rule that is wrong on purpose fired.
    pub unsound: bool,
    /// One for each verdict of the step's view.
    pub judged: Vec<Judged>,
}

/// The gist of a [`Verdict`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Judged {
    pub lines: Vec<u32>,
    pub is_loop: bool,
    pub is_vectorized: bool,
}

impl Step {
    /// As links spell it: `instcombine`, then `instcombine.2`.
    pub fn name(&self) -> String {
        if self.run == 1 { self.pass.to_owned() } else { format!("{}.{}", self.pass, self.run) }
    }
}

/// The two sides of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

/// What a step did, and why.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct View {
    pub before: Listing,
    pub after: Listing,
    /// In the order in which they fired.
    pub rewrites: Vec<Rewrite>,
    pub declined: Vec<Declined>,
    /// A vectoriser's, one for each loop or group of scalars that it looked at.
    pub verdicts: Vec<Verdict>,
}

/// One firing of a rule.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rewrite {
    pub rule: &'static str,
    pub identity: &'static str,
    pub unsound: bool,
    /// The code would be wrong without it, so it can be neither switched off nor viewed on its own.
    pub required: bool,
    pub lines: Vec<u32>,
    /// The value that it is about: `%sum`, `t7`, or `store` for want of a name. Where the code before the step does not
    /// single one out, a line of the input and what stands there: `12: %sum`.
    pub subject: String,
}

/// Something that a pass thought of doing, and did not do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Declined {
    pub reason: String,
    pub lines: Vec<u32>,
}

/// Code as text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Listing {
    pub text: String,
    /// For each line of the text, the lines of the input that it was made from, the main one first.
    pub origins: Vec<Vec<u32>>,
    #[doc(hidden)]
    pub structure: Structure,
}

impl Listing {
    pub(crate) fn new(ctx: &Context, listing: passlens_ir::Listing) -> Self {
        let structure = listing.structure();
        let origins = structure.lines.iter().map(|line| ctx.origin_lines(line.subject.origin).to_vec()).collect();
        Self { text: listing.text, origins, structure }
    }
}
