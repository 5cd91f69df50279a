//! Reads machine IR. It checks only the syntax and that names exist; the verifier checks the rest.

use passlens_ir::{self as ir, GlobalId, HashMap, IdSet, Module, Origin};

use super::cursor::{Cursor, Parsed};
use crate::Target;
use crate::mir::*;

/// Blocks and registers are numbered freely, up to this.
const LARGEST_NUMBER: u32 = 1 << 20;
const OPENING: &str = "machine @";

/// The IR in a file of machine IR, on the lines where it stands. A function that has only machine IR gets a stand-in.
/// `None` if there is no machine IR.
pub fn ir_part(text: &str) -> Option<String> {
    text.lines().find(|line| line.starts_with(OPENING))?;
    let mut ir = String::new();
    let mut names = Vec::new();
    let mut is_inside = false;
    for line in text.lines() {
        if let Some((name, _)) =
            line.strip_prefix(OPENING).and_then(|rest| rest.trim_end_matches([' ', '{']).rsplit_once(' '))
        {
            names.push(name);
            is_inside = true;
        }
        ir.extend([if is_inside { "" } else { line }, "\n"]);
        is_inside &= line.trim_end() != "}";
    }
    let defined = text.lines().filter(|line| line.starts_with("define "));
    let defined: ir::HashSet<_> = defined.filter_map(|line| Some(line.split_once('@')?.1.split_once('(')?.0)).collect();
    for name in names.into_iter().filter(|name| !defined.contains(name)) {
        ir += &format!("define void @{name}() nounwind {{ unreachable }}\n");
    }
    Some(ir)
}

/// The machine functions in `text`, whose [`ir_part`] is `module`. An instruction's origin is its line.
pub fn parse(text: &str, module: &Module, target: &dyn Target) -> Parsed<Vec<MachineFunction>> {
    let machine = target.machine();
    let mut functions = Vec::new();
    let rows = machine.instruction_tables().into_iter().chain([Generic::table()]).flatten();
    let registers = machine.registers();
    let names = Names {
        opcodes: rows.map(|row| (row.name, Opcode(row))).collect(),
        physical: registers.all().map(|reg| (registers.name(reg), reg)).collect(),
        globals: module.globals().map(|(id, _)| (module.name_of(id).to_string(), id)).collect(),
        relocations: target.printer().syntax().relocations,
        registers,
    };
    let mut lines = (1..).zip(text.lines()).map(|(number, line)| Cursor::new(line, number));
    while let Some(mut header) = lines.next() {
        if header.eat(OPENING) {
            let global = names.global(&mut header)?;
            if module[global].body().is_none() {
                return Err(header.error("machine IR needs a function that the IR defines, or does not mention"));
            }
            let mut func = MachineFunction::new(global, Origin::from_line(header.line));
            func.form = header.lookup("`ssa`, `virtual` or `allocated`", Form::from_name)?;
            header.expect("{")?;
            functions.push(
                Parser { names: &names, func, classed: IdSet::default(), mentions: Vec::new() }
                    .body(header, &mut lines)?,
            );
        }
    }
    Ok(functions)
}

struct Names {
    opcodes: HashMap<&'static str, Opcode>,
    physical: HashMap<String, PhysReg>,
    globals: HashMap<String, GlobalId>,
    relocations: &'static [&'static str],
    registers: &'static RegisterFile,
}

impl Names {
    /// After the `@`.
    fn global(&self, at: &mut Cursor) -> Parsed<GlobalId> {
        let start = *at;
        let name = at.name()?;
        self.globals.get(&name).copied().ok_or_else(|| start.error(format!("the IR does not declare `@{name}`")))
    }
}

struct Parser<'a> {
    names: &'a Names,
    func: MachineFunction,
    classed: IdSet<VReg>,
    /// Registers that were named before their class was known.
    mentions: Vec<(VReg, Cursor<'a>)>,
}

fn id(at: &mut Cursor) -> Parsed<u32> {
    at.lookup("a number below 2^20", |word| word.parse().ok().filter(|&number| number < LARGEST_NUMBER))
}

/// The number in a name such as `slot.3`, if one comes next.
fn prefixed(at: &mut Cursor, prefix: &str) -> Parsed<Option<u32>> {
    at.eat(prefix).then(|| id(at)).transpose()
}

fn prefixed_list(at: &mut Cursor, prefix: &str) -> Parsed<Vec<u32>> {
    std::iter::from_fn(|| prefixed(at, prefix).transpose()).collect()
}

/// The start of a definition such as `slot.3 =`, which must have the number `next`.
fn defines(at: &mut Cursor, prefix: &str, next: usize) -> Parsed<bool> {
    if !at.eat(prefix) {
        return Ok(false);
    }
    at.lookup(&format!("{next}, since these are numbered in order"), |word| {
        word.parse().ok().filter(|&number: &usize| number == next)
    })?;
    at.expect("=").map(|()| true)
}

impl<'a> Parser<'a> {
    fn body(mut self, header: Cursor, lines: &mut impl Iterator<Item = Cursor<'a>>) -> Parsed<MachineFunction> {
        loop {
            let mut at = lines.next().ok_or_else(|| header.error("this function has no closing `}`"))?;
            if at.eat("}") {
                break;
            } else if at.is_at_end() {
                continue;
            } else if let Some(number) = prefixed(&mut at, "bb.")? {
                self.block(BlockId(number), &mut at)?;
            } else if let Some(&block) = self.func.layout.last() {
                let inst = self.inst(&mut at)?;
                self.func[block].insts.push(inst);
            } else {
                self.declaration(&mut at)?;
            }
            at.finish()?;
        }
        match self.mentions.iter().find(|(vreg, _)| !self.classed.contains(*vreg)) {
            Some((vreg, at)) => Err(at.error(format!("`%{}` is never given a class", vreg.0))),
            None => Ok(self.func),
        }
    }

    fn declaration(&mut self, at: &mut Cursor) -> Parsed<()> {
        let func = &mut self.func;
        if at.eat_word("frame") {
            self.frame(at)?;
        } else if at.eat_word("note") {
            func.notes.push((at.name()?, at.number()?));
        } else if defines(at, "slot.", func.frame.slots.len())? {
            let kind = at.lookup("`local`, `spill`, `guard` or `incoming`", SlotKind::from_name)?;
            let size = at.keyed("size")?.unwrap_or(0);
            let align = at.alignment("align")?.unwrap_or(1);
            func.frame.slots.push(Slot { kind, size, align, offset: at.keyed("offset")?.unwrap_or(0) });
        } else if defines(at, "const.", func.constants.len())? {
            let mut constant = PoolConstant { align: at.alignment("align")?.unwrap_or(1), bytes: Vec::new() };
            at.expect("bytes")?;
            while !at.is_at_end() {
                constant.bytes.push(at.lookup("a byte in hexadecimal", |word| u8::from_str_radix(word, 16).ok())?);
            }
            func.constants.push(constant);
        } else if defines(at, "table.", func.jump_tables.len())? {
            func.jump_tables.push(prefixed_list(at, "bb.")?.into_iter().map(BlockId).collect());
        } else if defines(at, "type.", func.caught_types.len() + 1)? {
            let descriptor =
                if at.eat_word("any") { None } else { Some(at.expect("@").and_then(|()| self.names.global(at))?) };
            func.caught_types.push(descriptor);
        } else {
            return Err(at.error("expected a block such as `bb.0:`, or a declaration"));
        }
        Ok(())
    }

    fn frame(&mut self, at: &mut Cursor) -> Parsed<()> {
        let frame = &mut self.func.frame;
        frame.outgoing_bytes = at.keyed::<u32>("outgoing")?.unwrap_or(0).into();
        frame.outgoing_align = at.alignment("outgoing-align")?.unwrap_or(0);
        frame.overridden_align = at.alignment("stack-align")?.unwrap_or(0);
        frame.forced_align = at.alignment("forced-align")?.unwrap_or(0);
        frame.popped_bytes = at.keyed::<u32>("pops")?.unwrap_or(0).into();
        frame.headroom = at.keyed::<u32>("headroom")?.unwrap_or(0).into();
        frame.size = at.keyed::<u32>("size")?.unwrap_or(0).into();
        frame.align = at.alignment("align")?.unwrap_or(1);
        frame.is_dynamic = at.eat_word("dynamic");
        frame.wants_frame_pointer = at.eat_word("frame-pointer");
        frame.reserves_frame_pointer = at.eat_word("reserved-frame-pointer");
        self.func.calls_returns_twice = at.eat_word("returns-twice");
        while at.eat_word("returns") {
            at.expect("$")?;
            let reg = self.physical(at)?;
            self.func.frame.returned.push(reg);
        }
        while at.eat_word("saves") {
            at.expect("$")?;
            let reg = self.physical(at)?;
            self.func.frame.saved.push(reg);
        }
        Ok(())
    }

    fn block(&mut self, id: BlockId, at: &mut Cursor) -> Parsed<()> {
        at.expect(":")?;
        let mut block = Block { is_cold: at.eat_word("cold"), ..Block::default() };
        block.align_log2 = at.alignment("align")?.map_or(0, |align| align.ilog2() as u8);
        block.address_of = at.keyed::<u16>("address-of")?.map(|number| ir::Block(number.into()));
        while !at.is_at_end() {
            block.clauses.push(if at.eat_word("catch") {
                at.expect("type.")?;
                Clause::Catch(at.number()?)
            } else if at.eat_word("filter") {
                Clause::Filter(prefixed_list(at, "type.")?)
            } else {
                at.expect("cleanup").map(|()| Clause::Cleanup)?
            });
        }
        block.name = at.rest().strip_prefix("; %").unwrap_or_default().into();
        while self.func.blocks.get(id).is_none() {
            self.func.blocks.push(Block::default());
        }
        self.func[id] = block;
        self.func.layout.push(id);
        Ok(())
    }

    fn inst(&mut self, at: &mut Cursor<'a>) -> Parsed<Inst> {
        let mut operands = Vec::new();
        while let Some(output) = self.reg(at)? {
            operands.push(Operand::Reg(output));
            if !at.eat(",") {
                at.expect("=")?;
                break;
            }
        }
        let start = *at;
        let opcode = at.lookup("an opcode of this target", |word| self.names.opcodes.get(word).copied())?;
        let outputs = opcode.operands.iter().take_while(|desc| desc.is_def()).count();
        if operands.len() != outputs {
            return Err(start.error(format!("`{}` takes {outputs} registers before the `=`", opcode.name)));
        }
        let mut has_more = !at.is_at_end() && !at.rest().starts_with("::");
        while has_more {
            operands.push(self.operand(at, opcode.0.operands.get(operands.len()))?);
            has_more = at.eat(",");
        }
        if operands.len() < opcode.operands.len() {
            return Err(start.error(format!("`{}` has {} operands", opcode.name, opcode.operands.len())));
        }
        let appended = operands.split_off(opcode.operands.len());
        let mut inst = appended.into_iter().fold(Inst::new(opcode, operands, Origin::from_line(at.line)), Inst::with);
        while at.eat("::") {
            if let Some(chance) = at.keyed("taken")? {
                inst.taken = Some(Probability(chance));
                at.expect("/65535")?;
                continue;
            }
            let kinds = [
                ("plain", MemoryAccess::PLAIN),
                ("constant", MemoryAccess::CONSTANT),
                ("ordered", MemoryAccess::ORDERED),
            ];
            let (_, kind) = at.lookup("`plain`, `constant`, `ordered` or `taken`", |word| {
                kinds.into_iter().find(|kind| kind.0 == word)
            })?;
            let address_space = at.keyed("space")?.unwrap_or(0);
            let align_log2 = at.alignment("align")?.map_or(0, |align| align.ilog2() as u8);
            inst.memory = Some(MemoryAccess { address_space, align_log2, ..kind });
        }
        Ok(inst)
    }

    fn operand(&mut self, at: &mut Cursor<'a>, desc: Option<&OperandDesc>) -> Parsed<Operand> {
        let word = at.peek_word();
        if let Some(choice) = desc.and_then(|desc| {
            desc.choices.iter().position(|&name| name == word && word.starts_with(char::is_alphabetic))
        }) {
            at.eat(word);
            return Ok(Operand::Imm(choice as i64));
        }
        let roles = [("implicit", RegFlags::IMPLICIT), ("early", RegFlags::EARLY), ("def", RegFlags::DEF)];
        let flags = roles.into_iter().filter(|(word, _)| at.eat_word(word)).map(|(_, flag)| flag).collect();
        let tied_to = at.keyed("tied")?;
        Ok(if let Some(reg) = self.reg(at)? {
            RegOperand { flags, tied_to, ..reg }.into()
        } else if let Some(symbol) = self.symbol(at)? {
            symbol.into()
        } else if let Some(number) = prefixed(at, "slot.")? {
            SlotId(number).into()
        } else if let Some(number) = prefixed(at, "bb.")? {
            BlockId(number).into()
        } else if let Some(number) = prefixed(at, "via table.")? {
            JumpTableId(number).into()
        } else if at.eat("[") {
            self.address(at)?.into()
        } else if at.eat_word("clobbers") {
            let masks = self.names.registers.masks;
            at.lookup("a set of registers", |word| masks.iter().copied().find(|mask| mask.name == word))?.into()
        } else if at.rest().starts_with('"') {
            let text = at.name()?;
            let other_dialect = at.eat_word("other-dialect");
            let operand_bytes = std::iter::from_fn(|| at.keyed("size").transpose()).collect::<Parsed<_>>()?;
            AsmText { text, other_dialect, operand_bytes }.into()
        } else {
            Operand::Imm(at.lookup("an operand", |word| word.parse().ok())?)
        })
    }

    fn physical(&self, at: &mut Cursor) -> Parsed<PhysReg> {
        // A tuple may be named like `v[4:7]`.
        let start = *at;
        let mut name = at.name()?;
        if at.eat("[") {
            name = format!("{name}[{}]", at.until(']')?);
        }
        self.names.physical.get(&name).copied().ok_or_else(|| start.error("expected a register of this target"))
    }

    fn reg(&mut self, at: &mut Cursor<'a>) -> Parsed<Option<RegOperand>> {
        if at.eat("$") {
            return self.physical(at).map(|reg| Some(RegOperand::read(reg)));
        }
        let start = *at;
        let Some(vreg) = prefixed(at, "%")?.map(VReg) else { return Ok(None) };
        let classes = self.names.registers.classes;
        while self.func.vregs.get(vreg).is_none() {
            self.func.new_vreg(classes[0]);
        }
        let mut sub = SubReg::WHOLE;
        if at.eat("[") {
            let first: u8 = at.number()?;
            at.expect(":")?;
            let width =
                at.lookup("the part's last unit", |word| word.parse::<u8>().ok()?.checked_add(1)?.checked_sub(first))?;
            at.expect("]")?;
            sub = SubReg::new(first, width);
        }
        if !at.rest().starts_with("::") && at.eat(":") {
            self.func.vregs[vreg] =
                at.lookup("a register class", |word| classes.iter().copied().find(|class| class.name == word))?;
            self.classed.insert(vreg);
        } else if !self.classed.contains(vreg) {
            self.mentions.push((vreg, start));
        }
        Ok(Some(RegOperand::part(vreg, sub)))
    }

    /// After the `[`.
    fn address(&mut self, at: &mut Cursor<'a>) -> Parsed<Address> {
        let mut address = Address::default();
        while !at.eat("]") {
            if at.eat("segment.") {
                address.segment = at.number()?;
            } else if at.eat_word("pc") {
                address.base = Base::Pc;
            } else if let Some(number) = prefixed(at, "slot.")? {
                address.base = Base::Slot(SlotId(number));
            } else if let Some(reg) = self.reg(at)? {
                if at.eat("*") {
                    address.index = Some(reg);
                    address.scale = at.number()?;
                } else {
                    address.base = Base::Reg(reg);
                }
            } else if let Some(symbol) = self.symbol(at)? {
                address.symbol = Some(symbol);
            } else {
                address.offset = at.lookup("a part of an address, or `]`", |word| word.parse().ok())?;
            }
            at.eat("+");
        }
        Ok(address)
    }

    fn symbol(&mut self, at: &mut Cursor) -> Parsed<Option<SymbolRef>> {
        let kind = if at.eat("@") {
            SymbolKind::Global(self.names.global(at)?)
        } else if at.eat("&") {
            SymbolKind::External(at.name()?.into())
        } else if let Some(number) = prefixed(at, "const.")? {
            SymbolKind::Constant(ConstantId(number))
        } else if let Some(number) = prefixed(at, "table.")? {
            SymbolKind::JumpTable(JumpTableId(number))
        } else if let Some(number) = prefixed(at, "label.")? {
            SymbolKind::Label(number)
        } else if let Some(number) = prefixed(at, "blockaddress.")? {
            at.expect("@")?;
            SymbolKind::BlockAddress(self.names.global(at)?, ir::Block(number))
        } else {
            return Ok(None);
        };
        let mut symbol = SymbolRef::new(kind);
        if at.eat("(") {
            symbol.offset = at.number()?;
            at.expect(")")?;
        }
        if at.eat("<") {
            let start = *at;
            let name = at.until('>')?;
            let known = self.names.relocations.iter().find(|&&known| known == name);
            symbol.relocation = known.ok_or_else(|| start.error("expected a relocation of this target"))?;
        }
        Ok(Some(symbol))
    }
}
