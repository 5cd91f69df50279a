//! One attempt at a proof: it gathers the facts that bear on the claim, and searches the cases.

use passlens_ir::{Block, Flags, Inst, IntPredicate, Value};

use super::facts::MAX_KNOWN;
use super::system::{Premises, Row, Sum, contradiction};
use super::{Claim, Effort, Fact, Prover};
use crate::analysis::Compare;
use crate::analysis::fold::checked_operation;
use crate::analysis::scev::Interval;

/// How many choices may be open at once. Each is a premise, after those of the facts.
const MAX_CHOICES: usize = 16;
const MAX_FACTS: usize = 4 * MAX_KNOWN;

/// One of the ways in which something can be true.
#[derive(Clone)]
pub enum Case {
    /// All of these are at most 0. One that could not be written down is left out.
    Rows(Vec<Sum>),
    /// A select or phi has this input. Only then is the input known not to be poison.
    Input { result: Sum, signed: bool, input: Value, guard: Guard },
}

#[derive(Clone, Copy)]
pub enum Guard {
    Condition(Value, bool),
    Edge(Block, Block),
}

#[derive(Clone, Copy)]
struct Known {
    claim: Claim,
    premises: Premises,
    /// In the unsigned and in the signed reading.
    is_used: [bool; 2],
}

#[derive(Clone)]
pub struct Problem<'a> {
    pub prover: &'a Prover<'a>,
    pub effort: Effort,
    /// What a proof by induction assumes of its phi.
    pub hypothesis: Option<Compare>,
    /// The values that have been read, as signed or not.
    pub readings: Vec<(Value, bool, Sum)>,
    pub variables: usize,
    /// How many of the readings have had their facts looked for.
    searched: usize,
    known: Vec<Known>,
    rows: Vec<Row>,
    choices: Vec<(Vec<Case>, Premises)>,
    /// What the rows that are being added rest on.
    context: Premises,
}

/// `a + gap <= b`.
pub fn below(a: Sum, gap: i128, b: Sum) -> Option<Sum> {
    a.minus(&b)?.offset(gap)
}

pub fn equal(a: Sum, b: Sum) -> [Option<Sum>; 2] {
    [below(a, 0, b), below(b, 0, a)]
}

pub fn within(sum: Sum, bounds: Interval) -> [Option<Sum>; 2] {
    [below(Sum::constant(bounds.low), 0, sum), below(sum, 0, Sum::constant(bounds.high))]
}

pub fn outside(sum: Sum, bounds: Interval) -> [Case; 2] {
    [below(Sum::constant(bounds.high), 1, sum), below(sum, 1, Sum::constant(bounds.low))].map(|row| case(&[row]))
}

pub fn case(rows: &[Option<Sum>]) -> Case {
    Case::Rows(rows.iter().flatten().copied().collect())
}

impl<'a> Problem<'a> {
    pub fn new(prover: &'a Prover<'a>, facts: &[Fact], effort: Effort) -> Self {
        let known =
            |(index, fact): (usize, &Fact)| Known { claim: fact.claim, premises: 1 << index, is_used: [false; 2] };
        Self {
            prover,
            effort,
            hypothesis: None,
            readings: Vec::new(),
            variables: 0,
            searched: 0,
            known: facts.iter().take(MAX_KNOWN).enumerate().map(known).collect(),
            rows: Vec::new(),
            choices: Vec::new(),
            context: 0,
        }
    }

    pub fn prove(mut self, claim: Claim) -> Option<Premises> {
        let body = self.prover.query.body;
        let is_signed = |value| body.def(value).is_some_and(|data| data.flags & Flags::NO_WRAP == Flags::NSW);
        self.state(claim.with_outcome(false), claim.operands(body).into_iter().any(is_signed))?;
        let mut fuel = if self.effort == Effort::Quick { 8 } else { 64 };
        self.gather();
        if !self.choices.is_empty() && self.clone().has_plain_counterexample() {
            return None;
        }
        self.refute(0, &mut fuel)
    }

    /// Most claims are false in the first case of every choice. That takes one system to see, and not one for each choice.
    fn has_plain_counterexample(mut self) -> bool {
        for _ in 0..MAX_CHOICES {
            let Some((cases, _)) = (!self.choices.is_empty()).then(|| self.choices.remove(0)) else { break };
            cases.into_iter().take(1).for_each(|case| self.enter(case));
            self.gather();
        }
        self.prover.fuel.set(self.prover.fuel.get().saturating_sub(1));
        contradiction(&self.rows).is_none()
    }

    pub fn require(&mut self, rows: &[Option<Sum>]) {
        self.rows.extend(rows.iter().flatten().map(|&sum| Row { sum, premises: self.context }));
    }

    /// The cheap choices are made first.
    pub fn choose(&mut self, cases: Vec<Case>) {
        let brings_values = |cases: &[Case]| matches!(cases.first(), Some(Case::Input { .. }));
        let first_dear = self.choices.iter().position(|(cases, _)| brings_values(cases));
        let index = first_dear.filter(|_| !brings_values(&cases)).unwrap_or(self.choices.len());
        self.choices.insert(index, (cases, self.context));
    }

    /// `signed` is the reading for a claim that holds in both.
    pub fn state(&mut self, claim: Claim, signed: bool) -> Option<()> {
        let Compare { predicate, lhs, rhs } = match claim {
            Claim::Holds(compare) if compare.predicate.is_greater() => compare.swapped(),
            Claim::Holds(compare) => compare,
            Claim::Overflows(call, overflows) => return self.state_overflow(call, overflows),
        };
        let signed = if predicate.is_equality() { signed } else { predicate.is_signed() };
        let (lhs, rhs) = (self.read(lhs, signed)?, self.read(rhs, signed)?);
        match predicate {
            IntPredicate::Eq => self.require(&equal(lhs, rhs)),
            IntPredicate::Ne => self.choose(vec![case(&[below(lhs, 1, rhs)]), case(&[below(rhs, 1, lhs)])]),
            _ => self.require(&[below(lhs, (!predicate.holds_when_equal()).into(), rhs)]),
        }
        Some(())
    }

    fn state_overflow(&mut self, call: Inst, overflows: bool) -> Option<()> {
        let query = self.prover.query;
        let data = &query.body[call];
        let (op, flag) = checked_operation(data.intrinsic()?)?;
        let signed = flag == Flags::NSW;
        let exact = self.exactly(op, data.operand(0), data.operand(1), signed, 0)?;
        let bounds = Interval::of_type(query.width(data.operand(0))?, signed);
        if overflows {
            self.choose(outside(exact, bounds).into())
        } else {
            self.require(&within(exact, bounds))
        }
        Some(())
    }

    /// States the facts about each value that has been read, which reads further values.
    fn gather(&mut self) {
        let context = self.context;
        while let Some(&(value, signed, _)) = self.readings.get(self.searched) {
            self.searched += 1;
            for index in 0..self.known.len() {
                let Known { claim, premises, is_used } = self.known[index];
                if !is_used[usize::from(signed)] && claim.mentions(self.prover.query.body, value) {
                    let has_one_reading = claim.is_order();
                    self.known[index].is_used =
                        [false, true].map(|it| has_one_reading || it == signed || is_used[usize::from(it)]);
                    self.context = context | premises;
                    self.state(claim, signed);
                }
            }
        }
    }

    fn refute(mut self, depth: usize, fuel: &mut u32) -> Option<Premises> {
        *fuel = fuel.checked_sub(1)?;
        self.prover.fuel.set(self.prover.fuel.get().checked_sub(1)?);
        self.gather();
        if let Some(premises) = contradiction(&self.rows) {
            return Some(premises);
        }
        if self.choices.is_empty() || depth == MAX_CHOICES {
            return None;
        }
        let (cases, context) = self.choices.remove(0);
        let choice: Premises = 1 << (MAX_KNOWN + depth);
        let mut premises = context;
        for case in cases {
            let mut branch = self.clone();
            branch.context = context | choice;
            branch.enter(case);
            let needed = branch.refute(depth + 1, fuel)?;
            // A contradiction that did not need this case is one in the other cases too.
            if needed & choice == 0 {
                return Some(needed);
            }
            premises |= needed & !choice;
        }
        Some(premises)
    }

    fn enter(&mut self, case: Case) {
        let (query, premises) = (self.prover.query, self.context);
        match case {
            Case::Rows(rows) => self.rows.extend(rows.into_iter().map(|sum| Row { sum, premises })),
            Case::Input { result, signed, input, guard } => {
                let facts = match guard {
                    Guard::Condition(condition, outcome) => Fact::all_of(query, condition, outcome).collect(),
                    Guard::Edge(from, to) => self.prover.facts.on_edge(query, from, to),
                };
                for Fact { claim, .. } in facts {
                    if self.known.len() < MAX_FACTS && self.known.iter().all(|known| known.claim != claim) {
                        self.known.push(Known { claim, premises, is_used: [false; 2] });
                    }
                }
                self.searched = 0;
                if let Some(input) = self.read(input, signed) {
                    self.require(&equal(result, input));
                }
            }
        }
    }
}
