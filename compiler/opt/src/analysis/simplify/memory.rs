//! Addresses, and loads from constants.

use passlens_ir::{ConstData, Flags, IntPredicate, Op, Value};

use crate::analysis::Compare;
use crate::analysis::alias::underlying_object;
use crate::analysis::fold::read_const;
use crate::analysis::gep::{Gep, strip_constant_offsets};
use crate::rewrite::{Plan, rules};

rules! {
    "gep-adds-nothing": "p + 0 => p", "(ptr %p); %r = getelementptr [4 x i8], ptr %p, i64 0, i64 0; ret ptr %r",
        "getelementptr" => gep_adds_nothing;
    "gep-to-other-pointer": "p + (q - p) => q if both point into one object",
        "(ptr %p, i64 %n); %q = getelementptr i8, ptr %p, i64 %n; %a = ptrtoint ptr %p to i64; \
         %b = ptrtoint ptr %q to i64; %d = sub i64 %b, %a; %r = getelementptr i8, ptr %p, i64 %d; ret ptr %r",
        "getelementptr" => gep_to_other_pointer;
    "constant-pointer-difference": "(p + C) - (p + D) => C - D",
        "(ptr %p); %q = getelementptr i8, ptr %p, i64 5; %a = ptrtoint ptr %p to i64; %b = ptrtoint ptr %q to i64; \
         %r = sub i64 %b, %a; ret i64 %r",
        "sub" => constant_pointer_difference;
    "compare-constant-offsets": "p + C < p + D => C < D if both stay inside the object",
        "(ptr %p); %q = getelementptr inbounds i8, ptr %p, i64 5; %r = icmp ult ptr %p, %q; ret i1 %r",
        "icmp" => compare_constant_offsets;
    "load-from-constant": "a load from a constant gives what it was initialised with",
        "@g = constant [4 x i8] zeroinitializer; (i64 %i); %p = getelementptr i8, ptr @g, i64 %i; \
         %r = load i8, ptr %p; ret i8 %r",
        "load" => load_from_constant;
}

fn gep_adds_nothing(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let root = plan.root;
    let base = plan.operand(0);
    if q.ctx.is_undef_or_poison(base) {
        return Some(q.ctx.undef(root.ty).into());
    }
    let source = root.gep_source()?;
    let layout = &q.module.layout;
    let is_empty = || root.operands().len() == 2 && layout.has_fixed_size(source) && layout.alloc_size(source) == 0;
    let is_zero = |&index: &Value| q.is_zero(index) || q.ctx.is_undef_or_poison(index);
    ((root.operands()[1..].iter().all(is_zero) || is_empty()) && q.ty(base) == root.ty).then_some(base)
}

fn gep_to_other_pointer(plan: &mut Plan) -> Option<Value> {
    let (q, &[base, index]) = (plan.q, plan.root.operands()) else { return None };
    let (end, start) = q.binary(index, Op::Sub).filter(|_| plan.root.gep_source() == Some(passlens_ir::Type::I8))?;
    let target = q.unary(end, Op::PtrToInt).filter(|_| q.unary(start, Op::PtrToInt) == Some(base))?;
    let object = |pointer| underlying_object(q.module, q.body, pointer);
    (q.ty(target) == plan.root.ty && q.width(index) == q.width(base) && object(target) == object(base))
        .then_some(target)
}

fn constant_pointer_difference(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let (a, b) = (q.unary(plan.operand(0), Op::PtrToInt)?, q.unary(plan.operand(1), Op::PtrToInt)?);
    let [(base, from_a), (other, from_b)] = [a, b].map(|pointer| strip_constant_offsets(q.module, q.body, pointer));
    let index_bits = q.ctx.scalar_int_bits(q.module.layout.index_type(q.ty(a)));
    (base == other && q.ctx.scalar_int_bits(plan.root.ty) <= index_bits)
        .then(|| plan.number(plan.root.ty, from_a.wrapping_sub(from_b)))
}

fn compare_constant_offsets(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let compare = Compare::of(plan.root)?;
    if !compare.predicate.is_unsigned() || !q.ctx.is_ptr(q.ty(compare.lhs)) {
        return None;
    }
    let strip = |pointer: Value| {
        let inner = |&(pointer, offset): &(Value, i64)| {
            let gep = Gep::of(q.module, q.body, pointer)
                .filter(|gep| gep.scaled.is_empty() && gep.flags.contains(Flags::INBOUNDS))?;
            Some((gep.base, offset.checked_add(gep.offset)?))
        };
        std::iter::successors(Some((pointer, 0)), inner).take(8).last()
    };
    let ((base, a), (other, b)) = (strip(compare.lhs)?, strip(compare.rhs)?);
    let predicate: IntPredicate = compare.predicate.with_signedness(true);
    let [a, b] = [a, b].map(|offset| passlens_ir::ApInt::from_i64(64, offset));
    (base == other).then(|| plan.truth(predicate.holds(&a, &b)))
}

fn load_from_constant(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let pointer = plan.operand(0);
    let global = &q.module[q.ctx.as_global(underlying_object(q.module, q.body, pointer))?];
    let contents = global.definitive_init().filter(|_| global.variable().is_some_and(|variable| variable.constant))?;
    if plan.root.flags.contains(Flags::VOLATILE)
        || plan.root.access()?.ordering > passlens_ir::AtomicOrdering::Unordered
    {
        return None;
    }
    match q.ctx.const_data(contents) {
        ConstData::Zero
            if !matches!(
                q.ctx.type_data(plan.root.ty),
                passlens_ir::TypeData::X86Amx | passlens_ir::TypeData::Target { .. }
            ) =>
        {
            Some(q.ctx.zero(plan.root.ty).into())
        }
        ConstData::Undef => Some(q.ctx.undef(plan.root.ty).into()),
        _ => {
            let (base, offset) = strip_constant_offsets(q.module, q.body, pointer);
            q.ctx
                .as_global(base)
                .and_then(|_| read_const(q.module, contents, offset.try_into().ok()?, plan.root.ty))
                .map(Value::from)
        }
    }
}
