//! Simplifies instructions with what the branches that lead to them say about their operands.

use passlens_ir::graph::DomTree;
use passlens_ir::{ApInt, Body, Extra, Flags, Inst, InstData, IntPredicate, Op, Value};

use crate::analysis::Compare;
use crate::analysis::fold::{bool_const, checked_operation, min_max_predicate};
use crate::analysis::path_ranges::{PathRanges, only_value};
use crate::analysis::range::Range;
use crate::transform::cfg::{constant_target, replace_with_jump};
use crate::transform::dead::{erase_dead, erase_unreachable_blocks};
use crate::transform::weights::remove_case;
use crate::{Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "correlated-propagation",
    summary: "Uses what earlier branches have shown",
    explanation: "After `if (x < 10)`, x is below 10 on one side and not on the other. This pass follows such ranges \
                  through arithmetic and phis. They settle later comparisons, rule out cases of a switch, and let \
                  signed operations become cheaper unsigned ones.",
    run: Run::Function(run),
    rules: || {
        vec![DECIDE, CONSTANT, COMMON, SELECT_ARM, UNSIGNED, NO_WRAP, NO_OVERFLOW, UNCHANGED, NARROW, DEAD_CASE, BRANCH]
    },
};

const DECIDE: Rule = Rule::new("decide-comparison", "a comparison that earlier branches imply is a constant");
const CONSTANT: Rule = Rule::new("known-constant", "where x == c has been tested, x is c");
const COMMON: Rule = Rule::new("common-value", "phi(x, c) is x, if c comes in where x == c has been tested");
const SELECT_ARM: Rule = Rule::new("select-on-edge", "on an edge where c is known, select c, a, b is one of its arms");
const UNSIGNED: Rule = Rule::new("unsigned", "a signed operation on numbers that are not negative is the unsigned one");
const NO_WRAP: Rule = Rule::new("no-wrap", "arithmetic whose operands are in range does not wrap");
const NO_OVERFLOW: Rule = Rule::new("no-overflow", "checked arithmetic whose operands are in range never overflows");
const UNCHANGED: Rule =
    Rule::new("within-range", "a mask, remainder, minimum or maximum leaves a value in range alone");
const NARROW: Rule =
    Rule::new("narrow-division", "x udiv y = zext(trunc x udiv trunc y) when both fit, and so for urem");
const DEAD_CASE: Rule = Rule::new("dead-case", "a case outside the range of the value is never taken");
const BRANCH: Rule = Rule::new("constant-branch", "a branch on a constant goes one way");

enum Change {
    Replace(Value),
    Become(InstData),
    AddFlags(Flags),
    Unchecked(Op, Flags),
    Narrow(u32),
}

fn run(body: &mut Body, cx: &mut PassContext) {
    let dominators = cx.analyses.dominators(body);
    let mut ranges = PathRanges::new(&dominators);
    // Edges go only after the walk, which relies on the dominators.
    let mut dead = Vec::new();
    let mut dead_cases = Vec::new();
    for &block in dominators.reverse_postorder() {
        ranges.enter(cx.query(body), block);
        let mut next = body.first_inst(block);
        while let Some(inst) = next {
            next = body.next(inst);
            match body[inst].op {
                Op::Phi => simplify_inputs(body, cx, &ranges, inst, &mut dead),
                Op::Switch => dead_cases.extend(find_dead_cases(body, cx, &ranges, inst)),
                _ => {}
            }
            if let Some((rule, change)) = find_change(body, cx, &ranges, &dominators, inst)
                && cx.log.fire(&rule, body[inst].origin)
            {
                apply(body, inst, change);
                dead.push(inst);
            }
            ranges.step(cx.query(body), inst);
        }
    }
    erase_dead(cx.module, body, dead);
    let revision = body.cfg_revision();
    for (switch, index) in dead_cases.into_iter().rev() {
        if cx.log.fire(&DEAD_CASE, body[switch].origin) {
            remove_case(body, switch, index);
        }
    }
    for &block in dominators.reverse_postorder() {
        let branch = body.terminator(block);
        if let Some(target) = constant_target(body, branch)
            && cx.log.fire(&BRANCH, body[branch].origin)
        {
            replace_with_jump(cx.module, body, branch, target);
        }
    }
    if body.cfg_revision() != revision {
        erase_unreachable_blocks(body);
    }
}

fn find_dead_cases(body: &Body, cx: &PassContext, ranges: &PathRanges, switch: Inst) -> Vec<(Inst, usize)> {
    let Some(range) = ranges.at(cx.query(body), body[switch].operand(0), body.block_of(switch)) else {
        return Vec::new();
    };
    let is_dead =
        |&index: &usize| body.ctx.as_int(body[switch].operand(index)).is_some_and(|case| !range.contains(case));
    (1..body[switch].operands().len()).filter(is_dead).map(|index| (switch, index)).collect()
}

/// The phi's one input that is no constant, if it equals each of the constants on that one's edge.
fn common_value(body: &Body, cx: &PassContext, ranges: &PathRanges, phi: Inst) -> Option<Value> {
    let (data, block) = (&body[phi], body.block_of(phi));
    let value = *data.operands().iter().find(|value| !value.is_const())?;
    let mut others = data.incoming().filter(|&(_, input)| input != value).peekable();
    others.peek()?;
    let dominators = cx.analyses.dominators(body);
    let query = cx.query(body).with_dominators(&dominators);
    let is_equal = |(from, input): (_, Value)| {
        let end = body.terminator(from);
        input.is_const()
            && ranges.is_forward(from, block)
            && query.is_available(value, end)
            && ranges.on_edge(query, value, from, block).is_some_and(|it| only_value(body, data.ty, &it) == Some(input))
            && query.at(end).is_never_undef_or_poison(value)
    };
    (body.ctx.is_int(data.ty) && others.all(is_equal)).then_some(value)
}

fn simplify_inputs(body: &mut Body, cx: &mut PassContext, ranges: &PathRanges, phi: Inst, dead: &mut Vec<Inst>) {
    let block = body.block_of(phi);
    if let Some(value) = common_value(body, cx, ranges, phi)
        && cx.log.fire(&COMMON, body[phi].origin)
    {
        return (0..body[phi].operands().len()).for_each(|index| body.set_operand(phi, index, value));
    }
    let mut changes = Vec::new();
    let is_uniform = body[phi].operands().windows(2).all(|pair| pair[0] == pair[1]);
    for (index, (from, value)) in body[phi].incoming().enumerate() {
        if is_uniform || value.is_const() {
            continue;
        }
        let query = cx.query(body);
        let known = |value| {
            if ranges.is_forward(from, block) {
                return only_value(body, query.ty(value), &ranges.on_edge(query, value, from, block)?);
            }
            // The walk has yet to reach a loop's latch, so only the test that goes round again is known.
            let (_, holds) = query.test_on_edge(from, block).filter(|&(condition, _)| condition == value)?;
            Some(if holds { Value::TRUE } else { Value::FALSE })
        };
        let arm = || {
            let [condition, if_true, if_false] = query.as_select(value)?;
            Some((SELECT_ARM, if known(condition)? == Value::TRUE { if_true } else { if_false }))
        };
        changes
            .extend(known(value).map(|constant| (CONSTANT, constant)).or_else(arm).map(|change| (index, from, change)));
    }
    // Several edges from one block must bring the same value, so they change together.
    let mut decided = passlens_ir::HashMap::default();
    for (index, from, (rule, value)) in changes {
        if *decided.entry(from).or_insert_with(|| cx.log.fire(&rule, body[phi].origin)) {
            dead.extend(body[phi].operand(index).as_inst());
            body.set_operand(phi, index, value);
        }
    }
}

fn find_change(
    body: &Body,
    cx: &PassContext,
    ranges: &PathRanges,
    dominators: &DomTree,
    inst: Inst,
) -> Option<(Rule, Change)> {
    let query = cx.query(body);
    let data = &body[inst];
    let block = body.block_of(inst);
    let range = |index| ranges.at(query, data.operand(index), block);
    let are_non_negative = || {
        data.operands().iter().enumerate().all(|(index, _)| range(index).is_some_and(|range| range.is_non_negative()))
    };
    let unsigned =
        |op, flags| Some((UNSIGNED, Change::Become(InstData::new(op, data.ty, data.operands()).with_flags(flags))));
    let first = || Some((UNCHANGED, Change::Replace(data.operand(0))));
    match data.op {
        Op::ICmp => {
            let compare = Compare::of(data)?;
            let lhs = range(0)?;
            let rhs = range(1)?;
            let by_order = || query.with_dominators(dominators).at(inst).decide_by_order(compare);
            if let Some(outcome) = lhs.compare(compare.predicate, &rhs).or_else(by_order) {
                return Some((DECIDE, Change::Replace(bool_const(outcome).into())));
            }
            let extra = Extra::ICmp(compare.predicate.with_signedness(false));
            (compare.predicate.is_signed() && lhs.is_non_negative() && rhs.is_non_negative())
                .then(|| (UNSIGNED, Change::Become(data.clone().with_extra(extra).with_flags(Flags::SAMESIGN))))
        }
        Op::Select => {
            let holds = range(0)?.as_single()?.is_one();
            Some((CONSTANT, Change::Replace(data.operand(if holds { 1 } else { 2 }))))
        }
        Op::Br | Op::Switch | Op::Ret if data.operands().first().is_some_and(|value| !value.is_const()) => {
            let is_tail_result = body
                .def(data.operand(0))
                .is_some_and(|call| call.flags.contains(Flags::MUST_TAIL) || call.op == Op::BitCast);
            let constant = only_value(body, query.ty(data.operand(0)), &range(0)?).filter(|_| !is_tail_result)?;
            Some((CONSTANT, Change::Replace(constant)))
        }
        Op::SDiv if are_non_negative() => unsigned(Op::UDiv, data.flags),
        Op::SRem if are_non_negative() => unsigned(Op::URem, data.flags),
        Op::AShr if range(0)?.is_non_negative() => unsigned(Op::LShr, data.flags),
        Op::SExt if are_non_negative() => unsigned(Op::ZExt, Flags::NNEG),
        Op::SiToFp if are_non_negative() => unsigned(Op::UiToFp, Flags::NNEG),
        Op::ZExt if !data.flags.contains(Flags::NNEG) && are_non_negative() => {
            Some((UNSIGNED, Change::AddFlags(Flags::NNEG)))
        }
        Op::And if range(0)?.umax().is_subset_of(query.int(data.operand(1)).filter(|mask| mask.is_low_mask())?) => {
            first()
        }
        Op::URem if range(0)?.compare(IntPredicate::Ult, &range(1)?) == Some(true) => first(),
        Op::UDiv | Op::URem => {
            let (lhs, rhs) = (range(0)?, range(1)?);
            let bits = lhs.umax().active_bits().max(rhs.umax().active_bits()).next_power_of_two().max(32);
            (bits < lhs.bits()).then_some((NARROW, Change::Narrow(bits)))
        }
        Op::Add | Op::Sub | Op::Mul | Op::Shl if !data.flags.contains(Flags::NO_WRAP) => {
            let flags = proven_flags(data.op, &range(0)?, &range(1)?).difference(data.flags);
            (!flags.is_empty()).then_some((NO_WRAP, Change::AddFlags(flags)))
        }
        Op::Call => match (min_max_predicate(data.intrinsic()?), checked_operation(data.intrinsic()?)) {
            (Some(predicate), _) => {
                let (lhs, rhs) = (range(0)?, range(1)?);
                let is_first = lhs.compare(predicate.non_strict(), &rhs).or(lhs.compare(predicate.strict(), &rhs))?;
                Some((UNCHANGED, Change::Replace(data.operand(usize::from(!is_first)))))
            }
            (_, Some((op, flag))) => proven_flags(op, &range(0)?, &range(1)?)
                .contains(flag)
                .then_some((NO_OVERFLOW, Change::Unchecked(op, flag))),
            _ => None,
        },
        _ => None,
    }
}

fn proven_flags(op: Op, lhs: &Range, rhs: &Range) -> Flags {
    let holds = |&(_, signed): &(Flags, bool)| lhs.never_overflows(op, signed, rhs);
    [(Flags::NUW, false), (Flags::NSW, true)].into_iter().filter(holds).map(|(flag, _)| flag).collect()
}

fn apply(body: &mut Body, inst: Inst, change: Change) {
    let ctx = body.ctx.clone();
    let op = body[inst].op;
    let ty = body[inst].ty;
    let pair = |body: &Body| [body[inst].operand(0), body[inst].operand(1)];
    match change {
        Change::Replace(value) if op.is_terminator() => body.set_operand(inst, 0, value),
        Change::Replace(value) => body.replace_all_uses(inst, value),
        Change::Become(data) => body.rewrite(inst, data),
        Change::AddFlags(flags) => body.inst_mut(inst).flags |= flags,
        Change::Unchecked(op, flag) => {
            let [a, b] = pair(body);
            let result = body.build_before(inst).binary_with(op, flag, a, b);
            let empty = ctx
                .aggregate(ty, vec![ctx.poison(body.type_of(a)), ctx.big_int(passlens_ir::Type::I1, ApInt::zero(1))]);
            body.rewrite(
                inst,
                InstData::new(Op::InsertValue, ty, &[empty.into(), result]).with_extra(Extra::Indices([0].into())),
            );
        }
        Change::Narrow(bits) => {
            let operands = pair(body);
            let flags = body[inst].flags;
            let mut builder = body.build_before(inst);
            let [a, b] = operands.map(|value| match ctx.as_int(value) {
                Some(int) => ctx.big_int(ctx.int_type(bits), int.zext_or_trunc(bits)).into(),
                None => builder.cast(Op::Trunc, value, ctx.int_type(bits)),
            });
            let narrow = builder.binary_with(op, flags, a, b);
            body.rewrite(inst, InstData::new(Op::ZExt, ty, &[narrow]));
        }
    }
}
