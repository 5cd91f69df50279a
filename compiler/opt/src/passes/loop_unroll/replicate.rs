//! Makes the copies of a loop's body and joins them up.

use passlens_ir::graph::LoopForest;
use passlens_ir::{Block, Body, Inst, IntPredicate, MdNode, Op, Position, Value};

use super::peel::{Decision, PEELED_COUNT, peeled_so_far};
use super::plan::{Plan, Way};
use crate::PassContext;
use crate::analysis::loop_shape::LoopShape;
use crate::transform::cfg::replace_with_jump;
use crate::transform::copy::Copier;
use crate::transform::dead::erase_dead;
use crate::transform::loop_form::{close_loop, cut_back_edge, set_loop_number, set_loop_property, take_loop_metadata};

struct Unroller<'a> {
    cx: &'a PassContext<'a>,
    shape: LoopShape,
    blocks: &'a [Block],
    phis: Vec<Inst>,
    properties: Option<MdNode>,
    /// In the order in which they run.
    copies: Vec<Copier>,
}

/// Returns the new blocks, in order.
pub fn unroll(body: &mut Body, cx: &PassContext, loops: &LoopForest, plan: &Plan) -> Vec<Block> {
    let shape = plan.shape;
    close_loop(body, loops, shape.id, &plan.exits);
    let phis = body.phis(shape.header).collect();
    let peeled = peeled_so_far(body, shape) + plan.copies;
    let properties = take_loop_metadata(body, shape.latch);
    let mut unroller = Unroller { cx, shape, blocks: &loops[shape.id].blocks, phis, properties, copies: Vec::new() };
    match plan.way {
        Way::Fully(ref known_exits) => unroller.fully(body, plan.copies, known_exits),
        Way::InPlace { divides_evenly } => unroller.in_place(body, plan.copies, divides_evenly),
        Way::WithRemainder(rounds) => {
            let last = unroller.with_remainder(body, plan.copies, rounds);
            [last, shape.latch].into_iter().for_each(|latch| unroller.mark_unrolled(body, latch));
        }
        Way::PeelFirst(ref decisions) => {
            unroller.put_in_front(body, plan.copies);
            decide(body, &Copier::new(""), decisions);
            set_loop_number(body, shape.latch, properties, PEELED_COUNT, peeled);
        }
        Way::PeelLast(rounds, ref decisions) => {
            let last = unroller.with_remainder(body, 1, rounds);
            decide(body, &unroller.copies[0], decisions);
            decisions.iter().rev().for_each(|decision| body.replace_all_uses(decision.inst, decision.at_end));
            set_loop_number(body, last, properties, PEELED_COUNT, peeled);
            cut_back_edge(body, cx, shape.latch, shape.header);
        }
    }
    unroller.copies.iter().flat_map(|copy| unroller.blocks.iter().map(|&block| copy.block(block))).collect()
}

fn decide(body: &mut Body, copy: &Copier, decisions: &[Decision]) {
    // One that stands for another is replaced while that still has its name.
    for &Decision { inst, in_loop, .. } in decisions.iter().rev() {
        body.replace_all_uses(copy.value(inst.into()), copy.value(in_loop));
    }
}

impl Unroller<'_> {
    fn inputs(&self, body: &Body, from: Block) -> Vec<Value> {
        self.phis.iter().map(|&phi| body[phi].incoming_from(from).expect("an edge into the header")).collect()
    }

    /// Makes copies that lead into each other, the first with `values` for its phis and the last leading to `end`.
    /// Returns the first header, the last latch, and the values that the phis would have next.
    fn chain(
        &mut self,
        body: &mut Body,
        numbers: std::ops::Range<u64>,
        mut values: Vec<Value>,
        before: Option<Block>,
        end: Block,
    ) -> (Block, Block, Vec<Value>) {
        let LoopShape { header, latch, .. } = self.shape;
        let nexts = self.inputs(body, latch);
        for number in numbers {
            let mut copy = Copier::new(format!(".{number}"));
            self.phis.iter().zip(values).for_each(|(&phi, value)| copy.substitute(phi, value));
            copy.copy_blocks(body, self.blocks, before);
            values = nexts.iter().map(|&next| copy.value(next)).collect();
            self.copies.push(copy);
        }
        for (index, copy) in self.copies.iter().enumerate() {
            let next = self.copies.get(index + 1).map_or(end, |next| next.block(header));
            body.replace_block(body.terminator(copy.block(latch)), copy.block(header), next);
        }
        (self.copies[0].block(header), self.copies[self.copies.len() - 1].block(latch), values)
    }

    /// Makes copies that run before the loop. Returns the last one's latch.
    fn put_in_front(&mut self, body: &mut Body, count: u64) -> Block {
        let LoopShape { preheader, header, .. } = self.shape;
        let (first, last, values) = self.chain(body, 0..count, self.inputs(body, preheader), Some(header), header);
        body.remove_phi_edge(header, preheader);
        body.set_block(body.terminator(preheader), 0, first);
        self.phis.iter().zip(values).for_each(|(&phi, value)| body.add_pair(phi, value, last));
        last
    }

    /// Leaves the original unreachable.
    fn fully(&mut self, body: &mut Body, trips: u64, known_exits: &[(Block, Block, u64)]) {
        let (header, last) = (self.shape.header, self.put_in_front(body, trips));
        for (iteration, copy) in (0..).zip(&self.copies) {
            for &(from, to, count) in known_exits {
                let from = copy.block(from);
                if iteration == count {
                    replace_with_jump(self.cx.module, body, body.terminator(from), to);
                } else {
                    self.skip_exit(body, from, to);
                }
            }
        }
        if body.successors(last).contains(&header) {
            cut_back_edge(body, self.cx, last, header);
        }
    }

    fn in_place(&mut self, body: &mut Body, copies: u64, divides_evenly: bool) {
        let LoopShape { header, latch, .. } = self.shape;
        let (first, last, values) =
            self.chain(body, 1..copies, self.inputs(body, latch), body.next_block(latch), header);
        body.remove_phi_edge(header, latch);
        self.phis.iter().zip(values).for_each(|(&phi, value)| body.add_pair(phi, value, last));
        let exit = self.latch_exit(body);
        body.replace_block(body.terminator(latch), header, first);
        if let Some(exit) = exit.filter(|_| divides_evenly) {
            let test = body[body.terminator(latch)].operand(0).as_inst();
            let latches = self.copies.iter().map(|copy| copy.block(latch)).chain([latch]);
            latches.filter(|&from| from != last).for_each(|from| self.skip_exit(body, from, exit));
            erase_dead(self.cx.module, body, test);
        }
        self.mark_unrolled(body, last);
    }

    /// The new loop never leaves early, and the original always has the last iteration left to do. Returns the
    /// new loop's latch.
    fn with_remainder(&mut self, body: &mut Body, copies: u64, rounds: Value) -> Block {
        let LoopShape { preheader, header, latch, .. } = self.shape;
        let (entrance, back_edge) = (body.terminator(preheader), body.terminator(latch));
        let [top, rest] = [".unrolled", ".rest"].map(|suffix| {
            let block = body.reserve_block(body.derived_name(body.block_name(header), suffix));
            body.place_block(block, Some(header));
            block
        });
        let starts = self.inputs(body, preheader);
        let add_phis = |body: &mut Body, block: Block, suffix: &str| -> Vec<Inst> {
            let add_phi = |(&model, &start): (&Inst, &Value)| {
                let ty = body[model].ty;
                let phi = body.build_at(Position::End(block), model).phi(ty, &[(preheader, start)]);
                body.inst_mut(phi).name = body.derived_name(body[model].name, suffix);
                phi
            };
            self.phis.iter().zip(&starts).map(add_phi).collect()
        };
        let (running, resumed) = (add_phis(body, top, ".0"), add_phis(body, rest, ".rest"));
        let (first, last, values) =
            self.chain(body, 0..copies, running.iter().map(|&phi| phi.into()).collect(), Some(rest), top);
        let exit = self.latch_exit(body).expect("a loop that ends at its latch");
        self.copies.iter().for_each(|copy| self.skip_exit(body, copy.block(latch), exit));

        let ctx = self.cx.ctx;
        let ty = body.type_of(rounds);
        let mut builder = body.build_at(Position::End(top), back_edge);
        let left = builder.phi(ty, &[(preheader, rounds)]);
        builder.jump(first);
        body.erase(body.terminator(last));
        let mut builder = body.build_at(Position::End(last), back_edge);
        let fewer = builder.binary(Op::Add, left, ctx.int(ty, -1));
        let more = builder.icmp(IntPredicate::Ne, fewer, ctx.zero(ty));
        builder.branch(more, top, rest);
        body.add_pair(left, fewer, last);

        body.erase(entrance);
        let mut builder = body.build_at(Position::End(preheader), entrance);
        let any = builder.icmp(IntPredicate::Ne, rounds, ctx.zero(ty));
        builder.branch(any, top, rest);
        body.build_at(Position::End(rest), entrance).jump(header);
        body.remove_phi_edge(header, preheader);
        for (index, &phi) in self.phis.iter().enumerate() {
            body.add_pair(running[index], values[index], last);
            body.add_pair(resumed[index], values[index], last);
            body.add_pair(phi, resumed[index], rest);
        }
        last
    }

    fn latch_exit(&self, body: &Body) -> Option<Block> {
        body.successors(self.shape.latch).iter().copied().find(|&to| to != self.shape.header)
    }

    /// The condition stays for now: what it is computed from may be about to get other users.
    fn skip_exit(&self, body: &mut Body, from: Block, exit: Block) {
        let branch = body.terminator(from);
        let stay = body[branch].blocks().iter().copied().find(|&to| to != exit).expect("a way on");
        body.remove_phi_edge(exit, from);
        body.erase(branch);
        body.build_at(Position::End(from), branch).jump(stay);
    }

    fn mark_unrolled(&self, body: &mut Body, latch: Block) {
        set_loop_property(body, latch, self.properties, "llvm.loop.unroll.", "llvm.loop.unroll.disable");
    }
}
