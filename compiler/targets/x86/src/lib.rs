//! The x86-64 target. Internal to passlens: its API is not stable.

mod costs;
pub mod features;
mod frame;
pub mod instructions;
mod lower;
mod machine;
mod passes;
mod printer;
pub mod registers;
mod select;
mod stack_guard;

use passlens_codegen::dag::Lowering;
use passlens_codegen::emit::Printer;
use passlens_codegen::mir::Opcode;
use passlens_codegen::pipeline::Hook;
use passlens_codegen::{Machine, Stage, Target};
use passlens_opt::CostModel;

use self::features::{CPUS, Features};
use self::instructions::Sse;

pub struct X86 {
    cpu: &'static str,
    pub features: Features,
}

impl X86 {
    /// `cpu` is one of [`CPUS`], and `features` a list such as `+avx2,-fma`.
    pub fn new(cpu: &str, features: &str) -> Option<Self> {
        let position = CPUS.iter().position(|&known| known == cpu)?;
        Some(Self { cpu: CPUS[position], features: Features::new(position, features) })
    }

    /// The form of `op` that this CPU should use on operands of `bytes` bytes.
    pub fn sse(&self, op: Sse, bytes: u8) -> Opcode {
        op.encoded(self.features.avx, bytes)
    }
}

impl Target for X86 {
    fn triple(&self) -> &str {
        "x86_64-unknown-linux-gnu"
    }

    fn cpu(&self) -> &str {
        self.cpu
    }

    fn data_layout(&self) -> &'static str {
        "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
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

    fn stages(&self, hook: Hook) -> &'static [Stage] {
        passes::stages(hook)
    }
}
