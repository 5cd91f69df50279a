//! Turns a stack slot that is only loaded and stored, as a whole, into SSA values.

use passlens_ir::{Block, Body, Flags, Inst, Intrinsic, Op, Order, Position, Type, Value};

use super::ssa::SsaUpdater;
use super::variables::Variables;
use crate::analysis::Analyses;

/// The slots that are allocated once, when the function starts.
pub fn static_allocas(body: &Body) -> Vec<Inst> {
    let is_static = |&inst: &Inst| body[inst].op == Op::Alloca && body.ctx.as_int(body[inst].operand(0)).is_some();
    body.insts(body.entry()).filter(is_static).collect()
}

/// The one type that the slot is accessed as, if it can be promoted.
pub fn promoted_type(body: &Body, slot: Inst) -> Option<Type> {
    let allocated = body[slot].allocated()?.0;
    let mut accessed = None;
    for used in body.uses(slot) {
        let data = &body[used.user];
        let ty = match data.op {
            _ if data.flags.contains(Flags::VOLATILE) => return None,
            Op::Load => data.ty,
            Op::Store if used.index == 1 => body.type_of(data.operand(0)),
            Op::Call if data.intrinsic().is_some_and(Intrinsic::is_lifetime_marker) => continue,
            _ => return None,
        };
        if *accessed.get_or_insert(ty) != ty {
            return None;
        }
    }
    Some(accessed.unwrap_or(allocated))
}

/// Replaces the loads of a slot of this [`promoted_type`], and erases it with its stores. Phis may be left unused.
pub fn promote(body: &mut Body, analyses: &Analyses, variables: &Variables, slot: Inst, ty: Type) {
    let mut accesses: Vec<Inst> = body.users(slot).collect();
    let (loads, stores): (Vec<Inst>, Vec<Inst>) =
        accesses.iter().filter(|&&inst| body[inst].op != Op::Call).partition(|&&inst| body[inst].op == Op::Load);
    if let [store] = stores[..]
        && loads.iter().all(|&load| analyses.dominators(body).is_available(body, store.into(), load))
    {
        loads.iter().for_each(|&load| body.replace_all_uses(load, body[store].operand(0)));
    } else {
        accesses.order_by(|&a, &b| {
            let order = || body.comes_before(b, a).cmp(&body.comes_before(a, b));
            body.block_of(a).cmp(&body.block_of(b)).then_with(order)
        });
        connect_loads(body, analyses, variables, slot, ty, &accesses);
    }
    for inst in accesses {
        if body[inst].op == Op::Store {
            variables.assign(body, slot, body[inst].operand(0), Position::Before(inst));
        }
        body.erase(inst);
    }
    body.erase(slot);
}

/// `accesses` are grouped by block, and in order within each.
fn connect_loads(body: &mut Body, analyses: &Analyses, variables: &Variables, slot: Inst, ty: Type, accesses: &[Inst]) {
    let undefined = Value::from(body.ctx.undef(ty));
    let written = |body: &Body, inst: Inst| if body[inst].op == Op::Store { body[inst].operand(0) } else { undefined };
    let mut last_writes: Vec<(Block, Inst)> = Vec::new();
    let mut exposed = Vec::new();
    for &inst in accesses {
        let block = body.block_of(inst);
        match (body[inst].op, last_writes.last().filter(|&&(last, _)| last == block)) {
            (Op::Load, Some(&(_, write))) => body.replace_all_uses(inst, written(body, write)),
            (Op::Load, None) if !body.is_unused(inst) => exposed.push(inst),
            (Op::Load, None) => {}
            _ => last_writes.push((block, inst)),
        }
    }
    let mut updater = SsaUpdater::new(undefined, ty, body[slot].name, body[slot].origin);
    last_writes.into_iter().for_each(|(block, write)| updater.define(block, written(body, write)));
    let blocks: Vec<Block> = exposed.iter().map(|&load| body.block_of(load)).collect();
    if !blocks.is_empty() {
        updater.prepare_from_afar(body, analyses, &blocks);
    }
    for load in exposed {
        // A stored value may itself be one of the loads, and have been replaced by now.
        let value = updater.value_at_start(body, body.block_of(load));
        body.replace_all_uses(load, body.current_value(value).unwrap_or(undefined));
        body.erase(load);
    }
    for &phi in updater.inserted_phis() {
        if let Some(position) = body.after_phis(body.block_of(phi)) {
            variables.assign(body, slot, phi.into(), position);
        }
    }
}
