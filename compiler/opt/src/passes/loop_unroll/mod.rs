//! Unrolls loops, wholly or in part, and peels iterations off them.

mod peel;
mod plan;
mod replicate;

use passlens_ir::{Block, Body, IdSet};
use plan::{Plan, Planner};

use crate::analysis::loop_shape::LoopShape;
use crate::transform::cfg::{fold_constant_terminator, merge_into_predecessor};
use crate::transform::dead::erase_unreachable_blocks;
use crate::transform::loop_form::{simplify_loops, with_form_rules};
use crate::transform::settle::settle;
use crate::{Pass, PassContext, Rule, Run};

pub const FULL_PASS: Pass = Pass {
    name: "loop-unroll-full",
    summary: "Replaces short loops by copies of their body",
    explanation: "A loop that runs a small, known number of times is written out, one copy for each iteration. The \
                  counter is a constant in each copy, so much of the copy folds away, and arrays that it indexed can \
                  become registers. Iterations at the start or the end that differ from the rest are peeled off.",
    run: Run::Function(|body, cx| run(body, cx, false)),
    rules: || with_form_rules(&[FULLY, PEEL_FIRST, PEEL_LAST]),
};

pub const PASS: Pass = Pass {
    name: "loop-unroll",
    summary: "Does several iterations of a loop in one",
    explanation: "Short loops are written out in full. Where the target gains from it, or a pragma asks, a small loop \
                  body is repeated a few times, so that the counter is tested less often. If the number of iterations \
                  is only known at run time, the original loop stays behind the new one and finishes the rest.",
    run: Run::Function(|body, cx| run(body, cx, true)),
    rules: || with_form_rules(&[FULLY, PEEL_FIRST, PEEL_LAST, IN_PLACE, WITH_REMAINDER]),
};

const FULLY: Rule = Rule::new("unroll-fully", "a loop of at most n iterations is n copies of its body");
const IN_PLACE: Rule = Rule::new("unroll-partly", "k iterations of a loop are one iteration of k copies of its body");
const WITH_REMAINDER: Rule = Rule::new("unroll-with-remainder", "n iterations are some rounds of k, and then the rest");
const PEEL_FIRST: Rule =
    Rule::new("peel-first", "a loop is copies of its first iterations, and then a loop of the rest");
const PEEL_LAST: Rule = Rule::new("peel-last", "a loop of n iterations is one of n - 1, and then a copy of the last");

/// A loop waits for the round after the last change within it.
const MAX_ROUNDS: usize = 6;

fn run(body: &mut Body, cx: &mut PassContext, partly: bool) {
    let mut seen: IdSet<Block> = IdSet::default();
    for _ in 0..MAX_ROUNDS {
        let loops = simplify_loops(body, cx);
        let mut shapes = LoopShape::all(body, &loops);
        shapes.retain(|shape| !seen.contains(shape.header));
        if shapes.is_empty() {
            return;
        }
        let evolution = cx.evolution(body);
        let bound = body.inst_id_bound();
        let mut planner = Planner::new(&evolution, partly);
        // The loops that change share no block, so all can be planned before any is changed.
        let mut plans: Vec<Plan> = Vec::new();
        let mut waiting = IdSet::default();
        for shape in shapes {
            if !waiting.contains(shape.id)
                && seen.insert(shape.header)
                && let Some(plan) = planner.plan(body, cx, shape)
            {
                waiting.extend(loops.enclosing(shape.header));
                plans.push(plan);
            }
        }
        if plans.is_empty() {
            return;
        }
        let changed: Vec<Block> = plans.iter().flat_map(|plan| replicate::unroll(body, cx, &loops, plan)).collect();
        erase_unreachable_blocks(body);
        tidy(body, cx, &changed, bound);
    }
}

fn tidy(body: &mut Body, cx: &PassContext, blocks: &[Block], bound: usize) {
    settle(body, cx, bound);
    for &block in blocks {
        if body.contains_block(block) {
            fold_constant_terminator(cx.module, body, block);
        }
    }
    erase_unreachable_blocks(body);
    for &block in blocks {
        if body.contains_block(block) {
            merge_into_predecessor(body, block);
        }
    }
    settle(body, cx, bound);
}
