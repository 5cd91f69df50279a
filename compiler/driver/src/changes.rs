//! The modules before and after each pass, for those who judge the passes.

use passlens_ir::{Diagnostic, GlobalId, Module};
use passlens_opt::{Outcome, Run};

use crate::Options;
use crate::optimizer::Optimizer;
use crate::program::{Goal, Program};

/// One run of a pass that changed something.
pub struct Change<'a> {
    pub pass: &'static str,
    /// For a pass that works on one function at a time.
    pub function: Option<GlobalId>,
    /// Those that fired, each once.
    pub rules: Vec<&'static str>,
    pub before: &'a Module,
    pub after: &'a Module,
}

/// Runs the passes, and shows `visit` each change until it answers false.
pub fn each_change(ir: &str, options: &Options, mut visit: impl FnMut(Change) -> bool) -> Result<(), Diagnostic> {
    let Program { module, pipeline, choice, .. } = Program::read(ir, options, Goal::Ir)?;
    let mut before = module.clone();
    let mut optimizer = Optimizer::new(module, pipeline);
    while let Some(job) = optimizer.upcoming() {
        let pass = job.pass.name;
        let function = job.functions.first().copied().filter(|_| matches!(job.pass.run, Run::Function(_)));
        let mut log = passlens_opt::Log { recording: true, ..options.new_log() };
        optimizer.advance(&choice, &mut log, options.verifies())?;
        if optimizer.module.revision() != before.revision() {
            let fired = log.events.iter().filter_map(|event| match event.outcome {
                Outcome::Fired(rule) => Some(rule.name),
                Outcome::Declined(_) | Outcome::Explained(_) => None,
            });
            let rules = fired.collect::<passlens_ir::IndexSet<_>>().into_iter().collect();
            if !visit(Change { pass, function, rules, before: &before, after: &optimizer.module }) {
                break;
            }
            before = optimizer.module.clone();
        }
    }
    Ok(())
}

impl std::fmt::Display for Change<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.pass)?;
        self.function.iter().try_for_each(|&id| write!(f, " on @{}", self.before.name_of(id)))
    }
}

impl Change<'_> {
    /// The rules, and the IR on both sides.
    pub fn details(&self) -> String {
        let text = |module| match self.function {
            Some(id) => passlens_ir::print::function(module, id).text,
            None => passlens_ir::print::module(module).text,
        };
        let rules = if self.rules.is_empty() { String::new() } else { format!("; rules: {}\n", self.rules.join(", ")) };
        format!("{rules}; before\n{}\n; after\n{}", text(self.before), text(self.after))
    }
}
