//! Constants and constant expressions.

use super::lexer::{Kind, Token};
use super::{Parser, Result};
use crate::verify::typing;
use crate::{Const, ConstData, ConstExpr, Extra, Flags, InstData, Op, Type, TypeData, Value};

impl Parser<'_> {
    pub(super) fn typed_constant(&mut self) -> Result<Const> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    /// One that must stay a constant.
    pub(super) fn constant(&mut self, ty: Type) -> Result<Const> {
        let constant = self.operand_constant(ty)?;
        let Some(&token) = self.retired.get(&constant) else { return Ok(constant) };
        let help = "compute the value with instructions, in a function";
        self.fail_with_help(token, format!("LLVM no longer has {} as a constant expression", self.quote(token)), help)
    }

    fn typed_operand_constant(&mut self) -> Result<Const> {
        let ty = self.ty()?;
        self.operand_constant(ty)
    }

    /// One that may turn into instructions.
    pub(super) fn operand_constant(&mut self, ty: Type) -> Result<Const> {
        let start = self.token;
        let constant = match start.kind {
            Kind::Int => return self.int_constant(ty),
            Kind::Float => return self.float_constant(ty),
            Kind::Global => {
                let id = self.global_use(Some(ty))?;
                self.module.address_of(id)
            }
            Kind::Word => self.word_constant(ty)?,
            Kind::Punct(b'[' | b'<' | b'{') => self.nested(|parser| parser.aggregate(ty))?,
            Kind::Local => return self.fail(start, format!("expected a constant, and {} is not", self.quote(start))),
            _ => return self.expected("a value"),
        };
        self.check_type(start, self.ctx.const_type(constant), ty)?;
        Ok(constant)
    }

    /// Of the value that was read from `start` on.
    pub(super) fn check_type(&self, start: Token, found: Type, expected: Type) -> Result<()> {
        if found == expected {
            return Ok(());
        }
        let (token, found, expected) = (self.since(start), self.show(found), self.show(expected));
        self.fail(token, format!("{} has type {found}, but {expected} is expected here", self.quote(token)))
    }

    fn word_constant(&mut self, ty: Type) -> Result<Const> {
        let data = self.ctx.type_data(ty);
        let is_value = !matches!(data, TypeData::Void | TypeData::Label | TypeData::Metadata | TypeData::Function(_));
        let constant = match self.word {
            "true" => Const::TRUE,
            "false" => Const::FALSE,
            "null" if self.ctx.is_ptr(ty) => self.ctx.zero(ty),
            "none" if ty == Type::TOKEN => self.ctx.zero(ty),
            "zeroinitializer" if is_value && *data != TypeData::X86Amx => self.ctx.zero(ty),
            "undef" if is_value => self.ctx.undef(ty),
            "poison" if is_value => self.ctx.poison(ty),
            "null" | "none" | "zeroinitializer" | "undef" | "poison" => {
                return self.fail(self.token, format!("`{}` cannot have type {}", self.word, self.show(ty)));
            }
            "c" => {
                self.advance();
                return Ok(self.ctx.byte_array(&self.string_bytes()?));
            }
            word if word.starts_with("u0x") || word.starts_with("s0x") => return self.int_constant(ty),
            _ => return self.nested(|parser| parser.compound_constant(ty)),
        };
        self.advance();
        Ok(constant)
    }

    fn compound_constant(&mut self, ty: Type) -> Result<Const> {
        if self.eat_word("blockaddress") {
            self.in_parentheses(|parser| parser.block_address(ty))
        } else if self.eat_word("dso_local_equivalent") {
            Ok(self.ctx.intern_const(ty, ConstData::DsoLocalEquivalent(self.global_of_type(ty)?)))
        } else if self.eat_word("no_cfi") {
            Ok(self.ctx.intern_const(ty, ConstData::NoCfi(self.global_of_type(ty)?)))
        } else if self.word == "ptrauth" {
            self.signed_pointer()
        } else if self.eat_word("splat") {
            if !self.ctx.is_vector(ty) {
                return self.fail(self.previous, format!("`splat` makes a vector, not {}", self.show(ty)));
            }
            let lane = self.in_parentheses(|parser| parser.member(Some(parser.ctx.scalar_type(ty))))?;
            Ok(self.ctx.splat(ty, lane))
        } else {
            self.expression()
        }
    }

    fn member(&mut self, expected: Option<Type>) -> Result<Const> {
        let start = self.token;
        let member = self.typed_constant()?;
        let found = self.ctx.const_type(member);
        self.check_type(start, found, expected.unwrap_or(found))?;
        Ok(member)
    }

    fn aggregate(&mut self, ty: Type) -> Result<Const> {
        let start = self.token;
        let packed = self.at(b'<') && self.is_at_struct();
        if packed {
            self.advance();
        }
        let closer = match (self.ctx.type_data(ty), self.ctx.struct_body(ty)) {
            (TypeData::Array { .. }, _) if self.at(b'[') => b']',
            (TypeData::Vector { scalable: false, .. }, _) if self.at(b'<') => b'>',
            (_, Some(body)) if self.at(b'{') && body.packed == packed => b'}',
            _ => return self.fail(start, format!("this does not start a constant of type {}", self.show(ty))),
        };
        self.advance();
        let mut indices = 0..;
        let members =
            self.list(closer, |parser| parser.member(parser.ctx.member_type(ty, indices.next().unwrap_or(0))))?;
        if packed {
            self.expect(b'>')?;
        }
        let count = self.ctx.member_count(ty).unwrap_or(0);
        if members.len() as u64 != count {
            let message = format!("{} has {count} members, but this has {}", self.show(ty), members.len());
            return self.fail(self.since(start), message);
        }
        Ok(if count == 0 && closer == b']' { self.ctx.poison(ty) } else { self.ctx.aggregate(ty, members) })
    }

    fn signed_pointer(&mut self) -> Result<Const> {
        let start = self.advance();
        self.expect(b'(')?;
        let operands = self.list(b')', Self::typed_constant)?;
        let fits = |(index, &operand): (usize, &Const)| match index {
            1 | 2 => self.ctx.as_int(operand).is_some_and(|int| int.bits() == 32 * index as u32),
            _ => self.ctx.is_ptr(self.ctx.const_type(operand)),
        };
        if !(2..=5).contains(&operands.len()) || !operands.iter().enumerate().all(fits) {
            return self.fail(start, "`ptrauth` takes a pointer and an `i32` key, then may take an `i64` and pointers");
        }
        Ok(self.ctx.intern_const(self.ctx.const_type(operands[0]), ConstData::PtrAuth(operands.into())))
    }

    /// An operation on constants, which has a type of its own.
    pub(super) fn expression(&mut self) -> Result<Const> {
        let start = self.token;
        let op = self.expect_keyword("a value", Op::from_name)?;
        let flags = self.flags(typing::value_flags(op));
        let mut expr = ConstExpr { op, flags, operands: Vec::new(), extra: self.predicate(op)?, in_range: None };
        let ty = match op {
            Op::GetElementPtr => self.address_expression(start, &mut expr)?,
            _ if op.is_cast() => self.in_parentheses(|parser| {
                expr.operands.push(parser.typed_operand_constant()?);
                parser.expect_word("to")?;
                parser.ty()
            })?,
            _ => self.arithmetic_expression(start, &mut expr)?,
        };
        let operands: Vec<Value> = expr.operands.iter().map(|&operand| operand.into()).collect();
        let types: Vec<Type> = expr.operands.iter().map(|&operand| self.ctx.const_type(operand)).collect();
        let data = InstData::new(op, ty, &operands).with_flags(flags).with_extra(expr.extra.clone());
        typing::check_computation(&self.module, &data, &types).map_err(|message| self.error(start, message))?;
        let inner = expr.operands.iter().find_map(|operand| self.retired.get(operand)).copied();
        let constant = self.simplified(ty, expr);
        if let Some(token) = inner.or(super::retired::is_retired(op).then_some(start)) {
            self.retired.insert(constant, token);
        }
        Ok(constant)
    }

    fn address_expression(&mut self, start: Token, expr: &mut ConstExpr) -> Result<Type> {
        if self.eat_word("inrange") {
            self.expect(b'(')?;
            match self.list(b')', Self::number)?[..] {
                [low, high] if low < high => expr.in_range = Some((low, high)),
                _ => return self.fail(self.previous, "`inrange` takes a start and a larger end"),
            }
        }
        self.expect(b'(')?;
        let source = self.explicit_type("getelementptr")?;
        expr.extra = Extra::Gep(source);
        expr.operands = self.list(b')', |parser| {
            // Before LLVM 19 this marked an index. It is only a promise, so it can go.
            parser.eat_word("inrange");
            parser.typed_operand_constant()
        })?;
        let operands: Vec<_> = expr.operands.iter().map(|&part| (self.ctx.const_type(part), part.into())).collect();
        self.address_type(start, source, &operands)
    }

    /// Most of these have left LLVM. They become instructions once the module has been read.
    fn arithmetic_expression(&mut self, start: Token, expr: &mut ConstExpr) -> Result<Type> {
        self.expect(b'(')?;
        expr.operands = self.list(b')', Self::typed_operand_constant)?;
        let types: Vec<Type> = expr.operands.iter().map(|&operand| self.ctx.const_type(operand)).collect();
        match (expr.op, &types[..]) {
            (op, &[ty, _]) if op.is_binary() => Ok(ty),
            (Op::FNeg, &[ty]) | (Op::Select, &[_, ty, _]) | (Op::InsertElement, &[ty, _, _]) => Ok(ty),
            (Op::ICmp | Op::FCmp, &[ty, _]) => Ok(self.ctx.with_scalar(ty, Type::I1)),
            (Op::ExtractElement, &[ty, _]) => Ok(self.ctx.scalar_type(ty)),
            (Op::ShuffleVector, &[ty, _, _]) => {
                let (ty, mask) = self.shuffle_mask(start, ty, expr.operands[2])?;
                expr.operands.pop();
                expr.extra = mask;
                Ok(ty)
            }
            _ => self.fail(self.since(start), "this is not a constant expression"),
        }
    }

    /// Drops the casts and zero offsets that typed pointers needed.
    fn simplified(&mut self, ty: Type, mut expr: ConstExpr) -> Const {
        let first = expr.operands[0];
        let is_identity = match expr.op {
            Op::BitCast => true,
            Op::GetElementPtr => {
                expr.in_range.is_none() && expr.operands[1..].iter().all(|&index| self.ctx.is_zero(index))
            }
            _ => false,
        };
        if is_identity && self.ctx.const_type(first) == ty {
            return first;
        }
        if let Some(folded) = self.folded(ty, &expr) {
            return folded;
        }
        if expr.op == Op::Trunc {
            expr.flags = Flags::empty();
        }
        self.ctx.intern_const(ty, ConstData::Expr(Box::new(expr)))
    }

    /// The value of an operation on plain integers.
    fn folded(&self, ty: Type, expr: &ConstExpr) -> Option<Const> {
        let int = |index: usize| self.ctx.as_int(*expr.operands.get(index)?);
        let value = match expr.op {
            Op::Add => int(0)?.add(int(1)?),
            Op::Sub => int(0)?.sub(int(1)?),
            Op::Xor => int(0)?.xor(int(1)?),
            Op::Trunc => int(0)?.zext_or_trunc(self.ctx.int_bits(ty)?),
            Op::IntToPtr | Op::PtrToInt if self.ctx.is_zero(expr.operands[0]) => return Some(self.ctx.zero(ty)),
            _ => return None,
        };
        Some(self.ctx.big_int(ty, value))
    }

    /// The type of a shuffle of vectors of type `source`, and its mask.
    pub(super) fn shuffle_mask(&mut self, token: Token, source: Type, mask: Const) -> Result<(Type, Extra)> {
        let shape = self.ctx.const_type(mask);
        let TypeData::Vector { element: Type::I32, len, .. } = *self.ctx.type_data(shape) else {
            return self.fail(token, "the mask of a `shufflevector` is a constant vector of `i32`");
        };
        self.spend(token, 4 * u64::from(len))?;
        let lane = |index| match self.ctx.const_data(self.ctx.member(mask, index)?) {
            ConstData::Undef | ConstData::Poison => Some(-1),
            ConstData::Int(int) => i32::try_from(int.low_u64()).ok(),
            _ => None,
        };
        let Some(lanes) = (0..len.into()).map(lane).collect() else {
            return self.fail(token, "each lane of a shuffle's mask is the number of a lane, or `poison`");
        };
        Ok((self.ctx.with_scalar(shape, self.ctx.scalar_type(source)), Extra::Mask(lanes)))
    }
}
