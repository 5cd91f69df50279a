//! One block's graph: its nodes, who uses them, and the table that keeps equal nodes from existing twice.
//!
//! Everything works through `&self`, so that expressions which build nodes can nest.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::rc::Rc;

use passlens_ir::{HashMap, IdSet, IdVec, Order, Origin};
use smallvec::{SmallVec, smallvec};

use super::{Node, NodeId, Op, Val, Values, Vt};

/// Where a node came from.
#[derive(Clone, Copy, Debug, Default)]
pub struct Source {
    pub origin: Origin,
    /// The position of its IR instruction, which the schedule follows as far as it can.
    pub order: u32,
}

#[derive(Clone, Debug)]
struct Slot {
    node: Rc<Node>,
    source: Source,
    is_alive: bool,
    /// The combiner has seen it as it is now.
    is_combined: bool,
    /// For each result.
    use_counts: SmallVec<[u32; 2]>,
    /// Every user, among others that once were: dropping a use must not cost a search.
    users: SmallVec<[NodeId; 4]>,
}

#[derive(Clone, Debug)]
pub struct Dag {
    slots: RefCell<IdVec<NodeId, Slot>>,
    /// All the nodes of each hash, since which ones collide depends on the host.
    by_hash: RefCell<HashMap<u64, SmallVec<[NodeId; 2]>>>,
}

impl Dag {
    /// An empty graph with room for about `nodes` nodes.
    pub(super) fn with_capacity(nodes: usize) -> Self {
        let by_hash = HashMap::with_capacity_and_hasher(nodes, Default::default());
        let dag = Self { slots: RefCell::new(IdVec::with_capacity(nodes)), by_hash: RefCell::new(by_hash) };
        dag.intern(Node::new(Op::EntryToken, &[Vt::CHAIN], &[]), Source::default());
        dag
    }
}

/// The key of a node that may stand for any equal one.
fn shared_hash(node: &Node) -> Option<u64> {
    (!node.has_effects()).then(|| HashMap::<(), ()>::default().hasher().hash_one(node))
}

/// Reading.
impl Dag {
    pub const ENTRY: Val = Val { node: NodeId(0), index: 0, ty: Vt::CHAIN };

    pub fn node(&self, id: impl Into<NodeId>) -> Rc<Node> {
        self.slots.borrow()[id.into()].node.clone()
    }

    /// The node that computes `value`, if it does `op`.
    pub fn node_if(&self, value: Val, op: Op) -> Option<Rc<Node>> {
        let node = &self.slots.borrow()[value.node].node;
        (node.op == op).then(|| node.clone())
    }

    pub fn op(&self, id: impl Into<NodeId>) -> Op {
        self.slots.borrow()[id.into()].node.op
    }

    pub fn operand(&self, id: impl Into<NodeId>, index: usize) -> Val {
        self.slots.borrow()[id.into()].node.operands[index]
    }

    pub fn result(&self, id: impl Into<NodeId>, index: usize) -> Val {
        let node = id.into();
        Val { node, index: index as u32, ty: self.slots.borrow()[node].node.types[index] }
    }

    pub fn results(&self, id: impl Into<NodeId>) -> Values {
        let node = id.into();
        (0..).zip(&self.slots.borrow()[node].node.types).map(|(index, &ty)| Val { node, index, ty }).collect()
    }

    pub fn source(&self, id: impl Into<NodeId>) -> Source {
        self.slots.borrow()[id.into()].source
    }

    pub fn is_alive(&self, id: NodeId) -> bool {
        self.slots.borrow()[id].is_alive
    }

    pub fn use_count(&self, value: Val) -> u32 {
        self.slots.borrow()[value.node].use_counts[value.index as usize]
    }

    pub fn has_one_use(&self, value: Val) -> bool {
        self.use_count(value) == 1
    }

    pub fn is_unused(&self, id: NodeId) -> bool {
        let slot = &self.slots.borrow()[id];
        !slot.node.is_root() && slot.use_counts.iter().all(|&count| count == 0)
    }

    /// The nodes that use any result of `id`, oldest first.
    pub fn users(&self, id: impl Into<NodeId>) -> SmallVec<[NodeId; 4]> {
        let (id, slots) = (id.into(), &mut *self.slots.borrow_mut());
        let mut users = std::mem::take(&mut slots[id].users);
        users.order();
        users.dedup();
        users.retain(|user| slots[*user].is_alive && slots[*user].node.operands.iter().any(|used| used.node == id));
        slots[id].users.clone_from(&users);
        users
    }

    /// Every id so far is below this.
    pub fn id_bound(&self) -> usize {
        self.slots.borrow().len()
    }

    /// The nodes that exist, oldest first.
    pub fn ids(&self) -> Vec<NodeId> {
        let mut ids = Vec::with_capacity(self.id_bound());
        ids.extend(self.slots.borrow().iter().filter(|(_, slot)| slot.is_alive).map(|(id, _)| id));
        ids
    }

    /// The nodes, each after its operands and otherwise in the order of the IR. A leaf comes just before its first
    /// user, and the terminator comes last.
    pub fn in_order(&self) -> Vec<NodeId> {
        self.after_operands(self.in_source_order())
    }

    /// The nodes that are no leaves, with the terminator last.
    pub(super) fn in_source_order(&self) -> Vec<NodeId> {
        let slots = self.slots.borrow();
        let mut starts = self.ids();
        starts.retain(|&id| !slots[id].node.op.is_leaf());
        starts.order_by_key(|&id| (slots[id].node.is_terminator(), slots[id].source.order, id));
        starts
    }

    /// `starts` in their order, with whatever each needs put before it.
    pub(super) fn after_operands(&self, starts: Vec<NodeId>) -> Vec<NodeId> {
        let slots = self.slots.borrow();
        let (mut order, mut seen) = (Vec::with_capacity(slots.len()), IdSet::default());
        let mut stack: SmallVec<[(NodeId, usize); 16]> = SmallVec::new();
        for start in starts {
            if seen.insert(start) {
                stack.push((start, 0));
            }
            while let Some((id, next)) = stack.last_mut() {
                let Some(operand) = slots[*id].node.operands.get(*next) else {
                    order.push(*id);
                    stack.pop();
                    continue;
                };
                *next += 1;
                if seen.insert(operand.node) {
                    stack.push((operand.node, 0));
                }
            }
        }
        order
    }

    /// The existing node that equals `node`.
    pub fn find(&self, node: &Node) -> Option<NodeId> {
        self.find_hashed(node, shared_hash(node)?)
    }

    fn find_hashed(&self, node: &Node, hash: u64) -> Option<NodeId> {
        let slots = self.slots.borrow();
        self.by_hash.borrow().get(&hash)?.iter().copied().rfind(|&id| slots[id].is_alive && *slots[id].node == *node)
    }
}

/// Editing.
impl Dag {
    /// Adds `node` as it is, or finds its equal.
    pub(super) fn intern(&self, node: Node, source: Source) -> NodeId {
        let hash = shared_hash(&node);
        if let Some(id) = hash.and_then(|hash| self.find_hashed(&node, hash)) {
            return id;
        }
        let slots = &mut *self.slots.borrow_mut();
        let (node, use_counts) = (Rc::new(node), SmallVec::new());
        let id = slots.push(Slot {
            node: node.clone(),
            source,
            is_alive: true,
            is_combined: false,
            use_counts,
            users: SmallVec::new(),
        });
        slots[id].use_counts.resize(node.types.len(), 0);
        node.operands.iter().for_each(|&operand| add_use(slots, operand, id));
        if let Some(hash) = hash {
            self.share(slots, id, hash);
        }
        id
    }

    fn share(&self, slots: &IdVec<NodeId, Slot>, id: NodeId, hash: u64) {
        let by_hash = &mut *self.by_hash.borrow_mut();
        let alike = by_hash.entry(hash).or_default();
        alike.retain(|other| *other != id && slots[*other].is_alive);
        alike.push(id);
    }

    pub(super) fn is_combined(&self, id: NodeId) -> bool {
        self.slots.borrow()[id].is_combined
    }

    pub(super) fn mark_all_combined(&self) {
        self.slots.borrow_mut().values_mut().for_each(|slot| slot.is_combined = true);
    }

    pub(super) fn set_source(&self, id: NodeId, source: Source) {
        self.slots.borrow_mut()[id].source = source;
    }

    /// Sends the operands of `id` through `map`. Returns another node if that makes the two equal.
    pub(super) fn map_operands(&self, id: NodeId, mut map: impl FnMut(Val) -> Val) -> Option<NodeId> {
        let mut changed = false;
        for (index, &old) in self.node(id).operands.clone().iter().enumerate() {
            let new = map(old);
            if new != old {
                let slots = &mut *self.slots.borrow_mut();
                Rc::make_mut(&mut slots[id].node).operands[index] = new;
                slots[id].is_combined = false;
                slots[old.node].use_counts[old.index as usize] -= 1;
                add_use(slots, new, id);
                changed = true;
            }
        }
        let node = changed.then(|| self.node(id))?;
        let hash = shared_hash(&node)?;
        let twin = self.find_hashed(&node, hash).filter(|&twin| twin != id);
        if twin.is_none() {
            self.share(&self.slots.borrow(), id, hash);
        }
        twin
    }

    /// Gives node `id` the operands of `node`. Returns another node if that makes the two equal.
    pub(super) fn rewrite(&self, id: NodeId, node: Node) -> Option<NodeId> {
        let mut operands = node.operands.into_iter();
        self.map_operands(id, |old| operands.next().unwrap_or(old))
    }

    /// Makes the users of `old`'s results use `new` instead, and calls `touched` for each of them. Nodes from `spare`
    /// on are left alone, so that a replacement can be built on top of what it replaces.
    pub(super) fn replace_uses(&self, old: NodeId, new: &[Val], spare: usize, touched: &mut dyn FnMut(NodeId)) {
        let mut work: SmallVec<[_; 2]> = smallvec![(old, Values::from_slice(new), spare)];
        while let Some((old, new, spare)) = work.pop() {
            for user in self.users(old).into_iter().filter(|user| (user.0 as usize) < spare) {
                let twin =
                    self.map_operands(user, |used| if used.node == old { new[used.index as usize] } else { used });
                work.extend(twin.map(|twin| (user, self.results(twin), usize::MAX)));
                touched(user);
            }
        }
    }

    /// Removes `id`, and then whatever only it used. Calls `touched` for each survivor that lost a use.
    pub(super) fn remove(&self, id: NodeId, touched: &mut dyn FnMut(Val)) {
        let mut work: SmallVec<[_; 8]> = smallvec![id];
        while let Some(id) = work.pop() {
            if id == Self::ENTRY.node || !std::mem::take(&mut self.slots.borrow_mut()[id].is_alive) {
                continue;
            }
            for &operand in &self.node(id).operands {
                self.slots.borrow_mut()[operand.node].use_counts[operand.index as usize] -= 1;
                if self.is_unused(operand.node) { work.push(operand.node) } else { touched(operand) }
            }
        }
    }

    /// Removes every node that no root needs.
    pub(super) fn remove_unused(&self) {
        for id in (0..self.id_bound() as u32).map(NodeId) {
            if self.is_alive(id) && self.is_unused(id) {
                self.remove(id, &mut |_| {});
            }
        }
    }
}

fn add_use(slots: &mut IdVec<NodeId, Slot>, value: Val, user: NodeId) {
    let slot = &mut slots[value.node];
    slot.use_counts[value.index as usize] += 1;
    slot.users.push(user);
}
