//! The constraints and register names of ARM's inline assembly.

use passlens_codegen::dag::{AsmPlace, Vt};
use passlens_codegen::mir::{Class, PhysReg};

use crate::features::Features;
use crate::registers::*;

pub fn place(code: &str, ty: Vt, features: Features) -> Option<AsmPlace> {
    let sized = |classes: &[Class]| classes.iter().copied().find(|class| u64::from(class.bytes) >= ty.bytes());
    let class = match code {
        "r" => sized(&[&GPR]),
        "l" => sized(&[&LOW]),
        "Te" => sized(&[&EVEN]),
        "To" => sized(&[&ODD]),
        "w" | "t" if features.vfp => sized(&[&SPR, &DPR, &QPR]),
        "Q" | "Uv" | "Uy" | "Uq" => return Some(AsmPlace::Memory),
        "I" | "J" | "K" | "L" | "M" | "N" | "O" | "j" => return Some(AsmPlace::Immediate),
        _ => {
            let reg = register(code.strip_prefix('{')?.strip_suffix('}')?)?;
            return (u64::from(reg.bytes) == ty.bytes().max(4)).then_some(AsmPlace::Fixed(reg));
        }
    };
    class.map(AsmPlace::Class)
}

pub fn register(name: &str) -> Option<PhysReg> {
    match name.to_ascii_lowercase().as_str() {
        "cc" | "cpsr" => Some(FLAGS),
        "sb" => Some(r(9)),
        "sl" => Some(r(10)),
        "fp" => Some(r(11)),
        "ip" => Some(r(12)),
        "r13" => Some(SP),
        "r14" => Some(LR),
        "vpr" => Some(P0),
        name => REGISTERS.all().find(|&reg| as_condition(reg).is_none() && REGISTERS.name(reg) == name),
    }
}
