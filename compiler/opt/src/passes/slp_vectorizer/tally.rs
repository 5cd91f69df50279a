//! What becomes of each scalar, and what a tree costs against the scalars that it removes.

use passlens_ir::{Body, HashSet, IndexMap, Inst, InstData, Op, Origin, Use, Value};

use super::Vectorizer;
use super::schedule::Obstacle;
use super::tree::{Checkpoint, Cover, Node, NodeId, Planned, Seed, Tree};
use crate::analysis::prices::like_lane;
use crate::{Cost, Operand, Work};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Erased,
    /// Its other users get the lane that holds it.
    Extracted,
    /// Something needs it before its vector is there, or it is as cheap as an extraction.
    Kept,
}

type Lane = (NodeId, u32);

/// A finished tree.
pub struct Proposal {
    pub nodes: Vec<Node>,
    pub root: NodeId,
    pub covers: Vec<Cover>,
    /// With the node and lane that hold the scalar, if any do.
    pub fates: Vec<(Inst, Fate, Option<Lane>)>,
    pub scalar_cost: Cost,
    pub vector_cost: Cost,
    /// The part of the vector cost that only moves values into, out of and between lanes.
    pub moving_cost: Cost,
    /// Whether it does more in vectors than load and store.
    pub computes: bool,
    /// The arithmetic whose result could change, on a unit that takes subnormals for zero.
    pub flushes: Option<Origin>,
    pub load_obstacle: Option<Obstacle>,
}

impl Proposal {
    pub fn gain(&self) -> i64 {
        i64::from(self.scalar_cost) - i64::from(self.vector_cost)
    }
}

impl Vectorizer<'_> {
    /// The cheapest tree for a seed, unless that would only insert the lanes one by one.
    pub(super) fn propose(&self, body: &Body, seed: Seed) -> Option<Proposal> {
        let mut tree = Tree::new(self, body, seed);
        let root = tree.grow(seed.lanes);
        let order = tree.better_order.take();
        let straight = tree.finish(root)?;
        let Some(order) = order else { return Some(straight) };
        let mut lanes = seed.lanes.to_vec();
        order.iter().zip(seed.lanes).for_each(|(&place, &lane)| lanes[place as usize] = lane);
        let mut tree = Tree::new(self, body, seed);
        let root = tree.grow(&lanes);
        let root = if seed.is_ordered { tree.shuffle(root, None, &order, seed.deadline) } else { root };
        Some(tree.finish(root).filter(|reordered| reordered.gain() > straight.gain()).unwrap_or(straight))
    }
}

impl Tree<'_> {
    fn finish(mut self, mut root: NodeId) -> Option<Proposal> {
        let body = self.body;
        let is_constant = matches!(self.nodes[root], Node::Given(Value::Const(_)));
        let is_splat = self.seed.lanes.iter().all(|&lane| lane == self.seed.lanes[0]);
        if self.covers.is_empty() && (self.seed.stores.is_empty() || !is_constant && !is_splat) {
            return None;
        }
        let mut vector_cost = 0;
        if let [lowest, ..] = *self.seed.stores {
            // Scalar stores hold their integers, and a vector of them must be loaded.
            if is_constant
                && !self.seed.lanes.iter().all(|&lane| body.ctx.is_zero(lane) || body.ctx.as_float(lane).is_some())
            {
                vector_cost += self.shared.prices.work(self.ty(root), Work::Load);
            }
            root = self.store(root, lowest);
        }
        let fates = self.fates()?;
        let (mut scalar_cost, mut moving_cost) = (0, self.spill_cost());
        for (&scalar, &fate) in fates.iter().filter(|&(_, &fate)| fate != Fate::Kept) {
            scalar_cost += self.scalar_cost(scalar);
            moving_cost += if fate == Fate::Extracted { self.extraction_cost(scalar) } else { 0 };
        }
        let mut computes = false;
        for planned in (0..self.nodes.len()).filter_map(|node| self.planned(node)) {
            match planned.data.op {
                Op::InsertElement | Op::ShuffleVector => moving_cost += self.cost(planned),
                op => {
                    computes |= !matches!(op, Op::Load | Op::Store | Op::GetElementPtr | Op::Phi);
                    vector_cost += self.cost(planned);
                }
            }
        }
        vector_cost += moving_cost;
        let fates = fates.into_iter().map(|(scalar, fate)| (scalar, fate, self.homes.get(&scalar).copied())).collect();
        let is_inexact =
            |cover: &&Cover| !self.shared.prices.unit.keeps_result(self.shared.function, body, cover.scalar);
        let inexact = self.covers.iter().filter(is_inexact).map(|cover| body[cover.scalar].origin);
        let flushes = inexact.reduce(|a, b| body.ctx.merge_origins(a, b));
        let Self { nodes, covers, load_obstacle, .. } = self;
        Some(Proposal {
            nodes,
            root,
            covers,
            fates,
            scalar_cost,
            vector_cost,
            moving_cost,
            computes,
            flushes,
            load_obstacle,
        })
    }

    fn store(&mut self, vector: NodeId, lowest: Inst) -> NodeId {
        let lowest = &self.body[lowest];
        let address = self.given(lowest.operand(1));
        let data = InstData::new(Op::Store, lowest.ty, &[]).with_extra(lowest.extra.clone());
        let node = self.add(data, &[vector, address], self.seed.deadline);
        self.planned_mut(node).accesses = self.seed.stores.to_vec();
        self.seed.stores.iter().for_each(|&store| self.cover(store, node, None));
        node
    }

    /// `None` if the budget runs out.
    fn fates(&self) -> Option<IndexMap<Inst, Fate>> {
        let body = self.body;
        let mut fates: IndexMap<Inst, Fate> = self.covers.iter().map(|cover| (cover.scalar, Fate::Erased)).collect();
        // A scalar that is needed, and by which use unless it is the tree that needs it.
        let mut needs: Vec<(Inst, Option<Use>)> = Vec::new();
        for &scalar in fates.keys() {
            self.shared.spend(body.uses(scalar).len()).then_some(())?;
            let is_outside = |used: &&Use| !fates.contains_key(&used.user) && !self.seed.absorbed.contains(used);
            needs.extend(body.uses(scalar).iter().filter(is_outside).map(|&used| (scalar, Some(used))));
        }
        for node in &self.nodes {
            if let Node::Given(Value::Inst(inst)) = *node {
                needs.push((inst, None));
            }
        }
        while let Some((scalar, used)) = needs.pop() {
            let Some(fate) = fates.get_mut(&scalar).filter(|fate| **fate != Fate::Kept) else { continue };
            *fate =
                if used.is_some_and(|used| self.should_extract(scalar, used)) { Fate::Extracted } else { Fate::Kept };
            if *fate == Fate::Kept {
                let operands = (0..).zip(body[scalar].operands());
                needs.extend(
                    operands.filter_map(|(index, it)| Some((it.as_inst()?, Some(Use { user: scalar, index })))),
                );
            }
        }
        Some(fates)
    }

    fn should_extract(&self, scalar: Inst, used: Use) -> bool {
        let body = self.body;
        let at = if body[used.user].op == Op::Phi { body.terminator(body.use_block(used)) } else { used.user };
        self.homes.get(&scalar).is_some_and(|&(node, _)| self.is_ready(node, at))
            && (body[scalar].op != Op::Load || self.extraction_cost(scalar) < self.scalar_cost(scalar))
    }

    fn extraction_cost(&self, scalar: Inst) -> Cost {
        let (node, lane) = self.homes[&scalar];
        self.shared.prices.work(self.ty(node), |shape| Work::Extract(shape, like_lane(shape, lane)))
    }

    fn scalar_cost(&self, scalar: Inst) -> Cost {
        self.shared.prices.inst(self.body, &self.body[scalar])
    }

    /// Calls preserve some integer registers and no vector ones.
    fn spill_cost(&self) -> Cost {
        let (shared, ctx) = (self.shared, &self.body.ctx);
        let mut spilled = HashSet::default();
        let mut cost = 0;
        for user in (0..self.nodes.len()).filter_map(|node| self.planned(node)) {
            for (node, operand) in user.operands.iter().filter_map(|&node| Some((node, self.planned(node)?))) {
                let ty = operand.data.ty;
                let crosses = shared.timeline.has_call_between(self.body, operand.anchor, user.anchor);
                if crosses && ctx.scalar_float_kind(ty).is_none() && spilled.insert(node) {
                    cost += shared.prices.work(ty, Work::Store) + shared.prices.work(ty, Work::Load);
                }
            }
        }
        cost
    }

    fn cost(&self, planned: &Planned) -> Cost {
        let (prices, data) = (self.shared.prices, &planned.data);
        let [first, ..] = planned.operands[..] else { return 0 };
        let last = planned.operands[planned.operands.len() - 1];
        let input = self.planned(first);
        match (data.op, input.map(|input| input.data.op)) {
            (Op::ZExt | Op::SExt, Some(Op::Load)) => prices.extension_of_load(data.op, self.ty(first), data.ty),
            (Op::Store, Some(Op::Trunc)) => {
                prices.store_of_truncation(self.ty(input.map_or(first, |input| input.operands[0])), self.ty(first))
            }
            (Op::ShuffleVector, _) if self.is_splat(planned) => {
                prices.work(data.ty, Work::Splat).saturating_sub(input.map_or(0, |input| self.cost(input)))
            }
            (Op::InsertElement, _) if matches!(self.nodes[first], Node::Given(base) if prices.is_free_insertion(base, self.operand(last))) => {
                0
            }
            _ => prices.operation(data, planned.intrinsic, self.ty(first), self.operand(last)),
        }
    }

    fn is_splat(&self, planned: &Planned) -> bool {
        planned.data.op == Op::ShuffleVector
            && planned.data.mask().iter().all(|&lane| lane == 0)
            && self.planned(planned.operands[0]).is_some_and(|input| input.data.op == Op::InsertElement)
    }

    fn operand(&self, node: NodeId) -> Operand {
        match &self.nodes[node] {
            Node::Given(value) => self.shared.prices.operand(*value),
            Node::Planned(planned) if self.is_splat(planned) => Operand::Uniform,
            Node::Planned(_) => Operand::Any,
        }
    }

    /// What the nodes since a checkpoint cost beyond their scalars, if all of those go.
    pub fn loss_since(&self, start: Checkpoint) -> i64 {
        self.shared.spend(self.covers.len() - start.covers);
        let added = (start.nodes..self.nodes.len()).filter_map(|node| self.planned(node)).map(|it| self.cost(it));
        let saved = self.covers[start.covers..].iter().map(|cover| self.scalar_cost(cover.scalar));
        added.map(i64::from).sum::<i64>() - saved.map(i64::from).sum::<i64>()
    }
}
