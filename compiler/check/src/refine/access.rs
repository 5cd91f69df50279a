//! Loads, stores and locals: when an access is allowed, and how values lie in bytes.

use passlens_ir::{Align, Attr, CaptureParts, Inst, Intrinsic, ModRef, Type};

use super::execute::{Caveat, Family, Run};
use super::memory::Effect;
use super::promises::Access;
use super::value::{Lanes, Scalar, leaves};
use super::world::{NO_POINTER, OBJECT_BITS, World};
use super::{Modelled, Unsupported, unsupported};
use crate::interpret::member_types;
use crate::solver::Term;

/// A copy of up to this many bytes is a load and a store.
const SHORT_COPY: u64 = 128;

impl<'t> Run<'t> {
    pub fn alloca(&mut self, inst: Inst, count: Scalar<'t>) -> Modelled<Scalar<'t>> {
        let (body, world) = (self.body, self.world.clone());
        let number = world.locals[usize::from(!self.is_source)].get(&inst).copied();
        let Some((number, (ty, align))) =
            number.zip(body[inst].allocated()).filter(|it| self.layout.has_fixed_size(it.1.0))
        else {
            return unsupported("this `alloca`");
        };
        if self.allocas.insert(number, inst).is_some() {
            return unsupported("an `alloca` in or after a loop");
        }
        let count = self.definite(count).bits;
        let (wide, each) = (count.resize(world.pointer_bits, false), world.address(self.layout.alloc_size(ty)));
        self.undefined_if(
            !count.fits(world.pointer_bits, false) | wide.product_overflows(each, false) | (wide * each).sign(),
        );
        let twin = world.locals[1].iter().find(|&(_, &other)| other == number).map(|(&twin, _)| twin);
        let target = world.sides[1].module.body(world.sides[1].function);
        let placed = twin.and_then(|twin| target[twin].allocated()).map_or(align, |(_, align)| align);
        let pointer = world.place(number, wide * each, placed, false);
        if body.users(inst).any(|user| body[user].intrinsic() == Some(Intrinsic::LifetimeStart)) {
            world.objects.borrow_mut()[&number].is_transient = true;
            self.state.memory.dormant.set(number, self.terms.truth(true));
        }
        Ok(pointer)
    }

    pub fn mark_lifetime(&mut self, pointer: Scalar<'t>, starts: bool) -> Modelled<()> {
        let local = pointer.object.small_value().filter(|number| self.allocas.contains_key(number));
        match local.zip(self.world.known(pointer.object)) {
            _ if pointer.poison.is_true() => Ok(()),
            Some((number, object)) if object.start == pointer.bits => {
                self.state.memory.dormant.set(number, self.terms.truth(!starts));
                self.write(Effect::Fill { to: pointer, size: object.size, byte: self.undef_byte() })
            }
            _ => unsupported("a lifetime marker on anything but an `alloca`"),
        }
    }

    /// Lets code outside the function know the object of a pointer, if that is a local.
    pub fn escape_if(&mut self, pointer: Scalar<'t>, condition: Term<'t>) {
        let pointer = self.renew(&[pointer], false)[0];
        self.lend(pointer, condition);
        let numbers: Vec<u64> = self.world.objects.borrow().keys().copied().collect();
        for (number, object) in numbers.into_iter().map(|number| (number, self.world.number(number))) {
            let escapes = World::is_local(object) & pointer.object.equals(object) & condition;
            if !escapes.is_false() && !World::is_private(object) {
                let escaped = &mut self.state.memory.escaped;
                escaped.set(number, escaped.of(object) | escapes);
            }
        }
    }

    pub fn is_dereferenceable(&mut self, pointer: Scalar<'t>, size: Term<'t>) -> Term<'t> {
        let is_freed = self.is_freed(pointer.object);
        // LLVM takes the attribute of a parameter to hold for the whole function.
        let is_promised =
            self.is_based_on(pointer, |it| it.has(Attr::Dereferenceable) || it.has(Attr::DereferenceableOrNull));
        self.note(Caveat::Doubt, is_freed & is_promised, "a call may free a `dereferenceable` argument");
        self.world.contains(pointer, size) & !is_freed
    }

    fn is_aligned(&self, pointer: Scalar<'t>, align: Align) -> Term<'t> {
        let local = pointer.object.small_value().and_then(|number| self.allocas.get(&number));
        match (self.world.known(pointer.object), local.and_then(|&inst| self.body[inst].allocated())) {
            (_, Some((_, declared))) if declared < align => self.terms.truth(false),
            (Some(object), _) if object.align >= align => is_multiple(pointer.bits - object.start, align),
            _ => is_multiple(pointer.bits, align),
        }
    }

    /// The bytes of a function and those around it can be read, but nothing is known of them.
    fn stop_at_code(&mut self, pointer: Scalar<'t>) {
        let is_function = &mut |object| self.terms.truth(self.world.known(object).is_some_and(|it| it.is_function));
        let is_code = World::for_each_case(pointer.object, is_function, Term::choose);
        self.note(Caveat::Cut, is_code, Unsupported("the bytes of a function".into()).reason());
        self.state.path = self.state.path & !is_code;
    }

    /// Checks an access, which does nothing if its size is zero, and gives the one place that it is at.
    pub fn access(&mut self, pointer: Scalar<'t>, size: Term<'t>, align: Align, mode: ModRef) -> Scalar<'t> {
        self.stop_at_code(pointer);
        let (path, writes) = (self.state.path, mode == ModRef::WRITE);
        self.state.path = path & !size.is_zero();
        let pointer = self.definite(pointer);
        let is_dormant = self.state.memory.dormant.of(pointer.object);
        let is_valid = self.is_dereferenceable(pointer, size) & self.is_aligned(pointer, align);
        let is_forbidden = self.breaks_promise(self.terms.truth(true), pointer, size, mode);
        self.undefined_if(!is_valid | is_forbidden);
        let is_ranged = self.terms.any(self.ranged_objects.iter().map(|&object| object.equals(pointer.object)));
        self.note(self.overlooking(), is_ranged, Unsupported("`inrange`".into()).reason());
        if writes {
            self.undefined_if(is_dormant | self.world.is_constant(pointer.object));
        } else {
            self.note(Caveat::Doubt, is_dormant, "a local is read outside its lifetime");
            self.check_initialised(Some((pointer, size)));
        }
        self.accesses.push(Access { path: self.state.path, pointer, size, writes });
        self.state.path = path;
        pointer
    }

    /// The bytes at a place that has been checked.
    pub fn read_bytes(&mut self, place: Scalar<'t>, size: u64) -> Modelled<Lanes<'t>> {
        let memory = self.state.memory.clone();
        let bytes = (0..size).map(|offset| self.read(&memory, place.offset(offset))).collect::<Modelled<Lanes>>()?;
        let is_dormant = memory.dormant.of(place.object).spread(8);
        Ok(self.renew(&bytes, true).into_iter().map(|byte| byte.poison_if(is_dormant)).collect())
    }

    pub fn load(&mut self, pointer: Scalar<'t>, ty: Type, align: Align) -> Modelled<Lanes<'t>> {
        let size = self.layout.store_size(ty);
        let place = self.access(pointer, self.world.address(size), align, ModRef::READ);
        let bytes = self.read_bytes(place, size)?;
        self.read_value(ty, &bytes)
    }

    pub fn store(&mut self, pointer: Scalar<'t>, ty: Type, lanes: &[Scalar<'t>], align: Align) -> Modelled<()> {
        let bytes = self.to_bytes(ty, lanes)?;
        let to = self.access(pointer, self.world.address(bytes.len() as u64), align, ModRef::WRITE);
        self.store_bytes(to, bytes)
    }

    fn store_bytes(&mut self, to: Scalar<'t>, bytes: Lanes<'t>) -> Modelled<()> {
        let is_local = World::is_local(to.object);
        let mut pointers = bytes.clone();
        pointers.dedup_by_key(|byte| (byte.object, byte.argument));
        for pointer in pointers.into_iter().filter(|_| !World::is_private(to.object)) {
            self.reveal_parts(pointer, CaptureParts::all());
            self.escape_if(pointer, self.terms.truth(true));
            let is_address = !pointer.object.equals(pointer.object.like(NO_POINTER));
            self.note(
                Caveat::Doubt,
                is_local & is_address & World::is_local(pointer.object),
                "one local points to another",
            );
        }
        if bytes.is_empty() { Ok(()) } else { self.write(Effect::Bytes { to, bytes }) }
    }

    pub fn byte_count(&mut self, size: Scalar<'t>) -> Term<'t> {
        let size = self.definite(size).bits;
        self.undefined_if(!size.fits(self.world.pointer_bits, false));
        size.resize(self.world.pointer_bits, false)
    }

    pub fn copy_memory(&mut self, [to, from, size]: [Scalar<'t>; 3], may_overlap: bool) -> Modelled<()> {
        let size = self.byte_count(size);
        let from = self.access(from, size, Align::ONE, ModRef::READ);
        let to = self.access(to, size, Align::ONE, ModRef::WRITE);
        if !may_overlap {
            let is_near = (to.bits - from.bits).below(size) | (from.bits - to.bits).below(size);
            self.undefined_if(to.object.equals(from.object) & !to.bits.equals(from.bits) & is_near);
        }
        if let Some(size @ ..=SHORT_COPY) = size.small_value() {
            let bytes = self.read_bytes(from, size)?;
            return self.store_bytes(to, bytes);
        }
        if self.world.visible_bits(true) != self.world.visible_bits(false) && !World::is_private(to.object) {
            self.overlook("the addresses of locals in a long copy");
        }
        // The local may hold any argument.
        if !World::is_private(to.object) && !World::is_local(from.object).is_false() {
            self.world.clone().arguments.iter().flat_map(|argument| &argument.lanes).for_each(|&lane| {
                self.reveal_parts(lane, CaptureParts::all());
                self.lend(lane, World::is_local(from.object));
            });
        }
        self.write(Effect::Copy { to, size, from, before: self.state.memory.clone() })
    }

    pub fn fill_memory(&mut self, [to, byte, size]: [Scalar<'t>; 3]) -> Modelled<()> {
        let size = self.byte_count(size);
        let to = self.access(to, size, Align::ONE, ModRef::WRITE);
        self.write(Effect::Fill { to, size, byte: self.plain_byte(byte.bits).poison_if(byte.poison.spread(8)) })
    }

    /// The bits of a scalar or of a whole vector, and the mask of those that are poison.
    fn pack(&self, lanes: &[Scalar<'t>]) -> [Term<'t>; 2] {
        let ordered = self.in_memory_order(lanes.to_vec());
        [
            Term::join(ordered.iter().map(|it| it.bits)),
            Term::join(ordered.iter().map(|it| it.poison.spread(it.bits.width()))),
        ]
    }

    fn unpack(&self, [bits, poison]: [Term<'t>; 2], ty: Type) -> Lanes<'t> {
        let width = self.width(ty);
        let lane =
            |index| Scalar::from(bits.extract(index * width, width)).poison_if(any_set(poison, index * width, width));
        self.in_memory_order((0..self.ctx.lanes(ty).unwrap_or(1)).map(lane).collect())
    }

    fn in_memory_order(&self, mut parts: Lanes<'t>) -> Lanes<'t> {
        if self.layout.big_endian {
            parts.reverse();
        }
        parts
    }

    pub fn bitcast(&self, lanes: Lanes<'t>, to: Type) -> Lanes<'t> {
        if lanes[0].bits.width() == self.width(to) { lanes } else { self.unpack(self.pack(&lanes), to) }
    }

    /// The members of an aggregate, or the lanes of a vector if they are whole bytes, with their offsets.
    fn members(&self, ty: Type) -> Option<Vec<(usize, Type)>> {
        let members = member_types(self.ctx, ty).enumerate();
        if self.ctx.is_aggregate(ty) {
            return Some(
                members.map(|(index, it)| (self.layout.member_offset(ty, index as u64) as usize, it)).collect(),
            );
        }
        let width = self.width(ty) as usize;
        (self.ctx.is_vector(ty) && width.is_multiple_of(8))
            .then(|| members.map(|(index, it)| (index * width / 8, it)).collect())
    }

    pub fn to_bytes(&self, ty: Type, mut lanes: &[Scalar<'t>]) -> Modelled<Lanes<'t>> {
        let size = self.layout.store_size(ty) as usize;
        let mut bytes = Vec::new();
        if let Some(members) = self.members(ty) {
            for (offset, member) in members {
                let (own, rest) = lanes.split_at(leaves(self.ctx, member)?.len());
                bytes.resize_with(offset, || self.undef_byte());
                bytes.extend(self.to_bytes(member, own)?);
                lanes = rest;
            }
            bytes.resize_with(size, || self.undef_byte());
            return Ok(bytes);
        }
        let [mut bits, mut poison] = self.pack(lanes);
        if let padding @ 1.. = 8 * size as u32 - bits.width() {
            bits = self.undef(padding, Family::Undef as u32).concat(bits);
            let is_scrambled =
                self.world.otherwise("types that are not whole bytes", self.terms.truth(self.layout.big_endian));
            poison = poison | is_scrambled.spread(poison.width());
        }
        // The padding of poison is poison, so that a byte may stand in for a narrower type.
        if let padding @ 1.. = bits.width() - poison.width() {
            poison = (!poison.is_zero()).spread(padding).concat(poison);
        }
        let template = if self.ctx.is_ptr(ty) { lanes[0] } else { self.plain_byte(bits) };
        let byte =
            |index| Scalar { bits: bits.extract(8 * index, 8), poison: poison.extract(8 * index, 8), ..template };
        Ok(self.in_memory_order((0..size as u32).map(byte).collect()))
    }

    fn read_value(&mut self, ty: Type, bytes: &[Scalar<'t>]) -> Modelled<Lanes<'t>> {
        if let Some(members) = self.members(ty) {
            let members = members.into_iter().map(|(offset, member)| self.read_value(member, &bytes[offset..]));
            return Ok(members.collect::<Modelled<Vec<_>>>()?.concat());
        }
        let bytes = self.in_memory_order(bytes[..self.layout.store_size(ty) as usize].to_vec());
        let packed = [Term::join(bytes.iter().map(|byte| byte.bits)), Term::join(bytes.iter().map(|byte| byte.poison))];
        let mut lanes = self.unpack(packed, ty);
        if !self.layout.size_in_bits(ty).is_multiple_of(8) && !packed[0].has_undef() && self.is_source {
            let has_stored = self.writes.iter().any(|write| !matches!(*write.effect, Effect::Call { .. }));
            self.note(
                Caveat::Doubt,
                self.terms.truth(has_stored),
                "a type that is not whole bytes is read from another",
            );
        }
        if !self.ctx.is_ptr(ty) {
            let is_address =
                |byte: &Scalar<'t>| !byte.object.is_zero() & !byte.object.equals(byte.object.like(NO_POINTER));
            bytes.iter().for_each(|&byte| self.reveal_parts(byte, CaptureParts::ADDRESS));
            let is_punned =
                self.world.otherwise("reading a pointer as a number", self.terms.any(bytes.iter().map(is_address)));
            lanes.iter_mut().for_each(|lane| *lane = lane.poison_if(is_punned));
        } else if !(packed[0].has_undef() && bytes.iter().all(|byte| byte.object.is_true())) {
            let is_number = self.terms.any(bytes.iter().map(|byte| byte.object.equals(byte.object.like(NO_POINTER))));
            let stored = Scalar { object: bytes[0].object, argument: bytes[0].argument, ..lanes[0] };
            lanes[0] = if is_number.is_false() {
                stored
            } else {
                Scalar::choose(is_number, self.pointer_at(lanes[0]), stored)
            };
            let is_punned = (is_number | stored.object.is_zero()) & !stored.bits.is_zero();
            lanes[0] = lanes[0].poison_if(self.world.otherwise("reading a number as a pointer", is_punned));
        }
        Ok(lanes)
    }

    /// A pointer made from a number belongs to whichever object lies there.
    pub fn pointer_at(&self, address: Scalar<'t>) -> Scalar<'t> {
        let object = address.bits.apply("owner", 0, self.world.visible_bits(true)).resize(OBJECT_BITS, false);
        let pointer = Scalar { object: address.bits.is_zero().choose(object.like(0), object), ..address };
        self.with_any_basis(pointer, address.bits)
    }
}

pub fn is_multiple(value: Term<'_>, align: Align) -> Term<'_> {
    match align.log2().min(value.width()) {
        0 => value.terms.truth(true),
        bits => value.extract(0, bits).is_zero(),
    }
}

/// Byte by byte, where masks are uniform and fold to the conditions that they were made from.
fn any_set(mask: Term<'_>, start: u32, width: u32) -> Term<'_> {
    let end = start + width;
    let edges: Vec<u32> = (start..=end).filter(|&bit| bit == start || bit == end || bit.is_multiple_of(8)).collect();
    mask.terms.any(edges.windows(2).map(|edge| !mask.extract(edge[0], edge[1] - edge[0]).is_zero()))
}
