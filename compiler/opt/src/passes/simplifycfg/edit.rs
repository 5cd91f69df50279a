//! Questions and edits that the rewrites share.

use passlens_ir::{
    Block, Body, Extra, IndexMap, Inst, InstData, IntPredicate, Intrinsic, Op, Position, Symbol, Type, Value,
};
use smallvec::SmallVec;

use super::Simplifier;
use crate::Cost;
use crate::analysis::dereferenceable::can_speculate_load;
use crate::analysis::effects::is_speculatable;
use crate::analysis::loop_shape::loop_hints;
use crate::analysis::range::Range;
use crate::transform::cfg::copy_phi_edge;
use crate::transform::dead::erase_dead;
use crate::transform::weights::branch_weights;

pub type Insts = SmallVec<[Inst; 8]>;

pub fn jump(target: Block) -> InstData {
    InstData::new(Op::Br, Type::VOID, &[]).with_blocks(&[target])
}

pub fn branch(condition: Value, if_true: Block, if_false: Block) -> InstData {
    InstData::new(Op::Br, Type::VOID, &[condition]).with_blocks(&[if_true, if_false])
}

pub fn switch(value: Value, default: Block, cases: &[(Value, Block)]) -> InstData {
    let (operands, blocks): (Vec<_>, Vec<_>) = [(value, default)].iter().chain(cases).copied().unzip();
    InstData::new(Op::Switch, Type::VOID, &operands).with_blocks(&blocks)
}

pub fn unreachable() -> InstData {
    InstData::new(Op::Unreachable, Type::VOID, &[])
}

pub fn has_phis(body: &Body, block: Block) -> bool {
    body.phis(block).next().is_some()
}

/// The instruction of a block that has no other.
pub fn only_inst(body: &Body, block: Block) -> Option<&InstData> {
    body.first_inst(block).map(|inst| &body[inst]).filter(|data| data.op.is_terminator())
}

pub fn is_dead_end(body: &Body, block: Block) -> bool {
    only_inst(body, block).is_some_and(|data| data.op == Op::Unreachable)
}

/// What stands between the phis and the terminator, unless that is more than `limit` instructions.
pub fn short_contents(body: &Body, block: Block, limit: usize) -> Option<Insts> {
    let inner = body.insts_backwards(block).skip(1).take_while(|&inst| body[inst].op != Op::Phi);
    let mut contents: Insts = inner.take(limit + 1).collect();
    contents.reverse();
    (contents.len() <= limit).then_some(contents)
}

pub fn incoming(body: &Body, phi: Inst, from: Block) -> Value {
    body[phi].incoming_from(from).expect("an edge that exists")
}

/// Whether every use of `inst` is in its own block, or on an edge that leaves it.
pub fn is_local(body: &Body, inst: Inst) -> bool {
    body.uses(inst).iter().all(|&used| body.use_block(used) == body.block_of(inst))
}

/// The successor that a profile or `__builtin_expect` says is nearly always taken.
pub fn likely_successor(body: &Body, terminator: Inst) -> Option<Block> {
    let weights = branch_weights(body, terminator).filter(|_| !body[terminator].metadata.has(Symbol::UNPREDICTABLE))?;
    let total = weights.iter().fold(0u64, |sum, &weight| sum.saturating_add(weight));
    weights.iter().position(|&weight| weight > total - total / 100).map(|index| body[terminator].blocks()[index])
}

/// The values that stand for a block's own in a copy of it.
#[derive(Default)]
pub struct Copies(SmallVec<[(Inst, Value); 8]>);

impl Copies {
    /// What the phis of `block` are when it is entered from `from`.
    pub fn entering(body: &Body, block: Block, from: Block) -> Self {
        Self(body.phis(block).map(|phi| (phi, incoming(body, phi, from))).collect())
    }

    pub fn get(&self, value: Value) -> Value {
        self.0.iter().find(|&&(old, _)| value == old.into()).map_or(value, |&(_, new)| new)
    }

    pub fn copy(&mut self, body: &mut Body, inst: Inst, position: Position) -> Inst {
        let copy = body.insert(position, body[inst].mapped(|value| self.get(value), |block| block));
        self.0.push((inst, copy.into()));
        copy
    }
}

impl Simplifier<'_, '_> {
    /// Keeps the phis of the old successors right. Those of a new successor are the caller's to fill.
    pub fn replace_terminator(&mut self, block: Block, mut new: InstData) {
        let terminator = self.body.terminator(block);
        let mut gained: IndexMap<Block, isize> = IndexMap::default();
        self.body.successors(block).iter().for_each(|&to| *gained.entry(to).or_default() -= 1);
        for to in new.blocks() {
            gained.entry(*to).and_modify(|count| *count += 1);
        }
        for (to, count) in gained {
            (count..0).for_each(|_| self.body.remove_phi_edge(to, block));
            (0..count).for_each(|_| copy_phi_edge(self.body, to, block, block));
        }
        let old = &self.body[terminator];
        if let Some(hints) = loop_hints(self.body, block).filter(|_| !new.blocks().is_empty()) {
            new.metadata.set(Symbol::LOOP, hints);
        }
        let condition = old.operands().first().and_then(|operand| operand.as_inst());
        self.body.rewrite(terminator, new);
        erase_dead(self.cx.module, self.body, condition);
    }

    /// A block without phis that has the effect of the edge from `from` to `target`.
    pub fn entrance(&mut self, from: Block, target: Block) -> Block {
        if !has_phis(self.body, target) {
            return target;
        }
        let edge = self.body.add_block_after(from, self.body.derived_name(self.body.block_name(from), ".edge"));
        self.body.append_jump(edge, target, self.body[self.body.terminator(from)].origin);
        copy_phi_edge(self.body, target, from, edge);
        self.revisit(edge);
        edge
    }

    /// Changes one edge. The phis of `target` are the caller's to fill.
    pub fn redirect(&mut self, terminator: Inst, index: usize, target: Block) {
        let old = self.body[terminator].blocks()[index];
        self.body.remove_phi_edge(old, self.body.block_of(terminator));
        self.body.set_block(terminator, index, target);
        self.revisit(old);
    }

    pub fn set_incoming(&mut self, phi: Inst, from: Block, value: Value) {
        for index in 0..self.body[phi].blocks().len() {
            if self.body[phi].blocks()[index] == from {
                self.body.set_operand(phi, index, value);
            }
        }
    }

    /// Builds a select before `terminator`, with its weights, unless something simpler will do.
    pub fn select(&mut self, terminator: Inst, condition: Value, if_true: Value, if_false: Value) -> Value {
        let mut data = InstData::new(Op::Select, self.body.type_of(if_true), &[condition, if_true, if_false]);
        if let Some(simpler) = self.query().simplify(&data).or((if_true == if_false).then_some(if_true)) {
            return simpler;
        }
        let old = &self.body[terminator];
        if old.op == Op::Br && old.operand(0) == condition {
            data.metadata = old.metadata.clone();
            data.metadata.retain(|kind, _| matches!(kind, Symbol::DBG | Symbol::PROF | Symbol::UNPREDICTABLE));
        }
        self.body.build_before(terminator).insert(data).into()
    }

    /// Whether `condition` is a comparison with one user, so that it can be inverted where it stands.
    pub fn inverts_for_free(&self, condition: Value) -> bool {
        self.body.has_one_use(condition)
            && self.body.def(condition).is_some_and(|c| matches!(c.op, Op::ICmp | Op::FCmp))
    }

    /// The inverse of a condition whose one use by `user` is about to go.
    pub fn inverse(&mut self, user: Inst, condition: Value) -> Value {
        if let Some(inner) = self.query().as_not(condition) {
            return inner;
        }
        let Some(compare) = condition.as_inst().filter(|_| self.inverts_for_free(condition)) else {
            return self.body.build_before(user).not(condition);
        };
        match &mut self.body.inst_mut(compare).extra {
            Extra::ICmp(predicate) => *predicate = predicate.inverse(),
            Extra::FCmp(predicate) => *predicate = predicate.inverse(),
            _ => {}
        }
        condition
    }

    /// Builds the test of whether `value` lies in a range that is neither empty nor full.
    pub fn range_test(&mut self, at: Inst, value: Value, range: &Range) -> Value {
        let ctx = self.cx.ctx;
        let ty = self.body.type_of(value);
        let b = &mut self.body.build_before(at);
        if let Some((predicate, bound)) = range.as_comparison() {
            return b.icmp(predicate, value, ctx.big_int(ty, bound));
        }
        let shifted = b.binary(Op::Add, value, ctx.big_int(ty, range.first().neg()));
        b.icmp(IntPredicate::Ult, shifted, ctx.big_int(ty, range.end().sub(range.first())))
    }

    /// What it costs to run `inst` on paths that did not need it, if that is safe.
    pub fn speculation_cost(&self, inst: Inst) -> Option<Cost> {
        let module = self.cx.module;
        let data = &self.body[inst];
        let is_safe = is_speculatable(module, data) || can_speculate_load(module, self.cx.function, self.body, inst);
        let is_slow = data.intrinsic().is_some_and(|which| (Intrinsic::Sin..=Intrinsic::ModF).contains(&which));
        (is_safe && !is_slow && data.ty != Type::TOKEN).then(|| self.cx.costs.inst_cost(module, self.body, inst))
    }
}
