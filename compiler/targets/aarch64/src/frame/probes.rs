//! Stack probes, which touch each page of new stack in turn so that a large frame cannot step over the guard page.

use passlens_codegen::inst;
use passlens_codegen::mir::passes::frame::Probing;
use passlens_codegen::mir::{Inst, MachineFunction, PhysReg};
use passlens_codegen::pipeline::Context;
use passlens_ir::Origin;

use super::layout::Layout;
use super::{add_offset, adjust_stack};
use crate::instructions::{Condition, Control, Frame, Int};
use crate::registers::{SCRATCH, SP};

/// What a function may leave untouched above its stack pointer, as gcc and LLVM have it.
const MOST_UNTOUCHED: i64 = 1024;
/// The longest step that one instruction takes.
const LARGEST_PAGE: u64 = 1 << 23;

pub struct Probes {
    page: i64,
}

impl Probes {
    pub fn of(cx: &Context) -> Option<Self> {
        // Apple's clang names a routine that does no more than these do.
        let is_known = |probing: &Probing| probing.routine.as_ref().is_none_or(|name| name == "__chkstk_darwin");
        let probing = Probing::of(cx.attributes(), &cx.module.ctx).filter(is_known)?;
        Some(Self { page: probing.page.min(LARGEST_PAGE) as i64 })
    }

    pub fn may_skip(&self, bytes: i64) -> bool {
        bytes <= self.most_untouched()
    }

    fn most_untouched(&self) -> i64 {
        MOST_UNTOUCHED.min(self.page / 4)
    }

    /// A loop needs a frame pointer, for unwinders to go by.
    pub fn wants_loop(&self, bytes: i64) -> bool {
        bytes > Probing::UNROLLED_PAGES as i64 * self.page
    }

    pub fn down_to(&self, limit: PhysReg, origin: Origin) -> Inst {
        inst!(origin, Frame::ProbeDownTo, limit, self.page)
    }

    /// Lowers the stack pointer by `bytes` for the prologue.
    pub fn make_room(&self, layout: &Layout, bytes: i64, origin: Origin, out: &mut Vec<Inst>) {
        if layout.has_frame_pointer && self.wants_loop(bytes) {
            add_offset(SCRATCH[0], SP, -bytes, origin, out);
            return out.push(self.down_to(SCRATCH[0], origin));
        }
        let untouched = self.most_untouched();
        // With no saved register to touch it, the caller's share is still untouched.
        out.extend((layout.saves.bytes() == 0 && bytes > self.page - untouched).then(|| inst!(origin, Frame::Probe)));
        let pages = std::iter::repeat_n(self.page, (bytes / self.page) as usize);
        for step in pages.chain([bytes % self.page]) {
            adjust_stack(-step, origin, out);
            out.extend((step > untouched).then(|| inst!(origin, Frame::Probe)));
        }
    }
}

/// Makes a loop of each `ProbeDownTo`. It only reads, since the first word that it touches is in use.
pub fn expand_loops(func: &mut MachineFunction) {
    let mut next = 0;
    while let Some(&block) = func.layout.get(next) {
        next += 1;
        let Some(position) = func[block].insts.iter().position(|inst| inst.is(Frame::ProbeDownTo)) else { continue };
        let after = func.split_block(block, position + 1);
        let body = func.split_block(block, position);
        let probe = func[body].insts.remove(0);
        let origin = probe.origin;
        let (limit, page) = (probe.operands[0].clone(), probe.operands[1].clone());
        func[block].insts.push(inst!(origin, Control::B, body));
        func[body].insts = vec![
            inst!(origin, Frame::Probe),
            inst!(origin, Int::SubImm64, SP, SP, page),
            inst!(origin, Int::Cmp64, SP, limit.clone()),
            inst!(origin, Control::Bcc, body, Condition::Hi.code()),
            inst!(origin, Control::B, after),
        ];
        func[after].insts.splice(..0, [inst!(origin, Int::Mov64, SP, limit), inst!(origin, Frame::Probe)]);
    }
}
