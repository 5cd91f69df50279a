//! What the integer instructions and intrinsics make of plain numbers. `None` is poison.

use passlens_ir::{ApInt, Flags, IntPredicate, Intrinsic, Op, RmwOp};

use super::lanes::Computed;
use super::undefined;

pub(super) fn binary(op: Op, flags: Flags, a: &ApInt, b: &ApInt) -> Computed {
    if op.is_int_division() && b.is_zero() {
        return undefined("division by zero");
    }
    if matches!(op, Op::SDiv | Op::SRem) && a.is_signed_min() && b.is_all_ones() {
        return undefined("signed division overflows: the least number is divided by -1");
    }
    if op.is_shift() {
        return Ok(b.below(a.bits()).and_then(|amount| shift(op, flags, a, amount)));
    }
    let result = wrapping(op, a, b);
    let broken = flags.contains(Flags::NUW) && overflows(op, false, a, b)
        || flags.contains(Flags::NSW) && overflows(op, true, a, b)
        || flags.contains(Flags::EXACT) && result.mul(b) != *a
        || flags.contains(Flags::DISJOINT) && a.intersects(b);
    Ok((!broken).then_some(result))
}

fn wrapping(op: Op, a: &ApInt, b: &ApInt) -> ApInt {
    match op {
        Op::Add => a.add(b),
        Op::Sub => a.sub(b),
        Op::Mul => a.mul(b),
        Op::UDiv => a.udiv(b),
        Op::SDiv => a.sdiv(b),
        Op::URem => a.urem(b),
        Op::SRem => a.srem(b),
        Op::And => a.and(b),
        Op::Or => a.or(b),
        _ => a.xor(b),
    }
}

fn extend(value: &ApInt, bits: u32, signed: bool) -> ApInt {
    if signed { value.sext_or_trunc(bits) } else { value.zext_or_trunc(bits) }
}

/// The result in enough bits that it cannot wrap.
fn exact(op: Op, signed: bool, a: &ApInt, b: &ApInt) -> ApInt {
    let bits = if op == Op::Mul { 2 * a.bits() + u32::from(!signed) } else { a.bits() + 2 };
    wrapping(op, &extend(a, bits, signed), &extend(b, bits, signed))
}

fn fits(value: &ApInt, bits: u32, signed: bool) -> bool {
    if signed { value.signed_bits() <= bits } else { value.active_bits() <= bits }
}

fn overflows(op: Op, signed: bool, a: &ApInt, b: &ApInt) -> bool {
    !fits(&exact(op, signed, a, b), a.bits(), signed)
}

/// The nearest number of `bits` bits to a wider signed one.
fn saturate(value: &ApInt, bits: u32, signed: bool) -> ApInt {
    if fits(value, bits, signed) { value.zext_or_trunc(bits) } else { extreme(bits, signed, value.is_negative()) }
}

pub(super) fn extreme(bits: u32, signed: bool, least: bool) -> ApInt {
    let greatest = ApInt::low_mask(bits, bits - u32::from(signed));
    if least { greatest.not() } else { greatest }
}

fn shift(op: Op, flags: Flags, value: &ApInt, amount: u32) -> Option<ApInt> {
    let result = match op {
        Op::Shl => value.shl(amount),
        Op::LShr => value.lshr(amount),
        _ => value.ashr(amount),
    };
    let broken = flags.contains(Flags::NUW) && result.lshr(amount) != *value
        || flags.contains(Flags::NSW) && result.ashr(amount) != *value
        || flags.contains(Flags::EXACT) && result.shl(amount) != *value;
    (!broken).then_some(result)
}

pub(super) fn compare(predicate: IntPredicate, flags: Flags, operands: &[&ApInt]) -> Option<ApInt> {
    let (a, b) = (operands[0], operands[1]);
    let broken = flags.contains(Flags::SAMESIGN) && a.is_negative() != b.is_negative();
    (!broken).then(|| ApInt::from_bool(predicate.holds(a, b)))
}

pub(super) fn resize(op: Op, flags: Flags, value: &ApInt, bits: u32) -> Option<ApInt> {
    let broken = flags.contains(Flags::NUW) && !fits(value, bits, false)
        || flags.contains(Flags::NSW) && !fits(value, bits, true)
        || flags.contains(Flags::NNEG) && value.is_negative();
    (!broken).then(|| extend(value, bits, op == Op::SExt))
}

/// What an `atomicrmw` stores.
pub(super) fn modify(operation: RmwOp, old: &ApInt, value: &ApInt) -> ApInt {
    match operation {
        RmwOp::Add => old.add(value),
        RmwOp::Sub => old.sub(value),
        RmwOp::And => old.and(value),
        RmwOp::Nand => old.and(value).not(),
        RmwOp::Or => old.or(value),
        RmwOp::Xor => old.xor(value),
        RmwOp::Max => old.smax(value),
        RmwOp::Min => old.smin(value),
        RmwOp::UMax => old.umax(value),
        RmwOp::UMin => old.umin(value),
        RmwOp::UIncWrap if old.uge(value) => ApInt::zero(old.bits()),
        RmwOp::UIncWrap => old.add_i64(1),
        RmwOp::UDecWrap if !old.is_zero() && old.ule(value) => old.add_i64(-1),
        RmwOp::USubCond if old.ult(value) => old.clone(),
        RmwOp::USubCond | RmwOp::USubSat => old.sub(&value.umin(old)),
        _ => value.clone(),
    }
}

/// The operation of an overflow, saturating or fixed-point intrinsic, and whether it is signed.
pub(crate) fn arithmetic_of(intrinsic: Intrinsic) -> (Op, bool) {
    let name = intrinsic.name();
    let op = match name.get(1..4) {
        Some("add") => Op::Add,
        Some("sub") => Op::Sub,
        Some("mul") => Op::Mul,
        Some("shl") => Op::Shl,
        _ => Op::SDiv,
    };
    (op, name.starts_with('s'))
}

/// The two fields of the result of an overflow intrinsic.
pub(super) fn with_overflow(intrinsic: Intrinsic, a: &ApInt, b: &ApInt) -> [ApInt; 2] {
    let (op, signed) = arithmetic_of(intrinsic);
    [wrapping(op, a, b), ApInt::from_bool(overflows(op, signed, a, b))]
}

/// One lane of an integer intrinsic whose result has `bits` bits, or one step of a reduction.
pub(super) fn intrinsic(intrinsic: Intrinsic, args: &[&ApInt], bits: u32) -> Computed {
    use Intrinsic::*;
    let (a, b) = (args[0], args[args.len().min(2) - 1]);
    let count = |count: u32| ApInt::new(bits, count.into());
    Ok(Some(match intrinsic {
        Abs if a.is_signed_min() && b.is_one() => return Ok(None),
        Ctlz | Cttz if a.is_zero() && b.is_one() => return Ok(None),
        Abs => a.abs(),
        Ctlz => count(a.leading_zeros()),
        Cttz => count(a.trailing_zeros()),
        CtPop => count(a.count_ones()),
        BSwap => a.swap_bytes(),
        BitReverse => a.reverse_bits(),
        SMax | ReduceSMax => a.smax(b),
        SMin | ReduceSMin => a.smin(b),
        UMax | ReduceUMax => a.umax(b),
        UMin | ReduceUMin => a.umin(b),
        ReduceAdd => a.add(b),
        ReduceMul => a.mul(b),
        ReduceAnd => a.and(b),
        ReduceOr => a.or(b),
        ReduceXor => a.xor(b),
        SCmp => ApInt::from_i64(bits, a.signed_cmp(b) as i64),
        UCmp => ApInt::from_i64(bits, a.unsigned_cmp(b) as i64),
        FShl | FShr => {
            let amount = args[2].urem(&count(bits)).low_u64() as u32;
            a.concat(b).extract(if intrinsic == FShl { bits - amount } else { amount }, bits)
        }
        SAddSat | UAddSat | SSubSat | USubSat => {
            let (op, signed) = arithmetic_of(intrinsic);
            saturate(&exact(op, signed, a, b), bits, signed)
        }
        SShlSat | UShlSat => {
            let (signed, Some(amount)) = (intrinsic == SShlSat, b.below(bits)) else { return Ok(None) };
            saturate(&extend(a, 2 * bits, signed).shl(amount), bits, signed)
        }
        _ => return fixed_point(intrinsic, a, b, args[2].low_u64().min(bits.into()) as u32),
    }))
}

/// Rounds down, as code generators do.
fn fixed_point(intrinsic: Intrinsic, a: &ApInt, b: &ApInt, scale: u32) -> Computed {
    let ((op, signed), bits) = (arithmetic_of(intrinsic), a.bits());
    let [a, b] = [a, b].map(|value| extend(value, 2 * bits + 2, signed));
    let result = if op == Op::Mul {
        a.mul(&b).ashr(scale)
    } else if b.is_zero() {
        return undefined("division by zero");
    } else {
        let rounded_up = a.is_negative() != b.is_negative() && !a.shl(scale).srem(&b).is_zero();
        a.shl(scale).sdiv(&b).add_i64(-i64::from(rounded_up))
    };
    if !intrinsic.name().ends_with(".sat") && !fits(&result, bits, signed) {
        return undefined("fixed-point arithmetic overflows");
    }
    Ok(Some(saturate(&result, bits, signed)))
}
