//! The program's objects: where they lie, how long they live, and what their bytes hold.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use passlens_ir::{Align, ApInt, GlobalId, Origin};

use super::{Result, Scalar, State, StopKind, stop, undefined};

const STACK_START: u64 = 0x10_0000;
const HEAP_START: u64 = 0x4000_0000;
/// What an object costs besides its bytes, so that empty ones count too.
const OVERHEAD: u64 = 32;
/// This many dead objects are remembered, to say what a dangling pointer pointed to.
const QUARANTINE: usize = 256;

/// Which object a pointer may access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Provenance {
    slot: u32,
    /// Tells apart the objects that have used one slot.
    generation: u32,
    /// The pointer argument that it is based on, if that has promises to keep.
    pub(super) borrow: u32,
}

impl Provenance {
    pub const NONE: Self = Self { slot: 0, generation: 0, borrow: 0 };
    /// Of a pointer made from an integer: whichever object lies at its address.
    pub const ANY: Self = Self { slot: 0, generation: 1, borrow: 0 };

    pub fn same_object(self, other: Self) -> bool {
        (self.slot, self.generation) == (other.slot, other.generation)
    }
}

/// Eight bits, with the masks of those that are `undef` and those that are poison.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Byte {
    pub value: u8,
    pub undef: u8,
    pub poison: u8,
}

impl Byte {
    pub const UNDEF: Self = Self { value: 0, undef: 0xff, poison: 0 };
    pub const POISON: Self = Self { value: 0, undef: 0, poison: 0xff };

    pub const fn of(value: u8) -> Self {
        Self { value, undef: 0, poison: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    Stack,
    Heap,
    Global(GlobalId),
    /// A variable that is declared but not defined.
    Missing(GlobalId),
    Function(GlobalId),
    /// Made by the C library, or for an argument.
    Outside,
}

pub(super) struct Object {
    pub kind: ObjectKind,
    pub address: u64,
    pub size: u64,
    pub origin: Origin,
    pub writable: bool,
    pub freed: bool,
    /// A stack object outside its lifetime markers.
    pub dormant: bool,
    /// How many objects were made before it.
    pub birth: u64,
    generation: u32,
    pub bytes: Vec<Byte>,
    /// For each byte, or empty until a pointer is stored.
    provenances: Vec<Provenance>,
}

/// What an object held at some time.
pub(super) struct Contents(Vec<Byte>, Vec<Provenance>);

/// Bytes of one object that a pointer has been allowed to touch.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub slot: usize,
    pub offset: usize,
}

impl Place {
    pub fn at(self, offset: u64) -> Self {
        Self { offset: self.offset + offset as usize, ..self }
    }

    fn range(self, len: usize) -> Range<usize> {
        self.offset..self.offset + len
    }
}

pub struct Memory {
    /// Slot 0 is never used.
    objects: Vec<Option<Object>>,
    free_slots: VecDeque<usize>,
    /// The slots of the stack's objects, by ascending address.
    stack: Vec<usize>,
    others: BTreeMap<u64, usize>,
    heap_end: u64,
    pub(super) births: u64,
    used: u64,
    limit: u64,
}

impl Memory {
    pub(super) fn new(limit: u64) -> Self {
        Self {
            objects: vec![None],
            free_slots: VecDeque::new(),
            stack: Vec::new(),
            others: BTreeMap::new(),
            heap_end: HEAP_START,
            births: 0,
            used: 0,
            limit,
        }
    }

    pub(super) fn charge(&mut self, bytes: u64) -> Result<()> {
        if bytes > self.limit - self.used {
            return stop(StopKind::Limit, format!("the program needs more than {} MiB of memory", self.limit >> 20));
        }
        self.used += bytes;
        Ok(())
    }

    pub(super) fn refund(&mut self, bytes: u64) {
        self.used -= bytes;
    }

    /// A pointer of `bits` bits to a new object of `undef` bytes.
    pub fn allocate(&mut self, kind: ObjectKind, size: u64, align: Align, bits: u32) -> Result<Scalar> {
        let stack_end =
            self.stack.last().map_or(STACK_START, |&slot| self.object(slot).address + self.object(slot).size);
        let after = if kind == ObjectKind::Stack { stack_end } else { self.heap_end };
        // No more aligned than was asked for, so that an access that claims more is caught.
        let address = align.round_up(after + 1) | align.bytes();
        let pointer = self.allocate_at(kind, address, size, bits)?;
        if (address + size).unbounded_shr(bits) != 0 {
            return stop(StopKind::Limit, format!("the program has used up its {bits}-bit addresses"));
        }
        if kind != ObjectKind::Stack {
            self.heap_end = address + size;
        }
        Ok(pointer)
    }

    pub fn allocate_at(&mut self, kind: ObjectKind, address: u64, size: u64, bits: u32) -> Result<Scalar> {
        self.charge(size.saturating_add(OVERHEAD))?;
        let reused = if self.free_slots.len() > QUARANTINE { self.free_slots.pop_front() } else { None };
        let generation = reused.map_or(0, |slot| self.object(slot).generation.wrapping_add(1));
        let slot = reused.unwrap_or_else(|| {
            self.objects.push(None);
            self.objects.len() - 1
        });
        self.objects[slot] = Some(Object {
            kind,
            address,
            size,
            origin: Origin::NONE,
            writable: true,
            freed: false,
            dormant: false,
            birth: self.births,
            generation,
            bytes: vec![Byte::UNDEF; size as usize],
            provenances: Vec::new(),
        });
        self.births += 1;
        if kind == ObjectKind::Stack {
            self.stack.push(slot);
        } else {
            self.others.insert(address, slot);
        }
        let provenance = Provenance { slot: slot as u32, generation, borrow: 0 };
        Ok(Scalar { bits: ApInt::new(bits, address), state: State::Defined, provenance })
    }

    pub(super) fn release(&mut self, slot: usize) {
        let object = self.object_mut(slot);
        (object.freed, object.bytes, object.provenances) = (true, Vec::new(), Vec::new());
        let (kind, address, size) = (object.kind, object.address, object.size);
        if kind != ObjectKind::Stack {
            self.others.remove(&address);
        }
        self.refund(size + OVERHEAD);
        self.free_slots.push_back(slot);
    }

    pub(super) fn stack_depth(&self) -> usize {
        self.stack.len()
    }

    pub(super) fn pop_stack_to(&mut self, depth: usize) {
        while self.stack.len() > depth
            && let Some(slot) = self.stack.pop()
        {
            self.release(slot);
        }
    }

    #[inline]
    pub(super) fn object(&self, slot: usize) -> &Object {
        self.objects[slot].as_ref().expect("a slot in use")
    }

    #[inline]
    pub(super) fn object_mut(&mut self, slot: usize) -> &mut Object {
        self.objects[slot].as_mut().expect("a slot in use")
    }

    /// The object that a pointer belongs to, dead or alive, if that is still known.
    #[inline]
    pub(super) fn slot_of(&self, pointer: &Scalar) -> Option<usize> {
        let Provenance { slot, generation, .. } = pointer.provenance;
        if slot != 0 {
            return (self.object(slot as usize).generation == generation).then_some(slot as usize);
        }
        if generation == Provenance::NONE.generation {
            return None;
        }
        let address = pointer.address();
        let below = self.stack.partition_point(|&slot| self.object(slot).address <= address);
        let nearest = [self.stack[..below].last(), self.others.range(..=address).next_back().map(|(_, slot)| slot)];
        nearest
            .into_iter()
            .flatten()
            .copied()
            .find(|&slot| address - self.object(slot).address <= self.object(slot).size)
    }

    pub(super) fn object_of(&mut self, pointer: &Scalar) -> Option<&mut Object> {
        self.slot_of(pointer).map(|slot| self.object_mut(slot))
    }

    /// The addresses that `getelementptr inbounds` must stay within, if they are known.
    pub(super) fn bounds(&self, pointer: &Scalar) -> Option<(u64, u64)> {
        if pointer.provenance.same_object(Provenance::NONE) {
            return Some((0, 0));
        }
        let object = self.object(self.slot_of(pointer).filter(|_| pointer.provenance.slot != 0)?);
        let is_sized = !matches!(object.kind, ObjectKind::Missing(_) | ObjectKind::Function(_));
        is_sized.then(|| (object.address, object.address + object.size))
    }

    /// The `size` bytes at a pointer, if they all lie in its object and that is alive.
    #[inline]
    pub(super) fn place(&self, pointer: &Scalar, size: u64) -> Option<Place> {
        let slot = self.slot_of(pointer)?;
        let object = self.object(slot);
        let offset = pointer.address().checked_sub(object.address)?;
        (!object.freed && offset <= object.size && size <= object.size - offset)
            .then_some(Place { slot, offset: offset as usize })
    }

    #[inline]
    pub(super) fn bytes(&self, place: Place, len: usize) -> &[Byte] {
        &self.object(place.slot).bytes[place.range(len)]
    }

    /// The bytes, to be filled with a value that has this provenance.
    #[inline]
    pub(super) fn overwrite(&mut self, place: Place, len: usize, provenance: Provenance) -> &mut [Byte] {
        let object = self.object_mut(place.slot);
        if provenance != Provenance::NONE && object.provenances.is_empty() {
            object.provenances = vec![Provenance::NONE; object.bytes.len()];
        }
        if let Some(provenances) = object.provenances.get_mut(place.range(len)) {
            provenances.fill(provenance);
        }
        &mut object.bytes[place.range(len)]
    }

    /// The provenance that all of these bytes share, if they do.
    pub(super) fn provenance(&self, place: Place, len: usize) -> Option<Provenance> {
        let (first, rest) = self.object(place.slot).provenances.get(place.range(len))?.split_first()?;
        (*first != Provenance::NONE && rest.iter().all(|other| other == first)).then_some(*first)
    }

    pub(super) fn copy(&mut self, to: Place, from: Place, len: usize) {
        let bytes = self.bytes(from, len).to_vec();
        let provenances = self.object(from.slot).provenances.get(from.range(len)).unwrap_or_default().to_vec();
        let any = provenances.iter().copied().find(|&provenance| provenance != Provenance::NONE);
        self.overwrite(to, len, any.unwrap_or_default()).copy_from_slice(&bytes);
        if any.is_some() {
            self.object_mut(to.slot).provenances[to.range(len)].copy_from_slice(&provenances);
        }
    }

    pub(super) fn save(&self, slot: usize) -> Contents {
        let object = self.object(slot);
        Contents(object.bytes.clone(), object.provenances.clone())
    }

    /// Gives the bytes that it replaces.
    pub(super) fn restore(&mut self, slot: usize, Contents(bytes, provenances): Contents) -> Vec<Byte> {
        let object = self.object_mut(slot);
        object.provenances = provenances;
        std::mem::replace(&mut object.bytes, bytes)
    }

    /// Frees the heap object that starts at `pointer`.
    pub fn free(&mut self, pointer: &Scalar) -> Result<()> {
        match self.slot_of(pointer).map(|slot| (slot, self.object(slot))) {
            Some((_, object)) if object.kind == ObjectKind::Heap && object.freed => undefined("memory is freed twice"),
            Some((slot, object)) if object.kind == ObjectKind::Heap && object.address == pointer.address() => {
                self.release(slot);
                Ok(())
            }
            _ => undefined("the pointer that is freed did not come from an allocation, or was freed before"),
        }
    }

    /// Reads a byte from outside the program, with no check but that it exists.
    pub fn peek(&self, pointer: &Scalar) -> Option<(Byte, Provenance)> {
        let place = self.place(pointer, 1)?;
        Some((self.bytes(place, 1)[0], self.provenance(place, 1).unwrap_or_default()))
    }

    /// Writes a byte from outside the program, if it exists.
    pub fn poke(&mut self, pointer: &Scalar, byte: Byte, provenance: Provenance) {
        if let Some(place) = self.place(pointer, 1) {
            self.overwrite(place, 1, provenance)[0] = byte;
        }
    }

    pub fn make_constant(&mut self, pointer: &Scalar) {
        if let Some(object) = self.object_of(pointer) {
            object.writable = false;
        }
    }
}
