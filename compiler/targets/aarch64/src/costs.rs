//! What the optimiser is told about AArch64.

use passlens_opt::CostModel;

use crate::AArch64;

impl CostModel for AArch64 {}
