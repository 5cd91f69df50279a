//! Loop-closed SSA form: a value leaves its loop only through a phi in an exit block.

use passlens_ir::{Body, Inst, Type};

use crate::analysis::loop_shape::{dedicated_exits, loop_insts, shallow_loops};
use crate::transform::loop_form::{close_value, simplify_loops, uses_outside, with_form_rules};
use crate::{Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "lcssa",
    summary: "Marks the values that leave a loop",
    explanation: "A value that is computed in a loop and used after it is passed through a phi where the loop ends. \
                  A pass that copies or changes the loop then only has those phis to update. They compute nothing, \
                  and instcombine removes them again.",
    run: Run::Function(run),
    rules: || with_form_rules(&[CLOSE]),
};

const CLOSE: Rule = Rule::new("close-value", "a phi whose inputs are all x is x");

fn run(body: &mut Body, cx: &mut PassContext) {
    let loops = simplify_loops(body, cx);
    for id in shallow_loops(&loops) {
        let Some(exits) = dedicated_exits(body, &loops, id) else { continue };
        let leaves = |&inst: &Inst| body[inst].ty != Type::TOKEN && !uses_outside(body, &loops, id, inst).is_empty();
        for inst in loop_insts(body, &loops, id).filter(leaves).collect::<Vec<_>>() {
            if cx.log.fire(&CLOSE, body[inst].origin) {
                close_value(body, &loops, id, &exits, inst);
            }
        }
    }
}
