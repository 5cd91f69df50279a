//! The blocks of a function.

use super::attributes::Groups;
use super::functions::Parameter;
use super::lexer::{Kind, Token};
use super::scope::{Local, Scope};
use super::{Definition, Parser, Result};
use crate::{Block, Body, DebugRecord, GlobalId, Inst, InstData, Name, Position, Type, Value};

/// What a line of a function turns out to be.
pub(super) enum Statement {
    Inst(InstData),
    Call {
        data: InstData,
        groups: Groups,
        is_intrinsic: bool,
    },
    /// A call of `llvm.dbg.*`. One that says nothing usable gives no record.
    Debug(Option<DebugRecord>),
}

impl Parser<'_> {
    pub(super) fn body(&mut self, id: GlobalId, params: &[Parameter]) -> Result<()> {
        self.scope.function = Some(id);
        let mut named = Vec::new();
        for (index, param) in (0..).zip(params) {
            let written = param.name.map_or(Ok(Name::None), |token| self.name_of(token))?;
            let token = param.name.unwrap_or(self.token);
            named.push((param.ty, self.define_local(token, written, |_| Local::Value(Value::Arg(index)))?.0));
        }
        self.scope.body = Body::new(self.module.ctx.clone(), &named);
        for (name, token) in self.awaited_blocks.swap_remove(&id).unwrap_or_default() {
            match self.scope.mention(name, token, |body| Local::Block(body.reserve_block(name))) {
                Local::Block(block) => self.scope.body.set_address_taken(block),
                Local::Value(_) => return Err(self.no_such_block(id, token)),
            }
        }
        if !self.eat(b'{') {
            return self.expected("an attribute, or the `{` that starts the body");
        }
        self.block()?;
        while !self.eat(b'}') {
            match self.word {
                "uselistorder" => self.use_list_order()?,
                _ if self.token.kind == Kind::End => return self.expected("the `}` that ends the function"),
                _ => self.block()?,
            }
        }
        self.check_all_defined()?;
        let end = self.origin_of_line(self.previous.line);
        if let Some(function) = self.module.global_mut(id).function_mut() {
            function.end = end;
        }
        let scope = std::mem::replace(&mut self.scope, Scope::outside(self.module.ctx.clone()));
        let Scope { mut body, group_uses, intrinsic_calls, .. } = scope;
        body.trim();
        self.definitions
            .insert(id, Definition { body, group_uses, intrinsic_calls, blocks_by_name: Default::default() });
        Ok(())
    }

    fn check_all_defined(&self) -> Result<()> {
        if self.scope.awaited == 0 {
            return Ok(());
        }
        let awaited = self.scope.locals.values().filter_map(|entry| entry.awaited);
        let first = awaited.min_by_key(|token| token.start).unwrap_or(self.previous);
        self.fail(first, format!("{} is not defined in this function", self.quote(first)))
    }

    /// Before version 9, LLVM printed the number of an unnamed block only as `; <label>:7`.
    fn label_in_comment(&self) -> Option<Name> {
        let (_, rest) = self.text[self.previous.end as usize..self.token.start as usize].rsplit_once("; <label>:")?;
        let number = rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
        // Hand-edited text can have stale comments, so LLVM's own count wins if a branch asks for it.
        let is_awaited =
            |number| self.scope.locals.get(&Name::Number(number)).is_some_and(|entry| entry.awaited.is_some());
        (is_awaited(number) && !is_awaited(self.scope.next_number)).then_some(Name::Number(number))
    }

    fn block(&mut self) -> Result<()> {
        let token = self.token;
        let written =
            if self.eat_kind(Kind::Label) { self.name_of(token)? } else { self.label_in_comment().unwrap_or_default() };
        let (name, local) = self.define_local(token, written, |body| Local::Block(body.reserve_block(Name::None)))?;
        let Local::Block(block) = local else {
            return self.fail(token, "this block's name or number is used as a value earlier");
        };
        self.scope.body.set_block_name(block, name);
        self.scope.body.place_block(block, None);
        while self.scope.body.try_terminator(block).is_none() {
            self.statement(block)?;
        }
        Ok(())
    }

    fn statement(&mut self, block: Block) -> Result<()> {
        let start = self.token;
        let statement = match start.kind {
            Kind::Record => Statement::Debug(Some(self.debug_record()?)),
            Kind::Label | Kind::Punct(b'}') => {
                let help = "end it with `ret`, `br` or the like: no block falls through to the next";
                return self.fail_with_help(start, "the block before this has no terminator", help);
            }
            Kind::Local => {
                self.advance();
                self.expect(b'=')?;
                self.instruction()?
            }
            _ => self.instruction()?,
        };
        if matches!(statement, Statement::Debug(_)) {
            self.debug_styles[usize::from(start.kind != Kind::Record)] = true;
            if self.debug_styles == [true; 2] {
                return self.fail(start, "a module has either `#dbg_` records or calls of `@llvm.dbg.`, not both");
            }
        }
        match statement {
            Statement::Inst(data) => _ = self.append(start, block, data)?,
            Statement::Call { data, groups, is_intrinsic } => {
                let inst = self.append(start, block, data)?;
                self.scope.group_uses.extend(groups.into_iter().map(|number| (inst, number)));
                self.scope.intrinsic_calls.extend(is_intrinsic.then_some(inst));
            }
            Statement::Debug(Some(record)) => self.scope.body.add_debug_record(Position::End(block), record),
            Statement::Debug(None) => {}
        }
        Ok(())
    }

    fn append(&mut self, start: Token, block: Block, mut data: InstData) -> Result<Inst> {
        data.metadata = self.instruction_attachments()?;
        data.origin = self.origin_of_line(start.line);
        let written = if start.kind == Kind::Local { self.name_of(start)? } else { Name::None };
        if data.ty == Type::VOID {
            if written != Name::None {
                return self.fail(start, format!("this instruction has no result to call {}", self.quote(start)));
            }
            return Ok(self.scope.body.insert(Position::End(block), data));
        }
        let local;
        (data.name, local) =
            self.define_local(start, written, |body| Local::Value(body.reserve_inst(data.ty).into()))?;
        let Local::Value(Value::Inst(inst)) = local else {
            return self.fail(start, "this value's name or number is used as a block earlier");
        };
        if self.scope.body[inst].ty != data.ty {
            let defined = self.show(data.ty);
            let used = self.show(self.scope.body[inst].ty);
            return self.fail(start, format!("this has type {defined}, but is used as {used} earlier"));
        }
        self.scope.body.define(inst, Position::End(block), data);
        Ok(inst)
    }
}
