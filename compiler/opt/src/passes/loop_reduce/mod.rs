//! Loop strength reduction: gives the addresses and the exit test of an innermost loop the forms that suit the target.

mod addresses;
mod exit_test;

use passlens_ir::{Body, Inst, Op, Position};

use super::loop_steps::{LoopStep, LoopStepper};
use crate::analysis::loop_shape::{LoopShape, loop_insts};
use crate::analysis::scev::{Expander, ScalarEvolution};
use crate::transform::loop_form::{simplify_loops, with_form_rules};
use crate::{Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "loop-reduce",
    summary: "Replaces multiplications in loops by additions",
    explanation: "An address that moves by the same amount in every iteration need not be computed afresh. If the \
                  target's loads and stores can add a scaled counter to a base, they do. Otherwise the address \
                  becomes a pointer of its own, and a counter that is then only needed to end the loop gives way to \
                  that pointer, or counts down to zero.",
    run: Run::Function(run),
    rules: || {
        with_form_rules(&[
            addresses::INDEX,
            addresses::POINTER,
            PRODUCT,
            exit_test::ON_POINTER,
            exit_test::COUNT_DOWN,
            STEP_LAST,
        ])
    },
};

const PRODUCT: Rule = Rule::new("running-product", "i * k goes up by step * k in each iteration");
const STEP_LAST: Rule = Rule::new("step-last", "a counter can take its step just before the next value is needed");

/// Each takes a register for the whole loop.
const MAX_COUNTERS: usize = 8;

fn run(body: &mut Body, cx: &mut PassContext) {
    if cx.analyses.loops(body).is_empty() {
        return;
    }
    let loops = simplify_loops(body, cx);
    let mut shapes = LoopShape::all(body, &loops);
    shapes.retain(|shape| loops[shape.id].children.is_empty());

    let steps: [LoopStep; _] = [addresses::reduce, reduce_products, exit_test::replace];
    let mut stepper = LoopStepper::new(body, cx, &shapes);
    steps.into_iter().for_each(|step| _ = stepper.apply(body, cx, step));
    for shape in shapes {
        step_last(body, cx, shape);
    }
}

fn reduce_products(
    body: &mut Body,
    cx: &mut PassContext,
    evolution: &ScalarEvolution,
    shape: LoopShape,
    dead: &mut Vec<Inst>,
) {
    let scev = evolution.on(body);
    let mut expander = Expander::new(evolution);
    let as_product = |inst: Inst| {
        let is_regular =
            body[inst].op == Op::Mul && shape.runs_every_iteration(&scev.loops, &scev.dominators, body.block_of(inst));
        let rec = scev.as_affine(is_regular.then(|| scev.of(inst.into()))??, shape.id)?;
        expander.cost(body, cx.costs, rec.start).and(expander.cost(body, cx.costs, rec.step))?;
        (scev.bits(rec.start) <= cx.costs.register_bits()).then_some((inst, rec))
    };
    let room = MAX_COUNTERS.saturating_sub(body.phis(shape.header).count());
    let products: Vec<_> = loop_insts(body, &scev.loops, shape.id).filter_map(as_product).take(room).collect();
    for (product, rec) in products {
        if cx.log.fire(&PRODUCT, body[product].origin) {
            let [start, step] = [rec.start, rec.step].map(|expr| expander.expand(body, expr, shape.entrance(body)));
            let (counter, _) = Expander::add_counter(body, shape, start, step);
            body.replace_all_uses(product, counter);
            dead.push(product);
        }
    }
}

/// While both a counter and its next value are needed, they take two registers and a copy.
fn step_last(body: &mut Body, cx: &mut PassContext, shape: LoopShape) {
    let branch = body.terminator(shape.latch);
    let is_test = |&test: &Inst| body[branch].operands().first() == Some(&test.into());
    let end = body.previous(branch).filter(is_test).filter(|&test| body[test].op == Op::ICmp).unwrap_or(branch);
    for phi in body.phis(shape.header).collect::<Vec<_>>() {
        let Some(next) = body[phi].incoming_from(shape.latch).and_then(|next| next.as_inst()) else { continue };
        let is_step = matches!(body[next].op, Op::Add | Op::GetElementPtr) && body[next].operand(0) == phi.into();
        let is_late = |&used: &passlens_ir::Use| {
            used.user == end || body[used.user].op == Op::Phi && body.use_block(used) == shape.latch
        };
        let is_overtaken = |user: Inst| {
            user != next
                && (body.block_of(user) != body.block_of(next) && body.block_of(user) != shape.header
                    || body.block_of(user) == body.block_of(next) && body.comes_before(next, user))
        };
        if is_step
            && body.uses(next).iter().all(is_late)
            && body.users(phi).any(is_overtaken)
            && cx.log.fire(&STEP_LAST, body[next].origin)
        {
            body.move_inst(next, Position::Before(end));
        }
    }
}
