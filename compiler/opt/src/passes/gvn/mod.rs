//! Global value numbering: removes computations and loads whose value is known on every path, or on all but one.

mod calls;
mod loads;
mod partial;

use passlens_ir::graph::reverse_postorder;
use passlens_ir::{Block, Body, HashMap, Inst, Op};

use crate::analysis::effects::{always_continues, may_read};
use crate::analysis::expression::Expression;
use crate::analysis::memory_ssa::{AddressIndex, Walker};
use crate::transform::cfg::{constant_target, merge_into_predecessor, mergeable_predecessor, replace_with_jump};
use crate::transform::dead::erase_unreachable_blocks;
use crate::transform::merge::replace_with_equal;
use crate::transform::redundancy::{self, Redundancy};
use crate::{Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "gvn",
    summary: "Removes repeated computations and loads",
    explanation: "Finds values that must be equal, also because a branch has compared them, and keeps the first. A \
                  load is replaced by what was stored or loaded before on each path that leads to it, with a phi where \
                  they meet. If just one path lacks the value, it is computed there, which can move it out of a loop.",
    run: Run::Function(run),
    rules: || {
        [redundancy::RULES, loads::RULES, calls::RULES, partial::RULES, &[EQUAL_PHIS, FOLD_BRANCH, MERGE]].concat()
    },
};

const EQUAL_PHIS: Rule = Rule::new("equal-phis", "two phis that receive the same values on every edge are equal");
const FOLD_BRANCH: Rule = Rule::new("fold-branch", "a branch that can only go one way is a jump");
const MERGE: Rule = Rule::new("merge-blocks", "a block that is only entered by one jump continues the jumping block");

const MAX_ROUNDS: usize = 4;

/// One walk over the function, during which the control flow stays as it is.
struct Numbering<'a> {
    values: Redundancy<'a>,
    memory: Walker<'a>,
    addresses: AddressIndex,
    /// The body's revision when the addresses were listed.
    listed_at: u64,
    calls: HashMap<Expression, Inst>,
    /// Edges that need a block of their own before a load can be put on them.
    edges_to_split: Vec<(Block, Block)>,
    /// A value has changed that an instruction already visited may use, around a loop.
    wants_another_round: bool,
}

fn run(body: &mut Body, cx: &mut PassContext) {
    merge_blocks(body, cx);
    for round in 1..=MAX_ROUNDS {
        let dominators = &*cx.analyses.dominators(body);
        let shape = body.cfg_revision();
        let memory = Walker::new(body, cx);
        let mut numbering = Numbering {
            values: Redundancy::new(body, dominators),
            addresses: AddressIndex::new(&memory, body),
            listed_at: body.revision(),
            memory,
            calls: HashMap::default(),
            edges_to_split: Vec::new(),
            wants_another_round: false,
        };
        dominators.preorder().iter().for_each(|&block| numbering.visit_block(body, cx, block));
        numbering.memory.ssa.verify(body);
        for (from, to) in numbering.edges_to_split.into_iter().filter(|_| round < MAX_ROUNDS) {
            if let Some(index) = body.successors(from).iter().position(|&successor| successor == to) {
                body.split_edge(body.terminator(from), index);
            }
        }
        fold_branches(body, cx);
        if body.cfg_revision() == shape && !numbering.wants_another_round {
            break;
        }
    }
}

fn merge_blocks(body: &mut Body, cx: &mut PassContext) {
    for block in reverse_postorder(body) {
        if mergeable_predecessor(body, block)
            .is_some_and(|from| cx.log.fire(&MERGE, body[body.terminator(from)].origin))
        {
            merge_into_predecessor(body, block);
        }
    }
}

fn fold_branches(body: &mut Body, cx: &mut PassContext) {
    let before = body.cfg_revision();
    for block in body.blocks().collect::<Vec<_>>() {
        let terminator = body.terminator(block);
        if let Some(target) = constant_target(body, terminator)
            && cx.log.fire(&FOLD_BRANCH, body[terminator].origin)
        {
            replace_with_jump(cx.module, body, terminator, target);
        }
    }
    if body.cfg_revision() != before {
        erase_unreachable_blocks(body);
        merge_blocks(body, cx);
    }
}

impl Numbering<'_> {
    fn visit_block(&mut self, body: &mut Body, cx: &mut PassContext, block: Block) {
        self.values.enter(body, cx, block);
        for (phi, first) in redundancy::equal_phis(body, block) {
            if cx.log.fire(&EQUAL_PHIS, body[phi].origin) {
                replace_with_equal(body, phi, first);
            }
        }
        // Whether the instruction runs whenever the block starts.
        let mut is_certain = true;
        for inst in body.insts(block).collect::<Vec<_>>() {
            if !body.contains(inst) {
                continue;
            }
            let feeds_back = body.users(inst).take(8).any(|user| self.is_behind(body, user, block));
            let continues = always_continues(cx.module, &body[inst]);
            if self.values.visit(body, cx, inst) {
                if self.memory.ssa.role(inst).is_some() && body.revision() != self.listed_at {
                    self.memory.look_again(inst);
                    self.addresses.enter(&self.memory, body, inst);
                }
                match body[inst].op {
                    Op::Load => self.visit_load(body, cx, inst, is_certain),
                    Op::Call if may_read(cx.module, &body[inst]) => self.visit_reading_call(body, cx, inst),
                    _ => _ = self.complete_expression(body, cx, inst, is_certain),
                }
            }
            is_certain &= continues;
            self.wants_another_round |= feeds_back && !body.contains(inst);
        }
        self.values.leave(body, cx, block);
    }

    fn is_behind(&self, body: &Body, user: Inst, block: Block) -> bool {
        body[user].op == Op::Phi && self.memory.ssa.dominators.dominates(body.block_of(user), block)
    }
}
