//! Comparisons, and the branches and selects that read their flags.

use passlens_codegen::dag::{Node, NodeId, Selector, Val};
use passlens_codegen::emit;

use crate::AArch64;
use crate::instructions::{Condition, Control, Int};

impl AArch64 {
    /// Emits what sets the flags, and gives the condition that then means that the boolean `value` is true.
    pub(crate) fn set_flags(&self, s: &Selector, value: Val) -> Condition {
        let zero = s.temporary(s.class_of(value));
        emit!(s, Int::MovImm32.of_bits(value.ty.bits()), zero, 0);
        emit!(s, Int::Cmp32.of_bits(value.ty.bits()), value, zero);
        Condition::Ne
    }

    pub(super) fn select_branch(&self, s: &Selector, node: &Node) {
        let condition = self.set_flags(s, node.operands[1]);
        let branch = s.inst(Control::Bcc.into(), &mut [node.branch().if_true.into(), condition.code().into()]);
        s.emit_branch(node, branch, Control::B);
    }

    pub(super) fn select_conditional(&self, _: &Selector, _: NodeId, _: &Node) -> Option<()> {
        None
    }
}
