//! Deciding comparisons: from another condition, from the conditions that hold, and from how the operands are made.

use passlens_ir::{Flags, IntPredicate, Intrinsic, Op, Value};

use super::range::Range;
use super::{Compare, Query};

/// How two integers can stand to each other: equal, or less or greater as unsigned and as signed numbers.
pub const ORDERINGS: [(i64, i64); 5] = [(0, 0), (0, 1), (1, 0), (0, -1), (-1, 0)];

/// For each of [`ORDERINGS`], a bit that says whether the predicate holds.
pub fn orderings_of(predicate: IntPredicate) -> u8 {
    let outcomes = predicate.outcomes();
    let equal = outcomes & 1;
    let greater = outcomes >> 1 & 1;
    let less = outcomes >> 2;
    let mixed = if predicate.is_signed() { greater | less << 1 } else { less | greater << 1 };
    equal | less << 1 | greater << 2 | mixed << 3
}

impl Query<'_> {
    /// The outcome of `asked` when `condition` has the outcome `holds`.
    pub fn implies(self, condition: Value, holds: bool, asked: Value) -> Option<bool> {
        if condition == asked {
            return Some(holds);
        }
        let q = self.deeper().filter(|_| self.ty(condition) == self.ty(asked))?;
        if let Some(compare) = self.as_compare(asked) {
            return self.implies_compare(condition, holds, compare);
        }
        if let Some(inverted) = self.as_not(asked) {
            return q.implies(condition, holds, inverted).map(|outcome| !outcome);
        }
        if let Some((op, a, b)) = self.as_logic(asked) {
            let a = q.implies(condition, holds, a);
            let b = q.implies(condition, holds, b);
            let decisive = op == Op::Or;
            if a == Some(decisive) || b == Some(decisive) || a.is_some() && a == b {
                return if a == b { a } else { Some(decisive) };
            }
        }
        q.by_each_part(condition, holds, &|part, holds| {
            if part == asked { Some(holds) } else { q.float_implies(part, holds, asked) }
        })
    }

    /// Tries the conditions that follow from this one by logic alone.
    fn by_each_part(self, condition: Value, holds: bool, test: &dyn Fn(Value, bool) -> Option<bool>) -> Option<bool> {
        if let Some(outcome) = test(condition, holds) {
            return Some(outcome);
        }
        let q = self.deeper()?;
        if let Some(inverted) = self.as_not(condition) {
            return q.by_each_part(inverted, !holds, test);
        }
        let (_, a, b) = self.as_logic(condition).filter(|&(op, ..)| (op == Op::And) == holds)?;
        q.by_each_part(a, holds, test).or_else(|| q.by_each_part(b, holds, test))
    }

    fn float_implies(self, condition: Value, holds: bool, asked: Value) -> Option<bool> {
        let (known, asked) = (self.body.def_if(condition, Op::FCmp)?, self.body.def_if(asked, Op::FCmp)?);
        let predicate = known.float_predicate().map(|predicate| if holds { predicate } else { predicate.inverse() })?;
        let possible = match (known.operands(), asked.operands()) {
            (ours, theirs) if ours == theirs => predicate.outcomes(),
            (&[a, b], theirs) if [b, a] == theirs => predicate.swapped().outcomes(),
            _ => return None,
        };
        agreement(possible, asked.float_predicate()?.outcomes())
    }

    pub fn implies_compare(self, condition: Value, holds: bool, asked: Compare) -> Option<bool> {
        self.by_each_part(condition, holds, &|part, holds| {
            let data = self.body.def(part)?;
            let known = Compare::of(data)?.with_outcome(holds);
            let twin = Compare { predicate: known.predicate.with_signedness(!known.predicate.is_signed()), ..known };
            let same_sign = data.flags.contains(Flags::SAMESIGN);
            self.compare_implies(known, asked).or_else(|| self.compare_implies(twin, asked).filter(|_| same_sign))
        })
    }

    /// The outcome of `asked` when `known` holds.
    pub fn compare_implies(self, known: Compare, asked: Compare) -> Option<bool> {
        if self.ty(known.lhs) != self.ty(asked.lhs) {
            return None;
        }
        let [known, asked] = [known, asked].map(|compare| self.plainest(compare));
        if let Some(known) = known.about(asked.lhs).filter(|known| known.rhs == asked.rhs) {
            return agreement(orderings_of(known.predicate), orderings_of(asked.predicate));
        }
        let tested = |compare: Compare| self.with_int(compare.lhs, Op::Add).map_or(compare.lhs, |(base, _)| base);
        if tested(known) == tested(asked)
            && let (Some((_, given)), Some((_, wanted))) = (self.as_range_test(known), self.as_range_test(asked))
        {
            let possible =
                [known.lhs, asked.lhs].into_iter().fold(given, |range, sum| self.without_wrapping(range, sum));
            return [(&wanted, true), (&wanted.inverse(), false)]
                .iter()
                .find(|(all, _)| possible.is_subset_of(all))
                .map(|&(_, outcome)| outcome);
        }
        if let (Some(known), Some(bound)) = (known.about(asked.lhs), self.int(asked.rhs)) {
            let plain = Self { point: None, given: None, ..self };
            let values = Range::allowed(known.predicate, &plain.deeper()?.range(known.rhs));
            return values.compare(asked.predicate, &Range::single(bound.clone()));
        }
        [true, false].into_iter().find(|&outcome| self.order_implies(known, asked.with_outcome(outcome)))
    }

    /// With any constant on the right, and with `x - y == 0` as `x == y`.
    pub(crate) fn plainest(self, compare: Compare) -> Compare {
        let compare = if compare.lhs.is_const() { compare.swapped() } else { compare };
        let difference = self.binary(compare.lhs, Op::Sub).or_else(|| self.binary(compare.lhs, Op::Xor));
        match difference.filter(|(a, _)| !a.is_const() && compare.predicate.is_equality() && self.is_zero(compare.rhs))
        {
            Some((a, b)) => Compare::new(compare.predicate, a, b),
            None => compare,
        }
    }

    /// If `sum` adds a constant to a value in `range`: the part of the range where its flags do not make it poison.
    fn without_wrapping(self, range: Range, sum: Value) -> Range {
        let (Some((_, offset)), Some(data)) = (self.with_int(sum, Op::Add), self.body.def(sum)) else { return range };
        let bits = offset.bits();
        let signed = match offset.is_negative() {
            true => (IntPredicate::Sge, passlens_ir::ApInt::signed_min(bits).sub(offset)),
            false => (IntPredicate::Sle, passlens_ir::ApInt::signed_max(bits).sub(offset)),
        };
        let limits = [(Flags::NUW, (IntPredicate::Ule, offset.not())), (Flags::NSW, signed)];
        limits.into_iter().filter(|(flag, _)| data.flags.contains(*flag)).fold(
            range,
            |range, (_, (predicate, bound))| {
                range.exact_intersection(&Range::satisfying(predicate, &bound)).unwrap_or(range)
            },
        )
    }

    /// A comparison with a constant as a value and the range that it is tested for, looking through an added constant.
    pub fn as_range_test(self, compare: Compare) -> Option<(Value, Range)> {
        let region = match self.int(compare.rhs) {
            Some(bound) => Range::satisfying(compare.predicate, bound),
            None if self.is_zero(compare.rhs) => {
                Range::satisfying(compare.predicate, &passlens_ir::ApInt::zero(self.width(compare.rhs)?))
            }
            None => return None,
        };
        Some(match self.with_int(compare.lhs, Op::Add) {
            Some((base, offset)) => (base, region.offset(&offset.neg())),
            None => (compare.lhs, region),
        })
    }

    /// From `a < b` follows `c < d` if `c <= a` and `b <= d`.
    fn order_implies(self, known: Compare, asked: Compare) -> bool {
        let [known, asked] =
            [known, asked].map(|compare| if compare.predicate.is_greater() { compare.swapped() } else { compare });
        let signed = known.predicate.is_signed();
        let follows = |low: Value, high: Value| {
            self.is_at_most(low, known.lhs, signed) && self.is_at_most(known.rhs, high, signed)
        };
        match asked.predicate {
            _ if !known.predicate.is_less() => false,
            IntPredicate::Ne if !known.predicate.holds_when_equal() => {
                follows(asked.lhs, asked.rhs) || follows(asked.rhs, asked.lhs)
            }
            predicate => {
                (predicate == known.predicate || predicate == known.predicate.non_strict())
                    && follows(asked.lhs, asked.rhs)
            }
        }
    }

    /// `low <= high`, because one is computed from the other.
    pub fn is_at_most(self, low: Value, high: Value, signed: bool) -> bool {
        if low == high {
            return true;
        }
        if let (Some(low), Some(high)) = (self.int(low), self.int(high)) {
            return if signed { low.sle(high) } else { low.ule(high) };
        }
        let Some(q) = self.deeper().and_then(Self::deeper) else { return false };
        let no_wrap = if signed { Flags::NSW } else { Flags::NUW };
        let offset = |value: Value| {
            let data = self.body.def(value)?;
            let is_sum = data.op == Op::Add && data.flags.contains(no_wrap) || data.flags.contains(Flags::DISJOINT);
            is_sum.then(|| self.with_int(value, data.op))?
        };
        if let (Some((a, from_a)), Some((b, from_b))) = (offset(low), offset(high))
            && a == b
        {
            return if signed { from_a.sle(from_b) } else { from_a.ule(from_b) };
        }
        q.bounds_of(low, signed, false).any(|above| q.is_at_most(above, high, signed))
            || q.bounds_of(high, signed, true).any(|below| q.is_at_most(low, below, signed))
    }

    /// The operands that `value` is never less than if `lower`, or else never greater than.
    fn bounds_of(self, value: Value, signed: bool, lower: bool) -> impl Iterator<Item = Value> {
        let operands: &[Value] = self.body.def(value).map_or(&[], |data| {
            let has_sign = |negative: bool| self.int(data.operand(1)).is_some_and(|int| int.is_negative() == negative);
            let has = |flag| data.flags.contains(flag);
            let count = match (data.op, signed, lower) {
                (Op::And, false, false) | (Op::Or, false, true) | (Op::URem, false, false) => 2,
                (Op::LShr | Op::UDiv, false, false) => 1,
                (Op::Add, false, true) if has(Flags::NUW) => 2,
                (Op::Shl | Op::GetElementPtr, false, true) | (Op::Sub, false, false) if has(Flags::NUW) => 1,
                (Op::Add, true, _) if has(Flags::NSW) && has_sign(!lower) => 1,
                (Op::Or, true, true) if has_sign(false) => 1,
                (Op::And, true, false) if has_sign(true) => 1,
                (Op::Call, ..) => match (data.intrinsic(), signed, lower) {
                    (Some(Intrinsic::UMax | Intrinsic::UAddSat), false, true)
                    | (Some(Intrinsic::UMin), false, false) => 2,
                    (Some(Intrinsic::SMax), true, true) | (Some(Intrinsic::SMin), true, false) => 2,
                    (Some(Intrinsic::USubSat), false, false) | (Some(Intrinsic::Abs), true, true) => 1,
                    _ => 0,
                },
                _ => 0,
            };
            &data.operands()[..count]
        });
        operands.iter().copied().filter(move |&operand| self.ty(operand) == self.ty(value))
    }

    /// The outcome of a comparison at the point of the query, by every means that we have.
    pub fn decide(self, compare: Compare) -> Option<bool> {
        let compare = if compare.lhs.is_const() { compare.swapped() } else { compare };
        let Compare { predicate, lhs, rhs } = compare;
        if let Some(outcome) = self.decide_by_order(compare) {
            return Some(outcome);
        }
        if self.is_zero(rhs) && !predicate.is_signed() {
            let is_equality = orderings_of(predicate) & 0b101;
            match is_equality {
                0b000 | 0b101 => return Some(is_equality != 0),
                _ if self.is_non_zero(lhs) => return Some(is_equality == 0b100),
                _ => {}
            }
        } else if predicate.is_equality() && self.are_different(lhs, rhs) {
            return Some(predicate == IntPredicate::Ne);
        }
        self.ctx.scalar_int_bits(self.ty(lhs))?;
        let known = self.known_bits(rhs);
        if !known.is_unknown()
            && let Some(outcome) = self.known_bits(lhs).compare(predicate, &known)
        {
            return Some(outcome);
        }
        let bound = Some(self.range(rhs)).filter(|bound| !bound.is_full())?;
        self.range(lhs).compare(predicate, &bound)
    }

    /// The same without the ranges and bits of the operands.
    pub fn decide_by_order(self, compare: Compare) -> Option<bool> {
        let Compare { predicate, lhs, rhs } = compare;
        if lhs == rhs {
            return Some(predicate.holds_when_equal());
        }
        if !predicate.is_equality() && !rhs.is_const() {
            // One of the comparison and its inverse is not strict, and so says that one side is at most the other.
            let outcome = predicate.holds_when_equal();
            let weak = compare.with_outcome(outcome);
            let (low, high) = if weak.predicate.is_less() { (lhs, rhs) } else { (rhs, lhs) };
            let signed = predicate.is_signed();
            if self.is_at_most(low, high, signed) {
                return Some(outcome);
            }
            if self.is_at_most(high, low, signed) && (self.are_different(lhs, rhs) || self.is_remainder_by(high, low)) {
                return Some(!outcome);
            }
        }
        self.decide_by_facts(compare)
    }

    fn is_remainder_by(self, value: Value, divisor: Value) -> bool {
        self.binary(value, Op::URem).is_some_and(|(_, by)| by == divisor)
    }

    pub(crate) fn decide_by_facts(self, compare: Compare) -> Option<bool> {
        let facts = self.facts_about(compare.lhs).into_iter().chain(self.facts_about(compare.rhs));
        facts.chain(self.given).find_map(|(test, holds)| self.implies_compare(test, holds, compare))
    }
}

/// Given the cases that are possible and those in which something holds: whether it always or never does.
fn agreement(possible: u8, holding: u8) -> Option<bool> {
    (possible & holding == 0 || possible & !holding == 0).then_some(possible & holding != 0)
}
