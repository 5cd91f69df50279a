//! What a compilation with no trace can tell on its way: the passes' remarks, and dumps of the code.

mod dumps;
mod remarks;

use std::cell::OnceCell;

pub use dumps::Dumps;
use dumps::Subject;
use passlens_codegen::pipeline::FunctionCompiler;
use passlens_ir::{Diagnostic, HashMap, Module};
use passlens_opt::Log;
pub use remarks::Remark;

use crate::Options;
use crate::backend::Backend;
use crate::choice::Choice;
use crate::optimizer::Optimizer;

/// Which reports to make. The default is none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reports {
    /// The passes whose remarks are wanted, by name.
    pub remarks: Vec<String>,
    pub dumps: Dumps,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Report {
    Remark(Box<Remark>),
    /// A heading and the code under it, as LLVM prints them. Joined, they are a log that the page opens.
    Dump(String),
}

/// Runs passes and stages, and reports on each.
pub(crate) struct Reporter<'a> {
    options: &'a Options,
    input: Module,
    /// For each line of the input that has debug info.
    positions: OnceCell<HashMap<u32, String>>,
    send: &'a dyn Fn(Report),
}

impl<'a> Reporter<'a> {
    /// `None` if the options ask for no reports.
    pub fn new(input: &Module, options: &'a Options, send: &'a dyn Fn(Report)) -> Option<Self> {
        let is_wanted = options.reports != Reports::default();
        is_wanted.then(|| Self { options, input: input.clone(), positions: OnceCell::new(), send })
    }

    pub fn optimize(&self, mut optimizer: Optimizer, choice: &Choice) -> Result<Module, Diagnostic> {
        self.dump_start(&optimizer.module);
        while let Some(job) = optimizer.upcoming() {
            let (pass, functions) = (job.pass, job.functions.to_vec());
            let revision = optimizer.module.revision();
            self.dump_before(pass.name, Subject::of_job(&optimizer.module, pass, &functions));
            let mut log = self.log_for(pass.name);
            optimizer.advance(choice, &mut log, self.options.verifies())?;
            let module = &optimizer.module;
            self.remark_on(pass.name, log.events, module, functions.first().copied());
            self.dump_after(pass.name, Subject::of_job(module, pass, &functions), module.revision() != revision);
        }
        Ok(optimizer.module)
    }

    pub fn run_stages(&self, backend: Backend, compiler: &mut FunctionCompiler) -> Result<(), Diagnostic> {
        while let Some(stage) = compiler.next_stage() {
            self.dump_before(stage.name, Subject::Code(backend, compiler));
            let mut log = self.log_for(stage.name);
            let changed = backend.advance(compiler, &mut log)?;
            self.remark_on(stage.name, log.events, backend.module, Some(compiler.function()));
            self.dump_after(stage.name, Subject::Code(backend, compiler), changed);
        }
        Ok(())
    }

    fn log_for(&self, pass: &str) -> Log {
        Log { recording: self.options.reports.remarks.iter().any(|name| name == pass), ..self.options.new_log() }
    }
}
