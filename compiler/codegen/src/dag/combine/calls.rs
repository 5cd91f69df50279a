//! Calls that the legaliser made.

use super::Combine;
use crate::dag::{Builder, Dag, Node, NodeId, Op, Values};

pub(super) const RULES: &[Combine] = &[Combine::new(
    "tail-library-call",
    "returning what a library routine computes = jumping to it",
    &[Op::Return],
    jump_to_routine,
)];

fn jump_to_routine(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let result = *node.inputs().first()?;
    let call = b
        .node_if(result, Op::Call)
        .filter(|call| call.operands[0] == Dag::ENTRY && call.call().results == node.registers())?;
    let results = b.results(result);
    let own = b.env.signature();
    let (chain, values) = results.split_last()?;
    let needs_frame = call.inputs().iter().any(|&argument| b.op(argument) == Op::FrameIndex);
    let is_only_returned =
        node.inputs() == values && values.iter().all(|&value| b.has_one_use(value)) && b.use_count(*chain) == 0;
    let is_allowed = b.env.may_make_tail_calls(false)
        && b.check_conventions(&own.convention, &call.call().signature.convention).is_ok();
    b.source.set(b.source(result));
    (is_only_returned && is_allowed && !needs_frame)
        .then(|| b.keep(call.like(&[], &[&node.operands[..1], call.inputs()].concat())))
}
