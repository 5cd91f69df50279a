//! The module as a whole, and its variables and aliases.

use super::Printer;
use super::names::Numbering;
use super::text::Text;
use crate::listing::Entity;
use crate::{
    Const, Global, GlobalId, GlobalKind, IndexSet, Linkage, Listing, Name, Symbol, TlsModel, Variable, Visibility,
};

impl Printer<'_> {
    pub(super) fn whole_module(mut self) -> Listing {
        self.is_whole_module = true;
        let mut kinds: [Vec<GlobalId>; 4] = Default::default();
        for (id, global) in self.module.globals() {
            let rank = match global.kind {
                GlobalKind::Variable(_) => 0,
                GlobalKind::Alias(_) => 1,
                GlobalKind::IFunc(_) => 2,
                GlobalKind::Function(_) => 3,
            };
            kinds[rank].push(id);
        }
        self.number_ahead(&kinds.concat());
        // Growing the text would hold two copies of it.
        let instructions: usize = self.module.definitions().map(|id| self.module.body(id).size()).sum();
        self.out.text.reserve(72 * instructions);
        let [variables, aliases, ifuncs, functions] = kinds;
        for ids in [variables, aliases, ifuncs] {
            self.paragraph(|printer| ids.iter().for_each(|&id| printer.global(id)));
        }
        for id in functions {
            self.paragraph(|printer| printer.global(id));
        }
        self.paragraph(Self::group_definitions);
        self.paragraph(Self::named_metadata);
        self.paragraph(Self::node_definitions);

        // Only now is it known which types are in use.
        let mut rest = std::mem::replace(&mut self.out, Listing::text_only());
        self.header();
        self.paragraph(Self::type_definitions);
        self.paragraph(Self::comdats);
        rest.text.insert_str(0, &self.out.text);
        if rest.text.starts_with('\n') {
            rest.text.remove(0);
        }
        rest
    }

    /// What `print` prints, after an empty line if that is anything.
    fn paragraph(&mut self, print: impl FnOnce(&mut Self)) {
        self.put("\n");
        let start = self.out.text.len();
        print(self);
        if self.out.text.len() == start {
            self.out.text.pop();
        }
    }

    /// LLVM numbers what the globals mention before what the bodies do.
    fn number_ahead(&mut self, ids: &[GlobalId]) {
        let module = self.module;
        for &id in ids {
            let global = &module[id];
            if self.numbering == Numbering::Sequential && !matches!(global.name, Name::Text(_)) {
                self.global_numbers.insert(id, self.global_numbers.len() as u64);
            }
            let attrs = match &global.kind {
                GlobalKind::Function(function) => &function.printed_attrs().function,
                GlobalKind::Variable(variable) => {
                    global.metadata.iter().for_each(|(_, node)| self.number_nodes(node));
                    &variable.attrs
                }
                _ => continue,
            };
            if !attrs.is_empty() {
                self.group_number(attrs);
            }
        }
        module.named_metadata.values().flatten().for_each(|&node| self.number_nodes(node));
    }

    fn header(&mut self) {
        let module = self.module;
        let lines = [
            ("source_filename = ", module.source_filename.map(|name| self.ctx.bytes(name))),
            ("target datalayout = ", Some(module.layout.text.as_bytes()).filter(|text| !text.is_empty())),
            ("target triple = ", Some(module.triple.as_bytes()).filter(|text| !text.is_empty())),
        ];
        for (start, text) in lines {
            if let Some(text) = text {
                self.put(start);
                self.out.text.quoted(text);
                self.put("\n");
            }
        }
        self.paragraph(|printer| {
            for &line in &module.module_asm {
                printer.put("module asm ");
                printer.string(line);
                printer.put("\n");
            }
        });
    }

    fn type_definitions(&mut self) {
        // Each is followed by those that it is the first to mention.
        let mut work: Vec<_> = std::mem::take(&mut self.structs).into_iter().rev().collect();
        while let Some(id) = work.pop() {
            if !self.structs.insert(id) {
                continue;
            }
            let named = self.ctx.named_struct(id);
            self.put("%");
            self.out.text.name(self.ctx, named.name);
            self.put(" = type ");
            let start = work.len();
            match named.body.get() {
                Some(body) => self.out.text.struct_body(self.ctx, body, &mut |id| work.push(id)),
                None => self.put("opaque"),
            }
            work[start..].reverse();
            self.put("\n");
        }
    }

    fn comdats(&mut self) {
        let (functions, others): (Vec<_>, Vec<_>) =
            self.module.globals().map(|(_, global)| global).partition(|global| global.function().is_some());
        let used: IndexSet<Symbol> = functions.iter().chain(&others).filter_map(|global| global.comdat).collect();
        for (index, name) in used.into_iter().enumerate() {
            self.put(if index > 0 { "\n$" } else { "$" });
            self.out.text.name(self.ctx, Name::Text(name));
            writeln!(self.out, " = comdat {}", self.module.comdats.get(&name).map_or("any", |kind| kind.name()));
        }
    }

    pub(super) fn global(&mut self, id: GlobalId) {
        let global = &self.module[id];
        match &global.kind {
            GlobalKind::Function(function) => return self.function(id, function),
            GlobalKind::Variable(variable) => self.variable(id, variable),
            GlobalKind::Alias(target) => self.alias(id, " alias ", *target),
            GlobalKind::IFunc(resolver) => self.alias(id, " ifunc ", *resolver),
        }
        self.put("\n");
    }

    /// Each with a space before it.
    pub(super) fn linkage_words(&mut self, global: &Global) {
        let is_hidden = global.visibility != Visibility::Default;
        let is_implied = global.linkage.is_local() || is_hidden && global.linkage != Linkage::ExternWeak;
        let has_linkage = global.linkage != Linkage::External || global.variable().is_some() && global.is_declaration();
        let words = [
            has_linkage.then_some(global.linkage.name()),
            (global.dso_local && !is_implied).then_some("dso_local"),
            is_hidden.then_some(global.visibility.name()),
            global.dll_storage.map(|storage| storage.name()),
        ];
        words.into_iter().flatten().for_each(|word| write!(self.out, " {word}"));
    }

    fn definition_start(&mut self, id: GlobalId) {
        let global = &self.module[id];
        self.out.mark(Entity::Global, "", global.origin);
        self.global_name(id);
        self.put(" =");
        self.linkage_words(global);
        match global.thread_local {
            None => {}
            Some(TlsModel::GeneralDynamic) => self.put(" thread_local"),
            Some(model) => write!(self.out, " thread_local({})", model.name()),
        }
        if let Some(unnamed) = global.unnamed_addr {
            write!(self.out, " {}", unnamed.name());
        }
    }

    fn alias(&mut self, id: GlobalId, keyword: &str, target: Const) {
        let global = &self.module[id];
        self.definition_start(id);
        self.put(keyword);
        self.ty(global.value_type);
        self.put(", ");
        if matches!(self.ctx.const_data(target), crate::ConstData::Expr(_)) {
            self.constant(target);
        } else {
            self.typed_constant(target);
        }
        self.section_and_partition(global, ", ");
        self.attachments(&global.metadata, ", ");
    }

    fn variable(&mut self, id: GlobalId, variable: &Variable) {
        let global = &self.module[id];
        self.definition_start(id);
        if global.address_space != 0 {
            write!(self.out, " addrspace({})", global.address_space);
        }
        self.put_if(variable.externally_initialized, " externally_initialized");
        self.put(if variable.constant { " constant " } else { " global " });
        self.ty(global.value_type);
        if let Some(init) = variable.init {
            self.put(" ");
            self.constant(init);
        }
        self.section_and_partition(global, ", ");
        self.named_string(", ", "code_model", variable.code_model);
        variable.sanitizer.iter().for_each(|&word| write!(self.out, ", {}", self.ctx.text(word)));
        self.comdat_and_alignment(global, ", ");
        self.attachments(&global.metadata, ", ");
        self.group(&variable.attrs);
    }

    pub(super) fn named_string(&mut self, separator: &str, word: &str, text: Option<Symbol>) {
        if let Some(text) = text {
            self.put(separator);
            self.word(word);
            self.string(text);
        }
    }

    pub(super) fn section_and_partition(&mut self, global: &Global, separator: &str) {
        self.named_string(separator, "section", global.section);
        self.named_string(separator, "partition", global.partition);
    }

    pub(super) fn comdat_and_alignment(&mut self, global: &Global, separator: &str) {
        if let Some(comdat) = global.comdat {
            write!(self.out, "{separator}comdat");
            if global.name != Name::Text(comdat) {
                self.put("($");
                self.out.text.name(self.ctx, Name::Text(comdat));
                self.put(")");
            }
        }
        if let Some(align) = global.align {
            write!(self.out, "{separator}align {}", align.bytes());
        }
    }
}
