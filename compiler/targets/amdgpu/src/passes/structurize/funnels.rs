//! Lets the edges into a crowded block meet in stages, as the branches that they come from are nested.
//!
//! Nesting a branch moves every edge that leaves its region. Under a chain of early exits, that would be nearly all of
//! them each time.

use passlens_ir::graph::{DomTree, LoopForest};
use passlens_ir::{Block, Body, HashMap};

use super::hub::{Edge, MANY, route};

pub fn run(body: &mut Body, dominators: &DomTree, loops: &LoopForest) {
    for &target in dominators.reverse_postorder() {
        if body.predecessors(target).len() > 2 * MANY && !loops.is_header(target) {
            funnel(body, dominators, target);
        }
    }
}

fn funnel(body: &mut Body, dominators: &DomTree, target: Block) {
    let Some(top) = dominators.immediate_dominator(target) else { return };
    // For each block, the edges from all that it dominates, once those below it have been passed up.
    let mut gathered: HashMap<Block, Vec<Edge>> =
        body.predecessors(target).iter().map(|&from| (from, vec![(from, target)])).collect();
    for &block in dominators.subtree(top)[1..].iter().rev() {
        let Some(mut edges) = gathered.remove(&block) else { continue };
        if edges.len() >= MANY / 2 {
            edges = vec![(route(body, &edges, "Flow"), target)];
        }
        gathered.entry(dominators.immediate_dominator(block).unwrap_or(top)).or_default().append(&mut edges);
    }
}
