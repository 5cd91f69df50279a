//! ELF's sections: their names, flags and groups.

use passlens_ir::{ComdatKind, Global, GlobalId, Symbol};

use crate::emit::writer::quoted_if_needed;
use crate::emit::{Section, Writer};

/// A section's usual name, its flags and its type.
#[derive(Clone, Copy)]
pub(super) struct Header(pub &'static str, pub &'static str, pub &'static str);

pub(super) const CONSTRUCTORS: Header = Header(".init_array", "aw", "init_array");
pub(super) const DESTRUCTORS: Header = Header(".fini_array", "aw", "fini_array");

const fn header(section: Section) -> Header {
    match section {
        Section::Text => Header(".text", "ax", "progbits"),
        Section::Data => Header(".data", "aw", "progbits"),
        Section::Zeroed => Header(".bss", "aw", "nobits"),
        Section::ReadOnly => Header(".rodata", "a", "progbits"),
        Section::Relocated => Header(".data.rel.ro", "aw", "progbits"),
        Section::ThreadData => Header(".tdata", "awT", "progbits"),
        Section::ThreadZeroed => Header(".tbss", "awT", "nobits"),
        Section::Exceptions => Header(".gcc_except_table", "a", "progbits"),
    }
}

/// Assemblers insist on these flags for these names and their `.suffix` forms.
const WELL_KNOWN: [Header; 11] = [
    header(Section::Text),
    header(Section::Data),
    header(Section::Zeroed),
    header(Section::ReadOnly),
    header(Section::ThreadData),
    header(Section::ThreadZeroed),
    header(Section::Exceptions),
    CONSTRUCTORS,
    DESTRUCTORS,
    Header(".preinit_array", "aw", "preinit_array"),
    Header(".note", "a", "note"),
];

const STRINGS: &str = "str1.1";

enum Placement {
    Usual(Section),
    /// Where the linker keeps one copy of equal strings.
    Strings,
    Own {
        name: Vec<u8>,
        flags: String,
        kind: &'static str,
    },
}

fn placement(out: &Writer, id: GlobalId) -> Placement {
    let global = &out.module[id];
    match (out.named_section(global), Section::natural(out, global)) {
        (Some(name), _) => {
            let (flags, kind) = flags_of_named(out, &name);
            Placement::Own { name, flags, kind }
        }
        (None, section) if global.is_retained || global.comdat.is_some() => {
            let Header(name, flags, kind) = header(section);
            Placement::Own { name: [name.as_bytes(), b".", &out.raw_name(id)].concat(), flags: flags.into(), kind }
        }
        (None, Section::ReadOnly) if out.is_mergeable_string(global) => Placement::Strings,
        (None, section) => Placement::Usual(section),
    }
}

fn flags_of_named(out: &Writer, name: &[u8]) -> (String, &'static str) {
    let is_named =
        |known: &&Header| name.strip_prefix(known.0.as_bytes()).is_some_and(|rest| matches!(rest, [] | [b'.', ..]));
    if let Some(&Header(_, flags, kind)) = WELL_KNOWN.iter().find(is_named) {
        return (flags.into(), kind);
    }
    let members = out.members_of_section(name);
    let all: String = members.iter().map(|global| header(Section::natural(out, global)).1).collect();
    let is_for_zeros = |global: &&Global| {
        global.section.is_none() && global.address_space == 0 && Section::natural(out, global) == Section::Zeroed
    };
    let kind = if members.iter().all(is_for_zeros) { "nobits" } else { "progbits" };
    ("awxT".chars().filter(|&flag| all.contains(flag)).collect(), kind)
}

impl Writer<'_> {
    /// The name of the ELF section that `id` is in.
    pub fn section_name(&self, id: GlobalId) -> String {
        match placement(self, id) {
            Placement::Usual(section) => header(section).0.into(),
            Placement::Strings => format!(".rodata.{STRINGS}"),
            Placement::Own { name, .. } => String::from_utf8_lossy(&name).into_owned(),
        }
    }
}

pub(super) fn enter_own(out: &mut Writer, id: GlobalId) {
    let global = &out.module[id];
    match placement(out, id) {
        Placement::Usual(section) => enter_beside(out, section, None),
        Placement::Strings => enter_mergeable(out, STRINGS, "aMS", 1),
        // Others may have the same name and not the flag.
        Placement::Own { name, flags, kind } if global.is_retained => {
            let directive = directive(out, &name, &(flags + "R"), kind, global.comdat);
            writeln!(out, "{directive},unique,{}", id.0 + 1);
        }
        Placement::Own { name, flags, kind } => enter(out, &name, &flags, kind, global.comdat),
    }
}

pub(super) fn enter_beside(out: &mut Writer, section: Section, owner: Option<GlobalId>) {
    let Header(name, flags, kind) = header(section);
    match owner.filter(|&owner| out.module[owner].comdat.is_some()) {
        Some(owner) => {
            let name = [name.as_bytes(), b".", &out.raw_name(owner)].concat();
            enter(out, &name, flags, kind, out.module[owner].comdat);
        }
        None if matches!(section, Section::Text | Section::Data) => writeln!(out, "\t{name}"),
        None => enter(out, name.as_bytes(), flags, kind, None),
    }
}

/// Switches to a section in which the linker keeps one copy of equal entries.
pub(super) fn enter_mergeable(out: &mut Writer, suffix: &str, flags: &str, entry_size: u64) {
    let prefix = out.syntax.type_prefix;
    writeln!(out, "\t.section .rodata.{suffix},\"{flags}\",{prefix}progbits,{entry_size}");
}

pub(super) fn enter(out: &mut Writer, name: &[u8], flags: &str, kind: &str, comdat: Option<Symbol>) {
    let line = directive(out, name, flags, kind, comdat);
    writeln!(out, "{line}");
}

fn directive(out: &Writer, name: &[u8], flags: &str, kind: &str, comdat: Option<Symbol>) -> String {
    let name = quoted_if_needed(name);
    let prefix = out.syntax.type_prefix;
    let Some(comdat) = comdat else { return format!("\t.section {name},\"{flags}\",{prefix}{kind}") };
    let group = quoted_if_needed(out.module.ctx.bytes(comdat));
    let merges = if out.module.comdats.get(&comdat) == Some(&ComdatKind::NoDeduplicate) { "" } else { ",comdat" };
    format!("\t.section {name},\"{flags}G\",{prefix}{kind},{group}{merges}")
}
