//! Operations across the lanes of one register.

use passlens_codegen::dag::{Builder, Node, Op, Val, Vt};
use passlens_codegen::mir::Opcode;

use super::{half, has_lanes_for, instruction};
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
    let ty = Some(x.ty).filter(|&ty| ty.lanes() > 1 && has_lanes_for(b, ty))?;
    let total = match instructions(op) {
        _ if op == Op::FAdd => {
            let pairs = (1..ty.lanes().ilog2()).fold(x, |sums, _| instruction(b, VFaddp, ty, &[sums, sums]));
            instruction(b, VFaddpScalar, ty, &[pairs])
        }
        Some([many, _]) if ty.lanes() > 2 => instruction(b, many, ty, &[x]),
        Some([_, two]) if ty.is_float() => instruction(b, two, ty, &[x]),
        Some([_, two]) if ty.bits() == 32 => instruction(b, two, ty, &[x, x]),
        _ if op == Op::Add => instruction(b, VAddpScalar, ty, &[x]),
        _ if ty.total_bits() == 128 && (ty.lanes() > 2 || op.is_bitwise()) => {
            let halves = Node::new(op, &[ty.vector(ty.lanes() / 2)], &[half(b, x, 0), half(b, x, 1)]);
            return Some(b.make(node.like(&node.types, &b.make(halves.with_flags(node.flags))))[0]);
        }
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
