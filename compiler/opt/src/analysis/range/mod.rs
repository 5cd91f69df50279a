//! Intervals of integers that may wrap around. This file is the set operations.

mod transfer;
mod values;

use passlens_ir::{ApInt, IntPredicate, Order};
use smallvec::{SmallVec, smallvec};

use super::known_bits::KnownBits;

/// The values from `first` up to and including `last`, passing from all ones to zero if need be.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    first: ApInt,
    last: ApInt,
    empty: bool,
}

/// Inclusive intervals that do not wrap.
type Pieces = SmallVec<[(ApInt, ApInt); 4]>;

/// Making.
impl Range {
    pub fn full(bits: u32) -> Self {
        Self { first: ApInt::zero(bits), last: ApInt::all_ones(bits), empty: false }
    }

    pub fn empty(bits: u32) -> Self {
        Self { empty: true, ..Self::full(bits) }
    }

    pub fn single(value: ApInt) -> Self {
        Self { first: value.clone(), last: value, empty: false }
    }

    pub fn inclusive(first: ApInt, last: ApInt) -> Self {
        if last.add_i64(1) == first { Self::full(first.bits()) } else { Self { first, last, empty: false } }
    }

    /// Up to but not including `end`, as in a `range` attribute. Full if the two are equal.
    pub fn new(start: ApInt, end: ApInt) -> Self {
        Self::inclusive(start, end.add_i64(-1))
    }

    pub fn of_known_bits(known: &KnownBits, signed: bool) -> Self {
        match signed {
            _ if known.has_conflict() => Self::full(known.bits()),
            true => Self::inclusive(known.smin(), known.smax()),
            false => Self::inclusive(known.umin(), known.umax()),
        }
    }

    /// Exactly the `x` for which `x predicate bound` holds.
    pub fn satisfying(predicate: IntPredicate, bound: &ApInt) -> Self {
        let least = if predicate.is_signed() { ApInt::signed_min(bound.bits()) } else { ApInt::zero(bound.bits()) };
        match predicate {
            IntPredicate::Eq => Self::single(bound.clone()),
            _ if !predicate.holds_when_equal() => Self::satisfying(predicate.inverse(), bound).inverse(),
            _ if predicate.is_less() => Self::inclusive(least, bound.clone()),
            _ => Self::new(bound.clone(), least),
        }
    }

    /// The `x` for which `x predicate y` holds with some `y` of `other`.
    pub fn allowed(predicate: IntPredicate, other: &Self) -> Self {
        let signed = predicate.is_signed();
        match predicate {
            _ if other.empty => other.clone(),
            IntPredicate::Eq => other.clone(),
            IntPredicate::Ne if other.as_single().is_some() => other.inverse(),
            IntPredicate::Ne => Self::full(other.bits()),
            _ if predicate.is_less() => Self::satisfying(predicate, &other.max(signed)),
            _ => Self::satisfying(predicate, &other.min(signed)),
        }
    }

    /// The `x` for which `x predicate y` holds with every `y` of `other`.
    pub fn guaranteed(predicate: IntPredicate, other: &Self) -> Self {
        Self::allowed(predicate.inverse(), other).inverse()
    }
}

/// Asking. The bounds of an empty range are those of a full one.
impl Range {
    pub fn bits(&self) -> u32 {
        self.first.bits()
    }

    pub fn first(&self) -> &ApInt {
        &self.first
    }

    pub fn last(&self) -> &ApInt {
        &self.last
    }

    /// One past the last value.
    pub fn end(&self) -> ApInt {
        self.last.add_i64(1)
    }

    /// One less than the number of values.
    pub fn span(&self) -> ApInt {
        self.last.sub(&self.first)
    }

    pub fn is_empty(&self) -> bool {
        self.empty
    }

    pub fn is_full(&self) -> bool {
        !self.empty && self.first.is_zero() && self.last.is_all_ones()
    }

    pub fn as_single(&self) -> Option<&ApInt> {
        (!self.empty && self.first == self.last).then_some(&self.first)
    }

    pub fn contains(&self, value: &ApInt) -> bool {
        !self.empty && value.sub(&self.first).ule(&self.span())
    }

    pub fn is_subset_of(&self, other: &Self) -> bool {
        if self.empty || other.empty || other.is_full() {
            return self.empty || !other.empty;
        }
        let last = self.last.sub(&other.first);
        self.first.sub(&other.first).ule(&last) && last.ule(&other.span())
    }

    pub fn intersects(&self, other: &Self) -> bool {
        !self.empty && !other.empty && (self.contains(&other.first) || other.contains(&self.first))
    }

    /// Whether it passes from the greatest number to the least.
    pub fn wraps(&self, signed: bool) -> bool {
        if signed { self.first.sgt(&self.last) || self.first == self.end() } else { self.first.ugt(&self.last) }
    }

    pub fn min(&self, signed: bool) -> ApInt {
        match (self.wraps(signed), signed) {
            (false, _) => self.first.clone(),
            (true, true) => ApInt::signed_min(self.bits()),
            (true, false) => ApInt::zero(self.bits()),
        }
    }

    pub fn max(&self, signed: bool) -> ApInt {
        if self.wraps(signed) { self.min(signed).not() } else { self.last.clone() }
    }

    pub fn umin(&self) -> ApInt {
        self.min(false)
    }

    pub fn umax(&self) -> ApInt {
        self.max(false)
    }

    pub fn smin(&self) -> ApInt {
        self.min(true)
    }

    pub fn smax(&self) -> ApInt {
        self.max(true)
    }

    pub fn is_non_negative(&self) -> bool {
        !self.umax().is_negative()
    }

    pub fn is_negative(&self) -> bool {
        self.umin().is_negative()
    }

    pub fn known_bits(&self) -> KnownBits {
        KnownBits::between(&self.umin(), &self.umax())
    }

    /// The outcome, if it is the same for every pair of values.
    pub fn compare(&self, predicate: IntPredicate, other: &Self) -> Option<bool> {
        [true, false].into_iter().find(|&outcome| {
            !self.intersects(&Self::allowed(if outcome { predicate.inverse() } else { predicate }, other))
        })
    }

    /// A predicate and a bound that hold for exactly these values, in canonical form.
    pub fn as_comparison(&self) -> Option<(IntPredicate, ApInt)> {
        let end = self.end();
        let before = self.first.add_i64(-1);
        Some(match () {
            () if self.empty || self.is_full() => return None,
            () if self.first == self.last => (IntPredicate::Eq, self.first.clone()),
            () if end == before => (IntPredicate::Ne, end),
            () if self.first.is_signed_min() => (IntPredicate::Slt, end),
            () if self.last.is_signed_max() => (IntPredicate::Sgt, before),
            () if self.first.is_zero() => (IntPredicate::Ult, end),
            () if end.is_zero() => (IntPredicate::Ugt, before),
            () => return None,
        })
    }
}

/// Set operations.
impl Range {
    pub fn inverse(&self) -> Self {
        match self.empty {
            true => Self::full(self.bits()),
            false if self.is_full() => Self::empty(self.bits()),
            false => Self::new(self.end(), self.first.clone()),
        }
    }

    /// Every value plus `amount`.
    pub fn offset(&self, amount: &ApInt) -> Self {
        if self.empty { self.clone() } else { Self::inclusive(self.first.add(amount), self.last.add(amount)) }
    }

    /// The smallest range that holds both.
    pub fn union(&self, other: &Self) -> Self {
        match () {
            () if self.is_subset_of(other) => other.clone(),
            () if other.is_subset_of(self) => self.clone(),
            () => Self::covering(self.bits(), self.pieces().into_iter().chain(other.pieces()).collect()).0,
        }
    }

    /// The smallest range that holds what both hold.
    pub fn intersection(&self, other: &Self) -> Self {
        match () {
            () if other.is_full() || self.is_subset_of(other) => self.clone(),
            () if other.is_subset_of(self) => other.clone(),
            () if !self.wraps(false) && !other.wraps(false) && self.intersects(other) => {
                Self::inclusive(self.first.umax(&other.first), self.last.umin(&other.last))
            }
            () => Self::covering(self.bits(), self.overlap(other)).0,
        }
    }

    /// `None` if the union is no range.
    pub fn exact_union(&self, other: &Self) -> Option<Self> {
        let (range, exact) = Self::covering(self.bits(), self.pieces().into_iter().chain(other.pieces()).collect());
        exact.then_some(range)
    }

    pub fn exact_intersection(&self, other: &Self) -> Option<Self> {
        let (range, exact) = Self::covering(self.bits(), self.overlap(other));
        exact.then_some(range)
    }

    fn pieces(&self) -> Pieces {
        match self.empty {
            true => Pieces::new(),
            false if self.wraps(false) => {
                smallvec![(self.umin(), self.last.clone()), (self.first.clone(), self.umax())]
            }
            false => smallvec![(self.first.clone(), self.last.clone())],
        }
    }

    fn overlap(&self, other: &Self) -> Pieces {
        let (ours, theirs) = (self.pieces(), other.pieces());
        let pairs = ours.iter().flat_map(|a| theirs.iter().map(|b| (a.0.umax(&b.0), a.1.umin(&b.1))));
        pairs.filter(|(low, high)| low.ule(high)).collect()
    }

    /// Leaves out the widest gap, and says whether that was the only one.
    fn covering(bits: u32, mut pieces: Pieces) -> (Self, bool) {
        pieces.order_by(|a, b| a.0.unsigned_cmp(&b.0));
        pieces.dedup_by(|next, previous| {
            let touches = next.0.ule(&previous.1) || next.0 == previous.1.add_i64(1);
            if touches {
                previous.1 = previous.1.umax(&next.1);
            }
            touches
        });
        let count = pieces.len();
        let before = |index: usize| &pieces[(index + count - 1) % count].1;
        let gap = |index: usize| pieces[index].0.sub(before(index)).add_i64(-1);
        match (0..count).rev().max_by(|&a, &b| gap(a).unsigned_cmp(&gap(b))) {
            None => (Self::empty(bits), true),
            Some(start) => {
                let gaps = (0..count).filter(|&index| !gap(index).is_zero()).count();
                (Self::inclusive(pieces[start].0.clone(), before(start).clone()), gaps <= 1)
            }
        }
    }
}

impl std::fmt::Display for Range {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.empty {
            true => f.write_str("no value"),
            false if self.is_full() => f.write_str("any value"),
            false => write!(f, "[{}, {}]", self.first, self.last),
        }
    }
}
