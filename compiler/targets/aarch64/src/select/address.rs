//! Addressing modes, and plain loads and stores.

use passlens_codegen::dag::{Node, NodeId, Op, Selector, Val};
use passlens_codegen::emit;
use passlens_codegen::mir::{Address, Opcode};

use crate::AArch64;
use crate::instructions::Mem;

impl AArch64 {
    pub(crate) fn address(&self, s: &Selector, pointer: Val, _: Opcode) -> Address {
        Address::reg(s.reg(pointer), 0)
    }

    pub(super) fn select_access(&self, s: &Selector, id: NodeId, node: &Node) -> Option<()> {
        let value = if node.op == Op::Load { s.result(id, 0) } else { node.operands[1] };
        let memory = node.memory();
        let is_wide = value.ty.bits() == 64;
        let [load, store] = Mem::transfers(memory.ty.bytes() as u8, value.ty.is_scalar_int());
        let opcode = match (load, memory.extension) {
            _ if node.op == Op::Store => store,
            (Mem::Ldrb, Op::SExt) => [Mem::Ldrsb32, Mem::Ldrsb64][usize::from(is_wide)],
            (Mem::Ldrh, Op::SExt) => [Mem::Ldrsh32, Mem::Ldrsh64][usize::from(is_wide)],
            (Mem::LdrW, Op::SExt) if is_wide => Mem::Ldrsw,
            _ => load,
        };
        emit!(s, opcode, value, node.address());
        Some(())
    }
}
