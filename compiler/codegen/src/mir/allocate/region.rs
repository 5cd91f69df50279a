//! Region splitting: finds the part of the control-flow graph in which a value can keep one register, so that loads
//! and stores land on the coldest way in and out.
//!
//! Edges that share an end form a *bundle*, and a value is either in the register on all of a bundle's edges or on
//! none. That is why every load and store can go inside a block.

use passlens_ir::IdVec;

use super::pieces::{Allocator, Extent, Use};
use super::placement::{Conflict, NOWHERE, Node, Partition, Problem, Scratch, Solution, Visit};
use super::split::Leftover;
use crate::mir::analysis::{Cfg, Span, Spans, index_at};
use crate::mir::{BlockId, PhysReg};

/// Beyond this many registers, a class is large enough for the rest to look the same.
const MOST_CANDIDATES: usize = 32;

pub struct Bundles {
    /// Those at the start and at the end of each block.
    ends: IdVec<BlockId, [u32; 2]>,
    /// For each bundle, its node in the problem that is being posed.
    nodes: Vec<Node>,
}

impl Bundles {
    fn new(cfg: &Cfg) -> Self {
        let side = |block: BlockId, end: u32| 2 * block.0 + end;
        let count = 2 * cfg.successors.ids().len();
        let mut sides = Partition::default();
        sides.reset(count);
        for from in cfg.successors.ids() {
            cfg.successors[from].iter().for_each(|&to| sides.join(side(from, 1), side(to, 0)));
        }
        let ends = cfg.successors.ids().map(|block| [0, 1].map(|end| sides.find(side(block, end)))).collect();
        Self { ends, nodes: vec![NOWHERE; count] }
    }
}

impl Allocator<'_> {
    /// Takes the most profitable region out of `rest`, if there is one. It may itself be split `splits` more times.
    pub fn split_off_region(&mut self, rest: &mut Leftover, splits: u8) -> bool {
        if rest.uses.is_empty() || self.region_budget == 0 {
            return false;
        }
        let uses: Vec<Use> = rest.uses.iter().map(|&position| self.values[rest.vreg].uses[position as usize]).collect();
        let problem = self.pose(rest, &uses);
        let unhindered = self.unhindered(&problem, rest);
        // No register can save more than all that the value costs in memory.
        let most = unhindered.cost_in_memory();
        let mut scratch = Scratch::default();
        let mut best: Option<(f32, PhysReg, Solution)> = None;
        let mut solution = unhindered.clone();
        for reg in self.candidates(rest.vreg).take(MOST_CANDIDATES) {
            let save = if self.untouched.overlaps(reg) { 2.0 } else { 0.0 };
            let best_gain = best.as_ref().map_or(0.0, |best| best.0);
            if most - save <= best_gain * 1.001 {
                continue;
            }
            solution.reset_to(&unhindered);
            self.add_conflicts(&mut solution, &problem, rest, reg);
            if solution.most_gain(&problem) - save <= best_gain {
                continue;
            }
            solution.relax(&problem, &mut scratch);
            let gain = solution.keep_profitable(&problem, &mut scratch) - save;
            if gain > best_gain * 1.001 {
                let spare = best.take().map_or_else(|| unhindered.clone(), |(.., beaten)| beaten);
                best = Some((gain, reg, std::mem::replace(&mut solution, spare)));
            }
        }
        // The registers may all be held by lighter values. A piece for the hottest loop alone can evict one of them.
        let in_loop = self.hottest_loop(&problem, &uses, rest, unhindered);
        let in_loop = in_loop.map(|mut solution| (solution.keep_profitable(&problem, &mut scratch), solution));
        let (reg, solution) = match (best, in_loop) {
            (best, Some((gain, solution))) if gain > 2.0 * best.as_ref().map_or(0.0, |best| best.0) => (None, solution),
            (Some((_, reg, solution)), _) => (Some(reg), solution),
            (None, _) => return false,
        };
        let spans = self.region_spans(&problem, &uses, &solution, rest);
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

    fn pose(&mut self, rest: &Leftover, uses: &[Use]) -> Problem {
        let value = &self.values[rest.vreg];
        let (store, write_back) = match value.uses.iter().filter(|used| used.writes).count() {
            _ if value.recipe.is_some() => (0.0, 0.0),
            0 | 1 => (1.0, 0.05),
            _ => (1.0, 0.7),
        };
        let bundles = self.bundles.get_or_insert_with(|| Bundles::new(&self.flow.cfg));
        let mut crossed = Vec::new();
        let mut node_at = |block: BlockId, side: usize| {
            let bundle = bundles.ends[block][side] as usize;
            if bundles.nodes[bundle] == NOWHERE {
                crossed.push(bundle);
                bundles.nodes[bundle] = Node(crossed.len() as u32);
            }
            bundles.nodes[bundle]
        };
        let mut visits = Vec::with_capacity(2 * rest.spans.len());
        let mut spans = &rest.spans[..];
        let mut point = 0;
        let mut next_use = 0;
        while let Some(first) = spans.first() {
            let block = self.numbering.block(index_at(first.start.max(point)));
            let whole = self.numbering.span(block);
            let entry = if first.start <= whole.start { node_at(block, 0) } else { NOWHERE };
            spans = &spans[spans.iter().take_while(|span| span.end < whole.end).count()..];
            let lives_on = spans.first().is_some_and(|last| last.start < whole.end);
            let exit = if lives_on { node_at(block, 1) } else { NOWHERE };
            spans = &spans[usize::from(spans.first().is_some_and(|last| last.end == whole.end))..];
            point = whole.end;

            let before =
                |from: usize, point| from + uses[from..].iter().take_while(|used| used.span.start < point).count();
            let first_use = before(next_use, whole.start);
            next_use = before(first_use, whole.end);
            let own = &uses[first_use..next_use];
            let frequency = self.frequencies[block];
            visits.push(Visit {
                block,
                whole,
                frequency,
                entry,
                exit,
                uses: first_use..next_use,
                reach: own.first().zip(own.last()).map(|(first, last)| (first.span.end, last.span.start)),
                load: if own.first().is_some_and(|first| first.reads) { frequency } else { 0.0 },
                store: if lives_on && own.iter().any(|used| used.writes) { store * frequency } else { 0.0 },
                write_back: write_back * frequency,
            });
        }
        crossed.iter().for_each(|&bundle| bundles.nodes[bundle] = NOWHERE);
        let work = visits.len() * (value.class.starts.count() as usize).min(MOST_CANDIDATES);
        self.region_budget = self.region_budget.saturating_sub(work);
        Problem::new(visits, crossed.len() + 1)
    }

    /// The costs of keeping the value in a register that nothing else wants.
    fn unhindered(&self, problem: &Problem, rest: &Leftover) -> Solution {
        let mut is_barred = IdVec::filled(problem.node_count(), false);
        is_barred[NOWHERE] = true;
        let mut spans = &rest.spans[..];
        for visit in &problem.visits {
            // The unwinder leaves a block at its call, past whatever is loaded at the end.
            is_barred[visit.entry] |= self.func[visit.block].is_landing_pad();
            while spans.get(1).is_some_and(|next| next.start < visit.whole.end) {
                spans = &spans[1..];
            }
            is_barred[visit.exit] |= spans[0].start > self.load_points[visit.block];
        }
        Solution {
            conflicts: vec![Conflict::NONE; problem.visits.len()],
            costs: problem.visits.iter().map(|visit| visit.costs(None)).collect(),
            is_barred,
            is_inside: IdVec::filled(problem.node_count(), false),
        }
    }

    /// Turns an unhindered solution into the one for `reg`.
    fn add_conflicts(&self, solution: &mut Solution, problem: &Problem, rest: &Leftover, reg: PhysReg) {
        let visits = &problem.visits;
        let mut next = 0;
        self.occupancy.for_each_conflict(reg, &rest.spans, |span| {
            if span.start < visits[next].whole.start {
                next = 0;
            }
            while visits[next].whole.end <= span.start {
                next += 1;
            }
            for (visit, conflict) in visits[next..].iter().zip(&mut solution.conflicts[next..]) {
                conflict.include(span.clipped(visit.whole));
                if span.end <= visit.whole.end {
                    break;
                }
            }
        });
        for ((visit, conflict), costs) in visits.iter().zip(&solution.conflicts).zip(&mut solution.costs) {
            let conflict = conflict.span();
            let Some(Span { start, end }) = conflict else { continue };
            solution.is_barred[visit.entry] |= start == visit.whole.start;
            solution.is_barred[visit.exit] |= end > self.load_points[visit.block];
            *costs = visit.costs(conflict);
        }
    }

    /// The region that is the innermost loop around the hottest use, if that is much less than all of `rest`.
    fn hottest_loop(
        &self,
        problem: &Problem,
        uses: &[Use],
        rest: &Leftover,
        mut solution: Solution,
    ) -> Option<Solution> {
        let hottest = uses.iter().max_by(|a, b| self.frequency(a).total_cmp(&self.frequency(b)))?;
        let id = self.flow.loops.innermost(self.numbering.block(hottest.index))?;
        let mut size = 0;
        for visit in problem.visits.iter().filter(|visit| self.flow.loops.contains(id, visit.block)) {
            solution.is_inside[visit.entry] = !solution.is_barred[visit.entry];
            size += rest.spans.within(visit.whole).map(|span| span.end - span.start).sum::<u32>();
        }
        (size < rest.spans.size() / 4 * 3).then_some(solution)
    }

    fn region_spans(&self, problem: &Problem, uses: &[Use], solution: &Solution, rest: &Leftover) -> Spans {
        let mut spans = Spans::default();
        for (visit, conflict) in problem.visits.iter().zip(&solution.conflicts) {
            let conflict = conflict.span();
            let whole = visit.whole;
            let uses = &uses[visit.uses.clone()];
            let enters = solution.is_inside[visit.entry];
            let leaves = solution.is_inside[visit.exit];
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
