//! One round of a pipeline, cut into tasks.

use std::ops::Range;
use std::rc::Rc;

use passlens_ir::{GlobalId, Module};
use passlens_opt::analysis::call_graph::GlobalUses;
use passlens_opt::analysis::summary::Summary;
use passlens_opt::analysis::units::Units;

use crate::pipeline::{Entry, Pipeline, Round, Scope};

/// Some neighbouring passes on the module, on one cycle of the call graph, or on one function.
pub struct Task {
    pub scope: Scope,
    /// Those that it may change.
    pub functions: Vec<GlobalId>,
    pub summary: Rc<Summary>,
    pipeline: Rc<Pipeline>,
    entries: Range<usize>,
}

impl Task {
    pub fn entries(&self) -> &[Entry] {
        &self.pipeline.entries[self.entries.clone()]
    }
}

pub struct Plan {
    /// In an order that they can run in: the cycles, unit by unit, and then the functions.
    pub tasks: Vec<Rc<Task>>,
    pub summary: Rc<Summary>,
    pub units: Units,
}

impl Plan {
    pub fn new(module: &Module, pipeline: &Rc<Pipeline>, round: usize) -> Self {
        let mut plan = Self { tasks: Vec::new(), summary: Rc::default(), units: Units::default() };
        match &pipeline.rounds[round] {
            &Round::Module(entry) => {
                plan.add(pipeline, Scope::Module, &(entry..entry + 1), vec![module.definitions().collect()]);
            }
            Round::Functions { on_cycles, on_each } => {
                let uses = GlobalUses::new(module);
                plan.summary = Rc::new(Summary::new(module, &uses));
                plan.units = Units::new(module, &uses, &plan.summary);
                plan.add(pipeline, Scope::Cycle, on_cycles, plan.units.cycles(module));
                plan.add(pipeline, Scope::Function, on_each, module.definitions().map(|id| vec![id]).collect());
            }
        }
        plan
    }

    fn add(&mut self, pipeline: &Rc<Pipeline>, scope: Scope, entries: &Range<usize>, groups: Vec<Vec<GlobalId>>) {
        for functions in groups.into_iter().filter(|_| !entries.is_empty()) {
            let summary = self.summary.clone();
            let task = Task { scope, functions, summary, pipeline: pipeline.clone(), entries: entries.clone() };
            self.tasks.push(Rc::new(task));
        }
    }
}
