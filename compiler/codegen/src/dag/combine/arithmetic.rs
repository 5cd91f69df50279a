//! Integer arithmetic, shifts and casts.

use passlens_ir::{ApInt, Flags};
use smallvec::smallvec;

use super::{Combine, replacement};
use crate::dag::Op::*;
use crate::dag::{Builder, Legality, Node, NodeId, Val, Values};

pub(super) const RULES: &[Combine] = &[
    Combine::new("merge-constants", "(x op a) op b = x op (a op b)", &[Add, Mul, And, Or, Xor], merge_constants),
    Combine::new(
        "constant-last",
        "(x + c) + y = (x + y) + c, where an address can take the constant",
        &[Add],
        constant_last,
    ),
    Combine::new("add-negation", "x + (0 - y) = x - y, and x - (0 - y) = x + y", &[Add, Sub], negation),
    Combine::new("multiply-by-shift", "x * 2^n = x << n, and x * -2^n = 0 - (x << n)", &[Mul], multiply_by_shift),
    Combine::new(
        "merge-shifts",
        "(x << a) << b = x << (a + b), and likewise to the right",
        &[Shl, LShr, AShr],
        merge_shifts,
    ),
    Combine::new(
        "undo-shift",
        "a shift there and back = a mask, or an extension of the sign",
        &[Shl, LShr, AShr],
        undo_shift,
    ),
    Combine::new("rotate", "x << n | y >> (width - n) = a rotation, or a funnel shift", &[Or], rotate),
    Combine::new(
        "extend-truncated",
        "extend (trunc x) = x, extended in place from the narrow width",
        &[ZExt, SExt],
        extend_truncated,
    ),
    Combine::new("extend-non-negative", "sext x = zext x, if x is not negative", &[SExt], extend_non_negative),
    Combine::new(
        "high-product",
        "trunc (extend x * extend y >> width) = the high half of x * y",
        &[Trunc],
        high_product,
    ),
    Combine::new("narrow-operation", "trunc (extend x op y) = x op trunc y", &[Trunc], narrow_operation),
    Combine::new(
        "one-result",
        "an operation with two results, of which only the first is used = the plain operation",
        &[SAddO, UAddO, SSubO, USubO, SMulO, UMulO, UMulLoHi, SMulLoHi],
        one_result,
    ),
    Combine::new(
        "unused-limbs",
        "the high limbs of a sum are not needed for the low ones",
        &[AddParts, SubParts],
        unused_limbs,
    ),
];

fn merge_constants(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let inner = node.operands[0];
    let outer = Some(node.operands[1]).filter(|&outer| b.is_constant(outer))?;
    let (x, constant) = if node.op == Add { b.as_sum(inner) } else { b.as_binary(inner, node.op) }?;
    // Were the first sum needed anyway, this would only keep `x` alive for longer.
    let is_worth = b.is_constant(constant) && (b.has_one_use(inner) || b.op(x) == FrameIndex || b.op(x) == Symbol);
    replacement(is_worth.then(|| b.binary(node.op, x, b.binary(node.op, constant, outer)))?)
}

fn constant_last(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let x = node.operands[0];
    let y = Some(node.operands[1]).filter(|&y| !b.is_constant(y))?;
    let moved = |sum: Val, other| {
        let (term, constant) = b.as_with_constant(sum, Add).filter(|_| b.has_one_use(sum) && !sum.ty.is_vector())?;
        Some(b.with_big(Add, b.add(term, other), constant))
    };
    replacement(moved(x, y).or_else(|| moved(y, x))?)
}

fn negation(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let negated = |value| b.as_binary(value, Sub).filter(|&(zero, _)| b.is_zero(zero)).map(|(_, value)| value);
    let (x, y) = (node.operands[0], node.operands[1]);
    replacement(match node.op {
        Sub => b.add(x, negated(y)?),
        _ => negated(y).map(|y| b.sub(x, y)).or_else(|| Some(b.sub(y, negated(x)?)))?,
    })
}

fn multiply_by_shift(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let x = node.operands[0];
    let factor = b.splat_constant(node.operands[1])?;
    let shifted = |factor: &ApInt| Some(b.shift(Shl, x, factor.exact_log2()?));
    replacement(shifted(&factor).or_else(|| Some(b.neg(shifted(&factor.neg())?)))?)
}

fn merge_shifts(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let (x, first) = b.as_shift(node.operands[0], node.op)?;
    let bits = node.ty().bits();
    let total = first + b.shift_amount(node.operands[1])?;
    replacement(if total < bits || node.op == AShr { b.shift(node.op, x, total.min(bits - 1)) } else { b.int(x.ty, 0) })
}

fn undo_shift(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let inner = node.operands[0];
    let amount = b.shift_amount(node.operands[1])?;
    let bits = node.ty().bits();
    let there = if node.op == Shl {
        b.as_shift(inner, LShr).or_else(|| b.as_shift(inner, AShr))
    } else {
        b.as_shift(inner, Shl)
    };
    let (x, _) = there.filter(|&(_, first)| first == amount && b.has_one_use(inner))?;
    replacement(match node.op {
        Shl if amount < 32 => b.with_big(And, x, ApInt::high_mask(bits, bits - amount)),
        LShr if bits - amount <= 32 => b.extend_in_place(ZExt, x, bits - amount),
        AShr if b.sign_bits(x) > amount || b.legality == Legality::Nothing => b.extend_in_place(SExt, x, bits - amount),
        _ => return None,
    })
}

fn rotate(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let ty = node.ty();
    let bits = i64::from(node.ty().bits());
    let shifts = |left, right| b.as_binary(left, Shl).zip(b.as_binary(right, LShr));
    let ((high, up), (low, down)) =
        shifts(node.operands[0], node.operands[1]).or_else(|| shifts(node.operands[1], node.operands[0]))?;
    let unmasked = |amount| {
        b.as_with_constant(amount, And)
            .filter(|(_, mask)| mask.to_i64() == Some(bits - 1))
            .map_or(amount, |(amount, _)| amount)
    };
    let is_rest = |rest, amount| {
        let is_width =
            |total| b.splat_constant(total).and_then(|total| total.to_i64()).is_some_and(|total| total % bits == 0);
        b.as_binary(unmasked(rest), Sub)
            .is_some_and(|(total, taken)| is_width(total) && unmasked(taken) == unmasked(amount))
    };
    let are_constant =
        b.shift_amount(up).zip(b.shift_amount(down)).is_some_and(|(up, down)| i64::from(up + down) == bits);
    let rotates = high == low && b.is_legal_type(ty) && (b.supports(RotL, ty) || b.supports(RotR, ty));
    replacement(match () {
        _ if rotates && (are_constant || is_rest(down, up)) => b.binary(RotL, high, unmasked(up)),
        _ if rotates && is_rest(up, down) => b.binary(RotR, high, unmasked(down)),
        _ if are_constant && b.supports(FShl, ty) && node.operands.iter().all(|&half| b.has_one_use(half)) => {
            b.value(FShl, ty, &[high, low, up])
        }
        _ => return None,
    })
}

fn extend_truncated(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let narrow = node.operands[0];
    let ty = node.ty();
    let wide =
        b.as_unary(narrow, Trunc).filter(|wide| !ty.is_vector() || wide.ty == ty && b.legality == Legality::Nothing)?;
    let spare = wide.ty.bits() - narrow.ty.bits();
    let is_extended = if node.op == ZExt { b.leading_zeros(wide) >= spare } else { b.sign_bits(wide) > spare };
    replacement(match () {
        _ if is_extended => b.resize(node.op, wide, ty),
        _ if b.legality == Legality::Nothing && (node.op == ZExt || wide.ty == ty) => {
            b.extend_in_place(node.op, b.resize(AnyExt, wide, ty), narrow.ty.bits())
        }
        _ => return None,
    })
}

fn extend_non_negative(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    replacement(
        (b.legality == Legality::Nothing && b.leading_zeros(node.operands[0]) > 0)
            .then(|| b.cast(ZExt, node.operands[0], node.ty()))?,
    )
}

fn high_product(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let ty = node.ty();
    let shifted = node.operands[0];
    let (product, _) =
        b.as_shift(shifted, LShr).or_else(|| b.as_shift(shifted, AShr)).filter(|&(_, amount)| amount == ty.bits())?;
    let (x, y) = b
        .as_binary(product, Mul)
        .filter(|_| b.has_one_use(product) && product.ty.bits() >= 2 * ty.bits() && b.legality == Legality::Nothing)?;
    let narrow = |wide: Val, extension| {
        let is_narrow = || b.cast(extension, b.cast(Trunc, wide, ty), wide.ty) == wide;
        let constant = || (ty.is_vector() && b.is_constant(wide) && is_narrow()).then(|| b.cast(Trunc, wide, ty));
        b.as_unary(wide, extension).filter(|narrow| narrow.ty == ty).or_else(constant)
    };
    let high = |(extension, op)| {
        narrow(x, extension).zip(narrow(y, extension)).filter(|_| b.may_use(op, ty)).map(|(x, y)| b.binary(op, x, y))
    };
    replacement([(SExt, MulHiS), (ZExt, MulHiU)].into_iter().find_map(high)?)
}

fn narrow_operation(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let wide = node.operands[0];
    let ty = node.ty();
    let inner = Some(b.node(wide))
        .filter(|inner| matches!(inner.op, Add | Sub | Mul | And | Or | Xor) && b.has_one_use(wide))?;
    let is_narrow = |&operand: &Val| b.op(operand).is_extension() && b.operand(operand, 0).ty.bits() <= ty.bits();
    let all_narrow = inner.operands.iter().all(|operand| is_narrow(operand) || b.is_constant(*operand));
    let is_worth = b.legality == Legality::Nothing
        && (all_narrow && b.may_use(inner.op, ty)
            || !b.is_legal_type(wide.ty) && b.is_legal_type(ty) && !ty.is_vector());
    let operands = || inner.operands.iter().map(|&operand| b.cast(Trunc, operand, ty)).collect::<Values>();
    is_worth.then(|| b.make(Node::new(inner.op, &[ty], &operands()).with_flags(inner.flags & Flags::DISJOINT)))
}

fn one_result(b: &Builder, id: NodeId, node: &Node) -> Option<Values> {
    let plain = match node.op {
        SAddO | UAddO => Add,
        SSubO | USubO => Sub,
        _ => Mul,
    };
    let is_unused = b.use_count(b.result(id, 1)) == 0 && b.may_use(plain, node.ty());
    is_unused.then(|| smallvec![b.value(plain, node.ty(), &node.operands), b.undef(node.types[1])])
}

fn unused_limbs(b: &Builder, id: NodeId, node: &Node) -> Option<Values> {
    let results = b.results(id);
    let (x, y) = node.operands.split_at(node.types.len());
    let used =
        Some(results.iter().rposition(|&limb| b.use_count(limb) > 0)? + 1).filter(|&used| used < results.len())?;
    let mut limbs = match used {
        1 => smallvec![b.binary(if node.op == AddParts { Add } else { Sub }, x[0], y[0])],
        _ => b.make(node.like(&node.types[..used], &[&x[..used], &y[..used]].concat())),
    };
    limbs.resize(results.len(), b.undef(node.ty()));
    Some(limbs)
}
