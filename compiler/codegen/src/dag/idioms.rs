//! Arithmetic that C writes in a wider type so that it cannot overflow, and that vector units do in the lanes themselves.
//! `register` is the type with those narrower lanes.

use passlens_ir::IntPredicate;

use super::{Builder, Dag, Node, NodeId, Op, Val, Vt};

pub fn extension(is_signed: bool) -> Op {
    if is_signed { Op::SExt } else { Op::ZExt }
}

/// What is halved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halving {
    Sum,
    RoundedSum,
    Difference,
}

/// A value between signed bounds, each of which may be missing.
pub struct Clamp {
    pub value: Val,
    least: Option<i64>,
    greatest: Option<i64>,
}

impl Clamp {
    /// Whether each bound is that of `bits` bits. One that the value cannot pass may be missing.
    pub fn saturates(&self, bits: u32, is_signed: bool, [can_be_less, can_be_greater]: [bool; 2]) -> bool {
        let least = if is_signed { -1 << (bits - 1) } else { 0 };
        let is = |bound: Option<i64>, wanted: i64, matters: bool| bound.map_or(!matters, |bound| bound == wanted);
        is(self.least, least, can_be_less) && is(self.greatest, least + (1 << bits) - 1, can_be_greater)
    }
}

impl Dag {
    pub fn as_clamp(&self, value: Val) -> Clamp {
        let mut clamp = Clamp { value, least: None, greatest: None };
        while let op @ (Op::SMin | Op::SMax | Op::UMin) = self.op(clamp.value) {
            let Some((inner, Some(bound))) =
                self.as_with_constant(clamp.value, op).map(|(x, bound)| (x, bound.to_i64()))
            else {
                break;
            };
            let is_positive = || {
                self.leading_zeros(inner) > 0 || self.as_binary(inner, Op::SMax).is_some_and(|it| self.is_zero(it.1))
            };
            let side = if op == Op::SMax { &mut clamp.least } else { &mut clamp.greatest };
            if side.is_some() || op == Op::UMin && !(bound >= 0 && is_positive()) {
                break;
            }
            *side = Some(bound);
            clamp.value = inner;
        }
        clamp
    }
}

impl Builder<'_> {
    /// Both values in `register`'s lanes, if they fit in `bits` bits.
    fn narrowed(&self, (x, y): (Val, Val), register: Vt, bits: u32, is_signed: bool) -> Option<[Val; 2]> {
        let both_fit = self.fits(x, bits, is_signed) && self.fits(y, bits, is_signed);
        both_fit.then(|| [x, y].map(|value| self.resize(extension(is_signed), value, register)))
    }

    /// The same for two whose sum or difference must fit their own type too.
    fn terms(&self, pair: (Val, Val), register: Vt, is_signed: bool) -> Option<[Val; 2]> {
        self.narrowed(pair, register, register.bits().min(pair.0.ty.bits() - 1), is_signed)
    }

    /// The two values whose distance `node` gives, and whether they are signed.
    pub fn as_distance(&self, node: &Node, register: Vt) -> Option<([Val; 2], bool)> {
        let whole =
            |pair: (Val, Val), is_signed| Some((self.narrowed(pair, register, register.bits(), is_signed)?, is_signed));
        Some(match (node.op, node.operands.as_slice()) {
            (Op::Abs, &[difference]) => {
                let pair = self.as_binary(difference, Op::Sub)?;
                // The difference of unsigned values needs a bit for its sign, which `terms` leaves.
                [false, true].into_iter().find_map(|sign| Some((self.terms(pair, register, sign)?, sign)))?
            }
            (Op::Sub, &[larger, smaller]) => {
                let is_signed = self.op(larger) == Op::SMax;
                let (max, min) = if is_signed { (Op::SMax, Op::SMin) } else { (Op::UMax, Op::UMin) };
                let (x, y) = self.as_binary(larger, max)?;
                whole(self.as_binary(smaller, min).filter(|&pair| pair == (x, y) || pair == (y, x))?, is_signed)?
            }
            (Op::Select, &[condition, if_true, if_false]) => {
                use IntPredicate::*;
                let (test, (x, y)) = (self.node_if(condition, Op::ICmp)?, self.as_binary(if_true, Op::Sub)?);
                let predicate = match test.operands[..] {
                    [lhs, rhs] if (lhs, rhs) == (x, y) => test.int_predicate(),
                    [lhs, rhs] if (lhs, rhs) == (y, x) => test.int_predicate().swapped(),
                    _ => return None,
                };
                let applies =
                    matches!(predicate, Sgt | Sge | Ugt | Uge) && self.as_binary(if_false, Op::Sub) == Some((y, x));
                whole(applies.then_some((x, y))?, predicate.is_signed())?
            }
            _ => return None,
        })
    }

    /// The root is the shift, or a truncation of it, after which either kind of shift gives the same.
    pub fn as_halving(&self, id: NodeId, node: &Node, register: Vt) -> Option<(Halving, [Val; 2], bool)> {
        let shifted = if node.op == Op::Trunc { node.operands[0] } else { self.result(id, 0) };
        let (exact, _) =
            self.as_shift(shifted, Op::LShr).or_else(|| self.as_shift(shifted, Op::AShr)).filter(|it| it.1 == 1)?;
        let (op, pair) = (self.as_sum_and_one(exact).map(|pair| (Halving::RoundedSum, pair)))
            .or_else(|| Some((Halving::Sum, self.as_binary(exact, Op::Add)?)))
            .or_else(|| Some((Halving::Difference, self.as_binary(exact, Op::Sub)?)))?;
        let is_right = |is_signed: bool| match node.op {
            Op::Trunc => is_signed || op != Halving::Difference || node.ty().bits() <= register.bits(),
            shift => is_signed == (shift == Op::AShr) && (is_signed || op != Halving::Difference),
        };
        let mut signs = [false, true].into_iter().filter(|&sign| is_right(sign));
        signs.find_map(|sign| Some((op, self.terms(pair, register, sign)?, sign)))
    }

    /// A clamped sum or difference, as one that saturates in `register`.
    pub fn saturating_within(&self, value: Val, register: Vt) -> Option<Val> {
        let (clamp, ty, bits) = (self.as_clamp(value), value.ty, register.bits());
        let sums = [
            (Op::Add, Op::SAddSat, true, [true, true]),
            (Op::Sub, Op::SSubSat, true, [true, true]),
            (Op::Add, Op::UAddSat, false, [false, true]),
            (Op::Sub, Op::USubSat, false, [true, false]),
        ];
        sums.into_iter().find_map(|(op, saturating, is_signed, excesses)| {
            let is_exact = ty.bits() >= bits + 2 && clamp.saturates(bits, is_signed, excesses);
            let [x, y] =
                self.narrowed(self.as_binary(clamp.value, op).filter(|_| is_exact)?, register, bits, is_signed)?;
            Some(self.cast(extension(is_signed), self.binary(saturating, x, y), ty))
        })
    }

    /// The factors of a clamped fixed-point product, and whether it is rounded.
    pub fn as_doubled_product(&self, value: Val, register: Vt) -> Option<([Val; 2], bool)> {
        let (clamp, bits) = (self.as_clamp(value), register.bits());
        let is_exact = value.ty.bits() >= 2 * bits && clamp.saturates(bits, true, [false, true]);
        let (scaled, _) = self.as_shift(clamp.value, Op::AShr).filter(|&(_, by)| by == bits - 1 && is_exact)?;
        let unrounded = self.without_addend(scaled, 1 << (bits - 2));
        let factors = self.as_binary(unrounded.unwrap_or(scaled), Op::Mul)?;
        Some((self.narrowed(factors, register, bits, true)?, unrounded.is_some()))
    }

    /// What is left of a clamp around one of those, or a plain minimum of extended values, done in `register`.
    pub fn extreme_within(&self, node: &Node, register: Vt) -> Option<Val> {
        let (ty, bits) = (node.ty(), register.bits());
        let (pair, is_signed) = ((node.operands[0], node.operands[1]), node.op != Op::UMin);
        if let Some([x, y]) = self.narrowed(pair, register, bits, false) {
            return Some(self.cast(
                Op::ZExt,
                self.binary(if node.op == Op::SMax { Op::UMax } else { Op::UMin }, x, y),
                ty,
            ));
        }
        let [x, y] = self.narrowed(is_signed.then_some(pair)?, register, bits, true)?;
        Some(self.cast(Op::SExt, self.binary(node.op, x, y), ty))
    }
}
