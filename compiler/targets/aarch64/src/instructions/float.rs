//! Scalar floats. An instruction has an opcode for halves, singles and doubles, in that order.

use passlens_codegen::instructions;
use passlens_codegen::mir::table::{asm, choice, def, imm, read, tied};
use passlens_codegen::mir::{Class, InstDesc, Opcode};

use crate::catalogue::{BF16, FLOAT_TO_INT_RANGE, FLOATS, FULL_FP16, JAVASCRIPT, NEON};
use crate::registers::{D, FLAGS, H, Q, S, W, X};

/// How `fcvt` rounds, and whether its result has a sign.
const TO_INTEGER: &[&str] = &["zs", "zu", "ms", "mu", "ps", "pu", "as", "au", "ns", "nu"];

fn computing_with(class: Class, row: InstDesc) -> InstDesc {
    row.needs(if class.bytes == 2 { FULL_FP16 } else { 0 }).latency(3)
}

fn convert(mnemonic: &str, to: Class, from: Class) -> InstDesc {
    asm(format!("{mnemonic} {{d}}, {{a}}"), [def("d", to), read("a", from)]).latency(3)
}

fn unary(mnemonic: &str, class: Class) -> InstDesc {
    computing_with(class, convert(mnemonic, class, class))
}

fn binary(mnemonic: &str, class: Class) -> InstDesc {
    let operands = [def("d", class), read("a", class), read("b", class)];
    computing_with(class, asm(format!("{mnemonic} {{d}}, {{a}}, {{b}}"), operands))
}

fn fused(mnemonic: &str, class: Class) -> InstDesc {
    let operands = [def("d", class), read("a", class), read("b", class), read("c", class)];
    computing_with(class, asm(format!("{mnemonic} {{d}}, {{a}}, {{b}}, {{c}}"), operands)).latency(4)
}

fn fixed_point(mnemonic: &str, to: Class, from: Class, integer: Class) -> InstDesc {
    let operands = [def("d", to), read("a", from), imm("n", 1..=8 * i64::from(integer.bytes))];
    asm(format!("{mnemonic} {{d}}, {{a}}, {{n}}"), operands).latency(3)
}

instructions! {
    pub enum Float needs FLOATS;
    /// d = a + b.
    FaddH(&H), FaddS(&S), FaddD(&D) for class = binary("fadd", class).commutes("a", "b");
    /// d = a - b.
    FsubH(&H), FsubS(&S), FsubD(&D) for class = binary("fsub", class);
    /// d = a * b.
    FmulH(&H), FmulS(&S), FmulD(&D) for class = binary("fmul", class).commutes("a", "b");
    /// d = -(a * b).
    FnmulH(&H), FnmulS(&S), FnmulD(&D) for class = binary("fnmul", class);
    /// d = a / b.
    FdivH(&H), FdivS(&S), FdivD(&D) for class = binary("fdiv", class).latency(12);
    /// d = |a - b|.
    FabdH(&H), FabdS(&S), FabdD(&D) for class = binary("fabd", class).needs(NEON);
    /// d = the smaller of a and b, or NaN if either is one.
    FminH(&H), FminS(&S), FminD(&D) for class = binary("fmin", class);
    /// d = the larger of a and b, or NaN if either is one.
    FmaxH(&H), FmaxS(&S), FmaxD(&D) for class = binary("fmax", class);
    /// d = the smaller of a and b. A number wins over a quiet NaN.
    FminnmH(&H), FminnmS(&S), FminnmD(&D) for class = binary("fminnm", class);
    /// d = the larger of a and b. A number wins over a quiet NaN.
    FmaxnmH(&H), FmaxnmS(&S), FmaxnmD(&D) for class = binary("fmaxnm", class);
    /// d = c + a * b, rounded once.
    FmaddH(&H), FmaddS(&S), FmaddD(&D) for class = fused("fmadd", class);
    /// d = c - a * b, rounded once.
    FmsubH(&H), FmsubS(&S), FmsubD(&D) for class = fused("fmsub", class);
    /// d = -c - a * b, rounded once.
    FnmaddH(&H), FnmaddS(&S), FnmaddD(&D) for class = fused("fnmadd", class);
    /// d = a * b - c, rounded once.
    FnmsubH(&H), FnmsubS(&S), FnmsubD(&D) for class = fused("fnmsub", class);
    /// d = -a.
    FnegH(&H), FnegS(&S), FnegD(&D) for class = unary("fneg", class);
    /// d = |a|.
    FabsH(&H), FabsS(&S), FabsD(&D) for class = unary("fabs", class);
    /// d = the square root of a.
    FsqrtH(&H), FsqrtS(&S), FsqrtD(&D) for class = unary("fsqrt", class).latency(12);

    /// d = a, rounded down to a whole number.
    FrintmH(&H), FrintmS(&S), FrintmD(&D) for class = unary("frintm", class);
    /// d = a, rounded up to a whole number.
    FrintpH(&H), FrintpS(&S), FrintpD(&D) for class = unary("frintp", class);
    /// d = a, rounded towards zero to a whole number.
    FrintzH(&H), FrintzS(&S), FrintzD(&D) for class = unary("frintz", class);
    /// d = the whole number nearest to a, with ties away from zero.
    FrintaH(&H), FrintaS(&S), FrintaD(&D) for class = unary("frinta", class);
    /// d = the whole number nearest to a, with ties to even.
    FrintnH(&H), FrintnS(&S), FrintnD(&D) for class = unary("frintn", class);
    /// d = a, rounded to a whole number in the current mode.
    FrintiH(&H), FrintiS(&S), FrintiD(&D) for class = unary("frinti", class);
    /// d = a, rounded to a whole number in the current mode. It signals if that is inexact.
    FrintxH(&H), FrintxS(&S), FrintxD(&D) for class = unary("frintx", class);
    /// d = a, rounded towards zero (z) or in the current mode (x). Out of a signed integer's range, its least value.
    FrintRangeS(&S), FrintRangeD(&D) for class = asm(
        "{how} {d}, {a}",
        [def("d", class), read("a", class), choice("how", &["frint32z", "frint32x", "frint64z", "frint64x"])],
    )
    .needs(FLOAT_TO_INT_RANGE);

    /// d = a as the nearest integer that fits, rounded to zero (z), down (m), up (p), or to nearest (a, n).
    ToWordH(&W, &H), ToWordS(&W, &S), ToWordD(&W, &D), ToLongH(&X, &H), ToLongS(&X, &S), ToLongD(&X, &D) for (to, from) =
        computing_with(from, asm("fcvt{how} {d}, {a}", [def("d", to), read("a", from), choice("how", TO_INTEGER)]));
    /// d = the float nearest to the signed integer a.
    ScvtfWH(&H, &W), ScvtfWS(&S, &W), ScvtfWD(&D, &W), ScvtfXH(&H, &X), ScvtfXS(&S, &X), ScvtfXD(&D, &X) for (to, from) =
        computing_with(to, convert("scvtf", to, from));
    /// d = the float nearest to the unsigned integer a.
    UcvtfWH(&H, &W), UcvtfWS(&S, &W), UcvtfWD(&D, &W), UcvtfXH(&H, &X), UcvtfXS(&S, &X), UcvtfXD(&D, &X) for (to, from) =
        computing_with(to, convert("ucvtf", to, from));
    /// d = a as a signed number with n bits after the point, rounded towards zero.
    ToFixedWS(&W, &S), ToFixedWD(&W, &D), ToFixedXS(&X, &S), ToFixedXD(&X, &D) for (to, from) =
        fixed_point("fcvtzs", to, from, to);
    /// d = a as an unsigned number with n bits after the point, rounded towards zero.
    ToUfixedWS(&W, &S), ToUfixedWD(&W, &D), ToUfixedXS(&X, &S), ToUfixedXD(&X, &D) for (to, from) =
        fixed_point("fcvtzu", to, from, to);
    /// d = the float nearest to a, a signed number with n bits after the point.
    FromFixedWS(&S, &W), FromFixedWD(&D, &W), FromFixedXS(&S, &X), FromFixedXD(&D, &X) for (to, from) =
        fixed_point("scvtf", to, from, from);
    /// d = the float nearest to a, an unsigned number with n bits after the point.
    FromUfixedWS(&S, &W), FromUfixedWD(&D, &W), FromUfixedXS(&S, &X), FromUfixedXD(&D, &X) for (to, from) =
        fixed_point("ucvtf", to, from, from);
    /// d = a as JavaScript converts it: rounded towards zero, and modulo 2^32.
    Fjcvtzs = convert("fjcvtzs", &W, &D).writes(&[FLAGS]).needs(JAVASCRIPT);

    /// d = a, in a wider format.
    FcvtHS(&S, &H), FcvtHD(&D, &H), FcvtSD(&D, &S) for (to, from) = convert("fcvt", to, from);
    /// d = a, rounded to a narrower format.
    FcvtSH(&H, &S), FcvtDH(&H, &D), FcvtDS(&S, &D) for (to, from) = convert("fcvt", to, from);
    /// d = a, with the lowest bit set if that is inexact, so that rounding it again is as good as rounding once.
    FcvtToOdd = convert("fcvtxn", &S, &D).needs(NEON);
    /// d = a, rounded to a bfloat.
    ToBfloat = convert("bfcvt", &H, &S).needs(BF16);

    /// d = n, one of 256 floats with a short fraction and a small exponent.
    FmovImmH(&H), FmovImmS(&S), FmovImmD(&D) for class =
        computing_with(class, asm("fmov {d}, {n:float}", [def("d", class), imm("n", 0..=255)])).rematerializable();
    /// d = the bits of the general register a.
    BitsToS(&S, &W), BitsToD(&D, &X) for (to, from) = convert("fmov", to, from);
    /// The general register d = the bits of a.
    BitsOfS(&W, &S), BitsOfD(&X, &D) for (to, from) = convert("fmov", to, from);
    /// d = a, with the general register b as its upper 64 bits.
    BitsToTop = asm("fmov {d:v}.d[1], {b}", [def("d", &Q), tied("a", &Q), read("b", &X)]).latency(3);
    /// The general register d = the upper 64 bits of a.
    BitsOfTop = asm("fmov {d}, {a:v}.d[1]", [def("d", &X), read("a", &Q)]).latency(3);
}

impl Float {
    /// This instruction on halves, or its form for floats of `bits` bits.
    pub fn of_bits(self, bits: u32) -> Opcode {
        Opcode(&Self::table()[self as usize + bits.ilog2() as usize - 4])
    }
}

/// The number that `fmov` makes of eight bits: a sign, three bits of exponent and four of fraction.
pub fn float_of_code(code: u8) -> f64 {
    let magnitude = f64::from((16 + u32::from(code & 15)) << ((code >> 4 & 7) ^ 4)) / 128.0;
    if code < 128 { magnitude } else { -magnitude }
}
