//! Arrays of structures with two or four members, of which a vector holds one member of several structures.

use passlens_codegen::dag::{Builder, Node, NodeId, Op, Val, Values, Vt, replacement};

use super::{container, machine_access};
use crate::instructions::{Lanes, Mve};

/// The member that a shuffle's mask picks out of structures of `count`.
pub fn picked_member(mask: &[i32], count: u32) -> Option<usize> {
    let picks = |member: &i32| (0..).zip(mask).all(|(index, &lane)| lane < 0 || lane == index * count as i32 + member);
    (0..count as i32).find(picks).map(|member| member as usize)
}

/// The vector that a lane of `value` comes from, through a few shuffles, and its lane there.
fn source(b: &Builder, mut value: Val, mut lane: u32, lanes: u32) -> Option<(Val, u32)> {
    for _ in 0..4 {
        let Some(shuffle) = b.node_if(value, Op::Shuffle).filter(|_| value.ty.lanes() > lanes) else { break };
        let (from, count) = (u32::try_from(shuffle.mask()[lane as usize]).ok()?, shuffle.input_type().lanes());
        (value, lane) = (shuffle.operands[(from / count) as usize], from % count);
    }
    Some((value, lane))
}

/// The `count` vectors that `value` interleaves. Where an optimiser has joined some early, they are parted again.
fn members(b: &Builder, value: Val, count: u32) -> Option<Values> {
    let lanes = value.ty.lanes() / count;
    let run = |member: u32| {
        let (vector, start) = source(b, value, member, lanes).filter(|&(vector, _)| vector != value)?;
        let follows = |index| source(b, value, index * count + member, lanes) == Some((vector, start + index));
        let is_cheap = vector.ty.lanes() == lanes || vector.ty.total_bits() > 128 || b.is_constant(vector);
        (is_cheap && start % lanes == 0 && (1..lanes).all(follows)).then_some((vector, start))
    };
    let runs = (0..count).map(run).collect::<Option<Vec<_>>>()?;
    Some(runs.into_iter().map(|(vector, start)| b.subvector(vector, start, lanes)).collect())
}

/// The type of a member and their number, if an access moves two or four registers.
fn shape(b: &Builder, access: &Node, ty: Vt) -> Option<(Vt, u32)> {
    let (count, memory) = (ty.total_bits() / 128, access.memory());
    let is_whole = ty.is_vector() && matches!(ty.total_bits(), 256 | 512) && memory.ty == ty && memory.is_simple();
    let member = is_whole.then(|| ty.vector(ty.lanes().div_ceil(count)))?;
    container(b, member).filter(|_| b.is_legal_type(member) && memory.align().bytes() >= ty.scalar().bytes())?;
    Some((member, count))
}

pub fn load(b: &Builder, id: NodeId, node: &Node) -> Option<Values> {
    let whole = node.operands[0];
    let load = b.node_if(whole, Op::Load)?;
    let (ty, count) = shape(b, load, whole.ty)?;
    let member_of = |user: NodeId| {
        let shuffle =
            Some(b.node(user)).filter(|it| it.op == Op::Shuffle && it.ty() == ty && it.operands[0] == whole)?;
        Some((user, picked_member(shuffle.mask(), count)?))
    };
    let readers = b.users(whole).into_iter().filter(|&user| b.node(user).operands.contains(&whole));
    let picks = readers.map(member_of).collect::<Option<Vec<_>>>()?;
    let operands = [load.operands[0], load.address(), b.immediate(Lanes::Bits.of(ty.bits()))];
    let op = if count == 2 { Mve::Vld2 } else { Mve::Vld4 };
    let results = machine_access(b, op, &vec![ty; count as usize], &operands, *load.memory());
    picks.iter().filter(|pick| pick.0 != id).for_each(|&(user, member)| b.also_replace(user, &[results[member]]));
    b.also_replace(whole, &[b.undef(whole.ty), results[count as usize]]);
    replacement(results[member_of(id)?.1])
}

pub fn store(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let (ty, count) = shape(b, node, node.operands[1].ty)?;
    let members = members(b, node.operands[1], count)?;
    let place = [node.address(), b.immediate(Lanes::Bits.of(ty.bits()))];
    let operands = [&node.operands[..1], &members, &place].concat();
    Some(machine_access(b, if count == 2 { Mve::Vst2 } else { Mve::Vst4 }, &[], &operands, *node.memory()))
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
    let members = counts.filter_map(|count| members(b, b.result(id, 0), count)).next()?;
    let structures = container(b, members[0].ty)?;
    let placed =
        |(index, &member): (u32, &Val)| b.shift(Op::Shl, b.cast(Op::ZExt, member, structures), index * ty.bits());
    replacement(b.bitcast((0..).zip(&members).map(placed).reduce(|all, field| b.join(all, field))?, ty))
}
