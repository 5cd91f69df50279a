//! The predicates of `icmp` and `fcmp`.

use std::cmp::Ordering;

use crate::{ApFloat, ApInt};

crate::keywords! {
    pub enum IntPredicate {
        Eq = "eq", Ne = "ne",
        Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule",
        Sgt = "sgt", Sge = "sge", Slt = "slt", Sle = "sle",
    }
}

const EQUAL: u8 = 1;
const GREATER: u8 = 2;
const LESS: u8 = 4;
const UNORDERED: u8 = 8;

fn outcome(order: Option<Ordering>) -> u8 {
    match order {
        Some(Ordering::Equal) => EQUAL,
        Some(Ordering::Greater) => GREATER,
        Some(Ordering::Less) => LESS,
        None => UNORDERED,
    }
}

fn swap_outcomes(outcomes: u8) -> u8 {
    outcomes & (EQUAL | UNORDERED) | (outcomes & GREATER) << 1 | (outcomes & LESS) >> 1
}

impl IntPredicate {
    /// When the predicate holds: 1 for equal, plus 2 for greater, plus 4 for less.
    pub fn outcomes(self) -> u8 {
        match self {
            Self::Eq => EQUAL,
            Self::Ne => GREATER | LESS,
            Self::Ugt | Self::Sgt => GREATER,
            Self::Uge | Self::Sge => GREATER | EQUAL,
            Self::Ult | Self::Slt => LESS,
            Self::Ule | Self::Sle => LESS | EQUAL,
        }
    }

    /// `None` for never and for always.
    pub fn from_outcomes(outcomes: u8, signed: bool) -> Option<Self> {
        Self::ALL.iter().copied().find(|p| p.outcomes() == outcomes && (p.is_equality() || p.is_signed() == signed))
    }

    fn with_outcomes(self, outcomes: u8) -> Self {
        Self::from_outcomes(outcomes, self.is_signed()).unwrap_or(self)
    }

    /// Holds exactly when `self` does not.
    pub fn inverse(self) -> Self {
        self.with_outcomes(self.outcomes() ^ (EQUAL | GREATER | LESS))
    }

    /// Means the same with the operands exchanged.
    pub fn swapped(self) -> Self {
        self.with_outcomes(swap_outcomes(self.outcomes()))
    }

    /// Turns `<=` into `<`, and `>=` into `>`.
    pub fn strict(self) -> Self {
        self.with_outcomes(self.outcomes() & !EQUAL)
    }

    /// Turns `<` into `<=`, and `>` into `>=`.
    pub fn non_strict(self) -> Self {
        self.with_outcomes(self.outcomes() | EQUAL)
    }

    pub fn with_signedness(self, signed: bool) -> Self {
        Self::from_outcomes(self.outcomes(), signed).unwrap_or(self)
    }

    pub fn is_equality(self) -> bool {
        self <= Self::Ne
    }

    pub fn is_signed(self) -> bool {
        self >= Self::Sgt
    }

    pub fn is_unsigned(self) -> bool {
        !self.is_equality() && !self.is_signed()
    }

    /// `<` or `<=`.
    pub fn is_less(self) -> bool {
        self.outcomes() & (LESS | GREATER) == LESS
    }

    /// `>` or `>=`.
    pub fn is_greater(self) -> bool {
        self.outcomes() & (LESS | GREATER) == GREATER
    }

    pub fn holds_when_equal(self) -> bool {
        self.outcomes() & EQUAL != 0
    }

    pub fn holds(self, a: &ApInt, b: &ApInt) -> bool {
        self.outcomes() & outcome(Some(if self.is_signed() { a.signed_cmp(b) } else { a.unsigned_cmp(b) })) != 0
    }
}

crate::keywords! {
    /// In the order of [`FloatPredicate::outcomes`].
    pub enum FloatPredicate {
        False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole", One = "one", Ord = "ord",
        Uno = "uno", Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Une = "une", True = "true",
    }
}

impl FloatPredicate {
    /// When the predicate holds: 1 for equal, plus 2 for greater, plus 4 for less, plus 8 for unordered.
    pub fn outcomes(self) -> u8 {
        self as u8
    }

    pub fn from_outcomes(outcomes: u8) -> Self {
        Self::ALL[usize::from(outcomes & 15)]
    }

    pub fn inverse(self) -> Self {
        Self::from_outcomes(!self.outcomes())
    }

    pub fn swapped(self) -> Self {
        Self::from_outcomes(swap_outcomes(self.outcomes()))
    }

    pub fn holds_for_nan(self) -> bool {
        self.outcomes() & UNORDERED != 0
    }

    pub fn holds(self, a: ApFloat, b: ApFloat) -> bool {
        self.outcomes() & outcome(a.compare(b)) != 0
    }
}
