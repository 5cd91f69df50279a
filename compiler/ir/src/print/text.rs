//! The pieces that need no module: numbers, strings, names and types.

use crate::syntax::NAME_BYTES;
use crate::{Context, Name, StructBody, StructId, Type, TypeData};

/// Told of each named struct that is mentioned.
type OnStruct<'a> = &'a mut dyn FnMut(StructId);

pub(super) trait Text {
    fn number(&mut self, number: u64);
    fn escaped(&mut self, byte: u8);
    fn quoted(&mut self, bytes: &[u8]);
    /// Without a sigil, and in quotes if it needs them.
    fn name(&mut self, ctx: &Context, name: Name);
    fn ty(&mut self, ctx: &Context, ty: Type, on_struct: OnStruct);
    fn struct_body(&mut self, ctx: &Context, body: &StructBody, on_struct: OnStruct);
}

impl Text for String {
    fn number(&mut self, number: u64) {
        if number >= 10 {
            self.number(number / 10);
        }
        self.push(char::from(b'0' + (number % 10) as u8));
    }

    fn escaped(&mut self, byte: u8) {
        self.push('\\');
        self.extend([byte >> 4, byte & 15].map(|digit| char::from(b"0123456789ABCDEF"[usize::from(digit)])));
    }

    fn quoted(&mut self, bytes: &[u8]) {
        self.push('"');
        for &byte in bytes {
            match byte {
                b'\\' => self.push_str("\\\\"),
                b' '..=b'~' if byte != b'"' => self.push(char::from(byte)),
                _ => self.escaped(byte),
            }
        }
        self.push('"');
    }

    fn name(&mut self, ctx: &Context, name: Name) {
        let bytes = match name {
            Name::Number(number) => return self.number(number.into()),
            Name::Text(symbol) => ctx.bytes(symbol),
            Name::None => &[],
        };
        let is_plain = bytes.first().is_some_and(|first| !first.is_ascii_digit())
            && bytes.iter().all(|&byte| NAME_BYTES[usize::from(byte)] && byte != b'$');
        match std::str::from_utf8(bytes) {
            Ok(text) if is_plain => self.push_str(text),
            _ => self.quoted(bytes),
        }
    }

    fn ty(&mut self, ctx: &Context, ty: Type, on_struct: OnStruct) {
        match ctx.type_data(ty) {
            TypeData::Void => self.push_str("void"),
            TypeData::Label => self.push_str("label"),
            TypeData::Metadata => self.push_str("metadata"),
            TypeData::Token => self.push_str("token"),
            TypeData::X86Amx => self.push_str("x86_amx"),
            TypeData::Float(kind) => self.push_str(kind.name()),
            TypeData::Ptr(0) => self.push_str("ptr"),
            &TypeData::Int(bits) => {
                self.push('i');
                self.number(bits.into());
            }
            &TypeData::Ptr(space) => {
                self.push_str("ptr addrspace(");
                self.number(space.into());
                self.push(')');
            }
            &TypeData::Array { element, len } => {
                self.push('[');
                self.number(len);
                self.push_str(" x ");
                self.ty(ctx, element, on_struct);
                self.push(']');
            }
            &TypeData::Vector { element, len, scalable } => {
                self.push_str(if scalable { "<vscale x " } else { "<" });
                self.number(len.into());
                self.push_str(" x ");
                self.ty(ctx, element, on_struct);
                self.push('>');
            }
            TypeData::Struct(body) => self.struct_body(ctx, body, on_struct),
            &TypeData::Named(id) => {
                on_struct(id);
                self.push('%');
                self.name(ctx, ctx.named_struct(id).name);
            }
            TypeData::Function(signature) => {
                self.ty(ctx, signature.ret, on_struct);
                self.push_str(" (");
                types(self, ctx, &signature.params, on_struct);
                if signature.variadic {
                    self.push_str(if signature.params.is_empty() { "..." } else { ", ..." });
                }
                self.push(')');
            }
            TypeData::Target { name, types, ints } => {
                self.push_str("target(");
                self.quoted(ctx.bytes(*name));
                for &ty in types {
                    self.push_str(", ");
                    self.ty(ctx, ty, on_struct);
                }
                for &int in ints {
                    self.push_str(", ");
                    self.number(int.into());
                }
                self.push(')');
            }
        }
    }

    fn struct_body(&mut self, ctx: &Context, body: &StructBody, on_struct: OnStruct) {
        let space = if body.fields.is_empty() { "" } else { " " };
        self.extend([if body.packed { "<{" } else { "{" }, space]);
        types(self, ctx, &body.fields, on_struct);
        self.extend([space, if body.packed { "}>" } else { "}" }]);
    }
}

fn types(text: &mut String, ctx: &Context, types: &[Type], on_struct: OnStruct) {
    for (index, &ty) in types.iter().enumerate() {
        text.push_str(if index > 0 { ", " } else { "" });
        text.ty(ctx, ty, on_struct);
    }
}
