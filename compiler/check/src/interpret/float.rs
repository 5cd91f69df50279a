//! Floating-point instructions and intrinsics, and fast-math flags.

use passlens_ir::{ApFloat, ApInt, Flags, FloatKind, InstData, Intrinsic, Op, RmwOp, Round, Type};
use smallvec::SmallVec;

use super::denormals::Flow;
use super::lanes::{each_lane, lift};
use super::{Machine, Result, Scalar, Val, integer, unsupported};

impl Machine<'_> {
    fn float_kind(&self, ty: Type) -> Result<FloatKind> {
        match self.ctx.scalar_float_kind(ty) {
            Some(FloatKind::PpcFp128) | None => unsupported("arithmetic on ppc_fp128"),
            Some(kind) => Ok(kind),
        }
    }

    pub(super) fn float_operation(&mut self, data: &InstData, from: Type, args: &[Val]) -> Result<Val> {
        let (op, bits) = (data.op, self.scalar_bits(data.ty));
        let kind = self.float_kind(if matches!(op, Op::UiToFp | Op::SiToFp) { data.ty } else { from })?;
        let target = if matches!(op, Op::FpExt | Op::FpTrunc) { self.float_kind(data.ty)? } else { kind };
        let compute = |it: &[&ApInt]| {
            let [a, b] = [0, it.len() - 1].map(|index| ApFloat::from_bits(kind, it[index]));
            Some(match op {
                Op::FNeg => a.neg().to_bits(),
                Op::FCmp => ApInt::from_bool(data.float_predicate()?.holds(a, b)),
                Op::FpExt | Op::FpTrunc => a.convert(target)?.0.to_bits(),
                Op::FpToUi | Op::FpToSi => a.to_int(bits, op == Op::FpToSi)?,
                Op::UiToFp if data.flags.contains(Flags::NNEG) && it[0].is_negative() => return None,
                Op::UiToFp | Op::SiToFp => ApFloat::from_int(kind, it[0], op == Op::SiToFp).to_bits(),
                _ => arithmetic(op, a, b).to_bits(),
            })
        };
        let origin = self.origin;
        let operate = |args: &[Val]| each_lane(args, |lanes| lift(lanes, bits, origin, |it| Ok(compute(it))));
        if op == Op::FNeg {
            return operate(args);
        }
        let result = operate(&self.flush_operands(&[from; 2], args)?)?;
        let result = self.flush_denormals(data.ty, &result, Flow::Result)?;
        Ok(self.choose_nans(data.ty, result))
    }

    /// Arithmetic does not say which NaN it gives.
    fn choose_nans(&mut self, ty: Type, result: Val) -> Val {
        if self.any_lane(ty, &result, ApFloat::is_nan) { self.choose(result) } else { result }
    }

    pub(super) fn any_lane(&self, ty: Type, value: &Val, test: fn(ApFloat) -> bool) -> bool {
        let Some(kind) = self.ctx.scalar_float_kind(ty) else { return false };
        value
            .lanes()
            .iter()
            .map(Val::scalar)
            .any(|lane| !lane.is_poison() && test(ApFloat::from_bits(kind, &lane.bits)))
    }

    pub(super) fn apply_fast_math(&mut self, data: &InstData, inputs: &[(Type, &Val)], result: Val) -> Val {
        if self.ctx.is_aggregate(data.ty) {
            return result;
        }
        let nan = if data.flags.contains(Flags::NNAN) { NAN_CLASSES } else { 0 };
        let forbidden = nan | if data.flags.contains(Flags::NINF) { INFINITE_CLASSES } else { 0 };
        let all = || inputs.iter().copied().chain([(data.ty, &result)]);
        let breaks = |ty, lane: &Val| {
            self.ctx.scalar_float_kind(ty).is_some_and(|kind| may_be_in_classes(kind, lane.scalar(), forbidden))
        };
        let mut index = 0;
        let checked = result.map_scalars(&mut |lane| {
            let is_broken = all().any(|(ty, value)| match value.lanes() {
                lanes if lanes.len() == result.lanes().len() => breaks(ty, &lanes[index]),
                lanes => lanes.iter().any(|lane| breaks(ty, lane)),
            });
            index += 1;
            if is_broken { Scalar::poison_from(lane.bits.bits(), self.origin) } else { lane.clone() }
        });
        let is_loose = data.flags.intersects(Flags::REASSOC | Flags::ARCP | Flags::CONTRACT | Flags::AFN)
            || data.flags.contains(Flags::NSZ) && all().any(|(ty, value)| self.any_lane(ty, value, ApFloat::is_zero));
        if is_loose { self.choose(checked) } else { checked }
    }

    /// `types` are those of the arguments, and `ty` that of the result.
    pub(super) fn float_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        types: &[Type],
        ty: Type,
        args: &[Val],
    ) -> Result<Val> {
        use Intrinsic::*;
        let kind = self.float_kind(types[0])?;
        let is_on_bits = matches!(intrinsic, FAbs | CopySign | ArithmeticFence | IsFpClass);
        let args = &if is_on_bits { args.into() } else { self.flush_operands(types, args)? };
        let mut is_open = false;
        let mut field = |index: usize, ty: Type| {
            let bits = self.scalar_bits(ty);
            let mut compute = |it: &[&ApInt]| Ok(Some(lane(intrinsic, kind, it, bits, index, &mut is_open)?));
            each_lane(args, |lanes| lift(lanes, bits, self.origin, &mut compute))
        };
        let result = match self.ctx.struct_body(ty) {
            Some(body) => body.fields.iter().enumerate().map(|(index, &ty)| field(index, ty)).collect::<Result<_>>()?,
            None => field(0, ty)?,
        };
        if is_on_bits {
            return Ok(result);
        }
        let result = self.flush_denormals(ty, &result, Flow::Result)?;
        Ok(if is_open { self.choose(result) } else { self.choose_nans(ty, result) })
    }

    /// Folds the lanes from the first to the last.
    pub(super) fn float_reduction(&mut self, intrinsic: Intrinsic, ty: Type, args: &[Val]) -> Result<Val> {
        let kind = self.float_kind(ty)?;
        let lanes: Vec<&Scalar> = args.iter().flat_map(Val::scalars).collect();
        let mut is_open = false;
        let mut result = Val::from(lanes[0].clone());
        for &next in &lanes[1..] {
            let pair = self.flush_operands(&[ty; 2], &[result, next.clone().into()])?;
            let step = |it: &[&ApInt]| lane(intrinsic, kind, it, kind.bits(), 0, &mut is_open).map(Some);
            let sum = lift(&[pair[0].scalar(), pair[1].scalar()], kind.bits(), self.origin, step)?;
            result = self.flush_denormals(ty, &sum.into(), Flow::Result)?;
        }
        Ok(if is_open { self.choose(result) } else { self.choose_nans(ty, result) })
    }
}

pub(crate) const NAN_CLASSES: u64 = 0b11;
pub(crate) const INFINITE_CLASSES: u64 = 1 << 2 | 1 << 9;

/// The bit of `llvm.is.fpclass` and `nofpclass` that stands for `value`.
fn class(value: ApFloat) -> u64 {
    if value.is_nan() {
        return if value.is_signaling() { 1 } else { 2 };
    }
    let tests = [value.is_zero(), value.is_denormal(), value.is_finite()];
    let rank = tests.iter().position(|&holds| holds).unwrap_or(3);
    1 << if value.is_negative() { 5 - rank } else { 6 + rank }
}

pub(super) fn may_be_in_classes(kind: FloatKind, value: &Scalar, classes: u64) -> bool {
    let open = value.open_bits();
    let exponent =
        ApInt::low_mask(kind.bits(), kind.bits() - 1).xor(&ApInt::low_mask(kind.bits(), kind.precision() - 1));
    let cleared = value.bits.and(&open.not());
    let samples = [value.bits.clone(), cleared.or(&open), cleared.or(&open.and(&exponent))];
    !value.is_poison() && samples.iter().any(|bits| class(ApFloat::from_bits(kind, bits)) & classes != 0)
}

fn arithmetic(op: Op, a: ApFloat, b: ApFloat) -> ApFloat {
    match op {
        Op::FAdd => a.add(b),
        Op::FSub => a.sub(b),
        Op::FMul => a.mul(b),
        Op::FDiv => a.div(b),
        _ => a.rem(b),
    }
}

/// What an `atomicrmw` stores.
pub(super) fn modify(operation: RmwOp, kind: FloatKind, old: &ApInt, value: &ApInt) -> ApInt {
    let [old, value] = [old, value].map(|bits| ApFloat::from_bits(kind, bits));
    let result = match operation {
        RmwOp::FAdd => old.add(value),
        RmwOp::FSub => old.sub(value),
        _ => {
            let greatest = matches!(operation, RmwOp::FMax | RmwOp::FMaximum);
            extreme(old, value, greatest, matches!(operation, RmwOp::FMaximum | RmwOp::FMinimum))
        }
    };
    result.to_bits()
}

/// The greater or the lesser, with -0 below +0.
fn extreme(a: ApFloat, b: ApFloat, greatest: bool, keeps_nan: bool) -> ApFloat {
    match a.compare(b) {
        None if keeps_nan || a.is_nan() && b.is_nan() => a.add(b),
        None if a.is_nan() => b,
        None => a,
        Some(order) if order.then(b.is_negative().cmp(&a.is_negative())).is_gt() == greatest => a,
        Some(_) => b,
    }
}

/// One lane of field `field` of an intrinsic's result. Sets `is_open` if other results are right as well.
fn lane(
    intrinsic: Intrinsic,
    kind: FloatKind,
    args: &[&ApInt],
    bits: u32,
    field: usize,
    is_open: &mut bool,
) -> Result<ApInt> {
    use Intrinsic::*;
    let floats: SmallVec<[ApFloat; 3]> = args.iter().map(|arg| ApFloat::from_bits(kind, arg)).collect();
    let (a, b) = (floats[0], floats[floats.len().min(2) - 1]);
    let exponent = || args[1].to_i64().unwrap_or(0).clamp(-100_000, 100_000) as i32;
    let result = match intrinsic {
        FAbs => a.abs(),
        CopySign => a.with_sign(b.is_negative()),
        ArithmeticFence => a,
        Canonicalize => a.mul(ApFloat::from_f64(kind, 1.0)),
        Sqrt => square_root(a),
        Fma => a.fma(b, floats[2]),
        FMulAdd => {
            *is_open |= a.mul(b).add(floats[2]) != a.fma(b, floats[2]);
            a.mul(b).add(floats[2])
        }
        Floor => a.round_to_integral(self::Round::TowardNegative),
        Ceil => a.round_to_integral(self::Round::TowardPositive),
        Trunc => a.round_to_integral(self::Round::TowardZero),
        Round => a.round_to_integral(self::Round::NearestTiesToAway),
        Rint | NearbyInt | RoundEven => a.round_to_integral(self::Round::NearestTiesToEven),
        LRound | LLRound | LRint | LLRint => {
            let ties_away = matches!(intrinsic, LRound | LLRound);
            let mode = if ties_away { self::Round::NearestTiesToAway } else { self::Round::NearestTiesToEven };
            let result = a.round_to_integral(mode).to_int(bits, true);
            *is_open |= result.is_none();
            return Ok(result.unwrap_or_else(|| ApInt::signed_min(bits)));
        }
        FpToSiSat | FpToUiSat => {
            let signed = intrinsic == FpToSiSat;
            let bound = if a.is_nan() { ApInt::zero(bits) } else { integer::extreme(bits, signed, a.is_negative()) };
            return Ok(a.to_int(bits, signed).unwrap_or(bound));
        }
        MinNum | MaxNum | ReduceFMin | ReduceFMax => {
            *is_open |= a.is_zero() && b == a.neg() || a.is_signaling() || b.is_signaling();
            extreme(a, b, matches!(intrinsic, MaxNum | ReduceFMax), false)
        }
        MinimumNum | MaximumNum => extreme(a, b, intrinsic == MaximumNum, false),
        Minimum | Maximum | ReduceFMinimum | ReduceFMaximum => {
            extreme(a, b, matches!(intrinsic, Maximum | ReduceFMaximum), true)
        }
        ReduceFAdd => a.add(b),
        ReduceFMul => a.mul(b),
        IsFpClass => return Ok(ApInt::from_bool(class(a) & args[1].low_u64() != 0)),
        LdExp => a.scale(exponent()),
        FrExp => {
            let exponent = if a.is_finite() && !a.is_zero() { a.exponent() + 1 } else { 0 };
            *is_open |= !a.is_finite();
            return Ok(if field == 0 { a.scale(-exponent).to_bits() } else { ApInt::from_i64(bits, exponent.into()) });
        }
        ModF => match a.round_to_integral(self::Round::TowardZero) {
            whole if field == 1 => whole,
            _ if a.is_infinite() => ApFloat::zero(kind).with_sign(a.is_negative()),
            whole => a.sub(whole).with_sign(a.is_negative()),
        },
        PowI => {
            *is_open = true;
            ApFloat::from_f64(kind, libm::pow(a.to_f64(), args[1].to_i64().unwrap_or(0) as f64))
        }
        SinCos => return lane([Sin, Cos][field], kind, args, bits, 0, is_open),
        _ => match approximate(intrinsic.name(), a, b) {
            Some(result) => result,
            None => return unsupported(format_args!("llvm.{}", intrinsic.name())),
        },
    };
    Ok(result.to_bits())
}

/// The functions whose last bit C libraries disagree on, in double precision.
pub(super) fn approximate(name: &str, a: ApFloat, b: ApFloat) -> Option<ApFloat> {
    let (x, y) = (a.to_f64(), b.to_f64());
    let result = match name {
        "sin" => libm::sin(x),
        "cos" => libm::cos(x),
        "tan" => libm::tan(x),
        "asin" => libm::asin(x),
        "acos" => libm::acos(x),
        "atan" => libm::atan(x),
        "atan2" => libm::atan2(x, y),
        "sinh" => libm::sinh(x),
        "cosh" => libm::cosh(x),
        "tanh" => libm::tanh(x),
        "pow" => libm::pow(x, y),
        "exp" => libm::exp(x),
        "exp2" => libm::exp2(x),
        "exp10" => libm::exp10(x),
        "expm1" => libm::expm1(x),
        "log" => libm::log(x),
        "log2" => libm::log2(x),
        "log10" => libm::log10(x),
        "log1p" => libm::log1p(x),
        "cbrt" => libm::cbrt(x),
        "hypot" => libm::hypot(x, y),
        _ => return None,
    };
    // Hosts differ in the NaN that they make.
    Some(if result.is_nan() { ApFloat::nan(a.kind) } else { ApFloat::from_f64(a.kind, result) })
}

/// Correctly rounded: an integer root with two bits to spare, and a sticky bit for the remainder.
fn square_root(value: ApFloat) -> ApFloat {
    if value.is_nan() || value.is_negative() && !value.is_zero() {
        return ApFloat::nan(value.kind);
    }
    let Some((quad, _)) = value.convert(FloatKind::Fp128).filter(|_| value.is_finite() && !value.is_zero()) else {
        return value;
    };
    let root_bits = value.kind.precision() + 3;
    let half_scale = root_bits as i32 - 1 - quad.exponent().div_euclid(2);
    let square = quad.scale(2 * half_scale).to_int(2 * root_bits, false).expect("scaled to fit");
    let mut root = ApInt::zero(2 * root_bits);
    for bit in (0..root_bits).rev() {
        let guess = root.or(&ApInt::one_bit(2 * root_bits, bit));
        if guess.mul(&guess).ule(&square) {
            root = guess;
        }
    }
    let sticky = ApInt::new(2 * root_bits, (root.mul(&root) != square).into());
    let rounded = ApFloat::from_int(value.kind, &root.or(&sticky), false);
    rounded.scale(-half_scale)
}
