//! Comparisons of one value with several constants, which are a switch in disguise.

use passlens_ir::{ApInt, Block, Body, HashMap, IdSet, IndexMap, IndexSet, Inst, IntPredicate, Op, Position, Value};

use super::Simplifier;
use super::edit::{branch, is_local, jump, switch};
use crate::Rule;
use crate::analysis::fold::bool_const;
use crate::analysis::range::Range;
use crate::analysis::{Compare, Query};
use crate::transform::weights::{branch_weights, set_branch_weights};

pub const RULES: &[Rule] = &[KNOWN_CASE, ABSORB, TO_SWITCH];

const KNOWN_CASE: Rule = Rule::new("known-case", "in case 1 of a switch on x, x is 1; in the default, it is no case");
const ABSORB: Rule = Rule::new("chain-to-switch", "if (x == 1) A else if (x == 2) B else C is a switch on x");
const TO_SWITCH: Rule = Rule::new("condition-to-switch", "if (x == 1 || x == 5) A else B is a switch on x");

/// A switch, or a branch on whether a value equals a constant.
struct Dispatch {
    terminator: Inst,
    value: Value,
    /// For a branch: the constant, and the index of the edge that it takes.
    only_case: Option<(Value, usize)>,
}

impl Dispatch {
    fn of(body: &Body, block: Block) -> Option<Self> {
        let terminator = body.terminator(block);
        let data = &body[terminator];
        if data.op == Op::Switch {
            return Some(Self { terminator, value: data.operand(0), only_case: None });
        }
        let compare = body.def(data.as_conditional_branch()?.0)?;
        let predicate = compare.int_predicate().filter(|predicate| predicate.is_equality())?;
        body.ctx.as_int(compare.operand(1))?;
        let only_case = Some((compare.operand(1), usize::from(predicate == IntPredicate::Ne)));
        Some(Self { terminator, value: compare.operand(0), only_case })
    }

    /// The same for a block that does nothing but test `value`.
    fn bare(body: &Body, block: Block, value: Value) -> Option<Self> {
        let dispatch = Self::of(body, block).filter(|dispatch| dispatch.value == value)?;
        let first = body.first_inst(block)?;
        let is_the_test = || {
            dispatch.only_case.is_some()
                && body.next(first) == Some(dispatch.terminator)
                && body[dispatch.terminator].operand(0) == first.into()
                && body.has_one_use(first)
        };
        (first == dispatch.terminator || is_the_test()).then_some(dispatch)
    }

    fn default_index(&self) -> usize {
        self.only_case.map_or(0, |(_, index)| 1 - index)
    }

    /// Each constant with the index of its edge.
    fn cases<'a>(&self, body: &'a Body) -> impl Iterator<Item = (Value, usize)> + use<'a> {
        self.only_case.into_iter().chain(body[self.terminator].operands().iter().copied().zip(0..).skip(1))
    }

    fn target(&self, body: &Body, index: usize) -> Block {
        body[self.terminator].blocks()[index]
    }

    fn target_for(&self, body: &Body, constant: Value) -> Block {
        let case = self.cases(body).find(|&(case, _)| case == constant);
        self.target(body, case.map_or(self.default_index(), |(_, index)| index))
    }
}

/// Uses what the only predecessor has found out about the value.
pub fn use_known_case(s: &mut Simplifier, block: Block) -> Option<()> {
    let body = &*s.body;
    let from = body.single_predecessor(block).filter(|&from| from != block)?;
    let (here, above) = (Dispatch::of(body, block)?, Dispatch::of(body, from)?);
    if here.value != above.value {
        return None;
    }
    let new = if let Some((constant, _)) = above.cases(body).find(|&(_, index)| above.target(body, index) == block) {
        jump(here.target_for(body, constant))
    } else {
        let excluded: IndexSet<Value> = above.cases(body).map(|(constant, _)| constant).collect();
        here.cases(body).find(|(constant, _)| excluded.contains(constant))?;
        let possible = here.cases(body).filter(|(constant, _)| !excluded.contains(constant));
        let cases: Vec<_> = possible.map(|(constant, index)| (constant, here.target(body, index))).collect();
        let default = here.target(body, here.default_index());
        if cases.is_empty() { jump(default) } else { switch(here.value, default, &cases) }
    };
    s.fire(&KNOWN_CASE, here.terminator)?;
    s.replace_terminator(block, new);
    Some(())
}

/// Where a case leads, and the block whose edge it takes to get there.
#[derive(Clone, Copy)]
struct Arm {
    via: Block,
    target: Block,
    share: f64,
}

/// Takes over the tests of the same value that follow directly.
pub fn absorb_comparisons(s: &mut Simplifier, block: Block) -> Option<()> {
    let body = &*s.body;
    let head = Dispatch::of(body, block)?;
    let follower = |to: Block| Dispatch::bare(body, to, head.value).filter(|_| !s.loop_headers.contains(to));
    body.successors(block).iter().find(|&&to| to != block && follower(to).is_some())?;

    let mut cases: IndexMap<Value, Arm> = IndexMap::default();
    let mut default = Arm { via: block, target: block, share: 1.0 };
    let mut seen = IdSet::default();
    let mut has_weights = false;
    let mut next = Dispatch::of(body, block);
    while let Some(test) = next.filter(|_| seen.insert(default.target)) {
        let weights = branch_weights(body, test.terminator);
        has_weights |= weights.is_some();
        let weights = weights.unwrap_or_else(|| vec![1; body[test.terminator].blocks().len()]);
        let total = weights.iter().map(|&weight| weight as f64).sum::<f64>().max(1.0);
        let via = default.target;
        let share = default.share / total;
        let arm = |index| Arm { via, target: test.target(body, index), share: share * weights[index] as f64 };
        for (constant, index) in test.cases(body) {
            cases.entry(constant).or_insert(arm(index));
        }
        default = arm(test.default_index());
        next = follower(default.target);
    }
    for (&constant, arm) in &mut cases {
        if let Some(test) = follower(arm.target).filter(|_| arm.target != block) {
            (arm.via, arm.target) = (arm.target, test.target_for(body, constant));
        }
    }
    s.fire(&ABSORB, head.terminator)?;

    let mut entrances = HashMap::default();
    let mut enter = |s: &mut Simplifier, arm: &Arm| match arm.via == block {
        true => arm.target,
        false => *entrances.entry((arm.via, arm.target)).or_insert_with(|| s.entrance(arm.via, arm.target)),
    };
    let targets: Vec<(Value, Block)> = cases.iter().map(|(&constant, arm)| (constant, enter(s, arm))).collect();
    let mut new = switch(head.value, enter(s, &default), &targets);
    for arm in cases.values() {
        new.origin = s.cx.ctx.merge_origins(new.origin, s.body[s.body.terminator(arm.via)].origin);
    }
    s.replace_terminator(block, new);
    let weights: Vec<u64> = [&default].into_iter().chain(cases.values()).map(|arm| (arm.share * 1e9) as u64).collect();
    set_branch_weights(s.body, head.terminator, has_weights.then_some(&weights));
    Some(())
}

/// The last test of `x == 1 || x == 2 || x == 3` has no branch of its own when the result is used as a value.
pub fn absorb_default_test(s: &mut Simplifier, block: Block) -> Option<()> {
    let body = &*s.body;
    let terminator = s.body.terminator(block);
    let default = body.successors(block)[0];
    let test = body.first_inst(default).filter(|_| body.single_predecessor(default).is_some())?;
    let compare = Compare::of(&body[test]).filter(|compare| compare.lhs == body[terminator].operand(0))?;
    let join = body[body.next(test)?].as_jump()?;
    let is_new = body.ctx.as_int(compare.rhs).is_some() && !body[terminator].operands().contains(&compare.rhs);
    let only_feeds_phis = body.users(test).all(|user| body[user].op == Op::Phi) && is_local(body, test);
    if !compare.predicate.is_equality() || !is_new || !only_feeds_phis {
        return None;
    }
    s.fire(&ABSORB, test)?;
    let [in_case, otherwise] =
        [compare.predicate, compare.predicate.inverse()].map(|p| bool_const(p == IntPredicate::Eq));
    let edge = s.entrance(default, join);
    for phi in s.body.users(test).collect::<Vec<_>>() {
        s.set_incoming(phi, edge, in_case.into());
    }
    s.body.replace(test, otherwise);
    s.body.add_pair(terminator, compare.rhs, edge);
    set_branch_weights(s.body, terminator, None);
    Some(())
}

/// A tree of `||` that holds for a few constants, or of `&&` that fails for them.
#[derive(Default)]
struct Membership {
    value: Option<Value>,
    constants: IndexSet<Value>,
    tests: usize,
    /// The one leaf that is about something else.
    other: Option<Value>,
}

impl Membership {
    fn of(q: Query, root: Value, op: Op) -> Option<Self> {
        const MAX_LEAVES: usize = 256;
        let mut found = Self::default();
        let mut work = vec![root];
        while let Some(node) = work.pop() {
            if found.tests + work.len() >= MAX_LEAVES {
                return None;
            }
            match q.as_logic(node) {
                Some((inner, a, b)) if inner == op => work.extend([b, a]),
                _ if found.add_test(q, node, op == Op::Or).is_some() => {}
                _ => found.other.replace(node).is_none().then_some(())?,
            }
        }
        (found.tests > 1).then_some(found)
    }

    fn add_test(&mut self, q: Query, leaf: Value, outcome: bool) -> Option<()> {
        const MAX_SPAN: u32 = 8;
        let compare = q.as_compare(leaf)?.with_outcome(outcome);
        if let Some((value, pair)) = masked_pair(q, compare).filter(|_| self.value != Some(compare.lhs)) {
            return self.add_constants(q, value, pair);
        }
        let direct = Range::satisfying(compare.predicate, q.ctx.as_int(compare.rhs)?);
        let (value, range) =
            if self.value == Some(compare.lhs) { (compare.lhs, direct) } else { q.as_range_test(compare)? };
        let count =
            range.last().sub(range.first()).below(MAX_SPAN).filter(|_| !range.is_empty() && !range.is_full())?;
        self.add_constants(q, value, (0..=count).map(|step| range.first().add_i64(step.into())))
    }

    fn add_constants(&mut self, q: Query, value: Value, numbers: impl IntoIterator<Item = ApInt>) -> Option<()> {
        if !q.ctx.is_int(q.ty(value)) || *self.value.get_or_insert(value) != value {
            return None;
        }
        self.constants.extend(numbers.into_iter().map(|number| Value::from(q.ctx.big_int(q.ty(value), number))));
        self.tests += 1;
        Some(())
    }
}

/// The two values for which a test of all bits but one holds, such as `(x | 32) == 'a'`.
fn masked_pair(q: Query, compare: Compare) -> Option<(Value, [ApInt; 2])> {
    let number = q.ctx.as_int(compare.rhs).filter(|_| compare.predicate == IntPredicate::Eq)?;
    let (value, bit, is_set) = match q.with_int(compare.lhs, Op::And) {
        Some((value, mask)) => (value, mask.not(), false),
        None => q.with_int(compare.lhs, Op::Or).map(|(value, bit)| (value, bit.clone(), true))?,
    };
    (bit.is_power_of_two() && number.intersects(&bit) == is_set).then(|| (value, [number.clone(), number.xor(&bit)]))
}

pub fn condition_to_switch(s: &mut Simplifier, block: Block) -> Option<()> {
    let terminator = s.body.terminator(block);
    let (condition, if_true, if_false) = s.body[terminator].as_conditional_branch()?;
    let (op, ..) = s.query().as_logic(condition).filter(|_| s.body.has_one_use(condition))?;
    let found = Membership::of(s.query(), condition, op)?;
    let (hit, miss) = if op == Op::Or { (if_true, if_false) } else { (if_false, if_true) };
    let value = found.value?;
    s.fire(&TO_SWITCH, terminator)?;
    let mut last = block;
    if let Some(mut other) = found.other {
        // It is now tested first, also where the comparisons would have hidden its poison.
        if !s.query().is_never_undef_or_poison(other) {
            other = s.body.build_before(terminator).unary(Op::Freeze, other);
        }
        last = s.body.split_block(terminator, s.body.derived_name(s.body.block_name(block), ".switch"));
        let early = s.entrance(last, hit);
        s.body.erase(s.body.terminator(block));
        let test = if op == Op::Or { branch(other, early, last) } else { branch(other, last, early) };
        s.body.build_at(Position::End(block), terminator).insert(test);
    }
    let cases: Vec<(Value, Block)> = found.constants.iter().map(|&constant| (constant, hit)).collect();
    s.replace_terminator(last, switch(value, miss, &cases));
    Some(())
}
