//! Constant folding. An operation that would be undefined behaviour folds to poison.

mod address;
mod float;
mod integer;
mod memory;

pub use address::is_never_null;
pub use float::*;
pub use integer::*;
pub use memory::*;
use passlens_ir::{
    ApFloat, Attr, AttrSet, Const, ConstData, Context, DenormalMode, Extra, Function, InstData, Intrinsic, Module, Op,
    Type,
};
use smallvec::SmallVec;

/// Longer vectors are only folded when all their lanes are the same.
const MAX_LANES: u64 = 1024;

/// What `data` computes in `function` from `operands`, which stand in for its own. A call's callee may be left out.
pub fn fold_inst(module: &Module, function: &Function, data: &InstData, operands: &[Const]) -> Option<Const> {
    let ctx = &*module.ctx;
    match data.op {
        Op::Load if data.is_simple_access() => fold_load(module, operands[0], data.ty),
        Op::Freeze => is_fully_defined(ctx, operands[0]).then_some(operands[0]),
        Op::BitCast => fold_bitcast(module, operands[0], data.ty),
        Op::GetElementPtr => address::fold_gep(module, data, operands),
        Op::ExtractValue => {
            data.indices().iter().try_fold(operands[0], |whole, &index| ctx.member(whole, index.into()))
        }
        Op::InsertValue => with_member(ctx, operands[0], data.indices(), operands[1]),
        Op::ExtractElement | Op::InsertElement => fold_lane_access(ctx, data, operands),
        Op::ShuffleVector => fold_shuffle(ctx, data, operands),
        Op::Select if !ctx.is_vector(ctx.const_type(operands[0])) => fold_select(ctx, operands),
        Op::Call if data.bundles().next().is_none() && !module.call_has(data, Attr::StrictFp) => {
            let args = operands.get(..data.args().len())?;
            let result = fold_intrinsic(module, data, args)?;
            // Whether an intrinsic flushes depends on what it is lowered to.
            let is_flushed = |&constant: &Const| has_flushed_part(ctx, &function.attrs.function, constant);
            let is_unsure = data.intrinsic()?.computes_with_floats() && args.iter().chain([&result]).any(is_flushed);
            (!is_unsure).then_some(result)
        }
        op if op.is_binary() || op.is_cast() || matches!(op, Op::FNeg | Op::ICmp | Op::FCmp | Op::Select) => {
            each_lane(ctx, data.ty, operands, &|ty, lanes| fold_scalar(module, function, data, ty, lanes))
        }
        _ => None,
    }
}

/// Whether the constant holds a subnormal number that a function with these attributes may not keep.
fn has_flushed_part(ctx: &Context, function: &AttrSet, constant: Const) -> bool {
    match ctx.const_data(constant) {
        ConstData::Float(value) => {
            value.is_denormal() && DenormalMode::of(ctx, function, value.kind) != DenormalMode::default()
        }
        _ => ctx.const_operands(constant).iter().any(|&part| has_flushed_part(ctx, function, part)),
    }
}

/// Has no `undef` or poison in it, and no expression that could be poison.
pub fn is_fully_defined(ctx: &Context, constant: Const) -> bool {
    match ctx.const_data(constant) {
        ConstData::Undef | ConstData::Poison => false,
        ConstData::Expr(expr) if !expr.flags.is_empty() => false,
        _ => ctx.const_operands(constant).iter().all(|&part| is_fully_defined(ctx, part)),
    }
}

/// The lanes, elements or fields of a constant, unless there are very many.
pub fn members(ctx: &Context, constant: Const) -> Option<Vec<Const>> {
    let count = ctx.member_count(ctx.const_type(constant)).filter(|&count| count <= MAX_LANES)?;
    (0..count).map(|index| ctx.member(constant, index)).collect()
}

/// Applies a scalar operation, which is given its result type, to each lane. Scalar operands go to every lane.
pub fn each_lane(
    ctx: &Context,
    ty: Type,
    operands: &[Const],
    fold: &dyn Fn(Type, &[Const]) -> Option<Const>,
) -> Option<Const> {
    if !ctx.is_vector(ty) {
        return fold(ty, operands);
    }
    let scalar = ctx.scalar_type(ty);
    if let Some(lanes) = operands.iter().map(|&operand| ctx.only_lane(operand)).collect::<Option<SmallVec<[_; 3]>>>() {
        return Some(ctx.splat(ty, fold(scalar, &lanes)?));
    }
    let lane = |index: u32| {
        let pick = |&whole: &Const| {
            if ctx.is_vector(ctx.const_type(whole)) { ctx.member(whole, index.into()) } else { Some(whole) }
        };
        fold(scalar, &operands.iter().map(pick).collect::<Option<SmallVec<[_; 3]>>>()?)
    };
    Some(ctx.aggregate(ty, (0..ctx.lanes(ty)?).map(lane).collect::<Option<_>>()?))
}

pub fn bool_const(value: bool) -> Const {
    if value { Const::TRUE } else { Const::FALSE }
}

fn fold_scalar(module: &Module, function: &Function, data: &InstData, ty: Type, operands: &[Const]) -> Option<Const> {
    let ctx = &*module.ctx;
    if data.op == Op::Select {
        return fold_select(ctx, operands);
    }
    if operands.iter().any(|&operand| ctx.is_poison(operand)) {
        return Some(ctx.poison(ty));
    }
    if operands.iter().any(|&operand| ctx.is_undef_or_poison(operand)) {
        return fold_with_undef(ctx, data, ty, operands);
    }
    let or_poison = |value: Option<_>| value.map_or_else(|| ctx.poison(ty), |value| ctx.big_int(ty, value));
    let a = operands[0];
    let b = operands[operands.len() - 1];
    Some(match (ctx.const_data(a), ctx.const_data(b)) {
        (ConstData::Int(a), ConstData::Int(b)) => match data.op {
            Op::ICmp => int_compare(data.int_predicate()?, data.flags, a, b).map_or(ctx.poison(ty), bool_const),
            Op::Trunc | Op::ZExt | Op::SExt => or_poison(int_cast(data.op, data.flags, a, ctx.int_bits(ty)?)),
            Op::UiToFp if data.flags.contains(passlens_ir::Flags::NNEG) && a.is_negative() => ctx.poison(ty),
            Op::UiToFp | Op::SiToFp => ctx.float(ty, ApFloat::from_int(ctx.float_kind(ty)?, a, data.op == Op::SiToFp)),
            Op::IntToPtr => return address::fold_symbolic(module, function, data, ty, operands),
            op => or_poison(int_binary(op, data.flags, a, b)),
        },
        (&ConstData::Float(a), &ConstData::Float(b)) => {
            return float::fold_float_instruction(ctx, &function.attrs.function, data, ty, [a, b]);
        }
        _ => return address::fold_symbolic(module, function, data, ty, operands),
    })
}

/// Picks for each `undef` the value that gives the simplest result.
fn fold_with_undef(ctx: &Context, data: &InstData, ty: Type, operands: &[Const]) -> Option<Const> {
    let last = operands[operands.len() - 1];
    let all_undef = operands.iter().all(|&operand| ctx.is_undef_or_poison(operand));
    Some(match data.op {
        Op::Xor if all_undef => ctx.zero(ty),
        Op::And | Op::Or | Op::Mul if all_undef => ctx.undef(ty),
        Op::Add | Op::Sub | Op::Xor | Op::FNeg | Op::Trunc | Op::IntToPtr | Op::AddrSpaceCast => ctx.undef(ty),
        Op::Or => ctx.int(ty, -1),
        op if (op.is_shift() || op.is_int_division()) && ctx.is_undef_or_poison(last) => ctx.poison(ty),
        op if op.is_int_division() && ctx.is_zero(last) => ctx.poison(ty),
        op if op.is_float_binary() => float_result(ctx, data.flags, ty, ApFloat::nan(ctx.float_kind(ty)?)),
        Op::ICmp if data.int_predicate()?.is_equality() => ctx.undef(ty),
        Op::ICmp => bool_const(data.int_predicate()?.holds_when_equal()),
        Op::FCmp => bool_const(data.float_predicate()?.holds_for_nan()),
        _ => ctx.zero(ty),
    })
}

fn fold_select(ctx: &Context, operands: &[Const]) -> Option<Const> {
    let &[condition, if_true, if_false] = operands else { return None };
    match ctx.const_data(condition) {
        ConstData::Int(bit) => Some(if bit.is_one() { if_true } else { if_false }),
        ConstData::Poison => Some(ctx.poison(ctx.const_type(if_true))),
        ConstData::Undef => Some(if ctx.is_undef_or_poison(if_true) { if_true } else { if_false }),
        _ => (if_true == if_false).then_some(if_true),
    }
}

fn with_member(ctx: &Context, whole: Const, path: &[u32], member: Const) -> Option<Const> {
    let Some((&index, rest)) = path.split_first() else { return Some(member) };
    let mut all = members(ctx, whole)?;
    let slot = all.get_mut(index as usize)?;
    *slot = with_member(ctx, *slot, rest, member)?;
    Some(ctx.aggregate(ctx.const_type(whole), all))
}

fn fold_lane_access(ctx: &Context, data: &InstData, operands: &[Const]) -> Option<Const> {
    let vector = operands[0];
    let index = operands[operands.len() - 1];
    if ctx.is_undef_or_poison(index) {
        return Some(ctx.poison(data.ty));
    }
    if data.op == Op::ExtractElement
        && let Some(lane) = ctx.only_lane(vector)
    {
        return Some(lane);
    }
    match ctx.as_int(index)?.below(ctx.lanes(ctx.const_type(vector))?) {
        None => Some(ctx.poison(data.ty)),
        Some(lane) if data.op == Op::ExtractElement => ctx.member(vector, lane.into()),
        Some(lane) => with_member(ctx, vector, &[lane], operands[1]),
    }
}

fn fold_shuffle(ctx: &Context, data: &InstData, operands: &[Const]) -> Option<Const> {
    let Extra::Mask(mask) = &data.extra else { return None };
    if mask.iter().all(|&lane| lane == 0) {
        return Some(ctx.splat(data.ty, ctx.member(operands[0], 0)?));
    }
    let count = u64::from(ctx.lanes(ctx.const_type(operands[0]))?);
    let lane = |&lane: &i32| match u64::try_from(lane) {
        Ok(lane) => ctx.member(operands[usize::from(lane >= count)], lane % count),
        Err(_) => Some(ctx.poison(ctx.scalar_type(data.ty))),
    };
    Some(ctx.aggregate(data.ty, mask.iter().map(lane).collect::<Option<_>>()?))
}

fn fold_intrinsic(module: &Module, data: &InstData, args: &[Const]) -> Option<Const> {
    use Intrinsic::*;
    let ctx = &*module.ctx;
    match data.intrinsic().filter(|intrinsic| intrinsic.is_pure())? {
        Expect | ExpectWithProbability => Some(args[0]),
        IsConstant => {
            let mut is_number = true;
            ctx.visit_globals(args[0], &mut |_| is_number = false);
            is_number.then_some(Const::TRUE)
        }
        VectorReverse => Some(ctx.aggregate(data.ty, members(ctx, args[0])?.into_iter().rev().collect())),
        VectorExtract => {
            let start = ctx.as_int(args[1])?.to_u64()?;
            let lanes = (0..u64::from(ctx.lanes(data.ty)?)).map(|lane| ctx.member(args[0], start.checked_add(lane)?));
            Some(ctx.aggregate(data.ty, lanes.collect::<Option<_>>()?))
        }
        VectorInsert => {
            let (mut lanes, part) = (members(ctx, args[0])?, members(ctx, args[1])?);
            let start = ctx.as_int(args[2])?.below(lanes.len() as u32)? as usize;
            lanes.get_mut(start..start + part.len())?.copy_from_slice(&part);
            Some(ctx.aggregate(data.ty, lanes))
        }
        ActiveLaneMask => {
            let (base, count) = (ctx.as_int(args[0])?.to_u64()?, ctx.as_int(args[1])?.to_u64()?);
            let lanes = (0..ctx.lanes(data.ty)?).map(|lane| bool_const(base.saturating_add(lane.into()) < count));
            Some(ctx.aggregate(data.ty, lanes.collect()))
        }
        intrinsic if (ReduceAdd..=ReduceUMin).contains(&intrinsic) => fold_reduction(ctx, intrinsic, data.ty, args[0]),
        intrinsic if intrinsic > ArithmeticFence => None,
        intrinsic if ctx.is_aggregate(data.ty) => {
            let field = |index: u64| {
                let fold = |ty, lanes: &[Const]| fold_pair_field(ctx, intrinsic, index, ty, lanes);
                each_lane(ctx, ctx.member_type(data.ty, index)?, args, &fold)
            };
            Some(ctx.aggregate(data.ty, vec![field(0)?, field(1)?]))
        }
        intrinsic => each_lane(ctx, data.ty, args, &|ty, lanes| {
            if lanes.iter().any(|&lane| ctx.is_poison(lane)) {
                return Some(ctx.poison(ty));
            }
            let lanes = undef_as_zero(ctx, lanes);
            if intrinsic < FAbs {
                let ints = lanes.iter().map(|&lane| ctx.as_int(lane)).collect::<Option<SmallVec<[_; 3]>>>()?;
                let result = int_intrinsic(intrinsic, &ints, ctx.int_bits(ty)?)?;
                Some(result.map_or(ctx.poison(ty), |value| ctx.big_int(ty, value)))
            } else {
                fold_float_intrinsic(ctx, intrinsic, data.flags, ty, &lanes)
            }
        }),
    }
}

fn undef_as_zero(ctx: &Context, lanes: &[Const]) -> SmallVec<[Const; 3]> {
    lanes.iter().map(|&lane| if ctx.is_undef_or_poison(lane) { ctx.zero(ctx.const_type(lane)) } else { lane }).collect()
}

/// One of the two results of an intrinsic that returns a pair.
fn fold_pair_field(ctx: &Context, intrinsic: Intrinsic, field: u64, ty: Type, lanes: &[Const]) -> Option<Const> {
    if lanes.iter().any(|&lane| ctx.is_poison(lane)) {
        return Some(ctx.poison(ty));
    }
    let lanes = undef_as_zero(ctx, lanes);
    if intrinsic == Intrinsic::FrExp {
        let value = ctx.as_float(lanes[0]).filter(|value| !value.is_signaling())?;
        let exponent = if value.is_finite() && !value.is_zero() { value.exponent() + 1 } else { 0 };
        return Some(if field == 0 { ctx.float(ty, value.scale(-exponent)) } else { ctx.int(ty, exponent.into()) });
    }
    let (op, no_wrap) = checked_operation(intrinsic)?;
    let (a, b) = (ctx.as_int(lanes[0])?, ctx.as_int(lanes[1])?);
    Some(match field {
        0 => ctx.big_int(ty, int_binary(op, passlens_ir::Flags::empty(), a, b)?),
        _ => bool_const(int_binary(op, no_wrap, a, b).is_none()),
    })
}

fn fold_reduction(ctx: &Context, intrinsic: Intrinsic, ty: Type, vector: Const) -> Option<Const> {
    use passlens_ir::ApInt;
    let lanes = members(ctx, vector)?;
    if lanes.iter().any(|&lane| ctx.is_poison(lane)) {
        return Some(ctx.poison(ty));
    }
    let combine = match intrinsic {
        Intrinsic::ReduceAdd => ApInt::add,
        Intrinsic::ReduceMul => ApInt::mul,
        Intrinsic::ReduceAnd => ApInt::and,
        Intrinsic::ReduceOr => ApInt::or,
        Intrinsic::ReduceXor => ApInt::xor,
        Intrinsic::ReduceSMax => ApInt::smax,
        Intrinsic::ReduceSMin => ApInt::smin,
        Intrinsic::ReduceUMax => ApInt::umax,
        _ => ApInt::umin,
    };
    let ints = undef_as_zero(ctx, &lanes).iter().map(|&lane| ctx.as_int(lane).cloned()).collect::<Option<Vec<_>>>()?;
    Some(ctx.big_int(ty, ints.into_iter().reduce(|a, b| combine(&a, &b))?))
}
