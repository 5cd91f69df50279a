//! The operations on scalar floats.

use passlens_codegen::dag::{Action, Builder, Node, Op, Values, Vt};

use crate::AArch64;

pub const TYPES: [Vt; 4] = [Vt::F16, Vt::F32, Vt::F64, Vt::F128];

impl AArch64 {
    pub(super) fn float_action(&self, _: Op, _: Vt, _: Vt) -> Action {
        Action::Expand
    }

    pub(super) fn lower_float(&self, _: &Builder, _: &Node) -> Option<Values> {
        None
    }

    pub(super) fn lower_illegal_float(&self, _: &Builder, _: &Node) -> Option<Values> {
        None
    }

    pub(super) fn float_intrinsic(&self, _: &Builder, _: &passlens_codegen::dag::IntrinsicCall) -> Option<Values> {
        None
    }
}
