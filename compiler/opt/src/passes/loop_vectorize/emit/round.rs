//! The body of one vector loop. It does each node for all parts of the round, and then the next.

use passlens_ir::{Block, Builder, Flags, HashMap, IdVec, Inst, IntPredicate, Op, Symbol, Type, Value};

use super::{Emitter, Progress};
use crate::passes::loop_vectorize::choice::Stage;
use crate::passes::loop_vectorize::draft::{Draft, Form, Kind, NodeId};
use crate::passes::loop_vectorize::request::metadata_after;

pub(super) struct Round<'r, 'a> {
    pub emitter: &'r mut Emitter<'a>,
    pub draft: &'r Draft,
    pub parts: u32,
    pub from: &'r Progress,
    pub header: Block,
    /// Where the next instruction goes.
    pub block: Block,
    /// The round's first iteration.
    pub index: Value,
    /// For each node: its one value, or that of each part, or that of each lane of each part.
    pub made: IdVec<NodeId, Vec<Value>>,
    /// The vectors that stand for nodes of other forms.
    vectors: HashMap<(NodeId, u32), Value>,
    /// The header's phis, with the node and the part that each gets from the round before.
    pub phis: Vec<(Inst, Source)>,
}

#[derive(Clone, Copy)]
pub(super) enum Source {
    Value(Value),
    Node(NodeId, u32),
}

impl<'r, 'a> Round<'r, 'a> {
    /// Gives the block after the loop, and what the loop's values have become there.
    pub fn build(
        emitter: &'r mut Emitter<'a>,
        Stage { draft, parts }: &'r Stage,
        from: &'r Progress,
        end: Value,
        name: &str,
    ) -> (Block, HashMap<Value, Value>) {
        let header = emitter.new_block(&format!("{name}.body"));
        emitter.at(from.block).jump(header);
        let ty = emitter.body.type_of(from.index);
        let counter = emitter.at(header).phi(ty, &[(from.block, from.index)]);
        let index = emitter.named(counter, "index");
        let made = IdVec::filled(draft.nodes.len(), Vec::new());
        let (vectors, phis) = (HashMap::default(), Vec::new());
        let mut round = Self { emitter, draft, parts: *parts, from, header, block: header, index, made, vectors, phis };

        let uses = draft.count_uses(|node| &node.operands);
        for id in draft.nodes.ids().filter(|&id| uses[id] > 0) {
            round.made[id] = round.make(id);
        }
        round.close_phis();

        let (latch, span) = (round.block, round.emitter.index_constant((draft.lanes * parts).into()));
        let after = round.emitter.new_block(&format!("{name}.end"));
        let mut builder = round.emitter.at(latch);
        let next = builder.binary_with(Op::Add, Flags::NUW, index, span);
        let is_last = builder.icmp(IntPredicate::Eq, next, end);
        let back_edge = builder.branch(is_last, after, header);
        let metadata = metadata_after(round.emitter.cx.ctx, round.emitter.metadata, false);
        round.emitter.body.inst_mut(back_edge).metadata.set(Symbol::LOOP, metadata);
        round.emitter.named(next, "index.next");
        round.emitter.body.add_pair(counter, next, latch);

        round.block = after;
        (after, round.finals())
    }

    fn close_phis(&mut self) {
        for (phi, source) in std::mem::take(&mut self.phis) {
            let value = match source {
                Source::Value(value) => value,
                Source::Node(node, _) if self.draft.nodes[node].form == Form::Running => self.made[node][0],
                Source::Node(node, part) => self.vector(node, part),
            };
            self.emitter.body.add_pair(phi, value, self.block);
        }
    }

    /// Builds in the loop, or after it once that is closed.
    pub fn builder(&mut self, id: NodeId) -> Builder<'_> {
        self.builder_in(self.block, id)
    }

    pub fn builder_in(&mut self, block: Block, id: NodeId) -> Builder<'_> {
        let body = &mut *self.emitter.body;
        body.build_at(body.end_of(block), self.draft.nodes[id].source)
    }

    pub fn vector_type(&self, id: NodeId) -> Type {
        let node = &self.draft.nodes[id];
        if node.lanes == 1 { node.ty } else { self.emitter.cx.ctx.vector_type(node.ty, node.lanes) }
    }

    /// Made before the loop.
    pub fn splat(&mut self, id: NodeId, value: Value) -> Value {
        let (ctx, lanes) = (self.emitter.cx.ctx, self.draft.lanes);
        if lanes == 1 {
            return value;
        }
        let ty = ctx.vector_type(self.emitter.body.type_of(value), lanes);
        if let Some(constant) = value.as_const() {
            return ctx.splat(ty, constant).into();
        }
        let mut builder = self.builder_in(self.from.block, id);
        let first = builder.insert_element(ctx.poison(ty).into(), value, ctx.int(Type::I64, 0));
        let splat = builder.shuffle(first, ctx.poison(ty), &vec![0; lanes as usize]);
        self.emitter.named(splat, "splat")
    }

    pub fn vector(&mut self, id: NodeId, part: u32) -> Value {
        let node = &self.draft.nodes[id];
        let key = (id, if node.form == Form::Hoisted { 0 } else { part });
        if let Some(&known) = self.vectors.get(&key) {
            return known;
        }
        let vector = match node.form {
            Form::Vector => return self.made[id][part as usize],
            Form::Hoisted | Form::Running => self.splat(id, self.made[id][0]),
            Form::Lanes if node.lanes == 1 => self.scalar(id, part, 0),
            Form::Lanes => {
                let ctx = self.emitter.cx.ctx;
                (0..node.lanes).fold(ctx.poison(self.vector_type(id)).into(), |vector, lane| {
                    let scalar = self.scalar(id, part, lane);
                    self.builder(id).insert_element(vector, scalar, ctx.int(Type::I64, lane.into()))
                })
            }
        };
        self.vectors.insert(key, vector);
        vector
    }

    pub fn scalar(&mut self, id: NodeId, part: u32, lane: u32) -> Value {
        let node = &self.draft.nodes[id];
        match (node.form, &node.kind) {
            (Form::Hoisted | Form::Running, _) => self.made[id][0],
            (Form::Lanes, &Kind::Address(walk)) => self.address(id, walk, (part * node.lanes + lane).into()),
            (Form::Lanes, _) => self.made[id][(part * node.lanes + lane) as usize],
            (Form::Vector, _) if node.lanes == 1 => self.made[id][part as usize],
            (Form::Vector, _) => {
                let (vector, lane) = (self.made[id][part as usize], self.emitter.cx.ctx.int(Type::I64, lane.into()));
                self.builder(id).extract_element(vector, lane)
            }
        }
    }

    pub fn for_parts(&mut self, mut make: impl FnMut(&mut Self, u32) -> Value) -> Vec<Value> {
        (0..self.parts).map(|part| make(self, part)).collect()
    }
}
