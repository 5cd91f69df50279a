//! Branches, calls and returns.

use passlens_codegen::instructions;
use passlens_codegen::mir::table::{asm, imm, label, read, symbol};

use super::Condition;
use crate::registers::{FLAGS, LR, TAIL, W, X};

instructions! {
    pub enum Control;
    /// Jumps.
    B = asm("b {to}", [label("to")]).jumps();
    /// Jumps if the condition holds.
    Bcc = asm("b.{cc} {to}", [label("to"), Condition::operand()]).reads(&[FLAGS]).branches();
    /// Jumps if a is zero.
    Cbz32(&W), Cbz64(&X) for class = asm("cbz {a}, {to}", [label("to"), read("a", class)]).branches();
    /// Jumps if a is not zero.
    Cbnz32(&W), Cbnz64(&X) for class = asm("cbnz {a}, {to}", [label("to"), read("a", class)]).branches();
    /// Jumps if a bit of a is clear.
    Tbz32(&W, 31), Tbz64(&X, 63) for (class, last) =
        asm("tbz {a}, {bit}, {to}", [label("to"), read("a", class), imm("bit", 0..=last)]).branches();
    /// Jumps if a bit of a is set.
    Tbnz32(&W, 31), Tbnz64(&X, 63) for (class, last) =
        asm("tbnz {a}, {bit}, {to}", [label("to"), read("a", class), imm("bit", 0..=last)]).branches();
    /// Jumps to the address in a.
    Br = asm("br {a}", [read("a", &X)]).ends_block();
    /// Puts the return address in x30, and jumps to a function.
    Bl = asm("bl {f}", [symbol("f")]).writes(&[LR]).calls();
    /// Puts the return address in x30, and jumps to the function at a.
    Blr = asm("blr {a}", [read("a", &X)]).writes(&[LR]).calls();
    /// Jumps to a function, which returns straight to our caller.
    TailCall = asm("b {f}", [symbol("f")]).calls().returns();
    /// Jumps to the function at a, which returns straight to our caller.
    TailCallIndirect = asm("br {a}", [read("a", &TAIL).fixed()]).calls().returns();
    /// Jumps to the address in x30.
    Ret = asm("ret", []).returns();
    /// Stops the program, or enters the debugger, with n as the reason.
    Brk = asm("brk {n:hex}", [imm("n", 0..=0xffff)]).side_effects();
}

impl Control {
    /// The branch on a register that is taken when this one is not.
    pub fn opposite(self) -> Option<Self> {
        use Control::*;
        let pairs = [[Cbz32, Cbnz32], [Cbz64, Cbnz64], [Tbz32, Tbnz32], [Tbz64, Tbnz64]];
        pairs.into_iter().find(|pair| pair.contains(&self)).map(|pair| pair[usize::from(pair[0] == self)])
    }
}
