//! Proves comparisons from the branches that lead to them, as linear inequalities over whole numbers.
//!
//! A value has two readings, signed and unsigned. What is not linear, such as arithmetic that may wrap, a minimum or
//! `!=`, is a choice between a few linear cases. A claim holds if its opposite is contradictory in every case.
//!
//! A proof only ever looks at values that are not poison: those that a branch has tested, those of the claim itself,
//! and what they are computed from.

mod definitions;
mod facts;
mod invariants;
mod problem;
mod system;

use std::cell::{Cell, RefCell};

pub use facts::{Claim, Fact, Facts, Place, claims_of};
use passlens_ir::graph::DomTree;
use passlens_ir::{HashMap, Inst, Op, Origin, Value};
use problem::Problem;

use super::{Compare, Query};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    Quick,
    /// Also follows selects and phis, and looks for the invariants of loops.
    Thorough,
}

pub struct Prover<'a> {
    query: Query<'a>,
    dominators: &'a DomTree,
    facts: &'a Facts,
    /// Of a phi in a loop's header, read as signed or not.
    invariants: RefCell<HashMap<(Inst, bool), Vec<Compare>>>,
    /// How many searches for invariants wait for each other.
    nesting: Cell<u32>,
    /// How many more systems may be solved in this function.
    fuel: Cell<usize>,
}

impl<'a> Prover<'a> {
    pub fn new(query: Query<'a>, dominators: &'a DomTree, facts: &'a Facts) -> Self {
        let fuel = Cell::new(2000 + 8 * query.body.size());
        Self { query, dominators, facts, invariants: RefCell::default(), nesting: Cell::new(0), fuel }
    }

    /// A cheap test of whether the facts could say more than the ranges of single values do.
    pub fn is_promising(&self, claim: Claim, known: &[Fact]) -> bool {
        let body = self.query.body;
        let leaves = claim.leaves(body);
        let is_about = |fact: &Fact, leaf| fact.claim.mentions(body, leaf);
        let is_tested = |&leaf: &Value| known.iter().any(|fact| is_about(fact, leaf));
        let is_phi = |&leaf: &Value| body.def_if(leaf, Op::Phi).is_some();
        let relates =
            |fact: &Fact| leaves.iter().any(|&leaf| is_about(fact, leaf)) && fact.claim.leaves(body).len() > 1;
        leaves.iter().all(|leaf| is_tested(leaf) || is_phi(leaf)) && known.iter().any(relates)
    }

    /// If the claim follows from `known`, the origins of the facts that were needed.
    #[inline(never)]
    pub fn prove(&self, claim: Claim, known: &[Fact], effort: Effort) -> Option<Vec<Origin>> {
        let premises = Problem::new(self, known, effort).prove(claim)?;
        let is_needed = |&(index, _): &(usize, &Fact)| premises >> index & 1 != 0;
        Some(known.iter().take(facts::MAX_KNOWN).enumerate().filter(is_needed).map(|(_, fact)| fact.origin).collect())
    }
}
