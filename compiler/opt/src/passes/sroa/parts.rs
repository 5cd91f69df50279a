//! Decides where to cut a slot, and what type each part gets.

use std::ops::Range;

use passlens_ir::{Body, Inst, Module, Order, Type};

use super::slices::{Kind, Slice, Slices};
use crate::transform::bytes::{byte_vector, int_of_bytes, is_plain, lane_bytes, lanes_at, part_type};

/// How many pieces the accesses of one slot may be cut into, beyond one each.
const MAX_EXTRA_PIECES: usize = 4096;

pub struct Part {
    pub bytes: Range<i64>,
    /// `None` for a part that stays in memory.
    pub ty: Option<Type>,
}

impl Part {
    pub fn size(&self) -> u64 {
        (self.bytes.end - self.bytes.start) as u64
    }
}

/// The indices of the parts that overlap `bytes`.
pub fn overlapping(parts: &[Part], bytes: &Range<i64>) -> Range<usize> {
    let first = parts.partition_point(|part| part.bytes.end <= bytes.start);
    first..if bytes.is_empty() { first } else { parts.partition_point(|part| part.bytes.start < bytes.end) }
}

/// The parts that are worth keeping, in order. `None` if the slot is best left as it is.
pub fn choose(module: &Module, body: &Body, slot: Inst, slices: &Slices) -> Option<Vec<Part>> {
    let is_typed = |slice: &Slice| slice.kind.value_type().is_some();
    let is_stray = |slice: &Slice| slice.bytes.start < 0 || slice.bytes.end > slices.size || slice.bytes.is_empty();
    if slices.all.iter().any(|slice| matches!(slice.kind, Kind::Fixed(_)) && is_stray(slice))
        || slices.has_readers && !(slices.all.iter().all(is_typed) && slices.all.iter().any(|s| s.kind.reads()))
    {
        return None;
    }
    let mut parts: Vec<Part> =
        cuts(module, slices).windows(2).map(|at| Part { bytes: at[0]..at[1], ty: None }).collect();
    let mut accesses: Vec<Vec<&Slice>> = vec![Vec::new(); parts.len()];
    let mut budget = slices.all.len() + MAX_EXTRA_PIECES;
    for slice in &slices.all {
        let touched = overlapping(&parts, &slice.bytes);
        budget = budget.checked_sub(touched.len())?;
        accesses[touched].iter_mut().for_each(|list| list.push(slice));
    }
    let allocated = body[slot].allocated()?.0;
    let mut kept = Vec::new();
    for (mut part, accesses) in parts.drain(..).zip(accesses) {
        let is_defined = accesses.iter().any(|slice| slice.kind.writes() || slice.kind == Kind::CopyOut);
        if is_defined && accesses.iter().any(|slice| slice.kind.reads()) {
            part.ty = value_type(module, allocated, &part, &accesses);
            if !accesses.iter().all(|slice| can_rewrite(module, body, slice, &part)) {
                return None;
            }
            kept.push(part);
        }
    }
    let is_unchanged = matches!(&kept[..], [only] if only.ty.is_none() && only.bytes == (0..slices.size));
    (!is_unchanged).then_some(kept)
}

/// Where parts start and end. A load cuts only if bytes can arrive or leave by other means than stores and loads.
fn cuts(module: &Module, slices: &Slices) -> Vec<i64> {
    let loads_cut = slices.all.iter().any(|slice| slice.kind.value_type().is_none());
    let ends = |all: bool| {
        let cutting = slices.all.iter().filter(|slice| all || !matches!(slice.kind, Kind::Load(_)));
        let mut ends: Vec<i64> =
            cutting.flat_map(|slice| [slice.bytes.start, slice.bytes.end]).map(|at| at.clamp(0, slices.size)).collect();
        ends.order();
        ends.dedup();
        ends
    };
    let (mut cuts, every_end) = (ends(loads_cut), ends(true));
    let inside = |ends: &[i64], bytes: &Range<i64>| {
        let first = ends.partition_point(|&at| at <= bytes.start);
        first..ends.partition_point(|&at| at < bytes.end).max(first)
    };
    // A vector stays whole if only its lanes are accessed, and no other vector crosses its ends.
    let mut whole: Vec<Range<i64>> = Vec::new();
    let mut vectors: Vec<(Range<i64>, i64)> = (slices.all.iter())
        .filter(|slice| slice.bytes.start >= 0 && slice.bytes.end <= slices.size)
        .filter_map(|slice| Some((slice.bytes.clone(), lane_bytes(module, slice.kind.value_type()?)? as i64)))
        .collect();
    vectors.order_by_key(|(bytes, lane)| (bytes.start, -bytes.end, *lane));
    for (bytes, lane) in vectors {
        let on_lanes = every_end[inside(&every_end, &bytes)].iter().all(|at| (at - bytes.start) % lane == 0);
        if on_lanes && whole.last().is_none_or(|last| last.end <= bytes.start) {
            cuts.extend([bytes.start, bytes.end]);
            whole.push(bytes);
        }
    }
    cuts.order();
    cuts.dedup();
    whole.extend(slices.all.iter().filter(|slice| matches!(slice.kind, Kind::Fixed(_))).map(|s| s.bytes.clone()));
    let mut is_cut = vec![true; cuts.len()];
    whole.iter().for_each(|bytes| is_cut[inside(&cuts, bytes)].fill(false));
    cuts.into_iter().zip(is_cut).filter_map(|(at, is_cut)| is_cut.then_some(at)).collect()
}

fn value_type(module: &Module, allocated: Type, part: &Part, accesses: &[&Slice]) -> Option<Type> {
    if accesses.iter().any(|slice| matches!(slice.kind, Kind::Fixed(_))) {
        return None;
    }
    let covering =
        accesses.iter().filter(|slice| slice.bytes.start <= part.bytes.start && part.bytes.end <= slice.bytes.end);
    let candidates = covering.filter_map(|slice| {
        let ty = slice.kind.value_type()?;
        let offset = (part.bytes.start - slice.bytes.start) as u64;
        Some((
            slice.bytes == part.bytes,
            if is_plain(module, ty) { part_type(module, ty, offset, part.size()) } else { ty },
        ))
    });
    // A vector keeps poison to its lanes, and a pointer keeps its provenance: other types survive a trip through them.
    let rank = |&(is_exact, ty): &(bool, Type)| {
        let ctx = &module.ctx;
        let lanes = lane_bytes(module, ty).and(ctx.lanes(ty)).unwrap_or(0);
        (lanes, ctx.is_ptr(ctx.scalar_type(ty)), is_exact, module.layout.size_in_bits(ty), ctx.is_int(ty))
    };
    // A copy keeps each byte's poison apart, which wider lanes would not.
    let is_copied_through =
        [Kind::CopyIn, Kind::CopyOut].iter().all(|kind| accesses.iter().any(|slice| slice.kind == *kind));
    match candidates.max_by_key(rank) {
        Some((_, ty)) => Some(ty),
        None if accesses.iter().any(|slice| slice.kind.value_type().is_some()) => None,
        None => member_at(module, allocated, part.bytes.start as u64, part.size())
            .map(|ty| {
                if is_copied_through && !module.ctx.is_ptr(module.ctx.scalar_type(ty)) {
                    byte_vector(module, ty, part.size()).unwrap_or(ty)
                } else {
                    ty
                }
            })
            .or_else(|| matches!(part.size(), 1 | 2 | 4 | 8).then(|| int_of_bytes(module, part.size()))),
    }
}

/// The scalar or vector member of `ty` that fills exactly these bytes.
fn member_at(module: &Module, mut ty: Type, mut offset: u64, bytes: u64) -> Option<Type> {
    let (ctx, layout) = (&module.ctx, &module.layout);
    while ctx.is_aggregate(ty) {
        let index = match ctx.struct_body(ty) {
            Some(_) => {
                layout.struct_layout(ty).offsets.partition_point(|&start| start <= offset).checked_sub(1)? as u64
            }
            None => offset.checked_div(layout.alloc_size(ctx.member_type(ty, 0)?))?,
        };
        offset -= layout.member_offset(ty, index);
        ty = ctx.member_type(ty, index)?;
    }
    (offset == 0 && is_plain(module, ty) && layout.size_in_bits(ty) == bytes * 8).then_some(ty)
}

fn can_rewrite(module: &Module, body: &Body, slice: &Slice, part: &Part) -> bool {
    let start = slice.bytes.start.max(part.bytes.start);
    let end = slice.bytes.end.min(part.bytes.end);
    let (is_all_of_slice, is_all_of_part) = ((start..end) == slice.bytes, (start..end) == part.bytes);
    let accessed = slice.kind.value_type();
    let Some(ty) = part.ty else { return is_all_of_slice || accessed.is_none_or(|ty| is_plain(module, ty)) };
    if accessed.is_some_and(|accessed| !is_plain(module, accessed)) || !is_plain(module, ty) {
        let fits = match slice.kind {
            Kind::Fill => module.ctx.is_zero(body[slice.inst].operand(1)),
            _ => accessed.is_none_or(|accessed| accessed == ty && is_all_of_slice),
        };
        return fits && is_all_of_part;
    }
    let lanes = lanes_at(module, ty, (start - part.bytes.start) as u64, (end - start) as u64);
    is_all_of_part || lanes.is_some() || !slice.kind.writes()
}
