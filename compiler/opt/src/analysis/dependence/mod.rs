//! Memory dependence: which earlier instruction decides what some memory holds.
//!
//! Each question is a search backwards with a fixed budget, so a pass that asks once for each access stays linear.

mod contents;
mod order;

pub use contents::*;
pub use order::*;
use passlens_ir::graph::DomTree;
use passlens_ir::{Body, Function, HashSet, Inst, Intrinsic, ModRef, Module};

use super::alias::{AliasAnalysis, Region, only_pretends_to_write};
use super::effects::may_write;

/// How many accesses and blocks one search may pass.
pub const SEARCH_BUDGET: usize = 160;

/// Good while the control flow stays as it is. New accesses must be entered in `order`.
pub struct Dependences<'a> {
    pub aliases: AliasAnalysis<'a>,
    pub order: AccessOrder,
    pub dominators: &'a DomTree,
    frontier: Frontier,
}

impl<'a> Dependences<'a> {
    pub fn new(module: &'a Module, function: &'a Function, body: &Body, dominators: &'a DomTree) -> Self {
        let aliases = AliasAnalysis::new(module, function);
        Self { aliases, order: AccessOrder::new(module, body), dominators, frontier: Frontier::default() }
    }

    /// The last instruction before the access `at` that allocates or may write `region`, if only one path leads
    /// from it to `at`.
    pub fn last_write(&mut self, body: &Body, at: Inst, region: &Region) -> Option<Inst> {
        let mut block = body.block_of(at);
        let mut cursor = Cursor::At(at);
        for _ in 0..SEARCH_BUDGET {
            let Some(inst) = self.order.previous(body, cursor) else {
                block = body.single_predecessor(block)?;
                cursor = Cursor::Edge(block);
                continue;
            };
            if region.address.base == inst.into() || self.may_change(body, inst, region) {
                return Some(inst);
            }
            cursor = Cursor::At(inst);
        }
        None
    }

    /// Whether `is_harmless` holds for each access on the paths from `earlier` to `later`, which it dominates.
    pub fn all_between(
        &mut self,
        body: &Body,
        (earlier, later): (Inst, Inst),
        is_harmless: impl Fn(&Self, Inst) -> bool,
    ) -> bool {
        let mut work = vec![(body.block_of(later), Cursor::At(later))];
        let mut seen = HashSet::default();
        for _ in 0..SEARCH_BUDGET {
            let Some((block, cursor)) = work.pop() else { return true };
            match self.order.previous(body, cursor) {
                Some(inst) if inst == earlier => {}
                Some(inst) if is_harmless(self, inst) => work.push((block, Cursor::At(inst))),
                None if (1..SEARCH_BUDGET).contains(&body.predecessors(block).len()) => {
                    let unseen = body.predecessors(block).iter().filter(|&&from| seen.insert(from));
                    work.extend(unseen.map(|&from| (from, Cursor::Edge(from))));
                }
                _ => return false,
            }
        }
        false
    }

    pub fn may_change(&self, body: &Body, inst: Inst, region: &Region) -> bool {
        may_write(self.aliases.module, &body[inst])
            && !only_pretends_to_write(&body[inst])
            && self.aliases.region_mod_ref(body, inst, region).contains(ModRef::WRITE)
    }
}

/// Whether `inst` starts the life of the stack slot that `region` lies in.
pub fn starts_lifetime(body: &Body, inst: Inst, region: &Region) -> bool {
    body[inst].intrinsic() == Some(Intrinsic::LifetimeStart) && body[inst].operand(0) == region.address.base
}
