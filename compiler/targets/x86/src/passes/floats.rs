//! Refuses floats where the features leave no registers for them.

use passlens_ir::{Body, Context, Diagnostic, Type};
use passlens_opt::PassContext;

fn has_float(ctx: &Context, ty: Type) -> bool {
    // No value with more members than this is compiled at all.
    let mut members =
        (0..ctx.member_count(ty).unwrap_or(0).min(1 << 12)).filter_map(|index| ctx.member_type(ty, index));
    ctx.float_kind(ty).is_some() || members.any(|member| has_float(ctx, member))
}

pub fn refuse(body: &mut Body, cx: &mut PassContext) -> Result<(), Diagnostic> {
    let mut instructions = body.all_insts().map(|inst| &body[inst]);
    let found = instructions.find(|inst| {
        has_float(cx.ctx, inst.ty) || inst.operands().iter().any(|&operand| has_float(cx.ctx, body.type_of(operand)))
    });
    let Some(inst) = found else { return Ok(()) };
    let error = Diagnostic::error("this function uses floats, and its features switch off SSE2 (`-sse` or `-sse2`)");
    Err(error.at_origin(cx.ctx, inst.origin).with_help("with `+soft-float` they go in general registers"))
}
