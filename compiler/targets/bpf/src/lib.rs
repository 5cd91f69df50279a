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

use passlens_codegen::dag::Lowering;
use passlens_codegen::emit::Printer;
use passlens_codegen::pipeline::Hook;
use passlens_codegen::{Machine, Stage, Target};
use passlens_opt::CostModel;

pub const CPUS: &[&str] = &["v3", "v4"];

pub struct Bpf {
    /// Version 4 of the instruction set adds signed division, sign extension and stores of constants.
    has_v4: bool,
}

impl Bpf {
    /// `cpu` is one of [`CPUS`].
    pub fn new(cpu: &str) -> Option<Self> {
        CPUS.contains(&cpu).then_some(Self { has_v4: cpu == "v4" })
    }
}

impl Target for Bpf {
    fn triple(&self) -> &str {
        "bpfel"
    }

    fn cpu(&self) -> &str {
        CPUS[usize::from(self.has_v4)]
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

    /// A pointer that runs beside the counter has none of the bounds that the verifier learns for the counter.
    fn omits(&self, stage: &str) -> bool {
        stage == "loop-reduce"
    }

    fn stages(&self, hook: Hook) -> &'static [Stage] {
        passes::stages(hook)
    }
}
