//! Gathers and scatters whose addresses are a base and a vector of offsets.

use passlens_codegen::dag::{Builder, Node, NodeId, Op, Val, Values, Vt};
use smallvec::smallvec;

use super::container;
use crate::instructions::{Lanes, Mve};

/// The scalar part of the addresses, and the rest.
fn split(b: &Builder, addresses: Val) -> Option<(Val, Val)> {
    let (x, y) = b.as_sum(addresses)?;
    let (base, rest) = [(x, y), (y, x)].into_iter().find_map(|(splat, rest)| Some((b.splat_value(splat)?, rest)))?;
    let base = b.resize(Op::AnyExt, base, Vt::I32);
    // A member of a structure adds its offset to all.
    let inner = if b.is_constant(base) { split(b, rest) } else { None };
    Some(inner.map_or((base, rest), |(inner, rest)| (b.add(inner, base), rest)))
}

pub fn from_base(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let (is_load, memory) = (node.op == Op::Gather, *node.memory());
    let (mask, value) =
        if is_load { (node.operands[2], node.operands[3]) } else { (node.operands[3], node.operands[1]) };
    let (register, bytes) = (container(b, value.ty)?, memory.ty.scalar().bytes());
    let is_supported = matches!(memory.ty.bits(), 8 | 16 | 32)
        && memory.ty == value.ty
        && memory.ty.bits() <= register.bits()
        && (value.ty.is_int() || b.is_legal_type(value.ty))
        && memory.align().bytes() >= bytes;
    if !is_supported {
        return None;
    }
    // Words have a form that takes whole addresses.
    let whole = || (bytes < 4).then(|| (b.int(Vt::I32, 0), node.address()));
    let (base, offsets) = split(b, node.address()).or_else(whole)?;
    let (offsets, scale) = b.as_shift(offsets, Op::Shl).filter(|&(_, by)| by == bytes.ilog2()).unwrap_or((offsets, 0));
    if !b.fits(offsets, register.bits(), false) {
        return None;
    }
    let (offsets, op) = (b.cast(Op::Trunc, offsets, register), Mve::gather(bytes, is_load));
    let held = if value.ty.is_int() { register } else { value.ty };
    let mut operands = vec![node.operands[0]];
    operands.extend((!is_load).then(|| if held == value.ty { value } else { b.cast(Op::AnyExt, value, held) }));
    let lanes = if is_load { Lanes::Unsigned } else { Lanes::Bits };
    operands.extend([base, offsets, b.immediate(scale.into()), b.immediate(lanes.of(register.bits()))]);
    operands.extend(Some(mask).filter(|&mask| !b.is_all_ones(mask)));
    if !is_load {
        return Some(b.machine_access(op.into(), &[], &operands, memory));
    }
    let results = b.machine_access(op.into(), &[held], &operands, memory);
    let loaded = if held == value.ty { results[0] } else { b.cast(Op::Trunc, results[0], value.ty) };
    let is_complete = b.is_undef(value) || b.is_zero(value);
    Some(smallvec![if is_complete { loaded } else { b.select(mask, loaded, value) }, results[1]])
}
