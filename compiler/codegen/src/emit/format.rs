//! What differs between the kinds of object file. Shared code decides what is written, and a format says how.

use passlens_ir::{Align, Const, GlobalId};

use super::coff::Coff;
use super::elf::Elf;
use super::mach_o::MachO;
use super::{Section, Writer, Written};
use crate::ObjectFormat;

/// What a variable holds.
#[derive(Clone, Copy)]
pub(super) struct Contents {
    pub init: Const,
    pub size: u64,
    pub align: Align,
}

/// An entry of `llvm.global_ctors` or `llvm.global_dtors`.
pub(super) struct Routine {
    pub priority: u64,
    pub address: Const,
    /// What the entry must be dropped with.
    pub key: Option<GlobalId>,
}

impl Routine {
    pub const DEFAULT_PRIORITY: u64 = 65535;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Moment {
    Start,
    Exit,
}

pub(super) trait Format {
    /// What goes before a global's name in the object file.
    fn name_prefix(&self, out: &Writer, id: GlobalId) -> &'static str;

    /// A global's name, with whatever goes after it.
    fn decorated(&self, _out: &Writer, _id: GlobalId, name: Vec<u8>) -> Vec<u8> {
        name
    }

    /// Whether the directives around a function's code rest on other globals.
    fn rests_on_others(&self, out: &Writer, function: GlobalId) -> bool;

    fn module_header(&self, _out: &mut Writer) {}
    fn module_footer(&self, out: &mut Writer);

    /// Switches to the section of `id` itself.
    fn section_of(&self, out: &mut Writer, id: GlobalId);
    /// Switches to `section`, or to a copy that the linker keeps or drops with `owner`.
    fn section_beside(&self, out: &mut Writer, section: Section, owner: Option<GlobalId>);
    /// Switches to the section for an entry of a constant pool.
    fn constant_section(&self, out: &mut Writer, size: u64, align: u64);
    /// Switches to DWARF's section `.debug_NAME`.
    fn debug_section(&self, out: &mut Writer, name: &str);
    /// Writes where `label` is within its section of DWARF, at whose start it stands in this file.
    fn debug_offset(&self, out: &mut Writer, label: &str);

    /// Enters the function's section, and declares its symbol.
    fn begin_function(&self, out: &mut Writer, id: GlobalId) -> Written;
    /// Writes the data that lies just before the function's entry.
    fn function_prefix(&self, out: &mut Writer, _id: GlobalId, data: Const) -> Written {
        out.constant(data, 0)
    }
    /// What follows `end`, the label after the function's last instruction.
    fn end_function(&self, _out: &mut Writer, _id: GlobalId, _end: &str) {}
    /// Writes a jump table of `function` by `write`, in the right place.
    fn jump_table(&self, out: &mut Writer, function: GlobalId, _entry_bytes: u64, write: &dyn Fn(&mut Writer)) {
        self.section_beside(out, Section::ReadOnly, Some(function));
        out.align(2);
        write(out);
    }

    /// Declares a global that another file defines.
    fn undefined(&self, out: &mut Writer, id: GlobalId);
    fn variable(&self, out: &mut Writer, id: GlobalId, contents: Contents) -> Written;
    /// Defines an alias, or an ifunc whose resolver is `target`.
    fn alias(&self, out: &mut Writer, id: GlobalId, target: Const) -> Written;
    fn routines(&self, out: &mut Writer, moment: Moment, routines: Vec<Routine>) -> Written;

    /// The difference of two addresses, if it has a relocation of its own.
    fn difference(&self, _out: &Writer, _address: Const, _base: Const) -> Option<Result<String, String>> {
        None
    }
}

pub(super) fn of(format: ObjectFormat) -> &'static dyn Format {
    match format {
        ObjectFormat::Elf => &Elf,
        ObjectFormat::MachO => &MachO,
        ObjectFormat::Coff => &Coff,
    }
}
