//! The versions of the instruction set, and the attributes that BPF accepts beyond those that every target does.

use passlens_codegen::settings::{Accepted, Catalogue, Cpu, Feature, FeatureSet, Gap, Names, Support};

/// Signed division, sign extension, stores of constants, and loads and stores with an ordering.
pub(crate) const V4: FeatureSet = 1;
const MISALIGNED: FeatureSet = 1 << 1;

const CPUS: &[Cpu] = &[Cpu::new("v3", 0), Cpu::new("v4", V4), Cpu::replaced("v1 v2 generic probe", "v3")];

pub static CATALOGUE: Catalogue = Catalogue {
    cpus: CPUS,
    features: &[
        Feature::new("allows-misaligned-mem-access", MISALIGNED, 0),
        Feature::unused("alu32 dummy dwarfris", 0),
    ],
    modes: MISALIGNED,
    gaps: &[Gap::with(MISALIGNED, "an access that may be misaligned is taken apart")],
    cpu_for_triple: |_, _| CPUS[0],
    features_of_triple: |_| 0,
    systems: Names("unknown pc none elf linux gnu"),
};

pub(crate) static SUPPORT: Support = Support {
    // r10 always points at the frame, and there are no float registers.
    function_attributes: Accepted::new("", "frame-pointer noredzone use-soft-float"),
    parameter_attributes: Accepted::new("", "byref"),
    ..Support::NONE
};
