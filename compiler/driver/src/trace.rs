//! What is kept of a run of the optimiser: a small record of each step, and checkpoints to replay any step from.

use passlens_ir::{Diagnostic, GlobalId, IdMap, Module};
use passlens_opt::{CostModel, Log};

use crate::optimizer::Optimizer;
use crate::{Level, Options, retarget};

/// A replay runs passes over at most about this many instructions, which takes a few milliseconds.
const WORK_BETWEEN_CHECKPOINTS: usize = 60_000;

/// A step, with no text.
#[derive(Clone, Copy)]
pub struct Record {
    pub pass: &'static str,
    pub level: Level,
    pub when: Moment,
    pub changed: bool,
    pub unsound: bool,
    pub size_before: u32,
    pub size_after: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// The optimiser's clock before the step.
    Job(u32),
    /// How many of the function's code generation stages came before.
    Stage(u32),
}

pub struct Trace {
    pub optimizer: Optimizer,
    pub records: IdMap<GlobalId, Vec<Record>>,
    /// In order, and never empty.
    checkpoints: Vec<Optimizer>,
    work: usize,
    /// Where the last replay ended, since people mostly step forwards.
    bookmark: Option<Optimizer>,
}

fn size_of(module: &Module, function: GlobalId) -> u32 {
    module[function].body().map_or(0, |body| body.size() as u32)
}

impl Trace {
    pub fn new(optimizer: Optimizer) -> Self {
        Self { checkpoints: vec![optimizer.clone()], optimizer, records: IdMap::default(), work: 0, bookmark: None }
    }

    /// The module as it was read.
    pub fn input(&self) -> &Module {
        &self.checkpoints[0].module
    }

    /// Runs and records the upcoming job.
    pub fn advance(&mut self, costs: &dyn CostModel, options: &Options) -> Result<(), Diagnostic> {
        if self.work > WORK_BETWEEN_CHECKPOINTS {
            self.checkpoints.push(self.optimizer.clone());
            self.work = 0;
        }
        let Some((entry, functions)) = self.optimizer.upcoming() else { return Ok(()) };
        let (pass, when) = (entry.pass.name, Moment::Job(self.optimizer.clock as u32));
        let before: Vec<_> = functions.iter().map(|&id| (id, size_of(&self.optimizer.module, id))).collect();
        let revision = self.optimizer.module.revision();
        let mut log = options.new_log();
        self.optimizer.advance(costs, &mut log, options.verifies())?;

        let module = &self.optimizer.module;
        let input = &self.checkpoints[0].module;
        let is_retargeted =
            pass == retarget::PASS.name && (module.layout.text != input.layout.text || module.triple != input.triple);
        for (id, size_before) in before {
            let changed = module[id].revision() > revision || is_retargeted;
            let (size_after, unsound) = (size_of(module, id), log.fired_unsound);
            self.records[id].push(Record { pass, level: Level::Ir, when, changed, unsound, size_before, size_after });
            self.work += 1 + size_before as usize;
        }
        Ok(())
    }

    /// The optimiser as it was before the job at `clock`.
    pub fn rewind(&mut self, clock: usize, costs: &dyn CostModel, options: &Options) -> Optimizer {
        let checkpoint =
            &self.checkpoints[self.checkpoints.partition_point(|checkpoint| checkpoint.clock <= clock) - 1];
        let bookmark = self.bookmark.take().filter(|bookmark| (checkpoint.clock..=clock).contains(&bookmark.clock));
        let mut optimizer = bookmark.unwrap_or_else(|| checkpoint.clone());
        while optimizer.clock < clock {
            replay(&mut optimizer, costs, &mut options.new_log());
        }
        self.bookmark.insert(optimizer).clone()
    }
}

pub fn replay(optimizer: &mut Optimizer, costs: &dyn CostModel, log: &mut Log) {
    optimizer.advance(costs, log, false).expect("only verifying can fail");
}
