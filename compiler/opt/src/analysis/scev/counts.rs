//! How often a loop goes round. Counts are of back edges taken, so a loop whose body runs once has the count 0.

use std::rc::Rc;

use passlens_ir::graph::LoopId;
use passlens_ir::{ApInt, Block, Flags, HashMap, Inst, InstData, IntPredicate, Op, Value};

use super::facts::{Fact, both_halves};
use super::{Expr, Interval, Scev};
use crate::analysis::effects::{always_continues, is_idle};
use crate::analysis::fold::int_binary;
use crate::analysis::loop_shape::{LoopShape, loop_insts};

/// A branch out of the loop that every iteration passes.
#[derive(Clone, Copy, Debug)]
pub struct ExitCount {
    pub from: Block,
    pub to: Block,
    /// The iteration in which it is first taken, unless the loop has ended before. Unsigned.
    pub exact: Option<Expr>,
    pub max: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct LoopCounts {
    /// In the order in which they run.
    pub exits: Vec<ExitCount>,
    /// Known when the loop has one exit. A call that never returns can still cut it short.
    pub exact: Option<Expr>,
    pub max: Option<u64>,
}

/// How many iterations of a loop with constant inputs are tried out.
const MAX_SIMULATED: u64 = 64;
const MAX_CONDITION_DEPTH: u32 = 3;
const MAX_EVALUATION_DEPTH: u32 = 8;

struct ExitSolver<'a> {
    scev: Scev<'a>,
    shape: LoopShape,
    guards: Rc<[Fact]>,
    has_one_exit: bool,
}

type Count = (Option<Expr>, Option<u64>);

impl Scev<'_> {
    pub fn counts(self, id: LoopId) -> Rc<LoopCounts> {
        self.remember(&self.tables.counts, id, Rc::default, || {
            let shape = self.shape(id)?;
            let edges = self.loops.exit_edges(self.body, id);
            let solver =
                ExitSolver { scev: self, shape, guards: self.facts_on_entry(shape), has_one_exit: edges.len() == 1 };
            let exits: Vec<ExitCount> = edges.into_iter().filter_map(|(from, to)| solver.exit(from, to)).collect();
            let exact = exits.first().filter(|_| solver.has_one_exit).and_then(|exit| exit.exact);
            Some(Rc::new(LoopCounts { exact, max: exits.iter().filter_map(|exit| exit.max).min(), exits }))
        })
    }

    /// Whether the loop has one exit, and never taking it would be undefined. Plain stores are no progress.
    pub fn must_leave(self, shape: LoopShape) -> bool {
        let is_unseen = |data: &InstData| data.is_simple_access() || is_idle(self.module, data);
        shape.must_progress(self.body, self.function)
            && loop_insts(self.body, &self.loops, shape.id).all(|inst| is_unseen(&self.body[inst]))
            && self.loops.exit_edges(self.body, shape.id).len() == 1
    }
}

impl ExitSolver<'_> {
    fn exit(&self, from: Block, to: Block) -> Option<ExitCount> {
        let scev = self.scev;
        if !self.shape.runs_every_iteration(&scev.loops, &scev.dominators, from) {
            return None;
        }
        let (condition, if_true, _) = scev.body[scev.body.terminator(from)].as_conditional_branch()?;
        let stays_if = if_true != to;
        let (exact, max) = self.condition(condition, stays_if, 0);
        let exact = exact.or_else(|| Some(scev.constant(32, self.simulate(condition, stays_if)? as i64)));
        let of_exact = exact.map(|count| scev.bounds_given(count, &self.guards).unsigned.high as u64);
        Some(ExitCount { from, to, exact, max: max.into_iter().chain(of_exact).min() })
    }

    /// The loop goes on while `condition` is `stays_if`.
    fn condition(&self, condition: Value, stays_if: bool, depth: u32) -> Count {
        let scev = self.scev;
        let Some(halves) = both_halves(scev.body, condition, stays_if).filter(|_| depth < MAX_CONDITION_DEPTH) else {
            return self.comparison(condition, stays_if, depth == 0).unwrap_or_default();
        };
        let [first, second] = halves.map(|half| self.condition(half, stays_if, depth + 1));
        // A select shields the branch from poison in its second half, which a minimum would not.
        let is_shielded = scev.body.def_if(condition, Op::Select).is_some();
        let is_safe = |count| !is_shielded || scev.is_defined_at(count, self.shape.entrance(scev.body));
        let exact = first.0.zip(second.0).filter(|&(_, b)| is_safe(b)).map(|(a, b)| {
            let bits = scev.bits(a).max(scev.bits(b));
            scev.extreme(IntPredicate::Ult, scev.resize(a, bits, false), scev.resize(b, bits, false))
        });
        (exact, first.1.into_iter().chain(second.1).min())
    }

    fn comparison(&self, condition: Value, stays_if: bool, is_whole_test: bool) -> Option<Count> {
        let scev = self.scev;
        let id = self.shape.id;
        let test = scev.body.def(condition)?;
        let predicate = test.int_predicate().map(|predicate| if stays_if { predicate } else { predicate.inverse() })?;
        let side = |index| Some((test.operand(index), scev.seen_from(test.operand(index), self.shape.latch)?));
        let mut predicate = predicate;
        let mut counter = side(0)?;
        let mut limit = side(1)?;
        if scev.is_invariant(counter.1, id) {
            (predicate, counter, limit) = (predicate.swapped(), limit, counter);
        }
        let cannot_wrap = |signed| scev.is_poison_once_wrapped(counter.0, self.shape, signed);
        // Then a counter that cannot wrap must meet its limit, because nothing else ends the loop in time.
        let must_end_here = || is_whole_test && self.has_one_exit && self.runs_to_its_exit();
        // Steps of a power of two that wrap only come back to values that have passed the test.
        let would_be_endless = || {
            let step = scev.as_affine(counter.1, id).and_then(|rec| scev.as_const(rec.step));
            is_whole_test
                && step.is_some_and(|step| step.unsigned_abs().is_power_of_two())
                && scev.must_leave(self.shape)
        };
        if predicate == IntPredicate::Ne {
            let must_hit = || {
                scev.is_invariant(limit.1, id)
                    && ((cannot_wrap(false) || cannot_wrap(true)) && must_end_here() || would_be_endless())
            };
            return Some((Some(self.until_zero(scev.sub(counter.1, limit.1), &must_hit)?), None));
        }
        if !scev.is_invariant(limit.1, id) {
            return self.until_crossing(predicate, counter, limit);
        }
        let rec = scev.as_affine(counter.1, id)?;
        let step = scev.as_const(rec.step).filter(|&step| step != i64::MIN)?;
        if predicate == IntPredicate::Eq {
            return Some((None, Some(1)));
        }
        if predicate.is_less() != (step > 0) {
            return None;
        }
        let signed = predicate.is_signed();
        let bits = scev.bits(limit.1);
        let has_room = |limit, room: i64| {
            scev.bounds_given(limit, &self.guards).read(signed).plus(Interval::point(room.into())).fits(bits, signed)
        };
        let mut bound = limit.1;
        if predicate.holds_when_equal() {
            if !(has_room(bound, step.signum()) || cannot_wrap(signed) && must_end_here() || would_be_endless()) {
                return None;
            }
            bound = scev.add_const(bound, step.signum());
        }
        if !has_room(bound, step - step.signum()) && !cannot_wrap(signed) && !would_be_endless() {
            return None;
        }
        // After rotation the guard is about the value one step before the first that the exit test sees.
        let before = scev.add_const(rec.start, -step);
        let is_increment = scev.body.def(counter.0).is_some_and(|data| {
            cannot_wrap(signed)
                && data.op != Op::Phi
                && scev.of(data.operand(0)) == Some(scev.add_const(counter.1, -step))
        });
        let is_guarded =
            (is_increment || has_room(before, step)) && scev.follows(predicate, before, limit.1, &self.guards);
        Some(self.until_past(predicate.strict(), rec.start, step, bound, is_guarded))
    }

    /// For two counters that run towards each other.
    fn until_crossing(&self, predicate: IntPredicate, a: (Value, Expr), b: (Value, Expr)) -> Option<Count> {
        let scev = self.scev;
        let course = |(value, expr)| {
            let rec = scev.as_affine(expr, self.shape.id)?;
            let step = i32::try_from(scev.as_const(rec.step)?).ok()?;
            scev.is_poison_once_wrapped(value, self.shape, predicate.is_signed())
                .then_some((rec.start, i64::from(step)))
        };
        let (low, high) = if predicate.is_less() { (a, b) } else { (b, a) };
        let ((start, up), (end, down)) = (course(low)?, course(high)?);
        let less = IntPredicate::Ult.with_signedness(predicate.is_signed());
        let fits = Interval::point((up - down).into()).fits(scev.bits(start), true);
        (!predicate.holds_when_equal() && up > 0 && down < 0 && fits)
            .then(|| self.until_past(less, start, up - down, end, false))
    }

    fn runs_to_its_exit(&self) -> bool {
        let scev = self.scev;
        scev.loops[self.shape.id].children.is_empty()
            && loop_insts(scev.body, &scev.loops, self.shape.id)
                .all(|inst| always_continues(scev.module, &scev.body[inst]))
    }

    /// The first iteration in which `gap` is zero.
    fn until_zero(&self, gap: Expr, must_hit: &dyn Fn() -> bool) -> Option<Expr> {
        let scev = self.scev;
        let rec = scev.as_affine(gap, self.shape.id)?;
        let step = scev.as_const(rec.step)?;
        let distance = scev.scale(rec.start, -step.signum());
        let stride = step.unsigned_abs();
        let twos = stride.trailing_zeros();
        if scev.trailing_zeros(distance) >= twos && (stride.is_power_of_two() || scev.as_const(distance).is_some()) {
            // Solves stride × n = distance in wrapping arithmetic, where an odd number has an inverse.
            return Some(scev.divide(scev.scale(distance, inverse_of_odd(stride >> twos) as i64), 1 << twos));
        }
        must_hit().then(|| scev.divide(distance, stride))
    }

    /// The first iteration in which `{start,+,step} <strict> bound` fails, for a counter that gets there unwrapped.
    fn until_past(&self, strict: IntPredicate, start: Expr, step: i64, bound: Expr, is_guarded: bool) -> Count {
        let scev = self.scev;
        let stride = step.unsigned_abs();
        let bits = scev.bits(start);
        let distance_to = |end| scev.scale(scev.sub(end, start), step.signum());
        let round_up = |distance| scev.divide(scev.add_const(distance, stride as i64 - 1), stride);
        let exact = if is_guarded {
            round_up(distance_to(bound))
        } else {
            let starts_inside = scev.follows(strict.non_strict(), start, bound, &self.guards);
            let distance =
                distance_to(if starts_inside { bound } else { scev.extreme(strict.swapped(), start, bound) });
            let padded =
                scev.bounds_given(distance, &self.guards).unsigned.plus(Interval::point(i128::from(stride) - 1));
            if padded.fits(bits, false) {
                round_up(distance)
            } else {
                let any = scev.extreme(IntPredicate::Ult, distance, scev.constant(bits, 1));
                scev.add(scev.divide(scev.sub(distance, any), stride), any)
            }
        };
        let read = |expr| scev.bounds_given(expr, &self.guards).read(strict.is_signed());
        let farthest = read(bound).plus(read(start).negated()).times(Interval::point(step.signum().into())).high;
        (Some(exact), Some((farthest.max(0) as u64).div_ceil(stride)))
    }

    /// Runs a test that depends on constants alone, such as that of `for (i = 1; i < 256; i *= 2)`.
    fn simulate(&self, condition: Value, stays_if: bool) -> Option<u64> {
        let body = self.scev.body;
        let phis: Vec<(Inst, Value, Value)> = (body.phis(self.shape.header))
            .filter_map(|phi| self.shape.start_and_next(body, phi).map(|(start, next)| (phi, start, next)))
            .collect();
        let mut known: HashMap<Inst, ApInt> =
            phis.iter().filter_map(|&(phi, start, _)| Some((phi, body.ctx.as_int(start)?.clone()))).collect();
        for iteration in 0..MAX_SIMULATED {
            if self.evaluate(condition, &mut known, MAX_EVALUATION_DEPTH)?.is_one() != stays_if {
                return Some(iteration);
            }
            let advance = |&(phi, _, next): &(Inst, Value, Value)| {
                Some((phi, self.evaluate(next, &mut known, MAX_EVALUATION_DEPTH)?))
            };
            known = phis.iter().filter_map(advance).collect();
        }
        None
    }

    /// Ignores flags: where one is broken the branch is undefined, and any count is right.
    fn evaluate(&self, value: Value, known: &mut HashMap<Inst, ApInt>, depth: u32) -> Option<ApInt> {
        let body = self.scev.body;
        let Some(inst) = value.as_inst() else { return body.ctx.as_int(value).cloned() };
        if let Some(result) = known.get(&inst) {
            return Some(result.clone());
        }
        let data = &body[inst];
        let bits = body.ctx.int_bits(data.ty).filter(|_| depth > 0)?;
        let mut operand = |index| self.evaluate(data.operand(index), known, depth - 1);
        let result = match data.op {
            Op::Trunc | Op::ZExt => operand(0)?.zext_or_trunc(bits),
            Op::SExt => operand(0)?.sext_or_trunc(bits),
            Op::ICmp => ApInt::from_bool(data.int_predicate()?.holds(&operand(0)?, &operand(1)?)),
            op if op.is_int_binary() => int_binary(op, Flags::empty(), &operand(0)?, &operand(1)?)?,
            _ => return None,
        };
        known.insert(inst, result.clone());
        Some(result)
    }
}

/// Modulo 2^64. Each round of Newton's method doubles the bits that are right.
pub(super) fn inverse_of_odd(odd: u64) -> u64 {
    (0..5).fold(odd, |inverse, _| inverse.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(inverse))))
}
