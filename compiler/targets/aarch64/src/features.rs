//! What the code generator asks about the machine, worked out from its features and its triple.

use passlens_codegen::mir::Unit;
use passlens_codegen::settings::FeatureSet;
use passlens_codegen::{Chosen, ObjectFormat};

use crate::CATALOGUE;
use crate::catalogue::{FIRST_RESERVED, RESERVABLE, RESERVE_X18};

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

    /// The units of the registers that the system or the user keeps for itself.
    pub fn reserved_units(self) -> impl Iterator<Item = Unit> {
        let chosen = (0..).zip(RESERVABLE).filter(move |(position, _)| self.has(FIRST_RESERVED << position));
        chosen.map(|(_, unit)| unit).chain(self.has(RESERVE_X18).then_some(18))
    }

    /// The triple that was `asked` for, if the code is for that.
    pub fn triple(self, asked: &str) -> &str {
        let (architecture, system) = asked.split_once('-').unwrap_or_default();
        let is_ours = matches!(architecture, "aarch64" | "arm64") && !system.trim_matches('-').is_empty();
        match () {
            _ if is_ours && CATALOGUE.knows_system(asked) => asked,
            _ if self.is_apple => "arm64-apple-macosx",
            _ if self.is_bare_metal => "aarch64-unknown-none-elf",
            _ => "aarch64-unknown-linux-gnu",
        }
    }
}
