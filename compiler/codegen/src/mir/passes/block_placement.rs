//! Orders the blocks so that the edges which run most need no jump. Blocks are linked into chains, hottest edge
//! first; the chains keep the order of the source, with each loop in one stretch and cold code last.

use passlens_ir::{IdSet, IdVec, Order};
use smallvec::SmallVec;

use super::branch_folding::only_exit;
use crate::mir::analysis::{Flow, Frequencies};
use crate::mir::{BlockId, Inst, MachineFunction};
use crate::pipeline::{Context, Outcome};

/// Falling through saves a whole instruction in place of a jump, and only a taken branch in place of a condition.
const JUMP_WEIGHT: f32 = 1.9;
/// Decides between edges that are about as hot.
const SOURCE_ORDER_WEIGHT: f32 = 1.05;
/// A loop is aligned if it turns at least this often for each call of the function.
const HOT_LOOP: f32 = 4.0;

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    if func.layout.len() == 1 {
        return Ok(false);
    }
    let flow = Flow::of(func);
    let frequencies = flow.frequencies(func);
    let order = source_order(func, &flow);
    let mut chains = Chains {
        next: IdVec::filled(func.blocks.len(), None),
        previous: IdVec::filled(func.blocks.len(), None),
        other_end: func.blocks.ids().collect(),
    };
    weighted_edges(func, &flow, &frequencies, &order).into_iter().for_each(|(_, from, to)| chains.link(from, to));
    let mut layout = Vec::with_capacity(order.len());
    let mut placed = IdSet::default();
    let is_late = |block: BlockId| frequencies.cold.contains(block) && block != func.entry();
    for &block in order.iter().filter(|&&block| !is_late(block)).chain(&order) {
        if !placed.contains(block) {
            let head = std::iter::successors(Some(block), |&block| chains.previous[block]).last();
            layout
                .extend(std::iter::successors(head, |&block| chains.next[block]).filter(|&block| placed.insert(block)));
        }
    }
    let mut changed = std::mem::replace(&mut func.layout, layout) != func.layout;
    frequencies.cold.iter().for_each(|block| changed |= !std::mem::replace(&mut func[block].is_cold, true));
    let align_log2 = if cx.optimizes_for_size() { 0 } else { cx.machine().loop_align_log2() };
    Ok(align_loops(func, &flow, &frequencies, align_log2) | changed)
}

struct Chains {
    next: IdVec<BlockId, Option<BlockId>>,
    previous: IdVec<BlockId, Option<BlockId>>,
    /// Right only for the ends of a chain.
    other_end: IdVec<BlockId, BlockId>,
}

impl Chains {
    fn link(&mut self, from: BlockId, to: BlockId) {
        let (head, tail) = (self.other_end[from], self.other_end[to]);
        if self.next[from].is_none() && self.previous[to].is_none() && head != to {
            (self.next[from], self.previous[to]) = (Some(to), Some(from));
            self.other_end[head] = tail;
            self.other_end[tail] = head;
        }
    }
}

/// A reverse postorder that keeps to the present layout where it can, and finishes a loop before what follows it.
fn source_order(func: &MachineFunction, flow: &Flow) -> Vec<BlockId> {
    let mut positions = IdVec::filled(func.blocks.len(), 0);
    func.layout.iter().enumerate().for_each(|(position, &block)| positions[block] = position);
    let pending = |block: BlockId| {
        let mut successors = SmallVec::<[BlockId; 2]>::from_slice(&flow.cfg.successors[block]);
        successors.order_by_key(|&to| (flow.leaves_loop(block, to), positions[to]));
        (block, successors)
    };
    let mut order = Vec::new();
    let mut seen = IdSet::from_iter([func.entry()]);
    let mut stack = vec![pending(func.entry())];
    while let Some((block, successors)) = stack.last_mut() {
        match successors.pop() {
            Some(to) if seen.insert(to) => stack.push(pending(to)),
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order.extend(func.layout.iter().filter(|&&block| !seen.contains(block)));
    order
}

/// The edges that could fall through, the most valuable first.
fn weighted_edges(
    func: &MachineFunction,
    flow: &Flow,
    frequencies: &Frequencies,
    order: &[BlockId],
) -> Vec<(f32, BlockId, BlockId)> {
    let mut edges = Vec::new();
    for (position, &from) in order.iter().enumerate() {
        let is_jump = func[from].terminators().len() == 1;
        for to in func[from].terminators().iter().rev().take(2).filter_map(Inst::branch_target) {
            // A loop is turned round only if that puts its test at the bottom, in place of a jump.
            let tests_exit = || flow.cfg.successors[to].iter().any(|&after| flow.leaves_loop(to, after));
            let is_allowed = !flow.dominates(to, from) || (only_exit(&func[from]).is_some() && tests_exit());
            if is_allowed && frequencies.cold.contains(from) == frequencies.cold.contains(to) {
                let bonuses = [(is_jump, JUMP_WEIGHT), (order.get(position + 1) == Some(&to), SOURCE_ORDER_WEIGHT)];
                let bonus: f32 = bonuses.iter().filter(|(applies, _)| *applies).map(|(_, weight)| weight).product();
                edges.push((frequencies.edge(&flow.cfg, from, to) * bonus, from, to));
            }
        }
    }
    edges.order_by(|a, b| b.0.total_cmp(&a.0));
    edges
}

/// Aligns the top of each hot loop that has no other loop in it.
fn align_loops(func: &mut MachineFunction, flow: &Flow, frequencies: &Frequencies, align_log2: u8) -> bool {
    let mut done = IdSet::default();
    let mut changed = false;
    for &block in func.layout.iter().filter(|_| align_log2 != 0) {
        let is_top =
            flow.loops.innermost(block).is_some_and(|id| flow.loops[id].children.is_empty() && done.insert(id));
        if is_top && frequencies.blocks[block] >= HOT_LOOP {
            func.blocks[block].align_log2 = align_log2;
            changed = true;
        }
    }
    changed
}
