//! Changes to control flow that give selection better blocks.

use passlens_ir::{Block, Body, Flags, Inst, Op, Position, Symbol, Type, Value};
use passlens_opt::transform::cfg::copy_phi_edge;
use passlens_opt::transform::weights::{branch_weights, set_branch_weights};
use passlens_opt::{PassContext, Rule};

const COPY_RETURN: Rule = Rule::new("copy-return", "a tail call and a jump to a return = the call and its own return");
const SPLIT: Rule = Rule::new("split-condition", "a branch on a && b, or on a || b = a branch on a, then one on b");
pub(super) const RULES: &[Rule] = &[COPY_RETURN, SPLIT];

/// Gives each `tail call` that jumps straight to a return a return of its own, so that it can become a jump.
pub(super) fn copy_returns(body: &mut Body, cx: &mut PassContext) {
    let returns: Vec<_> = body.blocks().filter_map(|block| body.first_non_phi(block)).filter(|&first| body[first].op == Op::Ret).collect();
    for ret in returns {
        let (block, returned) = (body.block_of(ret), body[ret].operands().first().copied());
        let phi = returned.and_then(Value::as_inst).filter(|&phi| body.block_of(phi) == block);
        let edges: Vec<(Block, Option<Value>)> = match phi {
            Some(phi) => body[phi].incoming().map(|(from, value)| (from, Some(value))).collect(),
            None => body.predecessors(block).iter().map(|&from| (from, returned)).collect(),
        };
        for (from, value) in edges {
            let jump = body.terminator(from);
            let is_tail_call = |call: Inst| body[call].flags.contains(Flags::TAIL) && body[call].intrinsic().is_none();
            let is_returned = body.previous(jump).is_some_and(|call| is_tail_call(call) && value.is_none_or(|value| value == call.into()));
            if body[jump].as_jump().is_some() && is_returned && cx.log.fire(&COPY_RETURN, body[jump].origin) {
                body.remove_phi_edge(block, from);
                body.build_at(Position::End(from), ret).ret(value);
                body.erase(jump);
            }
        }
    }
}

/// The two conditions of `a && b` or `a || b`, and whether it is the former.
fn as_logical(body: &Body, inst: Inst) -> Option<(Value, Value, bool)> {
    match (body[inst].op, body[inst].operands()) {
        (Op::And, &[a, b]) | (Op::Select, &[a, b, Value::FALSE]) => Some((a, b, true)),
        (Op::Or, &[a, b]) | (Op::Select, &[a, Value::TRUE, b]) => Some((a, b, false)),
        _ => None,
    }
    .filter(|_| body[inst].ty == Type::I1)
}

pub(super) fn split_conditions(body: &mut Body, cx: &mut PassContext) {
    let mut work: Vec<_> = body.blocks().map(|block| body.terminator(block)).collect();
    while let Some(branch) = work.pop() {
        let Some((condition, if_true, if_false)) = body[branch].as_conditional_branch() else { continue };
        let block = body.block_of(branch);
        let Some(logic) = condition.as_inst().filter(|&logic| body.has_one_use(logic) && body.block_of(logic) == block) else { continue };
        let Some((first, second, is_and)) = as_logical(body, logic) else { continue };
        let is_test = |value: Value| value.as_inst().is_some_and(|inst| matches!(body[inst].op, Op::ICmp | Op::FCmp) || as_logical(body, inst).is_some());
        let is_worth = if_true != if_false && is_test(first) && is_test(second) && !body[branch].metadata.has(Symbol::UNPREDICTABLE);
        if !is_worth || !cx.log.fire(&SPLIT, body[branch].origin) {
            continue;
        }
        let weights = branch_weights(body, branch);
        let rest = body.split_block(branch, body.derived_name(body.block_name(block), if is_and { ".and" } else { ".or" }));
        let jump = body.terminator(block);
        let (on_true, on_false) = if is_and { (rest, if_false) } else { (if_true, rest) };
        let early = body.build_at(Position::End(block), branch).branch(first, on_true, on_false);
        body.erase(jump);
        set_branch_weights(body, early, weights.as_deref());
        copy_phi_edge(body, if is_and { if_false } else { if_true }, rest, block);
        body.set_operand(branch, 0, second);
        body.erase(logic);
        if let Some(inner) = second.as_inst().filter(|&inner| body.has_one_use(inner) && body.block_of(inner) == block) {
            body.move_inst(inner, Position::Before(branch));
        }
        work.extend([early, branch]);
    }
}
