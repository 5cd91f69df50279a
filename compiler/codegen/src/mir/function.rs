//! Machine functions: blocks of instructions, and the stack slots, constants and tables that they refer to.
//!
//! Edges are not stored. A block's successors are the blocks that its instructions name, and every block ends in a
//! barrier, so reordering blocks or editing a branch cannot leave the graph out of date.

use std::ops::{Index, IndexMut};

use passlens_ir::listing::BlockShown;
use passlens_ir::{self as ir, GlobalId, IdSet, IdVec, Origin, define_id};
use smallvec::SmallVec;

use super::analysis::LastFlow;
use super::{Class, Inst, Operand, PhysReg, Properties, VReg};

define_id! {
    /// A machine basic block.
    pub struct BlockId;
}
define_id! {
    /// An object in the stack frame.
    pub struct SlotId;
}
define_id! {
    /// An entry of a function's constant pool.
    pub struct ConstantId;
}
define_id! {
    /// A table of blocks for an indirect jump.
    pub struct JumpTableId;
}

/// What a landing pad catches, as indices into [`MachineFunction::caught_types`] counted from 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Clause {
    Catch(u32),
    /// Taken when the exception is of none of these types.
    Filter(Vec<u32>),
    Cleanup,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub insts: Vec<Inst>,
    /// The name of the IR block that it came from, for the reader.
    pub name: String,
    /// The IR block whose `blockaddress` is this block's address.
    pub address_of: Option<ir::Block>,
    /// Not empty exactly if this is a landing pad.
    pub clauses: Vec<Clause>,
    /// Known to run rarely, for example because it calls a `cold` function.
    pub is_cold: bool,
    pub align_log2: u8,
}

impl Block {
    #[inline]
    pub fn is_landing_pad(&self) -> bool {
        !self.clauses.is_empty()
    }

    /// The index of the first instruction after the phis and whatever else must come first.
    #[inline]
    pub fn body_start(&self) -> usize {
        self.insts.iter().take_while(|inst| inst.has(Properties::STARTS_BLOCK)).count()
    }

    /// The index of the first terminator.
    #[inline]
    pub fn body_end(&self) -> usize {
        self.insts.len() - self.insts.iter().rev().take_while(|inst| inst.is_terminator()).count()
    }

    #[inline]
    pub fn terminators(&self) -> &[Inst] {
        &self.insts[self.body_end()..]
    }

    pub fn phis(&self) -> impl Iterator<Item = &Inst> {
        self.insts[..self.body_start()].iter().filter(|inst| inst.is_phi())
    }

    pub fn phis_mut(&mut self) -> impl Iterator<Item = &mut Inst> {
        let end = self.body_start();
        self.insts[..end].iter_mut().filter(|inst| inst.is_phi())
    }

    /// The index of the call that has a landing pad.
    pub fn unwinding_call(&self) -> Option<usize> {
        self.insts.iter().rposition(Inst::is_call).filter(|&index| self.insts[index].landing_pad().is_some())
    }

    /// Removes the instructions at `positions`, which ascend.
    pub fn remove_positions(&mut self, positions: &[usize]) {
        let mut doomed = positions.iter().copied();
        let Some(first) = doomed.next() else { return };
        let mut next = doomed.next();
        let mut kept = first;
        for position in first + 1..self.insts.len() {
            if next == Some(position) {
                next = doomed.next();
            } else {
                self.insts.swap(kept, position);
                kept += 1;
            }
        }
        self.insts.truncate(kept);
    }

    /// Empties `additions`, putting each before the instruction that is now at its position. Those ascend.
    pub fn insert_all(&mut self, additions: &mut Vec<(usize, Inst)>) {
        const FEW: usize = 4;
        if additions.len() <= FEW {
            while let Some((position, inst)) = additions.pop() {
                self.insts.insert(position, inst);
            }
            return;
        }
        let all = Vec::with_capacity(self.insts.len() + additions.len());
        let mut old = std::mem::replace(&mut self.insts, all).into_iter();
        let mut passed = 0;
        for (position, inst) in additions.drain(..) {
            self.insts.extend(old.by_ref().take(position - passed));
            self.insts.push(inst);
            passed = position;
        }
        self.insts.extend(old);
    }

    /// Tells the phis that control now comes from `new` instead of `old`.
    pub fn replace_predecessor(&mut self, old: BlockId, new: BlockId) {
        let operands = self.phis_mut().flat_map(|phi| &mut phi.operands);
        operands.filter(|operand| operand.as_block() == Some(old)).for_each(|operand| *operand = new.into());
    }

    /// Tells the phis that control no longer comes from the blocks that `is_gone` picks.
    pub fn remove_predecessors(&mut self, is_gone: impl Fn(BlockId) -> bool) {
        for phi in self.phis_mut().filter(|phi| phi.blocks().any(&is_gone)) {
            let kept: Vec<_> = phi.incoming().filter(|&(_, from)| !is_gone(from)).collect();
            phi.operands.truncate(1);
            phi.operands.extend(kept.into_iter().flat_map(|(reg, from)| [reg.into(), from.into()]));
        }
    }
}

passlens_ir::keywords! {
    pub enum SlotKind {
        /// An `alloca` or a temporary.
        Local = "local",
        /// Made by the register allocator. Its address is never taken.
        Spill = "spill",
        /// The stack protector's guard, placed between the locals and the return address.
        Guard = "guard",
        /// In the caller's part of the stack, such as an argument.
        Incoming = "incoming",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub kind: SlotKind,
    pub size: u64,
    pub align: u64,
    /// For an incoming slot, from the stack pointer's value at the call. For the others, set by frame layout: upwards
    /// from the bottom of the frame, where the outgoing arguments start.
    pub offset: i64,
}

#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub slots: IdVec<SlotId, Slot>,
    /// The most stack that any call's arguments take. It is reserved once, at the bottom of the frame.
    pub outgoing_bytes: u64,
    /// The alignment that the outgoing arguments need, if more than the stack always has.
    pub outgoing_align: u64,
    /// The stack pointer moves after the prologue, for a dynamic `alloca` or `llvm.stackrestore`.
    pub is_dynamic: bool,
    /// The input asks for a frame pointer, by an attribute or by `llvm.frameaddress`.
    pub wants_frame_pointer: bool,
    /// Its register is put to no other use, and becomes a frame pointer if the function calls another.
    pub reserves_frame_pointer: bool,
    /// If not 0: the alignment of the stack pointer at calls, in place of the target's own.
    pub overridden_align: u64,
    /// If not 0: the caller's stack may have any alignment, and the prologue gives it at least this.
    pub forced_align: u64,
    /// The bytes of arguments that the function removes from the stack when it returns.
    pub popped_bytes: u64,
    /// The bytes that are kept free right below what the caller put on the stack, for more arguments.
    pub headroom: u64,
    /// The callee-saved registers that hold results, and so are not restored.
    pub returned: Vec<PhysReg>,
    /// Set by frame layout: the bytes that the outgoing arguments and the slots take, and their alignment.
    pub size: u64,
    pub align: u64,
    /// Set by frame layout: the callee-saved registers that the function overwrites.
    pub saved: Vec<PhysReg>,
}

impl Frame {
    pub fn add_local(&mut self, size: u64, align: u64) -> SlotId {
        self.slots.push(Slot { kind: SlotKind::Local, size, align, offset: 0 })
    }

    pub fn add_incoming(&mut self, size: u64, offset: i64) -> SlotId {
        self.slots.push(Slot { kind: SlotKind::Incoming, size, align: 1, offset })
    }

    /// The strictest alignment of anything in the frame.
    pub fn max_align(&self) -> u64 {
        self.slots.values().map(|slot| slot.align).fold(self.outgoing_align.max(self.forced_align).max(1), u64::max)
    }

    /// The alignment of the stack pointer at calls, given the target's.
    pub fn stack_align(&self, usual: u64) -> u64 {
        if self.overridden_align == 0 { usual } else { self.overridden_align }
    }

    /// Whether the prologue has to round the stack pointer down.
    pub fn is_realigned(&self, usual: u64) -> bool {
        self.forced_align != 0 || self.max_align() > self.stack_align(usual)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PoolConstant {
    pub bytes: Vec<u8>,
    pub align: u64,
}

passlens_ir::keywords! {
    /// How far a function has come, which decides what the verifier expects of it.
    pub enum Form {
        /// Each virtual register has one definition, which dominates its uses.
        Ssa = "ssa",
        /// No phis; a virtual register may be written many times.
        Virtual = "virtual",
        /// Only physical registers.
        Allocated = "allocated",
    }
}

#[derive(Clone, Debug)]
pub struct MachineFunction {
    /// The IR function, which has the name, linkage and attributes.
    pub global: GlobalId,
    /// The origin of instructions that belong to the function as a whole, such as the prologue.
    pub origin: Origin,
    pub form: Form,
    pub blocks: IdVec<BlockId, Block>,
    /// The blocks that exist, in the order they are printed. The first is the entry, and has no predecessor.
    pub layout: Vec<BlockId>,
    pub vregs: IdVec<VReg, Class>,
    pub frame: Frame,
    pub constants: IdVec<ConstantId, PoolConstant>,
    /// Each table is used by one block's jump.
    pub jump_tables: IdVec<JumpTableId, Vec<BlockId>>,
    /// The type descriptors that landing pads name; `None` catches everything.
    pub caught_types: Vec<Option<GlobalId>>,
    /// It calls something like `setjmp`, so control can come back to a point that it has left.
    pub calls_returns_twice: bool,
    /// Facts that a target's passes hand to one another, by name.
    pub notes: Vec<(String, i64)>,
    pub(super) last_flow: LastFlow,
}

impl MachineFunction {
    pub fn new(global: GlobalId, origin: Origin) -> Self {
        Self {
            global,
            origin,
            form: Form::Ssa,
            blocks: IdVec::default(),
            layout: Vec::new(),
            vregs: IdVec::default(),
            frame: Frame::default(),
            constants: IdVec::default(),
            jump_tables: IdVec::default(),
            caught_types: Vec::new(),
            calls_returns_twice: false,
            notes: Vec::new(),
            last_flow: LastFlow::default(),
        }
    }

    pub fn entry(&self) -> BlockId {
        self.layout[0]
    }

    /// Adds an empty block at the end of the layout.
    pub fn add_block(&mut self) -> BlockId {
        let block = self.blocks.push(Block::default());
        self.layout.push(block);
        block
    }

    pub fn new_vreg(&mut self, class: Class) -> VReg {
        self.vregs.push(class)
    }

    /// Adds `bytes` to the constant pool, or finds them among its latest entries.
    pub fn add_constant(&mut self, bytes: &[u8], align: u64) -> ConstantId {
        const MAX_SEARCHED: usize = 256;
        let same = |constant: &PoolConstant| constant.bytes == bytes && constant.align >= align;
        let found =
            self.constants.iter().rev().take(MAX_SEARCHED).find(|(_, constant)| same(constant)).map(|(id, _)| id);
        found.unwrap_or_else(|| self.constants.push(PoolConstant { bytes: bytes.to_vec(), align }))
    }

    /// The selector that a landing pad receives for this type, which is also what `llvm.eh.typeid.for` gives.
    pub fn type_id(&mut self, descriptor: Option<GlobalId>) -> u32 {
        let known = self.caught_types.iter().position(|&caught| caught == descriptor);
        if known.is_none() {
            self.caught_types.push(descriptor);
        }
        known.map_or(self.caught_types.len(), |index| index + 1) as u32
    }

    pub fn note(&self, name: &str) -> Option<i64> {
        self.notes.iter().find(|(key, _)| key == name).map(|&(_, value)| value)
    }

    pub fn set_note(&mut self, name: &str, value: i64) {
        self.notes.retain(|(key, _)| key != name);
        self.notes.push((name.into(), value));
    }

    /// All instructions, in layout order.
    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.layout.iter().flat_map(|&block| &self[block].insts)
    }

    /// All instructions, in no particular order.
    pub fn insts_mut(&mut self) -> impl Iterator<Item = &mut Inst> {
        self.blocks.values_mut().flat_map(|block| &mut block.insts)
    }

    /// Whether it calls anything, other than by a tail call.
    pub fn has_calls(&self) -> bool {
        self.insts().any(|inst| inst.is_call() && !inst.is_return())
    }

    /// Where `inst` can send control, with repeats.
    pub fn destinations<'a>(&'a self, inst: &'a Inst) -> impl Iterator<Item = BlockId> {
        inst.operands
            .iter()
            .flat_map(|operand| match operand {
                Operand::Block(block) => std::slice::from_ref(block),
                Operand::JumpTable(table) => &self.jump_tables[*table],
                _ => &[],
            })
            .copied()
    }

    /// The distinct successors of `block`, its landing pad included, in ascending order.
    pub fn successors(&self, block: BlockId) -> SmallVec<[BlockId; 2]> {
        let insts = &self[block].insts;
        let mut successors: SmallVec<[BlockId; 2]> = SmallVec::new();
        let mut is_ending = true;
        let mut has_call = false;
        for inst in insts.iter().rev() {
            is_ending &= inst.is_terminator();
            let is_last_call = inst.is_call() && !has_call;
            has_call |= is_last_call;
            if is_ending || is_last_call {
                self.add_destinations(inst, &mut successors);
            } else if has_call {
                break;
            }
        }
        match successors.as_mut_slice() {
            [] | [_] => {}
            [first, second] if first.0 > second.0 => std::mem::swap(first, second),
            [first, second] if first.0 < second.0 => {}
            _ => sort_distinct(&mut successors),
        }
        successors
    }

    #[inline]
    fn add_destinations(&self, inst: &Inst, destinations: &mut SmallVec<[BlockId; 2]>) {
        for operand in &inst.operands {
            if let Operand::Block(to) = *operand {
                destinations.push(to);
            } else if let Operand::JumpTable(table) = *operand {
                destinations.extend_from_slice(&self.jump_tables[table]);
            }
        }
    }

    pub fn block_shown(&self, block: BlockId) -> BlockShown {
        let successors = self.successors(block).iter().map(|next| next.0).collect();
        BlockShown { id: block.0, name: format!("bb.{}", block.0), successors }
    }

    /// Gives a serial number after `last` to each instruction that is new, or a copy. Only listings need them.
    pub fn number_instructions(&mut self, last: &mut u32) {
        let mut is_taken = vec![false; *last as usize + 1];
        is_taken[0] = true;
        for &block in &self.layout {
            for inst in &mut self.blocks[block].insts {
                if std::mem::replace(&mut is_taken[inst.serial as usize], true) {
                    *last += 1;
                    inst.serial = *last;
                }
            }
        }
    }

    /// Sends the terminators of `block` to `redirect(successor)` instead. Phis are left to the caller.
    pub fn redirect(&mut self, block: BlockId, redirect: impl Fn(BlockId) -> BlockId) {
        let start = self[block].body_end();
        for operand in self.blocks[block].insts[start..].iter_mut().flat_map(|inst| &mut inst.operands) {
            match operand {
                Operand::Block(to) => *to = redirect(*to),
                Operand::JumpTable(table) => self.jump_tables[*table].iter_mut().for_each(|to| *to = redirect(*to)),
                _ => {}
            }
        }
    }

    /// Moves the instructions of `block` from `index` on into a new block right after it. `block` is left without a
    /// terminator.
    pub fn split_block(&mut self, block: BlockId, index: usize) -> BlockId {
        let insts = self[block].insts.split_off(index);
        let tail = self.blocks.push(Block { insts, is_cold: self[block].is_cold, ..Block::default() });
        let position = self.layout.iter().position(|&other| other == block).map_or(0, |position| position + 1);
        self.layout.insert(position, tail);
        for successor in self.successors(tail) {
            self[successor].replace_predecessor(block, tail);
        }
        tail
    }

    /// Rebuilds every block: `rewrite` gets each instruction in turn and pushes what stands in its place.
    pub fn rewrite_insts(&mut self, rewrite: impl FnMut(&mut Self, Inst, &mut Vec<Inst>)) {
        self.rewrite_from_first(|_| true, rewrite);
    }

    /// The same, but in each block only from the first instruction that `is_affected` picks.
    pub fn rewrite_from_first(
        &mut self,
        is_affected: impl Fn(&Inst) -> bool,
        mut rewrite: impl FnMut(&mut Self, Inst, &mut Vec<Inst>),
    ) {
        // In reverse order. The block keeps its buffer, so that a pass allocates once and not for each block.
        let mut old = Vec::new();
        for position in 0..self.layout.len() {
            let block = self.layout[position];
            let Some(first) = self[block].insts.iter().position(&is_affected) else { continue };
            let mut new = std::mem::take(&mut self[block].insts);
            move_tail(&mut new, first, &mut old);
            while let Some(inst) = old.pop() {
                rewrite(self, inst, &mut new);
            }
            self[block].insts = new;
        }
    }

    /// Removes the instructions that `keep` refuses, and says whether there were any.
    pub fn retain_insts(&mut self, mut keep: impl FnMut(&Inst) -> bool) -> bool {
        let mut changed = false;
        let mut doomed = Vec::new();
        for &block in &self.layout {
            let block = &mut self.blocks[block];
            for (position, inst) in block.insts.iter().enumerate() {
                if !keep(inst) {
                    doomed.push(position);
                }
            }
            if !doomed.is_empty() {
                block.remove_positions(&doomed);
                doomed.clear();
                changed = true;
            }
        }
        changed
    }
}

#[cold]
fn sort_distinct(blocks: &mut SmallVec<[BlockId; 2]>) {
    let set: IdSet<_> = blocks.drain(..).collect();
    set.iter().for_each(|block| blocks.push(block));
}

/// Pushes the instructions from `start` on, the last first.
fn move_tail(from: &mut Vec<Inst>, start: usize, to: &mut Vec<Inst>) {
    to.extend(from.drain(start..).rev());
}

impl Index<BlockId> for MachineFunction {
    type Output = Block;
    #[inline]
    fn index(&self, block: BlockId) -> &Block {
        &self.blocks[block]
    }
}

impl IndexMut<BlockId> for MachineFunction {
    #[inline]
    fn index_mut(&mut self, block: BlockId) -> &mut Block {
        &mut self.blocks[block]
    }
}
