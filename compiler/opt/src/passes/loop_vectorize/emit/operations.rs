//! The instructions of the nodes that compute, and of those that access memory.

use passlens_ir::{Align, Attr, AttrValue, Flags, Inst, InstData, Intrinsic, Name, Op, Symbol, Type, Value};

use super::carry::advance;
use super::round::Round;
use crate::passes::loop_vectorize::draft::{Form, Kind, NodeId, Span};
use crate::passes::loop_vectorize::survey::accesses::Walk;

impl Round<'_, '_> {
    pub fn make(&mut self, id: NodeId) -> Vec<Value> {
        let node = &self.draft.nodes[id];
        let bound = self.emitter.body.inst_id_bound();
        let values = match (&node.kind, node.form) {
            (&Kind::Given(value), _) => vec![value],
            (&Kind::Address(walk), Form::Hoisted) => vec![self.emitter.inputs.start(walk)],
            (Kind::Address(_), _) => Vec::new(),
            (Kind::Compute { .. } | Kind::Call(..), Form::Hoisted) => {
                let operands: Vec<Value> = node.operands.iter().map(|&operand| self.made[operand][0]).collect();
                vec![self.compute(id, self.from.block, node.ty, &operands)]
            }
            (Kind::Compute { .. } | Kind::Call(..), Form::Lanes) => {
                let lanes = (0..self.parts).flat_map(|part| (0..node.lanes).map(move |lane| (part, lane)));
                lanes.map(|(part, lane)| self.compute_lane(id, part, lane)).collect()
            }
            (Kind::Compute { .. } | Kind::Call(..), _) => self.for_parts(|round, part| round.compute_vector(id, part)),
            (&(Kind::Load(span) | Kind::Store(span)), _) => {
                self.for_parts(|round, part| round.wide_access(id, span, part))
            }
            (&(Kind::Gather(align) | Kind::Scatter(align)), _) => self.for_parts(|round, part| {
                let addresses = round.vector(node.operands[node.operands.len() - 1], part);
                round.masked_access(id, addresses, align, part).into()
            }),
            (Kind::Shuffle(mask), _) => self.for_parts(|round, part| {
                let first = round.vector(node.operands[0], part);
                let nothing = round.emitter.cx.ctx.poison(round.emitter.body.type_of(first)).into();
                let second = node.operands.get(1).map_or(nothing, |&second| round.vector(second, part));
                round.builder(id).shuffle(first, second, mask)
            }),
            (Kind::Repeat, _) => vec![self.repeat(id); self.parts as usize],
            (Kind::ActiveLanes, _) => self.for_parts(|round, part| round.active_lanes(id, part)),
            (&Kind::Counter(walk), _) => self.counter(id, walk),
            (Kind::FloatCounter, _) => self.float_counter(id),
            (Kind::Accumulator, _) => self.accumulator(id),
            (Kind::Previous, _) => self.previous(id),
            (&Kind::Fold { flags, .. }, _) => vec![self.fold(id, flags)],
        };
        let body = &mut *self.emitter.body;
        let name = body.derived_name(body[node.source].name, ".vec");
        for inst in values.iter().filter_map(|value| value.as_inst()).filter(|inst| inst.0 as usize >= bound) {
            if body[inst].ty != Type::VOID && body[inst].name == Name::None {
                body.inst_mut(inst).name = name;
            }
        }
        values
    }

    fn compute(&mut self, id: NodeId, block: passlens_ir::Block, ty: Type, operands: &[Value]) -> Value {
        let module = self.emitter.cx.module;
        let inst = match &self.draft.nodes[id].kind {
            &Kind::Call(intrinsic, flags) => {
                let call = self.builder_in(block, id).intrinsic(module, intrinsic, ty, operands);
                self.emitter.body.inst_mut(call).flags = flags;
                call
            }
            Kind::Compute { op, flags, extra } => {
                let ty = if *op == Op::Store { Type::VOID } else { ty };
                self.builder_in(block, id)
                    .insert(InstData::new(*op, ty, operands).with_flags(*flags).with_extra(extra.clone()))
            }
            _ => unreachable!("only these compute"),
        };
        self.inherit_type_tag(id, inst);
        inst.into()
    }

    fn inherit_type_tag(&mut self, id: NodeId, access: Inst) {
        let body = &mut *self.emitter.body;
        let tag = body[self.draft.nodes[id].source].metadata.get(Symbol::TBAA);
        if let Some(tag) = tag.filter(|_| body[access].access().is_some()) {
            body.inst_mut(access).metadata.set(Symbol::TBAA, tag);
        }
    }

    fn compute_vector(&mut self, id: NodeId, part: u32) -> Value {
        let node = &self.draft.nodes[id];
        let operand = |(index, &operand): (usize, &NodeId)| {
            let stays_scalar = match node.kind {
                Kind::Call(intrinsic, _) => intrinsic.immediates().contains(&index),
                _ => node.op() == Some(Op::GetElementPtr) && self.draft.nodes[operand].form == Form::Hoisted,
            };
            if stays_scalar { self.made[operand][0] } else { self.vector(operand, part) }
        };
        let operands: Vec<Value> = node.operands.iter().enumerate().map(operand).collect();
        self.compute(id, self.block, self.vector_type(id), &operands)
    }

    fn compute_lane(&mut self, id: NodeId, part: u32, lane: u32) -> Value {
        let node = &self.draft.nodes[id];
        let compute = |round: &mut Self| {
            let operands: Vec<Value> = node.operands.iter().map(|&operand| round.scalar(operand, part, lane)).collect();
            round.compute(id, round.block, node.ty, &operands)
        };
        let Some(mask) = node.mask else { return compute(self) };
        let (condition, before) = (self.scalar(mask, part, lane), self.block);
        let [taken, after] = ["lane.on", "lane.next"].map(|name| self.emitter.new_block(name));
        self.builder(id).branch(condition, taken, after);
        self.block = taken;
        let value = compute(self);
        self.builder(id).jump(after);
        self.block = after;
        let nothing = self.emitter.cx.ctx.poison(node.ty).into();
        if node.writes() { value } else { self.builder(id).phi(node.ty, &[(before, nothing), (taken, value)]).into() }
    }

    /// In the iteration that is `ahead` of the round's first.
    pub fn address(&mut self, id: NodeId, walk: Walk, ahead: i64) -> Value {
        let (start, step) = (self.emitter.inputs.start(walk), self.emitter.inputs.step(walk.step));
        let (index, ahead) = (self.index, self.emitter.index_constant(ahead));
        let mut builder = self.builder(id);
        let first = advance(&mut builder, start, step, index);
        advance(&mut builder, first, step, ahead)
    }

    fn wide_access(&mut self, id: NodeId, span: Span, part: u32) -> Value {
        let (node, lanes) = (&self.draft.nodes[id], self.draft.lanes);
        let lowest_lane = if span.stride < 0 { lanes - 1 } else { 0 };
        let address = self.address(id, span.walk, (part * lanes + lowest_lane).into());
        // Only the iterations that make the access vouch for its alignment.
        let align = span.align.at_offset(span.stride.unsigned_abs());
        if node.mask.is_some() {
            return self.masked_access(id, address, align, part).into();
        }
        let (ty, value) = (self.vector_type(id), node.operands.first().map(|&value| self.vector(value, part)));
        let access = match value {
            Some(value) => self.builder(id).store(value, address, align),
            None => self.builder(id).load(ty, address, align),
        };
        if !span.is_shared {
            self.inherit_type_tag(id, access);
        }
        access.into()
    }

    fn masked_access(&mut self, id: NodeId, address: Value, align: Align, part: u32) -> Inst {
        let (node, cx) = (&self.draft.nodes[id], self.emitter.cx);
        let mask = match node.mask {
            Some(mask) => self.vector(mask, part),
            None => self.splat(id, Value::TRUE),
        };
        let ty = self.vector_type(id);
        let intrinsic = match node.kind {
            Kind::Load(_) => Intrinsic::MaskedLoad,
            Kind::Store(_) => Intrinsic::MaskedStore,
            Kind::Gather(_) => Intrinsic::MaskedGather,
            _ => Intrinsic::MaskedScatter,
        };
        let (ty, arguments) = match node.writes() {
            true => (Type::VOID, [self.vector(node.operands[0], part), address, mask]),
            false => (ty, [address, mask, cx.ctx.poison(ty).into()]),
        };
        let call = self.builder(id).intrinsic(cx.module, intrinsic, ty, &arguments);
        let params = &mut self.emitter.body.inst_mut(call).call_mut().expect("a call").attrs.params;
        params[usize::from(node.writes())].set(Attr::Align, AttrValue::Int(align.bytes()));
        call
    }

    fn repeat(&mut self, id: NodeId) -> Value {
        let (node, ctx) = (&self.draft.nodes[id], self.emitter.cx.ctx);
        let fields: Vec<Value> = node.operands.iter().map(|&field| self.made[field][0]).collect();
        let nothing = ctx.poison(ctx.vector_type(node.ty, fields.len() as u32));
        let mut builder = self.builder_in(self.from.block, id);
        let insert = |once, (lane, &field)| builder.insert_element(once, field, ctx.int(Type::I64, lane));
        let once = (0..).zip(&fields).fold(nothing.into(), insert);
        let is_splat = fields.iter().all(|&field| field == fields[0]);
        let period = if is_splat { 1 } else { fields.len() as i32 };
        builder.shuffle(once, nothing, &(0..node.lanes as i32).map(|lane| lane % period).collect::<Vec<_>>())
    }

    fn active_lanes(&mut self, id: NodeId, part: u32) -> Value {
        let (module, total, index) = (self.emitter.cx.module, self.emitter.inputs.total, self.index);
        let (ty, ahead) = (self.vector_type(id), self.emitter.index_constant((part * self.draft.lanes).into()));
        let mut builder = self.builder(id);
        let first = builder.binary_with(Op::Add, Flags::empty(), index, ahead);
        let mask = builder.intrinsic(module, Intrinsic::ActiveLaneMask, ty, &[first, total]);
        self.emitter.named(mask, "active")
    }
}
