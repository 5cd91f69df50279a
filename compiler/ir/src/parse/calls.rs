//! `call`, `invoke` and `callbr`.

use super::body::Statement;
use super::lexer::{Kind, Token};
use super::metadata::is_well_formed;
use super::{Parser, Result};
use crate::verify::assembly::{self, Role};
use crate::{
    Attr, AttrSet, AttrValue, Attributes, CallInfo, ConstData, DebugKind, DebugOperand, DebugRecord, Extra, Flags,
    InlineAsm, InstData, Metadata, Op, Symbol, Type, Value,
};

struct Argument {
    value: Value,
    attrs: AttrSet,
    /// What it points to, if it is a typed pointer.
    pointee: Option<Type>,
}

/// Intrinsics that took a type from a typed pointer, with the index of that argument.
const TYPED_BY_POINTER: &[(&str, usize)] = &[
    ("@llvm.preserve.array.access.index", 0),
    ("@llvm.preserve.struct.access.index", 0),
    ("@llvm.arm.ldrex.", 0),
    ("@llvm.arm.ldaex.", 0),
    ("@llvm.arm.strex.", 1),
    ("@llvm.arm.stlex.", 1),
];

impl Parser<'_> {
    pub(super) fn call(&mut self, start: Token, op: Op, tail: Flags) -> Result<Statement> {
        let flags = tail | if op == Op::Call { self.flags(Flags::FAST) } else { Flags::empty() };
        let conv = self.calling_convention()?;
        let ret = self.value_attributes(None)?;
        let space = self.address_space()?.unwrap_or(self.module.layout.program_space);
        let written = self.type_or_void()?;
        let callee_token = self.token;
        let name = if callee_token.kind == Kind::Global { self.slice(callee_token) } else { "" };
        if let Some(kind) = name.strip_prefix("@llvm.dbg.").filter(|&kind| op == Op::Call && debug_kind(kind).is_some())
        {
            return self.debug_call(start, kind).map(Statement::Debug);
        }
        let callee = self.callee(self.ctx.ptr_type(space))?;
        self.expect(b'(')?;
        let (mut args, forwards) = self.parameter_list(Self::argument)?;
        if forwards && tail != Flags::MUST_TAIL {
            return self.fail(start, "only a `musttail` call can pass `...` on");
        }
        self.add_element_types(name, callee, &mut args);
        let signature = self.call_signature(callee_token, written, &args)?;
        let (function, groups) = self.function_attributes()?;

        let mut data = InstData::new(op, self.ctx.signature(signature).map_or(written, |signature| signature.ret), &[]);
        data.operands.extend(args.iter().map(|arg| arg.value));
        let bundles = if self.eat(b'[') { self.list(b']', |parser| parser.bundle(&mut data))? } else { Vec::new() };
        data.operands.push(callee);
        self.call_targets(&mut data)?;
        let global = self.ctx.as_global(callee);
        if let Some(id) = global.filter(|&id| self.module[id].function().is_none()) {
            self.first_calls.entry(id).or_insert((signature, conv));
        }
        let is_intrinsic = global.is_some_and(|id| self.module.name_of(id).starts_with("llvm."));
        let attrs = Attributes { function, ret, params: args.into_iter().map(|arg| arg.attrs).collect() };
        let info = CallInfo { signature, conv, attrs, bundles, intrinsic: None };
        Ok(Statement::Call {
            data: data.with_flags(flags).with_extra(Extra::Call(Box::new(info))),
            groups,
            is_intrinsic,
        })
    }

    fn callee(&mut self, ty: Type) -> Result<Value> {
        if !self.eat_word("asm") {
            return self.value(ty);
        }
        let [side_effects, align_stack, intel, unwinds] =
            ["sideeffect", "alignstack", "inteldialect", "unwind"].map(|word| self.eat_word(word));
        let text = self.string()?;
        self.expect(b',')?;
        let asm = InlineAsm { text, constraints: self.string()?, side_effects, align_stack, intel, unwinds };
        Ok(self.ctx.intern_const(Type::PTR, ConstData::InlineAsm(Box::new(asm))).into())
    }

    fn argument(&mut self) -> Result<Argument> {
        let ty = self.parameter_type()?;
        let pointee = self.pointee;
        let attrs = self.value_attributes(pointee)?;
        Ok(Argument { value: self.value(ty)?, attrs, pointee })
    }

    /// `written` is either the whole signature, or only the result.
    fn call_signature(&self, callee: Token, written: Type, args: &[Argument]) -> Result<Type> {
        if self.ctx.signature(written).is_some() {
            return Ok(written);
        }
        self.check_result_type(callee, written)?;
        let types: smallvec::SmallVec<[Type; 8]> = args.iter().map(|arg| self.scope.body.type_of(arg.value)).collect();
        Ok(self.ctx.function_type(written, &types, false))
    }

    fn bundle(&mut self, data: &mut InstData) -> Result<(Symbol, u32)> {
        let tag = self.string()?;
        self.expect(b'(')?;
        let values = self.list(b')', Self::typed_value)?;
        data.operands.extend_from_slice(&values);
        Ok((tag, values.len() as u32))
    }

    fn call_targets(&mut self, data: &mut InstData) -> Result<()> {
        if data.op == Op::Call {
            return Ok(());
        }
        self.expect_word("to")?;
        data.blocks.push(self.label()?);
        if data.op == Op::CallBr {
            return self.label_list(data);
        }
        self.expect_word("unwind")?;
        data.blocks.push(self.label()?);
        Ok(())
    }

    /// Keeps the pointee types that mean something, as `elementtype`.
    fn add_element_types(&self, name: &str, callee: Value, args: &mut [Argument]) {
        let mut keep = |index: usize| {
            if let Some(Argument { attrs, pointee: Some(pointee), .. }) = args.get_mut(index)
                && !attrs.has(Attr::ElementType)
            {
                attrs.set(Attr::ElementType, AttrValue::Type(*pointee));
            }
        };
        if let Some(ConstData::InlineAsm(asm)) = self.ctx.as_const_data(callee) {
            let roles = assembly::roles(self.ctx.bytes(asm.constraints)).unwrap_or_default();
            let arguments = roles.into_iter().filter(|role| role.takes_argument());
            arguments.enumerate().filter(|&(_, role)| role != Role::Input).for_each(|(index, _)| keep(index));
        } else if let Some(&(_, index)) = TYPED_BY_POINTER.iter().find(|(prefix, _)| name.starts_with(prefix)) {
            keep(index);
        }
    }

    /// A call of `llvm.dbg.value` or the like, from its callee on.
    fn debug_call(&mut self, start: Token, name: &str) -> Result<Option<DebugRecord>> {
        self.advance();
        self.expect(b'(')?;
        let mut operands = self.list(b')', |parser| {
            parser.eat_word("metadata");
            parser.debug_operand()
        })?;
        self.function_attributes()?;
        let location = self.instruction_attachments()?.get(Symbol::DBG);
        let (Some(kind), Some(location)) = (debug_kind(name), location) else { return Ok(None) };
        // Before LLVM 6 an offset came second.
        if let (DebugKind::Value, &[_, DebugOperand::Value(offset), _, _]) = (kind, &operands[..]) {
            if !self.ctx.is_zero(offset) {
                return Ok(None);
            }
            operands.remove(1);
        }
        if let ("addr", [_, _, DebugOperand::Node(expression)]) = (name, &mut operands[..]) {
            if !self.ctx.is_node_defined(*expression) {
                return Ok(None);
            }
            let mut data = self.ctx.node(*expression).clone();
            let is_fragment = |&(_, item): &(_, Metadata)| item.as_text(self.ctx) == Some(b"DW_OP_LLVM_fragment");
            let end = data.fields.iter().position(is_fragment).unwrap_or(data.fields.len());
            data.fields.insert(end, (None, Metadata::Word(self.ctx.symbol("DW_OP_deref"))));
            *expression = self.shared_node(data);
        }
        operands.push(DebugOperand::Node(location));
        Ok(Some(DebugRecord { kind, operands, origin: self.origin_of_line(start.line) }).filter(is_well_formed))
    }
}

/// The record that replaces `llvm.dbg.<name>`.
pub(super) fn debug_kind(name: &str) -> Option<DebugKind> {
    match name {
        "value" | "addr" => Some(DebugKind::Value),
        "declare" => Some(DebugKind::Declare),
        "assign" => Some(DebugKind::Assign),
        "label" => Some(DebugKind::Label),
        _ => None,
    }
}
