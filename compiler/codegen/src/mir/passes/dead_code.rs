//! Removes instructions whose results nothing uses, and blocks that nothing reaches. It works in every form.

use passlens_ir::IdSet;

use crate::mir::analysis::{Flow, Groups, LiveUnits};
use crate::mir::{Form, Inst, MachineFunction, UnitSet, VReg};
use crate::pipeline::{Context, Outcome};

/// Removing a reader of a physical register can free its writer, for the next round.
const MOST_ROUNDS: usize = 3;

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let flow = Flow::of(func);
    let reserved = cx.machine().reserved_units(func);
    if func.form == Form::Allocated {
        return Ok(sweep_physical(func, &LiveUnits::new(func, &flow.cfg), reserved));
    }
    let mut changed = false;
    for _ in 0..MOST_ROUNDS {
        let mut stays = LiveUnits::new(func, &flow.cfg).live_writes(func, reserved);
        mark_needed(func, &mut stays);
        if !stays.contains(&false) {
            break;
        }
        let mut stays = stays.into_iter();
        let mut frees_more = false;
        changed |= func.retain_insts(|inst| {
            let stays = stays.next() == Some(true);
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
fn mark_needed(func: &MachineFunction, stays: &mut [bool]) {
    let mut insts: Vec<&Inst> = Vec::with_capacity(stays.len());
    func.insts().for_each(|inst| insts.push(inst));
    let mut writes = Vec::with_capacity(insts.len());
    let mut work = Vec::with_capacity(insts.len());
    for ((index, inst), stays) in (0u32..).zip(&insts).zip(&mut *stays) {
        *stays = *stays || !inst.is_pure();
        if *stays {
            work.push(index);
        } else {
            inst.defined_vregs().for_each(|vreg| writes.push((vreg, index)));
        }
    }
    let writers = Groups::<VReg, u32>::new(func.vregs.len(), &writes);
    let mut used = IdSet::default();
    while let Some(index) = work.pop() {
        for vreg in insts[index as usize].used_vregs() {
            if used.insert(vreg) {
                let unmarked =
                    writers[vreg].iter().filter(|&&writer| !std::mem::replace(&mut stays[writer as usize], true));
                unmarked.for_each(|&writer| work.push(writer));
            }
        }
    }
}

/// After allocation: one backward walk over each block.
pub fn sweep_physical(func: &mut MachineFunction, live: &LiveUnits, reserved: UnitSet) -> bool {
    let mut changed = false;
    let mut dead = Vec::new();
    for &block in &func.layout {
        let code = &mut func.blocks[block];
        let mut units = live.live_out[block];
        dead.clear();
        for (position, inst) in code.insts.iter().enumerate().rev() {
            if !LiveUnits::writes_live(inst, &units, &reserved) && inst.is_pure() {
                dead.push(position);
            } else {
                LiveUnits::step_back(&mut units, inst);
            }
        }
        changed |= !dead.is_empty();
        dead.reverse();
        code.remove_positions(&dead);
    }
    changed
}

pub fn remove_unreachable_blocks(func: &mut MachineFunction) -> bool {
    let mut reachable = IdSet::from_iter([func.entry()]);
    let mut work = vec![func.entry()];
    while let Some(block) = work.pop() {
        func.successors(block).iter().filter(|&&to| reachable.insert(to)).for_each(|&to| work.push(to));
    }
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
