//! What a header phi carries from one iteration to the next.

use passlens_ir::{
    ApFloat, ApInt, Const, Context, Flags, IndexSet, Inst, InstData, IntPredicate, Intrinsic, Op, Type, Value,
};

use super::accesses::Place;
use super::{Subject, Survey, is_ignored};
use crate::analysis::reducer::reduction_repeating;
use crate::analysis::scev::{Interval, Recurrence};
use crate::passes::loop_vectorize::obstacle::Obstacle;
use crate::passes::loop_vectorize::request::Request;

#[derive(Clone, Debug)]
pub enum Carried {
    Induction(Step),
    Reduction(Reduction),
    /// Something that the iteration before computed without it.
    Previous,
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Exact(Recurrence),
    /// A float that `update` changes by `amount`, with leave to reassociate.
    Float {
        update: Inst,
        amount: Value,
    },
}

#[derive(Clone, Debug)]
pub struct Reduction {
    pub combine: Combine,
    /// The instructions between the phi and its next value.
    pub chain: Vec<Inst>,
    /// What may be assumed in combining the lanes.
    pub flags: Flags,
    /// A sum of floats whose terms must keep their order.
    pub is_ordered: bool,
    /// A `minnum` or `maxnum` that starts from a number. A comparison does that too, and is sure to ignore every NaN.
    pub skips_nans: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combine {
    Operator(Op),
    Extreme(Intrinsic),
    /// Becomes this value if any iteration says so.
    Any(Value),
    /// Keeps a counter's value from the last iteration that says so, which is also the extreme one.
    Last(Intrinsic),
}

impl Reduction {
    /// What a lane starts from. A minimum or a maximum has none, and starts from the loop's first value.
    pub fn identity(&self, ctx: &Context, ty: Type) -> Const {
        let float = |value| ctx.float(ty, ApFloat::from_f64(ctx.float_kind(ty).expect("a float"), value));
        let bits = ctx.int_bits(ty).unwrap_or(0);
        match self.combine {
            Combine::Operator(Op::Mul) => ctx.int(ty, 1),
            Combine::Operator(Op::And) | Combine::Last(Intrinsic::UMin) => ctx.int(ty, -1),
            Combine::Operator(Op::FMul) => float(1.0),
            Combine::Operator(Op::FAdd) if !self.flags.contains(Flags::NSZ) => float(-0.0),
            Combine::Last(Intrinsic::SMax) => ctx.big_int(ty, ApInt::signed_min(bits)),
            Combine::Last(Intrinsic::SMin) => ctx.big_int(ty, ApInt::signed_max(bits)),
            _ => ctx.zero(ty),
        }
    }
}

impl Combine {
    /// The intrinsic that combines the lanes of a vector.
    pub fn of_lanes(self) -> Intrinsic {
        let (op, intrinsic) = match self {
            Self::Operator(op) => (op, None),
            Self::Any(_) => (Op::Or, None),
            Self::Extreme(pick) | Self::Last(pick) => (Op::Call, Some(pick)),
        };
        reduction_repeating(op, intrinsic).expect("an operation that lanes can share")
    }
}

/// What one instruction of a chain does.
enum Link {
    Combines(Combine, Flags),
    /// Chooses among values of the chain.
    Passes,
    /// The comparison of a minimum or maximum.
    Compares,
}

pub fn classify(subject: Subject, survey: &Survey, phi: Inst, request: &Request) -> Result<Carried, Obstacle> {
    let body = subject.scev.body;
    let (start, next) = subject.start_and_next(phi).expect("a header phi");
    if let Some(counter) = subject.counter(phi.into()) {
        return Ok(Carried::Induction(Step::Exact(counter)));
    }
    let dependent = dependents(subject, survey, phi, next);
    let Some(last) = next.as_inst().filter(|last| dependent.contains(last)) else { return Ok(Carried::Previous) };
    if let Some(amount) = float_step(subject, phi, last) {
        return match body[last].flags.contains(Flags::REASSOC) {
            true => Ok(Carried::Induction(Step::Float { update: last, amount })),
            false => Err(Obstacle::FloatOrder(vec![last])),
        };
    }
    let cycle = feeding(subject, last, &dependent);
    let chain: Vec<Inst> = subject.insts().filter(|&inst| inst != phi && cycle.contains(&inst)).collect();
    let (combine, flags) = combination(subject, phi, &chain, &cycle)?;
    let stray = dependent.iter().find(|inst| !cycle.contains(*inst));
    let leaves = cycle.iter().find(|&&inst| inst != last && survey.exit.is_some() && subject.is_used_after(inst));
    let is_carried_again = |&inst: &Inst| body.users(inst).any(|user| user != phi && subject.is_header_phi(user));
    if cycle.iter().any(is_carried_again) {
        return Err(Obstacle::Carried { phi, update: last });
    }
    if let Some(&user) = stray.or(leaves) {
        return Err(Obstacle::RunningResult { update: last, user });
    }
    let needed = match combine {
        Combine::Operator(Op::FAdd | Op::FMul) => Flags::REASSOC,
        Combine::Extreme(Intrinsic::MinNum | Intrinsic::MaxNum) => Flags::NNAN | Flags::NSZ,
        _ => Flags::empty(),
    };
    let skips_nans = matches!(combine, Combine::Extreme(Intrinsic::MinNum | Intrinsic::MaxNum))
        && chain.iter().all(|&inst| body[inst].op == Op::Call)
        && body.ctx.as_float(start).is_some_and(|start| !start.is_nan());
    let flags = if skips_nans { flags | needed } else { flags };
    let is_ordered = !flags.contains(needed);
    let can_keep_order = combine == Combine::Operator(Op::FAdd) && chain.len() == 1 && !is_fused(&body[last]);
    if is_ordered && !(request.may_add_in_order && can_keep_order) {
        return Err(Obstacle::FloatOrder(chain));
    }
    // Where every update can be skipped, the result may be a first value that their flags say nothing of.
    let can_skip = chain.iter().any(|&inst| matches!(link(subject, inst, &cycle), Some(Link::Passes)));
    let flags = if can_skip { flags & Flags::REASSOC } else { flags };
    Ok(Carried::Reduction(Reduction { combine, chain, flags, is_ordered, skips_nans }))
}

fn is_fused(data: &InstData) -> bool {
    data.intrinsic() == Some(Intrinsic::Fma)
}

/// The phi and all that one iteration computes from it.
fn dependents(subject: Subject, survey: &Survey, phi: Inst, next: Value) -> IndexSet<Inst> {
    let body = subject.scev.body;
    let waits_for_the_end = |user: Inst| {
        survey.accesses.get(&user).is_some_and(|store| store.place == Place::After) && body[user].operand(0) == next
    };
    let mut found: IndexSet<Inst> = [phi].into_iter().collect();
    let mut done = 0;
    while let Some(&inst) = found.get_index(done) {
        done += 1;
        found.extend(body.users(inst).filter(|&user| {
            subject.contains(body.block_of(user))
                && !subject.is_header_phi(user)
                && !is_ignored(body[user].intrinsic())
                && !waits_for_the_end(user)
        }));
    }
    found
}

/// Those of `among` that `last` is computed from, and itself.
fn feeding(subject: Subject, last: Inst, among: &IndexSet<Inst>) -> IndexSet<Inst> {
    let mut found: IndexSet<Inst> = [last].into_iter().collect();
    let mut done = 0;
    while let Some(&inst) = found.get_index(done) {
        done += 1;
        let operands = subject.scev.body[inst].operands().iter().filter_map(|operand| operand.as_inst());
        found.extend(operands.filter(|operand| among.contains(operand) && !subject.is_header_phi(inst)));
    }
    found
}

fn float_step(subject: Subject, phi: Inst, update: Inst) -> Option<Value> {
    let data = &subject.scev.body[update];
    let amount = match (data.op, data.operands()) {
        (Op::FAdd | Op::FSub, &[old, amount]) | (Op::FAdd, &[amount, old]) if old == phi.into() => amount,
        _ => return None,
    };
    subject.inside(amount).is_none().then_some(amount)
}

fn combination(
    subject: Subject,
    phi: Inst,
    chain: &[Inst],
    cycle: &IndexSet<Inst>,
) -> Result<(Combine, Flags), Obstacle> {
    let mut found: Option<(Combine, Inst)> = None;
    let mut common = Flags::FAST;
    for &inst in chain {
        match link(subject, inst, cycle).ok_or(Obstacle::Carried { phi, update: inst })? {
            Link::Combines(combine, flags) => {
                // Two ways of picking a counter could leave an earlier iteration with the greater value.
                let is_same = |(known, _)| known == combine && !matches!(combine, Combine::Last(_));
                if found.is_some_and(|known| !is_same(known)) {
                    return Err(Obstacle::Carried { phi, update: inst });
                }
                found = Some((combine, inst));
                common &= flags;
            }
            Link::Passes | Link::Compares => {}
        }
    }
    found.map(|(combine, _)| (combine, common)).ok_or(Obstacle::Carried { phi, update: phi })
}

fn link(subject: Subject, inst: Inst, cycle: &IndexSet<Inst>) -> Option<Link> {
    use Intrinsic::*;
    let body = subject.scev.body;
    let data = &body[inst];
    let is_chained = |value: &Value| value.as_inst().is_some_and(|inst| cycle.contains(&inst));
    let chained: Vec<usize> = (0..data.operands().len()).filter(|&index| is_chained(&data.operand(index))).collect();
    let combines = |combine| Some(Link::Combines(combine, data.flags));
    match (data.op, chained.as_slice()) {
        (Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor | Op::FAdd | Op::FMul, [_]) => {
            combines(Combine::Operator(data.op))
        }
        (Op::Sub, [0]) => combines(Combine::Operator(Op::Add)),
        (Op::FSub, [0]) => combines(Combine::Operator(Op::FAdd)),
        (Op::Call, &[index]) => match data.intrinsic()? {
            FMulAdd | Fma if index == 2 => combines(Combine::Operator(Op::FAdd)),
            pick @ (SMax | SMin | UMax | UMin | Minimum | Maximum) => combines(Combine::Extreme(pick)),
            pick @ (MinNum | MaxNum) => Some(Link::Combines(Combine::Extreme(pick), data.flags | Flags::NSZ)),
            _ => None,
        },
        (Op::ICmp | Op::FCmp, [_]) => {
            let mut selects = body.users(inst).filter(|user| cycle.contains(user));
            selects.all(|user| selected_extreme(subject, user).is_some()).then_some(Link::Compares)
        }
        (Op::Select, [0]) => combines(Combine::Operator(logical_operator(data)?.0)),
        (Op::Select, [0, _]) => {
            let flags = data.flags | body.def(data.operand(0))?.flags;
            Some(Link::Combines(Combine::Extreme(selected_extreme(subject, inst)?), flags))
        }
        (Op::Select, [0, ..]) => None,
        (Op::Select | Op::Phi, _) => {
            let choices = &data.operands()[usize::from(data.op == Op::Select)..];
            let mut others = choices.iter().copied().filter(|choice| !is_chained(choice));
            let Some(other) = others.next() else { return Some(Link::Passes) };
            others.all(|another| another == other).then(|| combines(replacement(subject, other)?))?
        }
        _ => None,
    }
}

/// For a select that is `condition && other` or `condition || other`.
pub fn logical_operator(select: &InstData) -> Option<(Op, Value)> {
    match *select.operands() {
        [_, other, Value::FALSE] if select.ty == Type::I1 => Some((Op::And, other)),
        [_, Value::TRUE, other] if select.ty == Type::I1 => Some((Op::Or, other)),
        _ => None,
    }
}

/// For `a < b ? a : b` and its like.
fn selected_extreme(subject: Subject, select: Inst) -> Option<Intrinsic> {
    let body = subject.scev.body;
    let &[condition, a, b] = body.def_if(select.into(), Op::Select)?.operands() else { return None };
    let test = body.def(condition).filter(|_| !body.ctx.is_ptr(body.type_of(a)))?;
    let is_straight = test.operands() == [a, b];
    let outcomes = test.int_predicate().map(IntPredicate::outcomes).or(test.float_predicate().map(|p| p.outcomes()))?;
    let (if_greater, if_less) = (outcomes & 2 != 0, outcomes & 4 != 0);
    if if_greater == if_less || !(is_straight || test.operands() == [b, a]) {
        return None;
    }
    let [least, greatest] = match test.int_predicate() {
        Some(predicate) if predicate.is_signed() => [Intrinsic::SMin, Intrinsic::SMax],
        Some(_) => [Intrinsic::UMin, Intrinsic::UMax],
        None => [Intrinsic::MinNum, Intrinsic::MaxNum],
    };
    Some(if if_less == is_straight { least } else { greatest })
}

fn replacement(subject: Subject, value: Value) -> Option<Combine> {
    let scev = subject.scev;
    if subject.inside(value).is_none() {
        return Some(Combine::Any(value));
    }
    let expr = scev.of(value).filter(|_| scev.body.ctx.is_int(scev.body.type_of(value)))?;
    let ascends = scev.as_const(subject.counter(value)?.step)? > 0;
    // The number at the far end of the type stands for "none yet", so the counter must not take it.
    let leaves_room = |&signed: &bool| {
        let (reach, all) = (scev.bounds(expr).read(signed), Interval::of_type(scev.bits(expr), signed));
        scev.never_wraps(expr, signed) && if ascends { reach.low > all.low } else { reach.high < all.high }
    };
    Some(Combine::Last(match ([true, false].into_iter().find(leaves_room)?, ascends) {
        (true, true) => Intrinsic::SMax,
        (true, false) => Intrinsic::SMin,
        (false, true) => Intrinsic::UMax,
        (false, false) => Intrinsic::UMin,
    }))
}
