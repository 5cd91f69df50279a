//! Integer intrinsics: minima and maxima, counts, funnel shifts, and arithmetic that saturates or reports overflow.

use passlens_ir::{ApInt, Extra, Flags, InstData, Intrinsic, Op, Value};

use super::compare::range_test;
use crate::analysis::fold::{checked_operation, saturating_operation};
use crate::analysis::range::Range;
use crate::rewrite::{Plan, rules};

rules! {
    "extreme-of-bools": "{umin,smax,umax,smin}(p, q) => p {&,&,|,|} q", "i8";
    "extreme-of-constants": "{smax,smin,umax,umin}({smax,smin,umax,umin}(x, C), D) \
         => {smax,smin,umax,umin}(x, {smax,smin,umax,umin}(C, D))", "i8, C = 5, D = 2";
    "extreme-constant-outwards": "{smax,smin,umax,umin}({smax,smin,umax,umin}(x, C), y) \
         => {smax,smin,umax,umin}({smax,smin,umax,umin}(x, y), C) if alone, !const(y)", "i8, C = -4";
    "extreme-shared-operand": "{smax,smin,umax,umin}({smax,smin,umax,umin}(x, y), {smax,smin,umax,umin}(x, z)) \
         => {smax,smin,umax,umin}({smax,smin,umax,umin}(x, y), z) if shrinks", "i8";
    "extreme-distributed": "{smax,smin,umax,umin}({smin,smax,umin,umax}(x, y), {smin,smax,umin,umax}(x, z)) \
         => {smin,smax,umin,umax}({smax,smin,umax,umin}(y, z), x) if shrinks", "i8";
    "narrow-extreme": "{smax,smin,umax,umin}([zext,sext](x), [zext,sext](y)) \
         => [zext,sext]({[umax,smax],[umin,smin],umax,umin}(x, y))", "i8";
    "narrow-extreme-with-constant": "{smax,smin,umax,umin}({sext,sext,zext,zext}(x), C) \
         => {sext,sext,zext,zext}({smax,smin,umax,umin}(x, trunc(C, x))) \
         if {sext,sext,zext,zext}(trunc(C, x)) == C, alone", "i8, C = -4";
    "extreme-of-complements":
        "{smax,smin,umax,umin}(~x, [~y,C]) => ~{smin,smax,umin,umax}(x, [y,~C]) if [shrinks,alone]", "i8";
    "extreme-before-offset": "{smax,smin,umax,umin}(x +{nsw,nsw,nuw,nuw} C, D) \
         => {smax,smin,umax,umin}(x, D -{nsw,nsw,nuw,nuw} C) +{nsw,nsw,nuw,nuw} C if alone", "i8, C = 5, D = 2";
    "extreme-common-term": "{smax,smin,umax,umin}(x +{nsw,nsw,nuw,nuw} y, x +{nsw,nsw,nuw,nuw} z) \
         => x +{nsw,nsw,nuw,nuw} {smax,smin,umax,umin}(y, z) if shrinks", "i8";
    "extreme-common-shift": "{umax,umin}([x,y] <<nuw [y,x], [x,z] <<nuw [z,x]) \
         => [x,{umax,umin}(y, z)] <<nuw [{umax,umin}(y, z),x] if shrinks", "i8";
    "extreme-with-negation": "{smax,umin,smin,umax}(x, -x) => {abs(x),abs(x),-abs(x),-abs(x)}", "i8";
    "extreme-of-non-negatives": "{smax,smin}(x, y) => {umax,umin}(x, y) if y s>= 0, x s>= 0", "i8, x = a & 15, y = 3";
    "clamp-to-two-values": "{smax,smin,umax,umin}({smin,smax,umin,umax}(x, C), D) \
         => x {s>,s<,u>,u<} D ? C : D if C == (D {+,-,+,-} 1), C {s>,s<,u>,u<} D, alone", "i8, C = 6, D = 5";
    "minimum-with-one": "umin(x, 1) => zext(x != 0) if grows", "i8";
    "minimum-of-count": "umin({cttz,ctlz}(x), C) => {cttz,ctlz} nz(x | ({1 <<,MIN u>>} C)) if alone", "i8, C = 5";
    "minimum-of-counts": "umin({cttz,ctlz}(x), {cttz,ctlz}(y)) => {cttz,ctlz}(x | y) if shrinks", "i8";
    "clamp-as-saturation": "clamping a wide sum to the limits of a narrow type is a saturating sum",
        "smin(smax(sext(x) + sext(y), -128), 127), i16", "smin smax" => clamp_as_saturation;

    "abs-ignores-sign": "abs({-x,p ? x : -x,p ? -x : x}) => abs(x)", "i8";
    "abs-of-negative": "abs(x) => -x if x s<= 0", "i8, x = a | -128";
    "abs-of-reversed-difference": "abs(x -nsw y) => y - x if x s<= y", "i8, x = smin(a, y)";
    "narrow-abs": "abs(sext(x)) => zext(abs(x)) if alone", "i8";
    "abs-of-parity": "abs(x s% 2) => x & 1", "i8";
    "maximum-of-abs-and-self": "smax(abs nsw(x), {x,-x}) => abs nsw(x)", "i8";
    "count-of-power-mask": "cttz((-1 u>> x) + 1) => N - x", "i8";
    "saturated-sum-by-minimum": "umin(x, ~y) + y => uadd.sat(x, y)", "i8";
    "saturated-sum-by-constant": "umin(x, C) + ~C => uadd.sat(x, ~C)", "i8, C = 5";
    "abs-of-product-of-abs": "abs(x * abs(y)) => abs(x * y) if shrinks", "i4";
    "count-of-bool": "{ctlz,cttz}(p) => ~p", "i8";
    "count-of-reversal": "{ctlz,cttz}(bitreverse(x)) => {cttz,ctlz} nz?(x)", "i8";
    "trailing-zeros-survive": "cttz({-x,x & -x,abs(x)}) => cttz nz?(x)", "i8";
    "trailing-zeros-of-sext": "cttz(sext(x)) => cttz nz?(zext(x)) if alone", "i8";
    "narrow-trailing-zeros": "cttz nz(zext(x)) => zext(cttz nz(x)) if alone", "i8";
    "count-of-shifted-constant":
        "{cttz,ctlz,cttz,ctlz} nz(C {<<,u>>,u>>exact,<<nuw} x) => {cttz,ctlz,cttz,ctlz}(C) {+,+,-,-} x", "i8, C = -4";
    "count-of-non-zero": "ctlz and cttz may be poison for zero if their operand never is",
        "cttz(x | 4)", "ctlz cttz" => count_of_non_zero;
    "count-ignores-order": "ctpop({bswap(x),bitreverse(x),fshl(x, x, y),fshr(x, x, y)}) => ctpop(x)", "i16";
    "count-below-lowest-bit": "ctpop({~x & (x + -1),x | -x}) => {cttz(x),N - cttz(x)}", "i8";
    "narrow-count": "ctpop(zext(x)) => zext(ctpop(x)) if alone", "i8";
    "count-of-power": "ctpop(x) => zext(x != 0) if pow2z(x), grows", "i8, x = a & 4";
    "reverse-around-shift":
        "{bswap,bitreverse}({bswap,bitreverse}(x) [<<,u>>] C) => x [u>>,<<] C if {(C & 7) == 0,true}", "i16, C = 8";
    "reverse-around-operation":
        "{bswap,bitreverse}({bswap,bitreverse}(x) [&,|,^] y) => x [&,|,^] {bswap,bitreverse}(y) if shrinks", "i16";
    "swap-of-one-byte": "bswap(x) => x {<<,u>>} (N - 8) if within(x, {-1 u>> (N - 8),-1 << (N - 8)})",
        "i16, x = a & 255";
    "swap-in-narrow-type": "trunc(bswap(zext(x)) u>> C) => bswap(x) if C == (bits(zext(x)) - bits(x))",
        "i16, x: i16, C = 16";
    "reverse-of-bool": "bitreverse(zext(p)) => p ? MIN : 0", "i8";
    "funnel-amount-modulo": "{fshl,fshr}(x, y, C) => {fshl,fshr}(x, y, C u% N) if C u>= N", "i8, C = -4";
    "funnel-leftwards": "fshr(x, y, C) => fshl(x, y, N - C) if C != 0, C u< N", "i8, C = 5";
    "funnel-as-shift": "fshl({x,[0,undef]}, {[0,undef],x}, C) => x {<< C,u>> (N - C)} if C u< N, C != 0", "i8, C = 5";
    "funnel-ignores-mask": "{fshl,fshr}(x, y, z & C) => {fshl,fshr}(x, y, z) if pow2(N), within(N - 1, C)",
        "i8, C = 15";
    "rotate-twice": "fshl(fshl(x, x, C), fshl(x, x, C), D) => fshl(x, x, (C +nuw D) u% N)", "i8, C = 5, D = 2";
    "rotate-as-swap": "fshl(x, x, 8) => bswap(x) if N == 16", "i16";
    "bits-in-reverse": "shifts, masks and ors that put every byte or bit in the opposite place are bswap or bitreverse",
        "((x << 8) & -256) | ((x u>> 8) & 255), i16", "or fshl" => super::permutation::in_reverse;

    "saturate-constants": "{uadd.sat,usub.sat}({uadd.sat,usub.sat}(x, C), D) => {uadd.sat,usub.sat}(x, uadd.sat(C, D))",
        "i8, C = 5, D = 2";
    "saturate-constants-signed": "sadd.sat(sadd.sat(x, C), D) => sadd.sat(x, C +nsw D) if (C ^ D) s>= 0",
        "i8, C = 5, D = 2";
    "saturating-sub-constant": "ssub.sat(x, C) => sadd.sat(x, -nsw C)", "i8, C = -4";
    "overflow-is-known": "checked or saturating arithmetic is plain where the ranges decide whether it overflows",
        "uadd.sat(x & 15, 3)",
        "uaddo saddo usubo ssubo umulo smulo uadd.sat sadd.sat usub.sat ssub.sat" => overflow_is_known;
    "checked-sub-constant": "ssubo(x, C) => saddo(x, -nsw C)", "i8, C = -4";
    "checked-sum-of-offset": "{uaddo,saddo}(x +{nuw,nsw} C, D) => {uaddo,saddo}(x, C +{nuw,nsw} D)", "i8, C = 5, D = 2";
    "check-by-widening": "(sext(x) {+,-,*} sext(y)) != sext(x {+,-,*} y) \
         => overflow({saddo,ssubo,smulo}(x, y)) if N u>= (bits(x) + bits(x)), shrinks", "i8, x: i4, y: i4";
    "checked-value-alone": "value({uaddo,saddo,usubo,ssubo,umulo,smulo}(x, y)) => x {+,+,-,-,*,*} y if alone", "i8";
    "checked-value-of-simple-product": "value([umulo,smulo](x, C)) => x * C if pow2(C) || C == -1", "i8, C = 2";
    "checked-borrow-alone": "overflow(usubo(x, y)) => x u< y if alone", "i8";
    "checked-product-of-bools": "overflow({umulo,smulo}(p, q)) => {false,p & q}", "i8";
    "checked-square": "overflow(umulo(x, x)) => x u> (-1 u>> (bits(x) u>>exact 1)) if alone", "i8";
    "checked-against-constant": "whether x op C overflows is a test of the range of x", "overflow(umulo(x, 3))",
        "extractvalue" => checked_against_constant;
    "three-way-of-extensions": "{scmp,ucmp}({sext,zext}(x), {sext,zext}(y)) => {scmp,ucmp}(x, y)", "i8";
    "three-way-of-difference": "scmp(x -nsw y, 0) => scmp(x, y)", "i8";
}

fn count_of_non_zero(plan: &mut Plan) -> Option<Value> {
    (plan.operand(1) == Value::FALSE && plan.q.is_non_zero(plan.operand(0)))
        .then(|| plan.set_operand(1, Value::TRUE))?
}

fn clamp_as_saturation(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let ty = plan.root.ty;
    let is_minimum = plan.root.intrinsic() == Some(Intrinsic::SMin);
    let &[value, inner] =
        q.intrinsic_args(plan.operand(0), if is_minimum { Intrinsic::SMax } else { Intrinsic::SMin })?
    else {
        return None;
    };
    let outer = q.int(plan.operand(1))?;
    let inner = q.int(inner)?;
    let (most, least) = if is_minimum { (outer, inner) } else { (inner, outer) };
    let bits =
        most.add_i64(1).exact_log2().map(|log| log + 1).filter(|&bits| bits < most.bits() && *least == most.not())?;
    let sum = q.body.def(value).filter(|sum| matches!(sum.op, Op::Add | Op::Sub))?;
    let narrow = q.ctx.with_scalar(ty, q.ctx.int_type(bits));
    let fits = |&operand: &Value| q.sign_bits(operand) > most.bits() - bits;
    if !sum.operands().iter().all(fits) || !q.is_desirable_change(q.ctx.scalar_type(ty), q.ctx.int_type(bits)) {
        return None;
    }
    let args = [0, 1].map(|index| plan.cast(Op::Trunc, sum.operand(index), narrow));
    let saturated = plan.call(if sum.op == Op::Add { Intrinsic::SAddSat } else { Intrinsic::SSubSat }, narrow, &args);
    let result = plan.cast(Op::SExt, saturated, ty);
    plan.within_budget(result, 1)
}

fn overflow_is_known(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let root = plan.root;
    let a = plan.operand(0);
    let b = plan.operand(1);
    let intrinsic = root.intrinsic()?;
    let (op, no_wrap) = checked_operation(intrinsic).or_else(|| saturating_operation(intrinsic))?;
    let signed = no_wrap == Flags::NSW;
    let always = || {
        let (a, b) = (q.tight_range(a, false), q.tight_range(b, false));
        match op {
            Op::Add => a.umin().checked_uadd(&b.umin()).is_none(),
            Op::Sub => a.umax().ult(&b.umin()),
            _ => a.umin().checked_umul(&b.umin()).is_none(),
        }
    };
    let overflows = if q.never_overflows(op, signed, a, b) { false } else { (!signed && always()).then_some(true)? };
    let value = plan.binary_with(op, if overflows { Flags::empty() } else { no_wrap }, a, b);
    let Some(pair) = q.ctx.struct_body(root.ty) else {
        return Some(if overflows { plan.number(root.ty, if op == Op::Add { -1 } else { 0 }) } else { value });
    };
    let partial =
        q.ctx.aggregate(root.ty, vec![q.ctx.poison(pair.fields[0]), q.ctx.int(pair.fields[1], overflows.into())]);
    Some(
        plan.add(
            InstData::new(Op::InsertValue, root.ty, &[partial.into(), value]).with_extra(Extra::Indices([0].into())),
        ),
    )
}

fn checked_against_constant(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let pair = plan.operand(0);
    let call = q.body.def(pair).filter(|_| plan.root.indices() == [1] && q.body.has_one_use(pair))?;
    let ((op, no_wrap), constant) = (checked_operation(call.intrinsic()?)?, q.int(call.operand(1))?);
    let bits = constant.bits();
    let signed = no_wrap == Flags::NSW;
    let overflows = |x: &ApInt| crate::analysis::fold::int_binary(op, no_wrap, x, constant).is_none();
    // The safe values are one range. It holds zero, or for an unsigned difference the greatest number.
    let safe = if op == Op::Sub && !signed { ApInt::all_ones(bits) } else { ApInt::zero(bits) };
    let limits = Range::full(bits);
    if bits > 128 || overflows(&safe) {
        return None;
    }
    let reach = |room: ApInt, step: &dyn Fn(&ApInt) -> ApInt| {
        let distance = super::compare::first_where(bits, &|by| by.ugt(&room) || overflows(&step(by)));
        step(&distance.map_or(room, |distance| distance.add_i64(-1)))
    };
    let first = reach(safe.sub(&limits.min(signed)), &|by| safe.sub(by));
    let last = reach(limits.max(signed).sub(&safe), &|by| safe.add(by));
    Some(range_test(plan, call.operand(0), &Range::inclusive(first, last).inverse()))
}
