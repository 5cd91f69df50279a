//! Looks for the cause behind an obstacle, and for what would remove it.

use passlens_ir::{Attr, IndexSet, Inst, MemoryKind, ModRef, Op, Order, Value};

use super::survey::Subject;
use crate::Remedy;
use crate::analysis::alias::{Alias, Location, Size, underlying_objects};
use crate::analysis::library::library_function;

/// Those that become an instruction once they need not set `errno`.
const SETTING_ERRNO: &[&str] = &["sqrt", "sqrtf", "fma", "fmaf", "lrint", "lrintf"];

/// The parameters that, as `restrict`, would keep each pair of accesses apart. `None` if that helps with no pair.
pub fn restrict(subject: Subject, pairs: impl Iterator<Item = [Inst; 2]>) -> Option<Remedy> {
    let (body, module) = (subject.scev.body, subject.scev.module);
    let pointer = |access: Inst| body[access].pointer().expect("an access");
    let mut parameters = Vec::new();
    for mut pair in pairs {
        pair.order_by_key(|&access| body[access].op != Op::Store);
        let [first, second] = pair.map(|access| Location::new(pointer(access), Size::Anywhere));
        let objects = pair.map(|access| underlying_objects(module, body, pointer(access)));
        let parameter = |side: usize| match objects[side][..] {
            [object @ Value::Arg(index)] if !objects[1 - side].contains(&object) => Some(index),
            _ => None,
        };
        let candidates = [0, 1].map(parameter);
        let is_settled = subject.aliases.alias(body, &first, &second) == Alias::No
            || candidates.iter().flatten().any(|index| parameters.contains(index));
        let is_plain = |&index: &u32| !subject.function.attrs.param(index as usize).has(Attr::NoAlias);
        parameters.extend(candidates.into_iter().flatten().find(is_plain).filter(|_| !is_settled));
    }
    parameters.order();
    (!parameters.is_empty()).then_some(Remedy::Restrict(parameters))
}

pub fn for_call(subject: Subject, call: Inst) -> Option<Remedy> {
    let (data, module) = (&subject.scev.body[call], subject.scev.module);
    let name = library_function(module, subject.function, data).unwrap_or_default();
    if SETTING_ERRNO.iter().any(|known| known.as_bytes() == name) {
        return Some(Remedy::NoMathErrno);
    }
    let advice = "If the function is your own, let it be inlined: define it in this file, and keep it small.";
    let memory = module.call_memory(data);
    let is_maths = !memory.on(MemoryKind::Errno).is_empty() && memory.on(MemoryKind::Other).is_empty();
    (data.intrinsic().is_none() && !is_maths).then_some(Remedy::Rewrite(advice))
}

/// The loads of the loop that `value` is computed from.
pub fn loads_behind(subject: Subject, value: Value) -> Vec<Inst> {
    let body = subject.scev.body;
    let mut found: IndexSet<Inst> = subject.inside(value).into_iter().collect();
    let mut done = 0;
    while let Some(&inst) = found.get_index(done) {
        done += 1;
        found.extend(body[inst].operands().iter().filter_map(|&operand| subject.inside(operand)));
    }
    found.into_iter().filter(|&inst| body[inst].op == Op::Load).collect()
}

pub fn has_fixed_address(subject: Subject, access: Inst) -> bool {
    subject.scev.body[access].pointer().is_some_and(|pointer| subject.inside(pointer).is_none())
}

/// A store that keeps a load of one address in the loop.
pub fn store_that_pins(subject: Subject, load: Inst) -> Option<Inst> {
    let body = subject.scev.body;
    let location = Location::of(subject.scev.module, body, &body[load]).filter(|_| has_fixed_address(subject, load))?;
    let may_change = |store| subject.aliases.mod_ref(body, store, &location).contains(ModRef::WRITE);
    subject.insts().find(|&inst| body[inst].op == Op::Store && may_change(inst))
}
