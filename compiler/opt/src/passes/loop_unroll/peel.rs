//! Finds the loops that become simpler once their first iterations, or their last, are done apart.

use passlens_ir::{Body, Inst, IntPredicate, Op, Value};

use crate::analysis::Compare;
use crate::analysis::fold::{bool_const, min_max_predicate};
use crate::analysis::loop_shape::{LoopShape, is_defined_outside, loop_insts};
use crate::analysis::scev::{Expr, Recurrence, Scev};

pub const PEELED_COUNT: &str = "llvm.loop.peeled.count";
/// Over all runs of the pass.
const MAX_PEELED: u64 = 7;
/// How many instructions are looked at to see whether a phi stops changing.
const MAX_SETTLING_STEPS: u32 = 16;

/// A comparison, a minimum or a maximum whose result is known.
#[derive(Clone, Copy)]
pub struct Decision {
    pub inst: Inst,
    pub in_loop: Value,
    /// In the last iteration, if that is what is peeled.
    pub at_end: Value,
}

/// A test of a counter against something fixed.
struct Test {
    inst: Inst,
    predicate: IntPredicate,
    counter: Recurrence,
    limit: Expr,
    /// What the instruction is if the test fails, and if it holds.
    results: [Value; 2],
}

impl Test {
    fn decided(&self, holds: bool) -> Decision {
        Decision {
            inst: self.inst,
            in_loop: self.results[usize::from(holds)],
            at_end: self.results[usize::from(!holds)],
        }
    }
}

pub struct Peeling<'a> {
    scev: Scev<'a>,
    shape: LoopShape,
    tests: Vec<Test>,
    /// How many more iterations may be peeled.
    room: u64,
}

impl<'a> Peeling<'a> {
    /// `fitting` is how many copies of the body there is room for.
    pub fn new(scev: Scev<'a>, shape: LoopShape, fitting: u64) -> Self {
        let room = fitting.min(MAX_PEELED.saturating_sub(peeled_so_far(scev.body, shape)));
        let tests = loop_insts(scev.body, &scev.loops, shape.id).filter_map(|inst| as_test(scev, shape, inst));
        Self { scev, shape, tests: if room > 0 { tests.collect() } else { Vec::new() }, room }
    }

    /// How many iterations to take off the front.
    pub fn first(&self) -> Option<(u64, Vec<Decision>)> {
        let phis = self.scev.body.phis(self.shape.header);
        let settling = phis.filter_map(|phi| self.settles_after(phi.into(), &mut { MAX_SETTLING_STEPS }));
        let turns: Vec<(u64, Decision)> = self.tests.iter().filter_map(|test| self.turning_point(test)).collect();
        let count = settling.chain(turns.iter().map(|&(count, _)| count)).filter(|&count| count <= self.room).max()?;
        let goes_on = self.scev.counts(self.shape.id).max.is_none_or(|max| max > count);
        goes_on.then(|| (count, turns.into_iter().map(|(_, decision)| decision).collect()))
    }

    /// What is decided in all iterations but the last, which comes after `count` others.
    pub fn last(&self, count: Expr) -> Vec<Decision> {
        let scev = self.scev;
        let decide = |test: &Test| {
            let Test { counter, predicate, .. } = *test;
            let step = scev.as_const(counter.step).filter(|step| step.unsigned_abs() == 1)?;
            let meets_at_end =
                self.never_wraps(test) || predicate.is_equality() && scev.bits(count) <= scev.bits(test.limit);
            let before = predicate.outcomes() & ordering(step > 0) != 0;
            let differs_at_end = before != predicate.holds_when_equal();
            (meets_at_end && differs_at_end && scev.after_iterations(counter, count)? == test.limit)
                .then_some(test.decided(before))
        };
        self.tests.iter().filter_map(decide).collect()
    }

    /// After how many iterations the value no longer changes.
    fn settles_after(&self, value: Value, fuel: &mut u32) -> Option<u64> {
        let (body, shape) = (self.scev.body, self.shape);
        let Some(inst) = value.as_inst().filter(|_| !is_defined_outside(body, &self.scev.loops, shape.id, value))
        else {
            return Some(0);
        };
        *fuel = fuel.checked_sub(1)?;
        match body[inst].op {
            Op::Phi => {
                let (_, next) = shape.start_and_next(body, inst).filter(|&(start, next)| start != next)?;
                Some(self.settles_after(next, fuel)? + 1)
            }
            op if op.is_binary() || op.is_cast() || op == Op::ICmp => {
                body[inst].operands().iter().try_fold(0, |latest, &it| Some(self.settles_after(it, fuel)?.max(latest)))
            }
            _ => None,
        }
    }

    /// The first iteration from which the test always comes out the same, if it comes out otherwise before.
    #[inline(never)]
    fn turning_point(&self, test: &Test) -> Option<(u64, Decision)> {
        let scev = self.scev;
        let step = scev.as_const(test.counter.step)?;
        let holds_in = |iteration: u64, predicate| {
            let value = scev.add_const(test.counter.start, step.wrapping_mul(iteration as i64));
            scev.holds(predicate, value, test.limit, self.shape.preheader)
        };
        let in_the_end = test.predicate.outcomes() & ordering(step < 0) != 0;
        let lasting = if in_the_end { test.predicate } else { test.predicate.inverse() };
        let count = match lasting {
            IntPredicate::Ne => {
                (0..self.room).find(|&it| {
                    scev.as_const(scev.sub(test.limit, test.counter.start)) == Some(step.wrapping_mul(it as i64))
                })? + 1
            }
            _ if holds_in(0, lasting.inverse()) => (1..=self.room).find(|&it| holds_in(it, lasting))?,
            _ => return None,
        };
        self.never_wraps(test).then_some((count, test.decided(in_the_end)))
    }

    fn never_wraps(&self, Test { counter, predicate, .. }: &Test) -> bool {
        let counter = self.scev.recurrence(counter.start, counter.step, counter.id);
        let is_read_so = |signed| predicate.is_equality() || predicate.is_signed() == signed;
        [false, true].into_iter().any(|signed| is_read_so(signed) && self.scev.never_wraps(counter, signed))
    }
}

/// The outcome "less" or "greater", as in [`IntPredicate::outcomes`].
fn ordering(is_less: bool) -> u8 {
    if is_less { IntPredicate::Ult.outcomes() } else { IntPredicate::Ugt.outcomes() }
}

pub fn peeled_so_far(body: &Body, shape: LoopShape) -> u64 {
    shape.number(body, PEELED_COUNT).unwrap_or(0)
}

fn as_test(scev: Scev, shape: LoopShape, inst: Inst) -> Option<Test> {
    let (body, data) = (scev.body, &scev.body[inst]);
    let (compare, results) = match data.op {
        Op::ICmp => (Compare::of(data)?, [false, true].map(|outcome| bool_const(outcome).into())),
        Op::Call => {
            let predicate = min_max_predicate(data.intrinsic()?)?;
            (Compare::new(predicate, data.operand(0), data.operand(1)), [data.operand(1), data.operand(0)])
        }
        _ => return None,
    };
    let leaves = |user: Inst| {
        body[user].op == Op::Br && body[user].blocks().iter().any(|&to| !scev.loops.contains(shape.id, to))
    };
    if body.users(inst).any(leaves) {
        return None;
    }
    [compare, compare.swapped()].into_iter().find_map(|Compare { predicate, lhs, rhs }| {
        let counter = scev.as_affine(scev.seen_from(lhs, shape.latch)?, shape.id)?;
        let limit = scev.seen_from(rhs, shape.latch).filter(|&limit| scev.is_invariant(limit, shape.id))?;
        Some(Test { inst, predicate, counter, limit, results })
    })
}
