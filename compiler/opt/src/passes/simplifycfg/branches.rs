//! Branches whose outcome is known, or that can be decided together with the one before.

use passlens_ir::{Block, Body, IdSet, Inst, InstData, Op, Position, Symbol, Type, Value};

use super::Simplifier;
use super::blocks::MAX_EDGES_SEARCHED;
use super::edit::{
    Copies, Insts, branch, incoming, is_local, jump, likely_successor, only_inst, short_contents, unreachable,
};
use crate::analysis::effects::is_duplicable;
use crate::analysis::loop_shape::loop_hints;
use crate::transform::cfg::{can_redirect_from, constant_target, target_for};
use crate::transform::dead::erase_dead;
use crate::transform::merge::drop_guarantees;
use crate::transform::weights::{branch_weights, set_branch_weights};
use crate::{Cost, Rule};

pub const RULES: &[Rule] = &[CONSTANT, ON_POISON, IMPLIED, ON_SELECT, INDIRECT, THREAD, COMMON_DESTINATION];

const CONSTANT: Rule = Rule::new("fold-branch", "a branch that can only go one way is a jump");
const ON_POISON: Rule = Rule::new("branch-on-poison", "branching on undef or poison is undefined");
const IMPLIED: Rule = Rule::new("implied-condition", "the branches that lead here decide this one");
const ON_SELECT: Rule = Rule::new("branch-on-select", "switch (c ? a : b) = if c, go to a's case, else to b's");
const INDIRECT: Rule = Rule::new("indirect-targets", "an indirectbr only reaches blocks whose address is taken");
const THREAD: Rule = Rule::new("thread-edge", "an edge that decides the next branch can go straight to its target");
const COMMON_DESTINATION: Rule = Rule::new("common-destination", "if (a) { if (b) X } = if (a && b) X");

pub fn fold_constant(s: &mut Simplifier, block: Block) -> Option<()> {
    let terminator = s.body.terminator(block);
    let condition = s.body[terminator].operand(0);
    let folded = || s.query().simplify_inst(condition.as_inst()?).filter(|&value| s.cx.ctx.as_int(value).is_some());
    let is_constant = |data: &InstData| data.operands().iter().all(|operand| operand.is_const());
    let condition = s.body.def(condition).filter(|&data| is_constant(data)).and_then(|_| folded()).unwrap_or(condition);
    if let Some(target) = constant_target(s.body, terminator).or_else(|| target_for(s.body, terminator, condition)) {
        s.fire(&CONSTANT, terminator)?;
        s.replace_terminator(block, jump(target));
    } else {
        if !s.cx.ctx.is_undef_or_poison(condition) {
            return None;
        }
        s.fire(&ON_POISON, terminator)?;
        s.replace_terminator(block, unreachable());
    }
    Some(())
}

pub fn fold_implied(s: &mut Simplifier, block: Block) -> Option<()> {
    const MAX_DISTANCE: usize = 4;
    let body = &*s.body;
    let terminator = s.body.terminator(block);
    let (asked, if_true, if_false) = body[terminator].as_conditional_branch()?;
    let above = |&block: &Block| body.single_predecessor(block);
    let holds = std::iter::successors(Some(block), above).take(MAX_DISTANCE).find_map(|below| {
        let from = above(&below).filter(|&from| from != block)?;
        let (known, taken, _) = body[body.terminator(from)].as_conditional_branch()?;
        s.query().implies(known, taken == below, asked)
    })?;
    s.fire(&IMPLIED, terminator)?;
    s.replace_terminator(block, jump(if holds { if_true } else { if_false }));
    Some(())
}

pub fn fold_select(s: &mut Simplifier, block: Block) -> Option<()> {
    let terminator = s.body.terminator(block);
    let [condition, a, b] = s.query().as_select(s.body[terminator].operand(0))?;
    let (if_true, if_false) = (target_for(s.body, terminator, a)?, target_for(s.body, terminator, b)?);
    s.fire(&ON_SELECT, terminator)?;
    s.replace_terminator(block, branch(condition, if_true, if_false));
    Some(())
}

pub fn prune_indirect_targets(s: &mut Simplifier, block: Block) -> Option<()> {
    let terminator = s.body.terminator(block);
    let mut seen = IdSet::default();
    let old = &s.body[terminator];
    let kept: Vec<Block> =
        old.blocks().iter().copied().filter(|&to| s.body.is_address_taken(to) && seen.insert(to)).collect();
    if !kept.is_empty() && kept.len() >= old.blocks().len() {
        return None;
    }
    let new = if kept.is_empty() { unreachable() } else { old.clone().with_blocks(&kept) };
    s.fire(&INDIRECT, terminator)?;
    s.replace_terminator(block, new);
    Some(())
}

/// The constant that `condition`, as `block` sees it, is on the edge from `from`.
fn known_on_edge(body: &Body, condition: Value, from: Block, block: Block) -> Option<Value> {
    let value = match condition.as_inst().filter(|&inst| body.block_of(inst) == block) {
        Some(inst) if body[inst].op == Op::Phi => incoming(body, inst, from),
        Some(_) => return None,
        None => condition,
    };
    if value.is_const() {
        return Some(value);
    }
    let is_bare_jump = only_inst(body, from).is_some_and(|data| data.as_jump().is_some());
    let (from, to) = if is_bare_jump { (body.single_predecessor(from)?, from) } else { (from, block) };
    let (tested, if_true, if_false) = body[body.terminator(from)].as_conditional_branch()?;
    (tested == value && if_true != if_false).then_some(if if_true == to { Value::TRUE } else { Value::FALSE })
}

pub fn thread_known_condition(s: &mut Simplifier, block: Block) -> Option<()> {
    const MAX_COPIED: usize = 6;
    let body = &*s.body;
    let terminator = s.body.terminator(block);
    let condition = body[terminator].operand(0);
    // A second way into a loop would make it irreducible.
    if body.predecessors(block).len() <= 1 || s.loop_headers.contains(block) || body.is_pad(block) {
        return None;
    }
    let (from, target) = body.predecessors(block).iter().rev().take(MAX_EDGES_SEARCHED).find_map(|&from| {
        let target = target_for(body, terminator, known_on_edge(body, condition, from, block)?)?;
        (can_redirect_from(body, from) && from != block && target != block).then_some((from, target))
    })?;
    let contents = short_contents(body, block, MAX_COPIED)?;
    let can_copy = |inst: Inst| is_duplicable(s.cx.module, &body[inst]) && is_local(body, inst);
    if !body.insts(block).all(can_copy) || s.loop_headers.contains(target) {
        return None;
    }
    s.fire(&THREAD, terminator)?;

    let edge = s.body.add_block_after(from, s.body.derived_name(s.body.block_name(block), ".thread"));
    let mut copies = Copies::entering(s.body, block, from);
    let made: Insts = contents.iter().map(|&inst| copies.copy(s.body, inst, Position::End(edge))).collect();
    s.body.append_jump(edge, target, s.body[terminator].origin);
    for phi in s.body.phis(target).collect::<Insts>() {
        s.body.add_pair(phi, copies.get(incoming(s.body, phi, block)), edge);
    }
    while let Some(index) = s.body.successors(from).iter().position(|&to| to == block) {
        s.redirect(s.body.terminator(from), index, edge);
    }
    for &inst in &made {
        s.query().simplify_inst(inst).into_iter().for_each(|simpler| s.body.replace_all_uses(inst, simpler));
    }
    erase_dead(s.cx.module, s.body, made);
    s.revisit(edge);
    Some(())
}

/// Two branches in a row that share a target.
struct Nested {
    outer: Block,
    inner: Block,
    shared: Block,
    /// Where the inner branch goes otherwise.
    beyond: Block,
    contents: Insts,
}

pub fn fold_to_common_destination(s: &mut Simplifier, outer: Block) -> Option<()> {
    let (_, a, b) = s.body[s.body.terminator(outer)].as_conditional_branch()?;
    let nested = find_nested(s, outer, a, b).or_else(|| find_nested(s, outer, b, a))?;
    s.fire(&COMMON_DESTINATION, s.body.terminator(nested.inner))?;
    join_conditions(s, &nested);
    Some(())
}

fn find_nested(s: &Simplifier, outer: Block, inner: Block, shared: Block) -> Option<Nested> {
    /// For the inner condition, one more instruction or select, and no more.
    const BUDGET: Cost = 2;
    let body = &*s.body;
    let (_, a, b) = body[body.terminator(inner)].as_conditional_branch()?;
    let beyond = if a == shared { b } else { (b == shared).then_some(a)? };
    let is_distinct = inner != outer && inner != shared && beyond != inner && beyond != shared;
    if !is_distinct || s.loop_headers.contains(inner) || body.is_address_taken(inner) {
        return None;
    }
    let contents = short_contents(body, inner, 4)?;
    let is_copied = body.single_predecessor(inner).is_none();
    if body.phis(inner).next().is_some() {
        return None;
    }
    if is_copied && !contents.iter().all(|&inst| is_local(body, inst)) {
        return None;
    }
    let cost: Cost = contents.iter().map(|&inst| s.speculation_cost(inst)).sum::<Option<_>>()?;
    let selects = body.phis(shared).filter(|&phi| incoming(body, phi, outer) != incoming(body, phi, inner)).count();
    let is_cheap = if selects == 0 { cost <= BUDGET } else { contents.is_empty() && selects as Cost <= BUDGET };
    let has_hints = |block| loop_hints(body, block).is_some();
    let rarely_needed = likely_successor(body, body.terminator(outer)) == Some(shared);
    let nested = Nested { outer, inner, shared, beyond, contents };
    (is_cheap && !rarely_needed && !(has_hints(outer) && has_hints(inner))).then_some(nested)
}

fn join_conditions(s: &mut Simplifier, &Nested { outer, inner, shared, beyond, ref contents }: &Nested) {
    let (first, second) = (s.body.terminator(outer), s.body.terminator(inner));
    let weights = joint_weights(s.body, [first, second], shared);
    let is_moved = s.body.single_predecessor(inner).is_some();
    let mut copies = Copies::default();
    for &inst in contents {
        let hoisted = if is_moved { inst } else { copies.copy(s.body, inst, Position::Before(first)) };
        s.body.move_inst(hoisted, Position::Before(first));
        drop_guarantees(s.body, hoisted);
    }
    let mut a = s.body[first].operand(0);
    let b = copies.get(s.body[second].operand(0));
    let [a_shares, b_shares] = [first, second].map(|branch| s.body[branch].blocks()[0] == shared);
    for phi in s.body.phis(shared).collect::<Insts>() {
        let direct = incoming(s.body, phi, outer);
        let nested = copies.get(incoming(s.body, phi, inner));
        let value = if a_shares { s.select(first, a, direct, nested) } else { s.select(first, a, nested, direct) };
        s.set_incoming(phi, outer, value);
    }
    for phi in s.body.phis(beyond).collect::<Insts>() {
        s.body.add_pair(phi, copies.get(incoming(s.body, phi, inner)), outer);
    }
    if a_shares != b_shares {
        a = s.inverse(first, a);
    }
    // The second condition may be poison where the first decides, and only a select hides that.
    let needs_select = !s.query().is_never_poison(b) && !s.query().poison_implies(b, a);
    let data = match (b_shares, needs_select) {
        (true, true) => InstData::new(Op::Select, Type::I1, &[a, Value::TRUE, b]),
        (false, true) => InstData::new(Op::Select, Type::I1, &[a, b, Value::FALSE]),
        (_, false) => InstData::new(if b_shares { Op::Or } else { Op::And }, Type::I1, &[a, b]),
    };
    let simpler = s.query().simplify(&data);
    let both = simpler.unwrap_or_else(|| s.body.build_at(Position::Before(first), second).insert(data).into());
    let mut joint = if b_shares { branch(both, shared, beyond) } else { branch(both, beyond, shared) };
    joint.origin = s.body[second].origin;
    joint.metadata = s.body[second].metadata.iter().filter(|&(kind, _)| kind == Symbol::LOOP).collect();
    s.replace_terminator(outer, joint);
    let ordered =
        weights.map(|[to_shared, to_beyond]| if b_shares { [to_shared, to_beyond] } else { [to_beyond, to_shared] });
    set_branch_weights(s.body, first, ordered.as_ref().map(|weights| &weights[..]));
    if is_moved {
        s.body.erase_block(inner);
    }
    erase_dead(s.cx.module, s.body, [a, b].into_iter().filter_map(Value::as_inst));
}

/// The weights of reaching `shared` by either branch, and of passing both.
fn joint_weights(body: &Body, branches: [Inst; 2], shared: Block) -> Option<[u64; 2]> {
    let known = branches.map(|branch| {
        let weights = branch_weights(body, branch)?;
        let side = usize::from(body[branch].blocks()[0] != shared);
        Some([weights[side], weights[1 - side]].map(|weight| weight.min(u32::MAX.into()) as u128))
    });
    if !known.iter().any(Option::is_some) {
        return None;
    }
    let [[a_shared, a_on], [b_shared, b_on]] = known.map(|weights| weights.unwrap_or([1, 1]));
    let exact = [a_shared * (b_shared + b_on) + a_on * b_shared, a_on * b_on];
    let excess = if exact[0] > u64::MAX.into() { 2 } else { 0 };
    Some(exact.map(|weight| (weight >> excess) as u64))
}
