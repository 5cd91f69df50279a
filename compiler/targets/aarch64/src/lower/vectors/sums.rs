//! Sums of narrow terms, where it does not matter which lane each goes to.

use passlens_codegen::dag::idioms::extension;
use passlens_codegen::dag::{Builder, IntrinsicCall, Node, NodeId, Op, Val, Values, Vt, replacement};
use passlens_ir::Flags;

use super::idioms::{source_bits, unsplit};
use super::{by_registers, instruction_on, is_regular};
use crate::catalogue::{DOT_PRODUCT, NEON};
use crate::instructions::Simd::*;

fn as_extension(b: &Builder, value: Val) -> Option<(Val, bool)> {
    let narrow = |op| b.as_unary(value, op).filter(|narrow| is_regular(narrow.ty) && narrow.ty.total_bits() >= 64);
    [false, true].into_iter().find_map(|is_signed| Some((narrow(extension(is_signed))?, is_signed)))
}

/// The sums of each four products of bytes.
fn dot_products(b: &Builder, terms: Val) -> Option<Val> {
    let ty = Some(terms.ty).filter(|ty| b.env.features & DOT_PRODUCT != 0 && ty.bits() >= 32 && ty.lanes() >= 8)?;
    let extended = as_extension(b, terms).filter(|(narrow, _)| narrow.ty.bits() >= 16);
    let (x, y) = (b.as_binary(extended.map_or(terms, |it| it.0), Op::Mul)).unwrap_or_else(|| (terms, b.int(ty, 1)));
    let are_bytes = |sign| [x, y].iter().all(|&it| source_bits(b, it, 0) <= 8 && b.fits(it, 8, sign));
    let is_exact =
        |sign| x.ty == ty || extended.is_some_and(|(narrow, outer)| outer == sign || !sign && narrow.ty.bits() > 16);
    let is_signed = [false, true].into_iter().find(|&sign| are_bytes(sign) && is_exact(sign))?;
    let [x, y] = [x, y].map(|factor| b.cast(Op::Trunc, factor, ty.with_bits(8)));
    let sums = Vt::I32.vector(ty.lanes() / 4);
    let sums = by_registers(b, if is_signed { VSdot } else { VUdot }.into(), sums, &[b.int(sums, 0), x, y]);
    Some(b.cast(extension(is_signed), sums, sums.ty.with_bits(ty.bits())))
}

/// Fewer lanes of the same width, whose sum is that of `terms`.
fn partial_sums(b: &Builder, terms: Val) -> Option<Val> {
    dot_products(b, Some(terms).filter(|&terms| !b.is_constant(terms))?).or_else(|| {
        let (mut sums, is_signed) = as_extension(b, terms).filter(|(narrow, _)| narrow.ty.total_bits() >= 128)?;
        while sums.ty.bits() < terms.ty.bits() {
            let wider = Vt::int(2 * sums.ty.bits()).vector(sums.ty.lanes() / 2);
            sums = by_registers(b, if is_signed { VSaddlp } else { VUaddlp }.into(), wider, &[sums]);
        }
        Some(sums)
    })
}

pub(super) fn across_lanes(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let terms = node.operands[0];
    unsplit(b, terms.ty).filter(|_| node.reduction() == Op::Add)?;
    let in_one = as_extension(b, terms).filter(|(narrow, _)| narrow.ty.total_bits() <= 128 && narrow.ty.lanes() >= 4);
    let Some((narrow, is_signed)) = in_one else {
        return replacement(b.reduce(Op::Add, partial_sums(b, terms)?));
    };
    let wide = Vt::int(2 * narrow.ty.bits()).filling(64);
    let total = instruction_on(b, if is_signed { VSaddlv } else { VUaddlv }, narrow.ty, wide, &[narrow]);
    replacement(b.cast(extension(is_signed), b.lane(total, 0), node.ty()))
}

pub(super) fn in_any_lanes(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let ty = unsplit(b, node.ty()).filter(|_| node.flags.contains(Flags::REASSOC))?;
    let regrouped = |terms: Val| Some(padded_with_zeros(b, partial_sums(b, terms)?, ty));
    let (x, y) = (node.operands[0], node.operands[1]);
    let operands = regrouped(x).map(|x| [x, y]).or_else(|| Some([x, regrouped(y)?]))?;
    Some(b.make(node.like(&node.types, &operands)))
}

fn padded_with_zeros(b: &Builder, mut sums: Val, ty: Vt) -> Val {
    while sums.ty.lanes() < ty.lanes() {
        sums = b.concat(sums, b.int(sums.ty, 0));
    }
    sums
}

/// `llvm.vector.partial.reduce.add`, which LLVM's vectoriser writes for the CPUs that have `udot`.
pub(super) fn partial_reduction(b: &Builder, call: &IntrinsicCall) -> Option<Val> {
    let &[total, terms] = call.arguments else { return None };
    let is_longer = terms.ty.lanes() > total.ty.lanes() && terms.ty.vector(total.ty.lanes()) == total.ty;
    let may_regroup = b.env.features & NEON != 0 && terms.ty.is_int() && is_regular(terms.ty) && is_longer;
    b.partial_sum(total, padded_with_zeros(b, may_regroup.then(|| partial_sums(b, terms))??, total.ty))
}
