//! Keeps memory that a loop reads and writes at one fixed address in a register.

use passlens_ir::{Align, Block, Body, IndexMap, IndexSet, Inst, ModRef, Op, Symbol, Type, Value};

use super::survey::Survey;
use crate::analysis::alias::{Address, Region, may_escape, underlying_object};
use crate::analysis::dereferenceable::{can_speculate_load, is_dereferenceable};
use crate::analysis::lifetime::is_in_scope;
use crate::analysis::loop_shape::{dedicated_exits, is_defined_outside};
use crate::transform::promote::promote;
use crate::transform::variables::Variables;
use crate::{PassContext, Rule};

pub const PROMOTE: Rule =
    Rule::new("promote", "memory that nothing else touches can be loaded before the loop and stored after it");
pub const FORWARD: Rule = Rule::new("promote-loads", "memory that nothing else writes holds what the loop last stored");

/// The loads and stores of one type at one address.
struct Cell {
    ty: Type,
    accesses: Vec<Inst>,
}

/// Returns whether anything changed.
pub fn promote_all(body: &mut Body, cx: &mut PassContext, survey: &Survey) -> bool {
    let mut cells: IndexMap<(Address, Type), Vec<Inst>> = IndexMap::default();
    for &inst in survey.accesses.iter().filter(|&&inst| body[inst].is_simple_access()) {
        let data = &body[inst];
        let is_outside = |value| is_defined_outside(body, survey.loops, survey.id, value);
        if let (Op::Load | Op::Store, Some(pointer)) = (data.op, data.pointer())
            && is_outside(pointer)
            && !is_outside(inst.into())
        {
            let ty = if data.op == Op::Load { data.ty } else { body.type_of(data.operand(0)) };
            cells.entry((Address::of(cx.module, body, pointer), ty)).or_default().push(inst);
        }
    }
    cells.retain(|_, accesses| accesses.iter().any(|&inst| body[inst].op == Op::Store));
    if cells.is_empty() {
        return false;
    }
    let exits = dedicated_exits(body, survey.loops, survey.id).unwrap_or_default();
    // All are judged first: promoting one replaces accesses that another must be compared with.
    let judged = cells.into_iter().map(|((_, ty), accesses)| Cell { ty, accesses });
    let plans: Vec<_> = judged.filter_map(|cell| Some((cell.plan(body, cx, survey, &exits)?, cell))).collect();
    for ((align, moves_stores), cell) in &plans {
        cell.rewrite(body, cx, survey, *align, moves_stores.then_some(&exits));
    }
    !plans.is_empty()
}

impl Cell {
    fn with_op<'a>(&'a self, body: &'a Body, op: Op) -> impl Iterator<Item = Inst> + 'a {
        self.accesses.iter().copied().filter(move |&inst| body[inst].op == op)
    }

    fn pointer(&self, body: &Body) -> Value {
        body[self.accesses[0]].pointer().expect("a load or store")
    }

    /// The alignment of the new accesses, and whether the stores leave the loop too.
    fn plan(&self, body: &Body, cx: &mut PassContext, survey: &Survey, exits: &[Block]) -> Option<(Align, bool)> {
        let origin = body[self.with_op(body, Op::Store).next()?].origin;
        let regions: IndexSet<Region> = self.accesses.iter().filter_map(|&inst| survey.region(body, inst)).collect();
        let check =
            |ways| regions.iter().try_for_each(|region| survey.check_untouched(body, region, ways, &self.accesses));
        let mut decline = |reason: &dyn Fn() -> String| {
            cx.log.declined(origin, || format!("The store stays in the loop, because {}.", reason()));
        };
        if let Err(culprit) = check(ModRef::WRITE) {
            decline(&|| format!("{} may write the same memory", survey.name(body, culprit)));
            return None;
        }
        let align = self.accesses.iter().filter_map(|&inst| body[inst].access()).map(|access| access.align).min()?;
        let module = cx.module;
        let function = cx.function;
        let pointer = self.pointer(body);
        let object = underlying_object(module, body, pointer);
        let is_local = body.def_if(object, Op::Alloca).is_some();
        let is_readable = |bytes| is_dereferenceable(module, function, body, (pointer, bytes, align), self.accesses[0]);
        let can_load = self.accesses.iter().any(|&inst| survey.is_certain(inst))
            || self.with_op(body, Op::Load).any(|load| can_speculate_load(module, function, body, load))
            || is_local && regions[0].size.exact().is_some_and(is_readable);
        if !can_load {
            decline(&|| "its address may not be valid before it runs".into());
            return None;
        }
        let dominators = cx.analyses.dominators(body);
        let is_stored_before =
            |&exit: &Block| self.with_op(body, Op::Store).any(|store| dominators.dominates(body.block_of(store), exit));
        let entrance = body.terminator(survey.preheader);
        let is_private = || is_local && !may_escape(module, body, object) && is_in_scope(body, object, entrance);
        let moves_stores = if let Err(culprit) = check(ModRef::READ) {
            decline(&|| format!("{} may read the same memory", survey.name(body, culprit)));
            false
        } else if let Err(culprit) = regions
            .iter()
            .try_for_each(|region| survey.check_type_lasts(body, &dominators, region, &self.accesses, exits))
        {
            decline(&|| format!("{} may reuse the same memory at another type", survey.name(body, culprit)));
            false
        } else if survey.may_leave && (!is_local || survey.aliases.can_resume(body))
            || exits.is_empty()
            || exits.iter().any(|&exit| body.after_phis(exit).is_none())
        {
            decline(&|| "the loop can end in a way that leaves no place for it".into());
            false
        } else if !(exits.iter().all(is_stored_before) || is_private()) {
            decline(&|| "it may not run, and a new store could race with another thread".into());
            false
        } else {
            true
        };
        let is_useful = moves_stores || self.with_op(body, Op::Load).next().is_some();
        (is_useful && cx.log.fire(if moves_stores { &PROMOTE } else { &FORWARD }, origin))
            .then_some((align, moves_stores))
    }

    /// Sends the accesses to a new stack slot, and promotes that.
    fn rewrite(&self, body: &mut Body, cx: &PassContext, survey: &Survey, align: Align, exits: Option<&Vec<Block>>) {
        let pointer = self.pointer(body);
        let model = self.accesses[0];
        let tag = |inst: Inst| body[inst].metadata.get(Symbol::TBAA);
        let tag = tag(model).filter(|&first| self.accesses.iter().all(|&inst| tag(inst) == Some(first)));
        let name = self.with_op(body, Op::Load).next().map(|load| body[load].name).unwrap_or_default();
        let mut builder = body.build_at(body.end_of(survey.preheader), model);
        let slot = builder.alloca(self.ty, align, cx.layout.alloca_space);
        let first = builder.load(self.ty, pointer, align);
        builder.store(first, slot.into(), align);
        body.inst_mut(slot).name = name;
        body.inst_mut(first).name = body.derived_name(name, ".promoted");
        let mut made = vec![first];
        for &inst in &self.accesses {
            match (body[inst].op, body[inst].operand(0)) {
                (Op::Load, _) => body.set_operand(inst, 0, slot),
                _ if exits.is_some() => body.set_operand(inst, 1, slot),
                (_, value) => drop(body.build_before(inst).store(value, slot.into(), align)),
            }
        }
        let store = self.with_op(body, Op::Store).last().expect("a store");
        for &exit in exits.into_iter().flatten() {
            let mut builder = body.build_at(body.after_phis(exit).expect("room in the exit"), store);
            let last = builder.load(self.ty, slot.into(), align);
            made.push(builder.store(last, pointer, align));
        }
        if let Some(tag) = tag {
            made.into_iter().for_each(|inst| body.inst_mut(inst).metadata.set(Symbol::TBAA, tag));
        }
        promote(body, cx.analyses, &Variables::default(), slot, self.ty);
        if body.is_unused(first) {
            body.erase(first);
        }
    }
}
