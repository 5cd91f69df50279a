//! Sends an edge straight to where the branch at its end would take it.

mod predict;

use std::collections::VecDeque;

use passlens_ir::graph::reverse_postorder;
use passlens_ir::{Block, Body, IdSet, IndexMap, Inst, Op, Position, Use};
use predict::{predict, predict_on_edge};

use crate::analysis::effects::is_duplicable;
use crate::transform::cfg::{
    can_redirect_from, constant_target, merge_into_predecessor, mergeable_predecessor, replace_with_jump,
    split_predecessors, target_for,
};
use crate::transform::copy::Copier;
use crate::transform::dead::{erase_dead, erase_unreachable_blocks};
use crate::transform::ssa::SsaUpdater;
use crate::{Cost, Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "jump-threading",
    summary: "Skips branches whose outcome a path has settled",
    explanation: "Coming from some predecessors, a block's branch can only go one way: they set a flag, or have just \
                  made the same test. Those predecessors get their own copy of the block, which ends in a plain jump. \
                  Only small blocks are copied, and never a loop's header.",
    run: Run::Function(run),
    rules: || vec![THREAD, DECIDE, MERGE, UNFOLD],
};

const THREAD: Rule = Rule::new("thread-edge", "a path that settles a branch can go to its target at once");
const DECIDE: Rule = Rule::new("decide-branch", "a branch that every path settles the same way is a jump");
const MERGE: Rule = Rule::new("merge-blocks", "a block that only one jump leads to continues the block of that jump");
const UNFOLD: Rule = Rule::new("unfold-select", "select c, a, b is a branch on c and a phi of a and b");

const MAX_COST: Cost = 6;
/// Of a block that may be copied, counting what costs nothing.
const MAX_INSTS: usize = 64;
const MAX_PREDECESSORS: usize = 256;
const MAX_VISITS_PER_BLOCK: usize = 8;
/// Repairing SSA form searches the blocks between a copied value and its uses, which can be most of the function.
const SEARCH_PER_BLOCK: usize = 32;
const MIN_SEARCH: usize = 4096;

struct Threader<'a, 'b> {
    cx: &'a mut PassContext<'b>,
    /// Threading through one of these, or to it, would give its loop a second entry or peel it for ever.
    headers: IdSet<Block>,
    work: VecDeque<Block>,
    search_budget: usize,
}

fn run(body: &mut Body, cx: &mut PassContext) {
    // A copy of a branch would split threads that could otherwise stay together.
    if cx.costs.has_divergent_branches() || body.next_block(body.entry()).is_none() {
        return;
    }
    let order = reverse_postorder(body);
    let mut seen = IdSet::default();
    let mut headers = IdSet::default();
    for &block in &order {
        seen.insert(block);
        headers.extend(body.successors(block).iter().copied().filter(|&to| seen.contains(to)));
    }
    let revision = body.cfg_revision();
    let visits = order.len() * MAX_VISITS_PER_BLOCK;
    let search_budget = MIN_SEARCH + order.len() * SEARCH_PER_BLOCK;
    let mut threader = Threader { cx, headers, work: order.into(), search_budget };
    for _ in 0..visits {
        let Some(block) = threader.work.pop_front() else { break };
        if body.contains_block(block) {
            threader.visit(body, block);
        }
    }
    if body.cfg_revision() != revision {
        erase_unreachable_blocks(body);
    }
}

impl Threader<'_, '_> {
    fn visit(&mut self, body: &mut Body, block: Block) {
        let branch = body.terminator(block);
        let origin = body[branch].origin;
        if body.predecessors(block).is_empty() && block != body.entry() {
            if !body.is_address_taken(block) {
                self.work.extend(body.successors(block));
                body.erase_block(block);
            }
            return;
        }
        if !matches!(body[branch].op, Op::Br | Op::Switch | Op::IndirectBr) || body[branch].operands().is_empty() {
            return;
        }
        if let Some(from) = mergeable_predecessor(body, block)
            && self.cx.log.fire(&MERGE, origin)
        {
            merge_into_predecessor(body, block);
            return self.work.push_front(from);
        }
        let query = self.cx.query(body);
        let condition = body[branch].operand(0);
        let settled =
            constant_target(body, branch).or_else(|| target_for(body, branch, predict(query, condition, block)?));
        if let Some(target) = settled {
            return self.decide(body, block, target);
        }
        let predecessors = body.predecessors(block);
        if predecessors.len() < 2 || predecessors.len() > MAX_PREDECESSORS {
            return;
        }
        let mut groups: IndexMap<Block, Vec<Block>> = IndexMap::default();
        for &from in predecessors {
            if let Some(target) =
                predict_on_edge(query, condition, from, block).and_then(|value| target_for(body, branch, value))
            {
                groups.entry(target).or_default().push(from);
            }
        }
        match groups.first() {
            Some((&target, edges)) if edges.len() == predecessors.len() => self.decide(body, block, target),
            _ if self.headers.contains(block) || body[branch].op == Op::IndirectBr => {}
            Some(_) => self.thread_groups(body, block, groups),
            None => self.unfold_select(body, block),
        }
    }

    fn decide(&mut self, body: &mut Body, block: Block, target: Block) {
        let branch = body.terminator(block);
        if self.cx.log.fire(&DECIDE, body[branch].origin) {
            body.successors(block).iter().for_each(|&to| self.work.push_front(to));
            replace_with_jump(self.cx.module, body, branch, target);
        }
    }

    fn obstacle(&self, body: &Body, block: Block) -> Option<String> {
        let cx = &self.cx;
        let branch = body.terminator(block);
        if body.is_pad(block) || !body.insts(block).take(MAX_INSTS).all(|inst| is_duplicable(cx.module, &body[inst])) {
            return Some("its block has an instruction that must not be copied".into());
        }
        if body.insts(block).nth(MAX_INSTS).is_some() {
            return Some("its block is too long to copy".into());
        }
        let mut uses = body.insts(block).flat_map(|inst| body.uses(inst));
        if self.search_budget == 0 && uses.any(|&used| body.use_block(used) != block) {
            return Some("this function has had its share of new phis".into());
        }
        let mut inputs = body.phis(block).flat_map(|phi| body[phi].operands()).filter_map(|input| input.as_inst());
        if inputs.any(|input| body.block_of(input) == block) {
            return Some("its block starts a loop".into());
        }
        let is_copied = |&inst: &Inst| !(body.has_one_use(inst) && body[branch].operand(0) == inst.into());
        let cost: Cost = body
            .insts(block)
            .filter(|&inst| inst != branch)
            .filter(is_copied)
            .map(|inst| cx.costs.inst_cost(cx.module, body, inst))
            .sum();
        let limit = if cx.optimizes_for_size() {
            MAX_COST / 2
        } else if body[branch].op == Op::Switch {
            2 * MAX_COST
        } else {
            MAX_COST
        };
        (cost > limit).then(|| format!("copying its block would cost {cost}, and the limit is {limit}"))
    }

    fn thread_groups(&mut self, body: &mut Body, block: Block, groups: IndexMap<Block, Vec<Block>>) {
        let origin = body[body.terminator(block)].origin;
        if let Some(obstacle) = self.obstacle(body, block) {
            return self.cx.log.declined(origin, || format!("A path settles this branch, but {obstacle}."));
        }
        let mut copies = Vec::new();
        for (target, mut edges) in groups {
            edges.retain(|&from| can_redirect_from(body, from));
            // The last group keeps the original, whose branch is then decided.
            let is_last = edges.len() == body.predecessors(block).len();
            if !edges.is_empty() && !is_last && !self.headers.contains(target) && self.cx.log.fire(&THREAD, origin) {
                copies.push(thread(body, block, &edges, target));
                self.work.push_back(target);
            }
        }
        if !copies.is_empty() {
            self.search_budget = self.search_budget.saturating_sub(repair_uses(body, block, &copies));
            for (copy, _) in copies {
                self.tidy(body, copy);
            }
            self.work.push_front(block);
        }
    }

    fn tidy(&self, body: &mut Body, block: Block) {
        let insts: Vec<Inst> = body.insts(block).collect();
        for &inst in insts.iter().filter(|&&inst| !body[inst].op.is_call()).collect::<Vec<_>>() {
            if let Some(simpler) = self.cx.query(body).simplify_inst(inst) {
                body.replace_all_uses(inst, simpler);
            }
        }
        erase_dead(self.cx.module, body, insts);
    }

    /// A select that feeds the tested phi, with an arm that would settle the branch, becomes two edges.
    fn unfold_select(&mut self, body: &mut Body, block: Block) {
        let Some((phi, from, select)) = predict::select_to_unfold(self.cx.query(body), block) else { return };
        if self.obstacle(body, block).is_some() || !self.cx.log.fire(&UNFOLD, body[select].origin) {
            return;
        }
        let [mut condition, if_true, if_false] = [0, 1, 2].map(|index| body[select].operand(index));
        let side = body.add_block_after(from, body.derived_name(body[select].name, ".true"));
        body.erase(body.terminator(from));
        let mut builder = body.build_at(Position::End(from), select);
        // The select only passed poison on, but the branch after the phi may not be reached.
        if !self.cx.query(builder.body).is_never_undef_or_poison(condition) {
            condition = builder.unary(Op::Freeze, condition);
        }
        builder.branch(condition, side, block);
        body.build_at(Position::End(side), select).jump(block);
        crate::transform::cfg::copy_phi_edge(body, block, from, side);
        for index in 0..body[phi].blocks().len() {
            match body[phi].blocks()[index] {
                edge if edge == side => body.set_operand(phi, index, if_true),
                edge if edge == from => body.set_operand(phi, index, if_false),
                _ => {}
            }
        }
        body.erase(select);
        self.work.push_front(block);
    }
}

/// Gives `edges` their own copy of `block`, which jumps to `target`.
fn thread(body: &mut Body, block: Block, edges: &[Block], target: Block) -> (Block, Copier) {
    let copy = split_predecessors(body, block, edges, ".thread").expect("edges that can be redirected");
    let mut copier = Copier::new(".thread");
    copier.enter_from(body, block, copy);
    body.remove_phi_edge(block, copy);
    body.erase(body.terminator(copy));
    copier.copy_straight(body, block, copy);
    body.build_at(Position::End(copy), body.terminator(block)).jump(target);
    copier.add_phi_edge(body, target, block, copy);
    (copy, copier)
}

/// Returns how many blocks that searched.
fn repair_uses(body: &mut Body, block: Block, copies: &[(Block, Copier)]) -> usize {
    let mut searched = 0;
    let later_uses = |inst: Inst| {
        let uses = body.uses(inst).iter().copied().filter(|&used| body.use_block(used) != block);
        (inst, uses.collect::<Vec<Use>>())
    };
    for (inst, uses) in body.insts(block).map(later_uses).filter(|(_, uses)| !uses.is_empty()).collect::<Vec<_>>() {
        let mut updater = SsaUpdater::like(body, inst);
        updater.define(block, inst);
        copies.iter().for_each(|(copy, copier)| updater.define(*copy, copier.value(inst.into())));
        uses.into_iter().for_each(|used| updater.rewrite_use(body, used));
        searched += updater.blocks_searched();
    }
    searched
}
