//! What the input asks of the code generator. Each request is honoured, is known to be harmless, or gets a notice:
//! the lists here and in each target name the first two kinds, so that whatever is forgotten is of the third.

mod audit;
mod catalogue;
mod shared;

pub use audit::audit;
pub use catalogue::{Catalogue, Cpu, Feature, FeatureSet, Gap, Resolved, Wish};
use passlens_ir::Diagnostic;

/// The code of each notice which says that the assembly is not what the input asked for.
pub const NOT_HONOURED: &str = "not-honoured";

pub fn notice(message: impl Into<String>) -> Diagnostic {
    Diagnostic::notice(message).with_code(NOT_HONOURED)
}

/// Names with spaces between them. One may have a `*`, and `=a|b` after it allows only those values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Names(pub &'static str);

impl Names {
    pub fn iter(self) -> impl Iterator<Item = &'static str> {
        self.0.split_ascii_whitespace()
    }

    pub fn has(self, name: &str) -> bool {
        self.iter().any(|pattern| matches(pattern, name))
    }

    fn allows(self, name: &str, value: &str) -> bool {
        self.iter().any(|entry| match entry.split_once('=') {
            Some((pattern, values)) => matches(pattern, name) && values.split('|').any(|known| matches(known, value)),
            None => matches(entry, name),
        })
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => pattern == name,
    }
}

/// The requests of one kind that need no notice.
#[derive(Clone, Copy, Debug, Default)]
pub struct Accepted {
    /// The code follows these, or the function gets an error that says why it cannot.
    pub honoured: Names,
    /// Promises, hints and licences, and what only another tool or another target reads.
    pub harmless: Names,
}

impl Accepted {
    pub const NONE: Self = Self::new("", "");

    pub const fn new(honoured: &'static str, harmless: &'static str) -> Self {
        Self { honoured: Names(honoured), harmless: Names(harmless) }
    }

    fn allows(&self, name: &str, value: &str) -> bool {
        self.honoured.allows(name, value) || self.harmless.allows(name, value)
    }
}

/// What a target accepts, beyond what all do.
#[derive(Clone, Copy, Debug)]
pub struct Support {
    /// Of functions and calls.
    pub function_attributes: Accepted,
    /// Of parameters, arguments and results.
    pub parameter_attributes: Accepted,
    pub variable_attributes: Accepted,
    pub module_flags: Accepted,
    /// Named, or attached to a global.
    pub metadata: Accepted,
    pub bundles: Accepted,
    /// What all other targets accept, and this one cannot follow.
    pub exceptions: Names,
}

impl Support {
    pub const NONE: Self = Self {
        function_attributes: Accepted::NONE,
        parameter_attributes: Accepted::NONE,
        variable_attributes: Accepted::NONE,
        module_flags: Accepted::NONE,
        metadata: Accepted::NONE,
        bundles: Accepted::NONE,
        exceptions: Names(""),
    };
}
