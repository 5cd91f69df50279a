//! Runs a pipeline one job at a time. A clone is a checkpoint: it goes on exactly as the original did.

use std::rc::Rc;

use passlens_ir::{Attr, Diagnostic, GlobalId, IdSet, Module};
use passlens_opt::analysis::Analyses;
use passlens_opt::analysis::call_graph::{self, Cycle};
use passlens_opt::{CostModel, Log, ModuleContext, Run};

use crate::pipeline::{Entry, Pipeline, Scope};

/// One pass on one function, one cycle of the call graph, or the whole module.
#[derive(Clone, Copy)]
struct Job {
    entry: usize,
    function: Option<GlobalId>,
}

#[derive(Clone)]
pub struct Optimizer {
    pub module: Module,
    pub pipeline: Rc<Pipeline>,
    next_phase: usize,
    /// What the current phase is repeated for.
    groups: Rc<[Vec<GlobalId>]>,
    next_group: usize,
    called_once: Rc<IdSet<GlobalId>>,
    /// Those of the current group.
    jobs: Rc<[Job]>,
    next_job: usize,
    /// How many jobs have run.
    pub clock: usize,
    analyses: Option<(GlobalId, Analyses)>,
}

impl Optimizer {
    pub fn new(module: Module, pipeline: Rc<Pipeline>) -> Self {
        let (groups, called_once, jobs) = Default::default();
        let mut optimizer = Self {
            module,
            pipeline,
            next_phase: 0,
            groups,
            next_group: 0,
            called_once,
            jobs,
            next_job: 0,
            clock: 0,
            analyses: None,
        };
        optimizer.find_job();
        optimizer
    }

    /// The pass that runs next, and the functions that it may change. `None` once the pipeline is done.
    pub fn upcoming(&self) -> Option<(&Entry, &[GlobalId])> {
        let job = self.jobs.get(self.next_job)?;
        let functions =
            if job.function.is_some() { job.function.as_slice() } else { &self.groups[self.next_group - 1] };
        Some((&self.pipeline.entries[job.entry], functions))
    }

    /// The share of the pipeline that is done, from 0 to 1.
    pub fn progress(&self) -> f64 {
        let Some((_, entries)) = self.upcoming().and(self.pipeline.phases.get(self.next_phase.wrapping_sub(1))) else {
            return 1.0;
        };
        let within = (self.next_group - 1) as f64 / self.groups.len() as f64;
        (entries.start as f64 + within * entries.len() as f64) / self.pipeline.entries.len() as f64
    }

    /// Runs the upcoming job. With `verify`, a pass that breaks the IR is an error that names it.
    pub fn advance(&mut self, costs: &dyn CostModel, log: &mut Log, verify: bool) -> Result<(), Diagnostic> {
        let (pipeline, groups, job) = (self.pipeline.clone(), self.groups.clone(), self.jobs[self.next_job]);
        let (Entry { pass, settings }, group) = (&pipeline.entries[job.entry], &groups[self.next_group - 1]);
        let revision = self.module.revision();
        log.subject = None;
        let mut cx = ModuleContext { costs, settings, log };
        let cached = self.analyses.take();
        match (pass.run, job.function) {
            (Run::Function(run), Some(id)) if !self.module.function(id).attrs.function.has(Attr::OptNone) => {
                let analyses =
                    cached.filter(|&(owner, _)| owner == id).map(|(_, analyses)| analyses).unwrap_or_default();
                self.module.edit_body(id, |body, module| run(body, &mut cx.for_function(module, id, &analyses)));
                self.analyses = Some((id, analyses));
            }
            (Run::Function(_), _) => {}
            (Run::Scc(run), _) => {
                run(&mut self.module, &Cycle { functions: group, called_once: &self.called_once }, &mut cx)
            }
            (Run::Module(run), _) => run(&mut self.module, &mut cx),
        }
        if verify && self.module.revision() != revision {
            self.verify_upcoming().map_err(|error| Diagnostic {
                message: format!("internal error: {} left invalid IR: {}", pass.name, error.message),
                help: Some("this is a fault in passlens, not in the input".into()),
                ..error
            })?;
        }
        self.clock += 1;
        self.next_job += 1;
        self.find_job();
        let next_function = self.jobs.get(self.next_job).and_then(|job| job.function);
        if let Some(id) = job.function.filter(|&id| Some(id) != next_function) {
            self.analyses = None;
            self.module.compact_body(id);
        }
        Ok(())
    }

    fn verify_upcoming(&self) -> Result<(), Diagnostic> {
        match self.upcoming() {
            Some((entry, functions)) if !matches!(entry.pass.run, Run::Module(_)) => {
                functions.iter().try_for_each(|&id| passlens_ir::verify_function(&self.module, id))
            }
            _ => passlens_ir::verify(&self.module),
        }
    }

    fn find_job(&mut self) {
        while self.next_job == self.jobs.len() {
            if self.next_group < self.groups.len() {
                self.jobs = self.jobs_for(&self.groups[self.next_group]).into();
                self.next_group += 1;
                self.next_job = 0;
                continue;
            }
            let Some((scope, _)) = self.pipeline.phases.get(self.next_phase) else { return };
            self.groups = match scope {
                Scope::Module => [self.module.definitions().collect()].into(),
                Scope::EachFunction => self.module.definitions().map(|id| vec![id]).collect(),
                Scope::EachCycle => {
                    self.called_once = Rc::new(call_graph::called_once(&self.module));
                    call_graph::bottom_up(&self.module).into()
                }
            };
            self.next_phase += 1;
            self.next_group = 0;
        }
    }

    /// Neighbouring function passes all run on one function before the next, which keeps its analyses warm.
    fn jobs_for(&self, group: &[GlobalId]) -> Vec<Job> {
        let on_functions = |entry: &usize| matches!(self.pipeline.entries[*entry].pass.run, Run::Function(_));
        let entries: Vec<usize> = self.pipeline.phases[self.next_phase - 1].1.clone().collect();
        let mut jobs = Vec::new();
        for run in entries.chunk_by(|a, b| on_functions(a) && on_functions(b)) {
            if on_functions(&run[0]) {
                jobs.extend(
                    group.iter().flat_map(|&id| run.iter().map(move |&entry| Job { entry, function: Some(id) })),
                );
            } else {
                jobs.push(Job { entry: run[0], function: None });
            }
        }
        jobs
    }
}
