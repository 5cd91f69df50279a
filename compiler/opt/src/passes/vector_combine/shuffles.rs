//! Moves a shuffle towards the operands, in the hope that it meets another there.

use passlens_ir::{InstData, Op, Value};
use smallvec::SmallVec;

use super::{Fold, gain, if_cheaper};
use crate::Rule;
use crate::analysis::Query;
use crate::analysis::effects::is_speculatable;
use crate::analysis::prices::Prices;
use crate::analysis::simplify::Lane;
use crate::rewrite::Plan;

pub const FOLDS: &[Fold] = &[
    (Rule::new("shuffle-once", "shuffles and insertions of the lanes of two vectors are one shuffle"), shuffle_once),
    (Rule::new("shuffle-operands", "shuffle(f(a, b), f(c, d)) => f(shuffle(a, c), shuffle(b, d))"), shuffle_operands),
];

/// A shuffle moves through at most this many operations at once.
const MAX_DEPTH: u32 = 4;

/// A lane of some vector, or `None` for poison.
type Pick = Option<(Value, u32)>;

fn shuffle_once(plan: &mut Plan, prices: Prices) -> Option<Value> {
    let mut inputs = plan.root.inputs().iter().filter_map(|&input| plan.q.body.def(input));
    inputs.any(super::moves_lanes).then_some(())?;
    let result = picked(plan, prices, &picks_of_root(plan, prices)?, 0)?;
    if_cheaper(plan, prices, result).filter(|&result| result != plan.inst().into())
}

fn shuffle_operands(plan: &mut Plan, prices: Prices) -> Option<Value> {
    let picks = picks_of_root(plan, prices)?;
    // In two copies of a computation, a NaN or an `undef` could come out differently.
    let repeats = (1..picks.len()).any(|lane| picks[lane].is_some() && picks[..lane].contains(&picks[lane]));
    common_operation(plan.q, prices, &sources(&picks)).filter(|_| !repeats)?;
    let results: Vec<Value> = (1..=MAX_DEPTH).rev().filter_map(|depth| picked(plan, prices, &picks, depth)).collect();
    let best = results.into_iter().max_by_key(|&result| gain(plan, prices, result))?;
    if_cheaper(plan, prices, best)
}

fn picks_of_root(plan: &Plan, prices: Prices) -> Option<Vec<Pick>> {
    let (q, root) = (plan.q, plan.root);
    matches!(root.op, Op::ShuffleVector | Op::InsertElement).then_some(())?;
    let (whole, count) = (Value::from(plan.inst()), q.ctx.lanes(root.ty).and(prices.shape(root.ty))?.lanes);
    let picks: Vec<Pick> = (0..count).map(|lane| traced(q, Some((whole, lane)))).collect();
    (!sources(&picks).contains(&whole)).then_some(picks)
}

/// The furthest vector back that holds the lane.
fn traced(q: Query, pick: Pick) -> Pick {
    let (vector, lane) = pick?;
    match q.trace_lane(vector, lane) {
        Lane::Of(vector, lane) => Some((vector, lane)),
        Lane::Scalar(scalar) if q.ctx.is_poison(scalar) => None,
        Lane::Scalar(scalar) => q.as_extracted_lane(scalar).or(pick),
    }
}

fn sources(picks: &[Pick]) -> SmallVec<[Value; 2]> {
    let mut sources = SmallVec::new();
    for &(vector, _) in picks.iter().flatten() {
        if !sources.contains(&vector) {
            sources.push(vector);
        }
    }
    sources
}

/// The first of the instructions that compute `sources`, if they all do the same lane by lane and serve one user.
fn common_operation<'a>(q: Query<'a>, prices: Prices, sources: &[Value]) -> Option<&'a InstData> {
    let model = q.body.def(*sources.first()?).filter(|&it| q.is_lanewise(it) && is_speculatable(q.module, it))?;
    let same_input = |(&a, &b): (&Value, &Value)| if q.ctx.is_vector(q.ty(a)) { q.ty(a) == q.ty(b) } else { a == b };
    let is_alike = |data: &InstData| {
        (data.op, data.ty, data.callee()) == (model.op, model.ty, model.callee())
            && (data.op == Op::Call || data.extra == model.extra)
            && model.inputs().iter().zip(data.inputs()).all(same_input)
    };
    let fits = |&source: &Value| q.body.has_one_use(source) && q.body.def(source).is_some_and(is_alike);
    (!model.op.is_int_division() && prices.may_widen(model) && sources.iter().all(fits)).then_some(model)
}

/// Plans a vector of these lanes, by repeating up to `depth` levels of the operations that compute them.
fn picked(plan: &mut Plan, prices: Prices, picks: &[Pick], depth: u32) -> Option<Value> {
    let q = plan.q;
    let sources = sources(picks);
    let source_type = q.ty(*sources.first()?);
    let ty = q.ctx.vector_type(q.ctx.scalar_type(source_type), picks.len() as u32);
    let is_in_place = (0..).zip(picks).all(|(lane, pick)| pick.is_none_or(|(_, from)| from == lane));
    if sources.len() == 1 && source_type == ty && is_in_place {
        return Some(sources[0]);
    }
    let Some(model) = common_operation(q, prices, &sources).filter(|_| depth > 0) else {
        return shuffled(plan, picks);
    };
    let mut operands = SmallVec::<[Value; 3]>::new();
    for (index, &input) in model.inputs().iter().enumerate() {
        let of_operand = |pick: &Pick| pick.and_then(|(vector, lane)| Some((q.body.def(vector)?.operand(index), lane)));
        operands.push(if q.ctx.is_vector(q.ty(input)) {
            let direct: Vec<Pick> = picks.iter().map(of_operand).collect();
            let far: Vec<Pick> = direct.iter().map(|&pick| traced(q, pick)).collect();
            picked(plan, prices, &far, depth - 1).or_else(|| shuffled(plan, &direct))?
        } else {
            input
        });
    }
    let flags = sources.iter().filter_map(|&source| q.body.def(source)).fold(model.flags, |all, it| all & it.flags);
    Some(plan.add(plan.copy_of(model, ty, &operands).with_flags(flags)))
}

fn shuffled(plan: &mut Plan, picks: &[Pick]) -> Option<Value> {
    let sources = sources(picks);
    let q = plan.q;
    let source_type = q.ty(*sources.first()?);
    let count =
        q.ctx.lanes(source_type).filter(|_| sources.len() <= 2 && sources.iter().all(|&it| q.ty(it) == source_type))?;
    let place = |(vector, lane)| (lane + if vector == sources[0] { 0 } else { count }) as i32;
    let mask: Vec<i32> = picks.iter().map(|pick| pick.map_or(-1, place)).collect();
    Some(plan.shuffle(sources[0], sources.get(1).copied(), &mask))
}
