//! What a COFF file gives the linker beside its own globals.

use passlens_ir::{Attr, DllStorage, GlobalId, IdSet, Module, Visibility};

use super::sections;
use crate::emit::writer::quoted_if_needed;
use crate::emit::{REFERENCE_POINTER, Writer, functions_to_compile};
use crate::{Secret, System};

/// Writes the pointers through which code reaches what may be null or in a DLL. All files share one for each symbol.
pub(super) fn reference_pointers(out: &mut Writer) {
    let (module, system) = (out.module, out.system());
    let mut named = IdSet::default();
    functions_to_compile(module).for_each(|id| module.visit_references(id, &mut |global| _ = named.insert(global)));
    let needs_one = |&id: &GlobalId| !system.is_near(&module[id]) && module[id].dll_storage.is_none();
    let mut names: Vec<_> = named.iter().filter(needs_one).map(|id| out.raw_name(id)).collect();
    let secret = Secret::USUAL_SYMBOL.as_bytes().to_vec();
    if system == System::MinGw && has_protectors(module) && !names.contains(&secret) {
        names.push(secret);
    }
    for name in names {
        let pointer = [REFERENCE_POINTER.as_bytes(), &name].concat();
        sections::enter(out, &[b".rdata$", &pointer[..]].concat(), "dr", Some(("discard", &pointer)));
        let label = quoted_if_needed(&pointer);
        writeln!(out, "\t.globl {label}\n\t.p2align 3\n{label}:");
        out.integer(8, &quoted_if_needed(&name));
    }
}

fn has_protectors(module: &Module) -> bool {
    let kinds = [Attr::Ssp, Attr::SspStrong, Attr::SspReq];
    functions_to_compile(module).any(|id| kinds.iter().any(|&kind| module.function(id).attrs.function.has(kind)))
}

/// Writes `.drectve`, which the linker reads as more of its command line.
pub(super) fn linker_directives(out: &mut Writer) {
    let mut options: Vec<Vec<u8>> = out.linker_options().into_iter().flatten().map(Vec::from).collect();
    options.extend(out.module.global_ids().flat_map(|id| options_for(out, id)));
    if !options.is_empty() {
        sections::enter(out, b".drectve", "yni", None);
    }
    options.iter().for_each(|option| out.quoted(".ascii", &[b" ", &option[..]].concat()));
}

fn options_for(out: &Writer, id: GlobalId) -> Vec<Vec<u8>> {
    let global = &out.module[id];
    let is_gnu = out.system() == System::MinGw;
    let option = |start: &str, end: &str| {
        let name = out.raw_name(id);
        let is_plain = name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_@#".contains(byte));
        let quote: &[u8] = if is_plain { b"" } else { b"\"" };
        [start.as_bytes(), quote, &name, quote, end.as_bytes()].concat()
    };
    let mut options = Vec::new();
    if !global.is_declaration() && global.dll_storage == Some(DllStorage::Export) {
        let (start, data) = if is_gnu { ("-export:", ",data") } else { ("/EXPORT:", ",DATA") };
        options.push(option(start, if out.module.ctx.signature(global.value_type).is_some() { "" } else { data }));
    }
    // GNU's linker exports everything from a DLL that exports nothing by name.
    if is_gnu && !global.is_declaration() && global.visibility == Visibility::Hidden {
        options.push(option("-exclude-symbols:", ""));
    }
    if out.system() == System::Msvc && global.is_retained && !global.linkage.is_local() {
        options.push(option("/INCLUDE:", ""));
    }
    options
}

/// Microsoft's C library sets up floating point only in a program that names `_fltused`.
pub(super) fn floats_used(out: &mut Writer) {
    let module = out.module;
    let is_float = |ty| module.ctx.float_kind(ty).is_some();
    let has_floats = |id| {
        let body = module.body(id);
        let mut insts = body.all_insts().map(|inst| &body[inst]);
        insts.any(|inst| is_float(inst.ty) || inst.operands().iter().any(|&operand| is_float(body.type_of(operand))))
    };
    if out.system() == System::Msvc && functions_to_compile(module).any(has_floats) {
        out.push("\t.globl _fltused\n");
    }
}
