//! The least and greatest value of an expression, read as signed and as unsigned.

use passlens_ir::{ApInt, Block, IntPredicate, Op, Value};
use smallvec::SmallVec;

use super::facts::{Fact, MAX_RELEVANT_FACTS};
use super::{Expr, Kind, Scev};
use crate::analysis::Query;
use crate::analysis::range::Range;

/// Whole numbers, both ends included. Nothing wraps here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    pub fn point(value: i128) -> Self {
        Self::new(value, value)
    }

    /// All that a type can hold.
    pub fn of_type(bits: u32, signed: bool) -> Self {
        let low = if signed { -(1 << (bits - 1)) } else { 0 };
        Self::new(low, low + (1 << bits) - 1)
    }

    /// The number that a constant stands for.
    pub fn read(bits: u32, signed: bool, value: i64) -> i128 {
        Self::point(value.into()).wrapped(bits, signed).low
    }

    pub fn plus(self, other: Self) -> Self {
        Self::new(self.low.saturating_add(other.low), self.high.saturating_add(other.high))
    }

    pub fn negated(self) -> Self {
        Self::new(self.high.saturating_neg(), self.low.saturating_neg())
    }

    /// Exact, or else far wider than any type.
    pub fn times(self, other: Self) -> Self {
        const HUGE: i128 = 1 << 100;
        let corners = [(self.low, other.low), (self.low, other.high), (self.high, other.low), (self.high, other.high)];
        let corners = corners.map(|(a, b)| a.saturating_mul(b));
        if corners.iter().any(|corner| !(-HUGE..HUGE).contains(corner)) {
            return Self::new(-HUGE, HUGE);
        }
        corners.into_iter().map(Self::point).fold(Self::point(corners[0]), Self::union)
    }

    pub fn union(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// Two that do not meet describe code that never runs, where either will do.
    pub fn intersection(self, other: Self) -> Self {
        let both = Self::new(self.low.max(other.low), self.high.min(other.high));
        if both.low <= both.high { both } else { self }
    }

    pub fn fits(self, bits: u32, signed: bool) -> bool {
        let all = Self::of_type(bits, signed);
        all.low <= self.low && self.high <= all.high
    }

    fn wrapped(self, bits: u32, signed: bool) -> Self {
        let all = Self::of_type(bits, signed);
        let shift = (self.low - all.low) >> bits << bits;
        Some(self.plus(Self::point(-shift))).filter(|moved| moved.high <= all.high).unwrap_or(all)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    bits: u32,
    pub unsigned: Interval,
    pub signed: Interval,
}

impl Bounds {
    pub fn full(bits: u32) -> Self {
        Self { bits, unsigned: Interval::of_type(bits, false), signed: Interval::of_type(bits, true) }
    }

    /// What the numbers become in a type of this width.
    pub fn wrapping(bits: u32, numbers: Interval) -> Self {
        Self { bits, unsigned: numbers.wrapped(bits, false), signed: numbers.wrapped(bits, true) }
    }

    /// Computes with each of the two readings, and keeps what both say.
    fn from_both(bits: u32, compute: impl Fn(bool) -> Interval) -> Self {
        Self::wrapping(bits, compute(false)).intersection(Self::wrapping(bits, compute(true)))
    }

    pub fn read(self, signed: bool) -> Interval {
        if signed { self.signed } else { self.unsigned }
    }

    pub fn is_non_negative(self) -> bool {
        self.signed.low >= 0
    }

    pub fn intersection(self, other: Self) -> Self {
        let (unsigned, signed) = (self.unsigned.intersection(other.unsigned), self.signed.intersection(other.signed));
        Self {
            bits: self.bits,
            unsigned: unsigned.intersection(signed.wrapped(self.bits, false)),
            signed: signed.intersection(unsigned.wrapped(self.bits, true)),
        }
    }

    pub fn union(self, other: Self) -> Self {
        Self { bits: self.bits, unsigned: self.unsigned.union(other.unsigned), signed: self.signed.union(other.signed) }
    }

    fn plus(self, other: Self) -> Self {
        Self::from_both(self.bits, |signed| self.read(signed).plus(other.read(signed)))
    }

    fn shifted(self, by: i128) -> Self {
        Self::from_both(self.bits, |signed| self.read(signed).plus(Interval::point(by)))
    }

    /// Narrowed to the values that stand in this relation to some value of `other`.
    fn satisfying(self, predicate: IntPredicate, other: Self) -> Self {
        let gap = i128::from(!predicate.holds_when_equal());
        let narrow = |signed| {
            let (own, other) = (self.read(signed), other.read(signed));
            let excludes = |end| i128::from(other == Interval::point(end));
            own.intersection(match predicate {
                IntPredicate::Eq => other,
                IntPredicate::Ne => Interval::new(own.low + excludes(own.low), own.high - excludes(own.high)),
                _ if predicate.is_signed() != signed => own,
                _ if predicate.is_less() => Interval::new(own.low, other.high - gap),
                _ => Interval::new(other.low + gap, own.high),
            })
        };
        Self::from_both(self.bits, narrow)
    }
}

impl Scev<'_> {
    /// Wherever the expression can be computed.
    pub fn bounds(self, expr: Expr) -> Bounds {
        let nothing = || Bounds::full(self.bits(expr));
        self.remember(&self.tables.bounds, expr, nothing, || Some(self.bounds_of_parts(expr, &[])))
    }

    /// With the help of the branches that lead to `block`.
    pub fn bounds_at(self, expr: Expr, block: Block) -> Bounds {
        self.bounds_given(expr, &self.facts_at(block))
    }

    pub(super) fn bounds_given(self, expr: Expr, facts: &[Fact]) -> Bounds {
        if facts.is_empty() || self.as_const(expr).is_some() {
            return self.bounds(expr);
        }
        self.narrow(expr, self.bounds_of_parts(expr, facts), facts, &|other| self.bounds_from_constants(other, facts))
    }

    /// One step of a chain such as `i < n` and `n < 100`.
    fn bounds_from_constants(self, expr: Expr, facts: &[Fact]) -> Bounds {
        if self.as_const(expr).is_some() {
            return self.bounds(expr);
        }
        let own = match *self.kind(expr) {
            Kind::Cast(op @ (Op::ZExt | Op::SExt), inner) => {
                Bounds::wrapping(self.bits(expr), self.bounds_from_constants(inner, facts).read(op == Op::SExt))
            }
            _ => self.bounds(expr),
        };
        self.narrow(expr, own, facts, &|other| self.bounds(other))
    }

    /// Applies the facts that are about `expr`, or about something a constant away from it.
    pub(super) fn narrow(self, expr: Expr, mut bounds: Bounds, facts: &[Fact], of: &dyn Fn(Expr) -> Bounds) -> Bounds {
        let (core, offset) = self.split_offset(expr);
        let both_ways = facts.iter().flat_map(|fact| [*fact, fact.swapped()]);
        let relevant = both_ways.filter(|fact| self.split_offset(fact.lhs).0 == core);
        let nearest: SmallVec<[Fact; MAX_RELEVANT_FACTS]> = relevant.take(MAX_RELEVANT_FACTS).collect();
        // The farthest come first: `x != 0` only helps once `x >= 0` is known.
        for fact in nearest.iter().rev() {
            let distance = i128::from(self.split_offset(fact.lhs).1) - i128::from(offset);
            let narrowed = bounds.shifted(distance).satisfying(fact.predicate, of(fact.rhs));
            bounds = bounds.intersection(narrowed.shifted(-distance));
        }
        bounds
    }

    fn bounds_of_parts(self, expr: Expr, facts: &[Fact]) -> Bounds {
        let bits = self.bits(expr);
        let of = |operand| self.bounds_given(operand, facts);
        let constant = |value: i64| Bounds::wrapping(bits, Interval::point(value.into()));
        match *self.kind(expr) {
            Kind::Const(value) => constant(value),
            Kind::Unknown(_) | Kind::Rec(_) if !facts.is_empty() => self.bounds(expr),
            Kind::Unknown(value) => self.bounds_of_unknown(value, bits),
            Kind::Rec(_) => self.course(expr).bounds,
            Kind::Sum(offset, ref terms) => terms.iter().fold(constant(offset), |total, &(term, times)| {
                let term = of(term);
                total.plus(Bounds::from_both(bits, |signed| term.read(signed).times(Interval::point(times.into()))))
            }),
            Kind::Product(a, b) => {
                let (a, b) = (of(a), of(b));
                Bounds::from_both(bits, |signed| a.read(signed).times(b.read(signed)))
            }
            Kind::Quotient(operand, by) => {
                let Interval { low, high } = of(operand).unsigned;
                Bounds::wrapping(bits, Interval::new(low / i128::from(by), high / i128::from(by)))
            }
            Kind::Cast(Op::Trunc, operand) => {
                let operand = of(operand);
                Bounds::from_both(bits, |signed| operand.read(signed))
            }
            Kind::Cast(op, operand) => Bounds::wrapping(bits, of(operand).read(op == Op::SExt)),
            Kind::Extreme(predicate, a, b) => {
                let (a, b) = (of(a).read(predicate.is_signed()), of(b).read(predicate.is_signed()));
                let pick = if predicate.is_less() { i128::min } else { i128::max };
                Bounds::wrapping(bits, Interval::new(pick(a.low, b.low), pick(a.high, b.high)))
            }
        }
    }

    fn bounds_of_unknown(self, value: Value, bits: u32) -> Bounds {
        let query = Query::new(self.module, self.function, self.body);
        if !query.ctx.is_int(query.ty(value)) {
            return Bounds::full(bits);
        }
        let ranges = [query.range(value), Range::of_known_bits(&query.known_bits(value), false)];
        let read = |range: &Range, signed| {
            let number = |end: ApInt| Interval::read(bits, signed, end.low_u64() as i64);
            Interval::new(number(range.min(signed)), number(range.max(signed)))
        };
        Bounds::from_both(bits, |signed| read(&ranges[0], signed).intersection(read(&ranges[1], signed)))
    }
}
