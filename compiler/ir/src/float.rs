//! Floating-point values, computed exactly in software so that every host gives the same bits.

use std::cmp::Ordering;

pub use rustc_apfloat::Round;
use rustc_apfloat::{Float, FloatConvert, Status, ieee, ppc};

use crate::ApInt;

crate::keywords! {
    pub enum FloatKind {
        Half = "half",
        BFloat = "bfloat",
        Float = "float",
        Double = "double",
        X86Fp80 = "x86_fp80",
        Fp128 = "fp128",
        PpcFp128 = "ppc_fp128",
    }
}

impl FloatKind {
    pub fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double => 64,
            Self::X86Fp80 => 80,
            Self::Fp128 | Self::PpcFp128 => 128,
        }
    }

    /// The bits of the significand, the leading one included.
    pub fn precision(self) -> u32 {
        match self {
            Self::BFloat => 8,
            Self::Half => 11,
            Self::Float => 24,
            Self::Double => 53,
            Self::X86Fp80 => 64,
            Self::PpcFp128 => 106,
            Self::Fp128 => 113,
        }
    }
}

/// Equality is of the bits: use [`ApFloat::compare`] for the numbers. Rounding is to nearest, ties to even.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ApFloat {
    pub kind: FloatKind,
    pub bits: u128,
}

/// Evaluates `$body` with `$format` naming the software type of `$kind`.
macro_rules! with_format {
    ($kind:expr, $format:ident => $body:expr) => {
        with_format!($kind, $format => $body, { type $format = ppc::DoubleDouble; $body })
    };
    ($kind:expr, $format:ident => $body:expr, $pair_of_doubles:expr) => {
        match $kind {
            FloatKind::Half => { type $format = ieee::Half; $body }
            FloatKind::BFloat => { type $format = ieee::BFloat; $body }
            FloatKind::Float => { type $format = ieee::Single; $body }
            FloatKind::Double => { type $format = ieee::Double; $body }
            FloatKind::X86Fp80 => { type $format = ieee::X87DoubleExtended; $body }
            FloatKind::Fp128 => { type $format = ieee::Quad; $body }
            FloatKind::PpcFp128 => $pair_of_doubles,
        }
    };
}

macro_rules! special_values {
    ($($name:ident = $value:ident,)*) => {
        $(pub fn $name(kind: FloatKind) -> Self {
            Self { kind, bits: with_format!(kind, F => F::$value.to_bits()) }
        })*
    };
}

macro_rules! tests {
    ($($name:ident)*) => {
        $(pub fn $name(self) -> bool {
            with_format!(self.kind, F => F::from_bits(self.bits).$name())
        })*
    };
}

macro_rules! arithmetic {
    ($($name:ident = $operator:tt,)*) => {
        $(pub fn $name(self, other: Self) -> Self {
            self.with(with_format!(self.kind, F => {
                (F::from_bits(self.bits) $operator F::from_bits(other.bits)).value.to_bits()
            }))
        })*
    };
}

#[allow(clippy::should_implement_trait)]
impl ApFloat {
    special_values! { zero = ZERO, infinity = INFINITY, nan = NAN, }
    tests! { is_nan is_signaling is_infinite is_finite is_zero is_negative is_denormal }
    arithmetic! { add = +, sub = -, mul = *, div = /, rem = %, }

    fn with(self, bits: u128) -> Self {
        Self { bits, ..self }
    }

    pub fn largest(kind: FloatKind) -> Self {
        Self { kind, bits: with_format!(kind, F => F::largest().to_bits()) }
    }

    /// Reads a decimal number.
    pub fn parse(kind: FloatKind, text: &str) -> Option<Self> {
        Some(Self { kind, bits: with_format!(kind, F => text.parse::<F>().ok()?.to_bits()) })
    }

    /// For constants in our own code, and for showing values. `ppc_fp128` holds every double.
    pub fn from_f64(kind: FloatKind, value: f64) -> Self {
        let double = Self { kind: FloatKind::Double, bits: value.to_bits().into() };
        double.convert(kind).map_or(Self { kind, ..double }, |(converted, _)| converted)
    }

    pub fn to_f64(self) -> f64 {
        f64::from_bits(self.convert(FloatKind::Double).map_or(self.bits, |(double, _)| double.bits) as u64)
    }

    pub fn from_bits(kind: FloatKind, bits: &ApInt) -> Self {
        Self { kind, bits: bits.low_u128() }
    }

    pub fn to_bits(self) -> ApInt {
        ApInt::from_u128(self.kind.bits(), self.bits)
    }

    /// The nearest value of another kind, and whether it is exact. `None` to or from `ppc_fp128`.
    pub fn convert(self, kind: FloatKind) -> Option<(Self, bool)> {
        if kind == self.kind {
            return Some((self, true));
        }
        // Widening to a quad loses nothing, so the result is rounded once.
        let mut inexact = false;
        let quad: ieee::Quad =
            with_format!(self.kind, F => F::from_bits(self.bits).convert(&mut false).value, return None);
        let bits = with_format!(kind, F => FloatConvert::<F>::convert(quad, &mut inexact).value.to_bits(), return None);
        Some((Self { kind, bits }, !inexact))
    }

    pub fn from_int(kind: FloatKind, value: &ApInt, signed: bool) -> Self {
        let negative = signed && value.is_negative();
        let magnitude = if negative { value.neg() } else { value.clone() };
        // Bits below the top 128 only matter as a sticky bit.
        let dropped = magnitude.active_bits().saturating_sub(128);
        let top = magnitude.lshr(dropped).low_u128() | u128::from(magnitude.trailing_zeros() < dropped);
        let bits = with_format!(kind, F => F::from_u128(top).value.scalbn(dropped as i32).to_bits());
        Self { kind, bits }.with_sign(negative)
    }

    /// Rounds towards zero. `None` if the result does not fit.
    pub fn to_int(self, bits: u32, signed: bool) -> Option<ApInt> {
        if !self.is_finite() {
            return None;
        }
        let (top, dropped) = with_format!(self.kind, F => {
            let magnitude = F::from_bits(self.bits).abs();
            let dropped = magnitude.ilogb().max(126) - 126;
            let top = magnitude.scalbn(-dropped).to_u128(128);
            (Some(top.value).filter(|_| !top.status.contains(Status::INVALID_OP))?, dropped as u32)
        });
        let magnitude = ApInt::from_u128(129 + dropped, top).shl(dropped);
        let value = if self.is_negative() { magnitude.neg() } else { magnitude };
        let fits =
            if signed { value.signed_bits() <= bits } else { !value.is_negative() && value.active_bits() <= bits };
        fits.then(|| value.sext_or_trunc(bits))
    }

    pub fn neg(self) -> Self {
        let high_double_sign = if self.kind == FloatKind::PpcFp128 { 1 << 63 } else { 0 };
        self.with(self.bits ^ 1 << (self.kind.bits() - 1) ^ high_double_sign)
    }

    pub fn with_sign(self, negative: bool) -> Self {
        if self.is_negative() == negative { self } else { self.neg() }
    }

    pub fn abs(self) -> Self {
        self.with_sign(false)
    }

    /// `self * factor + addend`, rounded once.
    pub fn fma(self, factor: Self, addend: Self) -> Self {
        self.with(with_format!(self.kind, F => {
            F::from_bits(self.bits).mul_add(F::from_bits(factor.bits), F::from_bits(addend.bits)).value.to_bits()
        }))
    }

    pub fn round_to_integral(self, round: Round) -> Self {
        self.with(with_format!(self.kind, F => F::from_bits(self.bits).round_to_integral(round).value.to_bits()))
    }

    /// `self * 2^exponent`.
    pub fn scale(self, exponent: i32) -> Self {
        self.with(with_format!(self.kind, F => F::from_bits(self.bits).scalbn(exponent).to_bits()))
    }

    /// The exponent of the leading bit of a finite value that is not zero.
    pub fn exponent(self) -> i32 {
        with_format!(self.kind, F => F::from_bits(self.bits).ilogb())
    }

    /// `1 / self`, if that is exact and normal.
    pub fn exact_inverse(self) -> Option<Self> {
        Some(self.with(with_format!(self.kind, F => F::from_bits(self.bits).get_exact_inverse()?.to_bits())))
    }

    /// `None` if either is a NaN.
    pub fn compare(self, other: Self) -> Option<Ordering> {
        with_format!(self.kind, F => F::from_bits(self.bits).partial_cmp(&F::from_bits(other.bits)))
    }
}
