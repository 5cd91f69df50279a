//! Removes instructions whose results nothing uses, and blocks that nothing reaches. It works in every form.

use passlens_ir::graph::reverse_postorder;
use passlens_ir::{IdSet, IdVec};
use smallvec::SmallVec;

use crate::mir::analysis::{Cfg, LiveUnits};
use crate::mir::{BlockId, Form, Inst, MachineFunction, RegOperand, UnitSet, VReg};
use crate::pipeline::{Context, Outcome};

/// Removing a reader of a physical register can free its writer, for the next round.
const MOST_ROUNDS: usize = 3;

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let (cfg, reserved) = (Cfg::new(func), cx.machine().reserved_units(func));
    if func.form == Form::Allocated {
        return Ok(sweep_physical(func, &LiveUnits::new(func, &cfg), reserved));
    }
    let mut changed = false;
    for _ in 0..MOST_ROUNDS {
        let needs_physical = LiveUnits::new(func, &cfg).live_writes(func, reserved);
        let used = used_registers(func, &needs_physical);
        let (mut flags, mut frees_more) = (needs_physical.iter(), false);
        changed |= func.retain_insts(|inst| {
            let stays =
                flags.next() == Some(&true) || !inst.is_pure() || inst.defined_vregs().any(|vreg| used.contains(vreg));
            frees_more |= !stays && inst.uses().any(|reg| reg.phys().is_some());
            stays
        });
        if !frees_more {
            break;
        }
    }
    Ok(changed)
}

/// Marks from the instructions that must stay, so phis that only feed each other are left out.
fn used_registers(func: &MachineFunction, needs_physical: &[bool]) -> IdSet<VReg> {
    let mut writers: IdVec<VReg, SmallVec<[&Inst; 1]>> = IdVec::filled(func.vregs.len(), SmallVec::new());
    let mut work = Vec::new();
    for (inst, &is_needed) in func.insts().zip(needs_physical) {
        if is_needed || !inst.is_pure() {
            work.push(inst);
        } else {
            inst.defined_vregs().for_each(|vreg| writers[vreg].push(inst));
        }
    }
    let mut used = IdSet::default();
    while let Some(inst) = work.pop() {
        inst.used_vregs().filter(|&vreg| used.insert(vreg)).for_each(|vreg| work.extend(&writers[vreg]));
    }
    used
}

/// After allocation: one backward walk over each block.
pub fn sweep_physical(func: &mut MachineFunction, live: &LiveUnits, reserved: UnitSet) -> bool {
    let mut changed = false;
    for &block in &func.layout {
        let (code, mut units) = (&mut func.blocks[block], live.live_out[block]);
        let mut dead = SmallVec::<[usize; 8]>::new();
        for (position, inst) in code.insts.iter().enumerate().rev() {
            let is_needed = |reg| units.overlaps(reg) || reserved.overlaps(reg);
            if !inst.defs().filter_map(RegOperand::phys).any(is_needed) && inst.is_pure() {
                dead.push(position);
            } else {
                LiveUnits::step_back(&mut units, inst);
            }
        }
        changed |= !dead.is_empty();
        code.remove_positions(dead.into_iter().rev());
    }
    changed
}

pub fn remove_unreachable_blocks(func: &mut MachineFunction) -> bool {
    let reachable: IdSet<BlockId> = reverse_postorder(&Cfg::new(func)).into_iter().collect();
    if reachable.len() == func.layout.len() {
        return false;
    }
    for &block in &func.layout {
        if reachable.contains(block) {
            func.blocks[block].remove_predecessors(|from| !reachable.contains(from));
        } else {
            func.blocks[block].insts.clear();
        }
    }
    func.layout.retain(|&block| reachable.contains(block));
    true
}
