//! Vector instructions: rows for most, and code for constants, accesses of lanes and bitwise selects.

mod by_hand;
mod constants;
mod intrinsics;
mod rows;
mod vocabulary;

use passlens_codegen::dag::{Node, NodeId, Op, Selector};

use self::vocabulary::VOCABULARY;
use crate::AArch64;

impl AArch64 {
    pub(super) fn select_vector(&self, s: &Selector, id: NodeId, node: &Node) -> Option<()> {
        let result = s.result(id, 0);
        if node.types.len() == 1 && s.is_constant(result) {
            return self.select_vector_constant(s, result);
        }
        self.select_lane_load(s, id, node)
            .or_else(|| intrinsics::ROWS.select(s, id))
            .or_else(|| rows::RESIZING.select(s, id))
            .or_else(|| rows::MOVES.select(s, id))
            .or_else(|| rows::FLOATS.select(s, id))
            .or_else(|| by_hand::select_bits(s, id, node))
            .or_else(|| rows::INTEGERS.select(s, id))
    }

    /// A scalar operation that can take its operand straight from a lane.
    pub(super) fn select_from_lane(&self, s: &Selector, id: NodeId, node: &Node) -> Option<()> {
        let reads_lane = || node.inputs().iter().any(|&input| s.op(s.holder(input)) == Op::ExtractElement);
        match node.op {
            Op::Store => self.select_lane_store(s, node),
            _ if !node.ty().is_vector() && reads_lane() => rows::MOVES.select(s, id),
            _ => None,
        }
    }
}
