//! The order in which a block's instructions run: that of the source, except where waiting saves a register.

use passlens_ir::IdSet;

use super::graph::Graph;
use super::{Dag, FunctionDag, NodeId, Op};
use crate::mir::Inst;
use crate::pipeline::{Context, Outcome};

/// The nodes, each after its operands. Selection relies on this order when it folds a load or reuses the flags.
///
/// `p + 1` waits for its first user, or for the end of the block if only other blocks use it. By then the old `p` is
/// usually dead, and the two can share a register. A predicate waits too, since there may be only one register for it.
pub(super) fn put_in_order(dag: &Dag, graph: &Graph, vector_registers: Option<u32>, order: &mut Vec<NodeId>) {
    let is_step = |id: NodeId| {
        dag.op(id) == Op::Add && dag.is_constant(dag.operand(id, 1)) && dag.op(dag.operand(id, 0)) == Op::CopyFromReg
    };
    let may_unwind =
        graph.nodes().map(|id| dag.node(id)).any(|node| node.op == Op::Call && node.call().landing_pad.is_some());
    // The step that the branch tests comes last of all, so that the flags which it sets can serve.
    let branch = graph.nodes().next_back().filter(|&id| dag.op(id) == Op::BrCond);
    let test = branch.map(|id| dag.operand(id, 1)).filter(|&test| dag.op(test) == Op::ICmp && dag.has_one_use(test));
    let tested = test.filter(|&test| is_step(dag.operand(test, 0).node) && dag.is_zero(dag.operand(test, 1)));
    let mut starts = Vec::with_capacity(graph.nodes().len());
    let mut leaving = Vec::new();
    for id in graph.nodes() {
        let node = dag.node(id);
        if node.op == Op::CopyToReg && !may_unwind && is_step(node.operands[0].node) {
            leaving.push(id);
            continue;
        }
        if node.is_terminator() {
            let is_tested = |&copy: &NodeId| tested.is_some_and(|test| dag.operand(test, 0) == dag.operand(copy, 0));
            if let Some(position) = leaving.iter().position(is_tested) {
                leaving[position..].rotate_left(1);
            }
            starts.append(&mut leaving);
        }
        let is_predicate = node.ty().is_vector() && node.ty().bits() == 1 && !node.has_chain_result();
        if !is_step(id) && !is_predicate && tested.is_none_or(|test| test.node != id) {
            starts.push(id);
        }
    }
    starts.append(&mut leaving);
    dag.put_in_order(&mut starts.iter().copied(), order);
    let is_vector = |&&id: &&NodeId| dag.node(id).ty().is_vector();
    if let Some(registers) = vector_registers.filter(|&count| order.len() > count as usize)
        && order.iter().filter(is_vector).count() > registers as usize
    {
        super::pressure::relieve(dag, &starts, registers, order);
    }
}

/// Lays the selected instructions out in that order, and copies the parameters out of their registers.
pub(super) fn run(function: &mut FunctionDag, _: &mut Context) -> Outcome {
    let func = function.state.func.get_mut();
    for (graph, mut selected) in function.graphs.iter().zip(std::mem::take(&mut function.selection.blocks)) {
        match &mut func[graph.block].insts {
            insts if insts.is_empty() => *insts = selected.insts,
            phis => phis.append(&mut selected.insts),
        }
    }
    let mut used = IdSet::default();
    func.insts().for_each(|inst| inst.used_vregs().for_each(|vreg| _ = used.insert(vreg)));
    let live_ins = function.state.live_ins.get_mut().iter().filter(|&&(_, vreg)| used.contains(vreg));
    let entry = func.entry();
    let origin = func.origin;
    func[entry].insts.splice(..0, live_ins.map(|&(reg, vreg)| Inst::copy(vreg, reg, origin)));
    function.is_scheduled = true;
    Ok(true)
}
