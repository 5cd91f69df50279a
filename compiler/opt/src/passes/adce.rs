//! Aggressive dead code elimination: everything is dead until something with an effect needs it, branches too.

use passlens_ir::graph::{DomTree, Graph};
use passlens_ir::{Block, Body, Id, IdMap, IdSet, Inst, Op};

use crate::analysis::effects::is_removable;
use crate::transform::cfg::replace_with_jump;
use crate::transform::dead::erase_unreachable_blocks;
use crate::{Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "adce",
    summary: "Drops whatever no effect depends on",
    explanation: "It starts from the instructions that have effects, and marks what they need: their operands, and the \
                  branches that decide whether they run. Everything else goes, including values that only feed each \
                  other around a loop, and branches whose two sides do nothing.",
    run: Run::Function(run),
    rules: || vec![UNNEEDED],
};

const UNNEEDED: Rule = Rule::new("unneeded", "a value or a branch that no effect depends on makes no difference");

fn run(body: &mut Body, cx: &mut PassContext) {
    // Dead instructions use each other, so they go as one rewrite.
    if !cx.log.allows(&UNNEEDED) {
        return;
    }
    let order = cx.analyses.dominators(body);
    let reversed = Reversed::new(body);
    let post_dominators = DomTree::new(&reversed);
    let live = mark(body, cx, &order, &post_dominators);

    let dead = body.all_insts().filter(|&inst| !live.contains(inst) && body[inst].as_jump().is_none());
    let (branches, values): (Vec<Inst>, Vec<Inst>) = dead.partition(|&inst| body[inst].op.is_terminator());
    for &inst in values.iter().chain(&branches) {
        cx.log.fired(&UNNEEDED, body[inst].origin);
    }
    values.into_iter().for_each(|inst| body.erase(inst));
    for &branch in &branches {
        let nearest_to_exit = body[branch].blocks().iter().copied().min_by_key(|&block| post_dominators.rank(block));
        replace_with_jump(cx.module, body, branch, nearest_to_exit.expect("a branch has targets"));
    }
    if !branches.is_empty() {
        erase_unreachable_blocks(body);
    }
}

fn mark(body: &Body, cx: &PassContext, order: &DomTree, post_dominators: &DomTree) -> IdSet<Inst> {
    let mut deciders: IdMap<Block, Vec<Block>> = IdMap::default();
    let mut work = Vec::new();
    for block in body.blocks() {
        let (terminator, successors) = (body.terminator(block), body.successors(block));
        // A loop may never end, and that is an effect.
        let may_hang = |&next: &Block| order.rank(next) <= order.rank(block) || !post_dominators.is_reachable(next);
        if !matches!(body[terminator].op, Op::Br | Op::Switch)
            || successors.iter().any(may_hang)
            || !order.is_reachable(block)
        {
            work.push(terminator);
        }
        work.extend(body.insts(block).filter(|&inst| inst != terminator && !is_removable(cx.module, &body[inst])));
        let join = post_dominators.immediate_dominator(block);
        for &next in successors.iter().filter(|_| successors.len() > 1) {
            let mut dependent = Some(next);
            while let Some(node) = dependent.filter(|&node| Some(node) != join && deciders[node].last() != Some(&block))
            {
                deciders[node].push(block);
                dependent = post_dominators.immediate_dominator(node);
            }
        }
    }
    let mut live = IdSet::default();
    while let Some(inst) = work.pop() {
        if live.insert(inst) {
            let data = &body[inst];
            let sources = if data.op == Op::Phi { data.blocks() } else { &[] };
            let deciding = std::mem::take(&mut deciders[body.block_of(inst)]);
            work.extend(deciding.iter().chain(sources).map(|&block| body.terminator(block)));
            work.extend(data.operands().iter().filter_map(|operand| operand.as_inst()));
        }
    }
    live
}

/// The CFG backwards, from one extra node that stands for leaving the function.
struct Reversed<'a> {
    body: &'a Body,
    exit: [Block; 1],
    leaving: Vec<Block>,
}

impl<'a> Reversed<'a> {
    fn new(body: &'a Body) -> Self {
        let exit = Block::new(body.blocks().map(Id::index).max().unwrap_or(0) + 1);
        Self { body, exit: [exit], leaving: body.blocks().filter(|&block| body.successors(block).is_empty()).collect() }
    }
}

impl Graph for Reversed<'_> {
    type Node = Block;

    fn entry(&self) -> Block {
        self.exit[0]
    }

    fn successors(&self, block: Block) -> &[Block] {
        if block == self.entry() { &self.leaving } else { self.body.predecessors(block) }
    }

    fn predecessors(&self, block: Block) -> &[Block] {
        match block {
            _ if block == self.entry() => &[],
            _ if self.body.successors(block).is_empty() => &self.exit,
            _ => self.body.successors(block),
        }
    }
}
