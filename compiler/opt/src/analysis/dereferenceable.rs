//! When memory may be loaded although the program would not have loaded it.

use passlens_ir::{Align, Attr, AttrValue, Body, Function, Inst, InstData, Linkage, Module, Op, Symbol, Type, Value};

use super::alias::{Address, Location, Size, object_size};
use super::effects::{may_synchronize, may_write};
use super::gep::strip_constant_offsets;
use super::lifetime::may_be_freed_before;

/// Whether `bytes` bytes at `pointer` can be read, with this alignment, at `at` and on the way there.
pub fn is_dereferenceable(
    module: &Module,
    function: &Function,
    body: &Body,
    (pointer, bytes, align): (Value, u64, Align),
    at: Inst,
) -> bool {
    let (base, offset) = strip_constant_offsets(module, body, pointer);
    let end = u64::try_from(offset).ok().and_then(|offset| offset.checked_add(bytes));
    end.zip(readable_bytes(module, function, body, base)).is_some_and(|(end, readable)| end <= readable)
        && known_alignment(module, function, body, pointer) >= align
        && !may_be_freed_before(module, function, body, base, at)
}

/// The alignment that a pointer has by its declaration, or by that of the base that it is a constant offset from.
pub fn known_alignment(module: &Module, function: &Function, body: &Body, pointer: Value) -> Align {
    let (base, offset) = strip_constant_offsets(module, body, pointer);
    let declared = match base {
        Value::Arg(index) => function.attrs.param(index as usize).align(),
        Value::Const(_) => module.ctx.as_global(base).map(|id| &module[id]).and_then(|global| {
            let sized = global.variable().is_some() && module.layout.has_fixed_size(global.value_type);
            global.variable().and(global.align).or_else(|| sized.then(|| module.layout.abi_align(global.value_type)))
        }),
        Value::Inst(inst) => (body[inst].allocated().map(|(_, align)| align))
            .or_else(|| promised_number(module, body, inst, Attr::Align, Symbol::ALIGN).map(Align::new)),
    };
    declared.unwrap_or_default().at_offset(offset as u64)
}

/// What a call's attribute, or a load's metadata, says of its result.
fn promised_number(module: &Module, body: &Body, inst: Inst, attr: Attr, kind: Symbol) -> Option<u64> {
    match module.call_ret_attr(&body[inst], attr) {
        Some(&AttrValue::Int(number)) => Some(number),
        _ => module.ctx.node(body[inst].metadata.get(kind)?).item(0)?.as_int(&module.ctx)?.to_u64(),
    }
}

fn readable_bytes(module: &Module, function: &Function, body: &Body, base: Value) -> Option<u64> {
    let size_of = |ty| Size::of_type(module, ty).exact();
    match base {
        Value::Arg(index) => {
            let attrs = function.attrs.param(index as usize);
            let not_null = attrs.has(Attr::NonNull) && attrs.has(Attr::NoUndef);
            let pointee = || [Attr::ByVal, Attr::ByRef, Attr::SRet].into_iter().find_map(|attr| attrs.ty(attr));
            (attrs.int(Attr::Dereferenceable).or(attrs.int(Attr::DereferenceableOrNull).filter(|_| not_null)))
                .or_else(|| size_of(pointee()?))
        }
        Value::Const(_) => {
            let global = &module[module.ctx.as_global(base)?];
            global.variable().filter(|_| global.linkage != Linkage::ExternWeak).and_then(|_| size_of(global.value_type))
        }
        Value::Inst(inst) if body[inst].op == Op::Alloca => object_size(module, function, body, base),
        Value::Inst(inst) => promised_number(module, body, inst, Attr::Dereferenceable, Symbol::DEREFERENCEABLE),
    }
}

/// A sanitizer would report a load that the source does not make.
pub fn forbids_extra_loads(function: &Function) -> bool {
    use Attr::*;
    [SanitizeAddress, SanitizeHwAddress, SanitizeThread].into_iter().any(|attr| function.attrs.function.has(attr))
}

/// Whether `load` may run on the way to where it stands. It says nothing of the value that it would read.
pub fn can_speculate_load(module: &Module, function: &Function, body: &Body, load: Inst) -> bool {
    let data = &body[load];
    let (Op::Load, Some(access), Some(bytes)) = (data.op, data.access(), Size::of_type(module, data.ty).exact()) else {
        return false;
    };
    data.is_simple_access()
        && !forbids_extra_loads(function)
        && is_dereferenceable(module, function, body, (data.operand(0), bytes, access.align), load)
}

/// Whether a load may be put just before `at`: also because the same memory was accessed shortly before.
pub fn can_load_before(
    module: &Module,
    function: &Function,
    body: &Body,
    (ty, pointer, align): (Type, Value, Align),
    at: Inst,
) -> bool {
    const MAX_LOOK_BACK: usize = 16;
    let Some(bytes) = Size::of_type(module, ty).exact().filter(|_| !forbids_extra_loads(function)) else {
        return false;
    };
    if is_dereferenceable(module, function, body, (pointer, bytes, align), at) {
        return true;
    }
    let address = Address::of(module, body, pointer);
    let earlier = std::iter::successors(body.previous(at), |&inst| body.previous(inst)).map(|inst| &body[inst]);
    let may_end_object =
        |data: &InstData| data.op.is_call() && may_write(module, data) || may_synchronize(module, data);
    let mut since_last_free = earlier.take(MAX_LOOK_BACK).take_while(|data| !may_end_object(data));
    since_last_free.any(|data| {
        data.is_simple_access()
            && data.access().is_some_and(|access| access.align >= align)
            && Location::of(module, body, data).is_some_and(|accessed| {
                accessed.size.exact() >= Some(bytes)
                    && Address::of(module, body, accessed.pointer).distance_from(&address) == Some(0)
            })
    })
}
