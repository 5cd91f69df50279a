//! Which kinds of floating-point value something can be.

use passlens_ir::{
    ApFloat, Attr, AttrValue, DenormalMode, Flags, FloatKind, FloatPredicate, InstData, Intrinsic, Op, Value,
};

use super::Query;
use super::fold::rounding_of;

bitflags::bitflags! {
    /// The bits of `llvm.is.fpclass`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct FloatClass: u16 {
        const SIGNALING = 1;
        const NAN = 3;
        const NEGATIVE_INFINITY = 1 << 2;
        const NEGATIVE_ZERO = 1 << 5;
        const POSITIVE_ZERO = 1 << 6;
        const POSITIVE_INFINITY = 1 << 9;
        const INFINITY = 1 << 2 | 1 << 9;
        const NORMAL = 1 << 3 | 1 << 8;
        const SUBNORMAL = 1 << 4 | 1 << 7;
        const ZERO = 1 << 5 | 1 << 6;
        const BELOW_ZERO = 0b111 << 2;
        const NEGATIVE = 0b1111 << 2;
        const POSITIVE = 0b1111 << 6;
    }
}

use FloatClass as Class;

impl FloatClass {
    pub fn of(value: ApFloat) -> Self {
        let magnitude = match () {
            () if value.is_signaling() => return Self::SIGNALING,
            () if value.is_nan() => return Self::NAN - Self::SIGNALING,
            () if value.is_infinite() => Self::INFINITY,
            () if value.is_zero() => Self::ZERO,
            () if value.is_denormal() => Self::SUBNORMAL,
            () => Self::NORMAL,
        };
        magnitude & if value.is_negative() { Self::NEGATIVE } else { Self::POSITIVE }
    }

    pub fn negated(self) -> Self {
        self & Self::NAN | Self::from_bits_truncate(u16::from(((self.bits() >> 2) as u8).reverse_bits()) << 2)
    }

    pub fn either_sign(self) -> Self {
        self | self.negated()
    }

    pub fn magnitudes(self) -> Self {
        self.either_sign() - Self::NEGATIVE
    }

    /// The outcomes, as in [`FloatPredicate::outcomes`], that comparing a value of these classes with `bound` can have.
    pub fn outcomes_against(self, bound: ApFloat) -> u8 {
        let (equal, greater, less, unordered) = (1, 2, 4, 8);
        if bound.is_nan() {
            return unordered;
        }
        let kind = bound.kind;
        let tiny = ApFloat { kind, bits: 1 };
        let least_normal = ApFloat::from_f64(kind, 1.0).scale(1 - ApFloat::largest(kind).exponent());
        let (zero, infinity) = (ApFloat::zero(kind), ApFloat::infinity(kind));
        let extents = [
            (zero, zero),
            (tiny, least_normal.sub(tiny)),
            (least_normal, ApFloat::largest(kind)),
            (infinity, infinity),
        ];
        let mut outcomes = if self.intersects(Self::NAN) { unordered } else { 0 };
        for (low, high) in extents.into_iter().flat_map(|(low, high)| [(low, high), (high.neg(), low.neg())]) {
            if self.intersects(Self::of(low)) || kind == FloatKind::PpcFp128 {
                let (below, above) = (FloatPredicate::Olt.holds(low, bound), FloatPredicate::Ogt.holds(high, bound));
                let within = FloatPredicate::Ole.holds(low, bound) && FloatPredicate::Oge.holds(high, bound);
                outcomes |=
                    if below { less } else { 0 } | if above { greater } else { 0 } | if within { equal } else { 0 };
            }
        }
        outcomes
    }

    /// The classes in which some value satisfies `value predicate bound`.
    pub fn allowed(predicate: FloatPredicate, bound: ApFloat) -> Self {
        let classes = (0..10).map(|bit| Self::from_bits_truncate(1 << bit));
        classes.filter(|class| class.outcomes_against(bound) & predicate.outcomes() != 0).collect()
    }
}

impl Query<'_> {
    /// Whether the function may flush subnormal numbers to zero.
    pub fn flushes_subnormals(self) -> bool {
        DenormalMode::both(self.ctx, &self.function.attrs.function) != [DenormalMode::default(); 2]
    }

    /// The classes that arithmetic may take a value of these for, or give in its place.
    pub fn after_flushing(self, classes: Class) -> Class {
        if classes.intersects(Class::SUBNORMAL) && self.flushes_subnormals() { classes | Class::ZERO } else { classes }
    }

    pub fn float_classes(self, value: Value) -> Class {
        if let Some(constant) = value.as_const() {
            return match self.ctx.const_data(constant) {
                passlens_ir::ConstData::Aggregate(lanes) => {
                    lanes.iter().map(|&lane| self.float_classes(lane.into())).collect()
                }
                passlens_ir::ConstData::Poison => Class::empty(),
                _ => self.float(value).map_or(Class::all(), Class::of),
            };
        }
        let computed = self.deeper().zip(self.body.def(value)).and_then(|(q, data)| q.classes_computed(data));
        let mut classes = computed.unwrap_or(Class::all());
        if let Some(data) = self.body.def(value) {
            classes -= excluded_by(data.flags);
        }
        if let Some(&AttrValue::Int(mask)) = self.attribute(value, Attr::NoFpClass) {
            classes -= Class::from_bits_truncate(mask as u16);
        }
        for (test, holds) in self.facts_about(value) {
            if let Some((tested, allowed)) = self.classes_from_test(test, holds)
                && tested == value
            {
                classes &= allowed;
            }
        }
        classes
    }

    /// The value that a test looks at, and the classes that it can be in when the test has this outcome.
    pub fn classes_from_test(self, test: Value, holds: bool) -> Option<(Value, Class)> {
        let data = self.body.def(test)?;
        let classes = match data.float_predicate() {
            Some(predicate) if !self.flushes_subnormals() => {
                Class::allowed(if holds { predicate } else { predicate.inverse() }, self.float(data.operand(1))?)
            }
            _ => {
                let mask = self.int(self.intrinsic_args(test, Intrinsic::IsFpClass)?[1])?.low_u64() as u16;
                Class::from_bits_truncate(if holds { mask } else { !mask })
            }
        };
        Some(match self.intrinsic_args(data.operand(0), Intrinsic::FAbs) {
            Some(&[value]) => (value, (classes - Class::NEGATIVE).either_sign()),
            _ => (data.operand(0), classes),
        })
    }

    /// The sign bit, if it is known even for a NaN.
    pub fn float_sign(self, value: Value) -> Option<bool> {
        if self.intrinsic_args(value, Intrinsic::FAbs).is_some() {
            return Some(false);
        }
        if let Some(operand) = self.unary(value, Op::FNeg) {
            return self.deeper()?.float_sign(operand).map(|negative| !negative);
        }
        let classes = self.float_classes(value);
        let by_class =
            [(Class::POSITIVE, false), (Class::NEGATIVE, true)].into_iter().find(|(all, _)| all.contains(classes));
        self.float(value).map(ApFloat::is_negative).or(by_class.map(|(_, negative)| negative))
    }

    fn classes_computed(self, data: &InstData) -> Option<Class> {
        let flushed = |classes| if is_float_arithmetic(data) { self.after_flushing(classes) } else { classes };
        let operand = |index: usize| flushed(self.float_classes(data.operand(index))) - excluded_by(data.flags);
        let only_if = |condition: bool, classes: Class| if condition { classes } else { Class::empty() };
        let classes = match data.op {
            Op::FNeg => operand(0).negated(),
            Op::Select => {
                self.for_arm(data, 1).float_classes(data.operand(1))
                    | self.for_arm(data, 2).float_classes(data.operand(2))
            }
            Op::Phi if data.operands().len() <= 4 => {
                data.incoming().map(|(block, value)| self.on_edge(block).float_classes(value)).collect()
            }
            Op::ExtractElement => operand(0),
            Op::InsertElement | Op::ShuffleVector => operand(0) | operand(1),
            Op::UiToFp | Op::SiToFp => {
                let largest = ApFloat::largest(self.ctx.scalar_float_kind(data.ty)?).exponent();
                let overflows = self.width(data.operand(0))? - u32::from(data.op == Op::SiToFp) > largest as u32;
                let classes = Class::POSITIVE_ZERO | Class::NORMAL | only_if(overflows, Class::INFINITY);
                return Some(classes - only_if(data.op == Op::UiToFp, Class::NEGATIVE));
            }
            Op::FpExt => same_sign(operand(0)) - only_if(!operand(0).intersects(Class::INFINITY), Class::INFINITY),
            Op::FpTrunc => same_sign(operand(0)),
            Op::FAdd | Op::FSub => {
                let a = operand(0);
                let b = if data.op == Op::FSub { operand(1).negated() } else { operand(1) };
                let cancels = (a & b.negated()).intersects(Class::INFINITY);
                let keeps_negative_zero = (a & b).contains(Class::NEGATIVE_ZERO) || self.flushes_subnormals();
                Class::all()
                    - only_if(!(a | b).intersects(Class::NAN) && !cancels, Class::NAN)
                    - only_if(!(a | b).intersects(Class::BELOW_ZERO), Class::BELOW_ZERO)
                    - only_if(!keeps_negative_zero, Class::NEGATIVE_ZERO)
            }
            Op::FMul | Op::FDiv => {
                let (a, b) = (operand(0), operand(1));
                let small = Class::ZERO | Class::SUBNORMAL;
                let meets = |x: Class, y: Class| a.intersects(x) && b.intersects(y);
                let is_invalid = match data.op {
                    Op::FMul => meets(small, Class::INFINITY) || meets(Class::INFINITY, small),
                    _ => meets(small, small) || meets(Class::INFINITY, Class::INFINITY),
                };
                let is_square = data.operand(0) == data.operand(1);
                let signs_differ = meets(Class::NEGATIVE, Class::POSITIVE) || meets(Class::POSITIVE, Class::NEGATIVE);
                Class::all()
                    - only_if(!(a | b).intersects(Class::NAN) && !is_invalid, Class::NAN)
                    - only_if(is_square || !signs_differ, Class::NEGATIVE)
            }
            Op::FRem => (same_sign(operand(0)) - Class::INFINITY) | Class::NAN,
            Op::Call if matches!(data.intrinsic(), Some(Intrinsic::Fma | Intrinsic::FMulAdd)) => {
                let is_square = data.operand(0) == data.operand(1) && self.is_never_undef(data.operand(0));
                Class::all() - only_if(is_square && !operand(2).intersects(Class::BELOW_ZERO), Class::BELOW_ZERO)
            }
            Op::Call => self.classes_of_intrinsic(data.intrinsic()?, &operand)?,
            _ => return None,
        };
        let zero_sign_is_free = data.flags.contains(Flags::NSZ) && classes.intersects(Class::ZERO);
        Some(flushed(classes) | only_if(zero_sign_is_free, Class::ZERO))
    }

    fn classes_of_intrinsic(self, intrinsic: Intrinsic, operand: &dyn Fn(usize) -> Class) -> Option<Class> {
        use Intrinsic::*;
        let nan_if = |cause: Class| if operand(0).intersects(cause | Class::NAN) { Class::NAN } else { Class::empty() };
        Some(match intrinsic {
            FAbs => operand(0).magnitudes(),
            CopySign => {
                operand(0).either_sign()
                    & (same_sign(operand(1))
                        | Class::NAN
                        | if operand(1).intersects(Class::NAN) { Class::all() } else { Class::empty() })
            }
            Sqrt => {
                (Class::POSITIVE - (Class::INFINITY - operand(0))) | Class::NEGATIVE_ZERO | nan_if(Class::BELOW_ZERO)
            }
            Exp | Exp2 | Exp10 => Class::POSITIVE | nan_if(Class::NAN),
            Sin | Cos => (Class::all() - Class::INFINITY - Class::NAN) | nan_if(Class::INFINITY),
            Log | Log2 | Log10 => (Class::all() - Class::NAN) | nan_if(Class::BELOW_ZERO),
            MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum => {
                let (a, b) = (operand(0), operand(1));
                let ignores_nan = !matches!(intrinsic, Minimum | Maximum) && !(a & b).intersects(Class::NAN);
                let is_floor = |x: Class| !x.intersects(Class::BELOW_ZERO | Class::NAN);
                let mut classes = a | b | if (a | b).intersects(Class::NAN) { Class::NAN } else { Class::empty() };
                if ignores_nan && !(a | b).contains(Class::SIGNALING) {
                    classes -= Class::NAN;
                }
                if matches!(intrinsic, MaxNum | Maximum | MaximumNum) && (is_floor(a) || is_floor(b)) {
                    classes -= Class::BELOW_ZERO;
                }
                classes
            }
            _ if intrinsic == Canonicalize || rounding_of(intrinsic).is_some() => {
                same_sign(operand(0)) - (Class::INFINITY - operand(0))
            }
            _ => return None,
        })
    }
}

/// Whether the instruction reads floats as numbers, and does not just move their bits.
pub fn is_float_arithmetic(data: &InstData) -> bool {
    data.op.is_float_binary()
        || matches!(data.op, Op::FCmp | Op::FpExt | Op::FpTrunc | Op::FpToSi | Op::FpToUi)
        || data.intrinsic().is_some_and(Intrinsic::computes_with_floats)
}

/// What the flags of an instruction rule out for its operands and its result.
pub fn excluded_by(flags: Flags) -> Class {
    let pairs = [(Flags::NNAN, Class::NAN), (Flags::NINF, Class::INFINITY)];
    pairs.into_iter().filter(|&(flag, _)| flags.contains(flag)).map(|(_, classes)| classes).collect()
}

/// Any magnitude, with the signs that `classes` has.
fn same_sign(classes: Class) -> Class {
    [Class::NAN, Class::NEGATIVE, Class::POSITIVE].into_iter().filter(|&group| classes.intersects(group)).collect()
}
