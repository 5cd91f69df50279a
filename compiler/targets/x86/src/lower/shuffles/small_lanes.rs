//! Shuffles of bytes and words. Before `pshufb` there are only packs and a few fixed permutations for them.

use passlens_codegen::dag::{Op, Val, Vt};
use passlens_ir::Order;

use super::{Shuffler, fits, selectors};
use crate::features::{SSE41, SSSE3};
use crate::instructions::Sse::{self, *};
use crate::lower::with_lanes;

impl Shuffler<'_, '_> {
    /// `pshufb`, which stays within each 128 bits. The undefined lanes become zero if it `clears` them.
    pub(super) fn pick_bytes(&self, input: Val, mask: &[i32], clears: bool) -> Val {
        let b = self.b;
        let size = self.ty().bits() / 8;
        let byte = |index: u32| match mask[(index / size) as usize % mask.len()] {
            ..0 if clears => b.int(Vt::I8, -128),
            ..0 => b.undef(Vt::I8),
            lane => b.int(Vt::I8, ((lane as u32 * size + index % size) % 16).into()),
        };
        self.apply(Pshufb, &[input, b.vector_of(Vt::I8.filling(self.ty().total_bits()), byte)])
    }

    /// The even or the odd lanes of both inputs, brought into range so that packing does not clamp them.
    pub(super) fn pack(&self, mask: &[i32]) -> Option<Val> {
        let b = self.b;
        let bits = self.ty().bits();
        let is_odd = (0..2).find(|odd| fits(mask, |index| 2 * index + odd))? == 1;
        let wide = self.with_bits(2 * bits);
        let inputs = [wide.first, if self.is_unary() { wide.first } else { wide.second }];
        let is_signed = !is_odd && inputs.iter().all(|&input| b.sign_bits(input) > bits);
        if self.is_unary() && self.x86.has(SSSE3) && !is_signed {
            return None;
        }
        let (op, extension, shift) = match bits {
            16 if self.x86.has(SSE41) && !is_signed => (Packusdw, Op::ZExt, Op::LShr),
            16 => (Packssdw, Op::SExt, Op::AShr),
            _ if is_signed => (Packsswb, Op::SExt, Op::AShr),
            _ => (Packuswb, Op::ZExt, Op::LShr),
        };
        Some(self.apply(
            op,
            &inputs.map(
                |input| if is_odd { b.shift(shift, input, bits) } else { b.extend_in_place(extension, input, bits) },
            ),
        ))
    }

    pub(super) fn permute_small_lanes(&self, mask: &[i32]) -> Option<Val> {
        let b = self.b;
        let ty = self.ty();
        if let Some(words) = (ty.bits() == 16).then(|| self.permute_words(mask)).flatten() {
            return Some(words);
        }
        if self.x86.has(SSSE3) {
            return Some(self.pick_bytes(self.first, mask, false));
        }
        if ty.bits() == 16 {
            return None;
        }
        // Bytes are shuffled as words: doubled if pairs of them are alike, and otherwise with zeros above.
        let unpacked = |fill| [Punpcklbw, Punpckhbw].map(|op| with_lanes(b, self.apply(op, &[self.first, fill]), 16));
        if mask.chunks(2).all(|pair| pair[0] < 0 || pair[1] < 0 || pair[0] == pair[1]) {
            let [low, high] = unpacked(self.first);
            return Some(b.shuffle(low, high, &mask.chunks(2).map(|pair| pair[0].max(pair[1])).collect::<Vec<_>>()));
        }
        let [low, high] = unpacked(b.int(ty, 0));
        let half = |lanes: &[i32]| if lanes.iter().all(|&lane| lane < 0) { low } else { b.shuffle(low, high, lanes) };
        Some(self.apply(Packuswb, &[half(&mask[..8]), half(&mask[8..])]))
    }

    /// Up to three steps, if each half of the result needs at most two of the doublewords.
    fn permute_words(&self, mask: &[i32]) -> Option<Val> {
        let in_halves = |input: Val, mask: &[i32]| {
            let step = |value, (op, start): (Sse, i32)| {
                let half = &mask[start as usize..][..4];
                if fits(half, |index| start + index) {
                    value
                } else {
                    self.with_immediate(op, &[value], selectors(half))
                }
            };
            [(Pshuflw, 0), (Pshufhw, 4)].into_iter().fold(input, step)
        };
        if (0..).zip(mask).all(|(index, &lane)| lane < 0 || lane / 4 == index / 4) {
            return Some(in_halves(self.first, mask));
        }
        let first = mask.iter().copied().max()?;
        if fits(mask, |_| first) {
            let half: Vec<_> = (0..8).map(|index| if index / 4 == first / 4 { first } else { -1 }).collect();
            return Some(self.permute_doublewords(in_halves(self.first, &half), &[first / 4 * 2; 4]));
        }
        let mut sources = Vec::new();
        let mut moved = Vec::new();
        for half in mask.chunks(4).filter(|_| !self.x86.has(SSSE3)) {
            let mut needed: Vec<_> = half.iter().filter(|&&lane| lane >= 0).map(|lane| lane / 2).collect();
            needed.order();
            needed.dedup();
            let place = |&lane: &i32| {
                needed
                    .iter()
                    .position(|&word| lane >= 0 && word == lane / 2)
                    .map_or(-1, |at| 2 * (sources.len() + at) as i32 + lane % 2)
            };
            moved.extend(half.iter().map(place));
            if needed.len() > 2 {
                return None;
            }
            needed.resize(2, -1);
            sources.extend(needed);
        }
        (!sources.is_empty()).then(|| in_halves(self.permute_doublewords(self.first, &sources), &moved))
    }
}
