//! Arithmetic on floats.

use passlens_ir::Flags;

use super::{Combine, replacement};
use crate::dag::Op::*;
use crate::dag::{Action, Builder, Legality, Node, NodeId, Val, Values};

pub(super) const RULES: &[Combine] = &[Combine::new(
    "fuse-multiply-add",
    "a * b + c = fma(a, b, c), if both operations allow contraction",
    &[FAdd, FSub],
    fuse,
)];

fn fuse(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let ty = Some(node.ty()).filter(|_| node.flags.contains(Flags::CONTRACT) && b.legality == Legality::Nothing)?;
    let register = b.register_parts(ty).0;
    if register.scalar() != ty.scalar() || b.env.lowering.action(Fma, register, register) != Action::Legal {
        return None;
    }
    let product =
        |value: Val| b.node_if(value, FMul).filter(|it| it.flags.contains(Flags::CONTRACT) && b.has_one_use(value));
    let (at, product) = (0..2).find_map(|at| Some((at, product(node.operands[at])?)))?;
    let signed = |value, position: usize| if node.op == FSub && position == 1 { b.unary(FNeg, value) } else { value };
    let operands = [signed(product.operands[0], at), product.operands[1], signed(node.operands[1 - at], 1 - at)];
    replacement(b.make(Node::new(Fma, &[ty], &operands).with_flags(node.flags & product.flags))[0])
}
