//! Builds arithmetic terms. Short sums take one canonical form, since a SAT solver is poor at rearranging them.

use std::ops::{Add, Mul, Neg, Sub};

use passlens_ir::ApInt;
use smallvec::SmallVec;

use super::{Kind, Term};

/// Longer sums are left as they are.
const MAX_ADDENDS: usize = 8;

/// Multiples of terms, plus a number.
struct Sum<'t> {
    addends: SmallVec<[(Term<'t>, ApInt); 4]>,
    constant: ApInt,
}

impl<'t> Sum<'t> {
    fn of(parts: &[(Term<'t>, ApInt)]) -> Option<Self> {
        let mut sum = Self { addends: SmallVec::new(), constant: ApInt::zero(parts[0].1.bits()) };
        let mut work: SmallVec<[_; 4]> = parts.into();
        for _ in 0..8 * MAX_ADDENDS {
            let Some((term, factor)) = work.pop() else {
                sum.addends.retain(|(_, factor)| !factor.is_zero());
                sum.addends.sort_by_key(|(term, _)| term.rank());
                return (sum.addends.len() <= MAX_ADDENDS).then_some(sum);
            };
            match term.kind() {
                Kind::Number(_) => sum.constant = sum.constant.add(&term.value()?.mul(&factor)),
                Kind::Add => work.extend([(term.operand(0), factor.clone()), (term.operand(1), factor)]),
                Kind::Mul if let Some(inner) = term.operand(1).value() => {
                    work.push((term.operand(0), factor.mul(&inner)))
                }
                Kind::Not => work.extend([(term.operand(0), factor.neg()), (term.like(-1), factor)]),
                _ => match sum.addends.iter_mut().find(|(known, _)| *known == term) {
                    Some((_, known)) => *known = known.add(&factor),
                    None => sum.addends.push((term, factor)),
                },
            }
        }
        None
    }

    fn build(self, like: Term<'t>) -> Term<'t> {
        let terms = like.terms;
        if let [(only, factor)] = &self.addends[..]
            && factor.is_all_ones()
            && self.constant.is_all_ones()
        {
            return !*only;
        }
        let multiples = self.addends.into_iter().map(|(term, factor)| {
            if factor.is_one() { term } else { terms.node(Kind::Mul, like.width(), &[term, terms.number(factor)]) }
        });
        let constant = (!self.constant.is_zero()).then(|| terms.number(self.constant));
        multiples
            .chain(constant)
            .reduce(|sum, next| terms.node(Kind::Add, like.width(), &[sum, next]))
            .unwrap_or(like.like(0))
    }
}

impl Add for Term<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let ((a, b), one) = (self.ordered(other), ApInt::one(self.width()));
        match Sum::of(&[(a, one.clone()), (b, one)]) {
            Some(sum) => sum.build(a),
            None if b.is_false() => a,
            None => Self::fold(Kind::Add, a.width(), &[a, b]),
        }
    }
}

impl Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self * self.like(-1)
    }
}

impl Sub for Term<'_> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        if self == other { self.like(0) } else { self + -other }
    }
}

impl Mul for Term<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let (a, b) = self.ordered(other);
        if let Some(factor) = b.value() {
            return Sum::of(&[(a, factor)])
                .map_or_else(|| Self::fold(Kind::Mul, a.width(), &[a, b]), |sum| sum.build(a));
        }
        // A product is its factors in order, times a number.
        let (mut work, mut factors, mut number) = (vec![a, b], Vec::new(), a.like(1));
        while let Some(term) = work.pop() {
            match term.parts::<2>(Kind::Mul) {
                Some(parts) if work.len() + factors.len() < MAX_ADDENDS => work.extend(parts),
                _ if term.is_number() => number = number * term,
                _ => factors.push(term),
            }
        }
        factors.sort_by_key(|factor| factor.rank());
        factors.into_iter().reduce(|product, next| Self::fold(Kind::Mul, a.width(), &[product, next])).unwrap_or(a)
            * number
    }
}

impl Term<'_> {
    pub fn plus(self, number: i64) -> Self {
        self + self.like(number)
    }

    pub fn udiv(self, divisor: Self) -> Self {
        match divisor.value().and_then(|divisor| divisor.exact_log2()) {
            Some(amount) => self.shift(Kind::LShr, self.like(amount.into())),
            None => Self::fold(Kind::UDiv, self.width(), &[self, divisor]),
        }
    }

    pub fn urem(self, divisor: Self) -> Self {
        match divisor.value().and_then(|divisor| divisor.exact_log2()) {
            Some(_) => self & divisor.plus(-1),
            None => Self::fold(Kind::URem, self.width(), &[self, divisor]),
        }
    }

    pub fn negated_if(self, condition: Self) -> Self {
        condition.choose(-self, self)
    }

    pub fn magnitude(self) -> Self {
        self.negated_if(self.sign())
    }

    /// An amount past the width shifts everything out.
    pub fn shift(self, kind: Kind, amount: Self) -> Self {
        let width = self.width();
        match (kind, amount.value().map(|amount| amount.below(width))) {
            (_, None) => Self::fold(kind, width, &[self, amount]),
            (Kind::AShr, Some(None)) => self.sign().spread(width),
            (_, Some(None)) => self.like(0),
            (Kind::Shl, Some(Some(amount))) => self * self.terms.number(ApInt::one_bit(width, amount)),
            (_, Some(Some(amount))) => self.extract(amount, width - amount).resize(width, kind == Kind::AShr),
        }
    }

    /// Whether `self + other` wraps.
    pub fn sum_overflows(self, other: Self, signed: bool) -> Self {
        let ((a, b), sum) = (self.ordered(other), self + other);
        if signed { !b.is_zero() & a.sign().equals(b.sign()) & (sum.sign() ^ a.sign()) } else { (!b).below(a) }
    }

    pub fn difference_overflows(self, other: Self, signed: bool) -> Self {
        if signed { (self.sign() ^ other.sign()) & ((self - other).sign() ^ self.sign()) } else { self.below(other) }
    }

    pub fn product_overflows(self, other: Self, signed: bool) -> Self {
        let ((a, b), width) = (self.ordered(other), self.width());
        match b.value() {
            Some(factor) if factor.is_zero() => a.terms.truth(false),
            Some(factor) if !signed => a.terms.number(ApInt::all_ones(width).udiv(&factor)).below(a),
            Some(factor) if !factor.is_negative() => {
                let bounds = [ApInt::signed_min(width), ApInt::signed_max(width)];
                let [least, greatest] = bounds.map(|bound| a.terms.number(bound.sdiv(&factor)));
                if factor.is_one() { a.terms.truth(false) } else { a.less(least) | greatest.less(a) }
            }
            _ => !(a.resize(2 * width, signed) * b.resize(2 * width, signed)).fits(width, signed),
        }
    }
}
