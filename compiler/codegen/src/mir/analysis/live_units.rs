//! Which physical register units are live. It works in every form: before allocation it sees only the flags and the
//! registers that calling conventions and instructions fix.

use passlens_ir::IdVec;

use super::Cfg;
use crate::mir::{BlockId, Inst, MachineFunction, Operand, Reg, Regs, UnitSet};

pub struct LiveUnits {
    pub live_in: IdVec<BlockId, UnitSet>,
    /// Includes what a block's landing pad needs.
    pub live_out: IdVec<BlockId, UnitSet>,
}

impl LiveUnits {
    pub fn new(func: &MachineFunction, cfg: &Cfg) -> Self {
        let mut live_in = IdVec::filled(func.blocks.len(), UnitSet::EMPTY);
        let mut live_out = live_in.clone();
        let mut written = live_in.clone();
        // A block is queued only when its set has grown, which bounds the work by the number of units.
        let mut work = Vec::with_capacity(func.layout.len());
        for &block in &func.layout {
            let (live, written) = (&mut live_in[block], &mut written[block]);
            func[block].insts.iter().rev().for_each(|inst| step(live, inst, Some(written)));
            if !live.is_empty() {
                work.push(block);
            }
        }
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
        step(live, inst, None);
    }

    /// For each instruction in layout order, whether it writes a physical register that is live or reserved.
    pub fn live_writes(&self, func: &MachineFunction, reserved: UnitSet) -> Vec<bool> {
        let mut answers = Vec::new();
        func.layout.iter().for_each(|&block| self.add_live_writes(func, block, reserved, &mut answers));
        answers
    }

    /// Appends the part of [`Self::live_writes`] for one block.
    pub fn add_live_writes(&self, func: &MachineFunction, block: BlockId, reserved: UnitSet, answers: &mut Vec<bool>) {
        let insts = &func[block].insts;
        let start = answers.len();
        answers.resize(start + insts.len(), false);
        let mut live = self.live_out[block];
        for (inst, answer) in insts.iter().zip(&mut answers[start..]).rev() {
            *answer = Self::writes_live(inst, &live, &reserved);
            Self::step_back(&mut live, inst);
        }
    }

    /// Whether `inst` writes a physical register that is `live` after it, or `reserved`.
    #[inline]
    pub fn writes_live(inst: &Inst, live: &UnitSet, reserved: &UnitSet) -> bool {
        inst.defs().any(|def| def.phys().is_some_and(|reg| live.overlaps(reg) || reserved.overlaps(reg)))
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

#[inline]
fn step(live: &mut UnitSet, inst: &Inst, mut written: Option<&mut UnitSet>) {
    let operands = inst.operands.as_slice();
    // Inputs mostly follow outputs, and before allocation most instructions have no physical one.
    let mut first_input = operands.len();
    for (position, operand) in operands.iter().enumerate() {
        if let Operand::Reg(operand) = operand {
            let Reg::Physical(reg) = operand.reg else { continue };
            if operand.is_use() {
                first_input = first_input.min(position);
                continue;
            }
            live.remove_reg(reg);
            if let Some(written) = &mut written {
                written.insert_reg(reg);
            }
        } else if let Operand::Address(_) = operand {
            first_input = first_input.min(position);
        } else if let Operand::Clobbers(mask) = operand {
            *live = *live - mask.clobbered;
            if let Some(written) = &mut written {
                **written |= mask.clobbered;
            }
        }
    }
    for operand in Regs::of(&operands[first_input..]) {
        if let Reg::Physical(reg) = operand.reg
            && operand.is_use()
        {
            live.insert_reg(reg);
        }
    }
}
