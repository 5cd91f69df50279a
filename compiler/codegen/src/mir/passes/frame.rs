//! Gives every stack slot its place, works out which callee-saved registers are used, and has the target write the
//! prologue and the epilogues.

use passlens_ir::{self as ir, Attr, AttrSet, IdSet, Order};

use super::stack_slots::is_lifetime_marker;
use crate::inst;
use crate::mir::{Block, Frame, Generic, MachineFunction, Operand, PhysReg, Properties, SlotId, SlotKind, UnitSet};
use crate::pipeline::{Context, Outcome};

/// No target addresses more of a frame than this.
const LARGEST_FRAME: u64 = (1 << 31) - (1 << 16);

/// What `"probe-stack"` asks for: that new stack is touched page by page, so that it cannot skip a guard page.
pub struct Probing {
    pub page: u64,
    /// The function that does it, or none for code in line.
    pub routine: Option<String>,
}

impl Probing {
    /// A prologue touches this many pages without a loop.
    pub const UNROLLED_PAGES: u64 = 4;
    const USUAL_PAGE: u64 = 4096;

    pub fn of(attrs: &AttrSet, ctx: &ir::Context) -> Option<Self> {
        let way = attrs.string(ctx, "probe-stack").map(String::from_utf8_lossy).filter(|way| !way.is_empty())?;
        Some(Self { page: Self::page(attrs, ctx), routine: (way != "inline-asm").then(|| way.into()) })
    }

    pub fn page(attrs: &AttrSet, ctx: &ir::Context) -> u64 {
        let given = attrs.string(ctx, "stack-probe-size").and_then(|size| str::from_utf8(size).ok()?.parse().ok());
        // A shorter step is as safe, and any target can encode a power of two.
        1 << given.unwrap_or(Self::USUAL_PAGE).clamp(16, 1 << 30).ilog2()
    }
}

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let before = outline(func);
    let mut used = IdSet::default();
    if !func.frame.slots.is_empty() {
        func.retain_insts(|inst| !is_lifetime_marker(inst));
        func.insts().for_each(|inst| used.extend(inst.operands.iter().filter_map(Operand::slot)));
    }
    lay_out(&mut func.frame, &used);
    if func.frame.size.saturating_add(func.frame.align) > LARGEST_FRAME {
        return Err(cx.error(func.origin, "this function's stack frame would take more than 2 GiB"));
    }
    let mut written = UnitSet::EMPTY;
    let mut narrowing = Vec::new();
    for inst in func.insts().filter(|inst| !inst.is_return()) {
        inst.add_written_units(&mut written);
        let mask = inst.is_call().then(|| inst.clobber_mask()).flatten();
        narrowing.extend(mask.filter(|mask| !mask.narrowed.is_empty() && !narrowing.contains(mask)));
    }
    if !cx.attributes().has(Attr::Naked) {
        // Only by now is it known whether the function calls a library.
        func.frame.wants_frame_pointer |= func.frame.reserves_frame_pointer && func.has_calls();
        let is_lost = |&reg: &PhysReg| written.overlaps(reg) || narrowing.iter().any(|mask| mask.overwrites(reg));
        func.frame.saved = preserved_registers(func, cx).filter(is_lost).collect();
        if !func.insts().any(|inst| inst.has(Properties::META) && inst.is(Generic::Prologue)) {
            let entry = func.entry();
            let origin = func.origin;
            func[entry].insts.insert(0, inst!(origin, Generic::Prologue));
            func.layout.clone().into_iter().for_each(|block| mark_epilogue(&mut func[block]));
        }
    }
    cx.machine().lower_frame(func, cx)?;
    Ok(!used.is_empty() || outline(func) != before)
}

/// What tells a function that needs no frame from one that got one.
fn outline(func: &MachineFunction) -> impl PartialEq + use<> {
    let mut code = Vec::with_capacity(func.layout.iter().map(|&block| func[block].insts.len()).sum());
    func.insts().for_each(|inst| code.push((inst.opcode, inst.operands.len())));
    let frame = &func.frame;
    (code, frame.size, frame.saved.len(), frame.wants_frame_pointer, func.notes.len())
}

/// The registers that the function must hand back as it found them.
pub fn preserved_registers(func: &MachineFunction, cx: &Context) -> impl Iterator<Item = PhysReg> {
    let saved = cx.machine().callee_saved(func, cx).iter().copied();
    saved.filter(|&reg| !func.frame.returned.iter().any(|result| result.overlaps(reg)))
}

/// Puts an `Epilogue` into `block` if it leaves the function.
pub fn mark_epilogue(block: &mut Block) {
    if let Some(origin) = block.insts.last().filter(|last| last.is_return()).map(|last| last.origin) {
        block.insts.insert(block.body_end(), inst!(origin, Generic::Epilogue));
    }
}

/// Small slots go lowest, where short offsets reach them. Large ones, which are the arrays, end up next to the guard,
/// so that running off the end of one hits the guard before any scalar.
fn lay_out(frame: &mut Frame, used: &IdSet<SlotId>) {
    let mut order: Vec<SlotId> = used.iter().filter(|&id| frame.slots[id].kind != SlotKind::Incoming).collect();
    order.order_by_key(|&id| {
        let slot = &frame.slots[id];
        (slot.kind == SlotKind::Guard, slot.kind == SlotKind::Local && slot.size > 16, slot.size, slot.align)
    });
    (frame.size, frame.align) = (frame.outgoing_bytes, frame.outgoing_align.max(1));
    for id in order {
        let slot = &mut frame.slots[id];
        let offset = frame.size.checked_next_multiple_of(slot.align.max(1)).unwrap_or(u64::MAX);
        slot.offset = offset as i64;
        // Distinct objects have distinct addresses, even empty ones.
        (frame.size, frame.align) = (offset.saturating_add(slot.size.max(1)), frame.align.max(slot.align));
    }
}
