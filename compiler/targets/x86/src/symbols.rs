//! How code reaches a symbol on each system: at a known distance, through a stub, or by reading a pointer.

use passlens_codegen::emit::{IMPORT_POINTER, REFERENCE_POINTER};
use passlens_codegen::mir::{Address, SymbolKind, SymbolRef};
use passlens_codegen::{ObjectFormat, System};
use passlens_ir::{Attr, DllStorage, Module};

use crate::X86;

/// Whether the linker knows how far away `symbol` is.
pub(crate) fn is_near(system: System, module: &Module, symbol: &SymbolRef) -> bool {
    match symbol.kind {
        SymbolKind::Global(global) => system.is_near(&module[global]),
        SymbolKind::External(_) => system.format() == ObjectFormat::Coff,
        _ => true,
    }
}

/// Where the address of a symbol that is not near can be read.
pub(crate) fn pointer_to(system: System, module: &Module, symbol: SymbolRef) -> Address {
    let relocation = match symbol.kind {
        _ if system.format() != ObjectFormat::Coff => "@GOTPCREL",
        SymbolKind::Global(global) if module[global].dll_storage == Some(DllStorage::Import) => IMPORT_POINTER,
        _ => REFERENCE_POINTER,
    };
    Address::pc_relative(symbol.with_relocation(relocation))
}

/// The operand of a call that may need a stub. Only ELF's linkers want to be told.
pub(crate) fn through_stub(system: System, callee: SymbolRef) -> SymbolRef {
    if system == System::Elf { callee.with_relocation("@PLT") } else { callee }
}

impl X86 {
    /// Whether a call of what is not near reads the callee's address, and does not go through a stub.
    pub(crate) fn is_bound_at_load(&self, module: &Module, callee: &SymbolRef) -> bool {
        match callee.kind {
            _ if callee.offset != 0 => false,
            _ if self.system.format() == ObjectFormat::Coff => true,
            SymbolKind::Global(id) => module[id].function().is_some_and(|it| it.attrs.function.has(Attr::NonLazyBind)),
            _ => module.has_flag("RtLibUseGOT"),
        }
    }
}
