//! Removing code that nothing needs.

use passlens_ir::graph::reverse_postorder;
use passlens_ir::{Block, Body, IdSet, Inst, Module};

use crate::analysis::effects::is_dead;

/// Erases those of `candidates` that are dead, and whatever dies with them.
pub fn erase_dead(module: &Module, body: &mut Body, candidates: impl IntoIterator<Item = Inst>) {
    let mut work: Vec<Inst> = candidates.into_iter().collect();
    while let Some(inst) = work.pop() {
        if body.contains(inst) && is_dead(module, body, inst) {
            work.extend(body[inst].operands().iter().filter_map(|operand| operand.as_inst()));
            body.erase(inst);
        }
    }
}

/// Erases an instruction, and the operands that only it kept alive.
pub fn erase_with_operands(module: &Module, body: &mut Body, inst: Inst) {
    let operands: Vec<Inst> = body[inst].operands().iter().filter_map(|operand| operand.as_inst()).collect();
    body.erase(inst);
    erase_dead(module, body, operands);
}

pub fn unreachable_blocks(body: &Body) -> Vec<Block> {
    let reachable: IdSet<Block> = reverse_postorder(body).into_iter().collect();
    body.blocks().filter(|&block| !reachable.contains(block)).collect()
}

pub fn erase_unreachable_blocks(body: &mut Body) {
    for block in unreachable_blocks(body) {
        body.erase_block(block);
    }
}
