//! Rotations and funnel shifts behind a branch, which C needs since it cannot shift by the whole width.

use passlens_ir::{Body, Inst, InstData, IntPredicate, Intrinsic, Op, Value};

use crate::{PassContext, Rule};

pub const RULE: Rule =
    Rule::new("guarded-funnel", "if (n != 0) x = fshl(x, y, n) => x = fshl(x, y, n), and the same for fshr");

/// instcombine has made the intrinsic from the two shifts.
pub fn is_funnel(body: &Body, value: Value) -> bool {
    matches!(body.def(value).and_then(InstData::intrinsic), Some(Intrinsic::FShl | Intrinsic::FShr))
}

pub fn unguard(body: &mut Body, cx: &mut PassContext, phi: Inst) -> Option<Value> {
    let q = cx.query(body);
    let join = body.block_of(phi);
    let side = (0..2).find(|&side| is_funnel(body, body[phi].operand(side)))?;
    let (arm, head) = (body[phi].blocks()[side], body[phi].blocks()[1 - side]);
    let funnel = body.def(body[phi].operand(side)).filter(|_| body.single_predecessor(arm) == Some(head))?;
    let (intrinsic, mut args) = (funnel.intrinsic()?, <[Value; 3]>::try_from(funnel.args()).ok()?);
    let kept = usize::from(intrinsic == Intrinsic::FShr);

    let branch = body.terminator(head);
    let (condition, if_true, _) = body[branch].as_conditional_branch()?;
    let skips = q.as_compare(condition)?.with_outcome(if_true == join);
    let is_amount = skips.lhs == args[2] || q.unary(args[2], Op::ZExt) == Some(skips.lhs);
    let is_guard = skips.predicate == IntPredicate::Eq && q.is_zero(skips.rhs) && is_amount;
    let is_made_in_arm = |value: Value| value.as_inst().is_some_and(|inst| body.block_of(inst) == arm);
    if !is_guard || args[kept] != body[phi].operand(1 - side) || is_made_in_arm(args[1 - kept]) || head == join {
        return None;
    }
    // With no shift the other half went unused, so it may be poison.
    let needs_freeze = args[0] != args[1] && !q.is_never_poison(args[1 - kept]);
    if !cx.log.fire(&RULE, body[phi].origin) {
        return None;
    }
    let ty = body[phi].ty;
    let mut build = body.build_at(passlens_ir::Position::Before(branch), phi);
    if needs_freeze {
        args[1 - kept] = build.unary(Op::Freeze, args[1 - kept]);
    }
    args[2] = build.cast(Op::ZExt, skips.lhs, ty);
    Some(build.intrinsic(cx.module, intrinsic, ty, &args).into())
}
