//! Vectors of booleans. They live in `p0`, which has a bit for each byte of a vector: so a lane is 1, 2 or 4 equal bits.

use passlens_codegen::dag::{Action, Builder, Node, Op, Val, Vt};
use passlens_ir::IntPredicate;

use super::{machine_inputs, resizing};
use crate::instructions::{Lanes, Mve};

pub fn action(op: Op) -> Action {
    use Op::*;
    match op {
        And | Or | Xor => Action::Legal,
        Add | Sub | Mul | Select | Trunc | ZExt | SExt | AnyExt | BuildVector | ExtractElement | ActiveLaneMask
        | Shuffle => Action::Custom,
        _ => Action::Expand,
    }
}

fn bits(b: &Builder, mask: Val) -> Val {
    machine_inputs(b, mask, Mve::Vmsr).map_or_else(|| b.machine(Mve::VmrsPredicate, Vt::I32, &[mask]), |bits| bits[0])
}

/// Every lane on if the scalar `condition` is 1, and off if it is 0.
pub fn uniform(b: &Builder, ty: Vt, condition: Val) -> Val {
    b.machine(Mve::Vmsr, ty, &[b.neg(condition)])
}

/// The first `count` lanes.
pub fn first_lanes(b: &Builder, ty: Vt, count: Val) -> Val {
    match b.is_legal_type(ty) {
        true => b.machine(Mve::Vctp, ty, &[count, b.immediate(Lanes::Bits.of(128 / ty.lanes()))]),
        false => b.value(Op::ActiveLaneMask, ty, &[b.int(Vt::I32, 0), count]),
    }
}

/// By way of vectors with all ones in the lanes that are on.
fn shuffle(b: &Builder, node: &Node, x: Val, y: Val) -> Option<Val> {
    let ty = node.ty();
    let filled = |mask: Val| b.cast(Op::SExt, mask, mask.ty.with_bits(128 / mask.ty.lanes()));
    let lanes = match node.extracted_part() {
        _ if ty == x.ty => b.shuffle(filled(x), filled(y), node.mask()),
        Some(start) if let Some(count) = machine_inputs(b, x, Mve::Vctp) => {
            return Some(first_lanes(b, ty, b.with(Op::USubSat, count[0], start.into())));
        }
        Some(start) => resizing::spread(b, Op::ZExt, filled(x), start, ty.with_bits(128 / ty.lanes())),
        None => resizing::pack(b, node.is_concatenation().then(|| b.concat(filled(x), filled(y)))?),
    };
    Some(b.compare(IntPredicate::Ne, lanes, 0))
}

pub fn lower(b: &Builder, node: &Node) -> Option<Val> {
    let ty = node.ty();
    let first = node.operands[0];
    Some(match (node.op, node.operands.as_slice()) {
        (Op::Add | Op::Sub, &[x, y]) => b.xor(x, y),
        (Op::Mul, &[x, y]) => b.and(x, y),
        (Op::Select, &[condition, x, y]) if !condition.ty.is_vector() => {
            b.machine(Mve::Vmsr, ty, &[b.select(condition, bits(b, x), bits(b, y))])
        }
        (Op::Select, &[condition, x, y]) if b.is_zero(y) => b.and(condition, x),
        (Op::Select, &[condition, x, y]) => b.or(b.and(condition, x), b.and(b.not(condition), y)),
        (Op::ActiveLaneMask, &[base, count]) if b.is_zero(base) => first_lanes(b, ty, count),
        (Op::ActiveLaneMask, &[base, count]) => first_lanes(b, ty, b.binary(Op::USubSat, count, base)),
        (Op::BuildVector, lanes) if lanes.iter().all(|&lane| lane == first) => {
            uniform(b, ty, b.with(Op::And, first, 1))
        }
        (Op::BuildVector, lanes) => {
            let width = 16 / ty.lanes();
            let place = |(index, &lane): (u32, &Val)| b.shift(Op::Shl, b.with(Op::And, lane, 1), index * width);
            let lowest = (0..).zip(lanes).map(place).reduce(|all, lane| b.join(all, lane))?;
            b.machine(Mve::Vmsr, ty, &[b.with(Op::Mul, lowest, (1 << width) - 1)])
        }
        (Op::ExtractElement, &[mask, index]) => {
            b.binary(Op::LShr, bits(b, mask), b.shift(Op::Shl, index, (16 / mask.ty.lanes()).ilog2()))
        }
        (Op::Shuffle, &[x, y]) => shuffle(b, node, x, y)?,
        _ if ty.lanes() != first.ty.lanes() => return None,
        (Op::Trunc, _) => b.compare(IntPredicate::Ne, b.with(Op::And, first, 1), 0),
        (op, _) => b.machine(Mve::Vpsel, ty, &[b.int(ty, if op == Op::ZExt { 1 } else { -1 }), b.int(ty, 0), first]),
    })
}
