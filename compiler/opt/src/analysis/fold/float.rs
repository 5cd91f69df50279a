//! Floating-point operations on numbers. A result is only given where IEEE 754 fixes it.

use std::cmp::Ordering;

use passlens_ir::{
    ApFloat, ApInt, AttrSet, Const, Context, DenormalMode, Flags, FloatKind, InstData, Intrinsic, Op, Round, Type,
};

use super::bool_const;
use crate::analysis::float_class::FloatClass;

/// On scalars, in a function with these attributes. An instruction with one operand is given it twice.
pub(super) fn fold_float_instruction(
    ctx: &Context,
    function: &AttrSet,
    data: &InstData,
    ty: Type,
    operands: [ApFloat; 2],
) -> Option<Const> {
    if operands.iter().any(|&operand| breaks_float_flags(data.flags, operand)) {
        return Some(ctx.poison(ty));
    }
    if data.op == Op::FNeg {
        return Some(ctx.float(ty, operands[0].neg()));
    }
    let [a, b] = operands.map(|operand| DenormalMode::operand(ctx, function, operand));
    let (a, b) = (a?, b?);
    let result = match data.op {
        Op::FCmp => return Some(bool_const(data.float_predicate()?.holds(a, b))),
        Op::FpToUi | Op::FpToSi => {
            let whole = a.to_int(ctx.int_bits(ty)?, data.op == Op::FpToSi);
            return Some(whole.map_or_else(|| ctx.poison(ty), |whole| ctx.big_int(ty, whole)));
        }
        Op::FpTrunc | Op::FpExt => a.convert(ctx.float_kind(ty)?)?.0,
        op => float_binary(op, a, b)?,
    };
    Some(float_result(ctx, data.flags, ty, DenormalMode::result(ctx, function, result)?))
}

fn float_binary(op: Op, a: ApFloat, b: ApFloat) -> Option<ApFloat> {
    Some(match op {
        Op::FAdd => a.add(b),
        Op::FSub => a.sub(b),
        Op::FMul => a.mul(b),
        Op::FDiv => a.div(b),
        Op::FRem => a.rem(b),
        _ => return None,
    })
}

fn breaks_float_flags(flags: Flags, value: ApFloat) -> bool {
    flags.contains(Flags::NNAN) && value.is_nan() || flags.contains(Flags::NINF) && value.is_infinite()
}

pub(super) fn float_result(ctx: &Context, flags: Flags, ty: Type, value: ApFloat) -> Const {
    if breaks_float_flags(flags, value) { ctx.poison(ty) } else { ctx.float(ty, value) }
}

/// How an intrinsic that rounds to a whole number does so.
pub fn rounding_of(intrinsic: Intrinsic) -> Option<Round> {
    Some(match intrinsic {
        Intrinsic::Floor => Round::TowardNegative,
        Intrinsic::Ceil => Round::TowardPositive,
        Intrinsic::Trunc => Round::TowardZero,
        Intrinsic::Round => Round::NearestTiesToAway,
        Intrinsic::Rint | Intrinsic::NearbyInt | Intrinsic::RoundEven => Round::NearestTiesToEven,
        _ => return None,
    })
}

/// On scalars. The result has type `ty`.
pub fn fold_float_intrinsic(ctx: &Context, which: Intrinsic, flags: Flags, ty: Type, args: &[Const]) -> Option<Const> {
    use Intrinsic::*;
    let float = |index: usize| ctx.as_float(*args.get(index)?);
    let int = |index: usize| ctx.as_int(*args.get(index)?);
    let a = float(0)?;
    let result = match which {
        FAbs => a.abs(),
        CopySign => a.with_sign(float(1)?.is_negative()),
        IsFpClass => return Some(bool_const(int(1)?.low_u64() & u64::from(FloatClass::of(a).bits()) != 0)),
        FpToSiSat | FpToUiSat => return Some(ctx.big_int(ty, saturated(a, ctx.int_bits(ty)?, which == FpToSiSat))),
        LRound | LLRound | LRint | LLRint => {
            let round = rounding_of(if which <= LLRound { Round } else { Rint })?;
            return Some(ctx.big_int(ty, a.round_to_integral(round).to_int(ctx.int_bits(ty)?, true)?));
        }
        Fma | FMulAdd => a.fma(float(1)?, float(2)?),
        MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum => min_max(which, a, float(1)?)?,
        Canonicalize if a.is_nan() || a.is_denormal() || a.kind == FloatKind::PpcFp128 => return None,
        Canonicalize => a,
        LdExp => a.scale(int(1)?.to_i64()?.clamp(-100_000, 100_000) as i32),
        Sqrt => square_root(a)?,
        PowI => exact_power(a, int(1)?.to_i64()?)?,
        Pow => exact_power(a, whole_number(float(1)?)?)?,
        _ => match rounding_of(which) {
            Some(round) => a.round_to_integral(round),
            None => exact_function_value(which, a)?,
        },
    };
    Some(float_result(ctx, flags, ty, result))
}

fn saturated(value: ApFloat, bits: u32, signed: bool) -> ApInt {
    value.to_int(bits, signed).unwrap_or_else(|| match (signed, value.is_negative()) {
        _ if value.is_nan() => ApInt::zero(bits),
        (true, true) => ApInt::signed_min(bits),
        (true, false) => ApInt::signed_max(bits),
        (false, true) => ApInt::zero(bits),
        (false, false) => ApInt::all_ones(bits),
    })
}

fn min_max(which: Intrinsic, a: ApFloat, b: ApFloat) -> Option<ApFloat> {
    use Intrinsic::*;
    if a.is_signaling() || b.is_signaling() {
        return None;
    }
    let keeps_first = match a.compare(b) {
        None => a.is_nan() == matches!(which, Minimum | Maximum),
        Some(order) => {
            order.then(b.is_negative().cmp(&a.is_negative())).is_le() == matches!(which, MinNum | Minimum | MinimumNum)
        }
    };
    Some(if keeps_first { a } else { b })
}

/// The value as an integer, if it is one.
pub fn whole_number(value: ApFloat) -> Option<i64> {
    let whole = value.to_int(64, true)?;
    (ApFloat::from_int(value.kind, &whole, true).compare(value) == Some(Ordering::Equal)).then(|| whole.to_i64())?
}

/// Correctly rounded, by way of an integer root with two spare bits and a sticky one.
fn square_root(value: ApFloat) -> Option<ApFloat> {
    if value.is_zero() || value.is_infinite() && !value.is_negative() {
        return Some(value);
    }
    if value.is_nan() || value.is_negative() {
        return Some(ApFloat::nan(value.kind));
    }
    let wide = value.convert(FloatKind::Fp128).filter(|_| value.kind.precision() <= 53)?.0;
    let half_shift = 60 - wide.exponent().div_euclid(2);
    let scaled = wide.scale(2 * half_shift).to_int(128, false)?.low_u128();
    let root = scaled.isqrt();
    let sticky = ApInt::from_u128(128, root | u128::from(root * root != scaled));
    Some(ApFloat::from_int(FloatKind::Fp128, &sticky, false).scale(-half_shift).convert(value.kind)?.0)
}

/// `base` to a whole power, if no step of it rounds.
fn exact_power(base: ApFloat, power: i64) -> Option<ApFloat> {
    let one = ApFloat::from_f64(base.kind, 1.0);
    let factor = if power < 0 { base.exact_inverse()? } else { base };
    let steps = Some(power.unsigned_abs()).filter(|&steps| steps <= 128)?;
    (0..steps).try_fold(one, |product, _| {
        let next = product.mul(factor);
        let is_normal = next.is_finite() && !next.is_denormal() && (!next.is_zero() || factor.is_zero());
        (is_normal && product.fma(factor, next.neg()).is_zero()).then_some(next)
    })
}

/// The few arguments at which a transcendental function has a value that every library agrees on.
fn exact_function_value(which: Intrinsic, a: ApFloat) -> Option<ApFloat> {
    use Intrinsic::*;
    let zero = ApFloat::zero(a.kind);
    let one = ApFloat::from_f64(a.kind, 1.0);
    match which {
        Sin | Tan | ASin | ATan | SinH | TanH if a.is_zero() => Some(a),
        Cos | CosH | Exp | Exp2 | Exp10 if a.is_zero() => Some(one),
        Log | Log2 | Log10 | ACos if a == one => Some(zero),
        Exp | Exp2 | Exp10 if a.is_infinite() => Some(if a.is_negative() { zero } else { a }),
        Exp2 => exact_power(one.scale(1), whole_number(a)?),
        Exp10 => exact_power(ApFloat::from_f64(a.kind, 10.0), whole_number(a)?),
        Log2 if a.is_finite() && !a.is_zero() && a == one.scale(a.exponent()) => {
            Some(ApFloat::from_int(a.kind, &ApInt::from_i64(32, a.exponent().into()), true))
        }
        _ => None,
    }
}
