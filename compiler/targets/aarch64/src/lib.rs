//! The AArch64 target. Internal to passlens: its API is not stable.

mod catalogue;
mod constants;
mod conventions;
mod costs;
mod directives;
mod features;
mod frame;
mod immediates;
mod inline_asm;
mod instructions;
mod lower;
mod machine;
mod passes;
mod printer;
mod registers;
mod select;
mod settings;
mod vector_unit;

use passlens_codegen::dag::{Lowering, MeasuredCosts, Vt};
use passlens_codegen::emit::Printer;
use passlens_codegen::mir::Inst;
use passlens_codegen::pipeline::Hook;
use passlens_codegen::settings::{FeatureSet, Support};
use passlens_codegen::{Chosen, Machine, Stage, Target};
use passlens_opt::CostModel;

pub use self::catalogue::CATALOGUE;
use self::features::Features;
pub use self::select::integer_patterns;

pub struct AArch64 {
    cpu: &'static str,
    triple: String,
    features: Features,
    types: Vec<Vt>,
    may_vectorize: bool,
    is_position_independent: bool,
    costs: MeasuredCosts,
}

impl AArch64 {
    pub fn new(chosen: &Chosen) -> Self {
        let features = Features::new(chosen);
        Self {
            cpu: chosen.cpu,
            triple: features.triple(&chosen.triple).into(),
            features,
            types: lower::legal_types(features),
            may_vectorize: chosen.widest_vectors >= 128,
            is_position_independent: chosen.is_position_independent,
            costs: MeasuredCosts::default(),
        }
    }
}

impl Target for AArch64 {
    fn triple(&self) -> &str {
        &self.triple
    }

    fn cpu(&self) -> &str {
        self.cpu
    }

    fn data_layout(&self) -> &'static str {
        match self.features.is_apple {
            true => "e-m:o-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-n32:64-S128-Fn32",
            false => "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32",
        }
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
        CATALOGUE.missing(inst.opcode.features | instructions::features_of_lanes(inst), self.features.set)
    }

    fn features(&self) -> FeatureSet {
        self.features.set
    }

    fn stages(&self, hook: Hook) -> &'static [Stage] {
        passes::stages(hook)
    }
}
