//! All that is known of a loop before a width is chosen: how it ends, what it carries, and what memory it touches.

pub mod accesses;
pub mod carried;
mod exits;
pub mod groups;
mod schedule;

use passlens_ir::{Block, Function, IndexMap, Inst, Intrinsic, Op, Value};

use self::accesses::{Access, Assumption, Place};
use self::carried::Carried;
use super::obstacle::Obstacle;
use super::request::Request;
use crate::Element;
use crate::analysis::alias::AliasAnalysis;
use crate::analysis::loop_shape::{LoopShape, closes_irreducible_cycle, is_defined_outside, loop_insts};
use crate::analysis::scev::{Expr, Recurrence, Scev};

const MAX_INSTRUCTIONS: usize = 1000;
const MAX_BLOCKS: usize = 64;

/// The loop, with the analyses that answer questions about it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub scev: Scev<'a>,
    pub shape: LoopShape,
    pub function: &'a Function,
    pub aliases: &'a AliasAnalysis<'a>,
}

impl<'a> Subject<'a> {
    pub fn blocks(&self) -> &[Block] {
        &self.scev.loops[self.shape.id].blocks
    }

    pub fn insts(&self) -> impl Iterator<Item = Inst> {
        loop_insts(self.scev.body, &self.scev.loops, self.shape.id)
    }

    pub fn contains(self, block: Block) -> bool {
        self.scev.loops.contains(self.shape.id, block)
    }

    /// The instruction of the loop that computes `value`.
    pub fn inside(self, value: Value) -> Option<Inst> {
        value.as_inst().filter(|_| !is_defined_outside(self.scev.body, &self.scev.loops, self.shape.id, value))
    }

    pub fn is_conditional(self, block: Block) -> bool {
        !self.scev.dominators.dominates(block, self.shape.latch)
    }

    pub fn is_header_phi(self, inst: Inst) -> bool {
        self.start_and_next(inst).is_some()
    }

    pub fn start_and_next(self, phi: Inst) -> Option<(Value, Value)> {
        self.shape.start_and_next(self.scev.body, phi)
    }

    /// For a value that changes by the same amount in each iteration.
    pub fn counter(self, value: Value) -> Option<Recurrence> {
        self.scev.as_affine(self.scev.of(value)?, self.shape.id)
    }

    pub fn is_used_after(self, inst: Inst) -> bool {
        self.scev.body.users(inst).any(|user| !self.contains(self.scev.body.block_of(user)))
    }
}

pub struct Survey {
    pub shape: LoopShape,
    /// The iteration in which each exit is taken, in the order in which they are tested.
    pub counts: Vec<Expr>,
    /// Where the loop leads, if only its latch leaves it. Any other loop ends in its scalar remainder.
    pub exit: Option<Block>,
    /// The width of the vector loop's index, and of the counts.
    pub index_bits: u32,
    /// The most back edges that are taken, and whether it is always that many.
    pub max_count: u64,
    pub is_count_constant: bool,
    pub phis: IndexMap<Inst, Carried>,
    pub accesses: IndexMap<Inst, Access>,
    pub assumptions: Vec<Assumption>,
    /// What is wanted of the last iteration, other than counters.
    pub results: Vec<Value>,
    /// What a round computes, each instruction after those that it needs.
    pub schedule: Vec<Inst>,
}

impl Survey {
    pub fn of(subject: Subject, request: &Request) -> Result<Self, Obstacle> {
        let Subject { scev, shape, .. } = subject;
        if subject.blocks().len() > MAX_BLOCKS || subject.insts().nth(MAX_INSTRUCTIONS).is_some() {
            return Err(Obstacle::TooLarge);
        }
        subject.insts().try_for_each(|inst| check_instruction(subject, inst))?;
        let known = scev.counts(shape.id);
        let widest = known.exits.iter().filter_map(|exit| exit.exact).map(|count| scev.bits(count)).max();
        let mut survey = Self {
            shape,
            counts: Vec::new(),
            exit: None,
            index_bits: scev.module.layout.index_bits(0).clamp(32, 64).max(widest.unwrap_or(0)),
            max_count: known.max.unwrap_or(u64::MAX),
            is_count_constant: false,
            phis: IndexMap::default(),
            accesses: IndexMap::default(),
            assumptions: Vec::new(),
            results: Vec::new(),
            schedule: Vec::new(),
        };
        exits::count(subject, &mut survey)?;
        for inst in subject.insts().filter(|&inst| scev.body[inst].access().is_some()) {
            let access = accesses::describe(subject, &mut survey, inst);
            survey.accesses.insert(inst, access);
        }
        for phi in scev.body.phis(shape.header) {
            let carried = carried::classify(subject, &survey, phi, request)?;
            survey.phis.insert(phi, carried);
        }
        survey.results = survey.find_results(subject);
        survey.schedule = schedule::order(subject, &survey)?;
        Ok(survey)
    }

    fn find_results(&self, subject: Subject) -> Vec<Value> {
        let body = subject.scev.body;
        let is_result = |&inst: &Inst| subject.is_used_after(inst) && self.as_induction(subject, inst).is_none();
        let used_after = subject.insts().filter(|_| self.exit.is_some()).filter(is_result).map(Value::from);
        let stored = self.accesses.values().filter(|access| access.place == Place::After);
        used_after.chain(stored.map(|store| body.accessed_value(store.inst))).collect()
    }

    /// The induction that `inst` is, and whether `inst` is its next value.
    pub fn as_induction(&self, subject: Subject, inst: Inst) -> Option<(Inst, bool)> {
        let mut inductions = self.phis.iter().filter(|(_, carried)| matches!(carried, Carried::Induction(_)));
        inductions.find_map(|(&phi, _)| {
            let is_next = subject.start_and_next(phi)?.1 == inst.into();
            (phi == inst || is_next).then_some((phi, phi != inst))
        })
    }

    /// How many iterations there are, if that is a constant.
    pub fn constant_trips(&self) -> Option<u64> {
        self.max_count.checked_add(1).filter(|_| self.is_count_constant)
    }
}

/// Whether leaving it out of the vector loop changes nothing.
pub fn is_ignored(intrinsic: Option<Intrinsic>) -> bool {
    use Intrinsic::*;
    matches!(intrinsic, Some(Assume | NoAliasScopeDecl | SideEffect | DoNothing))
}

fn check_instruction(subject: Subject, inst: Inst) -> Result<(), Obstacle> {
    let (body, module) = (subject.scev.body, subject.scev.module);
    let data = &body[inst];
    let is_lane = |ty| Element::of(&module.ctx, &module.layout, ty).is_some();
    let operands = match data.op {
        Op::Br | Op::Switch if closes_irreducible_cycle(body, &subject.scev.dominators, body.block_of(inst)) => {
            return Err(Obstacle::Instruction(inst));
        }
        Op::Br | Op::Switch => return Ok(()),
        Op::Call if is_ignored(data.intrinsic()) => return Ok(()),
        Op::Call if data.intrinsic().is_some_and(Intrinsic::is_lane_wise) && data.bundles().next().is_none() => {
            data.args()
        }
        op if op.is_call() => return Err(Obstacle::Call(inst)),
        Op::Load | Op::Store if data.is_simple_access() => data.operands(),
        _ if data.access().is_some() => return Err(Obstacle::Ordered(inst)),
        Op::Phi | Op::Select | Op::Freeze | Op::FNeg | Op::ICmp | Op::FCmp | Op::GetElementPtr => data.operands(),
        op if op.is_binary() || op.is_cast() => data.operands(),
        Op::ExtractElement | Op::InsertElement | Op::ShuffleVector => return Err(Obstacle::Type(inst)),
        _ => return Err(Obstacle::Instruction(inst)),
    };
    let has_lanes = (data.op == Op::Store || is_lane(data.ty)) && operands.iter().all(|&v| is_lane(body.type_of(v)));
    has_lanes.then_some(()).ok_or(Obstacle::Type(inst))
}
