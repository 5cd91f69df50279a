//! Removes loops that do nothing, and back edges that are never taken.

use passlens_ir::graph::LoopId;
use passlens_ir::{Attr, Block, Body, IdSet, Inst, Op, Value};

use crate::analysis::effects::is_idle;
use crate::analysis::loop_shape::{
    LoopShape, closes_irreducible_cycle, dedicated_exits, is_defined_outside, loop_insts,
};
use crate::analysis::scev::Scev;
use crate::transform::cfg::fold_single_entry_phis;
use crate::transform::dead::{erase_dead, erase_unreachable_blocks};
use crate::transform::loop_form::{cut_back_edge, simplify_loops, with_form_rules};
use crate::{Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "loop-deletion",
    summary: "Removes loops that do nothing",
    explanation: "A loop that has no effect, whose results nobody uses, and that is sure to end, is skipped. That is \
                  common once indvars has replaced its results by formulas. A loop that never goes round a second \
                  time loses its back edge, and becomes straight code.",
    run: Run::Function(run),
    rules: || with_form_rules(&[DELETE, RUNS_ONCE]),
};

const DELETE: Rule = Rule::new("delete-loop", "a loop that ends, with no effect and no used result, does nothing");
const RUNS_ONCE: Rule = Rule::new("runs-once", "a back edge that is never taken can go");

/// Deleting a loop can leave the results of an earlier one unused.
const MAX_ROUNDS: usize = 4;

fn run(body: &mut Body, cx: &mut PassContext) {
    for _ in 0..MAX_ROUNDS {
        let loops = simplify_loops(body, cx);
        if loops.is_empty() {
            return;
        }
        let evolution = cx.evolution(body);
        let scev = evolution.on(body);
        let mut idle = Vec::new();
        let mut single = Vec::new();
        let mut gone = IdSet::default();
        for shape in LoopShape::all(body, &loops).into_iter().rev() {
            if gone.contains(shape.header) {
                continue;
            }
            if let Some(exit) = exit_if_idle(scev, cx, shape)
                && cx.log.fire(&DELETE, shape.origin(body))
            {
                gone.extend(loops[shape.id].blocks.iter().copied());
                idle.push((shape, exit));
            } else if scev.counts(shape.id).max == Some(0)
                && matches!(body[body.terminator(shape.latch)].op, Op::Br | Op::Switch)
                && cx.log.fire(&RUNS_ONCE, shape.origin(body))
            {
                single.push(shape);
            }
        }
        if idle.is_empty() && single.is_empty() {
            return;
        }
        let insts = idle.iter().flat_map(|(shape, _)| loop_insts(body, &loops, shape.id));
        let inputs: Vec<Inst> =
            insts.flat_map(|inst| body[inst].operands()).filter_map(|value| value.as_inst()).collect();
        for (shape, exit) in idle {
            for phi in body.phis(exit).collect::<Vec<_>>() {
                body.replace(phi, body[phi].operand(0));
            }
            body.remove_phi_edge(shape.header, shape.preheader);
            body.set_block(shape.entrance(body), 0, exit);
        }
        for shape in single {
            cut_back_edge(body, cx, shape.latch, shape.header);
            fold_single_entry_phis(body, shape.header);
        }
        erase_unreachable_blocks(body);
        erase_dead(cx.module, body, inputs);
    }
}

/// The block that can follow the preheader at once.
fn exit_if_idle(scev: Scev, cx: &mut PassContext, shape: LoopShape) -> Option<Block> {
    let body = scev.body;
    let loops = &*scev.loops;
    let id = shape.id;
    let is_needless = |inst: Inst| {
        is_idle(cx.module, &body[inst]) && body.users(inst).all(|user| loops.contains(id, body.block_of(user)))
    };
    if !loop_insts(body, loops, id).all(is_needless) {
        return None;
    }
    let [exit] = dedicated_exits(body, loops, id)?[..] else { return None };
    let is_settled =
        |values: &[Value]| values.iter().all(|&value| value == values[0] && is_defined_outside(body, loops, id, value));
    if !body.phis(exit).all(|phi| is_settled(body[phi].operands())) {
        return None;
    }
    let is_tangled = || loops[id].blocks.iter().any(|&block| closes_irreducible_cycle(body, &scev.dominators, block));
    if !cx.function.attrs.function.has(Attr::MustProgress) && (is_tangled() || !nest_ends(scev, cx, id)) {
        cx.log.declined(shape.origin(body), || "The loop does nothing, but it stays because it may never end.".into());
        return None;
    }
    Some(exit)
}

fn nest_ends(scev: Scev, cx: &PassContext, id: LoopId) -> bool {
    LoopShape::with_any_entry(scev.body, &scev.loops, id)
        .is_some_and(|shape| shape.must_progress(scev.body, cx.function))
        || scev.counts(id).max.is_some() && scev.loops[id].children.iter().all(|&child| nest_ends(scev, cx, child))
}
