//! The stack protector's instructions. The C library keeps the secret in each thread's control block, and
//! without one it is a variable. The module's flags can name another place.

use passlens_codegen::mir::{Address, BlockId, Inst, MachineFunction, MemoryAccess, SlotId, SymbolRef, VReg};
use passlens_codegen::{Secret, StackGuard, inst};
use passlens_ir::Origin;

use crate::X86;
use crate::conventions::SYSV_CLOBBERS;
use crate::instructions::{Condition, Op};
use crate::registers::{FS, GR64, GS};

const USUAL_OFFSET: i64 = 40;

fn load_secret(x86: &X86, func: &mut MachineFunction, place: &Secret) -> (VReg, Vec<Inst>) {
    let secret = func.new_vreg(&GR64);
    let origin = func.origin;
    let mut insts = Vec::new();
    let segment = if place.register.as_deref().map_or(place.is_in_kernel, |name| name == "gs") { GS } else { FS };
    let address = match &place.symbol {
        _ if place.is_global.unwrap_or(x86.is_bare_metal) => {
            let entry = SymbolRef::external(Secret::USUAL_SYMBOL).with_relocation("@GOTPCREL");
            let pointer = func.new_vreg(&GR64);
            insts.push(
                inst!(origin, Op::Mov64, pointer, Address::pc_relative(entry)).with_memory(MemoryAccess::ORDERED),
            );
            Address::reg(pointer, 0)
        }
        Some(symbol) => Address { segment, ..Address::pc_relative(SymbolRef::external(symbol)) },
        None => Address { segment, offset: place.offset.unwrap_or(USUAL_OFFSET), ..Address::default() },
    };
    insts.push(inst!(origin, Op::Mov64, secret, address).with_memory(MemoryAccess::ORDERED));
    (secret, insts)
}

impl StackGuard for X86 {
    fn set(&self, func: &mut MachineFunction, place: &Secret, slot: SlotId) -> Vec<Inst> {
        let (secret, mut insts) = load_secret(self, func, place);
        insts.push(inst!(func.origin, Op::Store64, Address::slot(slot, 0), secret).with_memory(MemoryAccess::ORDERED));
        insts
    }

    fn check(&self, func: &mut MachineFunction, place: &Secret, slot: SlotId, failure: BlockId) -> Vec<Inst> {
        let (secret, mut insts) = load_secret(self, func, place);
        let compare = inst!(func.origin, Op::Cmp64, secret, Address::slot(slot, 0)).with_memory(MemoryAccess::ORDERED);
        insts.extend([compare, inst!(func.origin, Op::Jcc, failure, Condition::NotEqual)]);
        insts
    }

    fn fail(&self, origin: Origin) -> Inst {
        inst!(origin, Op::Call, SymbolRef::external("__stack_chk_fail").with_relocation("@PLT"))
            .with_clobbers(&SYSV_CLOBBERS)
    }
}
