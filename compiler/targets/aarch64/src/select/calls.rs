//! Calls, returns and the stack pointer.

use passlens_codegen::dag::{Node, NodeId, Op, Selector};

use crate::AArch64;
use crate::instructions::Control;

impl AArch64 {
    pub(super) fn select_call_or_stack(&self, s: &Selector, _: NodeId, node: &Node) -> Option<()> {
        (node.op == Op::Return)
            .then(|| s.emit_reading(s.inst(Control::Ret.into(), &mut []), node.registers(), node.inputs()))
    }
}
