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
        let is_about = |fact: &Fact, leaf| fact.claim.is_order() && fact.claim.mentions(body, leaf);
        let is_tested = |&leaf: &Value| known.iter().any(|fact| is_about(fact, leaf));
        let is_phi = |&leaf: &Value| body.def_if(leaf, Op::Phi).is_some();
        let relates =
            |fact: &Fact| leaves.iter().any(|&leaf| is_about(fact, leaf)) && fact.claim.leaves(body).len() > 1;
        let has_phi_alone = leaves.len() == 1 && is_phi(&leaves[0]);
        leaves.iter().all(|leaf| is_tested(leaf) || is_phi(leaf))
            && (claim.is_order() || !has_phi_alone)
            && known.iter().any(relates)
    }

    /// A looser test, for a check that is worth a thorough search.
    pub fn has_a_lead(&self, claim: Claim, known: &[Fact]) -> bool {
        let body = self.query.body;
        let is_on_pointers = claim.operands(body).into_iter().any(|it| body.ctx.is_ptr(body.type_of(it)));
        let is_computed = |leaf| body.def(leaf).is_some_and(|it| !matches!(it.op, Op::Load | Op::Call | Op::Invoke));
        let is_tested = |leaf| known.iter().any(|fact| fact.claim.mentions(body, leaf));
        let leaves = claim.leaves(body);
        let is_explained = |&leaf: &Value| is_computed(leaf) || is_tested(leaf);
        // What nothing is known of can still be on both sides, or be what a counter runs up to.
        let has_counter = || leaves.iter().any(|&leaf| is_computed(leaf));
        let [lhs, rhs] = claim.operands(body);
        let is_on_both_sides = |leaf: &Value| [lhs, rhs].iter().all(|&side| facts::is_ingredient(body, side, *leaf));
        (claim.is_order() || !is_on_pointers)
            && (leaves.iter().all(is_explained)
                || claim.is_order() && (has_counter() || leaves.iter().any(is_on_both_sides)))
    }

    /// If the claim follows from `known`, the origins of the facts that were needed.
    #[inline(never)]
    pub fn prove(&self, claim: Claim, known: &[Fact], effort: Effort) -> Option<Vec<Origin>> {
        let premises = Problem::new(self, known, effort).prove(claim)?;
        let is_needed = |&(index, _): &(usize, &Fact)| premises >> index & 1 != 0;
        Some(known.iter().take(facts::MAX_KNOWN).enumerate().filter(is_needed).map(|(_, fact)| fact.origin).collect())
    }
}
