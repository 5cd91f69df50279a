//! Extractions, insertions, shuffles and reductions.

use passlens_ir::{Const, InstData, IntPredicate, Intrinsic, Op, Type, Value};
use smallvec::SmallVec;

use crate::analysis::effects::is_speculatable;
use crate::analysis::simplify::Lane;
use crate::rewrite::{Plan, rules};

rules! {
    "lane-index-is-i64": "a constant lane number is an i64",
        "(<2 x i8> %v); %r = extractelement <2 x i8> %v, i32 1; ret i8 %r",
        "extractelement insertelement" => lane_index_is_i64;
    "extract-from-source": "a lane of a shuffle is a lane of one of its operands",
        "(<2 x i8> %v); %w = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 0>; \
         %r = extractelement <2 x i8> %w, i64 0; ret i8 %r", "extractelement" => extract_from_source;
    "compute-one-lane": "extractelement(f(v, C), i) => f(extractelement(v, i), C[i])",
        "(<2 x i8> %v); %w = mul <2 x i8> %v, <i8 3, i8 5>; %r = extractelement <2 x i8> %w, i64 1; ret i8 %r",
        "extractelement" => compute_one_lane;
    "extract-from-scalar": "a lane of a bitcast integer is a part of that integer",
        "(i16 %x); %v = bitcast i16 %x to <2 x i8>; %r = extractelement <2 x i8> %v, i64 0; ret i8 %r",
        "extractelement" => extract_from_scalar;
    "inserts-as-shuffle": "inserting lanes of at most two vectors, or one scalar many times, is a shuffle",
        "(<2 x i8> %v, <2 x i8> %w); %x = extractelement <2 x i8> %w, i64 0; \
         %r = insertelement <2 x i8> %v, i8 %x, i64 1; ret <2 x i8> %r",
        "insertelement" => inserts_as_shuffle;
    "merge-shuffles": "shuffles of at most two vectors are one shuffle, where that is no harder to do",
        "(<4 x i8> %v); %w = shufflevector <4 x i8> %v, <4 x i8> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>; \
         %r = shufflevector <4 x i8> %w, <4 x i8> poison, <2 x i32> <i32 0, i32 1>; ret <2 x i8> %r",
        "shufflevector" => merge_shuffles;
    "shuffle-as-insert": "a shuffle that only brings in an inserted scalar is an insertion",
        "(<2 x i8> %v, i8 %x); %w = insertelement <2 x i8> poison, i8 %x, i64 0; \
         %r = shufflevector <2 x i8> %v, <2 x i8> %w, <2 x i32> <i32 0, i32 2>; ret <2 x i8> %r",
        "shufflevector" => shuffle_as_insert;
    "shuffle-after-operation": "f(shuffle(x, m), shuffle(y, m)) => shuffle(f(x, y), m)",
        "(<2 x i8> %v); %w = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 0>; \
         %r = add <2 x i8> %w, <i8 1, i8 2>; ret <2 x i8> %r",
        "add sub mul shl lshr ashr and or xor fadd fsub fmul fdiv frem icmp fcmp \
         smax smin umax umin fma minnum maxnum" => shuffle_after_operation;
    "shuffle-before-operation": "shuffle(f(x), f(y), m) => f(shuffle(x, y, m))",
        "(<2 x i8> %v); %a = add <2 x i8> %v, <i8 1, i8 2>; %b = add <2 x i8> %v, <i8 3, i8 4>; \
         %r = shufflevector <2 x i8> %a, <2 x i8> %b, <2 x i32> <i32 0, i32 3>; ret <2 x i8> %r",
        "shufflevector" => shuffle_before_operation;
    "select-as-shuffle": "a select on a constant vector is a shuffle",
        "(<2 x i8> %v, <2 x i8> %w); %r = select <2 x i1> <i1 true, i1 false>, <2 x i8> %v, <2 x i8> %w; \
         ret <2 x i8> %r",
        "select" => select_as_shuffle;
    "blend-after-select": "p ? blend(x, y) : y => blend(p ? x : y, y), since the other lanes are y either way",
        "(<2 x i8> %x, <2 x i8> %y, <2 x i1> %p); \
         %b = shufflevector <2 x i8> %x, <2 x i8> %y, <2 x i32> <i32 0, i32 3>; \
         %c = shufflevector <2 x i1> %p, <2 x i1> poison, <2 x i32> zeroinitializer; \
         %r = select <2 x i1> %c, <2 x i8> %b, <2 x i8> %y; ret <2 x i8> %r",
        "select" => blend_after_select;
    "reduce-bools": "a reduction of booleans is a test of their bits as one integer",
        "(<4 x i1> %v); %r = call i1 @llvm.vector.reduce.or(<4 x i1> %v); ret i1 %r",
        "vector.reduce.or vector.reduce.and vector.reduce.umax vector.reduce.umin vector.reduce.smax \
         vector.reduce.smin vector.reduce.mul" => reduce_bools;
    "reduce-ignores-order": "a reduction does not depend on the order of the lanes",
        "(<2 x i8> %v); %w = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 0>; \
         %r = call i8 @llvm.vector.reduce.add(<2 x i8> %w); ret i8 %r",
        "vector.reduce.add vector.reduce.mul vector.reduce.or vector.reduce.and vector.reduce.xor vector.reduce.umax \
         vector.reduce.umin vector.reduce.smax vector.reduce.smin" => reduce_ignores_order;
}

/// Longer vectors are not taken apart.
const MAX_LANES: u32 = 128;

fn lane_count(plan: &Plan, ty: Type) -> Option<u32> {
    plan.q.ctx.lanes(ty).filter(|&count| count <= MAX_LANES)
}

fn lane_index_is_i64(plan: &mut Plan) -> Option<Value> {
    let position = plan.root.operands().len() - 1;
    let lane = plan.q.ctx.as_int(plan.operand(position))?.below(u32::MAX)?;
    plan.set_operand(position, plan.number(Type::I64, lane.into()))
}

fn extract_from_source(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let vector = plan.operand(0);
    let Lane::Of(source, lane) =
        q.trace_lane(vector, q.ctx.as_int(plan.operand(1))?.below(q.ctx.lanes(q.ty(vector))?)?)
    else {
        return None;
    };
    (source != vector).then(|| plan.extract_element(source, plan.number(Type::I64, lane.into())))
}

fn compute_one_lane(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let vector = plan.operand(0);
    let index = plan.operand(1);
    let data = q.body.def(vector).filter(|&data| q.is_lanewise(data) && q.body.has_one_use(vector))?;
    let is_inside = q.ctx.lanes(data.ty).is_some_and(|count| q.known_bits(index).umax().below(count).is_some());
    if data.op.is_int_division() && !(is_inside && index.is_const()) {
        return None;
    }
    let scalar = |&input: &Value| if q.ctx.is_vector(q.ty(input)) { plan.extract_element(input, index) } else { input };
    let operands: SmallVec<[Value; 3]> = data.inputs().iter().map(scalar).collect();
    let result = plan.like(data, plan.root.ty, &operands);
    plan.within_budget(result, 0)
}

fn extract_from_scalar(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let vector = plan.operand(0);
    let ty = plan.root.ty;
    let source = q.unary(vector, Op::BitCast)?;
    let count = q.ctx.lanes(q.ty(vector))?;
    let whole = q.ctx.int_bits(q.ty(source))?;
    let lane = q.ctx.as_int(plan.operand(1))?.below(count)?;
    let bits = whole / count;
    let place = if q.module.layout.big_endian { count - 1 - lane } else { lane };
    let low = plan.binary(Op::LShr, source, plan.number(q.ty(source), (place * bits).into()));
    let part = plan.cast(Op::Trunc, low, q.ctx.int_type(bits));
    let result = plan.cast(Op::BitCast, part, ty);
    plan.within_budget(result, 0)
}

/// A shuffle that gives these lanes. The constants among them together count as one operand.
fn shuffle_of(plan: &mut Plan, lanes: &[Lane]) -> Option<Value> {
    let q = plan.q;
    let traced = |&lane: &Lane| match lane {
        Lane::Scalar(scalar) => q.binary(scalar, Op::ExtractElement).map_or(Some(lane), |(vector, index)| {
            Some(Lane::Of(vector, q.ctx.as_int(index)?.below(q.ctx.lanes(q.ty(vector))?)?))
        }),
        _ => Some(lane),
    };
    let lanes: Vec<Lane> = lanes.iter().map(traced).collect::<Option<_>>()?;
    let mut sources = SmallVec::<[Value; 2]>::new();
    for lane in &lanes {
        match *lane {
            Lane::Of(vector, _) if !sources.contains(&vector) => sources.push(vector),
            _ => {}
        }
    }
    let ty = q.ty(*sources.first()?);
    let count =
        lane_count(plan, ty).filter(|_| sources.len() <= 2 && sources.iter().all(|&source| q.ty(source) == ty))?;
    let mut constants = vec![q.ctx.poison(q.ctx.scalar_type(ty)); count as usize];
    let mut mask = Vec::new();
    for (position, lane) in lanes.iter().enumerate() {
        mask.push(match *lane {
            Lane::Of(vector, from) => (from + if vector == sources[0] { 0 } else { count }) as i32,
            Lane::Scalar(scalar) if q.ctx.is_poison(scalar) => -1,
            Lane::Scalar(scalar) => {
                *constants.get_mut(position).filter(|_| sources.len() == 1)? = scalar.as_const()?;
                count as i32 + position as i32
            }
        });
    }
    let second = sources.get(1).copied().unwrap_or_else(|| q.ctx.aggregate(ty, constants).into());
    Some(plan.shuffle(sources[0], Some(second), &mask))
}

fn inserts_as_shuffle(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let inst = plan.inst();
    let ty = plan.root.ty;
    let is_continued = q.body.has_one_use(inst)
        && q.body.users(inst).all(|user| q.body[user].op == Op::InsertElement && q.body[user].operand(2).is_const());
    if is_continued || !plan.operand(2).is_const() {
        return None;
    }
    let lanes: Vec<Lane> = (0..lane_count(plan, ty)?).map(|lane| q.trace_lane(inst.into(), lane)).collect();
    let scalar = Lane::Scalar(plan.operand(1));
    let poison = Lane::Scalar(q.ctx.poison(q.ctx.scalar_type(ty)).into());
    if lanes.contains(&Lane::Of(inst.into(), 0)) {
        return None;
    }
    if lanes.iter().all(|&lane| lane == scalar || lane == poison)
        && lanes.iter().filter(|&&lane| lane == scalar).count() > 1
    {
        let first = plan.insert_element(plan.poison(), plan.operand(1), plan.number(Type::I64, 0));
        let splat = plan.shuffle(
            first,
            None,
            &lanes.iter().map(|&lane| if lane == scalar { 0 } else { -1 }).collect::<Vec<_>>(),
        );
        return plan.within_budget(splat, 0);
    }
    let shuffle = shuffle_of(plan, &lanes)?;
    plan.within_budget(shuffle, -1)
}

/// Each lane stays in its place, and comes from either operand.
fn is_blend(plan: &Plan, shuffle: &InstData) -> bool {
    let count = shuffle.mask().len();
    plan.q.ty(shuffle.operand(0)) == shuffle.ty
        && shuffle.mask().iter().enumerate().all(|(lane, &from)| from < 0 || from as usize % count == lane)
}

/// The lanes of the root, a shuffle, each followed back through one more shuffle or insertion of a constant.
fn lanes_of_root(plan: &Plan) -> Option<Vec<Lane>> {
    let (q, root) = (plan.q, plan.root);
    let poison = Lane::Scalar(q.ctx.poison(q.ctx.scalar_type(root.ty)).into());
    let lane =
        |lane: u32| q.shuffle_source(root, lane as usize).map_or(poison, |(source, from)| q.trace_lane(source, from));
    lane_count(plan, q.ty(root.operand(0))).and(lane_count(plan, root.ty)).map(|count| (0..count).map(lane).collect())
}

fn merge_shuffles(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let root = plan.root;
    let a = plan.operand(0);
    let b = plan.operand(1);
    let count = lane_count(plan, q.ty(a))? as i32;
    if a == b || q.ctx.is_poison(a) {
        let mask: Vec<i32> = root
            .mask()
            .iter()
            .map(|&from| if from < count && a != b || from < 0 { -1 } else { from % count })
            .collect();
        return Some(plan.shuffle(b, None, &mask));
    }
    let inner = [a, b].into_iter().find_map(|operand| q.body.def_if(operand, Op::ShuffleVector))?;
    // An arbitrary new mask could cost a target more than the two that the program asked for.
    let is_simple = |shuffle: &InstData| {
        let mut lanes = shuffle.mask().iter().enumerate().filter(|&(_, &from)| from >= 0);
        let first = lanes.clone().next().map(|(_, &from)| from);
        lanes.clone().all(|(lane, &from)| from as usize == lane) || lanes.all(|(_, &from)| Some(from) == first)
    };
    if !is_simple(root) && !is_simple(inner) && (!is_blend(plan, root) || !is_blend(plan, inner)) {
        return None;
    }
    let lanes = lanes_of_root(plan)?;
    let merged = shuffle_of(plan, &lanes)?;
    plan.within_budget(merged, -1)
}

fn shuffle_as_insert(plan: &mut Plan) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    root.operands().iter().find(|&&operand| q.body.def_if(operand, Op::InsertElement).is_some())?;
    let lanes = lanes_of_root(plan)?;
    let mut constants: Vec<Const> = vec![q.ctx.poison(q.ctx.scalar_type(root.ty)); lanes.len()];
    let mut base = None;
    let mut scalars = Vec::new();
    for (position, lane) in lanes.into_iter().enumerate() {
        match lane {
            Lane::Of(vector, from) => {
                (from as usize == position && q.ty(vector) == root.ty && *base.get_or_insert(vector) == vector)
                    .then_some(())?
            }
            Lane::Scalar(Value::Const(constant)) => constants[position] = constant,
            Lane::Scalar(scalar) => scalars.push((position, scalar)),
        }
    }
    let constants = q.ctx.aggregate(root.ty, constants);
    let start = base.map_or(Some(constants.into()), |base| q.ctx.is_poison(constants).then_some(base))?;
    let result = scalars
        .into_iter()
        .fold(start, |vector, (lane, scalar)| plan.insert_element(vector, scalar, plan.number(Type::I64, lane as i64)));
    plan.within_budget(result, -1)
}

fn shuffle_after_operation(plan: &mut Plan) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    let as_unary =
        |value| q.body.def_if(value, Op::ShuffleVector).filter(|shuffle| q.ctx.is_poison(shuffle.operand(1)));
    let model = root.inputs().iter().find_map(|&input| as_unary(input))?;
    let mask = model.mask();
    let source = q.ty(model.operand(0));
    let count = lane_count(plan, source).filter(|&count| count as usize <= mask.len())?;
    let unshuffled = |&input: &Value| {
        let Some(constant) = input.as_const() else {
            return as_unary(input)
                .filter(|other| other.mask() == mask && q.ty(other.operand(0)) == source)
                .map(|other| other.operand(0));
        };
        let mut lanes = vec![None; count as usize];
        for (lane, &from) in mask.iter().enumerate().filter(|&(_, &from)| (0..count as i32).contains(&from)) {
            let wanted = q.ctx.member(constant, lane as u64)?;
            if *lanes[from as usize].get_or_insert(wanted) != wanted {
                return None;
            }
        }
        let filler = lanes.iter().flatten().next().copied()?;
        Some(q.ctx.aggregate(source, lanes.into_iter().map(|lane| lane.unwrap_or(filler)).collect()).into())
    };
    let operands: SmallVec<[Value; 3]> = root.inputs().iter().map(unshuffled).collect::<Option<_>>()?;
    let computed = plan.like(root, q.ctx.with_scalar(source, q.ctx.scalar_type(root.ty)), &operands);
    let result = plan.shuffle(computed, None, mask);
    plan.within_budget(result, 0)
}

fn shuffle_before_operation(plan: &mut Plan) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    let model = root
        .operands()
        .iter()
        .find_map(|&operand| q.body.def(operand).filter(|&data| q.is_lanewise(data) && data.op != Op::Select))?;
    lane_count(plan, root.ty)
        .filter(|&count| Some(count) <= q.ctx.lanes(model.ty) && is_speculatable(q.module, model))?;
    // An operand that the other was computed from counts as that operation with its identity.
    let parts = |value: Value| match q.body.def(value) {
        Some(data)
            if data.op == model.op
                && data.intrinsic() == model.intrinsic()
                && (data.op == Op::Call || data.extra == model.extra) =>
        {
            Some((SmallVec::<[Value; 3]>::from(data.inputs()), data.flags))
        }
        _ if value == model.operand(0) && model.op.is_int_binary() => {
            Some(([value, q.right_identity(model.op, model.ty)?].into_iter().collect(), model.flags))
        }
        _ => None,
    };
    let ((first, first_flags), (second, second_flags)) = (parts(root.operand(0))?, parts(root.operand(1))?);
    let shuffled = |(&a, &b): (&Value, &Value)| {
        (q.ty(a) == q.ty(b) && q.ctx.is_vector(q.ty(a))).then(|| plan.shuffle(a, Some(b), root.mask()))
    };
    let operands: SmallVec<[Value; 3]> = first.iter().zip(&second).map(shuffled).collect::<Option<_>>()?;
    let result = plan.add(plan.copy_of(model, root.ty, &operands).with_flags(first_flags & second_flags));
    (!model.op.is_int_division()).then(|| plan.within_budget(result, -1))?
}

fn select_as_shuffle(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let condition = plan.operand(0).as_const()?;
    let count = lane_count(plan, q.ty(condition.into()))?;
    let source = |lane: u32| {
        let choice = q.ctx.member(condition, lane.into()).filter(|&choice| q.is_immediate(choice.into()))?;
        Some((lane + if choice == Const::TRUE { 0 } else { count }) as i32)
    };
    let mask: Vec<i32> = (0..count).map(source).collect::<Option<_>>()?;
    Some(plan.shuffle(plan.operand(1), Some(plan.operand(2)), &mask))
}

fn blend_after_select(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let condition = plan.operand(0);
    // The gain is that fewer lanes of the condition are demanded.
    q.body.def(condition).filter(|data| matches!(data.op, Op::ShuffleVector | Op::InsertElement))?;
    [(1, 2), (2, 1)].into_iter().find_map(|(arm, other)| {
        let (blended, plain) = (plan.operand(arm), plan.operand(other));
        let blend = q.body.def_if(blended, Op::ShuffleVector).filter(|&blend| {
            q.body.has_one_use(blended) && lane_count(plan, blend.ty).is_some() && is_blend(plan, blend)
        })?;
        let side =
            blend.operands().iter().position(|&operand| operand == plain).filter(|_| !blend.mask().contains(&-1))?;
        let fresh = blend.operand(1 - side);
        let chosen = if arm == 1 { plan.select(condition, fresh, plain) } else { plan.select(condition, plain, fresh) };
        Some(if side == 1 {
            plan.shuffle(chosen, Some(plain), blend.mask())
        } else {
            plan.shuffle(plain, Some(chosen), blend.mask())
        })
    })
}

fn reduce_bools(plan: &mut Plan) -> Option<Value> {
    use Intrinsic::{ReduceOr, ReduceSMin, ReduceUMax};
    let vector = Some(plan.operand(0)).filter(|_| plan.root.ty == Type::I1)?;
    let ty = plan.q.ctx.int_type(lane_count(plan, plan.ty(vector))?);
    let bits = plan.cast(Op::BitCast, vector, ty);
    let is_any = matches!(plan.root.intrinsic()?, ReduceOr | ReduceUMax | ReduceSMin);
    Some(plan.icmp(
        if is_any { IntPredicate::Ne } else { IntPredicate::Eq },
        bits,
        plan.number(ty, if is_any { 0 } else { -1 }),
    ))
}

fn reduce_ignores_order(plan: &mut Plan) -> Option<Value> {
    let shuffle = plan
        .q
        .body
        .def_if(plan.operand(0), Op::ShuffleVector)
        .filter(|shuffle| plan.ty(shuffle.operand(0)) == shuffle.ty)?;
    (0..lane_count(plan, shuffle.ty)? as i32)
        .all(|lane| shuffle.mask().contains(&lane))
        .then(|| plan.set_operand(0, shuffle.operand(0)))?
}
