//! Replaces copies, spills and reloads by the target's instructions.

use crate::mir::{Generic, Inst, MachineFunction, MemoryAccess, Operand, PhysReg, SlotId};
use crate::pipeline::{Context, Outcome};

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let machine = cx.machine();
    let mut changed = false;
    let is_pseudo = |inst: &Inst| inst.opcode.template.is_empty();
    // A name such as `xmm0` does not say how much of the register was meant, so machine IR that was read has lost that.
    let sizes: Vec<_> = func.frame.slots.values().map(|slot| slot.size.min(u8::MAX.into()) as u8).collect();
    let within = |reg: PhysReg, slot: SlotId| reg.with_bytes(reg.bytes.min(sizes[slot.0 as usize]));
    func.rewrite_from_first(is_pseudo, |_, inst, out| {
        if !is_pseudo(&inst) {
            return out.push(inst);
        }
        let start = out.len();
        let origin = inst.origin;
        let operand = |position: usize| inst.operands.get(position);
        let reg = operand(0).and_then(Operand::phys);
        let slot = operand(1).and_then(Operand::slot);
        match (Generic::of(inst.opcode), reg, operand(1).and_then(Operand::phys), slot) {
            _ if inst.is_idle_copy() => {}
            (Some(Generic::Copy), Some(to), Some(from), _) => machine.copy(to, from, origin, out),
            (Some(Generic::Spill), Some(reg), _, Some(slot)) => machine.spill(within(reg, slot), slot, origin, out),
            (Some(Generic::Reload), Some(reg), _, Some(slot)) => machine.reload(within(reg, slot), slot, origin, out),
            _ => return out.push(inst),
        }
        for access in out[start..].iter_mut().filter(|inst| inst.may_load() || inst.may_store()) {
            access.memory.get_or_insert(MemoryAccess::PLAIN);
        }
        changed = true;
    });
    Ok(changed)
}
