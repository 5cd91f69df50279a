//! Operands in LLVM's C-like syntax.

use passlens_codegen::emit::{Printer, Syntax, Writer, Written};
use passlens_codegen::mir::{MachineFunction, Operand, OperandDesc, RegOperand};

use crate::{Bpf, btf};

static SYNTAX: Syntax = Syntax { function_align_log2: (3, 3), ..Syntax::ELF };

impl Printer for Bpf {
    /// The loader puts this section in the arena.
    fn section_of_space(&self, space: u32) -> Option<String> {
        (space != 0).then(|| format!(".addr_space.{space}"))
    }

    fn syntax(&self) -> &'static Syntax {
        &SYNTAX
    }

    fn operand(&self, out: &mut Writer, operand: &Operand, _: &OperandDesc, modifier: &str) -> Written {
        match operand {
            Operand::Reg(reg) => write!(out, "{}{}", if modifier == "w" { 'w' } else { 'r' }, number(Some(reg))?),
            Operand::Imm(value) => write!(out, "{value}"),
            Operand::Symbol(symbol) => out.symbol(symbol, 0),
            Operand::Address(address) if i16::try_from(address.offset).is_ok() => {
                let sign = if address.offset < 0 { '-' } else { '+' };
                write!(out, "r{} {sign} {}", number(address.base_reg())?, address.offset.abs());
            }
            _ => return Err("an operand has no assembly form".into()),
        }
        Ok(())
    }

    fn function_header(&self, out: &mut Writer, func: &MachineFunction) {
        if btf::describes(out.module, func.global) {
            let label = btf::start_label(out.module, func.global);
            writeln!(out, "{label}:");
        }
    }

    fn module_footer(&self, out: &mut Writer) -> Written {
        btf::write(out);
        Ok(())
    }
}

fn number(reg: Option<&RegOperand>) -> Result<impl std::fmt::Display + use<>, String> {
    Ok(reg.and_then(RegOperand::phys).ok_or("a register is still virtual")?.unit)
}
