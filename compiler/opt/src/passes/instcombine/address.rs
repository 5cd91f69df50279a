//! `getelementptr`, and the arithmetic and comparisons of its results.

use passlens_ir::{Extra, Flags, InstData, Op, Type, TypeData, Value};

use crate::analysis::Compare;
use crate::analysis::gep::Gep;
use crate::rewrite::{Plan, rules};

rules! {
    "index-at-full-width": "an index has the width of the pointer's offsets",
        "(ptr %p, i32 %i); %r = getelementptr i32, ptr %p, i32 %i; ret ptr %r", "getelementptr" => index_at_full_width;
    "constant-offset-in-bytes": "constant indices are one offset in bytes",
        "(ptr %p); %r = getelementptr {i32, i32}, ptr %p, i64 0, i32 1; ret ptr %r",
        "getelementptr" => constant_offset_in_bytes;
    "skip-zero-index": "element i of the array at p is at p + i elements",
        "(ptr %p, i64 %i); %r = getelementptr [4 x i32], ptr %p, i64 0, i64 %i; ret ptr %r",
        "getelementptr" => skip_zero_index;
    "merge-offsets": "(p + x) + y => p + (x + y) if the sum simplifies",
        "(ptr %p); %q = getelementptr i8, ptr %p, i64 3; %r = getelementptr i8, ptr %q, i64 4; ret ptr %r",
        "getelementptr" => merge_offsets;
    "index-undoes-division": "p + (x /exact size) elements => p + x bytes",
        "(ptr %p, i64 %x); %i = ashr exact i64 %x, 2; %r = getelementptr i32, ptr %p, i64 %i; ret ptr %r",
        "getelementptr" => index_undoes_division;
    "constant-out-of-index": "p + (i + C) elements => (p + i elements) + C elements, which an address can absorb",
        "(ptr %p, i64 %i); %j = add i64 %i, 1; %r = getelementptr i32, ptr %p, i64 %j; ret ptr %r",
        "getelementptr" => constant_out_of_index;
    "constant-offsets-meet": "((p + C) + x) + D => (p + x) + (C + D)",
        "(ptr %p, i64 %x); %a = getelementptr i8, ptr %p, i64 3; %b = getelementptr i8, ptr %a, i64 %x; \
         %r = getelementptr i8, ptr %b, i64 4; ret ptr %r",
        "getelementptr" => constant_offsets_meet;
    "pointer-difference": "(p + x) - (p + y) => x - y",
        "(ptr %p, i64 %x); %q = getelementptr i8, ptr %p, i64 %x; %a = ptrtoint ptr %q to i64; \
         %b = ptrtoint ptr %p to i64; %r = sub i64 %a, %b; ret i64 %r",
        "sub" => pointer_difference;
    "address-as-sum": "ptrtoint(inttoptr(x) + y) => x + y",
        "(i64 %x, i64 %y); %p = inttoptr i64 %x to ptr; %q = getelementptr i8, ptr %p, i64 %y; \
         %r = ptrtoint ptr %q to i64; ret i64 %r",
        "ptrtoint" => address_as_sum;
    "compare-offsets-of-one-base": "p + x < p + y => x < y if neither wraps",
        "(ptr %p, i64 %x); %q = getelementptr inbounds i8, ptr %p, i64 %x; %r = icmp ult ptr %q, %p; ret i1 %r",
        "icmp" => compare_offsets;
    "compare-bases": "p + x == q + x => p == q, and p + x is null only if p is, while it stays inside the object",
        "(ptr %p, i64 %x); %q = getelementptr inbounds i8, ptr %p, i64 %x; %r = icmp eq ptr %q, null; ret i1 %r",
        "icmp" => compare_bases;
}

fn index_at_full_width(plan: &mut Plan) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    let full = q.ctx.scalar_type(q.module.layout.index_type(root.ty));
    let mut outer = None;
    for (position, &index) in root.operands().iter().enumerate().skip(1) {
        if outer.is_none_or(|outer| q.ctx.struct_body(outer).is_none()) && q.ctx.scalar_type(q.ty(index)) != full {
            let resized = plan.resize(index, q.ctx.with_scalar(q.ty(index), full), true);
            return plan.set_operand(position, resized);
        }
        let member = q.int(index).map_or(0, |index| index.low_u64());
        outer = Some(outer.map_or(root.gep_source(), |outer| q.ctx.member_type(outer, member))?);
    }
    None
}

fn scalar_gep(plan: &Plan, pointer: Value) -> Option<Gep> {
    let q = plan.q;
    Gep::of(q.module, q.body, pointer).filter(|_| q.ctx.is_ptr(q.ty(pointer)))
}

fn constant_offset_in_bytes(plan: &mut Plan) -> Option<Value> {
    let root = plan.root;
    if root.gep_source() == Some(Type::I8) || !root.operands()[1..].iter().all(|index| index.is_const()) {
        return None;
    }
    let gep = scalar_gep(plan, plan.inst().into()).filter(|gep| gep.scaled.is_empty())?;
    Some(plan.ptr_add(root.flags, gep.base, plan.number(plan.q.module.layout.index_type(root.ty), gep.offset)))
}

fn skip_zero_index(plan: &mut Plan) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    let (&[base, first], rest) = root.operands().split_first_chunk()?;
    let &TypeData::Array { element, .. } = q.ctx.type_data(root.gep_source()?) else { return None };
    (q.ctx.is_zero(first) && !rest.is_empty() && q.ctx.is_ptr(root.ty)).then(|| {
        let data = InstData::new(Op::GetElementPtr, root.ty, &[&[base], rest].concat());
        plan.add(data.with_flags(root.flags).with_extra(Extra::Gep(element)))
    })
}

fn merge_offsets(plan: &mut Plan) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    let (&[middle, y], inner) = (root.operands(), q.body.def_if(root.operand(0), Op::GetElementPtr)?) else {
        return None;
    };
    let &[base, x] = inner.operands() else { return None };
    if inner.extra != root.extra
        || q.ty(x) != q.ty(y)
        || q.ty(middle) != root.ty
        || q.ty(x) != q.module.layout.index_type(root.ty)
    {
        return None;
    }
    let sum = Some(plan.binary(Op::Add, x, y)).filter(|&sum| !plan.is_new(sum))?;
    // Two offsets that each fit may not fit together, unless an object holds both.
    let shared = inner.flags & root.flags;
    let flags = if shared.contains(Flags::INBOUNDS) { shared } else { shared & Flags::NUW };
    Some(plan.add(plan.copy_of(root, root.ty, &[base, sum]).with_flags(flags)))
}

fn index_undoes_division(plan: &mut Plan) -> Option<Value> {
    let (q, &[base, index]) = (plan.q, plan.root.operands()) else { return None };
    let division = q.body.def(index).filter(|data| data.flags.contains(Flags::EXACT))?;
    let (by, &[(_, size)]) = (q.int(division.operand(1))?.to_i64()?, &scalar_gep(plan, plan.inst().into())?.scaled[..])
    else {
        return None;
    };
    let divisor = if division.op.is_shift() { 1i64.checked_shl(by.try_into().ok()?)? } else { by };
    let flags = if matches!(division.op, Op::AShr | Op::SDiv) { plan.root.flags - Flags::NUW } else { Flags::empty() };
    (divisor == size && size > 1 && q.ty(index) == q.module.layout.index_type(plan.root.ty))
        .then(|| plan.ptr_add(flags, base, division.operand(0)))
}

/// The bytes that a chain of offsets adds.
fn offset_of(plan: &mut Plan, chain: &[Gep], ty: Type) -> Value {
    let shared = chain.iter().fold(Flags::all(), |shared, gep| shared & gep.flags);
    let no_wrap = if shared.contains(Flags::NUSW) { Flags::NSW } else { Flags::empty() };
    let mut sum = None;
    for &(index, scale) in chain.iter().flat_map(|gep| &gep.scaled) {
        let wide = plan.resize(index, ty, true);
        let term = plan.binary_with(Op::Mul, no_wrap, wide, plan.number(ty, scale));
        sum = Some(sum.map_or(term, |sum| plan.binary(Op::Add, sum, term)));
    }
    let constant = plan.number(ty, chain.iter().fold(0, |total: i64, gep| total.wrapping_add(gep.offset)));
    sum.map_or(constant, |sum| plan.binary(Op::Add, sum, constant))
}

/// The offsets that lead to each of two pointers from the nearest one that both are computed from.
fn from_common_base(plan: &Plan, a: Value, b: Value) -> Option<[Vec<Gep>; 2]> {
    const MAX_STEPS: usize = 4;
    let [mut first, mut second] = [a, b].map(|pointer| {
        std::iter::successors(scalar_gep(plan, pointer), |gep| scalar_gep(plan, gep.base))
            .take(MAX_STEPS)
            .collect::<Vec<_>>()
    });
    let bases =
        |start: Value, chain: &[Gep]| [start].into_iter().chain(chain.iter().map(|gep| gep.base)).collect::<Vec<_>>();
    let others = bases(b, &second);
    let shared = |(steps, base)| Some((steps, others.iter().position(|&other| other == base)?));
    let (steps_a, steps_b) = bases(a, &first).into_iter().enumerate().find_map(shared)?;
    first.truncate(steps_a);
    second.truncate(steps_b);
    Some([first, second])
}

fn pointer_difference(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let (a, b) = (q.unary(plan.operand(0), Op::PtrToInt)?, q.unary(plan.operand(1), Op::PtrToInt)?);
    let ty = Some(plan.root.ty).filter(|&ty| ty == q.module.layout.index_type(q.ty(a)))?;
    let [a, b] = from_common_base(plan, a, b)?.map(|chain| offset_of(plan, &chain, ty));
    let difference = plan.binary(Op::Sub, a, b);
    plan.within_budget(difference, 0)
}

fn address_as_sum(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let pointer = plan.operand(0);
    let ty = plan.root.ty;
    let gep = scalar_gep(plan, pointer)
        .filter(|_| ty == q.module.layout.index_type(q.ty(pointer)) && q.width(pointer) == q.ctx.int_bits(ty))?;
    let start = if q.ctx.is_zero(gep.base) {
        plan.number(ty, 0)
    } else {
        q.unary(gep.base, Op::IntToPtr).filter(|&start| q.ty(start) == ty)?
    };
    let offset = offset_of(plan, &[gep], ty);
    let sum = plan.binary(Op::Add, start, offset);
    plan.within_budget(sum, 0)
}

fn compare_offsets(plan: &mut Plan) -> Option<Value> {
    let (q, Compare { predicate, lhs, rhs }) = (plan.q, Compare::of(plan.root)?);
    let is_offset = |pointer| q.body.def_if(pointer, Op::GetElementPtr).is_some();
    if predicate.is_signed() || !is_offset(lhs) && !is_offset(rhs) || !q.ctx.is_ptr(q.ty(lhs)) {
        return None;
    }
    let chains = from_common_base(plan, lhs, rhs)?;
    let all_have = |flags| chains.iter().flatten().all(|gep| gep.flags.contains(flags));
    let signed = !predicate.is_equality() && all_have(Flags::INBOUNDS);
    // A verifier follows comparisons of pointers, such as those with the end of a packet, and not of their offsets.
    if !predicate.is_equality() && !signed && !all_have(Flags::NUW) || !plan.may_compare_copy(lhs) {
        return None;
    }
    let ty = q.module.layout.index_type(q.ty(lhs));
    let [a, b] = chains.map(|chain| offset_of(plan, &chain, ty));
    let compare = plan.icmp(predicate.with_signedness(signed), a, b);
    plan.within_budget(compare, 1)
}

fn compare_bases(plan: &mut Plan) -> Option<Value> {
    let (q, Compare { predicate, lhs, rhs }) = (plan.q, Compare::of(plan.root)?);
    let a = q
        .body
        .def_if(lhs, Op::GetElementPtr)
        .filter(|gep| q.ty(gep.operand(0)) == gep.ty && predicate.is_equality())?;
    if q.ctx.is_zero(rhs) {
        return (a.flags.contains(Flags::INBOUNDS) && !q.null_is_valid(a.ty))
            .then(|| plan.icmp(predicate, a.operand(0), rhs));
    }
    let b = q
        .body
        .def_if(rhs, Op::GetElementPtr)
        .filter(|b| b.extra == a.extra && b.operands()[1..] == a.operands()[1..])?;
    (q.ty(b.operand(0)) == a.ty).then(|| plan.icmp(predicate, a.operand(0), b.operand(0)))
}

fn constant_out_of_index(plan: &mut Plan) -> Option<Value> {
    let (q, root, &[base, index]) = (plan.q, plan.root, plan.root.operands()) else { return None };
    let sum = q.unary(index, Op::SExt).unwrap_or(index);
    let (term, constant) = q.with_int(sum, Op::Add).filter(|_| q.ctx.is_ptr(root.ty))?;
    let is_exact = q.body.def(sum)?.flags.contains(Flags::NSW);
    let ty = q.module.layout.index_type(root.ty);
    let size = scalar_gep(plan, plan.inst().into())?.scaled.first()?.1;
    if q.ty(index) != ty || sum != index && !is_exact || !plan.may_compare_copy(sum) {
        return None;
    }
    // Only a step that lies between the base and the result is sure to stay inside the object.
    let flags =
        if is_exact && !constant.is_negative() && q.is_non_negative(term) { root.flags } else { Flags::empty() };
    let wide = plan.resize(term, ty, true);
    let near = plan.add(plan.copy_of(root, root.ty, &[base, wide]).with_flags(flags));
    let result = plan.ptr_add(flags, near, plan.number(ty, constant.to_i64()?.wrapping_mul(size)));
    plan.within_budget(result, 0)
}

fn constant_offsets_meet(plan: &mut Plan) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    let middle = q.body.def_if(root.operand(0), Op::GetElementPtr).filter(|middle| middle.ty == root.ty)?;
    let first = q.body.def_if(middle.operand(0), Op::GetElementPtr).filter(|first| first.ty == root.ty)?;
    let bytes = |gep: &InstData| q.ctx.as_int(gep.operand(1)).filter(|_| gep.gep_source() == Some(Type::I8))?.to_i64();
    let total = plan.number(q.module.layout.index_type(root.ty), bytes(first)?.wrapping_add(bytes(root)?));
    let shared = root.flags & middle.flags & first.flags;
    let flags = if shared.contains(Flags::NUW) { shared } else { Flags::empty() };
    let operands = [&first.operands()[..1], &middle.operands()[1..]].concat();
    let near = q.ctx.is_ptr(root.ty).then(|| plan.add(plan.copy_of(middle, root.ty, &operands).with_flags(flags)))?;
    let result = plan.ptr_add(flags, near, total);
    plan.within_budget(result, -1)
}
