//! The bounds that a phi in a loop's header keeps in every iteration.

use passlens_ir::{Flags, Inst, IntPredicate, Op, Value};

use super::problem::Problem;
use super::{Claim, Effort, Prover};
use crate::analysis::Compare;
use crate::analysis::gep::Gep;

const MAX_NESTING: u32 = 2;
const MAX_INPUTS: usize = 4;
/// How many values are tried as bounds, and how many uses of a value are searched for them.
const MAX_BOUNDS: usize = 4;
const MAX_USES: usize = 16;

impl Prover<'_> {
    /// Each has the phi on its left, and holds unless the phi is poison.
    pub(super) fn invariants_of(&self, phi: Inst, signed: bool, effort: Effort) -> Vec<Compare> {
        if let Some(known) = self.invariants.borrow().get(&(phi, signed)) {
            return known.clone();
        }
        let mut found: Vec<Compare> = self.direction(phi, signed).into_iter().collect();
        let nesting = self.nesting.get();
        if effort == Effort::Quick || nesting == MAX_NESTING || self.query.body[phi].blocks().len() > MAX_INPUTS {
            return found;
        }
        self.nesting.set(nesting + 1);
        for bound in self.possible_bounds(phi) {
            for side in [IntPredicate::Ult, IntPredicate::Ugt] {
                // Later proofs build on what has been found.
                self.invariants.borrow_mut().insert((phi, signed), found.clone());
                let strict = side.with_signedness(signed);
                let mut candidates = [strict, strict.non_strict()].into_iter().map(|it| Compare::new(it, phi, bound));
                let kept = candidates.find(|candidate| found.contains(candidate) || self.is_kept(phi, *candidate));
                found.extend(kept.filter(|kept| !found.contains(kept)));
            }
        }
        self.nesting.set(nesting);
        self.invariants.borrow_mut().insert((phi, signed), found.clone());
        found
    }

    /// A counter that steps one way without wrapping stays on that side of its start.
    fn direction(&self, phi: Inst, signed: bool) -> Option<Compare> {
        let query = self.query;
        let &[first, second] = query.body[phi].operands() else { return None };
        let steps = |next| query.body.def(next).filter(|data| data.operands().first() == Some(&phi.into()));
        let (start, step) = [(first, second), (second, first)].into_iter().find_map(|(a, b)| Some((a, steps(b)?)))?;
        let is_exact = step.flags.contains(if signed { Flags::NSW } else { Flags::NUW });
        let ascends = match step.op {
            Op::Add | Op::Sub if is_exact && !signed => step.op == Op::Add,
            Op::Add if is_exact => !query.int(step.operand(1))?.is_negative(),
            Op::GetElementPtr if is_exact && !signed => true,
            Op::GetElementPtr if step.flags.contains(Flags::NUSW) && !signed => {
                Gep::of_data(query.module, step).filter(|gep| gep.scaled.is_empty())?.offset >= 0
            }
            _ => return None,
        };
        let predicate = if ascends { IntPredicate::Uge } else { IntPredicate::Ule };
        self.precedes(start, phi).then(|| Compare::new(predicate.with_signedness(signed), phi, start))
    }

    fn precedes(&self, value: Value, phi: Inst) -> bool {
        let body = self.query.body;
        let (home, header) = (value.as_inst().map(|inst| body.block_of(inst)), body.block_of(phi));
        home.is_none_or(|home| home != header && self.dominators.dominates(home, header))
    }

    /// Its first value, and what it or its next value is compared with.
    fn possible_bounds(&self, phi: Inst) -> Vec<Value> {
        let body = self.query.body;
        let inputs = body[phi].operands().iter().copied();
        let counters = inputs.clone().filter(|&input| !self.precedes(input, phi)).chain([phi.into()]);
        let tests =
            counters.flat_map(|counter| body.users(counter).take(MAX_USES)).filter(|&it| body[it].op == Op::ICmp);
        let Some(before) = self.dominators.immediate_dominator(body.block_of(phi)) else { return Vec::new() };
        let query = self.query.with_dominators(self.dominators).at(body.terminator(before));
        let mut bounds = Vec::new();
        for value in inputs.chain(tests.flat_map(|test| body[test].operands()).copied()) {
            let is_new = bounds.len() < MAX_BOUNDS && !bounds.contains(&value);
            if is_new && self.precedes(value, phi) && query.is_never_undef_or_poison(value) {
                bounds.push(value);
            }
        }
        bounds
    }

    /// Whether it holds on the way in, and going round keeps it so.
    fn is_kept(&self, phi: Inst, invariant: Compare) -> bool {
        let body = self.query.body;
        let header = body.block_of(phi);
        [false, true].into_iter().all(|goes_round| {
            let edges = body[phi].incoming().filter(|&(from, _)| self.dominators.is_reachable(from));
            edges.filter(|&(from, _)| self.dominators.dominates(header, from) == goes_round).all(|(from, input)| {
                let mut problem = Problem::new(self, &self.facts.on_edge(self.query, from, header), Effort::Thorough);
                problem.hypothesis = goes_round.then_some(invariant);
                problem.prove(Claim::Holds(Compare { lhs: input, ..invariant })).is_some()
            })
        })
    }
}
