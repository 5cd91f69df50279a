//! AArch64's own stages.

use passlens_codegen::Stage;
use passlens_codegen::pipeline::Hook;

pub fn stages(_hook: Hook) -> &'static [Stage] {
    &[]
}
