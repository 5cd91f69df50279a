//! The table of IR passes. It feeds the driver, the command line's help, the page and the docs.

mod adce;
mod correlated_propagation;
mod dce;
mod gvn;
mod dse;
mod memcpyopt;
mod early_cse;
mod function_attrs;
mod globaldce;
mod globalopt;
mod indvars;
mod inferattrs;
mod inline;
mod jump_threading;
mod lcssa;
mod licm;
mod loop_deletion;
mod loop_idiom;
mod loop_rotate;
mod loop_simplify;
mod loop_unroll;
mod mem2reg;
mod sccp;
mod simplifycfg;
mod sroa;
mod tailcallelim;

use crate::Pass;

#[rustfmt::skip]
pub const ALL: &[&Pass] = &[
    // Within an instruction or a few.
    &dce::PASS,
    &adce::PASS,

    // Memory.
    &gvn::PASS,
    &dse::PASS,
    &memcpyopt::PASS,
    &mem2reg::PASS,
    &sroa::PASS,
    &early_cse::PASS,

    // Control flow and the values along it.
    &simplifycfg::PASS,
    &jump_threading::PASS,
    &correlated_propagation::PASS,
    &sccp::PASS,
    &tailcallelim::PASS,

    // Loops.
    &loop_simplify::PASS,
    &lcssa::PASS,
    &loop_rotate::PASS,
    &licm::PASS,
    &indvars::PASS,
    &loop_idiom::PASS,
    &loop_deletion::PASS,
    &loop_unroll::FULL_PASS,
    &loop_unroll::PASS,

    // Across functions.
    &inferattrs::PASS,
    &function_attrs::PASS,
    &sccp::MODULE_PASS,
    &inline::PASS,
    &inline::ALWAYS_PASS,
    &globalopt::PASS,
    &globaldce::PASS,
];

pub fn find(name: &str) -> Option<&'static Pass> {
    ALL.iter().copied().find(|pass| pass.name == name)
}
