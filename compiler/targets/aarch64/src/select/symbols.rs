//! The addresses of globals, thread-locals, constants and jump tables.

use passlens_codegen::dag::{Node, NodeId, Selector};

use crate::AArch64;

impl AArch64 {
    pub(super) fn select_symbol_or_table(&self, _: &Selector, _: NodeId, _: &Node) -> Option<()> {
        None
    }
}
