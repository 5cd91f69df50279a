//! Values that are cheaper to compute again than to copy or to keep.

use passlens_ir::IdVec;

use crate::mir::{Inst, MachineFunction, Properties, RegOperand, VReg};

/// Whether `inst` gives the same value, and does nothing else, wherever it is put.
#[inline]
pub fn is_repeatable(inst: &Inst) -> bool {
    inst.has(Properties::REMATERIALIZABLE) && has_no_inputs(inst)
}

fn has_no_inputs(inst: &Inst) -> bool {
    let mut regs = inst.regs();
    regs.next().is_some_and(|def| def.is_def() && def.sub.is_whole())
        && regs.next().is_none()
        && inst.is_pure()
        && !inst.loads_mutable_memory()
}

/// For each register with a single, repeatable definition, that instruction.
pub fn recipes(func: &MachineFunction) -> IdVec<VReg, Option<&Inst>> {
    let mut recipes = IdVec::filled(func.vregs.len(), None);
    let mut is_defined = IdVec::filled(func.vregs.len(), false);
    func.insts().for_each(|inst| {
        for vreg in inst.defined_vregs() {
            let is_first = !std::mem::replace(&mut is_defined[vreg], true);
            recipes[vreg] = (is_first && is_repeatable(inst)).then_some(inst);
        }
    });
    recipes
}

/// `recipe`, computing its value into `to`.
pub fn repeat(recipe: &Inst, to: RegOperand) -> Inst {
    let mut inst = recipe.clone();
    inst.for_each_reg_mut(|def| *def = RegOperand { reg: to.reg, sub: to.sub, ..*def });
    inst
}
