//! The dominator tree, by the iterative algorithm of Cooper, Harvey and Kennedy.

use super::{Graph, reverse_postorder};
use crate::{Block, Body, Id, IdMap, Inst, Op, Order, Use, Value};

const UNREACHABLE: u32 = u32::MAX;

/// Tables are indexed by a node's rank: its place in reverse postorder.
#[derive(Clone, Debug)]
pub struct DomTree<N = Block> {
    order: Vec<N>,
    rank: IdMap<N, u32>,
    parent: Vec<u32>,
    /// The nodes in preorder of the tree, where each subtree is one stretch.
    preorder: Vec<N>,
    start: Vec<u32>,
    size: Vec<u32>,
}

impl<N: Id> DomTree<N> {
    pub fn new(graph: &impl Graph<Node = N>) -> Self {
        let order = reverse_postorder(graph);
        let mut rank = IdMap::with_default(UNREACHABLE);
        (0..).zip(&order).for_each(|(index, &node)| rank[node] = index);
        let mut parent = vec![UNREACHABLE; order.len()];
        parent[0] = 0;
        let mut tree = Self { preorder: order.clone(), order, rank, parent, start: Vec::new(), size: Vec::new() };
        tree.improve(graph);
        tree.number();
        // The first round sees only forward edges. Those that go back to a dominator would change nothing.
        let closes_loop = |from, to| tree.rank[to] > tree.rank[from] || tree.dominates(to, from);
        if !tree.order.iter().all(|&from| graph.successors(from).iter().all(|&to| closes_loop(from, to))) {
            while tree.improve(graph) {}
            tree.number();
        }
        tree
    }

    /// One round of the iteration. Says whether it changed anything.
    fn improve(&mut self, graph: &impl Graph<Node = N>) -> bool {
        let mut known = Vec::new();
        let mut changed = false;
        for (index, &node) in self.order.iter().enumerate().skip(1) {
            if let &[only] = graph.predecessors(node) {
                changed |= std::mem::replace(&mut self.parent[index], self.rank[only]) != self.rank[only];
                continue;
            }
            known.clear();
            known.extend(graph.predecessors(node).iter().map(|&from| self.rank[from]));
            known.retain(|&from| from != UNREACHABLE && self.parent[from as usize] != UNREACHABLE);
            // Deepest first, so that a chain of tests that all share an exit is climbed once.
            known.order();
            let dominator = known.iter().rev().copied().reduce(|a, b| meet(&self.parent, a, b)).unwrap_or(0);
            changed |= std::mem::replace(&mut self.parent[index], dominator) != dominator;
        }
        changed
    }

    /// Lays the tree out in preorder.
    fn number(&mut self) {
        let count = self.order.len();
        (self.size, self.start) = (vec![1; count], vec![0; count]);
        for node in (1..count).rev() {
            self.size[self.parent[node] as usize] += self.size[node];
        }
        let mut free = vec![1; count];
        for node in 1..count {
            let parent = self.parent[node] as usize;
            self.start[node] = free[parent];
            free[parent] += self.size[node];
            free[node] = self.start[node] + 1;
            self.preorder[self.start[node] as usize] = self.order[node];
        }
    }

    pub fn reverse_postorder(&self) -> &[N] {
        &self.order
    }

    /// The reachable nodes, each followed at once by all that it dominates.
    pub fn preorder(&self) -> &[N] {
        &self.preorder
    }

    /// The node's place in reverse postorder, if it is reachable.
    pub fn rank(&self, node: N) -> Option<usize> {
        Some(self.rank[node]).filter(|&rank| rank != UNREACHABLE).map(|rank| rank as usize)
    }

    pub fn is_reachable(&self, node: N) -> bool {
        self.rank(node).is_some()
    }

    pub fn immediate_dominator(&self, node: N) -> Option<N> {
        self.rank(node).filter(|&rank| rank != 0).map(|rank| self.order[self.parent[rank] as usize])
    }

    /// The node and all that it dominates, in preorder.
    pub fn subtree(&self, node: N) -> &[N] {
        self.rank(node).map_or(&[], |rank| &self.preorder[self.start[rank] as usize..][..self.size[rank] as usize])
    }

    pub fn children(&self, node: N) -> impl Iterator<Item = N> {
        let mut rest = self.subtree(node).get(1..).unwrap_or_default();
        std::iter::from_fn(move || {
            let &child = rest.first()?;
            rest = &rest[self.subtree(child).len()..];
            Some(child)
        })
    }

    /// A node dominates itself, and everything dominates what is unreachable.
    pub fn dominates(&self, above: N, below: N) -> bool {
        let Some(below) = self.rank(below) else { return true };
        self.rank(above).is_some_and(|above| self.start[below].wrapping_sub(self.start[above]) < self.size[above])
    }

    /// Of two reachable nodes.
    pub fn common_dominator(&self, first: N, second: N) -> N {
        self.order[meet(&self.parent, self.rank[first], self.rank[second]) as usize]
    }
}

fn meet(parent: &[u32], mut a: u32, mut b: u32) -> u32 {
    while a != b {
        if a > b {
            a = parent[a as usize];
        } else {
            b = parent[b as usize];
        }
    }
    a
}

impl DomTree<Block> {
    /// Whether every path to `block` takes the edge, which must be the only one from `from` to `to`.
    pub fn edge_dominates(&self, body: &Body, from: Block, to: Block, block: Block) -> bool {
        self.dominates(to, block) && {
            let mut entries =
                body.predecessors(to).iter().filter(|&&other| other == from || !self.dominates(to, other));
            entries.next() == Some(&from) && entries.next().is_none()
        }
    }

    /// Whether `value` has always been computed when `inst` is about to run.
    pub fn is_available(&self, body: &Body, value: Value, inst: Inst) -> bool {
        let Value::Inst(def) = value else { return true };
        let (above, below) = (body.block_of(def), body.block_of(inst));
        match body[def].op {
            _ if !self.is_reachable(below) => true,
            Op::Invoke | Op::CallBr => above != below && self.result_reaches(body, def, below),
            _ if above == below => body.comes_before(def, inst),
            _ => self.dominates(above, below),
        }
    }

    /// Whether `value` may be the operand `used`. A phi uses its value on the incoming edge.
    pub fn dominates_use(&self, body: &Body, value: Value, used: Use) -> bool {
        if body[used.user].op != Op::Phi {
            return self.is_available(body, value, used.user);
        }
        let leaving = body.terminator(body.use_block(used));
        if value == leaving.into() {
            return body[leaving].op != Op::Invoke || body[leaving].blocks()[0] == body.block_of(used.user);
        }
        self.is_available(body, value, leaving)
    }

    fn result_reaches(&self, body: &Body, call: Inst, block: Block) -> bool {
        let from = body.block_of(call);
        match body[call].op {
            Op::Invoke => self.edge_dominates(body, from, body[call].blocks()[0], block),
            _ => self.dominates(from, block),
        }
    }
}
