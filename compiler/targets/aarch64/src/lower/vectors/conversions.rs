//! Conversions. An instruction changes either the kind of the lanes, or their width by a factor of two.

use passlens_codegen::dag::{Builder, IntrinsicCall, Node, Op, Val, Values, Vt, replacement};
use passlens_ir::{ApInt, Intrinsic};

use super::{by_registers, half, has_lanes_for, instruction, kept, widened};
use crate::catalogue::{BF16, NEON};
use crate::instructions::{Neon, SimdFloat};

pub(super) fn lower(b: &Builder, node: &Node) -> Val {
    let (ty, x) = (node.ty(), node.operands[0]);
    if ty.lanes() != x.ty.lanes() {
        let lanes = ty.lanes().max(x.ty.lanes());
        return b.subvector(b.cast(node.op, b.subvector(x, 0, lanes), ty.vector(lanes)), 0, ty.lanes());
    }
    in_steps(b, node).unwrap_or_else(|| kept(b, node))
}

fn is_usual(ty: Vt) -> bool {
    ty.lanes().is_power_of_two() && ty.bits() <= 64 && ty.scalar() != Vt::BF16 && ty != Vt::F16.vector(1)
}

/// The floats in which a conversion between these and integers of `bits` bits is done.
fn working_floats(b: &Builder, floats: Vt, bits: u32) -> Vt {
    floats.with_scalar(match floats.bits().max(bits) {
        ..=16 if has_lanes_for(b, floats) => Vt::F16,
        ..=32 => Vt::F32,
        _ => Vt::F64,
    })
}

/// A conversion with floats on either side that takes several steps.
pub(super) fn in_steps(b: &Builder, node: &Node) -> Option<Val> {
    use Op::*;
    let (op, ty, x) = (node.op, node.ty(), node.operands[0]);
    if op == FpExt && x.ty.scalar() == Vt::BF16 {
        let singles = b.shift(Shl, b.cast(ZExt, b.to_bits(x), ty.with_bits(32)), 16);
        return Some(b.cast(FpExt, b.bitcast(singles, ty.with_scalar(Vt::F32)), ty));
    }
    let rounds_to_bfloats = op == FpTrunc && ty.scalar() == Vt::BF16 && x.ty == ty.with_scalar(Vt::F32);
    if rounds_to_bfloats && b.env.features & BF16 != 0 && ty.lanes() >= 4 && ty.lanes().is_power_of_two() {
        return Some(b.bitcast(by_registers(b, Neon::VBfcvtn.into(), ty.as_int(), &[x]), ty));
    }
    if !is_usual(ty) || !is_usual(x.ty) || ty.lanes() != x.ty.lanes() {
        return None;
    }
    match op {
        // By way of doubles they would be rounded twice. Whatever is rounded on the way to halves overflows them.
        SiToFp | UiToFp if x.ty.bits() > 32 && ty.bits() == 32 => Some(b.unroll(node)[0]),
        SiToFp | UiToFp => {
            let floats = Some(working_floats(b, ty, x.ty.bits())).filter(|&it| it != ty || it.as_int() != x.ty)?;
            let integers = b.cast(if op == SiToFp { SExt } else { ZExt }, x, floats.as_int());
            Some(b.cast(FpTrunc, b.cast(op, integers, floats), ty))
        }
        FpToSi | FpToUi => {
            let floats = Some(working_floats(b, x.ty, ty.bits())).filter(|&it| it != x.ty || it.as_int() != ty)?;
            Some(b.cast(Trunc, b.cast(op, b.cast(FpExt, x, floats), floats.as_int()), ty))
        }
        FpExt if ty.bits() == 4 * x.ty.bits() => Some(b.cast(op, b.cast(op, x, ty.with_scalar(Vt::F32)), ty)),
        FpTrunc if x.ty.bits() == 4 * ty.bits() => Some(b.cast(op, rounded_to_odd(b, x), ty)),
        _ => None,
    }
}

pub(super) fn round_to_integers(b: &Builder, node: &Node) -> Option<Val> {
    let x = Some(node.operands[0]).filter(|x| x.ty.lanes() > 1 && is_usual(x.ty))?;
    Some(b.cast(Op::FpToSi, b.unary(if node.op == Op::LRint { Op::Rint } else { Op::Round }, x), node.ty()))
}

fn rounded_to_odd(b: &Builder, doubles: Val) -> Val {
    match doubles.ty.lanes() {
        lanes @ ..=2 => {
            b.subvector(instruction(b, SimdFloat::VFcvtxn, Vt::F32.vector(2), &[widened(b, doubles)]), 0, lanes)
        }
        _ => b.concat(rounded_to_odd(b, half(b, doubles, 0)), rounded_to_odd(b, half(b, doubles, 1))),
    }
}

/// The conversions that saturate, as the instructions do.
pub(super) fn saturating(b: &Builder, call: &IntrinsicCall) -> Option<Values> {
    let (opcode, is_signed) = match call.intrinsic {
        Intrinsic::FpToSiSat => (SimdFloat::VFcvtzs, true),
        Intrinsic::FpToUiSat => (SimdFloat::VFcvtzu, false),
        _ => return None,
    };
    let (x, ty) = (*call.arguments.first()?, *call.results.first()?);
    let lanes = ty.lanes().next_power_of_two();
    if b.env.features & NEON == 0 || lanes == 1 || !is_usual(ty.vector(lanes)) || !is_usual(x.ty.vector(lanes)) {
        return None;
    }
    let floats = working_floats(b, x.ty, ty.bits());
    let floats = floats.vector(lanes.max(64 / floats.bits()));
    let input = b.cast(Op::FpExt, b.subvector(x, 0, floats.lanes()), floats);
    let wide = by_registers(b, opcode.into(), floats.as_int(), &[input]);
    let clamped = match is_signed {
        _ if ty.bits() == floats.bits() => wide,
        true => b.clamp_signed(wide, ty.bits()),
        false => b.with_big(Op::UMin, wide, ApInt::low_mask(floats.bits(), ty.bits())),
    };
    replacement(b.subvector(b.cast(Op::Trunc, clamped, ty.vector(floats.lanes())), 0, ty.lanes()))
}
