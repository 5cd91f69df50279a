//! What each instruction does to the frame, for the `.cfi` directives.

use passlens_codegen::Stage;
use passlens_codegen::mir::passes::call_frames::{self, FrameState, Unwinding};
use passlens_codegen::mir::{Inst, MachineFunction, Operand};
use passlens_codegen::pipeline::{Context, Outcome};
use passlens_ir::{Attr, AttrValue};

use crate::instructions::Frame;
use crate::registers::{FRAME_POINTER, SP};

pub const CALL_FRAMES: Stage = call_frames::stage(run);

fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    // From the shorter description Apple's assembler makes compact data, which cannot say that there is headroom.
    let is_asked = cx.attributes().get(Attr::UwTable) == Some(&AttrValue::None);
    let unwinding = Unwinding {
        stack_pointer: SP,
        frame_pointer: FRAME_POINTER,
        entry_depth: 0,
        has_red_zone: false,
        is_asynchronous: is_asked || func.frame.headroom != 0,
        register_prefix: "",
        may_change_frame,
        step: &step,
    };
    Ok(call_frames::describe(func, cx, &unwinding))
}

fn may_change_frame(inst: &Inst) -> bool {
    use Frame::*;
    let is_inert = |op| matches!(op, AlignDown | Probe | ProbeDownTo | DynamicAlloca | StripSignature | BranchTarget);
    Frame::of(inst.opcode).is_some_and(|op| !is_inert(op)) || inst.popped_bytes() != 0 && !inst.is_return()
}

fn step(state: &mut FrameState, inst: &Inst) -> bool {
    use Frame::*;
    let Some(op) = Frame::of(inst.opcode) else {
        state.depth -= inst.popped_bytes();
        return true;
    };
    let own = &inst.operands[..inst.opcode.operands.len()];
    let number = own.iter().find_map(Operand::as_imm).unwrap_or(0);
    let offset = own.iter().find_map(Operand::as_address).map_or(0, |address| address.offset);
    let registers = own.iter().filter_map(Operand::phys);
    match op {
        GrowStack => state.depth += number,
        ShrinkStack => state.depth -= number,
        Save | SavePair | Push | PushPair => {
            state.depth -= number;
            // From the top down, which is the order that Apple's assembler looks for.
            for (index, reg) in (0..).zip(registers) {
                let depth = state.depth - offset - index * i64::from(reg.bytes);
                state.saved.insert(state.saved.partition_point(|&(_, other)| other < depth), (reg, depth));
            }
        }
        Restore | RestorePair | Pop | PopPair => {
            for reg in registers {
                state.saved.retain(|&(saved, _)| saved != reg);
                if let Some(record) = state.pointer_depth.take_if(|_| reg == FRAME_POINTER) {
                    state.depth = record + offset;
                }
            }
            state.depth -= number;
        }
        LinkRecord | LinkRecordAbove => state.pointer_depth = Some(state.depth - number),
        SignReturn | AuthenticateReturn => state.is_signed = op == SignReturn,
        _ => {}
    }
    true
}
