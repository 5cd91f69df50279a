//! Goes through a loop's schedule, and gives each instruction its node.

use passlens_ir::{Block, Extra, Flags, HashMap, IdVec, Inst, Intrinsic, Op, Type, Value};

use super::{CarriedNode, Draft, Form, Kind, Node, NodeId, Operands};
use crate::analysis::effects::is_speculatable;
use crate::analysis::scev::Recurrence;
use crate::passes::loop_vectorize::narrow::Widths;
use crate::passes::loop_vectorize::survey::accesses::Walk;
use crate::passes::loop_vectorize::survey::carried::{Carried, Step};
use crate::passes::loop_vectorize::survey::groups::Group;
use crate::passes::loop_vectorize::survey::{Subject, Survey};
use crate::{Element, Shape, VectorUnit};

/// All that a draft is made from, apart from its width.
#[derive(Clone, Copy)]
pub struct Recipe<'a> {
    pub subject: Subject<'a>,
    pub survey: &'a Survey,
    pub unit: Option<&'a dyn VectorUnit>,
    pub groups: &'a [Group],
    pub widths: &'a Widths,
    pub folds_tail: bool,
}

pub(super) struct Widener<'a> {
    pub recipe: Recipe<'a>,
    pub lanes: u32,
    pub nodes: IdVec<NodeId, Node>,
    pub made: HashMap<Value, NodeId>,
    pub block_masks: HashMap<Block, Option<NodeId>>,
    pub active_lanes: Option<NodeId>,
    /// The wide load of each group that has one so far, by its first member.
    pub group_loads: HashMap<Inst, NodeId>,
    /// The instruction that is being widened.
    pub source: Inst,
}

impl<'a> std::ops::Deref for Widener<'a> {
    type Target = Recipe<'a>;

    fn deref(&self) -> &Self::Target {
        &self.recipe
    }
}

pub fn build(recipe: Recipe, lanes: u32) -> Draft {
    let Recipe { subject, survey, folds_tail, .. } = recipe;
    let mut widener = Widener {
        recipe,
        lanes,
        nodes: IdVec::default(),
        made: HashMap::default(),
        block_masks: HashMap::default(),
        active_lanes: None,
        group_loads: HashMap::default(),
        source: subject.scev.body.terminator(subject.shape.latch),
    };
    widener.active_lanes = folds_tail.then(|| widener.add(Kind::ActiveLanes, Form::Vector, Type::I1, &[]));
    for &inst in &survey.schedule {
        widener.source = inst;
        if let Some(node) = widener.widen(inst) {
            widener.made.insert(inst.into(), node);
        }
    }
    let phis = survey.phis.iter().filter(|(_, carried)| !matches!(carried, Carried::Induction(_)));
    let carried = phis.map(|(&phi, _)| widener.close_cycle(phi)).collect();
    let plain_results = survey.results.iter().filter(|&&result| widener.reduction_at(result).is_none());
    let plain_results: Vec<Value> = plain_results.copied().collect();
    let results = plain_results.into_iter().map(|result| (result, widener.node_of(result))).collect();
    let needs_remainder = survey.exit.is_none() || recipe.groups.iter().any(Group::ends_in_gap);
    Draft { lanes, folds_tail, needs_remainder, nodes: widener.nodes, carried, results }
}

impl Widener<'_> {
    pub fn add(&mut self, kind: Kind, form: Form, ty: Type, operands: &[NodeId]) -> NodeId {
        let (lanes, source) = (self.lanes, self.source);
        self.nodes.push(Node { kind, form, ty, lanes, operands: operands.into(), mask: None, source })
    }

    /// What has only hoisted operands is hoisted too.
    pub fn add_pure(&mut self, kind: Kind, ty: Type, operands: &[NodeId]) -> NodeId {
        let is_hoisted = operands.iter().all(|&operand| self.nodes[operand].form == Form::Hoisted);
        self.add(kind, if is_hoisted { Form::Hoisted } else { Form::Vector }, ty, operands)
    }

    pub fn compute(&mut self, op: Op, ty: Type, operands: &[NodeId]) -> NodeId {
        self.add_pure(Kind::Compute { op, flags: Flags::empty(), extra: Extra::None }, ty, operands)
    }

    pub fn select(&mut self, condition: NodeId, if_true: NodeId, if_false: NodeId) -> NodeId {
        self.compute(Op::Select, self.nodes[if_true].ty, &[condition, if_true, if_false])
    }

    pub fn node_of(&mut self, value: impl Into<Value>) -> NodeId {
        let value = value.into();
        if let Some(&node) = self.made.get(&value) {
            return node;
        }
        debug_assert!(self.subject.inside(value).is_none(), "the schedule has operands first");
        let node = self.add(Kind::Given(value), Form::Hoisted, self.subject.scev.body.type_of(value), &[]);
        self.made.insert(value, node);
        node
    }

    pub fn shape_of(&self, ty: Type) -> Shape {
        let module = self.subject.scev.module;
        Element::of(&module.ctx, &module.layout, ty).expect("a type that the survey accepts").times(self.lanes)
    }

    fn close_cycle(&mut self, phi: Inst) -> CarriedNode {
        self.source = phi;
        let (_, next) = self.subject.start_and_next(phi).expect("a header phi");
        let (node, mut next) = (self.node_of(phi), self.node_of(next));
        if let Some(active) = self.active_lanes
            && matches!(self.nodes[node], Node { kind: Kind::Accumulator, form: Form::Vector, .. })
        {
            next = self.select(active, next, node);
        }
        CarriedNode { phi, node, next }
    }

    fn widen(&mut self, inst: Inst) -> Option<NodeId> {
        let (subject, survey) = (self.subject, self.survey);
        let data = &subject.scev.body[inst];
        if let Some(access) = survey.accesses.get(&inst) {
            return self.access(access);
        }
        if let Some(carried) = survey.phis.get(&inst) {
            return Some(self.header_phi(inst, carried));
        }
        if let Some(node) = self.link_of_reduction(inst) {
            return Some(node);
        }
        Some(match (data.op, subject.counter(inst.into())) {
            (op, _) if op.is_terminator() => return None,
            (Op::Trunc, Some(counter)) => self.counter(counter, data.ty),
            (Op::Phi, _) => self.blend(inst, &mut |widener, value| widener.operand(inst, value)),
            _ => self.operation(inst),
        })
    }

    fn header_phi(&mut self, phi: Inst, carried: &Carried) -> NodeId {
        let scev = self.subject.scev;
        let ty = scev.body[phi].ty;
        let (start, next) = self.subject.start_and_next(phi).expect("a header phi");
        match carried {
            Carried::Induction(Step::Exact(counter)) if scev.body.ctx.is_ptr(ty) => {
                let start = self.node_of(start);
                self.pointers(start, counter.step)
            }
            &Carried::Induction(Step::Exact(counter)) => self.counter(counter, ty),
            Carried::Induction(Step::Float { .. }) => self.add(Kind::FloatCounter, Form::Vector, ty, &[]),
            Carried::Reduction(reduction) => self.accumulator(phi, reduction),
            Carried::Previous => {
                let next = self.node_of(next);
                self.add(Kind::Previous, Form::Vector, ty, &[next])
            }
        }
    }

    fn counter(&mut self, Recurrence { start, step, .. }: Recurrence, ty: Type) -> NodeId {
        self.add(Kind::Counter(Walk { base: None, start, step }), Form::Vector, ty, &[])
    }

    /// A vector of addresses that go up by `step` bytes from `start`.
    pub fn pointers(&mut self, start: NodeId, step: crate::analysis::scev::Expr) -> NodeId {
        let scev = self.subject.scev;
        let bits = scev.bits(step);
        let offsets = Recurrence { start: scev.constant(bits, 0), step, id: self.subject.shape.id };
        let offsets = self.counter(offsets, scev.body.ctx.int_type(bits));
        let kind = Kind::Compute { op: Op::GetElementPtr, flags: Flags::empty(), extra: Extra::Gep(Type::I8) };
        self.add_pure(kind, self.nodes[start].ty, &[start, offsets])
    }

    /// In the lanes that `user` computes in.
    fn operand(&mut self, user: Inst, value: Value) -> NodeId {
        let ctx = &self.subject.scev.module.ctx;
        let node = self.node_of(value);
        let is_wider = |&width: &u32| ctx.int_bits(self.nodes[node].ty) > Some(width);
        match self.widths.get(&user).copied().filter(is_wider).map(|width| ctx.int_type(width)) {
            Some(ty) if value.is_const() && ctx.as_int(value).is_some() => {
                self.node_of(ctx.int(ty, ctx.as_int(value).map_or(0, |int| int.low_u64() as i64)))
            }
            Some(ty) => self.compute(Op::Trunc, ty, &[node]),
            None => node,
        }
    }

    pub fn operation(&mut self, inst: Inst) -> NodeId {
        let (body, module) = (self.subject.scev.body, self.subject.scev.module);
        let data = &body[inst];
        let values = if data.op == Op::Call { data.args() } else { data.operands() };
        let mut operands: Operands = values.iter().map(|&value| self.operand(inst, value)).collect();
        let (mut ty, mut flags) = (data.ty, data.flags - Flags::TAIL - Flags::NO_TAIL - Flags::MUST_TAIL);
        if let Some(&width) = self.widths.get(&inst) {
            flags = Flags::empty();
            ty = if matches!(data.op, Op::Trunc | Op::ICmp) { ty } else { body.ctx.int_type(width) };
            if data.intrinsic() == Some(Intrinsic::Abs) {
                operands[1] = self.node_of(Value::FALSE);
            }
            if data.op.is_cast() && self.nodes[operands[0]].ty == ty {
                return operands[0];
            }
        }
        if data.op.is_int_division()
            && !is_speculatable(module, data)
            && let Some(mask) = self.mask_of(body.block_of(inst))
        {
            let one = self.node_of(body.ctx.int(ty, 1));
            operands[1] = self.select(mask, operands[1], one);
        }
        let kind = match data.intrinsic() {
            Some(intrinsic) => Kind::Call(intrinsic, flags),
            None => Kind::Compute { op: data.op, flags, extra: data.extra.clone() },
        };
        self.add_pure(kind, ty, &operands)
    }
}
