//! Keeps memory that a loop reads and writes at one fixed address in a register.

use passlens_ir::{Align, Block, Body, IndexMap, IndexSet, Inst, ModRef, Op, Symbol, Type, Value};

use super::survey::Survey;
use crate::analysis::alias::{Address, Region, may_escape, underlying_object};
use crate::analysis::dereferenceable::{can_speculate_load, is_dereferenceable};
use crate::analysis::effects::{may_leave, may_read};
use crate::analysis::lifetime::is_in_scope;
use crate::analysis::loop_shape::{dedicated_exits, is_defined_outside};
use crate::analysis::memory_ssa::{Clearance, Role, Walker};
use crate::transform::promote::promote;
use crate::transform::variables::Variables;
use crate::{PassContext, Rule};

pub const PROMOTE: Rule =
    Rule::new("promote", "memory that nothing else touches can be loaded before the loop and stored after it");
pub const FORWARD: Rule = Rule::new("promote-loads", "memory that nothing else writes holds what the loop last stored");

/// Keeps the code from growing with the square of a loop that has many cells and many exits.
const STEPS_PER_NEW_STORE: usize = 64;

/// The loads and stores of one type at one address.
struct Cell {
    ty: Type,
    accesses: IndexSet<Inst>,
}

/// What all the cells of a loop are judged against.
struct Surroundings {
    defs: Vec<Inst>,
    readers: Vec<Inst>,
    exits: Vec<Block>,
    may_leave: bool,
}

/// Returns whether anything changed.
pub fn promote_all(body: &mut Body, cx: &mut PassContext, survey: &mut Survey) -> bool {
    let is_fixed = |&inst: &Inst| {
        let data = &body[inst];
        matches!(data.op, Op::Load | Op::Store)
            && data.pointer().is_some_and(|pointer| is_defined_outside(body, survey.loops, survey.id, pointer))
            && data.is_simple_access()
    };
    let fixed: Vec<Inst> = survey.accesses(body).filter(is_fixed).collect();
    fixed.iter().any(|&inst| body[inst].op == Op::Store) && promote_cells(body, cx, survey, &fixed)
}

#[inline(never)]
fn promote_cells(body: &mut Body, cx: &mut PassContext, survey: &mut Survey, fixed: &[Inst]) -> bool {
    let mut cells: IndexMap<(Address, Type), IndexSet<Inst>> = IndexMap::default();
    for &inst in fixed {
        let address = survey.memory.region(body, inst).expect("a load or store").address.clone();
        cells.entry((address, body.type_of(body.accessed_value(inst)))).or_default().insert(inst);
    }
    let around = Surroundings {
        defs: survey.accesses(body).filter(|&inst| survey.memory.ssa.role(inst) == Some(Role::Def)).collect(),
        readers: survey.accesses(body).filter(|&inst| may_read(cx.module, &body[inst])).collect(),
        exits: dedicated_exits(body, survey.loops, survey.id).unwrap_or_default(),
        may_leave: survey.accesses(body).any(|inst| may_leave(cx.module, &body[inst])),
    };
    // All are judged first: promoting one replaces accesses that another must be compared with.
    let judged = cells.into_iter().map(|((_, ty), accesses)| Cell { ty, accesses });
    let plans: Vec<_> = judged.filter_map(|cell| Some((cell.plan(body, cx, survey, &around)?, cell))).collect();
    for ((align, moves_stores), cell) in &plans {
        cell.rewrite(body, cx, survey, *align, moves_stores.then_some(&around.exits));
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

    fn check_none(
        &self,
        body: &Body,
        memory: &Walker,
        suspects: &[Inst],
        is_guilty: &dyn Fn(Inst) -> bool,
    ) -> Clearance {
        memory.budget.start_question();
        for &inst in suspects {
            memory.pay_for(body, inst).ok_or(None)?;
            if is_guilty(inst) && !self.accesses.contains(&inst) {
                return Err(Some(inst));
            }
        }
        Ok(())
    }

    /// The error is a write that only its type keeps apart from the region, and that may have the last word on it
    /// because the loop can end before another of the cell's accesses runs.
    fn check_type_lasts(&self, body: &Body, memory: &Walker, region: &Region, around: &Surroundings) -> Clearance {
        if region.tags.tbaa.is_none() {
            return Ok(());
        }
        let dominators = &memory.ssa.dominators;
        let fork = around.exits.iter().copied().reduce(|a, b| dominators.common_dominator(a, b));
        let is_before_exits = |&inst: &Inst| fork.is_none_or(|fork| dominators.dominates(body.block_of(inst), fork));
        let last = self.accesses.iter().copied().rfind(is_before_exits);
        let precedes = |first: Inst, second: Inst| match [first, second].map(|inst| body.block_of(inst)) {
            [a, b] if a == b => body.comes_before(first, second),
            [a, b] => dominators.dominates(a, b),
        };
        let untyped = region.clone().of_any_type();
        self.check_none(body, memory, &around.defs, &|writer| {
            !last.is_some_and(|last| precedes(writer, last))
                && memory.mod_ref(body, writer, &untyped).contains(ModRef::WRITE)
        })
    }

    /// The alignment of the new accesses, and whether the stores leave the loop too.
    fn plan(&self, body: &Body, cx: &mut PassContext, survey: &Survey, around: &Surroundings) -> Option<(Align, bool)> {
        let origin = body[self.with_op(body, Op::Store).next()?].origin;
        let regions: IndexSet<Region> = self.accesses.iter().filter_map(|&inst| survey.region(body, inst)).collect();
        let (memory, exits) = (&*survey.memory, &around.exits);
        let check = |suspects, way| {
            let touches = |inst, region| memory.mod_ref(body, inst, region).contains(way);
            regions.iter().try_for_each(|region| self.check_none(body, memory, suspects, &|inst| touches(inst, region)))
        };
        let mut decline = |reason: &dyn Fn() -> String| {
            cx.log.declined(origin, || format!("The store stays in the loop, because {}.", reason()));
        };
        if let Err(culprit) = check(&around.defs, ModRef::WRITE) {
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
        let is_stored_before = |&exit: &Block| {
            let mut stores = self.with_op(body, Op::Store).take_while(|_| memory.budget.spend(1).is_some());
            stores.any(|store| memory.ssa.dominators.dominates(body.block_of(store), exit))
        };
        let entrance = body.terminator(survey.preheader);
        let is_private = || is_local && !may_escape(module, body, object) && is_in_scope(body, object, entrance);
        let moves_stores = if let Err(culprit) = check(&around.readers, ModRef::READ) {
            decline(&|| format!("{} may read the same memory", survey.name(body, culprit)));
            false
        } else if let Err(culprit) =
            regions.iter().try_for_each(|region| self.check_type_lasts(body, memory, region, around))
        {
            decline(&|| format!("{} may reuse the same memory at another type", survey.name(body, culprit)));
            false
        } else if around.may_leave && (!is_local || memory.aliases.can_resume(body))
            || exits.is_empty()
            || exits.iter().any(|&exit| body.after_phis(exit).is_none())
        {
            decline(&|| "the loop can end in a way that leaves no place for it".into());
            false
        } else if !(exits.iter().all(is_stored_before) || is_private()) {
            decline(&|| "it may not run, and a new store could race with another thread".into());
            false
        } else if memory.budget.spend(STEPS_PER_NEW_STORE * (exits.len() - 1)).is_none() {
            decline(&|| "too many stores would have to be copied to each of its exits".into());
            false
        } else {
            true
        };
        let is_useful = moves_stores || self.with_op(body, Op::Load).next().is_some();
        (is_useful && cx.log.fire(if moves_stores { &PROMOTE } else { &FORWARD }, origin))
            .then_some((align, moves_stores))
    }

    /// Sends the accesses to a new stack slot, and promotes that.
    fn rewrite(
        &self,
        body: &mut Body,
        cx: &PassContext,
        survey: &mut Survey,
        align: Align,
        exits: Option<&Vec<Block>>,
    ) {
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
            made.iter().for_each(|&inst| body.inst_mut(inst).metadata.set(Symbol::TBAA, tag));
        }
        promote(body, cx.analyses, &Variables::default(), slot, self.ty);
        if body.is_unused(first) {
            body.erase(first);
        }
        made.into_iter().filter(|&inst| body.contains(inst)).for_each(|inst| survey.memory.insert(body, inst));
    }
}
