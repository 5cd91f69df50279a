//! Lengthens the branches that might not reach. Expects the final order of the blocks.
//!
//! Every size is an upper bound that includes what a branch can grow to, so one round is enough.

use passlens_ir::IdVec;

use super::fall_through::{retarget, swap_destinations};
use crate::Machine;
use crate::mir::{Block, BlockId, Generic, Inst, MachineFunction};

pub trait Branches {
    /// The most bytes that `inst` can take in the end. For a branch, that includes the jumps that it may get.
    fn size(&self, func: &MachineFunction, inst: &Inst) -> u64;

    /// How many bytes a branch or jump can go either way, unless that is always enough.
    fn reach(&self, branch: &Inst) -> Option<u64>;

    /// Turns a branch or jump into a form that reaches everywhere, if it has one.
    fn lengthen(&self, _branch: &mut Inst) -> bool {
        false
    }
}

/// Where each block starts and ends.
pub struct Positions(IdVec<BlockId, (u64, u64)>);

impl Positions {
    pub fn new(func: &MachineFunction, size: &dyn Fn(&Inst) -> u64) -> Self {
        let mut positions = IdVec::filled(func.blocks.len(), (0, 0));
        let mut end = 0;
        for &block in &func.layout {
            let start = end + (1 << func[block].align_log2) - 1;
            end = start + func[block].insts.iter().map(size).sum::<u64>();
            positions[block] = (start, end);
        }
        Self(positions)
    }

    pub fn start(&self, block: BlockId) -> u64 {
        self.0[block].0
    }

    /// From the end of `from` to `to`, if that lies ahead.
    pub fn forward(&self, from: BlockId, to: BlockId) -> Option<u64> {
        self.0[to].0.checked_sub(self.0[from].1)
    }

    /// From the end of `from` to `to`, if that lies behind.
    pub fn backward(&self, from: BlockId, to: BlockId) -> Option<u64> {
        self.0[from].1.checked_sub(self.0[to].0).filter(|&distance| distance > 0)
    }

    pub fn distance(&self, from: BlockId, to: BlockId) -> u64 {
        self.0[from].1.abs_diff(self.0[to].0)
    }
}

pub fn run(func: &mut MachineFunction, machine: &dyn Machine, target: &dyn Branches) -> bool {
    let positions = Positions::new(func, &|inst| target.size(func, inst));
    let mut changed = false;
    for block in std::mem::take(&mut func.layout) {
        func.layout.push(block);
        let ending: u64 = func[block].terminators().iter().map(|inst| target.size(func, inst)).sum();
        let falls_short = |branch: &Inst, to: BlockId| {
            target.reach(branch).is_some_and(|reach| positions.distance(block, to) + ending > reach)
        };
        for position in func[block].body_end()..func[block].insts.len() {
            let (branch, rest) = func[block].insts[position..].split_first_mut().expect("a terminator");
            let Some(to) = branch.branch_target().filter(|&to| falls_short(branch, to)) else { continue };
            changed = true;
            if target.lengthen(branch) {
                continue;
            }
            let last = rest.last_mut().expect("a jump that can fall short has a longer form");
            if let Some(next) = last.jump_target().filter(|_| last.is(Generic::FallThrough)) {
                *last = machine.jump(next, last.origin);
            }
            // The jump is looked at next, with its new destination.
            if let [jump] = rest
                && jump.jump_target().is_some_and(|other| !falls_short(branch, other))
                && swap_destinations(branch, jump, machine)
            {
                continue;
            }
            let mut jump = machine.jump(to, branch.origin);
            if falls_short(&jump, to) {
                target.lengthen(&mut jump);
            }
            let island = func.blocks.push(Block { insts: vec![jump], ..Block::default() });
            func.layout.push(island);
            retarget(&mut func[block].insts[position], island);
        }
    }
    changed
}
