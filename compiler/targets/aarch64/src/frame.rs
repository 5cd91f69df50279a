//! The stack frame.

use passlens_codegen::mir::{Generic, MachineFunction, UnitSet};
use passlens_codegen::pipeline::Context;
use passlens_ir::Diagnostic;

use crate::AArch64;
use crate::registers::{SCRATCH, SP};

pub const STACK_ALIGN: u64 = 16;

impl AArch64 {
    pub(crate) fn units_of_frame(&self, _: &MachineFunction) -> UnitSet {
        UnitSet::of(&[SP.unit, SCRATCH[0].unit, SCRATCH[1].unit])
    }

    pub(crate) fn build_frame(&self, func: &mut MachineFunction, cx: &Context) -> Result<(), Diagnostic> {
        if func.frame.size != 0 || !func.frame.saved.is_empty() || func.has_calls() {
            return Err(cx.error(func.origin, "this function needs a stack frame"));
        }
        func.retain_insts(|inst| !inst.is(Generic::Prologue) && !inst.is(Generic::Epilogue));
        Ok(())
    }
}
