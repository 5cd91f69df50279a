//! Values as the bytes that they would be in memory: what a store followed by a load of another type computes.

use passlens_ir::{ApInt, Builder, Flags, Module, Op, Type, Value};

/// Whether values of the type are plain bits, which can be cut up and put together again.
pub fn is_plain(module: &Module, ty: Type) -> bool {
    let (ctx, layout) = (&module.ctx, &module.layout);
    let scalar = ctx.scalar_type(ty);
    let is_number = ctx.is_int(scalar) || ctx.is_float(scalar);
    let is_address = ctx.address_space(scalar).is_some_and(|space| !layout.non_integral_spaces.contains(&space));
    (is_number || is_address) && layout.has_fixed_size(ty) && layout.store_size(ty) <= 1 << 12
}

pub fn int_of_bytes(module: &Module, bytes: u64) -> Type {
    module.ctx.int_type(bytes as u32 * 8)
}

/// The size of a vector's lanes, if they are whole bytes.
pub fn lane_bytes(module: &Module, ty: Type) -> Option<u64> {
    module.ctx.lanes(ty)?;
    let bits = module.layout.size_in_bits(module.ctx.scalar_type(ty));
    bits.is_multiple_of(8).then_some(bits / 8)
}

/// The first lane and the number of lanes, if the bytes are whole lanes of a vector.
pub fn lanes_at(module: &Module, ty: Type, offset: u64, bytes: u64) -> Option<(u32, u32)> {
    let lane = lane_bytes(module, ty).filter(|&lane| offset.is_multiple_of(lane) && bytes.is_multiple_of(lane))?;
    Some(((offset / lane) as u32, (bytes / lane) as u32))
}

/// The lane that holds all of the bytes, and where in it they start.
fn lane_around(module: &Module, ty: Type, offset: u64, bytes: u64) -> Option<(u64, u64)> {
    lane_bytes(module, ty).filter(|lane| offset % lane + bytes <= *lane).map(|lane| (offset / lane, offset % lane))
}

/// A vector is cut up as bytes, since one poison lane would make all of an integer poison.
pub fn byte_vector(module: &Module, ty: Type, bytes: u64) -> Option<Type> {
    let is_whole_bytes = module.ctx.is_vector(ty) && module.layout.size_in_bits(ty).is_multiple_of(8);
    (is_whole_bytes && bytes > 1).then(|| module.ctx.vector_type(Type::I8, bytes as u32))
}

/// The natural type for some of the bytes of a `ty`.
pub fn part_type(module: &Module, ty: Type, offset: u64, bytes: u64) -> Type {
    match lanes_at(module, ty, offset, bytes) {
        _ if bytes == module.layout.store_size(ty) => ty,
        Some((_, 1)) => module.ctx.scalar_type(ty),
        Some((_, count)) => module.ctx.vector_type(module.ctx.scalar_type(ty), count),
        None if lane_around(module, ty, offset, bytes).is_some() => int_of_bytes(module, bytes),
        None => byte_vector(module, ty, bytes).unwrap_or_else(|| int_of_bytes(module, bytes)),
    }
}

/// Integers in place of pointers.
fn without_pointers(module: &Module, ty: Type) -> Type {
    let ctx = &module.ctx;
    let space = ctx.address_space(ctx.scalar_type(ty));
    space.map_or(ty, |space| ctx.with_scalar(ty, ctx.int_type(module.layout.pointer_bits(space))))
}

/// Converts between plain types. If the sizes differ, the low bits are kept.
pub fn reinterpret(b: &mut Builder, module: &Module, value: Value, ty: Type) -> Value {
    let ctx = &module.ctx;
    let from = b.body.type_of(value);
    if from == ty {
        return value;
    }
    let mut bits = b.cast(Op::PtrToInt, value, without_pointers(module, from));
    let [from_int, to_int] = [from, ty].map(|ty| ctx.int_type(module.layout.size_in_bits(ty) as u32));
    if from_int != to_int {
        bits = b.cast(Op::BitCast, bits, from_int);
        bits = b.resize(bits, to_int, false);
    }
    bits = b.cast(Op::BitCast, bits, without_pointers(module, ty));
    b.cast(Op::IntToPtr, bits, ty)
}

/// How far `bytes` bytes at `offset` lie from the low end of an integer of `whole` bytes.
fn shift_of(module: &Module, whole: u64, offset: u64, bytes: u64) -> i64 {
    8 * if module.layout.big_endian { whole - bytes - offset } else { offset } as i64
}

/// What a load of `ty` reads at `offset` within a stored `value`.
pub fn extract(b: &mut Builder, module: &Module, value: Value, offset: u64, ty: Type) -> Value {
    let ctx = &module.ctx;
    let from = b.body.type_of(value);
    let (whole, bytes) = (module.layout.store_size(from), module.layout.store_size(ty));
    let part = match lanes_at(module, from, offset, bytes) {
        _ if whole == bytes => value,
        Some((lane, 1)) => b.extract_element(value, ctx.int(Type::I32, lane.into())),
        Some((first, count)) => {
            b.shuffle(value, ctx.poison(from), &(first as i32..(first + count) as i32).collect::<Vec<_>>())
        }
        None if let Some((lane, within)) = lane_around(module, from, offset, bytes) => {
            let lane = b.extract_element(value, ctx.int(Type::I32, lane as i64));
            return extract(b, module, lane, within, ty);
        }
        None if let Some(as_bytes) = byte_vector(module, from, whole) => {
            let value = reinterpret(b, module, value, as_bytes);
            return extract(b, module, value, offset, ty);
        }
        None => {
            let int = int_of_bytes(module, whole);
            let bits = reinterpret(b, module, value, int);
            match shift_of(module, whole, offset, bytes) {
                0 => bits,
                shift => b.binary(Op::LShr, bits, ctx.int(int, shift)),
            }
        }
    };
    reinterpret(b, module, part, ty)
}

/// `whole` with `part` stored at `offset`. The part must be all of it, or whole lanes.
pub fn insert_lanes(b: &mut Builder, module: &Module, whole: Value, offset: u64, part: Value) -> Value {
    let ctx = &module.ctx;
    let ty = b.body.type_of(whole);
    let bytes = module.layout.store_size(b.body.type_of(part));
    let part = reinterpret(b, module, part, part_type(module, ty, offset, bytes));
    if b.body.type_of(part) == ty {
        return part;
    }
    let (first, count) = lanes_at(module, ty, offset, bytes).expect("whole lanes");
    if count == 1 {
        return b.insert_element(whole, part, ctx.int(Type::I32, first.into()));
    }
    let total = ctx.lanes(ty).unwrap_or(0) as i32;
    let new = first as i32..(first + count) as i32;
    let spread: Vec<i32> = (0..total).map(|lane| if new.contains(&lane) { lane - new.start } else { -1 }).collect();
    let blend: Vec<i32> = (0..total).map(|lane| if new.contains(&lane) { lane + total } else { lane }).collect();
    let widened = b.shuffle(part, ctx.poison(b.body.type_of(part)), &spread);
    b.shuffle(whole, widened, &blend)
}

/// What a load of `ty` reads from parts that lie at the given offsets, in memory that is otherwise undefined.
pub fn assemble(b: &mut Builder, module: &Module, ty: Type, parts: &[(u64, Value)]) -> Value {
    let ctx = &module.ctx;
    let whole = module.layout.store_size(ty);
    let size = |b: &Builder, part| module.layout.store_size(b.body.type_of(part));
    if parts
        .iter()
        .all(|&(offset, part)| size(b, part) == whole || lanes_at(module, ty, offset, size(b, part)).is_some())
    {
        return parts
            .iter()
            .fold(ctx.undef(ty).into(), |sum, &(offset, part)| insert_lanes(b, module, sum, offset, part));
    }
    if let Some(as_bytes) = byte_vector(module, ty, whole) {
        let bytes = assemble(b, module, as_bytes, parts);
        return reinterpret(b, module, bytes, ty);
    }
    let int = int_of_bytes(module, whole);
    let mut sum = None;
    for &(offset, part) in parts {
        let bytes = size(b, part);
        let narrow = reinterpret(b, module, part, int_of_bytes(module, bytes));
        let mut bits = b.resize(narrow, int, false);
        if let shift @ 1.. = shift_of(module, whole, offset, bytes) {
            bits = b.binary_with(Op::Shl, Flags::NUW, bits, ctx.int(int, shift));
        }
        sum = Some(sum.map_or(bits, |sum: Value| b.binary_with(Op::Or, Flags::DISJOINT, sum, bits)));
    }
    reinterpret(b, module, sum.expect("a part that is no lane"), ty)
}

/// What a load of `ty` reads from memory that is filled with `byte`. The type must be plain unless that is zero.
pub fn repeat_byte(b: &mut Builder, module: &Module, byte: Value, ty: Type) -> Value {
    if module.ctx.is_zero(byte) {
        return module.ctx.zero(ty).into();
    }
    let bytes = module.layout.store_size(ty);
    let int = int_of_bytes(module, bytes);
    let filled = |byte| module.ctx.big_int(int, ApInt::from_le_bytes(bytes as u32 * 8, &vec![byte; bytes as usize]));
    let bits = match module.ctx.as_int(byte) {
        Some(byte) => filled(byte.low_u64() as u8).into(),
        None if bytes == 1 => byte,
        None => {
            let wide = b.resize(byte, int, false);
            b.binary(Op::Mul, wide, filled(1))
        }
    };
    reinterpret(b, module, bits, ty)
}
