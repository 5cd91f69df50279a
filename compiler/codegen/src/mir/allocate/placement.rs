//! The sums behind region splitting: given what each block costs with the value in or out of its register at either
//! end, finds the boundaries at which it should be in.

use std::ops::Range;

use passlens_ir::{IdVec, define_id};

use crate::mir::BlockId;
use crate::mir::analysis::{Groups, Point, Span};

define_id! {
    /// A bundle of edges that the value crosses.
    pub struct Node;
}

/// Stands for every boundary that the value does not cross, and is never in a region.
pub const NOWHERE: Node = Node(0);

/// Disjoint sets of small numbers, each known by its least.
#[derive(Default)]
pub struct Partition(Vec<u32>);

impl Partition {
    pub fn reset(&mut self, count: usize) {
        self.0.clear();
        self.0.extend(0..count as u32);
    }

    #[inline]
    pub fn find(&mut self, mut member: u32) -> u32 {
        loop {
            let parent = self.0[member as usize];
            if parent == member {
                return member;
            }
            let grandparent = self.0[parent as usize];
            self.0[member as usize] = grandparent;
            member = grandparent;
        }
    }

    #[inline]
    pub fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a.max(b) as usize] = a.min(b);
    }
}

/// A block that the value is live in.
pub struct Visit {
    pub block: BlockId,
    pub whole: Span,
    pub frequency: f32,
    /// Through which the value comes and goes.
    pub entry: Node,
    pub exit: Node,
    pub uses: Range<usize>,
    /// Where the first of those ends and the last starts.
    pub reach: Option<(Point, Point)>,
    /// What it costs to fetch the value for its uses, and to put back what they wrote.
    pub load: f32,
    pub store: f32,
    /// The cost of a store that is needed only if the value has changed since it was last stored.
    pub write_back: f32,
}

/// The loads and stores in a block. The index is the sum of [`ENTERS`] and [`LEAVES`], as far as the value does those
/// in the register.
type Costs = [f32; 4];
const ENTERS: u8 = 2;
const LEAVES: u8 = 1;

impl Visit {
    #[inline]
    pub fn costs(&self, conflict: Option<Span>) -> Costs {
        let &Self { load, store, .. } = self;
        let reaches_first = self.reach.is_some_and(|(end, _)| conflict.is_none_or(|at| end <= at.start));
        let reaches_last = self.reach.is_some_and(|(_, start)| conflict.is_none_or(|at| start >= at.end));
        let write_back = if self.exit != NOWHERE || conflict.is_some() { self.write_back } else { 0.0 };
        let entering = write_back + if reaches_first { 0.0 } else { load };
        let leaving = if reaches_last { 0.0 } else { self.frequency + store };
        [load + store, load + leaving, entering + store, if conflict.is_some() { entering + leaving } else { 0.0 }]
    }
}

/// A visit as one of its ends sees it.
#[derive(Clone, Copy)]
struct Link {
    visit: u32,
    /// The other end, or [`NOWHERE`] if both are the same node.
    other: Node,
    /// What each adds to the index into [`Costs`] when it is inside.
    own_step: u8,
    other_step: u8,
}

pub struct Problem {
    pub visits: Vec<Visit>,
    /// The entry and the exit of each again, close together.
    ends: Vec<(Node, Node)>,
    /// The positions of those that have a use.
    with_uses: Vec<usize>,
    links: Groups<Node, Link>,
}

impl Problem {
    pub fn new(visits: Vec<Visit>, nodes: usize) -> Self {
        let mut links = Vec::with_capacity(2 * visits.len());
        for (visit, &Visit { entry, exit, .. }) in (0..).zip(&visits) {
            if entry == exit {
                links.push((entry, Link { visit, other: NOWHERE, own_step: ENTERS + LEAVES, other_step: 0 }));
            } else {
                links.push((entry, Link { visit, other: exit, own_step: ENTERS, other_step: LEAVES }));
                links.push((exit, Link { visit, other: entry, own_step: LEAVES, other_step: ENTERS }));
            }
        }
        let with_uses = (0..visits.len()).filter(|&position| visits[position].reach.is_some()).collect();
        let ends = visits.iter().map(|visit| (visit.entry, visit.exit)).collect();
        Self { visits, ends, with_uses, links: Groups::new(nodes, &links) }
    }

    pub fn node_count(&self) -> usize {
        self.links.ids().len()
    }
}

/// When something else has the register: from the first such point in a block to the last.
#[derive(Clone, Copy)]
pub struct Conflict(Span);

impl Conflict {
    pub const NONE: Self = Self(Span { start: Point::MAX, end: 0 });

    #[inline]
    pub fn include(&mut self, span: Span) {
        self.0 = Span { start: self.0.start.min(span.start), end: self.0.end.max(span.end) };
    }

    #[inline]
    pub fn span(self) -> Option<Span> {
        (self.0.end != 0).then_some(self.0)
    }
}

/// The choice of a register, as it looks from each visit, and the nodes that are in the region.
#[derive(Clone)]
pub struct Solution {
    pub conflicts: Vec<Conflict>,
    pub costs: Vec<Costs>,
    pub is_barred: IdVec<Node, bool>,
    pub is_inside: IdVec<Node, bool>,
}

/// Room for working on solutions.
#[derive(Default)]
pub struct Scratch {
    work: Vec<Node>,
    is_settled: Vec<bool>,
    parts: Partition,
    savings: Vec<(Node, f32)>,
    gains: Vec<f32>,
}

impl Solution {
    /// Becomes like `other`, a solution of the same problem, but for which nodes are inside.
    pub fn reset_to(&mut self, other: &Self) {
        self.conflicts.copy_from_slice(&other.conflicts);
        self.costs.copy_from_slice(&other.costs);
        self.is_barred.values_mut().zip(other.is_barred.values()).for_each(|(ours, &theirs)| *ours = theirs);
    }

    /// What the value costs if it has no register anywhere.
    pub fn cost_in_memory(&self) -> f32 {
        self.costs.iter().map(|costs| costs[0]).sum()
    }

    /// What would be saved if each block with a use had its own way, and the others cost nothing.
    pub fn most_gain(&self, problem: &Problem) -> f32 {
        let gain = |&position: &usize| {
            let visit = &problem.visits[position];
            let costs = &self.costs[position];
            let enters = usize::from(ENTERS * u8::from(!self.is_barred[visit.entry]));
            let leaves = usize::from(LEAVES * u8::from(!self.is_barred[visit.exit]));
            costs[0] - costs[0].min(costs[enters]).min(costs[leaves]).min(costs[enters + leaves])
        };
        problem.with_uses.iter().map(gain).sum()
    }

    /// Starts with every node inside that can be, and moves one at a time to its cheaper side. A tie goes outside,
    /// which shrinks the region to what it needs.
    pub fn relax(&mut self, problem: &Problem, Scratch { work, is_settled, .. }: &mut Scratch) {
        const MOST_ROUNDS: usize = 8;
        self.is_inside
            .values_mut()
            .zip(self.is_barred.values())
            .for_each(|(is_inside, is_barred)| *is_inside = !is_barred);
        work.clear();
        work.extend(self.is_inside.iter().filter(|&(_, &is_inside)| is_inside).map(|(node, _)| node));
        // A barred node is never looked at, and so never becomes settled.
        is_settled.clear();
        is_settled.resize(problem.node_count(), false);
        for _ in 0..MOST_ROUNDS * problem.node_count() {
            let Some(node) = work.pop() else { break };
            let links = &problem.links[node];
            let (mut outside, mut inside) = (0.0, 0.0);
            for link in links {
                let costs = &self.costs[link.visit as usize];
                let other = if self.is_inside[link.other] { link.other_step } else { 0 };
                outside += costs[usize::from(other) % costs.len()];
                inside += costs[usize::from(other + link.own_step) % costs.len()];
            }
            let is_better_inside = inside < outside * 0.999;
            if std::mem::replace(&mut self.is_inside[node], is_better_inside) != is_better_inside {
                for link in links {
                    if std::mem::take(&mut is_settled[link.other.0 as usize]) {
                        work.push(link.other);
                    }
                }
            }
            is_settled[node.0 as usize] = true;
        }
    }

    /// Drops the connected parts of the region that save nothing, and returns what the others save.
    pub fn keep_profitable(&mut self, problem: &Problem, Scratch { parts, savings, gains, .. }: &mut Scratch) -> f32 {
        if !self.is_inside.values().any(|&is_inside| is_inside) {
            return 0.0;
        }
        parts.reset(problem.node_count());
        savings.clear();
        for (&(entry, exit), costs) in problem.ends.iter().zip(&self.costs) {
            let (node, ends) = match (self.is_inside[entry], self.is_inside[exit]) {
                (false, false) => continue,
                (false, true) => (exit, LEAVES),
                (true, false) => (entry, ENTERS),
                (true, true) => {
                    parts.join(entry.0, exit.0);
                    (entry, ENTERS + LEAVES)
                }
            };
            let saving = costs[0] - costs[usize::from(ends)];
            if saving != 0.0 {
                savings.push((node, saving));
            }
        }
        gains.clear();
        gains.resize(problem.node_count(), 0.0);
        savings.iter().for_each(|&(node, saving)| gains[parts.find(node.0) as usize] += saving);
        for (node, is_inside) in (0..).zip(self.is_inside.values_mut()) {
            *is_inside = *is_inside && gains[parts.find(node) as usize] > 0.0;
        }
        gains.iter().filter(|&&gain| gain > 0.0).sum()
    }
}
