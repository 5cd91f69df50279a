//! Arithmetic on vectors: what one instruction does, and the gaps in SSE that a few of them fill.

use passlens_codegen::dag::{Action, Builder, Data, Node, Op, Val, Vt};
use passlens_ir::{ApInt, IntPredicate};

use super::{by_format, by_width, keep, with_lanes};
use crate::X86;
use crate::features::{AVX2, FMA, SSE41, SSE42, SSSE3};
use crate::instructions::Sse::{self, *};

impl X86 {
    /// The instruction whose operands are just those of `op`.
    pub(crate) fn direct(&self, op: Op, ty: Vt) -> Option<Sse> {
        if ty.is_float() {
            let members = match op {
                Op::FAdd => [Addss, Addsd, Addps, Addpd],
                Op::FSub => [Subss, Subsd, Subps, Subpd],
                Op::FMul => [Mulss, Mulsd, Mulps, Mulpd],
                Op::FDiv => [Divss, Divsd, Divps, Divpd],
                Op::Sqrt => [Sqrtss, Sqrtsd, Sqrtps, Sqrtpd],
                Op::Fma if self.has(FMA) => [Fma213ss, Fma213sd, Fma213ps, Fma213pd],
                _ => return None,
            };
            return Some(by_format(ty, members));
        }
        let (sse41, ssse3) = (|op| self.has(SSE41).then_some(op), |op| self.has(SSSE3).then_some(op));
        let members = match op {
            _ if !ty.is_vector() => return None,
            _ if self.is_too_wide(ty) => {
                let on_bits = [(Op::And, Andps), (Op::Or, Orps), (Op::Xor, Xorps)];
                return on_bits.into_iter().find(|row| row.0 == op).map(|row| row.1);
            }
            Op::And => [Some(Pand); 4],
            Op::Or => [Some(Por); 4],
            Op::Xor => [Some(Pxor); 4],
            Op::Add => [Paddb, Paddw, Paddd, Paddq].map(Some),
            Op::Sub => [Psubb, Psubw, Psubd, Psubq].map(Some),
            Op::Mul => [None, Some(Pmullw), sse41(Pmulld), None],
            Op::MulHiS => [None, Some(Pmulhw), None, None],
            Op::MulHiU => [None, Some(Pmulhuw), None, None],
            Op::SAddSat => [Some(Paddsb), Some(Paddsw), None, None],
            Op::UAddSat => [Some(Paddusb), Some(Paddusw), None, None],
            Op::SSubSat => [Some(Psubsb), Some(Psubsw), None, None],
            Op::USubSat => [Some(Psubusb), Some(Psubusw), None, None],
            Op::SMin => [sse41(Pminsb), Some(Pminsw), sse41(Pminsd), None],
            Op::SMax => [sse41(Pmaxsb), Some(Pmaxsw), sse41(Pmaxsd), None],
            Op::UMin => [Some(Pminub), sse41(Pminuw), sse41(Pminud), None],
            Op::UMax => [Some(Pmaxub), sse41(Pmaxuw), sse41(Pmaxud), None],
            Op::Abs => [ssse3(Pabsb), ssse3(Pabsw), ssse3(Pabsd), None],
            _ => return None,
        };
        by_width(ty, members)
    }

    pub(super) fn vector_action(&self, op: Op, ty: Vt) -> Action {
        use Op::*;
        match op {
            Mul | Shl | LShr | AShr | ICmp | FCmp | Select | BSwap => Action::Custom,
            MulHiU | MulHiS if ty.bits() == 32 => Action::Custom,
            MulHiU if ty.bits() == 8 => Action::Custom,
            UAddSat | USubSat if self.direct(UMin, ty).is_some() => Action::Custom,
            UMin | UMax if ty.bits() == 16 => Action::Custom,
            Abs if ty.bits() <= 16 => Action::Custom,
            CtPop if ty.bits() == 64 || self.has(SSSE3) => Action::Custom,
            RotL | RotR if self.has(SSSE3) => Action::Custom,
            _ if op.is_conversion() => Action::Custom,
            _ if ty.is_float() => self.shared_float_action(op),
            _ => Action::Expand,
        }
    }

    pub(super) fn lower_vector(&self, b: &Builder, node: &Node) -> Option<Val> {
        let x = node.operands[0];
        let y = *node.operands.last()?;
        let ty = x.ty;
        Some(match node.op {
            Op::ICmp => self.compare_lanes(b, node, x, y),
            Op::Mul => self.multiply(b, x, y),
            Op::MulHiU if ty.bits() == 8 => {
                let (x, y) = (with_lanes(b, x, 16), with_lanes(b, y, 16));
                let even = b.binary(Op::MulHiU, b.with(Op::And, x, 0xff), b.shift(Op::Shl, y, 8));
                let odd = b.mul(b.shift(Op::LShr, x, 8), b.shift(Op::LShr, y, 8));
                b.bitcast(b.or(even, b.with(Op::And, odd, 0xff00)), ty)
            }
            Op::MulHiU => self.multiply_doublewords(b, Pmuludq, x, y, 1),
            Op::MulHiS if self.has(SSE41) => self.multiply_doublewords(b, Pmuldq, x, y, 1),
            // Read without its sign, a negative factor is 2^32 too large.
            Op::MulHiS => b.sub(b.binary(Op::MulHiU, x, y), b.add(b.and(b.sign_mask(x), y), b.and(b.sign_mask(y), x))),
            Op::UAddSat => b.add(b.binary(Op::UMin, x, b.not(y)), y),
            Op::USubSat => b.sub(b.binary(Op::UMax, x, y), y),
            Op::RotL | Op::RotR => {
                let size = ty.bits() as i32 / 8;
                let left = b.shift_amount(y).filter(|amount| amount % 8 == 0)? as i32 / 8;
                let from = if node.op == Op::RotL { size - left } else { left };
                let bytes = with_lanes(b, x, 8);
                let mask: Vec<_> =
                    (0..bytes.ty.lanes() as i32).map(|at| at / size * size + (at + from) % size).collect();
                b.bitcast(b.shuffle(bytes, bytes, &mask), ty)
            }
            Op::UMin => b.sub(x, b.binary(Op::USubSat, x, y)),
            Op::UMax => b.add(y, b.binary(Op::USubSat, x, y)),
            Op::Abs => b.binary(if ty.bits() == 8 { Op::UMin } else { Op::SMax }, x, b.neg(x)),
            Op::CtPop => self.count_ones(b, x),
            Op::BSwap if self.has(SSSE3) => {
                let bytes = with_lanes(b, x, 8);
                let mask: Vec<_> = (0..bytes.ty.lanes() as i32).map(|byte| byte ^ (ty.bits() as i32 / 8 - 1)).collect();
                b.bitcast(b.shuffle(bytes, bytes, &mask), ty)
            }
            Op::BSwap if ty.bits() > 16 => {
                let words = b.unary(Op::BSwap, with_lanes(b, x, 16));
                let mask: Vec<_> = (0..8).map(|word| word ^ (ty.bits() as i32 / 16 - 1)).collect();
                b.bitcast(b.shuffle(words, words, &mask), ty)
            }
            Op::Shl | Op::LShr | Op::AShr => self.shift_lanes(b, node, x, y)?,
            _ => return None,
        })
    }

    /// Each nibble is looked up in a table, and then the bytes of each lane are added.
    fn count_ones(&self, b: &Builder, x: Val) -> Val {
        let ty = x.ty;
        let of_parts = |bits| b.bitcast(b.unary(Op::CtPop, with_lanes(b, x, bits)), ty);
        match ty.bits() {
            8 => {
                let table = b.vector_of(ty, |index| b.int(Vt::I8, (index % 16).count_ones().into()));
                let look_up = |nibbles| self.apply(b, Pshufb, &[table, nibbles]);
                b.add(look_up(b.with(Op::And, x, 15)), look_up(b.shift(Op::LShr, x, 4)))
            }
            16 => b.shift(Op::LShr, b.with(Op::Mul, of_parts(8), 0x101), 8),
            32 => self.apply(b, Pmaddwd, &[of_parts(16), b.int(ty, 0x1_0001)]),
            _ => self.apply(b, Psadbw, &[of_parts(8), b.int(ty, 0)]),
        }
    }

    /// The hardware has only `==` and the signed `>`.
    fn compare_lanes(&self, b: &Builder, node: &Node, x: Val, y: Val) -> Val {
        use IntPredicate::*;
        let ty = x.ty;
        let predicate = node.int_predicate();
        let flip = |value, bit| b.with_big(Op::Xor, value, ApInt::one_bit(ty.bits(), bit));
        let spread = |words: Val, mask: [i32; 4]| b.shuffle(words, words, &mask);
        let words = |predicate, x, y| b.icmp(predicate, with_lanes(b, x, 32), with_lanes(b, y, 32));
        let as_mask = |words| b.value_with(Op::AssertSext, ty, &[b.bitcast(words, ty)], Data::Bits(1));
        match predicate {
            Ugt | Ult | Uge | Ule if b.leading_zeros(x) > 0 && b.leading_zeros(y) > 0 => {
                b.icmp(predicate.with_signedness(true), x, y)
            }
            Uge | Ule if self.direct(Op::UMin, ty).is_some() => {
                b.icmp(Eq, b.binary(if predicate == Ule { Op::UMin } else { Op::UMax }, x, y), x)
            }
            Ne | Sge | Sle | Uge | Ule => b.not(b.icmp(predicate.inverse(), x, y)),
            Ugt | Ult => b.icmp(predicate.with_signedness(true), flip(x, ty.bits() - 1), flip(y, ty.bits() - 1)),
            Eq if ty.bits() == 64 && !self.has(SSE41) => {
                as_mask(b.and(words(Eq, x, y), spread(words(Eq, x, y), [1, 0, 3, 2])))
            }
            Slt if ty.bits() == 64 && !self.has(SSE42) && b.is_zero(y) => b.sign_mask(x),
            Sgt | Slt if ty.bits() == 64 && !self.has(SSE42) => {
                let (x, y) = (flip(x, 31), flip(y, 31));
                let (beyond, equal) = (words(predicate, x, y), words(Eq, x, y));
                as_mask(
                    b.or(
                        b.and(spread(equal, [1, 1, 3, 3]), spread(beyond, [0, 0, 2, 2])),
                        spread(beyond, [1, 1, 3, 3]),
                    ),
                )
            }
            _ => keep(b, node),
        }
    }

    fn multiply(&self, b: &Builder, x: Val, y: Val) -> Val {
        let ty = x.ty;
        match ty.bits() {
            8 => {
                let (x, y) = (with_lanes(b, x, 16), with_lanes(b, y, 16));
                let odd = b.mul(b.shift(Op::LShr, x, 8), b.with(Op::And, y, 0xff00));
                b.bitcast(b.or(b.with(Op::And, b.mul(x, y), 0xff), odd), ty)
            }
            32 if b.leading_zeros(x) > 16 && b.leading_zeros(y) > 16 => self.apply(b, Pmaddwd, &[x, y]),
            32 if !self.has(SSE41) && b.sign_bits(x) > 16 && b.sign_bits(y) > 16 => {
                self.apply(b, Pmaddwd, &[x, b.with(Op::And, y, 0xffff)])
            }
            32 => self.multiply_doublewords(b, Pmuludq, x, y, 0),
            _ if self.has(SSE41) && b.sign_bits(x) > 32 && b.sign_bits(y) > 32 => self.apply(b, Pmuldq, &[x, y]),
            _ => {
                let cross = |wide, low| match b.leading_zeros(wide) {
                    32.. => b.int(ty, 0),
                    _ => self.apply(b, Pmuludq, &[b.shift(Op::LShr, wide, 32), low]),
                };
                b.add(self.apply(b, Pmuludq, &[x, y]), b.shift(Op::Shl, b.add(cross(x, y), cross(y, x)), 32))
            }
        }
    }

    /// The low (0) or high (1) halves of the products of 32-bit lanes, from an instruction that takes the even ones.
    fn multiply_doublewords(&self, b: &Builder, op: Sse, x: Val, y: Val, half: i32) -> Val {
        let lanes = x.ty.lanes() as i32;
        let odd = |value| b.shuffle(value, value, &(0..lanes).map(|lane| lane | 1).collect::<Vec<_>>());
        let mask: Vec<_> = (0..lanes).map(|lane| (lane & !1) + half + lane % 2 * lanes).collect();
        b.shuffle(self.apply(b, op, &[x, y]), self.apply(b, op, &[odd(x), odd(y)]), &mask)
    }

    fn shift_lanes(&self, b: &Builder, node: &Node, x: Val, amount: Val) -> Option<Val> {
        let op = node.op;
        let ty = x.ty;
        let bits = x.ty.bits();
        let constant = b.shift_amount(amount);
        let uniform = b.splat_value(amount);
        let whole = shift_instruction(op, ty);
        let each = by_width(
            ty,
            match op {
                Op::Shl => [None, None, Some(Psllvd), Some(Psllvq)],
                Op::LShr => [None, None, Some(Psrlvd), Some(Psrlvq)],
                _ => [None, None, Some(Psravd), None],
            },
        );
        Some(match (constant, whole) {
            (Some(1), None) if op == Op::Shl => b.add(x, x),
            (Some(_), Some(_)) => keep(b, node),
            (Some(7), None) if op == Op::AShr && bits == 8 => b.compare(IntPredicate::Slt, x, 0),
            (Some(count), None) if op == Op::AShr && bits == 64 && !(self.has(SSE42) && count == 63) => {
                let words = with_lanes(b, x, 32);
                let lanes = 2 * ty.lanes() as i32;
                let high = b.shift(Op::AShr, words, count.min(31));
                let low = if count < 32 {
                    with_lanes(b, b.shift(Op::LShr, x, count), 32)
                } else {
                    b.shift(Op::AShr, words, count - 32)
                };
                let mask: Vec<_> = (0..lanes)
                    .map(|lane| if lane % 2 == 1 { lanes + lane } else { lane + i32::from(count >= 32) })
                    .collect();
                b.value_with(Op::AssertSext, ty, &[b.bitcast(b.shuffle(low, high, &mask), ty)], Data::Bits(64 - count))
            }
            (Some(_), None) if bits == 64 => b.compare(IntPredicate::Slt, x, 0),
            (_, None) if op == Op::AShr => {
                let sign = b.binary(Op::LShr, b.big_int(ty, ApInt::signed_min(bits)), amount);
                b.sub(b.xor(b.binary(Op::LShr, x, amount), sign), sign)
            }
            (Some(count), None) => {
                let kept = b.shift(op, b.int(ty, -1), count);
                b.and(b.bitcast(b.shift(op, with_lanes(b, x, 16), count), ty), kept)
            }
            (None, Some(whole)) if let Some(count) = uniform => {
                let count = b.resize(Op::ZExt, b.cast(Op::Trunc, count, ty.scalar()), Vt::I32);
                self.apply(b, whole, &[x, b.machine(self.sse(MovdToVector, 16), Vt::I32.vector(4), &[count])])
            }
            _ if self.has(AVX2)
                && let Some(each) = each =>
            {
                self.apply(b, each, &[x, amount])
            }
            _ if op == Op::Shl && bits < 64 && b.is_constant(amount) => {
                b.mul(x, b.binary(Op::Shl, b.int(ty, 1), amount))
            }
            // The amount becomes the exponent of a float, whose value is the factor.
            _ if op == Op::Shl && bits == 32 => {
                let power = b.with(Op::Add, b.shift(Op::Shl, amount, 23), 0x3f80_0000);
                b.mul(x, self.apply(b, Cvttps2dq, &[power]))
            }
            (None, Some(whole)) if bits == 32 => {
                let by = |lane: u32| match b.constant_lane(amount, lane).filter(|_| b.is_constant(amount)) {
                    Some(count) => b.shift(op, x, count.below(32).unwrap_or(0)),
                    None => self.apply(b, whole, &[x, b.shuffle(amount, b.int(ty, 0), &[lane as i32, 5, -1, -1])]),
                };
                let low = b.shuffle(by(0), by(1), &[0, 1, 4, 5]);
                let high = b.shuffle(by(2), by(3), &[2, 3, 6, 7]);
                b.shuffle(low, high, &[0, 3, 4, 7])
            }
            (None, Some(whole)) if bits == 64 => {
                let by = |amount| self.apply(b, whole, &[x, amount]);
                b.shuffle(by(amount), by(b.shuffle(amount, amount, &[1, -1])), &[0, 3])
            }
            _ => (0..bits.ilog2()).fold(x, |value, bit| {
                let is_set = b.icmp(IntPredicate::Eq, b.with(Op::And, amount, 1 << bit), b.int(ty, 1 << bit));
                b.select(is_set, b.shift(op, value, 1 << bit), value)
            }),
        })
    }
}

/// The instruction that shifts every lane by the same amount.
pub(crate) fn shift_instruction(op: Op, ty: Vt) -> Option<Sse> {
    by_width(
        ty,
        match op {
            Op::Shl => [None, Some(Psllw), Some(Pslld), Some(Psllq)],
            Op::LShr => [None, Some(Psrlw), Some(Psrld), Some(Psrlq)],
            _ => [None, Some(Psraw), Some(Psrad), None],
        },
    )
}
