//! ELF, the format of Linux and of bare metal.

mod sections;

use passlens_ir::{Const, GlobalId, GlobalKind, IndexSet, Linkage, Visibility};
use sections::Header;

use super::format::{Contents, Format, Moment, Routine};
use super::writer::quoted_if_needed;
use super::{Section, Writer, Written, functions_to_compile};

pub(super) struct Elf;

impl Format for Elf {
    fn name_prefix(&self, out: &Writer, id: GlobalId) -> &'static str {
        if out.module[id].linkage == Linkage::Private { ".L" } else { "" }
    }

    fn rests_on_others(&self, out: &Writer, function: GlobalId) -> bool {
        // A named section's flags suit all that is in it.
        out.named_section(&out.module[function]).is_some()
    }

    fn module_footer(&self, out: &mut Writer) {
        if out.syntax.has_dwarf_unwinding {
            let personalities = functions_to_compile(out.module).filter_map(|id| out.personality(id));
            personalities.collect::<IndexSet<_>>().into_iter().for_each(|routine| personality_pointer(out, routine));
        }
        if out.syntax.has_stack_note {
            sections::enter(out, b".note.GNU-stack", "", "progbits", None);
        }
    }

    fn section_of(&self, out: &mut Writer, id: GlobalId) {
        sections::enter_own(out, id);
    }

    fn section_beside(&self, out: &mut Writer, section: Section, owner: Option<GlobalId>) {
        sections::enter_beside(out, section, owner);
    }

    fn constant_section(&self, out: &mut Writer, size: u64, align: u64) {
        if matches!(size, 4 | 8 | 16 | 32) && align <= size {
            sections::enter_mergeable(out, &format!("cst{size}"), "aM", size);
        } else {
            sections::enter_beside(out, Section::ReadOnly, None);
        }
    }

    fn debug_section(&self, out: &mut Writer, name: &str) {
        sections::enter(out, format!(".debug_{name}").as_bytes(), "", "progbits", None);
    }

    fn debug_offset(&self, out: &mut Writer, label: &str) {
        out.integer(4, &label);
    }

    fn begin_function(&self, out: &mut Writer, id: GlobalId) -> Written {
        sections::enter_own(out, id);
        declare(out, id, "function");
        Ok(())
    }

    fn end_function(&self, out: &mut Writer, id: GlobalId, end: &str) {
        let name = out.name(id);
        writeln!(out, "\t.size {name}, {end}-{name}");
    }

    fn undefined(&self, out: &mut Writer, id: GlobalId) {
        if out.module[id].linkage == Linkage::ExternWeak {
            out.symbol_directive(".weak", id);
        }
        visibility(out, id);
    }

    fn variable(&self, out: &mut Writer, id: GlobalId, contents: Contents) -> Written {
        let name = out.name(id);
        let Contents { size, align, .. } = contents;
        if out.is_common(id) {
            visibility(out, id);
            out.mark_global(id);
            writeln!(out, "\t.comm {name},{},{}", size.max(1), align.bytes());
            return Ok(());
        }
        sections::enter_own(out, id);
        declare(out, id, "object");
        out.labelled_contents(id, &name, contents)?;
        writeln!(out, "\t.size {name}, {size}");
        Ok(())
    }

    fn alias(&self, out: &mut Writer, id: GlobalId, target: Const) -> Written {
        let global = &out.module[id];
        let kind = match global.kind {
            GlobalKind::IFunc(_) => "gnu_indirect_function",
            _ if out.module.ctx.signature(global.value_type).is_some() => "function",
            _ => "object",
        };
        declare(out, id, kind);
        out.set_alias(id, target)?;
        if kind == "object" && out.module.layout.has_fixed_size(global.value_type) {
            let (name, size) = (out.name(id), out.module.layout.alloc_size(global.value_type));
            writeln!(out, "\t.size {name}, {size}");
        }
        Ok(())
    }

    fn routines(&self, out: &mut Writer, moment: Moment, routines: Vec<Routine>) -> Written {
        let Header(base, flags, kind) =
            if moment == Moment::Start { sections::CONSTRUCTORS } else { sections::DESTRUCTORS };
        routines.into_iter().try_for_each(|Routine { priority, address, key }| {
            let name =
                if priority == Routine::DEFAULT_PRIORITY { base.into() } else { format!("{base}.{priority:05}") };
            sections::enter(out, name.as_bytes(), flags, kind, key.and_then(|key| out.module[key].comdat));
            out.aligned_pointer(address)
        })
    }
}

/// Writes the binding and visibility of a symbol that is defined here, and its type.
fn declare(out: &mut Writer, id: GlobalId, kind: &str) {
    out.globl_or_weak(id);
    visibility(out, id);
    let (name, prefix) = (out.name(id), out.syntax.type_prefix);
    writeln!(out, "\t.type {name},{prefix}{kind}");
}

fn visibility(out: &mut Writer, id: GlobalId) {
    let visibility = out.module[id].visibility;
    if visibility != Visibility::Default {
        out.symbol_directive(&format!(".{}", visibility.name()), id);
    }
}

/// Writes the pointer through which unwind tables reach a personality routine; all objects share one.
fn personality_pointer(out: &mut Writer, routine: GlobalId) {
    let raw = out.personality_pointer_name(routine);
    let name = quoted_if_needed(&raw);
    let group = out.module.ctx.symbol(&raw);
    sections::enter(out, &[b".data.", &raw[..]].concat(), "aw", "progbits", Some(group));
    writeln!(out, "\t.weak {name}\n\t.hidden {name}");
    out.pointer_to(routine, &name);
}
