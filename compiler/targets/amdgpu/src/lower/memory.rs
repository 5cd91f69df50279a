//! Casts between address spaces, and vectors that are better off without one access for each lane.

use passlens_codegen::dag::{Builder, Data, Memory, Node, Op, Val, Values, Vt};
use passlens_ir::IntPredicate;
use smallvec::smallvec;

use super::integers::high;
use crate::instructions::Salu;
use crate::kernel::high_address_bits;
use crate::space::*;

/// The upper half of the flat addresses at which the LDS or the stack appears.
pub(super) fn aperture(b: &Builder, address_space: u32) -> Val {
    let base = b.machine(if address_space == LOCAL { Salu::SharedBase } else { Salu::PrivateBase }, Vt::I64, &[]);
    high(b, base)
}

/// Address 0 is in use in the LDS and on the stack, so a flat null becomes -1 there.
pub(super) fn cast_pointer(b: &Builder, node: &Node) -> Val {
    let pointer = node.operands[0];
    let ty = node.ty();
    let Data::Spaces(from, to) = node.data else { return pointer };
    match (from, to) {
        (CONSTANT_32, FLAT | GLOBAL | CONSTANT) => {
            b.value(Op::BuildPair, ty, &[pointer, b.int(Vt::I32, high_address_bits(b.env.module, b.env.function))])
        }
        (FLAT | GLOBAL | CONSTANT, FLAT | GLOBAL | CONSTANT | CONSTANT_32) => b.resize(Op::ZExt, pointer, ty),
        (LOCAL | PRIVATE, FLAT) => {
            let flat = b.value(Op::BuildPair, ty, &[pointer, aperture(b, from)]);
            match b.op(b.base_and_offset(pointer).0) {
                Op::FrameIndex => flat,
                _ => b.select(b.compare(IntPredicate::Ne, pointer, -1), flat, b.int(ty, 0)),
            }
        }
        (FLAT, LOCAL | PRIVATE) => {
            b.select(b.compare(IntPredicate::Ne, pointer, 0), b.cast(Op::Trunc, pointer, ty), b.int(ty, -1))
        }
        // No pointer into one of these is also a pointer into the other.
        (GLOBAL | LOCAL | CONSTANT | PRIVATE, GLOBAL | LOCAL | CONSTANT | PRIVATE) => b.undef(ty),
        _ => b.fail_with(&[ty], format!("a cast from address space {from} to {to} is not supported on this target"))[0],
    }
}

/// Loads or stores a vector of narrow lanes as the words that it fills.
pub(super) fn access_as_words(b: &Builder, node: &Node) -> Option<Values> {
    let memory = *node.memory();
    let stored = (node.op == Op::Store).then(|| node.operands[1]);
    let ty = stored.map_or(node.ty(), |value| value.ty);
    let is_narrow = ty.is_vector() && ty == memory.ty && matches!(ty.bits(), 8 | 16) && ty.lanes() > 1;
    let words = match ty.total_bits() {
        _ if !is_narrow || memory.space == LOCAL && memory.align().bytes() < ty.bytes().min(4) => return None,
        bits @ (16 | 24 | 32 | 48) => Vt::int(bits),
        bits if bits % 32 == 0 => Vt::I32.filling(bits),
        _ => return None,
    };
    let chain = node.operands[0];
    let memory = Memory { ty: words, ..memory };
    let Some(value) = stored else {
        let (loaded, chain) = b.load(words, chain, node.address(), memory);
        return Some(smallvec![b.bitcast(loaded, ty), chain]);
    };
    Some(smallvec![b.store(chain, b.bitcast(value, words), node.address(), memory)])
}

/// A few selects are much faster than a trip through the stack.
pub(super) fn index_by_selecting(b: &Builder, node: &Node) -> Option<Val> {
    const MOST_LANES: u32 = 16;
    let vector = node.operands[0];
    let index = *node.operands.last()?;
    let lane_type = if node.op == Op::InsertElement { node.operands[1].ty } else { node.ty() };
    if b.is_constant(index) || vector.ty.lanes() > MOST_LANES || lane_type != vector.ty.scalar() {
        return None;
    }
    let index = b.resize(Op::ZExt, index, Vt::I32);
    let pick =
        |lane: u32, chosen, otherwise| b.select(b.compare(IntPredicate::Eq, index, lane.into()), chosen, otherwise);
    Some(match node.op {
        Op::InsertElement => b.vector_of(vector.ty, |lane| pick(lane, node.operands[1], b.lane(vector, lane))),
        _ => (1..vector.ty.lanes()).fold(b.lane(vector, 0), |found, lane| pick(lane, b.lane(vector, lane), found)),
    })
}
