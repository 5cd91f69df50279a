//! Follows the bytes of a write forwards, until each path has read them or has no more use for them.

use std::ops::Range;

use passlens_ir::{AtomicOrdering, Attr, Block, Body, HashSet, Inst, InstData, Intrinsic, ModRef, Op, Value};
use smallvec::SmallVec;

use super::endings::Endings;
use crate::analysis::alias::{Location, Region, Size, is_memset, is_transfer, object_size, underlying_object};
use crate::analysis::effects::{may_leave, may_read};
use crate::analysis::memory_ssa::{AddressIndex, Walker};

/// Beyond this many, a hole only counts if it is at one end.
const MAX_HOLES: usize = 160;

pub enum Fate {
    Overwritten,
    NeverRead,
    /// With the bytes that are needed, if some at either end are not.
    Needed(Option<Range<u64>>),
}

/// The bytes that have not been overwritten yet on a path.
struct Pending {
    /// From the first of them to the last.
    region: Region,
    /// Where that starts within the write.
    skipped: u64,
    /// Bytes in between that were overwritten, counted from the start of the write.
    holes: SmallVec<[Range<u64>; 4]>,
    /// The path has gone round a loop.
    went_back: bool,
}

impl Pending {
    /// Whether an operand of the write still has the value that it had then.
    fn has_same_meaning(&self, operand: Value) -> bool {
        !self.went_back || operand.as_inst().is_none()
    }
}

/// What a path still knows of the bytes, the most first.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum View {
    Plain,
    WentBack,
    /// The loop may have declared its scopes anew.
    Unscoped,
    /// The loop computes the address anew, so it may have been anywhere in its object.
    WholeObject,
}

enum Step {
    GoOn,
    Done,
    Read,
}

struct Search<'a> {
    body: &'a Body,
    memory: &'a Walker<'a>,
    endings: &'a Endings,
    write: Inst,
    object: Value,
    met_overwrite: bool,
    met_end: bool,
}

pub fn fate(
    body: &Body,
    memory: &Walker,
    addresses: &AddressIndex,
    endings: &Endings,
    write: Inst,
    region: &Region,
) -> Fate {
    let object = underlying_object(memory.aliases.module, body, region.address.base);
    let mut search = Search { body, memory, endings, write, object, met_overwrite: false, met_end: false };
    if body[write].op == Op::Store && !search.may_die(addresses, region) {
        return Fate::Needed(None);
    }
    memory.budget.start_question();
    let mut pending = Pending { region: region.clone(), skipped: 0, holes: SmallVec::new(), went_back: false };
    let is_dead = match search.follow(memory.ssa.next(body, write), &mut pending) {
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

impl Search<'_> {
    /// Whether anything in the function could make a store dead. Few stores are worth a search.
    fn may_die(&self, addresses: &AddressIndex, region: &Region) -> bool {
        let address = &region.address;
        let is_named_otherwise = !address.terms.is_empty() || address.base != self.object;
        addresses.may_have_other_write(self.memory, self.body, address, self.write)
            || [self.object, address.base].iter().any(|&pointer| self.endings.is_ended_somewhere(pointer))
            || self.dies_on_exit(Attr::DeadOnReturn)
            || is_named_otherwise && self.object_size().is_some()
    }

    /// `Some` if no path from the end of `start` reads the bytes.
    fn follow_paths(&mut self, start: Block, pending: &Pending) -> Option<()> {
        let body = self.body;
        let ssa = &self.memory.ssa;
        let dominators = &ssa.dominators;
        let is_fixed_in = |block: Block, value: Value| {
            value
                .as_inst()
                .map(|inst| body.block_of(inst))
                .is_none_or(|home| home != block && dominators.dominates(home, block))
        };
        let mut work = vec![(start, View::Plain)];
        let mut seen = HashSet::default();
        while let Some((block, view)) = work.pop() {
            if body[body.terminator(block)].op == Op::Ret {
                if !self.dies_on_exit(Attr::DeadOnReturn) {
                    return None;
                }
                self.met_end = true;
            }
            for &to in body.successors(block) {
                self.memory.budget.spend(1)?;
                let view = view.max(match ssa.goes_back(block, to) {
                    false => View::Plain,
                    true if !pending.region.address.values().all(|value| is_fixed_in(to, value)) => {
                        is_fixed_in(to, self.object).then_some(View::WholeObject)?
                    }
                    true if ssa.may_renew_scopes(to) => View::Unscoped,
                    true => View::WentBack,
                });
                if seen.insert((to, view)) {
                    match self.follow(ssa.accesses(body, to).next(), &mut self.seen_as(view, pending)) {
                        Step::GoOn => work.push((to, view)),
                        Step::Done => {}
                        Step::Read => return None,
                    }
                }
            }
        }
        Some(())
    }

    fn seen_as(&self, view: View, pending: &Pending) -> Pending {
        let region = match view {
            View::Plain | View::WentBack => pending.region.clone(),
            View::Unscoped => pending.region.clone().in_any_scope(),
            View::WholeObject => {
                Location::new(self.object, Size::Anywhere).region(self.memory.aliases.module, self.body)
            }
        };
        Pending { region, skipped: pending.skipped, holes: pending.holes.clone(), went_back: view != View::Plain }
    }

    /// Goes through the rest of a block.
    fn follow(&mut self, mut next: Option<Inst>, pending: &mut Pending) -> Step {
        while let Some(inst) = next {
            if self.memory.pay_for(self.body, inst).is_none() {
                return Step::Read;
            }
            match self.effect_of(inst, pending) {
                Step::GoOn => next = self.memory.ssa.next(self.body, inst),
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
        let ended = data.call().and_then(|_| self.endings.ended_by(inst));
        if ended.is_some_and(|pointer| pointer == self.object || pointer == pending.region.address.base) {
            self.met_end = true;
            return Step::Done;
        }
        if data.intrinsic().is_some_and(Intrinsic::is_lifetime_marker) {
            return Step::GoOn;
        }
        let is_seen_on_leaving = || !self.dies_on_exit(Attr::DeadOnUnwind) || aliases.can_resume(body);
        if may_leave(module, data) && is_seen_on_leaving()
            || may_read(module, data) && self.memory.mod_ref(body, inst, &pending.region).contains(ModRef::READ)
        {
            return Step::Read;
        }
        let is_atomic =
            |inst: Inst| body[inst].access().is_some_and(|access| access.ordering != AtomicOrdering::NotAtomic);
        let is_covered = match data.intrinsic() {
            _ if inst == self.write || is_atomic(self.write) && !is_atomic(inst) => false,
            Some(Intrinsic::MaskedStore) => self.writes_same_lanes(inst, pending),
            _ => (data.op == Op::Store || is_memset(data) || is_transfer(data)) && self.overwrite(inst, pending),
        };
        self.met_overwrite |= is_covered;
        if is_covered { Step::Done } else { Step::GoOn }
    }

    /// Takes the written bytes out of `pending`, and returns whether none are left.
    fn overwrite(&self, inst: Inst, pending: &mut Pending) -> bool {
        let Some(written) = self.memory.region(self.body, inst) else { return false };
        let is_at_start =
            written.address.base == self.object && written.address.terms.is_empty() && written.address.offset == 0;
        if is_at_start && written.size.exact().is_some_and(|size| Some(size) == self.object_size()) {
            return true;
        }
        let Some(distance) = written.address.distance_from(&pending.region.address) else { return false };
        let (Some(size), Some(left)) = (written.size.exact(), pending.region.size.limit()) else {
            return distance == 0 && pending.region.size == Size::After && self.has_same_length(inst, pending);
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
        pending.holes.truncate(MAX_HOLES);
        pending.region.address.advance((rest.start - pending.skipped) as i64);
        pending.region.size = Size::Exact(rest.end.saturating_sub(rest.start));
        pending.skipped = rest.start;
        rest.is_empty()
    }

    /// Whether two writes of an unknown size write as much as each other.
    fn has_same_length(&self, other: Inst, pending: &Pending) -> bool {
        let a = &self.body[self.write];
        let b = &self.body[other];
        let length = |data: &InstData| (is_memset(data) || is_transfer(data)).then(|| data.operand(2));
        match (a.op, b.op) {
            (Op::Store, Op::Store) => self.body.type_of(a.operand(0)) == self.body.type_of(b.operand(0)),
            _ => length(a).is_some_and(|own| Some(own) == length(b) && pending.has_same_meaning(own)),
        }
    }

    /// Whether the write is a masked store too, of the same lanes as this one.
    fn writes_same_lanes(&self, store: Inst, pending: &Pending) -> bool {
        let body = self.body;
        let (a, b) = (&body[self.write], &body[store]);
        let distance = |written: &Region| pending.region.address.distance_from(&written.address);
        a.intrinsic() == Some(Intrinsic::MaskedStore)
            && body.type_of(a.operand(0)) == body.type_of(b.operand(0))
            && a.operand(2) == b.operand(2)
            && pending.has_same_meaning(a.operand(2))
            && pending.region.size != Size::Anywhere
            && self.memory.region(body, store).and_then(|it| distance(&it)) == Some(pending.skipped as i64)
    }

    fn object_size(&self) -> Option<u64> {
        object_size(self.memory.aliases.module, self.memory.aliases.function, self.body, self.object)
    }

    fn dies_on_exit(&self, promise: Attr) -> bool {
        self.endings.dies_on_exit(self.body, &self.memory.aliases, self.object, promise)
    }
}
