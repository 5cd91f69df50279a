//! The CPUs and the architectures, and what each has.

use passlens_codegen::settings::{Catalogue, Cpu, Feature, FeatureSet, Gap, Names};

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
/// An aligned `ldp` or `stp` is atomic.
pub const LSE2: FeatureSet = 1 << 21;
pub const JAVASCRIPT: FeatureSet = 1 << 22;
/// An early Cortex-A53 can get a multiply-add wrong that follows a load or a store.
pub const A53_ERRATUM: FeatureSet = 1 << 23;

// Only inline assembly has these instructions, and the assembler has to be told of them.
pub const SVE: FeatureSet = 1 << 24;
pub const SVE2: FeatureSet = 1 << 25;
pub const MEMORY_TAGS: FeatureSet = 1 << 26;
pub const RANDOM: FeatureSet = 1 << 27;

const UNSIGNED_POINTERS: FeatureSet = 1 << 28;
const OTHER_CONVENTION: FeatureSet = 1 << 29;
const OTHER_THREAD_REGISTER: FeatureSet = 1 << 30;
const HARDENED: FeatureSet = 1 << 31;
const TAGGED_GLOBALS: FeatureSet = 1 << 32;
const EXECUTE_ONLY: FeatureSet = 1 << 33;

/// The registers that the code can be told to leave alone, besides x18. Each has a bit, from this one on.
pub const RESERVABLE: [u16; 16] = [9, 10, 11, 12, 13, 14, 15, 20, 21, 22, 23, 24, 25, 26, 27, 28];
pub const FIRST_RESERVED: FeatureSet = 1 << 48;

const V8: FeatureSet = FLOATS | NEON;
pub const V8_1: FeatureSet = V8 | CRC | LSE | RDM;
pub const V8_3: FeatureSet = V8_1 | RCPC | POINTER_AUTH | COMPLEX | JAVASCRIPT;
pub const V8_4: FeatureSet = V8_3 | DOT_PRODUCT | LSE2;
pub const V8_5: FeatureSet = V8_4 | FLOAT_TO_INT_RANGE;
pub const V8_6: FeatureSet = V8_5 | BF16 | I8MM;
const CRYPTO: FeatureSet = AES | SHA2;
const A76: FeatureSet = V8_1 | CRYPTO | FULL_FP16 | DOT_PRODUCT | RCPC;
const M1: FeatureSet = V8_5 | AES | SHA3 | FP16_FML;
const M2: FeatureSet = M1 | V8_6;
const A710: FeatureSet = V8_6 | FP16_FML | SVE2 | MEMORY_TAGS;
const AMPERE: FeatureSet = V8_6 | FULL_FP16 | AES | SHA3 | RANDOM;

pub static CATALOGUE: Catalogue = Catalogue {
    cpus: CPUS,
    features: FEATURES,
    modes: STRICT_ALIGN
        | RESERVE_X18
        | OUTLINE_ATOMICS
        | A53_ERRATUM
        | OTHER_CONVENTION
        | OTHER_THREAD_REGISTER
        | HARDENED
        | TAGGED_GLOBALS
        | EXECUTE_ONLY
        | !(FIRST_RESERVED - 1),
    gaps: &[
        Gap::without(UNSIGNED_POINTERS, "pointers are not signed, so this is for arm64"),
        Gap::with(OTHER_CONVENTION, "registers serve as the usual calling convention says"),
        Gap::with(OTHER_THREAD_REGISTER, "the thread pointer is read from TPIDR_EL0"),
        Gap::with(HARDENED, "no barrier follows returns and indirect calls"),
        Gap::with(TAGGED_GLOBALS, "the addresses of globals have no tags"),
        Gap::with(EXECUTE_ONLY, "no data lies among the code, but its section does not say so"),
    ],
    cpu_for_triple,
    features_of_triple,
    systems: Names(
        "unknown none elf eabi linux gnu gnueabi musl android* freebsd* netbsd* openbsd* apple darwin* macos* ios* tvos*
         watchos* xros* simulator macabi",
    ),
};

fn cpu_for_triple(triple: &str, _: &str) -> Cpu {
    let is_handheld = triple.contains("-ios") || triple.contains("-tvos");
    match triple.contains("apple") || triple.contains("darwin") {
        true if is_handheld => CPUS[4],
        true => CPUS[1],
        false => CPUS[0],
    }
}

fn features_of_triple(triple: &str) -> FeatureSet {
    let owns_x18 = ["apple", "darwin", "android", "fuchsia", "windows"].iter().any(|system| triple.contains(system));
    (if owns_x18 { RESERVE_X18 } else { 0 }) | if triple.starts_with("arm64e") { 0 } else { UNSIGNED_POINTERS }
}

const CPUS: &[Cpu] = &[
    Cpu::new("generic", V8),
    Cpu::new("apple-m1 apple-a14", M1),
    Cpu::new("apple-m2 apple-m3 apple-m4 apple-a15 apple-a16 apple-a17 apple-a18 apple-s9 apple-s10", M2),
    Cpu::new("apple-m5 apple-a19", M2 | MEMORY_TAGS),
    Cpu::new("apple-a7 apple-a8 apple-a9 cyclone", CRYPTO),
    Cpu::new("apple-a10 falkor", CRYPTO | CRC | RDM),
    Cpu::new("apple-a11 carmel", V8_1 | CRYPTO | FULL_FP16),
    Cpu::new("apple-a12 apple-s4 apple-s5", V8_3 | CRYPTO | FULL_FP16),
    Cpu::new("apple-a13 apple-s6 apple-s7 apple-s8", M1 & !FLOAT_TO_INT_RANGE),
    Cpu::new(
        "cortex-a34 cortex-a35 cortex-a53 cortex-a57 cortex-a72 cortex-a73 exynos-m3 kryo thunderx thunderxt81 \
         thunderxt83 thunderxt88",
        CRYPTO | CRC,
    ),
    Cpu::new(
        "cortex-a55 cortex-a65 cortex-a65ae cortex-a75 cortex-a76 cortex-a76ae cortex-a77 cortex-a78 cortex-a78ae \
         cortex-x1 neoverse-e1 neoverse-n1",
        A76,
    ),
    Cpu::new("cortex-a78c", A76 | POINTER_AUTH),
    Cpu::new("cortex-x1c", A76 | POINTER_AUTH | LSE2),
    Cpu::new(
        "cortex-a320 cortex-a510 cortex-a520 cortex-a520ae cortex-a710 cortex-a715 cortex-a720 cortex-a720ae \
         cortex-a725 cortex-x2 cortex-x3 cortex-x4 cortex-x925 c1-nano c1-pro c1-premium c1-ultra cobalt-100 neoverse-n2",
        A710,
    ),
    Cpu::new("neoverse-n3 neoverse-v2 neoverse-v3 neoverse-v3ae", A710 | RANDOM),
    Cpu::new("neoverse-v1 neoverse-512tvb", M2 & !FLOAT_TO_INT_RANGE | SM4 | SVE | RANDOM),
    Cpu::new("cortex-r82 cortex-r82ae", V8_3 | DOT_PRODUCT | FP16_FML),
    Cpu::new("grace gb10", A710 | M2 | SM4),
    Cpu::new("olympus ampere1c", A710 | M2 | SM4 | RANDOM),
    Cpu::new("ampere1", AMPERE),
    Cpu::new("ampere1a ampere1b", AMPERE | SM4 | MEMORY_TAGS),
    Cpu::new("oryon-1", M2 | SM4 | RANDOM),
    Cpu::new("fujitsu-monaka", M2 | SM4 | SVE2 | RANDOM),
    Cpu::new("a64fx", V8_1 | CRYPTO | COMPLEX | SVE),
    Cpu::new("exynos-m4 exynos-m5", A76 & !RCPC),
    Cpu::new("saphira", V8_4 | CRYPTO),
    Cpu::new("thunderx2t99", V8_1 | CRYPTO),
    Cpu::new("thunderx3t110", V8_3 | CRYPTO),
    Cpu::new("tsv110", A76 & !RCPC | FP16_FML | COMPLEX | JAVASCRIPT),
];

const fn reserved(name: &'static str, position: u32) -> Feature {
    Feature::new(name, FIRST_RESERVED << position, 0)
}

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
    Feature::new("lse2", LSE2, 0),
    Feature::new("jsconv", JAVASCRIPT, FLOATS),
    Feature::new("fix-cortex-a53-835769", A53_ERRATUM, 0),
    Feature::new("sve", SVE, FULL_FP16),
    Feature::new("sve2", SVE2, SVE),
    Feature::new("mte", MEMORY_TAGS, 0),
    Feature::new("rand", RANDOM, 0),
    reserved("reserve-x9", 0),
    reserved("reserve-x10", 1),
    reserved("reserve-x11", 2),
    reserved("reserve-x12", 3),
    reserved("reserve-x13", 4),
    reserved("reserve-x14", 5),
    reserved("reserve-x15", 6),
    reserved("reserve-x20", 7),
    reserved("reserve-x21", 8),
    reserved("reserve-x22", 9),
    reserved("reserve-x23", 10),
    reserved("reserve-x24", 11),
    reserved("reserve-x25", 12),
    reserved("reserve-x26", 13),
    reserved("reserve-x27", 14),
    reserved("reserve-x28", 15),
    Feature::unused("reserve-* call-saved-x*", OTHER_CONVENTION),
    Feature::unused("tpidr*", OTHER_THREAD_REGISTER),
    Feature::unused("harden-sls-*", HARDENED),
    Feature::unused("tagged-globals", TAGGED_GLOBALS),
    Feature::unused("execute-only", EXECUTE_ONLY),
    Feature::unused("v8.1a v8.2a", V8_1),
    Feature::unused("v8.3a", V8_3),
    Feature::unused("v8.4a", V8_4),
    Feature::unused("v8.5a v9a", V8_5),
    Feature::unused("v8.*a v9.*a", V8_6),
    Feature::unused("v8r", CRC | LSE | RCPC | POINTER_AUTH),
    Feature::unused("all", A710 | M2 | SM4 | RANDOM),
    Feature::unused("crypto", CRYPTO),
    Feature::unused("lse128", LSE),
    Feature::unused("rcpc-immo rcpc3", RCPC),
    Feature::unused("sve2*", SVE2),
    Feature::unused("f32mm f64mm", SVE),
    Feature::unused("sme*", BF16 | FULL_FP16),
    // No instruction of these is chosen.
    Feature::unused(
        "v8a CONTEXTIDREL2 altnzcv am amvs brbe bti btie ccdp ccidx ccpp chk clrbhb cmh cmpbr cpa cssc d128 dit ecv \
         el2vmsa el3 ete f16* f8f* faminmax fgt flagm fmv fp8* fpac fprcvt gcie gcs hbc hcx ite lor ls64 \
         lscp lsfe lsui lut mec mops* mpam* mtetc nmi nv occmo pan pan-rwv pauth-lr pcdphint perfmon poe2 pops predres \
         prfm-slc-target ras rasv2 rme sb sel2 soft-float spe spe-eef specres* ssbs ssve-* sve-* tev the tlb* \
         tracev8.4 trbe uaops vh wfxt xs",
        0,
    ),
    // These only choose between equivalent instructions.
    Feature::unused(
        "a3* a5* a6* a7* ampere1* apple-* c1-* carmel cortex-* exynos* falkor fujitsu-monaka kryo neoverse* olympus \
         oryon-1 saphira thunderx* tsv110 addr-lsl-* aggressive-* alternate-* alu-lsl-fast ascend-* avoid-* balance-* \
         disable-* enable-* force-* fuse-* *-fusion *-aligned-only max-interleave-* no-* predictable-* slow-* \
         store-pair-suppress use-* zcm* zcz*",
        0,
    ),
];
