//! What a function does with the pointers that it is given.

use passlens_ir::{
    Attr, AttrSet, AttrValue, Body, CaptureParts, Captures, IdSet, InstData, MemoryKind, ModRef, Module, Op, Value,
};

use super::Group;
use crate::Rule;
use crate::analysis::alias::capture_sites;

pub const RULES: &[Rule] = &[CAPTURES, ACCESS];
const CAPTURES: Rule = Rule::new("captures", "a function keeps no more of a pointer than its uses give away");
const ACCESS: Rule =
    Rule::new("argument-access", "a pointer that does not escape is read and written only by its own uses");

const ACCESS_ATTRIBUTES: [(Attr, ModRef); 3] =
    [(Attr::ReadNone, ModRef::empty()), (Attr::ReadOnly, ModRef::READ), (Attr::WriteOnly, ModRef::WRITE)];

pub fn deduce(module: &mut Module, group: &mut Group) {
    for id in group.members.clone() {
        for index in 0..module.body(id).params().len() {
            let body = module.body(id);
            let arg = Value::Arg(index as u32);
            let declared = module.function(id).attrs.param(index);
            if !module.ctx.is_ptr(body.type_of(arg)) || declared.has(Attr::InAlloca) || declared.has(Attr::Preallocated)
            {
                continue;
            }
            let Some(captures) = captures(module, body, arg) else { continue };
            let access = (!captures.other.intersects(CaptureParts::PROVENANCE)).then(|| access(module, body, arg));
            if captures != Captures::ALL && !declared.has(Attr::Captures) {
                group.declare(module, id, &CAPTURES, |attrs| {
                    attrs.params[index].set(Attr::Captures, AttrValue::Captures(captures))
                });
            }
            if let Some(access) = access {
                group.declare(module, id, &ACCESS, |attrs| narrow_access(&mut attrs.params[index], access));
            }
        }
    }
}

fn captures(module: &Module, body: &Body, pointer: Value) -> Option<Captures> {
    let mut captures = Captures::NONE;
    for (site, parts) in capture_sites(module, body, pointer)? {
        captures.ret |= parts;
        if body[site].op != Op::Ret {
            captures.other |= parts;
        }
    }
    Some(captures)
}

/// For a pointer whose provenance does not escape.
fn access(module: &Module, body: &Body, pointer: Value) -> ModRef {
    let mut access = ModRef::empty();
    let mut work = vec![pointer];
    let mut seen = IdSet::default();
    while let Some(value) = work.pop() {
        for used in body.uses(value) {
            let data = &body[used.user];
            let index = used.index as usize;
            match data.op {
                Op::GetElementPtr | Op::BitCast | Op::AddrSpaceCast | Op::Phi | Op::Select => {
                    work.extend(seen.insert(used.user).then_some(Value::Inst(used.user)));
                }
                Op::Load => access |= ModRef::READ,
                Op::Store => access |= ModRef::WRITE,
                Op::ICmp | Op::Ret => {}
                Op::Call | Op::Invoke
                    if index < data.args().len() && !data.intrinsic().is_some_and(|_| module.ctx.is_ptr(data.ty)) =>
                {
                    access |=
                        access_through_argument(module, data, index, module.call_memory(data).on(MemoryKind::Argument));
                }
                _ => return ModRef::all(),
            }
        }
    }
    access
}

/// What a call does through one argument, given the `most` that its callee does through any.
pub fn access_through_argument(module: &Module, call: &InstData, index: usize, most: ModRef) -> ModRef {
    let has = |attr| module.call_param_attr(call, index, attr).is_some();
    if has(Attr::ByVal) {
        return ModRef::READ;
    }
    ACCESS_ATTRIBUTES.iter().filter(|&&(attr, _)| has(attr)).fold(most, |access, &(_, allowed)| access & allowed)
}

fn narrow_access(attrs: &mut AttrSet, found: ModRef) {
    let access = ACCESS_ATTRIBUTES
        .iter()
        .filter(|&&(attr, _)| attrs.has(attr))
        .fold(found, |access, &(_, allowed)| access & allowed);
    for (attr, allowed) in ACCESS_ATTRIBUTES {
        if allowed == access { attrs.add(attr) } else { attrs.remove(attr) }
    }
    if !access.contains(ModRef::WRITE) {
        attrs.remove(Attr::Writable);
    }
}
