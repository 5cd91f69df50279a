//! Variables, aliases, ifuncs and comdats, and what all globals share.

use std::rc::Rc;

use super::lexer::{Kind, Token};
use super::{Entry, Parser, Result};
use crate::{
    ComdatKind, Const, DllStorage, Global, GlobalId, GlobalKind, Linkage, Name, Symbol, TlsModel, Type, TypeData,
    UnnamedAddr, Variable, Visibility,
};

const SANITIZER_WORDS: &[&str] =
    &["no_sanitize_address", "no_sanitize_hwaddress", "sanitize_memtag", "sanitize_address_dyninit"];

impl Parser<'_> {
    /// What a global is until its definition comes: an external object of unknown size.
    pub(super) fn placeholder(&self, name: Name, line: u32) -> Global {
        let mut global = Global::new(name, self.ctx.array_type(Type::I8, 0), GlobalKind::Variable(Variable::default()));
        global.origin = self.origin_of_line(line);
        global
    }

    /// Takes `@name`. A first use with no type is taken to be of a function.
    pub(super) fn global_use(&mut self, ty: Option<Type>) -> Result<GlobalId> {
        let token = self.expect_kind(Kind::Global, "the name of a global")?;
        let name = self.name_of(token)?;
        if let Some(entry) = self.globals.get(&name) {
            return Ok(entry.id);
        }
        let mut global = self.placeholder(name, token.line);
        global.address_space =
            ty.map_or(self.module.layout.program_space, |ty| self.ctx.address_space(ty).unwrap_or(0));
        let id = self.module.add_input_global(global);
        self.globals.insert(name, Entry { id, awaited: Some(token) });
        Ok(id)
    }

    pub(super) fn global_of_type(&mut self, ty: Type) -> Result<GlobalId> {
        let id = self.global_use(Some(ty))?;
        self.check_type(self.previous, self.ctx.ptr_type(self.module[id].address_space), ty)?;
        Ok(id)
    }

    pub(super) fn is_awaited(&self, id: GlobalId) -> bool {
        self.globals.get(&self.module[id].name).is_some_and(|entry| entry.awaited.is_some())
    }

    pub(super) fn define_global(&mut self, token: Token, mut global: Global) -> Result<GlobalId> {
        global.name = match self.name_of(token)? {
            Name::None => Name::Number(self.next_global_number),
            name => name,
        };
        if let Name::Number(number) = global.name {
            self.next_global_number = self.next_global_number.max(number + 1);
        }
        let name = global.name;
        let id = match self.globals.get(&name) {
            None => self.module.add_input_global(global),
            Some(Entry { awaited: None, .. }) => return self.defined_twice(token),
            Some(&Entry { id, awaited: Some(used) }) => {
                if self.module[id].address_space != global.address_space {
                    let space = global.address_space;
                    return self.fail(used, format!("{} is defined in address space {space}", self.quote(used)));
                }
                *self.module.global_mut(id) = global;
                id
            }
        };
        self.globals.insert(name, Entry { id, awaited: None });
        self.global_order.push(id);
        Ok(id)
    }

    /// The words that any global may start with, and whether they give a linkage.
    pub(super) fn linkage_words(&mut self, line: u32) -> (Global, bool) {
        let mut global = self.placeholder(Name::None, line);
        let linkage = self.keyword(Linkage::from_name);
        global.linkage = linkage.unwrap_or_default();
        global.dso_local = !self.eat_word("dso_preemptable") && self.eat_word("dso_local");
        global.visibility = self.keyword(Visibility::from_name).unwrap_or_default();
        global.dll_storage = self.keyword(DllStorage::from_name);
        (global, linkage.is_some())
    }

    /// `@name = …`
    pub(super) fn global_definition(&mut self) -> Result<()> {
        let token = self.advance();
        self.expect(b'=')?;
        let (mut global, has_linkage) = self.linkage_words(token.line);
        if self.eat_word("thread_local") {
            let model = |parser: &mut Self| parser.expect_keyword("a model such as `localexec`", TlsModel::from_name);
            global.thread_local =
                Some(if self.at(b'(') { self.in_parentheses(model)? } else { TlsModel::GeneralDynamic });
        }
        global.unnamed_addr = self.keyword(UnnamedAddr::from_name);
        if self.eat_word("alias") {
            self.alias(token, global, GlobalKind::Alias)
        } else if self.eat_word("ifunc") {
            self.alias(token, global, GlobalKind::IFunc)
        } else {
            let is_declaration = has_linkage && matches!(global.linkage, Linkage::External | Linkage::ExternWeak);
            self.variable(token, global, is_declaration)
        }
    }

    fn alias(&mut self, token: Token, mut global: Global, kind: fn(Const) -> GlobalKind) -> Result<()> {
        let ty = self.ty()?;
        let target;
        (global.value_type, target) = match self.pointee {
            // LLVM 3.7 gives only the pointer's type.
            Some(pointee) if !self.at(b',') => (pointee, self.constant(ty)?),
            _ => {
                self.expect(b',')?;
                (ty, if self.is_at_type() { self.typed_constant()? } else { self.expression()? })
            }
        };
        let Some(space) = self.ctx.address_space(self.ctx.const_type(target)) else {
            return self.fail(token, "the target of an alias or ifunc must be a pointer");
        };
        global.address_space = space;
        global.kind = kind(target);
        self.global_properties(token, &mut global)?;
        self.define_global(token, global).map(drop)
    }

    fn variable(&mut self, token: Token, mut global: Global, is_declaration: bool) -> Result<()> {
        global.address_space = self.address_space()?.unwrap_or(0);
        let externally_initialized = self.eat_word("externally_initialized");
        let constant = self.eat_word("constant");
        if !constant && !self.eat_word("global") {
            return self.expected("`global` or `constant`");
        }
        let ty = self.ty()?;
        if !crate::verify::typing::is_storable(self.ctx, ty) || *self.ctx.type_data(ty) == TypeData::X86Amx {
            return self.fail(token, format!("a variable cannot have type {}", self.show(ty)));
        }
        let init = if is_declaration { None } else { Some(self.constant(ty)?) };
        global.value_type = ty;
        global.kind = GlobalKind::Variable(Variable { constant, init, externally_initialized, ..Variable::default() });
        self.global_properties(token, &mut global)?;
        let (attrs, groups) = self.function_attributes()?;
        if let Some(variable) = global.variable_mut() {
            variable.attrs = attrs;
        }
        let id = self.define_global(token, global)?;
        self.group_uses.extend(groups.into_iter().map(|number| (id, number)));
        Ok(())
    }

    fn global_properties(&mut self, name: Token, global: &mut Global) -> Result<()> {
        let mut attachments = Vec::new();
        while self.eat(b',') {
            let is_alias = matches!(global.kind, GlobalKind::Alias(_));
            if self.token.kind == Kind::MetadataName && !is_alias {
                attachments.push(self.attachment()?);
            } else if is_alias && self.word != "partition" {
                return self.expected("`partition`");
            } else if !self.placement(name, global)? {
                match global.variable_mut() {
                    Some(variable) if self.eat_word("code_model") => variable.code_model = Some(self.string()?),
                    Some(variable) if SANITIZER_WORDS.contains(&self.word) => {
                        variable.sanitizer.push(self.ctx.symbol(self.word));
                        self.advance();
                    }
                    _ => return self.expected("a property such as `align` or `section`"),
                }
            }
        }
        global.metadata = attachments.into_iter().collect();
        Ok(())
    }

    /// A section, partition, comdat or alignment. Returns whether there was one.
    pub(super) fn placement(&mut self, name: Token, global: &mut Global) -> Result<bool> {
        if let Some(section) = self.string_after("section")? {
            global.section = Some(section);
        } else if let Some(partition) = self.string_after("partition")? {
            global.partition = Some(partition);
        } else if self.eat_word("align") {
            global.align = Some(self.alignment()?);
        } else if self.eat_word("comdat") {
            let explicit = |parser: &mut Self| parser.expect_kind(Kind::Comdat, "the name of a comdat");
            let token = if self.at(b'(') { self.in_parentheses(explicit)? } else { name };
            let comdat = self.comdat_name(token)?;
            self.comdat_uses.push((comdat, token));
            global.comdat = Some(comdat);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn comdat_name(&self, token: Token) -> Result<Symbol> {
        match self.name_of(token)? {
            Name::Text(name) => Ok(name),
            _ => self.fail(token, "a comdat needs a name"),
        }
    }

    /// `$name = comdat any`
    pub(super) fn comdat_definition(&mut self) -> Result<()> {
        let token = self.advance();
        let name = self.comdat_name(token)?;
        self.expect(b'=')?;
        self.expect_word("comdat")?;
        let kind = |word: &str| ComdatKind::from_name(if word == "noduplicates" { "nodeduplicate" } else { word });
        let kind = self.expect_keyword("a kind of comdat, such as `any`", kind)?;
        match Rc::make_mut(&mut self.module.comdats).insert(name, kind) {
            Some(_) => self.defined_twice(token),
            None => Ok(()),
        }
    }
}
