//! Adds the `.cfi` directives. They are worked out from the finished code, so no earlier pass has to keep them right
//! while it moves, merges or copies blocks.

use passlens_codegen::mir::{BlockId, Generic, Inst, MachineFunction, PhysReg};
use passlens_codegen::pipeline::{Context, Outcome};
use passlens_ir::{IdVec, Origin};
use smallvec::SmallVec;

use crate::frame::has_frame_pointer;
use crate::instructions::Op;
use crate::registers::{RBP, REGISTERS, RSP};

/// What an unwinder knows. Distances are down from the caller's stack pointer.
#[derive(Clone, PartialEq, Eq)]
struct State {
    /// Where `rsp` is; only right in the prologue once `rbp` has taken over.
    depth: i64,
    /// Where `rbp` is, once it has taken over.
    rbp_depth: Option<i64>,
    saved: SmallVec<[(PhysReg, i64); 6]>,
}

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    if !cx.needs_unwind_info() || !func.insts().any(|inst| inst.writes(RSP)) {
        return Ok(false);
    }
    let uses_rbp = has_frame_pointer(&func.frame);
    let mut current = State { depth: 8, rbp_depth: None, saved: SmallVec::new() };
    let starts = states_at_block_starts(func, &current, uses_rbp);
    let prefix = if cx.options.other_dialect { "" } else { "%" };
    for block in func.layout.clone() {
        let Some(mut state) = starts[block].clone() else { continue };
        let mut old = std::mem::take(&mut func[block].insts).into_iter();
        let out = &mut func[block].insts;
        // Directives apply in the order of the text, so a block may have to undo what the one above it did.
        let mut describe = |state: &State, is_block_start, out: &mut Vec<Inst>| {
            let lines = current.update(state, is_block_start, prefix);
            out.extend(lines.into_iter().map(|line| Inst::directive(line, Origin::NONE)));
        };
        out.extend(
            old.as_slice().first().is_some_and(|first| first.is(Generic::LandingPad)).then(|| old.next()).flatten(),
        );
        describe(&state, true, out);
        while let Some(inst) = old.next() {
            let changed = state.step(&inst, uses_rbp);
            // A tail call may have moved the return address, which is on top of the stack either way.
            if changed && old.as_slice().first().is_some_and(|next| next.is_return() && next.is_call()) {
                state.depth = 8;
            }
            out.push(inst);
            if changed {
                describe(&state, false, out);
            }
        }
    }
    Ok(true)
}

fn states_at_block_starts(func: &MachineFunction, entry: &State, uses_rbp: bool) -> IdVec<BlockId, Option<State>> {
    let mut starts = IdVec::filled(func.blocks.len(), None);
    let mut work = vec![(func.entry(), entry.clone())];
    while let Some((block, mut state)) = work.pop() {
        if starts[block].is_none() {
            starts[block] = Some(state.clone());
            func[block].insts.iter().for_each(|inst| _ = state.step(inst, uses_rbp));
            work.extend(func.successors(block).into_iter().map(|to| (to, state.clone())));
        }
    }
    starts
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
                *self = Self { depth: depth - 8, rbp_depth: None, saved: SmallVec::new() };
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
        (self.depth, self.rbp_depth) = (new.depth, new.rbp_depth);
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
