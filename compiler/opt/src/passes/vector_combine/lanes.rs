//! Work on single lanes that is cheaper on whole vectors, and the other way round.

use passlens_ir::{Flags, Intrinsic, Op, Order, Type, Value};
use smallvec::SmallVec;

use super::{Fold, if_cheaper};
use crate::Rule;
use crate::analysis::effects::is_speculatable;
use crate::analysis::prices::{Prices, is_reduction};
use crate::analysis::reducer::reduction_of;
use crate::rewrite::Plan;

pub const FOLDS: &[Fold] = &[
    (Rule::new("extract-once", "f(v[i], w[j]) is lane i of f(v, w with lane j moved to i)"), extract_once),
    (Rule::new("insert-once", "f(insert(C, x, i), insert(D, y, i)) => insert(f(C, D), f(x, y), i)"), insert_once),
    (Rule::new("reduce-once", "sum(v) + sum(w) => sum(v + w)"), reduce_once),
    (
        Rule::new("reduce-narrow", "max(zext(v)) => zext(max(v)), and so for minima and bitwise operations"),
        reduce_narrow,
    ),
    (Rule::new("reduce-in-order", "a reduction may take the lanes of a shuffle in ascending order"), reduce_in_order),
];

fn may_widen_root(plan: &Plan, prices: Prices) -> bool {
    prices.may_widen(plan.root) && prices.unit.keeps_result(plan.q.function, plan.q.body, plan.inst())
}

fn extract_once(plan: &mut Plan, prices: Prices) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    let is_operator = root.op.is_binary() || matches!(root.op, Op::ICmp | Op::FCmp);
    (is_operator && is_speculatable(q.module, root) && may_widen_root(plan, prices)).then_some(())?;
    let sides = [q.as_extracted_lane(root.operand(0))?, q.as_extracted_lane(root.operand(1))?];
    let ty = Some(q.ty(sides[0].0)).filter(|&ty| ty == q.ty(sides[1].0))?;
    let count = prices.shape(ty)?.lanes;
    // The lower lane is never the harder one to extract.
    let lane = sides[0].1.min(sides[1].1);
    let operands = sides.map(|(vector, from)| {
        let mask: Vec<i32> = (0..count).map(|to| if to == lane { from as i32 } else { -1 }).collect();
        if from == lane { vector } else { plan.shuffle(vector, None, &mask) }
    });
    let whole = plan.like(root, q.ctx.with_scalar(ty, root.ty), &operands);
    let result = plan.extract_element(whole, plan.number(Type::I64, lane.into()));
    if_cheaper(plan, prices, result)
}

fn insert_once(plan: &mut Plan, prices: Prices) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    let count = q.ctx.lanes(root.ty).filter(|_| q.is_lanewise(root) && is_speculatable(q.module, root))?;
    let as_insert = |input| q.body.def_if(input, Op::InsertElement).filter(|insert| insert.operand(0).is_const());
    let index = root.inputs().iter().find_map(|&input| as_insert(input))?.operand(2);
    let lane = q.ctx.as_int(index)?.below(count).filter(|_| prices.may_widen(root))?;
    let split = |&input: &Value| match as_insert(input) {
        _ if !q.ctx.is_vector(q.ty(input)) => input.is_const().then_some((input, input)),
        Some(insert) => (insert.operand(2) == index).then(|| (insert.operand(0), insert.operand(1))),
        None => Some((input, q.ctx.member(input.as_const()?, lane.into())?.into())),
    };
    let (bases, scalars): (SmallVec<[Value; 3]>, SmallVec<[Value; 3]>) =
        root.inputs().iter().map(split).collect::<Option<Vec<_>>>()?.into_iter().unzip();
    let base = Some(plan.like(root, root.ty, &bases)).filter(|base| base.is_const())?;
    let scalar = plan.like(root, q.ctx.scalar_type(root.ty), &scalars);
    let result = plan.insert_element(base, scalar, index);
    if_cheaper(plan, prices, result)
}

fn reduce_once(plan: &mut Plan, prices: Prices) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    let reduction = reduction_of(root).filter(|_| may_widen_root(plan, prices))?;
    let [a, b] = [0, 1].map(|side| q.body.def(root.operand(side)).filter(|it| it.intrinsic() == Some(reduction)));
    let (a, b) = (a?, b?);
    let flags = root.flags & a.flags & b.flags & Flags::FAST;
    let ([start @ .., v], [other_start @ .., w]) = (a.args(), b.args()) else { return None };
    // Only a start that changes nothing may be counted once.
    let is_neutral = |&start: &Value| {
        let is_zero = root.op == Op::FAdd && q.ctx.is_zero(start) && flags.contains(Flags::NSZ);
        flags.contains(Flags::REASSOC) && (is_zero || Some(start) == q.right_identity(root.op, root.ty))
    };
    (q.ty(*v) == q.ty(*w) && start.iter().chain(other_start).all(is_neutral)).then_some(())?;
    let both = plan.add(plan.copy_of(root, q.ty(*v), &[*v, *w]).with_flags(flags));
    let result = plan.call_with(reduction, flags, root.ty, &[start, &[both]].concat());
    if_cheaper(plan, prices, result)
}

fn reduce_narrow(plan: &mut Plan, prices: Prices) -> Option<Value> {
    use Intrinsic::*;
    let (q, root) = (plan.q, plan.root);
    let reduction = root.intrinsic().filter(|&it| is_reduction(it))?;
    let extension = q.body.def(root.operand(0))?;
    let narrow = match (extension.op, reduction) {
        (Op::ZExt | Op::SExt, ReduceAnd | ReduceOr | ReduceXor | ReduceUMax | ReduceUMin) => reduction,
        (Op::SExt, ReduceSMax | ReduceSMin) => reduction,
        (Op::ZExt, ReduceSMax) => ReduceUMax,
        (Op::ZExt, ReduceSMin) => ReduceUMin,
        _ => return None,
    };
    let vector = extension.operand(0);
    let reduced = plan.call(narrow, q.ctx.scalar_type(q.ty(vector)), &[vector]);
    let result = plan.cast(extension.op, reduced, root.ty);
    if_cheaper(plan, prices, result)
}

fn reduce_in_order(plan: &mut Plan, prices: Prices) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    root.intrinsic()
        .filter(|&it| is_reduction(it) && (q.ctx.is_int(root.ty) || root.flags.contains(Flags::REASSOC)))?;
    let (&vector, start) = root.args().split_last()?;
    let shuffle = q.body.def_if(vector, Op::ShuffleVector).filter(|it| !it.mask().is_sorted())?;
    let mut mask = shuffle.mask().to_vec();
    mask.order();
    prices.shape(shuffle.ty)?;
    let ascending = plan.shuffle(shuffle.operand(0), Some(shuffle.operand(1)), &mask);
    let result = plan.like(root, root.ty, &[start, &[ascending]].concat());
    if_cheaper(plan, prices, result)
}
