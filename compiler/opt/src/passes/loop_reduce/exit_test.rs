//! Ends a loop without a counter that does nothing else.

use passlens_ir::{Body, Inst, IntPredicate, Op, Value};

use crate::analysis::loop_shape::{LoopShape, is_defined_outside};
use crate::analysis::scev::{Expander, Expr, ScalarEvolution, Scev};
use crate::{Cost, PassContext, Rule};

pub const ON_POINTER: Rule =
    Rule::new("exit-on-pointer", "after n iterations, and no sooner, a pointer has moved n steps");
pub const COUNT_DOWN: Rule = Rule::new("count-down", "n iterations bring a counter from n down to 0");

/// Of what is computed once, before the loop.
const MAX_COST: Cost = 6;

pub fn replace(
    body: &mut Body,
    cx: &mut PassContext,
    evolution: &ScalarEvolution,
    shape: LoopShape,
    dead: &mut Vec<Inst>,
) {
    let Some((counter, test)) = body.phis(shape.header).find_map(|phi| Some((phi, only_test(body, shape, phi)?)))
    else {
        return;
    };
    let scev = evolution.on(body);
    let mut expander = Expander::new(evolution);
    let Some(count) =
        scev.counts(shape.id).exits.iter().find(|exit| exit.from == shape.latch).and_then(|exit| exit.exact)
    else {
        return;
    };
    let (surcharge, _) = cx.costs.exit_test_rewrite_cost();
    let is_cheap =
        |expr| expander.cost(body, cx.costs, expr).is_some_and(|cost| cost.saturating_add(surcharge) <= MAX_COST);
    let origin = body[test].origin;
    let entrance = shape.entrance(body);
    let trips = scev.add_const(count, 1);
    let ends_at_zero = body.ctx.is_zero(body[test].operand(1));

    let branch = body.terminator(shape.latch);
    let predicate = if body[branch].blocks()[0] == shape.header { IntPredicate::Ne } else { IntPredicate::Eq };
    let strides = long_strides(scev, shape, counter, test).filter(|_| body[test].int_predicate() == Some(predicate));

    let by_pointer =
        body.phis(shape.header).find_map(|phi| pointer_end(scev, shape, phi, count).filter(|&(.., end)| is_cheap(end)));
    let (next, end) = match by_pointer {
        Some((next, base, end)) if cx.log.fire(&ON_POINTER, origin) => {
            (next, expander.expand_pointer(body, base, end, entrance))
        }
        None if !ends_at_zero
            && surcharge <= MAX_COST
            && let Some((start, step)) = strides
            && cx.log.fire(&COUNT_DOWN, origin) =>
        {
            let (bound, ty) = (body[test].operand(1), body[counter].ty);
            let distance =
                if body.ctx.is_zero(start) { bound } else { body.build_before(entrance).binary(Op::Sub, bound, start) };
            let step = cx.ctx.int(ty, step.wrapping_neg()).into();
            (Expander::add_counter(body, shape, distance, step).1, cx.ctx.zero(ty).into())
        }
        None if !ends_at_zero && is_cheap(trips) && cx.log.fire(&COUNT_DOWN, origin) => {
            let trips = expander.expand(body, trips, entrance);
            let ty = body.type_of(trips);
            (Expander::add_counter(body, shape, trips, cx.ctx.int(ty, -1).into()).1, cx.ctx.zero(ty).into())
        }
        _ => return,
    };
    let new = body.build_at(body.end_of(shape.latch), test).icmp(predicate, next, end);
    body.replace_all_uses(test, new);
    dead.push(test);
}

/// The loop's exit test, if that is all that the integer `phi` is for.
fn only_test(body: &Body, shape: LoopShape, phi: Inst) -> Option<Inst> {
    let test = shape.tests(body, phi).filter(|&test| body.has_one_use(test))?;
    let next = body[phi].incoming_from(shape.latch)?.as_inst().filter(|&next| body[next].op == Op::Add)?;
    body.users(phi).chain(body.users(next)).all(|user| [phi, next, test].contains(&user)).then_some(test)
}

/// The start and the step of a counter that takes long steps to a bound that is not a constant. Counting down the
/// distance saves the division that the number of iterations needs.
fn long_strides(scev: Scev, shape: LoopShape, counter: Inst, test: Inst) -> Option<(Value, i64)> {
    let (body, (start, next)) = (scev.body, shape.start_and_next(scev.body, counter)?);
    let step = scev.as_const(scev.as_affine(scev.of(counter.into())?, shape.id)?.step)?;
    let bound = body[test].operand(1);
    let is_fixed = is_defined_outside(body, &scev.loops, shape.id, bound) && body.ctx.as_int(bound).is_none();
    (step > 1 && body[test].operand(0) == next && is_fixed).then_some((start, step))
}

/// The next value of a pointer, its base, and that value's address in the last iteration.
fn pointer_end(scev: Scev, shape: LoopShape, phi: Inst, count: Expr) -> Option<(Value, Value, Expr)> {
    let (body, (_, next)) = (scev.body, shape.start_and_next(scev.body, phi)?);
    body.def_if(next, Op::GetElementPtr).filter(|step| step.flags.is_empty() && step.operand(0) == phi.into())?;
    // A pointer that is accessed in every iteration is not poison, and stays in one object, so it never comes round.
    let is_accessed = |user: Inst| {
        body[user].pointer() == Some(phi.into())
            && shape.runs_every_iteration(&scev.loops, &scev.dominators, body.block_of(user))
    };
    let rec = scev.as_affine(scev.of(next).filter(|_| body.users(phi).any(is_accessed))?, shape.id)?;
    scev.as_const(rec.step).filter(|step| step.unsigned_abs() < 1 << 16)?;
    Some((next, scev.pointer_base(rec.start)?, scev.after_iterations(rec, count)?))
}
