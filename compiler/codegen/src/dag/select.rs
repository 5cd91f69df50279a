//! Instruction selection: each node that is needed becomes a short run of machine instructions.
//!
//! A run is never taken apart, so it may pass values in flags and fixed registers. Nodes are visited users first, and
//! one is needed once a user has asked for its register: whatever all its users folded into themselves gets no code.

use std::cell::{Cell, RefCell};
use std::ops::Deref;

use passlens_ir::{HashMap, IdVec, Origin};
use passlens_opt::Rule;
use smallvec::SmallVec;

use super::node::values_from;
use super::selection::{Run, SelectedBlock, Selection};
use super::{Dag, Data, Environment, Graph, Memory, Node, NodeId, Op, Source, Val, Vt};
use crate::funclets;
use crate::mir::{
    Address, BlockId, Class, Generic, Inst, JumpTableId, MemoryAccess, Opcode, Operand, OperandDesc, PhysReg, RegFlags,
    RegOperand, SlotId, SymbolKind, SymbolRef, VReg,
};

/// An operand of [`Selector::emit`]: a machine operand, or a value that becomes whatever suits the row.
#[derive(Clone, Debug)]
pub enum Input {
    Value(Val),
    Operand(Operand),
}

impl From<Val> for Input {
    fn from(value: Val) -> Self {
        Self::Value(value)
    }
}

macro_rules! input_from_operands {
    ($($ty:ty),*) => {$(
        impl From<$ty> for Input {
            fn from(operand: $ty) -> Self {
                Self::Operand(operand.into())
            }
        }
    )*};
}

input_from_operands!(Operand, RegOperand, VReg, PhysReg, i64, Address, SymbolRef, SlotId, BlockId, JumpTableId);

/// Emits an instruction during selection: `emit!(s, Op::Add32, result, a, b)`. See [`Selector::emit`].
#[macro_export]
macro_rules! emit {
    ($selector:expr, $opcode:expr $(, $input:expr)* $(,)?) => {
        $selector.emit($opcode.into(), &mut [$($crate::dag::Input::from($input)),*])
    };
}

/// What selection knows of one node.
#[derive(Clone, Default)]
struct Facts {
    /// In the order of its block.
    position: u32,
    /// For a node with a chain result: the position of the first effect that has to wait for it.
    deadline: Option<u32>,
    is_divergent: bool,
    is_needed: Cell<bool>,
    /// A later node reads its flags.
    sets_flags: Cell<bool>,
    /// A constant has no origin of its own, and takes that of the first node that needs it in a register.
    first_user: Cell<Origin>,
    /// That of its first result.
    vreg: Cell<Option<VReg>>,
}

pub struct Selector<'a> {
    dag: &'a Dag,
    pub env: Environment<'a>,
    order: Vec<NodeId>,
    facts: IdVec<NodeId, Facts>,
    /// The registers of the results that are not their node's first.
    later_vregs: RefCell<HashMap<Val, VReg>>,
    current: NodeId,
    /// This block's instructions so far, run after run.
    emitted: RefCell<Vec<Inst>>,
    /// Becomes [`Selection::registers`].
    registers: RefCell<Vec<(Val, VReg)>>,
    /// The origins of the current node and of what it folded.
    origin: Cell<Origin>,
    /// The access that the next instruction with an address makes.
    access: Cell<Option<MemoryAccess>>,
    space: Cell<u32>,
    /// The row that has selected the current node.
    pub(super) pattern: Cell<Option<&'static Rule>>,
}

impl Deref for Selector<'_> {
    type Target = Dag;

    #[inline]
    fn deref(&self) -> &Dag {
        self.dag
    }
}

pub(super) fn select_all(dag: &Dag, graphs: &[Graph], env: Environment) -> Selection {
    let nodes: usize = graphs.iter().map(|graph| graph.nodes().len()).sum();
    let mut s = Selector {
        dag,
        env,
        order: Vec::new(),
        facts: IdVec::filled(dag.id_bound(), Facts::default()),
        later_vregs: RefCell::default(),
        current: Dag::ENTRY.node,
        emitted: RefCell::default(),
        registers: RefCell::new(Vec::with_capacity(2 * nodes)),
        origin: Cell::default(),
        access: Cell::default(),
        space: Cell::default(),
        pattern: Cell::default(),
    };
    let mut runs = Vec::with_capacity(nodes);
    let blocks = graphs.iter().map(|graph| s.select_block(graph, &mut runs)).collect();
    Selection { blocks, runs, registers: s.registers.into_inner() }
}

impl Selector<'_> {
    fn select_block(&mut self, graph: &Graph, runs: &mut Vec<Run>) -> SelectedBlock {
        super::schedule::put_in_order(self.dag, graph, self.env.lowering.vector_registers(), &mut self.order);
        self.study_nodes();
        self.define_exports_in_place();
        self.space.set(0);
        let first = runs.len();
        for position in (0..self.order.len()).rev() {
            self.current = self.order[position];
            if self.has_effects(self.current) || self.facts[self.current].is_needed.get() {
                runs.push(self.select_current());
            }
        }
        runs[first..].reverse();
        let emitted = self.emitted.get_mut();
        // Later stages add a few copies to most blocks.
        let mut insts = Vec::with_capacity(emitted.len() + 1);
        for run in &runs[first..] {
            // One instruction is the usual case, and far quicker to move by itself.
            match run.inst_count {
                1 => insts.extend(emitted.pop()),
                count => insts.extend(emitted.drain(emitted.len() - count as usize..)),
            }
        }
        SelectedBlock { insts, runs: first..runs.len() }
    }

    fn study_nodes(&mut self) {
        let dag = self.dag;
        let mut has_divergence = false;
        for (position, &id) in (0..).zip(&self.order) {
            let node = dag.node(id);
            let is_divergent = |used: &Val| !used.ty.is_chain() && self.facts[used.node].is_divergent;
            let is_divergent = self.env.lowering.divergence(node).unwrap_or_else(|| {
                matches!(node.data, Data::Reg(_, true)) || has_divergence && node.operands.iter().any(is_divergent)
            });
            has_divergence |= is_divergent;
            let facts = &mut self.facts[id];
            facts.position = position;
            facts.is_divergent = is_divergent;
        }
        for &id in self.order.iter().rev() {
            let facts = &self.facts[id];
            let Some(deadline) = (if dag.has_effects(id) { Some(facts.position) } else { facts.deadline }) else {
                continue;
            };
            for chain in dag.node(id).operands.iter().filter(|used| used.ty.is_chain()) {
                let earlier = &mut self.facts[chain.node].deadline;
                *earlier = Some(earlier.map_or(deadline, |known| known.min(deadline)));
            }
        }
    }

    /// Lets a value that other blocks use be computed straight into the register that they know it by.
    fn define_exports_in_place(&self) {
        for node in self.order.iter().map(|&id| self.node(id)).filter(|node| node.op == Op::CopyToReg) {
            let value = self.holder(node.operands[0]);
            let class = self.env.func().vregs[node.vreg()];
            if self.op(value) != Op::CopyFromReg && class == self.class_of(value) && !self.is_wanted(value) {
                self.set_vreg(value, node.vreg());
            }
        }
    }

    fn select_current(&self) -> Run {
        let id = self.current;
        let node = self.node(id);
        let first_inst = self.emitted.borrow().len();
        let first_input = self.registers.borrow().len();
        self.origin.set(self.env.module.ctx.merge_origins(self.source(id).origin, self.facts[id].first_user.get()));
        self.access.set(None);
        if let Data::Memory(memory) | Data::MemoryOpcode(_, memory) = &node.data {
            self.set_memory(memory);
        }
        if self.env.lowering.select(self, id, node).or_else(|| self.select_shared(id, node)).is_none() {
            let on = if node.ty().is_chain() { node.input_type() } else { node.ty() };
            self.fail(format!("the target has no instruction for `{}` on {on}", node.op.name()));
        }
        let registers = &mut *self.registers.borrow_mut();
        if node.op != Op::CallStart {
            self.absorb_folded(node, &registers[first_input..]);
        }
        let insts = &mut self.emitted.borrow_mut()[first_inst..];
        insts.iter_mut().for_each(|inst| inst.origin = self.origin());
        let first_output = registers.len();
        for (index, &ty) in (0..).zip(&node.types).filter(|(_, ty)| !ty.is_chain()) {
            let result = Val { node: id, index, ty };
            if let Some(vreg) = self.vreg_of(result) {
                registers.push((result, vreg));
            }
        }
        Run {
            node: id,
            origin: self.origin(),
            inst_count: insts.len() as u32,
            pattern: self.pattern.take(),
            registers: [first_input, first_output, registers.len()].map(|position| position as u32),
        }
    }

    /// The nodes that need nothing from the target, unless it has its own ideas about them.
    fn select_shared(&self, id: NodeId, node: &Node) -> Option<()> {
        match node.op {
            Op::CallStart => {}
            Op::Undef => emit!(self, Generic::ImplicitDef, self.result(id, 0)),
            Op::Freeze | Op::Pin => {
                // A plain copy of an undefined register could be made afresh for each use.
                let result = self.result(id, 0);
                let thawed = self.temporary(self.class_of(result));
                self.copy(thawed, node.inputs()[0]);
                let opcode = if node.op == Op::Pin { Generic::Pin } else { Generic::Freeze };
                self.push(Inst::new(opcode, [self.def(result).into(), thawed.into()], self.origin()));
            }
            Op::CopyToReg => {
                let source = self.reg(node.operands[0]);
                if source != node.vreg() {
                    self.push(Inst::copy(node.vreg(), source, self.origin()));
                }
            }
            Op::Machine => self.emit_node(node.opcode(), id, node),
            Op::InlineAsm => self.select_inline_asm(id, node, node.asm())?,
            Op::LifetimeStart => emit!(self, Generic::LifetimeStart, self.node(node.operands[1]).slot()),
            Op::LifetimeEnd => emit!(self, Generic::LifetimeEnd, self.node(node.operands[1]).slot()),
            Op::CatchSwitch | Op::CatchRet | Op::CleanupRet => self.push(funclets::exit_for(node, self.origin())),
            Op::Unreachable => emit!(self, Generic::Unreachable),
            _ => return None,
        }
        Some(())
    }

    /// Whether a comparison of `value` must raise an exception for a quiet NaN too.
    pub fn signals_on_nan(&self, value: Val) -> bool {
        self.node_if(value, Op::Pin).is_some_and(|pin| pin.bits() != 0)
    }

    pub fn fail(&self, message: impl Into<String>) {
        self.env.report(Source { origin: self.origin(), ..Source::default() }, message.into());
    }

    pub fn origin(&self) -> Origin {
        self.origin.get()
    }

    /// Records that the current instructions also do the work of `value`'s node.
    pub fn absorb(&self, value: Val) {
        self.origin.set(self.env.module.ctx.merge_origins(self.origin(), self.source(value).origin));
    }

    /// The nodes between the current one and the registers that it reads get no code for its sake: it does their work.
    fn absorb_folded(&self, node: &Node, inputs: &[(Val, VReg)]) {
        const MAX_FOLDED: usize = 24;
        let mut work = values_from(&node.operands);
        for _ in 0..MAX_FOLDED {
            let Some(value) = work.pop() else { break };
            let is_read = || inputs.iter().any(|(input, _)| input.node == value.node);
            if !(value.ty.is_chain() || is_read() || self.are_flags_used(value.node)) {
                self.absorb(value);
                self.node(value).operands.iter().for_each(|&operand| work.push(operand));
            }
        }
    }

    /// Whether `id` is the node that is being selected.
    pub fn is_selecting(&self, id: impl Into<NodeId>) -> bool {
        self.current == id.into()
    }

    pub fn is_divergent(&self, id: impl Into<NodeId>) -> bool {
        self.facts[id.into()].is_divergent
    }
}

/// Registers.
impl Selector<'_> {
    pub fn class_of(&self, value: Val) -> Class {
        self.env.lowering.register_class(value.ty, self.is_divergent(value))
    }

    pub fn temporary(&self, class: Class) -> VReg {
        self.env.func().new_vreg(class)
    }

    /// The operand of a node that needs no instruction.
    fn looks_through(&self, value: Val) -> Option<Val> {
        let is_free = match self.op(value) {
            Op::AssertZext | Op::AssertSext => true,
            op @ (Op::Trunc | Op::AnyExt | Op::BitCast) => {
                self.env.lowering.is_free_cast(op, value.ty, self.operand(value, 0).ty)
            }
            _ => false,
        };
        is_free.then(|| self.operand(value, 0))
    }

    /// The value whose register holds `value`.
    pub fn holder(&self, mut value: Val) -> Val {
        while let Some(inner) = self.looks_through(value) {
            value = inner;
        }
        value
    }

    fn vreg_of(&self, value: Val) -> Option<VReg> {
        match value.index {
            0 => self.facts[value.node].vreg.get(),
            _ => self.later_vregs.borrow().get(&value).copied(),
        }
    }

    fn set_vreg(&self, value: Val, vreg: VReg) {
        match value.index {
            0 => self.facts[value.node].vreg.set(Some(vreg)),
            _ => _ = self.later_vregs.borrow_mut().insert(value, vreg),
        }
    }

    /// The register that the current node must leave its result `value` in.
    pub fn def(&self, value: Val) -> VReg {
        self.vreg_of(value).unwrap_or_else(|| {
            let vreg = self.temporary(self.class_of(value));
            self.set_vreg(value, vreg);
            vreg
        })
    }

    /// Whether a user has asked for the current node's result `value`.
    pub fn is_wanted(&self, value: Val) -> bool {
        self.vreg_of(value).is_some()
    }

    /// The register that holds `value`, which is thereby needed.
    pub fn reg(&self, value: Val) -> VReg {
        let value = self.holder(value);
        let node = self.node(value);
        let vreg = if node.op == Op::CopyFromReg {
            node.vreg()
        } else {
            let facts = &self.facts[value.node];
            facts.is_needed.set(true);
            if node.op.is_leaf() {
                facts.first_user.set(self.origin());
            }
            self.def(value)
        };
        self.registers.borrow_mut().push((value, vreg));
        vreg
    }

    pub fn copy(&self, to: impl Into<Operand>, value: Val) {
        self.push(Inst::copy(to, self.reg(value), self.origin()));
    }

    /// Defines the current node's result `value` from a register, if anything wants it.
    pub fn copy_result(&self, value: Val, from: impl Into<Operand>) {
        if self.is_wanted(value) {
            self.push(Inst::copy(self.def(value), from, self.origin()));
        }
    }
}

/// Folding.
impl Selector<'_> {
    fn position(&self) -> u32 {
        self.facts[self.current].position
    }

    /// The load that computes `value`, if nothing else uses it and it can wait until the current node.
    pub fn foldable_load(&self, value: Val) -> Option<&Node> {
        self.foldable_load_with_uses(value, 1)
    }

    /// The same for a value that is `uses` of the current node's operands.
    pub fn foldable_load_with_uses(&self, mut value: Val, mut uses: u32) -> Option<&Node> {
        while self.use_count(value) == std::mem::replace(&mut uses, 1) {
            let Some(inner) = self.looks_through(value) else {
                let deadline = self.facts[value.node].deadline;
                let can_wait = self.env.optimizes && deadline.is_none_or(|deadline| deadline >= self.position());
                return self.node_if(value, Op::Load).filter(|load| can_wait && load.is_simple_load());
            };
            value = inner;
        }
        None
    }

    /// Says how the next instruction with an address accesses it. The current node's own access needs no saying.
    pub fn set_access(&self, access: MemoryAccess) {
        self.access.set(Some(access));
    }

    /// The address space of that access.
    pub fn address_space(&self) -> u32 {
        self.space.get()
    }

    pub fn set_memory(&self, memory: &Memory) {
        self.set_access(memory.for_machine());
        self.space.set(memory.space);
    }

    /// The address of a constant in the function's pool.
    pub fn pool_symbol(&self, value: Val) -> Option<SymbolRef> {
        let mut bytes = self.constant_bits(value)?.to_le_bytes();
        bytes.resize(value.ty.natural_align().bytes() as usize, 0);
        let constant = self.env.func().add_constant(&bytes, bytes.len() as u64);
        self.set_access(MemoryAccess { align_log2: bytes.len().ilog2() as u8, ..MemoryAccess::CONSTANT });
        Some(SymbolRef::new(SymbolKind::Constant(constant)))
    }

    /// Whether only moves can come between the instructions of `value` and the current ones, so that the flags which
    /// those set are still there. `between` are nodes that the current one folds.
    pub fn follows(&self, value: Val, between: &[Val]) -> bool {
        const MAX_DISTANCE: usize = 16;
        let gap = &self.order[self.facts[value.node].position as usize + 1..self.position() as usize];
        let is_harmless = |&id: &NodeId| {
            matches!(
                self.op(id),
                Op::Constant | Op::CopyFromReg | Op::EntryToken | Op::TokenFactor | Op::CopyToReg | Op::Undef
            ) || between.iter().any(|&folded| folded.node == id && self.has_one_use(folded))
                || self.node(id).types.len() == 1 && self.looks_through(self.result(id, 0)).is_some()
        };
        gap.len() <= MAX_DISTANCE && gap.iter().all(is_harmless)
    }

    /// Has `value`'s node selected so that it sets the flags, even if nothing wants its results.
    pub fn use_flags_of(&self, value: Val) {
        self.facts[value.node].is_needed.set(true);
        self.facts[value.node].sets_flags.set(true);
    }

    pub fn are_flags_used(&self, id: NodeId) -> bool {
        self.facts[id].sets_flags.get()
    }

    /// The number that `desc` can encode for `value`.
    fn immediate_for(&self, value: Val, desc: &OperandDesc) -> Option<i64> {
        desc.range.as_ref()?;
        let node = self.node(value);
        let Data::Int(int) = &node.data else { return None };
        [int.to_i64()?, int.low_u64() as i64].iter().copied().find(|&number| desc.accepts_imm(number))
    }

    fn load_for(&self, value: Val, opcode: Opcode, desc: &OperandDesc) -> Option<&Node> {
        let bytes = u64::from(desc.memory_bytes?);
        let covers = |memory: &Memory| memory.ty.bytes() >= bytes && self.env.lowering.may_fold_load(opcode, memory);
        let is_plain = |load: &Node| load.ty() == load.memory().ty || !load.ty().is_vector();
        self.foldable_load(value).filter(|load| is_plain(load) && covers(load.memory()))
    }

    /// Whether `value` is a float or vector constant that is better read from the pool than built in a register.
    fn is_pooled(&self, value: Val, desc: &OperandDesc) -> bool {
        let covers = desc.memory_bytes.is_some_and(|bytes| value.ty.bytes() >= bytes.into());
        covers
            && !value.ty.is_scalar_int()
            && self.has_one_use(value)
            && self.is_constant(value)
            && !self.is_zero(value)
    }

    fn operand_for(&self, value: Val, opcode: Opcode, desc: &OperandDesc, may_load: bool) -> Operand {
        if desc.flags.contains(RegFlags::DEF) {
            return self.def(value).into();
        }
        if let Some(number) = self.immediate_for(value, desc) {
            return number.into();
        }
        if desc.class.is_none() && desc.memory_bytes.is_some() {
            return self.env.lowering.select_address(self, value, opcode).into();
        }
        if may_load && let Some(load) = self.load_for(value, opcode, desc) {
            self.absorb(value);
            self.set_memory(load.memory());
            return self.env.lowering.select_address(self, load.address(), opcode).into();
        }
        if may_load
            && self.is_pooled(value, desc)
            && let Some(symbol) = self.pool_symbol(value)
        {
            return Address::pc_relative(symbol).into();
        }
        match (self.op(value), &self.node(value).data) {
            (Op::Immediate, Data::Int(int)) => (int.low_u64() as i64).into(),
            (_, Data::Symbol(symbol)) if desc.class.is_none() && desc.allows_symbol => symbol.clone().into(),
            _ => self.reg(value).into(),
        }
    }
}

/// Emitting.
impl Selector<'_> {
    /// Emits `inst`. Where its row takes only some registers of a value's class, the value is copied in or out.
    pub fn push(&self, mut inst: Inst) {
        let mut copies_out: SmallVec<[(VReg, VReg); 2]> = SmallVec::new();
        for (operand, desc) in inst.operands.iter_mut().zip(&inst.opcode.0.operands) {
            let (Operand::Reg(reg), Some(narrow)) = (operand, desc.class) else { continue };
            let Some(vreg) = reg.vreg().filter(|_| reg.sub.is_whole()) else { continue };
            let class = self.env.func().vregs[vreg];
            if class.fits(reg.sub, narrow) || !narrow.fits(reg.sub, class) {
                continue;
            }
            let temporary = self.temporary(narrow);
            reg.reg = temporary.into();
            match reg.is_def() {
                true => copies_out.push((vreg, temporary)),
                false => self.push(Inst::copy(temporary, vreg, inst.origin)),
            }
        }
        self.emitted.borrow_mut().push(inst);
        copies_out.iter().for_each(|&(to, from)| self.push(Inst::copy(to, from, self.origin())));
    }

    /// Makes an instruction without emitting it. In an output's position a value is defined. In an input's it becomes
    /// an immediate, a folded load or a register, whichever the row allows first, and in an address's it is a pointer.
    /// Inputs that commute are swapped if that folds more.
    pub fn inst(&self, opcode: Opcode, inputs: &mut [Input]) -> Inst {
        if let Some((first, second)) = opcode.commutable
            && let (Input::Value(a), Input::Value(b)) = (&inputs[first], &inputs[second])
        {
            let desc = &opcode.operands[second];
            let folds = |&value: &Val| {
                self.immediate_for(value, desc).is_some()
                    || self.load_for(value, opcode, desc).is_some()
                    || self.is_pooled(value, desc)
            };
            let outlives = |&value: &Val| !self.has_one_use(value);
            if !folds(b) && (folds(a) || opcode.operands[first].is_tied && outlives(a) && !outlives(b)) {
                inputs.swap(first, second);
            }
        }
        let mut operands: SmallVec<[Operand; 4]> = SmallVec::new();
        let mut has_address = inputs.iter().any(|input| matches!(input, Input::Operand(Operand::Address(_))));
        for (index, input) in inputs.iter().enumerate() {
            let operand = match (input, opcode.operands.get(index)) {
                (Input::Operand(operand), _) => operand.clone(),
                (Input::Value(value), Some(desc)) => self.operand_for(*value, opcode, desc, !has_address),
                (Input::Value(value), None) => self.reg(*value).into(),
            };
            has_address |= operand.as_address().is_some();
            operands.push(operand);
        }
        let mut inst = Inst::from_operands(opcode, operands, self.origin());
        if self.access.get().is_some() && (inst.may_load() || inst.may_store()) {
            inst.memory = self.access.get().filter(|_| !inst.is_call());
        }
        inst
    }

    /// Makes an instruction as [`Self::inst`] does, and emits it.
    pub fn emit(&self, opcode: Opcode, inputs: &mut [Input]) {
        self.push(self.inst(opcode, inputs));
    }

    /// Emits the instruction whose outputs are the node's results and whose inputs are its operands.
    pub fn emit_node(&self, opcode: impl Into<Opcode>, id: NodeId, node: &Node) {
        let results = self.results(id);
        let values = results.iter().chain(&node.operands).filter(|value| value.ty != Vt::CHAIN);
        self.emit(opcode.into(), &mut values.map(|&value| value.into()).collect::<SmallVec<[_; 4]>>());
    }

    /// Emits `inst` after moving `values` into `registers`, which it then reads.
    pub fn emit_reading(&self, mut inst: Inst, registers: &[PhysReg], values: &[Val]) {
        for (&register, &value) in registers.iter().zip(values).filter(|&(_, &value)| !self.is_undef(value)) {
            self.copy(register, value);
            inst.operands.push(RegOperand::read(register).with_flags(RegFlags::IMPLICIT).into());
        }
        self.push(inst);
    }

    /// Moves the destination of an indirect tail call into a register that the epilogue leaves alone.
    pub fn jump_destination(&self, node: &Node) -> Option<Operand> {
        let own = self.env.signature().convention;
        let class = own.jump_class?;
        let is_free = |&reg: &PhysReg| !own.saves(reg) && !node.call().arguments.iter().any(|used| used.overlaps(reg));
        let register: Operand = match class.registers().any(|reg| own.saves(reg)) {
            true => class.registers().filter(is_free).last()?.into(),
            false => self.temporary(class).into(),
        };
        self.copy(register.clone(), *node.operands.last()?);
        Some(register)
    }

    /// Emits a `Call` node around the target's call instruction, which already names the callee and its clobbers.
    pub fn emit_call(&self, id: NodeId, node: &Node, inst: Inst) {
        self.emit_call_taking(id, node, inst, |value, register| self.copy_result(value, register));
    }

    /// The same, where `take` gets each result out of its register.
    pub fn emit_call_taking(&self, id: NodeId, node: &Node, mut inst: Inst, take: impl Fn(Val, PhysReg)) {
        let call = node.call();
        let results = if node.is_root() { &[][..] } else { &call.results };
        inst = results.iter().fold(inst, |inst, &register| inst.with_def(register));
        if call.popped_bytes != 0 {
            inst = inst.popping(call.popped_bytes);
        }
        inst = call.landing_pad.into_iter().fold(inst, Inst::unwinds_to);
        self.emit_reading(inst, &call.arguments, node.inputs());
        results.iter().zip(self.results(id)).for_each(|(&register, value)| take(value, register));
    }

    /// Emits a `BrCond` node, given the target's conditional branch to `if_true` and its jump.
    pub fn emit_branch(&self, node: &Node, conditional: Inst, jump: impl Into<Opcode>) {
        self.push(Inst { taken: node.branch().taken, ..conditional });
        emit!(self, jump, node.branch().if_false);
    }
}
