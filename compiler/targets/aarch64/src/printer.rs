//! The operands of AArch64's assembly. A register is named at the size of its place in the row.

use passlens_codegen::emit::{Printer, Syntax, Writer, Written};
use passlens_codegen::mir::{
    Address, JumpTableId, MachineFunction, Operand, OperandDesc, PhysReg, RegOperand, SymbolKind,
};

use crate::immediates::is_scaled;
use crate::instructions::Extension;
use crate::registers::{REGISTERS, number_of};
use crate::select::{ELF_RELOCATIONS, MACHO_RELOCATIONS};
use crate::{AArch64, conventions, frame};

static ELF: Syntax = Syntax {
    comment: "//",
    integers: [".byte", ".hword", ".word", ".xword"],
    relocations: ELF_RELOCATIONS,
    function_align_log2: (2, 2),
    has_dwarf_unwinding: true,
    has_stack_note: true,
    ..Syntax::ELF
};

static MACH_O: Syntax = Syntax {
    comment: ";",
    relocations: MACHO_RELOCATIONS,
    relocates_by_symbol: true,
    distance_to_pointer: Some("@GOT-."),
    filler: Some("brk #1"),
    function_align_log2: (2, 2),
    ..Syntax::MACH_O
};

fn physical(reg: Option<&RegOperand>) -> Result<PhysReg, String> {
    Ok(reg.and_then(RegOperand::phys).ok_or("a register is still virtual")?)
}

fn register(out: &mut Writer, reg: PhysReg, bytes: u8) {
    out.push(&REGISTERS.name(reg.with_bytes(bytes)));
}

/// What stands between an address's brackets.
fn terms(out: &mut Writer, address: &Address) -> Written {
    register(out, physical(address.base_reg())?, 8);
    if let Some(symbol) = &address.symbol {
        out.push(", ");
        out.symbol(symbol, address.offset);
    } else if address.index.is_some() {
        let is_whole = address.segment == Extension::None as u8;
        out.push(", ");
        register(out, physical(address.index.as_ref())?, if is_whole { 8 } else { 4 });
        if !is_whole || address.scale > 1 {
            out.push([", lsl", ", uxtw", ", sxtw"][usize::from(address.segment)]);
        }
        if address.scale > 1 {
            write!(out, " #{}", address.scale.ilog2());
        }
    } else if address.offset != 0 {
        write!(out, ", #{}", address.offset);
    }
    Ok(())
}

fn address(out: &mut Writer, address: &Address, desc: &OperandDesc, modifier: &str) -> Written {
    match modifier {
        "u" if address.symbol.is_some() || is_scaled(address.offset, desc.memory_bytes.unwrap_or(1)) => {}
        "u" => out.push("u"),
        "sum" => {
            register(out, physical(address.base_reg())?, 8);
            write!(out, ", #{}", address.offset);
        }
        _ => {
            out.push("[");
            terms(out, address)?;
            out.push("]");
        }
    }
    Ok(())
}

fn immediate(out: &mut Writer, value: i64, desc: &OperandDesc, modifier: &str) {
    match (modifier, desc.class) {
        (_, Some(class)) if value == 0 => out.push(if class.bytes == 8 { "xzr" } else { "wzr" }),
        ("float", _) => write!(out, "#{:?}", crate::instructions::float_of_code(value as u8)),
        ("bare", _) => out.number(value),
        ("optional", _) if value == 0 => {}
        ("optional", _) => write!(out, " #{value}"),
        ("hex", _) => write!(out, "#{value:#x}"),
        ("twelve", _) if value > 0xfff => write!(out, "#{}, lsl #12", value >> 12),
        _ => write!(out, "#{value}"),
    }
}

/// An assembler takes such a name for a symbol only within an expression.
fn is_like_register(name: &str) -> bool {
    const NAMED: [&str; 11] = ["sp", "wsp", "fp", "lr", "xzr", "wzr", "nzcv", "fpcr", "ffr", "zt0", "vg"];
    let name = name.split('.').next().unwrap_or(name).to_ascii_lowercase();
    let number = name.strip_prefix(['w', 'x', 'b', 'h', 's', 'd', 'q', 'v']).and_then(|it| it.parse::<u8>().ok());
    number.is_some_and(|number| number < 32) || NAMED.contains(&&*name)
}

impl Printer for AArch64 {
    fn syntax(&self) -> &'static Syntax {
        if self.features.is_apple { &MACH_O } else { &ELF }
    }

    fn inst(
        &self,
        out: &mut Writer,
        _: &passlens_codegen::mir::MachineFunction,
        inst: &passlens_codegen::mir::Inst,
    ) -> Written {
        match crate::instructions::Arrangement::of(inst) {
            Some(arrangement) => arrangement.write(out, inst),
            None => out.template(inst),
        }
    }

    fn asm_operand(&self, out: &mut Writer, operand: &Operand, _: u8, modifier: &str) -> Written {
        crate::inline_asm::write_operand(out, operand, modifier)
    }

    fn cpu_directives(&self) -> String {
        crate::directives::architecture(self.features)
    }

    fn module_header(&self, out: &mut Writer) {
        out.push(self.cpu_directives().trim_start_matches(crate::directives::PLAIN));
        if !self.features.is_apple {
            frame::write_properties(out);
            conventions::write_variants(out);
        }
    }

    fn table_entries(&self, out: &Writer, func: &MachineFunction, table: JumpTableId) -> Option<(u64, Vec<String>)> {
        crate::passes::short_entries(out, func, table)
    }

    fn operand(&self, out: &mut Writer, operand: &Operand, desc: &OperandDesc, modifier: &str) -> Written {
        match operand {
            Operand::Reg(reg) if modifier == "v" => write!(out, "v{}", number_of(physical(Some(reg))?)),
            Operand::Reg(reg) => {
                let reg = physical(Some(reg))?;
                register(out, reg, desc.class.map_or(reg.bytes, |class| class.bytes));
            }
            Operand::Imm(value) => immediate(out, *value, desc, modifier),
            Operand::Address(at) => address(out, at, desc, modifier)?,
            Operand::Symbol(symbol) if let (SymbolKind::External(name), "name") = (&symbol.kind, modifier) => {
                out.push(name)
            }
            Operand::Symbol(symbol)
                if symbol.relocation.is_empty() && is_like_register(&out.symbol_name(&symbol.kind)) =>
            {
                out.push("(");
                out.symbol(symbol, 0);
                out.push(")");
            }
            Operand::Symbol(symbol) => out.symbol(symbol, 0),
            _ => return Err("an operand has no assembly form".into()),
        }
        Ok(())
    }
}
