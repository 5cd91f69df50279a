//! The table of IR passes. It feeds the driver, the command line's help, the page and the docs.

mod adce;
mod dce;
mod function_attrs;
mod globaldce;
mod globalopt;
mod inferattrs;
mod inline;
mod sccp;
mod tailcallelim;

use crate::Pass;

#[rustfmt::skip]
pub const ALL: &[&Pass] = &[
    // Within an instruction or a few.
    &dce::PASS,
    &adce::PASS,

    // Memory.

    // Control flow and the values along it.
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
