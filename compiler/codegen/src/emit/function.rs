//! One function's assembly, with its constant pool and jump tables.

use passlens_ir::listing::{Entity, Subject};
use passlens_ir::{Diagnostic, IdSet, Listing, Origin};

use super::exceptions::CallSite;
use super::{Writer, Written};
use crate::funclets::DESCRIBED_NOTE;
use crate::mir::{BlockId, Generic, Inst, MachineFunction, Operand, Properties, SymbolKind};
use crate::pipeline::Context;

/// A little under the average, with labels and directives.
const BYTES_PER_INST: usize = 24;
const COMMENT_COLUMN: usize = 40;

pub fn function_assembly(func: &MachineFunction, cx: &Context, listing: Listing) -> Result<Listing, Diagnostic> {
    let mut out = Writer { listing, ..Writer::new(cx.module, cx.target, cx.options) };
    out.function_number = cx.module.place_of_definition(func.global);
    let fail = |cause| cx.error(Origin::NONE, cause);
    let has_cfi = out.syntax.has_dwarf_unwinding && cx.needs_unwind_info();
    let has_handlers = (has_cfi || out.syntax.has_handler_data) && out.needs_exception_table(func);
    out.push("\n");
    out.function_start(func, cx).map_err(fail)?;
    out.printer.function_opening(&mut out);
    if has_cfi {
        out.push("\t.cfi_startproc\n");
    }
    if has_handlers {
        out.name_exception_table(func);
    }
    let sites = match func.note(DESCRIBED_NOTE) {
        None => out.blocks(func, cx)?,
        Some(_) => out.blocks_for_windows(func, cx).map(|()| Vec::new())?,
    };
    let end = out.function_label("func_end");
    writeln!(out, "{end}:");
    out.format.end_function(&mut out, func.global, &end);
    if has_cfi {
        out.printer.unwinding_closing(&mut out, func);
        out.push("\t.cfi_endproc\n");
    }
    out.printer.function_footer(&mut out, func).map_err(fail)?;
    if out.syntax.has_tables_in_rodata {
        out.tables(func);
    }
    if has_handlers {
        out.exception_table(func, &sites);
    }
    out.printer.function_closing(&mut out);
    Ok(out.listing)
}

fn may_end_at_label(func: &MachineFunction) -> bool {
    let may_be_empty = |inst: &Inst| inst.has(Properties::META) || inst.is(Generic::InlineAsm);
    func.layout.last().is_none_or(|&last| func[last].insts.iter().all(may_be_empty))
}

impl Writer<'_> {
    fn function_start(&mut self, func: &MachineFunction, cx: &Context) -> Written {
        let global = &self.module[func.global];
        let function = self.module.function(func.global);
        let (least, preferred) = self.syntax.function_align_log2;
        let usual = if cx.optimizes_for_size() { least } else { preferred };
        self.format.begin_function(self, func.global)?;
        self.align(global.align.map_or(0, |align| align.log2()).max(usual.into()));
        function.prefix.into_iter().try_for_each(|data| self.format.function_prefix(self, func.global, data))?;
        self.printer.function_header(self, func);
        self.mark_global(func.global);
        let name = self.name(func.global);
        writeln!(self, "{name}:");
        // A block whose address is taken needs its label even if it was found to be unreachable.
        let body = self.module.body(func.global);
        let placed = func.layout.iter().filter_map(|&block| func[block].address_of);
        let placed: IdSet<_> = placed.collect();
        for block in body.blocks().filter(|&block| body.is_address_taken(block) && !placed.contains(block)) {
            self.label(&SymbolKind::BlockAddress(func.global, block));
        }
        function.prologue.into_iter().try_for_each(|data| self.constant(data, 0))
    }

    pub fn label(&mut self, symbol: &SymbolKind) {
        let name = self.symbol_name(symbol);
        writeln!(self, "{name}:");
    }

    /// The blocks that need a label. It makes room for the text too.
    pub(super) fn jump_targets(&mut self, func: &MachineFunction) -> IdSet<BlockId> {
        let mut targets = IdSet::default();
        let mut count = 0;
        func.insts().filter(|inst| !inst.has(Properties::META)).for_each(|inst| {
            count += 1;
            if inst.operands.iter().any(|operand| matches!(operand, Operand::Block(_) | Operand::JumpTable(_))) {
                func.destinations(inst).for_each(|to| _ = targets.insert(to));
            }
        });
        self.listing.text.reserve(BYTES_PER_INST * count);
        targets
    }

    pub(super) fn blocks(&mut self, func: &MachineFunction, cx: &Context) -> Result<Vec<CallSite>, Diagnostic> {
        let targets = self.jump_targets(func);
        let mut sites = Vec::new();
        for &block in &func.layout {
            self.block_start(func, block, targets.contains(block));
            for (position, inst) in func[block].insts.iter().enumerate() {
                let site = self.call_site(inst, &mut sites);
                self.inst(func, block, position).map_err(|cause| cx.error(inst.origin, cause))?;
                site.into_iter().for_each(|end| writeln!(self, "{end}:"));
            }
        }
        if let Some(filler) = self.syntax.filler.filter(|_| may_end_at_label(func)) {
            writeln!(self, "\t{filler}");
        }
        self.listing.end_blocks();
        Ok(sites)
    }

    pub(super) fn block_start(&mut self, func: &MachineFunction, id: BlockId, is_target: bool) {
        let block = &func[id];
        self.align(block.align_log2.into());
        self.listing.start_block(func.block_shown(id));
        if let Some(source) = block.address_of {
            self.label(&SymbolKind::BlockAddress(func.global, source));
        }
        if is_target {
            self.listing.mark(Entity::Label(id.0), "", Origin::NONE);
            let start = self.listing.text.len();
            self.push_block_label(id);
            self.push(":");
            if !block.name.is_empty() {
                let padding = " ".repeat(COMMENT_COLUMN.saturating_sub(self.listing.text.len() - start).max(1));
                let comment = self.syntax.comment;
                write!(self, "{padding}{comment} %{}", block.name.escape_debug());
            }
            self.push("\n");
        }
    }

    pub(super) fn inst(&mut self, func: &MachineFunction, block: BlockId, position: usize) -> Written {
        let inst = &func[block].insts[position];
        match (Generic::of(inst.opcode), inst.operands.first()) {
            (Some(Generic::Directive), Some(Operand::Text(asm))) => {
                ["\t", &asm.text, "\n"].iter().for_each(|piece| self.push(piece));
            }
            (Some(Generic::Label), Some(&Operand::Imm(number))) => self.label(&SymbolKind::Label(number as u32)),
            (Some(Generic::InlineAsm | Generic::InlineAsmBranch), Some(Operand::Text(asm))) => {
                self.inline_asm(inst, asm, &format!("{}0{}0{position}", self.function_number, block.0))?;
            }
            _ if inst.has(Properties::META) && inst.opcode.template.is_empty() => {}
            _ => {
                let start = self.listing.text.len();
                self.printer.inst(self, func, inst)?;
                let subject = Subject { entity: inst.entity(), opcode: inst.opcode.name, origin: inst.origin };
                self.listing.mark_since(start, subject);
            }
        }
        Ok(())
    }

    /// Writes the constants and jump tables that are still in use.
    fn tables(&mut self, func: &MachineFunction) {
        if func.constants.is_empty() && func.jump_tables.is_empty() {
            return;
        }
        let mut constants = IdSet::default();
        let mut tables = IdSet::default();
        for symbol in func.insts().flat_map(|inst| &inst.operands).filter_map(Operand::symbol) {
            match symbol.kind {
                SymbolKind::Constant(constant) => constants.extend([constant]),
                SymbolKind::JumpTable(table) => tables.extend([table]),
                _ => {}
            }
        }
        for id in constants.iter() {
            let constant = &func.constants[id];
            self.format.constant_section(self, constant.bytes.len() as u64, constant.align);
            self.align(constant.align.max(1).trailing_zeros());
            self.label(&SymbolKind::Constant(id));
            self.bytes(&constant.bytes);
        }
        for id in tables.iter() {
            let name = self.symbol_name(&SymbolKind::JumpTable(id));
            let distance = |&block| format!("{}-{name}", self.block_label(block));
            let (bytes, entries) = (self.printer.table_entries(self, func, id))
                .unwrap_or_else(|| (4, func.jump_tables[id].iter().map(distance).collect()));
            self.format.jump_table(self, func.global, bytes, &|out| {
                writeln!(out, "{name}:");
                entries.iter().for_each(|entry| out.integer(bytes, entry));
            });
        }
    }
}
