//! Finds the additions and subtractions that take a carry in, for `adc` and `sbc`.
//!
//! Such a sum becomes one of several limbs: the lowest only brings the carry into the flags, and the highest takes it out.

use passlens_codegen::dag::{Builder, Combine, Data, Node, NodeId, Op, Val, Values, Vt, replacement};

pub const CARRY_THROUGH: Combine = Combine::new(
    "carry-through",
    "a + b and then + carry, with both overflows joined = one addition with a carry, and likewise for subtraction",
    &[Op::Or, Op::Xor],
    carry_through,
);
pub const LAST_CARRY: Combine =
    Combine::new("last-carry", "a + b + the carry of another sum = an addition with a carry", &[Op::Add], last_carry);

/// The limbs of `x op y op carry`, of which the second is the result.
fn with_carry(b: &Builder, op: Op, [x, y, carry]: [Val; 3], limbs: usize) -> Values {
    let zero = b.int(x.ty, 0);
    let lowest = if op == Op::AddParts { [carry, b.int(x.ty, -1)] } else { [zero, carry] };
    let operands = [&[lowest[0], x, zero][..limbs], &[lowest[1], y, zero][..limbs]].concat();
    b.make(Node::new(op, &[x.ty; 3][..limbs], &operands))
}

/// The terms of two steps, with one that `is_carry` last.
fn terms(b: &Builder, first: Val, second: &Node, is_carry: &dyn Fn(Val) -> bool) -> Option<[Val; 3]> {
    let adds = second.op.is_commutative();
    let side = second.operands.iter().position(|&operand| operand == first).filter(|&side| adds || side == 0)?;
    let (x, y, z) = (b.operand(first, 0), b.operand(first, 1), second.operands[1 - side]);
    let orders = [[x, y, z], [x, z, y], [y, z, x]];
    orders[..2 + usize::from(adds)].iter().copied().find(|order| b.has_one_use(first) && is_carry(order[2]))
}

fn carry_through(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let (p, q) = (node.operands[0], node.operands[1]);
    let op = Some(b.op(p)).filter(|&op| matches!(op, Op::UAddO | Op::USubO) && op == b.op(q))?;
    let ty = Some(b.node(p).ty()).filter(|ty| matches!(*ty, Vt::I32 | Vt::I64))?;
    if [p, q].iter().any(|&flag| flag.index != 1 || !b.has_one_use(flag)) {
        return None;
    }
    let (terms, second) = [(p, q), (q, p)].into_iter().find_map(|(first, second)| {
        Some((terms(b, b.result(first, 0), b.node(second), &|term| b.is_boolean(term))?, second))
    })?;
    let limbs = with_carry(b, if op == Op::UAddO { Op::AddParts } else { Op::SubParts }, terms, 3);
    b.also_replace(second, &[limbs[1], b.undef(second.ty)]);
    let carry = if op == Op::UAddO { limbs[2] } else { b.neg(limbs[2]) };
    replacement(b.resize_boolean(b.value_with(Op::AssertZext, ty, &[carry], Data::Bits(1)), node.ty()))
}

fn last_carry(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let is_carry = |term| b.as_unary(term, Op::AssertZext).is_some_and(|limb| b.op(limb) == Op::AddParts);
    let mut sums = node.operands.iter().filter(|&&operand| b.op(operand) == Op::Add);
    let terms = sums.find_map(|&sum| terms(b, sum, node, &|term| is_carry(term) && b.is_boolean(term)))?;
    replacement(with_carry(b, Op::AddParts, terms, 2)[1])
}
