//! Changing the width of lanes where that changes the number of registers. Only loads and stores can do it.

use passlens_codegen::dag::{Builder, Dag, Memory, Node, Op, Val, Vt};

/// Whether it is an integer vector of two or four whole registers.
pub fn is_several_registers(ty: Vt) -> bool {
    ty.is_int() && matches!((ty.bits(), ty.lanes()), (16, 16) | (32, 8 | 16))
}

/// The value and the new chain.
pub fn load_extending(b: &Builder, ty: Vt, chain: Val, address: Val, memory: Memory) -> (Val, Val) {
    if b.is_legal_type(ty) {
        return b.load(ty, chain, address, memory);
    }
    let half = memory.ty.vector(ty.lanes() / 2);
    let [low, high] = [0, half.bytes()]
        .map(|at| load_extending(b, ty.vector(half.lanes()), chain, b.offset(address, at), memory.piece(half, at)));
    (b.concat(low.0, high.0), b.token_factor(&[low.1, high.1]))
}

pub fn store_truncating(b: &Builder, chain: Val, value: Val, address: Val, memory: Memory) -> Val {
    if b.is_legal_type(value.ty) {
        return b.store(chain, value, address, memory);
    }
    let half = memory.ty.vector(value.ty.lanes() / 2);
    b.token_factor(&[(0, 0), (half.lanes(), half.bytes())].map(|(lane, at)| {
        let part = b.subvector(value, lane, half.lanes());
        store_truncating(b, chain, part, b.offset(address, at), memory.piece(half, at))
    }))
}

/// The lanes of a register from `start` on, as many as `ty` has, extended.
pub fn spread(b: &Builder, extension: Op, value: Val, start: u32, ty: Vt) -> Val {
    let (slot, memory) = b.temporary(value.ty);
    let (stored, at) = (b.store(Dag::ENTRY, value, slot, memory), u64::from(start) * value.ty.scalar().bytes());
    load_extending(
        b,
        ty,
        stored,
        b.offset(slot, at),
        memory.piece(value.ty.vector(ty.lanes()), at).extending(extension),
    )
    .0
}

/// Truncates several registers to one.
pub fn pack(b: &Builder, value: Val) -> Val {
    let ty = value.ty.with_bits(128 / value.ty.lanes());
    let (slot, memory) = b.temporary(ty);
    b.load(ty, store_truncating(b, Dag::ENTRY, value, slot, memory), slot, memory).0
}

pub fn lower(b: &Builder, node: &Node) -> Option<Val> {
    let (ty, &value) = (node.ty(), node.operands.first()?);
    let is_register = |ty: Vt| ty.is_vector() && ty.bits() >= 8 && b.is_legal_type(ty);
    match node.op {
        op if op.is_extension() && is_several_registers(ty) && is_register(value.ty) => {
            Some(spread(b, op, value, 0, ty))
        }
        op if op.is_extension() && is_several_registers(ty) && value.ty.bits() == 1 => {
            Some(spread(b, op, b.cast(op, value, ty.with_bits(128 / ty.lanes())), 0, ty))
        }
        Op::Trunc if is_several_registers(value.ty) && is_register(ty) => Some(pack(b, value)),
        _ => None,
    }
}
