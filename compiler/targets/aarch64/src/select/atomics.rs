//! Atomic accesses and fences.

use passlens_codegen::dag::{Node, NodeId, Selector};

use crate::AArch64;

impl AArch64 {
    pub(super) fn select_atomic(&self, _: &Selector, _: NodeId, _: &Node) -> Option<()> {
        None
    }
}
