//! Rearranges control flow until the execution mask can follow it. No code is copied: edges are sent through *hubs*,
//! blocks that only note where each lane was bound and branch on that. Afterwards:
//!
//! - a divergent branch either skips a region that has one way in, to the block where all ways out of it meet, which
//!   has no other predecessor and comes later in the function;
//! - or it is the only exit and the only back edge of a loop, which has its own preheader and exit block, and whose
//!   values are used outside only by the phis of that block.
//!
//! A function with no divergent branch is left alone.

mod funnels;
mod hub;
mod loops;
mod regions;

use passlens_ir::graph::{DomTree, LoopForest};
use passlens_ir::{Block, Body, Diagnostic, IdSet, Inst, Name, Op, Order, Position, Use, Value};
use passlens_opt::PassContext;
use passlens_opt::transform::cfg::replace_with_jump;
use passlens_opt::transform::dead::erase_unreachable_blocks;
use passlens_opt::transform::loop_form::close_loop;
use passlens_opt::transform::ssa::SsaUpdater;

use super::annotate;
use crate::uniformity::{Uniformity, is_reducible, only_value};

/// A hub can make a uniform value divergent, and with it a branch, which takes another round. After this many, every
/// branch is treated as divergent.
const CAREFUL_ROUNDS: u32 = 12;
const MOST_ROUNDS: u32 = 2 * CAREFUL_ROUNDS;

pub fn run(body: &mut Body, cx: &mut PassContext) -> Result<(), Diagnostic> {
    erase_unreachable_blocks(body);
    let uniformity = Uniformity::new(cx.module, cx.function_id, body);
    if !body.blocks().any(|block| uniformity.branches_apart(body, block)) {
        annotate::mark(body, &uniformity);
        return Ok(());
    }
    let exit = unify_exits(body, cx)?;
    let dominators = DomTree::new(body);
    if !is_reducible(body, &dominators) {
        loops::make_reducible(body);
        repair_values(body, &dominators);
    }
    let mut has_funnels = false;
    for round in 0..MOST_ROUNDS {
        let dominators = DomTree::new(body);
        let loops = LoopForest::new(body, &dominators);
        fold_idle_phis(body, &dominators);
        let uniformity = Uniformity::with(cx.module, cx.function_id, body, &dominators, &loops);
        let is_divergent = |&block: &Block| {
            uniformity.branches_apart(body, block) || round >= CAREFUL_ROUNDS && body.successors(block).len() > 1
        };
        let branches: IdSet<Block> = body.blocks().filter(is_divergent).collect();
        let before = body.cfg_revision();
        loops::give_one_exit(body, &dominators, &loops, &branches);
        if body.cfg_revision() == before && !std::mem::replace(&mut has_funnels, true) {
            funnels::run(body, &dominators, &loops);
        }
        if body.cfg_revision() == before {
            regions::nest(body, &dominators, &loops, &branches, exit);
        }
        if body.cfg_revision() == before {
            finish(body, cx, &loops, &branches);
            return Ok(());
        }
        repair_values(body, &dominators);
    }
    let error = Diagnostic::error("this function's control flow could not be structured");
    Err(error.at_origin(cx.ctx, cx.module[cx.function_id].origin))
}

/// A wave can only end once, so every way out leads to one block, which is returned. Also leaves only plain branches.
fn unify_exits(body: &mut Body, cx: &PassContext) -> Result<Option<Block>, Diagnostic> {
    let mut exits = Vec::new();
    for block in body.blocks().collect::<Vec<_>>() {
        let end = body.terminator(block);
        match (body[end].op, body[end].blocks()) {
            (Op::Ret | Op::Unreachable, _) => exits.push(end),
            (Op::Br, &[first, second]) if first == second => replace_with_jump(cx.module, body, end, first),
            (Op::Br, _) => {}
            (op, _) => {
                let message = format!("`{}` is not supported on this target", op.name());
                return Err(Diagnostic::error(message).at_origin(cx.ctx, body[end].origin));
            }
        }
    }
    let Some(&model) = exits.iter().max_by_key(|&&end| body[end].op == Op::Ret).filter(|_| exits.len() > 1) else {
        return Ok(exits.first().map(|&end| body.block_of(end)));
    };
    let unified = body.add_block(Name::Text(cx.ctx.symbol("UnifiedExit")));
    let returned = body[model].operands().first().copied();
    let mut last = body[model].clone();
    if let Some(ty) = returned.map(|value| body.type_of(value)) {
        let value = |&end: &Inst| {
            (body.block_of(end), body[end].operands().first().copied().unwrap_or(cx.ctx.poison(ty).into()))
        };
        let incoming: Vec<(Block, Value)> = exits.iter().map(value).collect();
        last = last.with_operands(&[body.build_at(Position::End(unified), model).phi(ty, &incoming).into()]);
    }
    body.insert(Position::End(unified), last);
    for end in exits {
        body.build_before(end).jump(unified);
        body.erase(end);
    }
    Ok(Some(unified))
}

/// A phi of one value and of undefined ones is that value, if it is there. The analysis takes such a phi to be uniform,
/// which holds only if the wave cannot pass an undefined input after the real one.
fn fold_idle_phis(body: &mut Body, dominators: &DomTree) {
    for &block in dominators.reverse_postorder() {
        for phi in body.phis(block).collect::<Vec<_>>() {
            let is_there = |value: &Value| {
                value
                    .as_inst()
                    .is_none_or(|inst| body.block_of(inst) != block && dominators.dominates(body.block_of(inst), block))
            };
            if let Some(value) = only_value(body, phi).filter(is_there) {
                body.replace(phi, value);
            }
        }
    }
}

/// Through a hub, a block can seem to be reached without passing the definition of a value that it uses. No lane goes
/// that way, so the value is undefined there.
fn repair_values(body: &mut Body, before: &DomTree) {
    let after = DomTree::new(body);
    for inst in body.all_insts().collect::<Vec<_>>() {
        let home = body.block_of(inst);
        let cut_off: Vec<Use> =
            body.uses(inst).iter().copied().filter(|&used| !after.dominates(home, body.use_block(used))).collect();
        let Some(meeting) =
            cut_off.iter().map(|&used| body.use_block(used)).reduce(|a, b| after.common_dominator(a, b))
        else {
            continue;
        };
        let mut updater = SsaUpdater::like(body, inst);
        let poison = body.ctx.poison(body[inst].ty);
        updater.define(home, inst);
        // What lies on every way to the definition cannot lie between it and a use, so nothing is carried past there.
        for above in std::iter::successors(before.immediate_dominator(home), |&block| before.immediate_dominator(block))
        {
            updater.define(above, poison);
            if after.dominates(above, meeting) {
                break;
            }
        }
        cut_off.into_iter().for_each(|used| updater.rewrite_use(body, used));
    }
}

fn finish(body: &mut Body, cx: &PassContext, loops: &LoopForest, branches: &IdSet<Block>) {
    let mut inner_first: Vec<_> = loops.ids().collect();
    inner_first.order_by_key(|&id| std::cmp::Reverse(loops[id].depth));
    for id in inner_first.into_iter().filter(|&id| loops[id].latches.iter().any(|&latch| branches.contains(latch))) {
        let exits: Vec<Block> = loops.exit_edges(body, id).into_iter().map(|(_, to)| to).collect();
        close_loop(body, loops, id, &exits);
    }
    order_blocks(body, loops);
    annotate::mark(body, &Uniformity::new(cx.module, cx.function_id, body));
}

/// Reverse postorder, with a loop before its exit and a region before the block where it ends.
fn order_blocks(body: &mut Body, loops: &LoopForest) {
    let successors = |block: Block| {
        let mut all = body.successors(block).to_vec();
        let leaves = |to| loops.innermost(block).is_some_and(|id| !loops.contains(id, to));
        let entries = |to| body.predecessors(to).iter().filter(|&&from| !loops::is_back_edge(loops, from, to)).count();
        all.order_by_key(|&to| (leaves(to), entries(to) > 1 || body.successors(to).is_empty()));
        all
    };
    let mut seen = IdSet::from_iter([body.entry()]);
    let mut postorder = Vec::new();
    let mut stack = vec![(body.entry(), successors(body.entry()))];
    while let Some((block, rest)) = stack.last_mut() {
        match rest.pop() {
            Some(next) if seen.insert(next) => stack.push((next, successors(next))),
            Some(_) => {}
            None => {
                postorder.push(*block);
                stack.pop();
            }
        }
    }
    if !body.blocks().eq(postorder.iter().rev().copied()) {
        postorder.into_iter().rev().for_each(|block| body.place_block(block, None));
    }
}
