//! Inlining where exceptions are Windows' funclets. A copy in a funclet names that funclet's pad, and all the edges
//! that unwind out of one funclet must lead to the same place.

use passlens_ir::{Block, Body, Context, Flags, Inst, InstData, Intrinsic, Module, Op, Symbol, Value};

use super::legality::require;
use super::unwinding::can_throw;
use crate::Permission;
use crate::transform::cfg::{copy_phi_edge, set_unwind_target};

/// Pads are nested no deeper than this in real code.
const MAX_DEPTH: usize = 32;

/// The tag and the pad of a call's `"funclet"` bundle.
pub fn bundle(ctx: &Context, call: &InstData) -> Option<(Symbol, Value)> {
    let (tag, values) = call.bundles().find(|&(tag, _)| ctx.bytes(tag) == b"funclet")?;
    Some((tag, *values.first()?))
}

/// The pad that `inst` lies directly within.
fn parent(body: &Body, inst: &InstData) -> Option<Inst> {
    match inst.op {
        Op::CatchPad | Op::CleanupPad | Op::CatchSwitch | Op::CleanupRet => inst.operand(0).as_inst(),
        _ => bundle(&body.ctx, inst)?.1.as_inst(),
    }
}

/// Whether an exception that nothing within `inst`'s funclet takes goes to the caller. `None` if that is hard to say.
fn reaches_caller(body: &Body, inst: &InstData) -> Option<bool> {
    let mut pad = parent(body, inst);
    for _ in 0..MAX_DEPTH {
        let Some(own) = pad else { return Some(true) };
        let mut users = body.users(own).map(|user| &body[user]);
        let goes_elsewhere = match body[own].op {
            Op::CatchSwitch => body[own].flags.contains(Flags::UNWINDS_TO_BLOCK),
            Op::CleanupPad => match body.users(own).find(|&user| body[user].op == Op::CleanupRet) {
                Some(end) => !body[end].blocks().is_empty(),
                None => users.all(|user| user.op == Op::Call).then_some(false)?,
            },
            _ => false,
        };
        if goes_elsewhere {
            return Some(false);
        }
        pad = parent(body, &body[own]);
    }
    None
}

fn unwinds_to_caller(inst: &InstData) -> bool {
    inst.op == Op::CatchSwitch && !inst.flags.contains(Flags::UNWINDS_TO_BLOCK)
        || inst.op == Op::CleanupRet && inst.blocks().is_empty()
}

#[inline(never)]
pub fn check(module: &Module, body: &Body, call: &InstData, callee: &Body, is_cxx: bool) -> Permission {
    let has = |op: Op| callee.all_insts().any(|inst| callee[inst].op == op);
    let unwinds_to_landing_pad =
        call.op == Op::Invoke && body.first_non_phi(call.blocks()[1]).is_some_and(|pad| body[pad].op == Op::LandingPad);
    require(!has(Op::LandingPad) && !unwinds_to_landing_pad, "landing pads and funclets do not mix")?;
    if let Some(pad) = parent(body, call) {
        let may_handle = is_cxx && (body[pad].op == Op::CatchPad || !has(Op::CatchSwitch));
        require(may_handle || !has(Op::CatchSwitch) && !has(Op::CleanupPad), "this funclet cannot handle exceptions")?;
        let agrees = call.op == Op::Invoke
            || reaches_caller(body, call) == Some(true)
            || !callee.all_insts().any(|inst| unwinds_to_caller(&callee[inst]));
        require(agrees, "its pads unwind to the caller, and this funclet does not")?;
        let is_fixed = |inst: Inst| callee[inst].operand(0).is_const() && callee.block_of(inst) == callee.entry();
        let mut locals = callee.all_insts().filter(|&inst| callee[inst].op == Op::Alloca);
        require(locals.all(is_fixed), "a funclet cannot move the stack pointer")?;
    }
    let may_leave = |inst: &&InstData| unwinds_to_caller(inst) || inst.op == Op::Call && can_throw(module, inst);
    let mut ways_out = callee.all_insts().map(|inst| &callee[inst]).filter(may_leave);
    require(
        call.op != Op::Invoke || ways_out.all(|inst| reaches_caller(callee, inst).is_some()),
        "it is not clear where its funclets unwind to",
    )
}

/// Puts a copied instruction that lay in no funclet into that of `pad`.
#[inline(never)]
pub fn nest(ctx: &Context, data: InstData, (tag, pad): (Symbol, Value)) -> InstData {
    let mut operands = data.operands().to_vec();
    let may_be_call = matches!(data.intrinsic(), None | Some(Intrinsic::Other));
    let is_bare_call = data.op.is_call() && may_be_call && bundle(ctx, &data).is_none();
    match data.op {
        Op::CatchSwitch | Op::CleanupPad if operands[0].is_const() => operands[0] = pad,
        _ if is_bare_call => operands.insert(operands.len() - 1, pad),
        _ => return data,
    }
    let mut data = data.with_operands(&operands);
    data.call_mut().into_iter().for_each(|call| call.bundles.push((tag, 1)));
    data
}

/// In a funclet that unwinds to a pad, a call or `catchswitch` that seems to unwind to the caller never unwinds.
#[inline(never)]
pub fn stays_inside(callee: &Body, inst: Inst) -> bool {
    reaches_caller(callee, &callee[inst]) == Some(false)
}

/// Has a `catchswitch` or `cleanupret` that unwinds to the caller go to `pad`, as the `invoke` in `from` does.
#[inline(never)]
pub fn redirect(body: &mut Body, end: Inst, pad: Block, from: Block) {
    if unwinds_to_caller(&body[end]) {
        set_unwind_target(body, end, Some(pad));
        copy_phi_edge(body, pad, from, body.block_of(end));
    }
}
