//! Makes the accesses that may be to a context volatile.

use passlens_ir::{Body, Diagnostic, Flags, Inst};
use passlens_opt::{PassContext, Rule};

use crate::costs::may_be_context;

pub const PIN: Rule = Rule::new("pin-access", "an access = the same access marked volatile, which keeps its width");

pub fn run(body: &mut Body, cx: &mut PassContext) -> Result<(), Diagnostic> {
    let is_exposed =
        |&inst: &Inst| body[inst].is_simple_access() && body[inst].pointer().is_some_and(|at| may_be_context(body, at));
    for inst in body.all_insts().filter(is_exposed).collect::<Vec<_>>() {
        if cx.log.fire(&PIN, body[inst].origin) {
            body.inst_mut(inst).flags |= Flags::VOLATILE;
        }
    }
    Ok(())
}
