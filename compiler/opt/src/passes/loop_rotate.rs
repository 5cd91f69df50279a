//! Turns `while (test) body` into `if (test) do body while (test)`.

use passlens_ir::graph::LoopForest;
use passlens_ir::{Block, Body, Inst, Op, Position, Use};

use crate::analysis::effects::{is_duplicable, is_speculatable};
use crate::analysis::loop_shape::{LoopShape, dedicated_exits};
use crate::transform::cfg::{fold_constant_terminator, fold_single_entry_phis, merge_into_predecessor};
use crate::transform::copy::Copier;
use crate::transform::dead::erase_unreachable_blocks;
use crate::transform::loop_form::{close_value, move_loop_metadata, simplify_loops, with_form_rules};
use crate::transform::settle::settle;
use crate::{Cost, Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "loop-rotate",
    summary: "Moves a loop's test to its end",
    explanation: "A loop that tests first and jumps back last becomes one that tests last, behind a copy of the test \
                  that guards the first iteration. That saves a jump in every iteration. It also makes the body sure \
                  to run once the loop is entered, which lets licm move loads out of it.",
    run: Run::Function(run),
    rules: || with_form_rules(&[ROTATE, EARLY_STEP]),
};

const ROTATE: Rule = Rule::new("rotate", "while (c) body = if (c) do body while (c)");
const EARLY_STEP: Rule =
    Rule::new("step-before-test", "while (c) i++ may compute i + 1 before it tests, and so test last");

const MAX_HEADER_COST: Cost = 16;

/// Of a second test, with its branch.
const MAX_SECOND_TEST_COST: Cost = 3;

fn run(body: &mut Body, cx: &mut PassContext) {
    if rotate_all(body, cx, false) {
        rotate_all(body, cx, true);
    }
}

/// Returns whether any loop was rotated.
fn rotate_all(body: &mut Body, cx: &mut PassContext, only_second_tests: bool) -> bool {
    let loops = simplify_loops(body, cx);
    let bound = body.inst_id_bound();
    // Rotating adds and removes no block, so the forest still says which blocks each remaining loop has.
    let mut rotated = Vec::new();
    for shape in LoopShape::all(body, &loops) {
        let Some(first) = block_after_test(body, &loops, shape) else { continue };
        let is_wanted = !only_second_tests && !tests_last(body, &loops, shape) || has_second_test(body, cx, shape);
        if !is_wanted {
            continue;
        }
        if let Some(steps) = lone_step(body, cx, shape, first) {
            if cx.log.fire(&EARLY_STEP, shape.origin(body)) {
                steps.into_iter().for_each(|inst| body.move_inst(inst, body.end_of(shape.header)));
            }
            continue;
        }
        let Some(exits) = dedicated_exits(body, &loops, shape.id) else { continue };
        let origin = body[body.terminator(shape.header)].origin;
        if let Some(obstacle) = obstacle(body, cx, shape.header) {
            cx.log.declined(origin, || format!("The loop is not rotated, because {obstacle}."));
        } else if cx.log.fire(&ROTATE, origin) {
            rotate(body, &loops, shape, first, &exits);
            rotated.push(shape);
        }
    }
    if rotated.is_empty() {
        return false;
    }
    rotated.iter().for_each(|shape| fold_single_entry_phis(body, shape.header));
    settle(body, cx, bound);
    for shape in &rotated {
        fold_constant_terminator(cx.module, body, shape.preheader);
    }
    for shape in &rotated {
        merge_into_predecessor(body, shape.header);
    }
    erase_unreachable_blocks(body);
    simplify_loops(body, cx);
    true
}

/// Where the loop goes on from its header, if it tests there.
fn block_after_test(body: &Body, loops: &LoopForest, shape: LoopShape) -> Option<Block> {
    let (_, if_true, if_false) = body[body.terminator(shape.header)].as_conditional_branch()?;
    let (first, other) = if loops.contains(shape.id, if_true) { (if_true, if_false) } else { (if_false, if_true) };
    (!loops.contains(shape.id, other) && body.single_predecessor(first).is_some()).then_some(first)
}

fn tests_last(body: &Body, loops: &LoopForest, shape: LoopShape) -> bool {
    let leaves = |block| body.successors(block).iter().any(|&to| !loops.contains(shape.id, to));
    let is_empty = body.first_inst(shape.latch) == Some(body.terminator(shape.latch));
    leaves(shape.latch) || is_empty && body.single_predecessor(shape.latch).is_some_and(leaves)
}

/// Whether the header only tests, and leaves to where the latch does. Next to each other, the two tests become one.
fn has_second_test(body: &Body, cx: &PassContext, shape: LoopShape) -> bool {
    let Some((_, if_true, if_false)) = body[body.terminator(shape.latch)].as_conditional_branch() else { return false };
    let exit = if if_true == shape.header { if_false } else { if_true };
    let is_pure = |inst: Inst| matches!(body[inst].op, Op::Phi | Op::Br) || is_speculatable(cx.module, &body[inst]);
    shape.header != shape.latch
        && body.successors(shape.header).contains(&exit)
        && body.insts(shape.header).all(is_pure)
        && header_cost(body, cx, shape.header) <= MAX_SECOND_TEST_COST
}

/// All that the loop does after its test, if that is one harmless instruction and some casts.
fn lone_step(body: &Body, cx: &PassContext, shape: LoopShape, first: Block) -> Option<Vec<Inst>> {
    let insts = || body.insts(first).filter(|&inst| body[inst].op != Op::Br);
    let is_step = |inst: Inst| {
        let data = &body[inst];
        let is_cheap = data.op == Op::GetElementPtr || data.op.is_int_binary() && !data.op.is_int_division();
        data.op.is_cast() || is_cheap && data.operands()[1..].iter().all(|operand| operand.is_const())
    };
    let is_lone = first == shape.latch
        && body[body.terminator(first)].as_jump().is_some()
        && insts().all(|inst| is_step(inst) && is_speculatable(cx.module, &body[inst]))
        && insts().filter(|&inst| !body[inst].op.is_cast()).count() == 1;
    is_lone.then(|| insts().collect())
}

fn header_cost(body: &Body, cx: &PassContext, header: Block) -> Cost {
    body.insts(header).map(|inst| cx.costs.inst_cost(cx.module, body, inst)).sum()
}

fn obstacle(body: &Body, cx: &PassContext, header: Block) -> Option<String> {
    let cost = header_cost(body, cx, header);
    if !body.insts(header).all(|inst| is_duplicable(cx.module, &body[inst])) {
        Some("its test has a call that must not be copied".into())
    } else if cx.minimizes_size() {
        Some("that copies its test, and the function is to be as small as it can".into())
    } else {
        (cost > MAX_HEADER_COST)
            .then(|| format!("copying its test would cost {cost}, and the limit is {MAX_HEADER_COST}"))
    }
}

fn rotate(body: &mut Body, loops: &LoopForest, shape: LoopShape, first: Block, exits: &[Block]) {
    let LoopShape { id, preheader, header, latch } = shape;
    let insts: Vec<Inst> = body.insts(header).collect();
    insts.iter().for_each(|&inst| close_value(body, loops, id, exits, inst));

    let mut copier = Copier::new(".first");
    copier.enter_from(body, header, preheader);
    body.erase(body.terminator(preheader));
    body.remove_phi_edge(header, preheader);
    copier.copy_straight(body, header, preheader);
    let guard = body[body.terminator(header)].mapped(|value| copier.value(value), |block| block);
    body.insert(Position::End(preheader), guard);
    for successor in body.successors(header).to_vec() {
        copier.add_phi_edge(body, successor, header, preheader);
    }

    for inst in insts {
        let later: Vec<Use> = body.uses(inst).iter().copied().filter(|&used| body.use_block(used) != header).collect();
        if !later.is_empty() {
            let incoming = [(preheader, copier.value(inst.into())), (header, inst.into())];
            let ty = body[inst].ty;
            let start = body.start_of(first);
            let phi = body.build_at(start, inst).phi(ty, &incoming);
            let suffix = if body[inst].op == Op::Phi { "" } else { ".now" };
            body.inst_mut(phi).name = body.derived_name(body[inst].name, suffix);
            later.into_iter().for_each(|used| body.set_operand(used.user, used.index as usize, phi));
        }
    }
    move_loop_metadata(body, latch, header);
}
