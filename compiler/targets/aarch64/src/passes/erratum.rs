//! Works around erratum 835769 of the Cortex-A53.

use passlens_codegen::mir::{Form, MachineFunction, Properties};
use passlens_codegen::pipeline::{Context, Outcome, Run};
use passlens_codegen::{Stage, inst};
use passlens_opt::Rule;

use crate::catalogue::A53_ERRATUM;
use crate::instructions::{Int, System};

pub const STAGE: Stage = Stage::new(
    "aarch64-fix-cortex-a53-835769",
    "Keeps multiply-adds from following accesses",
    "An early Cortex-A53 can get a 64-bit multiply-add wrong if it comes straight after a load or a store. A `nop` \
     goes between the two.",
    Run::Machine(run),
)
.needs(A53_ERRATUM)
.on(Form::Allocated)
.with_rules(|| vec![SEPARATE]);

const SEPARATE: Rule = Rule::required("separate-multiply-add", "an access, madd = the access, nop, madd");

fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    use Int::*;
    let mut follows_access = false;
    let mut changed = false;
    func.rewrite_insts(|_, inst, out| {
        if follows_access && matches!(Int::of(inst.opcode), Some(Madd64 | Msub64 | Smaddl | Smsubl | Umaddl | Umsubl)) {
            cx.log.fired(&SEPARATE, inst.origin);
            out.push(inst!(inst.origin, System::NamedHint, 0));
            changed = true;
        }
        if !inst.has(Properties::META) {
            follows_access = inst.has(Properties::LOADS | Properties::STORES);
        }
        out.push(inst);
    });
    Ok(changed)
}
