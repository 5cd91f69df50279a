//! Where a pointer becomes known to code that was not handed it directly.

use passlens_ir::{
    Attr, AttrValue, Body, CaptureParts, Flags, HashSet, Inst, InstData, Intrinsic, Module, Op, Type, Value,
};

/// Beyond this many uses, a pointer counts as captured.
const MAX_USES: usize = 1024;

/// The instructions that capture `pointer` or something derived from it, each with what it gives away. A `ret` is
/// one of them. `None` if there are too many uses to look at.
pub fn capture_sites(module: &Module, body: &Body, pointer: Value) -> Option<Vec<(Inst, CaptureParts)>> {
    let mut sites = Vec::new();
    let mut work = vec![pointer];
    let mut seen = HashSet::default();
    let mut budget = MAX_USES;
    while let Some(value) = work.pop() {
        budget = budget.checked_sub(body.uses(value).len())?;
        for used in body.uses(value) {
            let data = &body[used.user];
            if !passes_pointer_on(data) {
                let parts = captured_parts(module, data, used.index as usize, value == pointer);
                sites.extend((!parts.is_empty()).then_some((used.user, parts)));
            } else if seen.insert(used.user) {
                work.push(used.user.into());
            }
        }
    }
    Some(sites)
}

/// Whether anything but the pointer's own uses, the function's caller included, may come to access its memory.
pub fn may_escape(module: &Module, body: &Body, pointer: Value) -> bool {
    capture_sites(module, body, pointer)
        .is_none_or(|sites| sites.iter().any(|(_, parts)| parts.intersects(CaptureParts::PROVENANCE)))
}

fn passes_pointer_on(data: &InstData) -> bool {
    use Intrinsic::*;
    matches!(data.op, Op::GetElementPtr | Op::BitCast | Op::AddrSpaceCast | Op::Phi | Op::Select)
        || matches!(data.intrinsic(), Some(LaunderInvariantGroup | StripInvariantGroup))
}

fn captured_parts(module: &Module, data: &InstData, index: usize, is_base: bool) -> CaptureParts {
    let as_address = || if data.flags.contains(Flags::VOLATILE) { CaptureParts::all() } else { CaptureParts::empty() };
    match data.op {
        Op::Load | Op::VaArg => as_address(),
        Op::Store if index == 1 => as_address(),
        Op::CmpXchg | Op::AtomicRmw if index == 0 => as_address(),
        Op::ICmp if is_base && module.ctx.is_zero(data.operand(1 - index)) => CaptureParts::ADDRESS_IS_NULL,
        Op::ICmp | Op::PtrToAddr => CaptureParts::ADDRESS,
        Op::Call | Op::Invoke | Op::CallBr => captured_by_call(module, data, index),
        _ => CaptureParts::all(),
    }
}

fn captured_by_call(module: &Module, call: &InstData, index: usize) -> CaptureParts {
    // A `va_list` comes to point at arguments, and never at itself.
    let tells_nobody = matches!(call.intrinsic(), Some(Intrinsic::Assume | Intrinsic::VaStart | Intrinsic::VaEnd));
    if index + 1 == call.operands().len() || tells_nobody {
        return CaptureParts::empty();
    }
    if index >= call.args().len() || super::is_volatile(call) {
        return CaptureParts::all();
    }
    match module.call_param_attr(call, index, Attr::Captures) {
        _ if module.call_param_attr(call, index, Attr::ByVal).is_some() => CaptureParts::empty(),
        _ if module.call_param_attr(call, index, Attr::Returned).is_some() => CaptureParts::all(),
        Some(AttrValue::Captures(captures)) => captures.ret | captures.other,
        // With no way to write, return or unwind, a callee cannot tell anyone.
        _ if call.ty == Type::VOID && !crate::analysis::effects::has_side_effects(module, call) => {
            CaptureParts::empty()
        }
        _ => CaptureParts::all(),
    }
}
