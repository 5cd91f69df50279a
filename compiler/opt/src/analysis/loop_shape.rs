//! The blocks around a loop that loop passes work with, and what the programmer has said about it.

use passlens_ir::graph::{DomTree, LoopForest, LoopId};
use passlens_ir::{Attr, Block, Body, Function, IdMap, IdSet, Inst, MdNode, MdNodeData, Op, Origin, Symbol, Value};

/// A loop with one way in and one way back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LoopShape {
    pub id: LoopId,
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
}

impl LoopShape {
    /// For analyses: the block before the loop may also lead elsewhere.
    pub fn with_any_entry(body: &Body, loops: &LoopForest, id: LoopId) -> Option<Self> {
        let header = loops[id].header;
        let (&[latch], &[first, second]) = (loops[id].latches.as_slice(), body.predecessors(header)) else {
            return None;
        };
        Some(Self { id, preheader: if first == latch { second } else { first }, header, latch })
    }

    /// For passes: what is put in the preheader runs exactly when the loop is entered.
    pub fn of(body: &Body, loops: &LoopForest, id: LoopId) -> Option<Self> {
        Self::with_any_entry(body, loops, id).filter(|shape| body[body.terminator(shape.preheader)].as_jump().is_some())
    }

    /// Every loop that has this shape, inner ones first, of the [`shallow_loops`].
    pub fn all(body: &Body, loops: &LoopForest) -> Vec<Self> {
        shallow_loops(loops).filter_map(|id| Self::of(body, loops, id)).collect()
    }

    /// The first value of a header phi, and the one that it gets from the iteration before.
    pub fn start_and_next(&self, body: &Body, phi: Inst) -> Option<(Value, Value)> {
        let data = &body[phi];
        if data.op != Op::Phi || body.block_of(phi) != self.header {
            return None;
        }
        data.incoming_from(self.preheader).zip(data.incoming_from(self.latch))
    }

    /// The comparison that the latch branches on, if it is of this header phi or of its next value.
    pub fn tests(&self, body: &Body, phi: Inst) -> Option<Inst> {
        let (condition, ..) = body[body.terminator(self.latch)].as_conditional_branch()?;
        let (test, (_, next)) = (body.def_if(condition, Op::ICmp)?, self.start_and_next(body, phi)?);
        condition.as_inst().filter(|_| test.operands().iter().any(|&operand| operand == next || operand == phi.into()))
    }

    /// The jump into the loop.
    pub fn entrance(&self, body: &Body) -> Inst {
        body.terminator(self.preheader)
    }

    /// The line that stands for the loop in the log.
    pub fn origin(&self, body: &Body) -> Origin {
        body[body.terminator(self.latch)].origin
    }

    /// The property of `llvm.loop` with this name, such as `llvm.loop.unroll.count`.
    pub fn property<'a>(&self, body: &'a Body, name: &str) -> Option<&'a MdNodeData> {
        let node = body[body.terminator(self.latch)].metadata.get(Symbol::LOOP)?;
        let is_named = |&property: &MdNode| {
            body.ctx.node(property).item(0).and_then(|key| key.as_text(&body.ctx)) == Some(name.as_bytes())
        };
        body.ctx.node(node).items().filter_map(|item| item.as_node()).find(is_named).map(|found| body.ctx.node(found))
    }

    /// The value of such a property.
    pub fn number(&self, body: &Body, name: &str) -> Option<u64> {
        self.property(body, name)?.item(1)?.as_int(&body.ctx)?.to_u64()
    }

    /// Whether running for ever without an effect would be undefined.
    pub fn must_progress(&self, body: &Body, function: &Function) -> bool {
        let attrs = &function.attrs.function;
        attrs.has(Attr::MustProgress) || attrs.has(Attr::WillReturn) || self.property(body, MUST_PROGRESS).is_some()
    }

    /// Whether every iteration that goes round again runs `block`, and only once.
    pub fn runs_every_iteration(&self, loops: &LoopForest, dominators: &DomTree, block: Block) -> bool {
        loops.innermost(block) == Some(self.id) && dominators.dominates(block, self.latch)
    }
}

/// The `llvm.loop` of the block's terminator, if it states a property. With debug info every loop has such a node, to
/// hold its place in the source, and that alone must make no difference to the code.
pub fn loop_hints(body: &Body, block: Block) -> Option<MdNode> {
    let node = body[body.terminator(block)].metadata.get(Symbol::LOOP)?;
    let mut others = body.ctx.node(node).items().filter_map(|item| item.as_node()).filter(|&item| item != node);
    others.any(|item| body.ctx.node(item).kind.is_none()).then_some(node)
}

const MUST_PROGRESS: &str = "llvm.loop.mustprogress";

/// How many levels of loops a pass looks down through. It is also how often a pass can visit one instruction.
const MAX_HEIGHT: u32 = 12;

/// The loops that do not hold a very deep nest, inner ones first.
pub fn shallow_loops(loops: &LoopForest) -> impl Iterator<Item = LoopId> {
    let mut heights: IdMap<LoopId, u32> = IdMap::default();
    loops.ids().filter(move |&id| {
        heights[id] = loops[id].children.iter().map(|&child| heights[child] + 1).max().unwrap_or(0);
        heights[id] < MAX_HEIGHT
    })
}

/// The blocks that a loop leaves to, each once, if nothing else leads to them.
pub fn dedicated_exits(body: &Body, loops: &LoopForest, id: LoopId) -> Option<Vec<Block>> {
    let mut seen = IdSet::default();
    let exits: Vec<Block> =
        loops.exit_edges(body, id).into_iter().map(|(_, to)| to).filter(|&to| seen.insert(to)).collect();
    exits.iter().flat_map(|&exit| body.predecessors(exit)).all(|&from| loops.contains(id, from)).then_some(exits)
}

/// Whether `block` closes a cycle that is no loop, because it can be entered in several places.
pub fn closes_irreducible_cycle(body: &Body, dominators: &DomTree, block: Block) -> bool {
    let goes_back = |to| dominators.rank(to) <= dominators.rank(block);
    body.successors(block).iter().any(|&to| goes_back(to) && !dominators.dominates(to, block))
}

pub fn loop_insts<'a>(body: &'a Body, loops: &'a LoopForest, id: LoopId) -> impl Iterator<Item = Inst> + 'a {
    loops[id].blocks.iter().flat_map(|&block| body.insts(block))
}

pub fn is_defined_outside(body: &Body, loops: &LoopForest, id: LoopId, value: Value) -> bool {
    value.as_inst().is_none_or(|inst| !loops.contains(id, body.block_of(inst)))
}
