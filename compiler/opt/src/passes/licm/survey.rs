//! What one loop does to memory, and which of its instructions are sure to run.

use passlens_ir::graph::{DomTree, LoopForest, LoopId};
use passlens_ir::{Block, Body, HashSet, Inst, ModRef, Symbol};

use crate::PassContext;
use crate::analysis::alias::{AliasAnalysis, Location, Region, only_pretends_to_write};
use crate::analysis::effects::{always_continues, may_leave, memory_access};
use crate::analysis::loop_shape::{LoopShape, closes_irreducible_cycle, loop_insts};
use crate::transform::copy::declares_scope;

/// How many instructions one access is compared with.
const MAX_COMPARED: usize = 250;

pub struct Survey<'a> {
    pub aliases: &'a AliasAnalysis<'a>,
    pub loops: &'a LoopForest,
    pub id: LoopId,
    pub preheader: Block,
    /// All that reads or writes memory.
    pub accesses: Vec<Inst>,
    writers: Vec<Inst>,
    /// What runs in the first iteration, whatever happens.
    certain: HashSet<Inst>,
    pub may_leave: bool,
    /// Then `!noalias` speaks of one iteration only.
    declares_scopes: bool,
}

impl<'a> Survey<'a> {
    pub fn new(
        body: &Body,
        cx: &PassContext,
        aliases: &'a AliasAnalysis<'a>,
        loops: &'a LoopForest,
        id: LoopId,
    ) -> Option<Self> {
        let preheader = loops.preheader(body, id).filter(|&block| body[body.terminator(block)].as_jump().is_some())?;
        let mut accesses = Vec::new();
        let mut writers = Vec::new();
        let mut leaves = false;
        let mut declares_scopes = false;
        for inst in loop_insts(body, loops, id) {
            let access = memory_access(cx.module, &body[inst]);
            if !access.is_empty() && !only_pretends_to_write(&body[inst]) {
                accesses.push(inst);
                writers.extend(access.contains(ModRef::WRITE).then_some(inst));
            }
            leaves |= may_leave(cx.module, &body[inst]);
            declares_scopes |= declares_scope(body, inst);
        }
        let certain = certain_insts(body, cx, loops, id);
        Some(Self { aliases, loops, id, preheader, accesses, writers, certain, may_leave: leaves, declares_scopes })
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
        let mut location = Location::of(self.aliases.module, body, &body[inst])?;
        if self.declares_scopes {
            (location.tags.scopes, location.tags.excluded_scopes) = (None, None);
        }
        Some(location.region(self.aliases.module, body))
    }

    /// For an instruction that leaves the loop, and with it the scopes that are declared there.
    pub fn forget_scopes(&self, body: &mut Body, inst: Inst) {
        if self.declares_scopes {
            body.inst_mut(inst).metadata.retain(|kind, _| !matches!(kind, Symbol::ALIAS_SCOPE | Symbol::NOALIAS));
        }
    }

    /// The error is what may write the memory that a load or call reads.
    pub fn check_unwritten(&self, body: &Body, reader: Inst) -> Result<(), Option<Inst>> {
        let region = self.region(body, reader);
        check_none(body, &self.writers, |writer| match &region {
            Some(region) => self.aliases.region_mod_ref(body, writer, region).contains(ModRef::WRITE),
            None => self.declares_scopes || self.aliases.may_affect_call(body, writer, reader),
        })
    }

    /// The error is an instruction, other than those of `own`, that may access the region in one of these ways.
    pub fn check_untouched(
        &self,
        body: &Body,
        region: &Region,
        ways: ModRef,
        own: &[Inst],
    ) -> Result<(), Option<Inst>> {
        let suspects = if ways == ModRef::WRITE { &self.writers } else { &self.accesses };
        check_none(body, suspects, |inst| {
            !own.contains(&inst) && self.aliases.region_mod_ref(body, inst, region).intersects(ways)
        })
    }

    /// The error is a write that only its type keeps apart from the region, and that may have the last word on it
    /// because the loop can end before another of `own` runs.
    pub fn check_type_lasts(
        &self,
        body: &Body,
        dominators: &DomTree,
        region: &Region,
        own: &[Inst],
        exits: &[Block],
    ) -> Result<(), Option<Inst>> {
        let is_before_exits = |inst: Inst| exits.iter().all(|&exit| dominators.dominates(body.block_of(inst), exit));
        let precedes = |first: Inst, second: Inst| match [first, second].map(|inst| body.block_of(inst)) {
            [a, b] if a == b => body.comes_before(first, second),
            [a, b] => dominators.dominates(a, b),
        };
        let untyped = region.clone().of_any_type();
        check_none(body, &self.writers, |writer| {
            !own.contains(&writer)
                && self.aliases.region_mod_ref(body, writer, &untyped).contains(ModRef::WRITE)
                && !own.iter().any(|&access| precedes(writer, access) && is_before_exits(access))
        })
    }

    /// Words for the error of a check.
    pub fn name(&self, body: &Body, culprit: Option<Inst>) -> String {
        culprit.map_or("one of its very many accesses".into(), |inst| {
            format!("the {} on line {}", body[inst].op.name(), body.ctx.origin_line(body[inst].origin))
        })
    }
}

fn check_none(body: &Body, suspects: &[Inst], is_guilty: impl Fn(Inst) -> bool) -> Result<(), Option<Inst>> {
    if suspects.len() > MAX_COMPARED {
        return Err(None);
    }
    suspects.iter().find(|&&inst| body.contains(inst) && is_guilty(inst)).map_or(Ok(()), |&inst| Err(Some(inst)))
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
