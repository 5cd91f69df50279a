//! What the function itself has promised about memory and its pointer arguments.
//!
//! Too much undefined behaviour in the source proves wrong pairs, just as too little in the target does. So where a
//! promise is not modelled exactly, the source is taken to keep it, and the target to break it.

use passlens_ir::{Attr, AttrSet, AttrValue, CaptureParts, Captures, MemoryEffects, MemoryKind, ModRef};

use super::execute::{Caveat, Run};
use super::value::Scalar;
use super::world::World;
use crate::solver::Term;

const MAX_EXCLUSIVE_ACCESSES: usize = 200;

pub struct Access<'t> {
    pub path: Term<'t>,
    pub pointer: Scalar<'t>,
    pub size: Term<'t>,
    pub writes: bool,
}

/// What may be done to memory that no argument leads to. Any pointer may be that of `errno`.
pub fn beyond_arguments(effects: MemoryEffects) -> ModRef {
    effects.on(MemoryKind::Other) | effects.on(MemoryKind::Errno)
}

impl<'t> Run<'t> {
    fn params(&self) -> &'t [AttrSet] {
        &self.module.function(self.side.function).attrs.params
    }

    fn source_param(&self, index: usize) -> &'t AttrSet {
        let source = self.world.sides[0];
        source.module.function(source.function).attrs.param(index)
    }

    pub fn own_effects(&self) -> MemoryEffects {
        self.module.function(self.side.function).attrs.function.memory()
    }

    /// Whether a pointer is based on a parameter whose attributes pass the test.
    pub fn is_based_on(&self, pointer: Scalar<'t>, test: impl Fn(&AttrSet) -> bool) -> Term<'t> {
        let indices = (0..self.params().len()).filter(|&index| test(&self.params()[index]));
        self.terms.any(indices.map(|index| is_from(pointer, index)))
    }

    fn is_forbidden(&self, pointer: Scalar<'t>, mode: ModRef) -> Term<'t> {
        let effects = self.own_effects();
        let elsewhere = if self.is_source { beyond_arguments(effects) } else { effects.on(MemoryKind::Other) };
        let [argument, other] =
            [effects.on(MemoryKind::Argument), elsewhere].map(|it| self.terms.truth(it.contains(mode)));
        let is_allowed = pointer.argument.is_zero().choose(other, argument);
        let is_disputed =
            self.world.otherwise("reads of constants", !is_allowed & self.terms.truth(!pointer.object.is_number()));
        let is_exempt = World::is_local(pointer.object) | self.world.is_constant(pointer.object) & !is_disputed;
        let opposite = if mode == ModRef::WRITE { Attr::ReadOnly } else { Attr::WriteOnly };
        !is_allowed & !is_exempt | self.is_based_on(pointer, |attrs| attrs.has(Attr::ReadNone) || attrs.has(opposite))
    }

    /// Whether the function's attributes make it undefined, if `happens`, to touch `size` bytes like this.
    pub fn breaks_promise(&mut self, happens: Term<'t>, pointer: Scalar<'t>, size: Term<'t>, mode: ModRef) -> Term<'t> {
        // The copy of a `byval` argument belongs to the caller.
        let is_limited = |effects: MemoryEffects| !effects.on(MemoryKind::Argument).contains(mode);
        if is_limited(self.own_effects()) {
            let touches_copy = happens & World::is_copied_argument(pointer.object);
            let reason = "a function touches a `byval` argument that its `memory` attribute rules out";
            self.note(self.overlooking(), touches_copy, reason);
        }
        let is_forbidden = happens & self.is_forbidden(pointer, mode);
        if mode == ModRef::WRITE || is_forbidden.is_false() {
            return is_forbidden;
        }
        // Memory that may only be written may be read back.
        let is_write_only = is_forbidden & !self.is_forbidden(pointer, ModRef::WRITE);
        let is_read_back = if self.is_source { is_write_only } else { is_write_only & self.has_written(pointer, size) };
        self.note(Caveat::Doubt, is_read_back, "memory that may only be written is read");
        is_forbidden & !is_read_back | self.world.otherwise("reads of write-only memory", is_read_back)
    }

    /// Whether one earlier write covers all these bytes.
    fn has_written(&self, pointer: Scalar<'t>, size: Term<'t>) -> Term<'t> {
        self.terms.any(self.accesses.iter().filter(|access| access.writes).map(|write| {
            let is_inside = size.at_most(write.size) & (pointer.bits - write.pointer.bits).at_most(write.size - size);
            write.path & write.pointer.object.equals(pointer.object) & is_inside
        }))
    }

    /// Holds a target to `initializes`, at a read or, without one, at a return. A call may have done the writing.
    pub fn check_initialised(&mut self, read: Option<(Scalar<'t>, Term<'t>)>) {
        for (index, attrs) in self.params().iter().enumerate().filter(|_| !self.is_source).collect::<Vec<_>>() {
            let Some(&AttrValue::Text(ranges)) = attrs.get(Attr::Initializes) else { continue };
            let ranges = self.ctx.text(ranges);
            let bounds: Vec<i64> = ranges.split(['(', ')', ',', ' ']).filter_map(|word| word.parse().ok()).collect();
            // The solver picks the byte.
            let (start, offset) = (self.world.arguments[index].lanes[0], self.terms.input(self.world.pointer_bits));
            let byte = start.with_bits(start.bits + offset);
            let in_range =
                |range: &[i64]| (offset - offset.like(range[0])).below(offset.like(range[1].wrapping_sub(range[0])));
            let is_promised = self.terms.any(bounds.chunks_exact(2).map(in_range));
            let is_needed = read.map_or(self.terms.truth(true), |(pointer, size)| {
                is_from(pointer, index) & (byte.bits - pointer.bits).below(size)
            });
            let is_unwritten = !self.has_written(byte, offset.like(1)) & self.state.calls.is_zero();
            let reason = "the target may not write first what `initializes` says that it does";
            self.note(Caveat::Reservation, is_promised & is_needed & is_unwritten, reason);
        }
    }

    /// These parts of a pointer may outlive the call.
    pub fn reveal(&mut self, pointer: Scalar<'t>, parts: Captures) {
        let is_suspect = self.is_based_on(pointer, |attrs| {
            let allowed = attrs.captures();
            !allowed.other.contains(parts.other) || !(allowed.ret | allowed.other).contains(parts.ret)
        });
        self.note(self.overlooking(), is_suspect, "a pointer may get out against its `captures`");
    }

    pub fn reveal_parts(&mut self, pointer: Scalar<'t>, parts: CaptureParts) {
        self.reveal(pointer, Captures { ret: parts, other: parts });
    }

    /// Notes that pointers which come from outside may be based on the same argument as this one.
    pub fn lend(&mut self, pointer: Scalar<'t>, condition: Term<'t>) {
        let matters = |attrs: &AttrSet| {
            [Attr::NoAlias, Attr::ReadNone, Attr::ReadOnly, Attr::WriteOnly].into_iter().any(|attr| attrs.has(attr))
        };
        for (index, attrs) in self.params().iter().enumerate() {
            let is_lent = self.state.path & condition & is_from(pointer, index);
            if !is_lent.is_false() && (matters(attrs) || self.own_effects() != MemoryEffects::UNKNOWN) {
                let before = self.lent.get(&index).copied();
                self.lent.insert(index, before.map_or(is_lent, |before| before | is_lent));
            }
        }
    }

    /// Lets a pointer from outside be based on any argument that has been lent. `key` says which pointer it is.
    pub fn with_any_basis(&self, mut pointer: Scalar<'t>, key: Term<'t>) -> Scalar<'t> {
        for (&index, &is_lent) in &self.lent {
            for lane in &self.world.arguments[index].lanes {
                let is_based = is_lent & lane.object.equals(pointer.object) & key.apply("based on", index as u64, 1);
                pointer.argument = is_based.choose(lane.argument, pointer.argument);
            }
        }
        pointer
    }

    /// Memory that changes may not be reached both through a `noalias` parameter and otherwise.
    pub fn check_exclusive_arguments(&mut self) {
        self.state.path = self.terms.truth(true);
        let exclusive: Vec<usize> =
            (0..self.params().len()).filter(|&it| self.params()[it].has(Attr::NoAlias)).collect();
        if exclusive.is_empty() {
            return;
        }
        let accesses = std::mem::take(&mut self.accesses);
        if accesses.len() > MAX_EXCLUSIVE_ACCESSES {
            return self.overlook("`noalias` with so many accesses");
        }
        if !self.replies.is_empty() && exclusive.iter().any(|&index| !self.source_param(index).has(Attr::NoAlias)) {
            self.overlook("what calls do to `noalias` arguments");
        }
        if !self.events.is_empty() {
            self.doubt("what calls do to `noalias` arguments");
        }
        for (index, a) in accesses.iter().enumerate() {
            for b in accesses[..index].iter().filter(|b| a.writes || b.writes) {
                let (p, q) = (a.pointer, b.pointer);
                let is_exclusive =
                    self.terms.any([p, q].map(|it| self.is_based_on(it, |attrs| attrs.has(Attr::NoAlias))));
                let overlap =
                    p.object.equals(q.object) & ((p.bits - q.bits).below(b.size) | (q.bits - p.bits).below(a.size));
                let conflicts = a.path & b.path & is_exclusive & !p.argument.equals(q.argument) & overlap;
                self.undefined_if(conflicts);
                if !(self.is_source || a.writes && b.writes) {
                    // Compilers speculate loads of dereferenceable memory, as if such a read only gave poison.
                    self.note(
                        Caveat::Doubt,
                        conflicts,
                        "a load in the target may read what a `noalias` argument writes",
                    );
                }
            }
        }
    }
}

fn is_from(pointer: Scalar<'_>, parameter: usize) -> Term<'_> {
    pointer.argument.equals(pointer.argument.like(parameter as i64 + 1))
}
