//! Loads and stores of two or four vectors that lie in consecutive registers.

use passlens_codegen::dag::{Node, NodeId, Selector};
use passlens_codegen::emit;
use passlens_codegen::mir::{Generic, RegOperand, SubReg};

use crate::instructions::Mve;
use crate::registers::{QUAD_PAIRS, QUAD_QUADS};

pub(super) fn select(s: &Selector, id: NodeId, node: &Node) -> Option<()> {
    let op = Mve::of(node.opcode())?;
    let class = match op {
        Mve::Vld2 | Mve::Vst2 => &QUAD_PAIRS,
        Mve::Vld4 | Mve::Vst4 => &QUAD_QUADS,
        _ => return None,
    };
    let &[ref stored @ .., base, lanes] = node.inputs() else { return None };
    let group = s.temporary(class);
    if !stored.is_empty() {
        let joined = s.inst(Generic::RegSequence.into(), &mut [group.into()]);
        s.push((0i64..).step_by(4).zip(stored).fold(joined, |inst, (at, &member)| inst.with(s.reg(member)).with(at)));
    }
    emit!(s, op, group, base, lanes);
    for (at, member) in (0..).step_by(4).zip(s.results(id)).filter(|(_, member)| member.ty.is_vector()) {
        s.copy_result(member, RegOperand::part(group, SubReg::new(at, 4)));
    }
    Some(())
}
