//! The allocations that pointers point into.

use passlens_ir::{Attr, AttrValue, Body, ConstData, Function, InstData, Intrinsic, Module, Op, Value};
use smallvec::{SmallVec, smallvec};

use super::address::same_address;
use crate::analysis::library::{is_marked_foreign, library_function};

/// Looks through offsets and casts. The result is only known to be an allocation if [`is_identified`] says so.
pub fn underlying_object(module: &Module, body: &Body, mut pointer: Value) -> Value {
    const MAX_STEPS: usize = 24;
    for _ in 0..MAX_STEPS {
        match derived_from(module, body, pointer) {
            Some(source) => pointer = source,
            None => break,
        }
    }
    pointer
}

pub(super) fn derived_from(module: &Module, body: &Body, pointer: Value) -> Option<Value> {
    // Null in one address space can be an object's address in another.
    let offsets = |op, base: Value| op == Op::GetElementPtr || op == Op::AddrSpaceCast && !module.ctx.is_zero(base);
    match (body.def(pointer), module.ctx.as_const_data(pointer)) {
        (Some(data), _) if data.op == Op::Load => None,
        (Some(data), _) if data.operands().first().is_some_and(|&base| offsets(data.op, base)) => Some(data.operand(0)),
        (Some(data), _) if data.op == Op::Phi && data.operands().len() == 1 => Some(data.operand(0)),
        (Some(data), _) if matches!(data.intrinsic(), Some(Intrinsic::PtrMask | Intrinsic::ThreadLocalAddress)) => {
            Some(data.operand(0))
        }
        (_, Some(ConstData::Expr(expr))) if offsets(expr.op, expr.operands[0].into()) => Some(expr.operands[0].into()),
        _ => same_address(module, body, pointer),
    }
}

/// The same, also through phis and selects. Where there are too many, a phi or select stands for them.
pub fn underlying_objects(module: &Module, body: &Body, pointer: Value) -> SmallVec<[Value; 4]> {
    const MAX_VALUES: usize = 12;
    let first = underlying_object(module, body, pointer);
    let choices = |value| match body.def(value) {
        Some(data) if data.op == Op::Phi => Some(data.operands()),
        Some(data) if data.op == Op::Select => Some(&data.operands()[1..]),
        _ => None,
    };
    let mut seen = SmallVec::<[Value; 4]>::from_slice(&[first]);
    if choices(first).is_none() {
        return seen;
    }
    let mut next = 0;
    while let Some(&value) = seen.get(next) {
        next += 1;
        for &choice in choices(value).unwrap_or_default() {
            let object = underlying_object(module, body, choice);
            if !seen.contains(&object) {
                seen.push(object);
            }
            if seen.len() > MAX_VALUES {
                return smallvec![first];
            }
        }
    }
    seen.retain(|&mut value| choices(value).is_none());
    if seen.is_empty() { smallvec![first] } else { seen }
}

/// An allocation that only this call of the function knows at first: a stack slot, fresh heap memory, or a
/// `noalias` or `byval` argument.
pub fn is_function_local(module: &Module, function: &Function, body: &Body, object: Value) -> bool {
    match object {
        Value::Inst(inst) => body[inst].op == Op::Alloca || module.call_ret_attr(&body[inst], Attr::NoAlias).is_some(),
        Value::Arg(index) => [Attr::NoAlias, Attr::ByVal].iter().any(|&a| function.attrs.param(index as usize).has(a)),
        Value::Const(_) => false,
    }
}

/// An allocation that is apart from every other identified one.
pub fn is_identified(module: &Module, function: &Function, body: &Body, object: Value) -> bool {
    match module.ctx.as_global(object) {
        Some(id) => module[id].variable().is_some() || module[id].function().is_some(),
        None => is_function_local(module, function, body, object),
    }
}

/// The exact size of an allocation in bytes.
pub fn object_size(module: &Module, function: &Function, body: &Body, object: Value) -> Option<u64> {
    let size_of = |ty| module.layout.has_fixed_size(ty).then(|| module.layout.alloc_size(ty));
    let number = |value: Value| module.ctx.as_int(value)?.to_u64();
    match object {
        Value::Arg(index) => size_of(function.attrs.param(index as usize).ty(Attr::ByVal)?),
        Value::Const(_) => {
            let global = &module[module.ctx.as_global(object)?];
            global.definitive_init().and_then(|_| size_of(global.value_type))
        }
        Value::Inst(inst) => {
            match (body[inst].allocated(), library_function(module, function, &body[inst]), body[inst].args()) {
                (Some((ty, _)), ..) => size_of(ty)?.checked_mul(number(body[inst].operand(0))?),
                (_, Some(b"malloc"), &[size]) => number(size),
                (_, Some(b"calloc"), &[count, size]) => number(count)?.checked_mul(number(size)?),
                _ => None,
            }
        }
    }
}

fn has_alloc_kind(module: &Module, call: &InstData, word: &str) -> bool {
    if is_marked_foreign(module, call) {
        return false;
    }
    let callee = module.direct_callee(call).map(|id| &module.function(id).attrs);
    call.call().map(|info| &info.attrs).into_iter().chain(callee).any(|attrs| {
        let Some(&AttrValue::Text(kinds)) = attrs.function.get(Attr::AllocKind) else { return false };
        module.ctx.text(kinds).split([',', '"']).any(|kind| kind == word)
    })
}

/// What an allocation holds before it is first written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FreshMemory {
    Undefined,
    Zeroed,
}

pub fn fresh_memory(module: &Module, function: &Function, inst: &InstData) -> Option<FreshMemory> {
    match inst.op {
        Op::Alloca => Some(FreshMemory::Undefined),
        _ if !inst.op.is_call() => None,
        _ if !has_alloc_kind(module, inst, "alloc") => {
            match (library_function(module, function, inst)?, inst.args().len()) {
                (b"malloc" | b"_Znwm" | b"_Znam" | b"_Znwj" | b"_Znaj", 1) => Some(FreshMemory::Undefined),
                (b"calloc", 2) => Some(FreshMemory::Zeroed),
                _ => None,
            }
        }
        _ if has_alloc_kind(module, inst, "zeroed") => Some(FreshMemory::Zeroed),
        _ => has_alloc_kind(module, inst, "uninitialized").then_some(FreshMemory::Undefined),
    }
}

/// The pointer that a call frees.
pub fn freed_pointer(module: &Module, function: &Function, call: &InstData) -> Option<Value> {
    let is_freed = |&index: &usize| module.call_param_attr(call, index, Attr::AllocPtr).is_some();
    if let Some(index) = (0..call.args().len()).find(is_freed) {
        return has_alloc_kind(module, call, "free").then(|| call.operand(index));
    }
    let name = library_function(module, function, call)?;
    let deletes = matches!(name.strip_prefix(b"_ZdlPv").or(name.strip_prefix(b"_ZdaPv")), Some(b"" | b"m" | b"j"));
    call.args().first().copied().filter(|_| deletes || name == b"free")
}

/// The pointer whose contents a call moves to a new allocation.
pub fn resized_pointer(module: &Module, function: &Function, call: &InstData) -> Option<Value> {
    let is_resized = |&index: &usize| module.call_param_attr(call, index, Attr::AllocPtr).is_some();
    match (0..call.args().len()).find(is_resized) {
        Some(index) => has_alloc_kind(module, call, "realloc").then(|| call.operand(index)),
        None => call.args().first().copied().filter(|_| library_function(module, function, call) == Some(b"realloc")),
    }
}
