//! Calls, returns and the stack pointer.

use passlens_codegen::dag::{Input, Node, NodeId, Op, Selector};
use passlens_codegen::emit;
use passlens_codegen::mir::RegMask;

use crate::AArch64;
use crate::conventions::CALL_CLOBBERS;
use crate::frame::Protection;
use crate::instructions::{Control, Frame, Int};
use crate::registers::{LR, SCRATCH, SP};

impl AArch64 {
    pub(super) fn select_call_or_stack(&self, s: &Selector, id: NodeId, node: &Node) -> Option<()> {
        let inputs = node.inputs();
        match node.op {
            Op::Return => s.emit_reading(s.inst(Control::Ret.into(), &mut []), node.registers(), inputs),
            Op::Call if node.is_root() => return jump(s, id, node),
            Op::Call => return call(s, id, node),
            Op::DynamicAlloca => emit!(s, Frame::DynamicAlloca, s.result(id, 0), inputs[0], i64::from(node.bits())),
            Op::StackSave | Op::OutgoingArguments => emit!(s, Int::Mov64, s.result(id, 0), SP),
            Op::StackRestore => emit!(s, Int::Mov64, SP, s.reg(inputs[0])),
            // The instruction that strips a signature works only on `x30`.
            _ => {
                s.copy(LR, inputs[0]);
                emit!(s, Frame::StripSignature);
                s.copy_result(s.result(id, 0), LR);
            }
        }
        Some(())
    }
}

fn call(s: &Selector, id: NodeId, node: &Node) -> Option<()> {
    let call = node.call();
    let inst = match &call.callee {
        Some(symbol) => s.inst(Control::Bl.into(), &mut [symbol.clone().into()]),
        None => s.inst(Control::Blr.into(), &mut [s.reg(*node.operands.last()?).into()]),
    };
    // An unwinder restores no more than AAPCS64's callee-saved registers.
    let own: &RegMask = call.signature.convention.clobbers;
    let preserves_more = !(CALL_CLOBBERS.clobbered - own.clobbered).is_empty();
    s.emit_call(
        id,
        node,
        inst.with_clobbers(if preserves_more && call.landing_pad.is_some() { &CALL_CLOBBERS } else { own }),
    );
    Some(())
}

fn jump(s: &Selector, id: NodeId, node: &Node) -> Option<()> {
    let (opcode, callee): (_, Input) = match &node.call().callee {
        Some(symbol) => (Control::TailCall, symbol.clone().into()),
        // Only a jump through `x16` or `x17` may land on a function's `bti c`.
        None if Protection::of(s.env.module, s.env.function).marks_targets => {
            s.copy(SCRATCH[1], *node.operands.last()?);
            (Control::TailCallIndirect, SCRATCH[1].into())
        }
        None => (Control::TailCallIndirect, s.jump_destination(node)?.into()),
    };
    s.emit_call(id, node, s.inst(opcode.into(), &mut [callee]));
    Some(())
}
