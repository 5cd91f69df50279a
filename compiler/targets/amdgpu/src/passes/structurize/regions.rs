//! Nests the divergent branches that are not back edges. Expects loops with one exit.
//!
//! Of the blocks that a branch leads to, the earliest runs first, with all that only it leads to. Every other lane
//! waits at a hub after that region, which is then treated like the branch, until all lanes are bound for one block.

use passlens_ir::graph::{DomTree, LoopForest};
use passlens_ir::{Block, Body, HashMap, IdMap, IdSet, Op, Order};

use super::hub::{Edge, MANY, route};
use super::loops::is_back_edge;

/// The rank of a block that ends the region, the loop or the function that a branch is in.
const LAST: usize = usize::MAX;

struct Nester<'a> {
    body: &'a mut Body,
    loops: &'a LoopForest,
    exit: Option<Block>,
    ranks: IdMap<Block, usize>,
    /// Gone once the nesting has come as far as their block.
    shortcuts: IdMap<Block, Option<WayOut>>,
}

/// A block, and the position of one of its successors.
#[derive(Clone, Copy, Default)]
struct WayOut(u32, u32);

/// For each block that dominates a large region with one way out, that way.
fn find_shortcuts(body: &Body, dominators: &DomTree, exit: Option<Block>) -> IdMap<Block, Option<WayOut>> {
    /// Counts for a way that no shortcut may take or pass.
    const BARRED: i64 = 2;
    // An edge is added where it starts, and taken away again at the lowest block that dominates both its ends.
    let mut sums: IdMap<Block, (i64, WayOut)> = IdMap::default();
    let add =
        |sum: &mut (i64, WayOut), count, way: WayOut| *sum = (sum.0 + count, WayOut(sum.1.0 ^ way.0, sum.1.1 ^ way.1));
    let mut shortcuts = IdMap::default();
    for &from in dominators.reverse_postorder().iter().rev() {
        for (position, &to) in (0..).zip(body.successors(from)) {
            let goes_back = dominators.dominates(to, from);
            let count = if goes_back || body[body.terminator(from)].op != Op::Br { BARRED } else { 1 };
            let above = if goes_back { to } else { dominators.immediate_dominator(to).unwrap_or(from) };
            add(&mut sums[from], count, WayOut(from.0, position));
            add(&mut sums[above], -count, WayOut(from.0, position));
        }
        if Some(from) == exit {
            sums[from].0 += BARRED;
        }
        let (count, way) = sums[from];
        if count == 1 && dominators.subtree(from).len() > 2 * MANY {
            shortcuts[from] = Some(way);
        }
        if let Some(above) = dominators.immediate_dominator(from) {
            add(&mut sums[above], count, way);
        }
    }
    shortcuts
}

pub fn nest(body: &mut Body, dominators: &DomTree, loops: &LoopForest, branches: &IdSet<Block>, exit: Option<Block>) {
    let shortcuts = find_shortcuts(body, dominators, exit);
    let mut nester = Nester { body, loops, exit, ranks: IdMap::with_default(LAST), shortcuts };
    let order = dominators.reverse_postorder();
    for (rank, &block) in order.iter().enumerate() {
        let is_last = Some(block) == exit || nester.header_of_latch(block).is_some_and(|header| header != block);
        nester.ranks[block] = if is_last { LAST } else { rank };
    }
    for &block in order {
        nester.shortcuts[block] = None;
        if branches.contains(block) && nester.header_of_latch(block).is_none() {
            nester.nest_branch(block);
        }
    }
}

impl Nester<'_> {
    fn header_of_latch(&self, block: Block) -> Option<Block> {
        self.body.successors(block).iter().copied().find(|&to| is_back_edge(self.loops, block, to))
    }

    fn entries(&self, block: Block) -> impl Iterator<Item = Block> {
        self.body.predecessors(block).iter().copied().filter(move |&from| !is_back_edge(self.loops, from, block))
    }

    fn nest_branch(&mut self, mut block: Block) {
        while self.body.successors(block).len() > 1 {
            let mut targets = self.body.successors(block).to_vec();
            targets.order_by_key(|&target| self.ranks[target]);
            let first = targets[0];
            let mut edges: Vec<Edge> = targets.iter().map(|&to| (block, to)).collect();
            if self.entries(first).any(|from| from != block) {
                // Other ways into the region go through its branch too.
                edges.extend(self.entries(first).filter(|&from| from != block).map(|from| (from, first)));
                block = route(self.body, &edges, "Flow");
                self.ranks[block] = self.ranks[first];
                continue;
            }
            edges.remove(0);
            edges.extend(self.ways_out(first));
            edges.order_by_key(|&(_, to)| self.ranks[to]);
            let meeting = edges[0].1;
            if edges.iter().all(|&(_, to)| to == meeting) && self.body.predecessors(meeting).len() == edges.len() {
                self.ranks[meeting] = LAST;
                return;
            }
            block = route(self.body, &edges, "Flow");
        }
    }

    /// The edges that leave the region of all that only `first` leads to.
    fn ways_out(&self, first: Block) -> Vec<Edge> {
        let mut members = vec![first];
        let mut inside = IdSet::from_iter([first]);
        let mut edges = Vec::new();
        let mut missing: HashMap<Block, usize> = HashMap::default();
        let mut next = 0;
        while let Some(&member) = members.get(next) {
            next += 1;
            let (block, successors) = match self.shortcuts[member] {
                Some(WayOut(last, position)) => {
                    (Block(last), &self.body.successors(Block(last))[position as usize..][..1])
                }
                None => (member, self.body.successors(member)),
            };
            edges.extend(successors.iter().map(|&to| (block, to)));
            for &to in successors.iter().filter(|&&to| !is_back_edge(self.loops, block, to)) {
                let missing = missing.entry(to).or_insert_with(|| self.entries(to).count());
                *missing -= 1;
                // If the other lanes never come, the region would still be no place to go round or to end in.
                let ends_more = Some(to) == self.exit
                    || self.header_of_latch(to).is_some_and(|header| header != to && !inside.contains(header));
                if *missing == 0 && !ends_more {
                    inside.insert(to);
                    members.push(to);
                }
            }
        }
        edges.retain(|&(_, to)| !inside.contains(to));
        edges
    }
}
