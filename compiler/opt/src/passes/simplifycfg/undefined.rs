//! Removes the paths that can only end in undefined behaviour.

use passlens_ir::{Attr, Block, Flags, IndexSet, InstData, Intrinsic, Op, Type, Value};

use super::Simplifier;
use super::edit::{is_dead_end, jump, switch, unreachable};
use crate::Rule;
use crate::analysis::effects::always_continues;
use crate::analysis::poison::requires_defined;
use crate::transform::cfg::change_to_unreachable;
use crate::transform::dead::erase_with_operands;
use crate::transform::weights::{branch_weights, set_branch_weights};

pub const RULES: &[Rule] = &[NO_RETURN, UNDEFINED, TRIM, AVOID, FATAL_EDGE];

const NO_RETURN: Rule = Rule::new("no-return", "nothing runs after a call that never returns");
const UNDEFINED: Rule = Rule::new("undefined-operation", "an operation that is always undefined is never reached");
const TRIM: Rule = Rule::new("trim-unreachable", "what is sure to be followed by unreachable is never reached either");
const AVOID: Rule = Rule::new("avoid-unreachable", "an edge to unreachable is never taken");
const FATAL_EDGE: Rule =
    Rule::new("fatal-edge", "an edge that hands a phi a value whose use is undefined is not taken");

/// Whether it is undefined for this operand to be `value`.
fn is_fatal(s: &Simplifier, data: &InstData, index: usize, value: Value) -> bool {
    let (module, ctx) = (s.cx.module, s.cx.ctx);
    if !value.is_const() || data.flags.intersects(Flags::VOLATILE | Flags::MUST_TAIL) {
        return false;
    }
    let is_bad_address = || !s.query().null_is_valid(s.body.type_of(value));
    let (is_undefined, is_zero) = (ctx.is_undef_or_poison(value), ctx.is_zero(value));
    let promises = |has: &dyn Fn(Attr) -> bool| {
        has(Attr::NoUndef) && (is_undefined || has(Attr::NonNull) || has(Attr::Dereferenceable) && is_bad_address())
    };
    match data.op {
        _ if !is_undefined && !is_zero => false,
        Op::Load | Op::Store => index == usize::from(data.op == Op::Store) && (is_undefined || is_bad_address()),
        Op::Call | Op::Invoke if index + 1 == data.operands().len() => is_undefined || is_bad_address(),
        Op::Call if data.intrinsic() == Some(Intrinsic::Assume) => index == 0,
        Op::Call | Op::Invoke => {
            index < data.args().len() && promises(&|attr| module.call_param_attr(data, index, attr).is_some())
        }
        Op::Ret => promises(&|attr| s.cx.function.attrs.ret.has(attr)),
        op if op.is_int_division() => index == 1,
        _ => is_undefined && requires_defined(module, data, index),
    }
}

/// Ends each block at the first instruction that cannot be passed.
pub fn cut_dead_ends(s: &mut Simplifier) {
    let mut next = Some(s.body.entry());
    while let Some(block) = next {
        next = s.body.next_block(block);
        let found = s.body.insts(block).find_map(|inst| {
            let data = &s.body[inst];
            let target = match data.op {
                Op::Call if data.intrinsic() == Some(Intrinsic::Assume) => 0,
                Op::Store | Op::Call | Op::Invoke => data.operands().len() - 1,
                _ => return None,
            };
            if is_fatal(s, data, target, data.operand(target)) {
                return Some((&UNDEFINED, inst));
            }
            let rest = s.body.next(inst).filter(|&rest| s.body[rest].op != Op::Unreachable)?;
            let is_final = s.cx.module.call_has(data, Attr::NoReturn) && !data.flags.contains(Flags::MUST_TAIL);
            is_final.then_some((&NO_RETURN, rest))
        });
        if let Some((rule, first)) = found
            && s.fire(rule, first).is_some()
        {
            change_to_unreachable(s.body, first);
        }
    }
}

pub fn trim_before_unreachable(s: &mut Simplifier, block: Block) -> Option<()> {
    let last = s.body.previous(s.body.terminator(block))?;
    let data = &s.body[last];
    if !always_continues(s.cx.module, data) || data.op.is_pad() || data.ty == Type::TOKEN {
        return None;
    }
    s.fire(&TRIM, last)?;
    erase_with_operands(s.cx.module, s.body, last);
    Some(())
}

pub fn avoid_unreachable(s: &mut Simplifier, block: Block) -> Option<()> {
    if !is_dead_end(s.body, block) {
        return None;
    }
    let sources: IndexSet<Block> = s.body.predecessors(block).iter().rev().copied().collect();
    sources.into_iter().filter_map(|from| remove_edges(s, &AVOID, from, block)).last()
}

/// Removes the edges between two blocks, other than a switch's default.
fn remove_edges(s: &mut Simplifier, rule: &Rule, from: Block, to: Block) -> Option<()> {
    let terminator = s.body.terminator(from);
    let data = &s.body[terminator];
    match (data.op, data.as_conditional_branch()) {
        (_, Some((condition, if_true, if_false))) if if_true != if_false => {
            s.fire(rule, terminator)?;
            // The condition is still worth knowing.
            if !condition.is_const() {
                let holds = if if_true == to { s.inverse(terminator, condition) } else { condition };
                s.body.build_before(terminator).intrinsic(s.cx.module, Intrinsic::Assume, Type::VOID, &[holds]);
            }
            s.replace_terminator(from, jump(if if_true == to { if_false } else { if_true }));
        }
        (Op::Br, _) => {
            s.fire(rule, terminator)?;
            s.replace_terminator(from, unreachable());
        }
        (Op::Switch, _) if data.blocks()[0] != to => {
            let cases: Vec<_> = data.cases().filter(|&(_, target)| target != to).collect();
            let weights = branch_weights(s.body, terminator).map(|weights| {
                let kept = weights.into_iter().zip(data.blocks()).filter(|&(_, &target)| target != to);
                kept.map(|(weight, _)| weight).collect::<Vec<_>>()
            });
            let new = switch(data.operand(0), data.blocks()[0], &cases);
            s.fire(rule, terminator)?;
            s.replace_terminator(from, new);
            set_branch_weights(s.body, terminator, weights.as_deref());
        }
        _ => return None,
    }
    s.revisit(from);
    Some(())
}

pub fn remove_fatal_edge(s: &mut Simplifier, block: Block) -> Option<()> {
    const MAX_DISTANCE: usize = 12;
    let body = &*s.body;
    body.phis(block).next()?;
    let mut sources = Vec::new();
    for inst in std::iter::successors(body.first_non_phi(block), |&inst| body.next(inst)).take(MAX_DISTANCE) {
        let data = &body[inst];
        for (index, &operand) in data.operands().iter().enumerate() {
            // An inbounds offset from null is null or poison.
            let gep = body.def_if(operand, Op::GetElementPtr).filter(|gep| gep.flags.contains(Flags::INBOUNDS));
            let operand = gep.filter(|_| data.pointer() == Some(operand)).map_or(operand, |gep| gep.operand(0));
            if let Some(phi) = operand.as_inst().filter(|&phi| body[phi].op == Op::Phi && body.block_of(phi) == block) {
                let fatal = body[phi].incoming().filter(|&(_, value)| is_fatal(s, data, index, value));
                sources.extend(fatal.map(|(from, _)| from));
            }
        }
        if !always_continues(s.cx.module, data) {
            break;
        }
    }
    sources.into_iter().find_map(|from| remove_edges(s, &FATAL_EDGE, from, block))
}
