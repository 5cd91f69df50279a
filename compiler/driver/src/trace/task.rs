//! Runs one task, and records it.

use std::rc::Rc;

use passlens_ir::{Diagnostic, GlobalId, IndexSet, Module, Origin, Patch};
use passlens_opt::Log;

use super::replay::WORK_OF_A_QUICK_REPLAY;
use super::{Record, size_of};
use crate::choice::Choice;
use crate::optimizer::{Cursor, Job, Task};
use crate::{Options, retarget};

/// In instructions that passes have gone over. A checkpoint keeps bodies alive, so only large tasks have any.
const WORK_BETWEEN_CHECKPOINTS: usize = 600_000;

pub struct Checkpoint {
    pub cursor: Cursor,
    pub patch: Patch,
}

/// A verdict, with no text.
pub struct VerdictRecord {
    pub function: GlobalId,
    /// How many of the task's jobs came before.
    pub job: u32,
    pub origin: Origin,
    pub is_vectorized: bool,
}

#[derive(Default)]
pub struct TaskTrace {
    /// For each of the task's functions.
    pub records: Vec<Vec<Record>>,
    pub judged: Vec<VerdictRecord>,
    pub checkpoints: Vec<Checkpoint>,
    /// Empty until the task is done.
    pub result: Patch,
}

pub struct Running {
    pub cursor: Cursor,
    pub trace: TaskTrace,
    /// The globals that its passes have added, or found added.
    additions: IndexSet<GlobalId>,
    work_since_checkpoint: usize,
}

impl Running {
    pub fn new(task: Rc<Task>) -> Self {
        let records = task.functions.iter().map(|_| Vec::with_capacity(task.entries().len())).collect();
        let trace = TaskTrace { records, ..TaskTrace::default() };
        Self { cursor: Cursor::new(task), trace, additions: IndexSet::default(), work_since_checkpoint: 0 }
    }

    pub fn advance(
        &mut self,
        module: &mut Module,
        choice: &Choice,
        options: &Options,
        preferred: Option<GlobalId>,
    ) -> Result<(), Diagnostic> {
        let Some(Job { pass, functions, members }) = self.cursor.upcoming() else { return Ok(()) };
        let before: Vec<_> = functions.iter().map(|&id| (id, size_of(module, id), module[id].revision())).collect();
        let will_be_looked_at = functions == preferred.as_slice();
        let spacing = if will_be_looked_at { WORK_OF_A_QUICK_REPLAY } else { WORK_BETWEEN_CHECKPOINTS };
        if self.work_since_checkpoint > spacing {
            let patch = self.save(module);
            self.trace.checkpoints.push(Checkpoint { cursor: self.cursor.clone(), patch });
            self.work_since_checkpoint = 0;
        }
        let target = |module: &Module| (module.layout.text.clone(), module.triple.clone());
        let old_target = (pass.name == retarget::PASS.name).then(|| target(module));
        let index = self.cursor.jobs_done;
        let mut log = Log { judged: Some(Vec::new()), ..options.new_log() };
        self.cursor.advance(module, choice, &mut log, options.verifies())?;
        self.additions.extend(module.take_requests());
        if let (Some(function), Some(judged)) = (log.subject, &log.judged) {
            let record = |&(origin, is_vectorized): &_| VerdictRecord { function, job: index, origin, is_vectorized };
            self.trace.judged.extend(judged.iter().map(record));
        }

        let is_retargeted = old_target.is_some_and(|old| old != target(module));
        for ((id, size, revision), records) in before.into_iter().zip(&mut self.trace.records[members]) {
            records.push(Record {
                changed: module[id].revision() != revision || is_retargeted,
                unsound: log.fired_unsound,
                size_after: size_of(module, id),
                ..Record::unchanged(pass.name, index, size)
            });
            self.work_since_checkpoint += 1 + size as usize;
        }
        Ok(())
    }

    pub fn finish(self, module: &mut Module) -> TaskTrace {
        TaskTrace { result: self.save(module), ..self.trace }
    }

    fn save(&self, module: &mut Module) -> Patch {
        module.save(&self.cursor.task.functions, &self.additions)
    }
}
