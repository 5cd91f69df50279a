//! In which iteration each exit of a loop is taken.

use passlens_ir::{Block, IntPredicate};

use super::accesses::{Assumption, Claim, straighten};
use super::{Subject, Survey};
use crate::analysis::scev::Expr;
use crate::passes::loop_vectorize::obstacle::Obstacle;

/// Fills in the survey's counts, and its exit.
pub fn count(subject: Subject, survey: &mut Survey) -> Result<(), Obstacle> {
    let Subject { scev, shape, .. } = subject;
    let edges = scev.loops.exit_edges(scev.body, shape.id);
    let known = scev.counts(shape.id);
    for &edge in &edges {
        let exit = known.exits.iter().find(|exit| (exit.from, exit.to) == edge);
        let count = exit.and_then(|exit| exit.exact.or_else(|| assumed_count(subject, survey, edge)));
        let count = count.ok_or(Obstacle::Exit(scev.body.terminator(edge.0)))?;
        survey.counts.push(scev.resize(count, survey.index_bits, false));
    }
    survey.is_count_constant =
        survey.assumptions.is_empty() && survey.counts.iter().all(|&count| scev.as_const(count).is_some());
    match edges[..] {
        [] => return Err(Obstacle::Endless),
        [(from, to)] if from == shape.latch => survey.exit = Some(to),
        _ => {}
    }
    Ok(())
}

/// For a narrow counter that could wrap and so never reach its bound, as in `i <= n`: the count if it does not.
fn assumed_count(subject: Subject, survey: &mut Survey, (from, to): (Block, Block)) -> Option<Expr> {
    let Subject { scev, shape, .. } = subject;
    let branch = scev.body.terminator(from);
    let (condition, if_true, _) = scev.body[branch].as_conditional_branch()?;
    let test = scev.body.def(condition)?;
    let stays = test.int_predicate().map(|predicate| if if_true == to { predicate.inverse() } else { predicate })?;
    let sides = (scev.seen_from(test.operand(0), from)?, scev.seen_from(test.operand(1), from)?);
    let (stays, (counter, bound)) =
        if scev.is_invariant(sides.0, shape.id) { (stays.swapped(), (sides.1, sides.0)) } else { (stays, sides) };
    let is_narrow = scev.bits(counter) < survey.index_bits;
    let [counter, bound] = [counter, bound].map(|side| scev.resize(side, survey.index_bits, stays.is_signed()));

    let mut claims: Vec<Claim> = Vec::new();
    let counter = scev.as_affine(straighten(subject, survey, counter, &mut claims)?, shape.id)?;
    let step = scev.as_const(counter.step).filter(|step| step.unsigned_abs() == 1)?;
    let heads_for_bound = !stays.is_equality() && stays.is_less() == (step > 0);
    if claims.is_empty() || !heads_for_bound || !scev.is_invariant(bound, shape.id) {
        return None;
    }
    // Numbers that have been made wider compare alike as signed, and have room for one more.
    let (inside, bound) = match stays.holds_when_equal() {
        false => (stays, bound),
        true if is_narrow => {
            (if step > 0 { IntPredicate::Slt } else { IntPredicate::Sgt }, scev.add_const(bound, step))
        }
        true => return None,
    };
    survey.assumptions.extend(claims.into_iter().map(|claim| Assumption { user: branch, claim }));
    let end = scev.extreme(inside.swapped(), counter.start, bound);
    Some(scev.scale(scev.sub(end, counter.start), step))
}
