//! What an instruction does besides computing its result.

use passlens_ir::{AtomicOrdering, Attr, Body, Flags, Inst, InstData, Intrinsic, ModRef, Module, Op};

/// Volatile and ordered accesses count as both reading and writing, which keeps them in order.
pub fn memory_access(module: &Module, inst: &InstData) -> ModRef {
    let ordered = || {
        inst.flags.contains(Flags::VOLATILE) || inst.access().is_some_and(|a| a.ordering > AtomicOrdering::Unordered)
    };
    match inst.op {
        Op::Load if !ordered() => ModRef::READ,
        Op::Store if !ordered() => ModRef::WRITE,
        Op::Load | Op::Store | Op::Fence | Op::CmpXchg | Op::AtomicRmw | Op::VaArg | Op::CatchPad | Op::CatchRet => {
            ModRef::all()
        }
        Op::Call | Op::Invoke | Op::CallBr => module.call_memory(inst).overall(),
        _ => ModRef::empty(),
    }
}

pub fn may_read(module: &Module, inst: &InstData) -> bool {
    memory_access(module, inst).contains(ModRef::READ)
}

pub fn may_write(module: &Module, inst: &InstData) -> bool {
    memory_access(module, inst).contains(ModRef::WRITE)
}

pub fn may_unwind(module: &Module, inst: &InstData) -> bool {
    match inst.op {
        Op::Call | Op::Invoke => !module.call_has(inst, Attr::NoUnwind),
        op => matches!(op, Op::Resume | Op::CleanupRet | Op::CatchSwitch),
    }
}

/// Under Windows' structured exceptions a fault unwinds too, whatever the callee promises.
pub fn catches_faults(module: &Module, personality: Option<passlens_ir::Const>) -> bool {
    let name = personality.and_then(|constant| module.ctx.as_global(constant)).map(|id| module.name_of(id));
    name.is_some_and(|name| name.starts_with("_except_handler") || name == "__C_specific_handler")
}

/// Whether the program may go on elsewhere, and see memory as it is then: by an exception, `longjmp` or `exit`.
pub fn may_leave(module: &Module, inst: &InstData) -> bool {
    may_unwind(module, inst) || inst.op.is_call() && !module.call_has(inst, Attr::WillReturn) && may_write(module, inst)
}

pub fn may_free(module: &Module, inst: &InstData) -> bool {
    inst.op.is_call() && !module.call_has(inst, Attr::NoFree) && may_write(module, inst)
}

/// Whether the instruction may order this thread's accesses against those of others.
pub fn may_synchronize(module: &Module, inst: &InstData) -> bool {
    if inst.op.is_call() {
        let is_bulk = super::alias::is_transfer(inst) || super::alias::is_memset(inst);
        return !is_bulk && !module.call_has(inst, Attr::NoSync) && may_write(module, inst);
    }
    inst.access().is_some_and(|access| access.ordering.max(access.failure_ordering) > AtomicOrdering::Monotonic)
}

/// Once it starts, the next instruction or a successor block is sure to run, short of undefined behaviour.
pub fn always_continues(module: &Module, inst: &InstData) -> bool {
    match inst.op {
        Op::Call | Op::Invoke | Op::CallBr => module.call_has(inst, Attr::WillReturn) && !may_unwind(module, inst),
        Op::Ret | Op::Unreachable | Op::CatchPad => false,
        _ => !inst.flags.contains(Flags::VOLATILE) && !may_unwind(module, inst),
    }
}

pub fn has_side_effects(module: &Module, inst: &InstData) -> bool {
    inst.op.is_terminator() || inst.op.is_pad() || may_write(module, inst) || !always_continues(module, inst)
}

/// Whether nothing is lost if a loop's iterations skip it, other than its result.
pub fn is_idle(module: &Module, inst: &InstData) -> bool {
    matches!(inst.op, Op::Br | Op::Switch)
        || inst.op == Op::Call && matches!(inst.intrinsic(), Some(Intrinsic::Assume | Intrinsic::NoAliasScopeDecl))
        || !has_side_effects(module, inst)
}

/// Whether the instruction can go once nothing uses its result.
pub fn is_removable(module: &Module, inst: &InstData) -> bool {
    match inst.intrinsic().filter(|_| inst.op == Op::Call) {
        Some(Intrinsic::StackSave | Intrinsic::LaunderInvariantGroup) => true,
        Some(Intrinsic::Assume) => inst.operand(0) == passlens_ir::Value::TRUE && inst.bundles().next().is_none(),
        Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => module.ctx.is_undef_or_poison(inst.operand(0)),
        _ => !inst.flags.contains(Flags::MUST_TAIL) && !has_side_effects(module, inst),
    }
}

pub fn is_dead(module: &Module, body: &Body, inst: Inst) -> bool {
    body.is_unused(inst) && is_removable(module, &body[inst])
}

/// Whether it may run where it would not have, and with any operands: it touches no memory and cannot be undefined.
pub fn is_speculatable(module: &Module, inst: &InstData) -> bool {
    match inst.op {
        Op::UDiv | Op::URem => module.ctx.as_splat_int(inst.operand(1)).is_some_and(|by| !by.is_zero()),
        Op::SDiv | Op::SRem => {
            module.ctx.as_splat_int(inst.operand(1)).is_some_and(|by| !by.is_zero() && !by.is_all_ones())
        }
        Op::Call => {
            let demands_defined = |index| module.call_param_attr(inst, index, Attr::NoUndef).is_some();
            module.call_has(inst, Attr::Speculatable)
                && !module.call_has(inst, Attr::Convergent)
                && memory_access(module, inst).is_empty()
                && module.call_ret_attr(inst, Attr::NoUndef).is_none()
                && !(0..inst.args().len()).any(demands_defined)
        }
        Op::FNeg | Op::ICmp | Op::FCmp | Op::Select | Op::Freeze | Op::GetElementPtr => true,
        Op::ExtractElement | Op::InsertElement | Op::ShuffleVector | Op::ExtractValue | Op::InsertValue => true,
        op => op.is_binary() || op.is_cast(),
    }
}

/// Whether a second copy of the instruction may be made on another path.
pub fn is_duplicable(module: &Module, inst: &InstData) -> bool {
    inst.ty != passlens_ir::Type::TOKEN
        && !matches!(inst.op, Op::IndirectBr | Op::CallBr)
        && !module.call_has(inst, Attr::NoDuplicate)
        && !module.call_has(inst, Attr::Convergent)
}
