//! Floating-point arithmetic, casts, comparisons and selects.

use passlens_ir::{ApFloat, FloatKind, FloatPredicate, InstData, IntPredicate, Intrinsic, Op, Type, Value};

use super::compare::range_test;
use crate::analysis::float_class::FloatClass;
use crate::analysis::fold::{each_lane, rounding_of};
use crate::analysis::range::Range;
use crate::rewrite::{Plan, rules};

rules! {
    "fsub-from-zero": "{fsub(-0.0, x),fsub nsz(0.0, x),fmul(x, -1.0),fdiv(x, -1.0)} => fneg(x)", "half";
    "class-as-comparison": "is.fpclass(x, nan) => x uno 0, and is.fpclass(x, inf) => fabs(x) == inf",
        "(half %x); %r = call i1 @llvm.is.fpclass(half %x, i32 3); ret i1 %r", "is.fpclass" => class_as_comparison;
    "fsub-constant": "fsub(x, C) => fadd(x, fneg(C))", "half, C = 3.0";
    "fadd-negated": "{fadd(x, fneg(y)),fsub(x, fneg(y))} => {fsub,fadd}(x, y)", "half";
    "fadd-negated-product": "{fadd,fsub}(z, [fmul(fneg(x), y),fdiv(fneg(x), y),fdiv(x, fneg(y))]) \
         => {fsub,fadd}(z, [fmul,fdiv,fdiv](x, y)) if shrinks", "half";
    "fsub-negated-cast": "fsub(x, {fpext,fptrunc}(fneg(y))) => fadd(x, {fpext,fptrunc}(y)) if shrinks", "float";
    "fsub-from-negation": "fsub nsz(fneg(x), y) => fneg(fadd(x, y)) if alone", "half";
    "fsub-difference": "fsub nsz(x, fsub(y, z)) => fadd(x, fsub(z, y)) if alone", "half";
    "fneg-into-constant":
        "fneg({fmul(x, C),fdiv(x, C),fdiv(C, x)}) => {fmul(x, fneg(C)),fdiv(x, fneg(C)),fdiv(fneg(C), x)} if alone",
        "half, C = 3.0";
    "fneg-of-difference": "fneg nsz({fsub(x, y),fadd(x, C)}) => {fsub(y, x),fsub(fneg(C), x)} if alone", "half";
    "fneg-cancels": "fneg({fmul(fneg(x), y),fdiv(fneg(x), y),fdiv(x, fneg(y)),copysign(x, fneg(y))}) \
         => {fmul,fdiv,fdiv,copysign}(x, y)", "half";
    "fneg-of-select": "fneg(p ? {fneg(x),y} : {y,fneg(x)}) => p ? {x,fneg(y)} : {fneg(y),x} if shrinks", "half";
    "negations-cancel": "{fmul,fdiv}(fneg(x), [fneg(y),C]) => {fmul,fdiv}(x, [y,fneg(C)])", "half";
    "constant-over-negation": "fdiv(C, fneg(x)) => fdiv(fneg(C), x)", "half, C = 3.0";
    "magnitude-twice": "{fmul,fdiv}(fabs(x), fabs(x)) => {fmul,fdiv}(x, x)", "half";
    "product-of-magnitudes": "{fmul,fdiv}(fabs(x), fabs(y)) => fabs({fmul,fdiv}(x, y)) if shrinks", "half";
    "fmul-zero-keeps-sign": "fmul nnan(x, 0.0) => copysign(0.0, x)", "half";
    "fmul-by-bool": "fmul nnan nsz(uitofp(p), x) => p ? x : 0.0", "half";
    "fmul-by-unit": "fmul(p ? {1.0,-1.0} : {-1.0,1.0}, x) => p ? {x,fneg(x)} : {fneg(x),x} if alone", "half";
    "float-extremes-together": "[fadd,fmul](maximum(x, y), minimum(x, y)) => [fadd,fmul](x, y)", "half";
    "fdiv-by-exact-inverse": "fdiv(x, C) => fmul(x, inverse(C))", "half, C = -2.0";
    "fdiv-by-reciprocal": "fdiv arcp(x, C) => fmul(x, fdiv(1.0, C)) if normal(C), normal(fdiv(1.0, C))",
        "half, C = 3.0";
    "fdiv-by-own-magnitude": "fdiv nnan ninf({x,fabs(x)}, {fabs(x),x}) => copysign(1.0, x)", "half";
    "fdiv-by-zero-keeps-sign": "fdiv nnan(x, 0.0) => copysign(inf, x)", "half";

    "merge-float-constants": "{fadd,fmul} reassoc nsz({fadd,fmul} reassoc(x, C), D) \
         => {fadd,fmul}(x, {fadd,fmul}(C, D)) if normal({fadd,fmul}(C, D))", "half, C = 3.0, D = -2.0";
    "fadd-to-difference": "fadd reassoc nsz(fsub reassoc(C, x), D) => fsub(fadd(C, D), x)", "half, C = 3.0, D = -2.0";
    "fmul-of-quotient": "fmul reassoc({fdiv reassoc(C, x),fdiv reassoc(x, C)}, D) \
         => {fdiv(fmul(C, D), x),fmul(x, fdiv(D, C))} if normal({fmul(C, D),fdiv(D, C)})", "half, C = 3.0, D = -2.0";
    "constant-over-product":
        "fdiv reassoc arcp(C, {fmul,fdiv}(x, D)) => fdiv({fdiv,fmul}(C, D), x) if normal({fdiv,fmul}(C, D))",
        "half, C = 3.0, D = -2.0";
    "fdiv-by-inverse": "fdiv reassoc arcp(x, fdiv(1.0, y)) => fmul(x, y)", "half";
    "fmul-by-inverse": "fmul reassoc(x, fdiv(1.0, y)) => fdiv(x, y) if shrinks", "half";
    "fdiv-twice": "fdiv reassoc arcp(fdiv reassoc(x, y), z) => fdiv(x, fmul(y, z)) if alone", "half";
    "fdiv-by-own-multiple": "fdiv reassoc nnan(x, fmul(x, y)) => fdiv(1.0, y)", "half";
    "fsub-own-term": "{fsub reassoc nsz(fsub(x, y), x),fsub reassoc nsz(x, fadd(x, y))} => fneg(y)", "half";
    "fadd-own-multiple": "{fadd reassoc nsz(fmul(x, C), x),fsub reassoc nsz(fmul(x, C), x),fsub reassoc nsz(x, \
         fmul(x, C))} => fmul(x, {fadd(C, 1.0),fsub(C, 1.0),fsub(1.0, C)})", "half, C = 3.0";
    "fadd-thrice": "fadd reassoc nsz(fadd reassoc(x, x), x) => fmul(x, 3.0)", "half";
    "factor-float-products":
        "{fadd,fsub} reassoc nsz([fmul,fdiv](x, z), [fmul,fdiv](y, z)) => [fmul,fdiv]({fadd,fsub}(x, y), z) if shrinks",
        "half";
    "interpolate": "fadd reassoc nsz(fmul(y, fsub(1.0, z)), fmul(x, z)) => fadd(y, fmul(z, fsub(x, y))) if shrinks",
        "half";
    "product-of-roots": "fmul reassoc nnan(sqrt(x), sqrt(y)) => sqrt(fmul(x, y)) if shrinks", "half";
    "divide-by-own-root": "fdiv reassoc nsz(x, sqrt(x)) => sqrt(x)", "half";
    "product-of-exponentials": "fmul reassoc({exp,exp2}(x), {exp,exp2}(y)) => {exp,exp2}(fadd(x, y)) if shrinks",
        "half";
    "product-of-powers":
        "fmul reassoc(pow(x, y), {pow(x, z),pow(z, y)}) => pow({x,fmul(x, z)}, {fadd(y, z),y}) if shrinks", "half";
    "sine-over-cosine": "fdiv reassoc({sin,cos}(x), {cos,sin}(x)) => {tan(x),fdiv(1.0, tan(x))} if shrinks", "half";

    "sign-does-not-matter": "[fabs,cos,cosh]({fneg(x),fabs(x),copysign(x, y)}) => [fabs,cos,cosh](x)", "half";
    "odd-function": "{sin,tan,sinh,tanh}(fneg(x)) => fneg({sin,tan,sinh,tanh}(x)) if alone", "half";
    "copysign-known-sign": "copysign(x, {y,fneg(y)}) => {fabs(x),fneg(fabs(x))} if positive(y), grows", "half, y = 2.0";
    "copysign-ignores-sign": "copysign({fneg(x),fabs(x),copysign(x, z)}, y) => copysign(x, y)", "half";
    "copysign-of-copysign": "copysign(x, copysign(z, y)) => copysign(x, y)", "half";
    "fma-of-negations": "{fma,fmuladd}(fneg(x), fneg(y), z) => {fma,fmuladd}(x, y, z)", "half";
    "fma-of-magnitudes": "{fma,fmuladd}(fabs(x), fabs(x), z) => {fma,fmuladd}(x, x, z)", "half";
    "fma-by-one": "[fma,fmuladd](x, {1.0,-1.0}, z) => {fadd(x, z),fsub(z, x)}", "half";
    "fma-plus-zero": "[fma,fmuladd] {,nsz}(x, y, {-0.0,0.0}) => fmul(x, y)", "half";
    "float-extreme-of-constants": "{minnum,maxnum,minimum,maximum}({minnum,maxnum,minimum,maximum}(x, C), D) \
         => {minnum,maxnum,minimum,maximum}(x, {minnum,maxnum,minimum,maximum}(C, D))", "half, C = 3.0, D = -2.0";
    "float-extreme-of-negations":
        "{minnum,maxnum,minimum,maximum}(fneg(x), fneg(y)) => fneg({maxnum,minnum,maximum,minimum}(x, y)) if shrinks",
        "half";
    "float-extreme-with-negation":
        "{maxnum,maximum,minnum,minimum}(x, fneg(x)) => {fabs(x),fabs(x),fneg(fabs(x)),fneg(fabs(x))}", "half";
    "root-of-square": "sqrt reassoc nnan({fmul reassoc(x, x),fmul reassoc(fmul reassoc(x, x), y)}) \
         => {fabs(x),fmul(fabs(x), sqrt(y))}", "half";
    "root-of-exponential": "sqrt reassoc({exp,exp2,exp10} reassoc(x)) => {exp,exp2,exp10}(fmul(x, 0.5)) if alone",
        "half";
    "small-power": "pow({1.0,x,x,x,x,x}, {x,0.0,-0.0,1.0,2.0,-1.0}) => {1.0,1.0,1.0,x,fmul(x, x),fdiv(1.0, x)}", "half";
    "small-whole-power": "powi(x, {2,-1}) => {fmul(x, x),fdiv(1.0, x)}", "half";
    "power-of-two": "pow({2.0,10.0}, x) => {exp2,exp10}(x)", "half";
    "power-of-a-half": "pow nsz ninf(x, 0.5) => sqrt(x)", "half";
    "power-of-exponential": "pow reassoc afn({exp,exp2} reassoc(x), y) => {exp,exp2}(fmul(x, y)) if alone", "half";

    "extend-float-twice": "{fpext,fptrunc}(fpext(x)) => {fpext,fptrunc}(x) if alone", "double, x: half";
    "fptrunc-to-wider": "fptrunc(fpext(x)) => fpext(x) if alone", "float, x: half";
    "convert-before-extension": "{sitofp(sext(x)),sitofp(zext(x)),uitofp(zext(x))} => {sitofp,uitofp,uitofp}(x)",
        "float";
    "convert-non-negative": "sitofp(x) => uitofp nneg(x) if x s>= 0", "half, x = a & 15";
    "convert-back-exactly": "a conversion to a float that holds every value, and back, is a change of width",
        "fptosi(sitofp(x)), i16, x: i4", "fptosi fptoui fpext fptrunc" => convert_back_exactly;
    "compute-in-narrow-float": "fptrunc(f(fpext x)) => f(x) where rounding twice cannot change the result",
        "fptrunc(fadd(fpext(x), fpext(y))), half, x: half, y: half", "fptrunc" => compute_in_narrow_float;
    "round-before-extending": "f(fpext x) => fpext(f(x)) where f is exact", "floor(fpext(x)), float",
        "floor ceil ftrunc rint nearbyint round roundeven fabs minnum maxnum minimum maximum" => round_before_extending;

    "fcmp-ordered-only": "x {ord,uno,oeq,une,oge,ole,ult,ugt} x => x {ord,uno,ord,uno,ord,ord,uno,uno} 0.0", "half";
    "fcmp-order-ignores-number": "x {ord,uno} y => x {ord,uno} 0.0 if nonan(y), !const(y) || nozero(y)",
        "half, y = 2.0";
    "fcmp-negations": "fneg(x) F {fneg(y),C} => {y,fneg(C)} F x", "half, F = uno";
    "fcmp-with-negation": "x F fneg(x) => x F 0.0", "half, F = uno";
    "fcmp-negative-zero": "x F -0.0 => x F 0.0", "half, F = uno";
    "fcmp-magnitude-with-zero": "fabs(x) {ogt,ugt,ole,ule,oge,ult,oeq,ueq,one,une,ord,uno} 0.0 \
         => x {one,une,oeq,ueq,ord,uno,oeq,ueq,one,une,ord,uno} 0.0", "half";
    "fcmp-root-with-zero":
        "sqrt(x) {ogt,oge,oeq,ole,une,ule,ult,ugt} 0.0 => x {ogt,oge,oeq,oeq,une,ule,ult,une} 0.0 if ieee", "half";
    "fcmp-difference-with-zero":
        "fsub(x, y) {ogt,olt,one,ueq,uge,ule} 0.0 => x {ogt,olt,one,ueq,uge,ule} y if ieee, alone", "half";
    "fcmp-finite-difference-with-zero": "fsub {ninf,nnan}(x, y) F 0.0 => x F y if ieee, alone", "half, F = uno";
    "fcmp-with-floor": "floor(x) {ole,ogt,ugt,ule} x => {x ord 0.0,false,x uno 0.0,true}", "half";
    "fcmp-with-ceiling": "ceil(x) {oge,olt,ult,uge} x => {x ord 0.0,false,x uno 0.0,true}", "half";
    "fcmp-narrow": "fpext(x) < fpext(y) => x < y, and the same with a constant that fits", "fpext(x) olt 1.5, float",
        "fcmp" => fcmp_narrow;
    "fcmp-of-integer": "sitofp(x) < C => x < D if the conversion is exact",
        "sitofp(x) olt 2.5, half", "fcmp" => fcmp_of_integer;

    "select-as-fabs": "x {olt,ole,ult,ule} 0.0 ?nnan nsz [fneg(x),x] : [x,fneg(x)] => [fabs(x),fneg(fabs(x))]", "half";
    "select-as-fabs-by-subtraction": "x ole nnan 0.0 ? fsub(0.0, x) : x => fabs(x)", "half";
    "select-as-float-extreme": "x [{olt,ogt},{ole,oge},{ult,ugt},{ule,uge}] y ?nnan nsz x : y => {minnum,maxnum}(x, y)",
        "half";
    "select-extreme-then-fadd":
        "x [{olt,ult},{ole,ule}] 0.0 ?nnan nsz {fadd(x, C),C} : {C,fadd(x, C)} => fadd({minnum,maxnum}(x, 0.0), C)",
        "half, C = 2.0";
    "select-scale-by-identity": "x oeq {1.0,-0.0} ?{,nsz} {fmul,fadd}(y, x) : z => x oeq {1.0,-0.0} ? y : z", "half";
}

/// `value` in the narrower type `ty`, if that loses nothing.
pub fn narrowed(plan: &mut Plan, value: Value, ty: Type) -> Option<Value> {
    let ctx = plan.q.ctx;
    let kind = plan.q.ctx.scalar_float_kind(ty)?;
    if let Some(constant) = value.as_const() {
        let convert = |ty, lanes: &[passlens_ir::Const]| {
            let (narrow, _) = ctx
                .as_float(lanes[0])?
                .convert(kind)
                .filter(|&(narrow, is_exact)| is_exact && !narrow.is_denormal())?;
            Some(ctx.float(ty, narrow))
        };
        return each_lane(ctx, ty, &[constant], &convert).map(Value::from);
    }
    let source = plan.q.unary(value, Op::FpExt)?;
    let is_narrower = ctx.scalar_float_kind(plan.ty(source))?.bits() < kind.bits();
    (is_narrower || plan.ty(source) == ty).then(|| plan.cast(Op::FpExt, source, ty))
}

/// For a conversion from an integer that never rounds: the integer, and whether it is signed.
fn exact_integer(plan: &Plan, value: Value) -> Option<(Value, bool)> {
    let q = plan.q;
    let cast = plan.q.body.def(value).filter(|cast| matches!(cast.op, Op::SiToFp | Op::UiToFp))?;
    let source = cast.operand(0);
    let signed = cast.op == Op::SiToFp;
    let spare = if signed { q.sign_bits(source) } else { q.known_bits(source).leading_zeros() };
    let kind = q.ctx.scalar_float_kind(cast.ty).filter(|&kind| kind != FloatKind::PpcFp128)?;
    (q.width(source)? - spare <= kind.precision()).then_some((source, signed))
}

fn convert_back_exactly(plan: &mut Plan) -> Option<Value> {
    let ((source, signed), ty) = (exact_integer(plan, plan.operand(0))?, plan.root.ty);
    Some(match plan.root.op {
        Op::FpExt | Op::FpTrunc => plan.cast(if signed { Op::SiToFp } else { Op::UiToFp }, source, ty),
        op => plan.resize(source, ty, signed && op == Op::FpToSi),
    })
}

fn compute_in_narrow_float(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let source = plan.operand(0);
    let ty = plan.root.ty;
    let wide = q.body.def(source).filter(|_| q.body.has_one_use(source))?;
    let wide_kind = q.ctx.scalar_float_kind(wide.ty)?;
    let kind = q.ctx.scalar_float_kind(ty)?;
    // With twice the digits and two more, rounding to the wide type first never changes the final rounding.
    let has_room = wide_kind.precision() >= 2 * kind.precision() + 2
        && wide_kind != FloatKind::PpcFp128
        && kind != FloatKind::BFloat;
    let operands = match wide.op {
        Op::FNeg => vec![plan.cast(Op::FpTrunc, wide.operand(0), ty)],
        _ if wide.op.is_float_binary() || wide.intrinsic() == Some(Intrinsic::Sqrt) => {
            let inputs = wide.inputs().iter();
            has_room.then(|| inputs.map(|&input| narrowed(plan, input, ty)).collect::<Option<_>>())??
        }
        _ => return None,
    };
    let flags = wide.flags - passlens_ir::Flags::NINF;
    Some(plan.add(plan.copy_of(wide, ty, &operands).with_flags(flags)))
}

fn round_before_extending(plan: &mut Plan) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    let ty = q.ty(q.unary(root.operand(0), Op::FpExt)?);
    let args: Vec<Value> = root.args().iter().map(|&arg| narrowed(plan, arg, ty)).collect::<Option<_>>()?;
    let narrow = plan.like(root, ty, &args);
    let result = plan.cast(Op::FpExt, narrow, root.ty);
    let is_exact = root.intrinsic().and_then(rounding_of).is_some() || !q.flushes_subnormals();
    plan.within_budget(result, 0).filter(|_| is_exact)
}

fn fcmp_narrow(plan: &mut Plan) -> Option<Value> {
    let a = plan.q.unary(plan.operand(0), Op::FpExt)?;
    let b = narrowed(plan, plan.operand(1), plan.ty(a))?;
    let compare = plan.add(InstData::new(Op::FCmp, plan.root.ty, &[a, b]).with_extra(plan.root.extra.clone()));
    plan.within_budget(compare, 0)
}

fn fcmp_of_integer(plan: &mut Plan) -> Option<Value> {
    let bound = plan.q.float(plan.operand(1)).filter(|bound| !bound.is_nan())?;
    let (source, signed) = exact_integer(plan, plan.operand(0))?;
    let bits = plan.q.width(source).filter(|&bits| bits <= 128)?;
    let least = Range::full(bits).min(signed);
    let first = |predicate: FloatPredicate| {
        let reached =
            |x: &passlens_ir::ApInt| predicate.holds(ApFloat::from_int(bound.kind, &x.add(&least), signed), bound);
        super::compare::first_where(bits, &reached).map(|x| x.add(&least))
    };
    let from = |start: Option<_>| {
        start.map_or(Range::empty(bits), |start| Range::satisfying(IntPredicate::Uge.with_signedness(signed), &start))
    };
    let (at_least, above) = (from(first(FloatPredicate::Oge)), from(first(FloatPredicate::Ogt)));
    let equal = at_least.exact_intersection(&above.inverse())?;
    let range = match plan.root.float_predicate()?.outcomes() & 7 {
        1 => equal,
        2 => above,
        3 => at_least,
        4 => at_least.inverse(),
        5 => above.inverse(),
        6 => equal.inverse(),
        _ => return None,
    };
    let test = range_test(plan, source, &range);
    plan.within_budget(test, 0)
}

fn class_as_comparison(plan: &mut Plan) -> Option<Value> {
    let (q, x) = (plan.q, plan.operand(0));
    let ty = q.ty(x);
    let is_ieee = |kind: &FloatKind| matches!(kind, FloatKind::Half | FloatKind::Float | FloatKind::Double);
    let kind = q.ctx.scalar_float_kind(ty).filter(is_ieee)?;
    let classes = FloatClass::from_bits_truncate(q.int(plan.operand(1))?.low_u64() as u16);
    // A comparison may raise an exception.
    if q.function.attrs.function.has(passlens_ir::Attr::StrictFp) {
        return None;
    }
    let (predicate, is_of_size) = match classes {
        _ if classes == FloatClass::NAN => (FloatPredicate::Uno, false),
        _ if classes == !FloatClass::NAN => (FloatPredicate::Ord, false),
        _ if classes == FloatClass::INFINITY => (FloatPredicate::Oeq, true),
        _ if classes == !(FloatClass::INFINITY | FloatClass::NAN) => (FloatPredicate::One, true),
        _ => return None,
    };
    let (value, against) = match is_of_size {
        true => (plan.call(Intrinsic::FAbs, ty, &[x]), q.ctx.float(ty, ApFloat::from_f64(kind, f64::INFINITY))),
        false => (x, q.ctx.zero(ty)),
    };
    Some(plan.fcmp(predicate, passlens_ir::Flags::empty(), value, against.into()))
}
