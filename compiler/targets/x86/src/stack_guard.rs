//! The stack protector's instructions. Linux's C library keeps the secret in each thread's control block, and
//! elsewhere it is a variable. The module's flags can name another place.

use passlens_codegen::emit::REFERENCE_POINTER;
use passlens_codegen::mir::{Address, BlockId, Inst, MachineFunction, MemoryAccess, SlotId, SymbolRef, VReg};
use passlens_codegen::{Secret, StackGuard, System, inst};
use passlens_ir::Origin;

use crate::X86;
use crate::conventions::HOME_BYTES;
use crate::instructions::{Condition, Op};
use crate::registers::{FS, GR64, GS};
use crate::symbols::through_stub;

const USUAL_OFFSET: i64 = 40;

fn load_secret(x86: &X86, func: &mut MachineFunction, place: &Secret) -> (VReg, Vec<Inst>) {
    let secret = func.new_vreg(&GR64);
    let origin = func.origin;
    let mut insts = Vec::new();
    let segment = if place.register.as_deref().map_or(place.is_in_kernel, |name| name == "gs") { GS } else { FS };
    let is_global = place.is_global.unwrap_or(x86.is_bare_metal || x86.system != System::Elf);
    let variable = SymbolRef::external(Secret::USUAL_SYMBOL);
    let address = match &place.symbol {
        _ if is_global && x86.system == System::Uefi => Address::pc_relative(variable),
        _ if is_global => {
            let entry =
                variable.with_relocation(if x86.system == System::MinGw { REFERENCE_POINTER } else { "@GOTPCREL" });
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
        if self.is_windows() {
            func.frame.outgoing_bytes = func.frame.outgoing_bytes.max(HOME_BYTES);
        }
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
        inst!(origin, Op::Call, through_stub(self.system, SymbolRef::external("__stack_chk_fail")))
            .with_clobbers(self.usual_clobbers())
    }
}
