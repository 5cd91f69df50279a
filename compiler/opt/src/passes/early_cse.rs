//! A quick removal of repeated computations, loads and stores. It leaves the control flow as it is.

use passlens_ir::graph::DomTree;
use passlens_ir::{
    AtomicOrdering, Block, Body, Flags, HashMap, IdMap, Inst, InstData, ModRef, Op, Symbol, Type, Value,
};

use crate::analysis::alias::{AliasAnalysis, Location, only_pretends_to_write};
use crate::analysis::effects::{may_leave, memory_access};
use crate::analysis::expression::Expression;
use crate::transform::dead::{erase_dead, erase_with_operands};
use crate::transform::merge::{can_absorb_store, merge_alias_tags, replace_with_equal, same_operation};
use crate::transform::redundancy::{self, Redundancy};
use crate::{Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "early-cse",
    summary: "Reuses what was just computed or loaded",
    explanation: "Walks down the dominator tree and remembers each computation, so that a repeat can use the first \
                  result. Loads and stores are remembered too, until something may have written the memory or two \
                  paths meet. It is a quick clean-up, and gvn does the thorough job later.",
    run: Run::Function(run),
    rules: || [redundancy::RULES, &[REUSE_LOAD, FORWARD_STORE, REUSE_CALL, SAME_VALUE, OVERWRITTEN]].concat(),
};

const REUSE_LOAD: Rule = Rule::new("reuse-load", "memory that was not written since a load still holds that value");
const FORWARD_STORE: Rule = Rule::new("forward-store", "after *p = x, a load of *p gives x");
const REUSE_CALL: Rule = Rule::new("reuse-call", "a call that only reads gives the same result from the same memory");
const SAME_VALUE: Rule = Rule::new("store-same-value", "storing what memory already holds changes nothing");
const OVERWRITTEN: Rule = Rule::new("overwritten-store", "*p = x; *p = y is *p = y, if nothing can read in between");

/// How many writes are checked for whether they touch what was remembered.
const MAX_WRITES_PASSED: usize = 8;

/// An access, with the number of writes that came before it took effect.
#[derive(Clone, Copy)]
struct Seen {
    inst: Inst,
    writes: usize,
}

struct Memory<'a> {
    dominators: &'a DomTree,
    aliases: AliasAnalysis<'a>,
    /// The writes on the way down the dominator tree. `None` stands for those on other paths, where paths meet.
    writes: Vec<Option<Inst>>,
    writes_at_end: IdMap<Block, usize>,
    accesses: HashMap<(Value, Type), Vec<Seen>>,
    calls: HashMap<Expression, Vec<Seen>>,
    /// A store in this block that nothing can have observed yet.
    unread_store: Option<Inst>,
}

fn run(body: &mut Body, cx: &mut PassContext) {
    let dominators = &*cx.analyses.dominators(body);
    let mut values = Redundancy::new(body, dominators);
    let (writes, writes_at_end, accesses, calls) = Default::default();
    let aliases = AliasAnalysis::new(cx.module, cx.function);
    let mut memory = Memory { dominators, aliases, writes, writes_at_end, accesses, calls, unread_store: None };
    let mut insts = Vec::new();
    for &block in dominators.preorder() {
        values.enter(body, cx, block);
        memory.enter(body, block);
        insts.extend(body.insts(block));
        for inst in insts.drain(..) {
            if body.contains(inst) && values.visit(body, cx, inst) {
                memory.visit(body, cx, inst);
            }
        }
        values.leave(body, cx, block);
        memory.writes_at_end[block] = memory.writes.len();
    }
}

fn ordering(data: &InstData) -> AtomicOrdering {
    data.access().map(|access| access.ordering).unwrap_or_default()
}

/// Whether `access` may go, given an `other` one of the same memory.
fn may_yield_to(access: &InstData, other: &InstData) -> bool {
    let is_atomic = |data| ordering(data) != AtomicOrdering::NotAtomic;
    !access.flags.contains(Flags::VOLATILE)
        && ordering(access) <= AtomicOrdering::Unordered
        && (!is_atomic(access) || is_atomic(other))
}

/// The last of `seen` that has run on every path to `block`. Those after it are of no more use.
fn latest(seen: &mut Vec<Seen>, body: &Body, dominators: &DomTree, block: Block) -> Option<Seen> {
    let applies = |last: &Seen| body.contains(last.inst) && dominators.dominates(body.block_of(last.inst), block);
    while seen.pop_if(|last| !applies(last)).is_some() {}
    seen.last().copied()
}

impl Memory<'_> {
    fn enter(&mut self, body: &Body, block: Block) {
        self.writes.truncate(self.dominators.immediate_dominator(block).map_or(0, |above| self.writes_at_end[above]));
        if body.predecessors(block).windows(2).any(|pair| pair[0] != pair[1]) {
            self.writes.push(None);
        }
        self.unread_store = None;
    }

    fn visit(&mut self, body: &mut Body, cx: &mut PassContext, inst: Inst) {
        let data = &body[inst];
        let block = body.block_of(inst);
        let access = if only_pretends_to_write(data) { ModRef::empty() } else { memory_access(cx.module, data) };
        let is_plain = matches!(data.op, Op::Load | Op::Store);
        let key = data.pointer().filter(|_| is_plain).map(|pointer| (pointer, body.type_of(body.accessed_value(inst))));
        if let Some(key) = key {
            let earlier = self.accesses.get_mut(&key).and_then(|seen| latest(seen, body, self.dominators, block));
            if earlier.is_some_and(|earlier| self.remove_repeat(body, cx, inst, earlier)) {
                return;
            }
        } else if access == ModRef::READ && self.remove_repeated_call(body, cx, inst) {
            return;
        }
        if access.contains(ModRef::READ) || may_leave(cx.module, &body[inst]) {
            self.unread_store = None;
        }
        if body[inst].op == Op::Store {
            self.remove_overwritten(body, cx, inst);
        }
        // A release fence keeps earlier accesses before it, but lets later loads move up.
        let only_releases = body[inst].op == Op::Fence && ordering(&body[inst]) == AtomicOrdering::Release;
        if access.contains(ModRef::WRITE) && !only_releases {
            self.writes.push(Some(inst));
        }
        if let Some(key) = key {
            self.accesses.entry(key).or_default().push(Seen { inst, writes: self.writes.len() });
        }
    }

    fn survives(&self, body: &Body, seen: Seen, is_harmless: impl Fn(Inst) -> bool) -> bool {
        let since = &self.writes[seen.writes..];
        since.len() <= MAX_WRITES_PASSED
            && since.iter().all(|write| write.is_some_and(|write| !body.contains(write) || is_harmless(write)))
    }

    fn remove_repeat(&mut self, body: &mut Body, cx: &mut PassContext, inst: Inst, earlier: Seen) -> bool {
        let data = &body[inst];
        let first = &body[earlier.inst];
        let value = body.accessed_value(earlier.inst);
        let rule = match (data.op, first.op) {
            _ if !may_yield_to(data, first) => return false,
            (Op::Load, Op::Load) => &REUSE_LOAD,
            (Op::Load, _) => &FORWARD_STORE,
            _ if data.operand(0) == value && can_absorb_store(cx.ctx, first, data) => &SAME_VALUE,
            _ => return false,
        };
        let is_invariant = [data, first].iter().any(|access| access.metadata.has(Symbol::INVARIANT_LOAD));
        let location = Location::of(cx.module, body, data).expect("a load or store");
        let location = if data.op == Op::Store { location.of_any_type() } else { location };
        let is_harmless = |write| !self.aliases.mod_ref(body, write, &location).contains(ModRef::WRITE);
        if !(is_invariant || self.survives(body, earlier, is_harmless)) || !cx.log.fire(rule, data.origin) {
            return false;
        }
        match (data.op, first.op) {
            (Op::Load, Op::Load) => replace_with_equal(body, inst, earlier.inst),
            (Op::Load, _) => body.replace(inst, value),
            _ => {
                merge_alias_tags(body, earlier.inst, inst);
                erase_with_operands(cx.module, body, inst);
            }
        }
        erase_dead(cx.module, body, location.pointer.as_inst());
        true
    }

    fn remove_repeated_call(&mut self, body: &mut Body, cx: &mut PassContext, call: Inst) -> bool {
        let Some(key) = Expression::of(cx.query(body), &body[call]) else { return false };
        let earlier =
            self.calls.get_mut(&key).and_then(|seen| latest(seen, body, self.dominators, body.block_of(call)));
        if let Some(earlier) = earlier
            && same_operation(&body[earlier.inst], &body[call])
            && self.survives(body, earlier, |write| !self.aliases.may_affect_call(body, write, call))
            && cx.log.fire(&REUSE_CALL, body[call].origin)
        {
            replace_with_equal(body, call, earlier.inst);
            return true;
        }
        self.calls.entry(key).or_default().push(Seen { inst: call, writes: self.writes.len() });
        false
    }

    fn remove_overwritten(&mut self, body: &mut Body, cx: &mut PassContext, store: Inst) {
        let Some(old) = self.unread_store.replace(store) else { return };
        let written = |inst: Inst| (body[inst].operand(1), body.type_of(body[inst].operand(0)));
        if written(old) == written(store)
            && may_yield_to(&body[old], &body[store])
            && cx.log.fire(&OVERWRITTEN, body[old].origin)
        {
            // What it overwrote in turn stays forgotten, because the later store is a write too.
            erase_with_operands(cx.module, body, old);
        }
    }
}
