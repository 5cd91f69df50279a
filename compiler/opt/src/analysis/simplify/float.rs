//! Floating-point operations and comparisons whose result is already at hand.

use passlens_ir::{ApFloat, Intrinsic, Op, Value};

use crate::analysis::float_class::{FloatClass, excluded_by};
use crate::rewrite::{Plan, rules};

rules! {
    "float-special-operand": "arithmetic on NaN or undef gives NaN, or poison where a flag rules the operand out",
        "fadd(x, nan), half", "fadd fsub fmul fdiv frem fma fmuladd" => special_operand;
    "fneg-twice": "{fneg(fneg(x)),fneg(fsub(-0.0, x)),fsub(-0.0, fneg(x)),fsub(-0.0, fsub(-0.0, x))} => x", "half";
    "fneg-twice-any-zero": "fsub nsz([0.0,-0.0], {fneg(x),fsub(0.0, x),fsub(-0.0, x)}) => x", "half";
    "fadd-zero": "{fadd(x, -0.0),fsub(x, 0.0),fadd nsz(x, 0.0),fsub nsz(x, -0.0)} => x", "half";
    "fadd-other-zero": "{fadd(x, 0.0),fsub(x, -0.0)} => x if nonegzero(x)", "half, x = fabs(a)";
    "fadd-infinity": "{fadd nnan(x, [inf,-inf]),fsub nnan([inf,-inf], x)} => [inf,-inf]", "half";
    "fsub-infinity": "fsub nnan(x, {inf,-inf}) => {-inf,inf}", "half";
    "fadd-negation": "fadd nnan(x, {fneg(x),fsub(0.0, x),fsub(-0.0, x)}) => 0.0", "half";
    "fsub-self": "fsub nnan(x, x) => 0.0", "half";
    "fadd-undoes-fsub":
        "{fadd reassoc nsz(fsub(x, y), y),fsub reassoc nsz(fadd(x, y), y),fsub reassoc nsz(y, fsub(y, x))} => x",
        "half";
    "fmul-one": "{fmul,fdiv}(x, 1.0) => x", "half";
    "fmul-zero": "{fmul nnan nsz(x, [0.0,-0.0]),fdiv nnan nsz([0.0,-0.0], x)} => 0.0", "half";
    "fmul-positive-by-zero": "fmul(x, [0.0,-0.0]) => [0.0,-0.0] if positive(x), nonan(x), noinf(x)",
        "float, x = uitofp(a)";
    "fmul-roots": "fmul reassoc nnan nsz(sqrt(x), sqrt(x)) => x", "half";
    "fdiv-self": "fdiv nnan({x,x,fneg(x)}, {x,fneg(x),x}) => {1.0,-1.0,-1.0}", "half";
    "fdiv-by-own-negation": "fdiv nnan({x,fsub([0.0,-0.0], x)}, {fsub([0.0,-0.0], x),x}) => -1.0", "half";
    "fdiv-undoes-fmul": "fdiv reassoc nnan(fmul(x, y), y) => x", "half";
    "fdiv-by-zero": "fdiv nnan ninf(x, {0.0,-0.0}) => poison", "half";
    "frem-zero": "frem nnan({0.0,-0.0}, x) => {0.0,-0.0}", "half";
    "fabs-of-positive": "fabs(x) => x if positive(x)", "half, x = fabs(a)";
    "copysign-own-sign": "{copysign(x, x),copysign(fneg(x), x),copysign(x, fneg(x))} => {x,x,fneg(x)}", "half";
    "round-whole-number": "rounding a whole number gives the number", "floor(ceil(x)), half",
        "floor ceil ftrunc rint nearbyint round roundeven" => round_whole_number;
    "canonicalize-twice":
        "{canonicalize,arithmetic.fence}({canonicalize,arithmetic.fence}(x)) => {canonicalize,arithmetic.fence}(x)",
        "half";
    "exp-undoes-log": "{exp,exp2,exp10,log,flog2,log10} reassoc({log,flog2,log10,exp,exp2,exp10}(x)) => x", "half";
    "log-undoes-pow": "{flog2,log10} reassoc(pow({2.0,10.0}, x)) => x", "half";
    "power-of-one": "{powi(x, 1),ldexp(x, 0)} => x", "half";
    "power-of-zero": "powi(x, 0) => 1.0", "half";
    "ldexp-fixed-point": "ldexp({0.0,-0.0,inf,-inf}, x) => {0.0,-0.0,inf,-inf}", "half, x: i32";
    "float-extreme-self": "{minnum,maxnum,minimum,maximum,minimumnum,maximumnum}(x, [x,undef]) => x", "half";
    "float-extreme-nan": "{minimum,maximum}(x, nan) => nan", "half";
    "float-extreme-ignores-nan": "{minnum,maxnum,minimumnum,maximumnum}(x, nan) => x", "half";
    "float-extreme-absorbing": "{minnum,maxnum,minimum nnan,maximum nnan}(x, {-inf,inf}) => {-inf,inf}", "half";
    "float-extreme-neutral": "{minnum nnan,maxnum nnan,minimum,maximum}(x, {inf,-inf}) => x", "half";
    "float-extreme-repeats": "{minnum,maxnum,minimum,maximum}({minnum,maxnum,minimum,maximum}(x, y), x) \
         => {minnum,maxnum,minimum,maximum}(x, y)", "half";
    "fcmp-known": "a comparison is true or false where the classes of its operands decide it", "fabs(x) olt 0.0, half",
        "fcmp" => fcmp_known;
    "fpclass-known": "is.fpclass is true or false where the classes of its operand decide it",
        "(half %x); %a = call half @llvm.fabs.f16(half %x); %r = call i1 @llvm.is.fpclass.f16(half %a, i32 60); \
         ret i1 %r",
        "is.fpclass" => fpclass_known;
    "ordered-already": "(x {ord,uno} C) {&,|} ([x,fabs(x)] F y) => [x,fabs(x)] F y if nonan(C), {~(nan F C),nan F C}",
        "half, C = 0.0, F = olt";
    "ordered-contradicted": "(x {uno,ord} C) {&,|} ([x,fabs(x)] F y) => {false,true} if nonan(C), {~(nan F C),nan F C}",
        "half, C = 0.0, F = olt";
}

fn special_operand(plan: &mut Plan) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    let operands = if root.op == Op::Call { root.args() } else { root.operands() };
    let excluded = excluded_by(root.flags);
    operands.iter().filter(|operand| operand.is_const()).find_map(|&operand| {
        let classes = q.float_classes(operand);
        let is_undef = q.ctx.is_undef_or_poison(operand);
        if excluded.contains(classes) || is_undef && !excluded.is_empty() {
            return Some(plan.poison());
        }
        let nan = ApFloat::nan(q.ctx.scalar_float_kind(root.ty)?);
        (is_undef || FloatClass::NAN.contains(classes)).then(|| q.ctx.float(root.ty, nan).into())
    })
}

fn round_whole_number(plan: &mut Plan) -> Option<Value> {
    let source = plan.q.body.def(plan.operand(0))?;
    let is_rounded = source.intrinsic().and_then(crate::analysis::fold::rounding_of).is_some();
    (is_rounded || matches!(source.op, Op::SiToFp | Op::UiToFp)).then(|| plan.operand(0))
}

const EQUAL: u8 = 1;
const GREATER: u8 = 2;
const LESS: u8 = 4;
const UNORDERED: u8 = 8;

fn fcmp_known(plan: &mut Plan) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    let mut predicate = root.float_predicate()?;
    let mut a = root.operand(0);
    let mut b = root.operand(1);
    if a.is_const() {
        (predicate, a, b) = (predicate.swapped(), b, a);
    }
    let classes = |value| q.after_flushing(q.float_classes(value)) - excluded_by(root.flags);
    let possible = match q.float(b).filter(|bound| !bound.is_denormal()) {
        _ if q.ctx.is_undef_or_poison(b) => UNORDERED,
        Some(bound) => classes(a).outcomes_against(bound) & clamped_outcomes(plan, a, bound).unwrap_or(!0),
        None => {
            let ordered = if a == b { EQUAL } else { EQUAL | GREATER | LESS };
            let matters = [0, ordered].contains(&(predicate.outcomes() & ordered));
            if matters && !(classes(a) | classes(b)).intersects(FloatClass::NAN) {
                ordered
            } else {
                ordered | UNORDERED
            }
        }
    };
    let holding = possible & predicate.outcomes();
    (holding == 0 || holding == possible).then(|| plan.truth(holding != 0))
}

/// `minnum(x, C)` is below every bound that `C` is below.
fn clamped_outcomes(plan: &Plan, value: Value, bound: ApFloat) -> Option<u8> {
    let call = plan.q.body.def(value)?;
    let side = match call.intrinsic()? {
        Intrinsic::MinNum => std::cmp::Ordering::Less,
        Intrinsic::MaxNum => std::cmp::Ordering::Greater,
        _ => return None,
    };
    (plan.q.float(call.operand(1)).filter(|limit| !limit.is_denormal())?.compare(bound)? == side)
        .then_some(if side.is_lt() { LESS } else { GREATER })
}

fn fpclass_known(plan: &mut Plan) -> Option<Value> {
    let tested = FloatClass::from_bits_truncate(plan.q.int(plan.operand(1))?.low_u64() as u16);
    let possible = plan.q.float_classes(plan.operand(0));
    (tested.contains(possible) || !tested.intersects(possible)).then(|| plan.truth(tested.intersects(possible)))
}
