//! AArch64's own stages.

mod compares;
mod erratum;
mod exclusive_loops;

use passlens_codegen::Stage;
use passlens_codegen::pipeline::Hook;

use crate::frame::{BRANCH_TARGETS, CALL_FRAMES};

pub fn stages(hook: Hook) -> &'static [Stage] {
    match hook {
        Hook::AfterSelection => &[compares::MERGE_COMPARES],
        Hook::AfterFrame => &[exclusive_loops::STAGE],
        Hook::BeforePrinting => &[compares::INHERIT_FLAGS, erratum::STAGE, BRANCH_TARGETS, CALL_FRAMES],
        _ => &[],
    }
}
