//! The instructions on floats that set or read the flags. Each has an opcode for 16, 32 and 64 bits, in that order.

use passlens_codegen::instructions;
use passlens_codegen::mir::table::{asm, def, read};
use passlens_codegen::mir::{Class, InstDesc, Opcode};

use super::Condition;
use super::forms::{chained, plain};
use crate::catalogue::{FLOATS, FULL_FP16};
use crate::registers::{D, FLAGS, H, S};

fn sized(class: Class, row: InstDesc) -> InstDesc {
    row.needs(if class.bytes == 2 { FULL_FP16 } else { 0 }).latency(2)
}

fn compare(mnemonic: &str, class: Class) -> InstDesc {
    sized(class, plain(mnemonic, [read("a", class), read("b", class)]).writes(&[FLAGS]))
}

fn compare_with_zero(mnemonic: &str, class: Class) -> InstDesc {
    sized(class, asm(format!("{mnemonic} {{a}}, #0.0"), [read("a", class)]).writes(&[FLAGS]))
}

instructions! {
    pub enum FloatFlags needs FLOATS;
    /// Sets the flags by comparing a with b. A NaN sets the carry and overflow flags.
    FcmpH(&H), FcmpS(&S), FcmpD(&D) for class = compare("fcmp", class);
    /// Sets the flags by comparing a with zero.
    FcmpZeroH(&H), FcmpZeroS(&S), FcmpZeroD(&D) for class = compare_with_zero("fcmp", class);
    /// Sets the flags by comparing a with b, and raises an exception for any NaN.
    FcmpeH(&H), FcmpeS(&S), FcmpeD(&D) for class = compare("fcmpe", class);
    /// Sets the flags by comparing a with zero, and raises an exception for any NaN.
    FcmpeZeroH(&H), FcmpeZeroS(&S), FcmpeZeroD(&D) for class = compare_with_zero("fcmpe", class);
    /// Sets the flags by comparing a with b if the condition holds, and otherwise to nzcv.
    FccmpH(&H), FccmpS(&S), FccmpD(&D) for class = sized(class, chained("fccmp", class, read("b", class)));
    /// d = a if the condition holds, and otherwise b.
    FcselH(&H), FcselS(&S), FcselD(&D) for class = sized(
        class,
        plain("fcsel", [def("d", class), read("a", class), read("b", class), Condition::operand()]).reads(&[FLAGS]),
    );
}

impl FloatFlags {
    /// This 16-bit instruction, or a wider form.
    pub fn of_bits(self, bits: u32) -> Opcode {
        Opcode(&Self::table()[self as usize + bits as usize / 32])
    }
}
