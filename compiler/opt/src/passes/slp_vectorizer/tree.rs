//! Vector instructions that are planned but not yet made, each with its place.

use passlens_ir::{Body, Extra, HashMap, Inst, InstData, Intrinsic, Op, Type, Use, Value};
use smallvec::SmallVec;

use super::Vectorizer;
use super::schedule::Obstacle;

/// The operands of a node come before it, unless it is a phi.
pub type NodeId = usize;

pub enum Node {
    /// A constant, or a value that exists.
    Given(Value),
    Planned(Planned),
}

pub struct Planned {
    /// Without operands.
    pub data: InstData,
    pub intrinsic: Option<Intrinsic>,
    pub operands: SmallVec<[NodeId; 3]>,
    /// It is there just before this instruction, which is no phi.
    pub anchor: Inst,
    /// The scalar that it takes its source location from.
    pub source: Inst,
    /// For a load or a store: the scalar ones that it does the work of.
    pub accesses: Vec<Inst>,
}

/// A scalar whose work the tree does.
#[derive(Clone, Copy)]
pub struct Cover {
    pub scalar: Inst,
    pub node: NodeId,
}

/// Where a vector is wanted. Both instructions are in one block.
#[derive(Clone, Copy)]
pub struct Site {
    /// Building it any sooner would only fill a register.
    pub earliest: Inst,
    /// It must be there just before this.
    pub deadline: Inst,
    pub depth: u32,
}

/// What a tree is grown from.
#[derive(Clone, Copy)]
pub struct Seed<'a> {
    pub lanes: &'a [Value],
    /// What takes the lanes: it is never part of a vector, and the root is there before it.
    pub deadline: Inst,
    /// Uses of the lanes that the root takes over.
    pub absorbed: &'a [Use],
    /// The stores that will all happen at the deadline, in the order of the lanes.
    pub stores: &'a [Inst],
    pub is_ordered: bool,
}

pub struct Tree<'a> {
    pub shared: &'a Vectorizer<'a>,
    pub body: &'a Body,
    pub seed: Seed<'a>,
    pub nodes: Vec<Node>,
    pub covers: Vec<Cover>,
    /// The node and lane that hold a scalar's whole value.
    pub homes: HashMap<Inst, (NodeId, u32)>,
    /// By their lanes and the type of one.
    pub known: HashMap<(Vec<Value>, Type), NodeId>,
    /// Phis that still lack their operands, with their scalars and depth.
    pub open_phis: Vec<(NodeId, Vec<Inst>, u32)>,
    /// For each lane of the seed, the place that would have spared a shuffle.
    pub better_order: Option<Vec<i32>>,
    /// The first thing that kept neighbouring loads apart.
    pub load_obstacle: Option<Obstacle>,
    pub steps_left: u32,
}

/// The size of a tree, to go back to.
#[derive(Clone, Copy)]
pub struct Checkpoint {
    pub nodes: usize,
    pub covers: usize,
}

impl<'a> Tree<'a> {
    pub fn new(shared: &'a Vectorizer<'a>, body: &'a Body, seed: Seed<'a>) -> Self {
        const MAX_STEPS: u32 = 600;
        let (nodes, covers, homes, known, open_phis, better_order, load_obstacle) = Default::default();
        Self {
            shared,
            body,
            seed,
            nodes,
            covers,
            homes,
            known,
            open_phis,
            better_order,
            load_obstacle,
            steps_left: MAX_STEPS,
        }
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint { nodes: self.nodes.len(), covers: self.covers.len() }
    }

    pub fn go_back(&mut self, to: Checkpoint) {
        self.nodes.truncate(to.nodes);
        for cover in self.covers.drain(to.covers..) {
            self.homes.remove(&cover.scalar);
        }
        self.known.retain(|_, node| *node < to.nodes);
        self.open_phis.retain(|&(node, ..)| node < to.nodes);
    }

    pub fn planned(&self, node: NodeId) -> Option<&Planned> {
        if let Node::Planned(planned) = &self.nodes[node] { Some(planned) } else { None }
    }

    pub fn planned_mut(&mut self, node: NodeId) -> &mut Planned {
        let Node::Planned(planned) = &mut self.nodes[node] else { panic!("a value that exists cannot change") };
        planned
    }

    pub fn ty(&self, node: NodeId) -> Type {
        match &self.nodes[node] {
            Node::Given(value) => self.body.type_of(*value),
            Node::Planned(planned) => planned.data.ty,
        }
    }

    pub fn width(&self, node: NodeId) -> usize {
        self.body.ctx.lanes(self.ty(node)).unwrap_or(1) as usize
    }

    pub fn vector_type(&self, element: Type, lanes: usize) -> Type {
        self.body.ctx.vector_type(element, lanes as u32)
    }

    /// Whether what is made just before `anchor` can be used by `user`.
    pub fn reaches(&self, anchor: Inst, user: Inst) -> bool {
        match [anchor, user].map(|inst| self.body.block_of(inst)) {
            [above, below] if above != below => self.shared.dominators.dominates(above, below),
            _ => !self.shared.timeline.precedes(self.body, user, anchor),
        }
    }

    pub fn is_value_ready(&self, value: Value, user: Inst) -> bool {
        value
            .as_inst()
            .is_none_or(|inst| inst != user && !self.body[inst].op.is_terminator() && self.reaches(inst, user))
    }

    pub fn is_ready(&self, node: NodeId, user: Inst) -> bool {
        match &self.nodes[node] {
            Node::Given(value) => self.is_value_ready(*value, user),
            Node::Planned(planned) => self.reaches(planned.anchor, user),
        }
    }

    pub fn given(&mut self, value: impl Into<Value>) -> NodeId {
        self.nodes.push(Node::Given(value.into()));
        self.nodes.len() - 1
    }

    /// Plans an instruction for as soon after `earliest` as its operands allow.
    pub fn add(&mut self, data: InstData, operands: &[NodeId], earliest: Inst) -> NodeId {
        let body = self.body;
        let ready = operands.iter().filter_map(|&operand| match &self.nodes[operand] {
            Node::Given(value) => body.next(value.as_inst()?),
            Node::Planned(planned) => Some(planned.anchor),
        });
        let here = ready.filter(|&inst| body.block_of(inst) == body.block_of(earliest));
        let anchor = here.fold(earliest, |anchor, inst| self.shared.timeline.later(body, anchor, inst));
        let (operands, accesses) = (operands.into(), Vec::new());
        self.nodes.push(Node::Planned(Planned { data, intrinsic: None, operands, anchor, source: earliest, accesses }));
        self.nodes.len() - 1
    }

    /// Gives `first` itself if the mask changes nothing.
    pub fn shuffle(&mut self, first: NodeId, second: Option<NodeId>, mask: &[i32], earliest: Inst) -> NodeId {
        if mask.len() == self.width(first) && (0..).zip(mask).all(|(lane, &from)| from == lane || from < 0) {
            return first;
        }
        let ctx = &self.body.ctx;
        let second = second.unwrap_or_else(|| self.given(ctx.poison(self.ty(first))));
        let ty = self.vector_type(ctx.scalar_type(self.ty(first)), mask.len());
        self.add(
            InstData::new(Op::ShuffleVector, ty, &[]).with_extra(Extra::Mask(mask.into())),
            &[first, second],
            earliest,
        )
    }

    /// Notes that `node` does the work of a scalar, and which lane holds its value unless that was narrowed.
    pub fn cover(&mut self, scalar: Inst, node: NodeId, lane: Option<usize>) {
        self.covers.push(Cover { scalar, node });
        let is_whole = self.planned(node).is_some() && self.body.ctx.scalar_type(self.ty(node)) == self.body[scalar].ty;
        if let Some(lane) = lane.filter(|_| is_whole) {
            self.homes.entry(scalar).or_insert((node, lane as u32));
        }
    }
}
