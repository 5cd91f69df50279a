//! Moves a branch whose condition never changes in front of its loop.

use passlens_ir::graph::LoopForest;
use passlens_ir::{Block, Body, IdSet, Inst, Op, Position, Value};

use crate::analysis::effects::{is_duplicable, is_idle};
use crate::analysis::loop_shape::{LoopShape, dedicated_exits, is_defined_outside, loop_insts};
use crate::transform::cfg::replace_with_jump;
use crate::transform::copy::Copier;
use crate::transform::dead::erase_unreachable_blocks;
use crate::transform::loop_form::{close_loop, simplify_loops, with_form_rules};
use crate::{Cost, OptLevel, Parameter, Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "simple-loop-unswitch",
    summary: "Tests unchanging conditions before the loop",
    explanation: "A branch whose condition is the same in every iteration is taken once, before the loop. If it only \
                  decides whether the loop is left at once, that is free. Otherwise the loop is copied, one version \
                  for each outcome, which happens at -O3 or with the parameter `nontrivial`.",
    run: Run::Function(run),
    rules: || with_form_rules(&[HOIST_EXIT, VERSION]),
};

const HOIST_EXIT: Rule = Rule::new("hoist-exit", "loop { if (c) break; rest } = if (!c) loop { rest }, for a fixed c");
const VERSION: Rule =
    Rule::new("version-loop", "loop { if (c) a else b } = if (c) loop { a } else loop { b }, for a fixed c");

/// Each round takes one branch out of each loop, or out of one more level of a nest.
const MAX_ROUNDS: usize = 6;
const MAX_LOOP_COST: Cost = 50;

fn run(body: &mut Body, cx: &mut PassContext) {
    // Copies are copied again, so the function as a whole has a limit too.
    let mut budget = 4 * MAX_LOOP_COST + body.size() as Cost / 2;
    for round in 0..MAX_ROUNDS {
        let loops = simplify_loops(body, cx);
        let revision = body.cfg_revision();
        let mut stale = IdSet::default();
        for shape in LoopShape::all(body, &loops) {
            if !stale.contains(shape.id)
                && (hoist_exit(body, cx, &loops, shape) || version(body, cx, &loops, shape, &mut budget, round == 0))
            {
                stale.extend(loops.enclosing(shape.header));
            }
        }
        if body.cfg_revision() == revision {
            return;
        }
        erase_unreachable_blocks(body);
    }
}

fn fixed_branch(body: &Body, loops: &LoopForest, shape: LoopShape, block: Block) -> Option<(Value, Block, Block)> {
    let branch = body[body.terminator(block)].as_conditional_branch();
    branch.filter(|&(condition, a, b)| {
        a != b && !condition.is_const() && is_defined_outside(body, loops, shape.id, condition)
    })
}

fn hoist_exit(body: &mut Body, cx: &mut PassContext, loops: &LoopForest, shape: LoopShape) -> bool {
    let follow =
        |&block: &Block| body[body.terminator(block)].as_jump().filter(|&to| body.single_predecessor(to).is_some());
    let path: Vec<Block> = std::iter::successors(Some(shape.header), follow).collect();
    let block = path[path.len() - 1];
    let Some((_, if_true, if_false)) = fixed_branch(body, loops, shape, block) else { return false };
    let (exit, stay) = if loops.contains(shape.id, if_true) { (if_false, if_true) } else { (if_true, if_false) };
    let is_quiet = |inst: Inst| is_idle(cx.module, &body[inst]);
    if loops.contains(shape.id, exit) || !path.iter().flat_map(|&block| body.insts(block)).all(is_quiet) {
        return false;
    }
    let Some(exits) = dedicated_exits(body, loops, shape.id).filter(|_| cx.log.allows(&HOIST_EXIT)) else {
        return false;
    };
    close_loop(body, loops, shape.id, &exits);
    // The loop would be left in its first iteration, where a phi of the header has its first value.
    let mut first = Copier::new("");
    first.enter_from(body, shape.header, shape.preheader);
    let is_known_early = |value| is_defined_outside(body, loops, shape.id, first.value(value));
    if !body.phis(exit).filter_map(|phi| body[phi].incoming_from(block)).all(is_known_early) {
        return false;
    }
    let branch = body.terminator(block);
    let entrance = shape.entrance(body);
    cx.log.fired(&HOIST_EXIT, body[branch].origin);
    let mut test = body[branch].mapped(|value| value, |to| if to == exit { exit } else { shape.header });
    test.metadata.remove(passlens_ir::Symbol::LOOP);
    body.rewrite(entrance, test);
    first.add_phi_edge(body, exit, block, shape.preheader);
    replace_with_jump(cx.module, body, branch, stay);
    true
}

fn version(
    body: &mut Body,
    cx: &mut PassContext,
    loops: &LoopForest,
    shape: LoopShape,
    budget: &mut Cost,
    explains: bool,
) -> bool {
    let blocks = &loops[shape.id].blocks;
    let Some((block, (mut condition, ..))) =
        blocks.iter().find_map(|&block| Some((block, fixed_branch(body, loops, shape, block)?)))
    else {
        return false;
    };
    let branch = body.terminator(block);
    let cost = loop_insts(body, loops, shape.id).map(|inst| cx.costs.inst_cost(cx.module, body, inst)).sum();
    if let Some(obstacle) = obstacle(body, cx, loops, shape, cost, *budget) {
        if explains {
            cx.log.declined(body[branch].origin, || {
                format!("The condition never changes, but the loop is not copied: {obstacle}.")
            });
        }
        return false;
    }
    let Some(exits) = dedicated_exits(body, loops, shape.id).filter(|_| cx.log.fire(&VERSION, body[branch].origin))
    else {
        return false;
    };
    *budget -= cost;
    let tests =
        |&block: &Block| fixed_branch(body, loops, shape, block).is_some_and(|(tested, ..)| tested == condition);
    let deciding: Vec<Block> = blocks.iter().copied().filter(tests).collect();
    close_loop(body, loops, shape.id, &exits);
    let mut copy = Copier::new(".us");
    copy.copy_blocks(body, blocks, Some(shape.header));

    // The loop need not have reached the branch, so its condition is frozen.
    body.erase(shape.entrance(body));
    let is_defined = cx.query(body).is_never_undef_or_poison(condition);
    let mut builder = body.build_at(Position::End(shape.preheader), branch);
    if !is_defined {
        condition = builder.unary(Op::Freeze, condition);
    }
    builder.branch(condition, copy.block(shape.header), shape.header);
    for (block, side) in deciding.into_iter().flat_map(|block| [(copy.block(block), 0), (block, 1)]) {
        replace_with_jump(cx.module, body, body.terminator(block), body.successors(block)[side]);
    }
    true
}

fn obstacle(
    body: &Body,
    cx: &PassContext,
    loops: &LoopForest,
    shape: LoopShape,
    cost: Cost,
    budget: Cost,
) -> Option<String> {
    let is_on = cx.settings.has(Parameter::Nontrivial)
        || cx.settings.level == OptLevel::O3 && !cx.settings.has(Parameter::NoNontrivial);
    let limit = MAX_LOOP_COST.min(budget);
    Some(if !is_on || cx.optimizes_for_size() {
        "that is only done at -O3".into()
    } else if shape.property(body, "llvm.loop.disable_nonforced").is_some() {
        "its metadata forbids that".into()
    } else if cx.costs.has_divergent_branches()
        || !loop_insts(body, loops, shape.id).all(|inst| is_duplicable(cx.module, &body[inst]))
    {
        "threads that run it together could be split up, or it has a call that must not be copied".into()
    } else if cost > limit {
        format!("that would cost {cost}, and the limit is {limit}")
    } else {
        return None;
    })
}
