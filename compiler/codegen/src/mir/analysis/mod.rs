//! Analyses of machine functions. A pass computes what it needs, and nothing can go stale.

mod frequency;
mod groups;
mod live_units;
mod liveness;
mod ranges;
mod reaching;
mod spans;

use std::cell::RefCell;
use std::rc::Rc;

pub use frequency::*;
pub use groups::*;
pub use live_units::*;
pub use liveness::*;
use passlens_ir::graph::{DomTree, Graph, LoopForest};
pub use ranges::*;
pub use reaching::*;
pub use spans::*;

use super::{BlockId, MachineFunction};

/// The edges of a function, each once.
pub struct Cfg {
    entry: BlockId,
    /// In ascending order.
    pub successors: Groups<BlockId, BlockId>,
    /// In layout order.
    pub predecessors: Groups<BlockId, BlockId>,
}

type Edges = Vec<(BlockId, BlockId)>;

/// In layout order.
fn edges(func: &MachineFunction) -> Edges {
    let mut edges = Vec::with_capacity(2 * func.layout.len());
    let has_pads = func.layout.iter().any(|&block| func[block].is_landing_pad());
    for &from in &func.layout {
        // Most blocks end in a jump, perhaps after a branch, and there is then no need to look further.
        match func[from].terminators() {
            [jump] if !has_pads && let Some(to) = jump.branch_target() => edges.push((from, to)),
            [branch, jump]
                if !has_pads
                    && let Some((a, b)) = branch.branch_target().zip(jump.branch_target())
                    && a != b =>
            {
                edges.push((from, a.min(b)));
                edges.push((from, a.max(b)));
            }
            _ => func.successors(from).iter().for_each(|&to| edges.push((from, to))),
        }
    }
    edges
}

impl Cfg {
    pub fn new(func: &MachineFunction) -> Self {
        Self::with_edges(func, &edges(func))
    }

    fn with_edges(func: &MachineFunction, edges: &Edges) -> Self {
        let reversed: Edges = edges.iter().map(|&(from, to)| (to, from)).collect();
        Self {
            entry: func.entry(),
            successors: Groups::new(func.blocks.len(), edges),
            predecessors: Groups::new(func.blocks.len(), &reversed),
        }
    }
}

impl Graph for Cfg {
    type Node = BlockId;

    fn entry(&self) -> BlockId {
        self.entry
    }

    #[inline]
    fn successors(&self, block: BlockId) -> &[BlockId] {
        &self.successors[block]
    }

    #[inline]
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

/// The flow that a function had when it was last asked for, and the edges that it was made from.
#[derive(Clone, Default)]
pub(super) struct LastFlow(RefCell<Option<(Edges, Rc<Flow>)>>);

impl std::fmt::Debug for LastFlow {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("LastFlow")
    }
}

impl Flow {
    /// Most passes leave the edges alone, and comparing those is far cheaper than finding dominators and loops again.
    pub fn of(func: &MachineFunction) -> Rc<Self> {
        let edges = edges(func);
        let last = &mut *func.last_flow.0.borrow_mut();
        if let Some((known, flow)) = last
            && *known == edges
            && flow.cfg.entry == func.entry()
            && flow.cfg.successors.ids().len() == func.blocks.len()
        {
            return flow.clone();
        }
        let cfg = Cfg::with_edges(func, &edges);
        let dominators = DomTree::new(&cfg);
        let flow = Rc::new(Self { loops: LoopForest::new(&cfg, &dominators), cfg, dominators });
        *last = Some((edges, flow.clone()));
        flow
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
