//! Loads and stores of two or four vectors that lie in consecutive registers.

use passlens_codegen::dag::{Node, NodeId, Selector};
use passlens_codegen::emit;

use crate::instructions::Mve;
use crate::registers::{QUAD_PAIRS, QUAD_QUADS};

pub(super) fn select(s: &Selector, id: NodeId, node: &Node) -> Option<()> {
    let op = Mve::of(node.opcode())?;
    let class = match op {
        Mve::Vld2 | Mve::Vst2 => &QUAD_PAIRS,
        Mve::Vld4 | Mve::Vst4 => &QUAD_QUADS,
        _ => return None,
    };
    let &[ref stored @ .., base, lanes] = node.inputs() else { return None };
    let group = if stored.is_empty() { s.temporary(class) } else { s.join_list(class, stored) };
    emit!(s, op, group, base, lanes);
    s.split_list(id, group);
    Some(())
}
