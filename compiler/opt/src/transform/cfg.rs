//! Edits of the control flow that keep the phis right. None of them logs, or removes blocks that become unreachable.

use passlens_ir::{Block, Body, ConstData, Flags, IdSet, Inst, InstData, Module, Op, Position, Symbol, Type, Value};

use super::dead::erase_dead;

/// Whether the edges that leave `block` may be pointed at other blocks.
pub fn can_redirect_from(body: &Body, block: Block) -> bool {
    !matches!(body[body.terminator(block)].op, Op::IndirectBr | Op::CallBr)
}

/// Makes all edges from `predecessors` to `block` go through one new block, and returns it.
///
/// `None`, with nothing changed, for a funclet's pad or an edge that cannot be redirected. If `block` is a landing
/// pad, the new block is one too, and so is a second new block that takes the remaining edges.
pub fn split_predecessors(body: &mut Body, block: Block, predecessors: &[Block], suffix: &str) -> Option<Block> {
    let first = body.first_non_phi(block)?;
    let is_landing_pad = body[first].op == Op::LandingPad;
    let unsplittable_pad = body[first].op.is_pad() && (!is_landing_pad || body[first].ty == Type::TOKEN);
    if unsplittable_pad || predecessors.is_empty() || !predecessors.iter().all(|&from| can_redirect_from(body, from)) {
        return None;
    }
    let new = gather_edges(body, block, predecessors, suffix);
    if is_landing_pad {
        let others: Vec<Block> = body.predecessors(block).iter().copied().filter(|&from| from != new).collect();
        let second = (!others.is_empty()).then(|| gather_edges(body, block, &others, ".pad"));
        let copy_pad = |pad| (pad, body.insert(body.end_of(pad), body[first].clone()).into());
        let copies: Vec<(Block, Value)> = [Some(new), second].into_iter().flatten().map(copy_pad).collect();
        let merged = merge_values(body, block, &copies, first);
        body.replace(first, merged);
    }
    Some(new)
}

fn gather_edges(body: &mut Body, block: Block, predecessors: &[Block], suffix: &str) -> Block {
    let new = body.reserve_block(body.derived_name(body.block_name(block), suffix));
    body.place_block(new, Some(block));
    body.append_jump(new, block, body[body.terminator(predecessors[0])].origin);
    let mut moved = IdSet::default();
    for &from in predecessors.iter().filter(|&&from| moved.insert(from)) {
        body.replace_block(body.terminator(from), block, new);
    }
    for phi in body.phis(block).collect::<Vec<_>>() {
        let incoming: Vec<_> = body[phi].incoming().filter(|&(from, _)| moved.contains(from)).collect();
        for index in (0..body[phi].blocks().len()).rev() {
            if moved.contains(body[phi].blocks()[index]) {
                body.remove_pair(phi, index);
            }
        }
        let merged = merge_values(body, new, &incoming, phi);
        body.add_pair(phi, merged, new);
    }
    new
}

/// The one value that comes in on all edges of `block`, or a new phi of them, named after `model`.
pub fn merge_values(body: &mut Body, block: Block, incoming: &[(Block, Value)], model: Inst) -> Value {
    let first = incoming[0].1;
    if incoming.iter().all(|&(_, value)| value == first) {
        return first;
    }
    let (ty, start) = (body.type_of(first), body.start_of(block));
    let phi = body.build_at(start, model).phi(ty, incoming);
    body.inst_mut(phi).name = body.derived_name(body[model].name, ".in");
    phi.into()
}

/// Tells the phis of `block` of one new edge from `new`, which brings what the edge from `existing` does.
pub fn copy_phi_edge(body: &mut Body, block: Block, existing: Block, new: Block) {
    for phi in body.phis(block).collect::<Vec<_>>() {
        let value = body[phi].incoming_from(existing).expect("an edge that exists");
        body.add_pair(phi, value, new);
    }
}

/// Makes a terminator jump to `target`, one of its successors, and removes a condition that dies.
pub fn replace_with_jump(module: &Module, body: &mut Body, terminator: Inst, target: Block) {
    let block = body.block_of(terminator);
    let mut dropped = body[terminator].blocks().to_vec();
    let kept = dropped.iter().position(|&successor| successor == target).expect("a successor");
    dropped.remove(kept);
    for &successor in dropped.iter().rev() {
        body.remove_phi_edge(successor, block);
    }
    let condition = body[terminator].operands().first().and_then(|operand| operand.as_inst());
    let mut jump = InstData::new(Op::Br, Type::VOID, &[]).with_blocks(&[target]);
    jump.metadata = body[terminator].metadata.iter().filter(|&(kind, _)| kind == Symbol::LOOP).collect();
    body.rewrite(terminator, jump);
    erase_dead(module, body, condition);
}

/// Where a `br`, `switch` or `indirectbr` goes when its operand is `value`, if that decides it.
pub fn target_for(body: &Body, terminator: Inst, value: Value) -> Option<Block> {
    let data = &body[terminator];
    match (data.op, body.ctx.as_const_data(value)?) {
        (Op::Br, ConstData::Int(bit)) => data.blocks().get(usize::from(bit.is_zero())).copied(),
        (Op::Switch, ConstData::Int(_)) => {
            Some(data.cases().find(|&(case, _)| case == value).map_or(data.blocks()[0], |(_, target)| target))
        }
        (Op::IndirectBr, ConstData::BlockAddress(_, target)) => data.blocks().contains(target).then_some(*target),
        _ => None,
    }
}

/// The only block that a terminator with a choice can go to.
pub fn constant_target(body: &Body, terminator: Inst) -> Option<Block> {
    let data = &body[terminator];
    let &operand = data.operands().first().filter(|_| matches!(data.op, Op::Br | Op::Switch | Op::IndirectBr))?;
    let &first = data.blocks().first()?;
    if data.blocks().iter().all(|&target| target == first) {
        Some(first)
    } else {
        target_for(body, terminator, operand)
    }
}

/// Turns the terminator of `block` into a jump if it has a [`constant_target`].
pub fn fold_constant_terminator(module: &Module, body: &mut Body, block: Block) -> bool {
    let terminator = body.terminator(block);
    constant_target(body, terminator).map(|target| replace_with_jump(module, body, terminator, target)).is_some()
}

/// The block that jumps to `block`, if nothing else leads there and the two can become one.
pub fn mergeable_predecessor(body: &Body, block: Block) -> Option<Block> {
    let from = body.single_predecessor(block).filter(|&from| from != block && !body.is_address_taken(block))?;
    body[body.terminator(from)].as_jump().map(|_| from)
}

/// Appends `block` to its [`mergeable_predecessor`], if it has one, and erases it.
pub fn merge_into_predecessor(body: &mut Body, block: Block) -> bool {
    let Some(from) = mergeable_predecessor(body, block) else { return false };
    fold_single_entry_phis(body, block);
    body.erase(body.terminator(from));
    body.move_tail(body.first_inst(block).expect("a terminator"), from);
    body.erase_block(block);
    true
}

/// Replaces the phis of a block that has one predecessor.
pub fn fold_single_entry_phis(body: &mut Body, block: Block) {
    for phi in body.phis(block).collect::<Vec<_>>() {
        // A phi of itself, in unreachable code, ends as poison.
        body.replace(phi, body[phi].operand(0));
    }
}

/// Replaces `first`, which is no phi or pad, and the rest of its block by `unreachable`.
pub fn change_to_unreachable(body: &mut Body, first: Inst) {
    let block = body.block_of(first);
    for successor in body.successors(block).to_vec().into_iter().rev() {
        body.remove_phi_edge(successor, block);
    }
    while body.contains(first) {
        let last = body.insts_backwards(block).next().expect("an instruction");
        body.erase(last);
    }
    body.build_at(Position::End(block), first).unreachable();
}

/// Has a `catchswitch` or `cleanupret` unwind to `pad` or else to the caller, or an `invoke` to `pad`. Phis are left alone.
#[inline(never)]
pub fn set_unwind_target(body: &mut Body, end: Inst, pad: Option<Block>) {
    let data = &body[end];
    if let (Op::Invoke, Some(pad)) = (data.op, pad) {
        return body.set_block(end, 1, pad);
    }
    let kept = if data.op == Op::CleanupRet {
        0
    } else {
        data.blocks().len() - usize::from(data.flags.contains(Flags::UNWINDS_TO_BLOCK))
    };
    let blocks: Vec<Block> = data.blocks()[..kept].iter().copied().chain(pad).collect();
    let mut data = data.clone().with_blocks(&blocks);
    data.flags.set(Flags::UNWINDS_TO_BLOCK, pad.is_some() && data.op == Op::CatchSwitch);
    body.rewrite(end, data);
}

/// Turns an `invoke` into a call, which keeps its id, and a jump.
pub fn invoke_to_call(body: &mut Body, invoke: Inst) {
    let block = body.block_of(invoke);
    let normal = body[invoke].blocks()[0];
    let unwind = body[invoke].blocks()[1];
    body.remove_phi_edge(unwind, block);
    let mut call = body[invoke].clone().with_blocks(&[]);
    call.op = Op::Call;
    call.metadata.remove(Symbol::PROF);
    body.rewrite(invoke, call);
    body.build_at(Position::End(block), invoke).jump(normal);
}
