//! The DAG as text: one node a line, as in `t5: i32,ch = load t0, t2`, with constants and symbols written in place.

use passlens_ir::{IdSet, Listing, Module};

use super::select::Selected;
use super::{Dag, Data, Memory, Node, NodeId, Op, Val};
use crate::mir::{BlockId, Inst, Operand, Reg, RegOperand, RegisterFile, SymbolKind, SymbolRef};

pub(super) struct Printer<'a> {
    pub dag: &'a Dag,
    pub module: &'a Module,
    pub registers: &'a RegisterFile,
}

fn joined(items: impl IntoIterator<Item = String>, separator: &str) -> String {
    items.into_iter().collect::<Vec<_>>().join(separator)
}

fn block_name(block: BlockId) -> String {
    format!("bb.{}", block.0)
}

impl Printer<'_> {
    pub fn nodes(&self, out: &mut Listing) {
        for id in self.dag.in_order() {
            let node = self.dag.node(id);
            if !is_inline(node.op) {
                let operands = node.operands.iter().map(|&operand| self.operand(operand));
                self.line(out, id, &self.operation(&node), operands.collect());
            }
        }
    }

    /// After selection: each node by the instructions that it became, which still name values rather than registers.
    pub fn selected(&self, runs: &[Selected], out: &mut Listing) {
        let mut printed: IdSet<_> = runs.iter().map(|run| run.node).collect();
        for run in runs {
            for &(input, _) in run.inputs.iter().filter(|(input, _)| printed.insert(input.node)) {
                self.line(out, input.node, &self.operation(&self.dag.node(input)), Vec::new());
            }
            let operands = |inst: &Inst, are_outputs: bool| {
                let is_wanted = |operand: &&Operand| {
                    operand.as_reg().map_or(!are_outputs, |reg| !reg.is_implicit() && reg.is_def() == are_outputs)
                };
                let text = |(index, operand): (usize, &Operand)| {
                    let choice =
                        || inst.opcode.operands.get(index)?.choices.get(usize::try_from(operand.as_imm()?).ok()?);
                    choice().map(ToString::to_string).or_else(|| self.machine_operand(run, operand))
                };
                inst.operands
                    .iter()
                    .enumerate()
                    .filter(|(_, operand)| is_wanted(operand))
                    .filter_map(text)
                    .collect::<Vec<_>>()
            };
            match run.insts.as_slice() {
                [] => self.line(
                    out,
                    run.node,
                    &self.operation(&self.dag.node(run.node)),
                    run.inputs.iter().map(|&(input, _)| name_of(input)).collect(),
                ),
                [only] if !self.dag.node(run.node).is_root() || only.is_terminator() => {
                    self.line(out, run.node, only.opcode.name, operands(only, false))
                }
                several => {
                    self.line(out, run.node, "{", Vec::new());
                    for inst in several {
                        let outputs = Some(operands(inst, true).join(", ") + " = ").filter(|text| text != " = ");
                        let text = format!(
                            "{}{} {}",
                            outputs.unwrap_or_default(),
                            inst.opcode.name,
                            operands(inst, false).join(", ")
                        );
                        out.mark(inst.origin);
                        writeln!(out, "    {}", text.trim_end());
                    }
                    writeln!(out, "  }}");
                }
            }
        }
    }

    fn machine_operand(&self, run: &Selected, operand: &Operand) -> Option<String> {
        let register = |reg: &RegOperand| match reg.reg {
            Reg::Physical(reg) => format!("${}", self.registers.name(reg)),
            Reg::Virtual(vreg) => {
                let value = run.inputs.iter().chain(&run.outputs).find(|&&(_, holder)| holder == vreg);
                value.map_or_else(|| format!("%{}", vreg.0), |&(value, _)| name_of(value))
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
        out.mark(self.dag.source(id).origin);
        writeln!(out, "  t{}: {types} = {}", id.0, format!("{operation} {}", operands.join(", ")).trim_end());
    }

    fn operand(&self, value: Val) -> String {
        let node = self.dag.node(value);
        match node.op {
            Op::Undef => format!("undef:{}", value.ty),
            Op::Symbol => self.symbol(node.symbol()),
            op if is_inline(op) => format!("{}:{}<{}>", op.name(), value.ty, self.data(&node)),
            _ => name_of(value),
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

fn is_inline(op: Op) -> bool {
    op.is_leaf() && !matches!(op, Op::EntryToken | Op::CopyFromReg)
}

fn name_of(value: Val) -> String {
    if value.index == 0 { format!("t{}", value.node.0) } else { format!("t{}:{}", value.node.0, value.index) }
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
