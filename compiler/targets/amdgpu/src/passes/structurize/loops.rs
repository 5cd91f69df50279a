//! Gives cycles one way in, and those in which lanes part one way round and out.

use passlens_ir::graph::{DomTree, LoopForest, LoopId, reverse_postorder};
use passlens_ir::{Block, Body, HashMap, IdMap, IdSet, Inst, Order};

use super::hub::{Edge, MANY, make_chain, route};

pub fn is_back_edge(loops: &LoopForest, from: Block, to: Block) -> bool {
    loops.is_header(to) && loops.innermost(to).is_some_and(|id| loops.contains(id, from))
}

/// Sends all edges to the entries of a cycle through a hub, which is then its only entry.
pub fn make_reducible(body: &mut Body) {
    let mut work = vec![reverse_postorder(body)];
    while let Some(blocks) = work.pop() {
        for mut cycle in cycles_among(body, &blocks) {
            let members: IdSet<Block> = cycle.iter().copied().collect();
            let is_entry = |&block: &Block| body.predecessors(block).iter().any(|&from| !members.contains(from));
            let entries: Vec<Block> = cycle.iter().copied().filter(is_entry).collect();
            if let [header] = entries[..] {
                cycle.retain(|&block| block != header);
            } else {
                let edges: Vec<Edge> =
                    entries.iter().flat_map(|&to| body.predecessors(to).iter().map(move |&from| (from, to))).collect();
                let hub = route(body, &edges, "irr.guard");
                make_chain(body, hub);
                // Every edge to an entry now comes from the hub, so the entries are on no cycle without it.
                let entries: IdSet<Block> = entries.into_iter().collect();
                cycle.retain(|&block| !entries.contains(block));
            }
            work.push(cycle);
        }
    }
}

/// The strongly connected sets of two or more of `blocks`, by Kosaraju's two searches.
fn cycles_among(body: &Body, blocks: &[Block]) -> Vec<Vec<Block>> {
    let all: IdSet<Block> = blocks.iter().copied().collect();
    let mut unseen = all.clone();
    let mut postorder = Vec::new();
    for &root in blocks {
        let mut stack = Vec::from_iter(unseen.remove(root).then(|| (root, body.successors(root).iter())));
        while let Some((block, rest)) = stack.last_mut() {
            if let Some(&next) = rest.find(|&&next| unseen.remove(next)) {
                stack.push((next, body.successors(next).iter()));
            } else {
                postorder.push(*block);
                stack.pop();
            }
        }
    }
    let mut unseen = all;
    let mut cycles = Vec::new();
    for root in postorder.into_iter().rev() {
        let mut members = Vec::from_iter(unseen.remove(root).then_some(root));
        let mut next = 0;
        while let Some(&block) = members.get(next) {
            members.extend(body.predecessors(block).iter().filter(|&&from| unseen.remove(from)));
            next += 1;
        }
        cycles.extend((members.len() > 1).then_some(members));
    }
    cycles
}

/// Outer loops come first: their new blocks lie outside the inner ones, whose lists of blocks so stay true.
pub fn give_one_exit(body: &mut Body, dominators: &DomTree, loops: &LoopForest, branches: &IdSet<Block>) {
    let mut outer_first: Vec<_> =
        loops.ids().filter(|&id| loops[id].blocks.iter().any(|&block| branches.contains(block))).collect();
    outer_first.order_by_key(|&id| loops[id].depth);
    for id in outer_first {
        let header = loops[id].header;
        let (repeating, entering): (Vec<Edge>, Vec<Edge>) = body
            .predecessors(header)
            .iter()
            .map(|&from| (from, header))
            .partition(|&(from, _)| loops.contains(id, from));
        let exits = loops.exit_edges(body, id);
        let latch = repeating[0].0;
        if repeating.len() > 1 || loops.innermost(latch) != Some(id) || exits.iter().any(|&(from, _)| from != latch) {
            if exits.len() > MANY {
                hand_over_by_phis(body, dominators, loops, id, &exits);
            }
            let hub = route(body, &[repeating, exits].concat(), "loop.flow");
            make_chain(body, hub);
        } else if branches.contains(latch) {
            if entering.len() > 1 || body.successors(entering[0].0).len() > 1 {
                route(body, &entering, "loop.enter");
            }
            if exits.iter().any(|&(_, to)| body.predecessors(to).len() > 1) {
                route(body, &exits, "loop.exit");
            }
        }
    }
}

/// Has the code behind each exit take the loop's values from phis, which the hub can then carry together. Otherwise
/// each value would need a phi there by itself, with an input for every exit.
fn hand_over_by_phis(body: &mut Body, dominators: &DomTree, loops: &LoopForest, id: LoopId, exits: &[Edge]) {
    let mut exit_before: IdMap<Block, Option<Edge>> = IdMap::default();
    for &(from, to) in exits.iter().filter(|&&(_, to)| body.predecessors(to).len() == 1) {
        dominators.subtree(to).iter().for_each(|&block| exit_before[block] = Some((from, to)));
    }
    // What the header computes is there at the hub anyway.
    let insts: Vec<Inst> = loops[id].blocks[1..].iter().flat_map(|&block| body.insts(block)).collect();
    for inst in insts {
        let mut phis: HashMap<Block, Inst> = HashMap::default();
        for used in body.uses(inst).to_vec() {
            let Some((from, to)) = exit_before[body.use_block(used)] else { continue };
            let ty = body[inst].ty;
            let new = || body.build_at(body.start_of(to), inst).phi(ty, &[(from, inst.into())]);
            let phi = *phis.entry(to).or_insert_with(new);
            body.set_operand(used.user, used.index as usize, phi);
        }
    }
}
