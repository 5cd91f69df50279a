//! Scalar floats.

use passlens_codegen::dag::{Node, NodeId, Op, Selector, Val, Vt};
use passlens_codegen::emit;
use passlens_codegen::mir::Inst;

use super::flags;
use crate::Arm;
use crate::encoding::float_constant;
use crate::instructions::Vfp;
use crate::registers::SPR;

/// The code of a constant that `vmov` can hold.
fn constant_code(s: &Selector, value: Val) -> Option<i64> {
    let bits = s.constant_bits(value)?.low_u64();
    let has_bits = |&code: &u8| match value.ty {
        Vt::F32 => u64::from(float_constant(code).to_bits()) == bits,
        _ => f64::from(float_constant(code)).to_bits() == bits,
    };
    (0..=255).find(has_bits).map(i64::from)
}

pub(super) fn select(arm: &Arm, s: &Selector, id: NodeId, node: &Node) -> Option<()> {
    let result = s.result(id, 0);
    let ty = node.ty();
    let sized = |op: Vfp| op.sized(ty.bits());
    match (node.op, node.inputs()) {
        (Op::ConstantFp, _) => {
            match constant_code(s, result).filter(|_| arm.features.has(sized(Vfp::VmovConstantS).features)) {
                Some(code) => emit!(s, sized(Vfp::VmovConstantS), result, code),
                None => emit!(s, sized(Vfp::VldrLiteralS), result, s.pool_symbol(result)?),
            }
        }
        (Op::Load, &[at]) => emit!(s, sized(Vfp::VldrS), result, at),
        (Op::Store, &[value, at]) => emit!(s, Vfp::VstrS.sized(value.ty.bits()), value, at),
        (Op::BitCast, &[a]) => s.copy(s.def(result), a),
        (Op::Select, &[test, a, b]) => {
            let holds = flags::condition(s, test);
            emit!(s, sized(Vfp::VmovIfS), result, b, a, holds.code());
        }
        (Op::Fma, &[a, b, c]) => {
            match [(a, b), (b, a)].into_iter().find_map(|(x, y)| Some((s.as_unary(x, Op::FNeg)?, y))) {
                Some((a, b)) => emit!(s, sized(Vfp::VfmsS), result, c, a, b),
                None => emit!(s, sized(Vfp::VfmaS), result, c, a, b),
            }
        }
        (Op::SiToFp | Op::UiToFp, &[a]) => {
            let bits = s.temporary(&SPR);
            s.copy(bits, a);
            emit!(s, sized(if node.op == Op::SiToFp { Vfp::FromSignedS } else { Vfp::FromUnsignedS }), result, bits);
        }
        (Op::FpToSi | Op::FpToUi, &[a]) => {
            let bits = s.temporary(&SPR);
            let op = if node.op == Op::FpToSi { Vfp::ToSignedS } else { Vfp::ToUnsignedS };
            emit!(s, op.sized(a.ty.bits()), bits, a);
            s.push(Inst::copy(s.def(result), bits, s.origin()));
        }
        (Op::FpExt, _) => s.emit_node(Vfp::Widen, id, node),
        (Op::FpTrunc, _) => s.emit_node(Vfp::Narrow, id, node),
        (op, _) => s.emit_node(sized(direct(op)?), id, node),
    }
    Some(())
}

fn direct(op: Op) -> Option<Vfp> {
    Some(match op {
        Op::FAdd => Vfp::VaddS,
        Op::FSub => Vfp::VsubS,
        Op::FMul => Vfp::VmulS,
        Op::FDiv => Vfp::VdivS,
        Op::FNeg => Vfp::VnegS,
        Op::FAbs => Vfp::VabsS,
        Op::Sqrt => Vfp::VsqrtS,
        Op::MinNum => Vfp::VminnmS,
        Op::MaxNum => Vfp::VmaxnmS,
        _ => return None,
    })
}
