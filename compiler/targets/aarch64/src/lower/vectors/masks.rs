//! Comparisons, and the masks that they give.

use passlens_codegen::dag::{Builder, Legality, Node, NodeId, Op, Val, Values, Vt};
use passlens_ir::{Flags, FloatPredicate, IntPredicate};

use super::{half, kept};

/// The opposite test is spelt out, so that a select can swap its choices instead.
pub(super) fn compare_integers(b: &Builder, node: &Node) -> Val {
    let (x, y) = (node.operands[0], node.operands[1]);
    match node.int_predicate() {
        IntPredicate::Ne if !b.is_zero(y) => b.not(b.icmp(IntPredicate::Eq, x, y)),
        _ => kept(b, node),
    }
}

pub(super) fn compare_floats(b: &Builder, node: &Node) -> Val {
    use FloatPredicate::*;
    let (x, y) = (node.operands[0], node.operands[1]);
    let test = |predicate| b.fcmp(predicate, x, y);
    let has_no_nans = node.flags.contains(Flags::NNAN);
    match node.float_predicate() {
        Oeq | Ogt | Oge | Olt | Ole => kept(b, node),
        One if has_no_nans => test(Une),
        Ueq if has_no_nans => test(Oeq),
        Ugt if has_no_nans => test(Ogt),
        Uge if has_no_nans => test(Oge),
        Ult if has_no_nans => test(Olt),
        Ule if has_no_nans => test(Ole),
        One => b.or(test(Olt), test(Ogt)),
        Ord if x == y || b.is_zero(y) => b.fcmp(Oeq, x, x),
        Ord => b.or(test(Olt), test(Oge)),
        unordered => b.not(test(unordered.inverse())),
    }
}

fn fits_register(mask: Vt) -> bool {
    mask.bits() == 1 && matches!(mask.lanes(), 2 | 4 | 8 | 16)
}

/// The mask in lanes of all ones.
fn in_register(b: &Builder, mask: Val) -> Val {
    b.cast(Op::SExt, mask, b.register_parts(mask.ty).0)
}

/// Each lane's own bit, within a byte.
fn lane_bits(b: &Builder, ty: Vt) -> Val {
    b.vector_of(ty, |lane| b.int(ty.scalar(), 1 << (lane % 8)))
}

/// A bit cast between a mask and an integer.
pub(super) fn cast(b: &Builder, node: &Node) -> Option<Val> {
    let (ty, x) = (node.ty(), node.operands[0]);
    if x.ty.bits() == 1 && matches!(x.ty.lanes(), 32 | 64) && ty.is_scalar_int() {
        let bits = |side| b.cast(Op::ZExt, b.bitcast(half(b, x, side), Vt::int(ty.bits() / 2)), ty);
        return Some(b.join(bits(0), b.shift(Op::Shl, bits(1), ty.bits() / 2)));
    }
    if fits_register(x.ty) && ty.is_scalar_int() {
        let lanes = in_register(b, x);
        let mut bits = b.and(lanes, lane_bits(b, lanes.ty));
        if x.ty.lanes() == 16 {
            let mask: Vec<_> = (0..16).map(|byte| byte / 2 + byte % 2 * 8).collect();
            bits = b.bitcast(b.shuffle(half(b, bits, 0), half(b, bits, 1), &mask), Vt::I16.vector(8));
        }
        return Some(b.cast(Op::Trunc, b.reduce(Op::Add, bits), ty));
    }
    if !fits_register(ty) || !x.ty.is_scalar_int() {
        return None;
    }
    let (register, word) = (b.register_parts(ty).0, b.cast(Op::AnyExt, x, Vt::I32));
    let copies = match ty.lanes() {
        16 => b.concat(b.splat(Vt::I8.vector(8), word), b.splat(Vt::I8.vector(8), b.shift(Op::LShr, word, 8))),
        _ => b.splat(register, word),
    };
    Some(b.assemble(ty, &[b.compare(IntPredicate::Ne, b.and(copies, lane_bits(b, register)), 0)]))
}

pub(super) fn reduce(b: &Builder, node: &Node) -> Option<Val> {
    let mask = Some(node.operands[0]).filter(|mask| fits_register(mask.ty))?;
    let op = match node.reduction() {
        Op::Or | Op::UMax | Op::SMin => Op::UMax,
        Op::Add | Op::Xor => Op::Add,
        _ => Op::UMin,
    };
    Some(b.resize(Op::AnyExt, b.reduce(op, in_register(b, mask)), node.ty()))
}

/// The root is the cast, since only a node with a vector is offered to these rules.
pub(super) fn test_all_lanes(b: &Builder, id: NodeId, node: &Node) -> Option<Values> {
    let (mask, bits) = (node.operands[0], b.result(id, 0));
    let applies = b.legality == Legality::Nothing && mask.ty.bits() == 1 && mask.ty.lanes().is_power_of_two();
    let user = *b.users(id).first().filter(|_| applies && bits.ty.is_scalar_int() && b.has_one_use(bits))?;
    let test = Some(b.node(user)).filter(|test| test.op == Op::ICmp && test.int_predicate().is_equality())?;
    let op = match test.operands[1] {
        none if b.is_zero(none) => Op::Or,
        all if b.is_all_ones(all) => Op::And,
        _ => return None,
    };
    let found = b.reduce(op, mask);
    let is_opposite = (op == Op::Or) == (test.int_predicate() == IntPredicate::Eq);
    b.also_replace(user, &[b.resize_boolean(if is_opposite { b.invert(found) } else { found }, test.ty())]);
    Some(b.results(id))
}
