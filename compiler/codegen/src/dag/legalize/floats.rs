//! Float operations that the hardware lacks: done on the bits, in a wider format, or by libgcc and the maths library.

use passlens_ir::{ApFloat, ApInt, Attr, Flags, FloatKind, FloatPredicate, IntPredicate};
use smallvec::smallvec;

use crate::dag::{Action, Builder, Node, Op, Val, Values, Vt};

/// How libgcc's names spell an integer type.
pub(super) fn integer_mode(ty: Vt) -> Option<&'static str> {
    [(32, "si"), (64, "di"), (128, "ti")].into_iter().find(|&(bits, _)| bits == ty.bits()).map(|(_, mode)| mode)
}

fn float_mode(ty: Vt) -> Option<&'static str> {
    Some(match ty.float_kind()? {
        FloatKind::Half => "hf",
        FloatKind::BFloat => "bf",
        FloatKind::Float => "sf",
        FloatKind::Double => "df",
        FloatKind::X86Fp80 => "xf",
        _ => "tf",
    })
}

impl Builder<'_> {
    /// The maths library's name for `name` on this type.
    pub(in crate::dag) fn maths_routine(&self, name: &str, ty: Vt) -> String {
        let suffix = [(Vt::F32, "f"), (Vt::F80, "l"), (Vt::F128, "f128")].into_iter().find(|&(of, _)| of == ty);
        format!("{name}{}", suffix.map_or("", |(_, suffix)| suffix))
    }

    /// Whether the target's library lacks the routine `name`, and has `other`.
    pub(in crate::dag) fn has_only(&self, other: &str, name: &str) -> bool {
        let has = |name| self.env.lowering.library_routine(name).is_some();
        !has(name) && has(other)
    }

    pub(super) fn in_wider_float(&self, node: &Node, wide: Vt) -> Values {
        let narrow = if node.input_type().is_float() { node.input_type() } else { node.ty() };
        let widen = |&operand: &Val| if operand.ty == narrow { self.cast(Op::FpExt, operand, wide) } else { operand };
        let ty = match node.ty() {
            ty if ty == narrow => wide,
            _ if node.op == Op::FCmp => self.mask_type(wide),
            ty => ty,
        };
        let result = self.make(node.like(&[ty], &node.operands.iter().map(widen).collect::<Values>()))[0];
        smallvec![if node.ty() == narrow { self.cast(Op::FpTrunc, result, narrow) } else { result }]
    }

    /// `None` for a vector operation that has to be done lane by lane.
    pub(super) fn expand_float(&self, node: &Node) -> Option<Values> {
        use Op::*;
        let a = node.operands[0];
        let b = *node.operands.last()?;
        let ty = a.ty;
        let sign = ApInt::signed_min(a.ty.bits());
        let on_bits = |op, value, mask: ApInt| self.with_big(op, self.to_bits(value), mask);
        let value = match node.op {
            FNeg => self.bitcast(on_bits(Xor, a, sign), ty),
            FAbs => self.bitcast(on_bits(And, a, sign.not()), ty),
            CopySign => self.bitcast(self.join(on_bits(And, a, sign.not()), on_bits(And, b, sign)), ty),
            Minimum | Maximum if ty.bits() >= 32 => self.propagating_extreme(node, a, b),
            _ if ty.is_vector() => return None,
            Fma if ty == Vt::BF16 => self.fuse_bfloats(node),
            // The product of two halves is exact in a double, so the sum is in effect rounded once.
            Fma if ty.bits() < 32 => return Some(self.in_wider_float(node, Vt::F64)),
            _ if ty.bits() < 32 => return Some(self.in_wider_float(node, Vt::F32)),
            FCmp => self.compare_by_library(node.float_predicate(), a, b)?,
            FAdd | FSub | FMul | FDiv => {
                self.call_library(&format!("__{}{}3", &node.op.name()[1..], float_mode(ty)?), ty, &[a, b])
            }
            // A float cannot hold every exponent.
            PowI if ty == Vt::F32 && self.has_only("pow", "__powisf2") => {
                return Some(self.in_wider_float(node, Vt::F64));
            }
            PowI if self.has_only("pow", "__powidf2") => self.binary(Pow, a, self.cast(SiToFp, b, ty)),
            Exp10 if self.has_only("pow", &self.maths_routine("exp10", ty)) => self.binary(Pow, self.real(ty, 10.0), a),
            // They differ only in a rounding mode that was changed.
            RoundEven if self.has_only("nearbyint", "roundeven") && !self.is_strict() => self.unary(NearbyInt, a),
            LdExp if ty == Vt::F32 && self.has_only("ldexp", "ldexpf") => {
                return Some(self.in_wider_float(node, Vt::F64));
            }
            PowI => self.call_library(&format!("__powi{}2", float_mode(ty)?), ty, &[a, self.resize(SExt, b, Vt::I32)]),
            LdExp => {
                let exponent = self.resize(SExt, if b.ty.bits() > 32 { self.clamp_signed(b, 32) } else { b }, Vt::I32);
                self.call_library(&self.maths_routine("ldexp", ty), ty, &[a, exponent])
            }
            LRound | LRint => {
                let long = self.env.pointer_type(0);
                let (prefix, result) = if node.ty().bits() > long.bits() { ("l", Vt::I64) } else { ("", long) };
                let name = self.maths_routine(&format!("{prefix}{}", node.op.name()), ty);
                self.resize(SExt, self.call_library(&name, result, &[a]), node.ty())
            }
            op => {
                let renamed = [(FRem, "fmod"), (FTrunc, "trunc"), (MinNum, "fmin"), (MaxNum, "fmax")];
                let name = renamed.into_iter().find(|&(of, _)| of == op).map_or(op.name(), |(_, name)| name);
                self.call_library(&self.maths_routine(name, ty), ty, &node.operands)
            }
        };
        Some(smallvec![value])
    }

    fn is_strict(&self) -> bool {
        self.env.module.function(self.env.function).attrs.function.has(Attr::StrictFp)
    }

    /// The product is exact in a double, but the sum is not. An inexact sum is made odd, so that it cannot pass for a tie.
    fn fuse_bfloats(&self, node: &Node) -> Val {
        let [a, b, c] = [0, 1, 2].map(|index| self.cast(Op::FpExt, node.operands[index], Vt::F64));
        let minus = |x, y| self.binary(Op::FSub, x, y);
        let product = self.binary(Op::FMul, a, b);
        let sum = self.binary(Op::FAdd, product, c);
        let share = minus(sum, product);
        let error = self.binary(Op::FAdd, minus(product, minus(sum, share)), minus(c, share));
        let bits = self.to_bits(sum);
        let towards_zero = self.add(bits, self.sign_mask(self.xor(bits, self.to_bits(error))));
        let is_inexact = self.fcmp(FloatPredicate::One, error, self.real(Vt::F64, 0.0));
        let odd = self.select(is_inexact, self.with(Op::Or, towards_zero, 1), bits);
        self.cast(Op::FpTrunc, self.bitcast(odd, Vt::F64), Vt::BF16)
    }

    /// `minimum` and `maximum`: a NaN wins, and -0 is less than +0.
    fn propagating_extreme(&self, node: &Node, a: Val, b: Val) -> Val {
        let (predicate, on_ties) =
            if node.op == Op::Minimum { (FloatPredicate::Olt, Op::Or) } else { (FloatPredicate::Ogt, Op::And) };
        let mut result = self.select(self.fcmp(predicate, a, b), a, b);
        if !node.flags.contains(Flags::NSZ) {
            let tie = self.bitcast(self.binary(on_ties, self.to_bits(a), self.to_bits(b)), a.ty);
            result = self.select(self.fcmp(FloatPredicate::Oeq, a, b), tie, result);
        }
        if node.flags.contains(Flags::NNAN) {
            result
        } else {
            self.select(self.fcmp(FloatPredicate::Uno, a, b), self.binary(Op::FAdd, a, b), result)
        }
    }

    /// Each routine gives a number that compares with zero as `a` does with `b`, and fails its own test for a NaN.
    fn compare_by_library(&self, predicate: FloatPredicate, a: Val, b: Val) -> Option<Val> {
        use FloatPredicate::*;
        let (name, test) = match predicate {
            Oeq => ("eq", IntPredicate::Eq),
            Une => ("ne", IntPredicate::Ne),
            Olt => ("lt", IntPredicate::Slt),
            Ole => ("le", IntPredicate::Sle),
            Ogt => ("gt", IntPredicate::Sgt),
            Oge => ("ge", IntPredicate::Sge),
            Uno => ("unord", IntPredicate::Ne),
            Ueq => return Some(self.or(self.fcmp(Uno, a, b), self.fcmp(Oeq, a, b))),
            _ => return Some(self.invert(self.fcmp(predicate.inverse(), a, b))),
        };
        Some(self.compare(test, self.call_library(&format!("__{name}{}2", float_mode(a.ty)?), Vt::I32, &[a, b]), 0))
    }

    /// A conversion between scalars, of which at least one is a float.
    pub(super) fn expand_conversion(&self, node: &Node) -> Option<Val> {
        use Op::*;
        let op = node.op;
        let a = node.operands[0];
        let ty = node.ty();
        let has = |op, to, from| {
            self.is_legal_type(to)
                && self.is_legal_type(from)
                && self.env.lowering.action(op, to, from) == Action::Legal
        };
        let widest = Vt::int(self.env.lowering.widest_division());
        Some(match op {
            ZExt => self.extend_in_place(ZExt, self.cast(AnyExt, a, ty), a.ty.bits()),
            SExt => self.extend_in_place(SExt, self.cast(AnyExt, a, ty), a.ty.bits()),
            Trunc | AnyExt => return None,
            FpExt if a.ty == Vt::BF16 && ty == Vt::F32 => {
                self.bitcast(self.shift(Shl, self.cast(AnyExt, self.to_bits(a), Vt::I32), 16), ty)
            }
            FpExt | FpToSi | FpToUi if a.ty.bits() < 32 && ty != Vt::F32 => {
                self.cast(op, self.cast(FpExt, a, Vt::F32), ty)
            }
            FpExt if a.ty == Vt::F16 && self.env.lowering.converts_halves_as_bits() => {
                self.call_library("__extendhfsf2", ty, &[self.cast(ZExt, self.to_bits(a), Vt::I32)])
            }
            FpTrunc if ty == Vt::F16 && a.ty.bits() <= 64 && self.env.lowering.converts_halves_as_bits() => {
                self.bitcast(self.call_library(&format!("__trunc{}hf2", float_mode(a.ty)?), Vt::I16, &[a]), ty)
            }
            FpExt => self.call_library(&format!("__extend{}{}2", float_mode(a.ty)?, float_mode(ty)?), ty, &[a]),
            FpTrunc => self.call_library(&format!("__trunc{}{}2", float_mode(a.ty)?, float_mode(ty)?), ty, &[a]),
            SiToFp | UiToFp if ty == Vt::BF16 && a.ty.bits() > 24 => self.cast(FpTrunc, self.round_to_odd(op, a), ty),
            SiToFp | UiToFp if ty.bits() < 32 => self.cast(FpTrunc, self.cast(op, a, Vt::F32), ty),
            SiToFp | UiToFp if a.ty.bits() < 32 => self.convert_through(node, Vt::I32),
            FpToSi | FpToUi if ty.bits() < 32 => self.convert_through(node, Vt::I32),
            SiToFp | UiToFp if a.ty.bits() > widest.bits() => self.float_from_wide(op, a, ty, widest),
            FpToSi | FpToUi if ty.bits() > widest.bits() => self.wide_from_float(a, ty)?,
            UiToFp if has(SiToFp, ty, a.ty) && a.ty.bits() > ty.float_kind()?.precision() + 2 => {
                // Halving keeps the lowest bit, so that the result is rounded as the whole number would be.
                let is_large = self.compare(IntPredicate::Slt, a, 0);
                let halved = self.or(self.shift(LShr, a, 1), self.with(And, a, 1));
                let converted = self.cast(SiToFp, self.select(is_large, halved, a), ty);
                self.select(is_large, self.binary(FAdd, converted, converted), converted)
            }
            FpToUi if has(FpToSi, ty, a.ty) => {
                let top = self.float(a.ty, ApFloat::from_int(a.ty.float_kind()?, &ApInt::signed_min(ty.bits()), false));
                let large =
                    self.with_big(Xor, self.cast(FpToSi, self.binary(FSub, a, top), ty), ApInt::signed_min(ty.bits()));
                self.select(self.fcmp(FloatPredicate::Oge, a, top), large, self.cast(FpToSi, a, ty))
            }
            SiToFp | UiToFp => {
                let sign = if op == UiToFp { "un" } else { "" };
                self.call_library(&format!("__float{sign}{}{}", integer_mode(a.ty)?, float_mode(ty)?), ty, &[a])
            }
            _ => {
                let sign = if op == FpToUi { "uns" } else { "" };
                self.call_library(&format!("__fix{sign}{}{}", float_mode(a.ty)?, integer_mode(ty)?), ty, &[a])
            }
        })
    }

    /// The top `kept` bits of `a`, with the lowest set if any below them is, and how far they were shifted.
    fn top_bits(&self, a: Val, kept: u32) -> (Val, Val) {
        let excess = self.binary(Op::USubSat, self.int(a.ty, (a.ty.bits() - kept).into()), self.unary(Op::Ctlz, a));
        let top = self.binary(Op::LShr, a, excess);
        let is_inexact = self.icmp(IntPredicate::Ne, self.binary(Op::Shl, top, excess), a);
        (self.or(top, self.resize_boolean(is_inexact, a.ty)), excess)
    }

    fn with_sign_of(&self, op: Op, a: Val, convert: impl FnOnce(Val) -> Val) -> Val {
        if op == Op::UiToFp {
            return convert(a);
        }
        let magnitude = convert(self.unary(Op::Abs, a));
        self.select(self.compare(IntPredicate::Slt, a, 0), self.unary(Op::FNeg, magnitude), magnitude)
    }

    /// The single-precision float of `a`, rounded so that rounding it again gives the nearest narrower one.
    fn round_to_odd(&self, op: Op, a: Val) -> Val {
        self.with_sign_of(op, a, |magnitude| {
            let (top, excess) = self.top_bits(magnitude, 24);
            self.cast(Op::UiToFp, self.binary(Op::Shl, top, excess), Vt::F32)
        })
    }

    fn float_from_wide(&self, op: Op, a: Val, ty: Vt, widest: Vt) -> Val {
        self.with_sign_of(op, a, |magnitude| {
            let (top, excess) = self.top_bits(magnitude, widest.bits() - 1);
            let converted = self.cast(Op::SiToFp, self.cast(Op::Trunc, top, widest), ty);
            self.value(Op::LdExp, ty, &[converted, self.cast(Op::Trunc, excess, Vt::I32)])
        })
    }

    fn wide_from_float(&self, a: Val, ty: Vt) -> Option<Val> {
        let kind = a.ty.float_kind()?;
        let bits = self.to_bits(a);
        let precision = kind.precision();
        let stored = precision - u32::from(kind != FloatKind::X86Fp80);
        let exponent_bits = kind.bits() - 1 - stored;
        let fraction = self.with_big(Op::And, bits, ApInt::low_mask(kind.bits(), stored));
        let digits =
            self.resize(Op::ZExt, self.with_big(Op::Or, fraction, ApInt::one_bit(kind.bits(), precision - 1)), ty);
        let biased = self.with(
            Op::And,
            self.resize(Op::ZExt, self.shift(Op::LShr, bits, stored), Vt::I32),
            (1 << exponent_bits) - 1,
        );
        let left = self.with(Op::Sub, biased, (1 << (exponent_bits - 1)) - 1 + i64::from(precision) - 1);
        let shifted = |op, value, amount| {
            self.binary(
                op,
                value,
                self.cast(Op::ZExt, self.with(Op::SMin, self.with(Op::SMax, amount, 0), i64::from(ty.bits()) - 1), ty),
            )
        };
        let magnitude = shifted(Op::Shl, shifted(Op::LShr, digits, self.neg(left)), left);
        Some(self.select(self.compare(IntPredicate::Slt, bits, 0), self.neg(magnitude), magnitude))
    }
}
