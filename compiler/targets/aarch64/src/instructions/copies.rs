//! The copies that involve a vector register. They are made after allocation, from `Copy`.

use passlens_codegen::instructions;
use passlens_codegen::mir::table::{asm, def, read};

use crate::catalogue::{FLOATS, NEON};
use crate::registers::{D, Q, S, W, X};

instructions! {
    pub enum Move needs FLOATS;
    /// d = a.
    CopyS(&S), CopyD(&D) for class = asm("fmov {d}, {a}", [def("d", class), read("a", class)]);
    /// d = all 128 bits of a.
    CopyQ = asm("mov {d:v}.16b, {a:v}.16b", [def("d", &Q), read("a", &Q)]).needs(NEON);
    /// d = all 128 bits of a, by way of the stack, since only NEON can copy so many.
    CopyQThroughStack = asm("str {a}, [sp, #-16]!\nldr {d}, [sp], #16", [def("d", &Q), read("a", &Q)]);
    /// d = the bits of a, which go from a general register to a vector register or back.
    CopyToS(&S, &W), CopyToD(&D, &X), CopyFromS(&W, &S), CopyFromD(&X, &D) for (to, from) =
        asm("fmov {d}, {a}", [def("d", to), read("a", from)]).latency(3);
}
