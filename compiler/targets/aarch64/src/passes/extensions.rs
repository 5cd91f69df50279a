//! Which instructions leave the upper bits of their register zero, so that a zero extension can be a copy.

use passlens_codegen::mir::passes::extensions::{self, ALL_BITS, Extensions};
use passlens_codegen::mir::{Class, Inst, MachineFunction, Properties};
use passlens_codegen::pipeline::{Context, Outcome};
use passlens_opt::Rule;

use crate::instructions::{Int, Mem};
use crate::registers::{W, X};

pub const IMPLIED: Rule =
    Rule::new("implied-zext", "d = the low bits of a  =>  d = Copy a, if what wrote a cleared the other bits");

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    Ok(extensions::run(func, cx, &Zeros, &IMPLIED))
}

struct Zeros;

fn significant_bits(number: i64) -> u32 {
    i64::BITS - number.leading_zeros()
}

impl Extensions for Zeros {
    fn kept_bits(&self, inst: &Inst) -> Option<u8> {
        match Int::of(inst.opcode)? {
            Int::Uxtw => Some(32),
            Int::AndImm32 | Int::AndImm64 => {
                let mask = inst.operands[2].as_imm()?;
                (mask.count_ones() == significant_bits(mask)).then_some(mask.count_ones() as u8)
            }
            _ => None,
        }
    }

    fn bits_left_set(&self, inst: &Inst) -> u8 {
        use Int::*;
        let row = inst.opcode;
        let mut results = row.operands.iter().filter(|operand| operand.is_def());
        // A pseudo-instruction or a sequence may leave its result's register unwritten.
        let is_plain = !row.template.is_empty() && !inst.has(Properties::SIDE_EFFECTS);
        let Some(width) = results.next().and_then(|first| first.class).map(|class| 8 * u32::from(class.bytes)) else {
            return ALL_BITS;
        };
        if !is_plain || results.any(|other| other.class != row.operands[0].class) {
            return ALL_BITS;
        }
        let number = |position: usize| inst.operands[position].as_imm().unwrap_or(-1);
        let bits = match (Int::of(row), Mem::of(row)) {
            (Some(Cset32 | Cset64), _) => 1,
            (Some(Clz32 | Clz64 | Cls32 | Cls64), _) => 7,
            (Some(MovImm32 | MovImm64), _) => significant_bits(number(1)),
            (Some(AndImm32 | AndImm64 | AndsImm32 | AndsImm64), _) => significant_bits(number(2)),
            (Some(LsrImm32 | LsrImm64), _) => width - number(2) as u32,
            (Some(Ubfx32 | Ubfx64), _) => number(3) as u32,
            (Some(Ubfiz32 | Ubfiz64), _) => (number(2) + number(3)) as u32,
            (_, Some(Mem::Ldrb)) => 8,
            (_, Some(Mem::Ldrh)) => 16,
            _ => width,
        };
        bits.min(width) as u8
    }

    fn is_general(&self, class: Class) -> bool {
        class == &W || class == &X
    }

    /// Whatever moves a `w` register clears the rest, so only the result's own width has to be kept.
    fn class_keeping(&self, _: &Inst, result: Class) -> Class {
        if result.bytes == 8 { &X } else { &W }
    }
}
