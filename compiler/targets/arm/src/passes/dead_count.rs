//! Removes the instructions whose results nothing reads, with all that only they needed. After tail predication that is
//! the loop's predicate and its number of rounds.

use std::collections::BTreeSet;

use passlens_codegen::mir::analysis::{Cfg, Index, LiveUnits, Numbering, ReachingDefs};
use passlens_codegen::mir::{Inst, MachineFunction, Properties};
use passlens_codegen::pipeline::{Context, Outcome};
use passlens_opt::Rule;

use super::predication::refresh_it_blocks;
use super::tail_predication::stack_slot;
use crate::instructions::Mve;

const DEAD: Rule = Rule::new("dead-definition", "an instruction goes when every reader of what it writes has gone");
const MASK: Rule = Rule::new("shorter-it-block", "ite lt; (dead); movge  =>  it ge; movge");
pub const RULES: [Rule; 2] = [DEAD, MASK];

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let mut changed = false;
    // A spill of the predicate is seen to be unused only once its reloads have gone.
    for _ in 0..2 {
        let dead = find_dead(func, cx);
        // The rules go together, since an `it` has to match its block.
        if dead.is_empty() || !cx.log.allows(&DEAD) || !cx.log.allows(&MASK) {
            break;
        }
        remove(func, &dead, cx);
        changed = true;
    }
    Ok(changed)
}

fn find_dead(func: &MachineFunction, cx: &Context) -> BTreeSet<Index> {
    let needed = LiveUnits::new(func, &Cfg::new(func)).live_writes(func, cx.machine().reserved_units(func));
    let reloads: passlens_ir::HashSet<_> =
        func.insts().filter(|inst| inst.is(Mve::VldrPredicate)).map(stack_slot).collect();
    let is_unused = |inst: &Inst, is_needed: bool| match inst.is(Mve::VstrPredicate) {
        true => stack_slot(inst).is_some() && !reloads.contains(&None) && !reloads.contains(&stack_slot(inst)),
        false => !is_needed && inst.is_pure() && !inst.has(Properties::META),
    };
    let unused: Vec<bool> = func.insts().zip(needed).map(|(inst, is_needed)| is_unused(inst, is_needed)).collect();
    if !unused.contains(&true) {
        return BTreeSet::new();
    }
    let reaching = ReachingDefs::new(func, cx.machine());
    let doomed =
        reaching.numbering.insts(func).zip(unused).filter(|&(_, is_unused)| is_unused).map(|((index, _), _)| index);
    reaching.dying_with(&doomed.collect::<Vec<_>>())
}

fn remove(func: &mut MachineFunction, dead: &BTreeSet<Index>, cx: &mut Context) {
    let numbering = Numbering::new(func);
    dead.iter().for_each(|&index| cx.log.fired(&DEAD, numbering.inst(func, index).origin));
    for id in func.layout.clone() {
        let block = &mut func[id];
        let is_dead = |&position: &usize| dead.contains(&numbering.index(id, position));
        block.remove_positions(&(0..block.insts.len()).filter(is_dead).collect::<Vec<_>>());
        refresh_it_blocks(block).into_iter().for_each(|origin| cx.log.fired(&MASK, origin));
    }
}
