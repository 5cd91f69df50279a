//! Constants, and moves of lanes: among vectors, and to and from general registers and memory.

use passlens_codegen::instructions;

use super::*;
use crate::catalogue::NEON;
use crate::instructions::or_zero;
use crate::registers::{W, X};

const SHIFTED: &str = "4h 8h 2s 4s";

fn lane() -> OperandDesc {
    imm("i", 0..=15)
}

/// One with a byte `n` and its `shift`.
fn with_byte(template: &str, keeps: bool, allowed: &str) -> InstDesc {
    let mut operands = vec![def("d", &Q), imm("n", 0..=255), imm("shift", 0..=24).step(8)];
    if keeps {
        operands.insert(1, tied("t", &Q));
    }
    row_with(template, operands, allowed)
}

fn with_word(template: &str, allowed: &str) -> InstDesc {
    row_with(template, vec![def("d", &Q), imm("n", i64::MIN..=i64::MAX)], allowed).rematerializable()
}

instructions! {
    pub enum SimdMove needs NEON;
    /// d = n << shift, in each lane.
    VMovi = with_byte("movi {d:same}, {n}{shift:lsl}", false, UP_TO_WORDS).rematerializable();
    /// d = ~(n << shift), in each lane.
    VMvni = with_byte("mvni {d:same}, {n}{shift:lsl}", false, SHIFTED).rematerializable();
    /// d = n << shift, with ones shifted in, in each lane.
    VMoviOnes = with_byte("movi {d:same}, {n}, msl {shift}", false, "2s 4s").rematerializable();
    /// d = the complement of n << shift, with ones shifted in, in each lane.
    VMvniOnes = with_byte("mvni {d:same}, {n}, msl {shift}", false, "2s 4s").rematerializable();
    /// d = n in each lane, of which every byte is all ones or zero.
    VMoviMask = with_word("movi {d:same}, {n:hex}", "1d 2d");
    /// d = the float n in each lane.
    VFmovImm = with_word("fmov {d:same}, {n:double}", FLOAT_LANES).flagged(ON_FLOATS);
    /// d = t | n << shift, in each lane.
    VOrrImm = with_byte("orr {d:same}, {n}{shift:lsl}", true, SHIFTED);
    /// d = t & ~(n << shift), in each lane.
    VBicImm = with_byte("bic {d:same}, {n}{shift:lsl}", true, SHIFTED);

    /// d = a in every lane.
    VDup = row_with("dup {d:same}, {a:general}", vec![def("d", &Q), read("a", &X)], SEVERAL);
    /// d = lane i of a, in every lane.
    VDupLane = plain("dup", "{d:same}, {a:lane}[{i:bare}]", SEVERAL);
    /// d = lane i of a, and zeros above it.
    VMovScalar = plain("mov", "{d:scalar}, {a:lane}[{i:bare}]", ALL);
    /// d = t with a in lane i.
    VIns = row_with(
        "mov {d:lane}[{i:bare}], {a:general}",
        vec![def("d", &Q), tied("t", &Q), lane(), or_zero("a", &X)],
        ALL,
    );
    /// d = t with lane j of a in lane i.
    VInsLane = keeping("mov", "{d:lane}[{i:bare}], {a:lane}[{j:bare}]", ALL);
    /// d = lane i of a, extended with zeros.
    VUmov = row_with("umov {d:general}, {a:lane}[{i:bare}]", vec![def("d", &X), read("a", &Q), lane()], ALL);
    /// d = lane i of a, extended with its sign.
    VSmov32(&W, "8b 16b 4h 8h"), VSmov64(&X, UP_TO_WORDS) for (class, allowed) =
        row_with("smov {d}, {a:lane}[{i:bare}]", vec![def("d", class), read("a", &Q), lane()], allowed);
    /// d = a in the first lane, and zeros above it.
    VFromGeneral = row_with("fmov {d:same}, {a:general}", vec![def("d", &Q), read("a", &X)], "1s 1d");
    /// d = the first lane of a.
    VToGeneral = row_with("fmov {d:general}, {a:same}", vec![def("d", &X), read("a", &Q)], "1s 1d");

    /// d = the bytes of a from the nth on, and then those of b.
    VExt = plain("ext", "{d:bytes}, {a:bytes}, {b:bytes}, {n}", ALL);
    /// d = the lanes of the low halves of a and b, in turn.
    VZip1 = plain("zip1", BINARY, SEVERAL);
    /// d = the lanes of the high halves of a and b, in turn.
    VZip2 = plain("zip2", BINARY, SEVERAL);
    /// d = the even lanes of a, then those of b.
    VUzp1 = plain("uzp1", BINARY, SEVERAL);
    /// d = the odd lanes of a, then those of b.
    VUzp2 = plain("uzp2", BINARY, SEVERAL);
    /// d = the even lanes of a and b, in turn.
    VTrn1 = plain("trn1", BINARY, SEVERAL);
    /// d = the odd lanes of a and b, in turn.
    VTrn2 = plain("trn2", BINARY, SEVERAL);
    /// d = a with the bytes of each 16 bits in reverse order.
    VRev16 = plain("rev16", UNARY, BYTES);
    /// d = a with the lanes of each 32 bits in reverse order.
    VRev32 = plain("rev32", UNARY, "8b 16b 4h 8h");
    /// d = a with the lanes of each 64 bits in reverse order.
    VRev64 = plain("rev64", UNARY, UP_TO_WORDS);
    /// d = the bytes of a that those of b number, or zero for a number past the end.
    VTbl = plain("tbl", "{d:bytes}, {{ {a:v}.16b }, {b:bytes}", ALL);
    /// d = the bytes of a that those of b number, or that of t for a number past the end.
    VTbx = keeping("tbx", "{d:bytes}, {{ {a:v}.16b }, {b:bytes}", ALL);

    /// Loads one lane from the address p into every lane of d.
    VLd1r = row_with("ld1r {{ {d:v}.{lanes} }, [{p}]", vec![def("d", &Q), read("p", &X)], ALL).loads().latency(5);
    /// d = t with lane i loaded from the address p.
    VLd1Lane = row_with(
        "ld1 {{ {d:lane} }[{i:bare}], [{p}]",
        vec![def("d", &Q), tied("t", &Q), lane(), read("p", &X)],
        ALL,
    ).loads().latency(5);
    /// Stores lane i of a at the address p.
    VSt1Lane = row_with("st1 {{ {a:lane} }[{i:bare}], [{p}]", vec![read("a", &Q), lane(), read("p", &X)], ALL).stores();
}
