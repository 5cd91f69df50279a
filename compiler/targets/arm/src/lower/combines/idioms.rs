//! Arithmetic that C writes in a wider type so that it cannot overflow, and that MVE does in the lanes themselves.

use passlens_codegen::dag::{Builder, Node, NodeId, Op, Val, Values, Vt, replacement};
use passlens_ir::IntPredicate;

use super::{container, extension};
use crate::instructions::{Lanes, Mve};

/// Both values in `register`'s lanes, if they fit in `bits` bits.
fn narrowed(b: &Builder, (x, y): (Val, Val), register: Vt, bits: u32, is_signed: bool) -> Option<[Val; 2]> {
    let both_fit = b.fits(x, bits, is_signed) && b.fits(y, bits, is_signed);
    both_fit.then(|| [x, y].map(|value| b.resize(extension(is_signed), value, register)))
}

/// The same for two whose sum or difference must fit their own type too.
fn terms(b: &Builder, pair: (Val, Val), register: Vt, is_signed: bool) -> Option<[Val; 2]> {
    narrowed(b, pair, register, register.bits().min(pair.0.ty.bits() - 1), is_signed)
}

fn apply(b: &Builder, op: Mve, [x, y]: [Val; 2], is_signed: bool) -> Val {
    let lanes = b.immediate(Lanes::with_sign(is_signed).of(x.ty.bits()));
    let (x, y) = if op != Mve::Vhsub && b.splat_value(x).is_some() { (y, x) } else { (x, y) };
    match op.with_scalar().zip(b.splat_value(y)) {
        Some((twin, scalar)) => b.machine(twin, x.ty, &[x, b.resize(Op::AnyExt, scalar, Vt::I32), lanes]),
        None => b.machine(op, x.ty, &[x, y, lanes]),
    }
}

fn register_for_integers(b: &Builder, ty: Vt) -> Option<Vt> {
    container(b, ty).filter(|_| ty.is_int() && ty.bits() >= 8)
}

pub fn distance(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let (ty, register) = (node.ty(), register_for_integers(b, node.ty())?);
    let whole =
        |pair: (Val, Val), is_signed| Some((narrowed(b, pair, register, register.bits(), is_signed)?, is_signed));
    let (inputs, is_signed) = match (node.op, node.operands.as_slice()) {
        (Op::Abs, &[difference]) => {
            let pair = b.as_binary(difference, Op::Sub)?;
            // The difference of unsigned values needs a bit for its sign, which `terms` leaves.
            [false, true].into_iter().find_map(|sign| Some((terms(b, pair, register, sign)?, sign)))?
        }
        (Op::Sub, &[larger, smaller]) => {
            let is_signed = b.op(larger) == Op::SMax;
            let (max, min) = if is_signed { (Op::SMax, Op::SMin) } else { (Op::UMax, Op::UMin) };
            let (x, y) = b.as_binary(larger, max)?;
            whole(b.as_binary(smaller, min).filter(|&pair| pair == (x, y) || pair == (y, x))?, is_signed)?
        }
        (Op::Select, &[condition, if_true, if_false]) => {
            use IntPredicate::*;
            let (test, (x, y)) = (b.node_if(condition, Op::ICmp)?, b.as_binary(if_true, Op::Sub)?);
            let predicate = match test.operands[..] {
                [lhs, rhs] if (lhs, rhs) == (x, y) => test.int_predicate(),
                [lhs, rhs] if (lhs, rhs) == (y, x) => test.int_predicate().swapped(),
                _ => return None,
            };
            let applies = matches!(predicate, Sgt | Sge | Ugt | Uge) && b.as_binary(if_false, Op::Sub) == Some((y, x));
            whole(applies.then_some((x, y))?, predicate.is_signed())?
        }
        _ => return None,
    };
    replacement(b.resize(Op::ZExt, apply(b, Mve::Vabd, inputs, is_signed), ty))
}

/// The root is the shift, or a truncation of it, after which either kind of shift gives the same.
pub fn halve(b: &Builder, id: NodeId, node: &Node) -> Option<Values> {
    let shifted = if node.op == Op::Trunc { node.operands[0] } else { b.result(id, 0) };
    let register = register_for_integers(b, shifted.ty)?;
    let (exact, _) = b.as_shift(shifted, Op::LShr).or_else(|| b.as_shift(shifted, Op::AShr)).filter(|it| it.1 == 1)?;
    let (op, pair) = (b.as_sum_and_one(exact).map(|pair| (Mve::Vrhadd, pair)))
        .or_else(|| Some((Mve::Vhadd, b.as_binary(exact, Op::Add)?)))
        .or_else(|| Some((Mve::Vhsub, b.as_binary(exact, Op::Sub)?)))?;
    let is_right = |is_signed: bool| match node.op {
        Op::Trunc => is_signed || op != Mve::Vhsub || node.ty().bits() <= register.bits(),
        shift => is_signed == (shift == Op::AShr) && (is_signed || op != Mve::Vhsub),
    };
    let mut signs = [false, true].into_iter().filter(|&sign| is_right(sign));
    let (inputs, is_signed) = signs.find_map(|sign| Some((terms(b, pair, register, sign)?, sign)))?;
    replacement(b.resize(extension(is_signed), apply(b, op, inputs, is_signed), node.ty()))
}

/// A value between signed bounds, each of which may be missing.
struct Clamp {
    value: Val,
    least: Option<i64>,
    greatest: Option<i64>,
}

fn as_clamp(b: &Builder, value: Val) -> Clamp {
    let mut clamp = Clamp { value, least: None, greatest: None };
    while let op @ (Op::SMin | Op::SMax | Op::UMin) = b.op(clamp.value) {
        let Some((inner, Some(bound))) = b.as_with_constant(clamp.value, op).map(|(x, bound)| (x, bound.to_i64()))
        else {
            break;
        };
        let is_positive =
            || b.leading_zeros(inner) > 0 || b.as_binary(inner, Op::SMax).is_some_and(|it| b.is_zero(it.1));
        let side = if op == Op::SMax { &mut clamp.least } else { &mut clamp.greatest };
        if side.is_some() || op == Op::UMin && !(bound >= 0 && is_positive()) {
            break;
        }
        *side = Some(bound);
        clamp.value = inner;
    }
    clamp
}

impl Clamp {
    /// Whether each bound is that of `bits` bits. One that the value cannot pass may be missing.
    fn saturates(&self, bits: u32, is_signed: bool, [can_be_less, can_be_greater]: [bool; 2]) -> bool {
        let least = if is_signed { -1 << (bits - 1) } else { 0 };
        let is = |bound: Option<i64>, wanted: i64, matters: bool| bound.map_or(!matters, |bound| bound == wanted);
        is(self.least, least, can_be_less) && is(self.greatest, least + (1 << bits) - 1, can_be_greater)
    }
}

pub fn saturate(b: &Builder, id: NodeId, node: &Node) -> Option<Values> {
    let ty = node.ty();
    let register = container(b, ty).filter(|register| ty.bits() > register.bits())?;
    let (clamp, bits) = (as_clamp(b, b.result(id, 0)), register.bits());
    let sums = [
        (Op::Add, Op::SAddSat, true, [true, true]),
        (Op::Sub, Op::SSubSat, true, [true, true]),
        (Op::Add, Op::UAddSat, false, [false, true]),
        (Op::Sub, Op::USubSat, false, [true, false]),
    ];
    let sum = sums.into_iter().find_map(|(op, saturating, is_signed, excesses)| {
        let is_exact = ty.bits() >= bits + 2 && clamp.saturates(bits, is_signed, excesses);
        let [x, y] = narrowed(b, b.as_binary(clamp.value, op).filter(|_| is_exact)?, register, bits, is_signed)?;
        Some(b.cast(extension(is_signed), b.binary(saturating, x, y), ty))
    });
    let doubled_product = || {
        let is_exact = ty.bits() >= 2 * bits && clamp.saturates(bits, true, [false, true]);
        let (scaled, _) = b.as_shift(clamp.value, Op::AShr).filter(|&(_, by)| by == bits - 1 && is_exact)?;
        let (op, product) =
            b.without_addend(scaled, 1 << (bits - 2)).map_or((Mve::Vqdmulh, scaled), |it| (Mve::Vqrdmulh, it));
        let factors = narrowed(b, b.as_binary(product, Op::Mul)?, register, bits, true)?;
        Some(b.cast(Op::SExt, apply(b, op, factors, true), ty))
    };
    // What is left of a clamp around one of those, or a plain minimum of extended values.
    let within_lanes = || {
        let (pair, is_signed) = ((node.operands[0], node.operands[1]), node.op != Op::UMin);
        if let Some([x, y]) = narrowed(b, pair, register, bits, false) {
            return Some(b.cast(Op::ZExt, b.binary(if node.op == Op::SMax { Op::UMax } else { Op::UMin }, x, y), ty));
        }
        let [x, y] = narrowed(b, is_signed.then_some(pair)?, register, bits, true)?;
        Some(b.cast(Op::SExt, b.binary(node.op, x, y), ty))
    };
    replacement(sum.or_else(doubled_product).or_else(within_lanes)?)
}

pub fn narrow_saturating(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let (wide, bits) = (node.operands[0], node.ty().bits());
    container(b, wide.ty).filter(|&register| register == wide.ty && register.bits() == 2 * bits && bits >= 8)?;
    let clamp = as_clamp(b, wide);
    let (op, shifting) = match () {
        _ if clamp.saturates(bits, true, [true; 2]) => (Mve::Vqmovnb, Mve::Vqshrnb),
        _ if clamp.saturates(bits, false, [true; 2]) => (Mve::Vqmovunb, Mve::Vqshrunb),
        _ => return None,
    };
    let lanes = b.immediate(Lanes::Signed.of(2 * bits));
    let narrow = match b.as_shift(clamp.value, Op::AShr).filter(|&(_, by)| (1..=bits).contains(&by)) {
        Some((x, by)) => b.machine(shifting, wide.ty, &[x, b.immediate(by.into()), lanes]),
        None => b.machine(op, wide.ty, &[clamp.value, lanes]),
    };
    replacement(b.cast(Op::Trunc, narrow, node.ty()))
}
