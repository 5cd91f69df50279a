//! Instructions other than calls. Whether their operands suit them is the verifier's question.

use smallvec::SmallVec;

use super::body::Statement;
use super::lexer::Token;
use super::{Parser, Result};
use crate::syntax::{FLAG_WORDS, TAIL_WORDS, meaning};
use crate::verify::typing;
use crate::{
    Access, Align, AtomicOrdering, Extra, Flags, FloatPredicate, InstData, IntPredicate, Op, RmwOp, Type, Value,
};

impl Parser<'_> {
    pub(super) fn flags(&mut self, allowed: Flags) -> Flags {
        let mut flags = Flags::empty();
        let flag = |word: &str| FLAG_WORDS.iter().find(|&&(name, flag)| allowed.contains(flag) && name == word);
        while !allowed.is_empty()
            && let Some(&(_, flag)) = self.keyword(flag)
        {
            flags |= flag;
        }
        flags
    }

    pub(super) fn predicate(&mut self, op: Op) -> Result<Extra> {
        match op {
            Op::ICmp => {
                self.expect_keyword("a predicate such as `eq` or `slt`", IntPredicate::from_name).map(Extra::ICmp)
            }
            Op::FCmp => self.expect_keyword("a predicate such as `olt`", FloatPredicate::from_name).map(Extra::FCmp),
            _ => Ok(Extra::None),
        }
    }

    pub(super) fn instruction(&mut self) -> Result<Statement> {
        let start = self.token;
        let op = match self.word {
            "load" => Some(Op::Load),
            "store" => Some(Op::Store),
            word => Op::from_name(word),
        };
        let Some(op) = op else {
            let tail = self.expect_keyword("an instruction", |word| meaning(TAIL_WORDS, word))?;
            self.expect_word("call")?;
            return self.call(start, Op::Call, tail);
        };
        self.advance();
        if op.is_call() {
            return self.call(start, op, Flags::empty());
        }
        let is_atomic = matches!(op, Op::Load | Op::Store) && self.eat_word("atomic");
        let flags = self.flags(typing::possible_flags(op));
        let mut data = match op {
            _ if op.is_terminator() => self.terminator(op)?,
            Op::Alloca => self.alloca(start)?,
            Op::Load | Op::Store | Op::Fence | Op::CmpXchg | Op::AtomicRmw => self.access(start, op, is_atomic)?,
            Op::Phi => self.phi()?,
            Op::LandingPad => self.landing_pad()?,
            Op::CatchPad | Op::CleanupPad => self.funclet_pad(op)?,
            Op::GetElementPtr => self.address(start)?,
            Op::ExtractValue | Op::InsertValue => self.member_access(start, op)?,
            _ => self.computation(start, op)?,
        };
        data.flags |= flags;
        Ok(Statement::Inst(data))
    }

    fn type_of(&self, value: Value) -> Type {
        self.scope.body.type_of(value)
    }

    fn next_operand(&mut self) -> Result<Value> {
        self.expect(b',')?;
        self.typed_value()
    }

    fn computation(&mut self, start: Token, op: Op) -> Result<InstData> {
        let extra = self.predicate(op)?;
        let ty = self.ty()?;
        let first = self.value(ty)?;
        Ok(match op {
            Op::FNeg | Op::Freeze => InstData::new(op, ty, &[first]),
            _ if op.is_cast() => {
                self.expect_word("to")?;
                InstData::new(op, self.ty()?, &[first])
            }
            Op::VaArg => {
                self.expect(b',')?;
                InstData::new(op, self.ty()?, &[first])
            }
            Op::Select => {
                let operands = [first, self.next_operand()?, self.next_operand()?];
                InstData::new(op, self.type_of(operands[1]), &operands)
            }
            Op::ExtractElement => InstData::new(op, self.ctx.scalar_type(ty), &[first, self.next_operand()?]),
            Op::InsertElement => InstData::new(op, ty, &[first, self.next_operand()?, self.next_operand()?]),
            Op::ShuffleVector => {
                let second = self.next_operand()?;
                self.expect(b',')?;
                let mask = self.typed_constant()?;
                let (ty, mask) = self.shuffle_mask(start, ty, mask)?;
                InstData::new(op, ty, &[first, second]).with_extra(mask)
            }
            _ => {
                self.expect(b',')?;
                let result = if op.is_binary() { ty } else { self.ctx.with_scalar(ty, Type::I1) };
                InstData::new(op, result, &[first, self.value(ty)?]).with_extra(extra)
            }
        })
    }

    fn terminator(&mut self, op: Op) -> Result<InstData> {
        let mut data = InstData::new(op, Type::VOID, &[]);
        match op {
            Op::Ret => match self.type_or_void()? {
                Type::VOID => {}
                ty => data.operands.push(self.value(ty)?),
            },
            Op::Br if self.word == "label" => data.blocks.push(self.label()?),
            Op::Br => {
                data.operands.push(self.typed_value()?);
                for _ in 0..2 {
                    self.expect(b',')?;
                    data.blocks.push(self.label()?);
                }
            }
            Op::Switch => {
                self.switch_pair(&mut data)?;
                self.expect(b'[')?;
                while !self.eat(b']') {
                    self.switch_pair(&mut data)?;
                }
            }
            Op::IndirectBr => {
                data.operands.push(self.typed_value()?);
                self.expect(b',')?;
                self.label_list(&mut data)?;
            }
            Op::Resume => data.operands.push(self.typed_value()?),
            Op::CatchSwitch => {
                data.ty = Type::TOKEN;
                data.operands.push(self.pad_after("within")?);
                self.label_list(&mut data)?;
                data.flags.set(Flags::UNWINDS_TO_BLOCK, self.unwind_target(&mut data.blocks)?);
            }
            Op::CatchRet => {
                data.operands.push(self.pad_after("from")?);
                self.expect_word("to")?;
                data.blocks.push(self.label()?);
            }
            Op::CleanupRet => {
                data.operands.push(self.pad_after("from")?);
                self.unwind_target(&mut data.blocks)?;
            }
            _ => {}
        }
        Ok(data)
    }

    fn switch_pair(&mut self, data: &mut InstData) -> Result<()> {
        data.operands.push(self.typed_value()?);
        self.expect(b',')?;
        data.blocks.push(self.label()?);
        Ok(())
    }

    pub(super) fn label_list(&mut self, data: &mut InstData) -> Result<()> {
        self.expect(b'[')?;
        data.blocks.extend(self.list(b']', Self::label)?);
        Ok(())
    }

    fn pad_after(&mut self, word: &str) -> Result<Value> {
        self.expect_word(word)?;
        self.value(Type::TOKEN)
    }

    /// Returns whether it is a block.
    fn unwind_target(&mut self, blocks: &mut SmallVec<[crate::Block; crate::inst::FREE_WORDS]>) -> Result<bool> {
        self.expect_word("unwind")?;
        if self.eat_word("to") {
            return self.expect_word("caller").map(|()| false);
        }
        blocks.push(self.label()?);
        Ok(true)
    }

    fn funclet_pad(&mut self, op: Op) -> Result<InstData> {
        let mut data = InstData::new(op, Type::TOKEN, &[self.pad_after("within")?]);
        self.expect(b'[')?;
        data.operands.extend(self.list(b']', Self::typed_value)?);
        Ok(data)
    }

    fn landing_pad(&mut self) -> Result<InstData> {
        let mut data = InstData::new(Op::LandingPad, self.ty()?, &[]);
        if self.word == "personality" {
            return self.ancient_syntax(self.token, "`personality` now stands on the function, before its `{`");
        }
        data.flags.set(Flags::CLEANUP, self.eat_word("cleanup"));
        while matches!(self.word, "catch" | "filter") {
            let is_filter = self.word == "filter";
            let start = self.advance();
            let clause = self.typed_constant()?;
            if is_filter != matches!(self.ctx.type_data(self.ctx.const_type(clause)), crate::TypeData::Array { .. }) {
                return self.fail(start, "`filter` takes an array, and `catch` does not");
            }
            data.operands.push(clause.into());
        }
        Ok(data)
    }

    fn phi(&mut self) -> Result<InstData> {
        let mut data = InstData::new(Op::Phi, self.ty()?, &[]);
        let mut has_more = self.at(b'[');
        while has_more {
            self.expect(b'[')?;
            data.operands.push(self.value(data.ty)?);
            self.expect(b',')?;
            data.blocks.push(self.block_use()?);
            self.expect(b']')?;
            has_more = self.eat_operand_comma();
        }
        Ok(data)
    }

    /// The type and comma that `load` and `getelementptr` have had since LLVM 3.7.
    pub(super) fn explicit_type(&mut self, opcode: &str) -> Result<Type> {
        let start = self.token;
        let ty = self.ty()?;
        if let Some(pointee) = self.pointee.filter(|_| !self.at(b',')) {
            let pointee = crate::print::type_name(self.ctx, pointee);
            let help = format!("the type comes first now, as in `{opcode} {pointee}, ptr %p`");
            return self.ancient_syntax(self.since(start), &help);
        }
        self.expect(b',')?;
        Ok(ty)
    }

    pub(super) fn address_type(&mut self, start: Token, source: Type, operands: &[(Type, Value)]) -> Result<Type> {
        if operands.len() > 1 {
            self.require_layout(start, source)?;
        }
        typing::address_type(self.ctx, source, operands.iter().copied()).map_err(|message| self.error(start, message))
    }

    fn address(&mut self, start: Token) -> Result<InstData> {
        let source = self.explicit_type("getelementptr")?;
        let mut operands = SmallVec::<[(Type, Value); 4]>::new();
        while operands.is_empty() || self.eat_operand_comma() {
            let ty = self.ty()?;
            operands.push((ty, self.value(ty)?));
        }
        let mut data = InstData::new(Op::GetElementPtr, self.address_type(start, source, &operands)?, &[]);
        data.operands.extend(operands.iter().map(|&(_, value)| value));
        Ok(data.with_extra(Extra::Gep(source)))
    }

    fn member_access(&mut self, start: Token, op: Op) -> Result<InstData> {
        let whole = self.typed_value()?;
        let mut data = InstData::new(op, self.type_of(whole), &[whole]);
        if op == Op::InsertValue {
            data.operands.push(self.next_operand()?);
        }
        self.expect(b',')?;
        let mut indices = vec![self.number()?];
        while self.eat_operand_comma() {
            indices.push(self.number()?);
        }
        if op == Op::ExtractValue {
            data.ty = typing::member_at(self.ctx, data.ty, &indices).map_err(|message| self.error(start, message))?;
        }
        Ok(data.with_extra(Extra::Indices(indices.into())))
    }

    fn alloca(&mut self, start: Token) -> Result<InstData> {
        let ty = self.ty()?;
        let (mut count, mut align, mut space) = (None, None, None);
        while space.is_none() && self.eat_operand_comma() {
            match self.word {
                "addrspace" => space = self.address_space()?,
                _ if count.is_none() && align.is_none() && self.word != "align" => count = Some(self.typed_value()?),
                _ => align = Some(self.explicit_alignment()?),
            }
        }
        self.require_layout(start, ty)?;
        let align = align.unwrap_or_else(|| self.module.layout.preferred_align(ty));
        let count = count.unwrap_or_else(|| self.ctx.int(Type::I32, 1).into());
        let data = InstData::new(Op::Alloca, self.ctx.ptr_type(space.unwrap_or(0)), &[count]);
        Ok(data.with_extra(Extra::Alloca { ty, align }))
    }

    fn explicit_alignment(&mut self) -> Result<Align> {
        self.expect_word("align")?;
        self.alignment()
    }

    fn ordering(&mut self) -> Result<AtomicOrdering> {
        self.expect_keyword("an ordering such as `seq_cst`", AtomicOrdering::from_name)
    }

    fn access(&mut self, start: Token, op: Op, is_atomic: bool) -> Result<InstData> {
        let mut access = Access::default();
        if op == Op::AtomicRmw {
            access.rmw = Some(self.expect_keyword("an operation such as `add`", RmwOp::from_name)?);
        }
        let (data, accessed) = self.access_operands(op)?;
        if is_atomic || !matches!(op, Op::Load | Op::Store) {
            if self.eat_word("singlethread") {
                access.sync_scope = Some(self.ctx.symbol("singlethread"));
            } else if self.eat_word("syncscope") {
                access.sync_scope =
                    Some(self.in_parentheses(Self::string)?).filter(|&name| !self.ctx.bytes(name).is_empty());
            }
            access.ordering = self.ordering()?;
        }
        if op == Op::CmpXchg {
            access.failure_ordering = self.ordering()?;
        }
        access.align = match op {
            Op::Fence => Align::ONE,
            _ if self.eat_operand_comma() => self.explicit_alignment()?,
            _ if is_atomic => return self.fail(start, "an atomic load or store needs an `align`"),
            Op::Load | Op::Store => self.natural_alignment(start, accessed)?,
            _ => self
                .require_layout(start, accessed)
                .map(|()| Align::new(self.module.layout.store_size(accessed).max(1)))?,
        };
        Ok(data.with_extra(Extra::Access(access)))
    }

    /// Also gives the type that is accessed.
    fn access_operands(&mut self, op: Op) -> Result<(InstData, Type)> {
        if op == Op::Fence {
            return Ok((InstData::new(op, Type::VOID, &[]), Type::VOID));
        }
        if op == Op::Load {
            let ty = self.explicit_type("load")?;
            return Ok((InstData::new(op, ty, &[self.typed_value()?]), ty));
        }
        let mut data = InstData::new(op, Type::VOID, &[self.typed_value()?, self.next_operand()?]);
        let accessed = self.type_of(data.operand(usize::from(op != Op::Store)));
        if op == Op::CmpXchg {
            data.operands.push(self.next_operand()?);
            data.ty = self.ctx.struct_type(&[accessed, Type::I1]);
        } else if op == Op::AtomicRmw {
            data.ty = accessed;
        }
        Ok((data, accessed))
    }
}
