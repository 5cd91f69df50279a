//! The operations on vectors.

use passlens_codegen::dag::{Action, Builder, Node, Op, Values, Vt};

use crate::AArch64;

#[rustfmt::skip]
pub const TYPES: [Vt; 14] = [
    Vt::I8.vector(8), Vt::I16.vector(4), Vt::I32.vector(2), Vt::I64.vector(1),
    Vt::I8.vector(16), Vt::I16.vector(8), Vt::I32.vector(4), Vt::I64.vector(2),
    Vt::F16.vector(4), Vt::F32.vector(2), Vt::F64.vector(1),
    Vt::F16.vector(8), Vt::F32.vector(4), Vt::F64.vector(2),
];

impl AArch64 {
    pub(super) fn vector_action(&self, _: Op, _: Vt, _: Vt) -> Action {
        Action::Expand
    }

    pub(super) fn lower_vector(&self, _: &Builder, _: &Node) -> Option<Values> {
        None
    }

    pub(super) fn lower_illegal_vector(&self, _: &Builder, _: &Node) -> Option<Values> {
        None
    }
}
