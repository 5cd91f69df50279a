//! The last things that the verifier and the encoding ask for.

use passlens_codegen::inst;
use passlens_codegen::mir::{BlockId, Generic, Inst, MachineFunction, Properties};
use passlens_codegen::pipeline::{Context, Outcome};
use passlens_ir::IdMap;

use crate::instructions::Op;

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let mut changed = false;
    for inst in func.insts_mut().filter(|inst| inst.is(Generic::ImplicitDef)) {
        *inst = inst!(inst.origin, Op::Mov64, inst.operands[0].clone(), 0);
        changed = true;
    }
    let (mut starts, mut jumps, mut here): (IdMap<BlockId, i64>, _, _) = (IdMap::default(), Vec::new(), 0);
    for &block in &func.layout {
        starts[block] = here;
        for inst in &func[block].insts {
            here += slots(inst);
            jumps.extend(inst.branch_target().map(|target| (here, target, inst.origin)));
        }
    }
    match jumps.into_iter().find(|&(from, target, _)| i16::try_from(starts[target] - from).is_err()) {
        Some((_, _, origin)) => {
            let error = cx.error(origin, "this jump passes more than the 32,767 instructions that BPF can encode");
            Err(error.with_help("move part of the function into a `noinline` one"))
        }
        None => Ok(changed),
    }
}

fn slots(inst: &Inst) -> i64 {
    if inst.is(Op::MovWide) { 2 } else { i64::from(!inst.has(Properties::META)) }
}
