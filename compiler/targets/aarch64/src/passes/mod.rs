//! AArch64's own stages.

use passlens_codegen::Stage;
use passlens_codegen::pipeline::Hook;

use crate::frame::{BRANCH_TARGETS, CALL_FRAMES};

pub fn stages(hook: Hook) -> &'static [Stage] {
    match hook {
        Hook::BeforePrinting => &[BRANCH_TARGETS, CALL_FRAMES],
        _ => &[],
    }
}
