//! A function's nodes and who uses them. Each block has a graph of its own, and all share one arena and one entry token.
//!
//! Nodes are read and made through `&self`, so that expressions which build them can nest. New ones belong to the
//! graph that is open.

use std::cell::{Cell, RefCell};

use passlens_ir::{HashMap, Order, Origin};
use smallvec::{SmallVec, smallvec};

use super::arena::Arena;
use super::twins::{Likeness, Twins, hash_of};
use super::{Node, NodeId, Op, Val, Values, Vt};
use crate::mir::BlockId;

/// Where a node came from.
#[derive(Clone, Copy, Debug, Default)]
pub struct Source {
    pub origin: Origin,
    /// The position of its IR instruction, which the schedule follows as far as it can.
    pub order: u32,
}

#[derive(Clone)]
struct Slot {
    node: Node,
    origin: Cell<Origin>,
    order: u32,
    block: BlockId,
    /// Its name in listings, counted within its block.
    number: u32,
    has_effects: bool,
    is_alive: Cell<bool>,
    /// The combiner has seen it as it is now.
    is_combined: Cell<bool>,
    /// The last walk that reached it.
    walk: Cell<u32>,
    /// For the first two results.
    use_counts: [Cell<u32>; 2],
    /// The start of a list of every user, among others that once were: dropping a use must not cost a search.
    first_user: Cell<u32>,
}

const END: u32 = u32::MAX;

/// An entry of a list of users.
#[derive(Clone, Copy)]
struct User {
    node: NodeId,
    next: u32,
}

/// A node, under a number that sorts as the source does, with the terminator last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place(u64);

impl Place {
    fn of(id: NodeId, slot: &Slot) -> Self {
        Self(u64::from(slot.node.is_terminator()) << 63 | u64::from(slot.order) << 32 | u64::from(id.0))
    }

    #[inline]
    fn node(self) -> NodeId {
        NodeId(self.0 as u32)
    }
}

/// One block's share of a [`Dag`], as it was last closed.
#[derive(Clone)]
pub(super) struct Graph {
    pub block: BlockId,
    /// Ascending.
    places: Vec<Place>,
    /// How many nodes it has ever had, with the entry token.
    pub made: u32,
}

impl Graph {
    pub fn new(block: BlockId) -> Self {
        Self { block, places: Vec::new(), made: 1 }
    }

    /// The nodes that are no leaves, in the order of the source, with the terminator last.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = NodeId> + DoubleEndedIterator {
        self.places.iter().map(|place| place.node())
    }
}

#[derive(Clone)]
pub struct Dag {
    slots: Arena<Slot>,
    twins: RefCell<Twins>,
    users: RefCell<Vec<User>>,
    /// For the results that slots have no room for.
    later_use_counts: RefCell<HashMap<Val, u32>>,
    walks: Cell<u32>,
    /// The open graph's block, and the id and the number of its first new node.
    block: BlockId,
    first_new: usize,
    first_number: u32,
    /// Its nodes that have lost their last use of some result without being removed.
    orphans: Vec<NodeId>,
}

impl Dag {
    /// With room for about `nodes` nodes.
    pub(super) fn new(nodes: usize) -> Self {
        let dag = Self {
            slots: Arena::new(),
            twins: RefCell::new(Twins::new(nodes)),
            users: RefCell::new(Vec::with_capacity(nodes)),
            later_use_counts: RefCell::default(),
            walks: Cell::new(0),
            block: BlockId(0),
            first_new: 0,
            first_number: 0,
            orphans: Vec::new(),
        };
        dag.intern(Node::new(Op::EntryToken, &[Vt::CHAIN], &[]), Source::default());
        dag
    }

    pub(super) fn open(&mut self, graph: &Graph) {
        self.block = graph.block;
        self.first_new = self.id_bound();
        self.first_number = graph.made;
    }

    /// Removes every node that no root needs, and tells `graph` what is left.
    pub(super) fn close(&mut self, graph: &mut Graph) {
        let new = (self.first_new as u32..self.id_bound() as u32).map(NodeId);
        new.clone().for_each(|id| self.remove_if_unused(id));
        while let Some(id) = self.orphans.pop() {
            self.remove_if_unused(id);
        }
        graph.made += new.len() as u32;
        graph.places.retain(|place| self.is_alive(place.node()));
        graph.places.reserve(new.len());
        for id in new {
            let slot = &self.slots[id];
            if slot.is_alive.get() && !slot.node.op.is_leaf() {
                graph.places.push(Place::of(id, slot));
            }
        }
        if !graph.places.is_sorted() {
            graph.places.order();
        }
    }
}

/// Reading.
impl Dag {
    pub const ENTRY: Val = Val { node: NodeId(0), index: 0, ty: Vt::CHAIN };

    #[inline]
    pub fn node(&self, id: impl Into<NodeId>) -> &Node {
        &self.slots[id.into()].node
    }

    /// The node that computes `value`, if it does `op`.
    #[inline]
    pub fn node_if(&self, value: Val, op: Op) -> Option<&Node> {
        Some(self.node(value)).filter(|node| node.op == op)
    }

    #[inline]
    pub fn op(&self, id: impl Into<NodeId>) -> Op {
        self.node(id).op
    }

    pub fn operand(&self, id: impl Into<NodeId>, index: usize) -> Val {
        self.node(id).operands[index]
    }

    pub fn result(&self, id: impl Into<NodeId>, index: usize) -> Val {
        let node = id.into();
        Val { node, index: index as u32, ty: self.node(node).types[index] }
    }

    pub fn results(&self, id: impl Into<NodeId>) -> Values {
        let node = id.into();
        let mut results = Values::new();
        for (index, &ty) in (0..).zip(&self.node(node).types) {
            results.push(Val { node, index, ty });
        }
        results
    }

    pub fn source(&self, id: impl Into<NodeId>) -> Source {
        let slot = &self.slots[id.into()];
        Source { origin: slot.origin.get(), order: slot.order }
    }

    /// As in `t5`.
    pub(super) fn number(&self, id: NodeId) -> u32 {
        self.slots[id].number
    }

    /// It must happen even if no value of it is used.
    #[inline]
    pub(super) fn has_effects(&self, id: NodeId) -> bool {
        self.slots[id].has_effects
    }

    #[inline]
    pub(super) fn is_alive(&self, id: NodeId) -> bool {
        self.slots[id].is_alive.get()
    }

    pub fn use_count(&self, value: Val) -> u32 {
        match self.slots[value.node].use_counts.get(value.index as usize) {
            Some(count) => count.get(),
            None => self.later_use_counts.borrow().get(&value).copied().unwrap_or(0),
        }
    }

    pub fn has_one_use(&self, value: Val) -> bool {
        self.use_count(value) == 1
    }

    pub(super) fn is_unused(&self, id: NodeId) -> bool {
        let Slot { node, use_counts: [first, second], .. } = &self.slots[id];
        if first.get() + second.get() != 0 || node.is_root() {
            return false;
        }
        (2..node.types.len()).all(|index| self.use_count(self.result(id, index)) == 0)
    }

    /// The nodes that use any result of `id`, oldest first.
    pub fn users(&self, id: impl Into<NodeId>) -> SmallVec<[NodeId; 4]> {
        let id = id.into();
        let entries = &mut *self.users.borrow_mut();
        let first_user = &self.slots[id].first_user;
        let mut users: SmallVec<[NodeId; 4]> = SmallVec::new();
        let mut next = first_user.get();
        while let Some(entry) = entries.get(next as usize) {
            users.push(entry.node);
            next = entry.next;
        }
        users.reverse();
        if !users.is_sorted_by(|a, b| a < b) {
            users.order();
            users.dedup();
        }
        users.retain(|user| self.is_alive(*user) && self.node(*user).operands.iter().any(|used| used.node == id));
        // Only those that are left stay on the list.
        let mut next = if users.is_empty() { first_user.replace(END) } else { first_user.get() };
        for (index, &node) in users.iter().enumerate().rev() {
            let entry = &mut entries[next as usize];
            next = entry.next;
            *entry = User { node, next: if index == 0 { END } else { next } };
        }
        users
    }

    /// Every id so far is below this.
    #[inline]
    pub(super) fn id_bound(&self) -> usize {
        self.slots.len()
    }

    /// Fills `order` with `starts`, and with whatever each needs before it. A leaf comes just before its first user.
    pub(super) fn put_in_order(&self, starts: &mut dyn Iterator<Item = NodeId>, order: &mut Vec<NodeId>) {
        let walk = self.walks.get() + 1;
        self.walks.set(walk);
        order.clear();
        let mut waiting = Vec::new();
        for mut id in starts {
            let start = &self.slots[id];
            if start.walk.replace(walk) == walk {
                continue;
            }
            let mut operands = start.node.operands.iter();
            loop {
                let Some(operand) = operands.next() else {
                    order.push(id);
                    let Some(user) = waiting.pop() else { break };
                    (id, operands) = user;
                    continue;
                };
                let slot = &self.slots[operand.node];
                if slot.walk.replace(walk) == walk {
                    continue;
                }
                if slot.node.op.is_leaf() {
                    order.push(operand.node);
                } else {
                    waiting.push((id, std::mem::replace(&mut operands, slot.node.operands.iter())));
                    id = operand.node;
                }
            }
        }
    }

    fn find_twin(&self, node: &Node, hash: u32) -> Option<NodeId> {
        self.twins.borrow_mut().find(hash, |id| match &self.slots[id] {
            slot if !slot.is_alive.get() => Likeness::Removed,
            slot if slot.block == self.block && slot.node == *node => Likeness::Equal,
            _ => Likeness::Different,
        })
    }
}

/// Editing.
impl Dag {
    /// Adds `node` as it is, or finds its equal.
    pub(super) fn intern(&self, node: Node, source: Source) -> NodeId {
        let id = NodeId(self.id_bound() as u32);
        let has_effects = node.has_effects();
        if !has_effects {
            let hash = hash_of(&node, self.block);
            if let Some(twin) = self.find_twin(&node, hash) {
                return twin;
            }
            self.twins.borrow_mut().insert(hash, id);
        }
        node.operands.iter().for_each(|&operand| self.add_use(operand, id));
        self.slots.push(|| Slot {
            node,
            origin: Cell::new(source.origin),
            order: source.order,
            block: self.block,
            number: self.first_number + id.0 - self.first_new as u32,
            has_effects,
            is_alive: Cell::new(true),
            is_combined: Cell::new(false),
            walk: Cell::new(0),
            use_counts: Default::default(),
            first_user: Cell::new(END),
        })
    }

    fn add_use(&self, value: Val, user: NodeId) {
        self.count_uses(value, 1);
        let entries = &mut *self.users.borrow_mut();
        let next = self.slots[value.node].first_user.replace(entries.len() as u32);
        entries.push(User { node: user, next });
    }

    /// Gives the new count.
    #[inline]
    fn count_uses(&self, value: Val, change: i32) -> u32 {
        let Some(count) = self.slots[value.node].use_counts.get(value.index as usize) else {
            return self.count_later_uses(value, change);
        };
        count.update(|count| count.wrapping_add_signed(change));
        count.get()
    }

    #[cold]
    fn count_later_uses(&self, value: Val, change: i32) -> u32 {
        let count = self.use_count(value).wrapping_add_signed(change);
        self.later_use_counts.borrow_mut().insert(value, count);
        count
    }

    #[inline]
    pub(super) fn is_combined(&self, id: NodeId) -> bool {
        self.slots[id].is_combined.get()
    }

    pub(super) fn mark_combined(&self, graph: &Graph) {
        graph.nodes().for_each(|id| self.slots[id].is_combined.set(true));
    }

    pub(super) fn set_origin(&self, id: NodeId, origin: Origin) {
        self.slots[id].origin.set(origin);
    }

    /// Sends the operands of `id` through `map`. Returns another node if that makes the two equal.
    pub(super) fn map_operands(&mut self, id: NodeId, map: &dyn Fn(Val) -> Val) -> Option<NodeId> {
        let mut changed = false;
        for index in 0..self.node(id).operands.len() {
            let old = self.operand(id, index);
            let new = map(old);
            if new == old {
                continue;
            }
            self.slots[id].node.operands[index] = new;
            if self.count_uses(old, -1) == 0 {
                self.orphans.push(old.node);
            }
            self.add_use(new, id);
            changed = true;
        }
        if !changed {
            return None;
        }
        let slot = &self.slots[id];
        slot.is_combined.set(false);
        if slot.has_effects {
            return None;
        }
        let hash = hash_of(&slot.node, self.block);
        let twin = self.find_twin(&slot.node, hash);
        if twin.is_none() {
            self.twins.borrow_mut().insert(hash, id);
        }
        twin.filter(|&twin| twin != id)
    }

    /// Makes the users of `old`'s results use `new` instead, and calls `touched` for each of them. Nodes from `spare`
    /// on are left alone, so that a replacement can be built on top of what it replaces.
    pub(super) fn replace_uses(&mut self, old: NodeId, new: Values, spare: usize, touched: &mut dyn FnMut(NodeId)) {
        let mut merged = Vec::new();
        let mut next = Some((old, new, spare));
        while let Some((old, new, spare)) = next {
            for &user in self.users(old).iter().filter(|user| (user.0 as usize) < spare) {
                let map = |used: Val| if used.node == old { new[used.index as usize] } else { used };
                if let Some(twin) = self.map_operands(user, &map) {
                    merged.push((user, self.results(twin), usize::MAX));
                }
                touched(user);
            }
            next = merged.pop();
        }
    }

    /// Removes `id`, and then whatever only it used. Calls `touched` for each survivor that lost a use.
    pub(super) fn remove(&self, id: NodeId, touched: &mut dyn FnMut(Val)) {
        let mut work: SmallVec<[_; 4]> = smallvec![id];
        while let Some(id) = work.pop() {
            let slot = &self.slots[id];
            if id == Self::ENTRY.node || !slot.is_alive.replace(false) {
                continue;
            }
            for &operand in &slot.node.operands {
                let is_unused = self.count_uses(operand, -1) == 0 && self.is_unused(operand.node);
                if is_unused { work.push(operand.node) } else { touched(operand) }
            }
        }
    }

    pub(super) fn remove_if_unused(&self, id: NodeId) {
        if self.is_alive(id) && self.is_unused(id) {
            self.remove(id, &mut |_| {});
        }
    }
}
