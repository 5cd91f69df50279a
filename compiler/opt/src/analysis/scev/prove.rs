//! Whether known comparisons settle an asked one.
//!
//! Every comparison is turned into `a - b <= limit` over whole numbers. Strictness, constant offsets, extensions and,
//! for numbers that cannot be negative, signedness all disappear in that form, so the predicates need not match.

use passlens_ir::{Block, IntPredicate, Op};

use super::facts::{Fact, MAX_RELEVANT_FACTS};
use super::{Expr, Interval, Kind, Scev};

/// An expression read as a whole number.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Number {
    expr: Expr,
    signed: bool,
}

/// `lesser - greater <= limit`.
#[derive(Clone, Copy)]
struct Difference {
    lesser: Number,
    greater: Number,
    limit: i128,
}

/// How many inductions and splits of a minimum or maximum one proof may nest.
const EFFORT: u32 = 2;

impl Scev<'_> {
    /// The outcome of the comparison in `block`, if it is always the same.
    pub fn decide(self, predicate: IntPredicate, lhs: Expr, rhs: Expr, block: Block) -> Option<bool> {
        [true, false]
            .into_iter()
            .find(|&outcome| self.holds(if outcome { predicate } else { predicate.inverse() }, lhs, rhs, block))
    }

    pub fn holds(self, predicate: IntPredicate, lhs: Expr, rhs: Expr, block: Block) -> bool {
        self.follows(predicate, lhs, rhs, &self.facts_at(block))
    }

    pub(super) fn follows(self, predicate: IntPredicate, lhs: Expr, rhs: Expr, facts: &[Fact]) -> bool {
        self.prove(Fact { predicate, lhs, rhs }, facts, EFFORT)
    }

    fn prove(self, goal: Fact, facts: &[Fact], effort: u32) -> bool {
        let with = |predicate| Fact { predicate, ..goal };
        match goal.predicate {
            predicate if goal.lhs == goal.rhs => predicate.holds_when_equal(),
            IntPredicate::Eq => facts.iter().any(|&fact| fact == goal || fact.swapped() == goal),
            IntPredicate::Ne => {
                let orders = [IntPredicate::Ult, IntPredicate::Ugt, IntPredicate::Slt, IntPredicate::Sgt];
                self.differ(goal.lhs, goal.rhs, facts)
                    || orders.into_iter().any(|order| self.prove(with(order), facts, effort.min(1)))
            }
            predicate if predicate.is_greater() => self.prove(goal.swapped(), facts, effort),
            _ => {
                self.by_differences(goal, facts)
                    || effort > 0
                        && (self.by_cases(goal, facts, effort - 1) || self.by_induction(goal, facts, effort - 1))
            }
        }
    }

    fn differ(self, a: Expr, b: Expr, facts: &[Fact]) -> bool {
        let (gap, reverse) = (self.sub(a, b), self.sub(b, a));
        let says_so = |fact: &Fact| {
            !fact.predicate.holds_when_equal()
                && self.bits(fact.lhs) == self.bits(a)
                && [gap, reverse].contains(&self.sub(fact.lhs, fact.rhs))
        };
        self.bounds_given(gap, facts).unsigned.low > 0 || facts.iter().any(says_so)
    }

    /// For `<` and `<=`.
    fn by_differences(self, goal: Fact, facts: &[Fact]) -> bool {
        let signed = goal.predicate.is_signed();
        let gap = i128::from(!goal.predicate.holds_when_equal());
        let (lhs, rhs) =
            (self.bounds_given(goal.lhs, facts).read(signed), self.bounds_given(goal.rhs, facts).read(signed));
        if lhs.high + gap <= rhs.low || lhs.low + gap > rhs.high {
            return lhs.high + gap <= rhs.low;
        }
        if self.as_const(goal.lhs).is_some() || self.as_const(goal.rhs).is_some() {
            return false;
        }
        let wanted = self.difference(goal, facts);
        let Some(limit) = self.greatest_difference(wanted.lesser, wanted.greater, facts) else { return false };
        limit <= wanted.limit || gap == 1 && limit == wanted.limit + 1 && self.differ(goal.lhs, goal.rhs, facts)
    }

    /// The least limit on `lesser - greater` that one fact gives, or two in a row.
    fn greatest_difference(self, lesser: Number, greater: Number, facts: &[Fact]) -> Option<i128> {
        if lesser == greater {
            return Some(0);
        }
        let ends = [self.root(lesser.expr), self.root(greater.expr)];
        let mut known = Vec::new();
        for &fact in facts {
            if known.len() >= MAX_RELEVANT_FACTS {
                break;
            }
            let is_symbolic = self.as_const(fact.lhs).is_none() && self.as_const(fact.rhs).is_none();
            if !is_symbolic || !(ends.contains(&self.root(fact.lhs)) || ends.contains(&self.root(fact.rhs))) {
                continue;
            }
            match fact.predicate {
                IntPredicate::Ne => {}
                IntPredicate::Eq => {
                    let at_most = IntPredicate::Ule.with_signedness(lesser.signed);
                    let both_ways = [fact, fact.swapped()].map(|fact| Fact { predicate: at_most, ..fact });
                    known.extend(both_ways.map(|fact| self.difference(fact, facts)));
                }
                order => known.push(self.difference(if order.is_less() { fact } else { fact.swapped() }, facts)),
            }
        }
        let finish = |first: &Difference| {
            let seconds = known.iter().filter(|second| second.lesser == first.greater && second.greater == greater);
            let rest = seconds.map(|second| second.limit).chain((first.greater == greater).then_some(0)).min()?;
            Some(first.limit + rest)
        };
        known.iter().filter(|first| first.lesser == lesser).filter_map(finish).min()
    }

    /// What is left without offsets and extensions.
    fn root(self, expr: Expr) -> Expr {
        let core = self.split_offset(expr).0;
        if let Kind::Cast(Op::ZExt | Op::SExt, inner) = *self.kind(core) { self.root(inner) } else { core }
    }

    fn difference(self, fact: Fact, facts: &[Fact]) -> Difference {
        let (lesser, below) = self.as_number(fact.lhs, fact.predicate.is_signed(), facts);
        let (greater, above) = self.as_number(fact.rhs, fact.predicate.is_signed(), facts);
        Difference { lesser, greater, limit: above - below - i128::from(!fact.predicate.holds_when_equal()) }
    }

    /// The expression as a simpler number plus a constant, with nothing wrapping.
    fn as_number(self, expr: Expr, signed: bool, facts: &[Fact]) -> (Number, i128) {
        let bits = self.bits(expr);
        let bounds = self.bounds_given(expr, facts);
        let (core, offset) = self.split_offset(expr);
        if offset != 0 {
            let shift = Interval::point(offset.into());
            let core_bounds = self.bounds_given(core, facts);
            let is_exact = |core_signed| {
                core_bounds.read(core_signed).plus(shift).fits(bits, signed)
                    || bounds.read(signed).plus(shift.negated()).fits(bits, core_signed)
            };
            if let Some(core_signed) = [signed, !signed].into_iter().find(|&reading| is_exact(reading)) {
                let (number, inner_offset) = self.as_number(core, core_signed, facts);
                return (number, inner_offset + i128::from(offset));
            }
        }
        match *self.kind(expr) {
            Kind::Cast(Op::ZExt, inner) => self.as_number(inner, false, facts),
            Kind::Cast(Op::SExt, inner) if signed || bounds.is_non_negative() => self.as_number(inner, true, facts),
            _ => (Number { expr, signed: signed && !bounds.is_non_negative() }, 0),
        }
    }

    /// A minimum or maximum is one of its operands, and beyond both.
    fn by_cases(self, goal: Fact, facts: &[Fact], effort: u32) -> bool {
        [goal, goal.swapped()].into_iter().any(|goal| {
            let Kind::Extreme(pick, a, b) = *self.kind(goal.lhs) else { return false };
            let holds_for = |lhs| self.prove(Fact { lhs, ..goal }, facts, effort);
            if pick == goal.predicate.strict() { holds_for(a) || holds_for(b) } else { holds_for(a) && holds_for(b) }
        })
    }

    /// It holds in the first iteration, and going round the loop keeps it so.
    fn by_induction(self, goal: Fact, facts: &[Fact], effort: u32) -> bool {
        [goal, goal.swapped()].into_iter().any(|goal| {
            let Some(rec) = self.as_recurrence(goal.lhs) else { return false };
            let Some(shape) = self.shape(rec.id) else { return false };
            let (first, next) = match self.as_recurrence(goal.rhs) {
                Some(other) if other.id == rec.id => (other.start, self.advanced(other)),
                _ if self.is_invariant(goal.rhs, rec.id) => (goal.rhs, goal.rhs),
                _ => return false,
            };
            let at_start = Fact { lhs: rec.start, rhs: first, ..goal };
            let step = self.bounds(rec.step).signed;
            let moves_away = if goal.predicate.is_less() { step.high <= 0 } else { step.low >= 0 };
            if first == next && moves_away && self.never_wraps(goal.lhs, goal.predicate.is_signed()) {
                return self.prove(at_start, facts, effort);
            }
            self.prove(at_start, &self.facts_on_entry(shape), effort) && {
                let known = [&[goal], &self.facts_on_back_edge(shape)[..]].concat();
                self.prove(Fact { lhs: self.advanced(rec), rhs: next, ..goal }, &known, 0)
            }
        })
    }
}
