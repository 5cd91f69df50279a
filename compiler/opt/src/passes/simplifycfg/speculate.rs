//! Replaces a branch around a little work by selects.

use passlens_ir::{Attr, Block, Body, Inst, Intrinsic, Op, Position, Value};

use super::Simplifier;
use super::edit::{Insts, has_phis, incoming, jump, likely_successor, short_contents};
use crate::analysis::alias::{fresh_memory, may_escape, underlying_object};
use crate::analysis::effects::{always_continues, may_write};
use crate::analysis::lifetime::is_in_scope;
use crate::analysis::poison::has_poisoning_annotations;
use crate::transform::dead::erase_with_operands;
use crate::transform::merge::drop_guarantees;
use crate::{Cost, Parameter, Rule};

pub const RULES: &[Rule] = &[SPECULATE, SPECULATE_STORE];

const SPECULATE: Rule = Rule::new("branch-to-select", "if (c) x = a else x = b is x = c ? a : b, if both are harmless");
const SPECULATE_STORE: Rule = Rule::new("speculate-store", "*p = a; if (c) *p = b is *p = a; *p = c ? b : a");

const MAX_INSTS: usize = 8;
const MAX_SELECTS: usize = 3;
/// The work that may be done in vain when the join goes away too, and when it stays.
const BUDGETS: [Cost; 2] = [4, 2];

/// Where `arm` jumps to, if it is entered from one place only.
fn rejoins_at(body: &Body, arm: Block) -> Option<Block> {
    body.single_predecessor(arm).filter(|_| !has_phis(body, arm) && !body.is_address_taken(arm))?;
    body[body.terminator(arm)].as_jump()
}

pub fn branch_to_selects(s: &mut Simplifier, head: Block) -> Option<()> {
    let body = &*s.body;
    let terminator = s.body.terminator(head);
    let (condition, if_true, if_false) = body[terminator].as_conditional_branch()?;
    // The blocks that the join is entered from when the condition holds, and when it does not.
    let (join, sides) = match (rejoins_at(body, if_true), rejoins_at(body, if_false)) {
        (Some(a), Some(b)) if a == b => (a, [if_true, if_false]),
        (Some(join), _) if join == if_false => (join, [if_true, head]),
        (_, Some(join)) if join == if_true => (join, [head, if_false]),
        _ => return None,
    };
    if s.cx.settings.has(Parameter::NoSpeculateBlocks) || join == head {
        return None;
    }
    let arms = || sides.into_iter().filter(|&side| side != head);
    let mut work = Insts::new();
    for arm in arms() {
        work.extend(short_contents(body, arm, MAX_INSTS)?);
    }
    let is_assumption = |inst: Inst| body[inst].intrinsic() == Some(Intrinsic::Assume);
    let store = work.last().and_then(|&last| Some((last, overwritten_value(s, last, terminator)?)));
    let store = store.filter(|_| sides.contains(&head));
    let speculated = work.iter().filter(|&&inst| !is_assumption(inst) && store.is_none_or(|(store, _)| store != inst));
    let cost: Cost = speculated.map(|&inst| s.speculation_cost(inst)).sum::<Option<_>>()?;
    let choices = |phi| (phi, sides.map(|side| incoming(body, phi, side)));
    let phis: Vec<(Inst, [Value; 2])> = body.phis(join).map(choices).collect();
    let selects = phis.iter().filter(|(_, [a, b])| a != b).count() + usize::from(store.is_some());
    let budget = BUDGETS[usize::from(body.predecessors(join).len() > 2 || store.is_some())];
    let likely = likely_successor(body, terminator);
    let verdict = if cost > budget || selects > MAX_SELECTS {
        Err("The branch stays, because computing both sides and selecting would cost more.")
    } else if likely.is_some_and(|likely| work.iter().any(|&inst| body.block_of(inst) != likely)) {
        Err("The branch stays, because its weights say that it is predictable.")
    } else {
        Ok(())
    };
    s.require(verdict, terminator)?;
    s.fire(if store.is_some() { &SPECULATE_STORE } else { &SPECULATE }, terminator)?;

    for &inst in &work {
        s.body.move_inst(inst, Position::Before(terminator));
        drop_guarantees(s.body, inst);
    }
    if let Some((store, old)) = store {
        let new = s.body[store].operand(0);
        let [a, b] = if sides[0] == head { [old, new] } else { [new, old] };
        let value = s.select(terminator, condition, a, b);
        s.body.set_operand(store, 0, value);
        s.body.move_inst(store, Position::Before(terminator));
    }
    for (phi, [a, b]) in phis {
        let bound = s.body.inst_id_bound();
        let value = s.select(terminator, condition, a, b);
        if let Some(select) = value.as_inst().filter(|_| s.body.inst_id_bound() > bound) {
            s.body.merge_origin(select, s.body[phi].origin);
            s.body.inst_mut(select).flags = s.body[phi].flags;
        }
        if sides.contains(&head) { s.set_incoming(phi, head, value) } else { s.body.add_pair(phi, value, head) }
    }
    s.replace_terminator(head, jump(join));
    arms().for_each(|arm| s.body.erase_block(arm));
    for inst in work {
        if s.body[inst].intrinsic() == Some(Intrinsic::Assume) {
            erase_with_operands(s.cx.module, s.body, inst);
        }
    }
    s.revisit(join);
    Some(())
}

/// What the memory that `store` writes holds at `branch`, if storing that again there cannot be noticed.
fn overwritten_value(s: &Simplifier, store: Inst, branch: Inst) -> Option<Value> {
    const MAX_LOOK_BACK: usize = 10;
    let module = s.cx.module;
    let body = &*s.body;
    let data = &s.body[store];
    if data.op != Op::Store || !data.is_simple_access() {
        return None;
    }
    let pointer = data.operand(1);
    let ty = body.type_of(data.operand(0));
    let align = data.access()?.align;
    for inst in body.insts_backwards(body.block_of(branch)).skip(1).take(MAX_LOOK_BACK) {
        let earlier = &body[inst];
        if earlier.pointer() == Some(pointer) && earlier.is_simple_access() && earlier.access()?.align >= align {
            // Another thread may be reading what this one has only loaded, unless it cannot know the address.
            let object = underlying_object(module, body, pointer);
            let is_private = || {
                is_writable_local(s, object) && !may_escape(module, body, object) && is_in_scope(body, object, branch)
            };
            if earlier.op == Op::Store {
                return Some(earlier.operand(0)).filter(|&value| body.type_of(value) == ty);
            } else if earlier.ty == ty && !has_poisoning_annotations(earlier) && is_private() {
                return Some(inst.into());
            }
        }
        if may_write(module, earlier) || !always_continues(module, earlier) {
            return None;
        }
    }
    None
}

fn is_writable_local(s: &Simplifier, object: Value) -> bool {
    match object {
        Value::Arg(index) => {
            let attrs = s.cx.function.attrs.param(index as usize);
            attrs.has(Attr::ByVal) || attrs.has(Attr::Writable) && attrs.has(Attr::NoAlias)
        }
        _ => s.body.def(object).is_some_and(|data| fresh_memory(s.cx.module, s.cx.function, data).is_some()),
    }
}
