//! Operations across the lanes of one register.

use passlens_codegen::dag::{Builder, Node, NodeId, Op, Val, Values, Vt, replacement};
use passlens_codegen::mir::Opcode;

use super::idioms::unsplit;
use super::{half, has_lanes_for, instruction, is_regular};
use crate::instructions::Simd::*;
use crate::instructions::SimdFloat::*;

/// The instructions for many lanes and for two.
fn instructions(op: Op) -> Option<[Opcode; 2]> {
    Some(match op {
        Op::Add => [VAddv, VAddp].map(Opcode::from),
        Op::SMin => [VSminv, VSminp].map(Opcode::from),
        Op::SMax => [VSmaxv, VSmaxp].map(Opcode::from),
        Op::UMin => [VUminv, VUminp].map(Opcode::from),
        Op::UMax => [VUmaxv, VUmaxp].map(Opcode::from),
        Op::MinNum => [VFminnmv, VFminnmpScalar].map(Opcode::from),
        Op::MaxNum => [VFmaxnmv, VFmaxnmpScalar].map(Opcode::from),
        Op::Minimum => [VFminv, VFminpScalar].map(Opcode::from),
        Op::Maximum => [VFmaxv, VFmaxpScalar].map(Opcode::from),
        _ => return None,
    })
}

pub(super) fn lower(b: &Builder, node: &Node) -> Option<Val> {
    let (op, x) = (node.reduction(), node.operands[0]);
    let ty = Some(x.ty).filter(|&ty| ty.lanes() > 1)?;
    let by_halves = || {
        let halves = Node::new(op, &[ty.vector(ty.lanes() / 2)], &[half(b, x, 0), half(b, x, 1)]);
        b.make(node.like(&node.types, &b.make(halves.with_flags(node.flags))))[0]
    };
    let total = match instructions(op) {
        _ if !has_lanes_for(b, ty) => return (ty.lanes() == 8).then(by_halves),
        _ if op == Op::FAdd => {
            let pairs = (1..ty.lanes().ilog2()).fold(x, |sums, _| instruction(b, VFaddp, ty, &[sums, sums]));
            instruction(b, VFaddpScalar, ty, &[pairs])
        }
        Some([many, _]) if ty.lanes() > 2 => instruction(b, many, ty, &[x]),
        Some([_, two]) if ty.is_float() => instruction(b, two, ty, &[x]),
        Some([_, two]) if ty.bits() == 32 => instruction(b, two, ty, &[x, x]),
        _ if op == Op::Add => instruction(b, VAddpScalar, ty, &[x]),
        _ if ty.total_bits() == 128 && (ty.lanes() > 2 || op.is_bitwise()) => return Some(by_halves()),
        _ if op.is_bitwise() => {
            let fold = |bits, log2: u32| b.binary(op, bits, b.shift(Op::LShr, bits, 1 << log2));
            let bits = (ty.bits().ilog2()..6).rev().fold(b.bitcast(x, Vt::I64), fold);
            return Some(b.cast(Op::Trunc, bits, node.ty()));
        }
        _ if ty.lanes() == 2 => {
            let last = Node::new(op, &[ty.scalar()], &b.lanes(x)).with_flags(node.flags);
            return Some(b.resize(Op::AnyExt, b.make(last)[0], node.ty()));
        }
        _ => return None,
    };
    Some(b.value(Op::ExtractElement, node.ty(), &[total, b.lane_index(0)]))
}

/// Makes the number of lanes a power of two, with lanes that do not change the result.
pub(super) fn pad(b: &Builder, node: &Node) -> Option<Val> {
    let (op, x) = (node.reduction(), node.operands[0]);
    let lanes = x.ty.lanes().next_power_of_two();
    if lanes == x.ty.lanes() || !is_regular(x.ty.vector(lanes)) || x.ty.bits() == 64 {
        return None;
    }
    let filler = match op {
        Op::Add | Op::Xor | Op::Or | Op::UMax => b.int(x.ty, 0),
        Op::Mul => b.int(x.ty, 1),
        _ => x,
    };
    let padded = b.shuffle(x, filler, &(0..lanes as i32).collect::<Vec<_>>());
    Some(b.make(node.like(&node.types, &[padded]))[0])
}

pub(super) fn before_extending(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let wide = Some(node.operands[0]).filter(|wide| matches!(b.op(*wide), Op::ZExt | Op::SExt))?;
    let (extension, narrow) = (b.op(wide), b.operand(wide, 0));
    let op = match (node.reduction(), extension) {
        (Op::Add | Op::Mul, _) => return None,
        (Op::SMin, Op::ZExt) => Op::UMin,
        (Op::SMax, Op::ZExt) => Op::UMax,
        (op, _) => op,
    };
    unsplit(b, narrow.ty).filter(|ty| ty.total_bits() >= 64)?;
    replacement(b.cast(extension, b.reduce(op, narrow), node.ty()))
}
