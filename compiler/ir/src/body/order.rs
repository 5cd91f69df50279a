//! Where instructions and blocks stand: linked lists, apart from the data.

use std::cell::Cell;
use std::iter::successors;

use super::{BlockSlot, Body};
use crate::{Block, Inst, Name, Op, PackedOption};

/// A place to put an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Position {
    Before(Inst),
    /// After everything, so only for a block that has no terminator yet.
    End(Block),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Place {
    pub block: PackedOption<Block>,
    pub previous: PackedOption<Inst>,
    pub next: PackedOption<Inst>,
    sequence: Cell<u32>,
}

/// Room for insertions between renumberings.
const SEQUENCE_GAP: u32 = 256;

impl Body {
    pub fn entry(&self) -> Block {
        self.first_block.expect("a body with a block")
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        successors(self.first_block, |&block| self.blocks[block].next)
    }

    pub fn next_block(&self, block: Block) -> Option<Block> {
        self.blocks[block].next
    }

    /// Whether the block is part of the function: placed, and not erased.
    pub fn contains_block(&self, block: Block) -> bool {
        self.blocks.get(block).is_some_and(|slot| slot.placed)
    }

    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        successors(self.blocks[block].first, |&inst| self.next(inst))
    }

    pub fn insts_backwards(&self, block: Block) -> impl Iterator<Item = Inst> {
        successors(self.blocks[block].last, |&inst| self.previous(inst))
    }

    pub fn all_insts(&self) -> impl Iterator<Item = Inst> {
        self.blocks().flat_map(|block| self.insts(block))
    }

    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> {
        self.insts(block).take_while(|&inst| self[inst].op == Op::Phi)
    }

    pub fn first_inst(&self, block: Block) -> Option<Inst> {
        self.blocks[block].first
    }

    pub fn first_non_phi(&self, block: Block) -> Option<Inst> {
        self.insts(block).find(|&inst| self[inst].op != Op::Phi)
    }

    /// Whether the block is entered by unwinding.
    pub fn is_pad(&self, block: Block) -> bool {
        self.first_non_phi(block).is_some_and(|inst| self[inst].op.is_pad())
    }

    /// The very start, where phis go.
    pub fn start_of(&self, block: Block) -> Position {
        self.first_inst(block).map_or(Position::End(block), Position::Before)
    }

    /// The first place for an ordinary instruction. A `catchswitch` block has none.
    pub fn after_phis(&self, block: Block) -> Option<Position> {
        match self.first_non_phi(block) {
            None => Some(Position::End(block)),
            Some(inst) if self[inst].op == Op::CatchSwitch => None,
            Some(inst) if self[inst].op.is_pad() => Some(self.after(inst)),
            Some(inst) => Some(Position::Before(inst)),
        }
    }

    pub fn after(&self, inst: Inst) -> Position {
        self.next(inst).map_or(Position::End(self.block_of(inst)), Position::Before)
    }

    /// Before the terminator, if there is one yet.
    pub fn end_of(&self, block: Block) -> Position {
        self.try_terminator(block).map_or(Position::End(block), Position::Before)
    }

    pub fn block_at(&self, position: Position) -> Block {
        match position {
            Position::Before(inst) => self.block_of(inst),
            Position::End(block) => block,
        }
    }

    #[inline]
    pub fn next(&self, inst: Inst) -> Option<Inst> {
        self.places[inst].next.get()
    }

    #[inline]
    pub fn previous(&self, inst: Inst) -> Option<Inst> {
        self.places[inst].previous.get()
    }

    /// Whether the instruction stands in a block, and so has not been erased.
    #[inline]
    pub fn contains(&self, inst: Inst) -> bool {
        self.places[inst].block.get().is_some()
    }

    #[inline]
    pub fn block_of(&self, inst: Inst) -> Block {
        self.places[inst].block.get().expect("an instruction that stands in a block")
    }

    /// For two instructions of one block, in amortised constant time.
    pub fn comes_before(&self, first: Inst, second: Inst) -> bool {
        let block = self.block_of(first);
        debug_assert_eq!(block, self.block_of(second));
        if !self.blocks[block].numbered.replace(true) {
            for (count, inst) in (1..).zip(self.insts(block)) {
                self.places[inst].sequence.set(count * SEQUENCE_GAP);
            }
        }
        self.places[first].sequence.get() < self.places[second].sequence.get()
    }

    /// A block that is not placed yet, for those who must refer to it first.
    pub fn reserve_block(&mut self, name: Name) -> Block {
        self.blocks.push(BlockSlot { name, ..BlockSlot::default() })
    }

    /// A new block at the end of the function.
    pub fn add_block(&mut self, name: Name) -> Block {
        let block = self.reserve_block(name);
        self.place_block(block, None);
        block
    }

    pub fn add_block_after(&mut self, previous: Block, name: Name) -> Block {
        let block = self.reserve_block(name);
        self.place_block(block, self.next_block(previous));
        block
    }

    /// Puts or moves `block` before `next`, or last. The first block is the entry.
    pub fn place_block(&mut self, block: Block, next: Option<Block>) {
        if next == Some(block) {
            return;
        }
        self.unplace_block(block);
        let previous = next.map_or(self.last_block, |next| self.blocks[next].previous);
        let slot = &mut self.blocks[block];
        (slot.previous, slot.next, slot.placed) = (previous, next, true);
        *previous.map_or(&mut self.first_block, |previous| &mut self.blocks[previous].next) = Some(block);
        *next.map_or(&mut self.last_block, |next| &mut self.blocks[next].previous) = Some(block);
    }

    pub(super) fn unplace_block(&mut self, block: Block) {
        self.touch_cfg();
        let slot = &mut self.blocks[block];
        if std::mem::take(&mut slot.placed) {
            let (previous, next) = (slot.previous.take(), slot.next.take());
            *previous.map_or(&mut self.first_block, |previous| &mut self.blocks[previous].next) = next;
            *next.map_or(&mut self.last_block, |next| &mut self.blocks[next].previous) = previous;
        }
    }

    pub(super) fn link(&mut self, inst: Inst, position: Position) {
        let block = self.block_at(position);
        let (previous, next) = match position {
            Position::Before(next) => (self.previous(next), Some(next)),
            Position::End(_) => (self.blocks[block].last, None),
        };
        let low = previous.map_or(0, |inst| self.places[inst].sequence.get());
        let high = next.map_or(low.saturating_add(2 * SEQUENCE_GAP), |inst| self.places[inst].sequence.get());
        if high.saturating_sub(low) < 2 {
            self.blocks[block].numbered.set(false);
        }
        self.places[inst].block = Some(block).into();
        self.places[inst].sequence.set(low.midpoint(high));
        self.join(block, previous, Some(inst));
        self.join(block, Some(inst), next);
        self.size += 1;
        self.revision += 1;
        for index in 0..self.edge_count(inst) {
            self.add_edge(block, self[inst].blocks[index]);
        }
    }

    pub(super) fn unlink(&mut self, inst: Inst) {
        let place = std::mem::take(&mut self.places[inst]);
        let Some(block) = place.block.get() else { return };
        self.join(block, place.previous.get(), place.next.get());
        self.size -= 1;
        self.revision += 1;
        for index in (0..self.edge_count(inst)).rev() {
            self.remove_edge(block, self[inst].blocks[index]);
        }
    }

    /// Makes two instructions neighbours. `None` stands for an end of the block.
    #[inline]
    fn join(&mut self, block: Block, earlier: Option<Inst>, later: Option<Inst>) {
        match earlier {
            Some(earlier) => self.places[earlier].next = later.into(),
            None => self.blocks[block].first = later,
        }
        match later {
            Some(later) => self.places[later].previous = earlier.into(),
            None => self.blocks[block].last = earlier,
        }
    }

    fn edge_count(&self, inst: Inst) -> usize {
        if self[inst].op.is_terminator() { self[inst].blocks.len() } else { 0 }
    }

    pub(super) fn add_edge(&mut self, from: Block, to: Block) {
        self.touch_cfg();
        self.blocks[to].predecessors.push(from);
    }

    pub(super) fn remove_edge(&mut self, from: Block, to: Block) {
        self.touch_cfg();
        let predecessors = &mut self.blocks[to].predecessors;
        let index = predecessors.iter().rposition(|&block| block == from).expect("an edge that exists");
        predecessors.remove(index);
    }

    fn touch_cfg(&mut self) {
        self.revision += 1;
        self.cfg_revision += 1;
    }
}
