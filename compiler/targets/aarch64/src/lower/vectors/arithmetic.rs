//! Integer arithmetic that is not one instruction for every operand.

use passlens_codegen::dag::idioms::extension;
use passlens_codegen::dag::{Builder, Node, NodeId, Op, Val, Values, Vt, replacement};

use super::{as_bytes, instruction, kept};
use crate::instructions::{Simd, SimdResize};

/// `None` has it done lane by lane.
pub(super) fn lower(b: &Builder, node: &Node) -> Option<Val> {
    let (ty, x) = (node.ty(), node.operands[0]);
    Some(match node.op {
        Op::Mul => return multiply(b, node),
        Op::MulHiU | Op::MulHiS => b.unroll(node)[0],
        Op::Shl => kept(b, node),
        Op::LShr | Op::AShr if b.shift_amount(node.operands[1]).is_some() => kept(b, node),
        Op::LShr => instruction(b, Simd::VUshl, ty, &[x, b.neg(node.operands[1])]),
        Op::AShr => instruction(b, Simd::VSshl, ty, &[x, b.neg(node.operands[1])]),
        Op::CtPop => (4..=ty.bits().ilog2()).fold(b.unary(Op::CtPop, as_bytes(b, x)), |counts, log2| {
            instruction(b, Simd::VUaddlp, ty.with_bits(1 << log2).filling(ty.total_bits()), &[counts])
        }),
        Op::BitReverse => b.bitcast(b.unary(Op::BitReverse, as_bytes(b, b.unary(Op::BSwap, x))), ty),
        Op::BSwap => {
            let bytes = as_bytes(b, x);
            let mask: Vec<_> = (0..bytes.ty.lanes()).map(|byte| (byte ^ (ty.bits() / 8 - 1)) as i32).collect();
            b.bitcast(b.shuffle(bytes, b.undef(bytes.ty), &mask), ty)
        }
        _ => return None,
    })
}

fn multiply(b: &Builder, node: &Node) -> Option<Val> {
    let (ty, x, y) = (node.ty(), node.operands[0], node.operands[1]);
    let long = [false, true].into_iter().find_map(|is_signed| long_product(b, x, y, is_signed));
    if long.is_some() || ty.bits() < 64 {
        return long.or_else(|| Some(kept(b, node)));
    }
    let factor = b.splat_constant(y)?;
    let shifted = |by: i64| Some(b.shift(Op::Shl, x, factor.add_i64(by).exact_log2()?));
    shifted(0).or_else(|| Some(b.add(shifted(-1)?, x))).or_else(|| Some(b.sub(shifted(1)?, x)))
}

/// The product of factors that fit lanes of half the width.
fn long_product(b: &Builder, x: Val, y: Val, is_signed: bool) -> Option<Val> {
    let (ty, narrow) = (x.ty, x.ty.with_bits(x.ty.bits() / 2));
    let is_extended = |value| b.op(value).is_extension();
    let is_invariant = |value| matches!(b.op(value), Op::AssertZext | Op::AssertSext);
    let is_free =
        |value| is_extended(value) || is_invariant(value) || b.is_constant(value) || b.splat_value(value).is_some();
    // Only 64-bit lanes, which have no other product, are worth narrowing first.
    let is_worth = ty.bits() == 64 || is_free(x) && is_free(y) && (is_extended(x) || is_extended(y));
    let both_fit = || [x, y].iter().all(|&factor| b.fits(factor, narrow.bits(), is_signed));
    if ty.total_bits() < 128 || ty.bits() == 8 || !is_worth || !both_fit() {
        return None;
    }
    let factors = [x, y].map(|factor| match b.splat_value(factor) {
        Some(lane) if !b.is_constant(factor) => b.splat(narrow, b.resize(Op::AnyExt, lane, Vt::I32)),
        _ => b.resize(extension(is_signed), factor, narrow),
    });
    Some(instruction(b, if is_signed { SimdResize::VSmull } else { SimdResize::VUmull }, ty, &factors))
}

/// One splat that fills a register serves for the products with both halves of the other factor.
pub(super) fn multiply_half_by_splat(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let on_high_halves = match SimdResize::of(node.opcode())? {
        SimdResize::VSmull => SimdResize::VSmull2,
        SimdResize::VUmull => SimdResize::VUmull2,
        _ => return None,
    };
    let with_splat = |(part, splat): (Val, Val)| {
        let shuffle = b.node_if(part, Op::Shuffle).filter(|it| it.input_type().total_bits() == 128)?;
        let lane = b.splat_value(splat).filter(|_| part.ty.total_bits() == 64 && splat.ty == part.ty)?;
        let (start, full) = (shuffle.extracted_part()?, b.splat(shuffle.input_type(), lane));
        Some(match start {
            0 => instruction(b, node.opcode(), node.ty(), &[part, full]),
            _ => instruction(b, on_high_halves, node.ty(), &[shuffle.operands[0], full]),
        })
    };
    let (x, y) = (node.operands[0], node.operands[1]);
    replacement([(x, y), (y, x)].into_iter().find_map(with_splat)?)
}
