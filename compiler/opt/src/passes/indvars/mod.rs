//! Simplifies the counters of loops, and what is computed from them, with scalar evolution.

mod exit_test;
mod exit_values;
mod exits;
mod latch;
mod users;
mod widen;

use passlens_ir::{Body, Op};

use super::loop_steps::{LoopStep, LoopStepper};
use crate::analysis::effects::is_idle;
use crate::analysis::loop_shape::{LoopShape, loop_insts};
use crate::transform::cfg::{constant_target, replace_with_jump};
use crate::transform::dead::erase_unreachable_blocks;
use crate::transform::loop_form::{simplify_loops, with_form_rules};
use crate::{Cost, Parameter, Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "indvars",
    summary: "Simplifies loop counters",
    explanation: "Scalar evolution writes each counter as a start and a step, and works out how often the loop runs. \
                  That settles comparisons, gives formulas for the values that the loop leaves behind, and lets a \
                  32-bit counter that is extended in every iteration count in 64 bits. In a loop with no effect, one test \
                  in advance replaces a bounds check. The exit test becomes `!=` if the target finds that cheap.",
    run: Run::Function(run),
    rules: || {
        let of_loops = [exit_values::RULE, widen::RULE, exit_test::RULE, DEAD_BRANCH];
        with_form_rules(&[latch::RULES, users::RULES, exits::RULES, &of_loops].concat())
    },
};

const DEAD_BRANCH: Rule = Rule::new("constant-branch", "a branch on a constant goes one way");

/// What new code outside a loop may cost, when all that it buys is a simpler loop.
const CHEAP: Cost = 4;
/// The result of an inner loop can complete the formula for that of the loop around it.
const MAX_EXIT_VALUE_ROUNDS: usize = 3;

fn run(body: &mut Body, cx: &mut PassContext) {
    let loops = simplify_loops(body, cx);
    let mut shapes = LoopShape::all(body, &loops);
    if cx.settings.has(Parameter::IdleLoopsOnly) {
        let only_computes = |inst| body[inst].op != Op::Load && is_idle(cx.module, &body[inst]);
        shapes.retain(|shape| loop_insts(body, &loops, shape.id).all(only_computes));
    }
    if shapes.is_empty() {
        return;
    }
    shapes.iter().for_each(|&shape| users::merge_twins(body, cx, shape));
    let mut stepper = LoopStepper::new(body, cx, &shapes);
    let mut apply = |step: LoopStep| stepper.apply(body, cx, step);
    apply(latch::learn);
    apply(users::simplify);
    apply(exits::settle);
    for _ in 0..MAX_EXIT_VALUE_ROUNDS {
        if !apply(exit_values::rewrite) {
            break;
        }
    }
    apply(exits::decide_in_advance);
    apply(widen::widen_counters);
    apply(exit_test::rewrite);

    let revision = body.cfg_revision();
    for block in body.blocks().filter(|&block| loops.innermost(block).is_some()).collect::<Vec<_>>() {
        let branch = body.terminator(block);
        if let Some(target) = constant_target(body, branch)
            && cx.log.fire(&DEAD_BRANCH, body[branch].origin)
        {
            replace_with_jump(cx.module, body, branch, target);
        }
    }
    if body.cfg_revision() != revision {
        erase_unreachable_blocks(body);
    }
}
