//! The ARM target, in Thumb-2. Internal to passlens: its API is not stable.

mod costs;
mod encoding;
pub mod features;
mod frame;
mod instructions;
mod lower;
mod machine;
mod passes;
mod printer;
mod registers;
mod select;
mod stack_guard;

use passlens_codegen::dag::{Lowering, Vt};
use passlens_codegen::emit::Printer;
use passlens_codegen::pipeline::Hook;
use passlens_codegen::{Machine, Stage, Target};
use passlens_opt::CostModel;

use self::features::{CPUS, Features};

pub struct Arm {
    cpu: &'static str,
    features: Features,
    types: Vec<Vt>,
}

impl Arm {
    /// `cpu` is one of [`CPUS`], and `features` a list such as `-mve`. An ARM `triple` says where floats are passed.
    pub fn new(cpu: &str, features: &str, triple: &str) -> Option<Self> {
        let cpu = CPUS.iter().find(|&&known| known == cpu)?;
        let features = Features::new(cpu, features, triple);
        Some(Self { cpu, features, types: lower::legal_types(features) })
    }
}

impl Target for Arm {
    fn triple(&self) -> &str {
        let hard = match self.cpu {
            "cortex-m55" => "thumbv8.1m.main-none-eabihf",
            "cortex-m4" => "thumbv7em-none-eabihf",
            "cortex-m3" => "thumbv7m-none-eabihf",
            _ => "thumbv7a-linux-gnueabihf",
        };
        if self.features.hard_float { hard } else { hard.trim_end_matches("hf") }
    }

    fn cpu(&self) -> &str {
        self.cpu
    }

    fn data_layout(&self) -> &'static str {
        "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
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

    fn notice_for_triple(&self, triple: &str) -> Option<String> {
        let cpu = self.cpu;
        if ["v4", "v5", "v6", "v8m.base"].iter().any(|version| triple.contains(version)) {
            return Some(format!("{triple} is older or smaller than any CPU here, so this is Thumb-2 for {cpu}"));
        }
        (triple.starts_with("arm") && features::cpu_for_triple(triple) == "cortex-a15")
            .then(|| format!("{triple} asks for ARM mode, and this is Thumb-2, which it can call and be called by"))
    }

    fn omits(&self, stage: &str) -> bool {
        !self.features.v8_1m && passes::needs_v8_1m(stage)
    }

    fn stages(&self, hook: Hook) -> &'static [Stage] {
        passes::stages(hook)
    }
}
