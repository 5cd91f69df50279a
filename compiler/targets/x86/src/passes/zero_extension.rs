//! Turns a zero extension into a copy where the upper bits of the register are zero already. Expects SSA.
//!
//! The source, and whatever it is copied from, become as wide as the result, so that copies and spills keep the zeros.

use passlens_codegen::mir::analysis::Groups;
use passlens_codegen::mir::{Class, Inst, MachineFunction, VReg};
use passlens_codegen::pipeline::{Context, Outcome};
use passlens_ir::IdVec;
use passlens_opt::Rule;

use crate::instructions::Op;
use crate::registers::{GR8, GR16, GR32, GR64};

pub const IMPLIED: Rule =
    Rule::new("implied-zext", "d = Movzx a  =>  d = Copy a, if what wrote a cleared the rest of its register");

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    if !func.insts().any(|inst| extended(inst).is_some()) {
        return Ok(false);
    }
    let mut forwarded = Vec::new();
    let mut work = Vec::with_capacity(func.vregs.len());
    func.insts().for_each(|inst| {
        let is_forwarding = (inst.is_phi() || inst.as_copy().is_some()) && inst.uses().all(|reg| reg.vreg().is_some());
        for vreg in inst.defined_vregs() {
            match [&GR8, &GR16, &GR32, &GR64].contains(&func.vregs[vreg]) {
                true if is_forwarding => inst.used_vregs().for_each(|input| forwarded.push((input, vreg))),
                true => work.push((vreg, bytes_left_set(inst))),
                false => work.push((vreg, 8)),
            }
        }
    });
    let outputs = Groups::new(func.vregs.len(), &forwarded);
    let mut set_bytes = IdVec::filled(func.vregs.len(), 0);
    while let Some((vreg, bytes)) = work.pop() {
        if set_bytes[vreg] < bytes {
            set_bytes[vreg] = bytes;
            work.extend(outputs[vreg].iter().map(|&output| (output, bytes)));
        }
    }
    let mut widened: Vec<(VReg, Class)> = Vec::new();
    for inst in func.blocks.values_mut().flat_map(|block| &mut block.insts) {
        if let Some((to, from, bytes)) = extended(inst)
            && set_bytes[from] <= bytes
            && cx.log.fire(&IMPLIED, inst.origin)
        {
            *inst = Inst::copy(to, from, inst.origin);
            // Another extension may rely on this one's result.
            forwarded.push((from, to));
            widened.push((from, if bytes == 4 || func.vregs[to].bytes == 8 { &GR64 } else { &GR32 }));
        }
    }
    forwarded.iter_mut().for_each(|(input, output)| std::mem::swap(input, output));
    let inputs = Groups::new(func.vregs.len(), &forwarded);
    let changed = !widened.is_empty();
    let mut kept_bytes = IdVec::filled(func.vregs.len(), 0);
    while let Some((vreg, class)) = widened.pop() {
        if kept_bytes[vreg] < class.bytes {
            kept_bytes[vreg] = class.bytes;
            func.vregs[vreg] = if func.vregs[vreg].bytes < class.bytes { class } else { func.vregs[vreg] };
            widened.extend(inputs[vreg].iter().map(|&input| (input, class)));
        }
    }
    Ok(changed)
}

/// The result and the source of an extension, and how many bytes it keeps.
fn extended(inst: &Inst) -> Option<(VReg, VReg, u8)> {
    let bytes = match Op::of(inst.opcode)? {
        Op::Movzx8 => 1,
        Op::Movzx16 => 2,
        Op::Movzx32 => 4,
        _ => return None,
    };
    Some((inst.operands[0].vreg()?, inst.operands[1].vreg()?, bytes))
}

/// How many low bytes of its result's register may be other than zero after `inst`.
fn bytes_left_set(inst: &Inst) -> u8 {
    let writes_32_bits = inst.opcode.operands.first().is_some_and(|d| d.is_def() && d.class == Some(&GR32));
    let bound = |position: usize| match inst.operands[position].as_imm() {
        Some(0..=0xff) => 1,
        Some(0..=0xffff) => 2,
        _ => 4,
    };
    match Op::of(inst.opcode) {
        Some(Op::Movzx8) => 1,
        Some(Op::Movzx16) => 2,
        Some(Op::Movzx32) => 4,
        Some(Op::Mov32) => bound(1),
        Some(Op::And32) => bound(2),
        // A bit scan of zero may leave the whole register as it was.
        Some(Op::Bsf32 | Op::Bsr32) => 8,
        _ if writes_32_bits && !inst.opcode.template.is_empty() => 4,
        _ => 8,
    }
}
