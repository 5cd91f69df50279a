//! Folding with addresses, which are only known as a global plus an offset.

use passlens_ir::{
    ApInt, Attr, Const, ConstData, ConstExpr, Extra, Flags, Function, GlobalId, GlobalKind, InstData, IntPredicate,
    Linkage, Module, Op, Type,
};

use super::{bool_const, each_lane};
use crate::analysis::gep::Gep;

fn expression(module: &Module, ty: Type, op: Op, flags: Flags, extra: Extra, operands: &[Const]) -> Const {
    let expr = ConstExpr { op, flags, operands: operands.to_vec(), extra, in_range: None };
    module.ctx.intern_const(ty, ConstData::Expr(Box::new(expr)))
}

fn operand_of(module: &Module, constant: Const, op: Op) -> Option<Const> {
    match module.ctx.const_data(constant) {
        ConstData::Expr(expr) if expr.op == op => Some(expr.operands[0]),
        _ => None,
    }
}

/// A scalar pointer as a base and a number of bytes, with the flags that all the steps have.
pub(super) fn split_address(module: &Module, mut pointer: Const) -> (Const, i64, Flags) {
    let mut offset = 0i64;
    let mut flags = Flags::INBOUNDS | Flags::NUW;
    while let Some(gep) = Gep::of_const(module, pointer).filter(|gep| gep.scaled.is_empty())
        && let Some(base) = gep.base.as_const()
    {
        (pointer, offset, flags) = (base, offset.wrapping_add(gep.offset), flags & gep.flags);
    }
    let unused = 64u32.saturating_sub(index_bits(module, pointer));
    (pointer, offset << unused >> unused, flags)
}

fn index_bits(module: &Module, pointer: Const) -> u32 {
    module.ctx.scalar_int_bits(module.layout.index_type(module.ctx.const_type(pointer))).unwrap_or(64)
}

pub(super) fn fold_gep(module: &Module, data: &InstData, operands: &[Const]) -> Option<Const> {
    let ctx = &*module.ctx;
    each_lane(ctx, data.ty, operands, &|ty, lanes| {
        if lanes.iter().any(|&lane| ctx.is_poison(lane)) {
            return Some(ctx.poison(ty));
        }
        if ctx.is_undef_or_poison(lanes[0]) {
            return Some(lanes[0]);
        }
        let lanes = super::undef_as_zero(ctx, lanes);
        let whole = expression(module, ty, Op::GetElementPtr, data.flags, data.extra.clone(), &lanes);
        let (base, offset, flags) = split_address(module, whole);
        if base == whole {
            return Some(whole);
        }
        let flags = if flags.contains(Flags::INBOUNDS) { flags } else { flags & Flags::NUW };
        let bytes = ctx.int(module.layout.index_type(ty), offset);
        Some(match offset {
            0 => base,
            _ => expression(module, ty, Op::GetElementPtr, flags, Extra::Gep(Type::I8), &[base, bytes]),
        })
    })
}

/// The number that a pointer is, if it was made from one.
fn numeric_address(module: &Module, pointer: Const) -> Option<ApInt> {
    let ctx = &*module.ctx;
    let space = ctx.address_space(ctx.const_type(pointer))?;
    let bits = module.layout.pointer_bits(space);
    let (base, offset, _) = split_address(module, pointer);
    let start = match ctx.is_zero(base) {
        true => ApInt::zero(bits),
        false => ctx.as_int(operand_of(module, base, Op::IntToPtr)?)?.zext_or_trunc(bits),
    };
    (offset == 0 || bits == module.layout.index_bits(space)).then(|| start.add_i64(offset))
}

/// A scalar operation with an address among its operands, or as its result.
pub(super) fn fold_symbolic(
    module: &Module,
    function: &Function,
    data: &InstData,
    ty: Type,
    operands: &[Const],
) -> Option<Const> {
    let (ctx, layout) = (&*module.ctx, &*module.layout);
    let a = operands[0];
    let b = operands[operands.len() - 1];
    let unfolded = || Some(expression(module, ty, data.op, Flags::empty(), Extra::None, operands));
    match data.op {
        Op::IntToPtr if ctx.is_zero(a) => Some(ctx.zero(ty)),
        Op::IntToPtr | Op::AddrSpaceCast => unfolded(),
        Op::PtrToInt => match numeric_address(module, a) {
            Some(number) => Some(ctx.big_int(ty, number.zext_or_trunc(ctx.int_bits(ty)?))),
            None => unfolded(),
        },
        Op::Sub => {
            let (a, b) = (operand_of(module, a, Op::PtrToInt)?, operand_of(module, b, Op::PtrToInt)?);
            let ((a, from_a, _), (b, from_b, _)) = (split_address(module, a), split_address(module, b));
            (a == b && ctx.int_bits(ty)? <= index_bits(module, a)).then(|| ctx.int(ty, from_a.wrapping_sub(from_b)))
        }
        Op::ICmp => {
            let as_pointer = |value: Const, other: Const| {
                if ctx.is_ptr(ctx.const_type(value)) {
                    return Some(value);
                }
                let pointer = operand_of(module, if ctx.is_zero(value) { other } else { value }, Op::PtrToInt)?;
                let ty = ctx.const_type(pointer);
                let whole = layout.size_in_bits(ty) == layout.size_in_bits(ctx.const_type(value));
                whole.then(|| if ctx.is_zero(value) { ctx.zero(ty) } else { pointer })
            };
            compare_addresses(module, function, data.int_predicate()?, as_pointer(a, b)?, as_pointer(b, a)?)
                .map(bool_const)
        }
        _ => None,
    }
}

fn compare_addresses(
    module: &Module,
    function: &Function,
    predicate: IntPredicate,
    a: Const,
    b: Const,
) -> Option<bool> {
    let ctx = &*module.ctx;
    if ctx.const_type(a) != ctx.const_type(b) {
        return None;
    }
    if let (Some(a), Some(b)) = (numeric_address(module, a), numeric_address(module, b)) {
        return Some(predicate.holds(&a, &b));
    }
    let ((base_a, from_a, flags_a), (base_b, from_b, flags_b)) = (split_address(module, a), split_address(module, b));
    if base_a == base_b {
        let ordered = predicate.is_unsigned() && (flags_a & flags_b).contains(Flags::INBOUNDS);
        let (a, b) = (ApInt::from_i64(64, from_a), ApInt::from_i64(64, from_b));
        return (predicate.is_equality() || ordered || a == b).then(|| predicate.with_signedness(true).holds(&a, &b));
    }
    let is_non_null = |base: Const, offset: i64, flags: Flags| {
        let is_object = ctx.as_global(base).is_some_and(|id| is_never_null(module, function, id));
        is_object && (offset == 0 || flags.contains(Flags::INBOUNDS))
    };
    let (zero, one) = (ApInt::zero(8), ApInt::one(8));
    if !predicate.is_signed() && ctx.is_zero(b) && is_non_null(base_a, from_a, flags_a) {
        return Some(predicate.holds(&one, &zero));
    }
    if !predicate.is_signed() && ctx.is_zero(a) && is_non_null(base_b, from_b, flags_b) {
        return Some(predicate.holds(&zero, &one));
    }
    let is_inside = |base: Const, offset: i64| {
        ctx.as_global(base).and_then(|id| distinct_extent(module, id)).is_some_and(|size| (offset as u64) < size)
    };
    (predicate.is_equality() && is_inside(base_a, from_a) && is_inside(base_b, from_b))
        .then_some(predicate == IntPredicate::Ne)
}

pub fn is_never_null(module: &Module, function: &Function, id: GlobalId) -> bool {
    let global = &module[id];
    let is_object = matches!(global.kind, GlobalKind::Function(_) | GlobalKind::Variable(_));
    let null_is_valid = global.address_space != 0 || function.attrs.function.has(Attr::NullPointerIsValid);
    is_object && global.linkage != Linkage::ExternWeak && !null_is_valid
}

/// How many bytes from a global's start are sure to be no other global's.
fn distinct_extent(module: &Module, id: GlobalId) -> Option<u64> {
    let global = &module[id];
    if global.is_interposable() || global.unnamed_addr == Some(passlens_ir::UnnamedAddr::Global) {
        return None;
    }
    match global.kind {
        GlobalKind::Function(_) => Some(1),
        GlobalKind::Variable(_) if module.layout.has_fixed_size(global.value_type) => {
            Some(module.layout.alloc_size(global.value_type))
        }
        _ => None,
    }
}
