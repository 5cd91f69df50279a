//! Replaces phis by copies. Each phi gets a fresh register that every predecessor writes and the phi's block reads,
//! which is right even when phis feed one another; the coalescer then removes most of the copies.

use passlens_ir::{HashMap, IdSet, IdVec, Order};

use crate::inst;
use crate::mir::allocate::{recipes, repeat};
use crate::mir::analysis::{Cfg, Flow};
use crate::mir::{Block, BlockId, Form, Generic, Inst, MachineFunction, Properties, RegOperand, VReg};
use crate::pipeline::{Context, Outcome};

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    func.form = Form::Virtual;
    if func.layout.iter().all(|&block| func[block].phis().next().is_none()) {
        return Ok(false);
    }
    let exits = split_edges(func, cx);
    let recipes = recipes_for_exits(func, &exits);
    let mut undefined: IdSet<VReg> = IdSet::default();
    let placeholders = func.insts().filter(|inst| inst.has(Properties::META) && inst.is(Generic::ImplicitDef));
    placeholders.for_each(|inst| undefined.extend(inst.defined_vregs()));
    let mut outgoing: IdVec<BlockId, Vec<(Inst, BlockId)>> = IdVec::filled(func.blocks.len(), Vec::new());
    for block in func.layout.clone() {
        let start = func[block].body_start();
        if start == 0 {
            continue;
        }
        let (phis, mut top): (Vec<_>, Vec<_>) = func[block].insts.drain(..start).partition(Inst::is_phi);
        for phi in phis {
            let Some(result) = phi.operands[0].vreg() else { continue };
            let carrier = func.new_vreg(func.vregs[result]);
            top.push(Inst::copy(result, carrier, phi.origin));
            for (value, from) in phi.incoming() {
                let write = match value.vreg() {
                    Some(value) if undefined.contains(value) => inst!(phi.origin, Generic::ImplicitDef, carrier),
                    // A constant that is needed only after a loop is made there, not in every iteration.
                    Some(value)
                        if exits.contains(from)
                            && func.vregs[value] == func.vregs[carrier]
                            && let Some(recipe) = recipes.get(&value) =>
                    {
                        repeat(recipe, RegOperand::def(carrier))
                    }
                    _ => Inst::copy(carrier, value, phi.origin),
                };
                outgoing[from].push((write, block));
            }
        }
        func[block].insts.splice(..0, top);
    }
    for (block, copies) in func.blocks.ids().zip(outgoing).filter(|(_, copies)| !copies.is_empty()) {
        place_copies(func, block, copies);
    }
    Ok(true)
}

/// How to make the constants that phis take from `exits`.
fn recipes_for_exits(func: &MachineFunction, exits: &IdSet<BlockId>) -> HashMap<VReg, Inst> {
    if exits.is_empty() {
        return HashMap::default();
    }
    let recipes = recipes(func);
    let incoming = func.layout.iter().flat_map(|&block| func[block].phis()).flat_map(Inst::incoming);
    let values = incoming.filter(|&(_, from)| exits.contains(from)).filter_map(|(value, _)| value.vreg());
    values.filter_map(|value| Some((value, recipes[value]?.clone()))).collect()
}

/// Puts the copies for each successor just before control can leave for it.
fn place_copies(func: &mut MachineFunction, block: BlockId, copies: Vec<(Inst, BlockId)>) {
    let end = func[block].body_end();
    let call = func[block].unwinding_call().unwrap_or(end);
    let place = |(copy, to): (Inst, BlockId)| (if func[to].is_landing_pad() { call } else { end }, copy);
    let mut copies: Vec<_> = copies.into_iter().map(place).collect();
    copies.order_by_key(|&(position, _)| position);
    func[block].insert_all(&mut copies);
}

/// Gives copies a block of their own where the predecessor has other successors, which should not pay for them.
/// Returns those of the new blocks that are on the way out of a loop.
fn split_edges(func: &mut MachineFunction, cx: &Context) -> IdSet<BlockId> {
    let flow = Flow::of(func);
    let is_fork = |&from: &BlockId| flow.cfg.successors[from].len() > 1 && can_split(func, &flow.cfg, from);
    let can_split: IdSet<BlockId> = flow.order().iter().copied().filter(is_fork).collect();
    // The new blocks in front of each old one, and after each with where they lead.
    let mut before: IdVec<BlockId, Vec<BlockId>> = IdVec::filled(func.blocks.len(), Vec::new());
    let mut after: IdVec<BlockId, Vec<(BlockId, BlockId)>> = IdVec::filled(func.blocks.len(), Vec::new());
    let (mut stand_ins, mut exits): (IdVec<BlockId, BlockId>, _) = (func.blocks.ids().collect(), IdSet::default());
    for &to in flow.order() {
        if func[to].phis().next().is_none() || func[to].is_landing_pad() {
            continue;
        }
        let is_latch = |from: BlockId| flow.dominates(to, from);
        let has_one_latch = flow.cfg.predecessors[to].iter().filter(|&&from| is_latch(from)).count() == 1;
        for &from in &flow.cfg.predecessors[to] {
            let is_worthwhile = cx.options.optimizes() && !(has_one_latch && is_latch(from));
            // No copy can follow a terminator that computes a value, except in another block.
            let is_needed = func[from].terminators().iter().any(|inst| inst.defined_vregs().next().is_some());
            stand_ins[from] = from;
            if is_needed || (is_worthwhile && can_split.contains(from)) {
                let jump = cx.machine().jump(to, func[from].insts.last().map_or(func.origin, |inst| inst.origin));
                stand_ins[from] = func.blocks.push(Block { insts: vec![jump], ..Block::default() });
                before[to].push(stand_ins[from]);
                after[from].push((to, stand_ins[from]));
                exits.extend(flow.leaves_loop(from, to).then_some(stand_ins[from]));
            }
        }
        for operand in func[to].phis_mut().flat_map(|phi| &mut phi.operands) {
            operand.as_block().into_iter().for_each(|from| *operand = stand_ins[from].into());
        }
    }
    for from in after.ids() {
        let edges = &mut after[from];
        edges.order();
        if !edges.is_empty() {
            func.redirect(from, |to| edges.binary_search_by_key(&to, |edge| edge.0).map_or(to, |found| edges[found].1));
        }
    }
    let layout = std::mem::take(&mut func.layout);
    func.layout = layout.iter().flat_map(|&block| before[block].iter().copied().chain([block])).collect();
    exits
}

fn can_split(func: &MachineFunction, cfg: &Cfg, from: BlockId) -> bool {
    let is_plain = |inst: &Inst| inst.has(Properties::BRANCH) || inst.blocks().next().is_none();
    let ordinary = cfg.successors[from].iter().filter(|&&to| !func[to].is_landing_pad());
    ordinary.count() > 1 && func[from].terminators().iter().all(is_plain)
}
