//! How each load and store moves through memory.

use passlens_ir::{Align, Inst, Op, Type, Value};

use super::{Subject, Survey};
use crate::analysis::dereferenceable::{forbids_extra_loads, is_dereferenceable};
use crate::analysis::scev::{Expr, Kind, Recurrence};

/// `start + step × iteration`, as an integer or with the provenance of `base`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Walk {
    pub base: Option<Value>,
    pub start: Expr,
    pub step: Expr,
}

/// Where an access happens. One of a single address needs to only once, if nothing else touches that memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Before,
    Within,
    After,
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub inst: Inst,
    pub is_store: bool,
    pub ty: Type,
    pub bytes: i64,
    pub align: Align,
    pub walk: Option<Walk>,
    /// The walk's step, if it is a constant.
    pub stride: Option<i64>,
    /// Values of its type lie in a vector as they do in an array.
    pub is_dense: bool,
    pub is_conditional: bool,
    /// It must not happen in the iterations that skip it.
    pub needs_mask: bool,
    pub place: Place,
}

/// What makes an address a walk or gives an exit its count, and is tested before the vector loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Assumption {
    /// The access, or the branch out of the loop, that needs it.
    pub user: Inst,
    pub claim: Claim,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    IsOne(Expr),
    NeverWraps { counter: Recurrence, signed: bool },
}

/// Strides, offsets and sizes below this can be added and multiplied by a width without a thought for overflow.
pub const MAX_STRIDE: u64 = 1 << 20;

pub fn describe(subject: Subject, survey: &mut Survey, inst: Inst) -> Access {
    let Subject { scev, .. } = subject;
    let (body, layout) = (scev.body, &scev.module.layout);
    let ty = body.type_of(body.accessed_value(inst));
    let bytes = layout.store_size(ty) as i64;
    let mut claims = Vec::new();
    let walk = find_walk(subject, survey, inst, bytes, &mut claims);
    for claim in claims.into_iter().filter(|_| walk.is_some()) {
        if survey.assumptions.iter().all(|known| known.claim != claim) {
            survey.assumptions.push(Assumption { user: inst, claim });
        }
    }
    let is_conditional = subject.is_conditional(body.block_of(inst));
    let mut access = Access {
        inst,
        is_store: body[inst].op == Op::Store,
        ty,
        bytes,
        align: body[inst].access().unwrap_or_default().align,
        walk,
        stride: walk.and_then(|walk| scev.as_const(walk.step)).filter(|stride| stride.unsigned_abs() < MAX_STRIDE),
        is_dense: layout.size_in_bits(ty) == layout.alloc_size(ty) * 8,
        is_conditional,
        needs_mask: is_conditional,
        place: Place::Within,
    };
    access.needs_mask = is_conditional && (access.is_store || !is_always_readable(subject, survey, &access));
    if access.stride == Some(0) && !access.needs_mask {
        access.place = if access.is_store { Place::After } else { Place::Before };
    }
    access
}

fn find_walk(subject: Subject, survey: &Survey, inst: Inst, bytes: i64, claims: &mut Vec<Claim>) -> Option<Walk> {
    let Subject { scev, shape, .. } = subject;
    let address = scev.seen_from(scev.body[inst].pointer()?, scev.body.block_of(inst))?;
    let address = straighten(subject, survey, address, claims)?;
    let base = Some(scev.pointer_base(address)?);
    if scev.is_invariant(address, shape.id) {
        return Some(Walk { base, start: address, step: scev.constant(scev.bits(address), 0) });
    }
    let Recurrence { start, mut step, .. } = scev.as_affine(address, shape.id)?;
    if let Some((elements, times)) = likely_one(subject, survey, step, bytes) {
        claims.push(Claim::IsOne(elements));
        step = scev.constant(scev.bits(step), times);
    }
    Some(Walk { base, start, step })
}

/// The formula with its narrow counters made wide, which is right so long as they do not wrap.
pub fn straighten(subject: Subject, survey: &Survey, expr: Expr, claims: &mut Vec<Claim>) -> Option<Expr> {
    let Subject { scev, shape, .. } = subject;
    let bits = scev.bits(expr);
    let mut inner = |operand| straighten(subject, survey, operand, claims);
    match *scev.kind(expr) {
        _ if scev.is_invariant(expr, shape.id) => Some(expr),
        Kind::Rec(_) => Some(expr),
        Kind::Sum(constant, ref terms) => {
            let terms: Option<Vec<_>> = terms.iter().map(|&(term, times)| Some((inner(term)?, times))).collect();
            Some(scev.sum(bits, constant, &terms?))
        }
        Kind::Product(a, b) => Some(scev.mul(inner(a)?, inner(b)?)),
        Kind::Cast(op @ (Op::ZExt | Op::SExt), narrow) if 2 * scev.bits(narrow) <= survey.index_bits => {
            let counter = scev.as_affine(inner(narrow)?, shape.id)?;
            let step = scev.as_const(counter.step)?;
            let travel = survey.max_count.saturating_mul(step.unsigned_abs());
            let signed = op == Op::SExt;
            claims.push(Claim::NeverWraps { counter, signed });
            let must_wrap = survey.is_count_constant && travel >> scev.bits(narrow) != 0;
            let start = scev.resize(counter.start, bits, signed);
            (!must_wrap).then(|| scev.recurrence(start, scev.constant(bits, step), shape.id))
        }
        _ => None,
    }
}

/// A stride that is a parameter is most often 1, unless it is the length of the rows that the loop goes down.
fn likely_one(subject: Subject, survey: &Survey, step: Expr, bytes: i64) -> Option<(Expr, i64)> {
    let scev = subject.scev;
    let (elements, times) = match *scev.kind(step) {
        Kind::Sum(0, ref terms) if terms.len() == 1 => terms[0],
        _ => (step, 1),
    };
    let is_variable = matches!(scev.kind(elements), Kind::Unknown(_) | Kind::Cast(..));
    let narrow = |expr| scev.truncate(expr, 32.min(scev.bits(elements)));
    let is_row = |&count: &Expr| scev.as_const(scev.sub(narrow(elements), narrow(count))).is_some();
    (is_variable && times.unsigned_abs() == bytes as u64 && !survey.counts.iter().any(is_row))
        .then_some((elements, times))
}

/// Whether a conditional load could happen in every iteration.
fn is_always_readable(subject: Subject, survey: &Survey, load: &Access) -> bool {
    let Subject { scev, shape, function, .. } = subject;
    let body = scev.body;
    let pointer = body[load.inst].operand(0);
    let is_accessed_anyway = body.users(pointer).any(|other| {
        let block = body.block_of(other);
        body[other].pointer() == Some(pointer)
            && subject.contains(block)
            && !subject.is_conditional(block)
            && body.type_of(body.accessed_value(other)) == load.ty
            && body[other].access().is_some_and(|access| access.align >= load.align)
    });
    let is_within_object = || {
        let (walk, stride) = load.walk.zip(load.stride).filter(|_| survey.assumptions.is_empty())?;
        let first = scev.as_const(scev.sub(walk.start, scev.seen_from(walk.base?, shape.preheader)?))?;
        let travel = if stride == 0 { 0 } else { stride.checked_mul(survey.max_count.try_into().ok()?)? };
        let last = first.checked_add(travel)?;
        let end = u64::try_from(first.max(last).checked_add(load.bytes)?).ok()?;
        let is_aligned = (first | stride) % load.align.bytes() as i64 == 0;
        let whole = (walk.base?, end, load.align);
        let is_readable = is_dereferenceable(scev.module, function, body, whole, shape.entrance(body));
        Some(first.min(last) >= 0 && is_aligned && is_readable)
    };
    !forbids_extra_loads(function) && (is_accessed_anyway || is_within_object() == Some(true))
}
