//! Turns a 32-bit move of a register whose upper half is zero into a plain copy.

use passlens_codegen::mir::passes::extensions::{self, ALL_BITS, Extensions};
use passlens_codegen::mir::{Class, Inst, MachineFunction};
use passlens_codegen::pipeline::{Context, Outcome};
use passlens_opt::Rule;

use crate::instructions::{CLEARS_TOP, Op};

pub const ALREADY_EXTENDED: Rule = Rule::new("already-extended", "the low half of x = x, when its upper half is zero");

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    Ok(extensions::run(func, cx, &Zeros, &ALREADY_EXTENDED))
}

struct Zeros;

impl Extensions for Zeros {
    fn kept_bits(&self, inst: &Inst) -> Option<u8> {
        inst.is(Op::Mov32).then_some(32)
    }

    fn bits_left_set(&self, inst: &Inst) -> u8 {
        let is_small_number = inst.is(Op::Mov64) && inst.operands[1].as_imm().is_some_and(|number| number >= 0);
        let clears_top = Op::of(inst.opcode).is_some() && inst.opcode.target_flags & CLEARS_TOP != 0;
        if is_small_number || clears_top { 32 } else { ALL_BITS }
    }

    fn is_general(&self, _: Class) -> bool {
        true
    }

    fn class_keeping(&self, _: &Inst, result: Class) -> Class {
        result
    }
}
