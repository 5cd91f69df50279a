//! Adds the `.cfi` directives. They are worked out from the finished code, so no earlier pass has to keep them right
//! while it moves, merges or copies blocks. The target says what each instruction does to the frame.

use std::borrow::Cow;

use passlens_ir::{IdVec, Origin};

use crate::mir::{BlockId, Form, Generic, Inst, MachineFunction, PhysReg};
use crate::pipeline::{Context, Outcome, Run, Stage};

/// The stage of a target whose `run` calls [`describe`].
pub const fn stage(run: fn(&mut MachineFunction, &mut Context) -> Outcome) -> Stage {
    Stage::new(
        "cfi-instr-inserter",
        "Describes the frame to unwinders",
        "To throw an exception or print a backtrace, the runtime must find the caller's frame from any instruction. A \
         directive after each push and each change to the stack pointer says where that is, and where registers were saved.",
        Run::Machine(run),
    )
    .on(Form::Allocated)
}

/// What an unwinder knows. Distances are down from the caller's stack pointer.
#[derive(Clone, Default)]
pub struct FrameState {
    /// Where the stack pointer is; only right in the prologue once the frame pointer has taken over.
    pub depth: i64,
    /// Where the frame pointer is, once it has taken over.
    pub pointer_depth: Option<i64>,
    pub saved: Vec<(PhysReg, i64)>,
    /// The return address carries a signature.
    pub is_signed: bool,
}

/// A target's frames, as one function uses them.
pub struct Unwinding<'a> {
    pub stack_pointer: PhysReg,
    pub frame_pointer: PhysReg,
    /// What a call leaves on the stack.
    pub entry_depth: i64,
    /// A restored register's saved copy stays valid up to the return, so it is forgotten only at the start of a block.
    pub has_red_zone: bool,
    /// Whether an unwinder may start at any instruction, and not only at calls.
    pub is_asynchronous: bool,
    pub register_prefix: &'static str,
    /// True of all that `step` applies, and quicker to tell.
    pub may_change_frame: fn(&Inst) -> bool,
    /// Applies an instruction of a prologue or an epilogue, and says whether this was one.
    pub step: &'a dyn Fn(&mut FrameState, &Inst) -> bool,
}

pub fn describe(func: &mut MachineFunction, cx: &Context, target: &Unwinding) -> bool {
    if !cx.target.printer().syntax().has_dwarf_unwinding || !cx.needs_unwind_info() {
        return false;
    }
    let mut current = FrameState { depth: target.entry_depth, ..FrameState::default() };
    let (states, starts) = states_at_block_starts(func, &current, target);
    let name = |reg| format!("{}{}", target.register_prefix, cx.machine().registers().name(reg));
    let mut directives = Vec::new();
    let mut changed = false;
    for &block in &func.layout {
        let Some(start) = starts[block] else { continue };
        let code = &mut func.blocks[block];
        let mut state = Cow::Borrowed(&states[start]);
        let mut describe = |state: &FrameState, forgets, position| {
            let lines = current.update(state, forgets, target, &name);
            lines.into_iter().for_each(|line| directives.push((position, Inst::directive(line, Origin::NONE))));
        };
        // Directives apply in the order of the text, so a block may have to undo what the one above it did.
        describe(&state, true, usize::from(code.insts.first().is_some_and(|first| first.is(Generic::LandingPad))));
        for (position, inst) in code.insts.iter().enumerate().filter(|(_, inst)| (target.may_change_frame)(inst)) {
            let state = state.to_mut();
            let next = code.insts.get(position + 1);
            let can_wait = |next: &Inst| next.is_return() || !next.is_call() && (target.may_change_frame)(next);
            if !(target.step)(state, inst) || !target.is_asynchronous && next.is_some_and(can_wait) {
                continue;
            }
            // A tail call may have moved the return address, which is on top of the stack either way. Where that is
            // in a register, the arguments are removed before a return too.
            if next.is_some_and(|next| next.is_return() && (next.is_call() || target.entry_depth == 0)) {
                state.depth = target.entry_depth;
            }
            describe(state, !target.has_red_zone, position + 1);
        }
        changed |= !directives.is_empty();
        code.insert_all(&mut directives);
    }
    changed
}

/// The few states that there are, and which of them each reachable block starts in.
fn states_at_block_starts(
    func: &MachineFunction,
    entry: &FrameState,
    target: &Unwinding,
) -> (Vec<FrameState>, IdVec<BlockId, Option<usize>>) {
    let mut states = vec![entry.clone()];
    let mut starts = IdVec::filled(func.blocks.len(), None);
    let mut work = vec![(func.entry(), 0)];
    while let Some((block, mut index)) = work.pop() {
        if starts[block].is_some() {
            continue;
        }
        starts[block] = Some(index);
        let mut state = Cow::Borrowed(&states[index]);
        for inst in func[block].insts.iter().filter(|inst| (target.may_change_frame)(inst)) {
            (target.step)(state.to_mut(), inst);
        }
        if let Cow::Owned(state) = state {
            index = states.len();
            states.push(state);
        }
        func.successors(block).iter().for_each(|&to| work.push((to, index)));
    }
    (states, starts)
}

impl FrameState {
    fn frame_address(&self, target: &Unwinding) -> (PhysReg, i64) {
        self.pointer_depth.map_or((target.stack_pointer, self.depth), |depth| (target.frame_pointer, depth))
    }

    /// The directives that turn what the unwinder was told into `new`.
    fn update(
        &mut self,
        new: &Self,
        forgets: bool,
        target: &Unwinding,
        name: &dyn Fn(PhysReg) -> String,
    ) -> Vec<String> {
        let mut lines = Vec::new();
        if self.is_signed != new.is_signed {
            lines.push(".cfi_negate_ra_state".into());
        }
        match (self.frame_address(target), new.frame_address(target)) {
            (old, new) if old == new => {}
            ((old, _), (new, offset)) if old == new => lines.push(format!(".cfi_def_cfa_offset {offset}")),
            ((_, old), (reg, new)) if old == new => lines.push(format!(".cfi_def_cfa_register {}", name(reg))),
            (_, (reg, offset)) => lines.push(format!(".cfi_def_cfa {}, {offset}", name(reg))),
        }
        (self.depth, self.pointer_depth, self.is_signed) = (new.depth, new.pointer_depth, new.is_signed);
        if self.saved == new.saved {
            return lines;
        }
        if forgets {
            let stale = self.saved.iter().filter(|saved| !new.saved.contains(saved));
            lines.extend(stale.map(|&(reg, _)| format!(".cfi_restore {}", name(reg))));
            self.saved.retain(|saved| new.saved.contains(saved));
        }
        for &(reg, depth) in &new.saved {
            if !self.saved.contains(&(reg, depth)) {
                self.saved.push((reg, depth));
                lines.push(format!(".cfi_offset {}, -{depth}", name(reg)));
            }
        }
        lines
    }
}
