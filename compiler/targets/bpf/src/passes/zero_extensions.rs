//! Turns a 32-bit move of a register whose upper half is zero into a plain copy.

use passlens_codegen::mir::{Inst, MachineFunction, VReg};
use passlens_codegen::pipeline::{Context, Outcome};
use passlens_ir::{IdMap, IdSet};
use passlens_opt::Rule;

use crate::instructions::{CLEARS_TOP, Op};

pub const ALREADY_EXTENDED: Rule = Rule::new("already-extended", "the low half of x = x, when its upper half is zero");

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let wide = may_be_wide(func);
    let mut changed = false;
    for inst in func.insts_mut().filter(|inst| inst.is(Op::Mov32)) {
        if let (Some(to), Some(from)) = (inst.operands[0].vreg(), inst.operands[1].vreg())
            && !wide.contains(from)
            && cx.log.fire(&ALREADY_EXTENDED, inst.origin)
        {
            *inst = Inst::copy(to, from, inst.origin);
            changed = true;
        }
    }
    Ok(changed)
}

/// The registers whose upper half may hold something.
fn may_be_wide(func: &MachineFunction) -> IdSet<VReg> {
    let (mut work, mut copies): (Vec<VReg>, IdMap<VReg, Vec<VReg>>) = Default::default();
    for inst in func.insts() {
        let passes_on = inst.is_phi() || inst.as_copy().is_some_and(|(_, from)| from.vreg().is_some());
        let is_small_number = inst.is(Op::Mov64) && inst.operands[1].as_imm().is_some_and(|number| number >= 0);
        if passes_on {
            inst.used_vregs().for_each(|from| copies[from].extend(inst.defined_vregs()));
        } else if !is_small_number && (Op::of(inst.opcode).is_none() || inst.opcode.target_flags & CLEARS_TOP == 0) {
            work.extend(inst.defined_vregs());
        }
    }
    let mut wide = IdSet::default();
    while let Some(vreg) = work.pop() {
        if wide.insert(vreg) {
            work.extend(&copies[vreg]);
        }
    }
    wide
}
