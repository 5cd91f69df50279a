//! The CPUs and the architectures, and what each has.

use passlens_codegen::settings::{Catalogue, Cpu, Feature, FeatureSet, Names};

pub const FLOATS: FeatureSet = 1;
pub const NEON: FeatureSet = 1 << 1;
pub const CRC: FeatureSet = 1 << 2;
pub const LSE: FeatureSet = 1 << 3;
/// Rounding doubling multiply-accumulate.
pub const RDM: FeatureSet = 1 << 4;
/// Arithmetic on halves. Every CPU with floats converts them.
pub const FULL_FP16: FeatureSet = 1 << 5;
pub const DOT_PRODUCT: FeatureSet = 1 << 6;
pub const RCPC: FeatureSet = 1 << 7;
pub const POINTER_AUTH: FeatureSet = 1 << 8;
pub const AES: FeatureSet = 1 << 9;
pub const SHA2: FeatureSet = 1 << 10;
pub const SHA3: FeatureSet = 1 << 11;
pub const FP16_FML: FeatureSet = 1 << 12;
pub const BF16: FeatureSet = 1 << 13;
pub const I8MM: FeatureSet = 1 << 14;
pub const COMPLEX: FeatureSet = 1 << 15;
pub const FLOAT_TO_INT_RANGE: FeatureSet = 1 << 16;
pub const SM4: FeatureSet = 1 << 17;
pub const STRICT_ALIGN: FeatureSet = 1 << 18;
pub const RESERVE_X18: FeatureSet = 1 << 19;
pub const OUTLINE_ATOMICS: FeatureSet = 1 << 20;

const V8: FeatureSet = FLOATS | NEON;
const V8_2: FeatureSet = V8 | CRC | LSE | RDM | FULL_FP16 | DOT_PRODUCT | RCPC | AES | SHA2;

pub static CATALOGUE: Catalogue = Catalogue {
    cpus: CPUS,
    features: FEATURES,
    modes: STRICT_ALIGN | RESERVE_X18 | OUTLINE_ATOMICS,
    gaps: &[],
    cpu_for_triple: |triple, _| CPUS[if triple.contains("apple") { 3 } else { 0 }],
    features_of_triple: |triple| if triple.contains("apple") { RESERVE_X18 } else { 0 },
    systems: Names("unknown none elf linux gnu musl"),
};

const CPUS: &[Cpu] = &[
    Cpu::new("generic", V8),
    Cpu::new("cortex-a53", V8 | CRC | AES | SHA2),
    Cpu::new("cortex-a76 neoverse-n1", V8_2),
    Cpu::new("apple-m1", V8_2 | POINTER_AUTH | SHA3 | FP16_FML | COMPLEX | FLOAT_TO_INT_RANGE),
];

const FEATURES: &[Feature] = &[
    Feature::new("fp-armv8", FLOATS, 0),
    Feature::new("neon", NEON, FLOATS),
    Feature::new("crc", CRC, 0),
    Feature::new("lse", LSE, 0),
    Feature::new("rdm", RDM, NEON),
    Feature::new("fullfp16", FULL_FP16, FLOATS),
    Feature::new("dotprod", DOT_PRODUCT, NEON),
    Feature::new("rcpc", RCPC, 0),
    Feature::new("pauth", POINTER_AUTH, 0),
    Feature::new("aes", AES, NEON),
    Feature::new("sha2", SHA2, NEON),
    Feature::new("sha3", SHA3, SHA2),
    Feature::new("fp16fml", FP16_FML, FULL_FP16 | NEON),
    Feature::new("bf16", BF16, NEON),
    Feature::new("i8mm", I8MM, NEON),
    Feature::new("complxnum", COMPLEX, NEON),
    Feature::new("fptoint", FLOAT_TO_INT_RANGE, FLOATS),
    Feature::new("sm4", SM4, NEON),
    Feature::new("strict-align", STRICT_ALIGN, 0),
    Feature::new("reserve-x18", RESERVE_X18, 0),
    Feature::new("outline-atomics", OUTLINE_ATOMICS, 0),
];
