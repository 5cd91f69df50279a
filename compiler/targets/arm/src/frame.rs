//! The AAPCS stack frame. From the top: the caller's arguments, the argument registers of a variadic function, the
//! saved core registers, the saved float registers, padding, the slots, and the outgoing arguments.
//!
//! Slots are found from `sp`. If that moves they are found from `r7`, which points at its own saved value with `lr`
//! above it, and if the frame is realigned as well, from a copy of the aligned `sp` in `r6`.

use passlens_codegen::inst;
use passlens_codegen::mir::analysis::{Cfg, LiveUnits};
use passlens_codegen::mir::{
    Address, Base, Frame, Generic, Inst, MachineFunction, Opcode, Operand, PhysReg, RegOperand, SlotKind, UnitSet,
};
use passlens_codegen::pipeline::Context;
use passlens_ir::{Attr, Diagnostic, Origin};

use crate::encoding::{add_constant, is_modified_immediate, reaches};
use crate::instructions::{Op, Vfp, appended};
use crate::registers::{BASE_POINTER, DPR, FRAME_POINTER, GPR, LR, PC, SP, TAIL, is_core, is_low, r};

pub const STACK_ALIGN: u64 = 8;
/// The note that says how many bytes of argument registers are kept just below the caller's arguments.
pub const VARIADIC_BYTES: &str = "variadic-bytes";
/// The note that an unwinder may pass through the function.
pub const UNWINDS: &str = "unwinds";
/// Saved by every function that has to compute a new stack pointer, which few instructions can write.
const SCRATCH: PhysReg = r(4);

fn is_realigned(frame: &Frame) -> bool {
    frame.max_align() > STACK_ALIGN
}

fn has_moving_stack(frame: &Frame) -> bool {
    frame.is_dynamic || is_realigned(frame)
}

pub fn reserved_units(func: &MachineFunction) -> UnitSet {
    let (frame, mut units) = (&func.frame, UnitSet::of(&[SP.unit, PC.unit]));
    if frame.wants_frame_pointer || has_moving_stack(frame) {
        units.insert_reg(FRAME_POINTER);
    }
    if frame.is_dynamic && is_realigned(frame) {
        units.insert_reg(BASE_POINTER);
    }
    units
}

pub struct Layout {
    variadic: i64,
    /// What each `push` and `vpush` saves, in order. None is empty.
    pushes: Vec<Vec<PhysReg>>,
    /// How far above the first push's stack pointer the frame pointer is.
    frame_pointer: Option<i64>,
    /// From the last push down to the bottom of the frame.
    size: i64,
}

fn bytes_of(regs: &[PhysReg]) -> i64 {
    regs.iter().map(|reg| i64::from(reg.bytes)).sum()
}

pub fn lower(func: &mut MachineFunction, cx: &Context) -> Result<(), Diagnostic> {
    let reserved = reserved_units(func);
    let overwrites =
        |inst: &&Inst| [FRAME_POINTER, BASE_POINTER].iter().any(|&reg| reserved.overlaps(reg) && inst.writes(reg));
    if let Some(inst) = func.insts().find(overwrites).filter(|_| has_moving_stack(&func.frame)) {
        return Err(cx.error(inst.origin, "this overwrites a register that the function needs to find its stack frame"));
    }
    if cx.attributes().has(Attr::Naked) {
        func.frame.wants_frame_pointer = false;
    } else {
        complete_saved(func);
    }
    if cx.needs_unwind_info() {
        func.set_note(UNWINDS, 1);
    }
    let (layout, live) = (Layout::of(func), LiveUnits::new(func, &Cfg::new(func)));
    let mut usable = UnitSet::EMPTY;
    TAIL.registers().chain(func.frame.saved.iter().copied()).for_each(|reg| usable.insert_reg(reg));
    for block in func.layout.clone() {
        let (sets, mut out) = (live.through(func, block), Vec::new());
        for (inst, live) in std::mem::take(&mut func[block].insts).into_iter().zip(sets) {
            match Generic::of(inst.opcode) {
                Some(Generic::Prologue) => layout.prologue(&func.frame, inst.origin, &mut out),
                Some(Generic::Epilogue) => layout.epilogue(&func.frame, inst.origin, &mut out),
                _ if inst.is(Op::DynamicAlloca) => allocate(&func.frame, &inst, &mut out),
                _ if inst.is_return() => finish_return(inst, &mut out),
                _ => layout.resolve(&func.frame, inst, usable - reserved - live, &mut out),
            }
        }
        func[block].insts = out;
    }
    Ok(())
}

/// Adds the registers that the prologue itself needs saved, and one more if that aligns the stack for free.
fn complete_saved(func: &mut MachineFunction) {
    let (reserved, has_calls) = (reserved_units(func), func.has_calls());
    let frame = &mut func.frame;
    let mut saved = frame.saved.clone();
    saved.extend([FRAME_POINTER, BASE_POINTER].into_iter().filter(|&reg| reserved.overlaps(reg)));
    saved.extend(has_moving_stack(frame).then_some(SCRATCH));
    // With `lr` on the stack, one `pop` both restores and returns.
    if saved.iter().any(|&reg| is_core(reg)) {
        saved.push(LR);
    }
    let floats = || frame.saved.iter().filter(|&&reg| !is_core(reg)).map(|reg| reg.unit);
    if let Some((first, last)) = floats().min().zip(floats().max()) {
        saved.extend((first..=last).step_by(2).map(|unit| DPR.at(unit)));
    }
    saved.sort_by_key(|reg| reg.unit);
    saved.dedup();
    if has_calls && frame.size == 0 && bytes_of(&saved) % 8 != 0 {
        saved.extend([7, 6, 5, 4, 8, 9, 10, 11].map(r).into_iter().find(|reg| !saved.contains(reg)));
        saved.sort_by_key(|reg| reg.unit);
    }
    frame.saved = saved;
}

fn transfer(opcode: impl Into<Opcode>, regs: impl IntoIterator<Item = RegOperand>, origin: Origin) -> Inst {
    regs.into_iter().fold(Inst::new(opcode, [], origin), Inst::with)
}

fn push(regs: &[PhysReg], origin: Origin) -> Inst {
    let opcode: Opcode = if is_core(regs[0]) { Op::Push.into() } else { Vfp::Vpush.into() };
    transfer(opcode, regs.iter().map(|&reg| RegOperand::read(reg)), origin)
}

fn pop(regs: &[PhysReg], origin: Origin) -> Inst {
    let opcode: Opcode = if is_core(regs[0]) { Op::Pop.into() } else { Vfp::Vpop.into() };
    transfer(opcode, regs.iter().map(|&reg| RegOperand::def(reg)), origin)
}

/// From here on a return says that it reads `lr`, unless it can take the address straight from the stack.
fn finish_return(ret: Inst, out: &mut Vec<Inst>) {
    let Some(pop) = out.pop_if(|last| ret.is(Op::Ret) && last.is(Op::Pop) && last.writes(LR)) else {
        return out.push(ret.with_use(LR));
    };
    let listed =
        appended(&pop).iter().filter_map(Operand::phys).map(|reg| RegOperand::def(if reg == LR { PC } else { reg }));
    out.push(ret.operands.into_iter().fold(transfer(Op::PopRet, listed, ret.origin), Inst::with));
}

impl Layout {
    pub fn of(func: &MachineFunction) -> Self {
        let frame = &func.frame;
        let has_frame_pointer = reserved_units(func).overlaps(FRAME_POINTER);
        // The frame pointer and `lr` have to be neighbours, so the registers between them are pushed apart.
        let group =
            |reg: PhysReg| if is_core(reg) { usize::from(has_frame_pointer && !is_low(reg) && reg != LR) } else { 2 };
        let mut pushes = vec![Vec::new(); 3];
        frame.saved.iter().for_each(|&reg| pushes[group(reg)].push(reg));
        let frame_pointer = pushes[0].iter().position(|&reg| has_frame_pointer && reg == FRAME_POINTER);
        pushes.retain(|regs| !regs.is_empty());
        let variadic = func.note(VARIADIC_BYTES).unwrap_or(0).clamp(0, 16);
        let above = (variadic + bytes_of(&frame.saved)) as u64;
        let align = if frame.size > 0 || frame.is_dynamic || func.has_calls() { STACK_ALIGN } else { 4 };
        let size = ((above + frame.size).next_multiple_of(align) - above) as i64;
        Self { variadic, pushes, frame_pointer: frame_pointer.map(|position| 4 * position as i64), size }
    }

    /// How far the frame pointer is above the last push.
    fn below_frame_pointer(&self) -> i64 {
        self.frame_pointer.unwrap_or(0) + self.pushes.iter().skip(1).map(|regs| bytes_of(regs)).sum::<i64>()
    }

    fn prologue(&self, frame: &Frame, origin: Origin, out: &mut Vec<Inst>) {
        add_constant(SP, SP, -self.variadic, origin, out);
        for (index, regs) in self.pushes.iter().enumerate() {
            out.push(push(regs, origin));
            if let Some(offset) = self.frame_pointer.filter(|_| index == 0) {
                add_constant(FRAME_POINTER, SP, offset, origin, out);
            }
        }
        add_constant(SP, SP, -self.size, origin, out);
        if is_realigned(frame) {
            let aligned = align_down(SCRATCH, frame.max_align(), origin);
            out.extend([inst!(origin, Op::Mov, SCRATCH, SP), aligned, inst!(origin, Op::Mov, SP, SCRATCH)]);
            out.extend(frame.is_dynamic.then(|| inst!(origin, Op::Mov, BASE_POINTER, SP)));
        }
    }

    fn epilogue(&self, frame: &Frame, origin: Origin, out: &mut Vec<Inst>) {
        if has_moving_stack(frame) {
            add_constant(SCRATCH, FRAME_POINTER, -self.below_frame_pointer(), origin, out);
            out.push(inst!(origin, Op::Mov, SP, SCRATCH));
        } else {
            add_constant(SP, SP, self.size, origin, out);
        }
        out.extend(self.pushes.iter().rev().map(|regs| pop(regs, origin)));
        add_constant(SP, SP, self.variadic, origin, out);
    }

    /// The directives that tell an unwinder what the prologue did.
    pub fn unwind_directives(&self, name: impl Fn(PhysReg) -> String) -> Vec<String> {
        let pad = |bytes: i64| (bytes != 0).then(|| format!(".pad #{bytes}"));
        let mut lines = Vec::from_iter(pad(self.variadic));
        for (index, regs) in self.pushes.iter().enumerate() {
            let names: Vec<_> = regs.iter().map(|&reg| name(reg)).collect();
            lines.push(format!(".{}save {{{}}}", if is_core(regs[0]) { "" } else { "v" }, names.join(", ")));
            lines.extend(self.frame_pointer.filter(|_| index == 0).map(|offset| format!(".setfp r7, sp, #{offset}")));
        }
        lines.extend(pad(self.size));
        lines
    }

    fn locate(&self, frame: &Frame, address: &Address) -> Option<(PhysReg, i64)> {
        let slot = &frame.slots[address.base_slot()?];
        let top = self.variadic + bytes_of(&frame.saved);
        let (base, start) = match slot.kind {
            SlotKind::Incoming if has_moving_stack(frame) => (FRAME_POINTER, top - self.below_frame_pointer()),
            SlotKind::Incoming => (SP, self.size + top),
            _ if !frame.is_dynamic => (SP, 0),
            _ if is_realigned(frame) => (BASE_POINTER, 0),
            _ => (FRAME_POINTER, -self.below_frame_pointer() - self.size),
        };
        Some((base, start.wrapping_add(slot.offset).wrapping_add(address.offset) as i32 as i64))
    }

    /// Replaces a stack slot by its address. One that is out of reach goes through a register of `free`, or through
    /// one that is pushed meanwhile.
    fn resolve(&self, frame: &Frame, mut inst: Inst, free: UnitSet, out: &mut Vec<Inst>) {
        let place =
            |(position, operand): (usize, &Operand)| Some((position, self.locate(frame, operand.as_address()?)?));
        let Some((position, (mut base, mut offset))) = inst.operands.iter().enumerate().find_map(place) else {
            return out.push(inst);
        };
        let (origin, mut borrowed) = (inst.origin, None);
        if let Some(to) = inst.operands[0].phys().filter(|_| inst.is(Op::FrameAddress)) {
            return add_constant(to, base, offset, origin, out);
        }
        if !reaches(inst.opcode, offset) {
            let loaded = inst.operands[0]
                .as_reg()
                .filter(|reg| reg.is_def())
                .and_then(RegOperand::phys)
                .filter(|&reg| is_core(reg));
            let scratch = loaded
                .or_else(|| GPR.registers().find(|&reg| free.overlaps(reg)))
                .unwrap_or_else(|| *borrowed.insert(if inst.reads(r(0)) { r(1) } else { r(0) }));
            if borrowed.is_some() {
                out.push(push(&[scratch], origin));
                offset += if base == SP { 4 } else { 0 };
            }
            let near =
                [0xfff, 0x3ff, 0x7f].into_iter().map(|mask| offset & mask).find(|&near| reaches(inst.opcode, near));
            add_constant(scratch, base, offset - near.unwrap_or(0), origin, out);
            (base, offset) = (scratch, near.unwrap_or(0));
        }
        inst.operands[position] =
            Address { base: Base::Reg(RegOperand::read(base)), offset, ..Address::default() }.into();
        out.push(inst);
        out.extend(borrowed.map(|reg| pop(&[reg], origin)));
    }
}

fn align_down(reg: PhysReg, align: u64, origin: Origin) -> Inst {
    match is_modified_immediate(align as u32 - 1) {
        true => inst!(origin, Op::Bic, reg, reg, align as i64 - 1),
        false => inst!(origin, Op::Bfc, reg, reg, 0, i64::from(align.ilog2())),
    }
}

/// Expands a `DynamicAlloca`. The new object takes the place of the outgoing arguments, which move below it.
fn allocate(frame: &Frame, inst: &Inst, out: &mut Vec<Inst>) {
    let (Some(reg), Some(align), origin) = (inst.operands[0].phys(), inst.operands[2].as_imm(), inst.origin) else {
        return;
    };
    let outgoing = frame.outgoing_bytes.next_multiple_of(STACK_ALIGN) as i64;
    out.push(inst!(origin, Op::Sub, reg, SP, inst.operands[1].clone()));
    add_constant(reg, reg, frame.outgoing_bytes as i64, origin, out);
    out.push(align_down(reg, (align as u64).clamp(STACK_ALIGN, 1 << 31), origin));
    add_constant(reg, reg, -outgoing, origin, out);
    out.push(inst!(origin, Op::Mov, SP, reg));
    add_constant(reg, reg, outgoing, origin, out);
}
