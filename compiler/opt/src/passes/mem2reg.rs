//! Promotes stack slots to SSA values. It leaves the control flow as it is.

use passlens_ir::Body;

use crate::transform::promote::{promote, promoted_type, static_allocas};
use crate::transform::settle::settle;
use crate::transform::variables::Variables;
use crate::{Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "mem2reg",
    summary: "Keeps local variables in registers",
    explanation: "A front end gives every local variable a stack slot. If a slot is only loaded and stored, each load \
                  is replaced by the value that was stored last, with a phi where paths that stored different values \
                  meet. This is how a function gets into SSA form.",
    run: Run::Function(run),
    rules: || vec![PROMOTE],
};

pub(super) const PROMOTE: Rule =
    Rule::new("promote", "a load from a slot whose address goes nowhere gives the value last stored");

/// Promoting a slot that held another's address frees that one in turn.
pub(super) const MAX_ROUNDS: usize = 16;

fn run(body: &mut Body, cx: &mut PassContext) {
    let variables = Variables::of(body);
    let bound = body.inst_id_bound();
    for _ in 0..MAX_ROUNDS {
        let mut changed = false;
        for slot in static_allocas(body) {
            if let Some(ty) = promoted_type(body, slot)
                && cx.log.fire(&PROMOTE, body[slot].origin)
            {
                promote(body, cx.analyses, &variables, slot, ty);
                changed = true;
            }
        }
        if !changed {
            break;
        }
    }
    settle(body, cx, bound);
    variables.finish(body);
}
