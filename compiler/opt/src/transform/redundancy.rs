//! What `early-cse` and `gvn` share: finding computations that were done before, or whose value a branch has fixed.
//!
//! Blocks must be visited in preorder of the dominator tree. Then an entry of a table that still applies is always
//! the latest for its key, so the tables need no scopes.

use passlens_ir::graph::DomTree;
use passlens_ir::{
    Block, Body, FloatPredicate, HashMap, IdMap, Inst, InstData, IntPredicate, Intrinsic, Op, Order, Value,
};
use smallvec::{SmallVec, smallvec};

use super::dead::{erase_dead, erase_with_operands};
use super::merge::{replace_with_equal, same_operation};
use crate::analysis::Query;
use crate::analysis::effects::{is_dead, is_removable, may_read};
use crate::analysis::expression::Expression;
use crate::analysis::settled::Shapes;
use crate::{PassContext, Rule};

pub const RULES: &[Rule] = &[UNUSED, SIMPLIFY, REUSE, KNOWN_VALUE];

const UNUSED: Rule = Rule::new("unused", "an instruction with no users and no effects does nothing");
const SIMPLIFY: Rule = Rule::new("simplify", "the instruction always gives a constant, or a value that exists already");
const REUSE: Rule = Rule::new("reuse", "the same operation on the same operands gives the same result");
const KNOWN_VALUE: Rule = Rule::new("known-value", "where a branch or an assumption says that x == y, x is y");

/// Phis with more edges than this are not searched for one of them.
const MAX_EDGES: usize = 32;

/// The first value may be replaced by the second.
type Equality = (Value, Value);

pub struct Redundancy<'a> {
    dominators: &'a DomTree,
    computed: HashMap<Expression, SmallVec<[Inst; 2]>>,
    /// What comparisons and values are known to be, in the blocks that a block dominates.
    outcomes: HashMap<Expression, (Block, Value)>,
    equal: HashMap<Value, (Block, Value)>,
    on_entry: IdMap<Block, Option<Equality>>,
    shapes: Shapes,
}

impl<'a> Redundancy<'a> {
    pub fn new(body: &Body, dominators: &'a DomTree) -> Self {
        Self {
            dominators,
            computed: HashMap::with_capacity_and_hasher(body.size() / 2, Default::default()),
            outcomes: HashMap::default(),
            equal: HashMap::default(),
            on_entry: IdMap::default(),
            shapes: Shapes::new(body),
        }
    }

    pub fn enter(&mut self, body: &Body, cx: &PassContext, block: Block) {
        if let Some(equality) = self.on_entry[block] {
            self.learn(cx.query(body), block, equality);
        }
    }

    /// Removes `inst` if it is needless whatever memory holds. Returns whether it still stands.
    pub fn visit(&mut self, body: &mut Body, cx: &mut PassContext, inst: Inst) -> bool {
        let block = body.block_of(inst);
        let origin = body[inst].origin;
        if !self.equal.is_empty() && body[inst].op != Op::Phi {
            for index in 0..body[inst].operands().len() {
                if let Some(known) = self.known_value(body, body[inst].operand(index), block)
                    && cx.log.fire(&KNOWN_VALUE, origin)
                {
                    body.set_operand(inst, index, known);
                }
            }
        }
        if is_dead(cx.module, body, inst) && cx.log.fire(&UNUSED, origin) {
            erase_with_operands(cx.module, body, inst);
            return false;
        }
        if body[inst].intrinsic() == Some(Intrinsic::Assume) {
            self.learn(cx.query(body), block, (body[inst].operand(0), Value::TRUE));
        }
        if !body.is_unused(inst)
            && let Some(simpler) = self.shapes.unless_settled(body, inst, |body| cx.query(body).simplify_inst(inst))
            && is_removable(cx.module, &body[inst])
            && self.dominators.is_available(body, simpler, inst)
            && cx.log.fire(&SIMPLIFY, origin)
        {
            body.replace_all_uses(inst, simpler);
            erase_with_operands(cx.module, body, inst);
            return false;
        }
        let data = &body[inst];
        let Some(key) = Expression::of(cx.query(body), data).filter(|_| !may_read(cx.module, data)) else {
            return true;
        };
        if matches!(data.op, Op::ICmp | Op::FCmp)
            && let Some(&(scope, outcome)) = self.outcomes.get(&key)
            && self.dominators.dominates(scope, block)
            && cx.log.fire(&KNOWN_VALUE, origin)
        {
            body.replace_all_uses(inst, outcome);
            erase_with_operands(cx.module, body, inst);
            return false;
        }
        let copies = self.computed.entry(key).or_default();
        if let Some(&earlier) = copies.last()
            && can_stand_for(body, self.dominators, earlier, inst, block)
            && cx.log.fire(&REUSE, origin)
        {
            let operands: SmallVec<[Value; 3]> = body[inst].operands().into();
            replace_with_equal(body, inst, earlier);
            erase_dead(cx.module, body, operands.iter().filter_map(|operand| operand.as_inst()));
            return false;
        }
        copies.push(inst);
        true
    }

    /// An instruction like `model` that has computed `key` when `block` ends.
    pub fn computed_in(&self, body: &Body, key: &Expression, model: Inst, block: Block) -> Option<Inst> {
        const MAX_COPIES: usize = 8;
        let mut recent = self.computed.get(key)?.iter().rev().take(MAX_COPIES).copied();
        recent.find(|&copy| can_stand_for(body, self.dominators, copy, model, block))
    }

    /// Notes that from here on, `inst` has the value of `key`.
    pub fn record(&mut self, key: Expression, inst: Inst) {
        self.computed.entry(key).or_default().push(inst);
    }

    /// Hands what the terminator finds out to the successors and their phis.
    pub fn leave(&mut self, body: &mut Body, cx: &mut PassContext, block: Block) {
        let terminator = body.terminator(block);
        for index in 0..body[terminator].blocks().len() {
            let data = &body[terminator];
            let to = body[terminator].blocks()[index];
            let sources = body.predecessors(to);
            if sources.len() > MAX_EDGES {
                continue;
            }
            let is_only_edge = sources.iter().filter(|&&from| from == block).count() == 1;
            let equality = match (data.op, data.operands().first().filter(|_| is_only_edge)) {
                (Op::Br, Some(&condition)) => Some((condition, if index == 0 { Value::TRUE } else { Value::FALSE })),
                (Op::Switch, Some(&value)) if index > 0 => Some((value, data.operand(index))),
                _ => None,
            };
            if equality.is_some() && self.dominators.edge_dominates(body, block, to, to) {
                self.on_entry[to] = equality;
            }
            for phi in body.phis(to).collect::<SmallVec<[Inst; 8]>>() {
                let Some(old) = body[phi].incoming_from(block).filter(|old| !old.is_const()) else { continue };
                // A number in place of a value that all edges share would keep the phi alive.
                let is_shared = || body[phi].operands().iter().filter(|&&other| other == old).count() > 1;
                let on_edge = equality.filter(|&(value, _)| value == old).map(|(_, known)| known);
                if let Some(known) = on_edge.or_else(|| self.known_value(body, old, block))
                    && !is_shared()
                    && cx.log.fire(&KNOWN_VALUE, body[phi].origin)
                {
                    let position = body[phi].blocks().iter().position(|&from| from == block).expect("an edge");
                    body.set_operand(phi, position, known);
                }
            }
        }
    }

    fn known_value(&self, body: &Body, value: Value, block: Block) -> Option<Value> {
        let &(scope, known) = self.equal.get(&value)?;
        let stands = known.as_inst().is_none_or(|inst| body.contains(inst));
        (stands && self.dominators.dominates(scope, block)).then_some(known)
    }

    fn learn(&mut self, q: Query, scope: Block, equality: Equality) {
        const MAX_STEPS: usize = 16;
        let mut work: SmallVec<[Equality; 4]> = smallvec![equality];
        for _ in 0..MAX_STEPS {
            let Some((value, known)) = work.pop() else { break };
            if value.is_const() || value == known || value.as_inst().is_some_and(|inst| !q.body.contains(inst)) {
                continue;
            }
            self.equal.insert(value, (scope, known));
            let Some(data) = q.body.def(value).filter(|_| matches!(known, Value::TRUE | Value::FALSE)) else {
                continue;
            };
            let holds = known == Value::TRUE;
            let opposite = if holds { Value::FALSE } else { Value::TRUE };
            match q.logic_of(data) {
                Some((op, a, b)) if (op == Op::And) == holds => work.extend([(a, known), (b, known)]),
                _ => work.extend(q.as_not(value).map(|inner| (inner, opposite))),
            }
            if matches!(data.op, Op::ICmp | Op::FCmp)
                && let Some(key) = Expression::of(q, data)
            {
                for (key, outcome) in [(key.inverse().expect("a comparison"), opposite), (key, known)] {
                    let twin = self.computed.get(&key).and_then(|copies| copies.last());
                    twin.into_iter().for_each(|&twin| _ = self.equal.insert(twin.into(), (scope, outcome)));
                    self.outcomes.insert(key, (scope, outcome));
                }
                work.extend(self.equality_from(q, data, holds));
            }
        }
    }

    /// The replacement that a comparison with this outcome allows.
    fn equality_from(&self, q: Query, compare: &InstData, holds: bool) -> Option<Equality> {
        let (a, b) = (compare.operand(0), compare.operand(1));
        let is_older = match (a, b) {
            (_, Value::Const(_)) => false,
            (Value::Arg(a), Value::Arg(b)) => a < b,
            (_, Value::Inst(b)) => self.dominators.is_available(q.body, a, b),
            (a, _) => a.is_const(),
        };
        let (value, known) = if is_older { (b, a) } else { (a, b) };
        let is_exact = if let Some(predicate) = compare.float_predicate() {
            // Zero equals its negative, and a denormal may be compared as zero.
            (if holds { predicate } else { predicate.inverse() }) == FloatPredicate::Oeq
                && q.ctx.as_float(known).is_some_and(|number| !number.is_zero() && !number.is_denormal())
        } else {
            // Equal pointers may still be allowed to reach different objects.
            let is_number = q.ctx.is_int(q.ty(known)) && (!known.is_const() || q.ctx.as_int(known).is_some());
            compare.int_predicate() == Some(if holds { IntPredicate::Eq } else { IntPredicate::Ne })
                && (is_number || q.ctx.is_zero(known) && !q.null_is_valid(q.ty(known)))
        };
        is_exact.then_some((value, known))
    }
}

fn can_stand_for(body: &Body, dominators: &DomTree, earlier: Inst, later: Inst, block: Block) -> bool {
    body.contains(earlier)
        && dominators.dominates(body.block_of(earlier), block)
        && (body[earlier].op != Op::Call || same_operation(&body[earlier], &body[later]))
}

/// Each phi of `block` that repeats an earlier one, with that one.
pub fn equal_phis(body: &Body, block: Block) -> Vec<(Inst, Inst)> {
    if body.phis(block).nth(1).is_none() {
        return Vec::new();
    }
    let mut seen = HashMap::default();
    let with_first = body.phis(block).map(|phi| {
        // Two phis that each keep their own value around a loop stay equal.
        let pairs = body[phi].incoming().map(|(from, value)| (from, Some(value).filter(|&value| value != phi.into())));
        let mut pairs: SmallVec<[_; 4]> = pairs.collect();
        pairs.order_by_key(|&(from, _)| from);
        (phi, *seen.entry((body[phi].ty, pairs)).or_insert(phi))
    });
    with_first.filter(|(phi, first)| phi != first).collect()
}
