//! Dead code elimination. It leaves the control flow as it is.

use passlens_ir::{Body, Inst};

use crate::analysis::effects::is_dead;
use crate::{Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "dce",
    summary: "Drops unused computations",
    explanation: "An instruction that has no effect and whose result nobody uses is removed. That can leave its \
                  operands unused, and they go too. Values that only feed each other around a loop are left to adce.",
    run: Run::Function(run),
    rules: || vec![UNUSED],
};

const UNUSED: Rule = Rule::new("unused", "an instruction with no users and no effects does nothing");

fn run(body: &mut Body, cx: &mut PassContext) {
    let mut work: Vec<Inst> = body.all_insts().collect();
    while let Some(inst) = work.pop() {
        if body.contains(inst) && is_dead(cx.module, body, inst) && cx.log.fire(&UNUSED, body[inst].origin) {
            work.extend(body[inst].operands().iter().filter_map(|operand| operand.as_inst()));
            body.erase(inst);
        }
    }
}
