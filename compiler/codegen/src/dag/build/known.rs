//! The IR values that the current block has made or fetched.

use passlens_ir::{self as ir, HashMap, IdMap, Value};

use crate::dag::Val;

/// A stretch of `Known::members`.
#[derive(Clone, Copy, Default)]
struct Stretch {
    /// It holds only while this is `Known::block`.
    block: u32,
    start: u32,
    end: u32,
}

#[derive(Default)]
pub(super) struct Known {
    /// Counts the blocks from 1, so that the table of instructions never needs clearing.
    block: u32,
    insts: IdMap<ir::Inst, Stretch>,
    others: HashMap<Value, Stretch>,
    members: Vec<Val>,
}

impl Known {
    /// Starts a block.
    pub fn clear(&mut self) {
        self.block += 1;
        self.members.clear();
    }

    /// The scalars and vectors that make up `value`.
    #[inline]
    pub fn get(&self, value: Value) -> Option<&[Val]> {
        let stretch = match value {
            Value::Inst(inst) => &self.insts[inst],
            _ => self.others.get(&value)?,
        };
        (stretch.block == self.block).then(|| &self.members[stretch.start as usize..stretch.end as usize])
    }

    pub fn insert(&mut self, value: Value, members: &[Val]) {
        let start = self.members.len() as u32;
        members.iter().for_each(|&member| self.members.push(member));
        let stretch = Stretch { block: self.block, start, end: self.members.len() as u32 };
        match value {
            Value::Inst(inst) => self.insts[inst] = stretch,
            _ => _ = self.others.insert(value, stretch),
        }
    }
}
