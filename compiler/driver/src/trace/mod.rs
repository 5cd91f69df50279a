//! A run of the optimiser in the order of demand, and what is kept of it: a small record of each step, and checkpoints
//! to replay any step from.

mod replay;
mod reuse;
mod round;
mod task;

use std::rc::Rc;

use passlens_ir::{Diagnostic, GlobalId, IdSet, IndexSet, Module};
use replay::Replays;
pub use reuse::Memo;
use round::RoundTrace;
use task::VerdictRecord;

use crate::choice::Choice;
use crate::pipeline::Pipeline;
use crate::{Level, Options};

/// A step, with no text.
#[derive(Clone, Copy)]
pub struct Record {
    pub pass: &'static str,
    pub level: Level,
    /// How many of its task's jobs, or of its function's stages, came before.
    pub index: u32,
    pub changed: bool,
    pub unsound: bool,
    pub size_before: u32,
    pub size_after: u32,
}

/// These are ordered as the command line runs them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct JobId {
    round: usize,
    task: usize,
    index: u32,
}

pub struct Trace {
    /// As it was read.
    pub input: Module,
    pub pipeline: Rc<Pipeline>,
    /// Those that have begun. Only the last can be unfinished.
    rounds: Vec<RoundTrace>,
    preferred: Option<GlobalId>,
    replays: Replays,
}

fn size_of(module: &Module, function: GlobalId) -> u32 {
    module[function].body().map_or(0, |body| body.size() as u32)
}

impl Trace {
    pub fn new(input: Module, pipeline: Rc<Pipeline>) -> Self {
        let mut trace = Self { input, pipeline, rounds: Vec::new(), preferred: None, replays: Replays::default() };
        trace.begin_rounds();
        trace
    }

    /// The input's functions, and those that passes add. It runs the rounds that may add any.
    pub fn list_functions(&mut self, choice: &Choice, options: &Options) -> Result<IndexSet<GlobalId>, Diagnostic> {
        let mut functions: IndexSet<GlobalId> = self.input.definitions().collect();
        if let Some(last) = self.pipeline.last_round_that_defines() {
            while !self.rounds.get(last).is_some_and(RoundTrace::is_done) {
                self.advance(choice, options)?;
            }
            functions.extend(self.latest().definitions());
        }
        Ok(functions)
    }

    /// With the result of each task that is done.
    pub fn latest(&self) -> &Module {
        self.rounds.last().map_or(&self.input, |round| &round.after)
    }

    pub fn is_done(&self) -> bool {
        self.rounds.last().is_none_or(RoundTrace::is_done)
    }

    /// Whether the round has begun that can run on demand, since no later pass changes a body.
    pub fn is_on_demand(&self) -> bool {
        self.pipeline.round_on_demand().is_some_and(|round| round < self.rounds.len())
    }

    /// Whether no pass that is left can change the function, though one may remove it.
    pub fn is_optimized(&self, function: GlobalId) -> bool {
        let round = self.pipeline.round_on_demand().and_then(|round| self.rounds.get(round));
        round.map_or(self.is_done(), |round| round.is_done_with(function))
    }

    /// Whether a pass that is left may remove the function.
    pub fn may_remove(&self, function: GlobalId) -> bool {
        !self.is_done() && self.pipeline.final_pruning().is_some() && self.latest()[function].linkage.is_discardable()
    }

    /// How many instructions the round has yet to take through a task.
    pub fn work_left(&self) -> usize {
        self.rounds.last().map_or(0, RoundTrace::work_left)
    }

    /// Has the tasks that this function waits for run before the others.
    pub fn prefer(&mut self, function: Option<GlobalId>) {
        self.preferred = function;
        if let Some(round) = self.round_on_demand() {
            round.hurry(function);
        }
    }

    fn round_on_demand(&mut self) -> Option<&mut RoundTrace> {
        self.rounds.get_mut(self.pipeline.round_on_demand()?)
    }

    /// The share of the work that the preferred function waits for, or else of all the work, from 0 to 1.
    pub fn progress(&self) -> f64 {
        let Some(round) = self.rounds.last().filter(|round| !round.is_done()) else { return 1.0 };
        let entries = self.pipeline.rounds[self.rounds.len() - 1].entries();
        (entries.start as f64 + round.progress() * entries.len() as f64) / self.pipeline.entries.len() as f64
    }

    pub fn next_pass(&self) -> Option<&'static str> {
        self.rounds.last()?.next_pass()
    }

    /// Runs and records the upcoming job.
    pub fn advance(&mut self, choice: &Choice, options: &Options) -> Result<(), Diagnostic> {
        if let Some(round) = self.rounds.last_mut() {
            round.advance(choice, options, self.preferred)?;
        }
        self.begin_rounds();
        Ok(())
    }

    fn begin_rounds(&mut self) {
        if !self.is_done() {
            return;
        }
        // They were made without the tasks that had yet to run.
        self.replays = Replays::default();
        while self.is_done() && self.rounds.len() < self.pipeline.rounds.len() {
            self.rounds.push(RoundTrace::new(self.latest().clone(), &self.pipeline, self.rounds.len()));
            self.prefer(self.preferred);
        }
    }

    /// The function's steps so far. One that is optimised has the final pruning too, as if that had left it alone.
    pub fn steps(&self, function: GlobalId) -> Vec<(JobId, Record)> {
        let mut steps = Vec::new();
        for (round, trace) in self.rounds.iter().enumerate() {
            if !trace.before.has(function) && trace.after.has(function) {
                let pass = self.pipeline.entries[self.pipeline.rounds[round].entries().start].pass;
                let size_after = size_of(&trace.after, function);
                let creation = Record { changed: true, size_after, ..Record::unchanged(pass.name, 0, 0) };
                steps.push((JobId { round, task: 0, index: 0 }, creation));
            }
            let records = trace.records(function);
            steps.extend(records.map(|(task, &record)| (JobId { round, task, index: record.index }, record)));
        }
        if let Some(pruning) = self.pipeline.final_pruning().filter(|_| !self.is_done() && self.is_optimized(function))
        {
            let size = size_of(self.latest(), function);
            let job = JobId { round: self.pipeline.rounds.len() - 1, task: 0, index: 0 };
            steps.push((job, Record::unchanged(pruning.name, 0, size)));
        }
        steps
    }

    /// Those of one of the function's steps.
    pub fn verdicts(&self, function: GlobalId, job: JobId) -> impl Iterator<Item = &VerdictRecord> {
        let task = self.rounds.get(job.round).and_then(|round| round.trace_of(job.task));
        let all = task.map_or(&[][..], |task| &task.judged);
        all.iter().filter(move |record| (record.function, record.job) == (function, job.index))
    }

    /// What a trace of an edited input can take over.
    pub fn memo(&self) -> Option<Memo> {
        Some(self.rounds.get(self.pipeline.round_on_demand()?)?.memo())
    }

    /// Takes over the tasks whose inputs are the same, and gives the functions that they are all of. The round on demand
    /// must just have begun.
    pub fn reuse(&mut self, memo: &Memo) -> IdSet<GlobalId> {
        let reused = self.round_on_demand().map(|round| round.reuse(memo)).unwrap_or_default();
        self.prefer(self.preferred);
        self.begin_rounds();
        reused
    }
}

impl Record {
    pub fn unchanged(pass: &'static str, index: u32, size: u32) -> Self {
        Self { pass, level: Level::Ir, index, changed: false, unsound: false, size_before: size, size_after: size }
    }
}
