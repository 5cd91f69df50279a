//! Gets back to a job, by running its task again from a checkpoint.

use passlens_ir::{GlobalId, Module};
use passlens_opt::Log;

use super::{JobId, Trace, size_of};
use crate::Options;
use crate::choice::Choice;
use crate::optimizer::Cursor;

/// In instructions that passes go over. That takes a few milliseconds.
pub const WORK_OF_A_QUICK_REPLAY: usize = 60_000;

#[derive(Clone)]
struct Replay {
    round: usize,
    task: usize,
    cursor: Cursor,
    module: Module,
    work_since_kept: usize,
}

/// Places that the replays for one function have passed, so that the next is short.
#[derive(Default)]
pub struct Replays {
    function: Option<GlobalId>,
    kept: Vec<Replay>,
    /// Where the last one ended, since people mostly step forwards.
    bookmark: Option<Replay>,
}

impl Replay {
    fn advance(&mut self, choice: &Choice, log: &mut Log) {
        let functions = self.cursor.upcoming().map_or(&[][..], |job| job.functions);
        self.work_since_kept += functions.iter().map(|&id| 1 + size_of(&self.module, id) as usize).sum::<usize>();
        self.cursor.advance(&mut self.module, choice, log, false).expect("only verifying can fail");
    }
}

impl Trace {
    /// The module before one of the function's steps, or after it if it is given a log to run with. What the function
    /// cannot reach is as it should be only once the trace is done.
    pub fn module_at(
        &mut self,
        function: GlobalId,
        job: JobId,
        log: Option<&mut Log>,
        choice: &Choice,
        options: &Options,
    ) -> Module {
        if self.rounds.get(job.round).and_then(|round| round.trace_of(job.task)).is_none() {
            // It is the final pruning, and has yet to run.
            return self.latest().clone();
        }
        if self.replays.function != Some(function) {
            self.replays = Replays { function: Some(function), ..Replays::default() };
        }
        let mut replay = self.nearest(job);
        while replay.cursor.jobs_done < job.index {
            replay.advance(choice, &mut options.new_log());
            if replay.work_since_kept > WORK_OF_A_QUICK_REPLAY {
                replay.work_since_kept = 0;
                self.replays.kept.push(replay.clone());
            }
        }
        self.replays.bookmark = Some(replay.clone());
        if let Some(log) = log {
            replay.advance(choice, log);
        }
        replay.module
    }

    fn nearest(&self, job: JobId) -> Replay {
        let round = &self.rounds[job.round];
        let checkpoints = round.trace_of(job.task).map_or(&[][..], |trace| &trace.checkpoints);
        let checkpoint = checkpoints.iter().rfind(|checkpoint| checkpoint.cursor.jobs_done <= job.index);
        let useful = checkpoint.map_or(0, |checkpoint| checkpoint.cursor.jobs_done)..=job.index;
        let is_useful = |replay: &&Replay| {
            (replay.round, replay.task) == (job.round, job.task) && useful.contains(&replay.cursor.jobs_done)
        };
        let passed = self.replays.kept.iter().chain(&self.replays.bookmark).filter(is_useful);
        if let Some(replay) = passed.max_by_key(|replay| replay.cursor.jobs_done) {
            return replay.clone();
        }
        let mut module = round.module_before(job.task);
        let mut cursor = Cursor::new(round.layout.plan.tasks[job.task].clone());
        if let Some(checkpoint) = checkpoint {
            module.restore(&checkpoint.patch);
            cursor = checkpoint.cursor.clone();
        }
        Replay { round: job.round, task: job.task, cursor, module, work_since_kept: 0 }
    }
}
