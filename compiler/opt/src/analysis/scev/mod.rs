//! Scalar evolution: integers and addresses as formulas in the iteration counts of the loops around them.
//!
//! Three rules keep it exact about poison.
//! - An [`Expr`] is wrapping arithmetic on up to 64 bits and carries no flags, so equal formulas are one node.
//! - A value equals its expression *unless the value is poison*. That is what lets `nsw` and `nuw` on one instruction
//!   shape that instruction's formula without saying anything about another's.
//! - Bounds and wrap flags of an expression hold on every execution that is not undefined.
//!
//! The tables stay right while instructions are added or their uses replaced. Erase instructions and change the
//! control flow only when done with them.

mod bounds;
mod counts;
mod display;
mod expand;
mod expr;
mod facts;
mod prove;
mod recurrence;
mod sums;
mod values;

use std::cell::{Cell, RefCell};
use std::hash::Hash;
use std::rc::Rc;

pub use bounds::{Bounds, Interval};
pub use counts::{ExitCount, LoopCounts};
use elsa::FrozenVec;
pub use expand::Expander;
pub use expr::{Expr, Kind, Recurrence};
pub use facts::both_halves;
use passlens_ir::graph::{DomTree, LoopForest, LoopId};
use passlens_ir::{Block, Body, Function, HashMap, Module, Value};

use super::Analyses;
use super::loop_shape::LoopShape;

/// The tables. They borrow no body, so that a pass can edit between questions: ask through [`Self::on`].
pub struct ScalarEvolution<'m> {
    pub module: &'m Module,
    function: &'m Function,
    pub dominators: Rc<DomTree>,
    pub loops: Rc<LoopForest>,
    nodes: FrozenVec<Box<expr::Node>>,
    interned: RefCell<HashMap<(u32, Kind), Expr>>,
    values: Memo<Value, Expr>,
    bounds: Memo<Expr, Bounds>,
    courses: Memo<Expr, recurrence::Course>,
    counts: Memo<LoopId, Rc<LoopCounts>>,
    facts: Memo<(Block, Option<Block>), Rc<[facts::Fact]>>,
    depth: Cell<u32>,
}

/// The tables together with the body as it is now.
#[derive(Clone, Copy)]
pub struct Scev<'a> {
    pub body: &'a Body,
    tables: &'a ScalarEvolution<'a>,
}

impl<'a> std::ops::Deref for Scev<'a> {
    type Target = ScalarEvolution<'a>;

    fn deref(&self) -> &Self::Target {
        self.tables
    }
}

type Memo<K, V> = RefCell<HashMap<K, V>>;

/// How many questions may wait for each other's answers.
const MAX_DEPTH: u32 = 40;

impl<'m> ScalarEvolution<'m> {
    pub fn new(module: &'m Module, function: &'m Function, body: &Body, analyses: &Analyses) -> Self {
        Self {
            module,
            function,
            dominators: analyses.dominators(body),
            loops: analyses.loops(body),
            nodes: FrozenVec::new(),
            interned: RefCell::default(),
            values: Memo::default(),
            bounds: Memo::default(),
            courses: Memo::default(),
            counts: Memo::default(),
            facts: Memo::default(),
            depth: Cell::new(0),
        }
    }

    pub fn on<'a>(&'a self, body: &'a Body) -> Scev<'a> {
        Scev { body, tables: self }
    }

    /// A question that comes back to itself, or goes too deep, gets the answer that claims nothing.
    fn remember<K: Copy + Eq + Hash, V: Clone>(
        &self,
        memo: &Memo<K, V>,
        key: K,
        nothing: impl FnOnce() -> V,
        compute: impl FnOnce() -> Option<V>,
    ) -> V {
        if let Some(known) = memo.borrow().get(&key) {
            return known.clone();
        }
        let nothing = nothing();
        if self.depth.get() >= MAX_DEPTH {
            return nothing;
        }
        memo.borrow_mut().insert(key, nothing.clone());
        self.depth.set(self.depth.get() + 1);
        let answer = compute().unwrap_or(nothing);
        self.depth.set(self.depth.get() - 1);
        memo.borrow_mut().insert(key, answer.clone());
        answer
    }
}

impl<'a> crate::PassContext<'a> {
    pub fn evolution(&self, body: &Body) -> ScalarEvolution<'a> {
        ScalarEvolution::new(self.module, self.function, body, self.analyses)
    }
}

impl Scev<'_> {
    fn shape(self, id: LoopId) -> Option<LoopShape> {
        LoopShape::with_any_entry(self.body, &self.loops, id)
    }
}
