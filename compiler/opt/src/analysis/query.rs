//! The starting point for questions about values, and the shapes that many of them look for.

use passlens_ir::graph::DomTree;
use passlens_ir::{
    ApInt, Attr, AttrValue, Body, ConstData, Context, Function, Inst, InstData, IntPredicate, Intrinsic, Module, Op,
    Type, Value,
};

/// How many instructions deep a question looks.
const MAX_DEPTH: u8 = 6;

/// Answers hold for each lane of a vector, and say nothing about a value that is poison.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub module: &'a Module,
    pub ctx: &'a Context,
    pub function: &'a Function,
    pub body: &'a Body,
    pub(crate) dominators: Option<&'a DomTree>,
    /// The answers are for the moment before this runs.
    pub(crate) point: Option<Inst>,
    /// A condition that is taken to have this outcome.
    pub(crate) given: Option<(Value, bool)>,
    pub(crate) depth: u8,
}

/// `lhs predicate rhs`, whether or not an instruction computes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Compare {
    pub predicate: IntPredicate,
    pub lhs: Value,
    pub rhs: Value,
}

impl Compare {
    pub fn new(predicate: IntPredicate, lhs: impl Into<Value>, rhs: impl Into<Value>) -> Self {
        Self { predicate, lhs: lhs.into(), rhs: rhs.into() }
    }

    pub fn of(data: &InstData) -> Option<Self> {
        Some(Self::new(data.int_predicate()?, data.operand(0), data.operand(1)))
    }

    pub fn swapped(self) -> Self {
        Self::new(self.predicate.swapped(), self.rhs, self.lhs)
    }

    /// Itself if `holds`, or else its inverse.
    pub fn with_outcome(self, holds: bool) -> Self {
        if holds { self } else { Self { predicate: self.predicate.inverse(), ..self } }
    }

    /// The same comparison with `value` on the left.
    pub fn about(self, value: Value) -> Option<Self> {
        [self, self.swapped()].into_iter().find(|compare| compare.lhs == value)
    }
}

impl<'a> Query<'a> {
    pub fn new(module: &'a Module, function: &'a Function, body: &'a Body) -> Self {
        Self { module, ctx: &module.ctx, function, body, dominators: None, point: None, given: None, depth: 0 }
    }

    /// Lets the branches that lead to the point of the question count.
    pub fn with_dominators(self, dominators: &'a DomTree) -> Self {
        Self { dominators: Some(dominators), ..self }
    }

    /// Asks about the moment before `inst` runs.
    pub fn at(self, inst: Inst) -> Self {
        Self { point: Some(inst), ..self }
    }

    pub fn given(self, condition: Value, holds: bool) -> Self {
        Self { given: Some((condition, holds)), ..self }
    }

    /// The query for an operand, unless the search is deep enough.
    pub(crate) fn deeper(self) -> Option<Self> {
        (self.depth < MAX_DEPTH).then_some(Self { depth: self.depth + 1, ..self })
    }

    /// The query for what a phi receives from `block`. It may be an earlier iteration's, so no fact carries over.
    pub(crate) fn on_edge(self, block: passlens_ir::Block) -> Self {
        Self { point: self.body.try_terminator(block), given: None, depth: self.depth.max(MAX_DEPTH - 1), ..self }
    }

    /// The condition that `from` branches on, and what it is on the way to `to`.
    pub(crate) fn test_on_edge(self, from: passlens_ir::Block, to: passlens_ir::Block) -> Option<(Value, bool)> {
        let (condition, if_true, if_false) = self.body[self.body.try_terminator(from)?].as_conditional_branch()?;
        (if_true != if_false).then_some((condition, if_true == to))
    }

    pub fn ty(self, value: Value) -> Type {
        self.body.type_of(value)
    }

    /// The width of an integer or pointer, or of such a lane.
    pub fn width(self, value: Value) -> Option<u32> {
        let lane = self.ctx.scalar_type(self.ty(value));
        self.ctx.int_bits(lane).or_else(|| Some(self.module.layout.pointer_bits(self.ctx.address_space(lane)?)))
    }

    pub fn is_bool(self, value: Value) -> bool {
        self.ctx.scalar_type(self.ty(value)) == Type::I1
    }

    /// An attribute of a parameter, or of a call's result.
    pub fn attribute(self, value: Value, attr: Attr) -> Option<&'a AttrValue> {
        match value {
            Value::Arg(index) => self.function.attrs.param(index as usize).get(attr),
            Value::Inst(inst) if self.body[inst].op.is_call() => self.module.call_ret_attr(&self.body[inst], attr),
            _ => None,
        }
    }

    /// Whether an object can live at address zero, for a pointer of this type.
    pub fn null_is_valid(self, pointer: Type) -> bool {
        self.ctx.scalar_type(pointer) != Type::PTR || self.function.attrs.function.has(Attr::NullPointerIsValid)
    }

    /// Whether `cast`, an `addrspacecast` of `source`, loses nothing. Any address space but the default one may be
    /// narrow, also where the module has no layout to say so.
    pub fn keeps_address(self, source: Value, cast: Value) -> bool {
        self.ctx.scalar_type(self.ty(cast)) == Type::PTR && self.width(source) <= self.width(cast)
    }

    /// Whether `value` has been computed on every path to `inst`.
    pub fn is_available(self, value: Value, inst: Inst) -> bool {
        let Value::Inst(def) = value else { return true };
        match self.dominators {
            Some(dominators) => dominators.is_available(self.body, value, inst),
            None if self.body.block_of(def) == self.body.block_of(inst) => self.body.comes_before(def, inst),
            None => self.body.block_of(def) == self.body.entry() && !self.body[def].op.is_terminator(),
        }
    }
}

/// Shapes.
impl<'a> Query<'a> {
    /// An integer, or the one in every lane that is not poison.
    #[inline]
    pub fn int(self, value: Value) -> Option<&'a ApInt> {
        self.ctx.as_int(self.splat_lane(value)?)
    }

    pub fn float(self, value: Value) -> Option<passlens_ir::ApFloat> {
        self.ctx.as_float(self.splat_lane(value)?)
    }

    /// A scalar constant, or the one in every lane that is not poison.
    #[inline]
    pub fn splat_lane(self, value: Value) -> Option<passlens_ir::Const> {
        let constant = value.as_const()?;
        match self.ctx.const_data(constant) {
            ConstData::Int(_) => Some(constant),
            ConstData::Aggregate(lanes) if self.ctx.is_vector(self.ty(value)) => {
                let mut defined = lanes.iter().copied().filter(|&lane| !self.ctx.is_poison(lane));
                defined.next().filter(|&first| defined.all(|lane| lane == first))
            }
            _ => self.ctx.only_lane(constant),
        }
    }

    pub fn is_zero(self, value: Value) -> bool {
        self.splat_lane(value).is_some_and(|lane| self.ctx.is_zero(lane))
    }

    pub fn is_all_ones(self, value: Value) -> bool {
        self.int(value).is_some_and(ApInt::is_all_ones)
    }

    #[inline]
    pub fn binary(self, value: Value, op: Op) -> Option<(Value, Value)> {
        self.body.def_if(value, op).map(|data| (data.operand(0), data.operand(1)))
    }

    /// A binary operation with a constant on the right.
    pub fn with_int(self, value: Value, op: Op) -> Option<(Value, &'a ApInt)> {
        let (lhs, rhs) = self.binary(value, op)?;
        Some((lhs, self.int(rhs)?))
    }

    /// The operand of a cast, `fneg` or `freeze`.
    pub fn unary(self, value: Value, op: Op) -> Option<Value> {
        self.body.def_if(value, op).map(|data| data.operand(0))
    }

    pub fn intrinsic_args(self, value: Value, intrinsic: Intrinsic) -> Option<&'a [Value]> {
        self.body.def(value).filter(|data| data.intrinsic() == Some(intrinsic)).map(InstData::args)
    }

    pub fn as_not(self, value: Value) -> Option<Value> {
        let (a, b) = self.binary(value, Op::Xor)?;
        if self.is_all_ones(b) { Some(a) } else { self.is_all_ones(a).then_some(b) }
    }

    pub fn as_neg(self, value: Value) -> Option<Value> {
        self.binary(value, Op::Sub).filter(|&(zero, _)| self.is_zero(zero)).map(|(_, operand)| operand)
    }

    pub fn as_compare(self, value: Value) -> Option<Compare> {
        Compare::of(self.body.def(value)?)
    }

    pub fn as_select(self, value: Value) -> Option<[Value; 3]> {
        self.body.def_if(value, Op::Select)?.operands().try_into().ok()
    }

    /// An `and` or `or` of booleans, or the select that means the same but hides poison in its second operand.
    pub fn logic_of(self, data: &InstData) -> Option<(Op, Value, Value)> {
        match (data.op, data.operands()) {
            _ if self.ctx.scalar_type(data.ty) != Type::I1 => None,
            (Op::And | Op::Or, &[a, b]) => Some((data.op, a, b)),
            (Op::Select, &[a, ..]) if self.ty(a) != data.ty => None,
            (Op::Select, &[a, b, other]) if self.is_zero(other) => Some((Op::And, a, b)),
            (Op::Select, &[a, other, b]) if self.is_all_ones(other) => Some((Op::Or, a, b)),
            _ => None,
        }
    }

    pub fn as_logic(self, value: Value) -> Option<(Op, Value, Value)> {
        self.logic_of(self.body.def(value)?)
    }

    /// For a phi of a start and of one operation on the phi itself: the start, the operation and its other operand.
    pub fn as_recurrence(self, phi: Value) -> Option<(Value, &'a InstData, Value)> {
        let &[a, b] = self.body.def_if(phi, Op::Phi)?.operands() else { return None };
        [(a, b), (b, a)].into_iter().find_map(|(start, next)| {
            let step = self.body.def(next).filter(|step| step.op.is_int_binary())?;
            match *step.operands() {
                [lhs, rhs] if lhs == phi => Some((start, step, rhs)),
                [lhs, rhs] if rhs == phi && step.op.is_commutative() => Some((start, step, lhs)),
                _ => None,
            }
        })
    }
}

impl<'a> crate::PassContext<'a> {
    pub fn query<'b>(&self, body: &'b Body) -> Query<'b>
    where
        'a: 'b,
    {
        Query::new(self.module, self.function, body)
    }
}
