//! The BPF target. Internal to passlens: its API is not stable.

mod btf;
mod costs;
mod frame;
mod instructions;
mod lowering;
mod machine;
mod passes;
mod printer;
mod registers;
mod settings;

use passlens_codegen::dag::Lowering;
use passlens_codegen::emit::Printer;
use passlens_codegen::mir::Inst;
use passlens_codegen::pipeline::{Hook, Purpose};
use passlens_codegen::settings::{FeatureSet, Support};
use passlens_codegen::{Chosen, Machine, Stage, Target};
use passlens_opt::CostModel;

use self::instructions::Op;
pub use self::settings::CATALOGUE;
use self::settings::V4;

pub struct Bpf {
    /// Version 4 of the instruction set adds signed division, sign extension and stores of constants.
    has_v4: bool,
}

impl Bpf {
    pub fn new(chosen: &Chosen) -> Self {
        Self { has_v4: chosen.features & V4 != 0 }
    }
}

impl Target for Bpf {
    fn triple(&self) -> &str {
        "bpfel"
    }

    fn cpu(&self) -> &str {
        if self.has_v4 { "v4" } else { "v3" }
    }

    fn data_layout(&self) -> &'static str {
        "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
    }

    fn cost_model(&self) -> &dyn CostModel {
        self
    }

    fn lowering(&self) -> &dyn Lowering {
        self
    }

    fn machine(&self) -> &dyn Machine {
        self
    }

    fn printer(&self) -> &dyn Printer {
        self
    }

    fn support(&self) -> &'static Support {
        &settings::SUPPORT
    }

    fn missing_feature(&self, inst: &Inst) -> Option<&'static str> {
        let is_store = matches!(Op::of(inst.opcode), Some(Op::Store8 | Op::Store16 | Op::Store32 | Op::Store64));
        let stores_constant = is_store && inst.operands[1].as_imm().is_some();
        ((inst.opcode.features & V4 != 0 || stores_constant) && !self.has_v4).then_some("v4")
    }

    fn features(&self) -> FeatureSet {
        if self.has_v4 { V4 } else { 0 }
    }

    /// A pointer that runs beside the counter has none of the bounds that the verifier learns for the counter.
    fn omits(&self, purpose: Purpose) -> bool {
        purpose == Purpose::StrengthReduction
    }

    fn stages(&self, hook: Hook) -> &'static [Stage] {
        passes::stages(hook)
    }
}
