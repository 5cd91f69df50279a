//! Turns `BranchLanes` into changes of the execution mask.
//!
//! The mask changes only at the very start and the very end of a block, and every way that a lane can take stays an
//! edge. So the allocator needs to know nothing of lanes: what is right for each path is right for each lane.

use passlens_codegen::inst;
use passlens_codegen::mir::analysis::Flow;
use passlens_codegen::mir::{BlockId, Inst, MachineFunction, Operand, Probability, Role, VReg};
use passlens_codegen::pipeline::{Context, Outcome};
use passlens_ir::{IdMap, Origin};

use crate::features::Chip;
use crate::instructions::{CONDITIONS, Control, Salu};

/// A divergent branch. Some lanes go on to `inside`, and the others wait at `after`.
#[derive(Clone, Copy)]
pub struct Parting {
    pub mask: VReg,
    /// Whether the mask has the lanes that go on.
    pub goes_on_if_set: bool,
    /// The start of a region, or the header of a loop.
    pub inside: BlockId,
    pub after: BlockId,
    pub is_loop: bool,
}

impl Parting {
    pub fn of(func: &MachineFunction, flow: &Flow, block: BlockId) -> Option<Self> {
        let branch = func[block].insts.last().filter(|last| last.is(Control::BranchLanes))?;
        let mask = branch.operands[0].vreg()?;
        let (set, clear) = (branch.operands[1].as_block()?, branch.operands[2].as_block()?);
        // The structuriser puts a header before its exit, and a region before its end.
        let inside = set.min(clear);
        let after = set.max(clear);
        Some(Self { mask, goes_on_if_set: inside == set, inside, after, is_loop: flow.dominates(inside, block) })
    }
}

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    if !func.insts().any(|inst| inst.is(Control::BranchLanes)) {
        return Ok(false);
    }
    let chip = Chip::of(cx.target);
    let flow = Flow::of(func);
    let mut uses: IdMap<VReg, u32> = IdMap::default();
    func.insts().flat_map(Inst::used_vregs).for_each(|vreg| uses[vreg] += 1);
    // The mask that a block runs under, if a register holds it.
    let mut running: IdMap<BlockId, Option<VReg>> = IdMap::default();
    let exec = chip.exec();
    let on_masks = |opcode| chip.on_masks(opcode);
    for &block in flow.order() {
        let Some(mut parting) = Parting::of(func, &flow, block) else { continue };
        let origin = func[block].insts.pop().map_or(func.origin, |branch| branch.origin);
        let known = running[block].filter(|_| !parting.is_loop);
        let saved = known.unwrap_or_else(|| func.new_vreg(chip.lasting_mask_class()));
        if !parting.is_loop && !parting.goes_on_if_set && uses[parting.mask] == 1 {
            parting.goes_on_if_set = negate_comparison(&mut func[block].insts, parting.mask).is_some();
        }
        let narrow = on_masks(if parting.goes_on_if_set { Salu::SAnd32 } else { Salu::SAndNot32 });
        let save = inst!(origin, on_masks(Salu::SMov32), saved, exec);
        let narrow = inst!(origin, narrow, exec, exec, parting.mask);
        let (branch, jump) = if parting.is_loop {
            let preheader = &mut func[flow.dominators.immediate_dominator(parting.inside).unwrap_or(block)];
            preheader.insts.insert(preheader.body_end(), save);
            func[block].insts.push(narrow);
            (inst!(origin, Control::BranchAnyLane, parting.inside), parting.after)
        } else {
            func[block].insts.extend(match known {
                Some(_) => vec![narrow],
                None if parting.goes_on_if_set => {
                    vec![changing_exec(chip, Salu::SAndSaveExec32, saved, parting.mask, origin)]
                }
                None => vec![save, narrow],
            });
            let rarely = Some(Probability::from_weights(1, 4));
            (Inst { taken: rarely, ..inst!(origin, Control::BranchNoLane, parting.after) }, parting.inside)
        };
        func[block].insts.extend([branch, inst!(origin, Control::Jump, jump)]);
        restore(chip, func, parting.after, saved, origin);
        running[parting.after] = Some(saved);
    }
    Ok(true)
}

fn changing_exec(chip: Chip, opcode: Salu, old: VReg, mask: VReg, origin: Origin) -> Inst {
    inst!(origin, chip.on_masks(opcode), old, mask).with_def(chip.exec()).with_use(chip.exec())
}

/// Switches the lanes of `saved` back on before anything else in `block`.
fn restore(chip: Chip, func: &mut MachineFunction, block: BlockId, saved: VReg, origin: Origin) {
    let mut first = inst!(origin, chip.on_masks(Salu::SOr32), chip.exec(), chip.exec(), saved);
    if func[block].insts.iter().any(|inst| inst.is(Salu::ArrivedLanes)) {
        let arrived = func.new_vreg(chip.lasting_mask_class());
        first = changing_exec(chip, Salu::SOrSaveExec32, arrived, saved, origin);
        for question in func[block].insts.iter_mut().filter(|inst| inst.is(Salu::ArrivedLanes)) {
            *question = Inst::copy(question.operands[0].clone(), arrived, question.origin);
        }
    }
    func[block].insts.insert(0, first);
}

fn negate_comparison(insts: &mut [Inst], mask: VReg) -> Option<()> {
    let compare = insts.iter_mut().rev().find(|inst| inst.defined_vregs().any(|vreg| vreg == mask))?;
    let tests = compare.opcode.operands.get(1).filter(|desc| desc.role == Some(Role::Condition))?.choices;
    let test = compare.operands[1].as_imm()?;
    compare.operands[1] = Operand::Imm(if tests == CONDITIONS { [1, 0, 5, 4, 3, 2][test as usize] } else { test ^ 15 });
    Some(())
}
