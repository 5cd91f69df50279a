//! The order of instructions, and whether a load or a store may take place elsewhere.

use std::cell::RefCell;
use std::rc::Rc;

use passlens_ir::{Body, IdMap, Inst, ModRef, Op};

use super::Vectorizer;
use crate::analysis::alias::{Location, Region};
use crate::analysis::effects::{always_continues, may_write, memory_access};

/// No access moves past more instructions than this.
const MAX_DISTANCE: usize = 2000;

/// The body would count a block afresh after each tree. Here a new instruction shares the moment of the next old one.
pub struct Timeline(RefCell<IdMap<Inst, Option<Moment>>>);

#[derive(Clone, Copy)]
struct Moment {
    rank: u32,
    earlier_calls: u32,
}

impl Timeline {
    pub fn of(body: &Body) -> Self {
        let mut moments = IdMap::default();
        let mut earlier_calls = 0;
        for (rank, inst) in (0..).zip(body.all_insts()) {
            moments[inst] = Some(Moment { rank, earlier_calls });
            earlier_calls += u32::from(body[inst].op.is_call() && body[inst].intrinsic().is_none());
        }
        Self(RefCell::new(moments))
    }

    fn moment(&self, body: &Body, inst: Inst) -> Moment {
        let mut moments = self.0.borrow_mut();
        let known = &*moments;
        let new: Vec<Inst> = onwards(body, inst).take_while(|&inst| known[inst].is_none()).collect();
        let moment = onwards(body, inst).find_map(|inst| known[inst]).expect("an old terminator");
        new.into_iter().for_each(|inst| moments[inst] = Some(moment));
        moment
    }

    /// For two instructions of one block.
    pub fn precedes(&self, body: &Body, first: Inst, second: Inst) -> bool {
        let rank = |inst| self.moment(body, inst).rank;
        let (low, high) = (rank(first), rank(second));
        let mut tied = onwards(body, first).skip(1).take_while(|&inst| rank(inst) == low);
        low < high || low == high && first != second && tied.any(|inst| inst == second)
    }

    pub fn later(&self, body: &Body, a: Inst, b: Inst) -> Inst {
        if self.precedes(body, a, b) { b } else { a }
    }

    /// The first and the last of some instructions of one block.
    pub fn span(&self, body: &Body, insts: &[Inst]) -> (Inst, Inst) {
        insts.iter().fold((insts[0], insts[0]), |(first, last), &inst| {
            (if self.precedes(body, inst, first) { inst } else { first }, self.later(body, last, inst))
        })
    }

    /// Between blocks it goes by their order in the text, which is good enough for a cost.
    pub fn has_call_between(&self, body: &Body, a: Inst, b: Inst) -> bool {
        self.moment(body, a).earlier_calls != self.moment(body, b).earlier_calls
    }
}

fn onwards(body: &Body, first: Inst) -> impl Iterator<Item = Inst> {
    std::iter::successors(Some(first), |&inst| body.next(inst))
}

/// Why an access must stay where it is.
#[derive(Clone, Copy)]
pub enum Obstacle {
    /// The other instruction may touch the same memory.
    Overlap {
        access: Inst,
        other: Inst,
    },
    /// The program may not get past the other instruction.
    Exit {
        access: Inst,
        other: Inst,
    },
    Distance,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gathering {
    AtFirst,
    AtLast,
}

impl Vectorizer<'_> {
    fn region(&self, body: &Body, access: Inst) -> Rc<Region> {
        let region = || Location::of(self.module, body, &body[access]).expect("an access").region(self.module, body);
        self.regions.borrow_mut().entry(access).or_insert_with(|| Rc::new(region())).clone()
    }

    /// What keeps loads, or stores, of one block from all happening where the first or the last of them does.
    pub(super) fn obstacle(
        &self,
        body: &Body,
        accesses: &[Inst],
        place: Gathering,
        ignored: &[Inst],
    ) -> Option<Obstacle> {
        let mut found = None;
        self.visit_obstacles(body, accesses, place, ignored, &mut |obstacle| found.replace(obstacle).is_some());
        found
    }

    /// Goes on for as long as `visit` returns true.
    pub(super) fn visit_obstacles(
        &self,
        body: &Body,
        accesses: &[Inst],
        place: Gathering,
        ignored: &[Inst],
        visit: &mut dyn FnMut(Obstacle) -> bool,
    ) {
        let (first, last) = self.timeline.span(body, accesses);
        let are_stores = body[first].op == Op::Store;
        let rises = place == Gathering::AtFirst;
        // The walk goes the way that the accesses do, and picks them up as it meets them.
        let step = |&inst: &Inst| if rises { body.previous(inst) } else { body.next(inst) };
        let (start, end) = if rises { (last, first) } else { (first, last) };
        let mut moving = Vec::new();
        for (distance, other) in std::iter::successors(Some(start), step).take_while(|&inst| inst != end).enumerate() {
            let data = &body[other];
            let writes = may_write(self.module, data);
            let matters = writes || are_stores && !memory_access(self.module, data).is_empty();
            if distance > MAX_DISTANCE || !self.spend(1 + if matters { moving.len() } else { 0 }) {
                visit(Obstacle::Distance);
                return;
            }
            if matches!(data.op, Op::Load | Op::Store) && accesses.contains(&other) {
                moving.push(other);
            } else if (are_stores || rises) && !always_continues(self.module, data) {
                if !visit(Obstacle::Exit { access: moving[0], other }) {
                    return;
                }
            } else if matters && !ignored.contains(&other) {
                let mut overlapping =
                    moving.iter().filter(|&&access| self.conflict(body, access, other, writes && !rises));
                if !overlapping.all(|&access| visit(Obstacle::Overlap { access, other })) {
                    return;
                }
            }
        }
    }

    /// A write gives memory a new type, so types do not keep it apart from what came before.
    fn conflict(&self, body: &Body, access: Inst, other: Inst, is_later_write: bool) -> bool {
        let mut region = self.region(body, access);
        if is_later_write && region.tags.tbaa.is_some() {
            region = Rc::new(Region::clone(&region).of_any_type());
        }
        let effect = self.aliases.region_mod_ref(body, other, &region);
        effect.intersects(if body[access].op == Op::Store { ModRef::all() } else { ModRef::WRITE })
    }
}
