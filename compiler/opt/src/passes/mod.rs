//! The table of IR passes. It feeds the driver, the command line's help, the page and the docs.

mod adce;
mod dce;
mod early_cse;
mod function_attrs;
mod globaldce;
mod globalopt;
mod inferattrs;
mod inline;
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
    &mem2reg::PASS,
    &sroa::PASS,
    &early_cse::PASS,

    // Control flow and the values along it.
    &simplifycfg::PASS,
    &sccp::PASS,
    &tailcallelim::PASS,

    // Loops.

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
