//! Which bits of an integer are known. This file is the arithmetic; `values` applies it to IR.

mod values;

use passlens_ir::{ApInt, Flags, IntPredicate, Intrinsic, Op};

/// Facts about a value that is not poison, so a bit can be in both sets when the value always is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KnownBits {
    pub zero: ApInt,
    pub one: ApInt,
}

/// Making and asking.
impl KnownBits {
    pub fn unknown(bits: u32) -> Self {
        Self { zero: ApInt::zero(bits), one: ApInt::zero(bits) }
    }

    pub fn constant(value: &ApInt) -> Self {
        Self { zero: value.not(), one: value.clone() }
    }

    pub fn with_zeros(zero: ApInt) -> Self {
        Self { one: ApInt::zero(zero.bits()), zero }
    }

    /// The leading bits that all of `low..=high` share.
    pub fn between(low: &ApInt, high: &ApInt) -> Self {
        let shared = ApInt::high_mask(low.bits(), low.xor(high).leading_zeros());
        Self { zero: low.not().and(&shared), one: low.and(&shared) }
    }

    pub fn bits(&self) -> u32 {
        self.zero.bits()
    }

    pub fn known(&self) -> ApInt {
        self.zero.or(&self.one)
    }

    pub fn is_unknown(&self) -> bool {
        self.zero.is_zero() && self.one.is_zero()
    }

    pub fn has_conflict(&self) -> bool {
        self.zero.intersects(&self.one)
    }

    pub fn as_constant(&self) -> Option<&ApInt> {
        self.known().is_all_ones().then_some(&self.one)
    }

    pub fn is_negative(&self) -> bool {
        self.one.is_negative()
    }

    pub fn is_non_negative(&self) -> bool {
        self.zero.is_negative()
    }

    pub fn umin(&self) -> ApInt {
        self.one.clone()
    }

    pub fn umax(&self) -> ApInt {
        self.zero.not()
    }

    pub fn smin(&self) -> ApInt {
        self.one.or(&ApInt::signed_min(self.bits()).and(&self.umax()))
    }

    pub fn smax(&self) -> ApInt {
        self.umax().and(&ApInt::signed_max(self.bits()).or(&self.one))
    }

    /// At least this many, as for the next two.
    pub fn leading_zeros(&self) -> u32 {
        self.zero.leading_ones()
    }

    pub fn trailing_zeros(&self) -> u32 {
        self.zero.trailing_ones()
    }

    pub fn sign_bits(&self) -> u32 {
        self.leading_zeros().max(self.one.leading_ones()).max(1)
    }

    /// What holds for a value that is one or the other.
    pub fn common(&self, other: &Self) -> Self {
        Self { zero: self.zero.and(&other.zero), one: self.one.and(&other.one) }
    }

    /// What holds for a value that both describe.
    pub fn combined(&self, other: &Self) -> Self {
        Self { zero: self.zero.or(&other.zero), one: self.one.or(&other.one) }
    }

    pub fn compare(&self, predicate: IntPredicate, other: &Self) -> Option<bool> {
        if predicate.is_equality() {
            let differ = self.one.intersects(&other.zero) || self.zero.intersects(&other.one);
            let same = self.as_constant().is_some() && self == other;
            return (differ || same).then_some(differ == (predicate == IntPredicate::Ne));
        }
        let ends = |x: &Self| if predicate.is_signed() { (x.smin(), x.smax()) } else { (x.umin(), x.umax()) };
        let ((low, high), (other_low, other_high)) = (ends(self), ends(other));
        let outcome = predicate.holds(&low, &other_high);
        (outcome == predicate.holds(&high, &other_low)).then_some(outcome)
    }
}

/// Transfer functions.
#[allow(clippy::should_implement_trait)]
impl KnownBits {
    /// For an operation that only moves or copies bits.
    pub fn map(&self, moved: impl Fn(&ApInt) -> ApInt) -> Self {
        Self { zero: moved(&self.zero), one: moved(&self.one) }
    }

    pub fn not(&self) -> Self {
        Self { zero: self.one.clone(), one: self.zero.clone() }
    }

    pub fn trunc(&self, bits: u32) -> Self {
        self.map(|mask| mask.zext_or_trunc(bits))
    }

    /// Also truncates.
    pub fn zext(&self, bits: u32) -> Self {
        Self { zero: self.umax().zext_or_trunc(bits).not(), one: self.one.zext_or_trunc(bits) }
    }

    pub fn sext(&self, bits: u32) -> Self {
        self.map(|mask| mask.sext_or_trunc(bits))
    }

    pub fn with_sign(&self, negative: bool) -> Self {
        let sign = Self::with_zeros(ApInt::signed_min(self.bits()));
        self.combined(&if negative { sign.not() } else { sign })
    }

    /// A shift by a constant below the width.
    pub fn shifted(&self, op: Op, amount: u32) -> Self {
        match op {
            Op::Shl => Self { zero: self.umax().shl(amount).not(), one: self.one.shl(amount) },
            Op::LShr => Self { zero: self.umax().lshr(amount).not(), one: self.one.lshr(amount) },
            _ => self.map(|mask| mask.ashr(amount)),
        }
    }

    pub fn binary(op: Op, flags: Flags, a: &Self, b: &Self) -> Self {
        let bits = a.bits();
        match op {
            Op::And => Self { zero: a.zero.or(&b.zero), one: a.one.and(&b.one) },
            Op::Or => Self { zero: a.zero.and(&b.zero), one: a.one.or(&b.one) },
            Op::Xor => {
                let known = a.known().and(&b.known());
                let value = a.one.xor(&b.one);
                Self { zero: value.not().and(&known), one: value.and(&known) }
            }
            _ if a.is_unknown() && b.is_unknown() => Self::unknown(bits),
            Op::Add | Op::Sub => Self::sum(op, flags, a, b),
            Op::Mul => Self::product(flags, a, b),
            Op::Shl | Op::LShr | Op::AShr => Self::shift(op, flags, a, b),
            Op::SDiv if a.is_non_negative() && b.is_non_negative() => Self::binary(Op::UDiv, flags, a, b),
            Op::UDiv => Self::at_most(&a.umax().udiv(&b.umin().umax(&ApInt::one(bits)))),
            Op::URem | Op::SRem => {
                let low = ApInt::low_mask(bits, b.trailing_zeros());
                let kept = a.map(|mask| mask.and(&low));
                match op {
                    Op::URem => kept.combined(&Self::at_most(&a.umax().umin(&b.umax().add_i64(-1)))),
                    _ if a.is_non_negative() => kept.combined(&Self::at_most(&a.umax())),
                    _ => kept,
                }
            }
            _ => Self::unknown(bits),
        }
    }

    fn at_most(limit: &ApInt) -> Self {
        Self::between(&ApInt::zero(limit.bits()), limit)
    }

    /// A carry is known where the least and the greatest sum agree on it.
    fn sum(op: Op, flags: Flags, a: &Self, b: &Self) -> Self {
        let (addend, carry) = if op == Op::Sub { (b.not(), 1) } else { (b.clone(), 0) };
        let least = a.umin().add(&addend.umin()).add_i64(carry);
        let greatest = a.umax().add(&addend.umax()).add_i64(carry);
        let known = a.known().and(&addend.known()).and(&Self::carries_agree(a, &addend, &least, &greatest));
        let mut sum = Self { zero: least.not().and(&known), one: least.and(&known) };
        let same_sign = a.is_negative() && addend.is_negative() || a.is_non_negative() && addend.is_non_negative();
        if flags.contains(Flags::NSW) && same_sign {
            sum = sum.with_sign(a.is_negative());
        }
        match op {
            _ if !flags.contains(Flags::NUW) => sum,
            Op::Sub => sum.combined(&Self::at_most(&a.umax())),
            _ => sum.combined(&Self::between(&a.umin().umax(&b.umin()), &ApInt::all_ones(a.bits()))),
        }
    }

    fn carries_agree(a: &Self, b: &Self, least: &ApInt, greatest: &ApInt) -> ApInt {
        least.xor(&a.umin()).xor(&b.umin()).xor(&greatest.xor(&a.umax()).xor(&b.umax())).not()
    }

    fn product(flags: Flags, a: &Self, b: &Self) -> Self {
        let exact = |x: &Self, y: &Self| x.known().trailing_ones() + y.trailing_zeros();
        let low = ApInt::low_mask(a.bits(), exact(a, b).min(exact(b, a)));
        let mut product = Self::constant(&a.one.mul(&b.one)).map(|mask| mask.and(&low));
        if let Some(greatest) = a.umax().checked_umul(&b.umax()) {
            product = product.combined(&Self::at_most(&greatest));
        }
        let same_sign = a.is_negative() && b.is_negative() || a.is_non_negative() && b.is_non_negative();
        if flags.contains(Flags::NSW) && same_sign { product.with_sign(false) } else { product }
    }

    fn shift(op: Op, flags: Flags, a: &Self, amount: &Self) -> Self {
        let bits = a.bits();
        let never = || Self::constant(&ApInt::zero(bits));
        let Some(least) = amount.umin().below(bits) else { return never() };
        let mut most = amount.umax().below(bits).unwrap_or(bits - 1);
        if flags.contains(Flags::EXACT) {
            most = most.min(a.one.trailing_zeros());
        }
        if flags.contains(Flags::NUW) {
            most = most.min(a.one.leading_zeros());
        }
        let (zeros, ones) = (amount.zero.low_u64(), amount.one.low_u64());
        let mut result: Option<Self> = None;
        for by in (least..=most).filter(|&by| u64::from(by) & zeros == 0 && ones & !u64::from(by) == 0) {
            let shifted = a.shifted(op, by);
            let merged = result.map_or(shifted.clone(), |so_far| so_far.common(&shifted));
            result = Some(merged);
            if result.as_ref().is_some_and(Self::is_unknown) {
                break;
            }
        }
        let result = result.unwrap_or_else(never);
        let keeps_sign = flags.contains(Flags::NSW) && (a.is_negative() || a.is_non_negative());
        if keeps_sign { result.with_sign(a.is_negative()) } else { result }
    }

    /// For the intrinsics that take and give integers of one width. Flag arguments may be left out.
    pub fn intrinsic(intrinsic: Intrinsic, args: &[Self]) -> Self {
        use Intrinsic::*;
        let a = &args[0];
        let b = &args[args.len().min(2) - 1];
        let bits = a.bits();
        let count =
            |least: u32, most: u32| Self::between(&ApInt::new(bits, least.into()), &ApInt::new(bits, most.into()));
        let either = |low: ApInt, high: ApInt| a.common(b).combined(&Self::between(&low, &high));
        match intrinsic {
            BSwap => a.map(ApInt::swap_bytes),
            BitReverse => a.map(ApInt::reverse_bits),
            CtPop => count(a.one.count_ones(), a.umax().count_ones()),
            Ctlz => count(a.leading_zeros(), a.one.leading_zeros()),
            Cttz => count(a.trailing_zeros(), a.one.trailing_zeros()),
            Abs if a.is_non_negative() => a.clone(),
            Abs => {
                let magnitude = Self::sum(Op::Sub, Flags::empty(), &Self::constant(&ApInt::zero(bits)), a);
                let result = if a.is_negative() { magnitude } else { magnitude.common(a) };
                if a.one.trailing_zeros() < bits - 1 { result.with_sign(false) } else { result }
            }
            UMin => either(a.umin().umin(&b.umin()), a.umax().umin(&b.umax())),
            UMax => either(a.umin().umax(&b.umin()), a.umax().umax(&b.umax())),
            SMin => either(a.smin().smin(&b.smin()), a.smax().smin(&b.smax())),
            SMax => either(a.smin().smax(&b.smin()), a.smax().smax(&b.smax())),
            USubSat => Self::at_most(&a.umax()),
            UAddSat => Self::between(&a.umin().umax(&b.umin()), &ApInt::all_ones(bits)),
            FShl | FShr => match args[2].as_constant().and_then(|amount| amount.below(bits)) {
                Some(amount) => {
                    let both = Self { zero: a.zero.concat(&b.zero), one: a.one.concat(&b.one) };
                    both.map(|mask| mask.extract(if intrinsic == FShl { bits - amount } else { amount }, bits))
                }
                None => Self::unknown(bits),
            },
            _ => Self::unknown(bits),
        }
    }
}
