//! Switches that do nothing but choose values for the phis of one block.

use passlens_ir::{Block, Body, IndexMap, Inst, IntPredicate, Op, Value};

use super::Simplifier;
use super::edit::{is_dead_end, jump, only_inst};
use super::switches::{EdgeValues, filled_range, may_test_range};
use crate::Rule;

pub const RULES: &[Rule] = &[TO_SELECTS];

const TO_SELECTS: Rule = Rule::new("switch-to-select", "a switch that picks one of two or three values is selects");

pub enum Fallback {
    Unreachable,
    /// The default goes to the same block as the cases, with these values.
    Values(Vec<Value>),
    Elsewhere,
}

pub struct Outcomes {
    pub join: Block,
    pub phis: Vec<Inst>,
    /// Each constant, with a value for each phi.
    pub cases: Vec<(Value, Vec<Value>)>,
    pub fallback: Fallback,
}

impl Outcomes {
    pub fn of(body: &Body, block: Block) -> Option<Self> {
        let data = &body[body.terminator(block)];
        let last_edge = |arm| only_inst(body, arm).and_then(|only| only.as_jump()).map_or((block, arm), |to| (arm, to));
        let join = last_edge(*data.blocks().get(1)?).1;
        let phis: Vec<Inst> = body.phis(join).collect();
        if phis.is_empty() || !data.cases().all(|(_, arm)| last_edge(arm).1 == join) {
            return None;
        }
        let mut edges = EdgeValues::default();
        let mut values = |arm| edges.get(body, last_edge(arm).0, join).to_vec();
        let fallback = match data.blocks()[0] {
            default if is_dead_end(body, default) => Fallback::Unreachable,
            default if last_edge(default).1 == join => Fallback::Values(values(default)),
            _ => Fallback::Elsewhere,
        };
        Some(Self { join, phis, cases: data.cases().map(|(case, arm)| (case, values(arm))).collect(), fallback })
    }

    /// Makes the phis receive `values` from `block`, which is about to get one edge to the join.
    pub fn deliver(&self, s: &mut Simplifier, block: Block, values: &[Value]) {
        let has_edge = s.body.successors(block).contains(&self.join);
        for (&phi, &value) in self.phis.iter().zip(values) {
            if has_edge { s.set_incoming(phi, block, value) } else { s.body.add_pair(phi, value, block) }
        }
    }
}

pub fn switch_to_selects(s: &mut Simplifier, block: Block) -> Option<()> {
    const MAX_CASES: usize = 16;
    const MAX_SELECTS: usize = 2;
    let terminator = s.body.terminator(block);
    if s.body.successors(block).len() > MAX_CASES {
        return None;
    }
    let outcomes = Outcomes::of(s.body, block)?;
    let mut groups: IndexMap<&[Value], Vec<Value>> = IndexMap::default();
    outcomes.cases.iter().for_each(|(case, values)| groups.entry(values).or_default().push(*case));
    let otherwise: &[Value] = match &outcomes.fallback {
        Fallback::Values(values) => values,
        Fallback::Unreachable => groups.iter().max_by_key(|(_, cases)| cases.len())?.0,
        Fallback::Elsewhere => return None,
    };
    groups.shift_remove(otherwise);
    let selects: usize = groups.keys().map(|values| values.iter().zip(otherwise).filter(|(a, b)| a != b).count()).sum();
    if selects > MAX_SELECTS {
        return None;
    }
    let mut tests = Vec::new();
    for cases in groups.values() {
        let range = filled_range(s.body, cases.iter().copied());
        match &range {
            Some(range) => may_test_range(s, terminator, range)?,
            None => (cases.len() == 2 && groups.len() == 1).then_some(())?,
        }
        tests.push(range);
    }
    s.fire(&TO_SELECTS, terminator)?;

    let value = s.body[terminator].operand(0);
    let mut chosen = otherwise.to_vec();
    for ((values, cases), range) in groups.iter().zip(tests).rev() {
        let condition = range.map(|range| s.range_test(terminator, value, &range)).unwrap_or_else(|| {
            let b = &mut s.body.build_before(terminator);
            let [first, second] = [0, 1].map(|index| b.icmp(IntPredicate::Eq, value, cases[index]));
            b.binary(Op::Or, first, second)
        });
        for index in (0..chosen.len()).filter(|&index| values[index] != otherwise[index]) {
            chosen[index] = s.select(terminator, condition, values[index], chosen[index]);
        }
    }
    outcomes.deliver(s, block, &chosen);
    s.replace_terminator(block, jump(outcomes.join));
    Some(())
}
