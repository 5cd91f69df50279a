//! The output, with what is needed to spell symbols, labels and instructions.

use passlens_ir::{GlobalId, Listing, Module, Name};

use super::format::{self, Format};
use super::{Printer, Syntax, Written};
use crate::System;
use crate::mir::{BlockId, Inst, Operand, Piece, SymbolKind, SymbolRef};
use crate::pipeline::Options;
use crate::target::Target;

/// In place of a relocation, these ask for one of COFF's pointers to the symbol: the loader's for what a DLL exports,
/// or one that the end of the file defines.
pub const IMPORT_POINTER: &str = "__imp_";
pub const REFERENCE_POINTER: &str = ".refptr.";

pub struct Writer<'a> {
    pub module: &'a Module,
    pub printer: &'a dyn Printer,
    pub syntax: &'static Syntax,
    pub(super) format: &'static dyn Format,
    pub(super) triple: &'a str,
    pub options: Options,
    pub other_dialect: bool,
    pub listing: Listing,
    /// Tells this function's labels from those of the others.
    pub function_number: u32,
}

impl<'a> Writer<'a> {
    pub(super) fn new(module: &'a Module, target: &'a dyn Target, options: &Options) -> Self {
        let printer = target.printer();
        let other_dialect = options.other_dialect && printer.dialect_directive(true).is_some();
        Self {
            module,
            printer,
            syntax: printer.syntax(),
            format: format::of(printer.syntax().format),
            triple: target.triple(),
            options: *options,
            other_dialect,
            listing: Listing::default(),
            function_number: 0,
        }
    }

    pub fn system(&self) -> System {
        System::of_triple(self.triple)
    }

    pub fn push(&mut self, text: &str) {
        // Most pieces are this short, and a general copy would take several times as long.
        match *text.as_bytes() {
            [] => {}
            [only] => self.listing.text.push(char::from(only & 0x7f)),
            _ => self.listing.text.push_str(text),
        }
    }

    /// In decimal.
    pub fn number(&mut self, value: i64) {
        if value < 0 {
            self.listing.text.push('-');
        }
        let mut digits = [0; 20];
        let mut rest = value.unsigned_abs();
        let mut count = 0;
        while count == 0 || rest != 0 {
            digits[count] = b'0' + (rest % 10) as u8;
            rest /= 10;
            count += 1;
        }
        digits[..count].iter().rev().for_each(|&digit| self.listing.text.push(char::from(digit & 0x7f)));
    }

    /// Lets `write!` and `writeln!` be used with no result to handle.
    pub fn write_fmt(&mut self, arguments: std::fmt::Arguments) {
        self.listing.write_fmt(arguments);
    }

    /// The global's name in the object file.
    pub fn raw_name(&self, global: GlobalId) -> Vec<u8> {
        let prefix = self.format.name_prefix(self, global).as_bytes();
        match self.module[global].name {
            // A leading 1 asks for the rest of the name exactly as it is.
            Name::Text(name) => match self.module.ctx.bytes(name) {
                [1, exact @ ..] => exact.to_vec(),
                name => self.format.decorated(self, global, [prefix, name].concat()),
            },
            _ => [prefix, format!("__unnamed_{}", global.0).as_bytes()].concat(),
        }
    }

    /// The global's name as the assembler reads it.
    pub fn name(&self, global: GlobalId) -> String {
        match String::from_utf8(self.raw_name(global)) {
            Ok(name) if needs_no_quotes(name.as_bytes()) => name,
            Ok(name) => quoted_if_needed(name.as_bytes()),
            Err(name) => quoted_if_needed(name.as_bytes()),
        }
    }

    /// A label that is private to this function, such as `.LBB0_3`.
    pub fn local_label(&self, kind: &str, number: u32) -> String {
        format!("{}{kind}{}_{number}", self.syntax.private_prefix, self.function_number)
    }

    /// A label of which a function has one, such as `.Lfunc_end0`.
    pub fn function_label(&self, kind: &str) -> String {
        format!("{}{kind}{}", self.syntax.private_prefix, self.function_number)
    }

    pub fn block_label(&self, block: BlockId) -> String {
        self.local_label("BB", block.0)
    }

    pub(super) fn push_block_label(&mut self, block: BlockId) {
        self.push(self.syntax.private_prefix);
        self.push("BB");
        self.number(self.function_number.into());
        self.push("_");
        self.number(block.0.into());
    }

    pub fn symbol_name(&self, kind: &SymbolKind) -> String {
        match *kind {
            SymbolKind::Global(global) => self.name(global),
            SymbolKind::External(ref name) => quoted_if_needed([self.syntax.global_prefix, name].concat().as_bytes()),
            SymbolKind::Constant(constant) if self.syntax.relocates_by_symbol => {
                format!("lCPI{}_{}", self.function_number, constant.0)
            }
            SymbolKind::Constant(constant) => self.local_label("CPI", constant.0),
            SymbolKind::JumpTable(table) => self.local_label("JTI", table.0),
            SymbolKind::Label(number) => self.local_label("tmp", number),
            SymbolKind::BlockAddress(function, block) => match self.module[function].body() {
                Some(body) if body.contains_block(block) => {
                    let place = body.blocks().take_while(|&other| other != block).count();
                    format!(
                        "{}address{}_{place}",
                        self.syntax.private_prefix,
                        self.module.place_of_definition(function)
                    )
                }
                // Nothing can jump to a block that was deleted, so any address that is not null will do.
                _ => self.name(function),
            },
        }
    }

    /// Writes a symbol with its relocation, and its offset plus `extra`.
    pub fn symbol(&mut self, symbol: &SymbolRef, extra: i64) {
        let name = self.symbol_name(&symbol.kind);
        let parts = match symbol.relocation {
            IMPORT_POINTER | REFERENCE_POINTER if name.starts_with('"') => ["\"", symbol.relocation, &name[1..]],
            IMPORT_POINTER | REFERENCE_POINTER => ["", symbol.relocation, &name],
            prefix if prefix.ends_with(':') => ["", prefix, &name],
            suffix => ["", &name, suffix],
        };
        self.listing.text.extend(parts);
        let offset = symbol.offset.wrapping_add(extra);
        if offset != 0 {
            write!(self, "{offset:+}");
        }
    }

    /// Writes `inst` by its row's template.
    pub fn template(&mut self, inst: &Inst) -> Written {
        if inst.opcode.template.is_empty() {
            return Err(format!("`{}` has no assembly form", inst.opcode.name));
        }
        self.push("\t");
        for piece in &inst.opcode.template {
            match piece {
                Piece::Text(text) => self.push(text),
                Piece::Operand { index, modifier } => self.template_operand(inst, *index, modifier)?,
            }
        }
        self.push("\n");
        Ok(())
    }

    pub fn template_operand(&mut self, inst: &Inst, index: usize, modifier: &str) -> Written {
        let desc = &inst.opcode.operands[index];
        match *inst.operands.get(index).ok_or_else(|| format!("`{}` lacks an operand", inst.opcode.name))? {
            Operand::Block(block) => self.push_block_label(block),
            Operand::Imm(choice) if !desc.choices.is_empty() => {
                self.push(desc.choices.get(choice as usize).ok_or("an operand is none of its choices")?);
            }
            ref operand => self.printer.operand(self, operand, desc, modifier)?,
        }
        Ok(())
    }
}

fn needs_no_quotes(name: &[u8]) -> bool {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$');
    let starts_well = name.first().is_some_and(|&first| !first.is_ascii_digit() && first != b'$') && name != b".";
    starts_well && name.iter().all(is_plain)
}

pub(super) fn quoted_if_needed(name: &[u8]) -> String {
    if needs_no_quotes(name) {
        return String::from_utf8_lossy(name).into_owned();
    }
    // Assemblers disagree on escapes in names, so the few bytes that need one are spelled out instead.
    let mut quoted = String::from('"');
    for chunk in name.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '"' | '\\' | '\0'..' ' => quoted += &format!("${:02x}", u32::from(character)),
                _ => quoted.push(character),
            }
        }
        quoted.extend(chunk.invalid().iter().map(|byte| format!("${byte:02x}")));
    }
    quoted + "\""
}
