//! Where control can go when it leaves all that a block dominates. Expects a reducible graph.

use passlens_ir::graph::{DomTree, LoopForest};
use passlens_ir::{Block, Body, IdMap};
use smallvec::SmallVec;

pub struct Frontiers {
    /// The blocks that an edge from there leads to.
    pub targets: IdMap<Block, SmallVec<[Block; 2]>>,
    /// The fewest loops that any edge among or from those blocks stays in.
    pub least_depth: IdMap<Block, u32>,
}

impl Frontiers {
    pub fn new(body: &Body, dominators: &DomTree, loops: &LoopForest) -> Self {
        let mut targets: IdMap<Block, SmallVec<[Block; 2]>> = IdMap::default();
        let mut least_depth = IdMap::with_default(u32::MAX);
        for &to in dominators.reverse_postorder() {
            let above = dominators.immediate_dominator(to);
            for &from in body.predecessors(to).iter().filter(|&&from| dominators.is_reachable(from)) {
                let enters_loop = loops.is_header(to) && !dominators.dominates(to, from);
                least_depth[from] = least_depth[from].min(loops.depth(to) - u32::from(enters_loop));
                let climb = std::iter::successors(Some(from), |&block| dominators.immediate_dominator(block));
                for block in climb.take_while(|&block| Some(block) != above && block != to) {
                    if targets[block].last() == Some(&to) {
                        break;
                    }
                    targets[block].push(to);
                }
            }
        }
        for &block in dominators.reverse_postorder().iter().rev() {
            if let Some(above) = dominators.immediate_dominator(block) {
                least_depth[above] = least_depth[above].min(least_depth[block]);
            }
        }
        Self { targets, least_depth }
    }
}
