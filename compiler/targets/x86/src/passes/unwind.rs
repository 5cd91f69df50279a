//! What each instruction does to the frame, for the `.cfi` directives.

use passlens_codegen::mir::passes::call_frames::{self, FrameState, Unwinding};
use passlens_codegen::mir::{Inst, MachineFunction, Operand, PhysReg};
use passlens_codegen::pipeline::{Context, Outcome};

use crate::frame::has_frame_pointer;
use crate::instructions::Op;
use crate::registers::{RBP, RSP};

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let uses_rbp = has_frame_pointer(&func.frame);
    let unwinding = Unwinding {
        stack_pointer: RSP,
        frame_pointer: RBP,
        entry_depth: 8,
        has_red_zone: true,
        is_asynchronous: true,
        register_prefix: if cx.options.other_dialect { "" } else { "%" },
        may_change_frame,
        step: &|state, inst| step(state, inst, uses_rbp),
    };
    Ok(func.insts().any(|inst| inst.writes(RSP)) && call_frames::describe(func, cx, &unwinding))
}

fn may_change_frame(inst: &Inst) -> bool {
    let is_pointer = |reg: PhysReg| reg == RSP || reg == RBP;
    inst.opcode.implicit_defs.contains(&RSP)
        || inst.operands.first().and_then(Operand::phys).is_some_and(is_pointer)
        || inst.popped_bytes() != 0
}

fn step(state: &mut FrameState, inst: &Inst, uses_rbp: bool) -> bool {
    let Some(op) = Op::of(inst.opcode) else { return false };
    let reg = |position: usize| inst.operands.get(position)?.phys();
    match (op, reg(0)) {
        (Op::Push, Some(saved)) => {
            state.depth += 8;
            state.saved.push((saved, state.depth));
        }
        (Op::Push, None) => state.depth += 8,
        (Op::Call, _) if inst.popped_bytes() != 0 => state.depth -= inst.popped_bytes(),
        (Op::Leave, _) | (Op::Pop, Some(RBP)) if let Some(depth) = state.pointer_depth => {
            *state = FrameState { depth: depth - 8, ..FrameState::default() };
        }
        (Op::Pop, restored) => {
            state.depth -= 8;
            state.saved.retain(|saved| Some(saved.0) != restored);
        }
        (Op::Mov64, Some(RBP)) if uses_rbp && reg(1) == Some(RSP) => _ = state.pointer_depth.get_or_insert(state.depth),
        (Op::Sub64, Some(RSP)) => state.depth += inst.operands[2].as_imm().unwrap_or(0),
        (Op::Add64, Some(RSP)) => state.depth -= inst.operands[2].as_imm().unwrap_or(0),
        _ => return false,
    }
    true
}
