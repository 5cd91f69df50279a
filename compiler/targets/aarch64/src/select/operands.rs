//! The work that an instruction can do on an input: shifting it, extending it, or taking a field of it.

use passlens_codegen::dag::{Input, Op, Selector, Val, Vt};

use crate::immediates::{is_arithmetic, logical_near};
use crate::instructions::{Form, Int};

/// A constant's bits.
pub fn number(s: &Selector, value: Val) -> Option<u64> {
    Some(s.constant(value)?.low_u64())
}

pub fn low_mask(bits: u32) -> u64 {
    u64::MAX.checked_shr(64 - bits).unwrap_or(0)
}

pub fn known_zeros(s: &Selector, value: Val) -> u64 {
    s.known_bits(value).zero.low_u64()
}

/// `x` and `m`, if `value` is `x & m`.
pub fn as_masked(s: &Selector, value: Val) -> Option<(Val, u64)> {
    s.as_with_constant(value, Op::And).map(|(x, mask)| (x, mask.low_u64()))
}

/// `x` and how many of its low bits `value` extends with zeros.
pub fn as_zero_extended(s: &Selector, value: Val) -> Option<(Val, u32)> {
    let masked = |value| {
        let (x, mask) = as_masked(s, value)?;
        (mask != 0 && mask & mask.wrapping_add(1) == 0).then_some((x, mask.count_ones()))
    };
    match s.as_unary(value, Op::ZExt) {
        Some(word) => masked(word).or(Some((word, 32))),
        None => masked(value),
    }
}

/// `x` and how many of its low bits `value` extends with their sign.
pub fn as_sign_extended(s: &Selector, value: Val) -> Option<(Val, u32)> {
    let in_place = |value| s.node_if(value, Op::SExtInReg).map(|node| (node.operands[0], node.bits()));
    match s.as_unary(value, Op::SExt) {
        Some(word) => in_place(word).or(Some((word, 32))),
        None => in_place(value),
    }
}

/// The register whose low half gives `value` when it is extended.
pub fn as_word(s: &Selector, value: Val, is_signed: bool) -> Option<Val> {
    let in_place = if is_signed { as_sign_extended(s, value) } else { as_zero_extended(s, value) };
    (s.as_unary(value, if is_signed { Op::SExt } else { Op::ZExt }))
        .or(in_place.filter(|&(_, bits)| bits == 32).map(|(x, _)| x))
}

/// Folding slows an instruction down a little, so it has to make `value` itself needless.
fn is_worth_folding(s: &Selector, value: Val) -> bool {
    const MAX_USERS: u32 = 4;
    let folds = |op: Op| op.is_bitwise() || matches!(op, Op::Add | Op::Sub | Op::ICmp);
    let can_fold = |&user: &_| folds(s.op(user)) && !s.is_constant(s.operand(user, 1));
    s.has_one_use(value) || s.use_count(value) <= MAX_USERS && s.users(value).iter().all(can_fold)
}

/// What is shifted, which of the shifts it is, and how far it goes.
pub fn as_shifted(s: &Selector, value: Val, may_rotate: bool) -> Option<(Val, i64, i64)> {
    let kind = [Op::Shl, Op::LShr, Op::AShr, Op::RotR].iter().position(|&op| op == s.op(value))?;
    let amount = number(s, s.operand(value, 1))? % u64::from(value.ty.bits());
    let fits = (may_rotate || s.op(value) != Op::RotR) && is_worth_folding(s, value);
    fits.then(|| (s.operand(value, 0), kind as i64, amount as i64))
}

/// What is extended, which of the extensions it is, and how far it is then shifted left.
pub fn as_extended(s: &Selector, value: Val) -> Option<(Val, i64, i64)> {
    let (inner, amount) = s.as_shift(value, Op::Shl).filter(|&(_, amount)| amount <= 4).unwrap_or((value, 0));
    let with_kind = |found: Option<(Val, u32)>, is_signed: bool| {
        let narrow = found.filter(|(_, bits)| matches!(bits, 8 | 16));
        let (x, bits) = narrow.or_else(|| Some((as_word(s, inner, is_signed)?, 32)))?;
        Some((x, i64::from(bits.ilog2() - 3) + 3 * i64::from(is_signed), amount.into()))
    };
    (with_kind(as_zero_extended(s, inner), false).or_else(|| with_kind(as_sign_extended(s, inner), true)))
        .filter(|_| is_worth_folding(s, value))
}

/// `x`, `lsb` and `width`, if `value` is the low `width` bits of `x` at `lsb`, with zeros around them.
pub fn as_placed(s: &Selector, value: Val) -> Option<(Val, u32, u32)> {
    let bits = value.ty.bits();
    if let Some((inner, lsb)) = s.as_shift(value, Op::Shl) {
        let (x, width) = as_zero_extended(s, inner).unwrap_or((inner, bits - s.leading_zeros(inner)));
        return Some((x, lsb, width.min(bits - lsb)));
    }
    let (inner, mask) = as_masked(s, value)?;
    let (x, lsb) = s.as_shift(inner, Op::Shl)?;
    let field = mask >> lsb;
    (field & field.wrapping_add(1) == 0).then_some((x, lsb, field.count_ones()))
}

/// `x`, `lsb` and `width`, if `value` is that field of `x`, extended with zeros.
pub fn as_extracted(s: &Selector, value: Val) -> Option<(Val, u32, u32)> {
    let bits = value.ty.bits();
    let (inner, width) = as_zero_extended(s, value).unwrap_or((value, bits - s.leading_zeros(value)));
    let (x, lsb) = s.as_shift(inner, Op::LShr).filter(|_| inner.ty == value.ty).unwrap_or((inner, 0));
    (x != value).then_some((x, lsb, width.min(bits - lsb)))
}

/// A shift amount without the operations that leave its low bits alone, which are all that a shift of `bits` reads.
pub fn bare_amount(s: &Selector, mut amount: Val, bits: u32) -> Val {
    const MAX_STEPS: usize = 4;
    let read = u64::from(bits - 1);
    for _ in 0..MAX_STEPS {
        let constant = || number(s, s.operand(amount, 1)).map(|number| number & read);
        match s.op(amount) {
            Op::ZExt | Op::SExt | Op::AnyExt | Op::Trunc => {}
            Op::SExtInReg if s.node(amount).bits() >= 8 => {}
            Op::And if constant() == Some(read) => {}
            Op::Add | Op::Or | Op::Xor if constant() == Some(0) => {}
            _ => break,
        }
        amount = s.operand(amount, 0);
    }
    amount
}

/// The last input of an instruction that no row chooses.
#[derive(Clone, Copy)]
pub enum Flexible {
    Register(Val),
    Immediate(u64),
    Changed(Form, (Val, i64, i64)),
}

impl Flexible {
    pub fn arithmetic(s: &Selector, value: Val) -> Self {
        (number(s, value).filter(|&number| is_arithmetic(number)).map(Self::Immediate))
            .or_else(|| Some(Self::Changed(Form::Extended, as_extended(s, value)?)))
            .or_else(|| Some(Self::Changed(Form::Shifted, as_shifted(s, value, false)?)))
            .unwrap_or(Self::Register(value))
    }

    /// For `other & value`.
    pub fn mask(s: &Selector, value: Val, other: Val) -> Self {
        (number(s, value).and_then(|mask| logical_near(mask, known_zeros(s, other), value.ty.bits())))
            .map(Self::Immediate)
            .or_else(|| Some(Self::Changed(Form::Shifted, as_shifted(s, value, true)?)))
            .unwrap_or(Self::Register(value))
    }

    pub fn is_folded(self) -> bool {
        !matches!(self, Self::Register(_))
    }

    /// `op` is the operation's first opcode, and `leading` are the operands before this one.
    pub fn emit(self, s: &Selector, op: Int, ty: Vt, leading: &[Input]) {
        let (form, last): (_, &[Input]) = match self {
            Self::Register(value) => (Form::Register, &[value.into()]),
            Self::Immediate(number) => (Form::Immediate, &[(number as i64).into()]),
            Self::Changed(form, (value, kind, amount)) => (form, &[value.into(), kind.into(), amount.into()]),
        };
        s.emit(op.in_form(form, ty.bits()), &mut [leading, last].concat());
    }
}

/// Emits an addition or a subtraction of `b`. `ops` has the operation and then its opposite, which sets the same flags
/// when it is given a negative constant's magnitude.
pub fn emit_arithmetic(s: &Selector, ops: [Int; 2], leading: &[Input], b: Val) {
    match s.small_constant(b).filter(|&number| number < 0 && is_arithmetic(number.unsigned_abs())) {
        Some(negative) => Flexible::Immediate(negative.unsigned_abs()).emit(s, ops[1], b.ty, leading),
        None => Flexible::arithmetic(s, b).emit(s, ops[0], b.ty, leading),
    }
}
