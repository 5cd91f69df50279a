//! Prints machine IR. The registers that an opcode always reads or writes are left to its table row.

use passlens_ir::listing::{Entity, SpanKind, Wanted};
use passlens_ir::{GlobalId, IdSet, Listing, Module, Origin};

use crate::Machine;
use crate::mir::{
    Address, Base, BlockId, Clause, Inst, MachineFunction, Operand, OperandDesc, Reg, RegOperand, RegisterFile,
    SymbolKind, SymbolRef, VReg,
};

pub fn print(func: &MachineFunction, module: &Module, machine: &dyn Machine, wanted: Wanted) -> Listing {
    let mut printer = Printer::new(func, module, machine);
    printer.out.mark(Entity::Global, "", func.origin);
    printer.out.push("machine ");
    printer.global(func.global);
    writeln!(printer.out, " {} {{", func.form.name());
    printer.frame();
    printer.tables();
    func.layout.iter().for_each(|&block| printer.block(block, wanted));
    printer.out.end_blocks();
    printer.out.push("}\n");
    printer.out
}

pub struct Printer<'a> {
    pub out: Listing,
    func: &'a MachineFunction,
    module: &'a Module,
    registers: &'static RegisterFile,
    /// A register's class is printed where it is written, or where it is read if it is never written.
    defined: IdSet<VReg>,
}

impl<'a> Printer<'a> {
    pub fn new(func: &'a MachineFunction, module: &'a Module, machine: &dyn Machine) -> Self {
        let defined = func.insts().flat_map(Inst::defined_vregs).collect();
        Self { out: Listing::default(), func, module, registers: machine.registers(), defined }
    }

    fn frame(&mut self) {
        let func = self.func;
        let frame = &self.func.frame;
        let numbers = [
            ("outgoing", frame.outgoing_bytes),
            ("outgoing-align", frame.outgoing_align),
            ("stack-align", frame.overridden_align),
            ("forced-align", frame.forced_align),
            ("pops", frame.popped_bytes),
            ("headroom", frame.headroom),
            ("size", frame.size),
            ("align", if frame.size == 0 { 0 } else { frame.align }),
        ];
        let flags = [
            ("dynamic", frame.is_dynamic),
            ("frame-pointer", frame.wants_frame_pointer),
            ("reserved-frame-pointer", frame.reserves_frame_pointer),
            ("returns-twice", func.calls_returns_twice),
        ];
        let numbers = numbers.iter().filter(|(_, value)| *value != 0).map(|(name, value)| format!(" {name} {value}"));
        let flags = flags.iter().filter(|(_, is_set)| *is_set).map(|(name, _)| format!(" {name}"));
        let saved = frame.saved.iter().map(|&reg| format!(" saves ${}", self.registers.name(reg)));
        let returned = frame.returned.iter().map(|&reg| format!(" returns ${}", self.registers.name(reg)));
        let facts: String = numbers.chain(flags).chain(returned).chain(saved).collect();
        if !facts.is_empty() {
            writeln!(self.out, "  frame{facts}");
        }
        for (id, slot) in frame.slots.iter() {
            write!(self.out, "  slot.{} = {} size {} align {}", id.0, slot.kind.name(), slot.size, slot.align);
            if slot.offset != 0 {
                write!(self.out, " offset {}", slot.offset);
            }
            self.out.push("\n");
        }
        func.notes.iter().for_each(|(name, value)| writeln!(self.out, "  note {name} {value}"));
    }

    fn tables(&mut self) {
        for (id, constant) in self.func.constants.iter() {
            write!(self.out, "  const.{} = align {} bytes", id.0, constant.align);
            constant.bytes.iter().for_each(|byte| write!(self.out, " {byte:02x}"));
            self.out.push("\n");
        }
        for (id, blocks) in self.func.jump_tables.iter() {
            write!(self.out, "  table.{} =", id.0);
            blocks.iter().for_each(|block| write!(self.out, " bb.{}", block.0));
            self.out.push("\n");
        }
        for (number, descriptor) in (1..).zip(&self.func.caught_types) {
            write!(self.out, "  type.{number} = ");
            match descriptor {
                Some(global) => self.global(*global),
                None => self.out.push("any"),
            }
            self.out.push("\n");
        }
    }

    fn block(&mut self, id: BlockId, wanted: Wanted) {
        let block = &self.func[id];
        self.out.start_block(self.func.block_shown(id));
        self.out.mark(Entity::Label(id.0), "", Origin::NONE);
        write!(self.out, "bb.{}:", id.0);
        if block.is_cold {
            self.out.push(" cold");
        }
        if block.align_log2 != 0 {
            write!(self.out, " align {}", 1u64 << block.align_log2);
        }
        block.address_of.iter().for_each(|source| write!(self.out, " address-of {}", source.0));
        for clause in &block.clauses {
            match clause {
                Clause::Cleanup => self.out.push(" cleanup"),
                Clause::Catch(id) => write!(self.out, " catch type.{id}"),
                Clause::Filter(ids) => {
                    self.out.push(" filter");
                    ids.iter().for_each(|id| write!(self.out, " type.{id}"));
                }
            }
        }
        if !block.name.is_empty() {
            write!(self.out, "  ; %{}", block.name.escape_debug());
        }
        self.out.push("\n");
        for inst in block.insts.iter().filter(|inst| wanted(inst.origin)) {
            self.out.mark(inst.entity(), inst.opcode.name, inst.origin);
            self.out.push("  ");
            self.inst(inst);
            self.out.push("\n");
        }
    }

    pub fn inst(&mut self, inst: &Inst) {
        let row = &inst.opcode;
        let outputs = inst.operands.iter().zip(&row.operands).take_while(|(_, desc)| desc.is_def()).count();
        let implied = row.operands.len()..row.operands.len() + row.implicit_defs.len() + row.implicit_uses.len();
        for (position, operand) in inst.operands[..outputs].iter().enumerate() {
            self.operand(operand, row.operands.get(position));
            self.out.push(if position + 1 == outputs { " = " } else { ", " });
        }
        self.out.push_span(row.name, SpanKind::Operation);
        let shown = (outputs..inst.operands.len()).filter(|position| !implied.contains(position));
        for (count, position) in shown.enumerate() {
            self.out.push(if count == 0 { " " } else { ", " });
            self.operand(&inst.operands[position], row.operands.get(position));
        }
        if let Some(memory) = inst.memory {
            let kind = if memory.is_ordered {
                "ordered"
            } else if memory.is_constant {
                "constant"
            } else {
                "plain"
            };
            write!(self.out, " :: {kind}");
            if memory.address_space != 0 {
                write!(self.out, " space {}", memory.address_space);
            }
            if memory.align_log2 != 0 {
                write!(self.out, " align {}", 1u64 << memory.align_log2);
            }
        }
        inst.taken.iter().for_each(|chance| write!(self.out, " :: taken {}/65535", chance.0));
    }

    /// An operand past those that the row describes has no `desc`, and spells out its role.
    pub fn operand(&mut self, operand: &Operand, desc: Option<&OperandDesc>) {
        match operand {
            Operand::Reg(reg) => {
                if desc.is_none() {
                    self.role(reg);
                }
                self.reg(reg);
            }
            &Operand::Imm(value) => match desc.and_then(|desc| desc.choices.get(usize::try_from(value).ok()?)) {
                Some(choice) if choice.starts_with(char::is_alphabetic) && choice.chars().all(super::is_word) => {
                    self.out.push(choice);
                }
                _ => write!(self.out, "{value}"),
            },
            Operand::Address(address) => self.address(address),
            Operand::Symbol(symbol) => self.symbol(symbol),
            Operand::Slot(slot) => write!(self.out, "slot.{}", slot.0),
            Operand::Block(block) => write!(self.out, "bb.{}", block.0),
            Operand::JumpTable(table) => write!(self.out, "via table.{}", table.0),
            Operand::Clobbers(mask) => write!(self.out, "clobbers {}", mask.name),
            Operand::Text(asm) => {
                self.quoted(asm.text.as_bytes());
                if asm.other_dialect {
                    self.out.push(" other-dialect");
                }
                asm.operand_bytes.iter().for_each(|bytes| write!(self.out, " size {bytes}"));
            }
        }
    }

    fn role(&mut self, reg: &RegOperand) {
        let words = [(reg.is_implicit(), "implicit "), (reg.is_early(), "early "), (reg.is_def(), "def ")];
        words.iter().filter(|(applies, _)| *applies).for_each(|(_, word)| self.out.push(word));
        reg.tied_to.iter().for_each(|def| write!(self.out, "tied {def} "));
    }

    fn reg(&mut self, reg: &RegOperand) {
        match reg.reg {
            Reg::Physical(reg) => write!(self.out, "${}", self.registers.name(reg)),
            Reg::Virtual(vreg) => {
                write!(self.out, "%{}", vreg.0);
                if !reg.sub.is_whole() {
                    write!(self.out, "[{}:{}]", reg.sub.offset, reg.sub.offset + reg.sub.width - 1);
                }
                if reg.is_def() || !self.defined.contains(vreg) {
                    write!(self.out, ":{}", self.func.vregs[vreg].name);
                }
            }
        }
    }

    fn address(&mut self, address: &Address) {
        self.out.push("[");
        if address.segment != 0 {
            write!(self.out, "segment.{}", address.segment);
        }
        if address.base != Base::None {
            self.plus();
        }
        match &address.base {
            Base::None => {}
            Base::Reg(reg) => self.reg(reg),
            Base::Slot(slot) => write!(self.out, "slot.{}", slot.0),
            Base::Pc => self.out.push("pc"),
        }
        if let Some(index) = &address.index {
            self.plus();
            self.reg(index);
            write!(self.out, " * {}", address.scale);
        }
        if let Some(symbol) = &address.symbol {
            self.plus();
            self.symbol(symbol);
        }
        if address.offset != 0 {
            self.plus();
            write!(self.out, "{}", address.offset);
        }
        self.out.push("]");
    }

    fn plus(&mut self) {
        if !self.out.text.ends_with('[') {
            self.out.push(" + ");
        }
    }

    fn symbol(&mut self, symbol: &SymbolRef) {
        match &symbol.kind {
            SymbolKind::Global(global) => self.global(*global),
            SymbolKind::External(name) => {
                self.out.push("&");
                self.name(name.as_bytes());
            }
            SymbolKind::Constant(constant) => write!(self.out, "const.{}", constant.0),
            SymbolKind::JumpTable(table) => write!(self.out, "table.{}", table.0),
            SymbolKind::Label(number) => write!(self.out, "label.{number}"),
            SymbolKind::BlockAddress(function, block) => {
                write!(self.out, "blockaddress.{} ", block.0);
                self.global(*function);
            }
        }
        if symbol.offset != 0 {
            write!(self.out, "({})", symbol.offset);
        }
        if !symbol.relocation.is_empty() {
            write!(self.out, "<{}>", symbol.relocation);
        }
    }

    fn global(&mut self, global: GlobalId) {
        self.out.push("@");
        self.name(self.module.name_of(global).as_bytes());
    }

    fn name(&mut self, name: &[u8]) {
        if name.iter().all(|&byte| super::is_word(byte.into())) {
            self.out.push(&String::from_utf8_lossy(name));
        } else {
            self.quoted(name);
        }
    }

    fn quoted(&mut self, text: &[u8]) {
        self.out.push("\"");
        for &byte in text {
            match byte {
                b' '..=b'~' if !matches!(byte, b'"' | b'\\') => self.out.text.push(byte.into()),
                _ => write!(self.out, "\\{byte:02X}"),
            }
        }
        self.out.push("\"");
    }
}
