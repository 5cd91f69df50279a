//! Rewrites whose patterns are too large, or too rare, to look for as often as instcombine runs.

mod bit_counts;
mod bit_tests;
mod funnels;
mod loads;
mod narrowing;
mod strings;

use passlens_ir::{Body, Inst, Op, Value};

use crate::transform::dead::erase_dead;
use crate::{Pass, PassContext, Run};

pub const PASS: Pass = Pass {
    name: "aggressive-instcombine",
    summary: "Recognises long idioms, such as counting bits by hand",
    explanation: "Some idioms span many instructions or several blocks: bytes that are loaded one by one, a bit trick \
                  that counts ones, a rotation behind a test for zero, a strcmp with a short constant. Looking for \
                  them takes time, so this pass does it once, and instcombine tidies up afterwards.",
    run: Run::Function(run),
    rules: || {
        let of_bits = [bit_counts::POPULATION, bit_counts::TABLE, bit_tests::RULE, funnels::RULE, narrowing::RULE];
        [&of_bits[..], &[loads::RULE, strings::COMPARE, strings::SEARCH]].concat()
    },
};

/// Gives what replaces the instruction, once it has asked the log.
type Rewrite = fn(&mut Body, &mut PassContext, Inst) -> Option<Value>;

fn run(body: &mut Body, cx: &mut PassContext) {
    let found: Vec<(Inst, Rewrite)> =
        body.all_insts().filter_map(|inst| Some((inst, rewrite_for(body, inst)?))).collect();
    if found.is_empty() {
        return;
    }
    // Unreachable instructions can be their own operands.
    let dominators = cx.analyses.dominators(body);
    let reachable: Vec<_> = found.into_iter().filter(|it| dominators.is_reachable(body.block_of(it.0))).collect();
    // Users first, so that the largest form of an idiom is the one that is found.
    for (inst, rewrite) in reachable.into_iter().rev() {
        if body.contains(inst)
            && let Some(value) = rewrite(body, cx, inst)
        {
            let operands: Vec<Inst> = body[inst].operands().iter().filter_map(|operand| operand.as_inst()).collect();
            body.replace(inst, value);
            erase_dead(cx.module, body, operands);
        }
    }
}

/// A quick look, which most instructions do not get past.
fn rewrite_for(body: &Body, inst: Inst) -> Option<Rewrite> {
    let data = &body[inst];
    let op_of = |value: Value| body.def(value).map(|source| source.op);
    let has_operand = |op| data.operands().iter().any(|&operand| op_of(operand) == Some(op));
    Some(match data.op {
        Op::LShr if has_operand(Op::Mul) => bit_counts::population,
        Op::Load if bit_counts::reads_table(body, data) => bit_counts::table,
        Op::And if bit_tests::may_be_chain(body, data) => bit_tests::merge,
        Op::Or if has_operand(Op::Shl) => loads::merge,
        Op::Phi if data.operands().len() == 2 && data.operands().iter().any(|&it| funnels::is_funnel(body, it)) => {
            funnels::unguard
        }
        Op::Trunc if op_of(data.operand(0)).is_some_and(Op::is_int_binary) && body.has_one_use(data.operand(0)) => {
            narrowing::narrow
        }
        Op::Call if data.intrinsic().is_none() && matches!(data.args().len(), 2 | 3) && !body.is_unused(inst) => {
            strings::inline
        }
        _ => return None,
    })
}
