//! What the branches and assumptions that dominate each point say.

use passlens_ir::graph::DomTree;
use passlens_ir::{Block, Body, IdMap, Inst, InstData, Intrinsic, Op, Origin, Type, Value};
use smallvec::SmallVec;

use crate::analysis::fold::{checked_operation, min_max_predicate};
use crate::analysis::{Compare, Query};

/// How many facts a proof starts from: the nearest ones.
pub const MAX_KNOWN: usize = 32;
const MAX_CONDITION_PARTS: usize = 12;
/// How many instructions may lie between a value and a test that is about it.
const MAX_DEPTH: u32 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    Holds(Compare),
    /// Whether a call of checked arithmetic overflows.
    Overflows(Inst, bool),
}

#[derive(Clone, Copy)]
pub struct Fact {
    pub claim: Claim,
    pub origin: Origin,
}

/// A point of the function, as the nearest fact that holds there.
#[derive(Clone, Copy, Default)]
pub struct Place(Option<u32>);

#[derive(Default)]
pub struct Facts {
    /// Each with the one that held before it.
    chain: Vec<(Fact, Place)>,
    starts: IdMap<Block, Place>,
    ends: IdMap<Block, Place>,
}

impl Claim {
    /// What it means for a condition to be true.
    pub fn of(query: Query, condition: &InstData) -> Option<Self> {
        let is_scalar = |value| query.width(value).is_some_and(|bits| bits <= 64);
        match (condition.op, condition.operands()) {
            _ if condition.ty != Type::I1 => None,
            (Op::ICmp, &[lhs, _]) if is_scalar(lhs) => Compare::of(condition).map(Self::Holds),
            (Op::ExtractValue, &[Value::Inst(call)]) if condition.indices() == [1] => {
                checked_operation(query.body[call].intrinsic()?)?;
                is_scalar(query.body[call].operand(0)).then_some(Self::Overflows(call, true))
            }
            _ => None,
        }
    }

    pub fn with_outcome(self, holds: bool) -> Self {
        match self {
            Self::Holds(compare) => Self::Holds(compare.with_outcome(holds)),
            Self::Overflows(call, overflows) => Self::Overflows(call, overflows == holds),
        }
    }

    /// Anything but a test for equality.
    pub(super) fn is_order(self) -> bool {
        !matches!(self, Self::Holds(compare) if compare.predicate.is_equality())
    }

    pub(super) fn operands(self, body: &Body) -> [Value; 2] {
        match self {
            Self::Holds(compare) => [compare.lhs, compare.rhs],
            Self::Overflows(call, _) => [body[call].operand(0), body[call].operand(1)],
        }
    }

    pub(super) fn mentions(self, body: &Body, value: Value) -> bool {
        self.operands(body).into_iter().any(|operand| is_ingredient(body, operand, value))
    }

    /// The values that its arithmetic starts from, other than constants.
    pub(super) fn leaves(self, body: &Body) -> SmallVec<[Value; 4]> {
        let mut leaves = SmallVec::new();
        self.operands(body).into_iter().for_each(|operand| add_leaves(body, operand, MAX_DEPTH, &mut leaves));
        leaves
    }
}

fn ingredients(body: &Body, value: Value, depth: u32) -> &[Value] {
    use Op::*;
    let Some(data) = body.def(value).filter(|_| depth > 0) else { return &[] };
    match data.op {
        Add | Sub | Or | ZExt | SExt | Trunc | GetElementPtr | ExtractValue => data.operands(),
        Mul | Shl | LShr | AShr | UDiv | Xor if data.operand(1).is_const() => data.operands(),
        Call if data
            .intrinsic()
            .is_some_and(|it| min_max_predicate(it).is_some() || checked_operation(it).is_some()) =>
        {
            data.args()
        }
        _ => &[],
    }
}

pub(super) fn is_ingredient(body: &Body, whole: Value, part: Value) -> bool {
    is_made_from(body, whole, part, MAX_DEPTH)
}

fn is_made_from(body: &Body, whole: Value, part: Value, depth: u32) -> bool {
    whole == part || ingredients(body, whole, depth).iter().any(|&next| is_made_from(body, next, part, depth - 1))
}

fn add_leaves(body: &Body, value: Value, depth: u32, leaves: &mut SmallVec<[Value; 4]>) {
    match ingredients(body, value, depth) {
        [] if value.is_const() || leaves.contains(&value) => {}
        [] => leaves.push(value),
        parts => parts.iter().for_each(|&part| add_leaves(body, part, depth - 1, leaves)),
    }
}

/// The tests whose outcomes are known if `condition` has this one, each with its outcome and what that means.
pub fn claims_of(query: Query, condition: Value, outcome: bool) -> impl Iterator<Item = (Inst, bool, Claim)> {
    let mut work: SmallVec<[(Value, bool); 4]> = SmallVec::from_slice(&[(condition, outcome)]);
    let parts = std::iter::from_fn(move || {
        let (condition, outcome) = work.pop()?;
        match (query.as_logic(condition), query.as_not(condition)) {
            (Some((op, a, b)), _) if outcome == (op == Op::And) => work.extend([(a, outcome), (b, outcome)]),
            (_, Some(inverse)) => work.push((inverse, !outcome)),
            _ => {}
        }
        Some((condition, outcome))
    });
    parts.take(MAX_CONDITION_PARTS).filter_map(move |(condition, outcome)| {
        let inst = condition.as_inst()?;
        Some((inst, outcome, Claim::of(query, &query.body[inst])?.with_outcome(outcome)))
    })
}

impl Fact {
    pub fn all_of(query: Query, condition: Value, outcome: bool) -> impl Iterator<Item = Self> {
        claims_of(query, condition, outcome)
            .map(move |(inst, _, claim)| Self { claim, origin: query.body[inst].origin })
    }
}

/// The condition of the branch that ends `from`, and its outcome on the way to `to`.
fn edge_condition(body: &Body, from: Block, to: Block) -> Option<(Value, bool)> {
    let (condition, if_true, if_false) = body[body.terminator(from)].as_conditional_branch()?;
    (if_true != if_false && (to == if_true || to == if_false)).then_some((condition, to == if_true))
}

impl Facts {
    /// Shows `visit` each instruction that can run, with its place.
    pub fn new(query: Query, dominators: &DomTree, mut visit: impl FnMut(Inst, Place)) -> Self {
        let body = query.body;
        let mut facts = Self::default();
        for &block in dominators.reverse_postorder() {
            let mut place = Place::default();
            if let Some(above) = dominators.immediate_dominator(block) {
                place = facts.ends[above];
                if let Some((condition, outcome)) = edge_condition(body, above, block)
                    && dominators.edge_dominates(body, above, block, block)
                {
                    place = facts.extend(place, Fact::all_of(query, condition, outcome));
                }
            }
            facts.starts[block] = place;
            for inst in body.insts(block) {
                visit(inst, place);
                if body[inst].op == Op::Call && body[inst].intrinsic() == Some(Intrinsic::Assume) {
                    place = facts.extend(place, Fact::all_of(query, body[inst].operand(0), true));
                }
            }
            facts.ends[block] = place;
        }
        facts
    }

    fn extend(&mut self, before: Place, facts: impl Iterator<Item = Fact>) -> Place {
        facts.fold(before, |before, fact| {
            self.chain.push((fact, before));
            Place(Some(self.chain.len() as u32 - 1))
        })
    }

    pub fn start_of(&self, block: Block) -> Place {
        self.starts[block]
    }

    /// The nearest first.
    pub fn at(&self, place: Place) -> impl Iterator<Item = Fact> {
        let link = |place: Place| place.0.map(|index| self.chain[index as usize]);
        std::iter::successors(link(place), move |&(_, before)| link(before)).map(|(fact, _)| fact).take(MAX_KNOWN)
    }

    pub(super) fn on_edge(&self, query: Query, from: Block, to: Block) -> Vec<Fact> {
        let branch = edge_condition(query.body, from, to).into_iter();
        let own = branch.flat_map(|(condition, outcome)| Fact::all_of(query, condition, outcome));
        own.chain(self.at(self.ends[from])).collect()
    }
}
