//! Barriers, hints, system registers and checksums.

use passlens_codegen::instructions;
use passlens_codegen::mir::InstDesc;
use passlens_codegen::mir::table::{asm, choice, def, imm, mem, read, symbol};

use super::or_zero;
use crate::catalogue::{CRC, RANDOM};
use crate::registers::{FLAGS, W, X};

/// Whom a barrier concerns, and which accesses. Every fourth number of the encoding has no name.
pub const DOMAINS: &[&str] =
    &["oshld", "oshst", "osh", "nshld", "nshst", "nsh", "ishld", "ishst", "ish", "ld", "st", "sy"];
pub const AFTER_LOADS: i64 = 6;
pub const AFTER_ALL: i64 = 8;

pub const HINTS: &[&str] = &["nop", "yield", "wfe", "wfi", "sev", "sevl"];
pub const CHECKSUMS: &[&str] = &["crc32b", "crc32h", "crc32w", "crc32cb", "crc32ch", "crc32cw"];
pub const LONG_CHECKSUMS: &[&str] = &["crc32x", "crc32cx"];

#[rustfmt::skip]
const PREFETCHES: &[&str] = &[
    "pldl1keep", "pldl1strm", "pldl2keep", "pldl2strm", "pldl3keep", "pldl3strm",
    "plil1keep", "plil1strm", "plil2keep", "plil2strm", "plil3keep", "plil3strm",
    "pstl1keep", "pstl1strm", "pstl2keep", "pstl2strm", "pstl3keep", "pstl3strm",
];

fn barrier(row: InstDesc) -> InstDesc {
    row.loads().stores().side_effects()
}

instructions! {
    pub enum System;
    /// Earlier accesses, or with `ld` or `st` those of that kind, are seen before later ones. `ish` means by all cores.
    Dmb = barrier(asm("dmb {domain}", [choice("domain", DOMAINS)]));
    /// Waits until earlier accesses, or with `ld` or `st` those of that kind, are complete.
    Dsb = barrier(asm("dsb {domain}", [choice("domain", DOMAINS)]));
    /// A barrier that has only a number, such as those against speculation past a store.
    DsbNumbered = barrier(asm("dsb {n}", [imm("n", 0..=15)]));
    /// Fetches the following instructions afresh, so that they see each earlier change of the system's state.
    Isb = barrier(asm("isb", []));
    /// Does nothing (nop), gives way (yield), waits for an event or an interrupt (wfe, wfi), or sends an event (sev).
    NamedHint = asm("{how}", [choice("how", HINTS)]).side_effects();
    /// The hint with the number n. A CPU that does not know it does nothing.
    NumberedHint = asm("hint {n}", [imm("n", 0..=127)]).side_effects();
    /// Halts for an external debugger, with n as the reason.
    Hlt = asm("hlt {n:hex}", [imm("n", 0..=0xffff)]).side_effects();
    /// Fetches a line into a cache, for a load (pld), an instruction (pli) or a store (pst). It never faults.
    Prfm = asm("prf{at:u}m {how}, {at}", [mem("at", 8), choice("how", PREFETCHES)]).loads().side_effects();

    /// d = a system register.
    Mrs = asm("mrs {d}, {r:name}", [def("d", &X), symbol("r")]).writes(&[FLAGS]).side_effects();
    /// A system register = a.
    Msr = asm("msr {r:name}, {a}", [symbol("r"), or_zero("a", &X)]).writes(&[FLAGS]).side_effects();
    /// Changes a field of the processor's state by n.
    MsrImm = asm("msr {r:name}, {n}", [symbol("r"), imm("n", 0..=15)]).side_effects();
    /// d = a register that holds none of the function's values.
    ReadReserved = asm("mov {d}, {r:name}", [def("d", &X), symbol("r")]).side_effects();
    /// A register that holds none of the function's values = a.
    WriteReserved = asm("mov {r:name}, {a}", [symbol("r"), read("a", &X)]).side_effects();
    /// d = a random number from the hardware, and e = 1 if there was none to be had.
    Random = asm("mrs {d}, {how}\ncset {e}, eq", [def("d", &X), def("e", &W), choice("how", &["rndr", "rndrrs"])])
        .writes(&[FLAGS])
        .side_effects()
        .needs(RANDOM);

    /// d = the CRC-32 checksum a, taken on over the low bytes of b. A second `c` means Castagnoli's polynomial.
    Crc32(&W, CHECKSUMS), Crc32Long(&X, LONG_CHECKSUMS) for (class, names) =
        asm("{how} {d}, {a}, {b}", [def("d", &W), or_zero("a", &W), or_zero("b", class), choice("how", names)])
            .latency(2)
            .needs(CRC);
}
