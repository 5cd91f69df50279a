//! Makes switches smaller, down to a plain branch.

use passlens_ir::{ApInt, Block, Body, HashMap, IdSet, Inst, Order, Value};

use super::Simplifier;
use super::blocks::MAX_EDGES_SEARCHED;
use super::edit::{branch, has_phis, is_dead_end, only_inst, switch};
use crate::analysis::range::Range;
use crate::transform::weights::{branch_weights, set_branch_weights};
use crate::{Parameter, Rule};

pub const RULES: &[Rule] = &[NEEDLESS_CASES, FULL_COVER, SHARE_ARMS, TO_BRANCH, TO_RANGE];

const NEEDLESS_CASES: Rule =
    Rule::new("needless-cases", "a case that cannot occur, or that goes where the default does, can be left out");
const FULL_COVER: Rule = Rule::new("cases-cover-all", "if the cases cover every value, one of them can be the default");
const SHARE_ARMS: Rule = Rule::new("share-arms", "cases that only jump to one place with the same values are one arm");
const TO_BRANCH: Rule = Rule::new("switch-to-branch", "a switch with the one case c is a branch on x == c");
const TO_RANGE: Rule = Rule::new("switch-to-range", "cases a to b with one target are the test x - a u<= b - a");

pub fn case_number(body: &Body, case: Value) -> &ApInt {
    body.ctx.as_int(case).expect("a case is an integer")
}

pub fn remove_needless_cases(s: &mut Simplifier, block: Block) -> Option<()> {
    let body = &*s.body;
    let terminator = s.body.terminator(block);
    let data = &body[terminator];
    let value = data.operand(0);
    let q = s.query().at(terminator);
    let (known, range) = (q.known_bits(value), q.range(value));
    let can_occur =
        |case: &ApInt| !case.intersects(&known.zero) && known.one.is_subset_of(case) && range.contains(case);
    let mut kept: Vec<usize> = (1..data.blocks().len()).collect();
    kept.retain(|&index| can_occur(case_number(body, data.operand(index))));
    let unknown_bits = known.bits() - known.known().count_ones();
    let covers_all = unknown_bits < 32 && kept.len() as u64 == 1 << unknown_bits
        || !range.is_full() && range.last().sub(range.first()).to_u64() == (kept.len() as u64).checked_sub(1);
    let promoted = kept.last().copied().filter(|_| covers_all && !is_dead_end(body, data.blocks()[0]));
    let default = promoted.unwrap_or(0);
    kept.retain(|&index| data.blocks()[index] != data.blocks()[default]);
    if kept.len() + 1 >= data.blocks().len() {
        return None;
    }

    let cases: Vec<(Value, Block)> = kept.iter().map(|&index| (data.operand(index), data.blocks()[index])).collect();
    let weights = branch_weights(body, terminator).map(|weights| {
        let joined = weights.iter().zip(data.blocks()).filter(|&(_, &to)| to == data.blocks()[default]);
        let joined = joined.fold(0u64, |sum, (&weight, _)| sum.saturating_add(weight));
        [joined].into_iter().chain(kept.iter().map(|&index| weights[index])).collect::<Vec<_>>()
    });
    let new = switch(value, data.blocks()[default], &cases);
    s.fire(if promoted.is_some() { &FULL_COVER } else { &NEEDLESS_CASES }, terminator)?;
    s.replace_terminator(block, new);
    set_branch_weights(s.body, terminator, weights.as_deref());
    Some(())
}

/// What the phis of some blocks receive on each edge, found without searching a phi more than once.
#[derive(Default)]
pub struct EdgeValues {
    read: IdSet<Block>,
    values: HashMap<(Block, Block), Vec<Value>>,
}

impl EdgeValues {
    pub fn get(&mut self, body: &Body, from: Block, to: Block) -> &[Value] {
        if self.read.insert(to) {
            for (count, phi) in body.phis(to).enumerate() {
                for (source, value) in body[phi].incoming() {
                    self.values.entry((source, to)).or_default().resize(count + 1, value);
                }
            }
        }
        self.values.get(&(from, to)).map_or(&[], Vec::as_slice)
    }
}

pub fn share_arms(s: &mut Simplifier, block: Block) -> Option<()> {
    let body = &*s.body;
    let terminator = s.body.terminator(block);
    let is_large = body.successors(block).len() > MAX_EDGES_SEARCHED;
    let mut edges = EdgeValues::default();
    let mut first_arms = HashMap::default();
    let mut moves = Vec::new();
    for (index, &arm) in body.successors(block).iter().enumerate() {
        let Some(target) = only_inst(body, arm).and_then(|only| only.as_jump()) else { continue };
        let shared = match has_phis(body, target) {
            true => *first_arms.entry((target, edges.get(body, arm, target).to_vec())).or_insert(arm),
            false if is_large && only_inst(body, target).is_none_or(|only| only.as_jump().is_none()) => target,
            false => arm,
        };
        moves.extend((shared != arm).then_some((index, shared)));
    }
    moves.first()?;
    s.fire(&SHARE_ARMS, terminator)?;
    moves.into_iter().rev().for_each(|(index, arm)| s.redirect(terminator, index, arm));
    Some(())
}

/// The range that distinct constants fill without a gap, unless that is all of their type.
pub fn filled_range(body: &Body, cases: impl Iterator<Item = Value>) -> Option<Range> {
    let mut numbers: Vec<&ApInt> = cases.map(|case| case_number(body, case)).collect();
    numbers.order_by(|a, b| a.unsigned_cmp(b));
    let next = |index: usize| numbers[(index + 1) % numbers.len()];
    let mut gaps = (0..numbers.len()).filter(|&index| numbers[index].add_i64(1) != *next(index));
    let last = gaps.next().filter(|_| gaps.next().is_none())?;
    Some(Range::inclusive(next(last).clone(), numbers[last].clone()))
}

pub fn to_branch(s: &mut Simplifier, block: Block) -> Option<()> {
    let body = &*s.body;
    let terminator = s.body.terminator(block);
    let data = &body[terminator];
    let value = data.operand(0);
    let default = data.blocks()[0];
    let first = *data.blocks().get(1)?;
    let second = data.cases().map(|(_, to)| to).find(|&to| to != first);
    let other = second.unwrap_or(default);
    if second.is_some() && !is_dead_end(body, default) {
        return None;
    }
    if !data.cases().all(|(_, to)| to == first || to == other) {
        return None;
    }
    let range_of = |target| filled_range(body, data.cases().filter(|&(_, to)| to == target).map(|(case, _)| case));
    let options =
        [(first, other), (other, first)].into_iter().filter_map(|(hit, miss)| Some((range_of(hit)?, hit, miss)));
    let (range, hit, miss) = options.min_by_key(|(range, ..)| range.as_single().is_none())?;
    let weights = branch_weights(body, terminator).map(|weights| {
        let towards = |target| weights.iter().zip(data.blocks()).filter(move |&(_, &to)| to == target);
        [hit, miss].map(|target| towards(target).fold(0u64, |sum, (&weight, _)| sum.saturating_add(weight)))
    });
    if range.as_single().is_some() {
        s.fire(&TO_BRANCH, terminator)?;
    } else {
        if !s.cx.settings.has(Parameter::SwitchRangeToIcmp) && !s.cx.settings.has(Parameter::SwitchToLookup) {
            return None;
        }
        may_test_range(s, terminator, &range)?;
        s.fire(&TO_RANGE, terminator)?;
    }
    let condition = s.range_test(terminator, value, &range);
    s.replace_terminator(block, branch(condition, hit, miss));
    set_branch_weights(s.body, terminator, weights.as_ref().map(|weights| &weights[..]));
    Some(())
}

/// Asks the target, if the test needs a shifted copy of the switch's value.
pub fn may_test_range(s: &mut Simplifier, switch: Inst, range: &Range) -> Option<()> {
    if range.as_comparison().is_some() {
        return Some(());
    }
    s.require(s.cx.costs.may_compare_copy(s.body, s.body[switch].operand(0)), switch)
}
