//! How to compile.

use crate::Reports;

/// Start from `Options::default()`, which leaves every choice to the input and optimises at `O2`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// A target's short name, such as `x86-64`, or a triple.
    pub target: Option<String>,
    /// One of the target's CPUs, under LLVM's name. It overrides the input's `target-cpu`.
    pub cpu: Option<String>,
    /// Features to switch on or off, as in `+avx2,-fma`.
    pub features: Option<String>,
    /// A level such as `O2`, a pipeline in LLVM's syntax, or `none`.
    pub passes: Option<String>,
    /// Leaves out the code generator's own optimisations, as `llc -O0` does.
    pub plain_code: bool,
    /// How hard the code generator tries to save bytes. A pipeline of `Os` or `Oz` sets it too.
    pub code_size: CodeSize,
    /// One of LLVM's relocation models, such as `pic` or `static`. One that the target cannot follow gets a notice.
    pub relocation_model: Option<String>,
    /// Optimises the functions that `clang -O0` marked `optnone` too.
    pub ignore_optnone: bool,
    /// Passes to skip, by name.
    pub disabled_passes: Vec<String>,
    /// Rules that must not fire, by name.
    pub disabled_rules: Vec<String>,
    /// Vectorises each loop that allows it with this many lanes, whatever that costs. It is a power of two up to 64.
    pub vector_width: Option<u32>,
    /// How many vectors each iteration of a vectorised loop works on: a power of two up to 16.
    pub vector_interleave: Option<u32>,
    /// Whether loops with no pragma are vectorised. By default the level decides.
    pub vectorize_loops: Option<bool>,
    /// The same for straight-line code.
    pub vectorize_slp: Option<bool>,
    /// The remarks and dumps that [`optimize`](crate::optimize) and [`compile`](crate::compile) make on their way.
    pub reports: Reports,
    /// Prints x86 assembly in Intel's syntax, not AT&T's.
    pub intel_syntax: bool,
    /// Runs the verifiers after every step, as builds with debug assertions always do.
    pub verify_each: bool,
    /// All inlined code leads to its call too. In IR made from source, the callee may be a header's and lead nowhere.
    #[doc(hidden)]
    pub credits_calls: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum CodeSize {
    /// Speed comes first.
    #[default]
    Any,
    /// As `-Os`.
    Small,
    /// As `-Oz`.
    Smallest,
}

impl Options {
    /// Takes over what these say about the vectorisers.
    #[doc(hidden)]
    pub fn follow_vector_settings(&mut self, settings: &passlens_protocol::Settings) {
        self.vector_width = settings.vector_width.or(self.vector_width);
        self.vector_interleave = settings.vector_interleave.or(self.vector_interleave);
        self.vectorize_loops = settings.vectorize_loops.or(self.vectorize_loops);
        self.vectorize_slp = settings.vectorize_slp.or(self.vectorize_slp);
    }

    pub(crate) fn verifies(&self) -> bool {
        self.verify_each || cfg!(debug_assertions)
    }

    pub(crate) fn new_log(&self) -> passlens_opt::Log {
        let disabled_rules = self.disabled_rules.as_slice().into();
        passlens_opt::Log { disabled_rules, credits_calls: self.credits_calls, ..Default::default() }
    }
}
