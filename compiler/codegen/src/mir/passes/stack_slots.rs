//! Lets stack slots that are never in use at the same time be one. A local is in use from its `LifetimeStart` to its
//! `LifetimeEnd`, and a spill slot from a store to the loads that can see it.
//!
//! Nothing is shared in a function that calls `setjmp`, since control can return to where a slot was still in use.

use std::cmp::Reverse;

use passlens_ir::{IdSet, IdVec, Order};
use passlens_opt::Rule;

use crate::mir::analysis::{
    Cfg, Event, Flow, Groups, Index, Numbering, Span, Spans, Variable, before, index_at, live_spans, middle,
};
use crate::mir::{BlockId, Generic, Inst, MachineFunction, Operand, Properties, SlotId, SlotKind};
use crate::pipeline::{Context, Outcome};

pub const SHARE: Rule = Rule::new("share-slot", "two stack slots that are never in use together are one");
pub const DEAD_SPILL: Rule = Rule::new("dead-spill", "a spill that no reload can see goes");

/// How many of the slots made so far a further one is tried against.
const MOST_TRIES: usize = 64;
/// How many blocks, for each instruction, the lifetimes of locals may be followed through.
const WORK_PER_INST: usize = 64;

pub fn share_locals(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    if func.frame.slots.is_empty()
        || !func.insts().any(|inst| inst.has(Properties::META) && inst.is(Generic::LifetimeStart))
    {
        return Ok(false);
    }
    if may_share(func, cx) {
        let lifetimes = local_lifetimes(func);
        share(func, lifetimes, cx);
    }
    Ok(func.retain_insts(|inst| !is_lifetime_marker(inst)))
}

#[inline]
pub fn is_lifetime_marker(inst: &Inst) -> bool {
    inst.has(Properties::META)
        && matches!(Generic::of(inst.opcode), Some(Generic::LifetimeStart | Generic::LifetimeEnd))
}

pub fn share_spills(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let is_spill = |func: &MachineFunction, slot: SlotId| func.frame.slots[slot].kind == SlotKind::Spill;
    if !func.frame.slots.ids().any(|slot| is_spill(func, slot)) || !may_share(func, cx) {
        return Ok(false);
    }
    let numbering = Numbering::new(func);
    let mut events = Vec::new();
    numbering.insts(func).for_each(|(index, inst)| {
        for slot in inst.operands.iter().filter_map(Operand::slot).filter(|&slot| is_spill(func, slot)) {
            let event = if inst.is(Generic::Spill) { Event::write(middle(index)) } else { Event::read(index) };
            events.push((Variable(slot.0), event));
        }
    });
    let by_slot = Groups::new(func.frame.slots.len(), &events);
    let lifetimes: IdVec<SlotId, Spans> = live_spans(&Flow::of(func).cfg, &numbering, &by_slot).into_iter().collect();
    events.retain(|&(slot, event)| {
        let origin = || numbering.inst(func, index_at(event.point)).origin;
        event.is_write && !lifetimes[SlotId(slot.0)].contains(event.point + 1) && cx.log.fire(&DEAD_SPILL, origin())
    });
    let mut dead = events.iter().map(|(_, spill)| index_at(spill.point)).peekable();
    let changed = dead.peek().is_some();
    while let Some(&first) = dead.peek() {
        let block = numbering.block(first);
        let in_block = std::iter::from_fn(|| dead.next_if(|&index| numbering.block(index) == block));
        let positions: Vec<_> = in_block.map(|index| (index - numbering.index(block, 0)) as usize).collect();
        func[block].remove_positions(&positions);
    }
    Ok(share(func, lifetimes, cx) | changed)
}

fn may_share(func: &MachineFunction, cx: &mut Context) -> bool {
    if func.calls_returns_twice {
        cx.log.declined(func.origin, || {
            "No stack slot is shared, because this function calls one that returns twice.".into()
        });
    }
    !func.calls_returns_twice
}

/// Slots with no spans are left alone.
fn share(func: &mut MachineFunction, lifetimes: IdVec<SlotId, Spans>, cx: &mut Context) -> bool {
    let slots = &mut func.frame.slots;
    let mut order: Vec<SlotId> = slots.ids().filter(|&slot| !lifetimes[slot].is_empty()).collect();
    order.order_by_key(|&slot| (Reverse(slots[slot].size), lifetimes[slot][0].start));
    let mut hosts: Vec<(SlotId, Spans)> = Vec::new();
    let mut replacements: IdVec<SlotId, SlotId> = slots.ids().collect();
    let mut changed = false;
    let mut next_try = 0;
    for slot in order {
        // With many hosts, the search goes on from where it stopped, which finds the one that was taken longest ago.
        let first = if hosts.len() > MOST_TRIES { next_try } else { 0 };
        let mut tries = (first..first + hosts.len().min(MOST_TRIES)).map(|position| position % hosts.len());
        let free = tries.find(|&position| !hosts[position].1.overlaps(&lifetimes[slot]));
        next_try = free.map_or(first + MOST_TRIES, |position| position + 1);
        match free.filter(|_| cx.log.fire(&SHARE, func.origin)).map(|position| &mut hosts[position]) {
            Some((host, spans)) => {
                lifetimes[slot].iter().for_each(|&span| spans.insert(span));
                slots[*host].align = slots[*host].align.max(slots[slot].align);
                replacements[slot] = *host;
                changed = true;
            }
            None => hosts.push((slot, lifetimes[slot].clone())),
        }
    }
    if changed {
        let mentions = func.insts_mut().flat_map(|inst| &mut inst.operands).filter_map(Operand::slot_mut);
        mentions.for_each(|slot| *slot = replacements[*slot]);
    }
    changed
}

/// A `LifetimeStart` if the flag is set, otherwise a `LifetimeEnd`.
type Marker = (Index, bool);

fn local_lifetimes(func: &MachineFunction) -> IdVec<SlotId, Spans> {
    let cfg = Cfg::new(func);
    let numbering = Numbering::new(func);
    let mut markers: IdVec<SlotId, Vec<Marker>> = IdVec::filled(func.frame.slots.len(), Vec::new());
    let mut accesses = Vec::new();
    for (index, inst) in numbering.insts(func) {
        for slot in inst.operands.iter().filter_map(Operand::slot) {
            match Generic::of(inst.opcode) {
                Some(Generic::LifetimeStart) => markers[slot].push((index, true)),
                Some(Generic::LifetimeEnd) => markers[slot].push((index, false)),
                _ if inst.may_store() => accesses.push((slot, index)),
                _ => {}
            }
        }
    }
    let mut budget = WORK_PER_INST * numbering.count();
    let lifetime = |(slot, markers): (SlotId, &Vec<Marker>)| match func.frame.slots[slot].kind {
        SlotKind::Local => follow(func, &cfg, &numbering, markers, &mut budget).unwrap_or_default(),
        _ => Spans::default(),
    };
    let mut lifetimes: IdVec<SlotId, Spans> = markers.iter().map(lifetime).collect();
    // A store outside the markers means that they cannot be trusted.
    for (slot, index) in accesses {
        if !lifetimes[slot].contains(middle(index)) {
            lifetimes[slot] = Spans::default();
        }
    }
    lifetimes
}

/// The points that a start reaches without passing an end.
fn follow(
    func: &MachineFunction,
    cfg: &Cfg,
    numbering: &Numbering,
    markers: &[Marker],
    budget: &mut usize,
) -> Option<Spans> {
    let starts = markers.iter().filter(|(_, is_start)| *is_start);
    let mut work: Vec<(BlockId, u32)> = starts.map(|&(index, _)| (numbering.block(index), before(index))).collect();
    let mut entered = IdSet::default();
    let mut found = Vec::new();
    while let Some((block, start)) = work.pop() {
        *budget = budget.checked_sub(1)?;
        let whole = numbering.span(block);
        let later = &markers[markers.partition_point(|&(index, _)| before(index) <= start)..];
        let end = later.iter().take_while(|&&(index, _)| before(index) < whole.end).find(|(_, is_start)| !is_start);
        found.push(Span { start, end: end.map_or(whole.end, |&(index, _)| before(index)) });
        // The unwinder may leave the block before the end.
        let reached = cfg.successors[block].iter().filter(|&&to| end.is_none() || func[to].is_landing_pad());
        work.extend(reached.filter(|&&to| entered.insert(to)).map(|&to| (to, numbering.span(to).start)));
    }
    found.order();
    Some(found.into_iter().collect())
}
