//! The operations on integers.

use passlens_codegen::dag::{Action, Builder, Node, Op, Values, Vt};

use crate::AArch64;

impl AArch64 {
    pub(super) fn integer_action(&self, _: Op, _: Vt) -> Action {
        Action::Legal
    }

    pub(super) fn lower_integer(&self, _: &Builder, _: &Node) -> Option<Values> {
        None
    }

    pub(super) fn lower_illegal_integer(&self, _: &Builder, _: &Node) -> Option<Values> {
        None
    }
}
