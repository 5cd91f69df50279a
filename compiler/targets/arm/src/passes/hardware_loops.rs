//! Gives each counted innermost loop a counter of rounds that goes down to zero, and one of elements if it has lane masks.

use passlens_ir::{
    Attr, AttrSet, Attributes, Body, Diagnostic, Flags, Inst, IntPredicate, Intrinsic, Module, Name, Op, Type, Value,
};
use passlens_opt::analysis::loop_shape::{LoopShape, loop_insts};
use passlens_opt::analysis::scev::{Expander, Expr, ScalarEvolution, Scev};
use passlens_opt::transform::dead::{erase_dead, erase_with_operands};
use passlens_opt::transform::loop_form::{simplify_loops, with_form_rules};
use passlens_opt::{Cost, PassContext, Rule};

use crate::lower::{DECREMENT, DECREMENT_ELEMENTS, START, VCTP};

const COUNT: Rule = Rule::new("count-rounds", "a loop that goes round n times = one that counts n down to zero");
const ELEMENTS: Rule = Rule::new("count-elements", "active.lane.mask(i, n) = vctp(n - i), while i < n");

pub fn rules() -> Vec<Rule> {
    with_form_rules(&[COUNT, ELEMENTS])
}

/// How much may be spent before a loop on its number of rounds.
const BUDGET: Cost = 12;

/// A call that gives the lanes that hold elements, out of `total` at the start of the loop.
#[derive(Clone, Copy)]
struct Mask {
    call: Inst,
    lanes: i64,
    total: Expr,
}

pub fn run(body: &mut Body, cx: &mut PassContext) -> Result<(), Diagnostic> {
    let loops = simplify_loops(body, cx);
    let evolution = cx.evolution(body);
    let mut replaced = Vec::new();
    let shapes: Vec<_> =
        LoopShape::all(body, &loops).into_iter().filter(|shape| loops[shape.id].children.is_empty()).collect();
    for &shape in &shapes {
        let (insts, origin): (Vec<Inst>, _) = (loop_insts(body, &loops, shape.id).collect(), shape.origin(body));
        if insts.iter().any(|&inst| callee_name(cx.module, body, inst).is_some_and(|name| name == DECREMENT)) {
            continue;
        }
        let masks = masks(&evolution, cx, body, shape, &insts);
        match rounds(&evolution, cx, body, shape, &insts, !masks.is_empty()) {
            Ok(rounds) if cx.log.fire(&COUNT, origin) => {
                if !masks.is_empty() && cx.log.fire(&ELEMENTS, origin) {
                    count_elements(&evolution, cx.module, body, shape, &masks);
                    replaced.extend(masks.iter().map(|mask| mask.call));
                }
                replaced.extend(count_rounds(&evolution, cx.module, body, shape, rounds));
            }
            Ok(_) => {}
            Err(reason) => cx.log.declined(origin, || format!("This is no hardware loop: {reason}.")),
        }
    }
    for inst in replaced {
        if body.contains(inst) && body.is_unused(inst) {
            erase_with_operands(cx.module, body, inst);
        }
    }
    shapes.iter().for_each(|&shape| erase_unused_counters(cx.module, body, shape));
    Ok(())
}

fn callee_name(module: &Module, body: &Body, inst: Inst) -> Option<String> {
    body[inst].intrinsic()?;
    Some(module.name_of(module.direct_callee(&body[inst])?).to_string())
}

/// The number of rounds, which is known not to be zero.
fn rounds(
    evolution: &ScalarEvolution,
    cx: &PassContext,
    body: &Body,
    shape: LoopShape,
    insts: &[Inst],
    counts_elements: bool,
) -> Result<Expr, &'static str> {
    let is_call = |&inst: &Inst| {
        let copies = |intrinsic| matches!(intrinsic, Intrinsic::MemCpy | Intrinsic::MemMove | Intrinsic::MemSet);
        body[inst].call().is_some() && body[inst].intrinsic().is_none_or(copies)
    };
    if insts.iter().any(is_call) {
        return Err("it has a call, which would overwrite the counter in `lr`");
    }
    let scev = evolution.on(body);
    let counts = evolution.on(body).counts(shape.id);
    let back_edges = counts.exact.ok_or("its number of rounds is not known when it starts")?;
    let is_inside = |block| insts.contains(&body.terminator(block));
    let ending = body[body.terminator(shape.latch)].as_conditional_branch();
    ending.filter(|&(_, a, b)| !(is_inside(a) && is_inside(b))).ok_or("it is not left at its end")?;
    let is_bounded = counts_elements
        || scev.bits(back_edges) < 32
        || counts.max.is_some_and(|max| max < u32::MAX.into())
        || tests_counter_that_cannot_wrap(body, shape);
    let rounds = scev.add_const(scev.resize(back_edges, 32, false), 1);
    if !(is_bounded
        || scev.bits(back_edges) == 32 && scev.holds(IntPredicate::Ne, rounds, scev.constant(32, 0), shape.preheader))
    {
        return Err("its number of rounds may not fit 32 bits");
    }
    let cost = Expander::new(evolution).cost(body, cx.costs, rounds);
    cost.filter(|&cost| cost <= BUDGET || counts_elements)
        .map(|_| rounds)
        .ok_or("its number of rounds takes too long to compute")
}

/// Such a counter of 32 bits steps fewer than 2^32 times.
fn tests_counter_that_cannot_wrap(body: &Body, shape: LoopShape) -> bool {
    let condition = body[body.terminator(shape.latch)].as_conditional_branch().map(|branch| branch.0);
    let Some(test) = condition.and_then(|condition| body.def_if(condition, Op::ICmp)) else { return false };
    body.phis(shape.header).filter(|&phi| body[phi].ty == Type::I32).any(|phi| {
        let next = shape.start_and_next(body, phi).map(|(_, next)| next).filter(|next| test.operands().contains(next));
        next.and_then(|next| body.def_if(next, Op::Add)).is_some_and(|step| {
            let moves = body.ctx.as_int(step.operand(1)).is_some_and(|by| !by.is_zero());
            moves && step.operand(0) == phi.into() && step.flags.intersects(Flags::NSW | Flags::NUW)
        })
    })
}

/// The loop's lane masks, if it is known to end just when their elements run out.
fn masks(evolution: &ScalarEvolution, cx: &PassContext, body: &Body, shape: LoopShape, insts: &[Inst]) -> Vec<Mask> {
    let scev = evolution.on(body);
    let as_mask = |&call: &Inst| {
        let data = &body[call];
        let intrinsic = body[call].intrinsic()?;
        let lanes = i64::from([4, 8, 16].into_iter().find(|&lanes| data.ty == body.ctx.vector_type(Type::I1, lanes))?);
        let first = *data.args().first().filter(|&&first| body.type_of(first) == Type::I32)?;
        let counter = scev.as_affine(scev.of(first)?, shape.id)?;
        let total = match (intrinsic, scev.as_const(counter.step)?) {
            (Intrinsic::ActiveLaneMask, step) if step == lanes && scev.as_const(counter.start) == Some(0) => {
                scev.operand(call, 1)?
            }
            (_, step) if step == -lanes && callee_name(cx.module, body, call)?.starts_with(VCTP) => counter.start,
            _ => return None,
        };
        scev.is_invariant(total, shape.id).then_some(Mask { call, lanes, total })
    };
    let mut masks: Vec<Mask> = insts.iter().filter_map(as_mask).collect();
    let can_expand = |mask: &Mask| Expander::new(evolution).cost(body, cx.costs, mask.total).is_some();
    let counted = masks
        .iter()
        .copied()
        .find(|mask| can_expand(mask) && ends_with_elements(scev, body, shape, mask) == Some(true));
    masks.retain(|mask| counted.is_some_and(|counted| (counted.lanes, counted.total) == (mask.lanes, mask.total)));
    masks
}

/// Whether the loop goes round again exactly when more than a vector of elements was left for this round.
fn ends_with_elements(scev: Scev, body: &Body, shape: LoopShape, &Mask { lanes, total, .. }: &Mask) -> Option<bool> {
    use IntPredicate::*;
    let (condition, if_true, _) = body[body.terminator(shape.latch)].as_conditional_branch()?;
    let compare = condition.as_inst()?;
    let predicate = body.def_if(condition, Op::ICmp)?.int_predicate()?;
    let predicate = if if_true == shape.header { predicate } else { predicate.inverse() };
    let side = usize::from(scev.is_invariant(scev.operand(compare, 0)?, shape.id));
    let predicate = if side == 0 { predicate } else { predicate.swapped() };
    let counter = scev.as_affine(scev.operand(compare, side).filter(|&counter| scev.bits(counter) == 32)?, shape.id)?;
    let bound = scev.operand(compare, 1 - side)?;
    let step = scev.as_const(counter.step)?;
    let holds = |predicate, limit| scev.holds(predicate, total, scev.constant(32, limit), shape.preheader);
    if step == -lanes {
        let test = (scev.as_const(scev.sub(counter.start, total))?, scev.as_const(bound)?);
        return Some(match predicate {
            Ugt => test == (0, lanes),
            Sgt => (test == (0, lanes) || test == (-lanes, 0)) && holds(Sge, 0),
            _ => false,
        });
    }
    let start = scev.as_const(counter.start).filter(|&start| step == lanes && (start == 0 || start == lanes))?;
    if predicate != Ne {
        return Some(predicate == Ult && bound == total && start == lanes && holds(Sge, 0));
    }
    if let Some((total, bound)) = scev.as_unsigned(total).zip(scev.as_unsigned(bound)) {
        return Some(total != 0 && bound as i64 == (total as i64 + start - 1) & -lanes);
    }
    // A vectoriser rounds the total up to whole vectors, and counts up to that.
    let rounding = body.def_if(body[compare].operand(1 - side), Op::And)?;
    let sum = rounding.operand(0);
    let kept = body.ctx.as_int(rounding.operand(1))?.low_u64() as i64;
    let is_positive = body.def(sum).is_some_and(|sum| sum.flags.contains(Flags::NSW)) && holds(Sgt, 0);
    let limit = kept + lanes;
    let drops_nothing =
        limit == 1 << 32 || limit == 1 << 31 && is_positive || limit.count_ones() == 1 && holds(Ule, kept);
    // With no elements, the counter would have to wrap before it met its bound.
    let cannot_wrap = start == lanes && scev.is_poison_once_wrapped(body[compare].operand(side), shape, false);
    let has_elements = cannot_wrap || holds(Ne, 0) || holds(Sgt, 0);
    Some(scev.of(sum)? == scev.add_const(total, start - 1) && drops_nothing && has_elements)
}

fn call(module: &Module, body: &mut Body, before: Inst, name: &str, ty: Type, arguments: &[Value]) -> Option<Value> {
    let signature = module.ctx.function_type(ty, &vec![Type::I32; arguments.len()], false);
    let attrs = Attributes { function: AttrSet::of(&[Attr::NoUnwind, Attr::WillReturn]), ..Attributes::default() };
    let callee = module.declare_function(name, signature, attrs)?;
    Some(body.build_before(before).call(module, callee, arguments).into())
}

/// A phi that starts at `start`, and that `routine` takes `step` from at the end of each round. Gives both values.
fn add_counter(
    module: &Module,
    body: &mut Body,
    shape: LoopShape,
    start: Value,
    routine: &str,
    step: i64,
) -> Option<(Inst, Value)> {
    let back_edge = body.terminator(shape.latch);
    let next = call(module, body, back_edge, routine, Type::I32, &[start, module.ctx.int(Type::I32, step).into()])?;
    let phi = body
        .build_at(body.start_of(shape.header), back_edge)
        .phi(Type::I32, &[(shape.preheader, start), (shape.latch, next)]);
    body.set_operand(next.as_inst()?, 0, phi);
    let name = if routine == DECREMENT { "rounds" } else { "elements" };
    body.inst_mut(phi).name = Name::Text(module.ctx.symbol(name));
    body.inst_mut(next.as_inst()?).name = Name::Text(module.ctx.symbol(format!("{name}.left").as_str()));
    Some((phi, next))
}

/// Gives the test that it has replaced.
fn count_rounds(
    evolution: &ScalarEvolution,
    module: &Module,
    body: &mut Body,
    shape: LoopShape,
    rounds: Expr,
) -> Option<Inst> {
    let entrance = shape.entrance(body);
    let back_edge = body.terminator(shape.latch);
    let (old_test, if_true, _) = body[back_edge].as_conditional_branch()?;
    let rounds = Expander::new(evolution).expand(body, rounds, entrance);
    let start = call(module, body, entrance, START, Type::I32, &[rounds])?;
    let (_, left) = add_counter(module, body, shape, start, DECREMENT, 1)?;
    let predicate = if if_true == shape.header { IntPredicate::Ne } else { IntPredicate::Eq };
    let test = body.build_before(back_edge).icmp(predicate, left, module.ctx.int(Type::I32, 0));
    body.set_operand(back_edge, 0, test);
    old_test.as_inst().filter(|&test| body[test].call().is_none() && body[test].access().is_none())
}

fn count_elements(
    evolution: &ScalarEvolution,
    module: &Module,
    body: &mut Body,
    shape: LoopShape,
    masks: &[Mask],
) -> Option<()> {
    let Mask { lanes, total, .. } = masks[0];
    let entrance = shape.entrance(body);
    let total = Expander::new(evolution).expand(body, total, entrance);
    let (left, _) = add_counter(module, body, shape, total, DECREMENT_ELEMENTS, lanes)?;
    for mask in masks {
        let name = format!("{VCTP}{}", 128 / lanes);
        let ty = body[mask.call].ty;
        let new = call(module, body, mask.call, &name, ty, &[left.into()])?;
        body.replace_all_uses(mask.call, new);
    }
    Some(())
}

/// A counter that only the old test needed now feeds nothing but itself.
fn erase_unused_counters(module: &Module, body: &mut Body, shape: LoopShape) {
    for phi in body.phis(shape.header).collect::<Vec<_>>() {
        let Some((start, Value::Inst(next))) = body.contains(phi).then(|| shape.start_and_next(body, phi)).flatten()
        else {
            continue;
        };
        let is_step = matches!(body[next].op, Op::Add | Op::Sub | Op::GetElementPtr);
        if is_step && body.users(phi).all(|user| user == next) && body.users(next).all(|user| user == phi) {
            body.erase(phi);
            erase_dead(module, body, [next].into_iter().chain(start.as_inst()));
        }
    }
}
