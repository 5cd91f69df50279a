//! Types. A typed pointer reads as `ptr`.

use super::lexer::{Kind, Token};
use super::{Entry, MAX_NESTING, Parser, Result};
use crate::{Align, FloatKind, Signature, StructBody, Type, TypeData, print};

const MAX_INT_BITS: u32 = 1 << 23;
/// A name for a type that is no struct is spelt out at each use, so chains of them could grow exponentially.
const MAX_ALIAS_TEXT: usize = 4096;

impl Parser<'_> {
    pub(super) fn is_at_type(&self) -> bool {
        match self.token.kind {
            Kind::Local | Kind::Punct(b'[' | b'<' | b'{') => true,
            Kind::Word => matches!(self.word, "target" | "ptr") || self.plain_type().is_some(),
            _ => false,
        }
    }

    /// Any type but `void`.
    pub(super) fn ty(&mut self) -> Result<Type> {
        match self.type_or_void()? {
            Type::VOID => self.fail(self.previous, "only the result of a function can be `void`"),
            ty => Ok(ty),
        }
    }

    pub(super) fn type_or_void(&mut self) -> Result<Type> {
        let is_opaque_pointer = self.word == "ptr";
        let mut ty = self.base_type()?;
        if is_opaque_pointer && self.at(b'*') {
            return self.fail_with_help(self.token, "`ptr*` is not a type", "a pointer to a pointer is `ptr` too");
        }
        let mut pointee = None;
        loop {
            if self.at(b'(') {
                (ty, pointee) = (self.nested(|parser| parser.function_type(ty))?, None);
            } else if self.at(b'*') || self.word == "addrspace" {
                let space = self.address_space()?.unwrap_or(0);
                if matches!(ty, Type::VOID | Type::LABEL | Type::METADATA | Type::TOKEN) {
                    return self.fail_with_help(
                        self.token,
                        format!("nothing points to {}", self.show(ty)),
                        "write `ptr`",
                    );
                }
                self.expect(b'*')?;
                (ty, pointee) = (self.ctx.ptr_type(space), Some(ty));
            } else {
                self.pointee = pointee;
                return Ok(ty);
            }
        }
    }

    fn plain_type(&self) -> Option<Type> {
        Some(match self.word {
            "i32" => Type::I32,
            "i64" => Type::I64,
            "i8" => Type::I8,
            "void" => Type::VOID,
            "label" => Type::LABEL,
            "metadata" => Type::METADATA,
            "token" => Type::TOKEN,
            "x86_amx" => self.ctx.intern_type(TypeData::X86Amx),
            "x86_mmx" => self.ctx.vector_type(Type::I64, 1),
            word => match word.strip_prefix('i') {
                Some(bits) => self.ctx.int_type(bits.parse().ok().filter(|bits| (1..=MAX_INT_BITS).contains(bits))?),
                None => self.ctx.float_type(FloatKind::from_name(word)?),
            },
        })
    }

    fn base_type(&mut self) -> Result<Type> {
        if self.eat_word("ptr") {
            return Ok(self.ctx.ptr_type(self.address_space()?.unwrap_or(0)));
        }
        match self.token.kind {
            Kind::Word if self.word == "target" => self.nested(Self::target_type),
            Kind::Word => match self.plain_type() {
                Some(ty) => {
                    self.advance();
                    Ok(ty)
                }
                None if matches!(self.word.as_bytes(), [b'i', b'0'..=b'9', ..]) => {
                    self.fail(self.token, format!("an integer type has from 1 to {MAX_INT_BITS} bits"))
                }
                None => self.expected("a type"),
            },
            Kind::Local => {
                let token = self.advance();
                Ok(self.named_type(token)?.id)
            }
            _ if self.is_at_struct() => Ok(self.ctx.intern_type(TypeData::Struct(self.nested(Self::struct_body)?))),
            Kind::Punct(b'[') => self.nested(Self::array_type),
            Kind::Punct(b'<') => self.nested(Self::vector_type),
            _ => self.expected("a type"),
        }
    }

    pub(super) fn address_space(&mut self) -> Result<Option<u32>> {
        if !self.eat_word("addrspace") {
            return Ok(None);
        }
        self.in_parentheses(|parser| {
            let space = if parser.token.kind == Kind::String {
                match &*parser.string_bytes()? {
                    b"A" => parser.module.layout.alloca_space,
                    b"G" => parser.module.layout.globals_space,
                    b"P" => parser.module.layout.program_space,
                    _ => return parser.fail(parser.previous, r#"the named address spaces are "A", "G" and "P""#),
                }
            } else {
                parser.number()?
            };
            if space >= 1 << 24 {
                parser.fail(parser.previous, "an address space has 24 bits")
            } else {
                Ok(Some(space))
            }
        })
    }

    fn named_type(&mut self, token: Token) -> Result<&mut Entry<Type>> {
        let name = self.name_of(token)?;
        Ok(self
            .types
            .entry(name)
            .or_insert_with(|| Entry { id: self.ctx.new_named_struct(name), awaited: Some(token) }))
    }

    pub(super) fn is_at_struct(&self) -> bool {
        self.at(b'{') || self.at(b'<') && self.peek().kind == Kind::Punct(b'{')
    }

    fn member_type(&mut self) -> Result<Type> {
        let start = self.token;
        let ty = self.ty()?;
        match self.ctx.type_data(ty) {
            TypeData::Label | TypeData::Metadata | TypeData::Token | TypeData::Function(_) => {
                self.fail(self.since(start), format!("{} cannot be part of another type", self.show(ty)))
            }
            _ => Ok(ty),
        }
    }

    fn struct_body(&mut self) -> Result<StructBody> {
        let packed = self.eat(b'<');
        self.expect(b'{')?;
        let fields = self.list(b'}', Self::member_type)?.into();
        if packed {
            self.expect(b'>')?;
        }
        Ok(StructBody { fields, packed })
    }

    fn array_type(&mut self) -> Result<Type> {
        self.advance();
        let len = self.number()?;
        self.expect_word("x")?;
        let element = self.member_type()?;
        if *self.ctx.type_data(element) == TypeData::X86Amx {
            return self.fail(self.previous, "there are no arrays of `x86_amx`");
        }
        self.expect(b']')?;
        Ok(self.ctx.array_type(element, len))
    }

    fn vector_type(&mut self) -> Result<Type> {
        let start = self.advance();
        let scalable = self.eat_word("vscale");
        if scalable {
            self.expect_word("x")?;
        }
        let len = self.number()?;
        self.expect_word("x")?;
        let element = self.ty()?;
        self.expect(b'>')?;
        let is_scalar = match self.ctx.type_data(element) {
            TypeData::Int(_) | TypeData::Float(_) | TypeData::Ptr(_) => true,
            TypeData::Target { name, .. } => self.ctx.bytes(*name) == b"llvm.test.vectorelement",
            _ => false,
        };
        if len == 0 || !is_scalar {
            return self.fail(self.since(start), "a vector holds one or more integers, floats or pointers");
        }
        Ok(self.ctx.intern_type(TypeData::Vector { element, len, scalable }))
    }

    fn target_type(&mut self) -> Result<Type> {
        let start = self.advance();
        self.expect(b'(')?;
        let name = self.string()?;
        let mut types = Vec::new();
        let mut ints = Vec::new();
        while self.eat(b',') {
            if self.token.kind == Kind::Int || !ints.is_empty() {
                ints.push(self.number()?);
            } else {
                types.push(self.type_or_void()?);
            }
        }
        self.expect(b')')?;
        let counts = match self.ctx.bytes(name) {
            b"aarch64.svcount" => (0, 0),
            b"riscv.vector.tuple" => (1, 1),
            b"amdgcn.named.barrier" => (0, 1),
            _ => (types.len(), ints.len()),
        };
        if counts != (types.len(), ints.len()) {
            return self
                .fail(self.since(start), format!("this type takes {} types and {} numbers", counts.0, counts.1));
        }
        Ok(self.ctx.intern_type(TypeData::Target { name, types: types.into(), ints: ints.into() }))
    }

    fn function_type(&mut self, ret: Type) -> Result<Type> {
        self.check_result_type(self.previous, ret)?;
        self.advance();
        let (params, variadic) = self.parameter_list(Self::parameter_type)?;
        Ok(self.ctx.intern_type(TypeData::Function(Signature { ret, params: params.into(), variadic })))
    }

    /// What follows the `(`, and whether it ends with `...`.
    pub(super) fn parameter_list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<(Vec<T>, bool)> {
        let mut items = Vec::new();
        while !self.eat(b')') {
            if !items.is_empty() && !self.eat(b',') {
                return self.expected("`,` or `)`");
            }
            if self.eat_kind(Kind::Dots) {
                self.expect(b')')?;
                return Ok((items, true));
            }
            items.push(item(self)?);
        }
        Ok((items, false))
    }

    pub(super) fn parameter_type(&mut self) -> Result<Type> {
        let start = self.token;
        let ty = self.ty()?;
        if self.ctx.signature(ty).is_some() {
            return self.fail_with_help(self.since(start), "a function cannot be passed by value", "pass a `ptr`");
        }
        Ok(ty)
    }

    pub(super) fn check_result_type(&self, token: Token, ty: Type) -> Result<()> {
        if matches!(ty, Type::LABEL | Type::METADATA) || self.ctx.signature(ty).is_some() {
            return self.fail(token, format!("a function cannot return {}", self.show(ty)));
        }
        Ok(())
    }

    /// What follows `%name = type`.
    pub(super) fn type_definition(&mut self, token: Token) -> Result<()> {
        if self.word != "opaque" && !self.is_at_struct() {
            return self.type_alias(token);
        }
        let entry = self.named_type(token)?;
        let ty = entry.id;
        if entry.awaited.take().is_none() {
            return self.defined_twice(token);
        }
        if !self.eat_word("opaque")
            && let TypeData::Named(id) = *self.ctx.type_data(ty)
        {
            let body = self.nested(Self::struct_body)?;
            self.ctx.named_struct(id).body.get_or_init(|| body);
        }
        Ok(())
    }

    fn type_alias(&mut self, token: Token) -> Result<()> {
        let id = self.ty()?;
        if print::type_name(self.ctx, id).len() > MAX_ALIAS_TEXT {
            return self.fail(token, format!("spelt out, this type is past the limit of {MAX_ALIAS_TEXT} characters"));
        }
        self.type_depth(token, id, &mut Vec::new(), false)?;
        match self.types.insert(self.name_of(token)?, Entry { id, awaited: None }) {
            None => Ok(()),
            Some(Entry { awaited: None, .. }) => self.defined_twice(token),
            Some(_) => self.fail(token, "only a struct type can be used before it is defined"),
        }
    }

    pub(super) fn defined_twice<T>(&self, token: Token) -> Result<T> {
        self.fail(token, format!("{} is defined twice", self.quote(token)))
    }

    /// How deeply `ty` nests, through named types too. Until `settled`, a struct with no body gives `None`.
    fn type_depth(&mut self, token: Token, ty: Type, path: &mut Vec<Type>, settled: bool) -> Result<Option<u32>> {
        let members = match self.ctx.type_data(ty) {
            TypeData::Array { element, .. } => std::slice::from_ref(element),
            TypeData::Struct(_) | TypeData::Named(_) => match self.ctx.struct_body(ty) {
                Some(body) => &body.fields,
                None => return Ok(settled.then_some(0)),
            },
            _ => return Ok(Some(0)),
        };
        if let Some(&depth) = self.type_depths.get(&ty) {
            return Ok(Some(depth));
        }
        if path.contains(&ty) {
            return self.fail(token, format!("the type {} contains itself", self.show(ty)));
        }
        path.push(ty);
        let mut depth = 1;
        for &member in members {
            if path.len() > MAX_NESTING as usize {
                return self.too_deep(token);
            }
            let Some(below) = self.type_depth(token, member, path, settled)? else { return Ok(None) };
            depth = depth.max(below + 1);
        }
        path.pop();
        if depth > MAX_NESTING {
            return self.too_deep(token);
        }
        self.type_depths.insert(ty, depth);
        Ok(Some(depth))
    }

    pub(super) fn check_type_depths(&mut self, definitions: &[Token]) -> Result<()> {
        for &token in definitions {
            let ty = self.named_type(token)?.id;
            self.type_depth(token, ty, &mut Vec::new(), true)?;
        }
        Ok(())
    }

    /// Must be asked before the data layout is, which trusts the types that it is given.
    pub(super) fn require_layout(&mut self, token: Token, ty: Type) -> Result<()> {
        if self.type_depth(token, ty, &mut Vec::new(), false)?.is_some() {
            return Ok(());
        }
        let help = "put the lines `%name = type { … }` for it and for the structs in it above this one";
        self.fail_with_help(token, format!("the size of {} is not known", self.show(ty)), help)
    }

    pub(super) fn natural_alignment(&mut self, token: Token, ty: Type) -> Result<Align> {
        self.require_layout(token, ty)?;
        Ok(self.module.layout.abi_align(ty))
    }
}
