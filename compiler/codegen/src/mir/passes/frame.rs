//! Gives every stack slot its place, works out which callee-saved registers are used, and has the target write the
//! prologue and the epilogues.

use passlens_ir::{Attr, IdSet};

use crate::inst;
use crate::mir::{Block, Frame, Generic, MachineFunction, Operand, SlotId, SlotKind, UnitSet};
use crate::pipeline::{Context, Outcome};

/// No target addresses more of a frame than this.
const LARGEST_FRAME: u64 = (1 << 31) - (1 << 16);

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    func.retain_insts(|inst| !matches!(Generic::of(inst.opcode), Some(Generic::LifetimeStart | Generic::LifetimeEnd)));
    let used: IdSet<SlotId> = func.insts().flat_map(|inst| &inst.operands).filter_map(Operand::slot).collect();
    lay_out(&mut func.frame, &used);
    if func.frame.size.saturating_add(func.frame.align) > LARGEST_FRAME {
        return Err(cx.error(func.origin, "this function's stack frame would take more than 2 GiB"));
    }
    let mut written = UnitSet::EMPTY;
    func.insts().filter(|inst| !inst.is_return()).for_each(|inst| written |= inst.written_units());
    let saved = cx.machine().callee_saved(func, cx).iter().copied().filter(|&reg| written.overlaps(reg));
    if !cx.attributes().has(Attr::Naked) {
        func.frame.saved = saved.collect();
        if !func.insts().any(|inst| inst.is(Generic::Prologue)) {
            let (entry, origin) = (func.entry(), func.origin);
            func[entry].insts.insert(0, inst!(origin, Generic::Prologue));
            func.layout.clone().into_iter().for_each(|block| mark_epilogue(&mut func[block]));
        }
    }
    cx.machine().lower_frame(func, cx)?;
    Ok(true)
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
    order.sort_by_key(|&id| {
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
