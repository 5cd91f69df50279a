//! The stack protector's instructions. The C library keeps the secret in each thread's control block.

use passlens_codegen::mir::{Address, BlockId, Inst, MachineFunction, MemoryAccess, SlotId, SymbolRef, VReg};
use passlens_codegen::{StackGuard, inst};
use passlens_ir::Origin;

use crate::X86;
use crate::instructions::{Condition, Op};
use crate::registers::{FS, GR64, SYSV_CLOBBERS};

fn load_secret(func: &mut MachineFunction) -> (VReg, Inst) {
    let (secret, address) = (func.new_vreg(&GR64), Address { segment: FS, offset: 40, ..Address::default() });
    (secret, inst!(func.origin, Op::Mov64, secret, address).with_memory(MemoryAccess::ORDERED))
}

impl StackGuard for X86 {
    fn set(&self, func: &mut MachineFunction, slot: SlotId) -> Vec<Inst> {
        let (secret, load) = load_secret(func);
        vec![load, inst!(func.origin, Op::Store64, Address::slot(slot, 0), secret).with_memory(MemoryAccess::ORDERED)]
    }

    fn check(&self, func: &mut MachineFunction, slot: SlotId, failure: BlockId) -> Vec<Inst> {
        let (secret, load) = load_secret(func);
        let compare = inst!(func.origin, Op::Cmp64, secret, Address::slot(slot, 0)).with_memory(MemoryAccess::ORDERED);
        vec![load, compare, inst!(func.origin, Op::Jcc, failure, Condition::NotEqual)]
    }

    fn fail(&self, origin: Origin) -> Inst {
        inst!(origin, Op::Call, SymbolRef::external("__stack_chk_fail").with_relocation("@PLT"))
            .with_clobbers(&SYSV_CLOBBERS)
    }
}
