//! What is done to IR before its DAGs are built: whatever needs new blocks, or a view of more than one.

pub(super) mod atomics;
mod branches;
mod comparisons;
mod division;
mod fills;
mod sink;
mod switch;

use passlens_ir::Body;
use passlens_opt::PassContext;

use super::Lowering;
use crate::pipeline::{Run, Stage};

pub const PREPARATION: &[Stage] = &[
    Stage::new(
        "pre-isel-intrinsic-lowering",
        "Turns fills with a pattern into loops",
        "No instruction fills memory with copies of a value that is wider than a byte, so a loop stores them one by one.",
        Run::Prepare(fills::run),
    ),
    Stage::new(
        "atomic-expand",
        "Turns atomic updates into loops",
        "Where no instruction does an update, the new value is computed from the old one and stored with a \
         compare-and-exchange, again and again until no other thread has come between.",
        Run::Prepare(atomics::run),
    ),
    Stage::new(
        "expand-large-div-rem",
        "Turns very wide divisions into loops",
        "No instruction or library routine divides integers this wide. A loop does long division instead, finding one \
         bit of the quotient each time round.",
        Run::Prepare(division::run),
    ),
    Stage::new(
        "codegenprepare",
        "Moves instructions next to their users",
        "Instructions are chosen one block at a time, so a comparison is repeated beside each branch on it, and address \
         arithmetic beside each load and store. A branch on two conditions becomes two branches.",
        Run::Prepare(prepare),
    )
    .optional()
    .with_rules(|| [&[comparisons::RULE], branches::RULES, sink::RULES].concat()),
    Stage::new(
        "lower-switch",
        "Turns switches into tables and trees",
        "Cases that lie close together become a jump table behind a range check, or a test of one bit in a constant. \
         The rest are found by binary search. Each switch that is left stands for a table.",
        Run::Prepare(switch::run),
    )
    .with_rules(|| switch::RULES.to_vec()),
];

fn prepare(body: &mut Body, cx: &mut PassContext, lowering: &dyn Lowering) {
    if lowering.compares_blocks_cheaply() {
        comparisons::merge(body, cx);
    }
    branches::prune_resumes(body, cx);
    branches::tidy(body, cx);
    branches::inline_square_roots(body, cx, lowering);
    branches::copy_returns(body, cx);
    branches::split_conditions(body, cx, lowering);
    sink::run(body, cx, lowering);
}
