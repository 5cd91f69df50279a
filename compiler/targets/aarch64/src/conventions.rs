//! The calling conventions, each as what it changes in AAPCS64. The registers are those that LLVM uses.

use passlens_codegen::dag::{Convention, Declared, Placement};
use passlens_codegen::emit::Writer;
use passlens_codegen::mir::{PhysReg, RegMask, UnitSet};
use passlens_ir::{Attr, CallConv};

use crate::AArch64;
use crate::catalogue::FLOATS;
use crate::registers::{FLAGS, FRAME_POINTER, LR, SP, TAIL, d, is_general, q, x};

pub const VECTOR_PCS: CallConv = CallConv(97);
/// For the functions through which C++ reaches a thread-local variable.
const FAST_TLS: CallConv = CallConv(17);

macro_rules! registers {
    ($($kind:ident($($number:literal)*))*) => { &[$($($kind($number)),*),*] };
}

// A function saves `x30` for its own sake, and the call itself overwrites it.
const SAVED: &[PhysReg] = registers![x(30 29 19 20 21 22 23 24 25 26 27 28) d(8 9 10 11 12 13 14 15)];
const SWIFT_TAIL_SAVED: &[PhysReg] = registers![x(30 29 19 21 23 24 25 26 27 28) d(8 9 10 11 12 13 14 15)];
const MOST_SAVED: &[PhysReg] =
    registers![x(30 29 19 20 21 22 23 24 25 26 27 28 9 10 11 12 13 14 15) d(8 9 10 11 12 13 14 15)];
const ALL_SAVED: &[PhysReg] = registers![
    x(30 29 19 20 21 22 23 24 25 26 27 28 9 10 11 12 13 14 15)
    q(8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31)
];
const VECTOR_SAVED: &[PhysReg] =
    registers![x(30 29 19 20 21 22 23 24 25 26 27 28) q(8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23)];
const TLS_SAVED: &[PhysReg] = registers![
    x(30 29 19 20 21 22 23 24 25 26 27 28 1 2 3 4 5 6 7 8 10 11 12 13 14)
    d(8 9 10 11 12 13 14 15 0 1 2 3 4 5 6 7 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31)
];
const RECORD: &[PhysReg] = &[LR, FRAME_POINTER];

const fn sparing(name: &'static str, mut saved: &[PhysReg]) -> RegMask {
    let mut mask = RegMask::sparing(name, UnitSet::EMPTY.and_range(0..FLAGS.unit + 1), saved);
    mask.clobbered.remove(SP.unit);
    mask.clobbered.insert(LR.unit);
    mask.kept_bytes = 8;
    while let [reg, rest @ ..] = saved {
        if reg.unit >= q(0).unit && reg.bytes == 8 {
            mask.narrowed.insert(reg.unit);
        }
        saved = rest;
    }
    mask
}

pub static CALL_CLOBBERS: RegMask = sparing("aapcs64", SAVED);
static SWIFT_TAIL_CLOBBERS: RegMask = sparing("swifttail", SWIFT_TAIL_SAVED);
static MOST_CLOBBERS: RegMask = sparing("preserve_most", MOST_SAVED);
static ALL_CLOBBERS: RegMask = sparing("preserve_all", ALL_SAVED);
static NONE_CLOBBERS: RegMask = sparing("preserve_none", RECORD);
static VECTOR_CLOBBERS: RegMask = sparing("vector_pcs", VECTOR_SAVED);
static GHC_CLOBBERS: RegMask = sparing("ghc", &[]);

pub static MASKS: [&RegMask; 7] = [
    &CALL_CLOBBERS,
    &SWIFT_TAIL_CLOBBERS,
    &MOST_CLOBBERS,
    &ALL_CLOBBERS,
    &NONE_CLOBBERS,
    &VECTOR_CLOBBERS,
    &GHC_CLOBBERS,
];

pub const INTEGERS: &[PhysReg] = registers![x(0 1 2 3 4 5 6 7)];
const VECTORS: &[PhysReg] = registers![q(0 1 2 3 4 5 6 7)];
pub const RESULT_ADDRESS: PhysReg = x(8);
const PINNED: &[(Attr, PhysReg)] = &[
    (Attr::SRet, RESULT_ADDRESS),
    (Attr::Nest, x(15)),
    (Attr::SwiftSelf, x(20)),
    (Attr::SwiftError, x(21)),
    (Attr::SwiftAsync, x(22)),
];

const BASE: Convention = Convention {
    integers: INTEGERS,
    floats: VECTORS,
    integer_results: INTEGERS,
    float_results: VECTORS,
    pinned: PINNED,
    saved: SAVED,
    clobbers: &CALL_CLOBBERS,
    jump_class: Some(&TAIL),
    extends_booleans: true,
    ..Convention::PLAIN
};

const SWIFT_TAIL: Convention = Convention { saved: SWIFT_TAIL_SAVED, clobbers: &SWIFT_TAIL_CLOBBERS, ..BASE };

const PRESERVE_NONE: Convention = Convention {
    placement: Placement::WordsFirst,
    integers: registers![x(20 21 22 23 24 25 26 27 28 0 1 2 3 4 5 6 7 10 11 12 13 14 9 15)],
    pinned: PINNED.split_at(1).0,
    saved: RECORD,
    clobbers: &NONE_CLOBBERS,
    ..BASE
};

/// Each size of float has registers of its own.
const GHC: Convention = Convention {
    placement: Placement::RegistersOnly,
    integers: registers![x(19 20 21 22 23 24 25 26 27 28)],
    floats: &[
        q(4),
        q(5),
        d(12),
        d(13),
        d(14),
        d(15),
        q(8).with_bytes(4),
        q(9).with_bytes(4),
        q(10).with_bytes(4),
        q(11).with_bytes(4),
    ],
    pinned: &[],
    saved: RECORD,
    clobbers: &GHC_CLOBBERS,
    guarantees_tail_calls: true,
    ..BASE
};

/// Names the functions that preserve more vector registers than the dynamic linker's lazy binding would.
pub fn write_variants(out: &mut Writer) {
    for (id, global) in out.module.globals() {
        if global.function().is_some_and(|function| function.conv == VECTOR_PCS) {
            let name = out.name(id);
            writeln!(out, "\t.variant_pcs {name}");
        }
    }
}

impl AArch64 {
    pub(crate) fn find_convention(&self, declared: Declared) -> Option<Convention> {
        let mut convention = match declared.conv {
            CallConv::C | CallConv::FAST | CallConv::COLD | CallConv::SWIFT => BASE,
            CallConv::TAIL => BASE.with_tail_calls(declared),
            CallConv::SWIFT_TAIL => SWIFT_TAIL.with_tail_calls(declared),
            CallConv::PRESERVE_MOST => Convention { saved: MOST_SAVED, clobbers: &MOST_CLOBBERS, ..BASE },
            CallConv::PRESERVE_ALL => Convention { saved: ALL_SAVED, clobbers: &ALL_CLOBBERS, ..BASE },
            CallConv::PRESERVE_NONE if declared.is_variadic => {
                Convention { saved: RECORD, clobbers: &NONE_CLOBBERS, ..BASE }
            }
            CallConv::PRESERVE_NONE => PRESERVE_NONE,
            CallConv::GHC if !declared.is_variadic => GHC,
            VECTOR_PCS if declared.is_variadic && self.features.is_apple => return None,
            VECTOR_PCS => Convention { saved: VECTOR_SAVED, clobbers: &VECTOR_CLOBBERS, ..BASE },
            FAST_TLS => Convention { saved: TLS_SAVED, ..BASE },
            _ => return None,
        };
        convention.converts_variadic_floats = self.features.is_apple;
        if !self.features.has(FLOATS) {
            convention.floats = &[];
            convention.saved = &convention.saved[..convention.saved.partition_point(|&reg| is_general(reg))];
        }
        Some(convention)
    }
}
