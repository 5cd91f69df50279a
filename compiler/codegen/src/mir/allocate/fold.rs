//! Lets an instruction use a spilled value where it is, with no register for it.

use super::pieces::Value;
use super::rematerialize::repeat;
use crate::mir::{
    Address, Generic, Inst, MachineFunction, MemoryAccess, Operand, Reg, RegOperand, SlotId, SymbolKind, VReg,
};
use crate::{Machine, inst};

/// `inst` without any mention of `vreg`, whose value is in `slot` or comes from its recipe. The other registers keep
/// their order.
pub fn fold(
    inst: &Inst,
    vreg: VReg,
    value: &Value,
    slot: SlotId,
    func: &MachineFunction,
    machine: &dyn Machine,
) -> Option<Inst> {
    let mentions: smallvec::SmallVec<[_; 2]> = inst.regs().filter(|reg| reg.vreg() == Some(vreg)).collect();
    if mentions.iter().any(|reg| !reg.sub.is_whole()) {
        return None;
    }
    if let (Some((to, from)), [ours]) = (inst.as_copy(), &mentions[..]) {
        let other = if ours.is_def() { from } else { to };
        return is_like(other, value, func).then(|| match &value.recipe {
            Some(recipe) => Inst { origin: inst.origin, ..repeat(recipe, to) },
            None if ours.is_def() => inst!(inst.origin, Generic::Spill, from, slot),
            None => inst!(inst.origin, Generic::Reload, to, slot),
        });
    }
    let has_address = inst.operands.iter().any(|operand| matches!(operand, Operand::Address(_)));
    // The frame is gone by the time of a tail call.
    if has_address || inst.is_return() {
        return None;
    }
    let (address, access) = match &value.recipe {
        Some(recipe) => pooled_constant(recipe, value).filter(|_| mentions.len() == 1 && !inst.is_call())?,
        None => (Address::slot(slot, 0), MemoryAccess::PLAIN),
    };
    let folded = match mentions[..] {
        [read] if read.is_use() => {
            let position = inst.operands.iter().position(|operand| operand.vreg() == Some(vreg))?;
            inst.opcode.operands.get(position)?.memory_bytes.filter(|&bytes| bytes <= value.class.bytes)?;
            let mut folded = inst.clone();
            folded.operands[position] = address.into();
            folded
        }
        [_, read] if read.tied_to == Some(0) && inst.operands[0].vreg() == Some(vreg) => {
            machine.update_in_slot(inst, slot, value.class.bytes)?
        }
        _ => return None,
    };
    Some(if inst.is_call() { folded } else { folded.with_memory(access) })
}

/// Where `recipe` finds the whole of the value, if that is in the pool of constants.
fn pooled_constant(recipe: &Inst, value: &Value) -> Option<(Address, MemoryAccess)> {
    let [_, Operand::Address(address)] = &recipe.operands[..] else { return None };
    let is_pooled = address.symbol.as_ref().is_some_and(|symbol| matches!(symbol.kind, SymbolKind::Constant(_)));
    let is_whole = recipe.may_load() && recipe.opcode.operands[1].memory_bytes == Some(value.class.bytes);
    (is_pooled && is_whole).then_some(((**address).clone(), recipe.memory?))
}

/// Whether `reg` could hold `value`, so that the instructions that load and store one suit the other.
fn is_like(reg: RegOperand, value: &Value, func: &MachineFunction) -> bool {
    match reg.reg {
        Reg::Physical(reg) => value.class.contains(reg),
        Reg::Virtual(vreg) => func.vregs[vreg].fits(reg.sub, value.class),
    }
}
