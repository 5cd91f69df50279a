//! Lanes that are already at hand.

use passlens_ir::{Op, Value};

use crate::analysis::Query;
use crate::rewrite::{Plan, rules};

rules! {
    "extract-known-lane": "extractelement(insertelement(v, x, i), i) => x, also through shuffles",
        "(<2 x i8> %v, i8 %x); %w = insertelement <2 x i8> %v, i8 %x, i32 1; %r = extractelement <2 x i8> %w, i32 1; \
         ret i8 %r",
        "extractelement" => extract_known_lane;
    "insert-changes-nothing": "insertelement(v, extractelement(v, i), i) => v",
        "(<2 x i8> %v); %x = extractelement <2 x i8> %v, i32 1; %r = insertelement <2 x i8> %v, i8 %x, i32 1; \
         ret <2 x i8> %r",
        "insertelement" => insert_changes_nothing;
    "shuffle-moves-nothing": "shuffles that leave every lane where it was give their source",
        "(<2 x i8> %v); %w = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 0>; \
         %r = shufflevector <2 x i8> %w, <2 x i8> poison, <2 x i32> <i32 1, i32 0>; ret <2 x i8> %r",
        "shufflevector" => shuffle_moves_nothing;
    "shuffle-of-constants": "a shuffle that picks only constant lanes is a constant",
        "(<2 x i8> %v); %w = insertelement <2 x i8> %v, i8 7, i32 0; \
         %r = shufflevector <2 x i8> %w, <2 x i8> poison, <2 x i32> zeroinitializer; ret <2 x i8> %r",
        "shufflevector" => shuffle_of_constants;
    "reverse-vector-twice": "vector.reverse(vector.reverse(x)) => x", "<2 x i8>";
}

/// Where a lane comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Lane {
    Scalar(Value),
    Of(Value, u32),
}

impl Query<'_> {
    /// Follows a lane back through inserts and shuffles.
    pub fn trace_lane(self, mut vector: Value, mut lane: u32) -> Lane {
        const MAX_STEPS: usize = 64;
        for _ in 0..MAX_STEPS {
            if let Some(scalar) = vector.as_const().and_then(|constant| self.ctx.member(constant, lane.into())) {
                return Lane::Scalar(scalar.into());
            }
            let (Some(data), Some(lanes)) = (self.body.def(vector), self.ctx.lanes(self.ty(vector))) else { break };
            match data.op {
                Op::InsertElement => match self.ctx.as_int(data.operand(2)).and_then(|index| index.below(lanes)) {
                    Some(index) if index == lane => return Lane::Scalar(data.operand(1)),
                    Some(_) => vector = data.operand(0),
                    None => break,
                },
                Op::ShuffleVector => match self.shuffle_source(data, lane as usize) {
                    Some(source) => (vector, lane) = source,
                    None => return Lane::Scalar(self.ctx.poison(self.ctx.scalar_type(data.ty)).into()),
                },
                _ => break,
            }
        }
        Lane::Of(vector, lane)
    }

    /// The operand and lane that a shuffle of fixed vectors takes one of its lanes from, unless that lane is poison.
    pub fn shuffle_source(self, shuffle: &passlens_ir::InstData, lane: usize) -> Option<(Value, u32)> {
        let from = u32::try_from(shuffle.mask()[lane]).ok()?;
        let count = self.ctx.lanes(self.ty(shuffle.operand(0)))?;
        Some((shuffle.operand(usize::from(from >= count)), from % count))
    }

    /// The vector and the lane of an `extractelement` with a constant index that is in range.
    pub fn as_extracted_lane(self, value: Value) -> Option<(Value, u32)> {
        let (vector, index) = self.binary(value, Op::ExtractElement)?;
        Some((vector, self.ctx.as_int(index)?.below(self.ctx.lanes(self.ty(vector))?)?))
    }

    /// The scalar that every lane holds, if it is not poison.
    pub fn splat_source(self, vector: Value) -> Option<Value> {
        if vector.is_const() {
            return self.splat_lane(vector).map(Value::from);
        }
        let shuffle = self
            .body
            .def_if(vector, Op::ShuffleVector)
            .filter(|shuffle| shuffle.mask().iter().all(|&lane| lane <= 0))?;
        let insert = self.body.def_if(shuffle.operand(0), Op::InsertElement)?;
        self.ctx.is_zero(insert.operand(2)).then(|| insert.operand(1))
    }
}

fn is_outside(q: Query, vector: Value, index: Value) -> bool {
    let lanes = q.ctx.lanes(q.ty(vector));
    q.ctx.is_undef_or_poison(index)
        || q.ctx.as_int(index).zip(lanes).is_some_and(|(index, lanes)| index.below(lanes).is_none())
}

fn extract_known_lane(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let vector = plan.operand(0);
    let index = plan.operand(1);
    if is_outside(q, vector, index) {
        return Some(plan.poison());
    }
    if let Some(insert) = q.body.def_if(vector, Op::InsertElement).filter(|insert| insert.operand(2) == index) {
        return Some(insert.operand(1));
    }
    q.splat_source(vector).or_else(|| match q.trace_lane(vector, q.ctx.as_int(index)?.below(u32::MAX)?) {
        Lane::Scalar(scalar) => Some(scalar),
        Lane::Of(..) => None,
    })
}

fn insert_changes_nothing(plan: &mut Plan) -> Option<Value> {
    let (q, &[vector, element, index]) = (plan.q, plan.root.operands()) else { return None };
    if is_outside(q, vector, index) {
        return Some(plan.poison());
    }
    let is_free = q.ctx.is_poison(element) || q.ctx.is_undef_or_poison(element) && q.is_never_poison(vector);
    let fills_it = vector.as_const().and_then(|constant| q.ctx.only_lane(constant)).map(Value::from) == Some(element);
    (is_free || fills_it || q.binary(element, Op::ExtractElement) == Some((vector, index))).then_some(vector)
}

fn shuffle_moves_nothing(plan: &mut Plan) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    let lanes = q.ctx.lanes(root.ty)?;
    let is_full_splat = |vector| {
        q.body
            .def_if(vector, Op::ShuffleVector)
            .is_some_and(|inner| inner.mask().iter().all(|&lane| lane == inner.mask()[0]))
    };
    let mut candidates = (0..lanes as usize).find_map(|lane| q.shuffle_source(root, lane)).map(|(source, _)| source);
    // The source is the operand itself, or one that is a few shuffles further back.
    for _ in 0..3 {
        let candidate = candidates?;
        let stays = |lane: u32| {
            q.shuffle_source(root, lane as usize).is_none_or(|(source, from)| {
                source == candidate && (from == lane || is_full_splat(source))
                    || q.trace_lane(source, from) == q.trace_lane(candidate, lane)
            })
        };
        if q.ty(candidate) == root.ty && lanes <= 256 && (0..lanes).all(stays) {
            return Some(candidate);
        }
        let inner = q.body.def_if(candidate, Op::ShuffleVector)?;
        candidates = (0..inner.mask().len()).find_map(|lane| q.shuffle_source(inner, lane)).map(|(source, _)| source);
    }
    None
}

fn shuffle_of_constants(plan: &mut Plan) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    if root.mask().iter().all(|&lane| lane < 0) {
        return Some(plan.poison());
    }
    let lane = |lane: u32| match q.shuffle_source(root, lane as usize).map(|(source, from)| q.trace_lane(source, from))
    {
        None => Some(q.ctx.poison(q.ctx.scalar_type(root.ty))),
        Some(Lane::Scalar(scalar)) => scalar.as_const(),
        Some(Lane::Of(..)) => None,
    };
    Some(q.ctx.aggregate(root.ty, (0..q.ctx.lanes(root.ty)?).map(lane).collect::<Option<_>>()?).into())
}
