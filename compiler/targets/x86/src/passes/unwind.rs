//! Adds the `.cfi` directives. They are worked out from the finished code, so no earlier pass has to keep them right
//! while it moves, merges or copies blocks.

use std::borrow::Cow;

use passlens_codegen::mir::{BlockId, Generic, Inst, MachineFunction, Operand, PhysReg};
use passlens_codegen::pipeline::{Context, Outcome};
use passlens_ir::{IdVec, Origin};

use crate::frame::has_frame_pointer;
use crate::instructions::Op;
use crate::registers::{RBP, REGISTERS, RSP};

/// What an unwinder knows. Distances are down from the caller's stack pointer.
#[derive(Clone)]
struct State {
    /// Where `rsp` is; only right in the prologue once `rbp` has taken over.
    depth: i64,
    /// Where `rbp` is, once it has taken over.
    rbp_depth: Option<i64>,
    saved: Vec<(PhysReg, i64)>,
}

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let has_cfi = cx.target.printer().syntax().has_dwarf_unwinding && cx.needs_unwind_info();
    if !has_cfi || !func.insts().any(|inst| inst.writes(RSP)) {
        return Ok(false);
    }
    let uses_rbp = has_frame_pointer(&func.frame);
    let mut current = State { depth: 8, rbp_depth: None, saved: Vec::new() };
    let (states, starts) = states_at_block_starts(func, &current, uses_rbp);
    let prefix = if cx.options.other_dialect { "" } else { "%" };
    let mut directives = Vec::new();
    for &block in &func.layout {
        let Some(start) = starts[block] else { continue };
        let code = &mut func.blocks[block];
        let mut state = Cow::Borrowed(&states[start]);
        let mut describe = |state: &State, is_block_start, position| {
            let lines = current.update(state, is_block_start, prefix);
            lines.into_iter().for_each(|line| directives.push((position, Inst::directive(line, Origin::NONE))));
        };
        // Directives apply in the order of the text, so a block may have to undo what the one above it did.
        describe(&state, true, usize::from(code.insts.first().is_some_and(|first| first.is(Generic::LandingPad))));
        for (position, inst) in code.insts.iter().enumerate().filter(|(_, inst)| may_change_frame(inst)) {
            let state = state.to_mut();
            if !state.step(inst, uses_rbp) {
                continue;
            }
            // A tail call may have moved the return address, which is on top of the stack either way.
            if code.insts.get(position + 1).is_some_and(|next| next.is_return() && next.is_call()) {
                state.depth = 8;
            }
            describe(state, false, position + 1);
        }
        code.insert_all(&mut directives);
    }
    Ok(true)
}

/// True of all that [`State::step`] applies, and quicker to tell.
fn may_change_frame(inst: &Inst) -> bool {
    let is_pointer = |reg: PhysReg| reg == RSP || reg == RBP;
    inst.opcode.implicit_defs.contains(&RSP)
        || inst.operands.first().and_then(Operand::phys).is_some_and(is_pointer)
        || inst.popped_bytes() != 0
}

/// The few states that there are, and which of them each reachable block starts in.
fn states_at_block_starts(
    func: &MachineFunction,
    entry: &State,
    uses_rbp: bool,
) -> (Vec<State>, IdVec<BlockId, Option<usize>>) {
    let mut states = vec![entry.clone()];
    let mut starts = IdVec::filled(func.blocks.len(), None);
    let mut work = vec![(func.entry(), 0)];
    while let Some((block, mut index)) = work.pop() {
        if starts[block].is_some() {
            continue;
        }
        starts[block] = Some(index);
        let mut state = Cow::Borrowed(&states[index]);
        for inst in func[block].insts.iter().filter(|inst| may_change_frame(inst)) {
            state.to_mut().step(inst, uses_rbp);
        }
        if let Cow::Owned(state) = state {
            index = states.len();
            states.push(state);
        }
        func.successors(block).iter().for_each(|&to| work.push((to, index)));
    }
    (states, starts)
}

impl State {
    /// Applies an instruction of a prologue or an epilogue, and says whether this was one.
    fn step(&mut self, inst: &Inst, uses_rbp: bool) -> bool {
        let Some(op) = Op::of(inst.opcode) else { return false };
        let reg = |position: usize| inst.operands.get(position)?.phys();
        match (op, reg(0)) {
            (Op::Push, Some(saved)) => {
                self.depth += 8;
                self.saved.push((saved, self.depth));
            }
            (Op::Push, None) => self.depth += 8,
            (Op::Call, _) if inst.popped_bytes() != 0 => self.depth -= inst.popped_bytes(),
            (Op::Leave, _) | (Op::Pop, Some(RBP)) if let Some(depth) = self.rbp_depth => {
                *self = Self { depth: depth - 8, rbp_depth: None, saved: Vec::new() };
            }
            (Op::Pop, restored) => {
                self.depth -= 8;
                self.saved.retain(|saved| Some(saved.0) != restored);
            }
            (Op::Mov64, Some(RBP)) if uses_rbp && reg(1) == Some(RSP) => _ = self.rbp_depth.get_or_insert(self.depth),
            (Op::Sub64, Some(RSP)) => self.depth += inst.operands[2].as_imm().unwrap_or(0),
            (Op::Add64, Some(RSP)) => self.depth -= inst.operands[2].as_imm().unwrap_or(0),
            _ => return false,
        }
        true
    }

    fn frame_address(&self) -> (PhysReg, i64) {
        self.rbp_depth.map_or((RSP, self.depth), |depth| (RBP, depth))
    }

    /// The directives that turn what the unwinder was told into `new`. A popped register's saved copy stays valid up
    /// to the return, since the red zone protects it, so it is forgotten only at the start of a block.
    fn update(&mut self, new: &Self, is_block_start: bool, prefix: &str) -> Vec<String> {
        let name = |reg| format!("{prefix}{}", REGISTERS.name(reg));
        let mut lines = Vec::new();
        match (self.frame_address(), new.frame_address()) {
            (old, new) if old == new => {}
            ((old, _), (new, offset)) if old == new => lines.push(format!(".cfi_def_cfa_offset {offset}")),
            ((_, old), (reg, new)) if old == new => lines.push(format!(".cfi_def_cfa_register {}", name(reg))),
            (_, (reg, offset)) => lines.push(format!(".cfi_def_cfa {}, {offset}", name(reg))),
        }
        self.depth = new.depth;
        self.rbp_depth = new.rbp_depth;
        if self.saved == new.saved {
            return lines;
        }
        if is_block_start {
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
