//! What a triple's operating system means for code: the kind of object file, and what its libraries have.

use passlens_ir::{Global, Linkage};

/// The kind of object file that assembly is written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectFormat {
    Elf,
    MachO,
    Coff,
}

impl ObjectFormat {
    pub fn of_triple(triple: &str) -> Self {
        System::of_triple(triple).format()
    }
}

/// Systems that differ in their linkers and libraries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    /// Linux, or bare metal.
    Elf,
    Apple,
    /// Windows with Microsoft's tools and C library.
    Msvc,
    /// Windows with GNU's tools.
    MinGw,
    Uefi,
}

impl System {
    pub fn of_triple(triple: &str) -> Self {
        if triple.ends_with("elf") { Self::Elf } else { Self::named_in(triple) }
    }

    /// Whatever format the triple goes on to ask for.
    pub fn named_in(triple: &str) -> Self {
        let has =
            |words: &[&str]| triple.split('-').skip(1).any(|part| words.iter().any(|word| part.starts_with(word)));
        match () {
            _ if has(&["mingw"]) || has(&["windows"]) && has(&["gnu"]) => Self::MinGw,
            _ if has(&["windows", "win32"]) => Self::Msvc,
            _ if has(&["uefi"]) => Self::Uefi,
            _ if has(&["apple", "darwin", "macos", "ios", "macho"]) => Self::Apple,
            _ => Self::Elf,
        }
    }

    pub fn format(self) -> ObjectFormat {
        match self {
            Self::Elf => ObjectFormat::Elf,
            Self::Apple => ObjectFormat::MachO,
            Self::Msvc | Self::MinGw | Self::Uefi => ObjectFormat::Coff,
        }
    }

    /// Whether the linker knows how far `global` is from the code. If not, its address is read from a pointer.
    pub fn is_near(self, global: &Global) -> bool {
        let is_elsewhere = global.is_declaration() || global.linkage == Linkage::AvailableExternally;
        match self {
            _ if global.linkage == Linkage::ExternWeak => false,
            _ if global.is_dso_local() => true,
            Self::Elf => false,
            // Only a weak definition can give way to another library's.
            Self::Apple => !is_elsewhere && global.linkage == Linkage::External,
            _ if global.dll_storage == Some(passlens_ir::DllStorage::Import) => false,
            // GNU's linker imports a variable from a DLL unasked.
            Self::MinGw => !is_elsewhere || global.variable().is_none() || global.thread_local.is_some(),
            Self::Msvc | Self::Uefi => true,
        }
    }

    /// The name here of the routine that libgcc or GNU's C library calls `name`, if there is one.
    pub fn routine(self, name: &str) -> Option<String> {
        let is_for_long_double = name.ends_with('l') && name != "ceil";
        let is_missing = match self {
            Self::Elf => false,
            _ if name.starts_with("roundeven") || name.ends_with("f128") => true,
            Self::Apple if matches!(name, "exp10" | "exp10f") => return Some(format!("__{name}")),
            _ if name.starts_with("exp10") => true,
            // Microsoft's headers define the last two.
            Self::Msvc => is_for_long_double || name.starts_with("__powi") || matches!(name, "ldexpf" | "frexpf"),
            _ => false,
        };
        (!is_missing).then(|| name.into())
    }
}
