//! Tidies what a pass has just built, so that it can build without looking for special cases.

use passlens_ir::{Body, Id, IdSet, Inst, Op};

use crate::PassContext;
use crate::analysis::effects::is_removable;

/// Simplifies the instructions that were made since [`Body::inst_id_bound`] was `bound`, and erases those that
/// nothing older needs.
pub fn settle(body: &mut Body, cx: &PassContext, bound: usize) {
    let is_new = |inst: &Inst| inst.index() >= bound;
    let made: Vec<Inst> = (bound..body.inst_id_bound()).map(Inst::new).collect();
    let mut work: Vec<Inst> = made.iter().rev().copied().collect();
    while let Some(inst) = work.pop() {
        if !body.contains(inst) || body.is_unused(inst) || matches!(body[inst].op, Op::Alloca | Op::Call) {
            continue;
        }
        if let Some(simpler) = cx.query(body).simplify_inst(inst) {
            work.extend(body.users(inst).filter(is_new));
            body.replace(inst, simpler);
        }
    }
    let standing: Vec<Inst> = made.into_iter().filter(|&inst| body.contains(inst)).collect();
    let is_needed = |&inst: &Inst| !is_removable(cx.module, &body[inst]) || !body.users(inst).all(|user| is_new(&user));
    work.extend(standing.iter().copied().filter(is_needed));
    let mut needed = IdSet::default();
    while let Some(inst) = work.pop() {
        if needed.insert(inst) {
            work.extend(body[inst].operands().iter().filter_map(|operand| operand.as_inst()).filter(is_new));
        }
    }
    standing.into_iter().filter(|&inst| !needed.contains(inst)).for_each(|inst| body.erase(inst));
}
