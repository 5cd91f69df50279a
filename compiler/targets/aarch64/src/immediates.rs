//! The numbers that instructions can encode.

/// Twelve bits, which may be shifted up by twelve.
pub fn is_arithmetic(number: u64) -> bool {
    number & !0xfff == 0 || number & !0xff_f000 == 0
}

/// A rotated run of ones, repeated to fill `bits` bits.
pub fn is_logical(number: u64, bits: u32) -> bool {
    let number = if bits == 32 { (number & 0xffff_ffff) * 0x1_0000_0001 } else { number };
    let period = [2, 4, 8, 16, 32].into_iter().find(|&period| number.rotate_left(period) == number).unwrap_or(64);
    let edges = (number ^ number.rotate_left(1)).count_ones();
    edges == 2 * (64 / period)
}

/// Whether a load or a store of `bytes` bytes reaches this far from its base.
pub fn reaches(offset: i64, bytes: u8) -> bool {
    (-256..256).contains(&offset) || is_scaled(offset, bytes)
}

/// Whether the offset suits `ldr`, and needs no `ldur`.
pub fn is_scaled(offset: i64, bytes: u8) -> bool {
    let bytes = i64::from(bytes.max(1));
    offset % bytes == 0 && (0..4096).contains(&(offset / bytes))
}

/// A logical immediate that differs from `number` only in the bits of `free`.
pub fn logical_near(number: u64, free: u64, bits: u32) -> Option<u64> {
    let all = u64::MAX >> (64 - bits);
    let repeated = |period: u32| (number & ((1 << period) - 1)) * (all / ((1 << period) - 1));
    let candidates = [number, number & !free, number | free, repeated(8), repeated(16)];
    candidates.into_iter().map(|it| it & all).find(|&it| (it ^ number) & !free & all == 0 && is_logical(it, bits))
}
