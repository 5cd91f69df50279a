//! Integer intrinsics whose result is already at hand.

use passlens_ir::{Attr, Intrinsic, Value};

use crate::analysis::Compare;
use crate::analysis::fold::{checked_operation, min_max_predicate};
use crate::rewrite::{Plan, rules};

rules! {
    "extreme-undef": "{smax,smin,umax,umin}(x, undef) => {MAX,MIN,-1,0}", "i8";
    "extreme-repeats": "{smax,smin,umax,umin}({smax,smin,umax,umin}(x, y), x) => {smax,smin,umax,umin}(x, y)", "i8";
    "extreme-absorbs": "{smax,smin,umax,umin}({smin,smax,umin,umax}(x, y), x) => x", "i8";
    "extreme-of-same-pair": "{smax,smin,umax,umin}({smax,smin,umax,umin}(x, y), [smax,smin,umax,umin](x, y)) \
         => {smax,smin,umax,umin}(x, y)", "i8";
    "extreme-known": "max(x, y) => x if x >= y, and the same for min",
        "umax(x | 8, 3)", "smax smin umax umin" => extreme_known;
    "abs-twice": "abs(abs(x)) => abs(x)", "i8";
    "abs-of-non-negative": "abs(x) => x if x s>= 0", "i8, x = a & 15";
    "abs-of-ordered-difference": "abs(x -nsw y) => x -nsw y if x s>= y", "i8, x = smax(a, y)";
    "reverse-twice": "{bswap,bitreverse}({bswap,bitreverse}(x)) => x", "i16";
    "count-one-bit": "ctpop(x) => 1 if pow2(x)", "i8, x = 1 << a";
    "count-lowest-bit": "ctpop(x) => x if within(x, 1)", "i8, x = a & 1";
    "count-bool": "{ctpop,bitreverse}(p) => p", "i8";
    "zeros-below-shifted-bit": "{cttz(1 << x),ctlz(MIN u>> x)} => x", "i8";
    "zeros-above-negative": "ctlz(C {u>>,s>>} x) => {x,0} if C s< 0", "i8, C = -4";
    "funnel-by-zero": "{fshl,fshr}(x, y, C) => {x,y} if (C u% N) == 0", "i8, C = -8";
    "funnel-by-undef": "{fshl,fshr}(x, y, undef) => {x,y}", "i8";
    "funnel-uniform": "[fshl,fshr]({0,-1,undef}, {0,-1,undef}, x) => {0,-1,undef}", "i8";
    "saturate-zero": "{uadd.sat,sadd.sat,usub.sat,ssub.sat}(x, 0) => x", "i8";
    "saturate-all-ones": "{uadd.sat(x, -1),uadd.sat(x, undef),sadd.sat(x, undef)} => -1", "i8";
    "saturate-to-zero": "{usub.sat(x, x),ssub.sat(x, x),usub.sat(0, x),usub.sat(x, -1)} => 0", "i8";
    "saturate-undef": "{usub.sat,ssub.sat}([x,undef], [undef,x]) => 0", "i8";
    "three-way-known": "cmp(x, y) => -1, 0 or 1 where the order is known",
        "ucmp(x & 7, 9)", "scmp ucmp" => three_way_known;
    "overflow-to-zero": "x - x and x * 0 are zero and do not overflow", "usubo(x, x)",
        "usubo ssubo umulo smulo" => overflow_to_zero;
    "ptrmask-changes-nothing": "ptrmask(p, m) => p if m has every bit that p can have",
        "(ptr align 8 %p); %r = call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 -8); ret ptr %r", "ptrmask" => ptrmask;
    "call-of-nothing": "a call of undef or null never returns",
        "(); %r = call i8 undef(); ret i8 %r", "call" => call_of_nothing;
}

fn extreme_known(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let a = plan.operand(0);
    let b = plan.operand(1);
    let keeps_first = min_max_predicate(plan.root.intrinsic()?)?.non_strict();
    [(a, b), (b, a)]
        .into_iter()
        .find(|&(a, b)| q.decide(Compare::new(keeps_first, a, b)) == Some(true))
        .map(|pair| pair.0)
}

fn three_way_known(plan: &mut Plan) -> Option<Value> {
    use passlens_ir::IntPredicate::{Eq, Ugt, Ult};
    let signed = plan.root.intrinsic() == Some(Intrinsic::SCmp);
    [(Eq, 0), (Ult, -1), (Ugt, 1)].into_iter().find_map(|(predicate, result)| {
        let compare = Compare::new(predicate.with_signedness(signed), plan.operand(0), plan.operand(1));
        plan.q.decide(compare)?.then(|| plan.number(plan.root.ty, result))
    })
}

fn overflow_to_zero(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let a = plan.operand(0);
    let b = plan.operand(1);
    let is_zero = match checked_operation(plan.root.intrinsic()?)?.0 {
        passlens_ir::Op::Sub => a == b,
        _ => q.is_zero(a) || q.is_zero(b),
    };
    (is_zero || q.ctx.is_undef_or_poison(a) || q.ctx.is_undef_or_poison(b)).then(|| q.ctx.zero(plan.root.ty).into())
}

fn ptrmask(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let pointer = plan.operand(0);
    let mask = plan.operand(1);
    if q.ctx.is_poison(pointer) || q.ctx.is_poison(mask) {
        return Some(plan.poison());
    }
    if q.ctx.is_undef_or_poison(pointer) || q.is_zero(pointer) {
        return Some(q.ctx.zero(plan.root.ty).into());
    }
    let kept = q.known_bits(mask).one;
    let is_repeated = q.intrinsic_args(pointer, Intrinsic::PtrMask).is_some_and(|args| args[1] == mask);
    let is_covered = q.known_bits(pointer).umax().zext_or_trunc(kept.bits()).is_subset_of(&kept);
    let is_own_address = q.unary(mask, passlens_ir::Op::PtrToInt) == Some(pointer);
    (is_repeated || is_covered || is_own_address || q.ctx.is_undef_or_poison(mask)).then_some(pointer)
}

fn call_of_nothing(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let callee = plan.root.callee()?;
    let is_nothing = q.ctx.is_undef_or_poison(callee) || q.ctx.is_zero(callee) && !q.null_is_valid(q.ty(callee));
    let has_result = plan.root.ty != passlens_ir::Type::VOID && plan.root.ty != passlens_ir::Type::TOKEN;
    let is_forwarded =
        plan.root.flags.contains(passlens_ir::Flags::MUST_TAIL) || q.module.call_has(plan.root, Attr::Naked);
    (is_nothing && has_result && !is_forwarded).then(|| plan.poison())
}
