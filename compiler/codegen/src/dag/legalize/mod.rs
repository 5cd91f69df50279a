//! The legaliser: rewrites any node into types and operations that the target has.
//!
//! Each rewrite takes one step and builds its replacement with the ordinary builder, which legalises that in turn. A
//! value of an illegal type lives on as a `Parts` node until its last user has taken it apart.

mod arithmetic;
mod casts;
mod floats;
mod lanes;
mod masked;
mod memory;
mod promote;
mod shuffles;
mod wide;

use passlens_ir::IdMap;
use smallvec::smallvec;

use super::node::values_from;
use super::{
    Action, Builder, Dag, Environment, FunctionDag, Graph, Legality, Node, NodeId, Op, Source, TypeAction, Val, Values,
    Vt,
};
use crate::pipeline::{Context, Outcome};

/// A lowering that nests deeper than this is going round in circles.
const MAX_DEPTH: u32 = 96;

/// One operation may become this many nodes. A multiplication of 2,048 bits still fits.
const MAX_NODES: usize = 30_000;

pub(super) fn run(function: &mut FunctionDag, cx: &mut Context, legality: Legality) -> Outcome {
    function.legality = legality;
    let env = Environment::new(cx, &function.state);
    let mut legalizer = Legalizer {
        dag: &mut function.dag,
        env,
        legality,
        order: Vec::new(),
        replaced: Vec::new(),
        positions: IdMap::default(),
    };
    let mut changed = false;
    for graph in &mut function.graphs {
        changed |= legalizer.legalize_block(graph);
    }
    function.outcome(changed)
}

struct Legalizer<'a> {
    dag: &'a mut Dag,
    env: Environment<'a>,
    legality: Legality,
    order: Vec<NodeId>,
    /// The nodes of this block that others stand in for, and the position of each in that list.
    replaced: Vec<(NodeId, Values)>,
    positions: IdMap<NodeId, Option<u32>>,
}

impl Legalizer<'_> {
    fn legalize_block(&mut self, graph: &mut Graph) -> bool {
        let b = Builder::new(self.dag, self.env, self.legality, Source::default());
        if graph.nodes().all(|id| b.is_plainly_legal(b.node(id))) {
            return false;
        }
        self.dag.open(graph);
        self.dag.put_in_order(&mut graph.nodes(), &mut self.order);
        self.replaced.clear();
        for position in 0..self.order.len() {
            let id = self.order[position];
            if !self.dag.op(id).is_leaf()
                && !self.env.has_failed()
                && let Some(new) = self.stand_in(id)
                && (self.dag.node(id).is_root() || new != self.dag.results(id))
            {
                self.positions[id] = Some(self.replaced.len() as u32);
                self.replaced.push((id, new));
            }
        }
        for &(id, _) in self.replaced.iter().filter(|(id, _)| self.dag.node(*id).is_root()) {
            self.dag.remove(id, &mut |_| {});
        }
        self.dag.close(graph);
        !self.replaced.is_empty()
    }

    fn stand_in(&mut self, id: NodeId) -> Option<Values> {
        let b = Builder::new(self.dag, self.env, self.legality, self.dag.source(id));
        let node = b.node(id);
        if node.operands.iter().all(|operand| self.positions[operand.node].is_none()) {
            return if b.is_plainly_legal(node) { None } else { b.legalize(node) };
        }
        let current =
            |old: Val| self.positions[old.node].map_or(old, |at| self.replaced[at as usize].1[old.index as usize]);
        let mut mapped = node.clone();
        mapped.operands.iter_mut().for_each(|operand| *operand = current(*operand));
        if let Some(folded) = b.fold(&mut mapped) {
            return Some(values_from(&[folded]));
        }
        if let Some(legal) = b.legalize(&mapped) {
            return Some(legal);
        }
        let is_rearranged = mapped.data != node.data
            || !node.operands.iter().map(|&old| current(old)).eq(mapped.operands.iter().copied());
        if is_rearranged {
            return Some(b.keep(mapped));
        }
        // A node whose operands are all that changed keeps its id, so that the step's diff stays small.
        let twin = self.dag.map_operands(id, &current)?;
        Some(self.dag.results(twin))
    }
}

impl Builder<'_> {
    /// If so, `legalize` would leave it alone.
    fn is_plainly_legal(&self, node: &Node) -> bool {
        let is_on_lanes = matches!(node.op, Op::Shuffle | Op::ICmp | Op::FCmp) && node.input_type().is_vector();
        if is_on_lanes || self.has_illegal_type(node) {
            return false;
        }
        if self.legality == Legality::Types || node.op.is_structural() {
            return true;
        }
        let is_whole = !matches!(node.op, Op::Load | Op::Store) || self.is_whole_access(node);
        is_whole
            && node.op != Op::BuildVector
            && self.env.lowering.action(node.op, node.ty(), node.input_type()) == Action::Legal
    }

    /// What stands in for `node`, unless that is as legal as the DAG has to be.
    #[inline]
    pub(super) fn legalize(&self, node: &Node) -> Option<Values> {
        if self.legality == Legality::Nothing { None } else { self.take_step(node) }
    }

    fn take_step(&self, node: &Node) -> Option<Values> {
        if node.op == Op::Parts || node.op == Op::BuildVector && self.has_constant_lanes(node) {
            return None;
        }
        let has_illegal_type = self.has_illegal_type(node);
        if !has_illegal_type
            && self.legality == Legality::Types
            && !matches!(node.op, Op::Shuffle | Op::ICmp | Op::FCmp)
        {
            return None;
        }
        if self.depth.get() == 0 {
            self.first_legalized.set(self.id_bound());
        } else if self.id_bound() - self.first_legalized.get() > MAX_NODES && !self.env.has_failed() {
            self.fail(format!("this operation is too large to compile: it needs more than {MAX_NODES} nodes"));
        }
        if self.env.has_failed() || self.depth.get() > MAX_DEPTH {
            return Some(self.unsupported(node));
        }
        self.depth.set(self.depth.get() + 1);
        let mut results = match self.compare_naturally(node) {
            Some(mask) => Some(smallvec![mask]),
            None if has_illegal_type => Some(self.legalize_types(node).unwrap_or_else(|| self.unsupported(node))),
            None => self.resize_shuffle(node).map(|value| smallvec![value]).or_else(|| self.legalize_operation(node)),
        };
        // Rewrites give booleans in whichever type comes naturally.
        if let Some(values) = &mut results {
            values.truncate(node.types.len());
            for (value, &ty) in values.iter_mut().zip(&node.types).filter(|(value, ty)| value.ty != **ty) {
                *value = self.resize_boolean(*value, ty);
            }
        }
        self.depth.set(self.depth.get() - 1);
        results
    }

    fn has_illegal_type(&self, node: &Node) -> bool {
        !node.types.iter().all(|&ty| self.is_legal_type(ty))
            || !node.operands.iter().all(|operand| self.is_legal_type(operand.ty))
    }

    fn unsupported(&self, node: &Node) -> Values {
        let ty = if node.ty().is_chain() { node.input_type() } else { node.ty() };
        self.fail_with(&node.types, format!("this target cannot do `{}` on {ty}", node.op.name()))
    }

    /// A comparison of vectors whose result is not in the lanes that the target compares into.
    fn compare_naturally(&self, node: &Node) -> Option<Val> {
        let natural = matches!(node.op, Op::ICmp | Op::FCmp).then(|| self.mask_type(node.input_type()))?;
        (natural.is_vector() && natural != node.ty()).then(|| self.make(node.like(&[natural], &node.operands))[0])
    }

    fn legalize_types(&self, node: &Node) -> Option<Values> {
        if let Some(lowered) = self.env.lowering.lower_illegal_types(self, node) {
            return Some(lowered);
        }
        let ty = node.ty();
        let operands = &node.operands;
        let value = match node.op {
            Op::Load | Op::Store => return self.legalize_access_types(node),
            Op::MaskedLoad | Op::MaskedStore | Op::Gather | Op::Scatter => {
                return Some(self.legalize_masked_types(node));
            }
            Op::AtomicRmw | Op::CmpXchg => return self.legalize_atomic_types(node),
            Op::BrCond => return Some(self.make(node.like(&[], &[operands[0], self.legal_condition(operands[1])]))),
            Op::AssertZext | Op::AssertSext => operands[0],
            Op::BuildPair if matches!(self.type_action(ty), TypeAction::Expand(_)) => self.assemble(ty, operands),
            Op::BuildPair => self.expand_arithmetic(node)?[0],
            Op::BitCast => self.legalize_bitcast(operands[0], ty),
            Op::BuildVector => self.legalize_build_vector(ty, operands)?,
            Op::ExtractElement => self.legalize_extract(ty, operands[0], operands[1])?,
            Op::InsertElement => self.legalize_insert(operands[0], operands[1], operands[2])?,
            Op::Shuffle => self.legalize_shuffle(node),
            Op::Reduce => self.legalize_reduction(node),
            Op::ActiveLaneMask => self.expand_lane_mask(node),
            Op::Select if !operands[0].ty.is_vector() => self.legalize_select(node)?,
            op if op.is_conversion() => self.legalize_conversion(node)?,
            _ if ty.is_vector() => return self.legalize_lanewise(node),
            _ => return self.legalize_scalar(node),
        };
        Some(smallvec![value])
    }

    fn legalize_scalar(&self, node: &Node) -> Option<Values> {
        match self.type_action(node.input_type()) {
            TypeAction::Soften(_) if node.op == Op::Freeze => Some(smallvec![self.map_parts(node)]),
            TypeAction::Soften(_) => self.expand_float(node),
            _ if node.op.is_float_arithmetic() => self.expand_float(node),
            TypeAction::Promote(wide) => self.promote(node, wide),
            TypeAction::Expand(half) => self.expand_wide(node, half),
            // All that is left is a boolean result.
            _ => {
                let mut types = node.types.clone();
                let last = node.types.len().checked_sub(1)?;
                types[last] = self.register_parts(types[last]).0;
                (types != node.types).then(|| self.make(node.like(&types, &node.operands)))
            }
        }
    }

    fn legal_condition(&self, condition: Val) -> Val {
        self.resize_boolean(condition, self.register_parts(condition.ty).0)
    }

    fn legalize_select(&self, node: &Node) -> Option<Val> {
        let &[condition, a, b] = node.operands.as_slice() else { return None };
        Some(if self.is_legal_type(a.ty) {
            self.make(node.like(&node.types, &[self.legal_condition(condition), a, b]))[0]
        } else {
            let parts = self.parts(a).into_iter().zip(self.parts(b)).map(|(a, b)| self.select(condition, a, b));
            self.assemble(a.ty, &parts.collect::<Values>())
        })
    }

    fn legalize_operation(&self, node: &Node) -> Option<Values> {
        if self.legality < Legality::Operations || node.op.is_structural() {
            return None;
        }
        if matches!(node.op, Op::Load | Op::Store) && !self.is_whole_access(node) {
            return Some(self.split_access(node).unwrap_or_else(|| self.unsupported(node)));
        }
        let lowered = match self.env.lowering.action(node.op, node.ty(), node.input_type()) {
            Action::Legal => return None,
            Action::Custom => self.env.lowering.lower(self, node),
            Action::Promote(wide) => self.promote(node, wide),
            Action::Expand => None,
        };
        Some(lowered.or_else(|| self.expand(node)).unwrap_or_else(|| self.unsupported(node)))
    }

    /// Makes an operation on legal types out of others.
    fn expand(&self, node: &Node) -> Option<Values> {
        let ty = node.ty();
        let operands = &node.operands;
        let value = match node.op {
            Op::MaskedLoad | Op::MaskedStore | Op::Gather | Op::Scatter => return Some(self.expand_masked(node)),
            Op::Trap | Op::DebugTrap => return Some(self.call_library_in_order("abort", operands[0], &[], &[])),
            Op::BitCast => self.cast_through_memory(operands[0], ty),
            Op::BuildVector => self.build_through_memory(ty, operands),
            Op::ExtractElement => self.extract_through_memory(ty, operands[0], operands[1]),
            Op::InsertElement => self.insert_through_memory(operands[0], operands[1], operands[2]),
            Op::Shuffle => self.build_vector(ty, &self.shuffled_lanes(operands[0], operands[1], node.mask())),
            Op::Reduce => self.expand_reduction(node),
            Op::ActiveLaneMask => self.expand_lane_mask(node),
            Op::AddrSpaceCast => self.resize(Op::ZExt, operands[0], ty),
            op if op.is_conversion() && !ty.is_vector() => self.expand_conversion(node)?,
            op => {
                let expanded = if op.is_float_arithmetic() || op == Op::FCmp {
                    self.expand_float(node)
                } else {
                    self.expand_arithmetic(node)
                };
                return expanded.or_else(|| (ty.is_vector() && op.is_lanewise()).then(|| self.unroll(node)));
            }
        };
        Some(smallvec![value])
    }
}

/// Values of illegal types.
impl Builder<'_> {
    /// The parts that the `TypeAction` of `value`'s type names.
    pub fn parts(&self, value: Val) -> Values {
        let node = self.node(value);
        let action = self.type_action(value.ty);
        let (part, count) = action.parts(value.ty);
        match (node.op, action) {
            (Op::Parts, _) => values_from(&node.operands),
            (_, TypeAction::Legal) => smallvec![value],
            (Op::Undef, _) => (0..count).map(|_| self.undef(part)).collect(),
            (Op::BuildVector, _) => self.parts_from_lanes(value.ty, &node.operands),
            _ => match self.constant_bits(value) {
                Some(bits) if count == 1 && value.ty.bits() > 1 => {
                    smallvec![self.big_int(part, bits.sext_or_trunc(part.bits()))]
                }
                Some(bits) if count == 1 => smallvec![self.big_int(part, bits.zext_or_trunc(part.bits()))],
                Some(bits) => {
                    (0..count).map(|index| self.big_int(part, bits.extract(index * part.bits(), part.bits()))).collect()
                }
                None => {
                    self.fail_with(&vec![part; count as usize], format!("this target has no {} addresses", value.ty))
                }
            },
        }
    }

    /// The reverse of `parts`.
    pub fn assemble(&self, ty: Vt, parts: &[Val]) -> Val {
        debug_assert!(
            self.env.has_failed() || parts.iter().all(|part| part.ty == self.type_action(ty).parts(ty).0),
            "{ty}: {parts:?}"
        );
        if self.is_legal_type(ty) { parts[0] } else { self.keep(Node::new(Op::Parts, &[ty], parts))[0] }
    }

    /// Does an operation, whose operands all have its result's type, on each part by itself.
    fn map_parts(&self, node: &Node) -> Val {
        let operands: Vec<_> = node.operands.iter().map(|&operand| self.parts(operand)).collect();
        let part = |index: usize| {
            let parts: Values = operands.iter().map(|parts| parts[index]).collect();
            self.make(node.like(&[parts[0].ty], &parts))[0]
        };
        self.assemble(node.ty(), &(0..operands[0].len()).map(part).collect::<Values>())
    }

    /// The value of an access to a temporary, which nothing else orders.
    fn reload(&self, ty: Vt, stores: &[Val], address: Val, memory: super::Memory) -> Val {
        self.load(ty, if stores.is_empty() { Dag::ENTRY } else { self.token_factor(stores) }, address, memory).0
    }
}
