//! Inline assembly: its constraints, its names for registers, and how its operands are written.

use passlens_codegen::dag::{AsmPlace, Vt};
use passlens_codegen::emit::{Writer, Written};
use passlens_codegen::mir::{Class, Operand, PhysReg, RegOperand};

use crate::catalogue::FLOATS;
use crate::constants::steps;
use crate::features::Features;
use crate::immediates::{is_arithmetic, is_logical};
use crate::instructions::Condition;
use crate::registers::*;

pub fn place(code: &str, ty: Vt, features: Features) -> Option<AsmPlace> {
    let sized = |classes: &[Class]| classes.iter().copied().find(|class| u64::from(class.bytes) >= ty.bytes());
    if let Some(name) = code.strip_prefix("{@cc").and_then(|rest| rest.strip_suffix('}')) {
        let name = [("cs", "hs"), ("cc", "lo")].into_iter().find(|names| names.0 == name).map_or(name, |names| names.1);
        let code = Condition::NAMES.iter().position(|&known| known == name).filter(|_| ty.is_scalar_int())?;
        return Some(AsmPlace::Condition(code as i64));
    }
    Some(match code {
        "r" | "p" | "z" => AsmPlace::Class(sized(&[&W, &X])?),
        "w" | "x" | "y" if !features.has(FLOATS) => return None,
        "w" => AsmPlace::Class(sized(&[&H, &S, &D, &Q])?),
        "x" => AsmPlace::Class(&LOW_Q),
        "y" => AsmPlace::Class(&LOWEST_Q),
        "Q" => AsmPlace::Memory,
        "S" => AsmPlace::Immediate,
        "I" => AsmPlace::Number(|number| is_arithmetic(number as u64)),
        "J" => AsmPlace::Number(|number| is_arithmetic(number.wrapping_neg() as u64)),
        "K" => AsmPlace::Number(|number| matches!(number >> 32, 0 | -1) && is_logical(number as u64, 32)),
        "L" => AsmPlace::Number(|number| is_logical(number as u64, 64)),
        "M" => AsmPlace::Number(|number| matches!(number >> 32, 0 | -1) && steps(number as u64, 32).len() == 1),
        "N" => AsmPlace::Number(|number| steps(number as u64, 64).len() == 1),
        "Z" => AsmPlace::Number(|number| number == 0),
        _ => {
            let reg = register(code.strip_prefix('{')?.strip_suffix('}')?)?;
            let class = match reg {
                FLAGS => None,
                _ if is_general(reg) => sized(&[&W, &X]),
                _ => sized(&[&H, &S, &D, &Q]).filter(|_| features.has(FLOATS)),
            };
            AsmPlace::Fixed(reg.with_bytes(class?.bytes))
        }
    })
}

/// The whole register, under any of its names.
pub fn register(name: &str) -> Option<PhysReg> {
    match name.to_ascii_lowercase().as_str() {
        "cc" | "nzcv" => Some(FLAGS),
        "fp" => Some(FRAME_POINTER),
        "lr" => Some(LR),
        "sp" | "wsp" => Some(SP),
        name => match (name.get(..1)?, name.get(1..)?.parse().ok()?) {
            ("w" | "x" | "r", number @ 0..31) => Some(x(number)),
            ("b" | "h" | "s" | "d" | "q" | "v" | "z", number @ 0..32) => Some(q(number)),
            _ => None,
        },
    }
}

/// With no modifier a register is written whole, as `x0` or `v0`, whatever it holds.
pub fn write_operand(out: &mut Writer, operand: &Operand, modifier: &str) -> Written {
    let unsuited = || format!("the modifier `{modifier}` does not suit its operand in this inline assembly");
    let physical = |reg: Option<&RegOperand>| reg.and_then(RegOperand::phys).ok_or("a register is still virtual");
    match (operand, modifier) {
        (Operand::Imm(0), "w" | "x") => write!(out, "{modifier}zr"),
        (&Operand::Imm(number), "" | "c" | "w" | "x") => out.number(number),
        (&Operand::Imm(number), "n") => out.number(number.wrapping_neg()),
        (Operand::Symbol(symbol), "" | "c") => out.symbol(symbol, 0),
        (Operand::Address(at), "" | "a") => write!(out, "[{}]", REGISTERS.name(physical(at.base_reg())?.with_bytes(8))),
        (Operand::Reg(reg), _) => {
            let reg = physical(Some(reg))?;
            match (is_general(reg), modifier) {
                (true, "" | "x") => out.push(&REGISTERS.name(reg.with_bytes(8))),
                (true, "w") => out.push(&REGISTERS.name(reg.with_bytes(4))),
                (true, "a") => write!(out, "[{}]", REGISTERS.name(reg.with_bytes(8))),
                (false, "") => write!(out, "v{}", number_of(reg)),
                (false, "b" | "h" | "s" | "d" | "q" | "z") => write!(out, "{modifier}{}", number_of(reg)),
                _ => return Err(unsuited()),
            }
        }
        _ => return Err(unsuited()),
    }
    Ok(())
}
