//! What prologues and epilogues are made of. Unwinding information is read off these, so no other pass makes or
//! changes them.

use passlens_codegen::instructions;
use passlens_codegen::mir::table::{any, any_def, asm, choice, def, imm, mem, pseudo, read, tied};
use passlens_codegen::mir::{InstDesc, OperandDesc};

use crate::registers::{FLAGS, FRAME_POINTER, LR, SP, X};

fn moving_stack(template: &str, operands: impl IntoIterator<Item = OperandDesc>) -> InstDesc {
    asm(template, operands).reads(&[SP]).writes(&[SP]).side_effects()
}

fn distance() -> OperandDesc {
    imm("n", 0..=0xff_f000)
}

fn signing(mnemonic: &str) -> InstDesc {
    asm(format!("{mnemonic}{{key}}sp"), [choice("key", &["a", "b"])]).reads(&[LR, SP]).writes(&[LR]).side_effects()
}

instructions! {
    pub enum Frame;
    /// Takes n bytes of stack.
    GrowStack = moving_stack("sub sp, sp, {n:twelve}", [distance()]);
    /// Gives n bytes of stack back.
    ShrinkStack = moving_stack("add sp, sp, {n:twelve}", [distance()]);
    /// Saves a register that is needed again at the return.
    Save = asm("str {a}, {at}", [any("a"), mem("at", 8)]).stores().side_effects();
    /// Saves two registers that are needed again at the return.
    SavePair = asm("stp {a}, {b}, {at}", [any("a"), any("b"), mem("at", 16)]).stores().side_effects();
    /// Lowers the stack pointer, and saves a register where it then points.
    Push = moving_stack("str {a}, [sp, {n}]!", [any("a"), imm("n", -256..=0)]).stores();
    /// Lowers the stack pointer, and saves two registers where it then points.
    PushPair = moving_stack("stp {a}, {b}, [sp, {n}]!", [any("a"), any("b"), imm("n", -512..=0)]).stores();
    /// Gives a register back the value that the prologue saved.
    Restore = asm("ldr {d}, {at}", [any_def("d"), mem("at", 8)]).loads().side_effects();
    /// Gives two registers back the values that the prologue saved.
    RestorePair = asm("ldp {d}, {e}, {at}", [any_def("d"), any_def("e"), mem("at", 16)]).loads().side_effects();
    /// Restores a register from where the stack pointer points, and then raises that by n.
    Pop = moving_stack("ldr {d}, [sp], {n}", [any_def("d"), imm("n", 0..=255)]).loads();
    /// Restores two registers from where the stack pointer points, and then raises that by n.
    PopPair = moving_stack("ldp {d}, {e}, [sp], {n}", [any_def("d"), any_def("e"), imm("n", 0..=504)]).loads();
    /// Points the frame pointer at the saved x29 and x30, which links this frame to the caller's.
    LinkRecord("mov x29, sp"), LinkRecordAbove("add x29, sp, {n}") for template =
        asm(template, [distance()]).reads(&[SP]).writes(&[FRAME_POINTER]).side_effects();
    /// Puts the stack pointer back at the saved registers, wherever it has moved since.
    ResetStack("mov sp, x29"), ResetStackBelow("sub sp, x29, {n}") for template =
        asm(template, [distance()]).reads(&[FRAME_POINTER]).writes(&[SP]).side_effects();
    /// d = a rounded down to a multiple of a power of two. d may be the stack pointer.
    AlignDown = asm("and {d}, {a}, {mask:hex}", [def("d", &X), read("a", &X), imm("mask", i64::MIN..=-2)]);
    /// Reads the word at the stack pointer, which faults if that is in the guard page.
    Probe = asm("ldr xzr, [sp]", []).reads(&[SP]).loads().side_effects();
    /// Lowers the stack pointer to a, and touches each page on the way.
    ProbeDownTo = pseudo([read("a", &X), imm("page", 16..=1 << 23)]).reads(&[SP]).writes(&[SP, FLAGS]).side_effects();
    /// d = the address of a bytes of new stack.
    DynamicAlloca =
        pseudo([def("d", &X), tied("a", &X), imm("align", 0..=1 << 32)]).reads(&[SP]).writes(&[SP, FLAGS]).side_effects();
    /// Puts a signature into the unused bits of the return address. It does nothing before Armv8.3.
    SignReturn = signing("paci");
    /// Checks and removes the return address's signature, so that a forged one faults. It does nothing before Armv8.3.
    AuthenticateReturn = signing("auti");
    /// Removes any signature from the address in x30, with no check.
    StripSignature = asm("xpaclri", []).reads(&[LR]).writes(&[LR]);
    /// Marks a place that an indirect call (c) or jump (j) may land on. In a guarded page, any other place faults.
    BranchTarget = asm("bti {kind}", [choice("kind", &["c", "j"])]).side_effects();
}
