//! Puts the allocator's decisions into the code: registers, loads where pieces begin, and stores where they must.

use passlens_ir::{IdVec, Order, Origin};
use passlens_opt::Rule;

use super::fold::fold;
use super::pieces::{Allocator, Home, Piece, PieceId, Value};
use super::rematerialize::repeat;
use crate::inst;
use crate::mir::analysis::{Index, Numbering, Span, before, index_at};
use crate::mir::{BlockId, Generic, Inst, MachineFunction, Operand, PhysReg, RegOperand, Slot, SlotId, SlotKind, VReg};
use crate::pipeline::Context;

const SPILL: Rule = Rule::required("spill", "a value that loses its register is stored in a stack slot");
const RELOAD: Rule = Rule::required("reload", "a spilled value is loaded before it is needed in a register");
const REPEAT: Rule =
    Rule::required("rematerialize", "a constant that lost its register is computed again, not reloaded");
const FOLD: Rule = Rule::required("fold-spill", "an instruction that can work on memory uses the stack slot directly");
pub const RULES: [Rule; 4] = [SPILL, RELOAD, REPEAT, FOLD];

/// In the order in which they happen between two instructions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Direction {
    Store,
    Load,
}

struct Transfer {
    /// The instruction that it goes before.
    index: Index,
    direction: Direction,
    vreg: VReg,
    reg: PhysReg,
    origin: Origin,
}

/// What an instruction of the result stands for, as the checker needs to know.
#[derive(Clone, Copy)]
pub enum Source {
    /// An instruction of the input, maybe with one value folded into it.
    Original(Index, Option<VReg>),
    SpillCode,
    Recipe(VReg),
}

pub type Sources = IdVec<BlockId, Vec<Source>>;

/// How far back a spill looks for the instruction that made its value.
const MOST_USES_SEARCHED: usize = 32;

pub struct Plan {
    values: IdVec<VReg, Value>,
    pieces: IdVec<PieceId, Piece>,
    folded: Vec<Option<VReg>>,
    transfers: Vec<Transfer>,
    slots: IdVec<VReg, Option<SlotId>>,
}

impl Allocator<'_> {
    pub fn into_plan(self) -> Plan {
        let mut transfers = Vec::new();
        for piece in self.pieces.values() {
            let value = &self.values[piece.vreg];
            let Some(reg) = piece.reg.filter(|_| piece.spans != value.spans) else { continue };
            let loads = piece.spans.iter().filter(|span| self.starts_with_load(span));
            let loads = loads.map(|span| (index_at(span.start), Direction::Load));
            let stores = self.stores(piece).into_iter().map(|index| (index, Direction::Store));
            let origin = |index| {
                let earlier = &value.uses[..value.uses.partition_point(|used| used.index < index)];
                let write = earlier.iter().rev().take(MOST_USES_SEARCHED).find(|used| used.writes);
                write.or(value.uses.first()).map_or(Origin::NONE, |used| self.inst(used).origin)
            };
            let transfer =
                |(index, direction)| Transfer { index, direction, vreg: piece.vreg, reg, origin: origin(index) };
            transfers.extend(loads.chain(stores).map(transfer));
        }
        transfers.order_by_key(|transfer| (transfer.index, transfer.direction));
        let slots = IdVec::filled(self.values.len(), None);
        Plan { values: self.values, pieces: self.pieces, folded: self.folded, transfers, slots }
    }

    fn starts_with_load(&self, span: &Span) -> bool {
        span.start == before(index_at(span.start)) && !self.numbering.is_boundary(span.start)
    }

    /// Where to write a piece back: wherever it ends and the value lives on, or else after each write.
    fn stores(&self, piece: &Piece) -> Vec<Index> {
        let value = &self.values[piece.vreg];
        let writes: Vec<Index> = self.uses(piece).filter(|used| used.writes).map(|used| used.index).collect();
        if writes.is_empty() || value.recipe.is_some() {
            return Vec::new();
        }
        let is_written = |span: &Span| {
            writes
                .get(writes.partition_point(|&index| index < index_at(span.start)))
                .is_some_and(|&index| before(index) < span.end)
        };
        // Past the top of a block, control may have come from a write elsewhere.
        let is_clean = |span: &Span| {
            let block = |point| self.numbering.block(index_at(point));
            self.starts_with_load(span) && block(span.start) == block(span.end) && !is_written(span)
        };
        let exits = piece
            .spans
            .iter()
            .filter(|span| !self.numbering.is_boundary(span.end) && value.spans.contains(span.end) && !is_clean(span));
        // The instruction that reads a piece last may overwrite its register, so the store goes before that one.
        let exit_store = |span: &Span| {
            let last = index_at(span.end);
            let is_read = span.end % 4 == 2;
            (last + Index::from(!is_read)).min(index_at(self.load_points[self.numbering.block(last)]))
        };
        let at_exits: Vec<Index> = exits.map(exit_store).collect();
        let is_overwritten = |position: usize| {
            let same_block = |&next: &Index| self.numbering.block(next) == self.numbering.block(writes[position]);
            let span = Span { start: before(writes[position]) + 2, end: before(writes[position]) + 3 };
            let end = piece.spans.touching(span).first().map_or(0, |span| span.end);
            !value.reaches_pad && writes.get(position + 1).is_some_and(|next| same_block(next) && before(*next) < end)
        };
        let is_needed =
            |&position: &usize| !is_overwritten(position) && value.spans.contains(before(writes[position] + 1));
        let after_writes: Vec<Index> =
            (0..writes.len()).filter(is_needed).map(|position| writes[position] + 1).collect();
        let cost =
            |stores: &[Index]| stores.iter().map(|&index| self.frequencies[self.numbering.block(index)]).sum::<f32>();
        let is_cheaper = cost(&at_exits) * (1.0 + 0.1 * at_exits.len() as f32) <= cost(&after_writes) * 1.1;
        if !value.reaches_pad && is_cheaper { at_exits } else { after_writes }
    }
}

impl Plan {
    pub fn apply(mut self, func: &mut MachineFunction, numbering: &Numbering, cx: &mut Context) -> Sources {
        let mut sources = IdVec::filled(func.blocks.len(), Vec::new());
        let mut transfers = std::mem::take(&mut self.transfers).into_iter().peekable();
        let mut added = Vec::new();
        let mut dropped = Vec::new();
        for block in func.layout.clone() {
            let mut insts = std::mem::take(&mut func[block].insts);
            let verifies = cx.options.verify;
            let mut note = |source| {
                if verifies {
                    sources[block].push(source);
                }
            };
            for (position, inst) in insts.iter_mut().enumerate() {
                let index = numbering.index(block, position);
                while let Some(transfer) = transfers.next_if(|transfer| transfer.index == index) {
                    let (rule, code, source) = self.transfer(&transfer, inst.origin, func, cx);
                    cx.log.fired(&rule, code.origin);
                    added.push((position - dropped.len(), code));
                    note(source);
                }
                let folded = self.folded[index as usize];
                if folded.is_some() {
                    cx.log.fired(&FOLD, inst.origin);
                }
                match self.rewrite(index, inst, func, cx) {
                    true => note(Source::Original(index, folded)),
                    false => dropped.push(position),
                }
            }
            func[block].insts = insts;
            func[block].remove_positions(&dropped);
            func[block].insert_all(&mut added);
            dropped.clear();
        }
        sources
    }

    fn slot(&mut self, vreg: VReg, func: &mut MachineFunction, cx: &Context) -> SlotId {
        let size = u64::from(self.values[vreg].class.bytes);
        let align = size.next_power_of_two().min(cx.machine().stack_align());
        *self.slots[vreg]
            .get_or_insert_with(|| func.frame.slots.push(Slot { kind: SlotKind::Spill, size, align, offset: 0 }))
    }

    fn transfer(
        &mut self,
        transfer: &Transfer,
        next: Origin,
        func: &mut MachineFunction,
        cx: &Context,
    ) -> (Rule, Inst, Source) {
        let &Transfer { vreg, reg, origin, .. } = transfer;
        if let Some(recipe) = &self.values[vreg].recipe {
            return (REPEAT, repeat(recipe, RegOperand::def(reg)), Source::Recipe(vreg));
        }
        let slot = self.slot(vreg, func, cx);
        match transfer.direction {
            Direction::Store => (SPILL, inst!(origin, Generic::Spill, reg, slot), Source::SpillCode),
            Direction::Load => {
                let origin = cx.module.ctx.merge_origins(next, origin);
                (RELOAD, inst!(origin, Generic::Reload, reg, slot), Source::SpillCode)
            }
        }
    }

    /// Gives `inst` its physical registers, and says whether it stays.
    fn rewrite(&mut self, index: Index, inst: &mut Inst, func: &mut MachineFunction, cx: &Context) -> bool {
        if let Some(vreg) = self.folded[index as usize] {
            let slot = if self.values[vreg].recipe.is_some() { SlotId(0) } else { self.slot(vreg, func, cx) };
            let Some(folded) = fold(inst, vreg, &self.values[vreg], slot, func, cx.machine()) else { return false };
            *inst = folded;
        }
        let mut is_dropped = false;
        inst.for_each_reg_mut(|operand| {
            let Some(vreg) = operand.vreg() else { return };
            match self.values[vreg].use_at(index).map(|used| used.home) {
                Some(Home::Piece(piece)) if let Some(reg) = self.pieces[piece].reg => {
                    *operand = RegOperand { reg: reg.part(operand.sub).into(), sub: Default::default(), ..*operand };
                }
                _ => is_dropped = true,
            }
        });
        name_registers(inst, func);
        !is_dropped
    }
}

/// Gives each register the name that suits the size at which the instruction uses it.
fn name_registers(inst: &mut Inst, func: &MachineFunction) {
    let is_transfer =
        inst.opcode.template.is_empty() && matches!(Generic::of(inst.opcode), Some(Generic::Spill | Generic::Reload));
    let slot_bytes =
        is_transfer.then(|| inst.operands[1].slot()).flatten().map(|slot| func.frame.slots[slot].size as u8);
    for (operand, desc) in inst.operands.iter_mut().zip(&inst.opcode.operands) {
        if let Operand::Reg(operand) = operand
            && let Some(reg) = operand.phys()
            && let Some(bytes) = desc.class.filter(|class| class.contains(reg)).map(|class| class.bytes).or(slot_bytes)
        {
            operand.reg = reg.with_bytes(bytes).into();
        }
    }
}
