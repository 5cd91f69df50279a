//! Replaces each run of selects on one condition by a branch around an empty block, and phis.

use passlens_codegen::inst;
use passlens_codegen::mir::{BlockId, Generic, Inst, MachineFunction, Operand};
use passlens_codegen::pipeline::{Context, Outcome};

use crate::instructions::Op;
use crate::registers::GPR;

/// Where a select's comparison starts among its operands.
const COMPARISON: usize = 3;

fn is_select(inst: &Inst) -> bool {
    inst.is(Op::Select32) || inst.is(Op::Select64)
}

pub fn run(func: &mut MachineFunction, _: &mut Context) -> Outcome {
    let mut changed = false;
    for block in func.layout.clone() {
        // From the end, so that each instruction moves once.
        while let Some(last) = func[block].insts.iter().rposition(is_select) {
            let first = start_of_run(&func[block].insts[..=last]);
            let join = func.split_block(block, last + 1);
            let selects = func[block].insts.split_off(first);
            branch_around(func, block, join, &selects);
            changed = true;
        }
    }
    Ok(changed)
}

/// A select that reads another's result cannot share its branch.
fn start_of_run(insts: &[Inst]) -> usize {
    let mut first = insts.len() - 1;
    while let [.., earlier] = &insts[..first]
        && earlier.opcode == insts[first].opcode
        && earlier.operands[COMPARISON..] == insts[first].operands[COMPARISON..]
        && !insts[first..].iter().flat_map(Inst::used_vregs).any(|used| earlier.operands[0].vreg() == Some(used))
    {
        first -= 1;
    }
    first
}

fn branch_around(func: &mut MachineFunction, head: BlockId, join: BlockId, selects: &[Inst]) {
    let otherwise = func.split_block(head, func[head].insts.len());
    let origin = selects[0].origin;
    let mut phis = Vec::new();
    for select in selects {
        let mut phi = Inst::new(Generic::Phi, [select.operands[0].clone()], select.origin);
        for (block, arm) in [(head, &select.operands[1]), (otherwise, &select.operands[2])] {
            let value = arm.as_imm().map_or(arm.clone(), |number| {
                let vreg = func.new_vreg(&GPR);
                func[block].insts.push(inst!(select.origin, Op::Mov64, vreg, number));
                Operand::from(vreg)
            });
            phi = phi.with(value).with(block);
        }
        phis.push(phi);
    }
    func[join].insts.splice(0..0, phis);
    let opcode = if selects[0].is(Op::Select32) { Op::If32 } else { Op::If64 };
    let operands = selects[0].operands[COMPARISON..].iter().cloned().chain([join.into()]);
    func[head].insts.extend([Inst::new(opcode, operands, origin), inst!(origin, Op::Goto, otherwise)]);
    func[otherwise].insts.push(inst!(origin, Op::Goto, join));
}
