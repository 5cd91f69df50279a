//! Guards: the comparisons that must have come out one way for control to get somewhere.

use std::rc::Rc;

use passlens_ir::{Block, Body, IntPredicate, Intrinsic, Op, Type, Value};

use super::{Expr, Scev};
use crate::analysis::loop_shape::LoopShape;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Fact {
    pub predicate: IntPredicate,
    pub lhs: Expr,
    pub rhs: Expr,
}

impl Fact {
    pub fn swapped(self) -> Self {
        Self { predicate: self.predicate.swapped(), lhs: self.rhs, rhs: self.lhs }
    }
}

const MAX_FACTS: usize = 12;
/// How many of them one step of a proof uses.
pub(super) const MAX_RELEVANT_FACTS: usize = 4;
const MAX_DOMINATORS: usize = 48;
/// How far back from the end of a block an `llvm.assume` is looked for.
const MAX_ASSUME_DISTANCE: usize = 16;

/// The two conditions that both have the value `outcome` when `condition` has it.
pub fn both_halves(body: &Body, condition: Value, outcome: bool) -> Option<[Value; 2]> {
    let data = body.def(condition).filter(|data| data.ty == Type::I1)?;
    match (data.op, data.operands(), outcome) {
        (Op::And, &[a, b], true) | (Op::Or, &[a, b], false) => Some([a, b]),
        (Op::Select, &[a, b, Value::FALSE], true) | (Op::Select, &[a, Value::TRUE, b], false) => Some([a, b]),
        _ => None,
    }
}

impl Scev<'_> {
    /// What holds when `block` starts, the nearest guard first.
    pub(super) fn facts_at(self, block: Block) -> Rc<[Fact]> {
        self.facts_for(block, None)
    }

    pub(super) fn facts_on_entry(self, shape: LoopShape) -> Rc<[Fact]> {
        self.facts_for(shape.preheader, Some(shape.header))
    }

    /// About the iteration that is ending.
    pub(super) fn facts_on_back_edge(self, shape: LoopShape) -> Rc<[Fact]> {
        self.facts_for(shape.latch, Some(shape.header))
    }

    fn facts_for(self, block: Block, successor: Option<Block>) -> Rc<[Fact]> {
        self.remember(&self.tables.facts, (block, successor), Rc::default, || {
            let mut facts = Vec::new();
            if let Some(successor) = successor {
                self.add_assumptions(&mut facts, block, block);
                self.add_edge(&mut facts, block, successor, block);
            }
            let mut below = block;
            for _ in 0..MAX_DOMINATORS {
                let Some(above) = self.dominators.immediate_dominator(below) else { break };
                let enters_loop = || self.loops.is_header(below) && self.body.predecessors(below).len() == 2;
                if self.body.single_predecessor(below).is_some() || enters_loop() {
                    self.add_edge(&mut facts, above, below, block);
                }
                self.add_assumptions(&mut facts, above, block);
                below = above;
                if facts.len() >= MAX_FACTS {
                    break;
                }
            }
            Some(facts.into())
        })
    }

    fn add_assumptions(self, facts: &mut Vec<Fact>, block: Block, viewpoint: Block) {
        for inst in self.body.insts_backwards(block).take(MAX_ASSUME_DISTANCE) {
            if self.body[inst].intrinsic() == Some(Intrinsic::Assume) {
                self.add_condition(facts, self.body[inst].operand(0), true, viewpoint);
            }
        }
    }

    fn add_edge(self, facts: &mut Vec<Fact>, from: Block, to: Block, viewpoint: Block) {
        if let Some((condition, if_true, if_false)) = self.body[self.body.terminator(from)].as_conditional_branch()
            && if_true != if_false
        {
            self.add_condition(facts, condition, to == if_true, viewpoint);
        }
    }

    fn add_condition(self, facts: &mut Vec<Fact>, condition: Value, outcome: bool, viewpoint: Block) {
        let mut work = vec![condition];
        for _ in 0..MAX_FACTS {
            let Some(condition) = work.pop() else { break };
            work.extend(both_halves(self.body, condition, outcome).into_iter().flatten());
            if let Some(compare) = self.body.def(condition)
                && let Some(predicate) = compare.int_predicate()
                && let Some(lhs) = self.seen_from(compare.operand(0), viewpoint)
                && let Some(rhs) = self.seen_from(compare.operand(1), viewpoint)
            {
                facts.push(Fact { predicate: if outcome { predicate } else { predicate.inverse() }, lhs, rhs });
            }
        }
    }
}
