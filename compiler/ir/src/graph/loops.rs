//! Natural loops. A cycle with more than one entry is no loop.

use super::{DomTree, Graph};
use crate::{Block, Id, IdMap, IdVec, Order, define_id};

define_id! { pub struct LoopId; }

#[derive(Clone, Debug)]
pub struct Loop<N = Block> {
    pub header: N,
    pub parent: Option<LoopId>,
    pub children: Vec<LoopId>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// The blocks that branch back to the header, each once.
    pub latches: Vec<N>,
    /// In reverse postorder, those of inner loops included.
    pub blocks: Vec<N>,
}

#[derive(Clone, Debug)]
pub struct LoopForest<N = Block> {
    loops: IdVec<LoopId, Loop<N>>,
    innermost: IdMap<N, Option<LoopId>>,
}

impl<N> std::ops::Index<LoopId> for LoopForest<N> {
    type Output = Loop<N>;

    fn index(&self, id: LoopId) -> &Loop<N> {
        &self.loops[id]
    }
}

impl<N: Id> LoopForest<N> {
    pub fn new(graph: &impl Graph<Node = N>, dominators: &DomTree<N>) -> Self {
        let mut forest = Self { loops: IdVec::default(), innermost: IdMap::default() };
        for &header in dominators.reverse_postorder().iter().rev() {
            forest.discover(graph, dominators, header);
        }
        for id in forest.loops.ids().rev() {
            if let Some(parent) = forest[id].parent {
                forest.loops[id].depth = forest[parent].depth + 1;
                forest.loops[parent].children.push(id);
            }
        }
        for &block in dominators.reverse_postorder() {
            let mut enclosing = forest.innermost[block];
            while let Some(id) = enclosing {
                forest.loops[id].blocks.push(block);
                enclosing = forest[id].parent;
            }
        }
        forest
    }

    /// Walks back from the latches of `header`, stepping over the inner loops, which are known already.
    fn discover(&mut self, graph: &impl Graph<Node = N>, dominators: &DomTree<N>, header: N) {
        let reachable_predecessors =
            |node| graph.predecessors(node).iter().copied().filter(|&from| dominators.is_reachable(from));
        let mut work: Vec<N> =
            reachable_predecessors(header).filter(|&from| dominators.dominates(header, from)).collect();
        if work.is_empty() {
            return;
        }
        work.order_by_key(|&latch| dominators.rank(latch));
        work.dedup();
        let latches = work.clone();
        let id =
            self.loops.push(Loop { header, parent: None, children: Vec::new(), depth: 1, latches, blocks: Vec::new() });
        self.innermost[header] = Some(id);
        while let Some(block) = work.pop() {
            match self.enclosing(block).last() {
                None => {
                    self.innermost[block] = Some(id);
                    work.extend(reachable_predecessors(block));
                }
                Some(inner) if inner != id => {
                    self.loops[inner].parent = Some(id);
                    work.extend(reachable_predecessors(self[inner].header));
                }
                Some(_) => {}
            }
        }
    }

    /// Inner loops come before the loops around them.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = LoopId> + use<N> {
        self.loops.ids()
    }

    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    pub fn innermost(&self, block: N) -> Option<LoopId> {
        self.innermost[block]
    }

    /// The loops around a block, from the inside out.
    pub fn enclosing(&self, block: N) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.innermost[block], |&id| self[id].parent)
    }

    pub fn depth(&self, block: N) -> u32 {
        self.innermost[block].map_or(0, |id| self[id].depth)
    }

    pub fn is_header(&self, block: N) -> bool {
        self.innermost[block].is_some_and(|id| self[id].header == block)
    }

    pub fn contains(&self, id: LoopId, block: N) -> bool {
        self.enclosing(block).find(|&outer| self[outer].depth <= self[id].depth) == Some(id)
    }

    /// The edges that leave the loop.
    pub fn exit_edges(&self, graph: &impl Graph<Node = N>, id: LoopId) -> Vec<(N, N)> {
        let edges = self[id].blocks.iter().flat_map(|&from| graph.successors(from).iter().map(move |&to| (from, to)));
        edges.filter(|&(_, to)| !self.contains(id, to)).collect()
    }

    /// The only block outside the loop that enters it, if that block goes nowhere else.
    pub fn preheader(&self, graph: &impl Graph<Node = N>, id: LoopId) -> Option<N> {
        let mut entries = graph.predecessors(self[id].header).iter().filter(|&&from| !self.contains(id, from));
        entries.next().copied().filter(|&from| entries.next().is_none() && graph.successors(from).len() == 1)
    }
}
