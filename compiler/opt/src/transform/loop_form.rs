//! The forms that loop passes work on, and the edits of a loop's edges that several of them make.

use std::rc::Rc;

use passlens_ir::graph::{LoopForest, LoopId};
use passlens_ir::{
    Block, Body, HashSet, IndexMap, Inst, MdNode, MdNodeData, Metadata, Op, Order, Symbol, Type, Use, Value,
};

use super::cfg::{change_to_unreachable, replace_with_jump, split_predecessors};
use super::ssa::SsaUpdater;
use crate::analysis::loop_shape::{loop_hints, loop_insts};
use crate::{PassContext, Rule};

const PREHEADER: Rule = Rule::new("add-preheader", "the edges into a loop may pass through one empty block");
const LATCH: Rule = Rule::new("merge-latches", "the edges back to a loop's header may pass through one empty block");
const EXIT: Rule = Rule::new("dedicate-exit", "the edges out of a loop may pass through an empty block of their own");

/// The rules of a pass that calls [`simplify_loops`].
pub fn with_form_rules(own: &[Rule]) -> Vec<Rule> {
    [own, &[PREHEADER, LATCH, EXIT]].concat()
}

/// Gives each loop a preheader, one latch and exits of its own, as far as its edges can be split.
pub fn simplify_loops(body: &mut Body, cx: &mut PassContext) -> Rc<LoopForest> {
    let loops = cx.analyses.loops(body);
    if loops.is_empty() || cx.analyses.simple_loops.get() == Some(body.cfg_revision()) {
        return loops;
    }
    let revision = body.cfg_revision();
    for id in loops.ids() {
        add_preheader_and_latch(body, cx, loops[id].header, &loops[id].latches);
    }
    let loops = cx.analyses.loops(body);
    for block in body.blocks().collect::<Vec<_>>() {
        dedicate_exit(body, cx, &loops, block);
    }
    cx.analyses.simple_loops.set(Some(revision));
    cx.analyses.loops(body)
}

fn add_preheader_and_latch(body: &mut Body, cx: &mut PassContext, header: Block, latches: &[Block]) {
    let is_latch: HashSet<Block> = latches.iter().copied().collect();
    let (back, entries): (Vec<Block>, Vec<Block>) =
        body.predecessors(header).iter().partition(|from| is_latch.contains(from));
    // Splitting a landing pad would make another block the header.
    if body.is_pad(header) {
        return;
    }
    if !matches!(entries[..], [only] if body[body.terminator(only)].as_jump().is_some()) {
        split(body, cx, &PREHEADER, header, &entries, ".preheader");
    }
    if back.len() > 1
        && let Some(latch) = split(body, cx, &LATCH, header, &back, ".backedge")
    {
        body.place_block(latch, latches.last().and_then(|&last| body.next_block(last)));
        for &old in latches {
            move_loop_metadata(body, old, latch);
        }
    }
}

fn dedicate_exit(body: &mut Body, cx: &mut PassContext, loops: &LoopForest, block: Block) {
    let mut homes = body.predecessors(block).iter().map(|&from| loops.innermost(from));
    if homes.next().is_none_or(|first| homes.all(|home| home == first)) {
        return;
    }
    let mut leaving: IndexMap<LoopId, Vec<Block>> = IndexMap::default();
    for &from in body.predecessors(block) {
        if let Some(id) = loops.innermost(from).filter(|&id| !loops.contains(id, block)) {
            leaving.entry(id).or_default().push(from);
        }
    }
    // The order of predecessors changes when IR is printed and read back, and that of the new blocks must not.
    let mut left: Vec<LoopId> = leaving.keys().copied().collect();
    left.order();
    let mut block = block;
    for edges in left.iter().map(|id| &leaving[id]) {
        // Splitting a landing pad moves its other edges too.
        if !body.successors(edges[0]).contains(&block) {
            block = *body.successors(edges[0]).last().expect("an unwind edge");
        }
        split(body, cx, &EXIT, block, edges, ".loopexit");
    }
}

fn split(
    body: &mut Body,
    cx: &mut PassContext,
    rule: &Rule,
    block: Block,
    edges: &[Block],
    suffix: &str,
) -> Option<Block> {
    let new = cx.log.allows(rule).then(|| split_predecessors(body, block, edges, suffix))??;
    cx.log.fired(rule, body[body.terminator(new)].origin);
    Some(new)
}

pub fn move_loop_metadata(body: &mut Body, old_latch: Block, new_latch: Block) {
    if let Some(node) = take_loop_metadata(body, old_latch) {
        body.inst_mut(body.terminator(new_latch)).metadata.set(Symbol::LOOP, node);
    }
}

pub fn take_loop_metadata(body: &mut Body, latch: Block) -> Option<MdNode> {
    let node = loop_hints(body, latch)?;
    body.inst_mut(body.terminator(latch)).metadata.remove(Symbol::LOOP);
    Some(node)
}

/// Gives the loop of `latch` the properties of `old`, with `added` in place of those that start with `dropped`.
pub fn set_loop_property(body: &mut Body, latch: Block, old: Option<MdNode>, dropped: &str, added: &str) {
    let added = MdNodeData::tuple([Metadata::String(body.ctx.symbol(added))]);
    replace_properties(body, latch, old, dropped, added);
}

/// The same for a property that holds a number.
pub fn set_loop_number(body: &mut Body, latch: Block, old: Option<MdNode>, name: &str, number: u64) {
    let number = Metadata::Const(body.ctx.int(Type::I32, number as i64));
    replace_properties(body, latch, old, name, MdNodeData::tuple([Metadata::String(body.ctx.symbol(name)), number]));
}

fn replace_properties(body: &mut Body, latch: Block, old: Option<MdNode>, dropped: &str, added: MdNodeData) {
    let ctx = &body.ctx;
    let name = |item: Metadata| ctx.node(item.as_node()?).item(0)?.as_text(ctx);
    let inherited = old.into_iter().flat_map(|old| ctx.node(old).items().skip(1));
    let kept = inherited.filter(|&item| !name(item).is_some_and(|name| name.starts_with(dropped.as_bytes())));
    let node = ctx.reserve_node();
    let added = ctx.new_node(added);
    let items = [Metadata::Node(node)].into_iter().chain(kept).chain([Metadata::Node(added)]);
    ctx.define_node(node, MdNodeData { distinct: true, ..MdNodeData::tuple(items) });
    body.inst_mut(body.terminator(latch)).metadata.set(Symbol::LOOP, node);
}

/// Removes an edge that is known never to be taken.
pub fn cut_back_edge(body: &mut Body, cx: &PassContext, latch: Block, header: Block) {
    take_loop_metadata(body, latch);
    let branch = body.terminator(latch);
    let index = body[branch].blocks().iter().position(|&to| to == header).expect("a back edge");
    match (body[branch].op, body[branch].blocks().len()) {
        (Op::Br, 2) => replace_with_jump(cx.module, body, branch, body[branch].blocks()[1 - index]),
        (Op::Br, _) => change_to_unreachable(body, branch),
        _ => {
            let middle = body.split_edge(branch, index);
            change_to_unreachable(body, body.terminator(middle));
        }
    }
}

/// The uses of `inst` that happen after the loop. A phi in an exit block uses its value inside.
pub fn uses_outside(body: &Body, loops: &LoopForest, id: LoopId, inst: Inst) -> Vec<Use> {
    body.uses(inst).iter().copied().filter(|&used| !loops.contains(id, body.use_block(used))).collect()
}

/// Makes the [`uses_outside`] go through phis in `exits`, the loop's dedicated exits.
pub fn close_value(body: &mut Body, loops: &LoopForest, id: LoopId, exits: &[Block], inst: Inst) {
    let uses = uses_outside(body, loops, id, inst);
    if uses.is_empty() || body[inst].ty == Type::TOKEN {
        return;
    }
    let add_phi = |body: &mut Body, exit: Block| {
        let incoming: Vec<(Block, Value)> = body.predecessors(exit).iter().map(|&from| (from, inst.into())).collect();
        let ty = body[inst].ty;
        let start = body.start_of(exit);
        let phi = body.build_at(start, inst).phi(ty, &incoming);
        body.inst_mut(phi).name = body.derived_name(body[inst].name, ".lcssa");
        phi
    };
    if let [exit] = *exits {
        let phi = add_phi(body, exit);
        return uses.into_iter().for_each(|used| body.set_operand(used.user, used.index as usize, phi));
    }
    // Walking back from the uses finds just the exits that the value is live in.
    let mut work: Vec<Block> = uses.iter().map(|&used| body.use_block(used)).collect();
    let mut seen = HashSet::default();
    let mut phis = IndexMap::default();
    let mut updater = SsaUpdater::like(body, inst);
    while let Some(block) = work.pop() {
        if !seen.insert(block) {
            continue;
        }
        if body.predecessors(block).first().is_some_and(|&from| loops.contains(id, from)) {
            phis.insert(block, add_phi(body, block));
            updater.define(block, phis[&block]);
        } else {
            work.extend(body.predecessors(block));
        }
    }
    for used in uses {
        match phis.get(&body.use_block(used)) {
            Some(&phi) => body.set_operand(used.user, used.index as usize, phi),
            None => updater.rewrite_use(body, used),
        }
    }
}

/// [`close_value`] for everything in the loop.
pub fn close_loop(body: &mut Body, loops: &LoopForest, id: LoopId, exits: &[Block]) {
    for inst in loop_insts(body, loops, id).collect::<Vec<_>>() {
        close_value(body, loops, id, exits, inst);
    }
}
