//! Follows the bytes of a write forwards, until each path has read them or has no more use for them.

use std::ops::Range;

use passlens_ir::{AtomicOrdering, Attr, Block, Body, HashSet, Inst, InstData, Intrinsic, ModRef, Op, Value};
use smallvec::SmallVec;

use crate::analysis::alias::{
    Address, Location, Region, Size, Tags, freed_pointer, is_function_local, is_memset, is_transfer, may_escape,
    object_size, underlying_object,
};
use crate::analysis::dependence::{Cursor, Dependences, SEARCH_BUDGET};
use crate::analysis::effects::{may_leave, may_read};

pub enum Fate {
    Overwritten,
    NeverRead,
    /// With the bytes that are needed, if some at either end are not.
    Needed(Option<Range<u64>>),
}

/// The bytes that have not been overwritten yet on a path.
#[derive(Clone)]
struct Pending {
    /// From the first of them to the last.
    region: Region,
    /// Where that starts within the write.
    skipped: u64,
    /// Bytes in between that were overwritten, counted from the start of the write.
    holes: SmallVec<[Range<u64>; 4]>,
}

enum Step {
    GoOn,
    Done,
    Read,
}

struct Search<'a, 'b> {
    body: &'a Body,
    memory: &'a mut Dependences<'b>,
    write: Inst,
    object: Value,
    budget: usize,
    met_overwrite: bool,
    met_end: bool,
}

pub fn fate(body: &Body, memory: &mut Dependences, write: Inst, region: &Region) -> Fate {
    let object = underlying_object(memory.aliases.module, body, region.address.base);
    let mut search =
        Search { body, memory, write, object, budget: SEARCH_BUDGET, met_overwrite: false, met_end: false };
    let mut pending = Pending { region: region.clone(), skipped: 0, holes: SmallVec::new() };
    let is_dead = match search.follow(Cursor::At(write), &mut pending) {
        Step::Done => true,
        Step::Read => false,
        Step::GoOn => search.follow_paths(body.block_of(write), &pending).is_some(),
    };
    match (is_dead, search.met_overwrite) {
        (true, true) => Fate::Overwritten,
        (true, false) if search.met_end || body.def_if(object, Op::Alloca).is_some() => Fate::NeverRead,
        _ => {
            let left = pending.region.size.exact().filter(|_| pending.region.size != region.size);
            Fate::Needed(left.map(|left| pending.skipped..pending.skipped + left))
        }
    }
}

impl Search<'_, '_> {
    /// `Some` if no path from the end of `start` reads the bytes.
    fn follow_paths(&mut self, start: Block, pending: &Pending) -> Option<()> {
        let body = self.body;
        let dominators = self.memory.dominators;
        let is_fixed_in = |block: Block, value: Value| {
            value
                .as_inst()
                .map(|inst| body.block_of(inst))
                .is_none_or(|home| home != block && dominators.dominates(home, block))
        };
        // Each block is entered with one of three views of the bytes. After a back edge, scopes no longer count,
        // and an address that the loop computes anew may have been anywhere in its object.
        let mut views = [pending.clone(), pending.clone(), pending.clone()];
        views[1].region.tags = Tags { tbaa: pending.region.tags.tbaa, ..Tags::default() };
        views[2].region = Location::new(self.object, Size::Anywhere).region(self.memory.aliases.module, body);
        let mut work = vec![(start, 0)];
        let mut seen = HashSet::default();
        while let Some((block, view)) = work.pop() {
            if body[body.terminator(block)].op == Op::Ret {
                if !self.dies_on_exit(Attr::DeadOnReturn) {
                    return None;
                }
                self.met_end = true;
            }
            for &to in body.successors(block) {
                self.budget = self.budget.checked_sub(1)?;
                let view = match dominators.rank(to) > dominators.rank(block) {
                    true => view,
                    false if pending.region.address.values().all(|value| is_fixed_in(to, value)) => view.max(1),
                    false => is_fixed_in(to, self.object).then_some(2)?,
                };
                if seen.insert((to, view)) {
                    match self.follow(Cursor::Edge(to), &mut views[view].clone()) {
                        Step::GoOn => work.push((to, view)),
                        Step::Done => {}
                        Step::Read => return None,
                    }
                }
            }
        }
        Some(())
    }

    /// Goes through the rest of a block.
    fn follow(&mut self, mut cursor: Cursor, pending: &mut Pending) -> Step {
        while let Some(inst) = self.memory.order.next(self.body, cursor) {
            let Some(left) = self.budget.checked_sub(1) else { return Step::Read };
            self.budget = left;
            match self.effect_of(inst, pending) {
                Step::GoOn => cursor = Cursor::At(inst),
                last => return last,
            }
        }
        Step::GoOn
    }

    fn effect_of(&mut self, inst: Inst, pending: &mut Pending) -> Step {
        let body = self.body;
        let aliases = &self.memory.aliases;
        let module = aliases.module;
        let data = &body[inst];
        let ended = match data.intrinsic() {
            Some(Intrinsic::LifetimeEnd) => Some(data.operand(0)),
            Some(Intrinsic::LifetimeStart) => return Step::GoOn,
            _ => data.call().and_then(|_| freed_pointer(module, aliases.function, data)),
        };
        if ended.is_some_and(|pointer| pointer == self.object || pointer == pending.region.address.base) {
            self.met_end = true;
            return Step::Done;
        }
        let is_seen_on_leaving = || !self.dies_on_exit(Attr::DeadOnUnwind) || aliases.can_resume(body);
        let may_look = may_read(module, data) && data.intrinsic() != Some(Intrinsic::LifetimeEnd);
        if may_leave(module, data) && is_seen_on_leaving()
            || may_look && aliases.region_mod_ref(body, inst, &pending.region).contains(ModRef::READ)
        {
            return Step::Read;
        }
        let is_atomic =
            |inst: Inst| body[inst].access().is_some_and(|access| access.ordering != AtomicOrdering::NotAtomic);
        let written = match data.op {
            _ if inst == self.write || is_atomic(self.write) && !is_atomic(inst) => None,
            Op::Store => Location::of(module, body, data),
            _ => (is_memset(data) || is_transfer(data)).then(|| Location::of_argument(module, body, data, 0)),
        };
        let is_covered = written.is_some_and(|written| self.overwrite(inst, &written, pending));
        self.met_overwrite |= is_covered;
        if is_covered { Step::Done } else { Step::GoOn }
    }

    /// Takes the written bytes out of `pending`, and returns whether none are left.
    fn overwrite(&self, inst: Inst, written: &Location, pending: &mut Pending) -> bool {
        let body = self.body;
        let aliases = &self.memory.aliases;
        let address = Address::of(aliases.module, body, written.pointer);
        let fills_object = |size| Some(size) == object_size(aliases.module, aliases.function, body, self.object);
        if written.pointer == self.object && written.size.exact().is_some_and(fills_object) {
            return true;
        }
        let Some(distance) = address.distance_from(&pending.region.address) else { return false };
        let (Some(size), Some(left)) = (written.size.exact(), pending.region.size.limit()) else {
            return distance == 0 && pending.region.size == Size::After && self.has_same_length(inst);
        };
        let clamp = |at: i64| pending.skipped + at.clamp(0, left as i64) as u64;
        let hole = clamp(distance)..clamp(distance.saturating_add(size as i64));
        let mut rest = pending.skipped..pending.skipped + left;
        if hole.is_empty() {
            return false;
        }
        pending.holes.push(hole);
        while let Some(index) = pending.holes.iter().position(|hole| hole.start <= rest.start || hole.end >= rest.end) {
            let hole = pending.holes.swap_remove(index);
            rest = if hole.start <= rest.start {
                hole.end.max(rest.start)..rest.end
            } else {
                rest.start..hole.start.min(rest.end)
            };
        }
        pending.region.address.advance((rest.start - pending.skipped) as i64);
        pending.region.size = Size::Exact(rest.end.saturating_sub(rest.start));
        pending.skipped = rest.start;
        rest.is_empty()
    }

    /// Whether two writes of an unknown size write as much as each other.
    fn has_same_length(&self, other: Inst) -> bool {
        let a = &self.body[self.write];
        let b = &self.body[other];
        let length = |data: &InstData| (is_memset(data) || is_transfer(data)).then(|| data.operand(2));
        match (a.op, b.op) {
            (Op::Store, Op::Store) => self.body.type_of(a.operand(0)) == self.body.type_of(b.operand(0)),
            _ => {
                let is_fixed = |length: Value| self.memory.dominators.is_available(self.body, length, self.write);
                let is_straight = self.body.block_of(self.write) == self.body.block_of(other)
                    && self.body.comes_before(self.write, other);
                length(a).is_some_and(|own| {
                    Some(own) == length(b) && is_fixed(own) && (is_straight || own.as_inst().is_none())
                })
            }
        }
    }

    /// Whether the caller cannot read the object once the function has left in the way that `promise` is about.
    fn dies_on_exit(&self, promise: Attr) -> bool {
        let (module, function) = (self.memory.aliases.module, self.memory.aliases.function);
        match self.object {
            Value::Arg(index) => {
                [Attr::ByVal, promise].iter().any(|&attr| function.attrs.param(index as usize).has(attr))
            }
            object if self.body.def_if(object, Op::Alloca).is_some() => true,
            object => is_function_local(module, function, self.body, object) && !may_escape(module, self.body, object),
        }
    }
}
