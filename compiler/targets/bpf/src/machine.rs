//! The instructions that shared machine passes need to write.

use passlens_codegen::mir::{
    Address, BlockId, Inst, InstDesc, MachineFunction, PhysReg, RegisterFile, SlotId, UnitSet,
};
use passlens_codegen::pipeline::Context;
use passlens_codegen::{Machine, inst};
use passlens_ir::{Diagnostic, Origin};

use crate::instructions::Op;
use crate::registers::{FRAME, REGISTERS};
use crate::{Bpf, frame};

impl Machine for Bpf {
    fn registers(&self) -> &'static RegisterFile {
        &REGISTERS
    }

    fn instruction_tables(&self) -> Vec<&'static [InstDesc]> {
        vec![Op::table()]
    }

    fn reserved_units(&self, _: &MachineFunction) -> UnitSet {
        UnitSet::of(&[FRAME.unit])
    }

    /// The machine itself keeps r6 to r9 across a call.
    fn callee_saved(&self, _: &MachineFunction, _: &Context) -> &'static [PhysReg] {
        &[]
    }

    fn stack_align(&self) -> u64 {
        frame::ALIGN
    }

    fn jump(&self, to: BlockId, origin: Origin) -> Inst {
        inst!(origin, Op::Goto, to)
    }

    fn invert_branch(&self, branch: &mut Inst) -> bool {
        let is_conditional = branch.is(Op::If32) || branch.is(Op::If64);
        let Some(code) = is_conditional.then(|| branch.operands[1].as_imm()).flatten() else { return false };
        branch.operands[1] = (code ^ 1).into();
        true
    }

    fn copy(&self, to: PhysReg, from: PhysReg, origin: Origin, out: &mut Vec<Inst>) {
        out.push(inst!(origin, Op::Mov64, to, from));
    }

    fn spill(&self, reg: PhysReg, slot: SlotId, origin: Origin, out: &mut Vec<Inst>) {
        out.push(inst!(origin, Op::Store64, Address::slot(slot, 0), reg));
    }

    fn reload(&self, reg: PhysReg, slot: SlotId, origin: Origin, out: &mut Vec<Inst>) {
        out.push(inst!(origin, Op::Load64, reg, Address::slot(slot, 0)));
    }

    fn lower_frame(&self, func: &mut MachineFunction, cx: &mut Context) -> Result<(), Diagnostic> {
        frame::lower(func, cx)
    }
}
