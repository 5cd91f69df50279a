//! AArch64's own stages.

mod compares;

use passlens_codegen::Stage;
use passlens_codegen::pipeline::Hook;

use crate::frame::{BRANCH_TARGETS, CALL_FRAMES};

pub fn stages(hook: Hook) -> &'static [Stage] {
    match hook {
        Hook::AfterSelection => &[compares::MERGE_COMPARES],
        Hook::BeforePrinting => &[compares::INHERIT_FLAGS, BRANCH_TARGETS, CALL_FRAMES],
        _ => &[],
    }
}
