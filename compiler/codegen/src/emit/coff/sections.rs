//! COFF's sections. A comdat is a section with a key symbol, which others can be associated with.

use passlens_ir::{ComdatKind, GlobalId, Linkage};

use super::holder;
use crate::System;
use crate::emit::format::{Moment, Routine};
use crate::emit::writer::quoted_if_needed;
use crate::emit::{Section, Writer};

/// A section's name and flags.
fn usual(section: Section) -> (&'static str, &'static str) {
    match section {
        Section::Text => (".text", "xr"),
        Section::Data => (".data", "dw"),
        Section::Zeroed => (".bss", "bw"),
        Section::ReadOnly | Section::Relocated => (".rdata", "dr"),
        Section::ThreadData | Section::ThreadZeroed => (".tls$", "dw"),
        Section::Exceptions => (".xdata", "dr"),
    }
}

/// The global whose symbol stands for the comdat of `member`: the one of the same name, or else the first that other
/// files can see.
fn key_of(out: &Writer, member: GlobalId) -> Option<GlobalId> {
    let module = out.module;
    let comdat = module[member].comdat?;
    let is_member = |&id: &GlobalId| module[holder(out, id)].comdat == Some(comdat);
    let namesake = module.find(module.ctx.bytes(comdat)).filter(|&id| module[id].linkage != Linkage::Private);
    namesake
        .filter(is_member)
        .or_else(|| module.global_ids().filter(is_member).find(|&id| !module[id].linkage.is_local()))
}

fn selection(kind: ComdatKind) -> &'static str {
    match kind {
        ComdatKind::Any => "discard",
        ComdatKind::ExactMatch => "same_contents",
        ComdatKind::Largest => "largest",
        ComdatKind::NoDeduplicate => "one_only",
        ComdatKind::SameSize => "same_size",
    }
}

/// `comdat` is how the linker selects the section, and by which symbol.
pub(super) fn enter(out: &mut Writer, name: &[u8], flags: &str, comdat: Option<(&str, &[u8])>) {
    let name = quoted_if_needed(name);
    match comdat {
        Some((selection, key)) => writeln!(out, "\t.section {name},\"{flags}\",{selection},{}", quoted_if_needed(key)),
        None if matches!(&*name, ".text" | ".data" | ".bss") => writeln!(out, "\t{name}"),
        None => writeln!(out, "\t.section {name},\"{flags}\""),
    }
}

/// GNU's linker tells comdats apart by the names of their sections.
fn name_in_comdat(out: &Writer, name: &str, key: Option<&[u8]>) -> Vec<u8> {
    match key.filter(|_| out.system() == System::MinGw) {
        Some(key) => [name.as_bytes(), b"$", key].concat(),
        None => name.into(),
    }
}

pub(super) fn enter_own(out: &mut Writer, id: GlobalId) {
    let global = &out.module[id];
    let key = key_of(out, id);
    let kind = global.comdat.and_then(|comdat| out.module.comdats.get(&comdat)).copied().unwrap_or(ComdatKind::Any);
    let selection = if key.is_some_and(|key| holder(out, key) == id) { selection(kind) } else { "associative" };
    let key = key.map(|key| out.raw_name(key));
    let (name, flags) = match out.named_section(global) {
        Some(name) => (name.clone(), flags_of_named(out, &name)),
        None => {
            let (name, flags) = usual(Section::natural(out, global));
            (name_in_comdat(out, name, key.as_deref()), flags)
        }
    };
    enter(out, &name, flags, key.as_deref().map(|key| (selection, key)));
}

fn flags_of_named(out: &Writer, name: &[u8]) -> &'static str {
    let members = out.members_of_section(name);
    let all: String = members.iter().map(|global| usual(Section::natural(out, global)).1).collect();
    match (all.contains('x'), all.contains('w')) {
        (true, true) => "xrw",
        (true, false) => "xr",
        (false, true) => "dw",
        (false, false) => "dr",
    }
}

pub(super) fn enter_beside(out: &mut Writer, section: Section, owner: Option<GlobalId>) {
    let (name, flags) = usual(section);
    let key = owner.and_then(|owner| key_of(out, owner)).map(|key| out.raw_name(key));
    let name = name_in_comdat(out, name, key.as_deref());
    enter(out, &name, flags, key.as_deref().map(|key| ("associative", key)));
}

/// The linker sorts sections by name, and the C library calls what lies between two of its own.
pub(super) fn enter_for_routine(out: &mut Writer, moment: Moment, routine: &Routine) {
    let priority = routine.priority.min(Routine::DEFAULT_PRIORITY);
    let is_default = priority == Routine::DEFAULT_PRIORITY;
    let (name, flags) = if out.system() != System::Msvc {
        let base = if moment == Moment::Start { ".ctors" } else { ".dtors" };
        // These are called from the last to the first.
        (if is_default { base.into() } else { format!("{base}.{:05}", Routine::DEFAULT_PRIORITY - priority) }, "dw")
    } else {
        let (base, usual) = if moment == Moment::Start { (".CRT$XC", 'U') } else { (".CRT$XT", 'X') };
        let name = match priority {
            _ if is_default => format!("{base}{usual}"),
            // What `#pragma init_seg` calls the compiler's and the library's.
            200 => format!("{base}C"),
            400 => format!("{base}L"),
            ..200 => format!("{base}A{priority:05}"),
            201..400 => format!("{base}C{priority:05}"),
            _ => format!("{base}T{priority:05}"),
        };
        (name, "dr")
    };
    let key = routine.key.and_then(|key| key_of(out, key)).map(|key| out.raw_name(key));
    enter(out, name.as_bytes(), flags, key.as_deref().map(|key| ("associative", key)));
}
