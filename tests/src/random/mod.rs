//! Random IR over odd widths, vectors and floats, and random C signatures. A seed always gives the same text.

pub mod bpf;
mod builder;
mod effects;
pub mod functions;
mod idioms;
pub mod nests;
mod operations;
pub mod programs;
pub mod signatures;

pub use effects::{Effect, Effects};

/// What the generated code may use, so that each target takes what it can run.
#[derive(Clone, Copy)]
pub struct Features {
    pub max_bits: u32,
    pub max_lanes: u32,
    /// As IR names them.
    pub floats: &'static [&'static str],
    /// Division and remainder are left out above this width.
    pub max_division_bits: u32,
    /// Operations that may need the C library, such as `frem` and `llvm.fma`.
    pub library: bool,
    /// Values of any type pass through calls.
    pub calls: bool,
    pub allocas: bool,
    pub loops: bool,
    /// Flags, `undef`, poison and operations that may be undefined.
    pub poison: bool,
    /// MVE takes a subnormal `float` to be zero.
    pub subnormals: bool,
    pub effects: Option<Effects>,
    /// Most operations are the patterns that vectorisers make.
    pub idioms: bool,
}

impl Features {
    /// Well-defined code of every kind that is not one target's own.
    pub const PORTABLE: Self = Self {
        max_bits: 1024,
        max_lanes: 33,
        floats: &["float", "double", "float", "double", "half"],
        max_division_bits: 1024,
        library: true,
        calls: true,
        allocas: true,
        loops: true,
        poison: false,
        subnormals: true,
        effects: None,
        idioms: false,
    };
    pub const X86_64: Self = Self {
        floats: &["float", "double", "float", "double", "float", "double", "half", "x86_fp80", "fp128"],
        ..Self::PORTABLE
    };
    pub const INTEGERS: Self = Self {
        max_bits: 256,
        max_lanes: 8,
        floats: &[],
        max_division_bits: 64,
        library: false,
        calls: false,
        ..Self::PORTABLE
    };
    /// For testing the optimiser.
    pub const POISONOUS: Self = Self {
        max_bits: 65,
        max_lanes: 4,
        floats: &["float"],
        library: false,
        calls: false,
        poison: true,
        ..Self::PORTABLE
    };

    /// With smaller types, which leaves more of the time to the effects.
    pub fn with_effects(triple: &str, only: Option<Effect>) -> Self {
        Self { max_bits: 129, max_lanes: 8, effects: Some(Effects::of(triple, only)), ..Self::of(triple) }
    }

    /// All that code for this triple can compute.
    pub fn of(triple: &str) -> Self {
        if triple.starts_with("x86_64") {
            Self::X86_64
        } else {
            Self { subnormals: !triple.contains("v8.1m"), ..Self::PORTABLE }
        }
    }
}

fn is_aarch64(triple: &str) -> bool {
    triple.starts_with("aarch64") || triple.starts_with("arm64")
}

/// Saves an input that has failed, and gives its path.
pub(crate) fn keep(name: &str, text: &str) -> anyhow::Result<String> {
    let folder = passlens_harness::root().join("target/failures");
    std::fs::create_dir_all(&folder)?;
    std::fs::write(folder.join(name), text)?;
    Ok(folder.join(name).display().to_string())
}
