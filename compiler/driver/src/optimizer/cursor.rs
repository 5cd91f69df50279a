//! How far a task has come. With a copy of the module, a clone goes on exactly as the original did.

use std::ops::Range;
use std::rc::Rc;

use passlens_ir::{Attr, Diagnostic, GlobalId, Module};
use passlens_opt::analysis::Analyses;
use passlens_opt::analysis::call_graph::Cycle;
use passlens_opt::passes::coro;
use passlens_opt::{Log, ModuleContext, Pass, Run};

use super::Task;
use super::devirtualization::Devirtualization;
use crate::choice::Choice;
use crate::pipeline::{Entry, Scope};

/// One pass on one function, or on all of a task's.
pub struct Job<'a> {
    pub pass: &'static Pass,
    pub functions: &'a [GlobalId],
    /// Where those stand among the task's.
    pub members: Range<usize>,
}

#[derive(Clone)]
pub struct Cursor {
    pub task: Rc<Task>,
    pub jobs_done: u32,
    entry: usize,
    /// The function that a function pass runs on.
    member: usize,
    analyses: Analyses,
    devirtualization: Devirtualization,
}

impl Cursor {
    pub fn new(task: Rc<Task>) -> Self {
        let (analyses, devirtualization) = Default::default();
        Self { task, jobs_done: 0, entry: 0, member: 0, analyses, devirtualization }
    }

    /// `None` once the task is done.
    pub fn upcoming(&self) -> Option<Job<'_>> {
        let pass = self.task.entries().get(self.entry)?.pass;
        let members =
            if self.is_function_pass(self.entry) { self.member..self.member + 1 } else { 0..self.task.functions.len() };
        Some(Job { pass, functions: &self.task.functions[members.clone()], members })
    }

    /// Roughly how much of the task is done, from 0 to 1.
    pub fn progress(&self) -> f64 {
        let usual_jobs = self.task.entries().len() * self.task.functions.len().max(1);
        (f64::from(self.jobs_done) / usual_jobs as f64).min(1.0)
    }

    /// Runs the upcoming job. With `verify`, a pass that breaks the IR is an error that names it.
    pub fn advance(
        &mut self,
        module: &mut Module,
        choice: &Choice,
        log: &mut Log,
        verify: bool,
    ) -> Result<(), Diagnostic> {
        let Entry { pass, settings } = &self.task.entries()[self.entry];
        let revision = module.revision();
        log.subject = None;
        let target = match pass.run {
            Run::Function(_) => choice.target_for(module, self.task.functions[self.member]),
            _ => &*choice.target,
        };
        let mut cx = ModuleContext { costs: target.cost_model(), settings, log };
        match pass.run {
            Run::Function(run) => {
                let id = self.task.functions[self.member];
                let function = module.function(id);
                if coro::must_wait(pass, function) {
                    cx.log.declined(module[id].origin, || "This pass waits until the coroutine has been split.".into());
                } else if !function.attrs.function.has(Attr::OptNone) || pass.name == coro::CLEANUP.name {
                    module.edit_body(id, |body, module| run(body, &mut cx.for_function(module, id, &self.analyses)));
                }
            }
            Run::Scc(run) => {
                run(module, &Cycle { functions: &self.task.functions, summary: &self.task.summary }, &mut cx)
            }
            Run::Module(run) => run(module, &mut cx),
        }
        if verify && module.revision() != revision {
            self.verify(module).map_err(|error| {
                let message = format!("internal error: {} left invalid IR: {}", pass.name, error.message);
                Diagnostic { message, ..error }.with_help("this is a fault in passlens, not in the input")
            })?;
        }
        if pass.name == passlens_opt::passes::INLINING.name {
            self.devirtualization.note_inliner(self.entry, module, &self.task.functions);
        }
        self.move_on(module);
        if self.upcoming().is_none() {
            self.entry = self.devirtualization.restart(module, &self.task.functions).unwrap_or(self.entry);
        }
        Ok(())
    }

    fn verify(&self, module: &Module) -> Result<(), Diagnostic> {
        match self.upcoming() {
            Some(job) if !matches!(job.pass.run, Run::Module(_)) => {
                job.functions.iter().try_for_each(|&id| passlens_ir::verify_function(module, id))
            }
            _ => passlens_ir::verify(module),
        }
    }

    /// Neighbouring function passes all run on one function before the next, which keeps its analyses warm.
    fn move_on(&mut self, module: &mut Module) {
        self.jobs_done += 1;
        self.entry += 1;
        if !self.is_function_pass(self.entry - 1) || self.is_function_pass(self.entry) {
            return;
        }
        self.analyses = Analyses::default();
        let function = self.task.functions[self.member];
        if self.task.scope == Scope::Function {
            // Seldom does another round follow, and a trace would keep them.
            module.edit_body(function, |body, _| body.set_all_fingerprints(Vec::new()));
        }
        module.compact_body(function);
        self.member = (self.member + 1) % self.task.functions.len();
        while self.member != 0 && self.entry != 0 && self.is_function_pass(self.entry - 1) {
            self.entry -= 1;
        }
    }

    fn is_function_pass(&self, entry: usize) -> bool {
        self.task.entries().get(entry).is_some_and(|entry| matches!(entry.pass.run, Run::Function(_)))
    }
}
