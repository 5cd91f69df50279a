//! Vectors of constants: one instruction if they repeat a pattern that it can encode, or else a load.

use passlens_codegen::dag::{Selector, Val, Vt};
use passlens_codegen::emit;
use passlens_ir::{ApFloat, ApInt};

use crate::AArch64;
use crate::catalogue::FULL_FP16;
use crate::instructions::{Arrangement, Mem, SimdMove};
use crate::select::float::code_of;

/// `lane` in each `bits` bits of a word.
fn repeated(lane: u64, bits: u32) -> u64 {
    (0..64).step_by(bits as usize).fold(0, |word, at| word | (lane & u64::MAX >> (64 - bits)) << at)
}

/// The word that each half of the vector holds. An undefined lane takes the value of a splat.
fn pattern(s: &Selector, vector: Val) -> Option<u64> {
    if let Some(lane) = s.splat_value(vector) {
        return Some(repeated(s.constant_lane(lane, 0)?.low_u64(), vector.ty.bits()));
    }
    let bits = s.constant_bits(vector)?;
    (vector.ty.total_bits() == 64 || bits.lshr(64).low_u64() == bits.low_u64()).then(|| bits.low_u64())
}

/// The instruction, byte and shift that give `word` in lanes of `bits` bits.
fn shifted_byte(word: u64, bits: u32) -> Option<(SimdMove, i64, i64)> {
    use SimdMove::*;
    let forms = [(VMovi, word, false), (VMvni, !word, false), (VMoviOnes, word, true), (VMvniOnes, !word, true)];
    forms.into_iter().find_map(|(opcode, wanted, has_ones)| {
        let shifts = (0..bits).step_by(8).filter(|&shift| !has_ones || bits == 32 && matches!(shift, 8 | 16));
        let mut bytes = shifts.map(|shift| (wanted >> shift & 0xff, shift));
        let below = |shift: u32| (u64::from(has_ones) << shift).saturating_sub(1);
        let (byte, shift) = bytes.find(|&(byte, shift)| repeated(byte << shift | below(shift), bits) == wanted)?;
        Some((opcode, byte as i64, shift.into()))
    })
}

impl AArch64 {
    pub(super) fn select_vector_constant(&self, s: &Selector, result: Val) -> Option<()> {
        if pattern(s, result).and_then(|word| self.move_pattern(s, result, word)).is_none() {
            let [load, _] = Mem::transfers(result.ty.bytes() as u8, false);
            emit!(s, load, result, self.pool_address(s, result)?);
        }
        Some(())
    }

    fn move_pattern(&self, s: &Selector, result: Val, word: u64) -> Option<()> {
        let lanes = |bits: u32| Arrangement::code(Vt::int(bits).filling(result.ty.total_bits()));
        let as_float = |ty: Vt| {
            let float = ApFloat::from_bits(ty.float_kind()?, &ApInt::new(64, word).zext_or_trunc(ty.bits()));
            let applies = repeated(word, ty.bits()) == word && (ty != Vt::F16 || self.features.has(FULL_FP16));
            (applies && code_of(float).is_some()).then(|| (ty.bits(), float.to_f64()))
        };
        if word.to_le_bytes().iter().all(|byte| matches!(byte, 0 | 0xff)) {
            emit!(s, SimdMove::VMoviMask, result, word as i64, lanes(64)?);
        } else if let Some(((opcode, byte, shift), bits)) =
            [8, 32, 16].into_iter().find_map(|bits| Some((shifted_byte(word, bits)?, bits)))
        {
            emit!(s, opcode, result, byte, shift, lanes(bits)?);
        } else {
            let (bits, number) = [Vt::F32, Vt::F64, Vt::F16].into_iter().find_map(as_float)?;
            emit!(s, SimdMove::VFmovImm, result, number.to_bits() as i64, lanes(bits)?);
        }
        Some(())
    }
}
