//! Integer operations in terms of simpler ones. Each recipe works on any width, and on vectors.

use passlens_ir::ApInt;
use passlens_ir::IntPredicate::*;
use smallvec::smallvec;

use super::floats::integer_mode;
use crate::dag::{Action, Builder, Node, Op, Val, Values};

impl Builder<'_> {
    pub(super) fn expand_arithmetic(&self, node: &Node) -> Option<Values> {
        use Op::*;
        let ty = node.ty();
        let a = *node.operands.first()?;
        let b = node.operands.get(1).copied().unwrap_or(a);
        let bits = ty.bits();
        let value = match node.op {
            AddParts | SubParts => return Some(self.ripple_carry(node)),
            ICmpParts => self.compare_limb_by_limb(node),
            BuildPair => self.join(self.cast(ZExt, a, ty), self.shift(Shl, self.cast(AnyExt, b, ty), a.ty.bits())),
            Select if ty.is_vector() && !a.ty.is_vector() => {
                let mask = self.mask_type(ty);
                let lane = self.resize(SExt, self.resize(ZExt, a, a.ty.with_bits(1)), mask.scalar());
                self.select(self.splat(mask, lane), b, node.operands[2])
            }
            Select if ty.is_float() && !ty.is_vector() => {
                self.bitcast(self.select(a, self.to_bits(b), self.to_bits(node.operands[2])), ty)
            }
            Select => {
                let mask = if ty.is_vector() {
                    self.resize_boolean(a, ty.as_int())
                } else {
                    self.neg(self.resize_boolean(a, ty))
                };
                let if_true = self.to_bits(b);
                let if_false = self.to_bits(node.operands[2]);
                self.bitcast(self.or(self.and(mask, if_true), self.and(self.not(mask), if_false)), ty)
            }
            SExtInReg if node.bits() == 1 && !ty.is_vector() => self.neg(self.extend_in_place(ZExt, a, 1)),
            SExtInReg => self.shift(AShr, self.shift(Shl, a, bits - node.bits()), bits - node.bits()),
            SMin => self.select(self.icmp(Slt, a, b), a, b),
            SMax => self.select(self.icmp(Sgt, a, b), a, b),
            UMin => self.select(self.icmp(Ult, a, b), a, b),
            UMax => self.select(self.icmp(Ugt, a, b), a, b),
            Abs => self.sub(self.xor(a, self.sign_mask(a)), self.sign_mask(a)),
            RotL | RotR if self.is_native(if node.op == RotL { RotR } else { RotL }, node) => {
                self.binary(if node.op == RotL { RotR } else { RotL }, a, self.neg(b))
            }
            RotL | RotR => self.funnel_shift(node.op == RotL, a, a, b),
            FShl | FShr => self.funnel_shift(node.op == FShl, a, b, node.operands[2]),
            CtPop | Ctlz | Cttz | CtlzNonZero | CttzNonZero => self.count_bits(node, a),
            BSwap if bits == 16 => self.with(RotL, a, 8),
            BSwap => self.swap_groups(a, bits / 2, 8),
            BitReverse if bits > 8 => self.swap_groups(self.unary(BSwap, a), 4, 1),
            BitReverse => self.swap_groups(a, bits / 2, 1),
            UAddSat | USubSat | SAddSat | SSubSat => self.saturate(node.op, a, b),
            MulHiU | MulHiS => self.multiply_high(node, a, b)?,
            UMulLoHi | SMulLoHi => {
                return Some(smallvec![
                    self.mul(a, b),
                    self.binary(if node.op == UMulLoHi { MulHiU } else { MulHiS }, a, b)
                ]);
            }
            UDivRem => return Some(smallvec![self.binary(UDiv, a, b), self.binary(URem, a, b)]),
            SDivRem => return Some(smallvec![self.binary(SDiv, a, b), self.binary(SRem, a, b)]),
            op if op.is_division() && !ty.is_vector() => self.divide(op, a, b)?,
            op if op.reports_overflow() => return Some(self.detect_overflow(op, a, b)),
            _ => return None,
        };
        Some(smallvec![value])
    }

    /// Whether one instruction does `op` on the type of `node`.
    fn is_native(&self, op: Op, node: &Node) -> bool {
        self.is_legal_type(node.ty()) && self.env.lowering.action(op, node.ty(), node.ty()) == Action::Legal
    }

    fn funnel_shift(&self, is_left: bool, high: Val, low: Val, amount: Val) -> Val {
        let bits = high.ty.bits();
        let width = ApInt::new(bits, bits.into());
        let (towards, away, kept, other) =
            if is_left { (Op::Shl, Op::LShr, high, low) } else { (Op::LShr, Op::Shl, low, high) };
        let reduce = |amount| match bits.is_power_of_two() {
            true => self.with(Op::And, amount, i64::from(bits) - 1),
            false if (65..1 << 16).contains(&bits) => self.remainder_by_words(amount, bits),
            false => self.with_big(Op::URem, amount, width.clone()),
        };
        let reduced = reduce(amount);
        let incoming = match self.shift_amount(reduced) {
            Some(0) => return kept,
            Some(amount) => self.shift(away, other, bits - amount),
            None if high == low && bits.is_power_of_two() => self.binary(away, other, reduce(self.neg(amount))),
            // In two steps, since a shift by the whole width is undefined.
            None if bits.is_power_of_two() => self.binary(away, self.shift(away, other, 1), reduce(self.not(amount))),
            None => {
                self.binary(away, self.shift(away, other, 1), self.sub(self.int(high.ty, i64::from(bits) - 1), reduced))
            }
        };
        self.or(self.binary(towards, kept, reduced), incoming)
    }

    /// `wide % divisor` by Horner's rule, for a divisor of at most 16 bits.
    fn remainder_by_words(&self, wide: Val, divisor: u32) -> Val {
        let word = wide.ty.with_bits(32);
        let divisor = i64::from(divisor);
        let reduce = |value| self.with(Op::URem, value, divisor);
        let words = (0..wide.ty.bits().div_ceil(32)).rev();
        let remainder = words.fold(self.int(word, 0), |above, index| {
            let digit = self.cast(Op::Trunc, self.shift(Op::LShr, wide, 32 * index), word);
            reduce(self.add(self.with(Op::Mul, above, (1 << 32) % divisor), reduce(digit)))
        });
        self.cast(Op::ZExt, remainder, wide.ty)
    }

    fn count_bits(&self, node: &Node, a: Val) -> Val {
        use Op::*;
        let bits = a.ty.bits();
        let or_width = |op| self.select(self.compare(Eq, a, 0), self.int(a.ty, bits.into()), self.unary(op, a));
        match node.op {
            CtlzNonZero => self.unary(Ctlz, a),
            CttzNonZero => self.unary(Cttz, a),
            Ctlz if self.is_native(CtlzNonZero, node) => or_width(CtlzNonZero),
            Cttz if self.is_native(CttzNonZero, node) => or_width(CttzNonZero),
            Ctlz => self.unary(
                CtPop,
                self.not((0..bits.ilog2()).fold(a, |a, step| self.or(a, self.shift(LShr, a, 1 << step)))),
            ),
            Cttz if self.is_native(Ctlz, node) && self.is_native(BitReverse, node) => {
                self.unary(Ctlz, self.unary(BitReverse, a))
            }
            Cttz => {
                let below = self.and(self.not(a), self.with(Add, a, -1));
                if self.is_native(Ctlz, node) {
                    self.sub(self.int(a.ty, bits.into()), self.unary(Ctlz, below))
                } else {
                    self.unary(CtPop, below)
                }
            }
            _ => {
                let masked = |value, group| self.with_big(And, value, alternate_groups(bits, group));
                let pairs = self.sub(a, masked(self.shift(LShr, a, 1), 1));
                let nibbles = self.add(masked(pairs, 2), masked(self.shift(LShr, pairs, 2), 2));
                let bytes = masked(self.add(nibbles, self.shift(LShr, nibbles, 4)), 4);
                let total = if self.is_native(Mul, node) {
                    self.with_big(Mul, bytes, ApInt::from_le_bytes(bits, &vec![1; bits as usize / 8]))
                } else {
                    (3..bits.ilog2()).fold(bytes, |sum, step| self.add(sum, self.shift(Shl, sum, 1 << step)))
                };
                self.shift(LShr, total, bits - 8)
            }
        }
    }

    /// Exchanges neighbouring groups of `largest` bits, then of half as many, down to `smallest`.
    fn swap_groups(&self, a: Val, largest: u32, smallest: u32) -> Val {
        let groups =
            std::iter::successors(Some(largest), |group| Some(group / 2)).take_while(|&group| group >= smallest);
        groups.fold(a, |a, group| {
            if 2 * group == a.ty.bits() {
                return self.with(Op::RotL, a, group.into());
            }
            let masked = |value| self.with_big(Op::And, value, alternate_groups(a.ty.bits(), group));
            self.join(masked(self.shift(Op::LShr, a, group)), self.shift(Op::Shl, masked(a), group))
        })
    }

    fn saturate(&self, op: Op, a: Val, b: Val) -> Val {
        let detecting = match op {
            Op::UAddSat => Op::UAddO,
            Op::USubSat => Op::USubO,
            Op::SAddSat => Op::SAddO,
            _ => Op::SSubO,
        };
        let (wrapped, overflows) = self.overflowing(detecting, a, b);
        let limit = match op {
            Op::UAddSat => self.int(a.ty, -1),
            Op::USubSat => self.int(a.ty, 0),
            _ => self.with_big(Op::Xor, self.sign_mask(a), ApInt::signed_max(a.ty.bits())),
        };
        self.select(overflows, limit, wrapped)
    }

    fn detect_overflow(&self, op: Op, a: Val, b: Val) -> Values {
        let is_negative = |value| self.compare(Slt, value, 0);
        let (result, overflows) = match op {
            Op::UAddO => (self.add(a, b), self.icmp(Ult, self.add(a, b), a)),
            Op::USubO => (self.sub(a, b), self.icmp(Ult, a, b)),
            Op::SAddO => {
                (self.add(a, b), is_negative(self.and(self.xor(self.add(a, b), a), self.xor(self.add(a, b), b))))
            }
            Op::SSubO => (self.sub(a, b), is_negative(self.and(self.xor(a, b), self.xor(self.sub(a, b), a)))),
            _ => {
                let (low, high) = self.pair(if op == Op::UMulO { Op::UMulLoHi } else { Op::SMulLoHi }, a, b);
                (low, self.icmp(Ne, high, if op == Op::UMulO { self.int(a.ty, 0) } else { self.sign_mask(low) }))
            }
        };
        smallvec![result, overflows]
    }

    fn multiply_high(&self, node: &Node, a: Val, b: Val) -> Option<Val> {
        use Op::*;
        let ty = a.ty;
        let is_signed = node.op == MulHiS;
        let both = if is_signed { SMulLoHi } else { UMulLoHi };
        let double = ty.with_bits(2 * ty.bits());
        let half = ty.bits() / 2;
        if self.supports(both, ty) {
            return Some(self.pair(both, a, b).1);
        }
        if self.supports(Mul, double)
            || ty.is_vector() && self.is_legal_type(ty) && self.supports(Mul, double.filling(ty.total_bits()))
        {
            return Some(self.promote(node, double)?[0]);
        }
        if is_signed {
            let correction = self.add(self.and(self.sign_mask(a), b), self.and(self.sign_mask(b), a));
            return Some(self.sub(self.binary(MulHiU, a, b), correction));
        }
        if ty.is_vector() {
            return None;
        }
        let low = |value| self.with_big(And, value, ApInt::low_mask(ty.bits(), half));
        let high = |value| self.shift(LShr, value, half);
        let first = self.add(self.mul(high(a), low(b)), high(self.mul(low(a), low(b))));
        let second = self.add(self.mul(low(a), high(b)), low(first));
        Some(self.add(self.add(self.mul(high(a), high(b)), high(first)), high(second)))
    }

    fn divide(&self, op: Op, a: Val, b: Val) -> Option<Val> {
        use Op::*;
        let (both, quotient, routine) = match op {
            UDiv => (UDivRem, UDiv, "udiv"),
            URem => (UDivRem, UDiv, "umod"),
            SDiv => (SDivRem, SDiv, "div"),
            _ => (SDivRem, SDiv, "mod"),
        };
        if self.supports(both, a.ty) {
            let results = self.pair(both, a, b);
            return Some(if op == quotient { results.0 } else { results.1 });
        }
        if op != quotient && self.supports(quotient, a.ty) {
            return Some(self.sub(a, self.mul(self.binary(quotient, a, b), b)));
        }
        if a.ty.bits() > self.env.lowering.widest_division() {
            return self.divide_bit_by_bit(op, a, b);
        }
        Some(self.call_library(&format!("__{routine}{}3", integer_mode(a.ty)?), a.ty, &[a, b]))
    }

    /// Long division, written out. Preparation turns IR's own wide divisions into loops, so only the few that the
    /// legaliser itself makes get here.
    fn divide_bit_by_bit(&self, op: Op, a: Val, b: Val) -> Option<Val> {
        const MAX_BITS: u32 = 256;
        let magnitude = |value| if matches!(op, Op::SDiv | Op::SRem) { self.unary(Op::Abs, value) } else { value };
        let (mut quotient, divisor) = (magnitude(a), magnitude(b));
        let mut rest = self.int(a.ty, 0);
        for _ in 0..Some(a.ty.bits()).filter(|&bits| bits <= MAX_BITS)? {
            rest = self.value(Op::FShl, a.ty, &[rest, quotient, self.int(a.ty, 1)]);
            let fits = self.icmp(Uge, rest, divisor);
            rest = self.select(fits, self.sub(rest, divisor), rest);
            quotient = self.or(self.shift(Op::Shl, quotient, 1), self.resize_boolean(fits, a.ty));
        }
        let signed_like = |value, sign| self.sub(self.xor(value, self.sign_mask(sign)), self.sign_mask(sign));
        Some(match op {
            Op::UDiv => quotient,
            Op::URem => rest,
            Op::SDiv => signed_like(quotient, self.xor(a, b)),
            _ => signed_like(rest, a),
        })
    }
}

/// `group` ones, then as many zeros, and so on from the bottom up.
fn alternate_groups(bits: u32, group: u32) -> ApInt {
    (0..bits)
        .step_by(2 * group as usize)
        .fold(ApInt::zero(bits), |mask, at| mask.or(&ApInt::low_mask(bits, group).shl(at)))
}
