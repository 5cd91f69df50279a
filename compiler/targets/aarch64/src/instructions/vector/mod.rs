//! The NEON instructions that plain IR can reach, and the forms of row that all NEON instructions have.

mod arrangement;
mod float;
mod integer;
mod moves;
mod resizing;

use passlens_codegen::mir::table::{asm, def, imm, read, tied};
use passlens_codegen::mir::{Class, Inst, InstDesc, OperandDesc};
use passlens_codegen::settings::FeatureSet;

pub use self::arrangement::Arrangement;
pub use self::float::SimdFloat;
pub use self::integer::Simd;
pub use self::moves::SimdMove;
pub use self::resizing::SimdResize;
use crate::catalogue::FULL_FP16;
use crate::registers::{LOW_Q, Q};

// Lists of the arrangements that an instruction has.
pub const BYTES: &str = "8b 16b";
pub const UP_TO_WORDS: &str = "8b 16b 4h 8h 2s 4s";
pub const SEVERAL: &str = "8b 16b 4h 8h 2s 4s 2d";
pub const ALL: &str = "8b 16b 4h 8h 2s 4s 1d 2d";
pub const WITH_SCALARS: &str = "8b 16b 4h 8h 2s 4s 1d 2d 1b 1h 1s";
pub const FLOAT_LANES: &str = "4h 8h 2s 4s 1d 2d 1h 1s";
pub const WIDE: &str = "8h 4s 2d";
pub const ACROSS: &str = "8b 16b 4h 8h 4s";

/// The flag of a row whose lanes hold floats.
pub const ON_FLOATS: u32 = 1 << 31;

/// What an instruction needs for the type of its lanes, beyond what its row says.
pub fn features_of_lanes(inst: &Inst) -> FeatureSet {
    let has_halves = || Arrangement::of(inst).is_some_and(|it| it.bits == 16);
    if inst.opcode.target_flags & ON_FLOATS != 0 && has_halves() { FULL_FP16 } else { 0 }
}

/// A row whose operands follow from their names in `template`, and end in one of the `allowed` arrangements.
///
/// `d` is the result, and `t` what it held before, which `keeps` asks for. `a` to `c` are vectors, and `h` is one
/// of the first sixteen. `i` and `j` number lanes, and `n` is a shift.
#[inline(never)]
pub fn row(template: &str, keeps: bool, allowed: &str) -> InstDesc {
    let mut operands = vec![def("d", &Q)];
    operands.extend(keeps.then(|| tied("t", &Q)));
    for placeholder in template.split('{').skip(1) {
        let vector = |name, class: Class| Some(read(name, class));
        operands.extend(match placeholder.split([':', '}']).next() {
            Some("a") => vector("a", &Q),
            Some("b") => vector("b", &Q),
            Some("c") => vector("c", &Q),
            Some("h") => vector("h", &LOW_Q),
            Some("i") => Some(imm("i", 0..=15)),
            Some("j") => Some(imm("j", 0..=15)),
            Some("n") => Some(imm("n", 0..=64)),
            _ => None,
        });
    }
    row_with(template, operands, allowed)
}

/// A row with these operands, and then its arrangement.
#[inline(never)]
pub fn row_with(template: &str, operands: Vec<OperandDesc>, allowed: &str) -> InstDesc {
    asm(template, operands.into_iter().chain([Arrangement::operand(allowed)])).latency(2)
}

// The operands of the usual forms, for `plain` and `keeping`.
pub const UNARY: &str = "{d:same}, {a:same}";
pub const BINARY: &str = "{d:same}, {a:same}, {b:same}";
pub const BITWISE: &str = "{d:bytes}, {a:bytes}, {b:bytes}";
pub const SHIFT: &str = "{d:same}, {a:same}, {n}";
pub const LONG: &str = "{d:same}, {a:narrower}, {b:narrower}";
pub const LONG_HIGH: &str = "{d:same}, {a:halves}, {b:halves}";
pub const NARROW: &str = "{d:same}, {a:wider}";
pub const NARROW_BOTH: &str = "{d:same}, {a:wider}, {b:wider}";
pub const NARROW_SHIFT: &str = "{d:same}, {a:wider}, {n}";
pub const BY_LANE: &str = "{d:same}, {a:same}, {b:lane}[{i:bare}]";
pub const BY_HALF_LANE: &str = "{d:same}, {a:same}, {h:lane}[{i:bare}]";
pub const LONG_BY_LANE: &str = "{d:same}, {a:narrower}, {b:halflane}[{i:bare}]";
pub const LONG_BY_HALF_LANE: &str = "{d:same}, {a:narrower}, {h:halflane}[{i:bare}]";
pub const LONG_HIGH_BY_LANE: &str = "{d:same}, {a:halves}, {b:halflane}[{i:bare}]";
pub const LONG_HIGH_BY_HALF_LANE: &str = "{d:same}, {a:halves}, {h:halflane}[{i:bare}]";
pub const DOT: &str = "{d:same}, {a:bytes}, {b:bytes}";
pub const TO_SCALAR: &str = "{d:scalar}, {a:same}";

#[inline(never)]
pub fn plain(mnemonic: &str, form: &str, allowed: &str) -> InstDesc {
    row(&format!("{mnemonic} {form}"), false, allowed)
}

/// One that also reads its destination, as its first input `t`.
#[inline(never)]
pub fn keeping(mnemonic: &str, form: &str, allowed: &str) -> InstDesc {
    row(&format!("{mnemonic} {form}"), true, allowed)
}

#[inline(never)]
pub fn commuting(mnemonic: &str, form: &str, allowed: &str) -> InstDesc {
    plain(mnemonic, form, allowed).commutes("a", "b")
}

/// One that narrows into a 64-bit register or a scalar, or else, if its name ends in 2, into the high half of `t`.
#[inline(never)]
pub fn narrowing(mnemonic: &str, form: &str) -> InstDesc {
    match mnemonic.ends_with('2') {
        true => keeping(mnemonic, form, "16b 8h 4s"),
        false if mnemonic.contains('q') => plain(mnemonic, form, "8b 4h 2s 1b 1h 1s"),
        false => plain(mnemonic, form, "8b 4h 2s"),
    }
}
