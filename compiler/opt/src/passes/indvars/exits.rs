//! Takes the counters out of the tests of a loop that has several exits, such as bounds checks.

use passlens_ir::{Body, Inst, IntPredicate, Intrinsic, Op, Use, Value};

use super::CHEAP;
use crate::analysis::Compare;
use crate::analysis::effects::is_idle;
use crate::analysis::fold::bool_const;
use crate::analysis::loop_shape::{LoopShape, closes_irreducible_cycle, is_defined_outside, loop_insts};
use crate::analysis::scev::{ExitCount, Expander, Expr, ScalarEvolution, Scev};
use crate::{Cost, PassContext, Rule};

const NEVER: Rule = Rule::new("exit-never-taken", "an exit is never taken if another is always taken before it");
const AT_ONCE: Rule =
    Rule::new("first-iteration-test", "a test that the counter moves away from can only fail in the first iteration");
const IN_ADVANCE: Rule = Rule::new(
    "exit-in-advance",
    "a loop with no effect may leave at once, by the exit whose number of iterations is the least",
);

pub const RULES: &[Rule] = &[NEVER, AT_ONCE, IN_ADVANCE];

/// Each exit is compared with every other.
pub const MAX_EXITS: usize = 12;
/// What computing one exit's count may cost.
const COUNT_LIMIT: Cost = 2 * CHEAP;

/// Finds the exits that are never taken, and those that are taken at once if at all.
pub fn settle(
    body: &mut Body,
    cx: &mut PassContext,
    evolution: &ScalarEvolution,
    shape: LoopShape,
    dead: &mut Vec<Inst>,
) {
    let counts = evolution.on(body).counts(shape.id);
    if !(2..=MAX_EXITS).contains(&counts.exits.len()) {
        return;
    }
    for (index, exit) in counts.exits.iter().enumerate() {
        let scev = evolution.on(body);
        if is_overtaken(scev, shape, &counts.exits, index) {
            if may_fire(body, cx, &NEVER, exit) {
                set_condition(body, exit, bool_const(!leaves_if(body, exit)).into(), dead);
            }
        } else if let Some((test, start)) = first_test(scev, shape, exit)
            && let mut expander = Expander::new(evolution)
            && expander.cost(body, cx.costs, start).is_some_and(|cost| cost <= CHEAP)
            && may_fire(body, cx, &AT_ONCE, exit)
        {
            let entrance = shape.entrance(body);
            let start = expander.expand(body, start, entrance);
            let source = body.terminator(exit.from);
            let test = body.build_at(body.end_of(shape.preheader), source).icmp(test.predicate, start, test.rhs);
            set_condition(body, exit, test, dead);
        }
    }
}

#[inline(never)]
fn is_overtaken(scev: Scev, shape: LoopShape, exits: &[ExitCount], index: usize) -> bool {
    let Some(count) = exits[index].exact else { return false };
    exits.iter().enumerate().filter(|&(other, _)| other != index).any(|(other, exit)| {
        let sooner = if other < index { IntPredicate::Ule } else { IntPredicate::Ult };
        exit.exact.is_some_and(|rival| {
            let bits = scev.bits(count).max(scev.bits(rival));
            scev.holds(sooner, scev.resize(rival, bits, false), scev.resize(count, bits, false), shape.preheader)
        })
    })
}

/// The exit's comparison, with the counter on the left, and that counter's first value.
#[inline(never)]
fn first_test(scev: Scev, shape: LoopShape, exit: &ExitCount) -> Option<(Compare, Expr)> {
    let body = scev.body;
    let test = Compare::of(body.def(condition(body, exit))?).filter(|test| !test.predicate.is_equality())?;
    let is_fixed = |test: &Compare| is_defined_outside(body, &scev.loops, shape.id, test.rhs);
    let test = [test, test.swapped()].into_iter().find(is_fixed)?;
    let counter = scev.seen_from(test.lhs, exit.from).filter(|_| body.ctx.is_int(body.type_of(test.lhs)))?;
    let rec = scev.as_affine(counter, shape.id)?;
    let stays = test.with_outcome(!leaves_if(body, exit)).predicate;
    let moves_away = stays.is_less() == (scev.as_const(rec.step)? < 0);
    (moves_away && scev.never_wraps(counter, stays.is_signed())).then_some((test, rec.start))
}

/// Gives each exit but the last a condition that is known before the loop, which simple-loop-unswitch then hoists.
pub fn decide_in_advance(
    body: &mut Body,
    cx: &mut PassContext,
    evolution: &ScalarEvolution,
    shape: LoopShape,
    dead: &mut Vec<Inst>,
) {
    let scev = evolution.on(body);
    let counts = scev.counts(shape.id);
    let is_settled = |exit: &&ExitCount| is_defined_outside(body, &scev.loops, shape.id, condition(body, exit));
    let can_be_taken = |exit: &&ExitCount| condition(body, exit) != bool_const(!leaves_if(body, exit)).into();
    let exits: Vec<ExitCount> = counts.exits.iter().filter(can_be_taken).skip_while(is_settled).copied().collect();
    if !(2..=MAX_EXITS).contains(&exits.len()) || !only_counts(scev, shape) {
        return;
    }
    compare_counts(body, cx, evolution, shape, &exits, dead);
}

/// For the exits that depend on a counter, in the order in which they run.
#[inline(never)]
fn compare_counts(
    body: &mut Body,
    cx: &mut PassContext,
    evolution: &ScalarEvolution,
    shape: LoopShape,
    exits: &[ExitCount],
    dead: &mut Vec<Inst>,
) {
    let scev = evolution.on(body);
    let counts = scev.counts(shape.id);
    let Some(trips) = exits.iter().map(|exit| exit.exact).collect::<Option<Vec<Expr>>>() else { return };
    let bits = trips.iter().map(|&count| scev.bits(count)).max().unwrap_or(1);
    let trips: Vec<Expr> = trips.into_iter().map(|count| scev.resize(count, bits, false)).collect();
    let mut expander = Expander::new(evolution);
    let is_cheap = |&count: &Expr| expander.cost(body, cx.costs, count).is_some_and(|cost| cost <= COUNT_LIMIT);
    let leading = exits[..exits.len() - 1].iter().take_while(|exit| !carries_result(scev, shape, &counts.exits, exit));
    let decided = leading.count();
    if decided == 0 || !trips.iter().all(is_cheap) || !cx.log.allows(&IN_ADVANCE) {
        return;
    }
    if cx.log.permitted(cx.costs.may_infer_check(), body[body.terminator(exits[0].from)].origin).is_none() {
        return;
    }
    let entrance = shape.entrance(body);
    // The loop need not have got as far as the test that a count is made from.
    let frozen = |count| {
        let is_defined = evolution.on(body).is_defined_at(count, entrance);
        let value = expander.expand(body, count, entrance);
        if is_defined { value } else { body.build_before(entrance).unary(Op::Freeze, value) }
    };
    let trips: Vec<Value> = trips.into_iter().map(frozen).collect();
    let mut least_later = trips[trips.len() - 1];
    let mut tests = Vec::new();
    for (index, exit) in exits[..exits.len() - 1].iter().enumerate().rev() {
        let predicate = if leaves_if(body, exit) { IntPredicate::Ule } else { IntPredicate::Ugt };
        let source = body.terminator(exit.from);
        let mut builder = body.build_at(body.end_of(shape.preheader), source);
        tests.extend((index < decided).then(|| builder.icmp(predicate, trips[index], least_later)));
        if index > 0 {
            let pair = [trips[index], least_later];
            least_later = builder.intrinsic(cx.module, Intrinsic::UMin, cx.ctx.int_type(bits), &pair).into();
        }
    }
    dead.extend(tests.iter().filter_map(|value| value.as_inst()));
    for (exit, test) in exits.iter().zip(tests.into_iter().rev()) {
        if cx.log.fire(&IN_ADVANCE, body[body.terminator(exit.from)].origin) {
            set_condition(body, exit, test, dead);
        }
    }
}

/// Whether the loop has no effect, and every iteration ends at its latch or at an exit that all iterations pass.
pub fn only_counts(scev: Scev, shape: LoopShape) -> bool {
    let (body, loops) = (scev.body, &*scev.loops);
    loops[shape.id].children.is_empty()
        && loop_insts(body, loops, shape.id).all(|inst| is_idle(scev.module, &body[inst]))
        && !loops[shape.id].blocks.iter().any(|&block| closes_irreducible_cycle(body, &scev.dominators, block))
        && loops.exit_edges(body, shape.id).len() == scev.counts(shape.id).exits.len()
}

/// Whether what follows the exit may use a value from the loop.
fn carries_result(scev: Scev, shape: LoopShape, exits: &[ExitCount], exit: &ExitCount) -> bool {
    let uses = loop_insts(scev.body, &scev.loops, shape.id).flat_map(|inst| scev.body.uses(inst));
    uses.filter(|used| !scev.loops.contains(shape.id, scev.body.block_of(used.user)))
        .any(|&used| !exits.iter().any(|other| other.from != exit.from && follows(scev, other, used)))
}

/// Whether a use outside the loop only ever sees the values that left by this exit.
pub fn follows(scev: Scev, exit: &ExitCount, used: Use) -> bool {
    let block = scev.body.use_block(used);
    block == exit.from || scev.body.single_predecessor(exit.to).is_some() && scev.dominators.dominates(exit.to, block)
}

pub fn condition(body: &Body, exit: &ExitCount) -> Value {
    body[body.terminator(exit.from)].operand(0)
}

fn leaves_if(body: &Body, exit: &ExitCount) -> bool {
    body.successors(exit.from)[0] == exit.to
}

fn may_fire(body: &Body, cx: &mut PassContext, rule: &Rule, exit: &ExitCount) -> bool {
    let origin = body[body.terminator(exit.from)].origin;
    cx.log.permitted(cx.costs.may_infer_check(), origin).is_some() && cx.log.fire(rule, origin)
}

fn set_condition(body: &mut Body, exit: &ExitCount, value: Value, dead: &mut Vec<Inst>) {
    dead.extend(condition(body, exit).as_inst());
    body.set_operand(body.terminator(exit.from), 0, value);
}
