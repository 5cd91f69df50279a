//! The integer instructions and intrinsics. Each gives its bits, and when they are poison.

use passlens_ir::{ApInt, Flags, IntPredicate, Intrinsic, Op};

use super::value::Scalar;
use crate::interpret::arithmetic_of;
use crate::solver::{Kind, Term};

fn least(like: Term<'_>) -> Term<'_> {
    like.terms.number(ApInt::signed_min(like.width()))
}

pub fn division_is_undefined<'t>(op: Op, dividend: Scalar<'t>, divisor: Scalar<'t>) -> Term<'t> {
    let is_signed = dividend.bits.terms.truth(matches!(op, Op::SDiv | Op::SRem));
    let may_be_least = dividend.poison | dividend.bits.equals(least(dividend.bits));
    divisor.poison | divisor.bits.is_zero() | is_signed & may_be_least & (!divisor.bits).is_zero()
}

pub fn overflows<'t>(op: Op, signed: bool, a: Term<'t>, b: Term<'t>) -> Term<'t> {
    match op {
        Op::Add => a.sum_overflows(b, signed),
        Op::Sub => a.difference_overflows(b, signed),
        Op::Mul => a.product_overflows(b, signed),
        _ => !a.shift(Kind::Shl, b).shift(if signed { Kind::AShr } else { Kind::LShr }, b).equals(a),
    }
}

fn overshoots(amount: Term<'_>) -> Term<'_> {
    amount.like(i64::from(amount.width()) - 1).below(amount)
}

pub fn binary<'t>(op: Op, flags: Flags, a: Term<'t>, b: Term<'t>) -> (Term<'t>, Term<'t>) {
    let result = match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::UDiv => a.udiv(b),
        Op::URem => a.urem(b),
        Op::SDiv => a.magnitude().udiv(b.magnitude()).negated_if(a.sign() ^ b.sign()),
        Op::SRem => a.magnitude().urem(b.magnitude()).negated_if(a.sign()),
        Op::Shl => a.shift(Kind::Shl, b),
        Op::LShr => a.shift(Kind::LShr, b),
        Op::AShr => a.shift(Kind::AShr, b),
        Op::And => a & b,
        Op::Or => a | b,
        _ => a ^ b,
    };
    let is_inexact = || match op {
        Op::UDiv => !a.urem(b).is_zero(),
        Op::SDiv => !a.magnitude().urem(b.magnitude()).is_zero(),
        _ => !result.shift(Kind::Shl, b).equals(a),
    };
    let conditions = [
        op.is_shift().then(|| overshoots(b)),
        flags.contains(Flags::NUW).then(|| overflows(op, false, a, b)),
        flags.contains(Flags::NSW).then(|| overflows(op, true, a, b)),
        flags.contains(Flags::EXACT).then(is_inexact),
        flags.contains(Flags::DISJOINT).then(|| !(a & b).is_zero()),
    ];
    (result, a.terms.any(conditions.into_iter().flatten()))
}

pub fn compare<'t>(predicate: IntPredicate, a: Term<'t>, b: Term<'t>) -> Term<'t> {
    let less = |a: Term<'t>, b| if predicate.is_signed() { a.less(b) } else { a.below(b) };
    match predicate.outcomes() {
        1 => a.equals(b),
        2 => less(b, a),
        3 => !less(a, b),
        4 => less(a, b),
        5 => !less(b, a),
        _ => !a.equals(b),
    }
}

fn bits(value: Term<'_>) -> impl DoubleEndedIterator<Item = Term<'_>> + ExactSizeIterator {
    (0..value.width()).map(move |index| value.bit(index))
}

/// Counts in as few bits as will do, and widens the count.
fn count<'t>(value: Term<'t>, count: impl FnOnce(Term<'t>) -> Term<'t>) -> Term<'t> {
    count(value.terms.int(value.width().ilog2() + 1, value.width().into())).resize(value.width(), false)
}

pub fn trailing_zeros(value: Term<'_>) -> Term<'_> {
    count(value, |all| {
        bits(value).enumerate().rfold(all, |rest, (index, bit)| bit.choose(all.like(index as i64), rest))
    })
}

/// One lane of an intrinsic whose result has `width` bits, or one step of a reduction.
pub fn intrinsic<'t>(intrinsic: Intrinsic, args: &[Term<'t>], width: u32) -> Option<(Term<'t>, Term<'t>)> {
    use Intrinsic::*;
    let (a, b, terms) = (args[0], args[args.len().min(2) - 1], args[0].terms);
    let mut is_poison = terms.truth(false);
    let result = match intrinsic {
        Abs => {
            is_poison = b & a.equals(least(a));
            a.magnitude()
        }
        Ctlz | Cttz => {
            is_poison = b & a.is_zero();
            trailing_zeros(if intrinsic == Ctlz { Term::join(bits(a).rev()) } else { a })
        }
        CtPop => count(a, |all| bits(a).fold(all.like(0), |sum, bit| sum + bit.resize(all.width(), false))),
        BSwap => Term::join((0..width / 8).rev().map(|byte| a.extract(8 * byte, 8))),
        BitReverse => Term::join(bits(a).rev()),
        SMax | ReduceSMax => a.less(b).choose(b, a),
        SMin | ReduceSMin => a.less(b).choose(a, b),
        UMax | ReduceUMax => a.below(b).choose(b, a),
        UMin | ReduceUMin => a.below(b).choose(a, b),
        ReduceAdd => a + b,
        ReduceMul => a * b,
        ReduceAnd => a & b,
        ReduceOr => a | b,
        ReduceXor => a ^ b,
        SCmp | UCmp => {
            let is_less = if intrinsic == SCmp { a.less(b) } else { a.below(b) };
            is_less.choose(terms.int(width, -1), (!a.equals(b)).resize(width, false))
        }
        FShl | FShr => {
            let amount = args[2].urem(a.like(width.into())).resize(2 * width, false);
            let (kind, start) = if intrinsic == FShl { (Kind::Shl, width) } else { (Kind::LShr, 0) };
            a.concat(b).shift(kind, amount).extract(start, width)
        }
        SAddSat | UAddSat | SSubSat | USubSat | SShlSat | UShlSat => {
            let (op, signed) = arithmetic_of(intrinsic);
            let bound =
                if signed { a.sign().choose(least(a), !least(a)) } else { a.like(if op == Op::Sub { 0 } else { -1 }) };
            let wrapped;
            (wrapped, is_poison) = binary(op, Flags::empty(), a, b);
            overflows(op, signed, a, b).choose(bound, wrapped)
        }
        _ => return None,
    };
    Some((result, is_poison))
}
