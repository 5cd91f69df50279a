//! What the optimiser is told about x86-64. The trait's defaults already describe its addresses and registers.

use passlens_ir::{Op, Type};
use passlens_opt::{Cost, CostModel};

use crate::X86;

impl CostModel for X86 {
    /// A loop of this size still fits the buffer of decoded instructions of every CPU that we know.
    fn partial_unroll_budget(&self) -> Cost {
        28
    }

    fn arithmetic_cost(&self, op: Op, _: Type) -> Cost {
        match op {
            // There is no instruction, so it calls `fmod`.
            Op::FRem => 16,
            Op::FDiv => 4,
            // SSE converts only signed integers; unsigned ones take a fix-up.
            Op::UiToFp | Op::FpToUi => 2,
            _ if op.is_int_division() => 8,
            _ => 1,
        }
    }
}
