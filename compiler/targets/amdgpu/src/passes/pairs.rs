//! Moves 64-bit arguments and results as pairs. Expects SSA.
//!
//! The calling convention passes words. Copied one at a time, a pair would be born while its second register is still
//! taken, and so could never stay where it came.

use passlens_codegen::mir::{Generic, Inst, MachineFunction, Operand, PhysReg, RegOperand, SubReg, VReg};
use passlens_codegen::pipeline::{Context, Outcome};
use passlens_ir::{HashMap, IdSet};
use passlens_opt::Rule;

use crate::registers::{VGPR64, is_vgpr};

pub const PAIR: Rule = Rule::new("copy-pair", "copies of both halves of a pair = one copy of the pair");

/// The pair of VGPRs that two single ones are.
fn pair_of(low: RegOperand, high: RegOperand) -> Option<PhysReg> {
    let (low, high) = (low.phys()?, high.phys()?);
    (is_vgpr(low) && low.width == 1 && high.width == 1 && low.unit % 2 == 0 && high.unit == low.unit + 1)
        .then(|| VGPR64.at(low.unit))
}

fn halves_of(sequence: &Inst) -> Option<(VReg, VReg)> {
    let [_, low, Operand::Imm(0), high, Operand::Imm(1)] = &sequence.operands[..] else { return None };
    low.vreg().zip(high.vreg()).filter(|_| sequence.is(Generic::RegSequence))
}

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let joined: HashMap<VReg, VReg> = func.insts().filter_map(halves_of).collect();
    let mut wholes = HashMap::default();
    let mut changed = false;
    let pairs: IdSet<VReg> = func.vregs.iter().filter(|&(_, &class)| class == &VGPR64).map(|(vreg, _)| vreg).collect();
    func.rewrite_insts(|func, inst, out| {
        let Some(((to, from), (next_to, next_from))) = out.last().and_then(Inst::as_copy).zip(inst.as_copy()) else {
            return out.push(inst);
        };
        let origin = inst.origin;
        let part = |whole, index| RegOperand::part(whole, SubReg::new(index, 1));
        let is_split =
            |&whole: &VReg| pairs.contains(whole) && [from, next_from] == [0, 1].map(|index| part(whole, index));
        let is_joined = |(low, high): &(VReg, VReg)| joined.get(low) == Some(high);
        match (
            pair_of(to, next_to).zip(from.vreg().filter(is_split)),
            pair_of(from, next_from).zip(to.vreg().zip(next_to.vreg()).filter(is_joined)),
        ) {
            (Some((registers, whole)), _) if cx.log.fire(&PAIR, origin) => {
                out.pop();
                out.push(Inst::copy(registers, whole, origin));
            }
            (_, Some((registers, (low, high)))) if cx.log.fire(&PAIR, origin) => {
                let whole = func.new_vreg(&VGPR64);
                out.pop();
                out.extend([
                    Inst::copy(whole, registers, origin),
                    Inst::copy(low, part(whole, 0), origin),
                    Inst::copy(high, part(whole, 1), origin),
                ]);
                wholes.insert((low, high), whole);
            }
            _ => return out.push(inst),
        }
        changed = true;
    });
    for inst in func.insts_mut() {
        if let Some(&whole) = halves_of(inst).and_then(|halves| wholes.get(&halves)) {
            *inst = Inst::copy(inst.operands[0].clone(), whole, inst.origin);
        }
    }
    Ok(changed)
}
