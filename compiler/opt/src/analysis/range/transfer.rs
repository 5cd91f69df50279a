//! Arithmetic on ranges. A result holds every value that the operation can give without being poison.

use passlens_ir::{ApInt, Flags, IntPredicate, Intrinsic, Op, Order};

use super::Range;
use crate::analysis::fold::{int_binary, int_intrinsic, min_max_predicate, saturating_operation};
use crate::analysis::known_bits::KnownBits;

/// Products and quotients of wider bounds would take long.
const WIDEST_COMPUTED: u32 = 4096;

#[allow(clippy::should_implement_trait)]
impl Range {
    pub fn add(&self, other: &Self) -> Self {
        match self.span().checked_uadd(&other.span()) {
            _ if self.empty || other.empty => Self::empty(self.bits()),
            Some(_) => Self::inclusive(self.first.add(&other.first), self.last.add(&other.last)),
            None => Self::full(self.bits()),
        }
    }

    pub fn neg(&self) -> Self {
        if self.empty { self.clone() } else { Self::inclusive(self.last.neg(), self.first.neg()) }
    }

    pub fn not(&self) -> Self {
        self.neg().offset(&ApInt::all_ones(self.bits()))
    }

    pub fn sub(&self, other: &Self) -> Self {
        self.add(&other.neg())
    }

    pub fn binary(&self, op: Op, flags: Flags, other: &Self) -> Self {
        let bits = self.bits();
        if self.empty || other.empty {
            return Self::empty(bits);
        }
        if bits > WIDEST_COMPUTED {
            return Self::full(bits);
        }
        if let (Some(a), Some(b)) = (self.as_single(), other.as_single()) {
            return int_binary(op, flags, a, b).map_or(Self::empty(bits), Self::single);
        }
        let up_to = |limit: ApInt| Self::inclusive(ApInt::zero(bits), limit);
        let by_bits =
            || Self::of_known_bits(&KnownBits::binary(op, flags, &self.known_bits(), &other.known_bits()), false);
        match op {
            Op::Add | Op::Sub | Op::Mul | Op::Shl => self.wrapping(op, flags, other),
            Op::UDiv | Op::URem | Op::SDiv | Op::SRem if other.umax().is_zero() => Self::empty(bits),
            Op::UDiv => Self::inclusive(
                self.umin().udiv(&other.umax()),
                self.umax().udiv(&other.umin().umax(&ApInt::one(bits))),
            ),
            Op::URem if self.umax().ult(&other.umin()) => self.clone(),
            Op::URem => up_to(self.umax().umin(&other.umax().add_i64(-1))),
            Op::SDiv => self.signed_quotient(other),
            Op::SRem => {
                let most = other.abs().umax().add_i64(-1);
                let zero = ApInt::zero(bits);
                Self::inclusive(self.smin().smax(&most.neg()).smin(&zero), self.smax().smin(&most).smax(&zero))
            }
            Op::LShr | Op::AShr => {
                let Some((least, most)) = other.shift_amounts() else { return Self::empty(bits) };
                if op == Op::LShr {
                    return Self::inclusive(self.umin().lshr(most), self.umax().lshr(least));
                }
                let (low, high) = (self.smin(), self.smax());
                Self::inclusive(low.ashr(least).smin(&low.ashr(most)), high.ashr(least).smax(&high.ashr(most)))
            }
            Op::And => by_bits().intersection(&up_to(self.umax().umin(&other.umax()))),
            Op::Or if flags.contains(Flags::DISJOINT) => {
                by_bits().intersection(&self.wrapping(Op::Add, Flags::NO_WRAP, other))
            }
            Op::Or => by_bits().intersection(&Self::satisfying(IntPredicate::Uge, &self.umin().umax(&other.umin()))),
            Op::Xor => match other.as_single() {
                Some(mask) if mask.is_all_ones() => self.not(),
                Some(mask) if mask.is_signed_min() => self.offset(mask),
                _ => by_bits(),
            },
            _ => Self::full(bits),
        }
    }

    fn shift_amounts(&self) -> Option<(u32, u32)> {
        let bits = self.bits();
        Some((self.umin().below(bits)?, self.umax().below(bits).unwrap_or(bits - 1)))
    }

    fn wrapping(&self, op: Op, flags: Flags, other: &Self) -> Self {
        let mut result = match op {
            Op::Add => self.add(other),
            Op::Sub => self.sub(other),
            _ => Self::full(self.bits()),
        };
        for (signed, flag) in [(false, Flags::NUW), (true, Flags::NSW)] {
            if flags.contains(flag) || matches!(op, Op::Mul | Op::Shl) {
                let (clamped, overflows) = self.clamped(op, signed, other);
                if flags.contains(flag) || !overflows {
                    result = result.intersection(&clamped);
                }
            }
        }
        result
    }

    /// The results of `add`, `sub`, `mul` or `shl` with saturation, and whether any was saturated.
    fn clamped(&self, op: Op, signed: bool, other: &Self) -> (Self, bool) {
        let full = Self::full(self.bits());
        let others = match other.shift_amounts() {
            _ if op != Op::Shl => [other.min(signed), other.max(signed)],
            Some((least, most)) => [least, most].map(|amount| ApInt::new(self.bits(), amount.into())),
            None => return (full, true),
        };
        let mut overflows = false;
        let mut corner = |a: &ApInt, b: &ApInt| {
            int_binary(op, if signed { Flags::NSW } else { Flags::NUW }, a, b).unwrap_or_else(|| {
                overflows = true;
                let too_low =
                    if signed { a.is_negative() != (op == Op::Mul && b.is_negative()) } else { op == Op::Sub };
                if too_low { full.min(signed) } else { full.max(signed) }
            })
        };
        let (low, high) = (self.min(signed), self.max(signed));
        let corners = [(&low, 0), (&low, 1), (&high, 0), (&high, 1)].map(|(a, index)| corner(a, &others[index]));
        (Self::hull(corners, signed), overflows)
    }

    fn hull(mut values: [ApInt; 4], signed: bool) -> Self {
        values.order_by(if signed { ApInt::signed_cmp } else { ApInt::unsigned_cmp });
        let [low, _, _, high] = values;
        Self::inclusive(low, high)
    }

    /// Whether `add`, `sub`, `mul` or `shl` stays within the signed or the unsigned numbers for all values.
    pub fn never_overflows(&self, op: Op, signed: bool, other: &Self) -> bool {
        !self.clamped(op, signed, other).1
    }

    fn signed_quotient(&self, divisor: &Self) -> Self {
        let bits = self.bits();
        let (zero, one) = (ApInt::zero(bits), ApInt::one(bits));
        let quotient = |a: ApInt, b: &ApInt| a.checked_sdiv(b).unwrap_or_else(|| ApInt::signed_max(bits));
        let positive = (divisor.smin().smax(&one), divisor.smax());
        let negative = (divisor.smin(), divisor.smax().smin(&one.neg()));
        let sides = [(divisor.smax().sgt(&zero), positive), (divisor.smin().is_negative(), negative)];
        sides.into_iter().filter(|(exists, _)| *exists).fold(Self::empty(bits), |result, (_, (low, high))| {
            let corners = [(self.smin(), &low), (self.smin(), &high), (self.smax(), &low), (self.smax(), &high)];
            result.union(&Self::hull(corners.map(|(a, b)| quotient(a, b)), true))
        })
    }

    /// The least signed number is its own magnitude.
    pub fn abs(&self) -> Self {
        let (low, high) = (self.smin(), self.smax());
        match () {
            () if self.is_non_negative() || self.empty => self.clone(),
            () if high.is_negative() => self.neg(),
            () => Self::inclusive(ApInt::zero(self.bits()), low.neg().umax(&high)),
        }
    }

    /// `trunc`, `zext` or `sext`.
    pub fn cast(&self, op: Op, bits: u32) -> Self {
        match op {
            _ if self.empty => Self::empty(bits),
            _ if bits == self.bits() => self.clone(),
            Op::ZExt => Self::inclusive(self.umin().zext_or_trunc(bits), self.umax().zext_or_trunc(bits)),
            Op::SExt => Self::inclusive(self.smin().sext_or_trunc(bits), self.smax().sext_or_trunc(bits)),
            Op::Trunc if self.span().active_bits() <= bits => {
                Self::inclusive(self.first.zext_or_trunc(bits), self.last.zext_or_trunc(bits))
            }
            _ => Self::full(bits),
        }
    }

    /// Takes the ranges of all arguments. `bits` is the width of the result.
    pub fn intrinsic(intrinsic: Intrinsic, args: &[Self], bits: u32) -> Self {
        use Intrinsic::*;
        let Some(a) = args.first() else { return Self::full(bits) };
        let b = &args[args.len().min(2) - 1];
        let flag_is_set = b.as_single().is_some_and(ApInt::is_one);
        let count =
            |least: u32, most: u32| Self::inclusive(ApInt::new(bits, least.into()), ApInt::new(bits, most.into()));
        let nonzero = || a.intersection(&Self::single(ApInt::zero(bits)).inverse());
        match intrinsic {
            Abs if flag_is_set => a.abs().intersection(&Self::new(ApInt::zero(bits), ApInt::signed_min(bits))),
            Abs => a.abs(),
            SCmp | UCmp => Self::inclusive(ApInt::all_ones(bits), ApInt::one(bits)),
            CtPop => count(u32::from(!a.umin().is_zero()), a.umax().active_bits()),
            Ctlz | Cttz => {
                let a = if flag_is_set { nonzero() } else { a.clone() };
                match intrinsic {
                    Ctlz => count(a.umax().leading_zeros(), a.umin().leading_zeros()),
                    _ => count(0, if a.umin().is_zero() { bits } else { a.umax().active_bits() - 1 }),
                }
            }
            _ => {
                if let Some((op, flag)) = saturating_operation(intrinsic) {
                    return a.clamped(op, flag == Flags::NSW, b).0;
                }
                let Some(signed) = min_max_predicate(intrinsic).map(IntPredicate::is_signed) else {
                    return Self::full(bits);
                };
                let pick = |a: ApInt, b: ApInt| int_intrinsic(intrinsic, &[&a, &b], bits).flatten().unwrap_or(a);
                Self::inclusive(pick(a.min(signed), b.min(signed)), pick(a.max(signed), b.max(signed)))
            }
        }
    }
}
