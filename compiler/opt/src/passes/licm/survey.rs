//! What one loop does to memory, and which of its instructions are sure to run.

use passlens_ir::graph::{LoopForest, LoopId};
use passlens_ir::{Block, Body, HashSet, Inst, Op, Symbol};

use crate::PassContext;
use crate::analysis::alias::Region;
use crate::analysis::effects::always_continues;
use crate::analysis::loop_shape::{LoopShape, closes_irreducible_cycle};
use crate::analysis::memory_ssa::{Clearance, Walker};
use crate::transform::copy::declares_scope;

pub struct Survey<'a, 'm> {
    pub memory: &'a mut Walker<'m>,
    pub loops: &'a LoopForest,
    pub id: LoopId,
    pub preheader: Block,
    /// What runs in the first iteration, whatever happens.
    certain: HashSet<Inst>,
    /// Then `!noalias` speaks of one iteration only.
    declares_scopes: bool,
}

impl<'a, 'm> Survey<'a, 'm> {
    pub fn new(
        body: &Body,
        cx: &PassContext,
        memory: &'a mut Walker<'m>,
        loops: &'a LoopForest,
        id: LoopId,
    ) -> Option<Self> {
        let preheader = loops.preheader(body, id).filter(|&block| body[body.terminator(block)].as_jump().is_some())?;
        let certain = certain_insts(body, cx, loops, id);
        let mut survey = Self { memory, loops, id, preheader, certain, declares_scopes: false };
        survey.declares_scopes = survey.memory.ssa.may_renew_scopes(loops[id].header)
            && survey.accesses(body).any(|inst| declares_scope(body, inst));
        Some(survey)
    }

    /// All that reads or writes memory, or may unwind.
    pub fn accesses(&self, body: &Body) -> impl Iterator<Item = Inst> {
        self.loops[self.id].blocks.iter().flat_map(|&block| self.memory.ssa.accesses(body, block))
    }

    /// Those of inner loops have had their turn.
    pub fn own_insts(&self, body: &Body) -> Vec<Inst> {
        let blocks = self.loops[self.id].blocks.iter().filter(|&&block| self.loops.innermost(block) == Some(self.id));
        blocks.flat_map(|&block| body.insts(block)).collect()
    }

    pub fn is_certain(&self, inst: Inst) -> bool {
        self.certain.contains(&inst)
    }

    /// What a load or store accesses, in terms that hold across iterations.
    pub fn region(&self, body: &Body, inst: Inst) -> Option<Region> {
        let region = Region::clone(&*self.memory.region(body, inst)?);
        Some(if self.declares_scopes { region.in_any_scope() } else { region })
    }

    /// For an instruction that leaves the loop, and with it the scopes that are declared there.
    pub fn forget_scopes(&self, body: &mut Body, inst: Inst) {
        if self.declares_scopes {
            body.inst_mut(inst).metadata.retain(|kind, _| !matches!(kind, Symbol::ALIAS_SCOPE | Symbol::NOALIAS));
        }
    }

    /// Whether the loop leaves alone the memory that a load or call reads.
    pub fn check_unwritten(&self, body: &Body, reader: Inst) -> Clearance {
        let span = self.memory.leading_to(body, self.loops[self.id].header);
        match (body[reader].op == Op::Load).then(|| self.memory.region(body, reader)).flatten() {
            Some(region) => self.memory.check_unwritten(body, span, &region),
            None => self.memory.check_unwritten_for(body, span, reader),
        }
    }

    /// Words for the error of a check.
    pub fn name(&self, body: &Body, culprit: Option<Inst>) -> String {
        culprit.map_or("one of its very many accesses".into(), |inst| {
            format!("the {} on line {}", body[inst].op.name(), body.ctx.origin_line(body[inst].origin))
        })
    }
}

/// Goes through the loop in order, up to the first thing that can leave it, go round again or never finish.
fn certain_insts(body: &Body, cx: &PassContext, loops: &LoopForest, id: LoopId) -> HashSet<Inst> {
    let dominators = cx.analyses.dominators(body);
    let ends = loops.exit_edges(body, id).into_iter().map(|(from, _)| from).chain(loops[id].latches.iter().copied());
    let last = ends.reduce(|a, b| dominators.common_dominator(a, b)).expect("a latch");
    let mut certain = HashSet::default();
    for &block in &loops[id].blocks {
        let is_on_every_path = dominators.dominates(block, last);
        for inst in body.insts(block) {
            certain.extend(is_on_every_path.then_some(inst));
            if !always_continues(cx.module, &body[inst]) {
                return certain;
            }
        }
        let may_spin = |inner| {
            !LoopShape::with_any_entry(body, loops, inner).is_some_and(|shape| shape.must_progress(body, cx.function))
        };
        let inner = loops.innermost(block).filter(|&inner| inner != id);
        if block == last || inner.is_some_and(may_spin) || closes_irreducible_cycle(body, &dominators, block) {
            break;
        }
    }
    certain
}
