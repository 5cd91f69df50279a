//! Replaces what a loop leaves behind by a formula in its trip count.

use passlens_ir::{Body, Inst, Op, Position, Use, Value};

use super::CHEAP;
use crate::analysis::effects::has_side_effects;
use crate::analysis::loop_shape::{LoopShape, loop_insts};
use crate::analysis::scev::{Expander, Expr, ScalarEvolution, Scev};
use crate::{Cost, PassContext, Rule};

pub const RULE: Rule = Rule::new("exit-value", "after n iterations, {start,+,step} is start + n * step");

/// What a formula may cost if the loop can then be deleted.
const WORTH_A_LOOP: Cost = 40;

pub fn rewrite(
    body: &mut Body,
    cx: &mut PassContext,
    evolution: &ScalarEvolution,
    shape: LoopShape,
    dead: &mut Vec<Inst>,
) {
    let scev = evolution.on(body);
    let loops = &*evolution.loops;
    let is_outside = |user| !loops.contains(shape.id, scev.body.block_of(user));
    let results: Vec<Inst> =
        loop_insts(body, loops, shape.id).filter(|&inst| body.users(inst).any(is_outside)).collect();
    if results.is_empty() {
        return;
    }
    let counts = scev.counts(shape.id);
    let Some((count, exit)) = counts.exact.map(|count| (count, counts.exits[0].to)) else { return };
    let (Some(_), Some(Position::Before(start))) = (body.single_predecessor(exit), body.after_phis(exit)) else {
        return;
    };
    let mut expander = Expander::new(evolution);
    let formula = |&inst: &Inst| {
        let last = last_value(scev, shape, inst, count)?;
        let base = if body.ctx.is_ptr(body[inst].ty) { Some(scev.pointer_base(last)?) } else { None };
        Some((inst, last, base, expander.cost(body, cx.costs, last)?))
    };
    let formulas: Vec<_> = results.iter().filter_map(formula).collect();
    let is_idle = |inst| body[inst].op == Op::Br || !has_side_effects(cx.module, &body[inst]);
    let frees_loop = formulas.len() == results.len() && loop_insts(body, loops, shape.id).all(is_idle);
    for (inst, last, base, cost) in formulas {
        // A counter that the loop needs anyway has its last value for free.
        let limit = if frees_loop {
            WORTH_A_LOOP
        } else if is_only_a_result(body, inst, exit) {
            CHEAP
        } else {
            0
        };
        if cost > limit {
            cx.log.declined(body[inst].origin, || {
                let formula = evolution.on(body).display(last);
                format!("After the loop this is {formula}, but computing that costs more than keeping the value.")
            });
        } else if cx.log.fire(&RULE, body[inst].origin) {
            let value = match base {
                Some(base) => expander.expand_pointer(body, base, last, start),
                None => expander.expand(body, last, start),
            };
            let is_outside = |used: &Use| !loops.contains(shape.id, body.block_of(used.user));
            for used in body.uses(inst).iter().copied().filter(is_outside).collect::<Vec<_>>() {
                if body[used.user].op == Op::Phi && body.block_of(used.user) == exit {
                    body.replace_all_uses(used.user, value);
                    dead.push(used.user);
                } else {
                    body.set_operand(used.user, used.index as usize, value);
                }
            }
            dead.push(inst);
        }
    }
}

fn last_value(scev: Scev, shape: LoopShape, inst: Inst, count: Expr) -> Option<Expr> {
    let expr = scev.seen_from(inst.into(), shape.latch)?;
    scev.in_iteration(expr, shape.id, count)
}

/// Whether all that the value does in the loop is to feed its own next value.
fn is_only_a_result(body: &Body, inst: Inst, exit: passlens_ir::Block) -> bool {
    let in_loop =
        |value: Value| body.users(value).filter(move |&user| body[user].op == Op::Phi && body.block_of(user) != exit);
    let is_tested =
        body.users(inst).any(|user| body[user].op == Op::ICmp && body.block_of(user) == body.block_of(inst));
    !is_tested && in_loop(inst.into()).all(|phi| body.has_one_use(phi))
}
