//! Simplifies the control flow. Each rewrite looks at one block and its neighbours, and needs no dominator tree.

mod blocks;
mod branches;
mod chains;
mod common;
mod edit;
mod funclets;
mod outcomes;
mod speculate;
mod switches;
mod tables;
mod undefined;
mod unwind;

use std::collections::VecDeque;

use passlens_ir::graph::reverse_postorder;
use passlens_ir::{Block, Body, IdSet, Inst, Op};
use smallvec::SmallVec;

use crate::analysis::Query;
use crate::{Pass, PassContext, Permission, Rule, Run};

pub const PASS: Pass = Pass {
    name: "simplifycfg",
    summary: "Simplifies branches and blocks",
    explanation: "Removes blocks that cannot run, joins blocks that always follow each other, and replaces small \
                  branches by selects. Chains of comparisons become switches. Late in the pipeline it also turns \
                  switches into tables, and moves code that both sides of a branch share out of them.",
    run: Run::Function(run),
    rules: || {
        let shapes = [blocks::RULES, branches::RULES, speculate::RULES, common::RULES, undefined::RULES];
        let choices = [chains::RULES, switches::RULES, outcomes::RULES, tables::RULES, unwind::RULES, funclets::RULES];
        [&shapes[..], &choices].concat().concat()
    },
};

const MAX_ROUNDS: usize = 8;
/// How many edges a round may look at, for each instruction of the function.
const VISITS_PER_INST: usize = 64;
/// How many neighbours of a changed block are visited again at once. The others wait for the next round.
const MAX_NEIGHBOURS: usize = 8;

/// Changes the function and returns `Some`, or does neither.
type Rewrite = fn(&mut Simplifier, Block) -> Option<()>;

const ON_ANY_BLOCK: &[Rewrite] =
    &[blocks::remove_orphan, blocks::merge, blocks::simplify_phis, undefined::remove_fatal_edge, common::sink];
const ON_JUMP: &[Rewrite] = &[blocks::merge_successor, blocks::skip_empty, unwind::merge_landing_pads];
const ON_BRANCH: &[Rewrite] = &[
    branches::fold_constant,
    branches::fold_implied,
    chains::use_known_case,
    chains::absorb_comparisons,
    chains::condition_to_switch,
    branches::thread_known_condition,
    common::hoist,
    speculate::branch_to_selects,
    branches::fold_to_common_destination,
];
const ON_SWITCH: &[Rewrite] = &[
    branches::fold_constant,
    branches::fold_select,
    chains::use_known_case,
    switches::remove_needless_cases,
    switches::share_arms,
    chains::absorb_comparisons,
    chains::absorb_default_test,
    branches::thread_known_condition,
    common::hoist,
    switches::to_branch,
    outcomes::switch_to_selects,
    tables::switch_to_lookup,
];

fn rewrites_for(body: &Body, terminator: Inst) -> &'static [Rewrite] {
    match body[terminator].op {
        Op::Br if body[terminator].as_jump().is_some() => ON_JUMP,
        Op::Br => ON_BRANCH,
        Op::Switch => ON_SWITCH,
        Op::IndirectBr => &[branches::fold_constant, branches::fold_select, branches::prune_indirect_targets],
        Op::Invoke => &[unwind::drop_needless_unwind],
        Op::CleanupRet => &[funclets::skip_empty, funclets::join],
        Op::Unreachable => &[undefined::trim_before_unreachable, undefined::avoid_unreachable],
        _ => &[],
    }
}

struct Simplifier<'a, 'b> {
    body: &'a mut Body,
    cx: &'a mut PassContext<'b>,
    /// The targets of back edges, as of the start of the round.
    loop_headers: IdSet<Block>,
    queue: VecDeque<Block>,
    queued: IdSet<Block>,
    explained: IdSet<Inst>,
}

fn run(body: &mut Body, cx: &mut PassContext) {
    let (loop_headers, queue, queued, explained) = Default::default();
    let mut simplifier = Simplifier { body, cx, loop_headers, queue, queued, explained };
    for _ in 0..MAX_ROUNDS {
        undefined::cut_dead_ends(&mut simplifier);
        blocks::share_returns(&mut simplifier);
        simplifier.start_round();
        let before = simplifier.body.revision();
        simplifier.drain_queue();
        if simplifier.body.revision() == before {
            break;
        }
    }
}

impl Simplifier<'_, '_> {
    fn start_round(&mut self) {
        let order = reverse_postorder(self.body);
        let mut seen = IdSet::default();
        self.loop_headers.clear();
        for &block in &order {
            seen.insert(block);
            self.loop_headers.extend(self.body.successors(block).iter().copied().filter(|&to| seen.contains(to)));
        }
        blocks::remove_unreachable(self, &seen);
        (self.queue, self.queued) = (order.into(), seen);
    }

    fn drain_queue(&mut self) {
        let mut budget = VISITS_PER_INST * self.body.size();
        while let Some(block) = self.queue.pop_front() {
            while self.body.contains_block(block) {
                let (from, to) = (self.body.predecessors(block), self.body.successors(block));
                let Some(left) = budget.checked_sub(1 + from.len() + to.len()) else { return };
                budget = left;
                let neighbours = self.neighbours(block);
                let mut rewrites = ON_ANY_BLOCK.iter().chain(rewrites_for(self.body, self.body.terminator(block)));
                if !rewrites.any(|rewrite| rewrite(self, block).is_some()) {
                    break;
                }
                neighbours.into_iter().chain(self.neighbours(block)).for_each(|near| self.revisit(near));
            }
            self.queued.remove(block);
        }
    }

    fn neighbours(&self, block: Block) -> SmallVec<[Block; 2 * MAX_NEIGHBOURS]> {
        let mut neighbours = SmallVec::new();
        for side in [self.body.predecessors(block), self.body.successors(block)] {
            side.iter().take(MAX_NEIGHBOURS).for_each(|&near| neighbours.push(near));
        }
        neighbours
    }

    fn revisit(&mut self, block: Block) {
        if self.queued.insert(block) {
            self.queue.push_back(block);
        }
    }

    fn query(&self) -> Query<'_> {
        self.cx.query(self.body)
    }

    fn fire(&mut self, rule: &Rule, inst: Inst) -> Option<()> {
        self.cx.log.fire(rule, self.body[inst].origin).then_some(())
    }

    /// Logs a refusal, once for each instruction however often it is visited.
    fn require(&mut self, permission: Permission, inst: Inst) -> Option<()> {
        if let Err(reason) = permission
            && self.explained.insert(inst)
        {
            self.cx.log.declined(self.body[inst].origin, || reason.into());
        }
        permission.ok()
    }
}
