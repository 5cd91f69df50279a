//! What runs next: all that the preferred function needs, then the rest of the optimiser, then the other functions.

use passlens_codegen::emit::{functions_to_compile, gets_code};
use passlens_ir::GlobalId;

use super::Compilation;

/// In instructions. With less than this left to optimise, waiting is better than showing a preview.
const WORK_WORTH_A_PREVIEW: usize = 4_000;

#[derive(Default)]
pub(super) struct Schedule {
    preferred: Option<GlobalId>,
    /// Whether the preferred function gets its code while the optimiser works on others. It is judged once optimised.
    goes_ahead: Option<bool>,
    allows_previews: bool,
    /// Known once the optimiser is done. The next is last.
    waiting: Option<Vec<GlobalId>>,
    has_failed: bool,
}

enum Work {
    Optimize,
    Generate(GlobalId),
}

impl Compilation {
    /// Optimises this function and what it needs, and generates its code, before the others.
    pub fn prefer(&mut self, function: &str) {
        let preferred = self.functions.get(function).copied();
        if preferred != self.schedule.preferred {
            self.schedule.preferred = preferred;
            self.schedule.goes_ahead = None;
            self.trace.prefer(preferred);
            self.take_stock();
        }
    }

    /// Lets a function that other modules cannot name have steps and assembly before its callers are optimised. Until it
    /// [is finished](Self::is_finished), it may yet be removed, and its labels may get another number.
    #[doc(hidden)]
    pub fn allow_previews(&mut self) {
        self.schedule.allows_previews = true;
    }

    /// Whether the function has all its steps.
    pub fn is_finished(&self, function: &str) -> bool {
        let is_optimizer_done = self.schedule.waiting.is_some();
        match self.functions.get(function) {
            _ if self.schedule.has_failed => true,
            Some(&id) if self.code.generated[id].is_some() => !self.trace.may_remove(id),
            Some(&id) => is_optimizer_done && !gets_code(&self.code.module, id),
            None => is_optimizer_done,
        }
    }

    /// Whether it has steps and assembly that are [not final](Self::allow_previews).
    #[doc(hidden)]
    pub fn is_previewed(&self, function: &str) -> bool {
        self.functions.get(function).is_some_and(|&id| self.code.generated[id].is_some() && self.trace.may_remove(id))
    }

    /// How much of the optimiser's work is done, from 0 to 1. While the preferred function is not optimised, only what
    /// that needs counts. After the optimiser, any one function takes little time.
    pub fn progress(&self) -> f64 {
        if matches!(self.next_work(), Some(Work::Optimize)) { self.trace.progress() } else { 1.0 }
    }

    /// What [`advance`](Self::advance) would run.
    pub fn next_pass(&self) -> Option<&'static str> {
        match self.next_work()? {
            Work::Optimize => self.trace.next_pass(),
            Work::Generate(id) => self.code.next_stage(id),
        }
    }

    fn next_work(&self) -> Option<Work> {
        let Schedule { preferred, goes_ahead, waiting, has_failed, .. } = &self.schedule;
        let is_ready = |&id: &GlobalId| {
            let may_start = waiting.is_some() || *goes_ahead == Some(true);
            may_start && self.code.generated[id].is_none() && gets_code(&self.code.module, id)
        };
        match (preferred.filter(is_ready), waiting) {
            _ if *has_failed => None,
            (Some(id), _) => Some(Work::Generate(id)),
            (None, Some(waiting)) => waiting.last().copied().map(Work::Generate),
            (None, None) => Some(Work::Optimize),
        }
    }

    /// Runs one step, and says whether there are more.
    pub fn advance(&mut self) -> bool {
        match self.next_work() {
            Some(Work::Optimize) => self.advance_optimizer(),
            Some(Work::Generate(id)) => self.generate(id),
            None => {}
        }
        self.next_work().is_some()
    }

    /// Runs all the steps that are left.
    pub fn finish(&mut self) {
        while self.advance() {}
    }

    /// Whether the optimiser has steps left.
    #[doc(hidden)]
    pub fn is_optimizing(&self) -> bool {
        self.schedule.waiting.is_none() && !self.schedule.has_failed
    }

    /// Runs them all.
    #[doc(hidden)]
    pub fn finish_optimizing(&mut self) {
        while self.is_optimizing() {
            self.advance_optimizer();
        }
        // A preview that was on show gets its stages back.
        while let Some(Work::Generate(id)) = self.next_work()
            && self.schedule.preferred == Some(id)
        {
            self.generate(id);
        }
    }

    fn advance_optimizer(&mut self) {
        if let Err(error) = self.trace.advance(&self.choice, &self.options) {
            self.remarks.push(error);
            self.schedule.has_failed = true;
            return self.list_diagnostics();
        }
        self.take_stock();
    }

    fn generate(&mut self, id: GlobalId) {
        self.code.advance(id, &self.choice, &self.options);
        if self.code.generated[id].as_ref().is_some_and(|code| code.assembly.is_err()) {
            self.list_diagnostics();
        }
        self.drop_finished();
    }

    fn drop_finished(&mut self) {
        let Some(waiting) = &mut self.schedule.waiting else { return };
        while waiting.pop_if(|id| self.code.generated[*id].is_some()).is_some() {}
    }

    /// Sees what the optimiser's progress has made possible.
    fn take_stock(&mut self) {
        self.reuse_earlier_work();
        if self.schedule.waiting.is_some() {
            return;
        }
        if self.trace.is_done() {
            self.code.use_module(self.trace.latest());
            self.functions.values().for_each(|&id| self.code.check(id));
            let mut waiting: Vec<_> = functions_to_compile(&self.code.module).collect();
            waiting.reverse();
            self.schedule.waiting = Some(waiting);
            self.drop_finished();
            self.list_diagnostics();
        } else if let (Some(id), None) = (self.schedule.preferred, self.schedule.goes_ahead)
            && self.trace.is_optimized(id)
        {
            self.code.use_module(self.trace.latest());
            let wants_preview = self.schedule.allows_previews && self.trace.work_left() > WORK_WORTH_A_PREVIEW;
            let is_wanted = wants_preview || !self.trace.may_remove(id);
            self.schedule.goes_ahead = Some(is_wanted && self.backend().stands_alone(id));
        }
    }
}
