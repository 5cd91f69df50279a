//! The ranges of IR values.

use passlens_ir::{ApInt, Attr, AttrValue, Flags, InstData, IntPredicate, Intrinsic, Op, Symbol, Value};
use smallvec::SmallVec;

use super::Range;
use crate::analysis::Query;

impl Query<'_> {
    /// Of an integer or a pointer, from how it is computed and from the conditions that hold.
    pub fn range(self, value: Value) -> Range {
        let bits = self.width(value).unwrap_or(1);
        if let Some(int) = self.int(value) {
            return Range::single(int.clone());
        }
        if value.is_const() {
            return self.range_of_const(value, bits);
        }
        let computed = || self.deeper()?.range_computed(value, self.body.def(value)?, bits);
        let mut range = self.declared_range(value).or_else(computed).unwrap_or_else(|| Range::full(bits));
        for (test, holds) in self.facts_about(value) {
            if let Some(learned) = self.range_from_test(value, test, holds) {
                range = range.intersection(&learned);
            }
        }
        if range.is_empty() { Range::full(bits) } else { range }
    }

    /// [`Self::range`], narrowed by the known bits, for a signed or an unsigned question.
    pub fn tight_range(self, value: Value, signed: bool) -> Range {
        let [as_unsigned, as_signed] = self.ranges(value);
        if signed { as_signed } else { as_unsigned }
    }

    /// Both tight ranges: the unsigned one, then the signed one.
    pub fn ranges(self, value: Value) -> [Range; 2] {
        let range = self.range(value);
        if range.as_single().is_some() {
            return [range.clone(), range];
        }
        let known = self.known_bits(value);
        [false, true].map(|signed| {
            if known.is_unknown() {
                return range.clone();
            }
            let by_bits = Range::of_known_bits(&known, signed);
            let both = range.intersection(&by_bits);
            if both.is_empty() || both.wraps(signed) && !by_bits.is_full() { by_bits } else { both }
        })
    }

    fn range_of_const(self, value: Value, bits: u32) -> Range {
        match self.ctx.as_const_data(value) {
            Some(passlens_ir::ConstData::Zero) => Range::single(ApInt::zero(bits)),
            Some(passlens_ir::ConstData::Aggregate(lanes)) => {
                let defined = lanes.iter().filter(|&&lane| !self.ctx.is_poison(lane));
                defined.fold(Range::empty(bits), |all, &lane| all.union(&self.range(lane.into())))
            }
            _ => Range::full(bits),
        }
    }

    /// What a `range` attribute or `!range` metadata promises.
    pub fn declared_range(self, value: Value) -> Option<Range> {
        if let Some(AttrValue::Range(start, end)) = self.attribute(value, Attr::Range) {
            return Some(Range::new(start.clone(), end.clone()));
        }
        let bounds = &self.ctx.node(self.body.def(value)?.metadata.get(Symbol::RANGE)?).fields;
        let bits = self.width(value)?;
        bounds.chunks_exact(2).try_fold(None, |all: Option<Range>, pair| {
            let bound = |index: usize| pair[index].1.as_int(self.ctx).filter(|bound| bound.bits() == bits).cloned();
            let range = Range::new(bound(0)?, bound(1)?);
            Some(Some(all.map_or(range.clone(), |all| all.union(&range))))
        })?
    }

    fn range_computed(self, value: Value, data: &InstData, bits: u32) -> Option<Range> {
        let operand = |index: usize| self.range(data.operand(index));
        Some(match data.op {
            Op::Sub if data.flags.contains(Flags::NSW) && self.depth <= 1 && !data.operand(1).is_const() => {
                let order = crate::analysis::Compare::new(IntPredicate::Slt, data.operand(0), data.operand(1));
                let tests = self.facts_about(order.lhs).into_iter();
                let known =
                    tests.filter_map(|(test, holds)| self.as_compare(test)?.with_outcome(holds).about(order.lhs));
                let signs = known.filter(|known| known.rhs == order.rhs && !known.predicate.is_unsigned());
                let whole = operand(0).binary(Op::Sub, data.flags, &operand(1));
                signs.fold(whole, |range, known| {
                    range.intersection(&Range::satisfying(known.predicate, &ApInt::zero(bits)))
                })
            }
            op if op.is_int_binary() => operand(0).binary(op, data.flags, &operand(1)),
            Op::ZExt if data.flags.contains(Flags::NNEG) => {
                let source = operand(0);
                let non_negative = Range::satisfying(IntPredicate::Sge, &ApInt::zero(source.bits()));
                source.intersection(&non_negative).cast(Op::ZExt, bits)
            }
            Op::Trunc | Op::ZExt | Op::SExt => operand(0).cast(data.op, bits),
            Op::FpToSi | Op::FpToUi => {
                let largest = passlens_ir::ApFloat::largest(self.ctx.scalar_float_kind(self.ty(data.operand(0)))?);
                let most = largest.to_int(bits, data.op == Op::FpToSi)?;
                Range::inclusive(if data.op == Op::FpToSi { most.neg() } else { ApInt::zero(bits) }, most)
            }
            Op::Select => {
                let arm = |index: usize| self.for_arm(data, index).range(data.operand(index));
                Some(arm(2)).filter(|range| !range.is_full())?.union(&arm(1))
            }
            Op::Phi => return self.range_of_phi(value, data, bits),
            Op::Call => match data.intrinsic()? {
                Intrinsic::VScale => Range::single(ApInt::zero(bits)).inverse(),
                intrinsic if intrinsic <= Intrinsic::UShlSat => Range::intrinsic(
                    intrinsic,
                    &(0..data.args().len()).map(operand).collect::<SmallVec<[_; 3]>>(),
                    bits,
                ),
                _ => return None,
            },
            _ => return None,
        })
    }

    fn range_of_phi(self, phi: Value, data: &InstData, bits: u32) -> Option<Range> {
        if let Some((start, step, other)) = self.as_recurrence(phi) {
            let predicate = match step.op {
                Op::Add if step.flags.contains(Flags::NUW) => IntPredicate::Uge,
                Op::Add if step.flags.contains(Flags::NSW) && self.int(other)?.is_negative() => IntPredicate::Sle,
                Op::Add if step.flags.contains(Flags::NSW) => IntPredicate::Sge,
                _ => return None,
            };
            return Some(Range::satisfying(predicate, self.int(start)?));
        }
        data.incoming().take(MAX_INCOMING + 1).enumerate().try_fold(
            Range::empty(bits),
            |all, (index, (block, value))| {
                Some(all.union(&self.on_edge(block).range(value))).filter(|all| !all.is_full() && index < MAX_INCOMING)
            },
        )
    }

    /// What the outcome of a comparison says about `value`, which it tests as it is or with an offset.
    pub fn range_from_test(self, value: Value, test: Value, holds: bool) -> Option<Range> {
        let compare = self.as_compare(test)?.with_outcome(holds);
        if let Some(compare) = compare.about(value) {
            let plain = Self { point: None, given: None, depth: self.depth.max(4), ..self };
            return Some(Range::allowed(compare.predicate, &plain.range(compare.rhs)));
        }
        let (_, offset) = self.with_int(compare.lhs, Op::Add).filter(|&(base, _)| base == value)?;
        Some(Range::satisfying(compare.predicate, self.int(compare.rhs)?).offset(&offset.neg()))
    }

    /// Whether `add`, `sub`, `mul` or `shl` of the two stays within the signed or the unsigned numbers.
    pub fn never_overflows(self, op: Op, signed: bool, a: Value, b: Value) -> bool {
        let (lhs, rhs) = (self.tight_range(a, signed), self.tight_range(b, signed));
        lhs.never_overflows(op, signed, &rhs)
            || op == Op::Sub
                && !signed
                && self.decide_by_order(crate::analysis::Compare::new(IntPredicate::Uge, a, b)) == Some(true)
    }
}

const MAX_INCOMING: usize = 8;
