//! Instruction selection: each node that is needed becomes a short run of machine instructions.
//!
//! A run is never taken apart, so it may pass values in flags and fixed registers. Nodes are visited users first, and
//! one is needed once a user has asked for its register: whatever all its users folded into themselves gets no code.

use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::rc::Rc;

use passlens_ir::{HashMap, IdMap, IdSet, Origin};
use smallvec::SmallVec;

use super::{Dag, Data, Environment, Memory, Node, NodeId, Op, Source, Val, Vt};
use crate::mir::{
    Address, BlockId, Class, Generic, Inst, JumpTableId, MemoryAccess, Opcode, Operand, OperandDesc, PhysReg, RegFlags,
    RegOperand, SlotId, SymbolKind, SymbolRef, VReg,
};

/// The instructions that one node became.
#[derive(Clone, Debug)]
pub(super) struct Selected {
    pub node: NodeId,
    /// Those of the node and of what it folded.
    pub origin: Origin,
    pub insts: SmallVec<[Inst; 1]>,
    /// The registers of the node's results.
    pub outputs: SmallVec<[(Val, VReg); 1]>,
    /// The values that they read, and the registers that those are in.
    pub inputs: SmallVec<[(Val, VReg); 3]>,
}

impl Selected {
    fn new(node: NodeId) -> Self {
        Self { node, origin: Origin::NONE, insts: SmallVec::new(), outputs: SmallVec::new(), inputs: SmallVec::new() }
    }
}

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

pub struct Selector<'a> {
    dag: &'a Dag,
    pub env: Environment<'a>,
    order: Vec<NodeId>,
    positions: IdMap<NodeId, u32>,
    /// For a node with a chain result: the position of the first effect that has to wait for it.
    deadlines: IdMap<NodeId, u32>,
    divergent: IdSet<NodeId>,
    vregs: RefCell<HashMap<Val, VReg>>,
    needed: RefCell<IdSet<NodeId>>,
    /// A constant has no origin of its own, and takes that of the first node that needs it in a register.
    first_users: RefCell<IdMap<NodeId, Origin>>,
    /// The nodes whose flags a later one reads.
    flag_sources: RefCell<IdSet<NodeId>>,
    current: RefCell<Selected>,
    /// The origins of the current node and of what it folded.
    origin: Cell<Origin>,
    /// The access that the next instruction with an address makes.
    access: Cell<Option<MemoryAccess>>,
    space: Cell<u32>,
}

impl Deref for Selector<'_> {
    type Target = Dag;

    fn deref(&self) -> &Dag {
        self.dag
    }
}

/// Selects a whole block, and gives its runs in the order that selection assumed.
pub(super) fn select_block(dag: &Dag, env: Environment) -> Vec<Selected> {
    let s = Selector::new(dag, env);
    s.define_exports_in_place();
    let mut runs = Vec::with_capacity(s.order.len());
    for &id in s.order.iter().rev() {
        let node = dag.node(id);
        if node.has_effects() || s.needed.borrow().contains(id) {
            s.current.borrow_mut().node = id;
            s.origin.set(env.module.ctx.merge_origins(dag.source(id).origin, s.first_users.borrow()[id]));
            s.access.set(None);
            if let Data::Memory(memory) | Data::MemoryOpcode(_, memory) = &node.data {
                s.set_memory(memory);
            }
            if env.lowering.select(&s, id, &node).or_else(|| s.select_shared(id, &node)).is_none() {
                let on = if node.ty().is_chain() { node.input_type() } else { node.ty() };
                s.fail(format!("the target has no instruction for `{}` on {on}", node.op.name()));
            }
            let outputs =
                dag.results(id).into_iter().filter_map(|result| Some((result, *s.vregs.borrow().get(&result)?)));
            s.current.borrow_mut().outputs.extend(outputs);
            s.absorb_folded(&node);
            runs.push(s.current.replace(Selected::new(id)));
        }
    }
    runs.reverse();
    runs
}

impl<'a> Selector<'a> {
    fn new(dag: &'a Dag, env: Environment<'a>) -> Self {
        let order = super::schedule::order(dag);
        let (mut positions, mut divergent) = (IdMap::default(), IdSet::default());
        for (position, &id) in (0..).zip(&order) {
            positions[id] = position;
            let node = dag.node(id);
            let from_operands = || {
                matches!(node.data, Data::Reg(_, true))
                    || node.operands.iter().any(|used| !used.ty.is_chain() && divergent.contains(used.node))
            };
            if env.lowering.divergence(&node).unwrap_or_else(from_operands) {
                divergent.insert(id);
            }
        }
        let mut deadlines = IdMap::with_default(u32::MAX);
        for &id in order.iter().rev() {
            let node = dag.node(id);
            let deadline = if node.has_effects() { positions[id] } else { deadlines[id] };
            for chain in node.operands.iter().filter(|used| used.ty.is_chain()) {
                deadlines[chain.node] = deadlines[chain.node].min(deadline);
            }
        }
        Self {
            dag,
            env,
            order,
            positions,
            deadlines,
            divergent,
            vregs: RefCell::default(),
            needed: RefCell::default(),
            first_users: RefCell::default(),
            flag_sources: RefCell::default(),
            current: RefCell::new(Selected::new(Dag::ENTRY.node)),
            origin: Cell::default(),
            access: Cell::default(),
            space: Cell::default(),
        }
    }

    /// Lets a value that other blocks use be computed straight into the register that they know it by.
    fn define_exports_in_place(&self) {
        for node in self.order.iter().map(|&id| self.node(id)).filter(|node| node.op == Op::CopyToReg) {
            let value = self.holder(node.operands[0]);
            let class = self.env.func().vregs[node.vreg()];
            if self.op(value) != Op::CopyFromReg && class == self.class_of(value) {
                self.vregs.borrow_mut().entry(value).or_insert(node.vreg());
            }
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
    fn absorb_folded(&self, node: &Node) {
        const MAX_FOLDED: usize = 24;
        let mut work = node.operands.clone();
        for _ in 0..MAX_FOLDED {
            let Some(value) = work.pop() else { break };
            let is_read = self.current.borrow().inputs.iter().any(|(input, _)| input.node == value.node);
            if !(value.ty.is_chain() || is_read || self.are_flags_used(value.node)) {
                self.absorb(value);
                work.extend_from_slice(&self.node(value).operands);
            }
        }
        let run = &mut *self.current.borrow_mut();
        run.origin = self.origin();
        run.insts.iter_mut().for_each(|inst| inst.origin = run.origin);
    }

    /// Whether `id` is the node that is being selected.
    pub fn is_selecting(&self, id: impl Into<NodeId>) -> bool {
        self.current.borrow().node == id.into()
    }

    pub fn is_divergent(&self, id: impl Into<NodeId>) -> bool {
        self.divergent.contains(id.into())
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
    pub fn holder(&self, value: Val) -> Val {
        std::iter::successors(Some(value), |&value| self.looks_through(value)).last().unwrap_or(value)
    }

    /// The register that the current node must leave its result `value` in.
    pub fn def(&self, value: Val) -> VReg {
        *self.vregs.borrow_mut().entry(value).or_insert_with(|| self.temporary(self.class_of(value)))
    }

    /// Whether a user has asked for the current node's result `value`.
    pub fn is_wanted(&self, value: Val) -> bool {
        self.vregs.borrow().contains_key(&value)
    }

    /// The register that holds `value`, which is thereby needed.
    pub fn reg(&self, value: Val) -> VReg {
        let value = self.holder(value);
        let vreg = self.node_if(value, Op::CopyFromReg).map_or_else(
            || {
                self.needed.borrow_mut().insert(value.node);
                if self.op(value).is_leaf() {
                    self.first_users.borrow_mut()[value.node] = self.origin();
                }
                self.def(value)
            },
            |node| node.vreg(),
        );
        self.current.borrow_mut().inputs.push((value, vreg));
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
        self.positions[self.current.borrow().node]
    }

    /// The load that computes `value`, if nothing else uses it and it can wait until the current node.
    pub fn foldable_load(&self, mut value: Val) -> Option<Rc<Node>> {
        while self.has_one_use(value) {
            let Some(inner) = self.looks_through(value) else {
                let can_wait = self.env.optimizes && self.deadlines[value.node] >= self.position();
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
        let gap = &self.order[self.positions[value.node] as usize + 1..self.position() as usize];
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
        self.needed.borrow_mut().insert(value.node);
        self.flag_sources.borrow_mut().insert(value.node);
    }

    pub fn are_flags_used(&self, id: NodeId) -> bool {
        self.flag_sources.borrow().contains(id)
    }

    /// The number that `desc` can encode for `value`.
    fn immediate_for(&self, value: Val, desc: &OperandDesc) -> Option<i64> {
        desc.range.as_ref()?;
        let node = self.node(value);
        let Data::Int(int) = &node.data else { return None };
        [int.to_i64()?, int.low_u64() as i64].into_iter().find(|&number| desc.accepts_imm(number))
    }

    fn load_for(&self, value: Val, opcode: Opcode, desc: &OperandDesc) -> Option<Rc<Node>> {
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
        self.current.borrow_mut().insts.push(inst);
        copies_out.into_iter().for_each(|(to, from)| self.push(Inst::copy(to, from, self.origin())));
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
        let mut inst = Inst::new(opcode, operands, self.origin());
        if inst.may_load() || inst.may_store() {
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
            inst = inst.with_use(register);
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
