//! Takes over the work on an earlier version of the input, wherever nothing that a task could see has changed.

use std::rc::Rc;

use passlens_ir::{GlobalId, IdSet, Module};

use super::round::{Layout, RoundTrace};
use super::task::TaskTrace;

/// A round as far as it got. It is of use with the same pipeline and options, and a module that shares its context.
#[derive(Clone)]
pub struct Memo {
    layout: Rc<Layout>,
    before: Module,
    done: Vec<Option<Rc<TaskTrace>>>,
}

impl RoundTrace {
    pub fn memo(&self) -> Memo {
        Memo { layout: self.layout.clone(), before: self.before.clone(), done: self.done.clone() }
    }

    /// Gives the functions that can see no change.
    pub fn reuse(&mut self, memo: &Memo) -> IdSet<GlobalId> {
        let untouched = self.untouched(memo);
        let layout = self.layout.clone();
        for (index, task) in layout.plan.tasks.iter().enumerate() {
            let first = task.functions[0];
            let twin = memo.layout.tasks_of(first).find(|&twin| memo.layout.plan.tasks[twin].scope == task.scope);
            if let Some(twin) = twin.filter(|_| untouched.contains(first))
                && let Some(trace) = &memo.done[twin]
            {
                debug_assert_eq!(memo.layout.plan.tasks[twin].functions, task.functions);
                self.install(index, trace.clone());
            }
        }
        untouched
    }

    fn untouched(&self, memo: &Memo) -> IdSet<GlobalId> {
        let module = &self.before;
        let plan = &self.layout.plan;
        let is_same =
            |id| module.agrees_with(&memo.before, id) && plan.summary.agrees_with(&memo.layout.plan.summary, id);
        let mut untouched = IdSet::default();
        // A pass can look up any declaration by its name.
        let mut declarations = module.global_ids().filter(|&id| module[id].is_declaration());
        if !module.global_ids().eq(memo.before.global_ids()) || !declarations.all(is_same) {
            return untouched;
        }
        for (unit, members) in plan.units.members.iter().enumerate() {
            let is_untouched = |other: usize| other == unit || untouched.contains(plan.units.members[other][0]);
            if plan.units.named_by(unit).all(is_untouched) && members.iter().copied().all(is_same) {
                untouched.extend(members.iter().copied());
            }
        }
        untouched
    }
}
