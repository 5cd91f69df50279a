//! Replaces instructions by values that already exist. It leaves the control flow as it is.

use passlens_ir::{Body, IdSet, Inst};

use crate::analysis::effects::is_dead;
use crate::analysis::settled::Survey;
use crate::analysis::simplify;
use crate::{Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "instsimplify",
    summary: "Replaces instructions by values that already exist",
    explanation: "Some instructions compute a constant, or a value that the function has anyway: x + 0, x - x, a \
                  comparison whose outcome is known. Their users get that value instead. Unlike instcombine, this \
                  pass never makes a new instruction, so other passes use its rules freely.",
    run: Run::Function(run),
    rules: || simplify::rows().map(|row| row.rule).chain([UNUSED]).collect(),
};

pub(super) const UNUSED: Rule = Rule::new("unused", "an instruction with no users and no effects does nothing");

fn run(body: &mut Body, cx: &mut PassContext) {
    let dominators = cx.analyses.dominators(body);
    let mut work: Vec<Inst> = dominators.reverse_postorder().iter().flat_map(|&block| body.insts(block)).collect();
    if body.has_fingerprints() {
        let survey = Survey::new(body, &dominators, &[]);
        work.retain(|&inst| !survey.is_settled(body, inst) || body.is_unused(inst));
    }
    work.reverse();
    let mut queued: IdSet<Inst> = work.iter().copied().collect();
    while let Some(inst) = work.pop() {
        queued.remove(inst);
        if !body.contains(inst) || !dominators.is_reachable(body.block_of(inst)) {
            continue;
        }
        let origin = body[inst].origin;
        let query = cx.query(body).with_dominators(&dominators);
        if !body.is_unused(inst)
            && let Some((rule, value)) = query.simplify_by_rule(inst, &|rule| cx.log.allows(rule))
        {
            cx.log.fired(&rule, origin);
            work.extend(body.users(inst).filter(|&user| queued.insert(user)));
            body.replace_all_uses(inst, value);
            if !is_dead(cx.module, body, inst) {
                continue;
            }
        } else if !is_dead(cx.module, body, inst) || !cx.log.fire(&UNUSED, origin) {
            continue;
        }
        let operands = body[inst].operands().iter().filter_map(|operand| operand.as_inst());
        work.extend(operands.filter(|&operand| body.uses(operand).len() <= 4 && queued.insert(operand)));
        body.erase(inst);
    }
}
