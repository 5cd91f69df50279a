//! Sums across the lanes, which MVE makes in core registers from vectors or from their products.

use passlens_codegen::dag::{Builder, Node, NodeId, Op, Val, Values, Vt, replacement};
use smallvec::smallvec;

use super::container;
use crate::instructions::{Lanes, Mve};
use crate::lower::{is_mask, machine_pair};

fn as_extension(b: &Builder, value: Val) -> Option<(Val, bool)> {
    [Op::SExt, Op::ZExt].into_iter().find_map(|op| Some((b.as_unary(value, op)?, op == Op::SExt)))
}

/// The mask and the value of `select(mask, value, 0)`.
fn as_masked(b: &Builder, value: Val) -> Option<(Val, Val)> {
    let &[mask, value, other] = b.node_if(value, Op::Select)?.operands.as_slice() else { return None };
    (mask.ty.is_vector() && b.is_zero(other)).then_some((mask, value))
}

/// One vector or two factors that fit lanes of `bits` bits, and whether they are signed.
fn terms(b: &Builder, value: Val, bits: u32) -> Option<(Values, bool)> {
    let fitting = |inputs: Values, bits: u32, signs: &[bool]| {
        let is_signed = signs.iter().copied().find(|&sign| inputs.iter().all(|&input| b.fits(input, bits, sign)))?;
        Some((inputs, is_signed))
    };
    let factors = |value| b.as_binary(value, Op::Mul).map(|(x, y)| Values::from_slice(&[x, y]));
    let product = || {
        let is_worth = value.ty.bits() > bits || b.has_one_use(value);
        fitting(factors(value).filter(|_| is_worth)?, bits, &[false, true])
    };
    let extended_product = || {
        let (inner, is_signed) = as_extension(b, value)?;
        let factors = factors(inner)?;
        // A square is not negative, so either extension keeps it.
        let signs = [is_signed, is_signed || factors[0] == factors[1]];
        fitting(factors, bits.min(inner.ty.bits() / 2), &signs)
    };
    product().or_else(extended_product).or_else(|| fitting(smallvec![value], bits, &[false, true]))
}

pub fn sum(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let (mut value, ty) = (node.operands[0], node.ty());
    let register =
        container(b, value.ty).filter(|_| node.reduction() == Op::Add && matches!(ty.bits(), 8..=32 | 64))?;
    let mut masks = Values::new();
    while let Some((mask, inner)) = as_masked(b, value) {
        masks.push(mask);
        value = inner;
    }
    if let Some(mask) = b.as_unary(value, Op::ZExt).filter(|inner| is_mask(inner.ty)) {
        masks.push(mask);
        value = b.int(value.ty, 1);
    }
    let (terms, is_signed) = terms(b, value, register.bits())?;
    let extension = super::extension(is_signed);
    let is_product = terms.len() == 2;
    // A sum that cannot need more than 32 bits has no long form.
    let is_long = ty == Vt::I64 && register.bits() * terms.len() as u32 >= 32;
    let mut inputs: Values = terms.iter().map(|&term| b.resize(extension, term, register)).collect();
    inputs.push(b.immediate(Lanes::with_sign(is_signed).of(register.bits())));
    inputs.extend(masks.into_iter().reduce(|all, mask| b.and(all, mask)));
    replacement(match is_long {
        true => {
            b.value(Op::BuildPair, ty, &machine_pair(b, if is_product { Mve::Vmlalv } else { Mve::Vaddlv }, &inputs))
        }
        false => b.resize(extension, b.machine(if is_product { Mve::Vmlav } else { Mve::Vaddv }, Vt::I32, &inputs), ty),
    })
}

pub fn count(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let bits = b.as_unary(node.operands[0], Op::ZExt).unwrap_or(node.operands[0]);
    let mask = b.as_unary(bits, Op::BitCast).filter(|mask| is_mask(mask.ty) && !bits.ty.is_vector())?;
    container(b, mask.ty)?;
    let total = b.reduce(Op::Add, b.cast(Op::ZExt, mask, mask.ty.with_bits(32)));
    replacement(b.resize(Op::ZExt, total, node.ty()))
}

pub fn accumulate(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let (x, y) = (node.operands[0], node.operands[1]);
    let ty = node.ty();
    let with_sum = |(start, total): (Val, Val)| {
        let inner = if matches!(b.op(total), Op::BuildPair | Op::Trunc) { b.operand(total, 0) } else { total };
        let sum = b.node_if(inner, Op::Machine).filter(|_| b.has_one_use(total) && b.has_one_use(inner))?;
        let is_long = b.op(total) == Op::BuildPair && *b.results(inner) == *b.node(total).operands;
        let op = match Mve::of(sum.opcode())? {
            Mve::Vaddv if ty.bits() <= 32 => Mve::Vaddva,
            Mve::Vmlav if ty.bits() <= 32 => Mve::Vmlava,
            Mve::Vaddlv if is_long => Mve::Vaddlva,
            Mve::Vmlalv if is_long => Mve::Vmlalva,
            _ => return None,
        };
        Some((op, start, sum))
    };
    let (op, start, sum) = [(x, y), (y, x)].into_iter().find_map(with_sum)?;
    let word = |value| b.resize(Op::AnyExt, value, Vt::I32);
    replacement(match ty {
        Vt::I64 => {
            let halves = [word(start), word(b.shift(Op::LShr, start, 32))];
            b.value(Op::BuildPair, ty, &machine_pair(b, op, &[&halves, &sum.operands[..]].concat()))
        }
        _ => b.cast(Op::Trunc, b.machine(op, Vt::I32, &[&[word(start)], &sum.operands[..]].concat()), ty),
    })
}
