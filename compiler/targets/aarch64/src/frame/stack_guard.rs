//! The stack protector, whose secret is the C library's `__stack_chk_guard`.

use passlens_codegen::mir::{Address, BlockId, Inst, MachineFunction, MemoryAccess, SlotId, SymbolRef, VReg};
use passlens_codegen::{Secret, StackGuard, inst};
use passlens_ir::Origin;

use crate::AArch64;
use crate::conventions::CALL_CLOBBERS;
use crate::instructions::{Condition, Control, Int, Link, Mem};
use crate::registers::X;

impl AArch64 {
    fn load_secret(&self, func: &mut MachineFunction) -> (VReg, Vec<Inst>) {
        let secret = func.new_vreg(&X);
        let [page, entry] = self.halves(&SymbolRef::external(Secret::USUAL_SYMBOL), true);
        (secret, vec![inst!(func.origin, Link::LoadSecret, secret, page, entry).with_memory(MemoryAccess::ORDERED)])
    }
}

impl StackGuard for AArch64 {
    fn set(&self, func: &mut MachineFunction, _: &Secret, slot: SlotId) -> Vec<Inst> {
        let (secret, mut insts) = self.load_secret(func);
        insts.push(inst!(func.origin, Mem::StrX, secret, Address::slot(slot, 0)).with_memory(MemoryAccess::ORDERED));
        insts
    }

    fn check(&self, func: &mut MachineFunction, _: &Secret, slot: SlotId, failure: BlockId) -> Vec<Inst> {
        let (secret, mut insts) = self.load_secret(func);
        let (found, origin) = (func.new_vreg(&X), func.origin);
        insts.extend([
            inst!(origin, Mem::LdrX, found, Address::slot(slot, 0)).with_memory(MemoryAccess::ORDERED),
            inst!(origin, Int::Cmp64, secret, found),
            inst!(origin, Control::Bcc, failure, Condition::Ne.code()),
        ]);
        insts
    }

    fn fail(&self, origin: Origin) -> Inst {
        inst!(origin, Control::Bl, SymbolRef::external("__stack_chk_fail")).with_clobbers(&CALL_CLOBBERS)
    }
}
