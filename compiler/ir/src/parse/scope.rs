//! The names inside one function.

use std::rc::Rc;

use super::lexer::{Kind, Token};
use super::{Entry, Parser, Result};
use crate::{Block, Body, Const, ConstData, Context, GlobalId, HashMap, Id, Inst, Metadata, Name, Type, Value};

#[derive(Clone, Copy)]
pub(super) enum Local {
    Value(Value),
    Block(Block),
}

pub(super) struct Scope {
    pub function: Option<GlobalId>,
    pub body: Body,
    pub locals: HashMap<Name, Entry<Local>>,
    /// How many of the locals are still awaited.
    pub awaited: usize,
    pub next_number: u32,
    /// What got a number that the text does not show, and has not been used by it.
    pub unspoken: HashMap<u32, Local>,
    pub group_uses: Vec<(Inst, u32)>,
    pub intrinsic_calls: Vec<Inst>,
}

impl Scope {
    pub fn outside(ctx: Rc<Context>) -> Self {
        Self {
            function: None,
            body: Body::new(ctx, &[]),
            locals: HashMap::default(),
            awaited: 0,
            next_number: 0,
            unspoken: HashMap::default(),
            group_uses: Vec::new(),
            intrinsic_calls: Vec::new(),
        }
    }

    /// Finds a name, or makes what it will be defined as.
    pub fn mention(&mut self, name: Name, token: Token, reserve: impl FnOnce(&mut Body) -> Local) -> Local {
        let entry = self.locals.entry(name).or_insert_with(|| {
            if let Name::Number(number) = name
                && let Some(id) = self.unspoken.remove(&number)
            {
                return Entry { id, awaited: None };
            }
            self.awaited += 1;
            Entry { id: reserve(&mut self.body), awaited: Some(token) }
        });
        entry.id
    }
}

impl Parser<'_> {
    pub(super) fn typed_value(&mut self) -> Result<Value> {
        let ty = self.ty()?;
        self.value(ty)
    }

    pub(super) fn value(&mut self, ty: Type) -> Result<Value> {
        if ty == Type::METADATA {
            let metadata: Metadata = self.metadata()?;
            return Ok(self.ctx.intern_const(ty, ConstData::Metadata(metadata)).into());
        }
        if self.token.kind != Kind::Local || self.scope.function.is_none() {
            return self.operand_constant(ty).map(Value::Const);
        }
        let token = self.advance();
        if ty == Type::LABEL || self.ctx.signature(ty).is_some() {
            return self.fail(token, format!("a value of type {} cannot be an operand here", self.show(ty)));
        }
        match self.scope.mention(self.name_of(token)?, token, |body| Local::Value(body.reserve_inst(ty).into())) {
            Local::Value(value) => self.check_type(token, self.scope.body.type_of(value), ty).map(|()| value),
            Local::Block(_) => self.fail(token, format!("{} is a block, not a value", self.quote(token))),
        }
    }

    /// `label %name`
    pub(super) fn label(&mut self) -> Result<Block> {
        self.expect_word("label")?;
        self.block_use()
    }

    pub(super) fn block_use(&mut self) -> Result<Block> {
        let token = self.expect_kind(Kind::Local, "the name of a block")?;
        let name = self.name_of(token)?;
        match self.scope.mention(name, token, |body| Local::Block(body.reserve_block(name))) {
            Local::Block(block) => Ok(block),
            Local::Value(_) => self.fail(token, format!("{} is a value, not a block", self.quote(token))),
        }
    }

    /// Defines `written`, or the next number if that is no name. What was used under that name already is returned,
    /// and otherwise what `make` gives.
    pub(super) fn define_local(
        &mut self,
        token: Token,
        written: Name,
        make: impl FnOnce(&mut Body) -> Local,
    ) -> Result<(Name, Local)> {
        let name = if written == Name::None { Name::Number(self.scope.next_number) } else { written };
        if let Name::Number(number) = name {
            if number < self.scope.next_number {
                self.misnumbered.get_or_insert(token);
                match self.scope.unspoken.remove(&number) {
                    Some(Local::Block(block)) => self.scope.body.set_block_name(block, Name::None),
                    Some(Local::Value(Value::Inst(inst))) => self.scope.body.inst_mut(inst).name = Name::None,
                    Some(Local::Value(_)) => return self.fail(token, format!("`%{number}` is already a parameter")),
                    None => {}
                }
            }
            self.scope.next_number = self.scope.next_number.max(number + 1);
        }
        if let Some(entry) = self.scope.locals.get_mut(&name) {
            let id = entry.id;
            if entry.awaited.take().is_none() {
                let help = "each name is assigned once in a function: give this one a new name";
                return self.fail_with_help(token, format!("{} is defined twice", self.quote(token)), help);
            }
            self.scope.awaited -= 1;
            return Ok((name, id));
        }
        let id = make(&mut self.scope.body);
        match name {
            Name::Number(number) if written == Name::None => _ = self.scope.unspoken.insert(number, id),
            _ => _ = self.scope.locals.insert(name, Entry { id, awaited: None }),
        }
        Ok((name, id))
    }

    /// What stands in the parentheses of `blockaddress`.
    pub(super) fn block_address(&mut self, ty: Type) -> Result<Const> {
        let function = self.global_of_type(ty)?;
        self.expect(b',')?;
        let block = if self.scope.function == Some(function) {
            let block = self.block_use()?;
            self.scope.body.set_address_taken(block);
            block
        } else {
            let label = self.expect_kind(Kind::Local, "the name of a block")?;
            if self.definitions.contains_key(&function) {
                let block = self.finished_block(function, label)?;
                self.definitions[&function].body.set_address_taken(block);
                block
            } else {
                let name = self.name_of(label)?;
                Block::new(self.awaited_blocks.entry(function).or_default().insert_full(name, label).0)
            }
        };
        Ok(self.ctx.intern_const(ty, ConstData::BlockAddress(function, block)))
    }

    /// A block of a function that has been read.
    pub(super) fn finished_block(&self, function: GlobalId, label: Token) -> Result<Block> {
        let name = self.name_of(label)?;
        let block = self.definitions.get(&function).and_then(|super::Definition { body, blocks_by_name, .. }| {
            let index = || body.blocks().map(|block| (body.block_name(block), block)).collect();
            blocks_by_name.get_or_init(index).get(&name).copied()
        });
        block.ok_or_else(|| self.no_such_block(function, label))
    }

    pub(super) fn no_such_block(&self, function: GlobalId, label: Token) -> Box<crate::Diagnostic> {
        self.error(label, format!("`@{}` has no block {}", self.module.name_of(function), self.quote(label)))
    }
}
