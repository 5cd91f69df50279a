//! Mach-O, Apple's format.
//!
//! The linker cuts each section into atoms at its symbols, and moves, merges and drops those one by one. So there are
//! no comdats, no symbol may be empty, and private data is named `l…`, which starts an atom as a label `L…` does not.

mod notes;
mod sections;

use passlens_ir::{Const, GlobalId, GlobalKind, Linkage, Order, UnnamedAddr, Visibility};

use super::format::{Contents, Format, Moment, Routine};
use super::writer::quoted_if_needed;
use super::{Section, Writer, Written};

pub(super) struct MachO;

impl Format for MachO {
    fn name_prefix(&self, out: &Writer, id: GlobalId) -> &'static str {
        let global = &out.module[id];
        match global.linkage {
            Linkage::Private if !out.syntax.relocates_by_symbol && sections::by_contents(out, global).is_some() => "L_",
            Linkage::Private => "l_",
            _ => "_",
        }
    }

    fn rests_on_others(&self, _: &Writer, _: GlobalId) -> bool {
        false
    }

    fn module_header(&self, out: &mut Writer) {
        if let Some(version) = notes::build_version(out.triple) {
            writeln!(out, "\t.build_version {version}");
        }
    }

    fn module_footer(&self, out: &mut Writer) {
        notes::objective_c_image(out);
        notes::linker_options(out);
        out.push("\t.subsections_via_symbols\n");
    }

    fn section_of(&self, out: &mut Writer, id: GlobalId) {
        sections::enter_own(out, id);
    }

    fn section_beside(&self, out: &mut Writer, section: Section, _: Option<GlobalId>) {
        sections::enter(out, sections::usual(section));
        if section == Section::Exceptions {
            // An atom of its own lets the table be dropped with its function.
            let number = out.function_number;
            writeln!(out, "\t.p2align 2\nGCC_except_table{number}:");
        }
    }

    fn constant_section(&self, out: &mut Writer, size: u64, align: u64) {
        sections::enter(out, sections::for_literals(size, align).unwrap_or(sections::usual(Section::ReadOnly)));
    }

    fn debug_section(&self, out: &mut Writer, name: &str) {
        writeln!(out, "\t.section __DWARF,__debug_{name},regular,debug");
    }

    /// The linker leaves DWARF in the object files, so no other file's comes before ours.
    fn debug_offset(&self, out: &mut Writer, _: &str) {
        out.integer(4, &0);
    }

    fn begin_function(&self, out: &mut Writer, id: GlobalId) -> Written {
        sections::check_name(out, id)?;
        sections::enter_own(out, id);
        declare(out, id);
        Ok(())
    }

    fn function_prefix(&self, out: &mut Writer, id: GlobalId, data: Const) -> Written {
        let number = out.function_number;
        writeln!(out, "lprefix{number}:");
        out.constant(data, 0)?;
        out.symbol_directive(".alt_entry", id);
        Ok(())
    }

    /// Within the function's own atom, the distances to its blocks are fixed.
    fn jump_table(&self, out: &mut Writer, function: GlobalId, entry_bytes: u64, write: &dyn Fn(&mut Writer)) {
        sections::enter_own(out, function);
        writeln!(out, "\t.p2align 2\n\t.data_region jt{}", 8 * entry_bytes);
        write(out);
        out.push("\t.end_data_region\n");
    }

    fn undefined(&self, out: &mut Writer, id: GlobalId) {
        if out.module[id].linkage == Linkage::ExternWeak {
            out.symbol_directive(".weak_reference", id);
        }
    }

    fn variable(&self, out: &mut Writer, id: GlobalId, contents: Contents) -> Written {
        let global = &out.module[id];
        let contents = Contents { size: contents.size.max(1), ..contents };
        let (name, size, align) = (out.name(id), contents.size, contents.align.log2());
        sections::check_name(out, id)?;
        if global.thread_local.is_some() {
            return thread_local(out, id, contents);
        }
        let is_zeroed = Section::natural(out, global) == Section::Zeroed && out.named_section(global).is_none();
        if out.is_common(id) {
            attributes(out, id);
            out.mark_global(id);
            writeln!(out, "\t.comm {name},{size},{align}");
        } else if is_zeroed && !is_weak(global.linkage) {
            let section = if global.linkage.is_local() { "__bss" } else { "__common" };
            declare(out, id);
            out.mark_global(id);
            writeln!(out, "\t.zerofill __DATA,{section},{name},{size},{align}");
        } else {
            sections::enter_own(out, id);
            declare(out, id);
            out.labelled_contents(id, &name, contents)?;
        }
        Ok(())
    }

    fn alias(&self, out: &mut Writer, id: GlobalId, target: Const) -> Written {
        if matches!(out.module[id].kind, GlobalKind::IFunc(_)) {
            return Err("passlens has no `ifunc` for Mach-O".into());
        }
        declare(out, id);
        if out.module.ctx.as_global(target).is_none() {
            // It points into its target, which must stay in one piece.
            out.symbol_directive(".alt_entry", id);
        }
        let (name, value) = (out.name(id), out.expression(target)?);
        out.mark_global(id);
        // `.set` would keep the linker from dropping it.
        writeln!(out, "{name} = {value}");
        Ok(())
    }

    /// Priorities order only the routines of one file.
    fn routines(&self, out: &mut Writer, moment: Moment, mut routines: Vec<Routine>) -> Written {
        let kind = if moment == Moment::Start { "init" } else { "term" };
        routines.order_by_key(|routine| routine.priority);
        if !routines.is_empty() {
            writeln!(out, "\t.section __DATA,__mod_{kind}_func,mod_{kind}_funcs");
        }
        routines.into_iter().try_for_each(|routine| out.aligned_pointer(routine.address))
    }
}

fn is_weak(linkage: Linkage) -> bool {
    !linkage.is_local() && !matches!(linkage, Linkage::External | Linkage::Appending)
}

fn declare(out: &mut Writer, id: GlobalId) {
    let global = &out.module[id];
    if !global.linkage.is_local() {
        out.symbol_directive(".globl", id);
    }
    if is_weak(global.linkage) {
        // No other library needs a copy whose address nobody compares and that nobody writes.
        let is_constant = global.variable().is_none_or(|variable| variable.constant);
        let is_anonymous = global.unnamed_addr.is_some_and(|reach| reach == UnnamedAddr::Global || is_constant);
        let may_hide = global.linkage == Linkage::LinkOnceOdr && is_anonymous;
        out.symbol_directive(if may_hide { ".weak_def_can_be_hidden" } else { ".weak_definition" }, id);
    }
    attributes(out, id);
}

fn attributes(out: &mut Writer, id: GlobalId) {
    if out.module[id].visibility == Visibility::Hidden {
        out.symbol_directive(".private_extern", id);
    }
    if out.module[id].is_retained {
        out.symbol_directive(".no_dead_strip", id);
    }
}

/// The symbol names a descriptor: a function that finds the thread's copy, the loader's key, and the first value.
fn thread_local(out: &mut Writer, id: GlobalId, contents: Contents) -> Written {
    let first_value = quoted_if_needed(&[&out.raw_name(id)[..], b"$tlv$init"].concat());
    if Section::natural(out, &out.module[id]) == Section::ThreadZeroed {
        writeln!(out, "\t.tbss {first_value}, {}, {}", contents.size, contents.align.log2());
    } else {
        sections::enter_own(out, id);
        out.labelled_contents(id, &first_value, contents)?;
    }
    sections::enter(out, sections::THREAD_VARIABLES);
    declare(out, id);
    out.align(3);
    out.mark_global(id);
    let name = out.name(id);
    writeln!(out, "{name}:");
    for word in ["__tlv_bootstrap", "0", &first_value] {
        out.integer(8, &word);
    }
    Ok(())
}
