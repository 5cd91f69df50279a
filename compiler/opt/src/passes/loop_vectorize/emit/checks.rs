//! The run-time checks as comparisons. All arithmetic wraps, and so do the ranges of addresses that it compares.

use passlens_ir::IntPredicate;

use crate::analysis::scev::{Expr, Interval, Recurrence, Scev};
use crate::passes::loop_vectorize::choice::{Check, Plan};
use crate::passes::loop_vectorize::dependence::{Overlap, Stream};
use crate::passes::loop_vectorize::survey::accesses::Claim;

pub struct Test {
    pub fails_if: IntPredicate,
    pub lhs: Expr,
    pub rhs: Expr,
    /// It is about an access that the scalar loop may never make.
    pub may_be_poison: bool,
}

struct Tests<'a> {
    scev: Scev<'a>,
    plan: &'a Plan,
    /// The last iteration that a vector loop can do.
    last: Expr,
    found: Vec<Test>,
}

pub fn tests(scev: Scev, plan: &Plan, total: Expr) -> Vec<Test> {
    let mut tests = Tests { scev, plan, last: scev.add_const(total, -1), found: Vec::new() };
    for check in &plan.checks {
        match *check {
            Check::Assumption(assumption) => match assumption.claim {
                Claim::IsOne(stride) => tests.add(IntPredicate::Ne, stride, scev.constant(scev.bits(stride), 1), true),
                Claim::NeverWraps { counter, signed } => tests.no_wrap(counter, signed),
            },
            Check::Overlap(overlap) if overlap.keeps_distance() => tests.distance(overlap),
            Check::Overlap(overlap) => tests.ranges(overlap),
        }
    }
    tests.found
}

impl Tests<'_> {
    fn add(&mut self, fails_if: IntPredicate, lhs: Expr, rhs: Expr, may_be_poison: bool) {
        if !self.found.iter().any(|test| (test.fails_if, test.lhs, test.rhs) == (fails_if, lhs, rhs)) {
            self.found.push(Test { fails_if, lhs, rhs, may_be_poison });
        }
    }

    fn limit_count(&mut self, most: u64) {
        if self.plan.survey.max_count > most {
            self.add(IntPredicate::Ugt, self.last, self.scev.constant(self.scev.bits(self.last), most as i64), false);
        }
    }

    /// The counter's last value, computed in the wide type, must fit the narrow one.
    fn no_wrap(&mut self, counter: Recurrence, signed: bool) {
        let scev = self.scev;
        let (narrow, wide) = (scev.bits(counter.start), scev.bits(self.last));
        let all = Interval::of_type(narrow, signed);
        let span = (all.high - all.low) as i64;
        self.limit_count(span as u64);
        let travel = scev.mul(scev.resize(counter.step, wide, true), self.last);
        let end = scev.add(scev.resize(counter.start, wide, signed), travel);
        self.add(IntPredicate::Ugt, scev.add_const(end, -all.low as i64), scev.constant(wide, span), true);
    }

    /// Fails if the first stream is where the second is, while ahead of it by less than a round.
    fn distance(&mut self, Overlap { streams: [a, b], least_lead, .. }: Overlap) {
        let scev = self.scev;
        let travels = [least_lead, i64::from(self.plan.main.span()) - 1].map(|lead| lead * a.stride);
        let nearest = travels[0].min(travels[1]) + a.low - b.high + 1;
        let farthest = travels[0].max(travels[1]) + a.high - b.low - 1;
        let gap = scev.add_const(scev.sub(b.core, a.core), -nearest);
        let width = scev.constant(scev.bits(gap), farthest - nearest + 1);
        self.add(IntPredicate::Ult, gap, width, a.is_conditional || b.is_conditional);
    }

    /// Two ranges meet if the last byte of one is less than both their lengths past the start of the other.
    fn ranges(&mut self, Overlap { streams: [a, b], .. }: Overlap) {
        let scev = self.scev;
        let [(a_start, a_length), (b_start, b_length)] = [a, b].map(|stream| self.range(stream));
        let gap = scev.sum(scev.bits(a_start), -1, &[(b_start, 1), (b_length, 1), (a_start, -1)]);
        let width = scev.add_const(scev.add(a_length, b_length), -1);
        self.add(IntPredicate::Ult, gap, width, a.is_conditional || b.is_conditional);
    }

    fn range(&mut self, stream: Stream) -> (Expr, Expr) {
        let scev = self.scev;
        let bits = scev.bits(stream.core);
        // What every iteration accesses lies in one object, which is less than half of the address space.
        if stream.is_conditional && stream.stride != 0 {
            self.limit_count((1 << (bits - 2)) / stream.stride.unsigned_abs());
        }
        let last = scev.resize(self.last, bits, false);
        let start = scev.sum(bits, stream.low, &[(stream.core, 1), (last, stream.stride.min(0))]);
        (start, scev.sum(bits, stream.high - stream.low, &[(last, stream.stride.abs())]))
    }
}
