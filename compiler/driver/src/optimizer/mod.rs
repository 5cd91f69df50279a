//! Runs a pipeline from start to end, one job at a time. A trace runs the same tasks, in the order of demand.

mod cursor;
mod devirtualization;
mod plan;

use std::rc::Rc;

pub use cursor::{Cursor, Job};
use passlens_ir::{Diagnostic, Module};
use passlens_opt::Log;
pub use plan::{Plan, Task};

use crate::Options;
use crate::choice::Choice;
use crate::pipeline::Pipeline;

pub struct Optimizer {
    pub module: Module,
    pipeline: Rc<Pipeline>,
    next_round: usize,
    tasks: std::vec::IntoIter<Rc<Task>>,
    cursor: Option<Cursor>,
}

impl Optimizer {
    pub fn new(module: Module, pipeline: Rc<Pipeline>) -> Self {
        let mut optimizer = Self { module, pipeline, next_round: 0, tasks: Vec::new().into_iter(), cursor: None };
        optimizer.start_task();
        optimizer
    }

    /// `None` once the pipeline is done.
    pub fn upcoming(&self) -> Option<Job<'_>> {
        self.cursor.as_ref()?.upcoming()
    }

    /// Runs the upcoming job. With `verify`, a pass that breaks the IR is an error that names it.
    pub fn advance(&mut self, choice: &Choice, log: &mut Log, verify: bool) -> Result<(), Diagnostic> {
        let Some(cursor) = &mut self.cursor else { return Ok(()) };
        cursor.advance(&mut self.module, choice, log, verify)?;
        if cursor.upcoming().is_none() {
            self.start_task();
        }
        Ok(())
    }

    /// Runs all the jobs that are left, and records nothing.
    pub fn finish(mut self, choice: &Choice, options: &Options) -> Result<Module, Diagnostic> {
        let mut log = options.new_log();
        while self.upcoming().is_some() {
            self.advance(choice, &mut log, options.verifies())?;
        }
        Ok(self.module)
    }

    fn start_task(&mut self) {
        while self.tasks.len() == 0 && self.next_round < self.pipeline.rounds.len() {
            self.tasks = Plan::new(&self.module, &self.pipeline, self.next_round).tasks.into_iter();
            self.next_round += 1;
        }
        self.cursor = self.tasks.next().map(Cursor::new);
    }
}
