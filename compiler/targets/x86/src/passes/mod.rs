//! The stages that only x86-64 has.

mod unwind;

use passlens_codegen::Stage;
use passlens_codegen::pipeline::{Hook, Run};

pub fn stages(hook: Hook) -> &'static [Stage] {
    match hook {
        Hook::BeforePrinting => BEFORE_PRINTING,
        _ => &[],
    }
}

const BEFORE_PRINTING: &[Stage] = &[Stage::new(
    "cfi-instr-inserter",
    "Describes the frame to unwinders",
    "To throw an exception or print a backtrace, the runtime must find the caller's frame from any instruction. A \
     directive after each push and each change to the stack pointer says where that is, and where registers were saved.",
    Run::Machine(unwind::run),
)];
