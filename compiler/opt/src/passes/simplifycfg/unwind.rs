//! Removes exception edges and landing pads that make no difference.

use passlens_ir::{Attr, Block, Body, Flags, Inst, Intrinsic, Op, Value};

use super::Simplifier;
use super::blocks::MAX_EDGES_SEARCHED;
use super::edit::{has_phis, short_contents};
use crate::Rule;
use crate::analysis::effects::catches_faults;
use crate::transform::cfg::invoke_to_call;
use crate::transform::dead::erase_dead;

pub const RULES: &[Rule] = &[NO_UNWIND, EMPTY_CLEANUP, EQUAL_PADS];

const NO_UNWIND: Rule = Rule::new("invoke-to-call", "an invoke that cannot unwind is a call");
const EMPTY_CLEANUP: Rule = Rule::new("empty-cleanup", "catching an exception only to resume it is not catching it");
const EQUAL_PADS: Rule = Rule::new("equal-pads", "landing pads that catch alike and jump to one place are one pad");

/// Whether a pad runs no code and lets the exception go on to the caller.
fn only_resumes(body: &Body, block: Block, pad: Inst, rest: &[Inst]) -> bool {
    let ends_lifetime = |inst: Inst| body[inst].intrinsic() == Some(Intrinsic::LifetimeEnd);
    let data = &body[pad];
    let exit = &body[body.terminator(block)];
    let resumed = match (exit.op, exit.as_jump()) {
        (Op::Resume, _) => Some(exit.operand(0)),
        (_, Some(shared)) if body[body.terminator(shared)].op == Op::Resume => {
            let is_empty = short_contents(body, shared, 8).is_some_and(|all| all.into_iter().all(ends_lifetime));
            let value = body[body.terminator(shared)].operand(0).as_inst();
            value.filter(|&phi| is_empty && body.block_of(phi) == shared).and_then(|phi| body[phi].incoming_from(block))
        }
        _ => None,
    };
    let is_cleanup = data.op == Op::LandingPad && data.flags.contains(Flags::CLEANUP) && data.operands().is_empty();
    is_cleanup && resumed == Some(Value::from(pad)) && rest.iter().copied().all(ends_lifetime)
}

pub fn drop_needless_unwind(s: &mut Simplifier, block: Block) -> Option<()> {
    let module = s.cx.module;
    let body = &*s.body;
    let invoke = s.body.terminator(block);
    let handler = body[invoke].blocks()[1];
    let contents = short_contents(body, handler, 8).unwrap_or_default();
    let is_impossible = contents.len() == 1 && body[body.terminator(handler)].op == Op::Unreachable;
    let rule = match contents.split_first() {
        _ if module.call_has(&body[invoke], Attr::NoUnwind) && !catches_faults(module, s.cx.function.personality) => {
            &NO_UNWIND
        }
        Some((&pad, _)) if is_impossible && body[pad].op == Op::LandingPad => &NO_UNWIND,
        Some((&pad, rest)) if only_resumes(body, handler, pad, rest) => &EMPTY_CLEANUP,
        _ => return None,
    };
    s.fire(rule, invoke)?;
    invoke_to_call(s.body, invoke);
    if *rule == NO_UNWIND && !module.call_has(&s.body[invoke], Attr::NoUnwind) {
        s.body.inst_mut(invoke).call_mut()?.attrs.function.add(Attr::NoUnwind);
    }
    erase_dead(module, s.body, [invoke]);
    Some(())
}

/// The landing pad of a block that has nothing else but a jump.
fn bare_pad(body: &Body, block: Block) -> Option<Inst> {
    let pad = body.first_inst(block).filter(|&pad| body[pad].op == Op::LandingPad && body.is_unused(pad))?;
    body[body.next(pad)?].as_jump().map(|_| pad)
}

pub fn merge_landing_pads(s: &mut Simplifier, block: Block) -> Option<()> {
    let body = &*s.body;
    let pad = bare_pad(body, block)?;
    let target = body.successors(block)[0];
    let is_twin = |&other: &Block| {
        let catches = |pad: Inst| (body[pad].ty, body[pad].flags, body[pad].operands());
        other != block && bare_pad(body, other).is_some_and(|twin| catches(twin) == catches(pad))
    };
    let twin = body.predecessors(target).iter().copied().take(MAX_EDGES_SEARCHED).find(is_twin)?;
    let sources = body.predecessors(block).to_vec();
    if has_phis(body, target) || sources.is_empty() {
        return None;
    }
    s.fire(&EQUAL_PADS, pad)?;
    sources.into_iter().rev().for_each(|from| s.body.replace_block(s.body.terminator(from), block, twin));
    s.body.erase_block(block);
    Some(())
}
