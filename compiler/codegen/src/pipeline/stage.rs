//! What a stage of code generation is, and what it is given.

use passlens_ir::{Attr, AttrSet, Body, Diagnostic, GlobalId, Module, Origin};
use passlens_opt::{Log, OptLevel, Pass, PassContext, Rule};

use crate::dag::{Convention, Declared, FunctionDag, Lowering};
use crate::mir::{Form, MachineFunction};
use crate::settings::FeatureSet;
use crate::target::{Machine, Target};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub level: OptLevel,
    /// Verify machine IR after every stage, and check the register allocation.
    pub verify: bool,
    /// Print in the target's second assembly dialect, if it has one: Intel syntax on x86-64.
    pub other_dialect: bool,
}

impl Options {
    pub fn optimizes(&self) -> bool {
        self.level != OptLevel::O0
    }
}

pub struct Context<'a> {
    pub module: &'a Module,
    pub function: GlobalId,
    /// The function's IR as the code generator's own IR stages left it. The body in `module` is the one before them.
    pub body: &'a Body,
    pub target: &'a dyn Target,
    pub options: &'a Options,
    pub log: &'a mut Log,
}

impl<'a> Context<'a> {
    pub fn machine(&self) -> &'a dyn Machine {
        self.target.machine()
    }

    pub fn attributes(&self) -> &'a AttrSet {
        &self.module.function(self.function).attrs.function
    }

    /// The function's own. One that the target lacks is refused when the DAG is built.
    pub fn convention(&self) -> Convention {
        let declared = Declared::definition(self.module, self.function);
        self.target.lowering().convention(declared).unwrap_or(Convention::PLAIN)
    }

    pub fn optimizes_for_size(&self) -> bool {
        self.options.level == OptLevel::Os || self.attributes().has(Attr::OptSize) || self.minimizes_size()
    }

    /// Whether a byte is worth any loss of speed.
    pub fn minimizes_size(&self) -> bool {
        self.options.level == OptLevel::Oz || self.attributes().has(Attr::MinSize)
    }

    /// Whether an unwinder may need to walk through this function.
    pub fn needs_unwind_info(&self) -> bool {
        let has_personality = self.module.function(self.function).personality.is_some();
        has_personality || self.attributes().has(Attr::UwTable) || !self.attributes().has(Attr::NoUnwind)
    }

    /// An error at `origin`, or at the function's first line if there is none.
    pub fn error(&self, origin: Origin, message: impl Into<String>) -> Diagnostic {
        let origin = if origin == Origin::NONE { self.module[self.function].origin } else { origin };
        Diagnostic::error(message).at_origin(&self.module.ctx, origin)
    }
}

/// Whether a stage changed anything, or why the function cannot be compiled.
pub type Outcome = Result<bool, Diagnostic>;

#[derive(Clone, Copy)]
pub enum Run {
    /// A function pass of the optimiser.
    Pass(&'static Pass),
    Ir(fn(&mut Body, &mut PassContext) -> Result<(), Diagnostic>),
    /// On IR, with questions for the target's lowering.
    Prepare(fn(&mut Body, &mut PassContext, &dyn Lowering)),
    Dag(fn(&mut FunctionDag, &mut Context) -> Outcome),
    Machine(fn(&mut MachineFunction, &mut Context) -> Outcome),
    Print,
}

/// The form that the code has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Ir,
    Dag,
    Machine,
    Assembly,
}

/// What a shared stage is for, as far as a target may do without it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    StrengthReduction,
    StackProtection,
    SharingSpillSlots,
    ShrinkWrapping,
    TailDuplication,
    /// Real instructions for copies and frames, and their assembly.
    Emission,
}

#[derive(Clone, Copy)]
pub struct Stage {
    /// LLVM's name for the pass that does the same job, where there is one.
    pub name: &'static str,
    /// A few words, with no full stop.
    pub summary: &'static str,
    /// Two or three sentences for a learner.
    pub explanation: &'static str,
    pub run: Run,
    /// Skipped at `-O0`.
    pub is_optional: bool,
    /// Set if a target may leave it out.
    pub purpose: Option<Purpose>,
    /// It has nothing to do on a CPU that lacks any of these.
    pub features: FeatureSet,
    /// The form of machine IR that the stage needs, if it needs one.
    pub form: Option<Form>,
    /// Every rule that the stage can log.
    pub rules: fn() -> Vec<Rule>,
}

impl Stage {
    pub const fn new(name: &'static str, summary: &'static str, explanation: &'static str, run: Run) -> Self {
        Self {
            name,
            summary,
            explanation,
            run,
            is_optional: false,
            purpose: None,
            features: 0,
            form: None,
            rules: Vec::new,
        }
    }

    pub const fn of_pass(pass: &'static Pass) -> Self {
        Self::new(pass.name, pass.summary, pass.explanation, Run::Pass(pass)).with_rules(pass.rules)
    }

    pub const fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }

    pub const fn serving(self, purpose: Purpose) -> Self {
        Self { purpose: Some(purpose), ..self }
    }

    pub const fn needs(self, features: FeatureSet) -> Self {
        Self { features, ..self }
    }

    pub const fn on(self, form: Form) -> Self {
        Self { form: Some(form), ..self }
    }

    pub const fn with_rules(self, rules: fn() -> Vec<Rule>) -> Self {
        Self { rules, ..self }
    }

    pub fn level(&self) -> Level {
        match self.run {
            Run::Pass(_) | Run::Ir(_) | Run::Prepare(_) => Level::Ir,
            Run::Dag(_) => Level::Dag,
            Run::Machine(_) => Level::Machine,
            Run::Print => Level::Assembly,
        }
    }
}

/// The places in the pipeline where a target may add stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hook {
    /// On IR, before the shared IR stages.
    EarlyIr,
    /// On IR, just before the DAG is built.
    BeforeSelection,
    /// On fresh machine IR in SSA form.
    AfterSelection,
    /// Still in SSA form, after the shared optimisations.
    BeforePhiElimination,
    /// With no phis and no ties left to resolve, before coalescing.
    BeforeAllocation,
    /// With physical registers; copies, spills and stack slots are still abstract.
    AfterAllocation,
    /// Every instruction is real or the target's own pseudo, and blocks are not yet placed.
    AfterFrame,
    /// Blocks are in their final order, and jumps to the next block have become `FallThrough`.
    BeforePrinting,
}
