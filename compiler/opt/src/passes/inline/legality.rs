//! When a body cannot stand in for a call.

use passlens_ir::{Attr, Body, Const, Flags, GlobalId, Inst, Intrinsic, Module, Op};

use super::{attributes, funclets};
use crate::analysis::effects::catches_faults;
use crate::{PassContext, Permission};

pub fn require(condition: bool, reason: &'static str) -> Permission {
    if condition { Ok(()) } else { Err(reason) }
}

/// `personality` is the caller's, or the one that it is about to take over.
pub fn check(body: &Body, cx: &PassContext, call: Inst, callee: GlobalId, personality: Option<Const>) -> Permission {
    let module = cx.module;
    let call = &body[call];
    let function = cx.module.function(callee);
    let ours = &cx.function.attrs.function;
    let theirs = &function.attrs.function;
    require(!module[callee].is_interposable(), "the linker may replace its definition")?;
    require(call.call().is_some_and(|info| info.conv == function.conv), "the call uses another calling convention")?;
    require(call.op != Op::CallBr && !call.flags.contains(Flags::MUST_TAIL), "the call must stay a jump")?;
    let is_in_funclet = funclets::bundle(cx.ctx, call).is_some();
    require(call.bundles().count() == usize::from(is_in_funclet), "the call has operand bundles")?;
    require(!theirs.has(Attr::Naked) && !theirs.has(Attr::PresplitCoroutine), "its body is not an ordinary one")?;
    require(!module.call_has(call, Attr::ReturnsTwice), "it can return twice")?;
    require(!ours.has(Attr::Naked), "the caller is naked")?;
    let leaves_secure_state =
        call.call().is_some_and(|info| info.attrs.function.string(cx.ctx, "cmse_nonsecure_call").is_some());
    require(!leaves_secure_state, "the call changes the security state")?;
    attributes::check(cx, callee, module.call_has(call, Attr::AlwaysInline))?;
    require(function.gc.is_none() || function.gc == cx.function.gc, "it has another garbage collector")?;
    let same_personality = function.personality.zip(personality).is_none_or(|(theirs, ours)| theirs == ours);
    require(same_personality, "it has another personality function")?;

    for index in 0..call.args().len() {
        let has = |attr| module.call_param_attr(call, index, attr).is_some();
        require(
            ![Attr::InAlloca, Attr::Preallocated, Attr::SwiftError].into_iter().any(has),
            "an argument is passed in place",
        )?;
        let space = cx.ctx.address_space(body.type_of(call.operand(index)));
        require(!has(Attr::ByVal) || space == Some(cx.layout.alloca_space), "a byval argument is not on the stack")?;
    }
    let callee = module.body(callee);
    let is_funclet = |body: &Body, block| {
        body.first_non_phi(block).is_some_and(|pad| matches!(body[pad].op, Op::CleanupPad | Op::CatchSwitch))
    };
    if is_in_funclet
        || call.op == Op::Invoke && is_funclet(body, call.blocks()[1])
        || function.personality.is_some() && callee.blocks().any(|block| is_funclet(callee, block))
    {
        funclets::check(module, body, call, callee, !catches_faults(module, personality.or(function.personality)))?;
    }
    check_body(module, callee)
}

fn check_body(module: &Module, body: &Body) -> Permission {
    require(!body.blocks().any(|block| body.is_address_taken(block)), "the address of one of its blocks is taken")?;
    for inst in body.all_insts().map(|inst| &body[inst]) {
        require(!matches!(inst.op, Op::IndirectBr | Op::CallBr), "it has an indirect branch")?;
        if !inst.op.is_call() {
            continue;
        }
        require(
            !module.call_has(inst, Attr::ReturnsTwice),
            "it calls a function that can return twice, such as setjmp",
        )?;
        require(!module.call_has(inst, Attr::NoDuplicate), "it has a call that must not be duplicated")?;
        require(!inst.flags.contains(Flags::MUST_TAIL), "it has a musttail call")?;
        require(inst.intrinsic() != Some(Intrinsic::VaStart), "it reads variable arguments")?;
        if let (Some(Intrinsic::Other), Some(id)) = (inst.intrinsic(), module.direct_callee(inst)) {
            let name = module.name_of(id);
            let tied = [
                "llvm.localescape",
                "llvm.localaddress",
                "llvm.icall.",
                "llvm.experimental.deoptimize",
                "llvm.experimental.convergence",
                "llvm.coro.suspend",
                "llvm.coro.end",
                "llvm.coro.id.",
            ];
            require(
                !tied.iter().any(|start| name.starts_with(start)),
                "it has an intrinsic that is tied to its own frame",
            )?;
        }
    }
    Ok(())
}
