//! Turns `Movzx32` into a copy where the upper half is zero already. Expects SSA.
//!
//! The source, and whatever it is copied from, become 64-bit registers, so that copies and spills keep the zeros.

use passlens_codegen::mir::{Inst, MachineFunction, VReg};
use passlens_codegen::pipeline::{Context, Outcome};
use passlens_ir::{IdSet, IdVec};
use passlens_opt::Rule;
use smallvec::SmallVec;

use crate::instructions::Op;
use crate::registers::{GR32, GR64};

pub const IMPLIED: Rule = Rule::new("implied-zext", "a = a 32-bit operation; d = Movzx32 a  =>  d = Copy a");

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let extended = |inst: &Inst| inst.is(Op::Movzx32).then(|| inst.operands[1].vreg()).flatten();
    if !func.insts().any(|inst| extended(inst).is_some()) {
        return Ok(false);
    }
    // For the results of phis and copies, their inputs; and the other way round.
    let mut inputs: IdVec<VReg, SmallVec<[VReg; 2]>> = IdVec::filled(func.vregs.len(), SmallVec::new());
    let (mut outputs, mut work) = (inputs.clone(), Vec::new());
    for inst in func.insts() {
        let is_forwarding = (inst.is_phi() || inst.as_copy().is_some()) && inst.uses().all(|reg| reg.vreg().is_some());
        for vreg in inst.defined_vregs() {
            if func.vregs[vreg] != &GR32 || !(is_forwarding || clears_upper_half(inst)) {
                work.push(vreg);
            } else if is_forwarding {
                inputs[vreg].extend(inst.used_vregs());
                inst.used_vregs().for_each(|input| outputs[input].push(vreg));
            }
        }
    }
    let mut unknown = IdSet::default();
    while let Some(vreg) = work.pop() {
        if unknown.insert(vreg) {
            work.extend(&outputs[vreg]);
        }
    }
    for inst in func.insts_mut() {
        if let Some(source) = extended(inst).filter(|&source| !unknown.contains(source) && cx.log.fire(&IMPLIED, inst.origin)) {
            *inst = Inst::copy(inst.operands[0].clone(), source, inst.origin);
            work.push(source);
        }
    }
    let changed = !work.is_empty();
    while let Some(vreg) = work.pop() {
        func.vregs[vreg] = &GR64;
        work.extend(std::mem::take(&mut inputs[vreg]));
    }
    Ok(changed)
}

fn clears_upper_half(inst: &Inst) -> bool {
    // A bit scan of zero may leave the whole register as it was.
    let is_scan = matches!(Op::of(inst.opcode), Some(Op::Bsf32 | Op::Bsr32));
    !is_scan && !inst.opcode.template.is_empty() && inst.opcode.operands.first().is_some_and(|d| d.is_def() && d.class == Some(&GR32))
}
