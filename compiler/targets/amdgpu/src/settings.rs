//! The chips under LLVM's names, and the attributes and flags that AMDGPU accepts beyond those that every target does.

use passlens_codegen::settings::{Accepted, Catalogue, Cpu, Feature, FeatureSet, Gap, Names, Support};

const RDNA: FeatureSet = 1;
const CDNA: FeatureSet = 1 << 1;
const WAVE32: FeatureSet = 1 << 2;
const WAVE64: FeatureSet = 1 << 3;

const CPUS: &[Cpu] = &[
    Cpu::new("gfx1100", RDNA | WAVE32),
    Cpu::new("gfx942", CDNA | WAVE64),
    Cpu::replaced(
        "gfx1010 gfx1011 gfx1012 gfx1013 gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 gfx1101 gfx1102 gfx1103
         gfx1150 gfx1151 gfx1152 gfx1153 gfx1200 gfx1201 gfx1250 gfx1251 gfx10-1-generic gfx10-3-generic gfx11-generic
         gfx12-generic",
        "gfx1100",
    ),
    Cpu::replaced(
        "gfx600 gfx601 gfx602 gfx700 gfx701 gfx702 gfx703 gfx704 gfx705 gfx801 gfx802 gfx803 gfx805 gfx810 gfx900 gfx902
         gfx904 gfx906 gfx908 gfx909 gfx90a gfx90c gfx940 gfx941 gfx950 gfx9-generic gfx9-4-generic generic-hsa bonaire
         carrizo fiji hainan hawaii iceland kabini kaveri mullins oland pitcairn polaris10 polaris11 stoney tahiti tonga
         tongapro verde",
        "gfx942",
    ),
];

/// Later LLVMs name the chip in the triple: `amdgpu9.42` is gfx942.
fn cpu_for_triple(triple: &str, _: &str) -> Cpu {
    let architecture = triple.split('-').next().unwrap_or(triple);
    let Some(version) = architecture.strip_prefix("amdgpu").filter(|version| !version.is_empty()) else {
        return CPUS[0];
    };
    let named = CATALOGUE.find_cpu(&format!("gfx{}", version.replace('.', "")));
    named.map_or(CPUS[if version.starts_with('1') { 2 } else { 3 }], |(_, &cpu)| cpu)
}

pub static CATALOGUE: Catalogue = Catalogue {
    cpus: CPUS,
    features: &[
        Feature::new("wavefrontsize32", WAVE32, 0),
        Feature::new("wavefrontsize64", WAVE64, 0),
        Feature::unused("*-insts *-inst dpp s-memrealtime gws", 0),
    ],
    modes: 0,
    gaps: &[
        Gap::with(WAVE64, "on this chip the code is for waves of 32 lanes").unless(CDNA),
        Gap::with(WAVE32, "this chip has waves of 64 lanes").unless(RDNA),
    ],
    cpu_for_triple,
    features_of_triple: |_| 0,
    systems: Names("amdhsa unknown llvm opencl"),
};

pub(crate) static SUPPORT: Support = Support {
    function_attributes: Accepted::new(
        "amdgpu-flat-work-group-size amdgpu-no-* amdgpu-num-sgpr amdgpu-num-vgpr amdgpu-waves-per-eu",
        "frame-pointer noredzone",
    ),
    parameter_attributes: Accepted::new("byref inreg", ""),
    module_flags: Accepted::new("amdhsa_code_object_version=600", ""),
    metadata: Accepted::new("reqd_work_group_size", ""),
    ..Support::NONE
};
