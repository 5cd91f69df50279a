//! The table that finds a node by what it computes.
//!
//! A node whose operands change is entered again, and its old entry then matches nothing.

use std::hash::{BuildHasher, Hash, Hasher};

use passlens_ir::HashMap;

use super::{Data, Node, NodeId};
use crate::mir::BlockId;

const END: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Entry {
    hash: u32,
    node: NodeId,
    /// The bucket's next older entry.
    next: u32,
}

#[derive(Clone)]
pub(super) struct Twins {
    /// The latest entry of each. Their number is a power of two.
    buckets: Vec<u32>,
    entries: Vec<Entry>,
}

/// What a node with the right hash turns out to be.
pub(super) enum Likeness {
    Equal,
    Different,
    Removed,
}

pub(super) fn hash_of(node: &Node, block: BlockId) -> u32 {
    let mut hasher = HashMap::<(), ()>::default().hasher().build_hasher();
    hasher.write_u64(u64::from(block.0) << 8 | node.op as u64);
    node.ty().hash(&mut hasher);
    for operand in &node.operands {
        hasher.write_u32(operand.node.0);
    }
    match &node.data {
        // Few loads have the same chain and the same address.
        Data::None | Data::Memory(_) => {}
        data => data.hash(&mut hasher),
    }
    hasher.finish() as u32
}

impl Twins {
    /// With room for about `nodes` nodes.
    pub fn new(nodes: usize) -> Self {
        Self { buckets: vec![END; nodes.next_power_of_two()], entries: Vec::with_capacity(nodes) }
    }

    fn bucket(&self, hash: u32) -> usize {
        hash as usize & (self.buckets.len() - 1)
    }

    /// The latest equal node.
    pub fn find(&mut self, hash: u32, compare: impl Fn(NodeId) -> Likeness) -> Option<NodeId> {
        let bucket = self.bucket(hash);
        let mut previous: Option<usize> = None;
        let mut current = self.buckets[bucket] as usize;
        while let Some(&entry) = self.entries.get(current) {
            let likeness = if entry.hash == hash { compare(entry.node) } else { Likeness::Different };
            match (likeness, previous) {
                (Likeness::Equal, _) => return Some(entry.node),
                (Likeness::Different, _) => previous = Some(current),
                (Likeness::Removed, Some(previous)) => self.entries[previous].next = entry.next,
                (Likeness::Removed, None) => self.buckets[bucket] = entry.next,
            }
            current = entry.next as usize;
        }
        None
    }

    pub fn insert(&mut self, hash: u32, node: NodeId) {
        if self.entries.len() == self.buckets.len() {
            self.buckets = vec![END; 2 * self.buckets.len()];
            (0..self.entries.len()).for_each(|index| self.link(index));
        }
        self.entries.push(Entry { hash, node, next: END });
        self.link(self.entries.len() - 1);
    }

    #[inline]
    fn link(&mut self, index: usize) {
        let bucket = self.bucket(self.entries[index].hash);
        self.entries[index].next = std::mem::replace(&mut self.buckets[bucket], index as u32);
    }
}
