//! What work costs on a target. No table says so: a tiny function that does the work is compiled as far as instruction
//! selection, and its instructions are counted. So the costs follow whatever the target's lowering declares.

mod sample;

use std::cell::RefCell;

use passlens_ir::{HashMap, IntPredicate};
use passlens_opt::{Cost, Element, Log, Operand, OptLevel, Shape, Work};

use super::selection::Selected;
use super::{Action, FunctionDag, Op, STAGES, Vt};
use crate::mir::Properties;
use crate::pipeline::{Context, Options, Run};
use crate::target::Target;

/// For work that the target cannot compile.
const PROHIBITIVE: Cost = 10_000;

/// For each lane of an intrinsic that there is no sample of. The lanes also have to be taken out and put back.
const UNSAMPLED_INTRINSIC: Cost = 6;

/// The answers so far, for one target.
#[derive(Default)]
pub struct MeasuredCosts(RefCell<HashMap<Work, Measure>>);

#[derive(Clone, Copy)]
struct Measure {
    cost: Cost,
    /// How many of its instructions load or store.
    accesses: u32,
}

impl MeasuredCosts {
    pub fn cost(&self, target: &dyn Target, work: &Work) -> Cost {
        let measured = |work: &Work| self.measure(target, work).cost;
        // A sample has to make its own condition or splat, which the caller has already paid for.
        let beyond = |made: Work| measured(work).saturating_sub(measured(&made));
        let condition = |shape: Shape| Work::CompareInts(IntPredicate::Sgt, sample::compared(shape));
        let is_legal = |shape: Shape| legal_type(target, shape).is_some();
        let is_native = |op, shape| {
            legal_type(target, shape).is_some_and(|ty| target.lowering().action(op, ty, ty) == Action::Legal)
        };
        match *work {
            // The commonest questions need no sample, which takes as long as compiling a small function.
            Work::Load(shape) | Work::Store(shape) if is_legal(shape) => 1,
            Work::Arithmetic(op, shape, _) if plain_operation(op).is_some_and(|op| is_native(op, shape)) => 1,
            Work::CompareInts(_, shape) if shape.lanes == 1 && is_legal(shape) => 1,
            Work::Arithmetic(op, shape, _) if shape.element == Element::Int(1) => {
                self.cost(target, &Work::Arithmetic(op, sample::compared(shape), Operand::Any))
            }
            Work::Select(shape) if shape.element == Element::Int(1) => {
                self.cost(target, &Work::Arithmetic(passlens_ir::Op::And, shape, Operand::Any))
            }
            Work::Arithmetic(op, shape, Operand::Uniform) => {
                let any = measured(&Work::Arithmetic(op, shape, Operand::Any));
                if op.is_shift() && shape.lanes > 1 { beyond(Work::Splat(shape)).max(1).min(any) } else { any }
            }
            Work::Intrinsic(_, shape) if measured(work) == PROHIBITIVE => {
                UNSAMPLED_INTRINSIC * shape.lanes + 2 * (shape.lanes - 1)
            }
            // A branch or a select reads the flags.
            Work::CompareInts(_, shape) | Work::CompareFloats(_, shape) if shape.lanes == 1 => {
                measured(work).saturating_sub(1).max(1)
            }
            Work::Select(shape) if shape.lanes == 1 => measured(work).saturating_sub(1).clamp(1, 2),
            Work::Select(shape) | Work::MaskedLoad(shape) | Work::MaskedStore(shape) => beyond(condition(shape)).max(1),
            Work::Cast { from, to, .. } if from.element == Element::Int(1) => beyond(condition(to)),
            Work::Reduce(_, shape) | Work::Extract(shape, _) | Work::Shuffle(shape, _)
                if shape.element == Element::Int(1) =>
            {
                beyond(condition(shape))
            }
            // However few instructions it takes, each lane is a load.
            Work::Gather(shape) | Work::Scatter(shape) if shape.lanes > 1 => measured(work).max(shape.lanes + 2),
            _ => measured(work),
        }
    }

    /// Whether an access takes fewer loads or stores than it has lanes.
    pub fn is_whole(&self, target: &dyn Target, work: &Work) -> bool {
        let measure = self.measure(target, work);
        match work {
            Work::MaskedLoad(shape) | Work::MaskedStore(shape) | Work::Gather(shape) | Work::Scatter(shape) => {
                measure.accesses < shape.lanes
            }
            _ => measure.cost < PROHIBITIVE,
        }
    }

    fn measure(&self, target: &dyn Target, work: &Work) -> Measure {
        if let Some(&known) = self.0.borrow().get(work) {
            return known;
        }
        let measure = compile_sample(target, work).unwrap_or(Measure { cost: PROHIBITIVE, accesses: u32::MAX });
        self.0.borrow_mut().insert(work.clone(), measure);
        measure
    }
}

fn legal_type(target: &dyn Target, shape: Shape) -> Option<Vt> {
    let lane = match shape.element {
        Element::Int(bits @ 8..) => Vt::int(bits),
        Element::Float(32) => Vt::F32,
        Element::Float(64) => Vt::F64,
        _ => return None,
    };
    let ty = if shape.lanes == 1 { lane } else { lane.vector(shape.lanes) };
    target.lowering().legal_types().contains(&ty).then_some(ty)
}

/// Those that are one quick instruction wherever they are legal.
fn plain_operation(op: passlens_ir::Op) -> Option<Op> {
    use passlens_ir::Op::*;
    Some(match op {
        Add => Op::Add,
        Sub => Op::Sub,
        And => Op::And,
        Or => Op::Or,
        Xor => Op::Xor,
        FAdd => Op::FAdd,
        FSub => Op::FSub,
        FMul => Op::FMul,
        _ => return None,
    })
}

#[inline(never)]
fn compile_sample(target: &dyn Target, work: &Work) -> Option<Measure> {
    let has_predicates = target.lowering().mask_type(Vt::I32.vector(4)).bits() == 1;
    let text = sample::text(work, target.data_layout(), has_predicates)?;
    let module = passlens_ir::parse(&text).ok()?.module;
    let function = module.definitions().next()?;
    let body = module.function(function).body.as_ref()?;
    let options = Options { level: OptLevel::O2, ..Options::default() };
    let mut cx = Context { module: &module, function, body, target, options: &options, log: &mut Log::default() };
    let mut code = FunctionDag::new(function, body.size());
    // The last stage only puts the instructions in order.
    for stage in STAGES.split_last()?.1 {
        let Run::Dag(run) = stage.run else { continue };
        run(&mut code, &mut cx).ok()?;
    }
    let mut total = Measure { cost: 0, accesses: 0 };
    for run in code.selection.of_block(code.selection.blocks.get(sample::WORKING_BLOCK)?) {
        let Measure { cost, accesses } = weigh(&code, &run);
        total = Measure { cost: total.cost + cost, accesses: total.accesses + accesses };
    }
    Some(total)
}

/// Constants are made before the loop, and the allocator removes copies.
fn weigh(code: &FunctionDag, run: &Selected) -> Measure {
    let node = code.dag.node(run.node);
    let is_constant = node.op.is_leaf() || node.op == Op::BuildVector && code.dag.has_constant_lanes(node);
    if is_constant || node.is_root() {
        return Measure { cost: 0, accesses: 0 };
    }
    let real = || run.insts.iter().filter(|inst| !inst.is_copy() && !inst.has(Properties::META));
    let waiting = match node.op {
        Op::Call => 12,
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem | Op::UDivRem | Op::SDivRem => 7,
        Op::FDiv | Op::Sqrt => 3 + node.ty().total_bits() / 128,
        _ => 0,
    };
    let accesses = real().filter(|inst| inst.memory.is_some_and(|access| !access.is_constant));
    Measure { cost: real().count() as Cost + waiting, accesses: accesses.count() as u32 }
}
