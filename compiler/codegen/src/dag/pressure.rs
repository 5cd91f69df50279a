//! Another order for a block that would run out of vector registers. A vectoriser writes each step for all copies of a
//! loop's body before the next step, so all their values are live at once. Finishing one result at a time needs fewer.

use passlens_ir::HashMap;

use super::{Dag, NodeId, Op, Val};

/// `starts` are the nodes that gave `order`.
#[inline(never)]
pub(super) fn relieve(dag: &Dag, starts: &[NodeId], registers: u32, order: &mut Vec<NodeId>) {
    let mut best = most_live(dag, order);
    if best < registers || order.iter().any(|&id| matches!(dag.op(id), Op::Call | Op::InlineAsm)) {
        return;
    }
    let effects = || starts.iter().copied().filter(|&id| dag.has_effects(id));
    let inputs = |id: NodeId| dag.node(id).inputs().iter().filter(|input| input.ty.is_vector()).map(|input| input.node);
    let one_by_one: Vec<_> = effects().flat_map(|id| inputs(id).chain([id])).collect();
    // This suits stores that have to wait for all of the loads.
    let values_first: Vec<_> = effects().flat_map(inputs).chain(effects()).collect();
    let mut other = Vec::new();
    for starts in [one_by_one, values_first] {
        dag.put_in_order(&mut starts.into_iter(), &mut other);
        let live = most_live(dag, &other);
        if live < best {
            best = live;
            std::mem::swap(order, &mut other);
        }
    }
}

/// Constants and the values of other blocks are taken to be live throughout, as they are in a loop.
fn most_live(dag: &Dag, order: &[NodeId]) -> u32 {
    let is_fixed = |value: Val| dag.op(value).is_leaf() || dag.is_constant(value);
    let mut uses_left: HashMap<Val, u32> = HashMap::default();
    let (mut fixed, mut live, mut most) = (0, 0, 0);
    for &id in order {
        let node = dag.node(id);
        for operand in &node.operands {
            if let Some(left) = uses_left.get_mut(operand) {
                *left -= 1;
                live -= u32::from(*left == 0);
            }
        }
        for result in dag.results(id).into_iter().filter(|result| result.ty.is_vector() && !dag.is_undef(*result)) {
            if is_fixed(result) {
                fixed += 1;
            } else if dag.use_count(result) > 0 {
                uses_left.insert(result, dag.use_count(result));
                live += 1;
            }
        }
        most = most.max(live);
    }
    fixed + most
}
