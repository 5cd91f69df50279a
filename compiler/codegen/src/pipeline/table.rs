//! The order of the stages, with what each is for.

use super::{Hook, Run, Stage};
use crate::mir::allocate::coalesce;
use crate::mir::passes::{phi_elimination, two_address};
use crate::{Target, dag};

/// Every stage for `target`, in order. A name may occur more than once.
pub fn stages(target: &dyn Target) -> Vec<&'static Stage> {
    let hook = |hook| target.stages(hook);
    let groups: [&'static [Stage]; _] = [
        hook(Hook::EarlyIr),
        hook(Hook::BeforeSelection),
        dag::STAGES,
        hook(Hook::AfterSelection),
        hook(Hook::BeforePhiElimination),
        LEAVING_SSA,
        hook(Hook::BeforeAllocation),
        ALLOCATION,
        hook(Hook::AfterAllocation),
        hook(Hook::AfterFrame),
        hook(Hook::BeforePrinting),
        &[PRINTING],
    ];
    groups.into_iter().flatten().collect()
}

const LEAVING_SSA: &[Stage] = &[
    Stage::new("phi-node-elimination", "Turns phis into copies", "", Run::Machine(phi_elimination::run)),
    Stage::new("two-address-instruction", "Gives tied operands one register", "", Run::Machine(two_address::run)),
];

const ALLOCATION: &[Stage] = &[Stage::new("register-coalescer", "Merges registers", "", Run::Machine(coalesce::run))];

const PRINTING: Stage = Stage::new("asm-printer", "Prints assembly", "", Run::Print);
