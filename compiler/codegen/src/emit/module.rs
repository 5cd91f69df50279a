//! What a module's assembly has besides its functions: variables, aliases, constructors and weak references.

use passlens_ir::listing::Entity;
use passlens_ir::{Const, Diagnostic, GlobalId, GlobalKind, IndexSet, Linkage, Listing, Module};

use super::sections::Section;
use super::{Writer, Written};
use crate::pipeline::Options;
use crate::target::Target;

/// The functions that get code, in the order of the input.
pub fn functions_to_compile(module: &Module) -> impl Iterator<Item = GlobalId> {
    module.definitions().filter(|&id| gets_code(module, id))
}

pub fn gets_code(module: &Module, function: GlobalId) -> bool {
    module[function].body().is_some() && module[function].linkage != Linkage::AvailableExternally
}

pub fn module_header(module: &Module, target: &dyn Target, options: &Options) -> Listing {
    let mut out = Writer::new(module, target, options);
    out.printer.module_header(&mut out);
    for &line in &module.module_asm {
        writeln!(out, "{}", module.ctx.text(line));
    }
    if let Some(directive) = out.printer.dialect_directive(true).filter(|_| out.other_dialect) {
        writeln!(out, "\t{directive}");
    }
    out.listing
}

pub fn module_footer(module: &Module, target: &dyn Target, options: &Options) -> Result<Listing, Diagnostic> {
    let mut out = Writer::new(module, target, options);
    for (id, global) in module.globals() {
        out.global(id).map_err(|cause| {
            Diagnostic::error(format!("cannot emit `@{}`: {cause}", module.name_of(id)))
                .at_origin(&module.ctx, global.origin)
        })?;
    }
    if out.syntax.has_dwarf_unwinding {
        let personalities = functions_to_compile(module).filter_map(|id| out.personality(id));
        personalities.collect::<IndexSet<_>>().into_iter().for_each(|routine| out.personality_pointer(routine));
    }
    out.printer.module_footer(&mut out).map_err(Diagnostic::error)?;
    if out.syntax.has_stack_note {
        out.section_directive(b".note.GNU-stack", "", "progbits", None);
    }
    Ok(out.listing)
}

impl Writer<'_> {
    fn global(&mut self, id: GlobalId) -> Written {
        let global = &self.module[id];
        if global.is_declaration() || global.linkage == Linkage::AvailableExternally {
            if global.linkage == Linkage::ExternWeak {
                let name = self.name(id);
                writeln!(self, "\t.weak {name}");
            }
            if !self.module.name_of(id).starts_with("llvm.") {
                self.visibility(id);
            }
            if global.variable().is_some() {
                self.printer.special_variable(self, id);
            }
            return Ok(());
        }
        let is_metadata = global.section.is_some_and(|name| self.module.ctx.bytes(name) == b"llvm.metadata");
        match (&global.kind, &*self.module.name_of(id)) {
            (GlobalKind::Function(_), _) | (_, "llvm.used" | "llvm.compiler.used") => Ok(()),
            _ if is_metadata => Ok(()),
            (GlobalKind::Variable(variable), "llvm.global_ctors") => {
                self.routines(variable.init, Section::CONSTRUCTORS)
            }
            (GlobalKind::Variable(variable), "llvm.global_dtors") => self.routines(variable.init, Section::DESTRUCTORS),
            (GlobalKind::Variable(_), _) if self.printer.special_variable(self, id) => Ok(()),
            (GlobalKind::Variable(variable), _) => variable.init.map_or(Ok(()), |init| self.variable(id, init)),
            (&GlobalKind::IFunc(resolver), _) => self.alias(id, resolver, "gnu_indirect_function"),
            (&GlobalKind::Alias(aliasee), _) => {
                let is_function = self.module.ctx.signature(global.value_type).is_some();
                self.alias(id, aliasee, if is_function { "function" } else { "object" })
            }
        }
    }

    fn variable(&mut self, id: GlobalId, init: Const) -> Written {
        let global = &self.module[id];
        let layout = &self.module.layout;
        if !layout.has_fixed_size(global.value_type) {
            return Err("its type has no fixed size".into());
        }
        let name = self.name(id);
        let size = layout.alloc_size(global.value_type);
        let align = global.align.unwrap_or_else(|| layout.preferred_align(global.value_type));
        self.push("\n");
        if global.linkage == Linkage::Common && global.thread_local.is_none() && self.named_section(global).is_none() {
            self.visibility(id);
            self.listing.mark(Entity::Global, "", global.origin);
            writeln!(self, "\t.comm {name},{},{}", size.max(1), align.bytes());
            return Ok(());
        }
        self.section_of(id);
        self.declare(id, "object");
        self.align(align.log2());
        self.listing.mark(Entity::Global, "", global.origin);
        writeln!(self, "{name}:");
        self.constant(init, size)?;
        writeln!(self, "\t.size {name}, {size}");
        Ok(())
    }

    fn alias(&mut self, id: GlobalId, target: Const, kind: &str) -> Written {
        let name = self.name(id);
        let value = self.expression(target)?;
        let ty = self.module[id].value_type;
        self.declare(id, kind);
        self.listing.mark(Entity::Global, "", self.module[id].origin);
        writeln!(self, "\t.set {name}, {value}");
        if kind == "object" && self.module.layout.has_fixed_size(ty) {
            let size = self.module.layout.alloc_size(ty);
            writeln!(self, "\t.size {name}, {size}");
        }
        Ok(())
    }

    /// Writes `llvm.global_ctors` or `llvm.global_dtors`, whose entries are a priority, a function and maybe a global
    /// that the entry must be dropped with.
    fn routines(&mut self, list: Option<Const>, Section(base, flags, kind): Section) -> Written {
        const DEFAULT_PRIORITY: u64 = 65535;
        let ctx = &*self.module.ctx;
        for &entry in list.map_or(&[][..], |list| ctx.const_operands(list)) {
            let &[priority, routine, ref key @ ..] = ctx.const_operands(entry) else { continue };
            let key = key.first().and_then(|&key| ctx.as_global(key)).map(|key| &self.module[key]);
            if ctx.is_zero(routine) || key.is_some_and(|key| key.is_declaration()) {
                continue;
            }
            let priority =
                ctx.as_int(priority).map(|priority| priority.low_u64()).filter(|&given| given != DEFAULT_PRIORITY);
            let name = priority.map_or(base.into(), |priority| format!("{base}.{priority:05}"));
            let size = self.module.layout.alloc_size(ctx.const_type(routine));
            self.section_directive(name.as_bytes(), flags, kind, key.and_then(|key| key.comdat));
            self.align(size.trailing_zeros());
            self.constant(routine, size)?;
        }
        Ok(())
    }
}
