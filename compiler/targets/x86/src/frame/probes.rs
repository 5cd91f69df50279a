//! Stack probes, which touch each page of new stack in turn so that a large frame cannot step over the guard page.
//! Less than a page above the stack pointer is ever left untouched, and a call touches the word below it.

use passlens_codegen::inst;
use passlens_codegen::mir::analysis::{Cfg, LiveUnits};
use passlens_codegen::mir::passes::frame::{Probing, preserved_registers};
use passlens_codegen::mir::{Address, Generic, Inst, MachineFunction, MemoryAccess, PhysReg, SymbolRef};
use passlens_codegen::pipeline::Context;
use passlens_ir::Origin;

use super::{Layout, adjust_stack};
use crate::instructions::{Condition, Op};
use crate::registers::{FLAGS, R10, R11, RAX, RSP};
use crate::symbols::through_stub;

pub(crate) struct Probes {
    page: i64,
    /// The function that does the touching, given the number of bytes in `rax`. It preserves every register.
    routine: Option<SymbolRef>,
    /// The registers that the prologue may overwrite.
    free: Vec<PhysReg>,
}

impl Probes {
    pub fn new(func: &MachineFunction, cx: &Context) -> Option<Self> {
        let Probing { page, routine } = Probing::of(cx.attributes(), &cx.module.ctx)?;
        Self::with_routine(
            func,
            cx,
            page,
            routine.map(|name| through_stub(cx.target.lowering().system(), SymbolRef::external(&name))),
        )
    }

    pub fn with_routine(func: &MachineFunction, cx: &Context, page: u64, routine: Option<SymbolRef>) -> Option<Self> {
        let start = func.layout.iter().find(|&&block| func[block].insts[0].is(Generic::Prologue))?;
        let live = LiveUnits::new(func, &Cfg::new(func)).live_in[*start];
        let is_kept = |reg| !func.frame.saved.contains(&reg) && preserved_registers(func, cx).any(|kept| kept == reg);
        let free = [R11, R10, RAX].into_iter().filter(|&reg| !live.overlaps(reg) && !is_kept(reg)).collect();
        Some(Self { page: page as i64, routine, free })
    }

    pub fn are_needed_for(&self, bytes: i64) -> bool {
        bytes >= self.page
    }

    pub fn may_overwrite(&self, reg: PhysReg) -> bool {
        self.free.contains(&reg)
    }

    pub fn call(&self, origin: Origin) -> Option<Inst> {
        self.routine.as_ref().map(|routine| call(routine, origin))
    }

    /// Lowers the stack pointer for the prologue, which then realigns it.
    pub fn make_room(&self, layout: &Layout, origin: Origin, out: &mut Vec<Inst>) {
        // Rounding down goes no further than the slack, and taking all of that leaves nothing to chance.
        let slack = layout.realignment.map_or(0, |align| align - 8);
        if !self.are_needed_for(layout.lowered + slack) {
            return adjust_stack(-layout.lowered, origin, out);
        }
        let bytes = layout.lowered + slack;
        let is_long = layout.has_frame_pointer && bytes as u64 > Probing::UNROLLED_PAGES * self.page as u64;
        match (&self.routine, self.free.first()) {
            (Some(routine), _) if self.free.contains(&RAX) => {
                out.extend([inst!(origin, Op::Mov32, RAX.with_bytes(4), bytes), call(routine, origin)]);
                adjust_stack(-layout.lowered, origin, out);
            }
            (Some(routine), _) => {
                // The word below the stack pointer is the top of the new frame, and keeps `rax` meanwhile.
                adjust_stack(-8, origin, out);
                out.push(inst!(origin, Op::Store64, Address::reg(RSP, 0), RAX));
                out.extend([inst!(origin, Op::Mov32, RAX.with_bytes(4), bytes), call(routine, origin)]);
                out.push(inst!(origin, Op::Mov64, RAX, Address::reg(RSP, 0)));
                adjust_stack(8 - layout.lowered, origin, out);
            }
            (None, Some(&limit)) if is_long => out.extend([
                inst!(origin, Op::Lea64, limit, Address::reg(RSP, -bytes)),
                inst!(origin, Op::ProbeDownTo, limit, self.page),
                inst!(origin, Op::Lea64, RSP, Address::reg(limit, slack)),
            ]),
            (None, _) => {
                for _ in 0..bytes / self.page {
                    adjust_stack(-self.page, origin, out);
                    out.push(inst!(origin, Op::Store64, Address::reg(RSP, 0), 0).with_memory(MemoryAccess::ORDERED));
                }
                adjust_stack(slack - bytes % self.page, origin, out);
            }
        }
    }

    /// Touches the stack down to `below` bytes under the address in `object`. The stack pointer is then undefined.
    pub fn reach(&self, object: PhysReg, below: i64, origin: Origin, out: &mut Vec<Inst>) {
        let offset = |bytes| (bytes != 0).then(|| inst!(origin, Op::Add64, object, object, bytes));
        out.extend(offset(-below));
        match &self.routine {
            None => out.push(inst!(origin, Op::ProbeDownTo, object, self.page)),
            Some(routine) => out.extend([
                inst!(origin, Op::Sub64, RSP, RSP, 8),
                inst!(origin, Op::Store64, Address::reg(RSP, 0), RAX),
                inst!(origin, Op::Mov64, RAX, object),
                inst!(origin, Op::Neg64, RAX, RAX),
                inst!(origin, Op::Lea64, RAX, Address::reg(RSP, 8).indexed(RAX, 1)),
                call(routine, origin),
                inst!(origin, Op::Mov64, RAX, Address::reg(RSP, 0)),
            ]),
        }
        out.extend(offset(below));
    }
}

pub fn call(routine: &SymbolRef, origin: Origin) -> Inst {
    inst!(origin, Op::Call, routine.clone()).with_use(RAX).with_def(FLAGS)
}

/// Makes a loop of each `ProbeDownTo`. It only reads, since the first word that it touches is in use.
pub(super) fn expand_loops(func: &mut MachineFunction) {
    let mut next = 0;
    while let Some(&block) = func.layout.get(next) {
        next += 1;
        let Some(position) = func[block].insts.iter().position(|inst| inst.is(Op::ProbeDownTo)) else { continue };
        let after = func.split_block(block, position + 1);
        let body = func.split_block(block, position);
        let probe = func[body].insts.remove(0);
        let origin = probe.origin;
        let (limit, page) = (probe.operands[0].clone(), probe.operands[1].clone());
        func[block].insts.push(inst!(origin, Op::Jmp, body));
        func[body].insts = vec![
            inst!(origin, Op::Test64, Address::reg(RSP, 0), RSP).with_memory(MemoryAccess::ORDERED),
            inst!(origin, Op::Sub64, RSP, RSP, page),
            inst!(origin, Op::Cmp64, RSP, limit),
            inst!(origin, Op::Jcc, body, Condition::AboveOrEqual),
            inst!(origin, Op::Jmp, after),
        ];
    }
}
