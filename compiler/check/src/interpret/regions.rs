//! The memory that a call leaves behind, in a form that can be compared with another module's.

use passlens_ir::{ApInt, Attr, GlobalId, Linkage, Type};

use super::memory::Place;
use super::{Byte, Machine, ObjectKind, Provenance, Scalar};

/// What was behind an argument, or in a global, when the call returned.
#[derive(Clone, Debug)]
pub struct Region {
    /// `argument 1` or `@name`.
    pub name: String,
    /// Each is `place = value`. There are none if the call left it as it was.
    pub changes: Vec<String>,
    /// Whether the caller may look at it. Passes are free to remove or reshape the others.
    is_visible: bool,
    is_big_endian: bool,
    bytes: Vec<Byte>,
    /// By ascending offset.
    pointers: Vec<StoredPointer>,
}

#[derive(Clone, Debug)]
struct StoredPointer {
    offset: usize,
    size: usize,
    /// What it points to, if that has the same name in every module.
    target: Option<String>,
    /// False for a number that merely equals an address.
    is_certain: bool,
}

/// An array or a string that was made for an argument.
pub(super) struct ArgumentObject {
    pub parameter: usize,
    pub pointer: Scalar,
    pub ty: Type,
    pub is_string: bool,
    pub first_bytes: Vec<Byte>,
}

impl Region {
    /// Under another data layout, the same values are other bytes.
    pub(super) fn is_comparable_with(&self, other: &Self) -> bool {
        let is_laid_out_alike = self.bytes.len() == other.bytes.len() && self.is_big_endian == other.is_big_endian;
        self.is_visible && other.is_visible && is_laid_out_alike
    }

    /// The first byte that a program which left `source` may not be turned into leaving.
    pub(super) fn first_fault(&self, source: &Self) -> Option<usize> {
        let mut offset = 0;
        while let (Some(after), Some(before)) = (self.bytes.get(offset), source.bytes.get(offset)) {
            let (is_right, size) = match (self.pointer_at(offset), source.pointer_at(offset)) {
                (Some(new), Some(old)) if new.size == old.size => {
                    let range = offset..offset + new.size;
                    let is_same_number =
                        !new.is_certain && !old.is_certain && self.bytes[range.clone()] == source.bytes[range];
                    (is_same_number || new.may_equal(old), new.size)
                }
                _ => (after.refines(*before), 1),
            };
            if !is_right {
                return Some(offset);
            }
            offset += size;
        }
        None
    }

    fn pointer_at(&self, offset: usize) -> Option<&StoredPointer> {
        self.pointers.binary_search_by_key(&offset, |pointer| pointer.offset).ok().map(|index| &self.pointers[index])
    }
}

impl StoredPointer {
    /// Addresses say nothing, since objects lie elsewhere once a pass has removed one.
    fn may_equal(&self, other: &Self) -> bool {
        self.target.is_none() || other.target.is_none() || self.target == other.target
    }
}

impl Byte {
    fn refines(self, source: Self) -> bool {
        let changed = self.value ^ source.value | self.undef;
        source.poison != 0 || self.poison == 0 && changed & !source.undef == 0
    }
}

impl Machine<'_> {
    /// Only for the end of a run, since it gives the globals their first contents again.
    pub(super) fn take_regions(&mut self, called: GlobalId) -> Vec<Region> {
        let is_dead = |parameter| self.module.function(called).attrs.param(parameter).has(Attr::DeadOnReturn);
        let of_argument = |(index, object): (usize, &ArgumentObject)| {
            let place = self.memory.place(&object.pointer, 0)?;
            let name = self.argument_name(index);
            let changes = self.describe_changes(&name, place, object.ty, &object.first_bytes, object.is_string);
            Some(self.region(name, place, changes, !is_dead(object.parameter)))
        };
        let mut regions: Vec<_> = self.argument_objects.iter().enumerate().filter_map(of_argument).collect();
        let module = self.module;
        regions.extend(module.global_ids().filter_map(|id| self.take_global(id)));
        regions
    }

    fn take_global(&mut self, id: GlobalId) -> Option<Region> {
        let global = &self.module[id];
        let init = global.variable().filter(|variable| !variable.constant)?.init?;
        let is_visible = !global.linkage.is_local() && global.linkage != Linkage::Appending;
        if !is_visible && self.globals[id].is_none() {
            return None;
        }
        // One that this run never mentioned may be written by the run that it is compared with.
        let pointer = self.constant(self.module.address_of(id)).ok()?.scalar().clone();
        let place = self.memory.place(&pointer, 0)?;
        let last = self.memory.save(place.slot);
        self.initialise(pointer, init).ok()?;
        let first_bytes = self.memory.restore(place.slot, last);
        let name = format!("@{}", self.module.name_of(id));
        let changes = self.describe_changes(&name, place, global.value_type, &first_bytes, true);
        Some(self.region(name, place, changes, is_visible))
    }

    fn region(&self, name: String, place: Place, changes: Vec<String>, is_visible: bool) -> Region {
        let bytes = if is_visible { self.memory.object(place.slot).bytes.clone() } else { Vec::new() };
        let (mut pointers, mut offset) = (Vec::new(), 0);
        while offset < bytes.len() {
            let pointer = self.stored_pointer(place.at(offset as u64), &bytes[offset..]);
            offset += pointer.as_ref().map_or(1, |pointer| pointer.size);
            pointers.extend(pointer);
        }
        Region { name, changes, is_visible, is_big_endian: self.layout.big_endian, bytes, pointers }
    }

    /// The pointer that starts at `place`. One that was copied as a number is known by its address alone.
    fn stored_pointer(&self, place: Place, rest: &[Byte]) -> Option<StoredPointer> {
        let bits = self.layout.pointer_bits(0);
        let usual_size = bits as usize / 8;
        let provenance_at = |index: usize| self.memory.provenance(place.at(index as u64), 1);
        let provenance = provenance_at(0);
        let size = match provenance {
            Some(_) => (0..usual_size).take_while(|&index| provenance_at(index) == provenance).count(),
            None if place.offset.is_multiple_of(usual_size) => usual_size,
            None => return None,
        };
        let bytes = rest.get(..size).filter(|bytes| bytes.iter().all(|byte| byte.undef | byte.poison == 0))?;
        let append = |address: u64, byte: &Byte| address << 8 | u64::from(byte.value);
        let address =
            if self.layout.big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rev().fold(0, append) };
        let pointer = Scalar { provenance: provenance.unwrap_or(Provenance::ANY), ..ApInt::new(bits, address).into() };
        let is_certain = !pointer.provenance.same_object(Provenance::ANY);
        if !is_certain && self.memory.slot_of(&pointer).is_none() {
            return None;
        }
        Some(StoredPointer { offset: place.offset, size, target: self.lasting_pointee(&pointer), is_certain })
    }

    pub(super) fn lasting_pointee(&self, pointer: &Scalar) -> Option<String> {
        self.pointee(pointer).filter(|pointee| pointee.is_lasting).map(|pointee| pointee.place)
    }

    pub(super) fn pointee(&self, pointer: &Scalar) -> Option<Pointee> {
        let slot = self.memory.slot_of(pointer).filter(|_| pointer.is_defined())?;
        let object = self.memory.object(slot);
        let (name, is_lasting) = match object.kind {
            ObjectKind::Global(id) | ObjectKind::Missing(id) | ObjectKind::Function(id) => {
                (format!("@{}", self.module.name_of(id)), !self.module[id].linkage.is_local())
            }
            _ => {
                let is_it = |argument: &ArgumentObject| self.memory.slot_of(&argument.pointer) == Some(slot);
                (self.argument_name(self.argument_objects.iter().position(is_it)?), true)
            }
        };
        let offset = pointer.address().wrapping_sub(object.address) as i64;
        Some(Pointee { place: if offset == 0 { name } else { format!("{name} + {offset}") }, is_lasting })
    }

    fn argument_name(&self, index: usize) -> String {
        let parameter = self.argument_objects[index].parameter;
        match self.argument_objects[..index].iter().filter(|earlier| earlier.parameter == parameter).count() {
            0 => format!("argument {}", parameter + 1),
            earlier => format!("argument {}.{}", parameter + 1, earlier + 1),
        }
    }
}

/// A place in a global or behind an argument.
pub(super) struct Pointee {
    pub place: String,
    /// No pass renames it, or merges it with another.
    is_lasting: bool,
}
