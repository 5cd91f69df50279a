//! Dropping the work on bits that no user looks at.

use passlens_ir::ApInt;

use super::{Combine, replacement};
use crate::dag::Op::*;
use crate::dag::{Builder, Legality, Node, NodeId, Val, Values};

pub(super) const RULES: &[Combine] = &[
    Combine::new("known-bits", "a value whose bits are all known = that constant", &[And, Shl, LShr, Trunc], known),
    Combine::new(
        "demanded-bits",
        "an operation that changes only bits that are known, or that nothing reads = its operand",
        &[And, Trunc, Shl, LShr, AShr, SExtInReg, Store],
        demanded,
    ),
];

const MAX_DEPTH: u32 = 5;

fn known(b: &Builder, id: NodeId, node: &Node) -> Option<Values> {
    replacement(b.big_int(node.ty(), b.known_bits(b.result(id, 0)).as_constant()?.clone()))
}

fn demanded(b: &Builder, id: NodeId, node: &Node) -> Option<Values> {
    if node.op != Store {
        return replacement(simplify(b, b.result(id, 0), &ApInt::all_ones(node.ty().bits()), 0)?);
    }
    let value = node.operands[1];
    let memory = *node.memory();
    let stored = (value.ty != memory.ty)
        .then(|| simplify(b, value, &ApInt::low_mask(value.ty.bits(), memory.ty.bits()), 1))??;
    replacement(b.store(node.operands[0], stored, node.address(), memory))
}

/// Something simpler than `value` that agrees with it in the bits of `wanted`.
fn simplify(b: &Builder, value: Val, wanted: &ApInt, depth: u32) -> Option<Val> {
    let node = b.node(value);
    let ty = value.ty;
    let bits = value.ty.bits();
    // The lowering of a vector operation may lean on bits that the operation itself did not define.
    if depth >= MAX_DEPTH
        || !node.op.is_lanewise()
        || node.types.len() > 1
        || ty.is_vector() && node.op.is_conversion() && b.legality != Legality::Nothing
    {
        return None;
    }
    let x = node.operands[0];
    let y = *node.operands.last()?;
    let is_zero_in = |value, mask: &ApInt| mask.is_subset_of(&b.known_bits(value).zero);
    let low_bits = || ApInt::low_mask(bits, wanted.active_bits());
    match node.op {
        And if let Some(mask) = b.splat_constant(y)
            && (wanted.is_subset_of(&mask) || is_zero_in(x, &wanted.and(&mask.not()))) =>
        {
            return Some(x);
        }
        Or | Xor if depth > 0 && is_zero_in(y, wanted) => return Some(x),
        Or | Xor if depth > 0 && is_zero_in(x, wanted) => return Some(y),
        Add | Sub if b.splat_constant(y).is_some_and(|step| !step.intersects(&low_bits())) => return Some(x),
        SExtInReg if wanted.active_bits() <= node.bits() || b.sign_bits(x) > bits - node.bits() => return Some(x),
        AShr if wanted.is_signed_min() || b.sign_bits(x) == bits => return Some(x),
        _ if depth > 0 && !b.has_one_use(value) => return None,
        _ => {}
    }
    // Flags are dropped, since they may not hold for the bits that change.
    let with_operands = |masks: &[Option<ApInt>]| {
        let simpler = |(&operand, mask): (&Val, &Option<ApInt>)| simplify(b, operand, mask.as_ref()?, depth + 1);
        let simplified: smallvec::SmallVec<[_; 3]> = node.operands.iter().zip(masks).map(simpler).collect();
        simplified.iter().any(Option::is_some).then(|| {
            let operands: Values = node
                .operands
                .iter()
                .enumerate()
                .map(|(index, &old)| simplified.get(index).copied().flatten().unwrap_or(old))
                .collect();
            b.value_with(node.op, ty, &operands, node.data.clone())
        })
    };
    match node.op {
        And => with_operands(&[
            Some(b.splat_constant(y).map_or(wanted.clone(), |mask| mask.and(wanted))),
            Some(wanted.clone()),
        ]),
        Or | Xor => with_operands(&[Some(wanted.clone()), Some(wanted.clone())]),
        Add | Sub | Mul => with_operands(&[Some(low_bits()), Some(low_bits())]),
        Select => with_operands(&[None, Some(wanted.clone()), Some(wanted.clone())]),
        Shl => with_operands(&[Some(wanted.lshr(b.shift_amount(y)?))]),
        LShr => with_operands(&[Some(wanted.shl(b.shift_amount(y)?))]),
        AShr => match b.shift_amount(y)? {
            amount if wanted.leading_zeros() >= amount || b.leading_zeros(x) > 0 => Some(b.shift(LShr, x, amount)),
            amount => with_operands(&[Some(wanted.shl(amount).or(&ApInt::signed_min(bits)))]),
        },
        SExtInReg => with_operands(&[Some(ApInt::low_mask(bits, node.bits()))]),
        ZExt | SExt
            if wanted.active_bits() <= x.ty.bits()
                && !ty.is_vector()
                && x.ty.bits() > 1
                && b.env.lowering.is_free_cast(AnyExt, ty, x.ty) =>
        {
            Some(b.cast(AnyExt, x, ty))
        }
        Trunc | AnyExt | ZExt => with_operands(&[Some(wanted.zext_or_trunc(x.ty.bits()))]),
        _ => None,
    }
}
