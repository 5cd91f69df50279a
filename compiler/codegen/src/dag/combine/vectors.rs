//! Building, shuffling and taking apart vectors. Lowering turns these into one another, so most stop once it has run.

use super::{Combine, replacement};
use crate::dag::Op::*;
use crate::dag::{Builder, Legality, Node, NodeId, Val, Values};

pub(super) const RULES: &[Combine] = &[
    Combine::new(
        "insert-into-built",
        "inserting into a vector of known lanes = the vector of the new lanes",
        &[InsertElement],
        insert,
    ),
    Combine::new(
        "shuffle-built",
        "a shuffle of known lanes = the vector of those that it picks",
        &[Shuffle],
        shuffle_built,
    ),
    Combine::new(
        "merge-shuffles",
        "a shuffle of shuffles = one shuffle, if it needs only two inputs",
        &[Shuffle],
        merge_shuffles,
    ),
    Combine::new(
        "extract-shuffled",
        "a lane of a shuffle = the lane that it came from",
        &[ExtractElement],
        extract_shuffled,
    ),
    Combine::new(
        "build-from-lanes",
        "a vector of the lanes of two others = their shuffle",
        &[BuildVector],
        build_from_lanes,
    ),
    Combine::new("count-by-mask", "x + (c & 1) = x - c, if each lane of c is 0 or -1", &[Add, Sub], count_by_mask),
];

/// Each insertion copies all the lanes.
const MAX_LANES: u32 = 64;

fn insert(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let vector = node.operands[0];
    let ty = Some(node.ty()).filter(|ty| ty.lanes() <= MAX_LANES && b.legality == Legality::Nothing)?;
    let index = b.constant(node.operands[2])?.below(ty.lanes())?;
    let is_known = b.is_undef(vector) || b.is_constant(vector) || b.op(vector) == BuildVector && b.has_one_use(vector);
    replacement(
        is_known
            .then(|| b.vector_of(ty, |lane| if lane == index { node.operands[1] } else { b.lane(vector, lane) }))?,
    )
}

fn shuffle_built(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let is_splat = || node.mask().iter().all(|&lane| lane < 0 || Some(&lane) == node.mask().iter().max());
    let is_known = |&input: &Val| {
        b.is_undef(input) || b.op(input) == BuildVector && (b.has_one_use(input) || b.is_constant(input) || is_splat())
    };
    let applies =
        b.legality == Legality::Nothing && node.ty().lanes() <= MAX_LANES && node.operands.iter().all(is_known);
    replacement(
        applies
            .then(|| b.build_vector(node.ty(), &b.shuffled_lanes(node.operands[0], node.operands[1], node.mask())))?,
    )
}

/// The vector and the lane that lane `index` of a shuffle comes from.
fn picked(shuffle: &Node, index: u32) -> Option<(Val, u32)> {
    let lane = u32::try_from(shuffle.mask()[index as usize]).ok()?;
    let lanes = shuffle.input_type().lanes();
    Some((shuffle.operands[(lane / lanes) as usize], lane % lanes))
}

/// The shuffle that gives these lanes, if they come from at most two vectors of one type.
fn shuffle_of(b: &Builder, lanes: impl Iterator<Item = Option<(Val, u32)>>) -> Option<Values> {
    let mut inputs = Values::new();
    let mut mask = Vec::new();
    for lane in lanes {
        let Some((vector, lane)) = lane else {
            mask.push(-1);
            continue;
        };
        if !inputs.contains(&vector) {
            if inputs.len() == 2 || inputs.iter().any(|input| input.ty != vector.ty) {
                return None;
            }
            inputs.push(vector);
        }
        mask.push((lane + u32::from(inputs[0] != vector) * vector.ty.lanes()) as i32);
    }
    let first = *inputs.first()?;
    replacement(b.shuffle(first, inputs.get(1).copied().unwrap_or_else(|| b.undef(first.ty)), &mask))
}

fn merge_shuffles(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let inner =
        |vector: Val| b.node_if(vector, Shuffle).filter(|_| b.legality == Legality::Nothing && b.has_one_use(vector));
    node.operands.iter().find_map(|&input| inner(input))?;
    let through = |(vector, lane)| inner(vector).map_or(Some((vector, lane)), |inner| picked(inner, lane));
    shuffle_of(b, (0..node.ty().lanes()).map(|index| picked(node, index).and_then(through)))
}

fn extract_shuffled(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let shuffle = b.node_if(node.operands[0], Shuffle).filter(|_| b.legality == Legality::Nothing)?;
    let source = picked(shuffle, b.constant(node.operands[1])?.below(shuffle.ty().lanes())?);
    replacement(source.map_or_else(|| b.undef(node.ty()), |(vector, lane)| b.lane(vector, lane)))
}

fn build_from_lanes(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let source = |&lane: &Val| {
        if b.is_undef(lane) {
            return Some(None);
        }
        let (vector, index) = b
            .as_binary(lane, ExtractElement)
            .filter(|&(vector, _)| b.legality == Legality::Nothing && b.op(vector) != BuildVector)?;
        Some(Some((vector, b.constant(index)?.below(vector.ty.lanes())?)))
    };
    shuffle_of(b, node.operands.iter().map(source).collect::<Option<Vec<_>>>()?.into_iter())
}

fn count_by_mask(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let ty =
        Some(node.ty()).filter(|&ty| ty.is_vector() && b.mask_type(ty) == ty && b.legality == Legality::Nothing)?;
    let mask = |term| b.as_with_constant(term, And).filter(|(mask, bit)| bit.is_one() && b.is_boolean(*mask));
    let (x, y) = (node.operands[0], node.operands[1]);
    let (other, (mask, _)) =
        mask(y).map(|mask| (x, mask)).or_else(|| Some((y, mask(x).filter(|_| node.op == Add)?)))?;
    replacement(b.value(if node.op == Add { Sub } else { Add }, ty, &[other, mask]))
}
