//! Giving back the room of erased instructions.

use super::{Body, Position};
use crate::{IdVec, Inst, Value};

impl Body {
    /// Whether much of its room holds no instruction.
    pub(crate) fn is_sparse(&self) -> bool {
        self.insts.capacity() > self.size + self.size / 32 + 2
    }

    /// Gives back the room that was kept for growth.
    pub(crate) fn trim(&mut self) {
        self.insts.trim();
        self.places.trim();
        self.blocks.trim();
    }

    /// Gives the instructions new ids, with no gaps and in the same order. It prints as before, and counts as no edit.
    pub(crate) fn compact(&mut self) {
        self.outline = Default::default();
        let (mut ids, mut kept) = (IdVec::<Inst, Inst>::with_capacity(self.insts.len()), 0);
        for inst in self.insts.ids() {
            ids.push(Inst(kept));
            kept += u32::from(self.contains(inst));
        }
        let renumber = |inst: &mut Inst| *inst = ids[*inst];
        let renumber_value = |value: &mut Value| {
            if let Value::Inst(inst) = value {
                renumber(inst);
            }
        };

        for (mut position, mut records) in std::mem::take(&mut self.debug_records) {
            for operand in records.iter_mut().flat_map(|record| &mut record.operands) {
                for value in operand.values_mut() {
                    *value = self.current_value(*value).unwrap_or_else(|| self.ctx.poison(self.type_of(*value)).into());
                    renumber_value(value);
                }
            }
            if let Position::Before(inst) = &mut position {
                renumber(inst);
            }
            self.debug_records.insert(position, records);
        }

        let fingerprints = self.fingerprints.iter().zip(self.places.values());
        self.fingerprints = fingerprints.filter(|(_, place)| place.block.get().is_some()).map(|(&it, _)| it).collect();
        self.fingerprints.shrink_to_fit();
        let slots = std::mem::replace(&mut self.insts, IdVec::with_capacity(self.size));
        let places = std::mem::replace(&mut self.places, IdVec::with_capacity(self.size));
        for (mut slot, mut place) in slots.into_iter().zip(places).filter(|(_, place)| place.block.get().is_some()) {
            slot.data.operands.iter_mut().for_each(renumber_value);
            slot.uses.iter_mut().for_each(|used| renumber(&mut used.user));
            slot.uses.shrink_to_fit();
            slot.replaced_by = None;
            for link in [&mut place.previous, &mut place.next] {
                *link = link.get().map(|inst| ids[inst]).into();
            }
            self.insts.push(slot);
            self.places.push(place);
        }
        self.blocks.trim();
        self.params.iter_mut().flat_map(|param| &mut param.uses).for_each(|used| renumber(&mut used.user));
        self.blocks.values_mut().flat_map(|block| block.first.iter_mut().chain(&mut block.last)).for_each(renumber);
    }
}
