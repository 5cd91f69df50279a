//! Turns terms into gates. Functions, products and quotients start as free inputs, to be defined when that matters.

use passlens_ir::HashMap;

use super::gates::{Circuit, Wire, Word};
use super::{Budget, Exhausted, Kind, Term};

/// Up to this width, multiplying and dividing is cheap enough to do at once.
const NARROW: u32 = 8;
const WORK_PER_GATE: usize = 4;

pub struct Blaster<'t> {
    pub circuit: Circuit,
    words: HashMap<Term<'t>, Word>,
    pub variables: Vec<Term<'t>>,
    /// The terms whose wires are free inputs, and the terms that they are functions of.
    pub abstractions: Vec<(Term<'t>, Vec<Term<'t>>)>,
}

fn is_abstracted(term: Term) -> bool {
    match term.kind() {
        Kind::Apply(_) | Kind::Costly(_) => true,
        Kind::Mul => term.width() > NARROW && !term.operand(1).is_number(),
        Kind::UDiv | Kind::URem => term.width() > NARROW,
        _ => false,
    }
}

fn arguments(term: Term) -> Vec<Term> {
    if matches!(term.kind(), Kind::Costly(_)) { vec![term.operand(0)] } else { term.operands().into_vec() }
}

impl<'t> Blaster<'t> {
    pub fn new() -> Self {
        Self { circuit: Circuit::new(), words: HashMap::default(), variables: Vec::new(), abstractions: Vec::new() }
    }

    /// Of a term that has been blasted.
    pub fn word(&self, term: Term<'t>) -> &[Wire] {
        &self.words[&term]
    }

    pub fn blast(&mut self, root: Term<'t>, budget: &mut Budget) -> Result<Word, Exhausted> {
        let mut work = vec![root];
        while let Some(&term) = work.last() {
            if self.words.contains_key(&term) {
                work.pop();
                continue;
            }
            let (arguments, waiting) = (arguments(term), work.len());
            work.extend(arguments.iter().filter(|argument| !self.words.contains_key(argument)));
            if work.len() == waiting {
                let word = if is_abstracted(term) {
                    self.abstractions.push((term, arguments));
                    self.circuit.inputs(term.width())
                } else {
                    self.define(term, budget)?
                };
                self.words.insert(term, word);
            }
        }
        Ok(self.words[&root].clone())
    }

    /// The gates that compute a term from its operands' wires.
    pub fn define(&mut self, term: Term<'t>, budget: &mut Budget) -> Result<Word, Exhausted> {
        let (kind, width) = (term.kind(), term.width() as usize);
        let rows = match kind {
            Kind::Costly(_) => return self.blast(term.operand(1), budget),
            Kind::Mul => term.operand(1).value().map_or(width, |it| it.xor(&it.ashr(1)).count_ones() as usize + 1),
            Kind::UDiv | Kind::URem => 2 * width,
            Kind::Shl | Kind::LShr | Kind::AShr => width.ilog2() as usize + 1,
            _ => 1,
        };
        budget.spend(WORK_PER_GATE * width * rows)?;
        let (circuit, operands) = (&mut self.circuit, term.operands());
        let operand = |index: usize| &self.words[&operands[index]][..];
        let reversed = |word: &[Wire]| word.iter().rev().copied().collect::<Word>();
        Ok(match kind {
            Kind::Number(_) => {
                let value = term.value().expect("a number");
                (0..term.width()).map(|index| Wire::FALSE.inverted_if(value.bit(index))).collect()
            }
            Kind::Variable { .. } | Kind::Apply(_) | Kind::Costly(_) => {
                self.variables.push(term);
                circuit.inputs(term.width())
            }
            Kind::Not => operand(0).iter().map(|&wire| !wire).collect(),
            Kind::And => circuit.zip(operand(0), operand(1), Circuit::and),
            Kind::Xor => circuit.zip(operand(0), operand(1), Circuit::xor),
            Kind::Add => {
                let negated = |index: usize| operands[index].parts(Kind::Mul).filter(|[_, by]| by.is_true());
                let (first, second, subtracts) = match (negated(0), negated(1)) {
                    (_, Some([second, _])) => (operand(0), &self.words[&second][..], true),
                    (Some([second, _]), _) => (operand(1), &self.words[&second][..], true),
                    _ => (operand(0), operand(1), false),
                };
                let mut sum = first.to_vec();
                circuit.accumulate(&mut sum, second, subtracts);
                sum
            }
            Kind::Mul => circuit.multiply(operand(0), operand(1)),
            Kind::UDiv => circuit.divide(operand(0), operand(1)).0,
            Kind::URem => circuit.divide(operand(0), operand(1)).1,
            Kind::Shl => reversed(&circuit.shift_right(reversed(operand(0)), operand(1), Wire::FALSE)),
            Kind::LShr => circuit.shift_right(operand(0).to_vec(), operand(1), Wire::FALSE),
            Kind::AShr => circuit.shift_right(operand(0).to_vec(), operand(1), operand(0)[width - 1]),
            Kind::Equal => vec![circuit.equal(operand(0), operand(1))],
            Kind::Below => vec![circuit.below(operand(0), operand(1))],
            Kind::Choose => circuit.zip(operand(1), operand(2), |circuit, a, b| circuit.choose(operand(0)[0], a, b)),
            Kind::Concat => [operand(1), operand(0)].concat(),
            Kind::Extract(start) => operand(0)[start as usize..][..width].to_vec(),
        })
    }
}
