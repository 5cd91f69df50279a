//! Loop-invariant code motion: hoisting, sinking, and keeping memory in registers.

mod promote;
mod survey;

use passlens_ir::graph::LoopForest;
use passlens_ir::{Attr, Block, Body, Inst, Op, Position, Symbol, Type};
use survey::Survey;

use crate::analysis::dereferenceable::can_speculate_load;
use crate::analysis::effects::{has_side_effects, is_dead, is_speculatable, may_read};
use crate::analysis::loop_shape::{is_defined_outside, shallow_loops};
use crate::analysis::memory_ssa::Walker;
use crate::transform::cfg::fold_single_entry_phis;
use crate::transform::loop_form::{simplify_loops, with_form_rules};
use crate::transform::merge::drop_guarantees;
use crate::{Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "licm",
    summary: "Moves unchanging work out of loops",
    explanation: "What gives the same result in every iteration is computed once, before the loop, and what is only \
                  needed afterwards is computed there. A load moves only if nothing in the loop may write its memory. \
                  Memory that the loop reaches through one fixed address alone is kept in a register, and stored when \
                  the loop ends.",
    run: Run::Function(run),
    rules: || with_form_rules(&[HOIST, HOIST_READ, SINK, promote::PROMOTE, promote::FORWARD]),
};

const HOIST: Rule = Rule::new("hoist", "operands that do not change give a result that does not change");
const HOIST_READ: Rule = Rule::new("hoist-read", "memory that the loop does not write reads the same every time");
const SINK: Rule = Rule::new("sink", "of a result that is only used after the loop, only the last one counts");

fn run(body: &mut Body, cx: &mut PassContext) {
    let loops = simplify_loops(body, cx);
    if loops.is_empty() {
        return;
    }
    let mut memory = Walker::new(body, cx);
    for id in shallow_loops(&loops) {
        let Some(mut survey) = Survey::new(body, cx, &mut memory, &loops, id) else { continue };
        hoist_all(body, cx, &mut survey);
        if promote::promote_all(body, cx, &mut survey) {
            survey = Survey::new(body, cx, &mut memory, &loops, id).expect("the same blocks");
            hoist_all(body, cx, &mut survey);
        }
        if let [(from, exit)] = loops.exit_edges(body, id)[..]
            && body.single_predecessor(exit) == Some(from)
        {
            sink_all(body, cx, &loops, &mut survey, exit);
        }
    }
    memory.ssa.verify(body);
}

fn hoist_all(body: &mut Body, cx: &mut PassContext, survey: &mut Survey) {
    for inst in survey.own_insts(body) {
        let data = &body[inst];
        let is_invariant =
            data.operands().iter().all(|&value| is_defined_outside(body, survey.loops, survey.id, value));
        if !is_invariant || !is_movable(body, cx, inst) {
            continue;
        }
        let origin = data.origin;
        let rule = if may_read(cx.module, data) { &HOIST_READ } else { &HOIST };
        match obstacle(body, cx, survey, inst) {
            Some(Obstacle::Writer(writer)) => cx.log.declined(origin, || {
                format!(
                    "The {} stays in the loop, because {} may write what it reads.",
                    data.op.name(),
                    survey.name(body, writer)
                )
            }),
            Some(Obstacle::MayNotRun) => cx.log.declined(origin, || {
                format!(
                    "The {} stays in the loop, because it may not run there and is not safe to run early.",
                    data.op.name()
                )
            }),
            None if cx.log.fire(rule, origin) => {
                if !survey.is_certain(inst) {
                    drop_guarantees(body, inst);
                }
                survey.forget_scopes(body, inst);
                survey.memory.ssa.move_inst(body, inst, body.end_of(survey.preheader));
                survey.memory.changed(inst);
            }
            None => {}
        }
    }
}

fn is_movable(body: &Body, cx: &PassContext, inst: Inst) -> bool {
    let data = &body[inst];
    !matches!(data.op, Op::Phi | Op::Alloca)
        && data.ty != Type::TOKEN
        && !has_side_effects(cx.module, data)
        && !cx.module.call_has(data, Attr::Convergent)
        && data.bundles().next().is_none()
}

enum Obstacle {
    /// `None` where there are too many to look at.
    Writer(Option<Inst>),
    MayNotRun,
}

fn obstacle(body: &Body, cx: &PassContext, survey: &Survey, inst: Inst) -> Option<Obstacle> {
    let data = &body[inst];
    let is_safe = survey.is_certain(inst)
        || is_speculatable(cx.module, data)
        || data.op == Op::Load && can_speculate_load(cx.module, cx.function, body, inst);
    if !is_safe {
        return Some(Obstacle::MayNotRun);
    }
    let can_change = may_read(cx.module, data) && !data.metadata.has(Symbol::INVARIANT_LOAD);
    can_change.then(|| survey.check_unwritten(body, inst).err().map(Obstacle::Writer))?
}

/// `exit` is at the end of the loop's only way out.
fn sink_all(body: &mut Body, cx: &mut PassContext, loops: &LoopForest, survey: &mut Survey, exit: Block) {
    for inst in survey.own_insts(body).into_iter().rev() {
        let is_for_later = body.users(inst).all(|user| !loops.contains(survey.id, body.block_of(user)));
        if is_for_later
            && !is_dead(cx.module, body, inst)
            && is_movable(body, cx, inst)
            && !may_read(cx.module, &body[inst])
            && !body.is_pad(exit)
            && cx.log.fire(&SINK, body[inst].origin)
        {
            fold_single_entry_phis(body, exit);
            survey.memory.ssa.move_inst(body, inst, Position::Before(body.first_inst(exit).expect("a terminator")));
        }
    }
}
