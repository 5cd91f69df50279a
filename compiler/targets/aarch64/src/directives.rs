//! Tells the assembler which instructions it may take, in words that both LLVM's and GNU's know.

use passlens_codegen::settings::FeatureSet;

use crate::catalogue::*;
use crate::features::Features;

/// Each version with the features that call for it, and those that it has. Some have no name as an extension.
const VERSIONS: [(&str, FeatureSet, FeatureSet); 6] = [
    ("8.6", V8_6, V8_6),
    ("8.5", FLOAT_TO_INT_RANGE, V8_5),
    ("8.4", V8_4, V8_4),
    ("8.3", COMPLEX, V8_3),
    ("8.3", JAVASCRIPT, V8_3),
    ("8.2", V8_1, V8_1),
];

#[rustfmt::skip]
const EXTENSIONS: [(&str, FeatureSet); 18] = [
    ("crc", CRC), ("lse", LSE), ("rdma", RDM), ("fp16", FULL_FP16), ("dotprod", DOT_PRODUCT), ("rcpc", RCPC),
    ("pauth", POINTER_AUTH), ("aes", AES), ("sha2", SHA2), ("sha3", SHA3), ("sm4", SM4), ("fp16fml", FP16_FML),
    ("bf16", BF16), ("i8mm", I8MM), ("sve", SVE), ("sve2", SVE2), ("memtag", MEMORY_TAGS), ("rng", RANDOM),
];

/// GNU's assembler takes these only as extensions of 8.2.
const NOT_BEFORE_8_2: FeatureSet = DOT_PRODUCT | I8MM | SHA3 | SM4 | FP16_FML;

/// What an assembler takes unasked.
pub const PLAIN: &str = "\t.arch armv8-a\n";

pub fn architecture(features: Features) -> String {
    let oldest = if features.set & NOT_BEFORE_8_2 == 0 { "8" } else { "8.2" };
    let (version, _, included) = VERSIONS.into_iter().find(|row| features.has(row.1)).unwrap_or((oldest, 0, 0));
    let mut line = format!("\t.arch armv{version}-a");
    for (name, _) in EXTENSIONS.into_iter().filter(|&(_, own)| features.has(own) && included & own == 0) {
        line.push('+');
        line.push_str(name);
    }
    line + "\n"
}
