//! Loads and stores: whether they are allowed, and how values lie in bytes.

use passlens_ir::{Align, ApInt, ModRef, Type};
use smallvec::SmallVec;

use super::memory::Place;
use super::value::{check_fits_register, is_scalar, member_types};
use super::{Byte, Machine, ObjectKind, Provenance, Result, Scalar, Val, undefined, unsupported};

/// The bits of a scalar or of a whole vector, with the masks of those that are `undef` and poison.
struct Packed([ApInt; 3]);

impl Packed {
    fn of(scalar: &Scalar) -> Self {
        let (open, none) = (scalar.open_bits(), ApInt::zero(scalar.bits.bits()));
        Self(if scalar.is_poison() { [scalar.bits.clone(), none, open] } else { [scalar.bits.clone(), open, none] })
    }

    fn extract(&self, start: u32, bits: u32) -> Scalar {
        let [value, undef, poison] = self.0.each_ref().map(|part| part.extract(start, bits));
        if poison.is_zero() { Scalar::partly_undef(value, undef) } else { Scalar::poison(bits) }
    }
}

impl Machine<'_> {
    /// Checks that `pointer` may read or write `size` bytes.
    #[inline]
    pub(super) fn access(&mut self, pointer: &Scalar, size: u64, align: Align, mode: ModRef) -> Result<Place> {
        pointer.definite(self.ctx, "the address of a memory access")?;
        let Some(place) = self.memory.place(pointer, size) else { return self.bad_access(pointer, size, mode) };
        let object = self.memory.object(place.slot);
        if mode.contains(ModRef::WRITE) && (!object.writable || object.dormant) {
            let why = if object.dormant { "outside its lifetime markers" } else { "which is constant" };
            return undefined(format!("a write to {}, {why}", self.describe_object(place.slot)));
        }
        if pointer.address() & (align.bytes() - 1) != 0 {
            let (object, align) = (self.describe_object(place.slot), align.bytes());
            return undefined(format!("offset {} of {object} need not be aligned to {align} bytes", place.offset));
        }
        if object.writable && self.promises.are_active() {
            self.promises.check_access(pointer.provenance, place, object.birth, size, mode)?;
        }
        Ok(place)
    }

    #[cold]
    fn bad_access(&self, pointer: &Scalar, size: u64, mode: ModRef) -> Result<Place> {
        let verb = if mode.contains(ModRef::WRITE) { "write" } else { "read" };
        let access = format!("a {verb} of {size} byte{}", if size == 1 { "" } else { "s" });
        let Some(slot) = self.memory.slot_of(pointer) else {
            return undefined(match pointer.address() {
                0 => format!("{access} through a null pointer"),
                address => format!("{access} at {address:#x}, through a pointer to no live object"),
            });
        };
        let (object, name) = (self.memory.object(slot), self.describe_object(slot));
        let offset = pointer.address().wrapping_sub(object.address) as i64;
        match object.kind {
            ObjectKind::Missing(_) => unsupported(format_args!("{access} of {name}, which is not defined here")),
            ObjectKind::Stack if object.freed => undefined(format!("{access} of {name}, after its function returned")),
            _ if object.freed => undefined(format!("{access} of {name}, after it was freed")),
            _ => undefined(format!("{access} at offset {offset} of {name}, whose size is {}", object.size)),
        }
    }

    fn describe_object(&self, slot: usize) -> String {
        let object = self.memory.object(slot);
        let line = self.ctx.origin_line(object.origin);
        let place = if line == 0 { String::new() } else { format!(" from line {line}") };
        match object.kind {
            ObjectKind::Stack => format!("the stack object{place}"),
            ObjectKind::Heap => format!("the allocation{place}"),
            ObjectKind::Outside => "the object".into(),
            ObjectKind::Global(id) | ObjectKind::Missing(id) | ObjectKind::Function(id) => {
                format!("@{}", self.module.name_of(id))
            }
        }
    }

    pub(super) fn load(&mut self, pointer: &Scalar, ty: Type, align: Align) -> Result<Val> {
        if !is_scalar(self.ctx, ty) {
            check_fits_register(self.ctx, ty)?;
        }
        let place = self.access(pointer, self.layout.store_size(ty), align, ModRef::READ)?;
        if self.memory.object(place.slot).dormant {
            return self.filled(ty, Scalar::poison);
        }
        Ok(self.read(place, ty))
    }

    pub(super) fn store(&mut self, pointer: &Scalar, ty: Type, value: &Val, align: Align) -> Result<()> {
        let place = self.access(pointer, self.layout.store_size(ty), align, ModRef::WRITE)?;
        self.write(place, ty, value);
        Ok(())
    }

    /// Where a member starts. `None` for lanes that are not whole bytes.
    fn member_place(&self, place: Place, ty: Type, index: usize) -> Option<Place> {
        if !self.ctx.is_vector(ty) {
            return Some(place.at(self.layout.member_offset(ty, index as u64)));
        }
        let bits = self.layout.size_in_bits(self.ctx.scalar_type(ty));
        bits.is_multiple_of(8).then(|| place.at(index as u64 * bits / 8))
    }

    pub(super) fn read(&self, place: Place, ty: Type) -> Val {
        if !is_scalar(self.ctx, ty) {
            let member = |(index, member)| Some(self.read(self.member_place(place, ty, index)?, member));
            if let Some(members) = member_types(self.ctx, ty).enumerate().map(member).collect() {
                return members;
            }
        }
        let bits = self.layout.size_in_bits(ty) as u32;
        let bytes = self.memory.bytes(place, bits.div_ceil(8) as usize);
        let gather = |part: fn(&Byte) -> u8| {
            let mut parts: SmallVec<[u8; 16]> = bytes.iter().map(part).collect();
            if self.layout.big_endian {
                parts.reverse();
            }
            ApInt::from_le_bytes(bits, &parts)
        };
        let value = gather(|byte| byte.value);
        let mut result = if is_scalar(self.ctx, ty) && bytes.iter().all(|byte| byte.undef | byte.poison == 0) {
            value.into()
        } else {
            self.unpack(&Packed([value, gather(|byte| byte.undef), gather(|byte| byte.poison)]), ty)
        };
        if let Val::Scalar(pointer) = &mut result
            && self.ctx.is_ptr(ty)
        {
            pointer.provenance = self.memory.provenance(place, bytes.len()).unwrap_or(provenance_of_integer(pointer));
        }
        result
    }

    pub(super) fn write(&mut self, place: Place, ty: Type, value: &Val) {
        let size = self.layout.store_size(ty) as usize;
        if let Val::Members(members) = value
            && (members.is_empty() || self.member_place(place, ty, 0).is_some())
        {
            self.memory.overwrite(place, size, Provenance::NONE).fill(Byte::UNDEF);
            for (index, (member, member_type)) in members.iter().zip(member_types(self.ctx, ty)).enumerate() {
                if let Some(member_place) = self.member_place(place, ty, index) {
                    self.write(member_place, member_type, member);
                }
            }
            return;
        }
        let bits = self.layout.size_in_bits(ty);
        let is_plain = matches!(value, Val::Scalar(scalar) if scalar.is_defined() && bits <= 64);
        let parts = (!is_plain).then(|| self.pack(value).0.map(|part| part.to_le_bytes()));
        let first = value.lane(0);
        let bytes = self.memory.overwrite(place, size, first.provenance);
        for (index, byte) in bytes.iter_mut().enumerate() {
            *byte = match &parts {
                Some([value, undef, poison]) => {
                    Byte { value: value[index], undef: undef[index], poison: poison[index] }
                }
                None => Byte::of((first.bits.low_u64() >> (8 * index)) as u8),
            };
        }
        if !bits.is_multiple_of(8) {
            let padding = 0xff << (bits % 8);
            if bytes.iter().any(|byte| byte.poison != 0) {
                bytes[size - 1].poison |= padding;
            } else {
                bytes[size - 1].undef |= padding;
            }
        }
        if self.layout.big_endian {
            bytes.reverse();
        }
    }

    fn pack(&self, value: &Val) -> Packed {
        let lanes = value.lanes().iter().map(|lane| Packed::of(lane.scalar()));
        let join = |earlier: Packed, later: Packed| {
            let (high, low) = if self.layout.big_endian { (earlier, later) } else { (later, earlier) };
            Packed([0, 1, 2].map(|part| high.0[part].concat(&low.0[part])))
        };
        lanes.reduce(join).expect("a vector has lanes")
    }

    fn unpack(&self, packed: &Packed, ty: Type) -> Val {
        let bits = self.layout.size_in_bits(self.ctx.scalar_type(ty)) as u32;
        let Some(lanes) = self.ctx.lanes(ty) else { return packed.extract(0, bits).into() };
        let position = |lane| if self.layout.big_endian { lanes - 1 - lane } else { lane };
        (0..lanes).map(|lane| Val::from(packed.extract(position(lane) * bits, bits))).collect()
    }

    pub(super) fn bitcast(&self, value: &Val, to: Type) -> Val {
        match (self.ctx.is_ptr(self.ctx.scalar_type(to)), self.ctx.is_vector(to)) {
            (false, _) => self.unpack(&self.pack(value), to),
            (true, true) => value.lanes().iter().cloned().collect(),
            (true, false) => value.lanes()[0].clone(),
        }
    }

    pub(super) fn copy_memory(&mut self, to: &Scalar, from: &Scalar, size: u64, may_overlap: bool) -> Result<()> {
        if size == 0 {
            return Ok(());
        }
        let source = self.access(from, size, Align::ONE, ModRef::READ)?;
        let target = self.access(to, size, Align::ONE, ModRef::WRITE)?;
        let distance = source.offset.abs_diff(target.offset) as u64;
        if !may_overlap && source.slot == target.slot && (1..size).contains(&distance) {
            return undefined("the source and the destination of a memcpy overlap");
        }
        self.steps += size / 16;
        if self.memory.object(source.slot).dormant {
            self.memory.overwrite(target, size as usize, Provenance::NONE).fill(Byte::POISON);
        } else {
            self.memory.copy(target, source, size as usize);
        }
        Ok(())
    }

    pub(super) fn fill_memory(&mut self, to: &Scalar, value: &Scalar, size: u64) -> Result<()> {
        if size != 0 {
            let place = self.access(to, size, Align::ONE, ModRef::WRITE)?;
            let [value, undef, poison] = Packed::of(value).0.map(|part| part.low_u64() as u8);
            self.steps += size / 16;
            self.memory.overwrite(place, size as usize, Provenance::NONE).fill(Byte { value, undef, poison });
        }
        Ok(())
    }

    /// A byte that the C library branches on.
    pub(super) fn load_byte(&mut self, pointer: &Scalar, offset: u64) -> Result<u8> {
        self.steps += u64::from(offset % 16 == 15);
        let byte = self.load(&pointer.offset(offset), Type::I8, Align::ONE)?;
        Ok(byte.scalar().definite(self.ctx, "a byte that the C library reads")?.low_u64() as u8)
    }

    /// The bytes before the terminator, and at most `limit` of them.
    pub(super) fn load_string(&mut self, pointer: &Scalar, limit: u64) -> Result<Vec<u8>> {
        (0..limit).map(|offset| self.load_byte(pointer, offset)).take_while(|byte| *byte != Ok(0)).collect()
    }

    pub(super) fn store_bytes(&mut self, pointer: &Scalar, bytes: &[u8]) -> Result<()> {
        if !bytes.is_empty() {
            let place = self.access(pointer, bytes.len() as u64, Align::ONE, ModRef::WRITE)?;
            self.write_bytes(place, bytes);
        }
        Ok(())
    }

    pub(super) fn write_bytes(&mut self, place: Place, bytes: &[u8]) {
        self.steps += bytes.len() as u64 / 16;
        let targets = self.memory.overwrite(place, bytes.len(), Provenance::NONE);
        targets.iter_mut().zip(bytes).for_each(|(target, &byte)| *target = Byte::of(byte));
    }

    pub(super) fn allocate(&mut self, kind: ObjectKind, size: u64, align: Align, space: u32) -> Result<Scalar> {
        let pointer = self.memory.allocate(kind, size, align, self.layout.pointer_bits(space))?;
        self.steps += size / 16;
        if let Some(object) = self.memory.object_of(&pointer) {
            object.origin = self.origin;
        }
        Ok(pointer)
    }

    pub(super) fn allocate_string(&mut self, kind: ObjectKind, text: &[u8]) -> Result<Scalar> {
        let pointer = self.allocate(kind, text.len() as u64 + 1, Align::new(16), 0)?;
        self.store_bytes(&pointer, &[text, &[0]].concat())?;
        Ok(pointer)
    }
}

pub(super) fn provenance_of_integer(address: &Scalar) -> Provenance {
    if address.bits.is_zero() { Provenance::NONE } else { Provenance::ANY }
}
