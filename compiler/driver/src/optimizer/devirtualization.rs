//! When the passes after the inliner find out where an indirect call goes, a task goes back to the inliner.

use passlens_ir::{GlobalId, IdSet, Module};
use passlens_opt::analysis::call_graph::callees;

/// Each level of virtual calls within virtual calls takes one.
const MAX_REPEATS: u8 = 4;

#[derive(Clone, Default)]
pub struct Devirtualization {
    /// The inliner's place among the task's passes, and the callees that it has seen, if it left an indirect call.
    watch: Option<(usize, IdSet<GlobalId>)>,
    repeats: u8,
}

impl Devirtualization {
    pub fn note_inliner(&mut self, entry: usize, module: &Module, functions: &[GlobalId]) {
        let calls_indirectly = |&id: &GlobalId| {
            let body = module.body(id);
            body.all_insts().any(|inst| body[inst].callee().is_some_and(|callee| !callee.is_const()))
        };
        let is_open = self.repeats < MAX_REPEATS && functions.iter().any(calls_indirectly);
        self.watch = is_open.then(|| (entry, functions.iter().flat_map(|&id| callees(module, id)).collect()));
    }

    /// At the end of the task: the pass to go on from, if there is a new callee.
    pub fn restart(&mut self, module: &Module, functions: &[GlobalId]) -> Option<usize> {
        let (entry, seen) = self.watch.take()?;
        self.repeats += 1;
        functions.iter().flat_map(|&id| callees(module, id)).any(|callee| !seen.contains(callee)).then_some(entry)
    }
}
