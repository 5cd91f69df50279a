//! One round of a vector loop as a list of operations, which can be priced before any instruction is made.

mod groups;
mod masks;
mod memory;
mod reductions;
mod widen;

use passlens_ir::{Align, Extra, Flags, IdVec, Inst, Intrinsic, Op, Type, Value, define_id};
use smallvec::SmallVec;
pub use widen::{Recipe, build};

use super::survey::accesses::Walk;

define_id! { pub struct NodeId; }

pub type Operands = SmallVec<[NodeId; 3]>;

#[derive(Clone, Debug)]
pub struct Draft {
    pub lanes: u32,
    /// The last round switches off the lanes past the end, and no scalar iteration follows.
    pub folds_tail: bool,
    /// At least one scalar iteration has to follow.
    pub needs_remainder: bool,
    /// Each comes after its operands, and accesses are in the order in which they happen.
    pub nodes: IdVec<NodeId, Node>,
    pub carried: Vec<CarriedNode>,
    /// Those of the survey's results that are no reductions.
    pub results: Vec<(Value, NodeId)>,
}

/// A header phi other than an induction.
#[derive(Clone, Copy, Debug)]
pub struct CarriedNode {
    pub phi: Inst,
    pub node: NodeId,
    pub next: NodeId,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub form: Form,
    /// Of one lane. For a store, of what is stored.
    pub ty: Type,
    /// More than the draft's for the whole of a group.
    pub lanes: u32,
    pub operands: Operands,
    /// The lanes in which it may happen.
    pub mask: Option<NodeId>,
    pub source: Inst,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// One scalar for all iterations, which is computed before the loop.
    Hoisted,
    Vector,
    /// A scalar for each lane.
    Lanes,
    /// One scalar that the vectors of a round update in turn.
    Running,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Given(Value),
    Compute {
        op: Op,
        flags: Flags,
        extra: Extra,
    },
    Call(Intrinsic, Flags),
    /// An integer.
    Counter(Walk),
    /// The float induction that is its source.
    FloatCounter,
    /// If it is hoisted, the first iteration's.
    Address(Walk),
    /// The lanes that are not past the loop's end.
    ActiveLanes,
    Load(Span),
    Store(Span),
    Gather(Align),
    Scatter(Align),
    /// Of one or two operands.
    Shuffle(Box<[i32]>),
    /// Its hoisted operands, over and over.
    Repeat,
    /// The reduction that is its source, as the round finds it.
    Accumulator,
    /// The operand, one iteration late.
    Previous,
    /// Adds all lanes of the second operand to the first. The instruction that does it reads just `inputs`.
    Fold {
        flags: Flags,
        inputs: Operands,
    },
}

/// The memory of a wide access.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub walk: Walk,
    pub stride: i64,
    pub align: Align,
    /// It reaches bytes that its source does not, so what is known of the source's memory does not hold.
    pub is_shared: bool,
}

impl Node {
    pub fn op(&self) -> Option<Op> {
        if let Kind::Compute { op, .. } = self.kind { Some(op) } else { None }
    }

    pub fn writes(&self) -> bool {
        matches!(self.kind, Kind::Store(_) | Kind::Scatter(_)) || self.op() == Some(Op::Store)
    }

    /// Each lane needs a branch.
    pub fn branches(&self) -> bool {
        self.form == Form::Lanes && self.mask.is_some()
    }
}

impl Draft {
    /// How often each node is needed, with `inputs` naming what a node needs.
    pub fn count_uses(&self, inputs: impl Fn(&Node) -> &[NodeId]) -> IdVec<NodeId, u32> {
        let mut uses = IdVec::filled(self.nodes.len(), 0);
        let carried = self.carried.iter().flat_map(|carried| [carried.node, carried.next]);
        carried.chain(self.results.iter().map(|&(_, node)| node)).for_each(|node| uses[node] += 1);
        for (id, node) in self.nodes.iter().rev() {
            uses[id] += u32::from(node.writes());
            if uses[id] > 0 {
                inputs(node).iter().chain(&node.mask).for_each(|&input| uses[input] += 1);
            }
        }
        uses
    }
}
