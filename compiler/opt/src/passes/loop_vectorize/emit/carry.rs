//! What goes from one round to the next, and what is left of it after the last.

use passlens_ir::{ApFloat, Builder, Const, Flags, HashMap, Inst, IntPredicate, Intrinsic, Op, Type, Value};

use super::round::{Round, Source};
use crate::passes::loop_vectorize::draft::{CarriedNode, Form, NodeId};
use crate::passes::loop_vectorize::survey::accesses::Walk;
use crate::passes::loop_vectorize::survey::carried::{Carried, Combine, Reduction, Step};

/// `start + step × times`, for an integer or a pointer.
pub fn advance(builder: &mut Builder, start: Value, step: Value, times: Value) -> Value {
    let ctx = builder.body.ctx.clone();
    let times = builder.resize(times, builder.body.type_of(step), false);
    let is_pointer = ctx.is_ptr(builder.body.type_of(start));
    let bytes = ctx.as_int(step).and_then(|step| step.to_i64()).filter(|bytes| is_pointer && (2..=64).contains(bytes));
    if let Some(bytes) = bytes.filter(|_| !times.is_const()) {
        return builder.gep(Flags::empty(), ctx.array_type(Type::I8, bytes as u64), start, &[times]);
    }
    let distance = builder.binary(Op::Mul, times, step);
    if is_pointer { builder.ptr_add(Flags::empty(), start, distance) } else { builder.binary(Op::Add, start, distance) }
}

/// `start` after `times` of the `update` that adds or subtracts `amount`.
pub fn advance_float(builder: &mut Builder, update: Inst, start: Value, amount: Value, times: Value) -> Value {
    let (op, flags) = (builder.body[update].op, builder.body[update].flags);
    let distance = builder.binary_with(Op::FMul, flags, times, amount);
    builder.binary_with(op, flags, start, distance)
}

impl<'a> Round<'_, 'a> {
    fn phi(&mut self, id: NodeId, first: Value) -> Inst {
        let (ty, before) = (self.emitter.body.type_of(first), self.from.block);
        self.builder_in(self.header, id).phi(ty, &[(before, first)])
    }

    /// A vector of what `lane` makes of each lane's number.
    fn numbered(&self, id: NodeId, lane: impl Fn(u32) -> Const) -> Value {
        let lanes: Vec<Const> = (0..self.draft.lanes).map(lane).collect();
        if let [only] = lanes[..] { only } else { self.emitter.cx.ctx.aggregate(self.vector_type(id), lanes) }.into()
    }

    /// Each part is `op` of the one before and `step`, and so is the first part of the next round.
    fn progression(&mut self, id: NodeId, first: Value, (op, flags): (Op, Flags), step: Value) -> Vec<Value> {
        let (phi, step) = (self.phi(id, first), self.splat(id, step));
        let mut next = phi.into();
        let parts = self.for_parts(|round, _| {
            let following = round.builder(id).binary_with(op, flags, next, step);
            std::mem::replace(&mut next, following)
        });
        self.phis.push((phi, Source::Value(next)));
        parts
    }

    pub fn counter(&mut self, id: NodeId, walk: Walk) -> Vec<Value> {
        let (ctx, ty, before) = (self.emitter.cx.ctx, self.draft.nodes[id].ty, self.from);
        let (start, step) = (self.emitter.inputs.start(walk), self.emitter.inputs.step(walk.step));
        let lanes = ctx.int(ty, self.draft.lanes.into());
        let mut builder = self.builder_in(before.block, id);
        let (start, stride) = (advance(&mut builder, start, step, before.index), builder.binary(Op::Mul, step, lanes));
        let [start, step] = [start, step].map(|value| self.splat(id, value));
        let numbers = self.numbered(id, |lane| ctx.int(ty, lane.into()));
        let first = advance(&mut self.builder_in(before.block, id), start, step, numbers);
        self.progression(id, first, (Op::Add, Flags::empty()), stride)
    }

    pub fn float_counter(&mut self, id: NodeId) -> Vec<Value> {
        let (ctx, node, before) = (self.emitter.cx.ctx, &self.draft.nodes[id], self.from);
        let Carried::Induction(Step::Float { update, amount }) = self.emitter.plan.survey.phis[&node.source] else {
            unreachable!("a float induction")
        };
        let kind = ctx.float_kind(node.ty).expect("a float");
        let number = |value: u32| ctx.float(node.ty, ApFloat::from_f64(kind, value.into()));
        let (op, flags) = (self.emitter.body[update].op, self.emitter.body[update].flags);
        let start = self.emitter.induction_at(node.source, before.index, before.block);
        let lanes = number(self.draft.lanes);
        let stride = self.builder_in(before.block, id).binary_with(Op::FMul, flags, amount, lanes);
        let [start, amount] = [start, amount].map(|value| self.splat(id, value));
        let numbers = self.numbered(id, number);
        let first = advance_float(&mut self.builder_in(before.block, id), update, start, amount, numbers);
        self.progression(id, first, (op, flags), stride)
    }

    /// The phi that a node stands for, with its value before the loop.
    fn carried(&self, id: NodeId) -> (CarriedNode, Value) {
        let place = self.draft.carried.iter().position(|carried| carried.node == id).expect("a carried node");
        (self.draft.carried[place], self.from.carried[place].1)
    }

    fn reduction(&self, phi: Inst) -> Option<&'a Reduction> {
        if let Carried::Reduction(reduction) = &self.emitter.plan.survey.phis[&phi] { Some(reduction) } else { None }
    }

    pub fn accumulator(&mut self, id: NodeId) -> Vec<Value> {
        let (node, (carried, start)) = (&self.draft.nodes[id], self.carried(id));
        let reduction = self.reduction(carried.phi).expect("a reduction");
        let (first, count) = match reduction.combine {
            _ if node.form == Form::Running => (start, 1),
            Combine::Extreme(_) => (self.splat(id, start), self.parts),
            _ => (self.splat(id, reduction.identity(self.emitter.cx.ctx, node.ty).into()), self.parts),
        };
        let add_phi = |part| {
            let phi = self.phi(id, first);
            self.phis.push((phi, Source::Node(carried.next, part)));
            phi.into()
        };
        (0..count).map(add_phi).collect()
    }

    pub fn previous(&mut self, id: NodeId) -> Vec<Value> {
        let (ctx, lanes, (carried, start)) = (self.emitter.cx.ctx, self.draft.lanes as i32, self.carried(id));
        let first = self.splat(id, start);
        let phi = self.phi(id, first);
        self.phis.push((phi, Source::Node(carried.next, self.parts - 1)));
        let mask: Vec<i32> = (lanes - 1..2 * lanes - 1).collect();
        let mut earlier = phi.into();
        self.for_parts(|round, part| {
            let current = round.vector(carried.next, part);
            let earlier = std::mem::replace(&mut earlier, current);
            match ctx.is_vector(round.vector_type(id)) {
                true => round.builder(id).shuffle(earlier, current, &mask),
                false => earlier,
            }
        })
    }

    pub fn fold(&mut self, id: NodeId, flags: Flags) -> Value {
        let node = &self.draft.nodes[id];
        let op = if self.emitter.cx.ctx.is_float(node.ty) { Op::FAdd } else { Op::Add };
        (0..self.parts).fold(self.made[node.operands[0]][0], |so_far, part| {
            let terms = self.vector(node.operands[1], part);
            self.add_lanes(id, op, flags, so_far, terms)
        })
    }

    fn call(&mut self, id: NodeId, intrinsic: Intrinsic, flags: Flags, ty: Type, arguments: &[Value]) -> Value {
        let cx = self.emitter.cx;
        let call = self.builder(id).intrinsic(cx.module, intrinsic, ty, arguments);
        self.emitter.body.inst_mut(call).flags = flags;
        call.into()
    }

    fn combine_lanes(&mut self, id: NodeId, combine: Combine, flags: Flags, vector: Value) -> Value {
        let ty = self.draft.nodes[id].ty;
        if self.draft.lanes == 1 { vector } else { self.call(id, combine.of_lanes(), flags, ty, &[vector]) }
    }

    /// `so_far` combined with every lane.
    fn add_lanes(&mut self, id: NodeId, op: Op, flags: Flags, so_far: Value, vector: Value) -> Value {
        let combine = Combine::Operator(op);
        if op.is_float_binary() && self.draft.lanes > 1 {
            return self.call(id, combine.of_lanes(), flags, self.draft.nodes[id].ty, &[so_far, vector]);
        }
        let lanes = self.combine_lanes(id, combine, flags, vector);
        self.builder(id).binary_with(op, flags, so_far, lanes)
    }

    fn reduce(&mut self, id: NodeId, reduction: &Reduction) -> Value {
        let (ctx, (carried, start)) = (self.emitter.cx.ctx, self.carried(id));
        let ty = self.draft.nodes[id].ty;
        let flags = if ctx.is_float(ty) { reduction.flags } else { Flags::empty() };
        let mut parts = self.for_parts(|round, part| round.vector(carried.next, part));
        if let Combine::Any(_) = reduction.combine {
            // A lane is poison if its last word was, and then the result is only defined if another lane says yes.
            parts = parts.into_iter().map(|part| self.builder(id).unary(Op::Freeze, part)).collect();
        }
        let whole = parts.into_iter().reduce(|a, b| match reduction.combine {
            Combine::Operator(op) => self.builder(id).binary_with(op, flags, a, b),
            Combine::Any(_) => self.builder(id).binary(Op::Or, a, b),
            Combine::Extreme(pick) | Combine::Last(pick) => self.call(id, pick, flags, self.vector_type(id), &[a, b]),
        });
        let whole = whole.expect("a part");
        if let Combine::Operator(op) = reduction.combine {
            return self.add_lanes(id, op, flags, start, whole);
        }
        let result = self.combine_lanes(id, reduction.combine, flags, whole);
        let mut builder = self.builder(id);
        match reduction.combine {
            Combine::Any(picked) => builder.select(result, picked, start),
            Combine::Last(_) => {
                let is_none = builder.icmp(IntPredicate::Eq, result, reduction.identity(ctx, ty));
                builder.select(is_none, start, result)
            }
            _ => result,
        }
    }

    /// For the next value of each carried phi, and for each of the survey's results.
    pub fn finals(&mut self) -> HashMap<Value, Value> {
        let (last_part, last_lane) = (self.parts - 1, self.draft.lanes - 1);
        let mut finals = HashMap::default();
        for &CarriedNode { phi, node, next } in &self.draft.carried {
            let value = match self.reduction(phi).filter(|_| self.draft.nodes[node].form == Form::Vector) {
                Some(reduction) => self.reduce(node, reduction),
                None => self.scalar(next, last_part, last_lane),
            };
            finals.insert(self.emitter.next_of(phi), value);
        }
        for &(result, node) in &self.draft.results {
            finals.entry(result).or_insert_with(|| self.scalar(node, last_part, last_lane));
        }
        finals
    }
}
