//! Moves what all sides of a branch do alike to before the branch, or to where they meet again.

use passlens_ir::{Attr, Block, Body, ConstData, Flags, Inst, InstData, Module, Op, Position, Type, Value};

use super::Simplifier;
use super::edit::{Insts, incoming, short_contents};
use crate::analysis::alias::underlying_object;
use crate::analysis::effects::is_speculatable;
use crate::transform::cfg::{merge_values, split_predecessors};
use crate::transform::merge::{Placement, merge_promises, same_operation};
use crate::{Parameter, Rule};

pub const RULES: &[Rule] = &[HOIST, SINK];

const HOIST: Rule = Rule::new("hoist-common", "if (c) { A; B } else { A; C } = A; if (c) B else C");
const SINK: Rule = Rule::new("sink-common", "if (c) f(a) else f(b) = f(c ? a : b)");

const MAX_SIDES: usize = 32;

fn can_merge(module: &Module, data: &InstData) -> bool {
    let is_pinned = data.op.is_terminator() || data.op.is_pad() || matches!(data.op, Op::Phi | Op::Alloca);
    let is_asm = || matches!(data.callee().and_then(|f| module.ctx.as_const_data(f)), Some(ConstData::InlineAsm(_)));
    let is_unique = [Attr::NoMerge, Attr::Convergent].into_iter().any(|attr| module.call_has(data, attr));
    !(is_pinned || is_unique || data.ty == Type::TOKEN || data.flags.contains(Flags::MUST_TAIL) || is_asm())
}

/// Whether the instructions, one from each side, are the same operation.
fn are_alike(s: &Simplifier, group: &[Inst]) -> bool {
    let first = &s.body[group[0]];
    group.iter().all(|&inst| same_operation(first, &s.body[inst]) && can_merge(s.cx.module, &s.body[inst]))
}

/// Puts the first of the group at `position`, to do the work of all.
fn unite(body: &mut Body, group: &[Inst], position: Position) {
    for &other in &group[1..] {
        merge_promises(body, group[0], other, Placement::Moves);
        body.replace(other, group[0]);
    }
    body.move_inst(group[0], position);
}

pub fn hoist(s: &mut Simplifier, block: Block) -> Option<()> {
    let body = &*s.body;
    let sides = s.body.successors(block);
    let leader = |&side: &Block| body.single_predecessor(side).filter(|_| side != block).and(body.first_inst(side));
    let group: Insts = sides.iter().map(leader).collect::<Option<_>>().filter(|_| sides.len() > 1)?;
    let same_operands = group.iter().all(|&inst| body[inst].operands() == body[group[0]].operands());
    if !same_operands || !are_alike(s, &group) {
        return None;
    }
    if !s.cx.settings.has(Parameter::HoistCommonInsts) && !are_twins(s, sides) {
        return None;
    }
    s.fire(&HOIST, group[0])?;
    unite(s.body, &group, s.body.end_of(block));
    Some(())
}

/// Whether two short blocks do the same throughout, so that hoisting ends with the branch gone.
fn are_twins(s: &Simplifier, sides: &[Block]) -> bool {
    let body = &*s.body;
    let &[left, right] = sides else { return false };
    let Some((ours, theirs)) = short_contents(body, left, 8).zip(short_contents(body, right, 8)) else { return false };
    let twin = |value: Value| ours.iter().position(|&inst| value == inst.into()).map_or(value, |at| theirs[at].into());
    let is_same = |(&a, &b): (&Inst, &Inst)| {
        are_alike(s, &[a, b])
            && body[a].operands().iter().map(|&value| twin(value)).eq(body[b].operands().iter().copied())
    };
    let exits = [left, right].map(|side| (body[body.terminator(side)].op, body.successors(side)));
    ours.len() == theirs.len() && exits[0] == exits[1] && exits[0].1.len() < 2 && ours.iter().zip(&theirs).all(is_same)
}

pub fn sink(s: &mut Simplifier, join: Block) -> Option<()> {
    let body = &*s.body;
    let sides = s.body.predecessors(join);
    let is_join = (2..=MAX_SIDES).contains(&sides.len()) && !s.loop_headers.contains(join);
    if !is_join || !s.cx.settings.has(Parameter::SinkCommonInsts) {
        return None;
    }
    let last = |&side: &Block| {
        let exit = body.terminator(side);
        body[exit].as_jump().filter(|_| side != join).and(body.previous(exit))
    };
    // One way in may pass the others by, as the default of a switch does.
    let jumps = |side: &&Block| body[body.terminator(**side)].as_jump().is_some();
    let group: Insts = sides.iter().filter(jumps).map(last).collect::<Option<_>>()?;
    let is_bypassed = group.len() < sides.len();
    if group.len() < 2 || group.len() + 1 < sides.len() || !are_alike(s, &group) {
        return None;
    }
    let first = &body[group[0]];
    if is_bypassed && (is_speculatable(s.cx.module, first) || first.intrinsic().is_some()) {
        return None;
    }
    let result = body.users(group[0]).next();
    let feeds_result = |&inst: &Inst| match result {
        None => body.is_unused(inst),
        Some(phi) => body.has_one_use(inst) && incoming(body, phi, body.block_of(inst)) == inst.into(),
    };
    if !result.is_none_or(|phi| body[phi].op == Op::Phi && body.block_of(phi) == join) {
        return None;
    }
    let is_from_join = |value: &Value| value.as_inst().is_some_and(|inst| body.block_of(inst) == join);
    if !group.iter().all(feeds_result) || first.operands().iter().any(is_from_join) {
        return None;
    }
    let column = |index: usize| group.iter().map(move |&inst| body[inst].operand(index));
    let differing: Vec<_> =
        (0..first.operands().len()).filter(|&index| column(index).any(|v| v != first.operand(index))).collect();
    if differing.len() > 1 && !have_twin_addresses(s, &group) {
        return None;
    }
    if !differing.iter().all(|&index| column(index).all(|value| can_vary(s, first, index, value))) {
        return None;
    }
    let addresses = differing.iter().map(|&index| if first.op == Op::GetElementPtr { 0 } else { index });
    let addresses = addresses.filter(|&index| s.cx.ctx.is_ptr(body.type_of(first.operand(index))));
    let permission = addresses.flat_map(column).try_for_each(|pointer| s.cx.costs.may_reshape_access(body, pointer));
    s.require(permission, group[0])?;
    s.fire(&SINK, group[0])?;

    let sides: Vec<Block> = group.iter().map(|&inst| s.body.block_of(inst)).collect();
    let join = if is_bypassed { split_predecessors(s.body, join, &sides, ".sink")? } else { join };
    let result = s.body.users(group[0]).next();
    for index in differing {
        let values: Vec<_> = group.iter().map(|&inst| (s.body.block_of(inst), s.body[inst].operand(index))).collect();
        let merged = merge_values(s.body, join, &values, group[0]);
        s.body.set_operand(group[0], index, merged);
    }
    unite(s.body, &group, s.body.after_phis(join).expect("a block that jumps lead to"));
    result.into_iter().for_each(|phi| s.body.replace(phi, group[0]));
    Some(())
}

/// Whether these are stores, each straight after its own copy of one address. Those sink next, so their phi goes again.
fn have_twin_addresses(s: &Simplifier, group: &[Inst]) -> bool {
    let body = &*s.body;
    let address = |&store: &Inst| {
        let gep = body.previous(store).filter(|&gep| body[gep].op == Op::GetElementPtr && body.has_one_use(gep))?;
        (body[store].op == Op::Store && body[store].pointer() == Some(gep.into())).then_some(gep)
    };
    let Some(addresses) = group.iter().map(address).collect::<Option<Insts>>() else { return false };
    are_alike(s, &addresses) && addresses.iter().all(|&gep| body[gep].operands() == body[addresses[0]].operands())
}

/// Whether a phi may take the place of this operand, and leave the code no worse.
fn can_vary(s: &Simplifier, data: &InstData, index: usize, value: Value) -> bool {
    let module = s.cx.module;
    let body = &*s.body;
    let ty = body.type_of(value);
    let slot = body.def_if(underlying_object(module, body, value), Op::Alloca);
    let is_special = matches!(ty, Type::TOKEN | Type::METADATA) || ty != body.type_of(data.operand(index));
    let is_error_slot = match value {
        Value::Arg(index) => s.cx.function.attrs.param(index as usize).has(Attr::SwiftError),
        _ => slot.is_some_and(|slot| slot.flags.contains(Flags::SWIFT_ERROR)),
    };
    match data.op {
        _ if is_special || is_error_slot => false,
        Op::Call if data.intrinsic().is_some() => !value.is_const() && slot.is_none() && index < data.args().len(),
        Op::Call => index < data.args().len() && module.call_param_attr(data, index, Attr::SwiftError).is_none(),
        Op::Load | Op::Store => slot.is_none() || data.pointer() != Some(data.operand(index)),
        Op::GetElementPtr => {
            if index == 0 {
                slot.is_none()
            } else {
                !value.is_const()
            }
        }
        Op::ExtractElement | Op::InsertElement => !value.is_const(),
        op => !(op.is_int_division() && value.is_const()),
    }
}
