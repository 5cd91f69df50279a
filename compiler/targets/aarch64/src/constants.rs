//! The fewest instructions that put a number in a general register.

use passlens_codegen::inst;
use passlens_codegen::mir::{Inst, Operand};
use passlens_ir::Origin;

use crate::immediates::is_logical;
use crate::instructions::Int;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// A number that one `mov` of this many bits makes.
    Start(u64, u32),
    /// These 16 bits, at this place.
    Patch(u64, u32),
    /// The low half is repeated in the upper one.
    Repeat,
}

impl Step {
    /// `from` holds the result of the step before, and `bits` is the width of the whole number.
    pub fn inst(self, to: Operand, from: Operand, bits: u32, origin: Origin) -> Inst {
        match self {
            Self::Start(number, 32) => inst!(origin, Int::MovImm32, to, i64::from(number as i32)),
            Self::Start(number, _) => inst!(origin, Int::MovImm64, to, number as i64),
            Self::Patch(piece, at) => inst!(origin, Int::Movk32.of_bits(bits), to, from, piece as i64, i64::from(at)),
            Self::Repeat => inst!(origin, Int::OrrShifted64, to, from.clone(), from, 0, 32),
        }
    }
}

const PLACES: [u32; 4] = [0, 16, 32, 48];

fn piece(number: u64, at: u32) -> u64 {
    number >> at & 0xffff
}

fn differences(a: u64, b: u64) -> impl Iterator<Item = u32> {
    PLACES.into_iter().filter(move |&at| piece(a ^ b, at) != 0)
}

/// The width of a `mov` that makes `number`.
fn single_move(number: u64, bits: u32) -> Option<u32> {
    let fits = |bits: u32| {
        let is_near = |fill| differences(number, fill).count() <= 1;
        is_near(0) || is_near(u64::MAX >> (64 - bits)) || is_logical(number, bits)
    };
    if number >> 32 == 0 && fits(32) { Some(32) } else { fits(bits).then_some(bits) }
}

/// The steps for the low `bits` bits of `number`. Those of a 32-bit number clear the upper half of the register.
pub fn steps(number: u64, bits: u32) -> Vec<Step> {
    let number = number & u64::MAX >> (64 - bits);
    if let Some(bits) = single_move(number, bits) {
        return vec![Step::Start(number, bits)];
    }
    if number >> 32 == 0 {
        return vec![Step::Start(piece(number, 0), 32), Step::Patch(piece(number, 16), 16)];
    }
    // A start agrees with the number in some pieces, and has zeros, ones or the other half's pieces in the rest.
    let mask = |kept: u32| PLACES.iter().map(|at| u64::from(kept >> (at / 16) & 1) * (0xffff << at)).sum::<u64>();
    let fills = [0, u64::MAX, number.rotate_left(32), number.rotate_left(16), number.rotate_right(16)];
    let starts = (1..15).map(mask).flat_map(|kept| fills.map(|fill| number & kept | fill & !kept));
    let starts = starts.filter_map(|start| Some((start, single_move(start, 64)?)));
    let (start, bits) = starts.min_by_key(|&(start, _)| differences(start, number).count()).unwrap_or((0, 64));
    let patches = differences(start, number).map(|at| Step::Patch(piece(number, at), at));
    let patched: Vec<_> = [Step::Start(start, bits)].into_iter().chain(patches).collect();
    if patched.len() == 4 && number == number.rotate_left(32) {
        return [steps(number, 32), vec![Step::Repeat]].concat();
    }
    patched
}
