//! The functions of `math.h`. As intrinsics they meet the rules in `float`.

use passlens_ir::{Flags, FloatKind, InstData, Intrinsic, Op, Type, Value};

use crate::analysis::effects::may_write;
use crate::passes::instcombine::float::narrowed;
use crate::rewrite::{Plan, rules};

rules! {
    "exact-math-as-intrinsic": "a function of math.h that never sets errno is the intrinsic of the same name",
        "declare float @fabsf(float); (float %x); %r = call float @fabsf(float %x); ret float %r",
        "@fabs @fabsf @fabsl @copysign @copysignf @copysignl @floor @floorf @floorl @ceil @ceilf @ceill @trunc \
         @truncf @truncl @rint @rintf @rintl @nearbyint @nearbyintf @nearbyintl @round @roundf @roundl @roundeven \
         @roundevenf @roundevenl @fmin @fminf @fminl @fmax @fmaxf @fmaxl" => as_intrinsic;
    "quiet-math-as-intrinsic":
        "a function of math.h is the intrinsic where it cannot set errno, or its result is known",
        "declare float @sqrtf(float); (); %r = call float @sqrtf(float 4.0); ret float %r",
        "@sqrt @sqrtf @sqrtl @sin @sinf @sinl @cos @cosf @cosl @pow @powf @powl @exp @expf @expl @exp2 @exp2f @exp2l \
         @log @logf @logl @log2 @log2f @log2l @log10 @log10f @log10l @fmod @fmodf @fmodl" => quiet_as_intrinsic;
    "library-power-of-two": "pow(2, x) => exp2(x), and ldexp(1, n) if x is the integer n",
        "declare double @pow(double, double); (double %x); %r = call double @pow(double 2.0, double %x); ret double %r",
        "@pow @powf" => power_of_two;
    "math-in-float": "(float) f((double) x) => ff(x), if that is exact or the call may be approximate",
        "declare double @sqrt(double); (float %x); %w = fpext float %x to double; %s = call double @sqrt(double %w); \
         %r = fptrunc double %s to float; ret float %r",
        "@sqrt @sin @cos @tan @asin @acos @atan @sinh @cosh @tanh @asinh @acosh @atanh @cbrt @exp @exp2 @expm1 @log \
         @log2 @log10 @log1p @logb @pow" => in_float;
}

/// The name without its `f` or `l`, if all the arguments and the result have the type that the name says.
fn base_name<'a>(plan: &Plan<'a>) -> Option<&'a str> {
    let name = plan.callee_name();
    let root = plan.root;
    let is_uniform = root.args().iter().all(|&arg| plan.ty(arg) == root.ty);
    let base = match plan.q.ctx.float_kind(root.ty).filter(|_| is_uniform)? {
        FloatKind::Float => name.strip_suffix('f')?,
        FloatKind::Double => name,
        FloatKind::Half | FloatKind::BFloat => return None,
        _ => name.strip_suffix('l')?,
    };
    let arity = if matches!(base, "copysign" | "fmin" | "fmax" | "pow" | "fmod") { 2 } else { 1 };
    (root.args().len() == arity).then_some(base)
}

fn as_intrinsic(plan: &mut Plan) -> Option<Value> {
    let (intrinsic, more) = match base_name(plan)? {
        "fmin" => (Intrinsic::MinNum, Flags::NSZ),
        "fmax" => (Intrinsic::MaxNum, Flags::NSZ),
        name => (Intrinsic::from_name(name)?, Flags::empty()),
    };
    Some(plan.call_with(intrinsic, plan.root.flags & Flags::FAST | more, plan.root.ty, plan.root.args()))
}

fn quiet_as_intrinsic(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let root = plan.root;
    let name = base_name(plan)?;
    let flags = root.flags & Flags::FAST;
    let result = match name {
        "fmod" => plan.add(InstData::new(Op::FRem, root.ty, root.args()).with_flags(flags)),
        _ => plan.call_with(Intrinsic::from_name(name)?, flags, root.ty, root.args()),
    };
    let is = |index: usize, numbers: &[f64]| {
        q.float(root.operand(index)).is_some_and(|float| {
            numbers.iter().any(|&number| float == passlens_ir::ApFloat::from_f64(float.kind, number))
        })
    };
    let is_harmless = match name {
        _ if q.float(result).is_some_and(|float| float.is_finite() && !float.is_denormal()) => true,
        "sqrt" => !q.float_classes(root.operand(0)).intersects(crate::analysis::float_class::FloatClass::BELOW_ZERO),
        "pow" => is(0, &[1.0]) || is(1, &[0.0, -0.0, 1.0, 2.0]),
        _ => false,
    };
    (is_harmless || !may_write(q.module, root) && name != "fmod").then_some(result)
}

fn power_of_two(plan: &mut Plan) -> Option<Value> {
    let (q, ty) = (plan.q, plan.root.ty);
    base_name(plan).filter(|&name| name == "pow")?;
    let base = q.float(plan.operand(0)).filter(|&base| base == passlens_ir::ApFloat::from_f64(base.kind, 2.0))?;
    let suffix = if ty == Type::FLOAT { "f" } else { "" };
    match q.unary(plan.operand(1), Op::SiToFp).filter(|&exponent| q.ty(exponent) == Type::I32) {
        Some(exponent) => {
            let one = q.ctx.float(ty, passlens_ir::ApFloat::from_f64(base.kind, 1.0));
            plan.call_library(&format!("ldexp{suffix}"), ty, &[one.into(), exponent])
        }
        None => plan.call_library(&format!("exp2{suffix}"), ty, &[plan.operand(1)]),
    }
}

fn in_float(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let root = plan.root;
    let name = base_name(plan)?;
    let is_narrowed = |user| q.body[user].op == Op::FpTrunc && q.body[user].ty == Type::FLOAT;
    let is_allowed = name == "sqrt" || root.flags.contains(Flags::AFN);
    if root.ty != Type::DOUBLE
        || !is_allowed
        || q.body.is_unused(plan.inst())
        || !q.body.users(plan.inst()).all(is_narrowed)
    {
        return None;
    }
    let args: Vec<Value> = root.args().iter().map(|&arg| narrowed(plan, arg, Type::FLOAT)).collect::<Option<_>>()?;
    let narrow = plan.call_library(&format!("{name}f"), Type::FLOAT, &args)?;
    Some(plan.cast(Op::FpExt, narrow, root.ty))
}
