//! From IR to one DAG for each block. A value that another block uses travels in virtual registers.

mod calls;
mod constrained;
mod control;
mod entry;
mod float_intrinsics;
mod funclets;
mod inline_asm;
mod instructions;
mod intrinsics;
mod known;
mod library;
mod memory;
mod totals;
mod values;

pub use intrinsics::IntrinsicCall;
use passlens_ir::{self as ir, Attr, Body, HashMap, HashSet, IdMap, Name, Order, Origin, Value};
use smallvec::SmallVec;

use self::known::Known;
use super::{Builder, Dag, Environment, FunctionDag, Graph, Legality, Op, Source, Val, Values};
use crate::mir::{BlockId, SlotId, VReg};
use crate::pipeline::{Context, Outcome};

/// What the blocks of a function share while they are built.
struct Shared<'a> {
    body: &'a Body,
    /// `None` for a block that cannot be reached.
    blocks: IdMap<ir::Block, Option<BlockId>>,
    /// The registers of each value that leaves its block.
    registers: HashMap<Value, SmallVec<[VReg; 2]>>,
    /// The narrow integers that are known to fill their registers in this way.
    extensions: HashMap<Value, Op>,
    /// The `alloca`s and `byval` parameters that have a fixed place in the frame.
    slots: HashMap<Value, SlotId>,
    divergent: HashSet<Value>,
    /// The vector additions of which only the total of all lanes is read.
    totals: ir::IdSet<ir::Inst>,
    /// What each block hands to the phis of its successors.
    phi_inputs: IdMap<ir::Block, Vec<(ir::Inst, Value)>>,
    /// The position of each phi's first machine phi in its block.
    phi_positions: IdMap<ir::Inst, usize>,
    /// What the function's `swifterror` parameter points at.
    error_slot: Option<SlotId>,
    /// Where each `invoke` leaves the stack pointer, if its landing pad may be entered with another.
    stack_pointer_slot: Option<SlotId>,
    has_must_tail: bool,
}

/// Builds the DAG of one block.
struct BlockBuilder<'a, 's> {
    b: Builder<'a>,
    body: &'a Body,
    shared: &'a mut Shared<'s>,
    block: ir::Block,
    /// The scalars and vectors that make up each IR value.
    values: &'a mut Known,
    /// The last effect.
    chain: Val,
    /// The loads since then, which the next effect waits for.
    loads: &'a mut Vec<Val>,
    /// A tail call has ended the block early.
    has_ended: bool,
}

pub(super) fn run(function: &mut FunctionDag, cx: &mut Context) -> Outcome {
    let env = Environment::new(cx, &function.state);
    let body = cx.body;
    // In this order a value's block is built before the blocks that use it.
    let order = ir::graph::reverse_postorder(body);
    let mut shared = Shared::new(env, body, &order);
    let mut values = Known::default();
    let mut loads = Vec::new();
    for block in order {
        let mut graph = Graph::new(shared.block(block));
        function.dag.open(&graph);
        values.clear();
        loads.clear();
        let source = Source { origin: cx.module[cx.function].origin, order: 0 };
        let mut builder = BlockBuilder {
            b: Builder::new(&function.dag, env, Legality::Nothing, source),
            body,
            shared: &mut shared,
            block,
            values: &mut values,
            chain: Dag::ENTRY,
            loads: &mut loads,
            has_ended: false,
        };
        builder.build();
        if env.has_failed() {
            break;
        }
        function.dag.close(&mut graph);
        function.graphs.push(graph);
    }
    function.graphs.order_by_key(|graph| graph.block);
    function.outcome(true)
}

impl<'s> Shared<'s> {
    fn new(env: Environment, body: &'s Body, reachable: &[ir::Block]) -> Self {
        let mut shared = Self {
            body,
            blocks: IdMap::default(),
            registers: HashMap::default(),
            extensions: HashMap::default(),
            slots: HashMap::default(),
            divergent: env.lowering.divergent_values(env.module, env.function, body).unwrap_or_default(),
            totals: ir::IdSet::default(),
            phi_inputs: IdMap::default(),
            phi_positions: IdMap::default(),
            error_slot: None,
            stack_pointer_slot: None,
            has_must_tail: false,
        };
        env.describe_frame();
        let strictest = if env.may_realign_stack() { ir::Align::new(1 << 32) } else { env.stack_align() };
        let mut func = env.func();
        func.origin = env.module[env.function].origin;
        let reachable: ir::IdSet<_> = reachable.iter().copied().collect();
        let mut reductions = Vec::new();
        for block in body.blocks().filter(|&block| reachable.contains(block)) {
            let id = func.add_block();
            shared.blocks[block] = Some(id);
            func[id].address_of = body.is_address_taken(block).then_some(block);
            if let Name::Text(name) = body.block_name(block) {
                func[id].name = body.ctx.text(name).into();
            }
            for phi in body.phis(block) {
                body[phi].incoming().for_each(|(from, value)| shared.phi_inputs[from].push((phi, value)));
            }
            for inst in body.insts(block).filter(|&inst| body[inst].op.is_call()) {
                let call = &body[inst];
                reductions.extend((call.intrinsic() == Some(ir::Intrinsic::ReduceAdd)).then_some(inst));
                func[id].is_cold |= env.module.call_has(call, Attr::Cold);
                shared.has_must_tail |= call.flags.contains(ir::Flags::MUST_TAIL);
                func.calls_returns_twice |= env.module.call_has(call, Attr::ReturnsTwice);
                if call.op == ir::Op::Invoke && calls::may_throw_from_moved_stack(env, call) {
                    let bytes = env.pointer_type(env.module.layout.alloca_space).bytes();
                    shared.stack_pointer_slot.get_or_insert_with(|| func.frame.add_local(bytes, bytes));
                    func.frame.is_dynamic = true;
                }
            }
        }
        if !reductions.is_empty() && env.optimizes {
            shared.totals = totals::only_added_up(body, &reductions);
        }
        for inst in body.insts(body.entry()) {
            if let Some((size, align)) = memory::fixed_allocation(env.module, &body[inst])
                .filter(|&(_, align)| !body.is_unused(inst) && align <= strictest)
            {
                shared.slots.insert(inst.into(), func.frame.add_local(size.max(1), align.bytes()));
            }
        }
        shared
    }

    fn block(&self, block: ir::Block) -> BlockId {
        self.blocks[block].expect("the successors of a reachable block are reachable")
    }

    /// Whether a value of `block` is needed in a register after it.
    fn leaves(&self, value: Value, block: ir::Block) -> bool {
        let is_elsewhere = |user| self.body.block_of(user) != block || self.body[user].op == ir::Op::Phi;
        self.body.users(value).any(is_elsewhere) && !self.slots.contains_key(&value)
    }
}

impl BlockBuilder<'_, '_> {
    fn build(&mut self) {
        let body = self.body;
        if self.block == body.entry() {
            self.receive_parameters();
        }
        self.create_phis(self.block);
        for (order, inst) in (1..).zip(body.insts(self.block)).filter(|&(_, inst)| body[inst].op != ir::Op::Phi) {
            let origin = if body[inst].origin == Origin::NONE { self.b.source.get().origin } else { body[inst].origin };
            self.b.source.set(Source { origin, order });
            if body[inst].op.is_terminator() {
                self.terminator(inst);
            } else if let Some(results) = self.instruction(inst) {
                self.define(inst.into(), results);
            } else {
                self.b
                    .fail(format!("`{}` on these types is not supported by the code generator", body[inst].op.name()));
            }
            if self.has_ended || self.b.env.has_failed() {
                break;
            }
        }
    }

    /// The chain for an effect, which follows everything so far.
    fn ordered_chain(&mut self) -> Val {
        if !self.loads.is_empty() {
            self.loads.push(self.chain);
            self.chain = self.b.token_factor(self.loads);
            self.loads.clear();
        }
        self.chain
    }

    /// Takes the chain off the end of a node's results, if there is one, and makes it the last effect.
    fn take_chain(&mut self, mut results: Values) -> Values {
        if let Some(&chain) = results.last().filter(|last| last.ty.is_chain()) {
            self.chain = chain;
            results.pop();
        }
        results
    }
}
