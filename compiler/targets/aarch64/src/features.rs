//! What the code generator asks about the machine, worked out from its features and its triple.

use passlens_codegen::settings::FeatureSet;
use passlens_codegen::{Chosen, ObjectFormat};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Features {
    pub set: FeatureSet,
    /// Mach-O, with Apple's variant of the calling convention.
    pub is_apple: bool,
    pub is_bare_metal: bool,
}

impl Features {
    pub fn new(chosen: &Chosen) -> Self {
        Self {
            set: chosen.features,
            is_apple: ObjectFormat::of_triple(&chosen.triple) == ObjectFormat::MachO,
            is_bare_metal: chosen.triple.contains("-none") && !chosen.triple.contains("linux"),
        }
    }

    pub fn has(self, features: FeatureSet) -> bool {
        self.set & features == features
    }

    pub fn triple(self) -> &'static str {
        match () {
            _ if self.is_apple => "arm64-apple-macosx",
            _ if self.is_bare_metal => "aarch64-unknown-none-elf",
            _ => "aarch64-unknown-linux-gnu",
        }
    }
}
