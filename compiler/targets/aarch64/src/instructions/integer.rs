//! Integer arithmetic.

use passlens_codegen::instructions;
use passlens_codegen::mir::table::{asm, def, imm, mem, read, tied};
use passlens_codegen::mir::{Class, InstDesc, Opcode};

use super::{Condition, or_zero};
use crate::registers::{FLAGS, W, X};

fn binary(mnemonic: &str, class: Class) -> InstDesc {
    asm(format!("{mnemonic} {{d}}, {{a}}, {{b}}"), [def("d", class), read("a", class), read("b", class)])
}

instructions! {
    pub enum Int;
    /// d = a.
    Mov32(&W), Mov64(&X) for class = asm("mov {d}, {a}", [def("d", class), read("a", class)]);
    /// d = n, which is 16 bits at some place, the complement of that, or a repeating pattern.
    MovImm32(&W), MovImm64(&X) for class =
        asm("mov {d}, {n}", [def("d", class), imm("n", i64::MIN..=i64::MAX)]).rematerializable();
    /// d = a with n in place of 16 of its bits.
    Movk32(&W), Movk64(&X) for class = asm(
        "movk {d}, {n}, lsl {shift}",
        [def("d", class), tied("a", class), imm("n", 0..=0xffff), imm("shift", 0..=48).step(16)],
    );
    /// d = the address of a place in the stack frame.
    FrameAddress = asm("add {d}, {at:sum}", [def("d", &X), mem("at", 0)]).rematerializable();
    /// d = a + b.
    Add32(&W), Add64(&X) for class = binary("add", class).commutes("a", "b");
    /// d = a - b.
    Sub32(&W), Sub64(&X) for class = binary("sub", class);
    /// d = a + n, for 12 bits that may be shifted up by 12. Either register may be the stack pointer.
    AddImm32(&W), AddImm64(&X) for class =
        asm("add {d}, {a}, {n:twelve}", [def("d", class), read("a", class), imm("n", 0..=0xff_f000)]);
    /// d = a - n, for 12 bits that may be shifted up by 12. Either register may be the stack pointer.
    SubImm32(&W), SubImm64(&X) for class =
        asm("sub {d}, {a}, {n:twelve}", [def("d", class), read("a", class), imm("n", 0..=0xff_f000)]);
    /// d = a * b.
    Mul32(&W), Mul64(&X) for class = binary("mul", class).commutes("a", "b").latency(3);
    /// d = c + a * b.
    Madd32(&W), Madd64(&X) for class =
        asm("madd {d}, {a}, {b}, {c}", [def("d", class), read("a", class), read("b", class), read("c", class)]);
    /// d = a & b.
    And32(&W), And64(&X) for class = binary("and", class).commutes("a", "b");
    /// Sets the flags as a - b would.
    Cmp32(&W), Cmp64(&X) for class = asm("cmp {a}, {b}", [read("a", class), read("b", class)]).writes(&[FLAGS]);
    /// d = a if the condition holds, and otherwise b.
    Csel32(&W), Csel64(&X) for class =
        asm("csel {d}, {a}, {b}, {cc}", [def("d", class), or_zero("a", class), or_zero("b", class), Condition::operand()])
            .reads(&[FLAGS]);
    /// d = 1 if the condition holds, and otherwise 0.
    Cset32(&W), Cset64(&X) for class = asm("cset {d}, {cc}", [def("d", class), Condition::operand()]).reads(&[FLAGS]);
}

impl Int {
    /// This 32-bit instruction, or its 64-bit form.
    pub fn of_bits(self, bits: u32) -> Opcode {
        Opcode(&Self::table()[self as usize + usize::from(bits == 64)])
    }
}
