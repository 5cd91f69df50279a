//! The chips under LLVM's names, and the attributes and flags that AMDGPU accepts beyond those that every target does.

use passlens_codegen::settings::{Accepted, Catalogue, Cpu, Feature, FeatureSet, Gap, Names, Support};

use crate::features::Chip;
use crate::{Amdgpu, TRIPLE};

pub(crate) const RDNA: FeatureSet = 1;
pub(crate) const CDNA: FeatureSet = 1 << 1;
const WAVE32: FeatureSet = 1 << 2;
const WAVE64: FeatureSet = 1 << 3;
/// What the code takes for granted on either chip.
const BASICS: FeatureSet = 1 << 4;
/// On RDNA: a workgroup stays on one compute unit, of the two that it could have.
pub(crate) const CU_MODE: FeatureSet = 1 << 5;
/// On CDNA: a workgroup may be spread over several.
pub(crate) const SPLIT_GROUPS: FeatureSet = 1 << 6;
const XNACK: DeviceMode = DeviceMode { name: "xnack", may_be_on: 1 << 7, must_be_on: 1 << 8 };
const SRAM_ECC: DeviceMode = DeviceMode { name: "sramecc", may_be_on: 1 << 9, must_be_on: 1 << 10 };

/// A setting of the device. Code runs with it on or off, unless a feature says which.
struct DeviceMode {
    name: &'static str,
    may_be_on: FeatureSet,
    must_be_on: FeatureSet,
}

impl DeviceMode {
    const fn bits(&self) -> FeatureSet {
        self.may_be_on | self.must_be_on
    }
}

impl Amdgpu {
    pub(crate) fn has(&self, feature: FeatureSet) -> bool {
        self.features & feature != 0
    }

    /// What the loader matches against the device.
    pub(crate) fn id(&self) -> String {
        let is_fixed = |mode: &&DeviceMode| self.chip == Chip::Cdna3 && self.features & mode.bits() != mode.may_be_on;
        let setting =
            |mode: &DeviceMode| format!(":{}{}", mode.name, if self.has(mode.must_be_on) { '+' } else { '-' });
        let settings: String = [SRAM_ECC, XNACK].iter().filter(is_fixed).map(setting).collect();
        format!("{TRIPLE}--{}{settings}", self.chip.name())
    }
}

const CPUS: &[Cpu] = &[
    Cpu::new("gfx1100", RDNA | WAVE32 | BASICS),
    Cpu::new("gfx942", CDNA | WAVE64 | BASICS | XNACK.may_be_on | SRAM_ECC.may_be_on),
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
        Feature::new("gfx11-insts", RDNA, 0),
        Feature::new("gfx940-insts", CDNA, 0),
        Feature::new("cumode", CU_MODE, 0),
        Feature::new("tgsplit", SPLIT_GROUPS, 0),
        Feature::new(XNACK.name, XNACK.bits(), 0),
        Feature::new(SRAM_ECC.name, SRAM_ECC.bits(), 0),
        Feature::new(
            "16-bit-insts add-no-carry-insts aperture-regs architected-flat-scratch atomic-fadd-no-rtn-insts
             atomic-fadd-rtn-insts atomic-fmin-fmax-* ci-insts enable-ds128 enable-flat-scratch flat-address-space
             flat-atomic-fadd-f32-inst flat-buffer-global-fadd-f64-inst flat-global-insts flat-inst-offsets
             flat-scratch-insts fp64 gfx8-insts gfx9-insts gfx90a-insts gfx10-insts gfx10-3-insts load-store-opt
             lshl-add-u64-inst packed-tid real-true16 trap-handler true16 unaligned-access-mode unaligned-buffer-access
             unaligned-scratch-access vop3-literal",
            BASICS,
            0,
        ),
        // Instructions that are never chosen, hints, and faults of our chips that the code avoids in any case.
        Feature::unused(
            "*-insts *-inst dpp* s-memrealtime gws gds sdwa* vop3p vopd packed-fp32-ops permlane*-swap kernarg-preload
             clusters fast-fmaf fast-denormal-f32 promote-alloca flat-for-global enable-prt-strict-null
             unaligned-ds-access unsafe-ds-offset-folding relaxed-buffer-oob-mode mad-intra-fwd-bug negative-scratch-offset-bug
             priv-enabled-trap2-nop-bug user-sgpr-init16-bug valu-trans-use-hazard",
            0,
        ),
    ],
    modes: CU_MODE | SPLIT_GROUPS | XNACK.bits() | SRAM_ECC.bits(),
    gaps: &[
        Gap::with(WAVE64, "on this chip the code is for waves of 32 lanes").unless(CDNA),
        Gap::with(WAVE32, "this chip has waves of 64 lanes").unless(RDNA),
        Gap::with(SPLIT_GROUPS | XNACK.must_be_on | SRAM_ECC.must_be_on, "this chip has no such mode").unless(CDNA),
        Gap::without(BASICS, "the code relies on what the chip and the HSA runtime have"),
        Gap::without(RDNA, "the code is for all of the chip").unless(CDNA),
    ],
    cpu_for_triple,
    features_of_triple: |_| 0,
    systems: Names("amdhsa unknown llvm opencl"),
};

pub(crate) static SUPPORT: Support = Support {
    function_attributes: Accepted::new(
        "amdgpu-32bit-address-high-bits amdgpu-dx10-clamp amdgpu-flat-work-group-size amdgpu-ieee
         amdgpu-implicitarg-num-bytes amdgpu-max-num-workgroups amdgpu-no-* amdgpu-num-sgpr amdgpu-num-vgpr
         amdgpu-unsafe-fp-atomics amdgpu-waves-per-eu device-init device-fini frame-pointer",
        "amdgpu-agpr-alloc amdgpu-memory-bound amdgpu-wave-limiter amdgpu-promote-alloca-to-vector-*
         amdgpu-sgpr-hazard-* amdgpu-git-ptr-high amdgpu-color-export amdgpu-depth-export amdgpu-gds-size=0
         amdgpu-lds-size=0 amdgpu-cluster-dims=0,0,0|1,1,1 amdgpu-dynamic-vgpr-block-size=0 amdgpu-calls amdgpu-stack-objects
         amdgpu-unroll-threshold noredzone",
    ),
    parameter_attributes: Accepted::new("byref inreg", "amdgpu-noclobber"),
    module_flags: Accepted::new("amdhsa_code_object_version=400|500|600", "amdgpu_hostcall"),
    metadata: Accepted::new("llvm.printf.fmts reqd_work_group_size", ""),
    // The hardware keeps the sign of what it flushes.
    exceptions: Names("denormal-fp-math*=positive-zero*|*positive-zero"),
    ..Support::NONE
};
