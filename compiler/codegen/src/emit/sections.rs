//! Which section a global goes in, and the directives that declare its symbol.

use passlens_ir::{ComdatKind, ConstData, Global, GlobalId, Linkage, Symbol, Visibility};

use super::Writer;
use super::writer::quoted_if_needed;

/// A section's usual name, its flags and its type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Section(pub &'static str, pub &'static str, pub &'static str);

impl Section {
    pub const TEXT: Self = Self(".text", "ax", "progbits");
    pub const DATA: Self = Self(".data", "aw", "progbits");
    pub const ZEROED: Self = Self(".bss", "aw", "nobits");
    pub const READ_ONLY: Self = Self(".rodata", "a", "progbits");
    /// Read-only once the loader has filled in the addresses.
    pub const RELOCATED: Self = Self(".data.rel.ro", "aw", "progbits");
    pub const THREAD_DATA: Self = Self(".tdata", "awT", "progbits");
    pub const THREAD_ZEROED: Self = Self(".tbss", "awT", "nobits");
    pub const CONSTRUCTORS: Self = Self(".init_array", "aw", "init_array");
    pub const DESTRUCTORS: Self = Self(".fini_array", "aw", "fini_array");
    pub const EXCEPTIONS: Self = Self(".gcc_except_table", "a", "progbits");

    const ATTRIBUTES: [(Self, &str); 4] = [
        (Self::ZEROED, "bss-section"),
        (Self::DATA, "data-section"),
        (Self::READ_ONLY, "rodata-section"),
        (Self::RELOCATED, "relro-section"),
    ];

    /// Assemblers insist on these flags for these names and their `.suffix` forms.
    const WELL_KNOWN: [Self; 11] = [
        Self::TEXT,
        Self::DATA,
        Self::ZEROED,
        Self::READ_ONLY,
        Self::THREAD_DATA,
        Self::THREAD_ZEROED,
        Self::CONSTRUCTORS,
        Self::DESTRUCTORS,
        Self::EXCEPTIONS,
        Self(".preinit_array", "aw", "preinit_array"),
        Self(".note", "a", "note"),
    ];
}

const STRINGS: &str = "str1.1";

enum Placement {
    Usual(Section),
    /// Where the linker keeps one copy of equal strings.
    Strings,
    Own {
        name: Vec<u8>,
        flags: String,
        kind: &'static str,
        is_retained: bool,
    },
}

impl Writer<'_> {
    /// The section that `global` goes in unless it names one.
    pub(super) fn natural_section(&self, global: &Global) -> Section {
        let ctx = &self.module.ctx;
        let Some((variable, init)) = global.variable().and_then(|variable| Some((variable, variable.init?))) else {
            return Section::TEXT;
        };
        let is_zero = ctx.is_zero(init) || ctx.is_undef_or_poison(init);
        let mut has_addresses = false;
        ctx.visit_globals(init, &mut |_| has_addresses = true);
        match (global.thread_local.is_some(), variable.constant) {
            (true, _) if is_zero => Section::THREAD_ZEROED,
            (true, _) => Section::THREAD_DATA,
            (false, true) if has_addresses => Section::RELOCATED,
            (false, true) => Section::READ_ONLY,
            (false, false) if is_zero => Section::ZEROED,
            (false, false) => Section::DATA,
        }
    }

    /// The section that `global` asks for, by its own name for it or by `#pragma clang section`.
    pub(super) fn named_section(&self, global: &Global) -> Option<Vec<u8>> {
        let ctx = &self.module.ctx;
        let by_attribute = || match (global.function(), global.variable()) {
            (Some(function), _) => function.attrs.function.string(ctx, "implicit-section-name"),
            (_, Some(variable)) if !variable.attrs.is_empty() => {
                let natural = self.natural_section(global);
                variable.attrs.string(ctx, Section::ATTRIBUTES.iter().find(|row| row.0 == natural)?.1)
            }
            _ => None,
        };
        let named = global.section.map(|name| ctx.bytes(name)).or_else(by_attribute).filter(|name| !name.is_empty());
        named.map(Vec::from).or_else(|| self.printer.section_of_space(global.address_space).map(String::into_bytes))
    }

    fn placement(&self, id: GlobalId) -> Placement {
        let global = &self.module[id];
        let is_retained = self.module[id].is_retained;
        let (name, flags, kind) = match (self.named_section(global), self.natural_section(global)) {
            (Some(name), _) => {
                let (flags, kind) = self.named_section_flags(&name);
                (name, flags, kind)
            }
            (None, Section(name, flags, kind)) if is_retained || global.comdat.is_some() => {
                ([name.as_bytes(), b".", &self.raw_name(id)].concat(), flags.into(), kind)
            }
            (None, Section::READ_ONLY) if self.is_mergeable_string(global) => return Placement::Strings,
            (None, section) => return Placement::Usual(section),
        };
        Placement::Own { name, flags, kind, is_retained }
    }

    /// The name of the section that `id` is in.
    pub fn section_name(&self, id: GlobalId) -> String {
        match self.placement(id) {
            Placement::Usual(section) => section.0.into(),
            Placement::Strings => format!(".rodata.{STRINGS}"),
            Placement::Own { name, .. } => String::from_utf8_lossy(&name).into_owned(),
        }
    }

    /// Switches to the section of `id` itself.
    pub fn section_of(&mut self, id: GlobalId) {
        let comdat = self.module[id].comdat;
        match self.placement(id) {
            Placement::Usual(section) => self.section_beside(section, None),
            Placement::Strings => self.mergeable_section(STRINGS, "aMS", 1),
            Placement::Own { name, flags, kind, is_retained: false } => {
                self.section_directive(&name, &flags, kind, comdat)
            }
            // Others may have the same name and not the flag.
            Placement::Own { name, flags, kind, is_retained: true } => {
                let directive = self.section_line(&name, &(flags + "R"), kind, comdat);
                writeln!(self, "{directive},unique,{}", id.0 + 1);
            }
        }
    }

    /// Switches to `section`, or if `owner` is in a comdat, to a copy that the linker keeps or drops with it.
    pub fn section_beside(&mut self, section: Section, owner: Option<GlobalId>) {
        let Section(name, flags, kind) = section;
        match owner.filter(|&owner| self.module[owner].comdat.is_some()) {
            Some(owner) => {
                let name = [name.as_bytes(), b".", &self.raw_name(owner)].concat();
                self.section_directive(&name, flags, kind, self.module[owner].comdat);
            }
            None if matches!(name, ".text" | ".data") => writeln!(self, "\t{name}"),
            None => self.section_directive(name.as_bytes(), flags, kind, None),
        }
    }

    /// Switches to a section in which the linker keeps one copy of equal entries.
    pub(super) fn mergeable_section(&mut self, suffix: &str, flags: &str, entry_size: usize) {
        let prefix = self.syntax.type_prefix;
        writeln!(self, "\t.section .rodata.{suffix},\"{flags}\",{prefix}progbits,{entry_size}");
    }

    pub(super) fn section_directive(&mut self, name: &[u8], flags: &str, kind: &str, comdat: Option<Symbol>) {
        let line = self.section_line(name, flags, kind, comdat);
        writeln!(self, "{line}");
    }

    fn section_line(&self, name: &[u8], flags: &str, kind: &str, comdat: Option<Symbol>) -> String {
        let name = quoted_if_needed(name);
        let prefix = self.syntax.type_prefix;
        let Some(comdat) = comdat else { return format!("\t.section {name},\"{flags}\",{prefix}{kind}") };
        let group = quoted_if_needed(self.module.ctx.bytes(comdat));
        let merges = if self.module.comdats.get(&comdat) == Some(&ComdatKind::NoDeduplicate) { "" } else { ",comdat" };
        format!("\t.section {name},\"{flags}G\",{prefix}{kind},{group}{merges}")
    }

    /// A section has one set of flags, which must suit everything in it.
    fn named_section_flags(&self, name: &[u8]) -> (String, &'static str) {
        let is_named = |known: &&Section| {
            name.strip_prefix(known.0.as_bytes()).is_some_and(|rest| matches!(rest, [] | [b'.', ..]))
        };
        if let Some(&Section(_, flags, kind)) = Section::WELL_KNOWN.iter().find(is_named) {
            return (flags.into(), kind);
        }
        let definitions = self.module.globals().map(|(_, global)| global).filter(|global| !global.is_declaration());
        let members: Vec<_> =
            definitions.filter(|global| self.named_section(global).as_deref() == Some(name)).collect();
        let all: String = members.iter().map(|global| self.natural_section(global).1).collect();
        let is_for_zeros = |global: &&Global| {
            global.section.is_none() && global.address_space == 0 && self.natural_section(global) == Section::ZEROED
        };
        let kind = if members.iter().all(is_for_zeros) { "nobits" } else { "progbits" };
        ("awxT".chars().filter(|&flag| all.contains(flag)).collect(), kind)
    }

    fn is_mergeable_string(&self, global: &Global) -> bool {
        let data = global.variable().and_then(|variable| variable.init).map(|init| self.module.ctx.const_data(init));
        matches!(data, Some(ConstData::Bytes(bytes)) if bytes.iter().position(|&byte| byte == 0) == Some(bytes.len() - 1))
            && global.unnamed_addr == Some(passlens_ir::UnnamedAddr::Global)
            && global.linkage.is_local()
            && global.comdat.is_none()
            && global.align.is_some_and(|align| align.bytes() == 1)
    }

    /// Writes the binding and visibility of a symbol that is defined here, and its type: `function` or `object`.
    pub fn declare(&mut self, id: GlobalId, kind: &str) {
        let name = self.name(id);
        match self.module[id].linkage {
            Linkage::Private | Linkage::Internal => {}
            Linkage::External | Linkage::Appending => writeln!(self, "\t.globl {name}"),
            _ => writeln!(self, "\t.weak {name}"),
        }
        self.visibility(id);
        let prefix = self.syntax.type_prefix;
        writeln!(self, "\t.type {name},{prefix}{kind}");
    }

    pub(super) fn visibility(&mut self, id: GlobalId) {
        let visibility = self.module[id].visibility;
        if visibility != Visibility::Default {
            let name = self.name(id);
            writeln!(self, "\t.{} {name}", visibility.name());
        }
    }

    pub fn align(&mut self, log2: u32) {
        if log2 != 0 {
            writeln!(self, "\t.p2align {log2}");
        }
    }
}
