//! What the test at the end of a loop says about the values that go round.

use passlens_ir::{Body, Flags, Inst, Op, Value};

use crate::analysis::Compare;
use crate::analysis::loop_shape::{LoopShape, is_defined_outside};
use crate::analysis::scev::{Interval, ScalarEvolution, both_halves};
use crate::{PassContext, Rule};

const ENDLESS: Rule = Rule::new(
    "no-endless-wrap",
    "in a loop that must end, a counter that would then pass its test for ever does not wrap",
);
const FLAG: Rule = Rule::new("flag-on-back-edge", "a flag that ends the loop is not set when the loop goes round");

pub const RULES: &[Rule] = &[ENDLESS, FLAG];

pub fn learn(body: &mut Body, cx: &mut PassContext, evolution: &ScalarEvolution, shape: LoopShape, _: &mut Vec<Inst>) {
    let Some((condition, if_true, if_false)) = body[body.terminator(shape.latch)].as_conditional_branch() else {
        return;
    };
    let stays_if = if_true == shape.header;
    if evolution.loops.contains(shape.id, if stays_if { if_false } else { if_true }) {
        return;
    }
    if let Some(increment) = unflagged_increment(body, evolution, shape, condition, stays_if)
        && evolution.on(body).must_leave(shape)
        && cx.log.fire(&ENDLESS, body[increment].origin)
    {
        body.inst_mut(increment).flags |= Flags::NUW;
    }
    for half in both_halves(body, condition, stays_if).into_iter().flatten() {
        let narrowed = body.def_if(half, Op::Trunc).filter(|data| data.flags.contains(Flags::NUW));
        let flag = narrowed.map_or(half, |data| data.operand(0));
        let carries = |&phi: &Inst| shape.start_and_next(body, phi).is_some_and(|(_, next)| next == flag);
        for phi in body.phis(shape.header).filter(carries).collect::<Vec<_>>() {
            if cx.log.fire(&FLAG, body[phi].origin) {
                let (ty, index) = (body[phi].ty, usize::from(body[phi].blocks()[1] == shape.latch));
                body.set_operand(phi, index, cx.ctx.int(ty, stays_if.into()));
            }
        }
    }
}

/// The increment by a power of two whose result, perhaps extended, the loop keeps below a limit.
fn unflagged_increment(
    body: &Body,
    evolution: &ScalarEvolution,
    shape: LoopShape,
    condition: Value,
    stays_if: bool,
) -> Option<Inst> {
    let test = Compare::of(body.def(condition)?)?.with_outcome(stays_if);
    let test = if test.predicate.is_greater() { test.swapped() } else { test };
    let extension = body.def_if(test.lhs, Op::ZExt);
    let next = extension.map_or(test.lhs, |data| data.operand(0));
    let increment = body.def_if(next, Op::Add).filter(|data| !data.flags.contains(Flags::NUW))?;
    let step = body.ctx.as_int(increment.operand(1)).filter(|step| step.is_power_of_two())?.to_u64()?;
    let is_bounded = test.predicate.is_less()
        && (test.predicate.is_unsigned() || extension.is_some())
        && is_defined_outside(body, &evolution.loops, shape.id, test.rhs);
    let (start, _) =
        shape.start_and_next(body, increment.operand(0).as_inst()?).filter(|it| is_bounded && it.1 == next)?;
    // The first step comes before any test, and may wrap with no harm.
    let scev = evolution.on(body);
    let start = scev.seen_from(start, shape.header)?;
    let first = scev.bounds_at(start, shape.preheader).unsigned.plus(Interval::point(step.into()));
    next.as_inst().filter(|_| first.fits(scev.bits(start), false))
}
