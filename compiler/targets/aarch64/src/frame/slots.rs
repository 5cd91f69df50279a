//! Replaces stack slots by addresses. One that its instruction cannot reach is worked out in a scratch register.

use passlens_codegen::mir::{self, Address, Base, Inst, Opcode, Operand, PhysReg, RegOperand, Slot, SlotKind};

use super::layout::Layout;
use super::{BASE_POINTER, add_offset};
use crate::immediates::{is_arithmetic, reaches};
use crate::instructions::{Int, Mem, Pair};
use crate::registers::{FRAME_POINTER, SP};

fn can_add(opcode: Opcode, address: &Address, offset: i64) -> bool {
    let bytes = opcode.operands.iter().find_map(|desc| desc.memory_bytes).unwrap_or(1);
    match () {
        _ if offset == 0 || address.index.is_some() => offset == 0,
        _ if opcode == Int::FrameAddress.into() => is_arithmetic(offset.unsigned_abs()),
        _ if Pair::of(opcode).is_some() => Pair::reaches(offset, bytes),
        _ => Mem::of(opcode).is_some() && reaches(offset, bytes),
    }
}

impl Layout {
    /// The registers that `slot` is at a known distance from, with those distances.
    fn bases(&self, slot: &Slot) -> impl Iterator<Item = (PhysReg, i64)> + Clone {
        let is_incoming = slot.kind == SlotKind::Incoming;
        let depth = if is_incoming { -self.headroom } else { self.slots_depth } - slot.offset;
        let is_realigned = self.realignment.is_some();
        let from_bottom = self.depth - depth;
        let bases = [
            (SP, from_bottom, !(self.is_dynamic || is_realigned && is_incoming)),
            (BASE_POINTER, from_bottom, self.is_dynamic && is_realigned && !is_incoming),
            (
                FRAME_POINTER,
                self.saves.record_depth() - depth,
                self.trusts_frame_pointer && (is_incoming || !is_realigned),
            ),
        ];
        bases.into_iter().filter(|&(.., is_known)| is_known).map(|(reg, offset, _)| (reg, offset))
    }

    /// Pushes `inst` with real addresses, unless it needs more scratch registers than there are.
    pub fn resolve_slots(&self, frame: &mir::Frame, mut inst: Inst, scratch: &[PhysReg], out: &mut Vec<Inst>) -> bool {
        let (opcode, origin) = (inst.opcode, inst.origin);
        let result = inst.operands.first().and_then(Operand::phys).filter(|_| opcode == Int::FrameAddress.into());
        let mut scratch = scratch.iter().copied();
        for operand in &mut inst.operands {
            if let Operand::Slot(slot) = *operand {
                *operand = Address::slot(slot, 0).into();
            }
            let Operand::Address(address) = operand else { continue };
            let Some(slot) = address.base_slot() else { continue };
            let places = self.bases(&frame.slots[slot]).map(|(reg, offset)| (reg, offset.wrapping_add(address.offset)));
            let direct = places.clone().find(|&(_, offset)| can_add(opcode, address, offset));
            let Some((mut base, mut offset)) =
                direct.or_else(|| places.min_by_key(|(_, offset)| offset.unsigned_abs()))
            else {
                return false;
            };
            if let Some(result) = result {
                add_offset(result, base, offset, origin, out);
                return true;
            }
            if direct.is_none() {
                let Some(near) = scratch.next() else { return false };
                let rest =
                    Some(offset & 0xfff).filter(|&rest| offset > 0 && can_add(opcode, address, rest)).unwrap_or(0);
                add_offset(near, base, offset - rest, origin, out);
                (base, offset) = (near, rest);
            }
            (address.base, address.offset) = (Base::Reg(RegOperand::read(base)), offset);
        }
        out.push(inst);
        true
    }
}
