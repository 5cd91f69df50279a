//! Drops the jumps that lead to the next block, turning branches round where that helps.

use passlens_ir::IdSet;

use crate::mir::{BlockId, Generic, Inst, MachineFunction, Probability, Properties};
use crate::pipeline::{Context, Outcome};
use crate::{Machine, inst};

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let mut changed = false;
    let mut above = IdSet::default();
    for position in 0..func.layout.len() {
        let block = func.layout[position];
        let next = func.layout.get(position + 1).copied();
        above.insert(block);
        // Where both have to stay, the way back into a loop should be the one that takes a single instruction.
        if let [.., branch, jump] = &mut func[block].insts[..]
            && let Some((taken, other)) = branch.branch_target().zip(jump.jump_target())
            && (Some(taken) == next || (above.contains(other) && !above.contains(taken)))
        {
            changed |= swap_destinations(branch, jump, cx.machine());
        }
        let Some(next) = next else { break };
        if let Some(jump) =
            func[block].insts.last_mut().filter(|last| is_plain_jump(last) && last.jump_target() == Some(next))
        {
            *jump = inst!(jump.origin, Generic::FallThrough, next);
            changed = true;
        }
    }
    Ok(changed)
}

/// A jump that does nothing else.
pub fn is_plain_jump(inst: &Inst) -> bool {
    inst.jump_target().is_some() && inst.defs().next().is_none() && !inst.has(Properties::SIDE_EFFECTS)
}

/// Turns `if c goto a; goto b` into `if !c goto b; goto a`, if the target can.
pub fn swap_destinations(branch: &mut Inst, jump: &mut Inst, machine: &dyn Machine) -> bool {
    let (Some(taken), Some(other)) = (branch.branch_target(), jump.jump_target()) else { return false };
    if !is_plain_jump(jump) || !machine.invert_branch(branch) {
        return false;
    }
    branch.taken = branch.taken.map(Probability::opposite);
    retarget(branch, other);
    retarget(jump, taken);
    true
}

pub fn retarget(branch: &mut Inst, to: BlockId) {
    branch.operands.iter_mut().filter(|operand| operand.as_block().is_some()).for_each(|operand| *operand = to.into());
}
