//! MVE's comparisons, and what is done with their masks.

use passlens_codegen::dag::{Data, Input, Node, Op, Selector, Val};
use passlens_codegen::emit;
use passlens_codegen::mir::{Inst, RegFlags, RegOperand};
use passlens_ir::{FloatPredicate, IntPredicate};

use super::flags::{float_condition, int_condition};
use super::lanewise::lanewise;
use super::vector::{in_core, predicated};
use crate::instructions::{Condition, Lanes, Mve, Op as I};
use crate::lower::machine_inputs;
use crate::registers::{GPR, PREDICATE};

/// MVE lacks some conditions, which exchanging the operands gives.
pub(super) fn compare(s: &Selector, node: &Node, result: impl Into<Input>) -> Inst {
    let (a, b) = (node.operands[0], node.operands[1]);
    let (swaps, condition, lanes) = if node.op == Op::ICmp {
        let predicate = node.int_predicate();
        let swaps = matches!(predicate, IntPredicate::Ult | IntPredicate::Ule);
        let condition = int_condition(if swaps { predicate.swapped() } else { predicate });
        let is_equality = matches!(condition, Condition::Eq | Condition::Ne);
        (swaps, condition, if is_equality { Lanes::Int } else { Lanes::with_sign(predicate.is_signed()) })
    } else {
        use FloatPredicate::*;
        let predicate = node.float_predicate();
        let swaps = matches!(predicate, Olt | Ole | Ugt | Uge);
        (swaps, float_condition(if swaps { predicate.swapped() } else { predicate }), Lanes::Float)
    };
    let (a, b) = if swaps { (b, a) } else { (a, b) };
    let (op, b): (Mve, Input) = match s.splat_value(b) {
        _ if s.is_zero(b) => (Mve::VcmpScalar, 0.into()),
        Some(scalar) => (Mve::VcmpScalar, in_core(s, scalar).into()),
        None => (Mve::Vcmp, s.reg(b).into()),
    };
    s.inst(op.into(), &mut [result.into(), a.into(), b, condition.code().into(), lanes.of(a.ty.bits()).into()])
}

/// There is one predicate register, so two masks meet in core registers, unless one can predicate the other's making.
pub(super) fn combine_masks(s: &Selector, op: Op, result: Val, a: Val, b: Val) {
    let is_test =
        |&(_, test): &(Val, Val)| op == Op::And && matches!(s.op(test), Op::ICmp | Op::FCmp) && s.has_one_use(test);
    if let Some((mask, test)) = [(a, b), (b, a)].into_iter().find(is_test) {
        s.absorb(test);
        return s.push(predicated(s, compare(s, s.node(test), result), mask));
    }
    // The lanes that neither has on are those that the opposite comparison leaves of the other's complement.
    let is_alternative = |&(_, test): &(Val, Val)| op == Op::Or && s.op(test) == Op::ICmp && s.has_one_use(test);
    if let Some((mask, test)) = [(a, b), (b, a)].into_iter().find(is_alternative) {
        let [rest, neither] = [(); 2].map(|()| s.temporary(&PREDICATE));
        let opposite = s.node(test).clone().with_data(Data::ICmp(s.node(test).int_predicate().inverse()));
        emit!(s, Mve::Vpnot, rest, mask);
        s.push(compare(s, &opposite, neither).with_use(rest));
        return emit!(s, Mve::Vpnot, result, neither);
    }
    if op == Op::Xor && s.is_all_ones(b) {
        return emit!(s, Mve::Vpnot, result, a);
    }
    let [x, y, both] = [(); 3].map(|()| s.temporary(&GPR));
    emit!(s, Mve::VmrsPredicate, x, a);
    emit!(s, Mve::VmrsPredicate, y, b);
    emit!(s, [I::And, I::Orr, I::Eor][op as usize - Op::And as usize], both, x, y);
    emit!(s, Mve::Vmsr, result, both);
}

/// Where `mask` is on, an operation writes its result over `other`.
pub(super) fn blend(s: &Selector, result: Val, mask: Val, value: Val, other: Val) {
    let keeps_other = |inst: &Inst| inst.uses().all(|reg| reg.tied_to.is_none() || reg.vreg() == Some(s.reg(other)));
    let inst = match s.has_one_use(value).then(|| lanewise(s, s.node(value), result)).flatten().filter(keeps_other) {
        Some(inst) => inst,
        None if machine_inputs(s, mask, Mve::Vctp).is_some() => {
            s.inst(Mve::Vmov.into(), &mut [result.into(), value.into()])
        }
        None => return emit!(s, Mve::Vpsel, result, value, other, mask),
    };
    let kept = RegOperand { tied_to: Some(0), ..RegOperand::read(s.reg(other)).with_flags(RegFlags::IMPLICIT) };
    let inst = if inst.regs().any(|reg| reg.tied_to.is_some()) { inst } else { inst.with(kept) };
    s.push(predicated(s, inst, mask));
}
