//! The order of the stages, with what each is for.

use super::{Hook, Run, Stage};
use crate::mir::allocate::{self, coalesce};
use crate::mir::passes::*;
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
        FRAME,
        hook(Hook::AfterFrame),
        LAYOUT,
        hook(Hook::BeforePrinting),
        &[PRINTING],
    ];
    groups.into_iter().flatten().collect()
}

const LEAVING_SSA: &[Stage] = &[
    Stage::new(
        "phi-node-elimination",
        "Turns phis into copies",
        "No machine has a phi instruction. Each predecessor copies its value into a shared register instead, so from \
         here on a register may be written more than once.",
        Run::Machine(phi_elimination::run),
    ),
    Stage::new(
        "two-address-instruction",
        "Gives tied operands one register",
        "Some instructions overwrite one of their inputs. That input is first copied into the result's register, and \
         where the inputs may trade places, the one that is needed no more is chosen.",
        Run::Machine(two_address::run),
    )
    .with_rules(|| vec![two_address::COMMUTE]),
];

const ALLOCATION: &[Stage] = &[
    Stage::new(
        "register-coalescer",
        "Merges registers that a copy connects",
        "If two registers never hold different values at once, they can be one, and the copy between them goes. The \
         copies that run most often are tried first.",
        Run::Machine(coalesce::run),
    )
    .with_rules(|| vec![coalesce::MERGE, coalesce::REPEAT]),
    Stage::new(
        "greedy",
        "Allocates registers",
        "Each virtual register gets a real one that is free for its whole life, or takes one from a value that is used \
         less. A value that gets none lives on the stack, and in a register only where that pays most. A constant is \
         computed again rather than stored.",
        Run::Machine(allocate::run),
    )
    .with_rules(allocate::rules),
];

const FRAME: &[Stage] = &[
    Stage::new(
        "post-ra-pseudos",
        "Turns copies and spills into real instructions",
        "Which instruction moves a value depends on the kinds of register that it moves between, and those are known \
         only now.",
        Run::Machine(expand_pseudos::run),
    ),
    Stage::new(
        "prologepilog",
        "Lays out the stack frame",
        "Each stack slot gets an offset. The prologue makes room for them and saves the registers that the caller \
         expects to find unchanged, and each epilogue undoes that.",
        Run::Machine(frame::run),
    ),
];

const LAYOUT: &[Stage] = &[Stage::new(
    "fall-through",
    "Drops jumps to the next block",
    "Until now every block ended in a jump, so that blocks could be moved freely. A jump to the block that follows \
     needs no instruction, and a branch to it is turned round.",
    Run::Machine(fall_through::run),
)];

const PRINTING: Stage = Stage::new(
    "asm-printer",
    "Prints assembly",
    "Each instruction is written in the assembler's syntax, with the function's constants, jump tables and exception \
     table after it.",
    Run::Print,
);
