//! The DAG as text: one node a line, as in `t5: i32,ch = load t0, t2`, with constants and symbols written in place.

use passlens_ir::listing::{BlockShown, Entity, OperandShown, SpanKind, Wanted};
use passlens_ir::{HashSet, Listing, Module, Origin};

use super::selection::Selected;
use super::{Dag, Data, Graph, Memory, Node, NodeId, Op, Val};
use crate::mir::{
    BlockId, Inst, MachineFunction, Operand, PhysReg, Reg, RegOperand, RegisterFile, SymbolKind, SymbolRef, VReg,
};

pub(super) struct Printer<'a> {
    pub dag: &'a Dag,
    pub block: BlockId,
    pub module: &'a Module,
    pub registers: &'a RegisterFile,
    pub wanted: Wanted<'a>,
}

fn joined(items: impl IntoIterator<Item = String>, separator: &str) -> String {
    items.into_iter().collect::<Vec<_>>().join(separator)
}

fn block_name(block: BlockId) -> String {
    format!("bb.{}", block.0)
}

impl Printer<'_> {
    /// The block's label, and the registers that have their values on entry.
    pub fn opening(&self, func: &MachineFunction, live_ins: &[(PhysReg, VReg)], out: &mut Listing) {
        let label = match func[self.block].name.as_str() {
            "" => block_name(self.block) + ":",
            name => format!("{}:  ; {}", block_name(self.block), name.escape_debug()),
        };
        out.start_block(BlockShown { id: self.block.0, name: label.replace(":  ;", ""), successors: Vec::new() });
        let origin = if self.block == func.entry() { func.origin } else { Origin::NONE };
        out.mark(Entity::Label(self.block.0), "", origin);
        writeln!(out, "{label}");
        for (reg, vreg) in live_ins.iter().filter(|_| self.block == func.entry()) {
            writeln!(out, "  ; %{} = ${}", vreg.0, self.registers.name(*reg));
        }
        for phi in func[self.block].phis().filter(|phi| (self.wanted)(phi.origin)) {
            let number = |reg: Option<VReg>| reg.map_or(0, |reg| reg.0);
            let incoming = phi.incoming().map(|(reg, from)| format!("[%{}, bb.{}]", number(reg.vreg()), from.0));
            let result = number(phi.defined_vregs().next());
            out.mark(Entity::Inst(result), "", phi.origin);
            writeln!(out, "  ; %{result} = phi {}", joined(incoming, ", "));
        }
        // A pad is in its block from the start, and has no node.
        let first = func[self.block].insts.iter().find(|inst| !inst.is_phi());
        if let Some(pad) = first.filter(|pad| func[self.block].is_landing_pad() && (self.wanted)(pad.origin)) {
            out.mark(Entity::None, pad.opcode.name, pad.origin);
            writeln!(out, "  ; {}", pad.opcode.name);
        }
    }

    pub fn nodes(&self, graph: &Graph, out: &mut Listing) {
        let mut order = Vec::new();
        self.dag.put_in_order(&mut graph.nodes(), &mut order);
        for id in order {
            let node = self.dag.node(id);
            let inline = node.operands.iter().filter(|used| is_inline(self.dag.op(**used)));
            let merged = |origin, used: &Val| self.module.ctx.merge_origins(origin, self.dag.source(*used).origin);
            let origin = inline.clone().fold(self.dag.source(id).origin, merged);
            inline.for_each(|&used| self.crowded_out(used, origin, out));
            if !is_inline(node.op) && (self.wanted)(origin) {
                self.note_operands(out, node.operands.iter().copied().filter(|used| !is_inline(self.dag.op(*used))));
                let opcode = if node.op == Op::Machine { node.opcode().name } else { "" };
                out.mark(self.entity(id), opcode, origin);
                let operands = node.operands.iter().map(|&operand| self.operand(operand));
                self.line(out, id, &self.operation(node), operands.collect());
            }
        }
    }

    /// An origin holds only so many lines. An operand whose lines its user has no room for gets a line of its own.
    fn crowded_out(&self, operand: Val, user: Origin, out: &mut Listing) {
        let (ctx, origin) = (&self.module.ctx, self.dag.source(operand).origin);
        if ctx.origin_lines(origin).iter().any(|line| !ctx.origin_lines(user).contains(line)) && (self.wanted)(origin) {
            out.mark(Entity::None, "", origin);
            writeln!(out, "  ; {}", self.operand(operand));
        }
    }

    /// After selection: each node by the instructions that it became, which still name values rather than registers.
    pub fn selected(&self, runs: &[Selected], out: &mut Listing) {
        let mut printed: HashSet<_> = runs.iter().map(|run| run.node).collect();
        for run in runs {
            for &(input, _) in run.inputs.iter().filter(|(input, _)| printed.insert(input.node)) {
                let origin = self.dag.source(input).origin;
                if (self.wanted)(origin) {
                    out.mark(self.entity(input.node), "", origin);
                    self.line(out, input.node, &self.operation(self.dag.node(input)), Vec::new());
                }
            }
            if (self.wanted)(run.origin) || run.insts.iter().any(|inst| (self.wanted)(inst.origin)) {
                self.run(run, out);
            }
        }
    }

    fn run(&self, run: &Selected, out: &mut Listing) {
        let node = self.dag.node(run.node);
        let entity = self.entity(run.node);
        let inputs = run.inputs.iter().map(|&(input, _)| input);
        self.note_operands(out, inputs.clone());
        match run.insts {
            [] => {
                out.mark(entity, "", run.origin);
                self.line(out, run.node, &self.operation(node), inputs.map(|input| self.name_of(input)).collect());
            }
            [only] if !node.is_root() || only.is_terminator() => {
                out.mark(entity, only.opcode.name, only.origin);
                self.line(out, run.node, only.opcode.name, self.machine_operands(run, only, false));
                name_pattern(run, out);
            }
            several => {
                out.mark(entity, "", Origin::NONE);
                self.line(out, run.node, "", vec!["{".into()]);
                name_pattern(run, out);
                for inst in several {
                    let outputs = self.machine_operands(run, inst, true).join(", ");
                    out.mark(entity, inst.opcode.name, inst.origin);
                    write!(out, "    {outputs}{}", if outputs.is_empty() { "" } else { " = " });
                    operation_line(out, inst.opcode.name, self.machine_operands(run, inst, false));
                }
                out.mark(entity, "", Origin::NONE);
                writeln!(out, "  }}");
            }
        }
    }

    fn entity(&self, node: NodeId) -> Entity {
        Entity::Node(self.block.0, self.dag.number(node))
    }

    fn name_of(&self, value: Val) -> String {
        let number = self.dag.number(value.node);
        if value.index == 0 { format!("t{number}") } else { format!("t{number}:{}", value.index) }
    }

    fn note_operands(&self, out: &mut Listing, operands: impl Iterator<Item = Val>) {
        operands.for_each(|used| {
            out.note_operand(OperandShown { node: self.dag.number(used.node), is_chain: used.ty.is_chain() })
        });
    }

    fn machine_operands(&self, run: &Selected, inst: &Inst, are_outputs: bool) -> Vec<String> {
        let is_shown = |operand: &Operand| {
            let is_named = |reg: &RegOperand| !reg.is_implicit() || reg.vreg().is_some();
            operand.as_reg().map_or(!are_outputs, |reg| is_named(reg) && reg.is_def() == are_outputs)
        };
        let text = |(index, operand): (usize, &Operand)| {
            let choice = || inst.opcode.operands.get(index)?.choices.get(usize::try_from(operand.as_imm()?).ok()?);
            choice().map(ToString::to_string).or_else(|| self.machine_operand(run, operand))
        };
        inst.operands.iter().enumerate().filter(|(_, operand)| is_shown(operand)).filter_map(text).collect()
    }

    fn machine_operand(&self, run: &Selected, operand: &Operand) -> Option<String> {
        let register = |reg: &RegOperand| match reg.reg {
            Reg::Physical(reg) => format!("${}", self.registers.name(reg)),
            Reg::Virtual(vreg) => {
                let value = run.inputs.iter().chain(run.outputs).find(|&&(_, holder)| holder == vreg);
                value.map_or_else(|| format!("%{}", vreg.0), |&(value, _)| self.name_of(value))
            }
        };
        Some(match operand {
            Operand::Reg(reg) => register(reg),
            Operand::Imm(number) => number.to_string(),
            Operand::Symbol(symbol) => self.symbol(symbol),
            Operand::Slot(slot) => format!("FrameIndex<{}>", slot.0),
            Operand::Block(block) => block_name(*block),
            Operand::Address(address) => {
                let terms = [
                    address.base_reg().map(register),
                    address.base_slot().map(|slot| format!("FrameIndex<{}>", slot.0)),
                    address.index.as_ref().map(|index| format!("{} * {}", register(index), address.scale)),
                    address.symbol.as_ref().map(|symbol| self.symbol(symbol)),
                    (address.offset != 0).then(|| address.offset.to_string()),
                ];
                format!("[{}]", joined(terms.into_iter().flatten(), " + "))
            }
            _ => return None,
        })
    }

    fn line(&self, out: &mut Listing, id: NodeId, operation: &str, operands: Vec<String>) {
        let types = joined(self.dag.node(id).types.iter().map(ToString::to_string), ",");
        let types = if types.is_empty() { "ch" } else { &types };
        write!(out, "  t{}: {types} = ", self.dag.number(id));
        operation_line(out, operation, operands);
    }

    fn operand(&self, value: Val) -> String {
        let node = self.dag.node(value);
        match node.op {
            Op::Undef => format!("undef:{}", value.ty),
            Op::Symbol => self.symbol(node.symbol()),
            op if is_inline(op) => format!("{}:{}<{}>", op.name(), value.ty, self.data(node)),
            _ => self.name_of(value),
        }
    }

    fn operation(&self, node: &Node) -> String {
        match (node.op, self.data(node)) {
            (Op::Machine, _) => node.opcode().name.into(),
            (op, data) if data.is_empty() => op.name().into(),
            (op, data) => format!("{}<{data}>", op.name()),
        }
    }

    fn data(&self, node: &Node) -> String {
        let registers =
            |registers: &[_]| joined(registers.iter().map(|&reg| format!("${}", self.registers.name(reg))), " ");
        match &node.data {
            Data::None | Data::Opcode(_) | Data::MemoryOpcode(..) => String::new(),
            Data::Int(int) => int.to_string(),
            Data::Float(float) => format!("{:?}", float.to_f64()),
            Data::Bits(bytes) if node.op == Op::DynamicAlloca => format!("align {bytes}"),
            Data::Bits(bits) => format!("i{bits}"),
            Data::Symbol(symbol) => self.symbol(symbol),
            Data::Slot(slot) => slot.0.to_string(),
            Data::Reg(vreg, is_divergent) => format!("%{}{}", vreg.0, if *is_divergent { " divergent" } else { "" }),
            Data::ICmp(predicate) => predicate.name().into(),
            Data::FCmp(predicate) => predicate.name().into(),
            Data::Op(op) => op.name().into(),
            Data::Mask(mask) => {
                joined(mask.iter().map(|&lane| if lane < 0 { "u".into() } else { lane.to_string() }), ",")
            }
            Data::Spaces(from, to) => format!("{from} to {to}"),
            Data::Memory(memory) => describe_memory(node, memory),
            Data::Call(call) => {
                let callee = call.callee.as_ref().map_or("indirect".into(), |callee| self.symbol(callee));
                let pad = call.landing_pad.map_or(String::new(), |pad| format!(" unwind {}", block_name(pad)));
                format!("{}{callee}({}){pad}", if node.is_root() { "tail " } else { "" }, registers(&call.arguments))
            }
            Data::Asm(asm) => format!("{:?}", asm.text.text),
            Data::Registers(returned) => registers(returned),
            Data::Blocks(blocks) => joined(blocks.iter().copied().map(block_name), " "),
            Data::Branch(branch) => format!("{} else {}", block_name(branch.if_true), block_name(branch.if_false)),
            Data::Table(table) => format!("table {}", table.0),
        }
    }

    fn symbol(&self, symbol: &SymbolRef) -> String {
        match &symbol.kind {
            SymbolKind::Global(global) => format!("@{}", self.module.name_of(*global).escape_debug()),
            SymbolKind::External(name) => format!("@{name}"),
            SymbolKind::Constant(constant) => format!("ConstantPool<{}>", constant.0),
            SymbolKind::JumpTable(table) => format!("JumpTable<{}>", table.0),
            SymbolKind::BlockAddress(_, block) => format!("BlockAddress<{}>", block.0),
            SymbolKind::Label(label) => format!("Label<{label}>"),
        }
    }
}

/// Adds it to the line that was just written.
fn name_pattern(run: &Selected, out: &mut Listing) {
    if let Some(rule) = run.pattern {
        out.text.pop();
        writeln!(out, "  ; {}", rule.name);
    }
}

fn operation_line(out: &mut Listing, operation: &str, operands: Vec<String>) {
    out.push_span(operation, SpanKind::Operation);
    let space = if operation.is_empty() || operands.is_empty() { "" } else { " " };
    writeln!(out, "{space}{}", operands.join(", "));
}

fn is_inline(op: Op) -> bool {
    op.is_leaf() && !matches!(op, Op::EntryToken | Op::CopyFromReg)
}

fn describe_memory(node: &Node, memory: &Memory) -> String {
    let is_extending = node.op == Op::Load && node.ty() != memory.ty;
    let words = [
        memory.is_volatile.then(|| "volatile".into()),
        memory.access.rmw.map(|op| op.name().into()),
        memory.is_atomic().then(|| memory.access.ordering.name().into()),
        is_extending.then(|| memory.extension.name().into()),
        (node.op != Op::Fence).then(|| format!("{} align {}", memory.ty, memory.align().bytes())),
        (memory.space != 0).then(|| format!("addrspace {}", memory.space)),
    ];
    joined(words.into_iter().flatten(), " ")
}
