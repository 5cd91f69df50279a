//! Builds the terms that move and compare bits, simplifying as it goes.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use passlens_ir::ApInt;

use super::model::compute;
use super::{Kind, Term};

impl Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.parts(Kind::Not).map_or_else(|| Self::fold(Kind::Not, self.width(), &[self]), |[inner]| inner)
    }
}

impl BitAnd for Term<'_> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        let (a, b) = self.ordered(other);
        if a == b || b.is_true() {
            return a;
        }
        if b.is_false() || a.is_inverse_of(b) {
            return a.like(0);
        }
        for (outer, other) in [(a, b), (b, a)] {
            if let Some(inner) = outer.parts::<2>(Kind::And) {
                if inner.contains(&other) {
                    return outer;
                }
                if inner.iter().any(|part| part.is_inverse_of(other)) {
                    return a.like(0);
                }
            }
        }
        Self::rejoined(a, b).unwrap_or_else(|| Self::fold(Kind::And, a.width(), &[a, b]))
    }
}

impl BitOr for Term<'_> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        !(!self & !other)
    }
}

impl BitXor for Term<'_> {
    type Output = Self;

    fn bitxor(self, other: Self) -> Self {
        let (a, b) = self.ordered(other);
        match (a.parts(Kind::Not), b.parts(Kind::Not)) {
            _ if a == b => a.like(0),
            _ if b.is_false() => a,
            _ if b.is_true() => !a,
            (Some([a]), _) => !(a ^ b),
            (_, Some([b])) => !(a ^ b),
            _ => Self::fold(Kind::Xor, a.width(), &[a, b]),
        }
    }
}

impl<'t> Term<'t> {
    /// The term as it stands, or its value if all operands are numbers.
    pub(super) fn fold(kind: Kind, width: u32, operands: &[Self]) -> Self {
        let terms = operands[0].terms;
        if !operands.iter().all(|operand| operand.is_number()) {
            return terms.node(kind, width, operands);
        }
        let values: smallvec::SmallVec<[ApInt; 3]> = operands.iter().filter_map(|operand| operand.value()).collect();
        terms.number(compute(kind, width, |index| &values[index]))
    }

    /// Orders the operands of what commutes: numbers last, and the rest alike wherever the shapes are alike.
    pub(super) fn rank(self) -> (bool, u64, u32) {
        (self.is_number(), self.shape(), self.id)
    }

    pub(super) fn ordered(self, other: Self) -> (Self, Self) {
        debug_assert_eq!(self.width(), other.width());
        if self.rank() <= other.rank() { (self, other) } else { (other, self) }
    }

    fn is_inverse_of(self, other: Self) -> bool {
        self.parts(Kind::Not) == Some([other]) || other.parts(Kind::Not) == Some([self])
    }

    /// `!(p & c) & !(p & !c)` is `!p`: the two arms of a branch meet again.
    fn rejoined(a: Self, b: Self) -> Option<Self> {
        let [first, second] = [a, b].map(|term| term.parts(Kind::Not).and_then(|[inner]| inner.parts::<2>(Kind::And)));
        let (first, second) = (first?, second?);
        let mut pairs = [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter();
        pairs.find(|&(i, j)| first[i] == second[j] && first[1 - i].is_inverse_of(second[1 - j])).map(|(i, _)| !first[i])
    }

    pub fn implies(self, consequence: Self) -> Self {
        !self | consequence
    }

    pub fn choose(self, if_true: Self, if_false: Self) -> Self {
        if let Some([inverse]) = self.parts(Kind::Not) {
            return inverse.choose(if_false, if_true);
        }
        let arm = |term: Self, index: usize| {
            term.parts::<3>(Kind::Choose).filter(|inner| inner[0] == self).map_or(term, |inner| inner[index])
        };
        let (a, b) = (arm(if_true, 1), arm(if_false, 2));
        debug_assert_eq!((self.width(), a.width()), (1, b.width()));
        match () {
            _ if self.is_true() || a == b => a,
            _ if self.is_false() => b,
            _ if a.width() == 1 && a.is_number() => {
                if a.is_true() {
                    self | b
                } else {
                    !self & b
                }
            }
            _ if a.width() == 1 && b.is_number() => {
                if b.is_true() {
                    !self | a
                } else {
                    self & a
                }
            }
            _ => self.terms.node(Kind::Choose, a.width(), &[self, a, b]),
        }
    }

    pub fn equals(self, other: Self) -> Self {
        let (a, b) = self.ordered(other);
        if a == b || a.is_number() {
            return self.terms.truth(a == b);
        }
        if a.width() == 1 {
            return !(a ^ b);
        }
        let simplified = self.terms.deeper(|| match (a.kind(), b.kind()) {
            (Kind::Choose, Kind::Number(_)) if a.operand(1).is_plain() || a.operand(2).is_plain() => {
                Some(a.operand(0).choose(a.operand(1).equals(b), a.operand(2).equals(b)))
            }
            (Kind::Concat, Kind::Number(_)) => Some(a.equals_in_parts(b)),
            (Kind::Concat, Kind::Concat) if a.operand(1).width() == b.operand(1).width() => Some(a.equals_in_parts(b)),
            (Kind::Not, Kind::Number(_) | Kind::Not) => Some((!a).equals(!b)),
            (Kind::Add, Kind::Number(_)) if a.operand(1).is_number() => Some(a.operand(0).equals(b - a.operand(1))),
            (Kind::Add, _) | (_, Kind::Add) => (a - b).value().map(|distance| self.terms.truth(distance.is_zero())),
            _ => None,
        });
        simplified.unwrap_or_else(|| Self::fold(Kind::Equal, 1, &[a, b]))
    }

    /// Comparing it with a number is likely to give a number.
    fn is_plain(self) -> bool {
        self.is_number() || self.kind() == Kind::Concat && self.operand(0).is_number()
    }

    fn equals_in_parts(self, other: Self) -> Self {
        let (high, low) = (self.operand(0), self.operand(1));
        high.equals(other.extract(low.width(), high.width())) & low.equals(other.extract(0, low.width()))
    }

    pub fn is_zero(self) -> Self {
        self.equals(self.like(0))
    }

    /// Unsigned `<`.
    pub fn below(self, other: Self) -> Self {
        if self == other || other.is_false() || self.is_true() {
            return self.terms.truth(false);
        }
        match (self.small_value(), other.small_value()) {
            (Some(0), _) => !other.is_zero(),
            (_, Some(1)) => self.is_zero(),
            _ => Self::fold(Kind::Below, 1, &[self, other]),
        }
    }

    /// Unsigned `<=`.
    pub fn at_most(self, other: Self) -> Self {
        !other.below(self)
    }

    /// Signed `<`.
    pub fn less(self, other: Self) -> Self {
        if other.is_false() {
            return self.sign();
        }
        let flip = self.terms.number(ApInt::signed_min(self.width()));
        (self ^ flip).below(other ^ flip)
    }

    /// `self` in the high bits.
    pub fn concat(self, low: Self) -> Self {
        if let (Kind::Extract(above), Kind::Extract(start)) = (self.kind(), low.kind())
            && self.operand(0) == low.operand(0)
            && above == start + low.width()
        {
            return low.operand(0).extract(start, self.width() + low.width());
        }
        Self::fold(Kind::Concat, self.width() + low.width(), &[self, low])
    }

    /// The first part in the low bits. There must be one.
    pub fn join(parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().reduce(|low, high| high.concat(low)).expect("at least one part")
    }

    pub fn extract(mut self, mut start: u32, width: u32) -> Self {
        debug_assert!(width > 0 && start + width <= self.width());
        while width < self.width() {
            match self.kind() {
                Kind::Extract(inner) => (self, start) = (self.operand(0), start + inner),
                Kind::Concat if start + width <= self.operand(1).width() => self = self.operand(1),
                Kind::Concat if start >= self.operand(1).width() => {
                    (self, start) = (self.operand(0), start - self.operand(1).width());
                }
                Kind::Choose if self.operand(1).is_number() && self.operand(2).is_number() => {
                    let [a, b] = [1, 2].map(|index| self.operand(index).extract(start, width));
                    return self.operand(0).choose(a, b);
                }
                _ => return Self::fold(Kind::Extract(start), width, &[self]),
            }
        }
        self
    }

    pub fn bit(self, index: u32) -> Self {
        self.extract(index, 1)
    }

    pub fn sign(self) -> Self {
        self.bit(self.width() - 1)
    }

    /// A condition, in every bit.
    pub fn spread(self, width: u32) -> Self {
        self.choose(self.terms.int(width, -1), self.terms.int(width, 0))
    }

    /// Truncates or extends.
    pub fn resize(self, width: u32, signed: bool) -> Self {
        match width.checked_sub(self.width()) {
            None | Some(0) => self.extract(0, width),
            Some(extra) if signed => self.sign().spread(extra).concat(self),
            Some(extra) => self.terms.int(extra, 0).concat(self),
        }
    }

    /// Whether truncating to `width` bits keeps the value.
    pub fn fits(self, width: u32, signed: bool) -> Self {
        if width >= self.width() {
            return self.terms.truth(true);
        }
        let dropped = self.extract(width, self.width() - width);
        dropped.equals(if signed { self.bit(width - 1).spread(dropped.width()) } else { dropped.like(0) })
    }
}
