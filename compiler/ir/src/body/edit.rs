//! Changing a body. Nothing here updates phis unless it says so.

use smallvec::SmallVec;

use super::{Body, InstSlot, Place, Position, Use, Uses};
use crate::{Block, Inst, InstData, Name, Op, Origin, Symbol, Type, Value};

/// Instructions.
impl Body {
    /// An id that can be used as an operand before [`Body::define`] says what it is.
    pub fn reserve_inst(&mut self, ty: Type) -> Inst {
        self.places.push(Place::default());
        let data = InstData::new(Op::Freeze, ty, &[]);
        let serial = self.next_serial;
        self.next_serial += 1;
        self.insts.push(InstSlot { data, uses: Uses::new(), use_positions: SmallVec::new(), replaced_by: None, serial })
    }

    pub fn define(&mut self, inst: Inst, position: Position, data: InstData) {
        self.insts[inst].data = data;
        self.add_uses(inst);
        self.place(inst, position);
    }

    pub fn insert(&mut self, position: Position, data: InstData) -> Inst {
        let inst = self.reserve_inst(data.ty);
        self.define(inst, position, data);
        inst
    }

    pub fn move_inst(&mut self, inst: Inst, position: Position) {
        if position != Position::Before(inst) && position != self.after(inst) {
            self.displace(inst);
            self.place(inst, position);
        }
    }

    fn place(&mut self, inst: Inst, position: Position) {
        self.link(inst, position);
        if matches!(position, Position::End(_)) && self[inst].op != Op::Phi {
            self.move_debug_records(position, Position::Before(inst));
        }
    }

    /// Debug records stay where they are in the block.
    fn displace(&mut self, inst: Inst) {
        self.move_debug_records(Position::Before(inst), self.after(inst));
        self.unlink(inst);
    }

    /// Removes an instruction, if it still stands. Any uses that are left become poison.
    pub fn erase(&mut self, inst: Inst) {
        if !self.contains(inst) {
            return;
        }
        self.drop_uses(inst);
        if !self.is_unused(inst) {
            self.replace_all_uses(inst, self.ctx.poison(self[inst].ty));
        }
        self.displace(inst);
        let data = &mut self.insts[inst].data;
        data.operands = SmallVec::new();
        data.blocks = SmallVec::new();
        data.extra = crate::Extra::None;
    }

    /// Makes every user of `old` use `new`, which inherits its origin.
    pub fn replace_all_uses(&mut self, old: impl Into<Value>, new: impl Into<Value>) {
        let (old, new) = (old.into(), new.into());
        if old == new {
            return;
        }
        debug_assert_eq!(self.type_of(old), self.type_of(new));
        while let Some(&used) = self.uses(old).last() {
            self.set_operand(used.user, used.index as usize, new);
        }
        if let Value::Inst(old) = old {
            self.insts[old].replaced_by = Some(new);
            if let Value::Inst(new) = new {
                self.merge_origin(new, self[old].origin);
            }
        }
    }

    /// Replaces and erases `old`. A younger instruction with no name or location takes over `old`'s.
    pub fn replace(&mut self, old: Inst, new: impl Into<Value>) {
        let new = new.into();
        if let Some(new) = new.as_inst().filter(|&new| new > old) {
            let name = self[old].name;
            let location = self[old].metadata.get(Symbol::DBG);
            let data = &mut self.insts[new].data;
            if data.name == Name::None {
                data.name = name;
            }
            if let Some(location) = location.filter(|_| !data.metadata.has(Symbol::DBG)) {
                data.metadata.set(Symbol::DBG, location);
            }
        }
        self.replace_all_uses(old, new);
        self.erase(old);
    }

    /// Makes `inst` compute something else. It keeps its id, users, name, origin and location, and no other metadata.
    pub fn rewrite(&mut self, inst: Inst, mut data: InstData) {
        let old = &self[inst];
        data.name = old.name;
        data.origin = self.ctx.merge_origins(old.origin, data.origin);
        if let Some(location) = old.metadata.get(Symbol::DBG) {
            data.metadata.set(Symbol::DBG, location);
        }
        let position = self.after(inst);
        self.drop_uses(inst);
        self.unlink(inst);
        self.define(inst, position, data);
    }

    /// For flags, metadata and the like. Counts as a change, so look before you ask for it.
    pub fn inst_mut(&mut self, inst: Inst) -> &mut InstData {
        self.revision += 1;
        &mut self.insts[inst].data
    }

    /// Records that `inst` now also does the work of what came from `origin`.
    pub fn merge_origin(&mut self, inst: Inst, origin: Origin) {
        self.insts[inst].data.origin = self.ctx.merge_origins(self[inst].origin, origin);
    }

    pub fn set_operand(&mut self, inst: Inst, index: usize, value: impl Into<Value>) {
        let value = value.into();
        if self[inst].operands[index] != value {
            self.drop_use(inst, index);
            self.insts[inst].data.operands[index] = value;
            self.insts[inst].use_positions[index] = self.add_use(inst, index);
        }
    }

    pub fn swap_operands(&mut self, inst: Inst, first: usize, second: usize) {
        let (a, b) = (self[inst].operands[first], self[inst].operands[second]);
        self.set_operand(inst, first, b);
        self.set_operand(inst, second, a);
    }

    fn uses_mut(&mut self, value: Value) -> Option<&mut Uses> {
        match value {
            Value::Inst(inst) => Some(&mut self.insts[inst].uses),
            Value::Arg(index) => Some(&mut self.params[index as usize].uses),
            Value::Const(_) => None,
        }
    }

    /// Returns the use's position in its list.
    fn add_use(&mut self, user: Inst, index: usize) -> u32 {
        self.revision += 1;
        let Some(uses) = self.uses_mut(self[user].operands[index]) else { return 0 };
        uses.push(Use { user, index: index as u32 });
        uses.len() as u32 - 1
    }

    fn drop_use(&mut self, user: Inst, index: usize) {
        self.revision += 1;
        let position = self.insts[user].use_positions[index];
        let Some(uses) = self.uses_mut(self[user].operands[index]) else { return };
        uses.swap_remove(position as usize);
        if let Some(&moved) = uses.get(position as usize) {
            self.insts[moved.user].use_positions[moved.index as usize] = position;
        }
    }

    fn add_uses(&mut self, inst: Inst) {
        self.insts[inst].use_positions.clear();
        for index in 0..self[inst].operands.len() {
            let position = self.add_use(inst, index);
            self.insts[inst].use_positions.push(position);
        }
    }

    fn drop_uses(&mut self, inst: Inst) {
        (0..self[inst].operands.len()).for_each(|index| self.drop_use(inst, index));
    }
}

/// Phis and switches, whose operands and blocks come in pairs.
impl Body {
    /// Adds an incoming pair to a phi, or a case to a switch.
    pub fn add_pair(&mut self, inst: Inst, value: impl Into<Value>, block: Block) {
        let data = &mut self.insts[inst].data;
        data.operands.push(value.into());
        data.blocks.push(block);
        let position = self.add_use(inst, self[inst].operands.len() - 1);
        self.insts[inst].use_positions.push(position);
        if self[inst].op == Op::Switch {
            self.add_edge(self.block_of(inst), block);
        }
    }

    /// Removes an incoming pair from a phi, or a case from a switch. The last pair takes its place.
    pub fn remove_pair(&mut self, inst: Inst, index: usize) {
        let last = self[inst].operands.len() - 1;
        self.set_operand(inst, index, self[inst].operands[last]);
        self.drop_use(inst, last);
        let slot = &mut self.insts[inst];
        slot.use_positions.pop();
        slot.data.operands.pop();
        let block = slot.data.blocks.swap_remove(index);
        if self[inst].op == Op::Switch {
            self.remove_edge(self.block_of(inst), block);
        }
    }

    /// Changes a successor of a terminator, or an incoming block of a phi.
    pub fn set_block(&mut self, inst: Inst, index: usize, block: Block) {
        let old = std::mem::replace(&mut self.insts[inst].data.blocks[index], block);
        self.revision += u64::from(old != block);
        if old != block && self[inst].op.is_terminator() {
            self.remove_edge(self.block_of(inst), old);
            self.add_edge(self.block_of(inst), block);
        }
    }

    /// [`Body::set_block`] wherever `inst` names `old`.
    pub fn replace_block(&mut self, inst: Inst, old: Block, new: Block) {
        for index in 0..self[inst].blocks.len() {
            if self[inst].blocks[index] == old {
                self.set_block(inst, index, new);
            }
        }
    }

    /// Makes the phis of `block` forget one edge from `predecessor`.
    pub fn remove_phi_edge(&mut self, block: Block, predecessor: Block) {
        for phi in self.phis(block).collect::<Vec<_>>() {
            if let Some(index) = self[phi].blocks.iter().rposition(|&from| from == predecessor) {
                self.remove_pair(phi, index);
            }
        }
    }

    /// Tells the phis of `block` that all its edges from `old` now come from `new`.
    pub fn rename_phi_edges(&mut self, block: Block, old: Block, new: Block) {
        for phi in self.phis(block).collect::<Vec<_>>() {
            self.replace_block(phi, old, new);
        }
    }
}

/// Blocks. These keep the phis right.
impl Body {
    pub fn set_block_name(&mut self, block: Block, name: Name) {
        self.blocks[block].name = name;
    }

    pub fn set_address_taken(&mut self, block: Block) {
        self.blocks[block].address_taken = true;
    }

    /// `base` with a suffix, for something that is derived from it. What had no name gives none.
    pub fn derived_name(&self, base: Name, suffix: &str) -> Name {
        let Name::Text(base) = base else { return Name::None };
        // Names of copies of copies would otherwise grow without bound.
        let base = self.ctx.bytes(base);
        Name::Text(self.ctx.symbol([&base[..base.len().min(40)], suffix.as_bytes()].concat()))
    }

    /// Removes a block with its instructions. Whatever still branches to it must go too.
    pub fn erase_block(&mut self, block: Block) {
        for successor in self.successors(block).to_vec() {
            self.remove_phi_edge(successor, block);
        }
        while let Some(inst) = self.blocks[block].last {
            self.erase(inst);
        }
        self.take_debug_records(Position::End(block));
        self.unplace_block(block);
    }

    /// Moves `first` and all that follows it to the end of `target`, with their debug records.
    pub fn move_tail(&mut self, first: Inst, target: Block) {
        let source = self.block_of(first);
        for successor in self.successors(source).to_vec() {
            self.rename_phi_edges(successor, source, target);
        }
        let mut next = Some(first);
        while let Some(inst) = next {
            next = self.next(inst);
            self.unlink(inst);
            self.place(inst, Position::End(target));
        }
    }

    /// Moves `first` and all that follows it to a new block, which the old one jumps to.
    pub fn split_block(&mut self, first: Inst, name: Name) -> Block {
        let head = self.block_of(first);
        let tail = self.add_block_after(head, name);
        self.move_tail(first, tail);
        self.append_jump(head, tail, self[first].origin);
        tail
    }

    /// Puts a new block on one edge of a terminator. The edge must not unwind, or leave an `indirectbr`.
    pub fn split_edge(&mut self, terminator: Inst, index: usize) -> Block {
        let from = self.block_of(terminator);
        let to = self[terminator].blocks[index];
        let middle = self.add_block_after(from, self.derived_name(self.block_name(from), ".edge"));
        self.append_jump(middle, to, self[terminator].origin);
        self.set_block(terminator, index, middle);
        for phi in self.phis(to).collect::<Vec<_>>() {
            if let Some(index) = self[phi].blocks.iter().position(|&block| block == from) {
                self.set_block(phi, index, middle);
            }
        }
        middle
    }

    /// Ends an unfinished block. The phis of `to` are the caller's to fill.
    pub fn append_jump(&mut self, from: Block, to: Block, origin: Origin) -> Inst {
        let jump = InstData::new(Op::Br, Type::VOID, &[]).with_blocks(&[to]);
        self.insert(Position::End(from), InstData { origin, ..jump })
    }
}
