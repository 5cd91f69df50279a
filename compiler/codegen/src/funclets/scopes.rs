//! Which blocks belong to which funclet. A scope is the function itself or a funclet, and is named by its first block.

use passlens_ir::{HashMap, IdMap, Order};

use super::{Funclet, named_pad};
use crate::inst;
use crate::mir::passes::dead_code::remove_unreachable_blocks;
use crate::mir::{Block, BlockId, Generic, MachineFunction, Operand};
use crate::pipeline::{Context, Outcome};

/// The blocks that are entered from outside, each with its scope. The entry comes last.
fn roots(func: &MachineFunction) -> Vec<(BlockId, BlockId)> {
    let entry = func.entry();
    let scope = |block: BlockId| match Funclet::starting(&func[block]) {
        Some((Funclet::CatchPad | Funclet::CleanupPad, _)) => block,
        Some((Funclet::DispatchPad | Funclet::Continuation, pad)) => named_pad(&pad.operands[0]).unwrap_or(entry),
        _ => entry,
    };
    let entered = func.layout.iter().rev().filter(|&&block| block == entry || func[block].is_landing_pad());
    entered.map(|&block| (block, scope(block))).collect()
}

/// The blocks of each scope in the order of the layout, the function's own first.
pub struct Scopes(pub Vec<(BlockId, Vec<BlockId>)>);

impl Scopes {
    /// Once [`separate`] has run.
    pub fn of(func: &MachineFunction) -> Self {
        let mut work = roots(func);
        let starts = work.iter().rev().filter(|(block, scope)| block == scope);
        let mut scopes: Vec<_> = starts.map(|&(start, _)| (start, Vec::new())).collect();
        let mut numbers: IdMap<BlockId, usize> = IdMap::default();
        scopes.iter().enumerate().for_each(|(number, &(start, _))| numbers[start] = number);
        let mut owners: IdMap<BlockId, Option<usize>> = IdMap::default();
        while let Some((block, scope)) = work.pop() {
            if owners[block].replace(numbers[scope]).is_none() {
                work.extend(
                    func.successors(block).iter().filter(|&&to| !func[to].is_landing_pad()).map(|&to| (to, scope)),
                );
            }
        }
        func.layout.iter().for_each(|&block| scopes[owners[block].unwrap_or(0)].1.push(block));
        Self(scopes)
    }
}

/// Gives each scope a copy of the blocks that it shares with another. Expects allocated registers.
#[inline(never)]
pub fn separate(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    if !func.layout.iter().any(|&block| Funclet::starting(&func[block]).is_some()) {
        return Ok(false);
    }
    let mut work = roots(func);
    let mut owners: IdMap<BlockId, Option<BlockId>> = IdMap::default();
    work.iter().for_each(|&(block, scope)| owners[block] = Some(scope));
    let untouched = func.blocks.clone();
    let mut copies = HashMap::default();
    while let Some((block, scope)) = work.pop() {
        if Funclet::starting(&func[block]).is_some_and(|(pad, _)| pad == Funclet::DispatchPad)
            && func[block].insts.len() > 2
        {
            return Err(cx.error(func[block].insts[1].origin, "this would have to run inside a `catchswitch`"));
        }
        confine(func, block, scope);
        let mut own = HashMap::default();
        for to in func.successors(block).into_iter().filter(|&to| !untouched[to].is_landing_pad()) {
            match owners[to] {
                None => {
                    owners[to] = Some(scope);
                    work.push((to, scope));
                }
                Some(owner) if owner == scope => {}
                Some(_) if is_tied_to_address(&func[to]) => {
                    return Err(
                        cx.error(func.origin, "two funclets share a jump table, or a block whose address is taken")
                    );
                }
                Some(_) => {
                    let copy = copies.entry((to, scope)).or_insert_with(|| {
                        let copy = func.add_block();
                        func[copy] = untouched[to].clone();
                        work.push((copy, scope));
                        copy
                    });
                    own.insert(to, *copy);
                }
            }
        }
        func.redirect(block, |to| own.get(&to).copied().unwrap_or(to));
    }
    remove_unreachable_blocks(func);
    Ok(true)
}

/// Whether an address that may have been computed elsewhere leads to `block` or out of it.
fn is_tied_to_address(block: &Block) -> bool {
    let is_table = |operand: &Operand| matches!(operand, Operand::JumpTable(_));
    block.address_of.is_some() || block.terminators().iter().flat_map(|jump| &jump.operands).any(is_table)
}

/// Drops a way out that belongs to another kind of scope, which cannot be reached in this one.
fn confine(func: &mut MachineFunction, block: BlockId, scope: BlockId) {
    let kind = Funclet::starting(&func[scope]).map(|(kind, _)| kind);
    let insts = &mut func[block].insts;
    // The registers are chosen, and what a pad seemed to overwrite need not be saved.
    if Funclet::of(insts[0].opcode).is_some() {
        insts[0].operands.retain(|operand| !matches!(operand, Operand::Clobbers(_)));
    }
    let Some(last) = insts.last_mut() else { return };
    let is_foreign = match Funclet::of(last.opcode) {
        Some(Funclet::CatchRet) => kind != Some(Funclet::CatchPad),
        Some(Funclet::CleanupRet) => kind != Some(Funclet::CleanupPad),
        _ => last.is_return() && kind.is_some(),
    };
    if is_foreign || last.is(Generic::Unreachable) {
        // The number keeps the ends of different scopes from being merged.
        *last = inst!(last.origin, Generic::Unreachable, i64::from(scope.0));
    }
}

/// Puts the blocks of each scope in one stretch, which starts with its first.
#[inline(never)]
pub fn gather(func: &mut MachineFunction) -> Scopes {
    let mut scopes = Scopes::of(func);
    scopes.0[1..].order_by_key(|&(start, _)| start);
    for (start, blocks) in &mut scopes.0 {
        // Nothing falls through into a pad, or out of the last block.
        let position = blocks.iter().position(|block| block == start).unwrap_or(0);
        blocks.rotate_left(position);
    }
    func.layout = scopes.0.iter().flat_map(|(_, blocks)| blocks).copied().collect();
    scopes
}
