//! The analyses of one function's control flow, recomputed when a block or an edge has changed.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use passlens_ir::Body;
use passlens_ir::graph::{DomTree, LoopForest};

use super::frontiers::Frontiers;

/// An answer describes the body as it was when it was asked for. Asking after every edit of the CFG is quadratic.
#[derive(Clone, Default)]
pub struct Analyses {
    dominators: Cached<DomTree>,
    loops: Cached<LoopForest>,
    frontiers: Cached<Frontiers>,
    /// The control flow that the loops were last simplified from. If it still stands, there was nothing to do.
    pub(crate) simple_loops: Cell<Option<u64>>,
}

impl Analyses {
    pub fn dominators(&self, body: &Body) -> Rc<DomTree> {
        self.dominators.get(body, || DomTree::new(body))
    }

    pub fn frontiers(&self, body: &Body) -> Rc<Frontiers> {
        self.frontiers.get(body, || Frontiers::new(body, &self.dominators(body)))
    }

    pub fn loops(&self, body: &Body) -> Rc<LoopForest> {
        self.loops.get(body, || LoopForest::new(body, &self.dominators(body)))
    }
}

#[derive(Clone)]
struct Cached<T>(RefCell<Option<(u64, Rc<T>)>>);

impl<T> Default for Cached<T> {
    fn default() -> Self {
        Self(RefCell::new(None))
    }
}

impl<T> Cached<T> {
    fn get(&self, body: &Body, compute: impl FnOnce() -> T) -> Rc<T> {
        let mut slot = self.0.borrow_mut();
        slot.take_if(|(revision, _)| *revision != body.cfg_revision());
        slot.get_or_insert_with(|| (body.cfg_revision(), Rc::new(compute()))).1.clone()
    }
}
