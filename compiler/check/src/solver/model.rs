//! Concrete values for variables and uninterpreted functions, and what terms come to under them.

use passlens_ir::{ApInt, HashMap, IndexMap};

use super::term::mix;
use super::{Kind, Term};

/// The meaning of each kind of term that is computed from its operands.
pub(super) fn compute<'a>(kind: Kind, width: u32, operand: impl Fn(usize) -> &'a ApInt) -> ApInt {
    let a = operand(0);
    match kind {
        Kind::Not => a.not(),
        Kind::And => a.and(operand(1)),
        Kind::Xor => a.xor(operand(1)),
        Kind::Add => a.add(operand(1)),
        Kind::Mul => a.mul(operand(1)),
        Kind::UDiv if operand(1).is_zero() => ApInt::all_ones(width),
        Kind::URem if operand(1).is_zero() => a.clone(),
        Kind::UDiv => a.udiv(operand(1)),
        Kind::URem => a.urem(operand(1)),
        Kind::Shl => operand(1).below(width).map_or(ApInt::zero(width), |amount| a.shl(amount)),
        Kind::LShr => operand(1).below(width).map_or(ApInt::zero(width), |amount| a.lshr(amount)),
        Kind::AShr => a.ashr(operand(1).below(width).unwrap_or(width - 1)),
        Kind::Equal => ApInt::from_bool(a == operand(1)),
        Kind::Below => ApInt::from_bool(a.ult(operand(1))),
        Kind::Choose => operand(if a.is_zero() { 2 } else { 1 }).clone(),
        Kind::Concat => a.concat(operand(1)),
        Kind::Extract(start) => a.extract(start, width),
        Kind::Costly(_) => operand(1).clone(),
        Kind::Number(_) | Kind::Variable { .. } | Kind::Apply(_) => unreachable!("not computed from operands"),
    }
}

/// What it has not been told is zero, or a guess while it is guessing.
#[derive(Clone, Default)]
pub struct Model {
    variables: HashMap<u32, ApInt>,
    /// By function and argument.
    pub(super) results: IndexMap<(u32, ApInt), ApInt>,
    known: HashMap<u32, ApInt>,
    guesser: Option<Guesser>,
}

#[derive(Clone)]
struct Guesser {
    state: u64,
    /// The last guess of each width.
    earlier: HashMap<u32, ApInt>,
}

impl Model {
    pub(super) fn guessing(seed: u64) -> Self {
        Self { guesser: Some(Guesser { state: mix(seed, seed), earlier: HashMap::default() }), ..Self::default() }
    }

    pub(super) fn stop_guessing(&mut self) {
        self.guesser = None;
    }

    pub(super) fn set(&mut self, variable: Term, value: ApInt) {
        self.variables.insert(variable.id, value);
        self.known.clear();
    }

    pub fn holds(&mut self, condition: Term) -> bool {
        !self.value(condition).is_zero()
    }

    pub fn value(&mut self, term: Term) -> ApInt {
        let missing = term.subterms(|term| !self.known.contains_key(&term.id));
        self.evaluate(&missing);
        self.known[&term.id].clone()
    }

    /// Computes the terms in order, and says whether the last one holds.
    pub(super) fn evaluate(&mut self, order: &[Term]) -> bool {
        for &term in order {
            let value = match term.kind() {
                Kind::Number(_) => term.value().expect("a number"),
                Kind::Variable { .. } => {
                    self.variables.entry(term.id).or_insert_with(|| guess(&mut self.guesser, term.width())).clone()
                }
                Kind::Apply(function) => {
                    let key = (function, self.known[&term.operand(0).id].clone());
                    self.results.entry(key).or_insert_with(|| guess(&mut self.guesser, term.width())).clone()
                }
                kind => compute(kind, term.width(), |index| &self.known[&term.operand(index).id]),
            };
            self.known.insert(term.id, value);
        }
        order.last().is_some_and(|last| !self.known[&last.id].is_zero())
    }
}

/// Mostly small numbers and edges, where mistakes are.
fn guess(guesser: &mut Option<Guesser>, width: u32) -> ApInt {
    let Some(Guesser { state, earlier }) = guesser else { return ApInt::zero(width) };
    let mut next = || {
        *state = mix(*state, 1);
        *state >> 16
    };
    let value = match next() % 9 {
        _ if width == 1 => ApInt::from_bool(next() % 3 == 0),
        8 if let Some(same) = earlier.get(&width) => same.clone(),
        0..=2 => ApInt::from_i64(width, (next() % 7) as i64 - 2),
        3 => ApInt::signed_min(width).add_i64((next() % 3) as i64 - 1),
        4 => ApInt::one_bit(width, (next() % u64::from(width)) as u32).add_i64(-((next() % 2) as i64)),
        _ => ApInt::from_le_bytes(width, &Vec::from_iter((0..width.div_ceil(8)).map(|_| next() as u8))),
    };
    earlier.insert(width, value.clone());
    value
}
