//! Region splitting: finds the part of the control-flow graph in which a value can keep one register, so that loads
//! and stores land on the coldest way in and out.
//!
//! Edges that share an end form a *bundle*, and a value is either in the register on all of a bundle's edges or on
//! none. That is why every load and store can go inside a block.

use std::ops::Range;

use passlens_ir::{HashMap, IdVec};
use smallvec::SmallVec;

use super::pieces::{Allocator, Extent, Use};
use super::split::Leftover;
use crate::mir::analysis::{Cfg, Point, Span, Spans, index_at};
use crate::mir::{BlockId, PhysReg};

/// Beyond this many registers, a class is large enough for the rest to look the same.
const MOST_CANDIDATES: usize = 32;

/// Disjoint sets of small numbers.
struct Partition(Vec<u32>);

impl Partition {
    fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] as usize != member {
            self.0[member] = self.0[self.0[member] as usize];
            member = self.0[member] as usize;
        }
        member
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a.max(b)] = a.min(b) as u32;
    }
}

/// The bundles at the start and at the end of each block.
pub struct Bundles(IdVec<BlockId, [usize; 2]>);

impl Bundles {
    fn new(cfg: &Cfg) -> Self {
        let side = |block: BlockId, end: usize| 2 * block.0 as usize + end;
        let mut sides = Partition::new(2 * cfg.successors.len());
        for (from, successors) in cfg.successors.iter() {
            successors.iter().for_each(|&to| sides.join(side(from, 1), side(to, 0)));
        }
        Self(cfg.successors.ids().map(|block| [0, 1].map(|end| sides.find(side(block, end)))).collect())
    }
}

/// Node 0 stands for every boundary that the value does not cross, and is never in a region.
const NOWHERE: usize = 0;

/// A block that the value is live in.
struct Visit {
    block: BlockId,
    whole: Span,
    frequency: f32,
    /// The nodes for the bundles through which the value comes and goes.
    entry: usize,
    exit: usize,
    /// Into `Problem::uses`.
    uses: Range<usize>,
}

struct Problem {
    visits: Vec<Visit>,
    uses: Vec<Use>,
    /// For each node, the visits that touch it.
    neighbours: Vec<SmallVec<[usize; 4]>>,
    /// The cost of a store, and of one that is needed only if the value has changed since it was last stored.
    store: f32,
    write_back: f32,
}

/// The choice of a register, as it looks from each visit, and the nodes that are in the region.
#[derive(Clone)]
struct Solution {
    conflicts: Vec<Option<Span>>,
    /// By whether the entry and the exit are in the region.
    costs: Vec<[[f32; 2]; 2]>,
    is_barred: Vec<bool>,
    is_inside: Vec<bool>,
}

impl Allocator<'_> {
    /// Takes the most profitable region out of `rest`, if there is one. It may itself be split `splits` more times.
    pub fn split_off_region(&mut self, rest: &mut Leftover, splits: u8) -> bool {
        let Some(problem) = self.pose(rest) else { return false };
        let unhindered = self.unhindered(&problem, rest);
        // No register can save more than all that the value costs in memory.
        let most: f32 = unhindered.costs.iter().map(|costs| costs[0][0]).sum();
        let mut best: Option<(f32, PhysReg, Solution)> = None;
        let registers = self.values[rest.vreg].class.registers().filter(|&reg| !self.reserved.overlaps(reg));
        for reg in registers.take(MOST_CANDIDATES) {
            let save = if self.untouched.overlaps(reg) { 2.0 } else { 0.0 };
            if most - save <= best.as_ref().map_or(0.0, |best| best.0 * 1.001) {
                continue;
            }
            let mut solution = unhindered.clone();
            self.add_conflicts(&mut solution, &problem, rest, reg);
            if solution.most_gain(&problem) - save <= best.as_ref().map_or(0.0, |best| best.0) {
                continue;
            }
            solution.relax(&problem);
            let gain = solution.keep_profitable(&problem) - save;
            if gain > best.as_ref().map_or(0.0, |best| best.0 * 1.001) {
                best = Some((gain, reg, solution));
            }
        }
        // The registers may all be held by lighter values. A piece for the hottest loop alone can evict one of them.
        let (reg, solution) = match (best, self.hottest_loop(&problem, rest, unhindered)) {
            (best, Some((gain, solution))) if gain > 2.0 * best.as_ref().map_or(0.0, |best| best.0) => (None, solution),
            (Some((_, reg, solution)), _) => (Some(reg), solution),
            (None, _) => return false,
        };
        let spans = self.region_spans(&problem, &solution, rest);
        let is_inside = |&position: &u32| spans.contains(self.values[rest.vreg].uses[position as usize].span.end - 1);
        let (inside, outside): (Vec<_>, _) = rest.uses.iter().copied().partition(is_inside);
        (rest.uses, rest.spans) = (outside, rest.spans.without(&spans));
        let piece = self.add_piece(rest.vreg, spans, inside.into(), Extent::Global(splits.min(2)));
        self.pieces[piece].evictions = rest.evictions / 2;
        match reg {
            Some(reg) => self.assign(piece, reg),
            None => self.enqueue(piece),
        }
        true
    }

    fn pose(&mut self, rest: &Leftover) -> Option<Problem> {
        let value = &self.values[rest.vreg];
        let uses: Vec<Use> = rest.uses.iter().map(|&position| value.uses[position as usize]).collect();
        if uses.is_empty() || self.region_budget == 0 {
            return None;
        }
        let (store, write_back) = match value.uses.iter().filter(|used| used.writes).count() {
            _ if value.recipe.is_some() => (0.0, 0.0),
            0 | 1 => (1.0, 0.05),
            _ => (1.0, 0.7),
        };
        let mut problem = Problem { visits: Vec::new(), uses, neighbours: vec![SmallVec::new()], store, write_back };
        let bundles = self.bundles.get_or_insert_with(|| Bundles::new(&self.flow.cfg));
        let mut nodes = HashMap::default();
        let mut point = 0;
        while let Some(span) = rest.spans.within(Span { start: point, end: Point::MAX }).next() {
            let block = self.numbering.block(index_at(span.start));
            let whole = self.numbering.span(block);
            let [entry, exit] = [(0, whole.start), (1, whole.end - 1)].map(|(side, point)| {
                if !rest.spans.contains(point) {
                    return NOWHERE;
                }
                let count = nodes.len();
                let node = *nodes.entry(bundles.0[block][side]).or_insert(count + 1);
                problem.neighbours.resize(nodes.len() + 1, SmallVec::new());
                if problem.neighbours[node].last() != Some(&problem.visits.len()) {
                    problem.neighbours[node].push(problem.visits.len());
                }
                node
            });
            let first_from = |point| problem.uses.partition_point(|used| used.span.start < point);
            let uses = first_from(whole.start)..first_from(whole.end);
            problem.visits.push(Visit { block, whole, frequency: self.frequencies[block], entry, exit, uses });
            point = whole.end;
        }
        let work = problem.visits.len() * (value.class.starts.count() as usize).min(MOST_CANDIDATES);
        self.region_budget = self.region_budget.saturating_sub(work);
        Some(problem)
    }

    /// The costs of keeping the value in a register that nothing else wants, with every node inside that can be.
    fn unhindered(&self, problem: &Problem, rest: &Leftover) -> Solution {
        let mut is_barred = vec![false; problem.neighbours.len()];
        is_barred[NOWHERE] = true;
        for visit in &problem.visits {
            // The unwinder leaves a block at its call, past whatever is loaded at the end.
            is_barred[visit.entry] |= self.func[visit.block].is_landing_pad();
            let last = rest.spans.within(visit.whole).next_back();
            is_barred[visit.exit] |= last.is_some_and(|last| last.start > self.load_points[visit.block]);
        }
        Solution {
            conflicts: vec![None; problem.visits.len()],
            costs: problem.visits.iter().map(|visit| problem.costs(visit, None)).collect(),
            is_inside: is_barred.iter().map(|is_barred| !is_barred).collect(),
            is_barred,
        }
    }

    /// Turns an unhindered solution into the one for `reg`.
    fn add_conflicts(&self, solution: &mut Solution, problem: &Problem, rest: &Leftover, reg: PhysReg) {
        let (visits, mut next) = (&problem.visits, 0);
        self.occupancy.for_each_conflict(reg, &rest.spans, |span| {
            if span.start < visits[next].whole.start {
                next = 0;
            }
            while visits[next].whole.end <= span.start {
                next += 1;
            }
            let touched = visits[next..].iter().take_while(|visit| visit.whole.start < span.end);
            for (visit, conflict) in touched.zip(&mut solution.conflicts[next..]) {
                let part = span.clipped(visit.whole);
                *conflict =
                    Some(conflict.map_or(part, |known| Span {
                        start: known.start.min(part.start),
                        end: known.end.max(part.end),
                    }));
            }
        });
        for ((visit, &conflict), costs) in visits.iter().zip(&solution.conflicts).zip(&mut solution.costs) {
            let Some(Span { start, end }) = conflict else { continue };
            solution.is_barred[visit.entry] |= start == visit.whole.start;
            solution.is_barred[visit.exit] |= end > self.load_points[visit.block];
            *costs = problem.costs(visit, conflict);
        }
        solution
            .is_inside
            .iter_mut()
            .zip(&solution.is_barred)
            .for_each(|(is_inside, is_barred)| *is_inside = !is_barred);
    }

    /// The region that is the innermost loop around the hottest use, if that is much less than all of `rest`.
    fn hottest_loop(&self, problem: &Problem, rest: &Leftover, mut solution: Solution) -> Option<(f32, Solution)> {
        let hottest = problem.uses.iter().max_by(|a, b| self.frequency(a).total_cmp(&self.frequency(b)))?;
        let id = self.flow.loops.innermost(self.numbering.block(hottest.index))?;
        solution.is_inside.fill(false);
        let mut size = 0;
        for visit in problem.visits.iter().filter(|visit| self.flow.loops.contains(id, visit.block)) {
            solution.is_inside[visit.entry] = !solution.is_barred[visit.entry];
            size += rest.spans.within(visit.whole).map(|span| span.end - span.start).sum::<u32>();
        }
        (size < rest.spans.size() / 4 * 3).then(|| (solution.keep_profitable(problem), solution))
    }

    fn region_spans(&self, problem: &Problem, solution: &Solution, rest: &Leftover) -> Spans {
        let mut spans = Spans::default();
        for (visit, &conflict) in problem.visits.iter().zip(&solution.conflicts) {
            let (whole, uses) = (visit.whole, &problem.uses[visit.uses.clone()]);
            let (enters, leaves) = (solution.is_inside[visit.entry], solution.is_inside[visit.exit]);
            let mut cover = |start, end| rest.spans.within(Span { start, end }).for_each(|span| spans.insert(span));
            if enters && leaves && conflict.is_none() {
                cover(whole.start, whole.end);
                continue;
            }
            if enters {
                let served =
                    uses.iter().take_while(|used| conflict.is_none_or(|conflict| used.span.end <= conflict.start));
                cover(whole.start, served.last().map_or(whole.start + 1, |last| last.span.end));
            }
            if leaves {
                let first = uses.iter().find(|used| conflict.is_none_or(|conflict| used.span.start >= conflict.end));
                cover(first.map_or(self.load_points[visit.block], |first| first.span.start), whole.end);
            }
        }
        spans
    }
}

impl Problem {
    /// The loads and stores in a block, by whether the value enters it and leaves it in the register.
    fn costs(&self, visit: &Visit, conflict: Option<Span>) -> [[f32; 2]; 2] {
        let (uses, lives_on) = (&self.uses[visit.uses.clone()], visit.exit != NOWHERE);
        let when = |applies: bool, cost: f32| if applies { cost * visit.frequency } else { 0.0 };
        let reaches_first = uses.first().is_some_and(|first| conflict.is_none_or(|at| first.span.end <= at.start));
        let reaches_last = uses.last().is_some_and(|last| conflict.is_none_or(|at| last.span.start >= at.end));
        let load = when(uses.first().is_some_and(|first| first.reads), 1.0);
        let store = when(lives_on && uses.iter().any(|used| used.writes), self.store);
        let entering = when(lives_on || conflict.is_some(), self.write_back) + if reaches_first { 0.0 } else { load };
        let leaving = if reaches_last { 0.0 } else { visit.frequency + store };
        [[load + store, load + leaving], [entering + store, if conflict.is_some() { entering + leaving } else { 0.0 }]]
    }
}

impl Solution {
    fn cost(&self, problem: &Problem, visit: usize) -> f32 {
        let Visit { entry, exit, .. } = problem.visits[visit];
        self.costs[visit][usize::from(self.is_inside[entry])][usize::from(self.is_inside[exit])]
    }

    /// What would be saved if each block with a use had its own way, and the others cost nothing.
    fn most_gain(&self, problem: &Problem) -> f32 {
        let with_uses = problem.visits.iter().zip(&self.costs).filter(|(visit, _)| !visit.uses.is_empty());
        let gains = with_uses.map(|(visit, costs)| {
            let [enters, leaves] = [visit.entry, visit.exit].map(|node| usize::from(!self.is_barred[node]));
            costs[0][0] - costs[0][0].min(costs[enters][0]).min(costs[0][leaves]).min(costs[enters][leaves])
        });
        gains.sum()
    }

    /// Moves one node at a time to its cheaper side. A tie goes outside, which shrinks the region to what it needs.
    fn relax(&mut self, problem: &Problem) {
        const MOST_ROUNDS: usize = 8;
        let mut is_queued: Vec<bool> = self.is_inside.clone();
        let mut work: Vec<usize> = (0..is_queued.len()).filter(|&node| is_queued[node]).collect();
        for _ in 0..MOST_ROUNDS * is_queued.len() {
            let Some(node) = work.pop() else { break };
            let was_inside = self.is_inside[node];
            let (mut outside, mut inside) = (0.0, 0.0);
            for &visit in &problem.neighbours[node] {
                let (Visit { entry, exit, .. }, costs) = (&problem.visits[visit], &self.costs[visit]);
                let [enters, leaves] = [*entry, *exit].map(|end| (self.is_inside[end], end == node));
                outside += costs[usize::from(enters.0 & !enters.1)][usize::from(leaves.0 & !leaves.1)];
                inside += costs[usize::from(enters.0 | enters.1)][usize::from(leaves.0 | leaves.1)];
            }
            self.is_inside[node] = inside < outside * 0.999;
            if self.is_inside[node] != was_inside {
                for other in
                    problem.neighbours[node].iter().flat_map(|&at| [problem.visits[at].entry, problem.visits[at].exit])
                {
                    if !self.is_barred[other] && !std::mem::replace(&mut is_queued[other], true) {
                        work.push(other);
                    }
                }
            }
            is_queued[node] = false;
        }
    }

    /// Drops the connected parts of the region that save nothing, and returns what the others save.
    fn keep_profitable(&mut self, problem: &Problem) -> f32 {
        let mut parts = Partition::new(self.is_inside.len());
        let inside = |visit: &Visit| [visit.entry, visit.exit].into_iter().filter(|&node| self.is_inside[node]);
        for visit in problem.visits.iter().filter(|visit| inside(visit).count() == 2) {
            parts.join(visit.entry, visit.exit);
        }
        let mut gains = vec![0.0; self.is_inside.len()];
        for (index, visit) in problem.visits.iter().enumerate() {
            if let Some(node) = inside(visit).next() {
                gains[parts.find(node)] += self.costs[index][0][0] - self.cost(problem, index);
            }
        }
        for (node, is_inside) in self.is_inside.iter_mut().enumerate() {
            *is_inside &= gains[parts.find(node)] > 0.0;
        }
        gains.iter().filter(|&&gain| gain > 0.0).sum()
    }
}
