//! Reading constants as memory: loads from constant globals, and bit casts.

use passlens_ir::{ApFloat, ApInt, Const, ConstData, ConstExpr, Extra, Flags, GlobalKind, Module, Op, Type, TypeData};

use super::address::split_address;
use super::members;

/// The widest value that is put together from bytes.
const MAX_BYTES: u64 = 256;

/// The value that a load through `pointer` always gives.
pub fn fold_load(module: &Module, pointer: Const, ty: Type) -> Option<Const> {
    let (contents, offset) = constant_memory(module, pointer)?;
    read_const(module, contents, u64::try_from(offset).ok()?, ty)
}

/// The contents of the constant global that `pointer` points into, and how far in it points.
pub fn constant_memory(module: &Module, pointer: Const) -> Option<(Const, i64)> {
    let (mut base, mut offset, _) = split_address(module, pointer);
    let mut global = &module[module.ctx.as_global(base)?];
    if let GlobalKind::Alias(target) = global.kind
        && !global.is_interposable()
    {
        let further;
        (base, further, _) = split_address(module, target);
        offset = offset.wrapping_add(further);
        global = &module[module.ctx.as_global(base)?];
    }
    Some((global.definitive_init().filter(|_| global.variable().is_some_and(|variable| variable.constant))?, offset))
}

/// The value of type `ty` that lies `offset` bytes into `contents`. `None` if it does not lie wholly inside.
pub fn read_const(module: &Module, mut contents: Const, mut offset: u64, ty: Type) -> Option<Const> {
    let (ctx, layout) = (&*module.ctx, &*module.layout);
    if ctx.const_type(contents) == ty && offset == 0 {
        return Some(contents);
    }
    if !layout.has_fixed_size(ty) || !layout.has_fixed_size(ctx.const_type(contents)) {
        return None;
    }
    let size = layout.store_size(ty);
    let fits = |whole: Const, offset: u64| offset.saturating_add(size) <= layout.store_size(ctx.const_type(whole));
    if !fits(contents, offset) || matches!(ctx.type_data(ty), TypeData::X86Amx | TypeData::Target { .. }) {
        return None;
    }
    loop {
        match ctx.const_data(contents) {
            _ if offset == 0 && ctx.const_type(contents) == ty => return Some(contents),
            ConstData::Zero => return Some(ctx.zero(ty)),
            ConstData::Undef => return Some(ctx.undef(ty)),
            ConstData::Poison => return Some(ctx.poison(ty)),
            _ => {}
        }
        match member_at(module, contents, offset).filter(|&(member, start)| fits(member, offset - start)) {
            Some((member, start)) => (contents, offset) = (member, offset - start),
            None => return assemble(module, contents, offset, ty),
        }
    }
}

/// Lanes that are not whole bytes are packed.
fn has_addressable_members(module: &Module, ty: Type) -> bool {
    let lane = module.ctx.scalar_type(ty);
    module.ctx.is_aggregate(ty) || lane != ty && module.layout.size_in_bits(lane) == 8 * module.layout.alloc_size(lane)
}

/// The last member that starts at or before `offset`, and where it starts.
fn member_at(module: &Module, whole: Const, offset: u64) -> Option<(Const, u64)> {
    let (ctx, layout) = (&*module.ctx, &*module.layout);
    let ty = Some(ctx.const_type(whole)).filter(|&ty| has_addressable_members(module, ty))?;
    let index = match ctx.struct_body(ty) {
        Some(_) => layout.struct_layout(ty).offsets.partition_point(|&start| start <= offset).checked_sub(1)? as u64,
        None => offset.checked_div(layout.alloc_size(ctx.member_type(ty, 0)?))?,
    };
    Some((ctx.member(whole, index)?, layout.member_offset(ty, index)))
}

fn assemble(module: &Module, contents: Const, offset: u64, ty: Type) -> Option<Const> {
    let (ctx, layout) = (&*module.ctx, &*module.layout);
    let size = Some(layout.store_size(ty)).filter(|&size| size <= MAX_BYTES)?;
    if has_addressable_members(module, ty) {
        let member =
            |index| read_const(module, contents, offset + layout.member_offset(ty, index), ctx.member_type(ty, index)?);
        let count = ctx.member_count(ty).filter(|&count| count <= MAX_BYTES)?;
        return Some(ctx.aggregate(ty, (0..count).map(member).collect::<Option<_>>()?));
    }
    let mut bytes = (offset..offset + size).map(|at| read_byte(module, contents, at)).collect::<Option<Vec<u8>>>()?;
    if layout.big_endian {
        bytes.reverse();
    }
    from_bits(module, &ApInt::from_le_bytes(layout.size_in_bits(ty) as u32, &bytes), ty)
}

/// Padding, `undef` and poison read as zero. `None` for a byte of an address.
pub fn read_byte(module: &Module, mut contents: Const, mut offset: u64) -> Option<u8> {
    loop {
        let size = module.layout.store_size(module.ctx.const_type(contents));
        match module.ctx.const_data(contents) {
            _ if offset >= size => return Some(0),
            ConstData::Zero | ConstData::Undef | ConstData::Poison => return Some(0),
            ConstData::Bytes(bytes) => return Some(bytes[offset as usize]),
            _ => {}
        }
        let Some((member, start)) = member_at(module, contents, offset) else {
            let byte = if module.layout.big_endian { size - 1 - offset } else { offset };
            return Some(to_bits(module, contents)?.lshr(8 * byte as u32).low_u64() as u8);
        };
        (contents, offset) = (member, offset - start);
    }
}

/// A number or a vector of numbers as one integer.
fn to_bits(module: &Module, constant: Const) -> Option<ApInt> {
    let ty = module.ctx.const_type(constant);
    match module.ctx.const_data(constant) {
        ConstData::Int(int) => Some(int.clone()),
        ConstData::Float(float) if float.kind != passlens_ir::FloatKind::PpcFp128 => Some(float.to_bits()),
        ConstData::Zero | ConstData::Undef | ConstData::Poison if module.layout.has_fixed_size(ty) => {
            Some(ApInt::zero(module.layout.size_in_bits(ty) as u32))
        }
        _ => {
            let lanes = members(&module.ctx, constant)?.into_iter().map(|lane| to_bits(module, lane));
            let join = |a: ApInt, b: ApInt| if module.layout.big_endian { a.concat(&b) } else { b.concat(&a) };
            lanes.collect::<Option<Vec<_>>>()?.into_iter().reduce(join)
        }
    }
}

fn from_bits(module: &Module, bits: &ApInt, ty: Type) -> Option<Const> {
    let ctx = &*module.ctx;
    match *ctx.type_data(ty) {
        TypeData::Int(_) => Some(ctx.big_int(ty, bits.clone())),
        TypeData::Float(passlens_ir::FloatKind::PpcFp128) => None,
        TypeData::Float(kind) => Some(ctx.float(ty, ApFloat::from_bits(kind, bits))),
        TypeData::Ptr(_) if bits.is_zero() => Some(ctx.zero(ty)),
        TypeData::Ptr(space) if !module.layout.non_integral_spaces.contains(&space) => {
            let operands = vec![ctx.big_int(ctx.int_type(bits.bits()), bits.clone())];
            let expr =
                ConstExpr { op: Op::IntToPtr, flags: Flags::empty(), operands, extra: Extra::None, in_range: None };
            Some(ctx.intern_const(ty, ConstData::Expr(Box::new(expr))))
        }
        TypeData::Vector { element, len, scalable: false } => {
            let width = bits.bits() / len;
            let place = |lane: u32| if module.layout.big_endian { len - 1 - lane } else { lane };
            let lanes = (0..len).map(|lane| from_bits(module, &bits.extract(place(lane) * width, width), element));
            Some(ctx.aggregate(ty, lanes.collect::<Option<_>>()?))
        }
        _ => None,
    }
}

pub fn fold_bitcast(module: &Module, constant: Const, ty: Type) -> Option<Const> {
    let ctx = &*module.ctx;
    let from = ctx.const_type(constant);
    match ctx.const_data(constant) {
        _ if from == ty => Some(constant),
        _ if matches!(ctx.type_data(ty), TypeData::X86Amx) => None,
        ConstData::Poison => Some(ctx.poison(ty)),
        ConstData::Undef => Some(ctx.undef(ty)),
        ConstData::Zero => Some(ctx.zero(ty)),
        _ if ctx.is_vector(ty) && ctx.with_scalar(from, ctx.scalar_type(ty)) == ty => {
            super::each_lane(ctx, ty, &[constant], &|ty, lane| fold_bitcast(module, lane[0], ty))
        }
        _ => from_bits(module, &to_bits(module, constant)?, ty),
    }
}
