//! What selection leaves: each block's instructions, and for listings, the node that each run of them stands for.

use std::ops::Range;

use passlens_ir::Origin;
use passlens_opt::Rule;

use super::{NodeId, Val};
use crate::mir::{Inst, VReg};

#[derive(Clone, Default)]
pub(super) struct Selection {
    pub blocks: Vec<SelectedBlock>,
    pub runs: Vec<Run>,
    /// The values that runs read and write, and the registers that those are in.
    pub registers: Vec<(Val, VReg)>,
}

#[derive(Clone)]
pub(super) struct SelectedBlock {
    /// In the order that selection assumed.
    pub insts: Vec<Inst>,
    pub runs: Range<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Run {
    pub node: NodeId,
    /// Those of the node and of what it folded.
    pub origin: Origin,
    pub inst_count: u32,
    /// The row that chose them, if one did.
    pub pattern: Option<&'static Rule>,
    /// In [`Selection::registers`]: where its inputs start, where its outputs start, and where those end.
    pub registers: [u32; 3],
}

/// A run, with all that belongs to it.
pub(super) struct Selected<'a> {
    pub node: NodeId,
    pub origin: Origin,
    pub pattern: Option<&'static Rule>,
    pub insts: &'a [Inst],
    pub inputs: &'a [(Val, VReg)],
    pub outputs: &'a [(Val, VReg)],
}

impl Selection {
    pub fn of_block<'a>(&'a self, block: &'a SelectedBlock) -> Vec<Selected<'a>> {
        let mut rest = &block.insts[..];
        let selected = |run: &Run| {
            let [inputs, outputs, end] = run.registers.map(|position| position as usize);
            Selected {
                node: run.node,
                origin: run.origin,
                pattern: run.pattern,
                insts: rest.split_off(..run.inst_count as usize).unwrap_or_default(),
                inputs: &self.registers[inputs..outputs],
                outputs: &self.registers[outputs..end],
            }
        };
        self.runs[block.runs.clone()].iter().map(selected).collect()
    }
}
