//! The integer operations that are no rows: constants, and those that pass values in the flags.

use passlens_codegen::dag::{Node, NodeId, Op, Selector};
use passlens_codegen::emit;
use passlens_codegen::mir::VReg;

use super::address::stack_address;
use super::compare::{ADD, SUBTRACT};
use super::flags::{is_chain, set_boolean};
use super::operands::{emit_arithmetic, number};
use super::rows::TABLES;
use crate::AArch64;
use crate::constants::steps;
use crate::instructions::{Condition, Int};
use crate::registers::{W, X};

/// Puts a number in a general register.
pub(crate) fn constant(s: &Selector, to: VReg, number: u64, bits: u32) {
    let steps = steps(number, bits);
    let mut from = to;
    for (done, step) in (1..).zip(&steps) {
        let next = if done == steps.len() { to } else { s.temporary(if bits == 64 { &X } else { &W }) };
        s.push(step.inst(next.into(), from.into(), if number >> 32 == 0 { 32 } else { bits }, s.origin()));
        from = next;
    }
}

/// A sum or difference of several limbs, with the carry going from each to the next.
fn add_limbs(s: &Selector, id: NodeId, node: &Node) {
    let (a, b) = node.operands.split_at(node.types.len());
    let adds = node.op == Op::AddParts;
    let lowest = s.result(id, 0);
    if s.is_wanted(lowest) {
        let ops = if adds { [Int::Adds32, Int::Subs32] } else { [Int::Subs32, Int::Adds32] };
        emit_arithmetic(s, ops, &[lowest.into(), a[0].into()], b[0]);
    } else if !adds && s.is_zero(a[0]) {
        // Only whether it is zero matters.
        let negation = s.as_binary(s.as_unary(b[0], Op::AssertZext).unwrap_or(b[0]), Op::Sub);
        let borrow = negation.filter(|&(zero, _)| s.is_zero(zero)).map_or(b[0], |(_, negated)| negated);
        emit!(s, Int::Cmp32.of_bits(lowest.ty.bits()), 0, borrow);
    } else {
        emit_arithmetic(s, if adds { ADD } else { SUBTRACT }, &[a[0].into()], b[0]);
    }
    for index in 1..a.len() {
        if index + 1 == a.len() && s.is_zero(a[index]) && s.is_zero(b[index]) {
            let (op, carries) = if adds { (Int::Cset32, Condition::Hs) } else { (Int::Csetm32, Condition::Lo) };
            return emit!(s, op.of_bits(lowest.ty.bits()), s.result(id, index), carries.code());
        }
        // Subtracting with a borrow is adding the complement with the carry.
        let is_complemented = s.is_all_ones(b[index]);
        let ops = if adds != is_complemented { [Int::Adcs32, Int::Adc32] } else { [Int::Sbcs32, Int::Sbc32] };
        let op = ops[usize::from(index + 1 == a.len())].of_bits(node.ty().bits());
        match is_complemented {
            true => emit!(s, op, s.result(id, index), a[index], 0),
            false => emit!(s, op, s.result(id, index), a[index], b[index]),
        }
    }
}

/// Whatever tests the overflow compares for itself, and `merge-compares` then makes one instruction of the two.
fn overflowing(s: &Selector, id: NodeId, node: &Node) {
    let (result, overflows) = (s.result(id, 0), s.result(id, 1));
    if s.is_wanted(result) {
        let adds = matches!(node.op, Op::SAddO | Op::UAddO);
        let ops = if adds { [Int::Add32, Int::Sub32] } else { [Int::Sub32, Int::Add32] };
        emit_arithmetic(s, ops, &[result.into(), node.operands[0].into()], node.operands[1]);
    }
    if s.is_wanted(overflows) {
        set_boolean(s, overflows);
    }
}

impl AArch64 {
    /// Also takes the comparisons and selects of scalar floats.
    pub(super) fn select_integer(&self, s: &Selector, id: NodeId, node: &Node) -> Option<()> {
        let result = s.result(id, 0);
        match node.op {
            Op::Constant => constant(s, s.def(result), number(s, result)?, result.ty.bits()),
            Op::AddParts | Op::SubParts => add_limbs(s, id, node),
            Op::SAddO | Op::UAddO | Op::SSubO | Op::USubO => overflowing(s, id, node),
            Op::ICmp | Op::FCmp | Op::ICmpParts => set_boolean(s, result),
            op if op.is_bitwise() && is_chain(s, result) => set_boolean(s, result),
            _ => return stack_address(s, result).or_else(|| TABLES.iter().find_map(|table| table.select(s, id))),
        }
        Some(())
    }
}
