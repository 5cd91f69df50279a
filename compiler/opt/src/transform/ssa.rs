//! Restores SSA form for a value that has several definitions, with as few phis as possible.

use passlens_ir::graph::{DomTree, Graph};
use passlens_ir::{Block, Body, HashMap, IdVec, Inst, InstData, Name, Op, Origin, Type, Use, Value, define_id};
use smallvec::SmallVec;

use crate::analysis::Analyses;

/// Give it every definition first, then ask. A question costs as much as the blocks between it and the
/// definitions, and answers are remembered, so the control flow must not change between questions.
pub struct SsaUpdater {
    ty: Type,
    name: Name,
    origin: Origin,
    /// The value on paths that meet no definition.
    initial: Value,
    at_end: HashMap<Block, Value>,
    at_start: HashMap<Block, Value>,
    phis: Vec<Inst>,
}

impl SsaUpdater {
    /// New phis take their type, name and origin from `model`. It is not made a definition.
    pub fn like(body: &Body, model: Inst) -> Self {
        Self::new(body.ctx.poison(body[model].ty).into(), body[model].ty, body[model].name, body[model].origin)
    }

    pub fn new(initial: Value, ty: Type, name: Name, origin: Origin) -> Self {
        Self { ty, name, origin, initial, at_end: HashMap::default(), at_start: HashMap::default(), phis: Vec::new() }
    }

    /// Says what the value is when `block` ends.
    pub fn define(&mut self, block: Block, value: impl Into<Value>) {
        self.at_end.insert(block, value.into());
    }

    pub fn inserted_phis(&self) -> &[Inst] {
        &self.phis
    }

    /// A measure of the work that has been done.
    pub fn blocks_searched(&self) -> usize {
        self.at_start.len()
    }

    pub fn value_at_end(&mut self, body: &mut Body, block: Block) -> Value {
        self.at_end.get(&block).copied().unwrap_or_else(|| self.value_at_start(body, block))
    }

    /// The value before any definition in `block` itself.
    pub fn value_at_start(&mut self, body: &mut Body, block: Block) -> Value {
        self.prepare(body, [block]);
        self.at_start[&block]
    }

    /// Points a use at the right definition. One that is no phi's must come before any definition in its block.
    pub fn rewrite_use(&mut self, body: &mut Body, used: Use) {
        let block = body.use_block(used);
        let in_phi = body[used.user].op == Op::Phi;
        let value = if in_phi { self.value_at_end(body, block) } else { self.value_at_start(body, block) };
        body.set_operand(used.user, used.index as usize, value);
    }

    /// Works out the value at the start of many blocks in one go, which is faster than one by one.
    pub fn prepare(&mut self, body: &mut Body, blocks: impl IntoIterator<Item = Block>) {
        let mut flow = self.questions(blocks);
        if !flow.nodes.is_empty() {
            self.trace_to_definitions(body, &mut flow, usize::MAX, &|_| None);
            self.answer(body, &flow);
        }
    }

    /// The same as a first question, in a time that does not grow with the distance to the definitions.
    pub fn prepare_from_afar(&mut self, body: &mut Body, analyses: &Analyses, blocks: &[Block]) {
        const SHORT_WALK: usize = 24;
        let mut flow = self.questions(blocks.iter().copied());
        if !self.trace_to_definitions(body, &mut flow, SHORT_WALK + 2 * blocks.len(), &|_| None) {
            let (dominators, frontiers) = (analyses.dominators(body), analyses.frontiers(body));
            let landmarks = frontiers.landmarks(&dominators, self.at_end.keys().copied());
            flow = self.questions(blocks.iter().copied());
            self.trace_to_definitions(body, &mut flow, usize::MAX, &|block| landmarks.source_of(block));
        }
        self.answer(body, &flow);
    }

    fn questions(&self, blocks: impl IntoIterator<Item = Block>) -> Flow {
        let mut flow = Flow::default();
        for block in blocks.into_iter().filter(|block| !self.at_start.contains_key(block)) {
            flow.node(Source::Start(block));
        }
        flow
    }

    fn answer(&mut self, body: &mut Body, flow: &Flow) {
        let phis = self.choose_values(body, flow);
        for (phi, block) in phis {
            let from = body.predecessors(block).to_vec();
            let leaving = |block| self.at_end.get(block).or(self.at_start.get(block)).copied().unwrap_or(self.initial);
            let values: Vec<Value> = from.iter().map(leaving).collect();
            let mut data = InstData::new(Op::Phi, self.ty, &values).with_blocks(&from);
            data.name = if matches!(self.name, Name::Text(_)) { self.name } else { Name::None };
            data.origin = self.origin;
            body.define(phi, body.start_of(block), data);
            self.phis.push(phi);
        }
    }

    /// Returns false if that takes more than `limit` nodes. A block with a `shortcut` inherits the value of that one.
    fn trace_to_definitions(
        &self,
        body: &Body,
        flow: &mut Flow,
        limit: usize,
        shortcut: &dyn Fn(Block) -> Option<Block>,
    ) -> bool {
        let root = flow.node(Source::Root);
        let mut next = 0;
        while let Some(source) = flow.nodes.get(Node(next)).map(|node| node.source) {
            let node = Node(next);
            next += 1;
            if flow.nodes.len() > limit {
                return false;
            }
            match source {
                Source::Root => {}
                Source::Known(_) => flow.link(root, node),
                Source::Start(block) if body.predecessors(block).is_empty() => {
                    let initial = flow.node(Source::Known(self.initial));
                    flow.link(initial, node);
                }
                Source::Start(block) => {
                    let far = shortcut(block);
                    for from in if far.is_some() { far.as_slice() } else { body.predecessors(block) } {
                        let known = self.at_end.get(from).or(self.at_start.get(from));
                        let from = flow.node(known.map_or(Source::Start(*from), |&value| Source::Known(value)));
                        flow.link(from, node);
                    }
                }
            }
        }
        true
    }

    /// A block needs a phi exactly when no definition and no other block dominates it in the flow of the value.
    fn choose_values(&mut self, body: &mut Body, flow: &Flow) -> Vec<(Inst, Block)> {
        let dominators = DomTree::new(flow);
        let mut values: IdVec<Node, Value> = flow.nodes.values().map(|_| self.initial).collect();
        let mut phis = Vec::new();
        for &node in dominators.preorder() {
            let above = dominators.immediate_dominator(node).filter(|&above| above != flow.entry());
            values[node] = match (flow.nodes[node].source, above) {
                (Source::Root, _) => continue,
                (Source::Known(value), _) => value,
                (Source::Start(_), Some(above)) => values[above],
                (Source::Start(block), None) => {
                    let phi = body.reserve_inst(self.ty);
                    phis.push((phi, block));
                    phi.into()
                }
            };
        }
        for (node, data) in flow.nodes.iter() {
            if let Source::Start(block) = data.source {
                self.at_start.insert(block, values[node]);
            }
        }
        phis
    }
}

define_id! { struct Node; }

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Root,
    Known(Value),
    Start(Block),
}

struct FlowNode {
    source: Source,
    from: SmallVec<[Node; 4]>,
    to: SmallVec<[Node; 4]>,
}

/// How the value flows: from a root to each definition, and on through the starts of blocks.
#[derive(Default)]
struct Flow {
    nodes: IdVec<Node, FlowNode>,
    ids: HashMap<Source, Node>,
}

impl Flow {
    fn node(&mut self, source: Source) -> Node {
        let new = || self.nodes.push(FlowNode { source, from: SmallVec::new(), to: SmallVec::new() });
        *self.ids.entry(source).or_insert_with(new)
    }

    fn link(&mut self, from: Node, to: Node) {
        self.nodes[from].to.push(to);
        self.nodes[to].from.push(from);
    }
}

impl Graph for Flow {
    type Node = Node;

    fn entry(&self) -> Node {
        self.ids[&Source::Root]
    }

    fn successors(&self, node: Node) -> &[Node] {
        &self.nodes[node].to
    }

    fn predecessors(&self, node: Node) -> &[Node] {
        &self.nodes[node].from
    }
}
