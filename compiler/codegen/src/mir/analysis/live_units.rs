//! Which physical register units are live. It works in every form: before allocation it sees only the flags and the
//! registers that calling conventions and instructions fix.

use passlens_ir::IdVec;

use super::Cfg;
use crate::mir::{BlockId, Inst, MachineFunction, RegOperand, UnitSet};

pub struct LiveUnits {
    pub live_in: IdVec<BlockId, UnitSet>,
    /// Includes what a block's landing pad needs.
    pub live_out: IdVec<BlockId, UnitSet>,
}

impl LiveUnits {
    pub fn new(func: &MachineFunction, cfg: &Cfg) -> Self {
        let mut live_in = IdVec::filled(func.blocks.len(), UnitSet::EMPTY);
        let (mut live_out, mut written) = (live_in.clone(), live_in.clone());
        for &block in &func.layout {
            for inst in func[block].insts.iter().rev() {
                Self::step_back(&mut live_in[block], inst);
                written[block] |= inst.written_units();
            }
        }
        // A block is queued only when its set has grown, which bounds the work by the number of units.
        let mut work = func.layout.clone();
        while let Some(block) = work.pop() {
            for &from in &cfg.predecessors[block] {
                let added = live_in[block] - live_out[from];
                if added.is_empty() {
                    continue;
                }
                live_out[from] |= added;
                let through = added - written[from] - live_in[from];
                if !through.is_empty() {
                    live_in[from] |= through;
                    work.push(from);
                }
            }
        }
        Self { live_in, live_out }
    }

    /// Turns what is live after `inst` into what is live before it.
    pub fn step_back(live: &mut UnitSet, inst: &Inst) {
        if let Some(mask) = inst.clobber_mask() {
            *live = *live - mask.clobbered;
        }
        inst.defs().filter_map(RegOperand::phys).for_each(|reg| live.remove_reg(reg));
        inst.uses().filter_map(RegOperand::phys).for_each(|reg| live.insert_reg(reg));
    }

    /// For each instruction in layout order, whether it writes a physical register that is live or reserved.
    pub fn live_writes(&self, func: &MachineFunction, reserved: UnitSet) -> Vec<bool> {
        let mut answers = Vec::new();
        func.layout.iter().for_each(|&block| self.add_live_writes(func, block, reserved, &mut answers));
        answers
    }

    /// Appends the part of [`Self::live_writes`] for one block.
    pub fn add_live_writes(&self, func: &MachineFunction, block: BlockId, reserved: UnitSet, answers: &mut Vec<bool>) {
        let (start, mut live) = (answers.len(), self.live_out[block]);
        for inst in func[block].insts.iter().rev() {
            answers
                .push(inst.defs().filter_map(RegOperand::phys).any(|reg| live.overlaps(reg) || reserved.overlaps(reg)));
            Self::step_back(&mut live, inst);
        }
        answers[start..].reverse();
    }

    /// What is live before each instruction of `block`, and last what is live at its end.
    pub fn through(&self, func: &MachineFunction, block: BlockId) -> Vec<UnitSet> {
        let mut sets = vec![self.live_out[block]; func[block].insts.len() + 1];
        for (position, inst) in func[block].insts.iter().enumerate().rev() {
            sets[position] = sets[position + 1];
            Self::step_back(&mut sets[position], inst);
        }
        sets
    }
}
