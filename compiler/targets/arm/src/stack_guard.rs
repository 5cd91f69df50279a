//! The stack protector, whose secret is the C library's `__stack_chk_guard`.

use passlens_codegen::mir::{Address, BlockId, Inst, MachineFunction, MemoryAccess, SlotId, SymbolRef, VReg};
use passlens_codegen::{StackGuard, inst};
use passlens_ir::Origin;

use crate::Arm;
use crate::instructions::{Condition, Op};
use crate::registers::{CALL_CLOBBERS, GPR};

impl Arm {
    fn load_secret(&self, func: &mut MachineFunction) -> (VReg, Vec<Inst>) {
        let ([address, secret], origin) = ([(); 2].map(|()| func.new_vreg(&GPR)), func.origin);
        let symbol = SymbolRef::external("__stack_chk_guard");
        let mut insts = self.symbol_address(address, symbol, false, origin, || func.new_vreg(&GPR));
        insts.push(inst!(origin, Op::Ldr, secret, Address::reg(address, 0)).with_memory(MemoryAccess::ORDERED));
        (secret, insts)
    }
}

impl StackGuard for Arm {
    fn set(&self, func: &mut MachineFunction, slot: SlotId) -> Vec<Inst> {
        let (secret, mut insts) = self.load_secret(func);
        insts.push(inst!(func.origin, Op::Str, secret, Address::slot(slot, 0)).with_memory(MemoryAccess::ORDERED));
        insts
    }

    fn check(&self, func: &mut MachineFunction, slot: SlotId, failure: BlockId) -> Vec<Inst> {
        let ((secret, mut insts), found, origin) = (self.load_secret(func), func.new_vreg(&GPR), func.origin);
        insts.extend([
            inst!(origin, Op::Ldr, found, Address::slot(slot, 0)).with_memory(MemoryAccess::ORDERED),
            inst!(origin, Op::Cmp, secret, found),
            inst!(origin, Op::Bcc, failure, Condition::Ne.code()),
        ]);
        insts
    }

    fn fail(&self, origin: Origin) -> Inst {
        inst!(origin, Op::Bl, SymbolRef::external("__stack_chk_fail")).with_clobbers(&CALL_CLOBBERS)
    }
}
