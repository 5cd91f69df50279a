//! Gives each value and block of a function a name of its own.

use std::rc::Rc;

use super::Printer;
use super::text::Text;
use crate::{Block, Body, GlobalId, HashSet, Id, IdMap, Inst, Name, Order, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Numbering {
    Sequential,
    Stable,
}

#[derive(Clone, Copy)]
pub(super) enum Local {
    Arg(u32),
    Inst(Inst),
    Block(Block),
}

impl Local {
    fn own_name(self, body: &Body) -> Name {
        match self {
            Self::Arg(index) => body.params()[index as usize].name,
            Self::Inst(inst) => body[inst].name,
            Self::Block(block) => body.block_name(block),
        }
    }

    /// What it is called for want of a name, and a number that it keeps for life.
    fn stem(self, body: &Body) -> (&'static str, usize) {
        match self {
            Self::Arg(index) => ("arg", index as usize),
            Self::Inst(inst) => ("v", body.serial(inst) as usize),
            Self::Block(block) => ("bb", block.index()),
        }
    }
}

/// The names that differ from those in the body.
#[derive(Default)]
pub(super) struct Locals {
    args: Vec<Name>,
    insts: IdMap<Inst, Name>,
    blocks: IdMap<Block, Name>,
}

impl Locals {
    pub fn new(body: &Body, numbering: Numbering) -> Self {
        let mut locals = Self { args: vec![Name::None; body.params().len()], ..Self::default() };
        let is_stable = numbering == Numbering::Stable;
        let args = (0..body.params().len() as u32).map(Local::Arg);
        let has_result = |&inst: &Inst| body[inst].ty != Type::VOID;
        let mut named = Vec::new();
        let mut next = 0;
        let in_block =
            |block| [Local::Block(block)].into_iter().chain(body.insts(block).filter(has_result).map(Local::Inst));
        for local in args.chain(body.blocks().flat_map(in_block)) {
            if is_stable || matches!(local.own_name(body), Name::Text(_)) {
                named.push(local);
            } else {
                locals.set(local, Name::Number(next));
                next += 1;
            }
        }
        // The oldest keeps a name that several have, wherever it moves.
        if is_stable {
            named.order_by_key(|local| (!matches!(local, Local::Arg(_)), local.stem(body).1));
        }
        let mut taken = HashSet::with_capacity_and_hasher(named.len(), Default::default());
        named.retain(|local| local.own_name(body) == Name::None || !taken.insert(local.own_name(body)));
        let mut counter = 0;
        for local in named {
            let (stem, id) = local.stem(body);
            let base = match local.own_name(body) {
                Name::Text(name) if is_stable => [body.ctx.bytes(name), format!(".{id}").as_bytes()].concat(),
                Name::Text(name) => body.ctx.bytes(name).to_vec(),
                _ => format!("{stem}{id}").into_bytes(),
            };
            let mut name = Name::Text(body.ctx.symbol(&base));
            while !taken.insert(name) {
                counter += 1;
                let dot = if base.last().is_some_and(u8::is_ascii_digit) { "." } else { "" };
                name = Name::Text(body.ctx.symbol([&base, format!("{dot}{counter}").as_bytes()].concat()));
            }
            locals.set(local, name);
        }
        locals
    }

    fn set(&mut self, local: Local, name: Name) {
        match local {
            Local::Arg(index) => self.args[index as usize] = name,
            Local::Inst(inst) => self.insts[inst] = name,
            Local::Block(block) => self.blocks[block] = name,
        }
    }

    pub fn get(&self, body: &Body, local: Local) -> Name {
        let given = match local {
            Local::Arg(index) => self.args.get(index as usize).copied().unwrap_or_default(),
            Local::Inst(inst) => self.insts[inst],
            Local::Block(block) => self.blocks[block],
        };
        if given == Name::None { local.own_name(body) } else { given }
    }

    /// Without the `%`.
    pub fn write(&self, text: &mut String, body: &Body, local: Local) {
        match self.get(body, local) {
            Name::None => {
                let (stem, id) = local.stem(body);
                text.push_str(stem);
                text.number(id as u64);
            }
            name => text.name(&body.ctx, name),
        }
    }
}

impl Printer<'_> {
    pub(super) fn local(&mut self, body: &Body, local: Local) {
        self.out.text.push('%');
        self.locals.write(&mut self.out.text, body, local);
    }

    pub(super) fn value(&mut self, body: &Body, value: Value) {
        match value {
            Value::Inst(inst) => self.local(body, Local::Inst(inst)),
            Value::Arg(index) => self.local(body, Local::Arg(index)),
            Value::Const(constant) => self.constant(constant),
        }
    }

    pub(super) fn typed_value(&mut self, body: &Body, value: Value) {
        self.ty(body.type_of(value));
        self.put(" ");
        self.value(body, value);
    }

    pub(super) fn global_name(&mut self, id: GlobalId) {
        self.put("@");
        match (self.module[id].name, self.global_numbers.get(&id)) {
            (_, Some(&number)) => self.number(number),
            (Name::None, _) => self.number(u64::from(self.module.input_numbers.global_bound) + id.index() as u64),
            (name, _) => self.out.text.name(self.ctx, name),
        }
    }

    pub(super) fn block_address(&mut self, function: GlobalId, block: Block, ty: Type) {
        let Some(body) = self.module[function].body().filter(|body| body.contains_block(block)) else {
            // The address of a block that is gone is only known not to be null.
            self.put("inttoptr (i32 1 to ");
            self.ty(ty);
            return self.put(")");
        };
        self.put("blockaddress(");
        self.global_name(function);
        self.put(", %");
        let locals = self.other_locals.entry(function).or_insert_with(|| Rc::new(Locals::new(body, self.numbering)));
        locals.write(&mut self.out.text, body, Local::Block(block));
        self.put(")");
    }
}
