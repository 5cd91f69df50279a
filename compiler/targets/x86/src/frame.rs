//! The System V stack frame. From the top: the caller's arguments, the return address, the frame pointer if there is
//! one, the saved registers, padding, the slots, and the outgoing arguments.
//!
//! Slots are found from `rsp`. If that moves they are found from `rbp`, and if the frame is realigned as well, from a
//! copy of the aligned `rsp` in `rbx`.

use passlens_codegen::inst;
use passlens_codegen::mir::{
    Address, Base, Frame, Generic, Inst, MachineFunction, Operand, PhysReg, RegOperand, SlotKind, UnitSet,
};
use passlens_codegen::pipeline::Context;
use passlens_ir::{Attr, Diagnostic, Origin};

use crate::instructions::Op;
use crate::registers::{RBP, RBX, RSP};

pub const STACK_ALIGN: u64 = 16;
/// A function that calls nothing may use this much below the stack pointer.
const RED_ZONE: i64 = 128;

fn is_realigned(frame: &Frame) -> bool {
    frame.max_align() > STACK_ALIGN
}

pub fn has_frame_pointer(frame: &Frame) -> bool {
    frame.wants_frame_pointer || frame.is_dynamic || is_realigned(frame)
}

fn has_base_pointer(frame: &Frame) -> bool {
    frame.is_dynamic && is_realigned(frame)
}

pub fn reserved_units(func: &MachineFunction) -> UnitSet {
    let reserved = [(RSP, true), (RBP, has_frame_pointer(&func.frame)), (RBX, has_base_pointer(&func.frame))];
    let mut units = UnitSet::EMPTY;
    reserved.iter().filter(|(_, is_reserved)| *is_reserved).for_each(|&(reg, _)| units.insert_reg(reg));
    units
}

struct Layout {
    has_frame_pointer: bool,
    /// Not counting the frame pointer.
    pushed: Vec<PhysReg>,
    /// From the last push down to the bottom of the frame.
    size: i64,
    /// How much of `size` the stack pointer is lowered by. The rest is in the red zone.
    lowered: i64,
    realignment: Option<i64>,
    is_dynamic: bool,
}

pub fn lower(func: &mut MachineFunction, cx: &Context) -> Result<(), Diagnostic> {
    let reserved = reserved_units(func);
    let overwrites = |inst: &&Inst| [RBP, RBX].iter().any(|&reg| reserved.overlaps(reg) && inst.writes(reg));
    if let Some(inst) = func.insts().find(overwrites).filter(|_| func.frame.is_dynamic || is_realigned(&func.frame)) {
        return Err(cx.error(inst.origin, "this overwrites a register that the function needs to find its stack frame"));
    }
    let layout = Layout::new(func, cx);
    let mut is_too_far = false;
    func.rewrite_insts(|func, mut inst, out| match Generic::of(inst.opcode) {
        Some(Generic::Prologue) => layout.prologue(inst.origin, out),
        Some(Generic::Epilogue) => layout.epilogue(inst.origin, out),
        _ if inst.is(Op::DynamicAlloca) => allocate(&func.frame, &inst, out),
        _ => {
            inst.operands.iter_mut().for_each(|operand| is_too_far |= !layout.resolve(&func.frame, operand));
            out.push(inst);
        }
    });
    if is_too_far { Err(cx.error(func.origin, "this function reaches more than 2 GiB into its stack")) } else { Ok(()) }
}

impl Layout {
    fn new(func: &MachineFunction, cx: &Context) -> Self {
        let frame = &func.frame;
        let has_frame_pointer = has_frame_pointer(frame);
        let mut pushed = frame.saved.clone();
        pushed.retain(|&reg| reg != RBP || !has_frame_pointer);
        if has_base_pointer(frame) && !pushed.contains(&RBX) {
            pushed.push(RBX);
        }
        let realignment = is_realigned(frame).then(|| frame.max_align() as i64);
        let is_leaf = !func.has_calls() && !frame.is_dynamic && realignment.is_none();
        let align = if is_leaf { frame.align.max(8) } else { STACK_ALIGN };
        let above = 8 * (1 + u64::from(has_frame_pointer) + pushed.len() as u64);
        let size = ((above + frame.size).next_multiple_of(align) - above) as i64;
        // Inline assembly may push, or call.
        let has_red_zone = is_leaf
            && !cx.attributes().has(Attr::NoRedZone)
            && !func.insts().any(|inst| inst.is(Generic::InlineAsm) || inst.is(Generic::InlineAsmBranch));
        let lowered = if has_red_zone { (size - RED_ZONE).max(0) } else { size };
        Self { has_frame_pointer, pushed, size, lowered, realignment, is_dynamic: frame.is_dynamic }
    }

    fn pushed_bytes(&self) -> i64 {
        8 * self.pushed.len() as i64
    }

    fn prologue(&self, origin: Origin, out: &mut Vec<Inst>) {
        if self.has_frame_pointer {
            out.extend([inst!(origin, Op::Push, RBP), inst!(origin, Op::Mov64, RBP, RSP)]);
        }
        out.extend(self.pushed.iter().map(|&reg| inst!(origin, Op::Push, reg)));
        if self.lowered != 0 {
            out.push(inst!(origin, Op::Sub64, RSP, RSP, self.lowered));
        }
        if let Some(align) = self.realignment {
            out.push(inst!(origin, Op::And64, RSP, RSP, -align));
            out.extend(self.is_dynamic.then(|| inst!(origin, Op::Mov64, RBX, RSP)));
        }
    }

    fn epilogue(&self, origin: Origin, out: &mut Vec<Inst>) {
        let has_moved = self.is_dynamic || self.realignment.is_some();
        if self.has_frame_pointer && self.pushed.is_empty() && (has_moved || self.lowered != 0) {
            return out.push(inst!(origin, Op::Leave));
        }
        if has_moved {
            out.push(inst!(origin, Op::Lea64, RSP, Address::reg(RBP, -self.pushed_bytes())));
        } else if self.lowered != 0 {
            out.push(inst!(origin, Op::Add64, RSP, RSP, self.lowered));
        }
        let popped = self.pushed.iter().rev().copied().chain(self.has_frame_pointer.then_some(RBP));
        out.extend(popped.map(|reg| inst!(origin, Op::Pop, reg)));
    }

    /// Replaces a stack slot by its address, and says whether that can be encoded.
    fn resolve(&self, frame: &Frame, operand: &mut Operand) -> bool {
        if let Operand::Slot(slot) = *operand {
            *operand = Address::slot(slot, 0).into();
        }
        let Operand::Address(address) = operand else { return true };
        let Some(slot) = address.base_slot().map(|slot| &frame.slots[slot]) else { return true };
        let (base, start) = match slot.kind {
            SlotKind::Incoming if self.has_frame_pointer => (RBP, 16),
            SlotKind::Incoming => (RSP, self.lowered + self.pushed_bytes() + 8),
            _ if self.realignment.is_some() => (if self.is_dynamic { RBX } else { RSP }, 0),
            _ if self.has_frame_pointer => (RBP, -self.pushed_bytes() - self.size),
            _ => (RSP, self.lowered - self.size),
        };
        address.base = Base::Reg(RegOperand::read(base));
        address.offset = address.offset.saturating_add(slot.offset).saturating_add(start);
        i32::try_from(address.offset).is_ok()
    }
}

/// Expands a `DynamicAlloca`. The new object takes the place of the outgoing arguments, which move below it.
fn allocate(frame: &Frame, inst: &Inst, out: &mut Vec<Inst>) {
    let (Some(reg), Some(align), origin) = (inst.operands[0].phys(), inst.operands[2].as_imm(), inst.origin) else {
        return;
    };
    let least = frame.outgoing_align.max(STACK_ALIGN);
    let outgoing = frame.outgoing_bytes.next_multiple_of(least) as i64;
    out.extend([
        inst!(origin, Op::Neg64, reg, reg),
        inst!(origin, Op::Lea64, reg, Address::reg(RSP, frame.outgoing_bytes as i64).indexed(reg, 1)),
        inst!(origin, Op::And64, reg, reg, -align.clamp(least as i64, 1 << 31)),
        match outgoing {
            0 => inst!(origin, Op::Mov64, RSP, reg),
            _ => inst!(origin, Op::Lea64, RSP, Address::reg(reg, -outgoing)),
        },
    ]);
}
