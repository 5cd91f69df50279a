//! What is believed of a value. A belief only ever gets weaker, which is why a solver ends.

use passlens_ir::{Const, ConstData, Context, Type};

use crate::analysis::range::Range;

/// Wider arithmetic on ranges is slow, and rarely tells anything.
const WIDEST_RANGE: u32 = 128;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Fact {
    /// No execution has been found that computes it.
    #[default]
    Unreached,
    Constant(Const),
    /// This constant or `undef`. It counts as the constant, which replaces it, but it lies in no range.
    ConstantOrUndef(Const),
    /// More than one integer, and not all.
    Range(Range),
    Anything,
}

pub fn range_bits(ctx: &Context, ty: Type) -> Option<u32> {
    ctx.int_bits(ty).filter(|&bits| bits <= WIDEST_RANGE)
}

impl Fact {
    pub fn of_range(ctx: &Context, ty: Type, range: Range) -> Self {
        match range.as_single() {
            _ if range_bits(ctx, ty).is_none() || range.is_full() || range.is_empty() => Self::Anything,
            Some(only) => Self::Constant(ctx.big_int(ty, only.clone())),
            None => Self::Range(range),
        }
    }

    pub fn constant(&self) -> Option<Const> {
        match *self {
            Self::Constant(constant) | Self::ConstantOrUndef(constant) => Some(constant),
            _ => None,
        }
    }

    pub fn range(&self, ctx: &Context) -> Option<Range> {
        match self {
            Self::Range(range) => Some(range.clone()),
            _ => ctx.as_int(self.constant()?).cloned().map(Range::single),
        }
    }

    /// The strongest belief that allows both.
    pub fn join(&self, other: &Self, ctx: &Context) -> Self {
        use Fact::*;
        let is =
            |fact: &Self, data: ConstData| matches!(fact, Constant(constant) if *ctx.const_data(*constant) == data);
        for (a, b) in [(self, other), (other, self)] {
            if a == b || *a == Unreached || is(a, ConstData::Poison) && *b != Unreached {
                return b.clone();
            }
        }
        for (a, b) in [(self, other), (other, self)] {
            let may_be_undef =
                is(a, ConstData::Undef) || matches!(a, ConstantOrUndef(_)) && a.constant() == b.constant();
            if let Some(constant) = b.constant().filter(|_| may_be_undef) {
                return ConstantOrUndef(constant);
            }
        }
        match (self, other) {
            (ConstantOrUndef(_), _) | (_, ConstantOrUndef(_)) => Anything,
            _ => match self.range(ctx).zip(other.range(ctx)).map(|(a, b)| a.union(&b)) {
                Some(range) if !range.is_full() && range.bits() <= WIDEST_RANGE => Range(range),
                _ => Anything,
            },
        }
    }
}

/// How often a range may grow before it is given up, since a loop's counter would grow it one value at a time.
const MAX_GROWTH: u8 = 8;

#[derive(Clone, Default)]
pub struct Cell {
    pub fact: Fact,
    growth: u8,
}

impl Cell {
    /// Says whether the belief changed.
    pub fn allow(&mut self, fact: &Fact, ctx: &Context) -> bool {
        let joined = self.fact.join(fact, ctx);
        if joined == self.fact {
            return false;
        }
        self.growth += 1;
        self.fact = if self.growth > MAX_GROWTH { Fact::Anything } else { joined };
        true
    }
}
