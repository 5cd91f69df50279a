//! Turns a zero extension into a copy where the upper bits of the register are zero already. Expects SSA.
//!
//! The source, and whatever it is copied from, become as wide as the result, so that copies and spills keep the zeros.

use passlens_ir::IdVec;
use passlens_opt::Rule;

use crate::mir::analysis::Groups;
use crate::mir::{Class, Inst, MachineFunction, VReg};
use crate::pipeline::Context;

/// Says that nothing is known of a register.
pub const ALL_BITS: u8 = u8::MAX;

pub trait Extensions {
    /// If all that `inst` does is to give operand 0 the low bits of operand 1, with zeros above: how many bits.
    fn kept_bits(&self, inst: &Inst) -> Option<u8>;

    /// How many low bits of the whole register may be other than zero, in each result of `inst`.
    fn bits_left_set(&self, inst: &Inst) -> u8;

    /// Whether it holds integers. Only copies between such classes hand their zeros on.
    fn is_general(&self, class: Class) -> bool;

    /// The class whose copies and spills keep all the zeros that `extension` would have put in a `result`.
    fn class_keeping(&self, extension: &Inst, result: Class) -> Class;
}

pub fn run(func: &mut MachineFunction, cx: &mut Context, target: &dyn Extensions, rule: &Rule) -> bool {
    let extended = |inst: &Inst| {
        let bits = target.kept_bits(inst)?;
        Some((inst.operands[0].vreg()?, inst.operands[1].vreg()?, bits))
    };
    if !func.insts().any(|inst| extended(inst).is_some()) {
        return false;
    }
    let mut forwarded = Vec::new();
    let set_bits = bits_that_may_be_set(func, target, &mut forwarded);
    let mut widened = Vec::new();
    for inst in func.blocks.values_mut().flat_map(|block| &mut block.insts) {
        if let Some((to, from, bits)) = extended(inst)
            && set_bits[from] <= bits
            && cx.log.fire(rule, inst.origin)
        {
            widened.push((from, target.class_keeping(inst, func.vregs[to])));
            *inst = Inst::copy(to, from, inst.origin);
            // Another extension may rely on this one's result.
            forwarded.push((from, to));
        }
    }
    let changed = !widened.is_empty();
    widen(func, widened, forwarded);
    changed
}

/// Also lists each input of a copy or phi, with its output.
fn bits_that_may_be_set(
    func: &MachineFunction,
    target: &dyn Extensions,
    forwarded: &mut Vec<(VReg, VReg)>,
) -> IdVec<VReg, u8> {
    let mut work = Vec::with_capacity(func.vregs.len());
    func.insts().for_each(|inst| {
        let is_forwarding = (inst.is_phi() || inst.as_copy().is_some()) && inst.uses().all(|reg| reg.vreg().is_some());
        for vreg in inst.defined_vregs() {
            match target.is_general(func.vregs[vreg]) {
                true if is_forwarding => inst.used_vregs().for_each(|input| forwarded.push((input, vreg))),
                true => work.push((vreg, target.bits_left_set(inst))),
                false => work.push((vreg, ALL_BITS)),
            }
        }
    });
    let outputs = Groups::new(func.vregs.len(), forwarded);
    let mut set_bits = IdVec::filled(func.vregs.len(), 0);
    while let Some((vreg, bits)) = work.pop() {
        if set_bits[vreg] < bits {
            set_bits[vreg] = bits;
            work.extend(outputs[vreg].iter().map(|&output| (output, bits)));
        }
    }
    set_bits
}

fn widen(func: &mut MachineFunction, mut work: Vec<(VReg, Class)>, mut forwarded: Vec<(VReg, VReg)>) {
    forwarded.iter_mut().for_each(|(input, output)| std::mem::swap(input, output));
    let inputs = Groups::new(func.vregs.len(), &forwarded);
    let mut kept_bytes = IdVec::filled(func.vregs.len(), 0);
    while let Some((vreg, class)) = work.pop() {
        if kept_bytes[vreg] < class.bytes {
            kept_bytes[vreg] = class.bytes;
            func.vregs[vreg] = if func.vregs[vreg].bytes < class.bytes { class } else { func.vregs[vreg] };
            work.extend(inputs[vreg].iter().map(|&input| (input, class)));
        }
    }
}
