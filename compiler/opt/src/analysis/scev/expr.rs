//! Expressions, and the algebra that keeps them in one form.

use std::cell::OnceCell;

use passlens_ir::graph::LoopId;
use passlens_ir::{Block, Id, IntPredicate, Op, Order, Value, define_id};
use smallvec::SmallVec;

use super::{Interval, ScalarEvolution};

define_id! { pub struct Expr; }

/// Numbers are kept extended by their sign.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Const(i64),
    /// An integer that has no formula, or the address in a pointer.
    Unknown(Value),
    /// A constant plus multiples of terms, none of which is a constant or a sum.
    Sum(i64, Terms),
    Product(Expr, Expr),
    /// Unsigned, by a constant above 1.
    Quotient(Expr, u64),
    /// `trunc`, `zext` or `sext`, or the `ptrtoint` of an unknown pointer.
    Cast(Op, Expr),
    /// The first operand if the strict predicate holds, else the second: a minimum or a maximum.
    Extreme(IntPredicate, Expr, Expr),
    Rec(Recurrence),
}

/// `{start,+,step}`: `start` in the loop's first iteration, and `step` more in each later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Recurrence {
    pub start: Expr,
    /// Invariant, or a recurrence of the same loop.
    pub step: Expr,
    pub id: LoopId,
}

pub type Terms = SmallVec<[(Expr, i64); 2]>;

pub(super) struct Node {
    kind: Kind,
    bits: u32,
    /// Of the expression written out as a tree.
    size: u32,
    /// The last block that defines an ingredient. The others dominate it.
    latest: Option<Block>,
    without_offset: OnceCell<(Expr, i64)>,
}

impl Kind {
    pub fn operands(&self) -> SmallVec<[Expr; 4]> {
        match *self {
            Self::Const(_) | Self::Unknown(_) => SmallVec::new(),
            Self::Sum(_, ref terms) => terms.iter().map(|&(term, _)| term).collect(),
            Self::Quotient(operand, _) | Self::Cast(_, operand) => SmallVec::from_slice(&[operand]),
            Self::Product(a, b) | Self::Extreme(_, a, b) | Self::Rec(Recurrence { start: a, step: b, .. }) => {
                SmallVec::from_slice(&[a, b])
            }
        }
    }
}

fn wrap(bits: u32, value: i64) -> i64 {
    value << (64 - bits) >> (64 - bits)
}

/// Looking at expressions.
impl ScalarEvolution<'_> {
    pub fn kind(&self, expr: Expr) -> &Kind {
        &self.nodes[expr.index()].kind
    }

    pub fn bits(&self, expr: Expr) -> u32 {
        self.nodes[expr.index()].bits
    }

    pub(super) fn size(&self, expr: Expr) -> u32 {
        self.nodes[expr.index()].size
    }

    pub fn as_const(&self, expr: Expr) -> Option<i64> {
        if let Kind::Const(value) = *self.kind(expr) { Some(value) } else { None }
    }

    pub fn as_unsigned(&self, expr: Expr) -> Option<u64> {
        self.as_const(expr).map(|value| value as u64 & (u64::MAX >> (64 - self.bits(expr))))
    }

    pub fn as_recurrence(&self, expr: Expr) -> Option<Recurrence> {
        if let Kind::Rec(recurrence) = *self.kind(expr) { Some(recurrence) } else { None }
    }

    /// A recurrence of this loop whose step does not change.
    pub fn as_affine(&self, expr: Expr, id: LoopId) -> Option<Recurrence> {
        self.as_recurrence(expr).filter(|rec| rec.id == id && self.is_invariant(rec.step, id))
    }

    /// Whether the expression is known before the loop starts.
    pub fn is_invariant(&self, expr: Expr, id: LoopId) -> bool {
        let header = self.loops[id].header;
        self.nodes[expr.index()].latest.is_none_or(|block| block != header && self.dominators.dominates(block, header))
    }

    /// Whether `test` holds for the expression or anything in it.
    pub fn mentions(&self, expr: Expr, test: &dyn Fn(&Kind) -> bool) -> bool {
        let kind = self.kind(expr);
        test(kind) || kind.operands().into_iter().any(|operand| self.mentions(operand, test))
    }

    /// The expression as something plus a constant. Two expressions a constant apart have the same first half.
    pub fn split_offset(&self, expr: Expr) -> (Expr, i64) {
        *self.nodes[expr.index()].without_offset.get_or_init(|| {
            let offset = self.offset(expr);
            (if offset == 0 { expr } else { self.add_const(expr, offset.wrapping_neg()) }, offset)
        })
    }

    fn offset(&self, expr: Expr) -> i64 {
        match self.kind(expr) {
            Kind::Const(value) => *value,
            Kind::Rec(rec) => self.offset(rec.start),
            Kind::Sum(constant, terms) => {
                let recurrence = terms.iter().find(|&&(term, _)| self.as_recurrence(term).is_some());
                recurrence.map_or(*constant, |&(term, _)| self.offset(term))
            }
            _ => 0,
        }
    }

    /// How many low bits are always zero.
    pub fn trailing_zeros(&self, expr: Expr) -> u32 {
        let zeros = match *self.kind(expr) {
            Kind::Const(value) => value.trailing_zeros(),
            Kind::Sum(constant, ref terms) => {
                let of_term = |&(term, times): &(Expr, i64)| self.trailing_zeros(term) + times.trailing_zeros();
                terms.iter().map(of_term).fold(constant.trailing_zeros(), u32::min)
            }
            Kind::Product(a, b) => self.trailing_zeros(a) + self.trailing_zeros(b),
            Kind::Cast(_, operand) => self.trailing_zeros(operand),
            Kind::Extreme(_, a, b) | Kind::Rec(Recurrence { start: a, step: b, .. }) => {
                self.trailing_zeros(a).min(self.trailing_zeros(b))
            }
            Kind::Unknown(_) | Kind::Quotient(..) => 0,
        };
        zeros.min(self.bits(expr))
    }
}

/// Making expressions.
impl ScalarEvolution<'_> {
    pub(super) fn intern(&self, bits: u32, kind: Kind, defined_in: Option<Block>) -> Expr {
        *self.interned.borrow_mut().entry((bits, kind)).or_insert_with_key(|(_, kind)| {
            let operands = kind.operands();
            let size = operands.iter().fold(1u32, |size, &operand| size.saturating_add(self.size(operand)));
            let blocks = operands.iter().filter_map(|operand| self.nodes[operand.index()].latest).chain(defined_in);
            let latest = blocks.max_by_key(|&block| self.dominators.rank(block));
            self.nodes.push(Box::new(Node { kind: kind.clone(), bits, size, latest, without_offset: OnceCell::new() }));
            Expr::new(self.nodes.len() - 1)
        })
    }

    pub fn constant(&self, bits: u32, value: i64) -> Expr {
        self.intern(bits, Kind::Const(wrap(bits, value)), None)
    }

    pub fn recurrence(&self, start: Expr, step: Expr, id: LoopId) -> Expr {
        if self.as_const(step) == Some(0) {
            return start;
        }
        self.intern(self.bits(start), Kind::Rec(Recurrence { start, step, id }), Some(self.loops[id].header))
    }

    pub fn add(&self, a: Expr, b: Expr) -> Expr {
        self.sum(self.bits(a), 0, &[(a, 1), (b, 1)])
    }

    pub fn sub(&self, a: Expr, b: Expr) -> Expr {
        self.sum(self.bits(a), 0, &[(a, 1), (b, -1)])
    }

    pub fn add_const(&self, expr: Expr, constant: i64) -> Expr {
        self.sum(self.bits(expr), constant, &[(expr, 1)])
    }

    pub fn scale(&self, expr: Expr, times: i64) -> Expr {
        self.sum(self.bits(expr), 0, &[(expr, times)])
    }

    /// The innermost loop's recurrences become one, which takes in all that is invariant in that loop.
    pub fn sum(&self, bits: u32, constant: i64, parts: &[(Expr, i64)]) -> Expr {
        let (constant, terms) = self.flatten(bits, constant, parts);
        let loops = terms.iter().filter_map(|&(term, _)| self.as_recurrence(term)).map(|rec| rec.id);
        let Some(id) = loops.max_by_key(|&id| self.dominators.rank(self.loops[id].header)) else {
            return self.flat_sum(bits, constant, terms);
        };
        let mut starts = Terms::new();
        let mut steps = Terms::new();
        let mut rest = Terms::new();
        for (term, times) in terms {
            match self.as_recurrence(term) {
                Some(rec) if rec.id == id => {
                    starts.push((rec.start, times));
                    steps.push((rec.step, times));
                }
                _ if self.is_invariant(term, id) => starts.push((term, times)),
                _ => rest.push((term, times)),
            }
        }
        let (start, step) = (self.sum(bits, constant, &starts), self.sum(bits, 0, &steps));
        rest.push((self.recurrence(start, step, id), 1));
        let (constant, terms) = self.flatten(bits, 0, &rest);
        self.flat_sum(bits, constant, terms)
    }

    fn flatten(&self, bits: u32, mut constant: i64, parts: &[(Expr, i64)]) -> (i64, Terms) {
        let mut terms = Terms::new();
        let mut include = |term: Expr, times: i64| match terms.iter_mut().find(|(known, _)| *known == term) {
            Some((_, total)) => *total = wrap(bits, total.wrapping_add(times)),
            None => terms.push((term, wrap(bits, times))),
        };
        for &(part, times) in parts {
            debug_assert_eq!(self.bits(part), bits);
            match self.kind(part) {
                Kind::Const(value) => constant = constant.wrapping_add(value.wrapping_mul(times)),
                Kind::Sum(value, inner) => {
                    constant = constant.wrapping_add(value.wrapping_mul(times));
                    inner.iter().for_each(|&(term, factor)| include(term, factor.wrapping_mul(times)));
                }
                _ => include(part, times),
            }
        }
        terms.retain(|&mut (_, times)| times != 0);
        terms.order_by_key(|&(term, _)| term.index());
        (wrap(bits, constant), terms)
    }

    fn flat_sum(&self, bits: u32, constant: i64, terms: Terms) -> Expr {
        match *terms.as_slice() {
            [] => self.constant(bits, constant),
            [(term, times)] if constant == 0 && times == wrap(bits, 1) => term,
            _ => self.intern(bits, Kind::Sum(constant, terms), None),
        }
    }

    pub fn mul(&self, a: Expr, b: Expr) -> Expr {
        for (one, other) in [(a, b), (b, a)] {
            match *self.kind(one) {
                Kind::Const(times) => return self.scale(other, times),
                Kind::Sum(0, ref terms) if terms.len() == 1 => {
                    return self.scale(self.mul(terms[0].0, other), terms[0].1);
                }
                Kind::Rec(rec) if self.is_invariant(other, rec.id) => {
                    return self.recurrence(self.mul(rec.start, other), self.mul(rec.step, other), rec.id);
                }
                _ => {}
            }
        }
        self.intern(self.bits(a), Kind::Product(a.min(b), a.max(b)), None)
    }

    /// `by` is not zero.
    pub fn divide(&self, expr: Expr, by: u64) -> Expr {
        match self.as_unsigned(expr) {
            _ if by == 1 => expr,
            Some(value) => self.constant(self.bits(expr), (value / by) as i64),
            None => self.intern(self.bits(expr), Kind::Quotient(expr, by), None),
        }
    }

    pub fn extreme(&self, predicate: IntPredicate, a: Expr, b: Expr) -> Expr {
        let predicate = predicate.strict();
        let bits = self.bits(a);
        if let (Some(x), Some(y)) = (self.as_const(a), self.as_const(b)) {
            let read = |value| Interval::read(bits, predicate.is_signed(), value);
            return if (read(x) < read(y)) == predicate.is_less() { a } else { b };
        }
        if a == b { a } else { self.intern(bits, Kind::Extreme(predicate, a.min(b), a.max(b)), None) }
    }

    pub fn truncate(&self, expr: Expr, bits: u32) -> Expr {
        match *self.kind(expr) {
            _ if self.bits(expr) == bits => expr,
            Kind::Const(value) => self.constant(bits, value),
            Kind::Cast(_, inner) if self.bits(inner) >= bits => self.truncate(inner, bits),
            Kind::Cast(op, inner) => self.intern(bits, Kind::Cast(op, inner), None),
            Kind::Sum(constant, ref terms) => {
                let terms: Terms = terms.iter().map(|&(term, times)| (self.truncate(term, bits), times)).collect();
                self.sum(bits, constant, &terms)
            }
            Kind::Rec(rec) => self.recurrence(self.truncate(rec.start, bits), self.truncate(rec.step, bits), rec.id),
            _ => self.intern(bits, Kind::Cast(Op::Trunc, expr), None),
        }
    }

    /// What the recurrence will be in the next iteration.
    pub fn advanced(&self, rec: Recurrence) -> Expr {
        self.add(self.recurrence(rec.start, rec.step, rec.id), rec.step)
    }
}
