//! The x87 instructions, for `x86_fp80`. They work on a stack of registers, which counts as the one register `st`.

use passlens_codegen::instructions;
use passlens_codegen::mir::table::{asm, choice, def, mem, pseudo, read};
use passlens_codegen::mir::{InstDesc, OperandDesc};

use super::flags::SUFFIXED;
use crate::features;
use crate::registers::{FLAGS, GR8, VR128, X87};

/// None may be dropped or repeated, since that would leave the stack at the wrong depth.
fn on_stack<const N: usize>(template: impl AsRef<str>, operands: [OperandDesc; N]) -> InstDesc {
    asm(template, operands).writes(&[X87]).side_effects().latency(3)
}

fn with_memory(name: &str, bytes: u8) -> InstDesc {
    on_stack(format!("{name} {{m}}"), [mem("m", bytes)]).flagged(SUFFIXED)
}

instructions! {
    pub enum Fpu needs features::X87;
    /// Pushes the float at m.
    Fld32("flds", 4), Fld64("fldl", 8), Fld80("fldt", 10) for (name, bytes) = with_memory(name, bytes).loads();
    /// Pushes the 64-bit signed integer at m, as a float.
    Fild = with_memory("fildq", 8).loads();
    /// Pushes 0 or 1.
    Fldz("fldz"), Fld1("fld1") for name = on_stack(name, []);
    /// Pops the top of the stack into the float at m.
    Fstp32("fstps", 4), Fstp64("fstpl", 8), Fstp80("fstpt", 10) for (name, bytes) = with_memory(name, bytes).stores();
    /// Pops the top of the stack into the 64-bit integer at m, rounded in the current mode.
    Fistp = with_memory("fistpq", 8).stores();
    /// Pops the top of the stack into the 64-bit integer at m, rounded towards zero.
    Fisttp = with_memory("fisttpq", 8).stores().needs(features::SSE3);
    /// Pops the top of the stack and drops it.
    Fpop = on_stack("fstp %st(0)", []);
    /// Fills the empty stack with zeros and empties it again, so that no earlier value is left in a register.
    ClearStack = on_stack(["fldz\n".repeat(8), "fstp %st(0)\n".repeat(8)].concat().trim_end(), []);
    /// Replaces the top two of the stack by top + second, top - second, top * second or top / second.
    Faddp("faddp"), Fsubp("fsubp"), Fmulp("fmulp"), Fdivp("fdivp") for name = on_stack(format!("{name} %st, %st(1)"), []);
    /// Replaces the top of the stack by its negation, its magnitude or its square root.
    Fchs("fchs"), Fabs("fabs"), Fsqrt("fsqrt") for name = on_stack(name, []);
    /// Sets the flags as an unsigned comparison of the top with the second would, and pops the top.
    Fucomip("fucomip"), Fcomip("fcomip") for name = on_stack(format!("{name} %st(1), %st"), []).writes(&[FLAGS]);
    /// Stores the control word, which has the rounding mode, at m.
    Fnstcw = on_stack("fnstcw {m}", [mem("m", 2)]).stores();
    /// Loads the control word from m.
    Fldcw = on_stack("fldcw {m}", [mem("m", 2)]).loads();
    /// d = 1 if the 80-bit floats a and b compare as the predicate says, otherwise 0.
    CompareF80 = pseudo([def("d", &GR8), read("a", &VR128), read("b", &VR128), choice("predicate", &["ogt", "oge", "oeq", "one", "uno"])]);
}
