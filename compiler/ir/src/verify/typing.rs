//! The types that each operation takes and gives. Constant expressions follow the same rules as instructions.

use super::Check;
use crate::{Context, Extra, Flags, InstData, Module, Op, Type, TypeData, Value, print};

pub(super) fn show(ctx: &Context, ty: Type) -> String {
    format!("`{}`", print::type_name(ctx, ty))
}

/// The flags that say something about an operation's result.
pub(crate) fn value_flags(op: Op) -> Flags {
    match op {
        Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Trunc => Flags::NO_WRAP,
        Op::UDiv | Op::SDiv | Op::LShr | Op::AShr => Flags::EXACT,
        Op::Or => Flags::DISJOINT,
        Op::ZExt | Op::UiToFp => Flags::NNEG,
        Op::ICmp => Flags::SAMESIGN,
        Op::GetElementPtr => Flags::INBOUNDS | Flags::NUW,
        Op::FNeg | Op::FCmp | Op::FpTrunc | Op::FpExt | Op::Phi | Op::Select | Op::Call => Flags::FAST,
        _ if op.is_float_binary() => Flags::FAST,
        _ => Flags::empty(),
    }
}

/// All the flags that an operation can have.
pub(crate) fn possible_flags(op: Op) -> Flags {
    match op {
        Op::Alloca => Flags::INALLOCA | Flags::SWIFT_ERROR,
        Op::Load | Op::Store | Op::AtomicRmw => Flags::VOLATILE,
        Op::CmpXchg => Flags::WEAK | Flags::VOLATILE,
        Op::Call => Flags::FAST | Flags::TAIL | Flags::MUST_TAIL | Flags::NO_TAIL,
        Op::LandingPad => Flags::CLEANUP,
        Op::CatchSwitch | Op::CleanupRet => Flags::UNWINDS_TO_BLOCK,
        _ => value_flags(op),
    }
}

/// Whether memory can be declared to hold it, even if its size is not known.
pub(crate) fn is_storable(ctx: &Context, ty: Type) -> bool {
    !matches!(ty, Type::VOID | Type::LABEL | Type::METADATA | Type::TOKEN) && ctx.signature(ty).is_none()
}

/// Whether it has a size, which may be a multiple of `vscale`.
pub(super) fn is_sized(module: &Module, ty: Type) -> bool {
    let ctx = &*module.ctx;
    // The target types that LLVM gives a layout.
    let is_opaque_value = |&ty: &Type| match ctx.type_data(ty) {
        TypeData::Target { name, .. } => ["spirv.", "aarch64.", "riscv.", "dx.", "amdgcn.", "llvm."]
            .iter()
            .any(|prefix| ctx.text(*name).starts_with(prefix)),
        _ => false,
    };
    let is_scalable = |ty: &Type| ctx.is_vector(*ty) || is_opaque_value(ty);
    module.layout.has_fixed_size(ty)
        || is_scalable(&ty)
        || match *ctx.type_data(ty) {
            TypeData::Array { element, .. } => is_sized(module, element),
            _ => ctx.struct_body(ty).is_some_and(|body| {
                body.fields.iter().all(|field| *field == body.fields[0] && is_scalable(field))
                    || body.fields.iter().all(|field| is_opaque_value(field) || module.layout.has_fixed_size(*field))
            }),
        }
}

/// Floats, or vectors, arrays or uniform structs of them: what fast-math flags apply to.
pub(super) fn holds_floats(ctx: &Context, mut ty: Type) -> bool {
    if let TypeData::Struct(body) = ctx.type_data(ty) {
        return body.fields.first().is_some_and(|&first| {
            ctx.scalar_float_kind(first).is_some() && body.fields.iter().all(|&field| field == first)
        });
    }
    while let TypeData::Array { element, .. } = *ctx.type_data(ty) {
        ty = element;
    }
    ctx.scalar_float_kind(ty).is_some()
}

/// The lanes of a vector, and whether they scale.
pub(crate) fn shape(ctx: &Context, ty: Type) -> Option<(u32, bool)> {
    if let TypeData::Vector { len, scalable, .. } = *ctx.type_data(ty) { Some((len, scalable)) } else { None }
}

/// What `extractvalue` finds.
pub(crate) fn member_at(ctx: &Context, whole: Type, indices: &[u32]) -> Result<Type, String> {
    indices.iter().try_fold(whole, |ty, &index| {
        require!(ctx.is_aggregate(ty), "{} is neither a struct nor an array", show(ctx, ty));
        let member = ctx.member_type(ty, index.into()).filter(|_| ctx.member_count(ty) > Some(index.into()));
        member.ok_or_else(|| format!("{} has no member {index}", show(ctx, ty)))
    })
}

/// The result of a `getelementptr`.
pub(crate) fn address_type(
    ctx: &Context,
    source: Type,
    mut operands: impl Iterator<Item = (Type, Value)>,
) -> Result<Type, String> {
    let mut result = operands.next().map_or(Type::VOID, |(ty, _)| ty);
    require!(ctx.is_ptr(ctx.scalar_type(result)), "the base of a `getelementptr` must be a pointer");
    let mut current = None;
    for (ty, index) in operands {
        require!(ctx.scalar_int_bits(ty).is_some(), "an index must be an integer, not {}", show(ctx, ty));
        if ctx.is_vector(ty) {
            let agrees = !ctx.is_vector(result) || shape(ctx, result) == shape(ctx, ty);
            require!(agrees, "the vectors of a `getelementptr` must have the same length");
            result = ctx.with_scalar(ty, ctx.scalar_type(result));
        }
        current = Some(match current {
            None => source,
            Some(whole) if ctx.struct_body(whole).is_some() => {
                let field = ctx.as_splat_int(index).filter(|field| field.bits() == 32);
                let Some(field) = field else { fail!("an index into a struct must be a constant `i32`") };
                member_at(ctx, whole, &[field.low_u64() as u32])?
            }
            Some(whole) => {
                ctx.member_type(whole, 0).ok_or_else(|| format!("{} has no members to index", show(ctx, whole)))?
            }
        });
    }
    Ok(result)
}

/// Checks an operation that only computes a value. `types` are those of its operands.
pub(crate) fn check_computation(module: &Module, data: &InstData, types: &[Type]) -> Check {
    let ctx = &*module.ctx;
    let name = data.op.name();
    let show = |ty| show(ctx, ty);
    let is_int = |ty| ctx.scalar_int_bits(ty).is_some();
    let is_float = |ty| ctx.scalar_float_kind(ty).is_some();
    let same = |a: Type, b: Type| {
        require!(a == b, "`{name}` needs equal types, but has {} and {}", show(a), show(b));
        Ok(a)
    };
    let result = match (data.op, types, &data.extra) {
        (op, &[ty, other], _) if op.is_int_binary() => {
            require!(is_int(ty), "`{name}` takes integers, not {}", show(ty));
            same(ty, other)?
        }
        (op, &[ty, other], _) if op.is_float_binary() => {
            require!(is_float(ty), "`{name}` takes floats, not {}", show(ty));
            same(ty, other)?
        }
        (Op::FNeg, &[ty], _) => {
            require!(is_float(ty), "`fneg` takes a float, not {}", show(ty));
            ty
        }
        (Op::ICmp, &[ty, other], Extra::ICmp(_)) => {
            require!(
                is_int(ty) || ctx.is_ptr(ctx.scalar_type(ty)),
                "`icmp` takes integers or pointers, not {}",
                show(ty)
            );
            ctx.with_scalar(same(ty, other)?, Type::I1)
        }
        (Op::FCmp, &[ty, other], Extra::FCmp(_)) => {
            require!(is_float(ty), "`fcmp` takes floats, not {}", show(ty));
            ctx.with_scalar(same(ty, other)?, Type::I1)
        }
        (op, &[ty], _) if op.is_cast() => {
            require!(
                is_valid_cast(module, op, ty, data.ty),
                "`{name}` cannot turn {} into {}",
                show(ty),
                show(data.ty)
            );
            data.ty
        }
        (Op::Select, &[condition, ty, other], _) => {
            let fits = condition == Type::I1 || condition == ctx.with_scalar(ty, Type::I1);
            require!(fits, "a condition of type {} cannot select {}", show(condition), show(ty));
            require!(ty != Type::TOKEN, "a token cannot be selected");
            same(ty, other)?
        }
        (Op::Freeze, &[ty], _) => ty,
        (Op::GetElementPtr, _, &Extra::Gep(source)) => {
            require!(types.len() < 2 || is_sized(module, source), "the size of {} is not known", show(source));
            let is_scalable_struct = ctx.struct_body(source).is_some_and(|body| {
                body.fields.first().is_some_and(|&field| matches!(shape(ctx, field), Some((_, true))))
            });
            require!(!is_scalable_struct, "`getelementptr` cannot index a struct of scalable vectors");
            address_type(ctx, source, types.iter().copied().zip(data.operands().iter().copied()))?
        }
        _ => member_result(ctx, data, types)?,
    };
    require!(result == data.ty, "this gives {}, but has type {}", show(result), show(data.ty));
    Ok(())
}

/// The result of an operation on lanes or members.
fn member_result(ctx: &Context, data: &InstData, types: &[Type]) -> Result<Type, String> {
    let name = data.op.name();
    let check_member = |expected: Type, found: Type| {
        require!(expected == found, "the member has type {}, not {}", show(ctx, expected), show(ctx, found));
        Ok(())
    };
    Ok(match (data.op, types, &data.extra) {
        (Op::ExtractElement, &[vector, index], _) | (Op::InsertElement, &[vector, _, index], _) => {
            require!(ctx.is_vector(vector) && ctx.is_int(index), "`{name}` takes a vector and an integer index");
            if data.op == Op::ExtractElement {
                return Ok(ctx.scalar_type(vector));
            }
            check_member(ctx.scalar_type(vector), types[1])?;
            vector
        }
        (Op::ShuffleVector, &[first, second], Extra::Mask(mask)) => {
            let Some((len, scalable)) = shape(ctx, first).filter(|_| first == second) else {
                fail!("`shufflevector` takes two vectors of one type");
            };
            let fits = |&lane: &i32| {
                if scalable { lane <= 0 && lane == mask[0] } else { i64::from(lane) < 2 * i64::from(len) }
            };
            require!(!mask.is_empty() && mask.iter().all(fits), "the mask names a lane that the vectors do not have");
            ctx.intern_type(TypeData::Vector { element: ctx.scalar_type(first), len: mask.len() as u32, scalable })
        }
        (Op::ExtractValue, &[whole], Extra::Indices(indices)) if !indices.is_empty() => member_at(ctx, whole, indices)?,
        (Op::InsertValue, &[whole, member], Extra::Indices(indices)) if !indices.is_empty() => {
            check_member(member_at(ctx, whole, indices)?, member)?;
            whole
        }
        _ => fail!("these are not the operands of `{name}`"),
    })
}

fn is_valid_cast(module: &Module, op: Op, from: Type, to: Type) -> bool {
    use TypeData::{Float, Int, Ptr};
    let ctx = &*module.ctx;
    let (source, result) = (ctx.type_data(ctx.scalar_type(from)), ctx.type_data(ctx.scalar_type(to)));
    if op == Op::BitCast {
        let lanes = |ty| shape(ctx, ty).unwrap_or((1, false));
        let size = |ty| (module.layout.size_in_bits(ty), lanes(ty).1);
        return match (source, result) {
            (Ptr(a), Ptr(b)) => a == b && lanes(from) == lanes(to),
            (Int(_) | Float(_) | TypeData::X86Amx, Int(_) | Float(_) | TypeData::X86Amx) => size(from) == size(to),
            (TypeData::Target { .. }, _) => from == to,
            _ => false,
        };
    }
    shape(ctx, from) == shape(ctx, to)
        && match (op, source, result) {
            (Op::Trunc, Int(wide), Int(narrow)) | (Op::ZExt | Op::SExt, Int(narrow), Int(wide)) => narrow < wide,
            (Op::FpTrunc, Float(wide), Float(narrow)) | (Op::FpExt, Float(narrow), Float(wide)) => {
                narrow.bits() < wide.bits()
            }
            (Op::FpToUi | Op::FpToSi, Float(_), Int(_)) | (Op::UiToFp | Op::SiToFp, Int(_), Float(_)) => true,
            (Op::PtrToInt, Ptr(_), Int(_)) | (Op::IntToPtr, Int(_), Ptr(_)) => true,
            (Op::PtrToAddr, &Ptr(space), &Int(bits)) => bits == module.layout.index_bits(space),
            (Op::AddrSpaceCast, Ptr(a), Ptr(b)) => a != b,
            _ => false,
        }
}
