//! What the range of a counter says about the instructions that use it.

use passlens_ir::{Body, Flags, HashMap, Inst, InstData, IntPredicate, Op, Value};

use crate::analysis::fold::bool_const;
use crate::analysis::loop_shape::LoopShape;
use crate::analysis::scev::{Expr, Kind, ScalarEvolution, Scev};
use crate::transform::merge::replace_with_equal;
use crate::{PassContext, Rule};

const DECIDE: Rule = Rule::new("decide-comparison", "a comparison that the loop's guards imply is a constant");
const UNSIGNED: Rule = Rule::new("unsigned-division", "x sdiv y = x udiv y, and so for srem, when neither is negative");
const REMAINDER: Rule = Rule::new("small-remainder", "i urem n = i when i u< n");
const NO_WRAP: Rule = Rule::new("no-wrap", "arithmetic on a counter that stays in range does not wrap");
const TWIN: Rule = Rule::new("merge-counters", "two counters with the same start and step are equal");

pub const RULES: &[Rule] = &[DECIDE, UNSIGNED, REMAINDER, NO_WRAP, TWIN];

enum Change {
    Replace(Rule, Value),
    Unsigned(Op),
    AddFlags(Flags),
}

pub fn simplify(
    body: &mut Body,
    cx: &mut PassContext,
    evolution: &ScalarEvolution,
    shape: LoopShape,
    dead: &mut Vec<Inst>,
) {
    let loops = &evolution.loops;
    let blocks = loops[shape.id].blocks.iter().filter(|&&block| loops.innermost(block) == Some(shape.id));
    let insts = blocks.flat_map(|&block| body.insts(block));
    let changes: Vec<_> = insts.filter_map(|inst| Some((inst, find_change(evolution.on(body), inst)?))).collect();
    for (inst, change) in changes {
        let origin = body[inst].origin;
        match change {
            Change::Replace(rule, value) if cx.log.fire(&rule, origin) => {
                body.replace_all_uses(inst, value);
                dead.push(inst);
            }
            Change::Unsigned(op) if cx.log.fire(&UNSIGNED, origin) => body.inst_mut(inst).op = op,
            Change::AddFlags(flags) if cx.log.fire(&NO_WRAP, origin) => body.inst_mut(inst).flags |= flags,
            _ => {}
        }
    }
}

fn find_change(scev: Scev, inst: Inst) -> Option<Change> {
    let data = &scev.body[inst];
    let block = scev.body.block_of(inst);
    if !matches!(data.op, Op::ICmp | Op::SDiv | Op::SRem | Op::URem | Op::Add | Op::Sub | Op::Mul)
        || data.flags.contains(Flags::NO_WRAP)
    {
        return None;
    }
    let (lhs, rhs) = (scev.operand(inst, 0)?, scev.operand(inst, 1)?);
    let counts = |expr| scev.mentions(expr, &|kind| matches!(kind, Kind::Rec(_)));
    if !counts(lhs) && !counts(rhs) {
        return None;
    }
    let is_non_negative = |expr| scev.bounds_at(expr, block).is_non_negative();
    match data.op {
        Op::ICmp => {
            Some(Change::Replace(DECIDE, bool_const(scev.decide(data.int_predicate()?, lhs, rhs, block)?).into()))
        }
        Op::SDiv | Op::SRem => {
            let op = if data.op == Op::SDiv { Op::UDiv } else { Op::URem };
            (is_non_negative(lhs) && is_non_negative(rhs)).then_some(Change::Unsigned(op))
        }
        Op::URem => scev.holds(IntPredicate::Ult, lhs, rhs, block).then(|| Change::Replace(REMAINDER, data.operand(0))),
        _ => Some(proven_flags(scev, inst, data, lhs, rhs)).filter(|flags| !flags.is_empty()).map(Change::AddFlags),
    }
}

fn proven_flags(scev: Scev, inst: Inst, data: &InstData, lhs: Expr, rhs: Expr) -> Flags {
    let [a, b] = [lhs, rhs].map(|expr| scev.bounds_at(expr, scev.body.block_of(inst)));
    let fits = |&(_, signed): &(Flags, bool)| {
        let (a, b) = (a.read(signed), b.read(signed));
        let result = match data.op {
            Op::Add => a.plus(b),
            Op::Sub => a.plus(b.negated()),
            _ => a.times(b),
        };
        result.fits(scev.bits(lhs), signed)
    };
    let proven: Flags =
        [(Flags::NUW, false), (Flags::NSW, true)].into_iter().filter(fits).map(|(flag, _)| flag).collect();
    proven.difference(data.flags)
}

/// Must run before scalar evolution is asked anything: it may weaken the flags of the counter that stays.
pub fn merge_twins(body: &mut Body, cx: &mut PassContext, shape: LoopShape) {
    let mut known: HashMap<(Value, Value), (Inst, Inst)> = HashMap::default();
    for phi in body.phis(shape.header).collect::<Vec<_>>() {
        let Some((start, Value::Inst(next))) = shape.start_and_next(body, phi) else { continue };
        if body[next].op != Op::Add || body[next].operand(0) != phi.into() || !body[next].operand(1).is_const() {
            continue;
        }
        let (twin, twin_next) = *known.entry((start, body[next].operand(1))).or_insert((phi, next));
        if twin != phi && body.block_of(next) == body.block_of(twin_next) && cx.log.fire(&TWIN, body[phi].origin) {
            if body.comes_before(next, twin_next) {
                body.move_inst(twin_next, passlens_ir::Position::Before(next));
            }
            body.replace(phi, twin);
            replace_with_equal(body, next, twin_next);
        }
    }
}
