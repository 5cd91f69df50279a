//! Removes Windows' cleanup funclets that do nothing, and joins those that always run together.

use passlens_ir::{Block, Intrinsic, Op};

use super::Simplifier;
use super::edit::{has_phis, short_contents};
use crate::Rule;
use crate::transform::cfg::{copy_phi_edge, invoke_to_call, set_unwind_target};

pub const RULES: &[Rule] = &[EMPTY, JOIN];

const EMPTY: Rule = Rule::new("empty-funclet", "an exception skips a cleanup funclet that does nothing");
const JOIN: Rule = Rule::new("join-funclets", "a cleanup funclet that only one other leads to is part of that");

#[inline(never)]
pub fn skip_empty(s: &mut Simplifier, block: Block) -> Option<()> {
    let body = &*s.body;
    let end = body.terminator(block);
    let contents = short_contents(body, block, 8).filter(|_| !has_phis(body, block))?;
    let (&pad, rest) = contents.split_first()?;
    let is_empty = body[end].operand(0) == pad.into()
        && body.has_one_use(pad)
        && rest.iter().all(|&inst| body[inst].intrinsic() == Some(Intrinsic::LifetimeEnd));
    let sources = body.predecessors(block).to_vec();
    let next = body[end].blocks().first().copied();
    if !is_empty || sources.is_empty() {
        return None;
    }
    s.fire(&EMPTY, pad)?;
    for from in sources {
        let source = s.body.terminator(from);
        match next {
            None if s.body[source].op == Op::Invoke => invoke_to_call(s.body, source),
            _ => set_unwind_target(s.body, source, next),
        }
        next.into_iter().for_each(|next| copy_phi_edge(s.body, next, block, from));
    }
    next.into_iter().for_each(|next| s.body.remove_phi_edge(next, block));
    s.body.erase_block(block);
    Some(())
}

#[inline(never)]
pub fn join(s: &mut Simplifier, block: Block) -> Option<()> {
    let body = &*s.body;
    let end = body.terminator(block);
    let own = body[end].operand(0);
    let next = body[end].blocks().first().copied().filter(|&next| body.single_predecessor(next).is_some())?;
    let pad = body.first_inst(next).filter(|&pad| body[pad].op == Op::CleanupPad && own != pad.into())?;
    if body.def(own)?.operands() != body[pad].operands() {
        return None;
    }
    s.fire(&JOIN, pad)?;
    s.body.replace(pad, own);
    s.body.build_before(end).jump(next);
    s.body.erase(end);
    Some(())
}
