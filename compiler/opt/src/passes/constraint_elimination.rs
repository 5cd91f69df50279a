//! Decides the comparisons that follow from several earlier ones.

use passlens_ir::{Block, Body, HashMap, IdSet, Inst, IntPredicate, Intrinsic, Op, Origin, Value, print};

use crate::analysis::constraints::{Claim, Effort, Fact, Facts, Place, Prover, claims_of};
use crate::analysis::fold::{bool_const, min_max_predicate};
use crate::analysis::{Compare, Query};
use crate::transform::dead::erase_dead;
use crate::{Parameter, Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "constraint-elimination",
    summary: "Removes checks that earlier ones imply",
    explanation: "After `i < j` and `j < len`, a test of `i < len` cannot fail. This pass writes the branches that lead \
                  to a test as linear inequalities, with what stays true of each loop's counters, and looks for a \
                  contradiction with its opposite. That removes many of Rust's bounds checks.",
    run: Run::Function(run),
    rules: || vec![IMPLIED, NO_OVERFLOW, ORDERED],
};

const IMPLIED: Rule =
    Rule::new("implied-comparison", "a comparison that the tests on the marked lines imply is a constant");
const NO_OVERFLOW: Rule = Rule::new("implied-overflow", "the tests on the marked lines say whether this overflows");
const ORDERED: Rule = Rule::new("implied-order", "the tests on the marked lines say which operand is the greater");

struct Finding {
    inst: Inst,
    value: Value,
    reasons: Vec<Origin>,
}

fn run(body: &mut Body, cx: &mut PassContext) {
    if body.next_block(body.entry()).is_none() && body.all_insts().all(|inst| body[inst].op != Op::Call) {
        return;
    }
    let findings = find(body, cx);
    let mut dead = Vec::new();
    for Finding { inst, value, reasons } in findings {
        let rule = match body[inst].op {
            Op::ICmp => &IMPLIED,
            Op::ExtractValue => &NO_OVERFLOW,
            _ => &ORDERED,
        };
        let own = body[inst].origin;
        if !cx.log.allows(rule) || cx.log.permitted(cx.costs.may_infer_check(), own).is_none() {
            continue;
        }
        let reasons = reasons.into_iter().filter(|_| cx.log.recording);
        cx.log.fired(rule, reasons.fold(own, |all, reason| cx.ctx.merge_origins(all, reason)));
        cx.log.name_value(&|| print::inst_name(cx.module, body, inst));
        body.replace_all_uses(inst, body.current_value(value).unwrap_or(value));
        dead.push(inst);
    }
    erase_dead(cx.module, body, dead);
}

fn find(body: &Body, cx: &PassContext) -> Vec<Finding> {
    let query = cx.query(body);
    let dominators = cx.analyses.dominators(body);
    let mut questions = Vec::new();
    let mut passing = HashMap::default();
    let facts = Facts::new(query, &dominators, |inst, place| match body[inst].op {
        Op::Br => passing.extend(passing_outcomes(query, inst)),
        _ => questions.extend(question(query, inst).map(|claim| (inst, claim, place))),
    });
    let prover = Prover::new(query, &dominators, &facts);
    let only_checks = cx.settings.has(Parameter::ChecksOnly);
    let mut decided = IdSet::default();
    let mut findings = Vec::new();
    let mut known = Vec::new();
    for (inst, claim, place) in questions {
        if only_checks && !passing.contains_key(&inst) {
            continue;
        }
        known.clear();
        known.extend(facts_of_sibling(query, inst, &decided));
        known.extend(facts.at(place_of_use(body, &facts, inst).unwrap_or(place)));
        let (outcomes, effort) = match passing.get(&inst) {
            Some(outcome) if prover.has_a_lead(claim, &known) => (std::slice::from_ref(outcome), Effort::Thorough),
            None if prover.is_promising(claim, &known) => (&[true, false][..], Effort::Quick),
            _ => continue,
        };
        let decide = |&outcome: &bool| {
            let (claim, value) = answer(body, inst, claim, outcome)?;
            Some(Finding { inst, value, reasons: prover.prove(claim, &known, effort)? })
        };
        if let Some(finding) = outcomes.iter().find_map(decide) {
            decided.insert(inst);
            findings.push(finding);
        }
    }
    findings
}

/// For a check, whose failure ends in a panic or the like: the tests that it makes, and how they pass.
fn passing_outcomes(query: Query, branch: Inst) -> impl Iterator<Item = (Inst, bool)> {
    let body = query.body;
    let is_dead_end = |block: Block| {
        let end = &body[body.terminator(block)];
        end.op == Op::Unreachable
            || end.op == Op::Invoke && body[body.terminator(end.blocks()[0])].op == Op::Unreachable
    };
    let check = body[branch].as_conditional_branch().filter(|&(_, a, b)| is_dead_end(a) != is_dead_end(b));
    let tests =
        check.into_iter().flat_map(move |(condition, _, if_false)| claims_of(query, condition, is_dead_end(if_false)));
    tests.map(|(test, outcome, _)| (test, outcome))
}

/// What would be worth knowing about an instruction. For a minimum or maximum, whether it is its first operand.
fn question(query: Query, inst: Inst) -> Option<Claim> {
    let data = &query.body[inst];
    if data.op != Op::Call {
        return Claim::of(query, data);
    }
    let (predicate, other) = match data.intrinsic()? {
        Intrinsic::Abs => (IntPredicate::Sge, query.ctx.zero(data.ty).into()),
        intrinsic => (min_max_predicate(intrinsic)?, data.operand(1)),
    };
    query.ctx.is_int(data.ty).then(|| Claim::Holds(Compare::new(predicate, data.operand(0), other)))
}

/// What must be proved for the question to have this outcome, and what the instruction then is.
fn answer(body: &Body, inst: Inst, claim: Claim, outcome: bool) -> Option<(Claim, Value)> {
    let data = &body[inst];
    match claim {
        Claim::Holds(_) if data.op == Op::Call && outcome => Some((claim, data.operand(0))),
        Claim::Holds(_) if data.intrinsic() == Some(Intrinsic::Abs) => None,
        Claim::Holds(compare) if data.op == Op::Call => {
            Some((Claim::Holds(Compare::new(compare.predicate, compare.rhs, compare.lhs)), compare.rhs))
        }
        _ => Some((claim.with_outcome(outcome), bool_const(outcome).into())),
    }
}

fn only_user(body: &Body, inst: Inst) -> Option<Inst> {
    body.users(inst).next().filter(|_| body.has_one_use(inst))
}

/// More may be known where a test's one use is than where the test is.
fn place_of_use(body: &Body, facts: &Facts, inst: Inst) -> Option<Place> {
    let user = only_user(body, inst).filter(|&user| body[user].op != Op::Phi)?;
    (body.block_of(user) != body.block_of(inst)).then(|| facts.start_of(body.block_of(user)))
}

/// In `a && b`, b only matters if a is true. Two tests must not each vouch for the other.
fn facts_of_sibling(query: Query, inst: Inst, decided: &IdSet<Inst>) -> impl Iterator<Item = Fact> {
    let body = query.body;
    let sibling = || {
        let user = only_user(body, inst)?;
        let (op, first, second) = query.logic_of(&body[user])?;
        let is_commutative = body[user].op != Op::Select && body.def_if(second, Op::ICmp).is_some();
        let other = if second == inst.into() { first } else { Some(second).filter(|_| is_commutative)? };
        (!decided.contains(other.as_inst()?)).then(|| Fact::all_of(query, other, op == Op::And))
    };
    sibling().into_iter().flatten()
}
