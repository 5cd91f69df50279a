//! The table of IR passes. It feeds the driver, the command line's help, the page and the docs.

mod dce;

use crate::Pass;

#[rustfmt::skip]
pub const ALL: &[&Pass] = &[
    // Within an instruction or a few.
    &dce::PASS,

    // Memory.

    // Control flow and the values along it.

    // Loops.

    // Across functions.
];

pub fn find(name: &str) -> Option<&'static Pass> {
    ALL.iter().copied().find(|pass| pass.name == name)
}
