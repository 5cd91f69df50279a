//! Whether an object that existed earlier still does.

use passlens_ir::{Attr, Body, Function, HashSet, Inst, Intrinsic, ModRef, Module, Op, Value};

use super::alias::{AliasAnalysis, Location, Size};
use super::effects::{may_free, may_synchronize};

/// Whether the memory at `base` can go between where the pointer becomes available and `at`.
pub fn may_be_freed_before(module: &Module, function: &Function, body: &Body, base: Value, at: Inst) -> bool {
    let is_defined_by = |inst: Inst| base == inst.into();
    let attrs = &function.attrs;
    let outlives_call = match base {
        Value::Const(_) => true,
        Value::Arg(index) => {
            [Attr::ByVal, Attr::ByRef, Attr::SRet].iter().any(|&it| attrs.param(index as usize).has(it))
        }
        Value::Inst(slot) if body[slot].op == Op::Alloca => {
            let is_fixed = body.block_of(slot) == body.entry() && body[slot].operand(0).is_const();
            let restores_stack = |inst: Inst| body[inst].intrinsic() == Some(Intrinsic::StackRestore);
            return !is_fixed && may_meet(body, at, &restores_stack, &is_defined_by);
        }
        Value::Inst(_) => false,
    };
    if outlives_call || attrs.function.has(Attr::NoFree) && attrs.function.has(Attr::NoSync) {
        return false;
    }
    // Freeing counts as a write. Another thread can do it once this one has told it to.
    let aliases = AliasAnalysis::new(module, function);
    let frees = |inst: Inst| {
        (may_free(module, &body[inst]) || may_synchronize(module, &body[inst]))
            && aliases.mod_ref(body, inst, &Location::new(base, Size::Anywhere)).contains(ModRef::WRITE)
    };
    may_meet(body, at, &frees, &is_defined_by)
}

/// False for a stack slot that may be outside its lifetime markers at `at`, where its bytes can be another slot's.
pub fn is_in_scope(body: &Body, object: Value, at: Inst) -> bool {
    let marks = |inst: Inst, marker| body[inst].intrinsic() == Some(marker) && body[inst].operand(0) == object;
    let starts = |inst| marks(inst, Intrinsic::LifetimeStart);
    let has_start = body.users(object).any(starts);
    let ends = |inst| marks(inst, Intrinsic::LifetimeEnd) || has_start && object == inst.into();
    !has_start && !body.users(object).any(ends) || !may_meet(body, at, &ends, &starts)
}

/// Whether a path back from `at` can come to an obstacle before it comes to a goal, or to the function's start.
fn may_meet(body: &Body, at: Inst, is_obstacle: &dyn Fn(Inst) -> bool, is_goal: &dyn Fn(Inst) -> bool) -> bool {
    const MAX_STEPS: usize = 1024;
    let mut work = vec![(body.block_of(at), body.previous(at))];
    let mut entered = HashSet::default();
    for _ in 0..MAX_STEPS {
        match work.pop() {
            None => return false,
            Some((_, Some(inst))) if is_goal(inst) => {}
            Some((_, Some(inst))) if is_obstacle(inst) => return true,
            Some((block, Some(inst))) => work.push((block, body.previous(inst))),
            Some((block, None)) => {
                let sources = body.predecessors(block).iter().filter(|&&from| entered.insert(from));
                work.extend(sources.map(|&from| (from, body.insts_backwards(from).next())));
            }
        }
    }
    true
}
