//! Atomic accesses and fences.

use passlens_codegen::dag::{Input, Node, NodeId, Op, Selector, Val};
use passlens_codegen::emit;
use passlens_codegen::mir::Generic;
use passlens_ir::AtomicOrdering;

use super::integer;
use crate::AArch64;
use crate::catalogue::{LSE, RCPC};
use crate::instructions::system::{AFTER_ALL, AFTER_LOADS};
use crate::instructions::{Atomic, CASP_REGISTERS, Int, System, Update};
use crate::lower::atomics::{order_of, update_of};
use crate::registers::X;

impl AArch64 {
    pub(super) fn select_atomic(&self, s: &Selector, id: NodeId, node: &Node) -> Option<()> {
        let access = node.memory().access;
        let bytes = node.memory().ty.bytes();
        let order = order_of(access);
        let code = order.code();
        let has_lse = self.features.has(LSE);
        let result = |index| s.result(id, index);
        match (node.op, node.inputs()) {
            (Op::Fence, _) if access.sync_scope.is_some_and(|it| s.env.module.ctx.bytes(it) == b"singlethread") => {
                emit!(s, Generic::Barrier)
            }
            (Op::Fence, _) => emit!(s, System::Dmb, if order.releases { AFTER_ALL } else { AFTER_LOADS }),
            (Op::Load | Op::Store, _) if code == 0 => return self.select_access(s, id, node),
            (Op::Load, &[at]) => {
                let may_overtake = access.ordering == AtomicOrdering::Acquire && self.features.has(RCPC);
                let opcode = if may_overtake { Atomic::Ldaprb } else { Atomic::Ldarb }.of_bytes(bytes);
                if node.ty().is_float() {
                    let bits = s.temporary(opcode.operands[0].class?);
                    emit!(s, opcode, bits, at);
                    s.copy_result(result(0), bits);
                } else {
                    emit!(s, opcode, result(0), at);
                }
            }
            (Op::Store, &[value, at]) => emit!(s, Atomic::Stlrb.of_bytes(bytes), value, at),
            (Op::CmpXchg, &[at, expected, new]) => {
                let family = if has_lse { Atomic::CasB } else { Atomic::CasLoopB };
                emit!(s, family.of_bytes(bytes), result(0), at, expected, new, code);
            }
            (Op::CmpXchg, &[at, ref halves @ ..]) if has_lse => {
                let exchange = s.inst(Atomic::Casp.into(), &mut [at.into(), code.into()]);
                CASP_REGISTERS.iter().zip(halves).for_each(|(&register, &half)| s.copy(register, half));
                s.push(exchange);
                (0..2).for_each(|half| s.copy_result(result(half), CASP_REGISTERS[half]));
            }
            (Op::CmpXchg, &[at, a, b, u, v]) => {
                emit!(s, Atomic::CasPairLoop, result(0), result(1), s.temporary(&X), at, a, b, u, v, code)
            }
            (_, &[at, low, high]) => emit!(s, Atomic::SwapPairLoop, result(0), result(1), at, low, high, code),
            (_, &[at, value]) if has_lse => {
                let (update, value) = match update_of(access.rmw?)? {
                    Update::Sub => (Update::Add, changed(s, value, Int::Neg32, u64::wrapping_neg)),
                    Update::And => (Update::And, changed(s, value, Int::Mvn32, |mask| !mask)),
                    update => (update, value.into()),
                };
                // The forms without a result, such as `stadd`, are no loads to a later `fence acquire`.
                emit!(s, Atomic::UpdateB.of_bytes(bytes), result(0), at, value, 4 * update as i64 + code);
            }
            (_, &[at, value]) => {
                emit!(
                    s,
                    Atomic::UpdateLoopB.of_bytes(bytes),
                    result(0),
                    at,
                    value,
                    update_of(access.rmw?)? as i64,
                    code
                )
            }
            _ => return None,
        }
        Some(())
    }
}

/// What the instruction `op` makes of `value`. `fold` does the same to a constant.
fn changed(s: &Selector, value: Val, op: Int, fold: fn(u64) -> u64) -> Input {
    let bits = value.ty.bits();
    let result = s.temporary(s.class_of(value));
    match s.constant(value) {
        Some(number) => integer::constant(s, result, fold(number.low_u64()) & u64::MAX >> (64 - bits), bits),
        None => emit!(s, op.of_bits(bits), result, value),
    }
    result.into()
}
