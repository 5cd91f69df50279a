//! The header of a function.

use super::attributes::Groups;
use super::editable::Extent;
use super::lexer::{Kind, Token};
use super::top_level::take_alignment;
use super::{Parser, Result};
use crate::{AttrSet, Attributes, Const, Function, Global, GlobalKind, Intrinsic, Name, Type, UnnamedAddr};

pub(super) struct Header {
    name: Token,
    global: Global,
    groups: Groups,
    pub params: Vec<Parameter>,
}

pub(super) struct Parameter {
    pub ty: Type,
    pub name: Option<Token>,
    attrs: AttrSet,
}

impl Parser<'_> {
    /// `define …` or `declare …`
    pub(super) fn function(&mut self) -> Result<()> {
        let is_definition = self.word == "define";
        let define = self.token;
        let Header { name, global, groups, params } = self.function_header()?;
        let id = self.define_global(name, global)?;
        self.group_uses.extend(groups.into_iter().map(|number| (id, number)));
        if is_definition {
            let opening = self.token;
            self.body(id, &params)?;
            self.extents.push(Extent::new(id, define, opening, self.previous));
        }
        Ok(())
    }

    pub(super) fn function_header(&mut self) -> Result<Header> {
        let is_definition = self.word == "define";
        let line = self.advance().line;
        let metadata = if is_definition { Default::default() } else { self.function_attachments()? };
        let (mut global, _) = self.linkage_words(line);
        let mut function = Function { conv: self.calling_convention()?, ..Function::default() };
        let ret_attrs = self.value_attributes(None)?;
        let ret = self.type_or_void()?;
        self.check_result_type(self.previous, ret)?;
        let name = self.expect_kind(Kind::Global, "the name of the function")?;
        self.expect(b'(')?;
        let (params, variadic) = self.parameter_list(Self::parameter)?;
        let types: Vec<Type> = params.iter().map(|param| param.ty).collect();
        global.value_type = self.ctx.function_type(ret, &types, variadic);
        global.unnamed_addr = self.keyword(UnnamedAddr::from_name);
        global.address_space = self.address_space()?.unwrap_or(self.module.layout.program_space);

        let (mut attrs, groups) = self.function_attributes()?;
        global.align = take_alignment(&mut attrs);
        let param_attrs = params.iter().map(|param| param.attrs.clone()).collect();
        function.attrs = Attributes { function: attrs, ret: ret_attrs, params: param_attrs };
        while self.placement(name, &mut global)? {}
        function.gc = self.string_after("gc")?;
        function.prefix = self.constant_after("prefix")?;
        function.prologue = self.constant_after("prologue")?;
        function.personality = self.constant_after("personality")?;
        if let Name::Text(name) = self.name_of(name)? {
            function.intrinsic = Intrinsic::of_function(self.ctx.bytes(name));
        }
        global.metadata = if is_definition { self.function_attachments()? } else { metadata };
        global.kind = GlobalKind::Function(function);
        Ok(Header { name, global, groups, params })
    }

    fn parameter(&mut self) -> Result<Parameter> {
        let ty = self.parameter_type()?;
        let attrs = self.value_attributes(self.pointee)?;
        Ok(Parameter { ty, attrs, name: self.eat_kind(Kind::Local).then_some(self.previous) })
    }

    fn constant_after(&mut self, word: &str) -> Result<Option<Const>> {
        if self.eat_word(word) { self.typed_constant().map(Some) } else { Ok(None) }
    }
}
