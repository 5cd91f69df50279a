//! Changes to control flow that give selection better blocks.

use passlens_ir::{
    Block, Body, Flags, FloatPredicate, IdSet, Inst, Intrinsic, MemoryEffects, Name, Op, Position, Symbol, Type, Value,
};
use passlens_opt::analysis::library::library_function;
use passlens_opt::transform::cfg::{
    change_to_unreachable, copy_phi_edge, fold_constant_terminator, merge_into_predecessor, mergeable_predecessor,
};
use passlens_opt::transform::dead::{erase_dead, erase_unreachable_blocks};
use passlens_opt::transform::weights::{branch_weights, set_branch_weights};
use passlens_opt::{PassContext, Rule};

use crate::dag::{self, Action, Lowering, Vt};

const COPY_RETURN: Rule = Rule::new("copy-return", "a tail call and a jump to a return = the call and its own return");
const SPLIT: Rule = Rule::new("split-condition", "a branch on a && b, or on a || b = a branch on a, then one on b");
const CONSTANT: Rule = Rule::new("constant-branch", "a branch on a constant = a jump");
const MERGE: Rule = Rule::new("merge-blocks", "a block and the only one that jumps to it = one block");
const SQUARE_ROOT: Rule =
    Rule::new("inline-square-root", "sqrt(x) = the instruction, unless x < 0 and errno has to be set");
const NO_RESUME: Rule =
    Rule::new("needless-resume", "a landing pad with no cleanup is entered only for an exception that it handles");
pub(super) const RULES: &[Rule] = &[NO_RESUME, CONSTANT, MERGE, SQUARE_ROOT, COPY_RETURN, SPLIT];

/// What the optimiser would have done, for IR that has not been through it.
pub(super) fn tidy(body: &mut Body, cx: &mut PassContext) {
    for block in body.blocks().collect::<Vec<_>>() {
        let last = body.terminator(block);
        if body[last].operands().first().is_some_and(|value| value.is_const()) && cx.log.allows(&CONSTANT) {
            let origin = body[last].origin;
            if fold_constant_terminator(cx.module, body, block) {
                cx.log.fired(&CONSTANT, origin);
            }
        }
    }
    erase_unreachable_blocks(body);
    for block in body.blocks().collect::<Vec<_>>() {
        if mergeable_predecessor(body, block).is_some() && cx.log.fire(&MERGE, body[body.terminator(block)].origin) {
            merge_into_predecessor(body, block);
        }
    }
    erase_dead(cx.module, body, body.all_insts().filter(|&inst| body.is_unused(inst)).collect::<Vec<_>>());
}

pub(super) fn prune_resumes(body: &mut Body, cx: &mut PassContext) {
    if cx.function.personality.is_none() {
        return;
    }
    let takes_any = |pad: Inst| {
        let clauses = body[pad].operands();
        let names_types = !clauses.is_empty() && clauses.iter().all(|&clause| cx.ctx.as_global(clause).is_some());
        body[pad].flags.contains(Flags::CLEANUP) || !names_types
    };
    let pads = body.blocks().filter(|&block| body.is_pad(block));
    let mut work: Vec<Block> = pads.filter(|&block| body.first_non_phi(block).is_some_and(takes_any)).collect();
    let mut reached: IdSet<Block> = work.iter().copied().collect();
    while let Some(block) = work.pop() {
        work.extend(body.successors(block).iter().filter(|&&next| reached.insert(next)));
    }
    let ends: Vec<Inst> = body.blocks().filter(|&it| !reached.contains(it)).map(|it| body.terminator(it)).collect();
    for end in ends {
        if body[end].op == Op::Resume && cx.log.fire(&NO_RESUME, body[end].origin) {
            change_to_unreachable(body, end);
        }
    }
}

pub(super) fn inline_square_roots(body: &mut Body, cx: &mut PassContext, lowering: &dyn Lowering) {
    let is_candidate = |&call: &Inst| {
        let data = &body[call];
        let ty = if data.ty == Type::FLOAT { Vt::F32 } else { Vt::F64 };
        data.op == Op::Call
            && matches!(
                (library_function(cx.module, cx.function, data), data.ty),
                (Some(b"sqrt"), Type::DOUBLE) | (Some(b"sqrtf"), Type::FLOAT)
            )
            && matches!(data.args(), &[x] if body.type_of(x) == data.ty)
            && cx.module.call_memory(data) != MemoryEffects::NONE
            && !data.flags.contains(Flags::MUST_TAIL)
            && lowering.legal_types().contains(&ty)
            && lowering.action(dag::Op::Sqrt, ty, ty) == Action::Legal
    };
    for call in body.all_insts().filter(is_candidate).collect::<Vec<_>>() {
        if cx.optimizes_for_size() || !cx.log.fire(&SQUARE_ROOT, body[call].origin) {
            continue;
        }
        let head = body.block_of(call);
        let ty = body[call].ty;
        let x = body[call].operand(0);
        let name = |text| Name::Text(cx.ctx.symbol(text));
        let slow = body.split_block(call, name("sqrt.negative"));
        let join = body.split_block(body.next(call).unwrap_or(call), name("sqrt.end"));
        let jump = body.terminator(head);
        let mut build = body.build_at(Position::Before(jump), call);
        let root = build.intrinsic(cx.module, Intrinsic::Sqrt, ty, &[x]);
        let is_negative = build.fcmp(FloatPredicate::Olt, x, cx.ctx.zero(ty));
        let branch = build.branch(is_negative, slow, join);
        body.erase(jump);
        set_branch_weights(body, branch, Some(&[1, 1000]));
        let phi = body.build_at(body.start_of(join), call).phi(ty, &[(head, root.into())]);
        body.replace_all_uses(call, phi);
        body.add_pair(phi, call, slow);
    }
}

/// Gives each `tail call` that jumps straight to a return a return of its own, so that it can become a jump.
pub(super) fn copy_returns(body: &mut Body, cx: &mut PassContext) {
    let returns: Vec<_> = body
        .blocks()
        .filter_map(|block| body.first_non_phi(block))
        .filter(|&first| body[first].op == Op::Ret)
        .collect();
    for ret in returns {
        let block = body.block_of(ret);
        let returned = body[ret].operands().first().copied();
        let phi = returned.and_then(Value::as_inst).filter(|&phi| body.block_of(phi) == block);
        let edges: Vec<(Block, Option<Value>)> = match phi {
            Some(phi) => body[phi].incoming().map(|(from, value)| (from, Some(value))).collect(),
            None => body.predecessors(block).iter().map(|&from| (from, returned)).collect(),
        };
        for (from, value) in edges {
            let jump = body.terminator(from);
            let is_tail_call = |call: Inst| body[call].flags.contains(Flags::TAIL) && body[call].intrinsic().is_none();
            let is_returned = body
                .previous(jump)
                .is_some_and(|call| is_tail_call(call) && value.is_none_or(|value| value == call.into()));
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

pub(super) fn split_conditions(body: &mut Body, cx: &mut PassContext, lowering: &dyn Lowering) {
    let mut work: Vec<_> = body.blocks().map(|block| body.terminator(block)).collect();
    while let Some(branch) = work.pop() {
        let Some((condition, if_true, if_false)) = body[branch].as_conditional_branch() else { continue };
        let block = body.block_of(branch);
        let Some(logic) = condition.as_inst().filter(|&logic| body.has_one_use(logic) && body.block_of(logic) == block)
        else {
            continue;
        };
        let Some((first, second, is_and)) = as_logical(body, logic) else { continue };
        let is_test = |value: Value| {
            value
                .as_inst()
                .is_some_and(|inst| matches!(body[inst].op, Op::ICmp | Op::FCmp) || as_logical(body, inst).is_some())
        };
        let is_worth = if_true != if_false
            && is_test(first)
            && is_test(second)
            && lowering.splits_branch_on(cx.ctx, body, [first, second])
            && !body[branch].metadata.has(Symbol::UNPREDICTABLE);
        if !is_worth || !cx.log.fire(&SPLIT, body[branch].origin) {
            continue;
        }
        let weights = branch_weights(body, branch);
        let rest =
            body.split_block(branch, body.derived_name(body.block_name(block), if is_and { ".and" } else { ".or" }));
        let jump = body.terminator(block);
        let (on_true, on_false) = if is_and { (rest, if_false) } else { (if_true, rest) };
        let early = body.build_at(Position::End(block), branch).branch(first, on_true, on_false);
        body.erase(jump);
        set_branch_weights(body, early, weights.as_deref());
        copy_phi_edge(body, if is_and { if_false } else { if_true }, rest, block);
        body.set_operand(branch, 0, second);
        body.erase(logic);
        if let Some(inner) = second.as_inst().filter(|&inner| body.has_one_use(inner) && body.block_of(inner) == block)
        {
            body.move_inst(inner, Position::Before(branch));
        }
        work.extend([early, branch]);
    }
}
