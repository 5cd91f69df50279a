//! Reading and writing `!prof` branch weights.

use passlens_ir::{Body, Context, Inst, MdNodeData, Metadata, Op, Symbol, Type};

/// One weight for each successor of a terminator, or each arm of a select.
pub fn branch_weights(body: &Body, inst: Inst) -> Option<Vec<u64>> {
    let ctx = &*body.ctx;
    let data = &body[inst];
    let node = ctx.node(data.metadata.get(Symbol::PROF)?);
    let weights: Vec<u64> = node.items().filter_map(|item| item.as_int(ctx)?.to_u64()).collect();
    let count = if data.op == Op::Select { 2 } else { data.blocks().len() };
    (node.item(0)?.as_text(ctx)? == b"branch_weights" && weights.len() == count).then_some(weights)
}

/// Scales the weights to fit 32 bits. `None` removes them.
pub fn set_branch_weights(body: &mut Body, inst: Inst, weights: Option<&[u64]>) {
    match weights.filter(|weights| weights.len() > 1 && weights.iter().any(|&weight| weight != 0)) {
        Some(weights) => {
            let node = body.ctx.new_node(weights_node(&body.ctx, weights));
            body.inst_mut(inst).metadata.set(Symbol::PROF, node);
        }
        None if body[inst].metadata.has(Symbol::PROF) => body.inst_mut(inst).metadata.remove(Symbol::PROF),
        None => {}
    }
}

fn weights_node(ctx: &Context, weights: &[u64]) -> MdNodeData {
    let largest = weights.iter().copied().max().unwrap_or(0);
    let excess = 32u32.saturating_sub(largest.leading_zeros());
    let numbers = weights.iter().map(|weight| Metadata::Const(ctx.int(Type::I32, (weight >> excess) as i64)));
    MdNodeData::tuple([Metadata::String(ctx.symbol("branch_weights"))].into_iter().chain(numbers))
}

/// Removes a case of a switch with its weight and its entry in the target's phis. The last case takes its place.
pub fn remove_case(body: &mut Body, switch: Inst, index: usize) {
    let mut weights = branch_weights(body, switch);
    if let Some(weights) = &mut weights {
        weights.swap_remove(index);
    }
    body.remove_phi_edge(body[switch].blocks()[index], body.block_of(switch));
    body.remove_pair(switch, index);
    set_branch_weights(body, switch, weights.as_deref());
}
