//! Replaces what a loop leaves behind by a formula in its trip count.

use passlens_ir::{Block, Body, Inst, Op, Position, Use, Value};

use super::{CHEAP, exits};
use crate::analysis::effects::is_idle;
use crate::analysis::loop_shape::{LoopShape, is_defined_outside, loop_insts};
use crate::analysis::scev::{ExitCount, Expander, ScalarEvolution, Scev};
use crate::{Cost, PassContext, Rule};

pub const RULE: Rule = Rule::new("exit-value", "after n iterations, {start,+,step} is start + n * step");

/// What a formula may cost if the loop can then be deleted.
const WORTH_A_LOOP: Cost = 40;
/// And if that frees a check to leave the loop.
const WORTH_A_CHECK: Cost = 2 * CHEAP;

pub fn rewrite(
    body: &mut Body,
    cx: &mut PassContext,
    evolution: &ScalarEvolution,
    shape: LoopShape,
    dead: &mut Vec<Inst>,
) {
    let loops = &*evolution.loops;
    let is_outside = |user| !loops.contains(shape.id, body.block_of(user));
    let results: Vec<Inst> =
        loop_insts(body, loops, shape.id).filter(|&inst| body.users(inst).any(is_outside)).collect();
    if results.is_empty() {
        return;
    }
    for exit in evolution.on(body).counts(shape.id).exits.iter().take(exits::MAX_EXITS) {
        rewrite_at_exit(body, cx, evolution, shape, exit, &results, dead);
    }
}

fn rewrite_at_exit(
    body: &mut Body,
    cx: &mut PassContext,
    evolution: &ScalarEvolution,
    shape: LoopShape,
    exit: &ExitCount,
    results: &[Inst],
    dead: &mut Vec<Inst>,
) {
    let scev = evolution.on(body);
    let is_fixed = is_defined_outside(body, &scev.loops, shape.id, exits::condition(body, exit));
    let Some(count) = (if is_fixed { Some(scev.constant(64, 0)) } else { exit.exact }) else { return };
    let (Some(_), Some(Position::Before(start))) = (body.single_predecessor(exit.to), body.after_phis(exit.to)) else {
        return;
    };
    let mut expander = Expander::new(evolution);
    let formula = |&inst: &Inst| {
        let uses = Some(uses_after(scev, shape, exit, inst)).filter(|uses| !uses.is_empty())?;
        let (last, base) = scev.result(inst, shape, count)?;
        let rebasing = Cost::from(base.is_some() && scev.pointer_base(last) != base);
        Some((inst, uses, last, base, expander.cost(body, cx.costs, last)? + rebasing))
    };
    let formulas: Vec<_> = results.iter().filter_map(formula).collect();
    if formulas.is_empty() {
        return;
    }
    let is_only_exit = scev.counts(shape.id).exact.is_some();
    let frees_loop = is_only_exit
        && formulas.len() == results.len()
        && loop_insts(body, &scev.loops, shape.id).all(|inst| is_idle(cx.module, &body[inst]));
    let frees_check = !is_only_exit && (is_fixed || exit.from != shape.latch && exits::only_counts(scev, shape));
    for (inst, uses, last, base, cost) in formulas {
        // A counter that the loop needs anyway has its last value for free.
        let limit = if frees_loop {
            WORTH_A_LOOP
        } else if frees_check {
            WORTH_A_CHECK
        } else if is_only_exit && is_only_a_result(body, inst, exit.to) {
            CHEAP
        } else {
            0
        };
        let origin = body[inst].origin;
        if cost > limit {
            cx.log.declined(origin, || {
                let formula = evolution.on(body).display(last);
                format!("After the loop this is {formula}, but computing that costs more than keeping the value.")
            });
        } else if (is_only_exit || cx.costs.may_infer_check().is_ok()) && cx.log.fire(&RULE, origin) {
            let value = expander.expand_result(body, base, last, start);
            for used in uses {
                if body[used.user].op == Op::Phi && body.block_of(used.user) == exit.to {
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

fn uses_after(scev: Scev, shape: LoopShape, exit: &ExitCount, inst: Inst) -> Vec<Use> {
    let is_outside = |used: &Use| !scev.loops.contains(shape.id, scev.body.block_of(used.user));
    scev.body.uses(inst).iter().copied().filter(is_outside).filter(|&used| exits::follows(scev, exit, used)).collect()
}

/// Whether all that the value does in the loop is to feed its own next value.
fn is_only_a_result(body: &Body, inst: Inst, exit: Block) -> bool {
    let in_loop =
        |value: Value| body.users(value).filter(move |&user| body[user].op == Op::Phi && body.block_of(user) != exit);
    let is_tested =
        body.users(inst).any(|user| body[user].op == Op::ICmp && body.block_of(user) == body.block_of(inst));
    !is_tested && in_loop(inst.into()).all(|phi| body.has_one_use(phi))
}
