//! Facts about a machine function. They are cheap, so a pass computes what it needs and nothing is cached.

mod frequency;
mod live_units;
mod liveness;
mod ranges;
mod reaching;

pub use frequency::*;
pub use live_units::*;
pub use liveness::*;
use passlens_ir::IdVec;
use passlens_ir::graph::{DomTree, Graph, LoopForest};
pub use ranges::*;
pub use reaching::*;
use smallvec::SmallVec;

use super::{BlockId, MachineFunction};

/// The edges of a function, each once.
pub struct Cfg {
    entry: BlockId,
    /// In ascending order.
    pub successors: IdVec<BlockId, SmallVec<[BlockId; 2]>>,
    /// In layout order.
    pub predecessors: IdVec<BlockId, SmallVec<[BlockId; 2]>>,
}

impl Cfg {
    pub fn new(func: &MachineFunction) -> Self {
        let mut successors = IdVec::filled(func.blocks.len(), SmallVec::new());
        let mut predecessors: IdVec<BlockId, SmallVec<_>> = successors.clone();
        for &block in &func.layout {
            successors[block] = func.successors(block);
            successors[block].iter().for_each(|&to| predecessors[to].push(block));
        }
        Self { entry: func.entry(), successors, predecessors }
    }
}

impl Graph for Cfg {
    type Node = BlockId;

    fn entry(&self) -> BlockId {
        self.entry
    }

    fn successors(&self, block: BlockId) -> &[BlockId] {
        &self.successors[block]
    }

    fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.predecessors[block]
    }
}

/// The graph with its dominators and loops.
pub struct Flow {
    pub cfg: Cfg,
    pub dominators: DomTree<BlockId>,
    pub loops: LoopForest<BlockId>,
}

impl Flow {
    pub fn new(func: &MachineFunction) -> Self {
        let cfg = Cfg::new(func);
        let dominators = DomTree::new(&cfg);
        Self { loops: LoopForest::new(&cfg, &dominators), cfg, dominators }
    }

    /// The reachable blocks in reverse postorder.
    pub fn order(&self) -> &[BlockId] {
        self.dominators.reverse_postorder()
    }

    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        self.dominators.dominates(above, below)
    }

    pub fn leaves_loop(&self, from: BlockId, to: BlockId) -> bool {
        self.loops.innermost(from).is_some_and(|id| !self.loops.contains(id, to))
    }

    pub fn frequencies(&self, func: &MachineFunction) -> Frequencies {
        Frequencies::new(func, self)
    }
}
