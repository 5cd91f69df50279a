//! Building vectors and moving their lanes, in steps that are each one instruction.

use passlens_codegen::dag::{Builder, Node, Op, Val, Vt};

use super::permutations::{Permutation, differences, insertion};
use super::{as_bytes, instruction, kept, widened};
use crate::instructions::{List, SimdMove};

/// Starts from the constants or from the commonest value, and inserts the rest.
pub(super) fn build(b: &Builder, node: &Node) -> Val {
    let (ty, lanes) = (node.ty(), &node.operands);
    let defined = || lanes.iter().copied().filter(|&lane| !b.is_undef(lane));
    let count = |value: Val| defined().filter(|&lane| lane == value).count();
    let Some(commonest) = defined().rev().max_by_key(|&lane| count(lane)) else { return b.undef(ty) };
    if count(commonest) == defined().count() {
        return kept(b, node);
    }
    if let Some(other) = defined().find(|&lane| lane != commonest).filter(|&other| count(other) > 3)
        && count(commonest) + count(other) == defined().count()
        && !(b.is_constant(commonest) || b.is_constant(other))
    {
        return of_two_values(b, node, [commonest, other]);
    }
    let constants = defined().filter(|&lane| b.is_constant(lane)).count();
    let from_constants = constants > 1 && constants >= count(commonest);
    let is_in_base = |lane: Val| if from_constants { b.is_constant(lane) } else { lane == commonest };
    let base: Vec<_> = lanes.iter().map(|&lane| if is_in_base(lane) { lane } else { b.undef(lane.ty) }).collect();
    let rest = (0..).zip(lanes).filter(|&(_, &lane)| !is_in_base(lane) && !b.is_undef(lane));
    rest.fold(b.build_vector(ty, &base), |vector, (index, &lane)| b.insert_lane(vector, lane, index))
}

fn of_two_values(b: &Builder, node: &Node, values: [Val; 2]) -> Val {
    let (ty, lanes) = (node.ty(), node.ty().lanes() as usize);
    let side = |index: usize| usize::from(node.operands[index] == values[1]);
    // Any lane of a splat will do, so these are the ones that `zip1` takes: of single lanes, or of halves.
    let alternates = (0..lanes).all(|index| side(index) == index % 2);
    let has_halves = (0..lanes).all(|index| side(index) == 2 * index / lanes);
    let place = |index: usize| match () {
        _ if alternates => index / 2,
        _ if has_halves => index % (lanes / 2),
        _ => index,
    };
    let mask: Vec<_> = (0..lanes).map(|index| (side(index) * lanes + place(index)) as i32).collect();
    b.shuffle(b.splat(ty, values[0]), b.splat(ty, values[1]), &mask)
}

/// A lane whose number is not known is reached through the stack.
pub(super) fn access_lane(b: &Builder, node: &Node) -> Option<Val> {
    let (vector, index) = (node.operands[0], *node.operands.last()?);
    let at = if vector.ty.lanes() == 1 { 0 } else { b.constant(index)?.below(vector.ty.lanes())? };
    Some(match node.op {
        Op::InsertElement if b.is_undef(vector) || vector.ty.lanes() == 1 => {
            let lane = node.operands[1];
            b.vector_of(vector.ty, |index| if index == at { lane } else { b.undef(lane.ty) })
        }
        _ if b.is_constant(index) => kept(b, node),
        _ => b.value(node.op, node.ty(), &[vector, b.lane_index(0)]),
    })
}

pub(super) fn lower(b: &Builder, node: &Node) -> Val {
    let (ty, mask) = (node.ty(), node.mask());
    let inputs = [node.operands[0], node.operands[1]];
    if ty != inputs[0].ty {
        return kept(b, node);
    }
    if let Some(direct) = of_joined_halves(b, inputs, mask) {
        return direct;
    }
    if Permutation::find(mask, ty).is_some() || insertion(mask).is_some() {
        return kept(b, node);
    }
    if let Some(pairs) = in_pairs(mask).filter(|_| ty.bits() < 64) {
        let [first, second] = inputs.map(|input| b.bitcast(input, Vt::int(2 * ty.bits()).vector(ty.lanes() / 2)));
        return b.bitcast(b.shuffle(first, second, &pairs), ty);
    }
    in_steps(b, inputs, mask).unwrap_or_else(|| by_table(b, inputs, mask))
}

/// A shuffle of two joined 64-bit vectors that one instruction can do without the joining.
fn of_joined_halves(b: &Builder, [first, second]: [Val; 2], mask: &[i32]) -> Option<Val> {
    let joined = b.node_if(first, Op::Shuffle).filter(|it| it.is_concatenation() && b.is_undef(second))?;
    let half = mask.len() as i32 / 2;
    let apart: Vec<_> = mask.iter().map(|&lane| if lane >= half { lane + half } else { lane }).collect();
    Permutation::find(&apart, first.ty).filter(|_| !b.is_undef(joined.operands[1]) && apart != mask)?;
    Some(b.shuffle(widened(b, joined.operands[0]), widened(b, joined.operands[1]), &apart))
}

/// The same mask for lanes that are twice as wide.
fn in_pairs(mask: &[i32]) -> Option<Vec<i32>> {
    let pair = |lanes: &[i32]| match *lanes {
        [..0, ..0] => Some(-1),
        [..0, high] => (high % 2 == 1).then_some(high / 2),
        [low, high] => (low % 2 == 0 && (high < 0 || high == low + 1)).then_some(low / 2),
        _ => None,
    };
    mask.chunks(2).map(pair).collect()
}

/// A vector that a few instructions make.
struct Step {
    /// Counted through both inputs.
    lanes: [i8; 16],
    /// The instruction, and the earlier steps that it reads.
    made: Option<(Permutation, [usize; 2])>,
    cost: usize,
}

/// The cheapest of up to two permutations and then insertions, unless a table would be better.
fn in_steps(b: &Builder, inputs: [Val; 2], mask: &[i32]) -> Option<Val> {
    let ty = inputs[0].ty;
    let count = if b.is_undef(inputs[1]) { 1 } else { 2 };
    let input = |side: usize| std::array::from_fn(|lane| (side * mask.len() + lane) as i8);
    let mut steps: Vec<_> = (0..count).map(|side| Step { lanes: input(side), made: None, cost: 0 }).collect();
    let add_steps = |steps: &mut Vec<Step>, operands: [usize; 2], cost: usize| {
        for permutation in Permutation::all(ty).chain(Permutation::OF_HALVES) {
            let mut lanes = [0; 16];
            for (index, lane) in (0..ty.lanes()).zip(&mut lanes) {
                let (operand, from) = permutation.source(index, ty);
                *lane = steps[operands[operand]].lanes[from as usize];
            }
            steps.push(Step { lanes, made: Some((permutation, operands)), cost });
        }
    };
    (0..count * count).for_each(|pair| add_steps(&mut steps, [pair / count, pair % count], 1));
    for first in count..steps.len() {
        // With many lanes there are too many first steps to try them all.
        if ty.lanes() <= 4 || matches!(steps[first].made, Some((Permutation::Rev(_), _))) {
            add_steps(&mut steps, [first, first], 2);
            (0..2 * count).for_each(|way| add_steps(&mut steps, [[first, way / 2], [way / 2, first]][way % 2], 2));
        }
    }
    // Insertions overwrite their vector, so an input has to be copied first.
    let total = |step: &Step| step.cost.max(1) + differences(mask, |index| step.lanes[index].into()).count();
    let best = (0..steps.len()).min_by_key(|&step| total(&steps[step]))?;
    let limit = if ty.lanes() <= 4 { 2 + count } else { 3 };
    (total(&steps[best]) <= limit).then(|| {
        let lanes = differences(mask, |index| steps[best].lanes[index].into());
        lanes.fold(build_step(b, inputs, &steps, best), |vector, index| {
            let (source, lane) = (inputs[mask[index] as usize / mask.len()], mask[index] % mask.len() as i32);
            let pick = |at: usize| if at == index { mask.len() as i32 + lane } else { at as i32 };
            b.shuffle(vector, source, &(0..mask.len()).map(pick).collect::<Vec<_>>())
        })
    })
}

fn build_step(b: &Builder, inputs: [Val; 2], steps: &[Step], step: usize) -> Val {
    let Some((permutation, operands)) = steps[step].made else { return inputs[step] };
    let [first, second] = operands.map(|operand| build_step(b, inputs, steps, operand));
    let sources = (0..first.ty.lanes()).map(|index| permutation.source(index, first.ty));
    let mask = sources.map(|(operand, lane)| (operand as u32 * first.ty.lanes() + lane) as i32);
    b.shuffle(first, second, &mask.collect::<Vec<_>>())
}

fn by_table(b: &Builder, [first, second]: [Val; 2], mask: &[i32]) -> Val {
    let (ty, lanes) = (first.ty, mask.len() as i32);
    if (0..).zip(mask).all(|(index, &lane)| lane < 0 || lane % lanes == index) {
        let is_first = |index: u32| b.int(ty.as_int().scalar(), -i64::from(mask[index as usize] < lanes));
        return b.select(b.vector_of(ty.as_int(), is_first), first, second);
    }
    let (bytes, size) = (Vt::I8.filling(ty.total_bits()), ty.bits() / 8);
    // The numbers of the bytes that come from these lanes. All others are past the end of the table.
    let numbers = |taken: std::ops::Range<i32>| {
        b.vector_of(bytes, |byte| {
            let lane = mask[(byte / size) as usize];
            let number = i64::from(lane - taken.start) * i64::from(size) + i64::from(byte % size);
            b.int(Vt::I8, if taken.contains(&lane) { number } else { -1 })
        })
    };
    let look_up = |table, taken| instruction(b, SimdMove::VTbl, bytes, &[as_bytes(b, table), numbers(taken)]);
    let picked = match () {
        _ if b.is_undef(second) || b.is_zero(second) => look_up(first, 0..lanes),
        _ if b.is_zero(first) => look_up(second, lanes..2 * lanes),
        _ if ty.total_bits() == 64 => look_up(b.concat(first, second), 0..2 * lanes),
        _ => instruction(b, List::Tbl2, bytes, &[as_bytes(b, first), as_bytes(b, second), numbers(0..2 * lanes)]),
    };
    b.bitcast(picked, ty)
}
