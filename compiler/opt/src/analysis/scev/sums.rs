//! Values in a given iteration, and with that the sums of polynomials.

use passlens_ir::graph::LoopId;
use passlens_ir::{Inst, Op, Value};

use super::counts::inverse_of_odd;
use super::{Expr, Kind, Recurrence, Scev};
use crate::analysis::loop_shape::{LoopShape, is_defined_outside};

/// Sums of cubes have a formula, and those of higher powers do not.
const MAX_DEGREE: usize = 3;

impl Scev<'_> {
    /// What an expression is once the loop's back edge has been taken `count` times.
    pub fn in_iteration(self, expr: Expr, id: LoopId, count: Expr) -> Option<Expr> {
        let bits = self.bits(expr);
        let then = |operand| self.in_iteration(operand, id, count);
        Some(match *self.kind(expr) {
            _ if self.is_invariant(expr, id) => expr,
            Kind::Rec(rec) if rec.id == id => self.after_iterations(rec, count)?,
            Kind::Sum(constant, ref terms) => {
                let terms: Option<Vec<_>> = terms.iter().map(|&(term, times)| Some((then(term)?, times))).collect();
                self.sum(bits, constant, &terms?)
            }
            Kind::Product(a, b) => self.mul(then(a)?, then(b)?),
            Kind::Quotient(operand, by) => self.divide(then(operand)?, by),
            Kind::Cast(op, operand) => self.resize(then(operand)?, bits, op == Op::SExt),
            Kind::Extreme(pick, a, b) => self.extreme(pick, then(a)?, then(b)?),
            Kind::Unknown(value) => {
                let (start, step) = self.as_running_sum(value, id)?;
                self.add(start, self.series(step, id, count)?)
            }
            Kind::Const(_) | Kind::Rec(_) => return None,
        })
    }

    /// The value after the back edge has been taken `count` times.
    pub fn after_iterations(self, rec: Recurrence, count: Expr) -> Option<Expr> {
        let times = self.resize(count, self.bits(rec.start), false);
        if !self.is_invariant(rec.step, rec.id) {
            return Some(self.add(rec.start, self.series(rec.step, rec.id, count)?));
        }
        // In `step + step * (n - 1)` the constant cancels once it is multiplied out.
        let (core, offset) = self.split_offset(times);
        let spread =
            self.sum(self.bits(times), 0, &[(rec.start, 1), (self.mul(rec.step, core), 1), (rec.step, offset)]);
        let plain = self.add(rec.start, self.mul(rec.step, times));
        Some(if self.size(spread) < self.size(plain) { spread } else { plain })
    }

    /// What `inst` is in that iteration, and for a pointer what it is based on. The formula may not show that, since
    /// `p + (end - p)` is `end`.
    pub fn result(self, inst: Inst, shape: LoopShape, count: Expr) -> Option<(Expr, Option<Value>)> {
        let last = self.last_value(inst.into(), shape, count)?;
        if !self.body.ctx.is_ptr(self.body[inst].ty) {
            return Some((last, None));
        }
        let base = self.pointer_base(self.seen_from(inst.into(), shape.latch)?)?;
        is_defined_outside(self.body, &self.loops, shape.id, base).then_some((last, Some(base)))
    }

    /// For a sum, one more term often makes a simpler formula.
    fn last_value(self, value: Value, shape: LoopShape, count: Expr) -> Option<Expr> {
        let id = shape.id;
        let plain = self.in_iteration(self.seen_from(value, shape.latch)?, id, count)?;
        let one_more = || {
            let has_room = self.bounds_at(count, shape.preheader).unsigned.high + 1 < 1 << self.bits(count);
            let feeds =
                |&phi: &_| has_room && shape.start_and_next(self.body, phi).is_some_and(|(_, next)| next == value);
            let phi = self.body.users(value).find(feeds)?;
            self.in_iteration(self.of(phi.into())?, id, self.add_const(count, 1))
        };
        Some(one_more().filter(|&other| self.size(other) < self.size(plain)).unwrap_or(plain))
    }

    /// The start of a header phi, and what each iteration adds to it.
    fn as_running_sum(self, value: Value, id: LoopId) -> Option<(Expr, Expr)> {
        let (shape, phi) = (self.shape(id)?, value.as_inst()?);
        let (start, next) = shape.start_and_next(self.body, phi)?;
        let start = self.seen_from(start, shape.header)?;
        Some((start, self.step_of_chain(phi, next, shape, self.bits(start))?))
    }

    /// The sum of the first `count` values of a polynomial: its kth difference at 0 counts (count choose k + 1) times.
    #[inline(never)]
    fn series(self, term: Expr, id: LoopId, count: Expr) -> Option<Expr> {
        let bits = self.bits(term);
        let degree = self.degree(term, id).filter(|&degree| degree <= MAX_DEGREE)?;
        let value_at = |iteration| self.in_iteration(term, id, self.constant(64, iteration as i64));
        let mut differences: Vec<Expr> = (0..=degree).map(value_at).collect::<Option<_>>()?;
        let mut parts = Vec::new();
        for k in 1..=degree + 1 {
            parts.push((self.mul(differences[0], self.choose(count, k, bits)), 1));
            differences = differences.windows(2).map(|pair| self.sub(pair[1], pair[0])).collect();
        }
        Some(self.sum(bits, 0, &parts))
    }

    /// As a polynomial in the number of the iteration.
    fn degree(self, expr: Expr, id: LoopId) -> Option<usize> {
        match *self.kind(expr) {
            _ if self.is_invariant(expr, id) => Some(0),
            Kind::Rec(rec) if rec.id == id => Some(self.degree(rec.step, id)? + 1),
            Kind::Sum(_, ref terms) => {
                terms.iter().try_fold(0, |highest, &(term, _)| Some(self.degree(term, id)?.max(highest)))
            }
            Kind::Product(a, b) => Some(self.degree(a, id)? + self.degree(b, id)?),
            Kind::Cast(Op::Trunc, operand) => self.degree(operand, id),
            _ => None,
        }
    }

    /// A binomial coefficient, for `k` up to 4. Even factors are halved before multiplying, so that no bit is lost,
    /// and an exact division by 3 is a multiplication by its inverse.
    fn choose(self, n: Expr, k: usize, bits: u32) -> Expr {
        let whole = self.resize(n, bits, false);
        let half = || self.resize(self.divide(n, 2), bits, false);
        let odd_one = || self.sum(bits, -1, &[(whole, 2), (half(), -2)]);
        let third = |a, b| self.scale(self.mul(a, b), inverse_of_odd(3) as i64);
        match k {
            1 => whole,
            2 => self.mul(half(), odd_one()),
            3 => third(self.choose(n, 2, bits), self.add_const(whole, -2)),
            _ => third(self.choose(self.divide(n, 2), 2, bits), self.mul(odd_one(), self.add_const(odd_one(), -2))),
        }
    }
}
