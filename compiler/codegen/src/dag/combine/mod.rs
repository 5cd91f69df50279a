//! The combiner: applies named rules to the nodes on a worklist until none fits.
//!
//! A rule looks at one node and gives the values that replace its results. It builds nothing until its conditions hold.

mod arithmetic;
mod calls;
mod chains;
mod conditions;
mod demanded;
mod division;
mod loads;
mod stores;
mod vectors;

use std::sync::LazyLock;

use passlens_ir::IdSet;
use passlens_opt::{Log, Rule};
use smallvec::{SmallVec, smallvec};

use super::{Builder, Environment, FunctionDag, Legality, Node, NodeId, Op, Source, Val, Values, Vt};
use crate::pipeline::{Context, Outcome};

pub struct Combine {
    pub rule: Rule,
    /// The operations that it is tried on.
    pub roots: &'static [Op],
    pub apply: fn(&Builder, NodeId, &Node) -> Option<Values>,
}

impl Combine {
    pub const fn new(
        name: &'static str,
        identity: &'static str,
        roots: &'static [Op],
        apply: fn(&Builder, NodeId, &Node) -> Option<Values>,
    ) -> Self {
        Self { rule: Rule::new(name, identity), roots, apply }
    }
}

/// What a rule gives for a node with one result.
pub fn replacement(value: Val) -> Option<Values> {
    Some(smallvec![value])
}

const GROUPS: &[&[Combine]] = &[
    calls::RULES,
    chains::RULES,
    loads::RULES,
    stores::RULES,
    division::RULES,
    arithmetic::RULES,
    conditions::RULES,
    demanded::RULES,
    vectors::RULES,
];

const FOLD: Combine =
    Combine::new("fold", "an operation on constants, or one that changes nothing = its result", Op::ALL, refold);

static BY_ROOT: LazyLock<Vec<Vec<&Combine>>> = LazyLock::new(|| {
    let all = || [&FOLD].into_iter().chain(GROUPS.iter().copied().flatten());
    Op::ALL.iter().map(|op| all().filter(|combine| combine.roots.contains(op)).collect()).collect()
});

/// Each node may be looked at this many times on average, which only rules that undo each other would need.
const VISITS_PER_NODE: usize = 48;

pub(super) fn rules() -> Vec<Rule> {
    [&FOLD].into_iter().chain(GROUPS.iter().copied().flatten()).map(|combine| combine.rule).collect()
}

pub(super) fn run(function: &mut FunctionDag, cx: &mut Context) -> Outcome {
    let env = Environment::new(cx, &function.state);
    let mut combiner = Combiner { log: cx.log, work: Vec::new(), is_queued: IdSet::default(), changed: false };
    for block in &function.blocks {
        combiner.combine_block(&Builder::new(&block.dag, env, function.legality, Source::default()));
    }
    function.outcome(combiner.changed)
}

fn refold(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    if node.has_chain_result() && node.op != Op::TokenFactor || node.is_root() {
        return None;
    }
    let mut copy = node.clone();
    b.fold(&mut copy).map(|value| smallvec![value]).or_else(|| (copy != *node).then(|| b.make(copy)))
}

struct Combiner<'a> {
    log: &'a mut Log,
    work: Vec<NodeId>,
    is_queued: IdSet<NodeId>,
    changed: bool,
}

impl Combiner<'_> {
    fn combine_block(&mut self, b: &Builder) {
        self.work.clear();
        self.is_queued.clear();
        // A second run looks only at what has changed and at what follows from that, or has a rule that waited for it.
        let has_late_rule =
            |op| op == Op::Return || b.env.lowering.combines().iter().any(|combine| combine.roots.contains(&op));
        for id in b.in_order().into_iter().filter(|&id| !b.op(id).is_leaf()) {
            let follows_change =
                || b.node(id).operands.iter().any(|used| !used.ty.is_chain() && self.is_queued.contains(used.node));
            if !b.is_combined(id) || has_late_rule(b.op(id)) || follows_change() {
                self.revisit(id);
            }
        }
        self.work.reverse();
        for _ in 0..VISITS_PER_NODE * b.id_bound() {
            let Some(id) = self.work.pop() else { break };
            self.is_queued.remove(id);
            if b.is_alive(id) && b.is_unused(id) {
                self.remove(b, id);
            } else if b.is_alive(id) && !b.op(id).is_leaf() {
                self.visit(b, id);
            }
        }
        b.remove_unused();
        b.mark_all_combined();
    }

    fn revisit(&mut self, id: NodeId) {
        if self.is_queued.insert(id) {
            self.work.push(id);
        }
    }

    fn visit(&mut self, b: &Builder, id: NodeId) {
        let node = b.node(id);
        let own = b.env.lowering.combines().iter().filter(|combine| combine.roots.contains(&node.op));
        for combine in BY_ROOT[node.op as usize].iter().copied().chain(own) {
            if !self.log.allows(&combine.rule) {
                continue;
            }
            b.source.set(b.source(id));
            let first_new = b.id_bound();
            let new = (combine.apply)(b, id, &node);
            let others = b.also_replaced.take();
            if let Some(new) = new.filter(|new| node.is_root() || *new != b.results(id) || !others.is_empty()) {
                self.log.fired(&combine.rule, b.source(id).origin);
                self.log.name_value(&|| format!("t{}", id.0));
                self.changed = true;
                return self.commit(b, [(id, new)].into_iter().chain(others), first_new);
            }
            let made = (first_new..b.id_bound()).rev().map(|index| NodeId(index as u32));
            made.filter(|&id| b.is_unused(id)).for_each(|id| b.remove(id, &mut |_| {}));
        }
    }

    fn commit(&mut self, b: &Builder, replacements: impl Iterator<Item = (NodeId, Values)>, first_new: usize) {
        let mut replaced: SmallVec<[_; 4]> = SmallVec::new();
        for (old, new) in replacements.filter(|(old, new)| new.is_empty() || *new != b.results(*old)) {
            debug_assert!(
                new.iter().map(|value| &value.ty).eq(&b.node(old).types) || b.env.has_failed(),
                "{:?}",
                b.node(old)
            );
            // A user is revisited when a TokenFactor under it changes, so the stores behind that get their turn.
            b.replace_uses(old, &new, first_new, &mut |user| self.revisit(user));
            if let Some(heir) = new.first().filter(|heir| !heir.ty.is_chain() || b.op(**heir) == Op::Store) {
                b.inherit_origins(heir.node, old);
            }
            replaced.push(old);
        }
        (first_new..b.id_bound()).rev().for_each(|index| self.revisit(NodeId(index as u32)));
        for old in replaced.into_iter().filter(|&old| b.is_unused(old) || b.node(old).is_root()) {
            self.remove(b, old);
        }
    }

    fn remove(&mut self, b: &Builder, id: NodeId) {
        let mut survivors: SmallVec<[_; 8]> = SmallVec::new();
        b.remove(id, &mut |survivor| survivors.push(survivor));
        // Many rules ask for a value with one use, or for a result with none.
        for value in survivors
            .into_iter()
            .filter(|&value| b.is_alive(value.node) && !b.op(value).is_leaf() && b.use_count(value) <= 1)
        {
            self.revisit(value.node);
            if b.results(value).iter().all(|&result| b.use_count(result) <= 2) {
                b.users(value).into_iter().for_each(|user| self.revisit(user));
            }
        }
    }
}

impl Builder<'_> {
    /// Has the rule that is being applied replace the results of a second node too.
    pub fn also_replace(&self, old: impl Into<NodeId>, new: &[Val]) {
        self.also_replaced.borrow_mut().push((old.into(), Values::from_slice(new)));
    }

    /// Whether a rule may make `op` on `ty`: the target has it, or will once the type is legal.
    pub fn may_use(&self, op: Op, ty: Vt) -> bool {
        self.supports(op, if self.legality == Legality::Nothing { self.register_parts(ty).0 } else { ty })
    }

    /// Gives `heir` the origins of `old`, and of the operands that go with it.
    fn inherit_origins(&self, heir: NodeId, old: NodeId) {
        if self.op(heir).is_leaf() {
            return;
        }
        let (mut source, node) = (self.source(heir), self.node(old));
        let dying = node.inputs().iter().filter(|&&input| self.has_one_use(input) && !self.op(input).is_leaf());
        for id in [old].into_iter().chain(dying.map(|input| input.node)) {
            source.origin = self.env.module.ctx.merge_origins(source.origin, self.source(id).origin);
        }
        self.set_source(heir, source);
    }
}
