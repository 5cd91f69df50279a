//! What one round of a draft costs, and how many registers it needs.

mod formulas;

use passlens_ir::{Body, Extra, IdSet, IdVec, Module, Op, Type};

use super::draft::{Draft, Form, Kind, Node, NodeId};
use super::survey::Subject;
use crate::analysis::prices::like_lane;
use crate::{Cost, Element, Operand, Shape, VectorUnit, Work};

/// Counting and branching back, of which unrolling saves half.
const LOOP_OVERHEAD: Cost = 1;
/// A test and a branch that skip one lane's access.
const BRANCH: Cost = 2;
/// A store and a load for a value that gets no register.
const SPILL: Cost = 2;

#[derive(Clone, Copy, Debug, Default)]
pub struct Price {
    pub cost: Cost,
    /// The most registers that are in use at once, apart from those of hoisted values.
    pub registers: u32,
    pub hoisted_registers: u32,
    /// The most registers that one value takes.
    pub pieces: u32,
    /// The dearest node, and its cost.
    pub dearest: Option<(NodeId, Cost)>,
}

struct Pricer<'a> {
    module: &'a Module,
    body: &'a Body,
    unit: &'a dyn VectorUnit,
    draft: &'a Draft,
    uses: IdVec<NodeId, u32>,
    /// Those with a user that takes its lanes one by one, and those with one that takes a vector.
    wanted_in_lanes: IdSet<NodeId>,
    wanted_whole: IdSet<NodeId>,
}

fn inputs(node: &Node) -> &[NodeId] {
    if let Kind::Fold { inputs, .. } = &node.kind { inputs } else { &node.operands }
}

pub fn price(subject: Subject, unit: &dyn VectorUnit, draft: &Draft) -> Price {
    let body = subject.scev.body;
    let pricer = Pricer::new(subject.scev.module, body, unit, draft);
    let (costs, vanishing) = pricer.costs();
    let mut price = pricer.registers(&vanishing);
    // In halves, since a scalar loop is taken to run a conditional block every other time.
    let mut halves = 0;
    for (id, node) in pricer.needed().filter(|(_, node)| node.form != Form::Hoisted) {
        let cost = costs[id] + pricer.cost_of_moves(id, node);
        let is_skipped = draft.lanes == 1 && subject.is_conditional(body.block_of(node.source)) || node.branches();
        let branches = if node.branches() { draft.lanes * BRANCH + pricer.cost_of_testing_lanes(node) } else { 0 };
        halves += if is_skipped { cost } else { 2 * cost } + 2 * branches;
        if price.dearest.is_none_or(|(_, most)| cost + branches > most) {
            price.dearest = Some((id, cost + branches));
        }
    }
    let spilled = price.registers.saturating_sub(unit.register_count());
    price.cost = halves.div_ceil(2) + LOOP_OVERHEAD + if draft.lanes > 1 { spilled * SPILL } else { 0 };
    price
}

impl<'a> Pricer<'a> {
    fn new(module: &'a Module, body: &'a Body, unit: &'a dyn VectorUnit, draft: &'a Draft) -> Self {
        let uses = draft.count_uses(inputs);
        let wanted = |in_lanes: bool| {
            let users = draft.nodes.iter().filter(|&(id, user)| uses[id] > 0 && (user.form == Form::Lanes) == in_lanes);
            users.flat_map(|(_, user)| inputs(user)).copied().collect()
        };
        Self { module, body, unit, draft, wanted_in_lanes: wanted(true), wanted_whole: wanted(false), uses }
    }

    /// The cost of each node, and the nodes that need no register because one instruction does several of them.
    fn costs(&self) -> (IdVec<NodeId, Cost>, IdSet<NodeId>) {
        let mut costs = IdVec::filled(self.draft.nodes.len(), 0);
        let mut vanishing = IdSet::default();
        for (id, node) in self.needed().filter(|(_, node)| node.form != Form::Hoisted) {
            costs[id] = self.own_cost(node);
            if let Some((members, whole)) = self.partial_sums(node) {
                members.iter().for_each(|&member| costs[member] = 0);
                members.into_iter().chain([id]).for_each(|member| _ = vanishing.insert(member));
                costs[id] = whole;
            }
            let is_split = || self.vector_shape(&self.draft.nodes[node.operands[0]]).bits() > self.unit.register_bits();
            // A product of extended lanes may be the only one that the target has for their width.
            let is_long_product = || node.op() == Some(Op::Mul) && self.unit.has_long_products();
            if node.form == Form::Vector
                && (node.op() == Some(Op::Trunc) && is_split() || is_long_product())
                && let Some((members, whole)) = self.formula(id)
                && whole < members.iter().map(|&member| costs[member]).sum()
            {
                for &member in members.iter().filter(|&&member| member != id) {
                    costs[member] = 0;
                    if (whole as usize) < members.len() {
                        vanishing.insert(member);
                    }
                }
                costs[id] = whole;
            }
        }
        (costs, vanishing)
    }

    /// For a step of a sum whose term is extended, or the product of two such: the nodes that it stands for, and its cost.
    fn partial_sums(&self, sum: &Node) -> Option<(Vec<NodeId>, Cost)> {
        let nodes = &self.draft.nodes;
        let &[a, b] = &sum.operands[..] else { return None };
        let is_accumulator = |id: NodeId| matches!(nodes[id].kind, Kind::Accumulator) && self.uses[id] <= 2;
        let (total, term) = [(a, b), (b, a)].into_iter().find(|&(total, _)| is_accumulator(total))?;
        if sum.op() != Some(Op::Add) || sum.form != Form::Vector || self.uses[term] != 1 {
            return None;
        }
        let is_extension = |id: NodeId| matches!(nodes[id].op(), Some(Op::ZExt | Op::SExt));
        let inner = if is_extension(term) { nodes[term].operands[0] } else { term };
        let bits = self.element(sum.ty).bits();
        let price = |extensions: &[NodeId]| {
            let source = |id: NodeId| is_extension(id).then(|| (nodes[id].op(), nodes[nodes[id].operands[0]].ty));
            source(extensions[0]).filter(|&first| extensions.iter().all(|&id| source(id) == Some(first)))?;
            let from = self.vector_shape(&nodes[nodes[extensions[0]].operands[0]]);
            self.unit.cost_of_partial_sums(from, bits, extensions.len() == 2)
        };
        let of_products = || {
            let factors = &nodes[inner].operands[..];
            let cost = (nodes[inner].op() == Some(Op::Mul)).then(|| price(factors))??;
            Some(([&[total, term, inner], factors].concat(), cost))
        };
        of_products().or_else(|| Some((vec![total, term], price(&[term])?)))
    }

    fn needed(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        self.draft.nodes.iter().filter(|&(id, _)| self.uses[id] > 0)
    }

    fn element(&self, ty: Type) -> Element {
        Element::of(&self.module.ctx, &self.module.layout, ty).expect("a type that the survey accepts")
    }

    fn vector_shape(&self, node: &Node) -> Shape {
        self.element(node.ty).times(node.lanes)
    }

    /// A mask that only ends the loop is the hardware's business, where it has that.
    fn is_masked(&self, node: &Node) -> bool {
        let is_tail = |mask: NodeId| matches!(self.draft.nodes[mask].kind, Kind::ActiveLanes);
        node.mask.is_some_and(|mask| !(is_tail(mask) && self.unit.predicates_tails()))
    }

    fn own_cost(&self, node: &Node) -> Cost {
        let cost = |work| self.unit.cost(&work);
        let shape = self.vector_shape(node);
        let operand = |index: usize| &self.draft.nodes[node.operands[index]];
        match &node.kind {
            Kind::Given(_) | Kind::Address(_) | Kind::Repeat | Kind::Accumulator => 0,
            Kind::Compute { .. } | Kind::Call(..) if node.form == Form::Lanes => node.lanes * self.computing(node, 1),
            Kind::Compute { .. } | Kind::Call(..) => self.computing(node, node.lanes),
            Kind::Counter(_) | Kind::Previous if node.lanes == 1 => 0,
            Kind::Counter(_) => cost(Work::Arithmetic(Op::Add, shape, Operand::Uniform)),
            Kind::FloatCounter => cost(Work::Arithmetic(Op::FAdd, shape, Operand::Uniform)),
            Kind::ActiveLanes if self.unit.predicates_tails() => 0,
            Kind::ActiveLanes => 2 + 2 * (64 * node.lanes).div_ceil(self.unit.register_bits()),
            Kind::Load(_) => cost(if self.is_masked(node) { Work::MaskedLoad(shape) } else { Work::Load(shape) }),
            Kind::Store(_) if self.is_masked(node) => cost(Work::MaskedStore(shape)),
            Kind::Store(_) => cost(Work::Store(shape)).saturating_sub(self.saved_by_narrowing_store(node)),
            Kind::Gather(_) => cost(Work::Gather(shape)),
            Kind::Scatter(_) => cost(Work::Scatter(shape)),
            Kind::Shuffle(mask) => cost(Work::Shuffle(self.vector_shape(operand(0)), mask.clone())),
            Kind::Previous => {
                cost(Work::Shuffle(shape, (0..node.lanes as i32).map(|lane| node.lanes as i32 - 1 + lane).collect()))
            }
            Kind::Fold { .. } if matches!(shape.element, Element::Float(_)) => 2 * node.lanes,
            Kind::Fold { .. } => 1,
        }
    }

    fn saved_by_narrowing_store(&self, store: &Node) -> Cost {
        let value = &self.draft.nodes[store.operands[0]];
        if value.op() != Some(Op::Trunc) || value.form != Form::Vector || self.uses[store.operands[0]] != 1 {
            return 0;
        }
        let (from, to) = (self.vector_shape(&self.draft.nodes[value.operands[0]]), self.vector_shape(store));
        let apart = self.unit.cost(&Work::Cast { op: Op::Trunc, from, to }) + self.unit.cost(&Work::Store(to));
        apart.saturating_sub(self.unit.cost(&Work::TruncatingStore { from, to }))
    }

    fn computing(&self, node: &Node, lanes: u32) -> Cost {
        let cost = |work| self.unit.cost(&work);
        let shape = self.element(node.ty).times(lanes);
        let first = &self.draft.nodes[node.operands[0]];
        let input = self.element(first.ty).times(lanes);
        let (op, extra) = match &node.kind {
            Kind::Compute { op, extra, .. } => (*op, extra),
            &Kind::Call(intrinsic, _) => return cost(Work::Intrinsic(intrinsic, input)),
            _ => return 0,
        };
        match (op, extra) {
            (_, &Extra::ICmp(predicate)) => cost(Work::CompareInts(predicate, input)),
            (_, &Extra::FCmp(predicate)) => cost(Work::CompareFloats(predicate, input)),
            (Op::Select, _) if node.ty == Type::I1 => cost(Work::Arithmetic(Op::And, shape, Operand::Any)),
            (Op::Select, _) => cost(Work::Select(shape)),
            (Op::Load, _) => cost(Work::Load(shape)),
            (Op::Store, _) => cost(Work::Store(shape)),
            (Op::Freeze | Op::BitCast | Op::AddrSpaceCast, _) => 0,
            (Op::GetElementPtr, _) if lanes == 1 => 0,
            (Op::GetElementPtr, _) => 2 * cost(Work::Arithmetic(Op::Add, shape, Operand::Any)),
            (Op::PtrToInt | Op::PtrToAddr | Op::IntToPtr, _) => 0,
            (Op::ZExt | Op::SExt, _) if self.is_plain_load(node.operands[0], node.form) => {
                cost(Work::ExtendingLoad { op, from: input, to: shape }).saturating_sub(cost(Work::Load(input)))
            }
            _ if op.is_cast() => cost(Work::Cast { op, from: input, to: shape }),
            _ => cost(Work::Arithmetic(op, shape, self.second_operand(node))),
        }
    }

    /// Whether the only user of a load can be part of it.
    fn is_plain_load(&self, id: NodeId, form: Form) -> bool {
        let node = &self.draft.nodes[id];
        let is_scalar = node.op() == Some(Op::Load) && (form == node.form || node.lanes == 1);
        self.uses[id] == 1
            && (is_scalar || matches!(node.kind, Kind::Load(_)) && form == Form::Vector && !self.is_masked(node))
    }

    fn second_operand(&self, node: &Node) -> Operand {
        let second = node.operands.get(1).map(|&second| &self.draft.nodes[second]);
        // A repeat of one value is a splat.
        let second = second.map(|second| match (&second.kind, &second.operands[..]) {
            (Kind::Repeat, [first, rest @ ..]) if rest.iter().all(|other| other == first) => &self.draft.nodes[*first],
            _ => second,
        });
        let Some(second) = second.filter(|second| second.form == Form::Hoisted) else { return Operand::Any };
        let constant = if let Kind::Given(value) = second.kind { self.module.ctx.as_int(value) } else { None };
        constant.and_then(|constant| constant.to_i64()).map_or(Operand::Uniform, Operand::Constant)
    }

    /// Of taking a vector apart or putting one together, for the users that need the other form.
    fn cost_of_moves(&self, id: NodeId, node: &Node) -> Cost {
        let is_in_lanes = node.form == Form::Lanes;
        let is_wanted = if is_in_lanes { &self.wanted_whole } else { &self.wanted_in_lanes }.contains(id);
        if node.lanes == 1 || !is_wanted || matches!(node.kind, Kind::Accumulator | Kind::Fold { .. }) {
            return 0;
        }
        let work = if is_in_lanes { Work::Insert } else { Work::Extract };
        let shape = self.vector_shape(node);
        (0..node.lanes).map(|lane| self.unit.cost(&work(shape, like_lane(shape, lane)))).sum()
    }

    fn cost_of_testing_lanes(&self, node: &Node) -> Cost {
        // A loaded lane also has to be merged with the one that was not loaded.
        if node.lanes == 1 { 0 } else { 1 + if node.writes() { 0 } else { node.lanes } }
    }

    fn registers(&self, vanishing: &IdSet<NodeId>) -> Price {
        let size = |node: &Node| self.vector_shape(node).bits().div_ceil(self.unit.register_bits());
        let is_vector = |id, node: &Node| node.form == Form::Vector && !node.writes() && !vanishing.contains(id);
        let mut price = Price::default();
        let mut left = self.uses.clone();
        let mut in_use: u32 = 0;
        for (id, node) in self.needed().filter(|(_, node)| node.form != Form::Hoisted) {
            for &input in inputs(node).iter().chain(&node.mask) {
                let (used, is_first_use) = (&self.draft.nodes[input], left[input] == self.uses[input]);
                left[input] -= 1;
                price.hoisted_registers +=
                    u32::from(used.form == Form::Hoisted && is_first_use && node.form == Form::Vector);
                in_use -= if left[input] == 0 && is_vector(input, used) { size(used) } else { 0 };
            }
            if is_vector(id, node) {
                in_use += size(node);
            }
            if node.form == Form::Vector && !vanishing.contains(id) {
                price.pieces = price
                    .pieces
                    .max(self.element(node.ty).times(self.draft.lanes).bits().div_ceil(self.unit.register_bits()));
            }
            price.registers = price.registers.max(in_use);
        }
        price
    }
}
