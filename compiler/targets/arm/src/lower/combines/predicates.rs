//! Rules that let a mask predicate an instruction. An accumulator then keeps its lanes past the end of a loop's
//! elements, just as it does under `letp`.

use passlens_codegen::dag::{Builder, Node, NodeId, Op, Val, Values, Vt, replacement};
use passlens_ir::{Flags, IntPredicate};

use super::container;
use crate::instructions::Mve;
use crate::lower::{is_mask, machine_inputs};

/// Whether `value`, as the second operand of `node`, leaves the first as it is.
fn is_identity(b: &Builder, node: &Node, value: Val) -> bool {
    let Some(bits) = b.splat_value(value).and_then(|lane| b.constant_bits(lane)) else { return false };
    let ones = u32::MAX >> (32 - value.ty.bits());
    let (word, ignores_zeros) = (bits.low_u64() as u32 & ones, node.flags.contains(Flags::NSZ));
    match node.op {
        Op::Mul => word == 1,
        Op::And | Op::UMin => word == ones,
        Op::FMul => word == 1f32.to_bits(),
        Op::FAdd => word == (-0f32).to_bits() || word == 0 && ignores_zeros,
        _ => word == 0,
    }
}

pub fn predicate_operation(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let (ty, x, y) = (node.ty(), node.operands[0], node.operands[1]);
    container(b, ty).filter(|register| {
        b.is_legal_type(ty) && !is_mask(ty) || ty.is_int() && (8..register.bits()).contains(&ty.bits())
    })?;
    let split = |(kept, masked): (Val, Val)| match (b.op(masked), &b.node(masked).operands[..]) {
        (Op::Select, &[mask, value, other]) if mask.ty.is_vector() && b.has_one_use(masked) => {
            is_identity(b, node, other).then_some((kept, mask, value))
        }
        (Op::MaskedLoad, &[_, _, mask, other]) if b.op(kept) == Op::CopyFromReg && !b.is_undef(other) => {
            let is_due = machine_inputs(b, mask, Mve::Vctp).is_some() && b.has_one_use(masked);
            (is_due && is_identity(b, node, other)).then(|| (kept, mask, without_passthrough(b, masked)))
        }
        _ => None,
    };
    let (kept, mask, value) = split((x, y)).or_else(|| node.op.is_commutative().then(|| split((y, x))).flatten())?;
    replacement(b.select(mask, b.make(node.like(&[ty], &[kept, value]))[0], kept))
}

fn without_passthrough(b: &Builder, load: Val) -> Val {
    let node = b.node(load);
    let results = b.make(node.like(&node.types, &[&node.operands[..3], &[b.undef(load.ty)]].concat()));
    b.also_replace(load, &results);
    results[0]
}

pub fn join_selects(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let &[outer, value, other] = node.operands.as_slice() else { return None };
    container(b, outer.ty).filter(|_| b.has_one_use(value) && !is_mask(value.ty))?;
    let &[inner, x, y] = b.node_if(value, Op::Select)?.operands.as_slice() else { return None };
    let (inner, changed) = match () {
        _ if inner.ty != outer.ty => return None,
        _ if y == other => (inner, x),
        _ => (x == other).then(|| (b.not(inner), y))?,
    };
    replacement(b.select(b.and(outer, inner), changed, other))
}

pub fn factor_masks(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    container(b, node.ty()).filter(|_| is_mask(node.ty()))?;
    replacement(match (node.op, node.operands.as_slice()) {
        (Op::Select, &[condition, x, y]) if condition.ty == x.ty && b.is_zero(y) => b.and(condition, x),
        (Op::Select, &[condition, x, y]) if condition.ty == x.ty && b.is_all_ones(x) => b.or(condition, y),
        (Op::Or, &[x, y]) => {
            let ((p, q), (r, s)) = (b.as_binary(x, Op::And)?, b.as_binary(y, Op::And)?);
            let orders = [(p, q, r, s), (p, q, s, r), (q, p, r, s), (q, p, s, r)];
            let (shared, x, _, y) = orders.into_iter().find(|(shared, _, twin, _)| shared == twin)?;
            b.and(shared, b.or(x, y))
        }
        _ => return None,
    })
}

pub fn test_lanes(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let (mask, predicate, is_against_all) = match (node.op, node.operands.as_slice()) {
        (Op::Reduce, &[mask]) if node.reduction() == Op::Or => (mask, IntPredicate::Ne, false),
        (Op::Reduce, &[mask]) if node.reduction() == Op::And => (mask, IntPredicate::Eq, true),
        (Op::ICmp, &[bits, other]) if !bits.ty.is_vector() && (b.is_zero(other) || b.is_all_ones(other)) => {
            (b.as_unary(bits, Op::BitCast)?, node.int_predicate(), !b.is_zero(other))
        }
        _ => return None,
    };
    container(b, mask.ty).filter(|_| is_mask(mask.ty) && matches!(predicate, IntPredicate::Eq | IntPredicate::Ne))?;
    let bits = b.machine(Mve::VmrsPredicate, Vt::I32, &[mask]);
    replacement(b.compare(predicate, bits, if is_against_all { 0xffff } else { 0 }))
}
