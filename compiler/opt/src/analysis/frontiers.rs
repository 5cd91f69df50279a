//! Dominance frontiers: where a block's dominance ends, and so where its definitions meet others.

use passlens_ir::graph::DomTree;
use passlens_ir::{Block, Body, HashSet, IdMap, Order};
use smallvec::SmallVec;

#[derive(Clone)]
pub struct Frontiers {
    of: IdMap<Block, SmallVec<[Block; 4]>>,
    preorder_index: IdMap<Block, u32>,
}

/// The blocks where one variable can get a new value: its definitions, and the joins that they reach.
pub struct Landmarks<'a> {
    dominators: &'a DomTree,
    frontiers: &'a Frontiers,
    joins: HashSet<Block>,
    /// In preorder, each with the index of the nearest one that dominates it.
    marks: Vec<(Block, Option<usize>)>,
}

impl Frontiers {
    pub fn new(body: &Body, dominators: &DomTree) -> Self {
        let mut frontiers = Self { of: IdMap::default(), preorder_index: IdMap::default() };
        for (index, &join) in (0..).zip(dominators.preorder()) {
            frontiers.preorder_index[join] = index;
            let top = dominators.immediate_dominator(join);
            for &from in body.predecessors(join).iter().filter(|&&from| dominators.is_reachable(from)) {
                let mut next = Some(from);
                while let Some(block) = next.filter(|&block| next != top && frontiers.of[block].last() != Some(&join)) {
                    frontiers.of[block].push(join);
                    next = dominators.immediate_dominator(block);
                }
            }
        }
        frontiers
    }

    pub fn landmarks<'a>(&'a self, dominators: &'a DomTree, definitions: impl Iterator<Item = Block>) -> Landmarks<'a> {
        let mut blocks: Vec<Block> = definitions.filter(|&block| dominators.is_reachable(block)).collect();
        let mut joins = HashSet::default();
        let mut next = 0;
        while let Some(&block) = blocks.get(next) {
            next += 1;
            blocks.extend(self.of[block].iter().filter(|&&join| joins.insert(join)));
        }
        blocks.order_by_key(|&block| self.preorder_index[block]);
        blocks.dedup();
        let mut landmarks = Landmarks { dominators, frontiers: self, joins, marks: Vec::new() };
        for block in blocks {
            let above = landmarks.nearest(landmarks.marks.len(), block);
            landmarks.marks.push((block, above));
        }
        landmarks
    }
}

impl Landmarks<'_> {
    /// A block that ends with the value that `block` starts with. `None` where values may meet, and for the entry.
    pub fn source_of(&self, block: Block) -> Option<Block> {
        let above = self.dominators.immediate_dominator(block).filter(|_| !self.joins.contains(&block))?;
        let index = &self.frontiers.preorder_index;
        let earlier = self.marks.partition_point(|&(mark, _)| index[mark] <= index[above]);
        Some(self.nearest(earlier, above).map_or(self.dominators.preorder()[0], |found| self.marks[found].0))
    }

    /// The last of the first `count` marks that dominates `block`.
    fn nearest(&self, count: usize, block: Block) -> Option<usize> {
        let mut upwards = std::iter::successors(count.checked_sub(1), |&index| self.marks[index].1);
        upwards.find(|&index| self.dominators.dominates(self.marks[index].0, block))
    }
}
