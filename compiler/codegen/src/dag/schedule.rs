//! The order in which a block's instructions run: that of the source, except where waiting saves a register.

use passlens_ir::{IdSet, Order};

use super::{Dag, FunctionDag, NodeId, Op};
use crate::mir::Inst;
use crate::pipeline::{Context, Outcome};

/// The nodes, each after its operands. Selection relies on this order when it folds a load or reuses the flags.
///
/// `p + 1` waits for its first user, or for the end of the block if only other blocks use it. By then the old `p` is
/// usually dead, and the two can share a register.
pub(super) fn order(dag: &Dag) -> Vec<NodeId> {
    let mut starts = dag.in_source_order();
    let may_unwind = starts.iter().any(|&id| dag.op(id) == Op::Call && dag.node(id).call().landing_pad.is_some());
    let is_step = |id: NodeId| {
        dag.op(id) == Op::Add && dag.is_constant(dag.operand(id, 1)) && dag.op(dag.operand(id, 0)) == Op::CopyFromReg
    };
    let leaves_block = |id: NodeId| match dag.op(id) {
        Op::CopyToReg => !may_unwind && is_step(dag.operand(id, 0).node),
        _ => false,
    };
    starts.retain(|&id| !is_step(id));
    starts.order_by_key(|&id| (dag.node(id).is_terminator(), leaves_block(id)));
    dag.after_operands(starts)
}

/// Lays the selected runs out in that order, and copies the parameters out of their registers.
pub(super) fn run(function: &mut FunctionDag, _: &mut Context) -> Outcome {
    let func = function.state.func.get_mut();
    for block in std::mem::take(&mut function.blocks) {
        func[block.block].insts.extend(block.selected.into_iter().flatten().flat_map(|run| run.insts));
    }
    let used: IdSet<_> = func.insts().flat_map(Inst::used_vregs).collect();
    let live_ins = function.state.live_ins.get_mut().iter().filter(|&&(_, vreg)| used.contains(vreg));
    let (entry, origin) = (func.entry(), func.origin);
    func[entry].insts.splice(..0, live_ins.map(|&(reg, vreg)| Inst::copy(vreg, reg, origin)));
    function.is_scheduled = true;
    Ok(true)
}
