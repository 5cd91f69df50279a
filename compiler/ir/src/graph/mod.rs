//! Orders, dominators and loops of any control-flow graph: a body's, a machine function's, or one reversed.

mod dominators;
mod loops;

pub use dominators::*;
pub use loops::*;

use crate::{Id, IdSet};

pub trait Graph {
    type Node: Id;

    fn entry(&self) -> Self::Node;
    fn successors(&self, node: Self::Node) -> &[Self::Node];
    fn predecessors(&self, node: Self::Node) -> &[Self::Node];
}

/// The reachable nodes, each before its successors except along back edges, and first successors first.
pub fn reverse_postorder<G: Graph>(graph: &G) -> Vec<G::Node> {
    let (mut order, mut stack) = (Vec::with_capacity(64), Vec::with_capacity(32));
    let mut seen = IdSet::from_iter([graph.entry()]);
    stack.push((graph.entry(), graph.successors(graph.entry()).iter().rev()));
    while let Some((node, successors)) = stack.last_mut() {
        match successors.find(|&&next| seen.insert(next)) {
            Some(&next) => stack.push((next, graph.successors(next).iter().rev())),
            None => {
                order.push(*node);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
