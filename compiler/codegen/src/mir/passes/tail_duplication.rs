//! Replaces a jump to a very short block by a copy of that block. It runs once blocks are placed, so it sees which
//! jumps are real.

use passlens_opt::Rule;

use super::branch_folding::{is_shareable, only_exit};
use super::dead_code::remove_unreachable_blocks;
use crate::mir::{Block, BlockId, Inst, MachineFunction, Operand, Properties};
use crate::pipeline::{Context, Outcome};

pub const DUPLICATE: Rule =
    Rule::new("duplicate-tail", "a jump to a short block is replaced by that block's instructions");

/// In instructions, not counting a last jump.
const LONGEST: usize = 2;
/// An interpreter's dispatch is worth more, since each copy of an indirect jump is predicted by itself.
const LONGEST_DISPATCH: usize = 12;

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    // Each copy of a dispatch lists all its destinations again.
    let mut budget = 20_000 + 20 * func.layout.len();
    let mut changed = false;
    for position in 0..func.layout.len() {
        let block = func.layout[position];
        let next = func.layout.get(position + 1).copied();
        let Some(to) = only_exit(&func[block]).filter(|&to| to != block && Some(to) != next) else { continue };
        let tail = &func[to];
        let is_hot = !func[block].is_cold && !cx.optimizes_for_size();
        let pays = match tail.insts.last() {
            Some(last) if last.is_return() => tail.insts.len() <= if is_hot { LONGEST } else { 1 },
            Some(last) if is_dispatch(last) => {
                is_hot && tail.insts.len() <= LONGEST_DISPATCH && last.operands.len() < budget
            }
            _ => is_hot && tail.insts.len() <= LONGEST + 1 && ends_at(tail, next),
        };
        if pays && tail.insts.iter().all(is_shareable) && cx.log.fire(&DUPLICATE, tail.insts[0].origin) {
            let copy = tail.insts.clone();
            budget = budget.saturating_sub(copy.last().map_or(0, |last| last.operands.len()));
            func[block].insts.pop();
            func[block].insts.extend(copy);
            changed = true;
        }
    }
    if changed {
        remove_unreachable_blocks(func);
    }
    Ok(changed)
}

/// A computed `goto`.
fn is_dispatch(inst: &Inst) -> bool {
    !inst.has(Properties::BRANCH) && inst.operands.iter().any(|operand| matches!(operand, Operand::Block(_)))
}

/// Whether a copy of `block` that is followed by `next` would need no jump of its own.
fn ends_at(block: &Block, next: Option<BlockId>) -> bool {
    let terminators = block.terminators();
    terminators.iter().all(|inst| inst.has(Properties::BRANCH))
        && terminators.iter().any(|inst| inst.branch_target() == next)
}
