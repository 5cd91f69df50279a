//! Microsoft's stack protector. The secret is mixed with the guard's address, so one frame's tells nothing of another's.

use passlens_codegen::mir::{Address, BlockId, Inst, MachineFunction, MemoryAccess, SlotId, SymbolRef, VReg};
use passlens_codegen::{Secret, StackGuard, inst};
use passlens_ir::Origin;

use crate::conventions::{HOME_BYTES, WINDOWS_CLOBBERS};
use crate::instructions::{Condition, Op};
use crate::registers::{GR64, RCX};

pub struct Cookie;

fn cookie() -> Address {
    Address::pc_relative(SymbolRef::external("__security_cookie"))
}

/// The address of `slot`, mixed with the word at `with`.
fn mixed(func: &mut MachineFunction, slot: SlotId, with: Address) -> (VReg, Vec<Inst>) {
    let [address, mixed] = [(); 2].map(|()| func.new_vreg(&GR64));
    let mix = inst!(func.origin, Op::Xor64, mixed, address, with).with_memory(MemoryAccess::ORDERED);
    (mixed, vec![inst!(func.origin, Op::Lea64, address, Address::slot(slot, 0)), mix])
}

impl StackGuard for Cookie {
    fn set(&self, func: &mut MachineFunction, _: &Secret, slot: SlotId) -> Vec<Inst> {
        func.frame.outgoing_bytes = func.frame.outgoing_bytes.max(HOME_BYTES);
        let (guard, mut insts) = mixed(func, slot, cookie());
        insts.push(inst!(func.origin, Op::Store64, Address::slot(slot, 0), guard).with_memory(MemoryAccess::ORDERED));
        insts
    }

    fn check(&self, func: &mut MachineFunction, _: &Secret, slot: SlotId, failure: BlockId) -> Vec<Inst> {
        let origin = func.origin;
        // The library is given the wrong value, and ends the program when it finds that too.
        if func[failure].insts[0].is_call() {
            let (found, insts) = mixed(func, slot, Address::slot(slot, 0));
            func[failure].insts.splice(0..0, insts.into_iter().chain([Inst::copy(RCX, found, origin)]));
        }
        let (found, mut insts) = mixed(func, slot, Address::slot(slot, 0));
        let compare = inst!(origin, Op::Cmp64, found, cookie()).with_memory(MemoryAccess::ORDERED);
        insts.extend([compare, inst!(origin, Op::Jcc, failure, Condition::NotEqual)]);
        insts
    }

    fn fail(&self, origin: Origin) -> Inst {
        inst!(origin, Op::Call, SymbolRef::external("__security_check_cookie"))
            .with_clobbers(&WINDOWS_CLOBBERS)
            .with_use(RCX)
    }
}
