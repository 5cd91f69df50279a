//! Finds values under which conditions hold: by guessing first, and then with a SAT solver.
//!
//! The solver starts out knowing nothing of functions, products and quotients. When its answer leans on that, it is
//! told that equal arguments give equal results, and only if that is not enough what they compute.

use batsat::{Callbacks, ClauseKind, Lit, SolverInterface, lbool};
use passlens_ir::{ApInt, HashMap, HashSet};

use super::blast::Blaster;
use super::gates::{Gate, Wire};
use super::{Budget, Exhausted, Kind, Model, Term};

const GUESSES: usize = 48;
/// Fewer guesses are made for a formula so large that they would evaluate more terms than this.
const GUESSED_TERMS: usize = 60_000;
pub(super) const WORK_PER_TERM: usize = 2;
const WORK_PER_DECISION: u64 = 4;
const WORK_PER_CONFLICT: u64 = 60;
/// About how much work the solver does before the budget is looked at.
const SLICE: u64 = 2_000_000;

/// Interrupts the solver after some conflicts.
#[derive(Default)]
struct Countdown(u64);

impl Callbacks for Countdown {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        self.0 = self.0.saturating_sub(u64::from(matches!(kind, ClauseKind::Learnt)));
    }

    fn stop(&self) -> bool {
        self.0 == 0
    }
}

pub struct Solver<'t> {
    formula: Term<'t>,
    /// The conditions that have no clauses yet.
    pending: Vec<Term<'t>>,
    blaster: Blaster<'t>,
    /// For the gates that have clauses.
    literals: Vec<Option<Lit>>,
    defined: HashSet<Term<'t>>,
    bounded: usize,
    sat: batsat::Solver<Countdown>,
}

impl<'t> Solver<'t> {
    pub fn new(formula: Term<'t>) -> Self {
        let (literals, defined, sat) = Default::default();
        Self { formula, pending: vec![formula], blaster: Blaster::new(), literals, defined, bounded: 0, sat }
    }

    pub fn require(&mut self, condition: Term<'t>) {
        self.formula = self.formula & condition;
        self.pending.push(condition);
    }

    /// `None` if there is no model.
    pub fn solve(&mut self, budget: &mut Budget) -> Result<Option<Model>, Exhausted> {
        if self.formula.is_false() {
            return Ok(None);
        }
        let order = self.formula.subterms(|_| true);
        for seed in 0..GUESSES.min(GUESSED_TERMS / order.len()) {
            budget.spend(WORK_PER_TERM * order.len())?;
            let mut model = Model::guessing((order.len() * GUESSES + seed) as u64);
            if model.evaluate(&order) {
                model.stop_guessing();
                return Ok(Some(model));
            }
        }
        loop {
            self.add_pending(budget)?;
            if !self.search(budget)? {
                return Ok(None);
            }
            budget.spend(self.blaster.circuit.gates.len() / 4 + WORK_PER_TERM * order.len())?;
            let is_set = |gate: usize| self.literal(gate).is_some_and(|it| self.sat.value_lit(it) == lbool::TRUE);
            let wires = self.blaster.circuit.simulate(is_set);
            let mut model = self.model(&wires);
            if model.evaluate(&order) {
                return Ok(Some(model));
            }
            if !self.add_congruences(&wires) {
                self.add_definitions(&wires, &mut model, budget)?;
            }
        }
    }

    fn add_pending(&mut self, budget: &mut Budget) -> Result<(), Exhausted> {
        while let Some(condition) = self.pending.pop() {
            let wire = self.blaster.blast(condition, budget)?[0];
            self.add_clause(&[wire]);
            for &(term, ref arguments) in &self.blaster.abstractions[self.bounded..] {
                match (term.kind(), &arguments[..]) {
                    (Kind::UDiv, &[a, b]) => self.pending.push(b.is_zero() | term.at_most(a)),
                    (Kind::URem, &[a, b]) => self.pending.push(term.at_most(a) & (b.is_zero() | term.below(b))),
                    _ => {}
                }
            }
            self.bounded = self.blaster.abstractions.len();
        }
        Ok(())
    }

    fn search(&mut self, budget: &mut Budget) -> Result<bool, Exhausted> {
        let work_done = |sat: &batsat::Solver<Countdown>| {
            sat.num_propagations() + WORK_PER_DECISION * sat.num_decisions() + WORK_PER_CONFLICT * sat.num_conflicts()
        };
        let mut conflicts = 100;
        loop {
            let before = work_done(&self.sat);
            self.sat.cb_mut().0 = conflicts;
            let result = self.sat.solve_limited(&[]);
            let work = work_done(&self.sat) - before;
            let spent = budget.spend(work as usize);
            if result != lbool::UNDEF {
                return Ok(result == lbool::TRUE);
            }
            spent?;
            conflicts = (conflicts * SLICE.min(budget.left()) / (work + 1)).clamp(50, 8 * conflicts);
        }
    }

    fn read(&self, wires: &[bool], term: Term<'t>) -> ApInt {
        let byte =
            |bits: &[Wire]| bits.iter().rfold(0, |byte, it| 2 * byte + u8::from(wires[it.gate()] != it.is_inverted()));
        ApInt::from_le_bytes(term.width(), &Vec::from_iter(self.blaster.word(term).chunks(8).map(byte)))
    }

    fn model(&self, wires: &[bool]) -> Model {
        let mut model = Model::default();
        self.blaster.variables.iter().for_each(|&variable| model.set(variable, self.read(wires, variable)));
        for (term, arguments) in &self.blaster.abstractions {
            if let Kind::Apply(function) = term.kind() {
                model.results.entry((function, self.read(wires, arguments[0]))).or_insert(self.read(wires, *term));
            }
        }
        model
    }

    /// Returns whether some function gave two results for the same arguments.
    fn add_congruences(&mut self, wires: &[bool]) -> bool {
        let mut seen: HashMap<_, (Term, Vec<Term>)> = HashMap::default();
        for (term, arguments) in &self.blaster.abstractions {
            let mut arguments = arguments.clone();
            if term.kind() == Kind::Mul && self.read(wires, arguments[0]).ult(&self.read(wires, arguments[1])) {
                arguments.reverse();
            }
            let values: Vec<ApInt> = arguments.iter().map(|&argument| self.read(wires, argument)).collect();
            let (first, others) = seen.entry((term.kind(), values)).or_insert((*term, arguments.clone()));
            if self.read(wires, *first) != self.read(wires, *term) {
                let same = term.terms.all(arguments.iter().zip(others).map(|(a, b)| a.equals(*b)));
                self.pending.push(same.implies(first.equals(*term)));
            }
        }
        !self.pending.is_empty()
    }

    /// Spells out the operations whose wires do not carry what they compute.
    fn add_definitions(&mut self, wires: &[bool], model: &mut Model, budget: &mut Budget) -> Result<(), Exhausted> {
        let abstractions = self.blaster.abstractions.iter().map(|&(term, _)| term);
        let open = abstractions.filter(|term| !matches!(term.kind(), Kind::Apply(_)) && !self.defined.contains(term));
        let wrong: Vec<Term> = open.filter(|&term| model.value(term) != self.read(wires, term)).collect();
        debug_assert!(!wrong.is_empty(), "the gates and the evaluator disagree");
        for term in wrong {
            self.defined.insert(term);
            let (actual, free) = (self.blaster.define(term, budget)?, self.blaster.word(term).to_vec());
            for (actual, free) in actual.into_iter().zip(free) {
                self.add_clause(&[actual, !free]);
                self.add_clause(&[!actual, free]);
            }
        }
        Ok(())
    }

    fn literal(&self, gate: usize) -> Option<Lit> {
        self.literals.get(gate).copied().flatten()
    }

    fn add_clause(&mut self, wires: &[Wire]) {
        self.literals.resize(self.blaster.circuit.gates.len(), None);
        let mut work: Vec<usize> = wires.iter().map(|wire| wire.gate()).collect();
        while let Some(&index) = work.last() {
            let gate = self.blaster.circuit.gates[index];
            if self.literal(index).is_some() {
                work.pop();
            } else if let Some(input) = gate.inputs().iter().find(|input| self.literal(input.gate()).is_none()) {
                work.push(input.gate());
            } else {
                self.encode(index, gate);
            }
        }
        self.sat.add_clause_reuse(&mut wires.iter().map(|&wire| self.encoded(wire)).collect());
    }

    fn encoded(&self, wire: Wire) -> Lit {
        let literal = self.literal(wire.gate()).expect("inputs are encoded first");
        if wire.is_inverted() { !literal } else { literal }
    }

    fn encode(&mut self, index: usize, gate: Gate) {
        let out = Lit::new(self.sat.new_var_default(), true);
        self.literals[index] = Some(out);
        let [a, b, c] = [0, 1, 2].map(|index| gate.inputs().get(index).map_or(out, |&wire| self.encoded(wire)));
        let clauses: &[&[Lit]] = match gate {
            Gate::False => &[&[!out]],
            Gate::Input(_) => &[],
            Gate::And(_) => &[&[!out, a], &[!out, b], &[out, !a, !b]],
            Gate::Xor(_) => &[&[!out, a, b], &[!out, !a, !b], &[out, !a, b], &[out, a, !b]],
            Gate::Choose(_) => {
                &[&[!a, !b, out], &[!a, b, !out], &[a, !c, out], &[a, c, !out], &[!b, !c, out], &[b, c, !out]]
            }
            Gate::Majority(_) => {
                &[&[!a, !b, out], &[!a, !c, out], &[!b, !c, out], &[a, b, !out], &[a, c, !out], &[b, c, !out]]
            }
        };
        let mut buffer = Vec::with_capacity(3);
        for clause in clauses {
            buffer.clear();
            buffer.extend_from_slice(clause);
            self.sat.add_clause_reuse(&mut buffer);
        }
    }
}
