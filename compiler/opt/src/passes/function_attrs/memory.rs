//! The `memory` attribute.

use passlens_ir::{
    AtomicOrdering, Attr, AttrValue, GlobalId, InstData, MemoryEffects, MemoryKind, ModRef, Module, Op, Value,
};

use super::Group;
use super::arguments::access_through_argument;
use crate::Rule;
use crate::analysis::alias::{is_identified, is_volatile, underlying_objects};
use crate::analysis::effects::memory_access;

pub const RULE: Rule =
    Rule::new("memory", "a function touches only the memory that its instructions and callees touch");

pub fn deduce(module: &mut Module, group: &mut Group) {
    let mut effects = MemoryEffects::NONE;
    for (id, inst) in group.insts(module) {
        effects = effects.union(effects_of(module, id, inst));
        if effects == MemoryEffects::UNKNOWN {
            return;
        }
    }
    // What a member does through its arguments, it also does to whatever the others pass it.
    let through_arguments = effects.on(MemoryKind::Argument);
    for &id in group.members.iter().filter(|_| group.is_recursive) {
        let body = module.body(id);
        for call in body.all_insts().map(|inst| &body[inst]).filter(|inst| group.is_inner_call(module, inst)) {
            effects = effects.union(effects_on_arguments(module, id, call, through_arguments));
        }
    }
    group.declare_all(module, &RULE, |attrs| {
        let is_caller_memory =
            |param: &passlens_ir::AttrSet| param.has(Attr::InAlloca) || param.has(Attr::Preallocated);
        let narrowed = effects.intersection(attrs.function.memory());
        if narrowed != attrs.function.memory() && !attrs.params.iter().any(is_caller_memory) {
            attrs.function.set(Attr::Memory, AttrValue::Memory(narrowed));
            if !narrowed.on(MemoryKind::Argument).contains(ModRef::WRITE) {
                attrs.params.iter_mut().for_each(|param| param.remove(Attr::Writable));
            }
        }
    });
}

fn effects_of(module: &Module, id: GlobalId, inst: &InstData) -> MemoryEffects {
    let access = if inst.op.is_call() { ModRef::empty() } else { memory_access(module, inst) };
    let is_ordered = inst.access().is_some_and(|access| access.ordering > AtomicOrdering::Monotonic);
    let effects = match inst.pointer() {
        _ if inst.op.is_call() => {
            let of_callee = module.call_memory(inst);
            // Any other memory may be that of an argument of ours that has escaped.
            of_callee.with(MemoryKind::Argument, of_callee.on(MemoryKind::Other)).union(effects_on_arguments(
                module,
                id,
                inst,
                of_callee.on(MemoryKind::Argument),
            ))
        }
        Some(pointer) if !is_ordered => effects_through(module, id, pointer, access),
        _ if inst.op == Op::VaArg => MemoryEffects::UNKNOWN,
        _ => MemoryEffects::everywhere(access),
    };
    if is_volatile(inst) { effects.with(MemoryKind::Inaccessible, ModRef::all()) } else { effects }
}

fn effects_on_arguments(module: &Module, id: GlobalId, call: &InstData, most: ModRef) -> MemoryEffects {
    let is_pointer = |arg: Value| module.ctx.is_ptr(module.ctx.scalar_type(module.body(id).type_of(arg)));
    let pointers = call.args().iter().enumerate().filter(|&(_, &arg)| is_pointer(arg));
    pointers
        .map(|(index, &arg)| effects_through(module, id, arg, access_through_argument(module, call, index, most)))
        .fold(MemoryEffects::NONE, MemoryEffects::union)
}

fn effects_through(module: &Module, id: GlobalId, pointer: Value, access: ModRef) -> MemoryEffects {
    let (function, body) = (module.function(id), module.body(id));
    let is_constant =
        |object| module.ctx.as_global(object).and_then(|id| module[id].variable()).is_some_and(|it| it.constant);
    let elsewhere = MemoryEffects::only(MemoryKind::Other, access).with(MemoryKind::Errno, access);
    let of = |object: Value| match object {
        _ if body.def_if(object, Op::Alloca).is_some() || is_constant(object) => MemoryEffects::NONE,
        Value::Arg(_) => MemoryEffects::only(MemoryKind::Argument, access),
        _ if is_identified(module, function, body, object) => elsewhere,
        _ => elsewhere.with(MemoryKind::Argument, access),
    };
    underlying_objects(module, body, pointer).into_iter().map(of).fold(MemoryEffects::NONE, MemoryEffects::union)
}
