//! Lets a register that a branch has found to be zero stand in for the constant.

use passlens_codegen::Stage;
use passlens_codegen::mir::{BlockId, Form, Inst, MachineFunction, VReg};
use passlens_codegen::pipeline::{Context, Outcome, Run};
use passlens_ir::IdSet;
use passlens_opt::Rule;

use crate::instructions::{Control, Int};

const TESTED: Rule = Rule::new("tested-zero", "cbz a, next; next: d = Phi 0  =>  d = Phi a");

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

/// The block that these terminators lead to only if a register is zero, that register, and how many bytes they test.
fn zero_edge(terminators: &[Inst]) -> Option<(BlockId, VReg, u8)> {
    let [branch, jump] = terminators else { return None };
    let (taken, other) = branch.branch_target().zip(jump.branch_target()).filter(|(a, b)| a != b)?;
    let to = match Control::of(branch.opcode)? {
        Control::Cbz32 | Control::Cbz64 => taken,
        Control::Cbnz32 | Control::Cbnz64 => other,
        _ => return None,
    };
    Some((to, branch.operands[1].vreg()?, branch.opcode.operands[1].class?.bytes))
}

fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let is_zero =
        |inst: &&Inst| (inst.is(Int::MovImm32) || inst.is(Int::MovImm64)) && inst.operands[1].as_imm() == Some(0);
    let zeros: IdSet<VReg> = func.insts().filter(is_zero).flat_map(Inst::defined_vregs).collect();
    let mut changed = false;
    for &from in &func.layout {
        let Some((to, tested, bytes)) = zero_edge(func.blocks[from].terminators()) else { continue };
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
