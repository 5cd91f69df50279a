//! Rewrites instructions into fewer, simpler or more canonical ones, until no rule applies. It keeps every block.
//!
//! The rules are the tables in this folder, after those of instsimplify.

mod add;
mod address;
mod allocations;
mod bitwise;
mod calls;
mod canonical;
mod cast;
mod compare;
mod compare_pair;
mod control;
mod demanded_bits;
mod demanded_lanes;
mod divide;
mod float;
mod intrinsics;
mod library;
mod logic;
mod memory;
mod multiply;
mod permutation;
mod phi;
mod select;
mod shift;
mod truth_table;
mod vector;
mod worklist;

use std::sync::LazyLock;

use crate::analysis::simplify;
use crate::rewrite::{Row, RuleSet};
use crate::{Pass, Run};

pub const PASS: Pass = Pass {
    name: "instcombine",
    summary: "Rewrites small groups of instructions into simpler ones",
    explanation: "Hundreds of algebraic rules each look at an instruction and those that feed it, and put something \
                  shorter or cheaper in its place. Where two forms are equally good, the rules always choose the same \
                  one, so later passes have fewer shapes to recognise. It repeats until no rule applies.",
    run: Run::Function(worklist::run),
    rules: || simplify::rows().chain(rows()).map(|row| row.rule).chain(worklist::RULES).collect(),
};

/// In the order in which they are tried.
pub fn rows() -> impl Iterator<Item = &'static Row> {
    #[rustfmt::skip]
    let tables = [
        canonical::RULES, demanded_lanes::RULES,
        add::RULES, multiply::RULES, divide::RULES, shift::RULES, logic::RULES, bitwise::RULES, truth_table::RULES,
        cast::RULES, compare::RULES, compare_pair::RULES, float::RULES, intrinsics::RULES, select::RULES,
        address::RULES, allocations::RULES, memory::RULES, calls::RULES, vector::RULES, phi::RULES,
        demanded_bits::RULES, control::RULES,
    ];
    tables.into_iter().chain(library::TABLES).flatten()
}

static RULES: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::new(rows()));
