//! Integer operations on numbers. `None` stands for poison or undefined behaviour.

use passlens_ir::{ApInt, Flags, IntPredicate, Intrinsic, Op};

pub fn int_binary(op: Op, flags: Flags, a: &ApInt, b: &ApInt) -> Option<ApInt> {
    let has = |flag| flags.contains(flag);
    type Checked = fn(&ApInt, &ApInt) -> Option<ApInt>;
    let wraps = |unsigned: Checked, signed: Checked| {
        has(Flags::NUW) && unsigned(a, b).is_none() || has(Flags::NSW) && signed(a, b).is_none()
    };
    match op {
        Op::Add => (!wraps(ApInt::checked_uadd, ApInt::checked_sadd)).then(|| a.add(b)),
        Op::Sub => (!wraps(ApInt::checked_usub, ApInt::checked_ssub)).then(|| a.sub(b)),
        Op::Mul => (!wraps(ApInt::checked_umul, ApInt::checked_smul)).then(|| a.mul(b)),
        Op::UDiv | Op::URem if b.is_zero() => None,
        Op::UDiv => (!has(Flags::EXACT) || a.urem(b).is_zero()).then(|| a.udiv(b)),
        Op::URem => Some(a.urem(b)),
        Op::SDiv => a.checked_sdiv(b).filter(|_| !has(Flags::EXACT) || a.srem(b).is_zero()),
        Op::SRem => a.checked_sdiv(b).map(|_| a.srem(b)),
        Op::Shl => {
            let amount = b.below(a.bits())?;
            let wraps = has(Flags::NUW) && amount > a.leading_zeros() || has(Flags::NSW) && amount >= a.sign_bits();
            (!wraps).then(|| a.shl(amount))
        }
        Op::LShr | Op::AShr => {
            let amount = b.below(a.bits()).filter(|&amount| !has(Flags::EXACT) || amount <= a.trailing_zeros())?;
            Some(if op == Op::LShr { a.lshr(amount) } else { a.ashr(amount) })
        }
        Op::And => Some(a.and(b)),
        Op::Or => (!has(Flags::DISJOINT) || !a.intersects(b)).then(|| a.or(b)),
        Op::Xor => Some(a.xor(b)),
        _ => None,
    }
}

pub fn int_compare(predicate: IntPredicate, flags: Flags, a: &ApInt, b: &ApInt) -> Option<bool> {
    (!flags.contains(Flags::SAMESIGN) || a.is_negative() == b.is_negative()).then(|| predicate.holds(a, b))
}

/// `trunc`, `zext` or `sext`.
pub fn int_cast(op: Op, flags: Flags, value: &ApInt, bits: u32) -> Option<ApInt> {
    let broken = flags.contains(Flags::NUW) && value.active_bits() > bits
        || flags.contains(Flags::NSW) && value.signed_bits() > bits
        || flags.contains(Flags::NNEG) && value.is_negative();
    (!broken).then(|| if op == Op::SExt { value.sext_or_trunc(bits) } else { value.zext_or_trunc(bits) })
}

/// The operation of a `with.overflow` intrinsic, and the flag that says that it does not overflow.
pub fn checked_operation(intrinsic: Intrinsic) -> Option<(Op, Flags)> {
    Some(match intrinsic {
        Intrinsic::SAddOverflow => (Op::Add, Flags::NSW),
        Intrinsic::UAddOverflow => (Op::Add, Flags::NUW),
        Intrinsic::SSubOverflow => (Op::Sub, Flags::NSW),
        Intrinsic::USubOverflow => (Op::Sub, Flags::NUW),
        Intrinsic::SMulOverflow => (Op::Mul, Flags::NSW),
        Intrinsic::UMulOverflow => (Op::Mul, Flags::NUW),
        _ => return None,
    })
}

/// The same for a saturating intrinsic.
pub fn saturating_operation(intrinsic: Intrinsic) -> Option<(Op, Flags)> {
    Some(match intrinsic {
        Intrinsic::SAddSat => (Op::Add, Flags::NSW),
        Intrinsic::UAddSat => (Op::Add, Flags::NUW),
        Intrinsic::SSubSat => (Op::Sub, Flags::NSW),
        Intrinsic::USubSat => (Op::Sub, Flags::NUW),
        Intrinsic::SShlSat => (Op::Shl, Flags::NSW),
        Intrinsic::UShlSat => (Op::Shl, Flags::NUW),
        _ => return None,
    })
}

/// The comparison under which a minimum or maximum is its first argument.
pub fn min_max_predicate(intrinsic: Intrinsic) -> Option<IntPredicate> {
    Some(match intrinsic {
        Intrinsic::SMax => IntPredicate::Sge,
        Intrinsic::SMin => IntPredicate::Sle,
        Intrinsic::UMax => IntPredicate::Uge,
        Intrinsic::UMin => IntPredicate::Ule,
        _ => return None,
    })
}

/// The outer `None` is for an intrinsic that we cannot evaluate. `bits` is the width of the result.
pub fn int_intrinsic(intrinsic: Intrinsic, args: &[&ApInt], bits: u32) -> Option<Option<ApInt>> {
    use Intrinsic::*;
    let a = *args.first()?;
    let b = args[args.len().min(2) - 1];
    let count = |count: u32| ApInt::new(bits, count.into());
    let order = |order: std::cmp::Ordering| ApInt::from_i64(bits, order as i64);
    Some(Some(match intrinsic {
        Abs if a.is_signed_min() && b.is_one() => return Some(None),
        Ctlz | Cttz if a.is_zero() && b.is_one() => return Some(None),
        Abs => a.abs(),
        SMax | SMin | UMax | UMin => if min_max_predicate(intrinsic)?.holds(a, b) { a } else { b }.clone(),
        SCmp => order(a.signed_cmp(b)),
        UCmp => order(a.unsigned_cmp(b)),
        BSwap => a.swap_bytes(),
        BitReverse => a.reverse_bits(),
        CtPop => count(a.count_ones()),
        Ctlz => count(a.leading_zeros()),
        Cttz => count(a.trailing_zeros()),
        FShl | FShr => {
            let amount = args[2].zext_or_trunc(bits + 32).urem(&ApInt::new(bits + 32, bits.into())).low_u64() as u32;
            a.concat(b).extract(if intrinsic == FShl { bits - amount } else { amount }, bits)
        }
        SShlSat | UShlSat if b.below(bits).is_none() => return Some(None),
        _ => {
            let (op, no_wrap) = saturating_operation(intrinsic)?;
            int_binary(op, no_wrap, a, b).unwrap_or_else(|| match intrinsic {
                USubSat => ApInt::zero(bits),
                UAddSat | UShlSat => ApInt::all_ones(bits),
                _ if a.is_negative() => ApInt::signed_min(bits),
                _ => ApInt::signed_max(bits),
            })
        }
    }))
}
