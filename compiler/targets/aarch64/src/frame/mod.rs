//! The stack frame. From the top: the caller's arguments, room for a tail call's further arguments, the saved
//! registers with the frame record among them, the slots, and the outgoing arguments. Nothing lies below `sp`.
//!
//! Slots are found from `sp` or `x29`. If `sp` moves and the frame is realigned as well, they are found from a copy of
//! the aligned `sp` in `x19`.

mod layout;
mod probes;
mod protection;
mod saves;
mod slots;
mod stack_guard;
mod unwind;

use passlens_codegen::inst;
use passlens_codegen::mir::{self, Generic, Inst, MachineFunction, PhysReg, UnitSet};
use passlens_codegen::pipeline::Context;
use passlens_ir::{Diagnostic, Origin};

use self::layout::Layout;
pub use self::protection::{BRANCH_TARGETS, Protection, write_properties};
pub use self::unwind::CALL_FRAMES;
use crate::AArch64;
use crate::instructions::{Frame, Int};
use crate::registers::{FRAME_POINTER, LR, SCRATCH, SP, x};

pub const STACK_ALIGN: u64 = 16;
const BASE_POINTER: PhysReg = x(19);

fn has_moving_stack(frame: &mir::Frame) -> bool {
    frame.is_dynamic || frame.is_realigned(STACK_ALIGN)
}

fn has_base_pointer(frame: &mir::Frame) -> bool {
    frame.is_dynamic && frame.is_realigned(STACK_ALIGN)
}

/// Splits a distance into the numbers that `add` and `sub` can encode.
fn steps(bytes: i64) -> impl Iterator<Item = i64> {
    let mut rest = bytes.abs();
    std::iter::from_fn(move || {
        let step = if rest > 0xfff { rest.min(0xff_f000) & !0xfff } else { rest };
        rest -= step;
        (step != 0).then_some(step)
    })
}

fn adjust_stack(bytes: i64, origin: Origin, out: &mut Vec<Inst>) {
    let opcode = if bytes < 0 { Frame::GrowStack } else { Frame::ShrinkStack };
    out.extend(steps(bytes).map(|step| inst!(origin, opcode, step)));
}

/// `to = from + bytes`.
fn add_offset(to: PhysReg, mut from: PhysReg, bytes: i64, origin: Origin, out: &mut Vec<Inst>) {
    for step in steps(bytes) {
        out.push(inst!(origin, if bytes < 0 { Int::SubImm64 } else { Int::AddImm64 }, to, from, step));
        from = to;
    }
    out.extend((from != to).then(|| inst!(origin, Int::Mov64, to, from)));
}

impl AArch64 {
    pub(crate) fn units_of_frame(&self, func: &MachineFunction) -> UnitSet {
        let frame = &func.frame;
        let is_asked = frame.wants_frame_pointer || frame.reserves_frame_pointer;
        let reserved = [
            (FRAME_POINTER, is_asked || self.features.is_apple || has_moving_stack(frame)),
            (BASE_POINTER, has_base_pointer(frame)),
        ];
        let mut units = UnitSet::of(&[SP.unit, SCRATCH[0].unit, SCRATCH[1].unit]);
        reserved.iter().filter(|(_, is_reserved)| *is_reserved).for_each(|&(reg, _)| units.insert_reg(reg));
        self.features.reserved_units().for_each(|unit| units.insert(unit));
        units
    }

    pub(crate) fn build_frame(&self, func: &mut MachineFunction, cx: &Context) -> Result<(), Diagnostic> {
        // The base pointer can be worked out again after a call, which `preserve_nonecc` needs.
        let has_base_pointer = has_base_pointer(&func.frame);
        let writes_base = |inst: &Inst| has_base_pointer && inst.writes(BASE_POINTER);
        let overwrites = |inst: &&Inst| inst.writes(FRAME_POINTER) || writes_base(inst) && !inst.is_call();
        if let Some(inst) = has_moving_stack(&func.frame).then(|| func.insts().find(overwrites)).flatten() {
            return Err(
                cx.error(inst.origin, "this overwrites a register that the function needs to find its stack frame")
            );
        }
        let layout = Layout::new(func, cx, self.features.is_apple);
        let pads_lose_base = func.insts().any(writes_base);
        // Inline assembly may have an operand in one, and an indirect tail call its destination.
        let scratch: Vec<_> = SCRATCH.into_iter().filter(|&reg| !func.insts().any(|inst| inst.reads(reg))).collect();
        let mut failure = None;
        let mut is_after_epilogue = false;
        Protection::of(cx.module, cx.function).sign_return_address(func, cx, layout.saves.has(LR))?;
        func.rewrite_insts(|func, inst, out| {
            let frame = &func.frame;
            let origin = inst.origin;
            // The headroom may hold a tail call's arguments, so the stack pointer goes to its last place in one step.
            let headroom = if is_after_epilogue { frame.headroom as i64 } else { 0 };
            let shift = if inst.is_return() { frame.popped_bytes as i64 - inst.popped_bytes() } else { 0 };
            adjust_stack(headroom + shift, origin, out);
            is_after_epilogue = inst.is(Generic::Epilogue);
            match Generic::of(inst.opcode) {
                Some(Generic::Prologue) => layout.prologue(origin, out),
                Some(Generic::Epilogue) => layout.epilogue(origin, out),
                _ if inst.is(Frame::DynamicAlloca) => layout.allocate(frame, &inst, out),
                _ if inst.is_return() => out.push(layout.saves.registers().fold(inst, Inst::with_use)),
                _ => {
                    let popped = inst.popped_bytes();
                    let needs_base = writes_base(&inst) || pads_lose_base && inst.is(Generic::LandingPad);
                    if !layout.resolve_slots(frame, inst, &scratch, out) {
                        failure = Some(origin);
                    }
                    adjust_stack(-popped, origin, out);
                    if needs_base {
                        layout.find_base(origin, out);
                    }
                }
            }
        });
        probes::expand_loops(func);
        failure.map_or(Ok(()), |origin| {
            Err(cx.error(origin, "neither x16 nor x17 is left to reach this place in the stack frame"))
        })
    }
}
