//! Instruction selection: which module takes which node.

mod address;
mod atomics;
mod calls;
mod compare;
mod flags;
mod float;
mod integer;
mod lists;
mod operands;
mod rows;
mod symbols;
mod vector;
mod vocabulary;

use passlens_codegen::dag::{Node, NodeId, Op, Selector};
use passlens_codegen::emit;
use passlens_codegen::mir::{Inst, Role};

pub use self::rows::integer_patterns;
pub use self::symbols::{ELF_RELOCATIONS, MACHO_RELOCATIONS};
use crate::AArch64;
use crate::instructions::{Control, Frame, Link};

impl AArch64 {
    pub(crate) fn select_node(&self, s: &Selector, id: NodeId, node: &Node) -> Option<()> {
        let inputs = node.inputs();
        let mut types = node.types.iter().copied().chain(inputs.iter().map(|input| input.ty));
        match node.op {
            Op::Br => emit!(s, Control::B, node.blocks()[0]),
            Op::BrCond => self.select_branch(s, node),
            Op::BrIndirect => {
                let jump = s.inst(Control::Br.into(), &mut [inputs[0].into()]);
                s.push(node.blocks().iter().copied().fold(jump, Inst::with));
            }
            Op::Trap => emit!(s, Control::Brk, 1),
            Op::DebugTrap => emit!(s, Control::Brk, 0xf000),
            Op::Return | Op::Call | Op::DynamicAlloca | Op::StackSave | Op::StackRestore | Op::OutgoingArguments => {
                return self.select_call_or_stack(s, id, node);
            }
            Op::Machine if node.opcode() == Frame::StripSignature.into() => {
                return self.select_call_or_stack(s, id, node);
            }
            Op::Machine if node.opcode() == Link::ThreadPointer.into() => return None,
            Op::Add if self.select_symbol_with_offset(s, id).is_some() => {}
            Op::Symbol | Op::BrTable => return self.select_symbol_or_table(s, id, node),
            Op::AtomicRmw | Op::CmpXchg | Op::Fence => return self.select_atomic(s, id, node),
            Op::Load | Op::Store if node.memory().is_atomic() => return self.select_atomic(s, id, node),
            _ if self.select_from_lane(s, id, node).is_some() => {}
            Op::Load | Op::Store => return self.select_access(s, id, node),
            Op::Undef | Op::Freeze | Op::Pin | Op::CopyToReg | Op::InlineAsm | Op::CallStart => return None,
            Op::LifetimeStart | Op::LifetimeEnd | Op::Unreachable => return None,
            Op::Machine if lists::select(s, id, node).is_some() => {}
            Op::Machine if node.opcode().position_of(Role::LaneType).is_some() => {
                return self.select_vector(s, id, node);
            }
            _ if types.clone().any(|ty| ty.is_vector()) => return self.select_vector(s, id, node),
            Op::Machine if node.has_chain_result() => return None,
            Op::ICmp | Op::FCmp | Op::Select => return self.select_integer(s, id, node),
            _ if types.any(|ty| ty.is_float()) => return self.select_float(s, id, node),
            _ => return self.select_integer(s, id, node),
        }
        Some(())
    }
}
