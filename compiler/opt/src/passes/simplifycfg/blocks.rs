//! Removes, joins and bypasses whole blocks.

use passlens_ir::{Block, Body, Flags, IdSet, IndexSet, Inst, Name, Op, Position, Symbol, Value};

use super::Simplifier;
use super::edit::{Copies, Insts, incoming, is_local, jump, short_contents};
use crate::analysis::effects::has_side_effects;
use crate::analysis::loop_shape::loop_hints;
use crate::transform::cfg::{can_redirect_from, merge_into_predecessor, merge_values, mergeable_predecessor};
use crate::transform::dead::erase_dead;
use crate::transform::merge::replace_with_equal;
use crate::transform::redundancy::equal_phis;
use crate::{Parameter, Rule};

pub const RULES: &[Rule] = &[UNREACHABLE, MERGE, SKIP_EMPTY, NEEDLESS_PHI, EQUAL_PHIS, SHARE_RETURNS];

const UNREACHABLE: Rule = Rule::new("remove-unreachable", "a block that no path from the entry leads to never runs");
const MERGE: Rule = Rule::new("merge-blocks", "a block that is only entered by one jump continues the jumping block");
const SKIP_EMPTY: Rule = Rule::new("skip-empty-block", "going to a block that only jumps is going to its target");
const NEEDLESS_PHI: Rule = Rule::new("needless-phi", "phi(x, x) = x, and a phi with no users does nothing");
const EQUAL_PHIS: Rule = Rule::new("equal-phis", "two phis that receive the same values on every edge are equal");
const SHARE_RETURNS: Rule = Rule::new("share-returns", "ret x here and ret y there = one ret of phi(x, y)");

/// The arms of a larger switch are bypassed all at once, by `share_arms`.
pub const MAX_EDGES_SEARCHED: usize = 32;
const MAX_NEW_PHI_ENTRIES: usize = 1000;

pub fn remove_unreachable(s: &mut Simplifier, reachable: &IdSet<Block>) {
    let dead: Vec<Block> = s.body.blocks().filter(|&block| !reachable.contains(block)).collect();
    if dead.first().is_some_and(|&block| s.fire(&UNREACHABLE, s.body.terminator(block)).is_some()) {
        dead.into_iter().rev().for_each(|block| s.body.erase_block(block));
    }
}

pub fn remove_orphan(s: &mut Simplifier, block: Block) -> Option<()> {
    if block == s.body.entry() || !s.body.predecessors(block).iter().all(|&from| from == block) {
        return None;
    }
    s.fire(&UNREACHABLE, s.body.terminator(block))?;
    let operands = s.body.insts(block).flat_map(|inst| s.body[inst].operands());
    let orphans: Vec<Inst> = operands.filter_map(|operand| operand.as_inst()).collect();
    s.body.erase_block(block);
    erase_dead(s.cx.module, s.body, orphans);
    Some(())
}

pub fn merge(s: &mut Simplifier, block: Block) -> Option<()> {
    let from = mergeable_predecessor(s.body, block)?;
    s.fire(&MERGE, s.body.terminator(from))?;
    merge_into_predecessor(s.body, block);
    s.body.predecessors(from).first().copied().into_iter().for_each(|above| s.revisit(above));
    Some(())
}

pub fn merge_successor(s: &mut Simplifier, block: Block) -> Option<()> {
    merge(s, s.body.successors(block)[0])
}

pub fn simplify_phis(s: &mut Simplifier, block: Block) -> Option<()> {
    s.body.phis(block).next()?;
    let before = s.body.revision();
    for (phi, first) in equal_phis(s.body, block) {
        if s.fire(&EQUAL_PHIS, phi).is_some() {
            replace_with_equal(s.body, phi, first);
        }
    }
    for phi in s.body.phis(block).collect::<Insts>() {
        let mut others = s.body[phi].operands().iter().copied().filter(|&value| value != phi.into());
        let only = others.next().filter(|&first| others.all(|other| other == first));
        if s.body.contains(phi) && (only.is_some() || s.body.is_unused(phi)) && s.fire(&NEEDLESS_PHI, phi).is_some() {
            only.into_iter().for_each(|only| s.body.replace_all_uses(phi, only));
            erase_dead(s.cx.module, s.body, [phi]);
        }
    }
    (s.body.revision() != before).then_some(())
}

pub fn skip_empty(s: &mut Simplifier, block: Block) -> Option<()> {
    let body = &*s.body;
    let exit = body.terminator(block);
    let target = body.successors(block)[0];
    let is_empty = body.previous(exit).is_none_or(|inst| body[inst].op == Op::Phi);
    if !is_empty || target == block || !body.phis(block).all(|phi| is_local(body, phi)) {
        return None;
    }
    let edges = body.predecessors(block).len();
    // A loop is easier to work on with one way in and one way back.
    let shapes_loop = edges > 1 && (s.loop_headers.contains(block) || s.loop_headers.contains(target));
    let is_too_wide = edges.saturating_sub(1) * body.phis(target).count() > MAX_NEW_PHI_ENTRIES;
    if is_too_wide || shapes_loop && !s.cx.settings.has(Parameter::NoKeepLoops) {
        return None;
    }
    let sources: IndexSet<Block> = body.predecessors(block).iter().rev().copied().collect();
    let mut fired = false;
    for from in sources {
        let Some(values) = values_when_skipping(s.body, from, block, target) else { continue };
        if !std::mem::replace(&mut fired, true) {
            s.fire(&SKIP_EMPTY, exit)?;
        }
        let terminator = s.body.terminator(from);
        if s.body.successors(from).contains(&target) {
            values.iter().for_each(|&(phi, value)| s.set_incoming(phi, from, value));
        }
        while let Some(index) = s.body.successors(from).iter().position(|&to| to == block) {
            s.redirect(terminator, index, target);
            values.iter().for_each(|&(phi, value)| s.body.add_pair(phi, value, from));
        }
        if let Some(hints) = loop_hints(s.body, block) {
            s.body.inst_mut(terminator).metadata.set(Symbol::LOOP, hints);
        }
    }
    if fired && s.body.predecessors(block).is_empty() {
        s.body.erase_block(block);
    }
    fired.then_some(())
}

/// What each phi of `target` must receive from `from`, if its edges to `block` can go straight there.
fn values_when_skipping(body: &Body, from: Block, block: Block, target: Block) -> Option<Vec<(Inst, Value)>> {
    let has_hints = |block| loop_hints(body, block).is_some();
    let successors = body.successors(from);
    if successors.len() > MAX_EDGES_SEARCHED || !can_redirect_from(body, from) || has_hints(from) && has_hints(block) {
        return None;
    }
    let through = Copies::entering(body, block, from);
    let yields_to = |weak: Value, strong: Value| {
        body.ctx.is_poison(weak) || body.ctx.is_undef_or_poison(weak) && body.ctx.as_int(strong).is_some()
    };
    let value_for = |phi| {
        let new = through.get(incoming(body, phi, block));
        match successors.contains(&target).then(|| incoming(body, phi, from)) {
            Some(old) if yields_to(new, old) => Some((phi, old)),
            Some(old) if old != new && !yields_to(old, new) => None,
            _ => Some((phi, new)),
        }
    };
    body.phis(target).map(value_for).collect()
}

/// Only for returns that do little else: those are the ones that can then become selects or vanish.
pub fn share_returns(s: &mut Simplifier) -> Option<()> {
    let body = &*s.body;
    let is_pure =
        |&inst: &Inst| !has_side_effects(s.cx.module, &body[inst]) && !body[inst].flags.contains(Flags::MUST_TAIL);
    let is_light = |&block: &Block| {
        body[body.terminator(block)].op == Op::Ret
            && !body.predecessors(block).is_empty()
            && short_contents(body, block, 4).is_some_and(|contents| contents.iter().all(is_pure))
    };
    let returns: Vec<Inst> = body.blocks().filter(is_light).map(|block| body.terminator(block)).collect();
    let &[first, .., last] = &returns[..] else { return None };
    let returned = |&ret: &Inst| Some((body.block_of(ret), *body[ret].operands().first()?));
    let values: Vec<(Block, Value)> = returns.iter().filter_map(returned).collect();
    s.fire(&SHARE_RETURNS, first)?;
    let shared = s.body.add_block_after(s.body.block_of(last), Name::Text(s.cx.ctx.symbol("common.ret")));
    let value = (!values.is_empty()).then(|| merge_values(s.body, shared, &values, first));
    let ret = s.body.build_at(Position::End(shared), first).ret(value);
    for old in returns {
        s.body.merge_origin(ret, s.body[old].origin);
        s.body.rewrite(old, jump(shared));
    }
    Some(())
}
