//! Lets a register that a branch has found to be zero stand in for the constant.

use passlens_codegen::Stage;
use passlens_codegen::mir::analysis::{Cfg, Groups};
use passlens_codegen::mir::{BlockId, Form, Inst, MachineFunction, Reg, VReg};
use passlens_codegen::pipeline::{Context, Outcome, Run};
use passlens_ir::IdSet;
use passlens_opt::Rule;

use crate::instructions::{Control, Int};

const TESTED: Rule = Rule::new("tested-zero", "cbz a, next; next: d = Phi 0  =>  d = Phi a");
const ALREADY: Rule = Rule::new("already-zero", "cbz x0, next; next: mov x0, #0  =>  cbz x0, next");

pub const KNOWN_ZEROS: Stage = Stage::new(
    "known-zeros",
    "Reuses a register that is known to be zero",
    "Where `cbz` jumps, its register holds zero. A phi that wants a zero from there can take that register, which \
     saves a move.",
    Run::Machine(run),
)
.on(Form::Ssa)
.optional()
.with_rules(|| vec![TESTED]);

pub const ZERO_MOVES: Stage = Stage::new(
    "aarch64-copyelim",
    "Drops moves of zero into a register that is zero",
    "A block that only `cbz` leads to need not clear the register that was tested.",
    Run::Machine(drop_moves),
)
.on(Form::Allocated)
.optional()
.with_rules(|| vec![ALREADY]);

fn makes_zero(inst: &Inst) -> bool {
    (inst.is(Int::MovImm32) || inst.is(Int::MovImm64)) && inst.operands[1].as_imm() == Some(0)
}

/// The block that these terminators lead to only if a register is zero, that register, and how many bytes they test.
fn zero_edge(terminators: &[Inst]) -> Option<(BlockId, Reg, u8)> {
    let [branch, jump] = terminators else { return None };
    let (taken, other) = branch.branch_target().zip(jump.branch_target()).filter(|(a, b)| a != b)?;
    let to = match Control::of(branch.opcode)? {
        Control::Cbz32 | Control::Cbz64 => taken,
        Control::Cbnz32 | Control::Cbnz64 => other,
        _ => return None,
    };
    Some((to, branch.operands[1].as_reg()?.reg, branch.opcode.operands[1].class?.bytes))
}

fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let zeros: IdSet<VReg> = func.insts().filter(|inst| makes_zero(inst)).flat_map(Inst::defined_vregs).collect();
    let mut uses = Vec::new();
    for &block in &func.layout {
        uses.extend(func[block].insts.iter().flat_map(Inst::used_vregs).map(|vreg| (vreg, block)));
    }
    let users = Groups::new(func.vregs.len(), &uses);
    let mut changed = false;
    for &from in &func.layout {
        let Some((to, tested, bytes)) = zero_edge(func.blocks[from].terminators()) else { continue };
        // A value that is needed for long would have to be copied, which is no better than making a zero.
        let is_near = |&user: &BlockId| user == from || user != to && func.successors(from).contains(&user);
        let Some(tested) = tested.as_virtual().filter(|&vreg| users[vreg].iter().all(is_near)) else { continue };
        // One phi can share the register. Any other would need a copy of it.
        let mut inputs = func.blocks[to].phis_mut().filter_map(|phi| {
            let position = 1 + 2 * phi.incoming().position(|(_, block)| block == from)?;
            let class = func.vregs[phi.operands[0].vreg()?];
            let fits = zeros.contains(phi.operands[position].vreg()?) && class == func.vregs[tested];
            (fits && class.bytes == bytes).then_some((phi, position))
        });
        if let Some((phi, position)) = inputs.next().filter(|(phi, _)| cx.log.fire(&TESTED, phi.origin)) {
            phi.operands[position] = tested.into();
            changed = true;
        }
    }
    Ok(changed)
}

/// A test of a w register is no use, since the move also clears the upper half.
fn drop_moves(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let cfg = Cfg::new(func);
    let mut changed = false;
    for &from in &func.layout {
        let Some((to, Reg::Physical(tested), 8)) = zero_edge(func.blocks[from].terminators()) else { continue };
        let insts = &mut func.blocks[to].insts;
        if cfg.predecessors[to].len() == 1
            && let Some(position) = insts.iter().position(|inst| inst.writes(tested))
            && makes_zero(&insts[position])
            && cx.log.fire(&ALREADY, insts[position].origin)
        {
            insts.remove(position);
            changed = true;
        }
    }
    Ok(changed)
}
