//! What a value must be on one path. Only the path's last few blocks are looked at, so no analysis can go stale.

use passlens_ir::{Block, Const, Inst, Op, Type, Value};
use smallvec::SmallVec;

use crate::analysis::fold::{bool_const, fold_inst};
use crate::analysis::range::Range;
use crate::analysis::{Compare, Query};
use crate::transform::cfg::target_for;

/// How many edges back a path is followed.
const MAX_EDGES: usize = 4;
/// How many instructions may lie between a phi and the branch.
const MAX_DEPTH: u32 = 4;
const MAX_CASES: usize = 64;

/// The constant that `value` is at the end of `block`, by the only path that leads there.
pub fn predict(query: Query, value: Value, block: Block) -> Option<Value> {
    predict_on_edge(query, value, query.body.single_predecessor(block)?, block)
}

/// The same when `block` is entered from `from`.
pub fn predict_on_edge(query: Query, value: Value, from: Block, block: Block) -> Option<Value> {
    Path { query, from, block, chosen: None }.constant(value, MAX_DEPTH).map(Value::from)
}

/// The phi that `block` tests, a predecessor, and the select that ends it, if an arm of that settles the branch.
pub fn select_to_unfold(query: Query, block: Block) -> Option<(Inst, Block, Inst)> {
    let body = query.body;
    let branch = query.body.terminator(block);
    let condition = body[branch].operand(0);
    let phi = query.as_compare(condition).map_or(condition, |compare| compare.lhs).as_inst()?;
    if body[phi].op != Op::Phi || body.block_of(phi) != block {
        return None;
    }
    body[phi].incoming().find_map(|(from, value)| {
        let ([_, if_true, if_false], select) = (query.as_select(value)?, value.as_inst()?);
        body[body.terminator(from)].as_jump().filter(|_| body.block_of(select) == from && body.has_one_use(select))?;
        let target = |arm| {
            let outcome = Path { query, from, block, chosen: Some((phi, arm)) }.constant(condition, MAX_DEPTH)?;
            target_for(body, branch, outcome.into())
        };
        (target(if_true) != target(if_false)).then_some((phi, from, select))
    })
}

struct Path<'a> {
    query: Query<'a>,
    from: Block,
    block: Block,
    /// A phi's input, in place of the real one.
    chosen: Option<(Inst, Value)>,
}

impl Path<'_> {
    /// The value in terms of what stands before the edge, unless the block computes it.
    fn before_edge(&self, value: Value) -> Option<Value> {
        match value.as_inst().filter(|&inst| self.query.body.block_of(inst) == self.block) {
            None => Some(value),
            Some(inst) if self.chosen.is_some_and(|(phi, _)| phi == inst) => self.chosen.map(|(_, input)| input),
            Some(inst) => self.query.body.def_if(inst.into(), Op::Phi)?.incoming_from(self.from),
        }
    }

    fn constant(&self, value: Value, depth: u32) -> Option<Const> {
        let query = self.query;
        if let Some(earlier) = self.before_edge(value) {
            return earlier.as_const().or_else(|| self.tested_constant(earlier));
        }
        let data = query.body.def(value).filter(|_| depth > 0)?;
        let operand = |value| self.constant(value, depth - 1);
        if let Some((op, a, b)) = query.logic_of(data) {
            let decisive = bool_const(op == Op::Or);
            if operand(a) == Some(decisive) || operand(b) == Some(decisive) {
                return Some(decisive);
            }
        }
        if let Some(compare) = Compare::of(data).filter(|_| data.ty == Type::I1)
            && let Some((lhs, rhs)) = self.before_edge(compare.lhs).zip(self.before_edge(compare.rhs))
            && !(lhs.is_const() && rhs.is_const())
        {
            return self.decide(Compare { lhs, rhs, ..compare }).map(bool_const);
        }
        if !(data.op.is_int_binary() || data.op.is_cast() || matches!(data.op, Op::ICmp | Op::FCmp | Op::Select)) {
            // A freeze is left out: its copy could pick another value than the one that is predicted.
            return None;
        }
        let operands: SmallVec<[Const; 3]> =
            data.operands().iter().map(|&value| operand(value)).collect::<Option<_>>()?;
        fold_inst(query.module, query.function, data, &operands)
    }

    /// The last edges of the path, latest first, back to where one of `values` is computed.
    fn edges(&self, values: [Value; 2]) -> impl Iterator<Item = (Block, Block)> {
        let body = self.query.body;
        let defines =
            move |block| values.iter().any(|value| value.as_inst().is_some_and(|inst| body.block_of(inst) == block));
        let earlier =
            move |&(from, _): &(Block, Block)| Some((body.single_predecessor(from).filter(|_| !defines(from))?, from));
        std::iter::successors(Some((self.from, self.block)), earlier).take(MAX_EDGES)
    }

    fn branch_on_edge(&self, from: Block, to: Block) -> Option<(Value, bool)> {
        let (condition, if_true, if_false) =
            self.query.body[self.query.body.terminator(from)].as_conditional_branch()?;
        (if_true != if_false).then_some((condition, to == if_true))
    }

    /// For an edge of a switch on `value`: the cases that take it, or for the default, those that do not.
    fn cases_on_edge(&self, value: Value, from: Block, to: Block) -> Option<(bool, SmallVec<[Value; 4]>)> {
        let switch = &self.query.body[self.query.body.terminator(from)];
        if switch.op != Op::Switch || switch.operand(0) != value || switch.blocks().len() > MAX_CASES {
            return None;
        }
        let is_default = switch.blocks()[0] == to;
        Some((
            is_default,
            switch.cases().filter(|&(_, target)| (target == to) != is_default).map(|(case, _)| case).collect(),
        ))
    }

    fn tested_constant(&self, value: Value) -> Option<Const> {
        let query = self.query;
        self.edges([value; 2]).find_map(|(from, to)| match self.branch_on_edge(from, to) {
            Some((condition, holds)) if query.ty(value) == Type::I1 => {
                query.implies(condition, holds, value).map(bool_const)
            }
            Some((condition, holds)) => {
                let compare = query.as_compare(condition)?.with_outcome(holds).about(value)?;
                (compare.predicate == passlens_ir::IntPredicate::Eq)
                    .then(|| query.int(compare.rhs).and(compare.rhs.as_const()))?
            }
            None => match self.cases_on_edge(value, from, to)? {
                (false, cases) if cases.len() == 1 => cases[0].as_const(),
                _ => None,
            },
        })
    }

    fn decide(&self, compare: Compare) -> Option<bool> {
        let query = self.query;
        let by_edge = |(from, to)| match self.branch_on_edge(from, to) {
            Some((condition, holds)) => query.implies_compare(condition, holds, compare),
            None => {
                let (is_default, cases) = self.cases_on_edge(compare.lhs, from, to)?;
                let wanted = Range::satisfying(compare.predicate, query.int(compare.rhs)?);
                if is_default {
                    let is_case = |range: Range| {
                        range.as_single().is_some_and(|only| cases.iter().any(|&case| query.int(case) == Some(only)))
                    };
                    return if is_case(wanted.inverse()) { Some(true) } else { is_case(wanted).then_some(false) };
                }
                let mut outcomes = cases.iter().map(|&case| query.int(case).map(|case| wanted.contains(case)));
                outcomes.next()?.filter(|&first| outcomes.all(|outcome| outcome == Some(first)))
            }
        };
        // What the operands are by themselves is only news where a phi has chosen them.
        let is_chosen = self
            .query
            .body
            .phis(self.block)
            .take(MAX_CASES)
            .any(|phi| query.body[phi].incoming_from(self.from) == Some(compare.lhs));
        let by_nature = || (is_chosen || self.chosen.is_some()).then(|| query.decide(compare))?;
        self.edges([compare.lhs, compare.rhs]).find_map(by_edge).or_else(by_nature)
    }
}
