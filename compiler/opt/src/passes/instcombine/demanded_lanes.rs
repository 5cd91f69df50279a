//! Simplifies what feeds a vector instruction, given which lanes of it can matter. The others may become poison.

use passlens_ir::{Extra, Inst, InstData, Op, Value};

use crate::analysis::Query;
use crate::analysis::fold::members;
use crate::rewrite::{Edit, Plan, rules};

rules! {
    #[unsound]
    "unsound-select-lanes": "WRONG: a select ignores its condition in the lanes where both arms agree \
         (but that lane may be poison)",
        "(<2 x i8> %x, <2 x i8> %y, <2 x i1> %p); \
         %b = shufflevector <2 x i8> %x, <2 x i8> %y, <2 x i32> <i32 0, i32 3>; \
         %c = shufflevector <2 x i1> %p, <2 x i1> poison, <2 x i32> zeroinitializer; \
         %r = select <2 x i1> %c, <2 x i8> %b, <2 x i8> %y; ret <2 x i8> %r",
        "select" => ignore_agreeing_lanes;
    "demanded-lanes": "what only changes lanes that nobody looks at can go",
        "(<2 x i8> %v, i8 %x); %w = insertelement <2 x i8> %v, i8 %x, i32 1; %s = add <2 x i8> %w, %v; \
         %r = extractelement <2 x i8> %s, i32 0; ret i8 %r",
        "extractelement insertelement shufflevector select" => demanded_lanes;
}

/// A bit for each lane. Longer vectors are left alone.
type Lanes = u128;

fn all_lanes(q: Query, value: Value) -> Option<Lanes> {
    q.ctx.lanes(q.ty(value)).filter(|&count| count <= Lanes::BITS).map(|count| Lanes::MAX >> (Lanes::BITS - count))
}

fn each(lanes: Lanes) -> impl Iterator<Item = u32> {
    (0..Lanes::BITS - lanes.leading_zeros()).filter(move |lane| lanes >> lane & 1 == 1)
}

fn demanded_lanes(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let inst = plan.inst();
    if plan.root.op != Op::ExtractElement {
        return within(plan, q, inst, all_lanes(q, inst.into())?).then_some(inst.into());
    }
    let vector = plan.operand(0);
    let lane = plan.q.ctx.as_int(plan.operand(1))?.below(Lanes::BITS)?;
    if in_operand(plan, q, inst, 0, 1 << lane) {
        return Some(inst.into());
    }
    // Several extractions together may still leave lanes out.
    let lane_of = |user: Inst| q.ctx.as_int(q.binary(user.into(), Op::ExtractElement)?.1)?.below(Lanes::BITS);
    let uses = Some(q.body.uses(vector)).filter(|uses| (2..=16).contains(&uses.len()))?;
    let demanded = uses.iter().try_fold(0, |lanes: Lanes, used| Some(lanes | 1 << lane_of(used.user)?))?;
    within(plan, q, vector.as_inst()?, demanded & all_lanes(q, vector)?).then_some(inst.into())
}

/// The tempting mistake. Where the condition is poison the result is, whatever the arms hold.
fn ignore_agreeing_lanes(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let inst = plan.inst();
    let differ = |&lane: &u32| q.trace_lane(plan.operand(1), lane) != q.trace_lane(plan.operand(2), lane);
    let demanded = each(all_lanes(q, plan.operand(0))?).filter(differ).fold(0, |lanes, lane| lanes | 1 << lane);
    (demanded != all_lanes(q, plan.operand(0))? && in_operand(plan, q, inst, 0, demanded)).then_some(inst.into())
}

/// Plans one change to an operand of `user` or to what feeds it, and says whether it found one.
fn in_operand(plan: &mut Plan, q: Query, user: Inst, index: usize, demanded: Lanes) -> bool {
    let value = q.body[user].operand(index);
    let Some(all) = all_lanes(q, value).filter(|_| !q.ctx.is_poison(value)) else { return false };
    if let Some(simpler) = stand_in(q, value, demanded & all, all) {
        plan.edit(Edit::SetOperand(user, index, simpler));
        return true;
    }
    let owned = value.as_inst().filter(|&inst| q.body.has_one_use(inst) && demanded & all != all);
    owned.zip(q.deeper()).is_some_and(|(inst, deeper)| within(plan, deeper, inst, demanded & all))
}

/// An existing value or a constant that has the same demanded lanes.
fn stand_in(q: Query, value: Value, demanded: Lanes, all: Lanes) -> Option<Value> {
    let ty = q.ty(value);
    if demanded == 0 {
        return Some(q.ctx.poison(ty).into());
    }
    if let Some(constant) = value.as_const() {
        let mut lanes = members(q.ctx, constant).filter(|_| demanded != all)?;
        each(all & !demanded).for_each(|lane| lanes[lane as usize] = q.ctx.poison(q.ctx.scalar_type(ty)));
        return Some(q.ctx.aggregate(ty, lanes).into()).filter(|&thinner| thinner != value);
    }
    let data = q.body.def(value)?;
    match data.op {
        Op::InsertElement => inserted_lane(q, data).filter(|lane| demanded >> lane & 1 == 0).map(|_| data.operand(0)),
        Op::ShuffleVector => data.operands().iter().copied().find(|&source| {
            q.ty(source) == ty
                && each(demanded)
                    .all(|lane| q.shuffle_source(data, lane as usize).is_none_or(|from| from == (source, lane)))
        }),
        _ => None,
    }
}

fn inserted_lane(q: Query, insert: &InstData) -> Option<u32> {
    q.ctx.as_int(insert.operand(2))?.below(q.ctx.lanes(insert.ty)?)
}

/// The same for an instruction whose users need only these lanes.
fn within(plan: &mut Plan, q: Query, inst: Inst, demanded: Lanes) -> bool {
    let data = &q.body[inst];
    match data.op {
        Op::InsertElement => {
            in_operand(plan, q, inst, 0, demanded & !inserted_lane(q, data).map_or(0, |lane| 1 << lane))
        }
        Op::ShuffleVector => {
            let Some(count) = all_lanes(q, data.operand(0)).map(Lanes::count_ones) else { return false };
            let kept = |(lane, &from): (usize, &i32)| {
                let is_poison = q.shuffle_source(data, lane).is_none_or(|(source, _)| q.ctx.is_poison(source));
                if demanded >> lane & 1 == 1 && !is_poison { from } else { -1 }
            };
            let mask: Box<[i32]> = data.mask().iter().enumerate().map(kept).collect();
            if *mask != *data.mask() {
                plan.edit(Edit::SetExtra(inst, Extra::Mask(mask)));
                return true;
            }
            (0..2).any(|side| {
                let taken =
                    mask.iter().filter_map(|&from| u32::try_from(from).ok()).filter(|from| from / count == side);
                in_operand(plan, q, inst, side as usize, taken.fold(0, |lanes, from| lanes | 1 << (from % count)))
            })
        }
        // The condition is demanded in every demanded lane, even where the arms agree, because it may be poison.
        Op::Select => {
            let condition = data.operand(0).as_const().filter(|_| q.ctx.is_vector(q.ty(data.operand(0))));
            let avoiding = |choice: Value| {
                let is_other = |&lane: &u32| {
                    condition.and_then(|lanes| q.ctx.member(lanes, lane.into())).map(Value::from) != Some(choice)
                };
                each(demanded).filter(is_other).fold(0, |lanes, lane| lanes | 1 << lane)
            };
            in_operand(plan, q, inst, 0, demanded)
                || in_operand(plan, q, inst, 1, avoiding(Value::FALSE))
                || in_operand(plan, q, inst, 2, avoiding(Value::TRUE))
        }
        // Poison in any lane of a division is undefined behaviour, and a constant that fills a vector is best kept whole.
        op if q.is_lanewise(data)
            && !op.is_int_division()
            && crate::analysis::effects::is_speculatable(q.module, data) =>
        {
            (0..data.inputs().len())
                .any(|index| !data.operand(index).is_const() && in_operand(plan, q, inst, index, demanded))
        }
        _ => false,
    }
}
