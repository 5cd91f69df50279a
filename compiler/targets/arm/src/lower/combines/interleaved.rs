//! Arrays of structures with two or four members, of which a vector holds one member of several structures.

use passlens_codegen::dag::{Builder, Node, NodeId, Op, Val, Values, Vt, picked_member, replacement};

use super::container;
use crate::instructions::{Lanes, Mve};

/// The type of a member and their number, if an access moves two or four registers.
fn shape(b: &Builder, access: &Node, ty: Vt) -> Option<(Vt, u32)> {
    let (count, memory) = (ty.total_bits() / 128, access.memory());
    let is_whole = ty.is_vector() && matches!(ty.total_bits(), 256 | 512) && memory.ty == ty && memory.is_simple();
    let member = is_whole.then(|| ty.vector(ty.lanes().div_ceil(count)))?;
    container(b, member).filter(|_| b.is_legal_type(member) && memory.align().bytes() >= ty.scalar().bytes())?;
    Some((member, count))
}

pub fn load(b: &Builder, id: NodeId, node: &Node) -> Option<Values> {
    b.load_by_members(id, node, &|load, ty, count| {
        shape(b, load, load.ty()).filter(|&shape| shape == (ty, count))?;
        let operands = [load.operands[0], load.address(), b.immediate(Lanes::Bits.of(ty.bits()))];
        let op = if count == 2 { Mve::Vld2 } else { Mve::Vld4 };
        Some(b.machine_access(op.into(), &vec![ty; count as usize], &operands, *load.memory()))
    })
}

pub fn store(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let (ty, count) = shape(b, node, node.operands[1].ty)?;
    let members = b.interleaved_members(node.operands[1], count)?;
    let place = [node.address(), b.immediate(Lanes::Bits.of(ty.bits()))];
    let operands = [&node.operands[..1], &members, &place].concat();
    let op = if count == 2 { Mve::Vst2 } else { Mve::Vst4 };
    Some(b.machine_access(op.into(), &[], &operands, *node.memory()))
}

pub fn as_fields(b: &Builder, id: NodeId, node: &Node) -> Option<Values> {
    let (ty, input) = (node.ty(), node.input_type());
    let is_register = |ty: Vt| ty.is_int() && matches!(ty.bits(), 8 | 16) && ty.total_bits() == 128;
    if let Some(structures) = container(b, ty).filter(|_| is_register(input) && ty.lanes() < input.lanes()) {
        let member = picked_member(node.mask(), input.lanes() / ty.lanes())? as u32;
        let field = b.shift(Op::LShr, b.bitcast(node.operands[0], structures), member * ty.bits());
        return replacement(b.cast(Op::Trunc, field, ty));
    }
    container(b, ty).filter(|_| is_register(ty) && input.lanes() <= ty.lanes())?;
    let counts = [2, 4].into_iter().filter(|count| count * ty.bits() <= 32);
    let members = counts.filter_map(|count| b.interleaved_members(b.result(id, 0), count)).next()?;
    let structures = container(b, members[0].ty)?;
    let placed =
        |(index, &member): (u32, &Val)| b.shift(Op::Shl, b.cast(Op::ZExt, member, structures), index * ty.bits());
    replacement(b.bitcast((0..).zip(&members).map(placed).reduce(|all, field| b.join(all, field))?, ty))
}
