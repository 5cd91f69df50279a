//! Sends the branches that might not reach through a jump that computes its address.

use passlens_codegen::inst;
use passlens_codegen::mir::passes::branch_relaxation::{self, Branches};
use passlens_codegen::mir::{Inst, MachineFunction, Properties};
use passlens_codegen::pipeline::{Context, Outcome};

use crate::instructions::{Control, Salu};

const REACH: u64 = 127 << 10;

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    Ok(branch_relaxation::run(func, cx.machine(), &Distances))
}

struct Distances;

impl Branches for Distances {
    /// With a literal, a wait and idle cycles before it.
    fn size(&self, _: &MachineFunction, inst: &Inst) -> u64 {
        match () {
            _ if inst.has(Properties::BRANCH) => 40,
            _ if inst.has(Properties::META) => 0,
            _ if inst.is(Salu::SPcRelative) => 28,
            _ if inst.is(Control::Abort) => 40,
            _ => 20,
        }
    }

    fn reach(&self, _: &Inst) -> Option<u64> {
        Some(REACH)
    }

    fn lengthen(&self, branch: &mut Inst) -> bool {
        branch.jump_target().map(|to| *branch = inst!(branch.origin, Control::FarJump, to)).is_some()
    }
}
