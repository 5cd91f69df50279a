//! Nests the divergent branches that are not back edges. Expects loops with one exit.
//!
//! Of the blocks that a branch leads to, the earliest runs first, with all that only it leads to. Every other lane
//! waits at a hub after that region, which is then treated like the branch, until all lanes are bound for one block.

use passlens_ir::graph::{DomTree, LoopForest};
use passlens_ir::{Block, Body, HashMap, IdMap, IdSet, Order};

use super::hub::{Edge, route};
use super::loops::is_back_edge;

/// The rank of a block that ends the region, the loop or the function that a branch is in.
const LAST: usize = usize::MAX;

struct Nester<'a> {
    body: &'a mut Body,
    loops: &'a LoopForest,
    exit: Option<Block>,
    ranks: IdMap<Block, usize>,
}

pub fn nest(body: &mut Body, dominators: &DomTree, loops: &LoopForest, branches: &IdSet<Block>, exit: Option<Block>) {
    let mut nester = Nester { body, loops, exit, ranks: IdMap::with_default(LAST) };
    let order = dominators.reverse_postorder();
    for (rank, &block) in order.iter().enumerate() {
        let is_last = Some(block) == exit || nester.header_of_latch(block).is_some_and(|header| header != block);
        nester.ranks[block] = if is_last { LAST } else { rank };
    }
    for &block in order.iter().filter(|&&block| branches.contains(block)) {
        if nester.header_of_latch(block).is_none() {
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
        let (mut members, mut inside, mut next) = (vec![first], IdSet::from_iter([first]), 0);
        let mut missing: HashMap<Block, usize> = HashMap::default();
        while let Some(&block) = members.get(next) {
            next += 1;
            for &to in self.body.successors(block).iter().filter(|&&to| !is_back_edge(self.loops, block, to)) {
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
        let edges = members.iter().flat_map(|&from| self.body.successors(from).iter().map(move |&to| (from, to)));
        edges.filter(|&(_, to)| !inside.contains(to)).collect()
    }
}
