//! The operations on integers.

use passlens_codegen::dag::{Action, Builder, Data, Node, Op, Val, Values, Vt, replacement};
use passlens_ir::{Attr, IntPredicate};
use smallvec::smallvec;

use crate::AArch64;
use crate::catalogue::NEON;
use crate::immediates::{is_arithmetic, logical_near};
use crate::instructions::Float;

/// NEON counts the bits of each byte, and then adds the bytes.
fn count_ones(b: &Builder, value: Val) -> Option<Val> {
    if b.env.attributes().has(Attr::NoImplicitFloat) {
        return None;
    }
    let bytes = match value.ty.bits() {
        // The move clears the rest of the register.
        32 => b.machine(Float::BitsToS, Vt::I8.vector(8), &[value]),
        64 => b.bitcast(value, Vt::I8.vector(8)),
        _ => b.bitcast(b.build_vector(Vt::I64.vector(2), &b.parts(value)), Vt::I8.vector(16)),
    };
    let total = b.value_with(Op::Reduce, Vt::I8, &[b.unary(Op::CtPop, bytes)], Data::Op(Op::Add));
    Some(b.cast(Op::ZExt, total, value.ty))
}

/// One long multiplication gives both the product and the bits that it loses.
fn multiply_checked(b: &Builder, node: &Node) -> Values {
    let extension = if node.op == Op::SMulO { Op::SExt } else { Op::ZExt };
    let [x, y] = [0, 1].map(|index| b.cast(extension, node.operands[index], Vt::I64));
    let product = b.mul(x, y);
    let overflows = match node.op {
        Op::SMulO => b.icmp(IntPredicate::Ne, product, b.extend_in_place(extension, product, 32)),
        _ => b.compare(IntPredicate::Ne, b.with(Op::And, product, -1 << 32), 0),
    };
    smallvec![b.cast(Op::Trunc, product, Vt::I32), overflows]
}

/// A narrow operation with a constant, whose upper bits are chosen so that the instruction can encode it.
fn with_fitting_constant(b: &Builder, node: &Node) -> Option<Val> {
    let constant = b.constant(node.operands[1])?;
    let (unsigned, signed, bits) = (constant.low_u64(), constant.to_i64()?, constant.bits());
    let x = b.parts(node.operands[0])[0];
    let fitting = match node.op {
        Op::Add => Some(signed).filter(|it| !is_arithmetic(unsigned) && is_arithmetic(it.unsigned_abs()))?,
        // `bic` and its kin can take this one in.
        Op::Xor if signed == -1 && !b.fits(x, bits, false) => -1,
        _ => logical_near(unsigned, u64::MAX << bits, 32).filter(|&it| it != unsigned)? as i64,
    };
    Some(b.assemble(node.ty(), &[b.with(node.op, x, fitting)]))
}

impl AArch64 {
    pub(super) fn integer_action(&self, op: Op, ty: Vt) -> Action {
        use Op::*;
        match op {
            Add | Sub | Mul | UDiv | SDiv | And | Or | Xor | Shl | LShr | AShr | RotR | ICmp | Select => Action::Legal,
            Trunc | ZExt | SExt | AnyExt | SExtInReg | Ctlz | BSwap | BitReverse => Action::Legal,
            AddParts | SubParts | ICmpParts | SAddO | UAddO | SSubO | USubO => Action::Legal,
            MulHiU | MulHiS if ty == Vt::I64 => Action::Legal,
            SMulO | UMulO if ty == Vt::I32 => Action::Custom,
            CtPop if self.features.has(NEON) => Action::Custom,
            Abs | SMin | SMax | FShl | FShr => Action::Custom,
            _ => Action::Expand,
        }
    }

    pub(super) fn lower_integer(&self, b: &Builder, node: &Node) -> Option<Values> {
        let x = node.operands[0];
        match node.op {
            Op::Abs => replacement(b.select(b.compare(IntPredicate::Slt, x, 0), b.neg(x), x)),
            Op::SMin => b.is_zero(node.operands[1]).then(|| smallvec![b.and(x, b.sign_mask(x))]),
            Op::SMax => b.is_zero(node.operands[1]).then(|| smallvec![b.and(x, b.not(b.sign_mask(x)))]),
            Op::FShl | Op::FShr => b.is_constant(node.operands[2]).then(|| b.keep(node.clone())),
            Op::CtPop => replacement(count_ones(b, x)?),
            Op::SMulO | Op::UMulO => Some(multiply_checked(b, node)),
            _ => None,
        }
    }

    pub(super) fn lower_illegal_integer(&self, b: &Builder, node: &Node) -> Option<Values> {
        const I128: Vt = Vt::int(128);
        let (ty, x) = (node.ty(), *node.operands.first()?);
        replacement(match (node.op, ty) {
            (Op::CtPop, I128) if self.features.has(NEON) => count_ones(b, x)?,
            (Op::SExt, I128) if x.ty == Vt::I1 => b.assemble(ty, &[b.cast(Op::SExt, x, Vt::I64); 2]),
            (Op::Add | Op::And | Op::Or | Op::Xor, Vt::I8 | Vt::I16) => with_fitting_constant(b, node)?,
            (Op::BSwap, Vt::I16) if !b.fits(b.parts(x)[0], 16, false) => {
                b.assemble(ty, &[b.with(Op::RotR, b.unary(Op::BSwap, b.parts(x)[0]), 16)])
            }
            _ => return None,
        })
    }
}
