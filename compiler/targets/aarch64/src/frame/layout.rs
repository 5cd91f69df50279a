//! The shape of one function's frame, and the code that sets it up and takes it down.

use passlens_codegen::inst;
use passlens_codegen::mir::passes::frame::preserved_registers;
use passlens_codegen::mir::{self, Inst, MachineFunction, PhysReg};
use passlens_codegen::pipeline::Context;
use passlens_ir::{Attr, Origin};

use super::probes::Probes;
use super::saves::{REACH, Saves};
use super::{BASE_POINTER, STACK_ALIGN, add_offset, adjust_stack, has_base_pointer, has_moving_stack};
use crate::instructions::{Frame, Int};
use crate::registers::{FRAME_POINTER, SCRATCH, SP, is_general};

/// Depths are down from the top of the saved registers.
pub struct Layout {
    pub headroom: i64,
    pub saves: Saves,
    pub has_frame_pointer: bool,
    /// The frame pointer is there and nothing overwrites it, as inline assembly or a call of GHC's code may.
    pub trusts_frame_pointer: bool,
    /// Of the stack pointer, before it is realigned.
    pub depth: i64,
    /// Of the bottom of the slots.
    pub slots_depth: i64,
    pub realignment: Option<i64>,
    pub is_dynamic: bool,
    probes: Option<Probes>,
}

/// Apple's compact unwinding format knows only the pairs `x19` and `x20`, `d8` and `d9`, and so on.
fn partner(reg: PhysReg) -> PhysReg {
    PhysReg { unit: if is_general(reg) { ((reg.unit + 1) ^ 1).wrapping_sub(1) } else { reg.unit ^ 1 }, ..reg }
}

impl Layout {
    pub fn new(func: &MachineFunction, cx: &Context, is_apple: bool) -> Self {
        let frame = &func.frame;
        let is_naked = cx.attributes().has(Attr::Naked);
        let has_moving_stack = has_moving_stack(frame);
        let probes = Probes::of(cx);
        let has_probe_loop = probes.as_ref().is_some_and(|probes| probes.wants_loop(frame.size as i64));
        let has_frame_pointer = !is_naked
            && (frame.wants_frame_pointer || has_moving_stack || is_apple && (has_probe_loop || func.has_calls()));
        let is_needed = |reg| frame.saved.contains(&reg) || reg == BASE_POINTER && has_base_pointer(frame);
        let reserved = cx.machine().reserved_units(func);
        let completes_pair = |reg| is_apple && is_needed(partner(reg)) && !reserved.overlaps(reg);
        let is_saved = |&reg: &PhysReg| !is_naked && (is_needed(reg) || completes_pair(reg));
        let saved: Vec<_> = preserved_registers(func, cx).filter(is_saved).collect();
        let saves = Saves::new(&saved, has_frame_pointer, is_apple);
        let gap = saves.gap().filter(|_| frame.size <= 8 && frame.outgoing_bytes == 0 && frame.max_align() <= 8);
        let depth = saves.bytes() + if gap.is_some() { 0 } else { frame.size.next_multiple_of(STACK_ALIGN) as i64 };
        Self {
            headroom: frame.headroom as i64,
            saves,
            has_frame_pointer,
            trusts_frame_pointer: has_frame_pointer && !func.insts().any(|inst| inst.writes(FRAME_POINTER)),
            depth,
            slots_depth: gap.unwrap_or(depth),
            realignment: frame.is_realigned(STACK_ALIGN).then(|| frame.max_align().max(STACK_ALIGN) as i64),
            is_dynamic: frame.is_dynamic,
            probes,
        }
    }

    fn has_moving_stack(&self) -> bool {
        self.is_dynamic || self.realignment.is_some()
    }

    /// Whether the stack pointer moves once, for the slots and the saved registers together.
    fn moves_once(&self) -> bool {
        let is_small = self.depth <= 2 * REACH && self.probes.as_ref().is_none_or(|probes| probes.may_skip(self.depth));
        is_small && self.depth != self.saves.bytes() && !self.has_moving_stack()
    }

    pub fn prologue(&self, origin: Origin, out: &mut Vec<Inst>) {
        adjust_stack(-self.headroom, origin, out);
        let reached = if self.moves_once() { self.depth } else { self.saves.bytes() };
        if self.moves_once() {
            adjust_stack(-reached, origin, out);
            self.saves.store(reached, origin, out);
        } else {
            self.saves.push(origin, out);
        }
        if self.has_frame_pointer {
            let above = reached - self.saves.record_depth();
            out.push(inst!(origin, if above == 0 { Frame::LinkRecord } else { Frame::LinkRecordAbove }, above));
        }
        let rest = self.depth - reached;
        match (self.realignment, &self.probes) {
            (None, None) => adjust_stack(-rest, origin, out),
            (None, Some(probes)) => probes.make_room(self, rest, origin, out),
            (Some(align), _) => {
                add_offset(SCRATCH[0], SP, -rest, origin, out);
                self.lower_stack_to(SCRATCH[0], align, origin, out);
                out.extend(self.is_dynamic.then(|| inst!(origin, Int::Mov64, BASE_POINTER, SP)));
            }
        }
    }

    /// Sets the stack pointer to `reg`, rounded down. `reg` may be rounded too.
    fn lower_stack_to(&self, reg: PhysReg, align: i64, origin: Origin, out: &mut Vec<Inst>) {
        out.push(inst!(origin, Frame::AlignDown, if self.probes.is_some() { reg } else { SP }, reg, -align));
        out.extend(self.probes.as_ref().map(|probes| probes.down_to(reg, origin)));
    }

    /// Gives `x19` the value that the prologue did.
    pub fn find_base(&self, origin: Origin, out: &mut Vec<Inst>) {
        add_offset(BASE_POINTER, FRAME_POINTER, self.saves.record_depth() - self.depth, origin, out);
        out.push(inst!(origin, Frame::AlignDown, BASE_POINTER, BASE_POINTER, -self.realignment.unwrap_or(16)));
    }

    /// All but giving up the headroom.
    pub fn epilogue(&self, origin: Origin, out: &mut Vec<Inst>) {
        if self.moves_once() {
            self.saves.load(self.depth, origin, out);
            return adjust_stack(self.depth, origin, out);
        }
        match self.saves.bytes() - self.saves.record_depth() {
            _ if !self.has_moving_stack() => adjust_stack(self.depth - self.saves.bytes(), origin, out),
            0 => out.push(inst!(origin, Frame::ResetStack, 0)),
            below => out.push(inst!(origin, Frame::ResetStackBelow, below)),
        }
        self.saves.pop(origin, out);
    }

    /// Expands a `DynamicAlloca`. The new object takes the place of the outgoing arguments, which move below it.
    pub fn allocate(&self, frame: &mir::Frame, inst: &Inst, out: &mut Vec<Inst>) {
        let (Some(reg), Some(align), origin) = (inst.operands[0].phys(), inst.operands[2].as_imm(), inst.origin) else {
            return;
        };
        let least = frame.outgoing_align.max(frame.forced_align).max(STACK_ALIGN);
        out.push(inst!(origin, Int::Sub64, reg, SP, reg));
        add_offset(reg, reg, frame.outgoing_bytes as i64, origin, out);
        out.push(inst!(origin, Frame::AlignDown, reg, reg, -align.max(least as i64)));
        let bottom = if frame.outgoing_bytes == 0 { reg } else { SCRATCH[0] };
        add_offset(bottom, reg, -(frame.outgoing_bytes.next_multiple_of(least) as i64), origin, out);
        out.push(match &self.probes {
            Some(probes) => probes.down_to(bottom, origin),
            None => inst!(origin, Int::Mov64, SP, bottom),
        });
    }
}
