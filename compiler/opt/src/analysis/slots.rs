//! Follows values through the stack slots that a front end keeps its variables in.

use passlens_ir::{Body, Inst, Intrinsic, Op, Use, Value};

/// All that writes a stack slot whose address goes nowhere.
#[derive(Clone, Copy)]
pub struct OnlyStore {
    pub store: Inst,
    /// It is in the entry block, and no lifetime marker undoes it.
    pub lasts: bool,
}

pub fn only_store(body: &Body, slot: Inst) -> Option<OnlyStore> {
    let mut store = None;
    let mut has_lifetime = false;
    for used in body.uses(slot) {
        let user = &body[used.user];
        match user.op {
            Op::Load => {}
            Op::Store if used.index == 1 && user.is_simple_access() && store.is_none() => store = Some(used.user),
            _ if user.intrinsic().is_some_and(Intrinsic::is_lifetime_marker) => has_lifetime = true,
            _ => return None,
        }
    }
    let store = store?;
    Some(OnlyStore { store, lasts: !has_lifetime && body.block_of(store) == body.entry() })
}

/// The uses of `value`. A store to a slot that holds nothing else stands for the uses of that slot's loads.
pub fn uses_through_slots(body: &Body, value: Value) -> Vec<Use> {
    let mut found = Vec::new();
    for &used in body.uses(value) {
        let user = &body[used.user];
        let slot = (user.op == Op::Store && used.index == 0).then(|| user.operand(1).as_inst()).flatten();
        let is_whole = |load: Inst| body[load].is_simple_access() && body[load].ty == body.type_of(value);
        let loads = |slot: Inst| body.users(slot).filter(|&user| body[user].op == Op::Load);
        match slot.filter(|&slot| body[slot].op == Op::Alloca && only_store(body, slot).is_some()) {
            Some(slot) if loads(slot).all(is_whole) => found.extend(loads(slot).flat_map(|load| body.uses(load))),
            _ => found.push(used),
        }
    }
    found
}
