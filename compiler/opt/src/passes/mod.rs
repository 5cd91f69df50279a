//! The table of IR passes. It feeds the driver, the command line's help, the page and the docs.

mod adce;
mod aggressive_instcombine;
mod argpromotion;
mod bdce;
mod constmerge;
mod constraint_elimination;
pub mod coro;
mod correlated_propagation;
mod dce;
mod deadargelim;
mod div_rem_pairs;
mod dse;
mod early_cse;
mod function_attrs;
mod globaldce;
mod globalopt;
mod gvn;
mod indvars;
pub(crate) mod inferattrs;
mod inline;
pub mod instcombine;
mod instsimplify;
mod jump_threading;
mod lcssa;
mod licm;
mod loop_deletion;
mod loop_idiom;
mod loop_load_elim;
mod loop_reduce;
mod loop_rotate;
mod loop_simplify;
mod loop_steps;
mod loop_unroll;
mod loop_unswitch;
mod loop_vectorize;
mod lower_expect;
mod mem2reg;
mod memcpyopt;
mod reassociate;
mod sccp;
mod simplifycfg;
mod slp_vectorizer;
mod sroa;
mod tailcallelim;
mod vector_combine;

pub use globaldce::PASS as PRUNING;
pub use inline::PASS as INLINING;
pub use loop_reduce::PASS as LOOP_REDUCE;

use crate::Pass;

#[rustfmt::skip]
pub const ALL: &[&Pass] = &[
    // Within an instruction or a few.
    &dce::PASS,
    &instsimplify::PASS,
    &instcombine::PASS,
    &aggressive_instcombine::PASS,
    &reassociate::PASS,
    &lower_expect::PASS,
    &lower_expect::CONSTANT_INTRINSICS,
    &adce::PASS,
    &bdce::PASS,
    &div_rem_pairs::PASS,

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
    &constraint_elimination::PASS,
    &sccp::PASS,
    &tailcallelim::PASS,

    // Loops.
    &loop_simplify::PASS,
    &lcssa::PASS,
    &loop_rotate::PASS,
    &licm::PASS,
    &loop_unswitch::PASS,
    &indvars::PASS,
    &loop_idiom::PASS,
    &loop_deletion::PASS,
    &loop_load_elim::PASS,
    &loop_unroll::FULL_PASS,
    &loop_vectorize::PASS,
    &loop_unroll::PASS,
    &loop_reduce::PASS,

    // Vectors without a loop.
    &slp_vectorizer::PASS,
    &vector_combine::PASS,

    // Across functions.
    &inferattrs::PASS,
    &function_attrs::PASS,
    &sccp::MODULE_PASS,
    &inline::PASS,
    &inline::ALWAYS_PASS,
    &deadargelim::PASS,
    &argpromotion::PASS,
    &constmerge::PASS,
    &globalopt::PASS,
    &globaldce::PASS,

    // Coroutines.
    &coro::EARLY,
    &coro::SPLIT,
    &coro::ELIDE,
    &coro::CLEANUP,
];

pub fn find(name: &str) -> Option<&'static Pass> {
    ALL.iter().copied().find(|pass| pass.name == name)
}

/// The form that a pass takes within `cgscc(…)`.
pub fn on_cycles(pass: &'static Pass) -> &'static Pass {
    if pass.name == sccp::CYCLE_PASS.name { &sccp::CYCLE_PASS } else { pass }
}
