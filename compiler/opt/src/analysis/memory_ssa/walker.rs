//! Memory SSA with alias analysis: which of the writes on the chains matter to a region.

use std::cell::RefCell;
use std::rc::Rc;

use passlens_ir::{Block, Body, IdMap, Inst, Intrinsic, ModRef, Op};

use super::regions::Regions;
use super::walk::{Answers, Walk};
use super::{Budget, MemorySsa, Role, State};
use crate::PassContext;
use crate::analysis::alias::{AliasAnalysis, Region, Tags, only_pretends_to_write};

/// The error is an access that stands in the way, or `None` if there was too much to look at.
pub type Clearance = Result<(), Option<Inst>>;

/// All the paths that lead from one state to another, which it dominates.
#[derive(Clone, Copy)]
pub struct Span {
    pub(super) top: State,
    pub(super) bottom: State,
}

/// The blocks that the present sweep has entered are those that bear its number.
#[derive(Default)]
struct Sweeps {
    count: u32,
    entered: IdMap<Block, u32>,
    work: Vec<State>,
}

pub struct Walker<'a> {
    pub ssa: MemorySsa<'a>,
    pub aliases: AliasAnalysis<'a>,
    pub budget: Budget,
    regions: Regions,
    pub(super) answers: RefCell<Answers>,
    sweeps: RefCell<Sweeps>,
}

impl<'a> Walker<'a> {
    pub fn new(body: &Body, cx: &PassContext<'a>) -> Self {
        Self {
            ssa: MemorySsa::new(cx.module, body, cx.analyses),
            aliases: AliasAnalysis::new(cx.module, cx.function),
            budget: Budget::new(body.size()),
            regions: Regions::default(),
            answers: RefCell::default(),
            sweeps: RefCell::default(),
        }
    }

    /// For a new access.
    pub fn insert(&mut self, body: &Body, access: Inst) {
        self.ssa.insert(body, access);
        self.changed(access);
    }

    /// For an access that may now touch more or other memory.
    pub fn changed(&mut self, access: Inst) {
        self.look_again(access);
        if self.ssa.role(access) == Some(Role::Def) {
            self.answers.take();
        }
    }

    /// For an access that touches what it did, but whose address may have become easier to see through.
    pub fn look_again(&mut self, access: Inst) {
        self.regions.forget(access);
    }

    /// What a load or store accesses, masked or not, or what a `memset` or a copy writes.
    pub fn region(&self, body: &Body, access: Inst) -> Option<Rc<Region>> {
        self.regions.get(self.aliases.module, body, access)
    }

    pub fn mod_ref(&self, body: &Body, inst: Inst, region: &Region) -> ModRef {
        match matches!(body[inst].op, Op::Load | Op::Store).then(|| self.region(body, inst)) {
            Some(Some(accessed)) => self.aliases.access_mod_ref(body, inst, &accessed, region),
            _ => self.aliases.region_mod_ref(body, inst, region),
        }
    }

    /// Charges the budget for comparing an access with a region.
    pub fn pay_for(&self, body: &Body, access: Inst) -> Option<()> {
        const CALL_STEPS: usize = 3;
        self.budget.spend(if body[access].op.is_call() { CALL_STEPS } else { 1 })
    }

    /// The last instruction before the access `at` that allocates or may write `region`, if it is the same on all paths.
    pub fn last_write(&self, body: &Body, at: Inst, region: &Region) -> Option<Inst> {
        self.budget.start_question();
        let mut walk = Walk::new(self, body, region, self.ssa.state_before(body, at));
        walk.climb_to(region.address.base.as_inst().map_or(0, |base| self.ssa.start_time(body.block_of(base))));
        walk.passed_base().or(walk.writer.filter(|&writer| walk.state == State::Def(writer)))
    }

    /// Between two accesses, of which the first dominates the second.
    pub fn between(&self, body: &Body, earlier: Inst, later: Inst) -> Span {
        Span { top: self.ssa.state_after(body, earlier), bottom: self.ssa.state_before(body, later) }
    }

    /// From the end of a block's dominator to its start. For a header with a preheader, that is the whole loop.
    pub fn leading_to(&self, body: &Body, block: Block) -> Span {
        let above = self.ssa.dominators.immediate_dominator(block);
        let top = above.map_or(State::Entry, |above| self.ssa.state_at_end(body, above));
        Span { top, bottom: self.ssa.state_at_start(body, block) }
    }

    /// The region's address must be computed before the span.
    pub fn check_unwritten(&self, body: &Body, span: Span, region: &Region) -> Clearance {
        self.budget.start_question();
        self.sweep_for_region(body, span, region)
    }

    /// The same for all that a call reads.
    pub fn check_unwritten_for(&self, body: &Body, span: Span, call: Inst) -> Clearance {
        self.budget.start_question();
        let renews_scopes = self.sweep(body, span, &|def| self.aliases.may_affect_call(body, def, call))?;
        if renews_scopes && Tags::of(&body[call]).has_scopes() {
            self.sweep(body, span, &|def| !only_pretends_to_write(&body[def]))?;
        }
        Ok(())
    }

    pub(super) fn may_change(&self, body: &Body, def: Inst, region: &Region) -> bool {
        !only_pretends_to_write(&body[def]) && self.mod_ref(body, def, region).contains(ModRef::WRITE)
    }

    pub(super) fn sweep_for_region(&self, body: &Body, span: Span, region: &Region) -> Clearance {
        let renews_scopes = self.sweep(body, span, &|def| self.may_change(body, def, region))?;
        if renews_scopes && region.tags.has_scopes() {
            let unscoped = region.clone().in_any_scope();
            self.sweep(body, span, &|def| self.may_change(body, def, &unscoped))?;
        }
        Ok(())
    }

    /// Looks at each def in the span. If none is guilty, says whether it has both a cycle and a scope's declaration.
    fn sweep(&self, body: &Body, span: Span, is_guilty: &dyn Fn(Inst) -> bool) -> Result<bool, Option<Inst>> {
        let Sweeps { count, entered, work } = &mut *self.sweeps.borrow_mut();
        *count += 1;
        work.clear();
        work.push(span.bottom);
        // Chains only meet at the ends of blocks.
        let mut enter = |work: &mut Vec<State>, state: State| {
            if std::mem::replace(&mut entered[state.block(body)], *count) != *count {
                work.push(state);
            }
        };
        let (mut has_cycle, mut declares_scope) = (false, false);
        while let Some(state) = work.pop() {
            match state {
                _ if state == span.top => {}
                State::Entry => return Err(None),
                State::Def(def) => {
                    self.pay_for(body, def).ok_or(None)?;
                    if is_guilty(def) {
                        return Err(Some(def));
                    }
                    declares_scope |= body[def].intrinsic() == Some(Intrinsic::NoAliasScopeDecl);
                    match self.ssa.state_before(body, def) {
                        above if above.block(body) == body.block_of(def) => work.push(above),
                        above => enter(work, above),
                    }
                }
                State::Phi(block) => {
                    self.budget.spend(body.predecessors(block).len()).ok_or(None)?;
                    for &from in body.predecessors(block).iter().filter(|&&it| self.ssa.dominators.is_reachable(it)) {
                        has_cycle |= self.ssa.goes_back(from, block);
                        enter(work, self.ssa.state_at_end(body, from));
                    }
                }
            }
        }
        Ok(has_cycle && declares_scope)
    }
}
