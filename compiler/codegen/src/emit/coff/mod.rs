//! COFF, the format of Windows and UEFI.

mod notes;
mod sections;

use passlens_ir::{Attr, CallConv, Const, ConstData, GlobalId, GlobalKind, Linkage, Type};

use super::format::{Contents, Format, Moment, Routine};
use super::{Section, Writer, Written};
use crate::System;

/// Storage classes.
const EXTERNAL: u8 = 2;
const STATIC: u8 = 3;
/// Types of symbol.
const UNTYPED: u8 = 0;
const FUNCTION: u8 = 32;

const LARGEST_ALIGN: u64 = 8192;
/// Microsoft's linker aligns a common symbol by its size, up to this.
const LARGEST_COMMON_ALIGN: u64 = 32;

pub const X86_VECTORCALL: CallConv = CallConv(80);

pub(super) struct Coff;

impl Format for Coff {
    fn name_prefix(&self, out: &Writer, id: GlobalId) -> &'static str {
        if out.module[id].linkage == Linkage::Private { ".L" } else { "" }
    }

    /// The name of a `__vectorcall` function ends in the size of its arguments, unless C++ has mangled it.
    fn decorated(&self, out: &Writer, id: GlobalId, mut name: Vec<u8>) -> Vec<u8> {
        let module = out.module;
        let function = module[id].function().filter(|it| it.conv == X86_VECTORCALL && !name.starts_with(b"?"));
        if let Some((function, ty)) = function.zip(module.ctx.signature(module[id].value_type)) {
            let size = |(index, &ty): (usize, &Type)| {
                let attrs = function.attrs.param(index);
                let ty = attrs.ty(Attr::ByVal).unwrap_or(ty);
                let counts = !attrs.has(Attr::SRet) && module.layout.has_fixed_size(ty);
                if counts { module.layout.alloc_size(ty).next_multiple_of(8) } else { 0 }
            };
            name.extend(format!("@@{}", ty.params.iter().enumerate().map(size).sum::<u64>()).bytes());
        }
        name
    }

    fn rests_on_others(&self, out: &Writer, function: GlobalId) -> bool {
        let global = &out.module[function];
        let has_other_key = |comdat| out.module.find(out.module.ctx.bytes(comdat)) != Some(function);
        out.named_section(global).is_some() || global.comdat.is_some_and(has_other_key)
    }

    /// The bits of `@feat.00` would promise guards of control flow, and the code has none.
    fn module_header(&self, out: &mut Writer) {
        describe(out, "@feat.00", STATIC, UNTYPED);
        out.push("\t.globl @feat.00\n\t.set @feat.00, 0\n");
    }

    fn module_footer(&self, out: &mut Writer) {
        notes::reference_pointers(out);
        notes::linker_directives(out);
        notes::floats_used(out);
    }

    fn section_of(&self, out: &mut Writer, id: GlobalId) {
        sections::enter_own(out, id);
    }

    fn section_beside(&self, out: &mut Writer, section: Section, owner: Option<GlobalId>) {
        sections::enter_beside(out, section, owner);
    }

    fn constant_section(&self, out: &mut Writer, _: u64, _: u64) {
        sections::enter_beside(out, Section::ReadOnly, None);
    }

    fn debug_section(&self, out: &mut Writer, name: &str) {
        sections::enter(out, format!(".debug_{name}").as_bytes(), "dr", None);
    }

    fn debug_offset(&self, out: &mut Writer, label: &str) {
        writeln!(out, "\t.secrel32 {label}");
    }

    fn begin_function(&self, out: &mut Writer, id: GlobalId) -> Written {
        check_alignment(out.module[id].align.map_or(1, |align| align.bytes()), LARGEST_ALIGN)?;
        sections::enter_own(out, id);
        declare(out, id);
        Ok(())
    }

    fn undefined(&self, out: &mut Writer, id: GlobalId) {
        if out.module[id].linkage == Linkage::ExternWeak {
            out.symbol_directive(".weak", id);
        }
    }

    fn variable(&self, out: &mut Writer, id: GlobalId, contents: Contents) -> Written {
        let name = out.name(id);
        let Contents { size, align, .. } = contents;
        let is_limited = out.is_common(id) && out.system() != System::MinGw;
        check_alignment(align.bytes(), if is_limited { LARGEST_COMMON_ALIGN } else { LARGEST_ALIGN })?;
        if out.is_common(id) {
            out.mark_global(id);
            writeln!(out, "\t.comm {name},{},{}", size.max(1), align.log2());
            return Ok(());
        }
        sections::enter_own(out, id);
        declare(out, id);
        out.labelled_contents(id, &name, contents)
    }

    fn alias(&self, out: &mut Writer, id: GlobalId, target: Const) -> Written {
        if matches!(out.module[id].kind, GlobalKind::IFunc(_)) {
            return Err("COFF has no `ifunc`".into());
        }
        declare(out, id);
        out.set_alias(id, target)
    }

    fn routines(&self, out: &mut Writer, moment: Moment, mut routines: Vec<Routine>) -> Written {
        if out.system() != System::Msvc {
            routines.reverse();
        }
        routines.iter().try_for_each(|routine| {
            sections::enter_for_routine(out, moment, routine);
            out.aligned_pointer(routine.address)
        })
    }

    /// Microsoft's tables of types hold distances from the start of the program.
    fn difference(&self, out: &Writer, address: Const, base: Const) -> Option<Result<String, String>> {
        let is_image = out.module.name_of(innermost_global(out, base)?) == "__ImageBase";
        let name = out.name(innermost_global(out, address).filter(|_| is_image)?);
        Some(out.expression(address).map(|sum| sum.replacen(&name, &format!("{name}@IMGREL"), 1)))
    }
}

/// The global under any casts and offsets.
fn innermost_global(out: &Writer, mut constant: Const) -> Option<GlobalId> {
    while let ConstData::Expr(expr) = out.module.ctx.const_data(constant) {
        constant = expr.operands[0];
    }
    out.module.ctx.as_global(constant)
}

/// The function or variable that the symbol `id` points into.
fn holder(out: &Writer, id: GlobalId) -> GlobalId {
    match out.module[id].kind {
        GlobalKind::Alias(target) => innermost_global(out, target).unwrap_or(id),
        _ => id,
    }
}

fn check_alignment(bytes: u64, largest: u64) -> Written {
    if bytes > largest { Err(format!("COFF cannot align this to more than {largest} bytes")) } else { Ok(()) }
}

fn describe(out: &mut Writer, name: &str, class: u8, kind: u8) {
    writeln!(out, "\t.def {name}; .scl {class}; .type {kind}; .endef");
}

fn declare(out: &mut Writer, id: GlobalId) {
    let global = &out.module[id];
    if out.module.ctx.signature(global.value_type).is_some() && global.linkage != Linkage::Private {
        describe(out, &out.name(id), if global.linkage.is_local() { STATIC } else { EXTERNAL }, FUNCTION);
    }
    // A comdat's section already says how the linker picks one definition.
    let is_in_comdat = out.module[holder(out, id)].comdat.is_some();
    if is_in_comdat && !global.linkage.is_local() { out.symbol_directive(".globl", id) } else { out.globl_or_weak(id) }
}
