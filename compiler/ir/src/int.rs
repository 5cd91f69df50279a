//! Integers of any width, with wrapping arithmetic. Both operands of an operation have the same width.

use std::cmp::Ordering;
use std::fmt;
use std::rc::Rc;

use num_bigint::{BigInt, BigUint, Sign};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ApInt {
    bits: u32,
    /// Always below 2^bits, and `Small` exactly when the width is at most 64.
    value: Repr,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Repr {
    Small(u64),
    Big(Rc<BigUint>),
}

use Repr::{Big, Small};

/// Making and reading.
impl ApInt {
    /// Truncates `value`, or extends it with zeros.
    #[inline]
    pub fn new(bits: u32, value: u64) -> Self {
        if bits <= 64 { Self::small(bits, value) } else { Self::from_wide_word(bits, value) }
    }

    #[inline]
    fn small(bits: u32, value: u64) -> Self {
        Self { bits, value: Small(value & u64::MAX.unbounded_shr(64 - bits)) }
    }

    #[cold]
    fn from_wide_word(bits: u32, value: u64) -> Self {
        Self { bits, value: Big(Rc::new(value.into())) }
    }

    /// Truncates `value`, or extends it with its sign.
    #[inline]
    pub fn from_i64(bits: u32, value: i64) -> Self {
        if bits <= 64 { Self::small(bits, value as u64) } else { Self::from_signed_big(bits, value.into()) }
    }

    pub fn from_u128(bits: u32, value: u128) -> Self {
        if bits <= 64 { Self::new(bits, value as u64) } else { Self::from_big(bits, value.into()) }
    }

    pub fn from_bool(value: bool) -> Self {
        Self::new(1, value.into())
    }

    /// Reads digits with an optional minus sign, and wraps the number to the width.
    pub fn parse(bits: u32, text: &str, radix: u32) -> Option<Self> {
        match i64::from_str_radix(text, radix) {
            Ok(value) => Some(Self::from_i64(bits, value)),
            Err(_) => Some(Self::from_signed_big(bits, BigInt::parse_bytes(text.as_bytes(), radix)?)),
        }
    }

    pub fn from_le_bytes(bits: u32, bytes: &[u8]) -> Self {
        if bits <= 64 {
            Self::new(bits, bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
        } else {
            Self::from_big(bits, BigUint::from_bytes_le(bytes))
        }
    }

    #[cold]
    fn from_big(bits: u32, mut value: BigUint) -> Self {
        if bits <= 64 {
            return Self::new(bits, value.iter_u64_digits().next().unwrap_or(0));
        }
        if value.bits() > bits.into() {
            value &= (BigUint::from(1u8) << bits) - 1u8;
        }
        Self { bits, value: Big(Rc::new(value)) }
    }

    #[cold]
    fn from_signed_big(bits: u32, value: BigInt) -> Self {
        let (sign, magnitude) = value.into_parts();
        let magnitude = Self::from_big(bits, magnitude);
        if sign == Sign::Minus { magnitude.neg() } else { magnitude }
    }

    #[inline]
    pub fn zero(bits: u32) -> Self {
        Self::new(bits, 0)
    }

    #[inline]
    pub fn one(bits: u32) -> Self {
        Self::new(bits, 1)
    }

    #[inline]
    pub fn all_ones(bits: u32) -> Self {
        Self::low_mask(bits, bits)
    }

    /// Only the given bit is set.
    pub fn one_bit(bits: u32, index: u32) -> Self {
        Self::one(bits).shl(index)
    }

    pub fn signed_min(bits: u32) -> Self {
        Self::one_bit(bits, bits - 1)
    }

    pub fn signed_max(bits: u32) -> Self {
        Self::low_mask(bits, bits - 1)
    }

    /// The lowest `count` bits are set.
    #[inline]
    pub fn low_mask(bits: u32, count: u32) -> Self {
        match count.min(bits) {
            count @ ..=64 => Self::new(bits, u64::MAX.unbounded_shr(64 - count)),
            count => Self::wide_low_mask(bits, count),
        }
    }

    #[cold]
    fn wide_low_mask(bits: u32, count: u32) -> Self {
        Self::from_big(bits, (BigUint::from(1u8) << count) - 1u8)
    }

    /// The highest `count` bits are set.
    pub fn high_mask(bits: u32, count: u32) -> Self {
        Self::low_mask(bits, bits.saturating_sub(count)).not()
    }

    #[inline]
    pub fn bits(&self) -> u32 {
        self.bits
    }

    #[inline]
    pub fn low_u64(&self) -> u64 {
        match &self.value {
            Small(value) => *value,
            Big(value) => value.iter_u64_digits().next().unwrap_or(0),
        }
    }

    pub fn low_u128(&self) -> u128 {
        u128::from(self.lshr(64).low_u64()) << 64 | u128::from(self.low_u64())
    }

    /// The unsigned value, if it fits.
    #[inline]
    pub fn to_u64(&self) -> Option<u64> {
        (self.bits <= 64 || self.active_bits() <= 64).then(|| self.low_u64())
    }

    /// The signed value, if it fits.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        match self.value {
            Small(value) => Some((value.unbounded_shl(64 - self.bits) as i64).unbounded_shr(64 - self.bits)),
            Big(_) => (self.signed_bits() <= 64).then(|| self.low_u64() as i64),
        }
    }

    /// The unsigned value if it is below `limit`, as a shift amount or a lane must be.
    pub fn below(&self, limit: u32) -> Option<u32> {
        self.to_u64().filter(|&value| value < limit.into()).map(|value| value as u32)
    }

    /// As many bytes as the width needs.
    pub fn to_le_bytes(&self) -> Vec<u8> {
        let mut bytes = match &self.value {
            Small(value) => value.to_le_bytes().to_vec(),
            Big(value) => value.to_bytes_le(),
        };
        bytes.resize(self.bits.div_ceil(8) as usize, 0);
        bytes
    }

    #[cold]
    fn to_big(&self) -> BigUint {
        match &self.value {
            Small(value) => (*value).into(),
            Big(value) => (**value).clone(),
        }
    }

    fn to_signed_big(&self) -> BigInt {
        BigInt::from_biguint(if self.is_negative() { Sign::Minus } else { Sign::Plus }, self.abs().to_big())
    }
}

/// Questions about the bits.
impl ApInt {
    pub fn bit(&self, index: u32) -> bool {
        match &self.value {
            Small(value) => value.unbounded_shr(index) & 1 != 0,
            Big(value) => value.bit(index.into()),
        }
    }

    /// The width that the unsigned value needs.
    #[inline]
    pub fn active_bits(&self) -> u32 {
        match &self.value {
            Small(value) => 64 - value.leading_zeros(),
            Big(value) => value.bits() as u32,
        }
    }

    /// The width that the signed value needs.
    pub fn signed_bits(&self) -> u32 {
        self.bits - self.sign_bits() + 1
    }

    /// How many leading bits equal the sign, itself included.
    pub fn sign_bits(&self) -> u32 {
        if self.is_negative() { self.leading_ones() } else { self.leading_zeros() }
    }

    #[inline]
    pub fn leading_zeros(&self) -> u32 {
        self.bits - self.active_bits()
    }

    pub fn leading_ones(&self) -> u32 {
        self.not().leading_zeros()
    }

    pub fn trailing_zeros(&self) -> u32 {
        match &self.value {
            Small(value) => value.trailing_zeros().min(self.bits),
            Big(value) => value.trailing_zeros().map_or(self.bits, |count| count as u32),
        }
    }

    pub fn trailing_ones(&self) -> u32 {
        self.not().trailing_zeros()
    }

    pub fn count_ones(&self) -> u32 {
        match &self.value {
            Small(value) => value.count_ones(),
            Big(value) => value.count_ones() as u32,
        }
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        if let Small(value) = self.value { value == 0 } else { self.active_bits() == 0 }
    }

    pub fn is_one(&self) -> bool {
        self.active_bits() == 1
    }

    #[inline]
    pub fn is_all_ones(&self) -> bool {
        if let Small(value) = self.value { value.trailing_ones() == self.bits } else { self.count_ones() == self.bits }
    }

    #[inline]
    pub fn is_negative(&self) -> bool {
        if let Small(value) = self.value { value.leading_zeros() == 64 - self.bits } else { self.leading_zeros() == 0 }
    }

    pub fn is_signed_min(&self) -> bool {
        self.trailing_zeros() == self.bits - 1
    }

    pub fn is_signed_max(&self) -> bool {
        !self.is_negative() && self.count_ones() == self.bits - 1
    }

    pub fn is_power_of_two(&self) -> bool {
        self.count_ones() == 1
    }

    pub fn exact_log2(&self) -> Option<u32> {
        self.is_power_of_two().then(|| self.trailing_zeros())
    }

    /// One or more low bits are set, and no others.
    pub fn is_low_mask(&self) -> bool {
        !self.is_zero() && self.count_ones() == self.active_bits()
    }

    pub fn is_subset_of(&self, other: &Self) -> bool {
        self.and(other) == *self
    }

    pub fn intersects(&self, other: &Self) -> bool {
        !self.and(other).is_zero()
    }
}

macro_rules! comparisons {
    ($($name:ident = $order:ident.$test:ident,)*) => {
        $(pub fn $name(&self, other: &Self) -> bool {
            self.$order(other).$test()
        })*
    };
}

macro_rules! choices {
    ($($name:ident = $keeps_self:ident,)*) => {
        $(pub fn $name(&self, other: &Self) -> Self {
            if self.$keeps_self(other) { self } else { other }.clone()
        })*
    };
}

/// Order.
impl ApInt {
    #[inline]
    pub fn unsigned_cmp(&self, other: &Self) -> Ordering {
        debug_assert_eq!(self.bits, other.bits);
        match (&self.value, &other.value) {
            (Small(a), Small(b)) => a.cmp(b),
            (Big(a), Big(b)) => a.cmp(b),
            _ => self.bits.cmp(&other.bits),
        }
    }

    pub fn signed_cmp(&self, other: &Self) -> Ordering {
        other.is_negative().cmp(&self.is_negative()).then_with(|| self.unsigned_cmp(other))
    }

    comparisons! {
        ult = unsigned_cmp.is_lt, ule = unsigned_cmp.is_le, ugt = unsigned_cmp.is_gt, uge = unsigned_cmp.is_ge,
        slt = signed_cmp.is_lt, sle = signed_cmp.is_le, sgt = signed_cmp.is_gt, sge = signed_cmp.is_ge,
    }

    choices! { umin = ule, umax = uge, smin = sle, smax = sge, }
}

/// Wrapping arithmetic. Division panics on a zero divisor; shifts take any amount.
#[allow(clippy::should_implement_trait)]
impl ApInt {
    #[inline]
    fn combine(&self, other: &Self, small: impl Fn(u64, u64) -> u64, big: fn(&BigUint, &BigUint) -> BigUint) -> Self {
        debug_assert_eq!(self.bits, other.bits);
        match (&self.value, &other.value) {
            (Small(a), Small(b)) => Self::small(self.bits, small(*a, *b)),
            _ => self.combine_big(other, big),
        }
    }

    #[cold]
    fn combine_big(&self, other: &Self, big: fn(&BigUint, &BigUint) -> BigUint) -> Self {
        Self::from_big(self.bits, big(&self.to_big(), &other.to_big()))
    }

    #[inline]
    pub fn and(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a & b, |a, b| a & b)
    }

    #[inline]
    pub fn or(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a | b, |a, b| a | b)
    }

    #[inline]
    pub fn xor(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a ^ b, |a, b| a ^ b)
    }

    #[inline]
    pub fn not(&self) -> Self {
        if let Small(value) = self.value {
            Self::small(self.bits, !value)
        } else {
            self.xor(&Self::all_ones(self.bits))
        }
    }

    #[inline]
    pub fn add(&self, other: &Self) -> Self {
        self.combine(other, u64::wrapping_add, |a, b| a + b)
    }

    #[inline]
    pub fn add_i64(&self, other: i64) -> Self {
        self.add(&Self::from_i64(self.bits, other))
    }

    #[inline]
    pub fn neg(&self) -> Self {
        Self::zero(self.bits).sub(self)
    }

    pub fn abs(&self) -> Self {
        if self.is_negative() { self.neg() } else { self.clone() }
    }

    #[inline]
    pub fn sub(&self, other: &Self) -> Self {
        if let (Small(a), Small(b)) = (&self.value, &other.value) {
            return Self::small(self.bits, a.wrapping_sub(*b));
        }
        self.sub_big(other)
    }

    #[cold]
    fn sub_big(&self, other: &Self) -> Self {
        self.add(&other.not()).add(&Self::one(self.bits))
    }

    pub fn mul(&self, other: &Self) -> Self {
        self.combine(other, u64::wrapping_mul, |a, b| a * b)
    }

    pub fn udiv(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a / b, |a, b| a / b)
    }

    pub fn urem(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a % b, |a, b| a % b)
    }

    pub fn sdiv(&self, other: &Self) -> Self {
        let magnitude = self.abs().udiv(&other.abs());
        if self.is_negative() == other.is_negative() { magnitude } else { magnitude.neg() }
    }

    pub fn srem(&self, other: &Self) -> Self {
        let magnitude = self.abs().urem(&other.abs());
        if self.is_negative() { magnitude.neg() } else { magnitude }
    }

    #[inline]
    pub fn shl(&self, amount: u32) -> Self {
        match &self.value {
            Small(value) => Self::small(self.bits, value.unbounded_shl(amount)),
            Big(_) => self.shl_big(amount),
        }
    }

    #[cold]
    fn shl_big(&self, amount: u32) -> Self {
        Self::from_big(self.bits, self.to_big() << amount.min(self.bits))
    }

    #[inline]
    pub fn lshr(&self, amount: u32) -> Self {
        match &self.value {
            Small(value) => Self::small(self.bits, value.unbounded_shr(amount)),
            Big(_) => self.lshr_big(amount),
        }
    }

    #[cold]
    fn lshr_big(&self, amount: u32) -> Self {
        Self::from_big(self.bits, self.to_big() >> amount)
    }

    pub fn ashr(&self, amount: u32) -> Self {
        if self.is_negative() { self.not().lshr(amount).not() } else { self.lshr(amount) }
    }

    pub fn rotate_left(&self, amount: u32) -> Self {
        self.shl(amount % self.bits).or(&self.lshr(self.bits - amount % self.bits))
    }

    pub fn swap_bytes(&self) -> Self {
        Self::from_le_bytes(self.bits, &self.to_le_bytes().into_iter().rev().collect::<Vec<_>>())
    }

    pub fn reverse_bits(&self) -> Self {
        let bytes: Vec<u8> = self.to_le_bytes().into_iter().rev().map(u8::reverse_bits).collect();
        let whole = self.bits.next_multiple_of(8);
        Self::from_le_bytes(whole, &bytes).extract(whole - self.bits, self.bits)
    }

    #[inline]
    pub fn zext_or_trunc(&self, bits: u32) -> Self {
        match &self.value {
            Small(value) => Self::new(bits, *value),
            Big(_) => Self::from_big(bits, self.to_big()),
        }
    }

    pub fn sext_or_trunc(&self, bits: u32) -> Self {
        match self.to_i64() {
            Some(value) => Self::from_i64(bits, value),
            None if self.is_negative() => self.not().zext_or_trunc(bits).not(),
            None => self.zext_or_trunc(bits),
        }
    }

    /// The `bits` bits that start at bit `start`.
    pub fn extract(&self, start: u32, bits: u32) -> Self {
        self.lshr(start).zext_or_trunc(bits)
    }

    /// `self` in the high bits and `low` below it.
    pub fn concat(&self, low: &Self) -> Self {
        let bits = self.bits + low.bits;
        self.zext_or_trunc(bits).shl(low.bits).or(&low.zext_or_trunc(bits))
    }
}

/// Arithmetic that gives `None` when it would wrap.
impl ApInt {
    pub fn checked_uadd(&self, other: &Self) -> Option<Self> {
        Some(self.add(other)).filter(|sum| sum.uge(self))
    }

    pub fn checked_sadd(&self, other: &Self) -> Option<Self> {
        Some(self.add(other)).filter(|sum| sum.slt(self) == other.is_negative())
    }

    pub fn checked_usub(&self, other: &Self) -> Option<Self> {
        self.uge(other).then(|| self.sub(other))
    }

    pub fn checked_ssub(&self, other: &Self) -> Option<Self> {
        Some(self.sub(other)).filter(|difference| difference.sgt(self) == other.is_negative())
    }

    pub fn checked_umul(&self, other: &Self) -> Option<Self> {
        Some(self.mul(other)).filter(|product| self.is_zero() || product.udiv(self) == *other)
    }

    pub fn checked_smul(&self, other: &Self) -> Option<Self> {
        Some(self.mul(other)).filter(|product| self.is_zero() || product.checked_sdiv(self).as_ref() == Some(other))
    }

    /// Also `None` for a zero divisor.
    pub fn checked_sdiv(&self, other: &Self) -> Option<Self> {
        (!(other.is_zero() || self.is_signed_min() && other.is_all_ones())).then(|| self.sdiv(other))
    }
}

impl fmt::Display for ApInt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_i64() {
            Some(value) => value.fmt(f),
            None => self.to_signed_big().fmt(f),
        }
    }
}

impl fmt::Debug for ApInt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i{} {self}", self.bits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_host_on_every_pair_of_bytes() {
        for (a, b) in (i8::MIN..=i8::MAX).flat_map(|a| (i8::MIN..=i8::MAX).map(move |b| (a, b))) {
            let int = |value: i8| ApInt::from_i64(8, value.into());
            let unsigned = |value: u8| int(value as i8);
            let (x, y) = (int(a), int(b));
            assert_eq!(x.checked_sadd(&y), a.checked_add(b).map(int));
            assert_eq!(x.checked_ssub(&y), a.checked_sub(b).map(int));
            assert_eq!(x.checked_smul(&y), a.checked_mul(b).map(int));
            assert_eq!(x.checked_sdiv(&y), a.checked_div(b).map(int));
            assert_eq!(x.checked_uadd(&y), (a as u8).checked_add(b as u8).map(unsigned));
            assert_eq!(x.checked_umul(&y), (a as u8).checked_mul(b as u8).map(unsigned));
            assert_eq!(x.signed_cmp(&y), a.cmp(&b));
        }
    }

    #[test]
    fn agrees_with_the_host_at_128_bits() {
        let samples = [0, 1, -1, 7, -300, i128::MIN, i128::MAX, 1 << 64, -(1 << 63), 0x1234_5678_9abc_def0_1122_3344];
        let int = |value: i128| ApInt::from_u128(128, value as u128);
        for a in samples {
            assert_eq!(int(a).to_string(), a.to_string());
            assert_eq!(ApInt::parse(128, &a.to_string(), 10), Some(int(a)));
            assert_eq!(int(a).to_i64(), i64::try_from(a).ok());
            assert_eq!(int(a).ashr(67), int(a >> 67));
            assert_eq!(int(a).reverse_bits(), int(a.reverse_bits()));
            for b in samples {
                assert_eq!(int(a).sub(&int(b)), int(a.wrapping_sub(b)));
                assert_eq!(int(a).checked_smul(&int(b)), a.checked_mul(b).map(int));
                assert_eq!(int(a).checked_sdiv(&int(b)), a.checked_div(b).map(int));
            }
        }
    }
}
