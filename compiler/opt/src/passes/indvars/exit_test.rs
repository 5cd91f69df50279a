//! Turns a loop's `i < bound` into `i != limit`.

use passlens_ir::{Body, Extra, Flags, Inst, IntPredicate, Op};

use super::CHEAP;
use crate::analysis::loop_shape::LoopShape;
use crate::analysis::scev::{Expander, Expr, ScalarEvolution, Scev};
use crate::{PassContext, Rule};

pub const RULE: Rule =
    Rule::new("exit-test", "a counter that steps by one leaves its range by reaching the first value outside");

pub fn rewrite(
    body: &mut Body,
    cx: &mut PassContext,
    evolution: &ScalarEvolution,
    shape: LoopShape,
    dead: &mut Vec<Inst>,
) {
    let Some((condition, if_true, _)) = body[body.terminator(shape.latch)].as_conditional_branch() else { return };
    let is_ordering = |&test: &Inst| body[test].int_predicate().is_some_and(|predicate| !predicate.is_equality());
    let Some(test) = condition.as_inst().filter(is_ordering).filter(|&test| body.has_one_use(test)) else { return };
    let scev = evolution.on(body);
    let Some((side, limit)) = (0..2).find_map(|side| Some((side, limit_of(scev, shape, test, side)?))) else { return };
    let mut expander = Expander::new(evolution);
    let is_bound = scev.operand(test, 1 - side) == Some(limit);
    let Some(cost) = (if is_bound { Some(0) } else { expander.cost(body, cx.costs, limit) }) else { return };
    let (surcharge, reason) = cx.costs.exit_test_rewrite_cost();
    let total = cost.saturating_add(surcharge);
    if total > CHEAP {
        return cx.log.declined(body[test].origin, || {
            let verdict = format!(
                "The exit test stays: `!= {}` would cost {total}, and cheap is {CHEAP} at most.",
                scev.display(limit)
            );
            if reason.is_empty() { verdict } else { format!("{verdict} {reason}") }
        });
    }
    if !cx.log.fire(&RULE, body[test].origin) {
        return;
    }
    if !is_bound {
        dead.extend(body[test].operand(1 - side).as_inst());
        let limit = expander.expand(body, limit, shape.entrance(body));
        body.set_operand(test, 1 - side, limit);
    }
    let data = body.inst_mut(test);
    data.extra = Extra::ICmp(if if_true == shape.header { IntPredicate::Ne } else { IntPredicate::Eq });
    data.flags = Flags::empty();
}

/// The value that one side of the test has when the loop ends there, and in no earlier iteration.
fn limit_of(scev: Scev, shape: LoopShape, test: Inst, side: usize) -> Option<Expr> {
    let counter = scev.body[test].operand(side);
    let is_plain = scev.body.ctx.is_int(scev.body.type_of(counter)) && scev.body.def_if(counter, Op::Trunc).is_none();
    let rec = scev.as_affine(scev.operand(test, side).filter(|_| is_plain)?, shape.id)?;
    scev.as_const(rec.step).filter(|step| step.unsigned_abs() == 1)?;
    let counts = scev.counts(shape.id);
    let exit = counts.exits.iter().find(|exit| exit.from == shape.latch)?;
    let count = exit.exact.filter(|&count| scev.bits(count) == scev.bits(rec.start))?;
    scev.after_iterations(rec, count)
}
