//! Folds the step of a pointer into an access through it. Expects physical registers.

use passlens_opt::{Log, Rule};

use crate::inst;
use crate::mir::{Generic, Inst, MachineFunction, PhysReg};
use crate::pipeline::Context;

pub const POST: Rule = Rule::new("post-index", "ldr a, [p]; add p, #n  =>  ldr a, [p], #n");
pub const PRE: Rule = Rule::new("pre-index", "ldr a, [p, #n]; add p, #n  =>  ldr a, [p, #n]!");

/// How many instructions may lie between an access and the step of its pointer.
const WINDOW: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Indexing {
    /// The access is at the pointer's new value.
    Pre,
    /// The access is at its old value.
    Post,
}

pub trait Steps {
    /// If all that `inst` does is to add a number to a register that accesses may step: those two.
    fn step(&self, inst: &Inst) -> Option<(PhysReg, i64)>;

    /// The base and the offset of an access.
    fn address(&self, access: &Inst) -> Option<(PhysReg, i64)>;

    /// The form of `access` that adds `step` to its base, `pointer`.
    fn stepping(&self, access: &Inst, pointer: PhysReg, step: i64, indexing: Indexing) -> Option<Inst>;

    /// `access` with another offset, if that is no dearer.
    fn with_offset(&self, _access: &Inst, _offset: i64) -> Option<Inst> {
        None
    }
}

pub fn run(func: &mut MachineFunction, cx: &mut Context, target: &dyn Steps) -> bool {
    let mut changed = false;
    let mut folded = Vec::new();
    for &block in &func.layout {
        let block = &mut func.blocks[block];
        folded.clear();
        for position in 0..block.insts.len() {
            if fold(&mut block.insts, position, target, cx.log).is_some() {
                folded.push(position);
            }
        }
        block.remove_positions(&folded);
        changed |= !folded.is_empty();
    }
    changed
}

/// Has an access do the work of the addition at `position`, which is left without operands, to be removed.
fn fold(insts: &mut [Inst], position: usize, target: &dyn Steps, log: &mut Log) -> Option<()> {
    let (pointer, step) = target.step(&insts[position])?;
    let search = Search { insts, target, pointer, step };
    let (rule, edits) =
        search.along(&mut (0..position).rev(), 0).or_else(|| search.along(&mut (position + 1..insts.len()), step))?;
    log.fire(rule, edits.last()?.1.origin).then(|| {
        insts[position] = inst!(insts[position].origin, Generic::Barrier);
        edits.into_iter().for_each(|(at, inst)| insts[at] = inst);
    })
}

struct Search<'a> {
    insts: &'a [Inst],
    target: &'a dyn Steps,
    pointer: PhysReg,
    step: i64,
}

impl Search<'_> {
    /// Moves the step along `positions`, where the pointer has already `moved` by all of it or by nothing. Gives new
    /// offsets for the accesses that it passes, and last the one that takes it.
    fn along(
        &self,
        positions: &mut dyn Iterator<Item = usize>,
        moved: i64,
    ) -> Option<(&'static Rule, Vec<(usize, Inst)>)> {
        let Self { target, pointer, step, .. } = *self;
        let mut edits = Vec::new();
        for at in positions.take(WINDOW) {
            let inst = &self.insts[at];
            let mentions = inst.regs().filter(|reg| reg.phys().is_some_and(|reg| reg.overlaps(pointer))).count();
            if mentions == 0 && !inst.is_call() {
                continue;
            }
            // An access that steps the register that it transfers has no defined result.
            let (_, offset) = target.address(inst).filter(|&(base, _)| base.same_units(pointer) && mentions == 1)?;
            let from_old = offset + moved;
            let form = match from_old {
                0 => Some((&POST, Indexing::Post)),
                _ => (from_old == step).then_some((&PRE, Indexing::Pre)),
            };
            if let Some((rule, indexing)) = form
                && let Some(stepping) = target.stepping(inst, pointer, step, indexing)
            {
                edits.push((at, stepping));
                return Some((rule, edits));
            }
            edits.push((at, target.with_offset(inst, from_old - (step - moved))?));
        }
        None
    }
}
