//! Loads and stores of two registers.

use passlens_codegen::instructions;
use passlens_codegen::mir::table::{asm, def, mem, read};

use super::or_zero;
use crate::registers::{D, Q, S, W, X};

instructions! {
    pub enum Pair;
    /// Loads d, and e from the bytes after it.
    LdpW(&W), LdpX(&X), LdpS(&S), LdpD(&D), LdpQ(&Q) for class =
        asm("ldp {d}, {e}, {at}", [def("d", class), def("e", class), mem("at", 2 * class.bytes)]).loads().latency(4);
    /// Loads 32 bits into d and the next 32 into e, each extended with its sign.
    Ldpsw = asm("ldpsw {d}, {e}, {at}", [def("d", &X), def("e", &X), mem("at", 8)]).loads().latency(4);
    /// Stores a, and b in the bytes after it.
    StpW(&W), StpX(&X) for class =
        asm("stp {a}, {b}, {at}", [or_zero("a", class), or_zero("b", class), mem("at", 2 * class.bytes)]).stores();
    /// Stores the low bytes of a, and then those of b.
    StpS(&S), StpD(&D), StpQ(&Q) for class =
        asm("stp {a}, {b}, {at}", [read("a", class), read("b", class), mem("at", 2 * class.bytes)]).stores();
}

impl Pair {
    /// Whether a pair that takes `bytes` bytes in all can lie this far from its base.
    pub fn reaches(offset: i64, bytes: u8) -> bool {
        let step = i64::from(bytes / 2);
        offset % step == 0 && (-64..64).contains(&(offset / step))
    }
}
