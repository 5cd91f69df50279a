//! What rows cannot say: accesses of single lanes, and which register a bitwise select overwrites.

use passlens_codegen::dag::{Node, NodeId, Op, Selector, Val};
use passlens_codegen::emit;

use super::vocabulary::{element, only_first_lane};
use crate::AArch64;
use crate::instructions::{Arrangement, Mem, Simd, SimdMove};

/// The address of the load that gives a lane of `bits` bits to `user` alone.
fn lane_address(s: &Selector, user: &Node, scalar: Val, bits: u32) -> Option<Val> {
    let uses = user.operands.iter().filter(|&&operand| operand == scalar).count();
    let load = s.foldable_load_with_uses(scalar, uses as u32).filter(|load| load.memory().ty.total_bits() == bits)?;
    s.set_memory(load.memory());
    Some(load.address())
}

impl AArch64 {
    pub(super) fn select_lane_load(&self, s: &Selector, id: NodeId, node: &Node) -> Option<()> {
        let result = s.result(id, 0);
        let (bits, lanes) = (result.ty.bits(), Arrangement::code(result.ty)?);
        let address = |scalar| lane_address(s, node, scalar, bits);
        match node.op {
            Op::BuildVector if let Some(first) = only_first_lane(s, result) => {
                emit!(s, Mem::transfers(bits as u8 / 8, false)[0], result, address(first)?)
            }
            Op::BuildVector => emit!(s, SimdMove::VLd1r, result, address(s.splat_value(result)?)?, lanes),
            Op::InsertElement => {
                let (index, from) = (s.small_constant(node.operands[2])?, address(node.operands[1])?);
                emit!(s, SimdMove::VLd1Lane, result, node.operands[0], index, from, lanes);
            }
            _ => return None,
        }
        Some(())
    }

    pub(super) fn select_lane_store(&self, s: &Selector, node: &Node) -> Option<()> {
        let (memory, address) = (node.memory(), node.address());
        let (vector, index) = element(s, s.holder(node.operands[1]), memory.ty.total_bits())?;
        match index {
            _ if memory.is_atomic() => return None,
            0 => emit!(s, Mem::transfers(memory.ty.bytes() as u8, false)[1], vector, address),
            // `st1` has no offset, so it would save nothing.
            _ if s.as_sum(address).is_some() || s.op(address) == Op::FrameIndex => return None,
            _ => emit!(s, SimdMove::VSt1Lane, vector, i64::from(index), address, Arrangement::code(vector.ty)?),
        }
        Some(())
    }
}

fn both_ways((x, y): (Val, Val)) -> [(Val, Val); 2] {
    [(x, y), (y, x)]
}

/// The mask and what its ones and its zeros choose.
fn as_bitwise_select(s: &Selector, node: &Node) -> Option<[Val; 3]> {
    let inner = |value, op| s.as_binary(value, op).filter(|_| s.has_one_use(value));
    let is_complement = |mask: Val, other: Val| {
        // An undefined lane reads as zero here, and may be built as something else.
        let is_defined = || (0..mask.ty.lanes()).all(|lane| s.constant_lane(mask, lane).is_some());
        s.as_not(other) == Some(mask)
            || s.constant_bits(mask).is_some_and(|bits| s.constant_bits(other) == Some(bits.not())) && is_defined()
    };
    match (node.op, &*node.operands) {
        (Op::Select, &[mask, x, y]) => Some([mask, x, y]),
        (Op::Or, &[left, right]) => both_ways((left, right)).into_iter().find_map(|(ones, zeros)| {
            let zeros = both_ways(inner(zeros, Op::And)?);
            both_ways(inner(ones, Op::And)?).into_iter().find_map(|(mask, x)| {
                zeros.iter().find(|&&(other, _)| is_complement(mask, other)).map(|&(_, y)| [mask, x, y])
            })
        }),
        (Op::Xor, &[left, right]) => both_ways((left, right)).into_iter().find_map(|(masked, y)| {
            both_ways(inner(masked, Op::And)?).into_iter().find_map(|(mask, difference)| {
                both_ways(inner(difference, Op::Xor)?).into_iter().find(|it| it.1 == y).map(|(x, _)| [mask, x, y])
            })
        }),
        _ => None,
    }
}

pub(super) fn select_bits(s: &Selector, id: NodeId, node: &Node) -> Option<()> {
    let [mask, x, y] = as_bitwise_select(s, node)?;
    let result = s.result(id, 0);
    let lanes = Arrangement::code(result.ty)?;
    // A result that leaves the block most likely takes the place of the earliest value that came into it.
    let leaves = s.users(id).iter().any(|&user| s.node(user).is_root() || s.op(user) == Op::BitCast);
    let incoming = |value: Val| s.node_if(s.holder(value), Op::CopyFromReg).map(|node| node.vreg());
    let is_spare = |value: Val| s.has_one_use(value) && !s.is_constant(value) && incoming(value).is_none();
    let is_carried = |value| s.users(id).iter().any(|&user| s.op(user) == Op::CopyToReg) && incoming(value).is_some();
    let inputs = [mask, x, y].into_iter();
    let overwritten = match () {
        _ if is_carried(x) && is_carried(y) => None,
        _ if leaves => inputs.clone().filter_map(|it| Some((incoming(it)?, it))).min_by_key(|it| it.0).map(|it| it.1),
        _ => None,
    };
    match overwritten.or_else(|| inputs.clone().find(|&it| is_spare(it))).unwrap_or(x) {
        _ if s.is_zero(y) => emit!(s, Simd::VAnd, result, mask, x, lanes),
        _ if s.is_zero(x) => emit!(s, Simd::VBic, result, y, mask, lanes),
        _ if s.is_all_ones(x) => emit!(s, Simd::VOrr, result, mask, y, lanes),
        _ if s.is_all_ones(y) => emit!(s, Simd::VOrn, result, x, mask, lanes),
        it if it == mask => emit!(s, Simd::VBsl, result, mask, x, y, lanes),
        it if it == x => emit!(s, Simd::VBif, result, x, y, mask, lanes),
        _ => emit!(s, Simd::VBit, result, y, x, mask, lanes),
    }
    Some(())
}
