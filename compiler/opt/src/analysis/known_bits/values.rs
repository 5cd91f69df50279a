//! The known bits of IR values, and what follows from them.

use passlens_ir::{
    ApInt, Attr, AttrValue, Const, ConstData, Flags, InstData, IntPredicate, Intrinsic, Op, Symbol, Value,
};
use smallvec::SmallVec;

use super::KnownBits;
use crate::analysis::Query;
use crate::analysis::fold::checked_operation;
use crate::analysis::gep::Gep;
use crate::analysis::range::Range;

/// Phis with more incoming values than this are not looked through.
pub(crate) const MAX_INCOMING: usize = 8;

impl Query<'_> {
    /// Of an integer or a pointer. Anything else has one unknown bit.
    pub fn known_bits(self, value: Value) -> KnownBits {
        if let Some(int) = self.ctx.as_int(value) {
            return KnownBits::constant(int);
        }
        let Some(bits) = self.width(value) else { return KnownBits::unknown(1) };
        let mut known = match value {
            Value::Const(constant) => return self.known_bits_of_const(constant, bits),
            Value::Inst(inst) => self.deeper().and_then(|q| q.known_bits_computed(value, &self.body[inst], bits)),
            Value::Arg(_) => None,
        }
        .unwrap_or_else(|| KnownBits::unknown(bits));
        if let Some(range) = self.declared_range(value) {
            known = known.combined(&range.known_bits());
        }
        if let Some(&AttrValue::Int(align)) = self.attribute(value, Attr::Align) {
            known = known.combined(&aligned(bits, align));
        }
        for (test, holds) in self.facts_about(value) {
            if let Some(learned) = self.bits_from_test(value, test, holds, bits) {
                known = known.combined(&learned);
            }
        }
        if known.has_conflict() { KnownBits::unknown(bits) } else { known }
    }

    fn known_bits_of_const(self, constant: Const, bits: u32) -> KnownBits {
        match self.ctx.const_data(constant) {
            ConstData::Zero => Some(KnownBits::constant(&ApInt::zero(bits))),
            ConstData::Splat(_) | ConstData::Aggregate(_) => {
                let lanes = self.ctx.const_operands(constant).iter().filter(|&&lane| !self.ctx.is_poison(lane));
                lanes.map(|&lane| self.known_bits(lane.into())).reduce(|a, b| a.common(&b))
            }
            &ConstData::Global(id) => {
                let global = &self.module[id];
                global.align.filter(|_| global.variable().is_some()).map(|align| aligned(bits, align.bytes()))
            }
            ConstData::Expr(expr) if expr.op == Op::PtrToInt => {
                Some(self.known_bits(expr.operands[0].into()).zext(bits))
            }
            ConstData::Expr(_) => self.deeper().and_then(|q| q.known_bits_of_gep(constant.into(), bits)),
            _ => None,
        }
        .unwrap_or_else(|| KnownBits::unknown(bits))
    }

    fn known_bits_computed(self, value: Value, data: &InstData, bits: u32) -> Option<KnownBits> {
        let operand = |index: usize| self.known_bits(data.operand(index));
        Some(match data.op {
            Op::Mul if data.operand(0) == data.operand(1) && data.flags.contains(Flags::NSW) => {
                let factor = operand(0);
                KnownBits::binary(Op::Mul, data.flags, &factor, &factor).with_sign(false)
            }
            Op::Add | Op::Sub | Op::Xor => {
                let rhs = operand(1);
                if rhs.is_unknown() && !data.flags.contains(Flags::NUW) {
                    return None;
                }
                KnownBits::binary(data.op, data.flags, &operand(0), &rhs)
            }
            op if op.is_int_binary() => KnownBits::binary(op, data.flags, &operand(0), &operand(1)),
            Op::ZExt if data.flags.contains(Flags::NNEG) => operand(0).with_sign(false).zext(bits),
            Op::Trunc | Op::ZExt | Op::PtrToInt | Op::IntToPtr => operand(0).zext(bits),
            Op::SExt => operand(0).sext(bits),
            Op::BitCast if self.width(data.operand(0)) == Some(bits) => operand(0),
            Op::BitCast if self.ctx.with_scalar(self.ty(data.operand(0)), self.ctx.int_type(bits)) == data.ty => {
                self.ctx.scalar_float_kind(self.ty(data.operand(0))).filter(|kind| kind.precision() != 106)?;
                KnownBits::unknown(bits).with_sign(self.float_sign(data.operand(0))?)
            }
            Op::Freeze if self.is_never_undef_or_poison(data.operand(0)) => operand(0),
            Op::Select => {
                let arm = |index: usize| self.for_arm(data, index).known_bits(data.operand(index));
                Some(arm(2)).filter(|known| !known.is_unknown())?.common(&arm(1))
            }
            Op::Phi => return self.known_bits_of_phi(value, data, bits),
            Op::Alloca => aligned(bits, data.allocated()?.1.bytes()),
            Op::Load => {
                aligned(bits, self.ctx.node(data.metadata.get(Symbol::ALIGN)?).item(0)?.as_int(self.ctx)?.low_u64())
            }
            Op::GetElementPtr => return self.known_bits_of_gep(value, bits),
            Op::ExtractElement => operand(0),
            Op::InsertElement | Op::ShuffleVector if self.ctx.is_poison(data.operand(0)) => operand(1),
            Op::ShuffleVector if self.ctx.is_poison(data.operand(1)) => operand(0),
            Op::InsertElement | Op::ShuffleVector => operand(0).common(&operand(1)),
            Op::ExtractValue if data.indices() == [0] => {
                let call = self.body.def(data.operand(0))?;
                let a = call.args().first()?;
                let b = call.args().get(1)?;
                let op = checked_operation(call.intrinsic()?)?.0;
                KnownBits::binary(op, Flags::empty(), &self.known_bits(*a), &self.known_bits(*b))
            }
            Op::Call => return self.known_bits_of_call(data, bits),
            _ => return None,
        })
    }

    /// The query for an arm of a select, which knows the condition if the two see the same value.
    pub(crate) fn for_arm(self, select: &InstData, index: usize) -> Self {
        let (condition, arm) = (select.operand(0), select.operand(index));
        let informs = self.given.is_none() && !arm.is_const() && self.as_compare(condition).is_some();
        if informs && self.depth <= 1 && self.is_never_undef(arm) { self.given(condition, index == 1) } else { self }
    }

    fn known_bits_of_call(self, data: &InstData, bits: u32) -> Option<KnownBits> {
        use Intrinsic::*;
        let arg = |index: usize| self.known_bits(data.operand(index));
        Some(match data.intrinsic()? {
            ReduceAnd | ReduceOr | ReduceSMax | ReduceSMin | ReduceUMax | ReduceUMin | VectorReverse => arg(0),
            PtrMask if self.width(data.operand(1)) == Some(bits) => {
                KnownBits::binary(Op::And, Flags::empty(), &arg(0), &arg(1))
            }
            Abs if data.operand(1) == Value::TRUE => KnownBits::intrinsic(Abs, &[arg(0)]).with_sign(false),
            Ctlz | Cttz if data.operand(1) == Value::TRUE => {
                let below_width = KnownBits::between(&ApInt::zero(bits), &ApInt::new(bits, u64::from(bits - 1)));
                KnownBits::intrinsic(data.intrinsic()?, &[arg(0)]).combined(&below_width)
            }
            intrinsic @ (Abs | Ctlz | Cttz) => KnownBits::intrinsic(intrinsic, &[arg(0)]),
            intrinsic @ (SMax | SMin | UMax | UMin | BSwap | BitReverse | CtPop | FShl | FShr | UAddSat | USubSat) => {
                KnownBits::intrinsic(intrinsic, &(0..data.args().len()).map(arg).collect::<SmallVec<[_; 3]>>())
            }
            _ => return None,
        })
    }

    fn known_bits_of_gep(self, pointer: Value, bits: u32) -> Option<KnownBits> {
        let gep = Gep::of(self.module, self.body, pointer)?;
        let base = Some(self.known_bits(gep.base)).filter(|base| !base.is_unknown())?;
        let scaled =
            gep.scaled.iter().map(|&(index, scale)| self.known_bits(index).trailing_zeros() + scale.trailing_zeros());
        let index_bits = self.ctx.scalar_int_bits(self.module.layout.index_type(self.ty(pointer)))?;
        let low = ApInt::low_mask(bits, scaled.fold(index_bits, u32::min));
        let offset = KnownBits::constant(&ApInt::from_i64(bits, gep.offset));
        Some(KnownBits::binary(Op::Add, Flags::empty(), &base, &offset).map(|mask| mask.and(&low)))
    }

    fn known_bits_of_phi(self, phi: Value, data: &InstData, bits: u32) -> Option<KnownBits> {
        if let Some((start, step, other)) = self.as_recurrence(phi) {
            let anywhere = Self { point: None, ..self.on_edge(data.blocks()[0]) };
            let (start, other) = (anywhere.known_bits(start), anywhere.known_bits(other));
            let low = |count: u32| KnownBits::with_zeros(ApInt::low_mask(bits, count));
            let known = match step.op {
                Op::Add | Op::Sub | Op::Or | Op::Xor => low(start.trailing_zeros().min(other.trailing_zeros())),
                Op::Mul | Op::Shl => low(start.trailing_zeros()),
                Op::And => KnownBits::with_zeros(start.zero.clone()),
                Op::LShr | Op::UDiv | Op::URem => KnownBits::between(&ApInt::zero(bits), &start.umax()),
                _ => KnownBits::unknown(bits),
            };
            let grows =
                matches!(step.op, Op::Add | Op::Mul) && step.flags.contains(Flags::NSW) && other.is_non_negative();
            return Some(if grows && start.is_non_negative() { known.with_sign(false) } else { known });
        }
        let mut result: Option<KnownBits> = None;
        for (block, value) in data.incoming().filter(|&(_, value)| value != phi) {
            let known = self.on_edge(block).known_bits(value);
            let merged = result.map_or(known.clone(), |so_far| so_far.common(&known));
            result = Some(Some(merged).filter(|known| !known.is_unknown() && data.operands().len() <= MAX_INCOMING)?);
        }
        result
    }

    fn bits_from_test(self, value: Value, test: Value, holds: bool, bits: u32) -> Option<KnownBits> {
        let masked = |mask: &ApInt, content: &ApInt| KnownBits::constant(content).map(|known| known.and(mask));
        if self.unary(test, Op::Trunc) == Some(value) {
            return Some(masked(&ApInt::one(bits), &ApInt::new(bits, holds.into())));
        }
        let compare = self.as_compare(test)?.with_outcome(holds);
        let Some(inner) = self.body.def(compare.lhs).filter(|_| compare.about(value).is_none()) else {
            return Some(self.range_from_test(value, test, holds)?.known_bits());
        };
        let bound = self.int(compare.rhs)?;
        let result = Range::satisfying(compare.predicate, bound).known_bits();
        let other = inner.operands().get(1).and_then(|&other| self.int(other)).filter(|_| inner.operand(0) == value);
        Some(match (inner.op, other) {
            (Op::And, Some(mask))
                if compare.predicate == IntPredicate::Ne && mask.is_power_of_two() && bound.is_subset_of(mask) =>
            {
                masked(mask, &bound.not())
            }
            (Op::And, Some(mask)) => result.map(|known| known.and(mask)),
            (Op::And, None) => KnownBits::with_zeros(result.one).not(),
            (Op::Or, Some(mask)) => result.map(|known| known.and(&mask.not())),
            (Op::Or, None) => KnownBits::with_zeros(result.zero),
            (Op::Xor, Some(mask)) => KnownBits::binary(Op::Xor, Flags::empty(), &result, &KnownBits::constant(mask)),
            (Op::Shl, Some(amount)) => amount.below(bits).map(|amount| result.map(|known| known.lshr(amount)))?,
            (Op::LShr | Op::AShr, Some(amount)) => {
                amount.below(bits).map(|amount| result.map(|known| known.shl(amount)))?
            }
            _ => self.range_from_test(value, test, holds)?.known_bits(),
        })
    }

    pub fn is_non_negative(self, value: Value) -> bool {
        self.known_bits(value).is_non_negative()
    }

    /// How many leading bits are sure to equal the sign, itself included.
    pub fn sign_bits(self, value: Value) -> u32 {
        self.structural_sign_bits(value).max(self.known_bits(value).sign_bits())
    }

    fn structural_sign_bits(self, value: Value) -> u32 {
        if let Some(constant) = value.as_const() {
            let lanes = self.ctx.const_operands(constant).iter().filter(|&&lane| !self.ctx.is_poison(lane));
            let of_lanes = || lanes.map(|&lane| self.ctx.as_int(lane).map_or(1, ApInt::sign_bits)).min();
            return self.int(value).map(ApInt::sign_bits).or_else(of_lanes).unwrap_or(1);
        }
        let declared = self.declared_range(value).map(|range| range.smin().sign_bits().min(range.smax().sign_bits()));
        let computed = || self.deeper()?.sign_bits_computed(self.body.def(value)?, self.width(value)?);
        declared.or_else(computed).unwrap_or(1).max(1)
    }

    fn sign_bits_computed(self, data: &InstData, bits: u32) -> Option<u32> {
        let operand = |index: usize| self.structural_sign_bits(data.operand(index));
        let both =
            |first: usize| Some(operand(first + 1)).filter(|&count| count > 1).map(|count| count.min(operand(first)));
        let amount = || self.int(data.operand(1))?.below(bits);
        match data.op {
            Op::SExt => Some(operand(0) + bits - self.width(data.operand(0))?),
            Op::ZExt => Some(bits - self.width(data.operand(0))?),
            Op::Trunc => operand(0).checked_sub(self.width(data.operand(0))? - bits),
            Op::AShr => Some((operand(0) + amount().unwrap_or(0)).min(bits)),
            Op::LShr => amount(),
            Op::Shl => operand(0).checked_sub(amount()?),
            Op::And => both(0).max(self.int(data.operand(1)).map(ApInt::leading_zeros)),
            Op::Or | Op::Xor => both(0),
            Op::Sub
                if self.is_zero(data.operand(0)) && self.known_bits(data.operand(1)).leading_zeros() >= bits - 1 =>
            {
                Some(bits)
            }
            Op::Add
                if self.is_all_ones(data.operand(1))
                    && self.known_bits(data.operand(0)).leading_zeros() >= bits - 1 =>
            {
                Some(bits)
            }
            Op::Add | Op::Sub => Some(both(0)? - 1),
            Op::Mul => (operand(0) + operand(1)).checked_sub(bits + 1),
            Op::SDiv => {
                let divisor = self.int(data.operand(1)).filter(|by| !by.is_negative() && !by.is_zero())?;
                Some((operand(0) + divisor.active_bits() - 1).min(bits))
            }
            Op::SRem => Some(operand(0).max(operand(1))),
            Op::Select => both(1),
            Op::ExtractElement => Some(operand(0)),
            Op::ShuffleVector if self.ctx.is_poison(data.operand(1)) => Some(operand(0)),
            Op::ShuffleVector | Op::InsertElement => both(0),
            Op::BitCast => {
                let wider = self.width(data.operand(0)).filter(|wider| wider % bits == 0)?;
                (operand(0) == wider).then_some(bits)
            }
            Op::Phi if data.operands().len() <= MAX_INCOMING => {
                data.incoming().map(|(block, value)| self.on_edge(block).structural_sign_bits(value)).min()
            }
            Op::Call => match data.intrinsic()? {
                Intrinsic::SMax | Intrinsic::SMin | Intrinsic::UMax | Intrinsic::UMin => both(0),
                Intrinsic::SCmp | Intrinsic::UCmp => Some(bits - 1),
                _ => None,
            },
            _ => None,
        }
    }

    /// No bit is set in both.
    pub fn are_disjoint(self, a: Value, b: Value) -> bool {
        let factors = |value: Value| self.binary(value, Op::And).map_or([value; 2], <[Value; 2]>::from);
        let excludes = |a: Value, b: Value| {
            factors(a)
                .into_iter()
                .filter_map(|factor| self.as_not(factor))
                .any(|inverted| (inverted == b || factors(b).contains(&inverted)) && self.is_never_undef(inverted))
        };
        let zeros = self.known_bits(b).zero;
        excludes(a, b) || excludes(b, a) || !zeros.is_zero() && zeros.or(&self.known_bits(a).zero).is_all_ones()
    }

    /// Exactly one bit is set, or at most one if `or_zero`.
    pub fn is_power_of_two(self, value: Value, or_zero: bool) -> bool {
        if let Some(constant) = value.as_const() {
            let fits = |lane: &Const| {
                self.ctx.as_int(*lane).is_some_and(|int| int.is_power_of_two() || or_zero && int.is_zero())
            };
            return match self.ctx.const_data(constant) {
                ConstData::Aggregate(lanes) => lanes.iter().all(|lane| self.ctx.is_poison(*lane) || fits(lane)),
                _ => self.splat_lane(value).as_ref().is_some_and(fits),
            };
        }
        let counted = self.facts_about(value).into_iter().any(|(test, holds)| {
            let Some(compare) = self.as_compare(test).map(|compare| compare.with_outcome(holds)) else { return false };
            let Some(bound) = self.int(compare.rhs).filter(|bound| bound.bits() > 1) else { return false };
            let counts = Range::satisfying(compare.predicate, bound);
            self.intrinsic_args(compare.lhs, Intrinsic::CtPop) == Some(&[value])
                && counts.umax().active_bits() <= 1
                && (or_zero || counts.umin().is_one())
        });
        let (Some(q), Some(data)) = (self.deeper(), self.body.def(value)) else { return counted };
        counted
            || q.computes_power_of_two(data, or_zero)
            || !or_zero && q.computes_power_of_two(data, true) && self.is_non_zero(value)
    }

    fn computes_power_of_two(self, data: &InstData, or_zero: bool) -> bool {
        use Intrinsic::*;
        let operand = |index: usize| self.is_power_of_two(data.operand(index), or_zero);
        let keeps_bit = or_zero || data.flags.intersects(Flags::NO_WRAP | Flags::EXACT);
        match data.op {
            Op::Shl if self.int(data.operand(0)).is_some_and(ApInt::is_one) => true,
            Op::LShr if self.int(data.operand(0)).is_some_and(ApInt::is_signed_min) => true,
            Op::Shl | Op::LShr | Op::Trunc => keeps_bit && operand(0),
            Op::UDiv => data.flags.contains(Flags::EXACT) && operand(0),
            Op::Mul => keeps_bit && operand(0) && operand(1),
            Op::ZExt => operand(0) || or_zero && self.is_bool(data.operand(0)),
            Op::And if or_zero => {
                let (a, b) = (data.operand(0), data.operand(1));
                self.as_neg(a) == Some(b) || self.as_neg(b) == Some(a) || operand(1) || operand(0)
            }
            Op::Select => operand(1) && operand(2),
            Op::Phi if data.operands().len() <= MAX_INCOMING => {
                data.incoming().all(|(block, value)| self.on_edge(block).is_power_of_two(value, or_zero))
            }
            Op::Call => match data.intrinsic() {
                Some(UMax | UMin | SMax | SMin) => operand(0) && operand(1),
                Some(BSwap | BitReverse) => operand(0),
                Some(FShl | FShr) => data.operand(0) == data.operand(1) && operand(0),
                _ => false,
            },
            _ => false,
        }
    }
}

fn aligned(bits: u32, bytes: u64) -> KnownBits {
    KnownBits::with_zeros(ApInt::low_mask(bits, bytes.max(1).trailing_zeros()))
}
