//! What the input asks of the function's frame. The allocator must know which registers that takes.

use passlens_ir::Attr;

use super::Environment;
use crate::mir::passes::frame::Probing;

impl Environment<'_> {
    /// Before the DAG is built.
    pub(super) fn describe_frame(&self) {
        let attrs = self.attributes();
        let ctx = &self.module.ctx;
        let frame = &mut self.func().frame;
        match attrs.string(ctx, "frame-pointer") {
            None | Some(b"none") => {}
            Some(b"all") => frame.wants_frame_pointer = true,
            Some(_) => frame.reserves_frame_pointer = true,
        }
        if self.machine.can_override_stack_align() {
            let flag = self.module.flag_number("override-stack-alignment");
            frame.overridden_align = flag.filter(|align| align.is_power_of_two()).unwrap_or(0);
        }
        let asked = attrs.int(Attr::AlignStack).or(attrs.string(ctx, "stackrealign").map(|_| 1));
        if let Some(align) = asked.filter(|_| self.may_realign_stack() && !attrs.has(Attr::Naked)) {
            frame.forced_align = align.max(frame.stack_align(self.machine.stack_align()));
        }
    }

    pub(super) fn may_realign_stack(&self) -> bool {
        self.attributes().string(&self.module.ctx, "no-realign-stack").is_none()
    }

    /// Once all instructions have been selected.
    pub(super) fn settle_frame(&self) -> Result<(), String> {
        let usual = self.machine.stack_align();
        let func = &mut *self.func();
        let frame = &mut func.frame;
        let signature = self.signature();
        // Spill slots count on the usual alignment, and come too late to ask for it.
        let promised = frame.stack_align(usual);
        if promised < usual && func.vregs.values().any(|class| u64::from(class.bytes) > promised.max(8)) {
            frame.forced_align = frame.forced_align.max(usual);
        }
        let reserved = self.machine.reserved_units(func);
        if signature.convention.integers.iter().any(|&reg| reserved.overlaps(reg)) {
            let conv = signature.conv;
            return Err(format!(
                "`{conv}` passes arguments in a register that this function reserves, such as a frame pointer"
            ));
        }
        // While a loop of probes moves the stack pointer, an unwinder needs something else to go by.
        if let Some(probing) =
            Probing::of(self.attributes(), &self.module.ctx).filter(|probing| probing.routine.is_none())
        {
            let bytes =
                func.frame.slots.values().map(|slot| slot.size).fold(func.frame.outgoing_bytes, u64::saturating_add);
            let is_long = bytes > Probing::UNROLLED_PAGES * probing.page;
            func.frame.wants_frame_pointer |= is_long && signature.convention.allows_frame_pointer();
        }
        Ok(())
    }
}
