//! Builds the blocks around the vector loops.
//!
//! The preheader tests that there are enough iterations, and then that the checks pass. The main loop, a narrower one and
//! the scalar loop each go on from where the one before has stopped, and any of them may be the last.

mod carry;
mod checks;
mod inputs;
mod labels;
mod operations;
mod round;

pub use inputs::Inputs;
pub use labels::Labels;
use passlens_ir::graph::LoopForest;
use passlens_ir::{Block, Body, Builder, HashMap, Inst, IntPredicate, MdNode, Name, Op, Symbol, Value};

use self::round::Round;
use super::choice::{Plan, Stage};
use super::request::metadata_after;
use super::survey::accesses::Place;
use super::survey::carried::{Carried, Step};
use crate::PassContext;
use crate::transform::cfg::merge_values;
use crate::transform::loop_form::close_loop;

/// How far the loop has come, at the end of a block.
#[derive(Clone)]
struct Progress {
    block: Block,
    index: Value,
    /// The value of each header phi other than an induction.
    carried: Vec<(Inst, Value)>,
}

struct Emitter<'a> {
    body: &'a mut Body,
    cx: &'a PassContext<'a>,
    plan: &'a Plan,
    inputs: &'a Inputs,
    labels: &'a mut Labels,
    /// The scalar loop's back edge, on whose behalf the loops' own instructions are made.
    back_edge: Inst,
    metadata: Option<MdNode>,
    /// The blocks whose branch may be on a constant.
    forks: Vec<Block>,
}

/// Returns the blocks whose branch may be on a constant.
pub fn emit(
    body: &mut Body,
    cx: &PassContext,
    loops: &LoopForest,
    (plan, inputs): (&Plan, &Inputs),
    labels: &mut Labels,
) -> Vec<Block> {
    let shape = plan.survey.shape;
    if let Some(exit) = plan.survey.exit {
        close_loop(body, loops, shape.id, &[exit]);
    }
    let back_edge = body.terminator(shape.latch);
    let metadata = body[back_edge].metadata.get(Symbol::LOOP);
    let mut emitter = Emitter { body, cx, plan, inputs, labels, back_edge, metadata, forks: Vec::new() };
    emitter.build();
    emitter.body.inst_mut(back_edge).metadata.set(Symbol::LOOP, metadata_after(cx.ctx, metadata, true));
    emitter.forks
}

impl Emitter<'_> {
    fn build(&mut self) {
        let Plan { survey, main, epilogue, .. } = self.plan;
        let shape = survey.shape;
        let scalar = self.reserve_block("scalar.ph");
        let carried = main.draft.carried.iter().map(|carried| (carried.phi, self.start_of(carried.phi))).collect();
        let mut progress = Progress { block: shape.preheader, index: self.index_constant(0), carried };
        self.body.erase(shape.entrance(self.body));

        let mut to_scalar = Vec::new();
        if !main.draft.folds_tail {
            let too_few = self.has_too_few(&progress, epilogue.as_ref().unwrap_or(main));
            to_scalar.push(self.fork(&mut progress, too_few, scalar, "vector.checks"));
        }
        if let Some(fails) = self.any_check_fails(progress.block) {
            to_scalar.push(self.fork(&mut progress, fails, scalar, "vector.entry"));
        }
        if let Some(epilogue) = epilogue {
            let second = self.reserve_block("epilogue.entry");
            let too_few = self.has_too_few(&progress, main);
            let skipped = self.fork(&mut progress, too_few, second, "vector.entry");
            progress = self.vector_loop(main, progress, "vector");
            let too_few = self.has_too_few(&progress, epilogue);
            self.at(progress.block).branch(too_few, scalar, second);
            self.forks.push(progress.block);
            to_scalar.push(progress.clone());
            progress = self.join(second, &[skipped, progress]);
        }
        progress = match epilogue {
            Some(epilogue) => self.vector_loop(epilogue, progress, "epilogue"),
            None => self.vector_loop(main, progress, "vector"),
        };
        self.at(progress.block).jump(scalar);
        to_scalar.push(progress);
        let progress = self.join(scalar, &to_scalar);
        self.enter_scalar_loop(progress);
    }

    fn reserve_block(&mut self, name: &str) -> Block {
        self.body.reserve_block(self.labels.fresh(self.cx.ctx, name))
    }

    fn named(&mut self, value: impl Into<Value>, text: &str) -> Value {
        let value = value.into();
        if let Some(inst) = value.as_inst() {
            self.body.inst_mut(inst).name = Name::Text(self.cx.ctx.symbol(text));
        }
        value
    }

    fn new_block(&mut self, name: &str) -> Block {
        let block = self.reserve_block(name);
        self.body.place_block(block, Some(self.plan.survey.shape.header));
        block
    }

    fn at(&mut self, block: Block) -> Builder<'_> {
        self.body.build_at(self.body.end_of(block), self.back_edge)
    }

    fn index_constant(&self, value: i64) -> Value {
        self.cx.ctx.int(self.body.type_of(self.inputs.total), value).into()
    }

    fn start_of(&self, phi: Inst) -> Value {
        self.body[phi].incoming_from(self.plan.survey.shape.preheader).expect("a header phi")
    }

    fn next_of(&self, phi: Inst) -> Value {
        self.body[phi].incoming_from(self.plan.survey.shape.latch).expect("a header phi")
    }

    /// Leaves for `away` if the condition holds, and otherwise goes on in a new block. Gives the progress that leaves.
    fn fork(&mut self, progress: &mut Progress, condition: Value, away: Block, name: &str) -> Progress {
        let leaving = progress.clone();
        progress.block = self.new_block(name);
        self.at(leaving.block).branch(condition, away, progress.block);
        self.forks.push(leaving.block);
        leaving
    }

    fn join(&mut self, block: Block, arrivals: &[Progress]) -> Progress {
        self.body.place_block(block, Some(self.plan.survey.shape.header));
        let indices: Vec<_> = arrivals.iter().map(|arrival| (arrival.block, arrival.index)).collect();
        let index = merge_values(self.body, block, &indices, self.back_edge);
        let merge = |(place, &(phi, _)): (usize, &(Inst, Value))| {
            let values: Vec<_> = arrivals.iter().map(|arrival| (arrival.block, arrival.carried[place].1)).collect();
            (phi, merge_values(self.body, block, &values, phi))
        };
        let carried = arrivals[0].carried.iter().enumerate().map(merge).collect();
        Progress { block, index: if index == indices[0].1 { index } else { self.named(index, "done") }, carried }
    }

    fn has_too_few(&mut self, progress: &Progress, stage: &Stage) -> Value {
        let (total, span) = (self.inputs.total, self.index_constant(stage.span().into()));
        let mut builder = self.at(progress.block);
        let left = builder.binary(Op::Sub, total, progress.index);
        let too_few = builder.icmp(IntPredicate::Ult, left, span);
        self.named(too_few, "too.few")
    }

    fn any_check_fails(&mut self, block: Block) -> Option<Value> {
        let failures = self.inputs.failures.iter();
        let mut builder = self.at(block);
        let tests: Vec<Value> = failures.map(|&(predicate, lhs, rhs)| builder.icmp(predicate, lhs, rhs)).collect();
        let any = tests.into_iter().reduce(|any, test| builder.binary(Op::Or, any, test))?;
        Some(self.named(any, "conflict"))
    }

    /// Runs as many rounds as fit, and leaves the loop if that was all. Gives the progress that goes on.
    fn vector_loop(&mut self, stage: &Stage, from: Progress, name: &str) -> Progress {
        let (total, span) = (self.inputs.total, i64::from(stage.span()));
        if from.block != self.plan.survey.shape.preheader {
            self.body.set_block_name(from.block, self.labels.fresh(self.cx.ctx, &format!("{name}.ph")));
        }
        let [padding, whole_rounds] =
            [if stage.draft.folds_tail { span - 1 } else { 0 }, -span].map(|n| self.index_constant(n));
        let mut builder = self.at(from.block);
        let padded = builder.binary(Op::Add, total, padding);
        let end = builder.binary(Op::And, padded, whole_rounds);
        let end = self.named(end, "n.vec");

        let (block, finals) = Round::build(self, stage, &from, end, name);
        let index = if stage.draft.folds_tail { total } else { end };
        let carried = from.carried.iter().map(|&(phi, _)| (phi, finals[&self.next_of(phi)])).collect();
        let mut progress = Progress { block, index, carried };
        self.finish_stores(block, &finals);
        if let Some(exit) = self.plan.survey.exit.filter(|_| !stage.draft.needs_remainder) {
            self.give_results(exit, &progress, &finals);
            let is_all = self.at(block).icmp(IntPredicate::Eq, index, total);
            let is_all = self.named(is_all, "is.all");
            self.fork(&mut progress, is_all, exit, &format!("{name}.rest"));
        }
        progress
    }

    fn finish_stores(&mut self, block: Block, finals: &HashMap<Value, Value>) {
        for store in self.plan.survey.accesses.values().filter(|access| access.place == Place::After) {
            let value = finals[&self.body[store.inst].operand(0)];
            let address = self.inputs.start(store.walk.expect("a fixed address"));
            self.body.build_at(self.body.end_of(block), store.inst).store(value, address, store.align);
        }
    }

    fn give_results(&mut self, exit: Block, progress: &Progress, finals: &HashMap<Value, Value>) {
        let survey = &self.plan.survey;
        for phi in self.body.phis(exit).collect::<Vec<_>>() {
            let value = self.body[phi].incoming_from(survey.shape.latch).expect("a dedicated exit");
            let mut inductions = survey.phis.iter().filter(|(_, carried)| matches!(carried, Carried::Induction(_)));
            let induction = inductions.find(|&(&counter, _)| value == counter.into() || value == self.next_of(counter));
            let result = match induction {
                Some((&counter, _)) => {
                    let back = self.index_constant(i64::from(value == counter.into()));
                    let iteration = self.at(progress.block).binary(Op::Sub, progress.index, back);
                    self.induction_at(counter, iteration, progress.block)
                }
                None => finals.get(&value).copied().unwrap_or(value),
            };
            self.body.add_pair(phi, result, progress.block);
        }
    }

    fn induction_at(&mut self, phi: Inst, iteration: Value, block: Block) -> Value {
        let (start, ty) = (self.start_of(phi), self.body[phi].ty);
        let inputs = self.inputs;
        let mut builder = self.body.build_at(self.body.end_of(block), phi);
        match self.plan.survey.phis[&phi] {
            Carried::Induction(Step::Exact(counter)) => {
                carry::advance(&mut builder, start, inputs.step(counter.step), iteration)
            }
            Carried::Induction(Step::Float { update, amount }) => {
                let times = builder.cast(Op::UiToFp, iteration, ty);
                let moved = carry::advance_float(&mut builder, update, start, amount, times);
                // The first value is not the result of an update, and need not keep its promises.
                let is_first =
                    builder.icmp(IntPredicate::Eq, iteration, self.cx.ctx.zero(builder.body.type_of(iteration)));
                builder.select(is_first, start, moved)
            }
            _ => unreachable!("only inductions are asked for"),
        }
    }

    fn enter_scalar_loop(&mut self, progress: Progress) {
        let shape = self.plan.survey.shape;
        for &phi in self.plan.survey.phis.keys() {
            let carried = progress.carried.iter().find(|&&(carried, _)| carried == phi).map(|&(_, value)| value);
            let value = carried.unwrap_or_else(|| self.induction_at(phi, progress.index, progress.block));
            self.body.add_pair(phi, value, progress.block);
        }
        self.body.remove_phi_edge(shape.header, shape.preheader);
        self.at(progress.block).jump(shape.header);
    }
}
