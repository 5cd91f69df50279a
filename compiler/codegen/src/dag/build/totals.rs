//! Finds the vector additions whose lanes are only ever added up, so that it does not matter which lane gets a term.

use passlens_ir::{Body, IdSet, Inst, Intrinsic, Op};

/// `reductions` are the calls of `llvm.vector.reduce.add`.
#[inline(never)]
pub(super) fn only_added_up(body: &Body, reductions: &[Inst]) -> IdSet<Inst> {
    let operands = |inst: Inst| body[inst].operands().iter().filter_map(|operand| operand.as_inst());
    let mut members = IdSet::default();
    let mut found = Vec::new();
    let mut work: Vec<_> = reductions.iter().flat_map(|&call| operands(call)).collect();
    while let Some(inst) = work.pop() {
        if matches!(body[inst].op, Op::Add | Op::Phi) && members.insert(inst) {
            found.push(inst);
            work.extend(operands(inst));
        }
    }
    let reads_lanes = |user: Inst| !members.contains(user) && body[user].intrinsic() != Some(Intrinsic::ReduceAdd);
    work.extend(found.into_iter().filter(|&inst| body.users(inst).any(reads_lanes)));
    while let Some(inst) = work.pop() {
        if members.remove(inst) {
            work.extend(operands(inst));
        }
    }
    members
}
