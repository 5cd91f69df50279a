//! Loops that only count: the bits of a number, or the characters of a string.

use passlens_ir::{ApInt, Body, Inst, IntPredicate, Intrinsic, Op, Use, Value};

use crate::analysis::effects::is_idle;
use crate::analysis::fold::bool_const;
use crate::analysis::library::may_be_in_funclet;
use crate::analysis::loop_shape::{LoopShape, closes_irreducible_cycle, is_defined_outside, loop_insts};
use crate::analysis::scev::{Expander, Expr, ScalarEvolution, Scev};
use crate::analysis::{Compare, Query};
use crate::passes::inferattrs::standard_attributes;
use crate::{PassContext, Permission, Rule};

const POPULATION: Rule = Rule::new("population-count", "while (x) x &= x - 1 runs ctpop(x) times");
const LENGTH: Rule =
    Rule::new("bit-length", "while (x) x >>= 1 runs bits - ctlz(x) times, and x <<= 1 bits - cttz(x) times");
const ZEROS: Rule =
    Rule::new("count-zeros", "while (!(x & 1)) x >>= 1 runs cttz(x) times, and so from the top for ctlz");
const STRING: Rule = Rule::new("strlen", "while (*p) p++ runs strlen(p) times");

pub const RULES: &[Rule] = &[POPULATION, LENGTH, ZEROS, STRING];

const MAX_BLOCKS: usize = 3;

/// How each iteration changes a number.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Right,
    Left,
    ClearLowest,
}

enum Idiom {
    /// The loop goes on until `start`, after `lead` steps in advance, is zero; or else until a set bit is at the end.
    Bits {
        start: Value,
        step: Step,
        lead: u32,
        until_zero: bool,
    },
    String {
        function: &'static str,
        base: Value,
        start: Expr,
    },
}

/// Returns the loop's exit branch, and the condition that makes it leave, once nothing needs the loop.
pub fn replace_results(
    body: &mut Body,
    cx: &mut PassContext,
    evolution: &ScalarEvolution,
    shape: LoopShape,
) -> Option<(Inst, Value)> {
    let (scev, loops) = (evolution.on(body), &*evolution.loops);
    let blocks = &loops[shape.id].blocks;
    if blocks.len() > MAX_BLOCKS || !loop_insts(body, loops, shape.id).all(|inst| is_idle(cx.module, &body[inst])) {
        return None;
    }
    let [(from, to)] = loops.exit_edges(body, shape.id)[..] else { return None };
    let branch = body.terminator(from);
    let (condition, if_true, _) = body[branch].as_conditional_branch()?;
    let stays = stay_condition(cx.query(body), condition, if_true != to)?;
    let idiom = over_string(scev, shape, stays).or_else(|| over_bits(scev, cx, shape, stays))?;
    if !shape.runs_every_iteration(loops, &scev.dominators, from)
        || blocks.iter().any(|&block| closes_irreducible_cycle(body, &scev.dominators, block))
    {
        return None;
    }
    rewrite(body, cx, evolution, shape, &idiom, branch)?;
    Some((branch, bool_const(if_true == to).into()))
}

#[inline(never)]
fn rewrite(
    body: &mut Body,
    cx: &mut PassContext,
    evolution: &ScalarEvolution,
    shape: LoopShape,
    idiom: &Idiom,
    branch: Inst,
) -> Option<()> {
    let (scev, loops) = (evolution.on(body), &*evolution.loops);
    let uses_after = |body: &Body, inst| -> Vec<Use> {
        body.uses(inst).iter().copied().filter(|used| !loops.contains(shape.id, body.block_of(used.user))).collect()
    };
    let results: Vec<Inst> = loop_insts(body, loops, shape.id).filter(|&it| !uses_after(body, it).is_empty()).collect();
    let mut expander = Expander::new(evolution);
    let has_formula = |&inst: &Inst| {
        let formula = scev.result(inst, shape, scev.constant(64, 1));
        formula.is_some_and(|(last, _)| expander.cost(body, cx.costs, last).is_some())
    };
    if results.is_empty() || !results.iter().all(has_formula) {
        return None;
    }
    let (origin, (rule, permission)) = (body[branch].origin, idiom.rule(cx));
    cx.log.permitted(permission, origin).filter(|()| cx.log.allows(rule))?;
    let count = match *idiom {
        Idiom::Bits { start, step, lead, until_zero } => {
            count_bits(body, evolution, shape, branch, start, (step, lead, until_zero))
        }
        Idiom::String { function, base, start } => {
            let string = expander.expand_pointer(body, base, start, shape.entrance(body));
            call_length(body, cx, shape, branch, function, string)?
        }
    };
    cx.log.fired(rule, origin);
    let count = evolution.on(body).of(count)?;
    for inst in results {
        let (last, base) = evolution.on(body).result(inst, shape, count)?;
        expander.cost(body, cx.costs, last)?;
        let value = expander.expand_result(body, base, last, shape.entrance(body));
        uses_after(body, inst).into_iter().for_each(|used| body.set_operand(used.user, used.index as usize, value));
    }
    Some(())
}

impl Idiom {
    fn rule(&self, cx: &PassContext) -> (&'static Rule, Permission) {
        match *self {
            Self::String { .. } if may_be_in_funclet(cx.module, cx.function) => {
                (&STRING, Err("The call might lie in a funclet."))
            }
            Self::String { function, .. } => (&STRING, cx.may_call(function)),
            Self::Bits { step, until_zero, .. } => {
                let rule = match (step, until_zero) {
                    (Step::ClearLowest, _) => &POPULATION,
                    (_, true) => &LENGTH,
                    (_, false) => &ZEROS,
                };
                (rule, cx.costs.may_count_bits(step.counter(until_zero)))
            }
        }
    }
}

impl Step {
    fn counter(self, until_zero: bool) -> Intrinsic {
        match (self, until_zero) {
            (Self::ClearLowest, _) => Intrinsic::CtPop,
            (Self::Right, true) | (Self::Left, false) => Intrinsic::Ctlz,
            (Self::Right, false) | (Self::Left, true) => Intrinsic::Cttz,
        }
    }
}

/// The comparison with a constant that keeps the loop going, with a strict predicate.
fn stay_condition(query: Query, condition: Value, stays_if: bool) -> Option<Compare> {
    let test = query.as_compare(condition)?.with_outcome(stays_if);
    let limit = query.ctx.as_int(test.rhs)?;
    if !matches!(test.predicate, IntPredicate::Uge | IntPredicate::Sge) {
        return Some(test);
    }
    let is_least = if test.predicate.is_signed() { limit.is_signed_min() } else { limit.is_zero() };
    let below = query.ctx.big_int(query.ty(test.rhs), limit.add_i64(-1));
    (!is_least).then(|| Compare::new(test.predicate.strict(), test.lhs, below))
}

fn over_string(scev: Scev, shape: LoopShape, stays: Compare) -> Option<Idiom> {
    let (body, ctx) = (scev.body, &scev.body.ctx);
    let load = stays.lhs.as_inst().filter(|&load| body[load].op == Op::Load && body[load].is_simple_access())?;
    let address = scev.as_affine(scev.operand(load, 0)?, shape.id)?;
    let bytes = scev
        .as_unsigned(address.step)
        .filter(|&bytes| ctx.int_bits(body[load].ty).map(u64::from) == bytes.checked_mul(8))?;
    let is_wide = || {
        scev.module.flag_number("wchar_size") == Some(bytes)
            && body[load].access().is_some_and(|it| it.align.bytes() >= bytes)
    };
    let function = if bytes == 1 { "strlen" } else { is_wide().then_some("wcslen")? };
    let is_plain = ctx.address_space(body.type_of(body[load].operand(0))) == Some(0);
    (stays.predicate == IntPredicate::Ne && ctx.is_zero(stays.rhs) && is_plain).then_some(Idiom::String {
        function,
        base: scev.pointer_base(address.start)?,
        start: address.start,
    })
}

fn over_bits(scev: Scev, cx: &PassContext, shape: LoopShape, stays: Compare) -> Option<Idiom> {
    let query = cx.query(scev.body);
    let limit = query.int(stays.rhs).filter(|limit| (2..=64).contains(&limit.bits()))?;
    let mask = query.with_int(stays.lhs, Op::And);
    let (tested, wanted, ignored, until_zero) = match (stays.predicate, mask) {
        (IntPredicate::Eq, Some((value, mask))) if limit.is_zero() && mask.is_one() => {
            (value, Some(Step::Right), 0, false)
        }
        (IntPredicate::Sgt, _) if limit.is_all_ones() => (stays.lhs, Some(Step::Left), 0, false),
        (IntPredicate::Ne, _) if limit.is_zero() => (stays.lhs, None, 0, true),
        (IntPredicate::Ugt, _) if limit.is_low_mask() => (stays.lhs, Some(Step::Right), limit.active_bits(), true),
        _ => return None,
    };
    let (start, step, lead) = as_stepped(scev, query, shape, tested)?;
    let lead = lead.checked_add(ignored).filter(|&lead| lead < limit.bits())?;
    // With no bit set, the search for one never ends.
    let ends = until_zero || shape.must_progress(scev.body, cx.function) || lead == 0 && query.is_non_zero(start);
    (ends && wanted.is_none_or(|wanted| wanted == step)).then_some(Idiom::Bits { start, step, lead, until_zero })
}

/// A value of the loop as a start, what each iteration does to it, and how often that is done before the first test.
fn as_stepped(scev: Scev, query: Query, shape: LoopShape, value: Value) -> Option<(Value, Step, u32)> {
    let body = scev.body;
    let of_phi = |phi: Inst| {
        let (start, next) =
            shape.start_and_next(body, phi).filter(|&(_, next)| value == next || value == phi.into())?;
        let is_by_one = |op| query.with_int(next, op).is_some_and(|(source, by)| source == phi.into() && by.is_one());
        let is_one_less =
            |less| query.with_int(less, Op::Add).is_some_and(|(it, by)| it == phi.into() && by.is_all_ones());
        let clears = |(a, b): (Value, Value)| a == phi.into() && is_one_less(b) || b == phi.into() && is_one_less(a);
        let is_non_negative =
            || Some(scev.bounds_at(scev.seen_from(start, shape.header)?, shape.preheader).is_non_negative());
        let step = if is_by_one(Op::LShr) || is_by_one(Op::AShr) && is_non_negative()? {
            Step::Right
        } else if is_by_one(Op::Shl) {
            Step::Left
        } else {
            query.binary(next, Op::And).is_some_and(clears).then_some(Step::ClearLowest)?
        };
        Some((start, step, u32::from(value == next)))
    };
    let by_counter = || {
        let (source, amount) = query.binary(value, Op::LShr)?;
        let counter = scev.as_affine(scev.seen_from(amount, shape.latch)?, shape.id)?;
        let is_regular =
            scev.as_const(counter.step) == Some(1) && is_defined_outside(body, &scev.loops, shape.id, source);
        is_regular.then_some((source, Step::Right, u32::try_from(scev.as_unsigned(counter.start)?).ok()?))
    };
    body.phis(shape.header).find_map(of_phi).or_else(by_counter)
}

/// How often the back edge is taken.
fn count_bits(
    body: &mut Body,
    evolution: &ScalarEvolution,
    shape: LoopShape,
    branch: Inst,
    start: Value,
    (step, lead, until_zero): (Step, u32, bool),
) -> Value {
    let (scev, module) = (evolution.on(body), evolution.module);
    let ty = body.type_of(start);
    let bits = module.ctx.int_bits(ty).expect("an integer");
    let number = |value: u32| Value::from(module.ctx.int(ty, value.into()));
    // Steps that are sure to count can be subtracted afterwards, and the guard of the loop then often folds away.
    let least = scev.seen_from(start, shape.header).map_or(0, |it| scev.bounds_at(it, shape.preheader).unsigned.low);
    let all_count = until_zero && ApInt::new(64, least as u64).active_bits() >= lead;
    let mut builder = body.build_at(body.end_of(shape.preheader), branch);
    let first = match step {
        _ if all_count || lead == 0 => start,
        Step::Right => builder.binary(Op::LShr, start, number(lead)),
        Step::Left => builder.binary(Op::Shl, start, number(lead)),
        Step::ClearLowest => {
            let less = builder.binary(Op::Sub, start, number(1));
            builder.binary(Op::And, start, less)
        }
    };
    let args = if step == Step::ClearLowest { &[first][..] } else { &[first, Value::FALSE] };
    let mut count = builder.intrinsic(module, step.counter(until_zero), ty, args).into();
    if until_zero && step != Step::ClearLowest {
        count = builder.binary(Op::Sub, number(bits), count);
    }
    if all_count && lead > 0 { builder.binary(Op::Sub, count, number(lead)) } else { count }
}

fn call_length(
    body: &mut Body,
    cx: &PassContext,
    shape: LoopShape,
    branch: Inst,
    name: &str,
    string: Value,
) -> Option<Value> {
    let pointer = body.type_of(string);
    let signature = cx.ctx.function_type(cx.layout.index_type(pointer), &[pointer], false);
    let callee = cx.module.declare_function(name, signature, standard_attributes(cx.module, name, 1))?;
    let call = body.build_at(body.end_of(shape.preheader), branch).call(cx.module, callee, &[string]);
    Some(call.into())
}
