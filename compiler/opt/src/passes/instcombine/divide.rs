//! Quotients and remainders.

use passlens_ir::{Flags, Intrinsic, Op, Value};

use crate::rewrite::{Plan, rules};

rules! {
    "divisor-is-not-zero": "x [u/,s/,u%,s%] (p ? {y,0} : {0,y}) => x [u/,s/,u%,s%] y", "i8";
    "udiv-power-of-two": "x u/ y => x u>> log2(y) if the logarithm is at hand",
        "x u/ (4 << y)", "udiv" => udiv_power_of_two;
    "divide-twice": "(x {u/,s/} C) {u/,s/} D => x {u/,s/}exact? (C *{nuw,nsw} D)", "i8, C = 5, D = 2";
    "divide-shifted": "(x u>> C) u/ D => x u/exact? (D <<nuw C)", "i8, C = 5, D = 2";
    "divide-product-by-factor": "(x *{nuw,nsw} C) {u/,s/} D => x *{nuw,nsw} (C {u/,s/}exact D)", "i8, C = -4, D = -4";
    "divide-product-by-multiple": "(x *{nuw,nsw} C) {u/,s/} D => x {u/,s/}exact? (D {u/,s/}exact C) if D != -C",
        "i8, C = 2, D = 4";
    "divide-sum-of-multiple": "((x *nuw C) +nuw D) u/ C => x +nuw (D u/ C)", "i8, C = 5, D = 2";
    "divide-common-factor": "(x *nuw y) u/ (x *nuw z) => y u/ z", "i4";
    "divide-common-factor-signed": "(x *nsw y) s/ (x *nsw C) => y s/ C if C != -1", "i4, C = 5";
    "divide-common-shift": "(x <<nuw z) u/ (y <<nuw z) => x u/exact? y", "i4";
    "divide-shifts-of-one-value": "(x <<nuw y) u/ (x <<nuw z) => (1 <<nuw y) u>>exact? z", "i8";
    "divide-shift-by-base": "(x <<{nuw,nsw} y) {u/,s/} x => 1 <<{nuw,nsw} y", "i8";
    "divide-by-own-multiple": "x {u/,s/} (x *{nuw,nsw} y) => 1 {u/,s/} y", "i8";
    "divide-product-by-shifted-factor": "(x *nuw y) u/ (x <<nuw z) => y u>>exact? z", "i4";
    "divide-without-remainder": "(x - (x {u%,s%} y)) {u/,s/} y => x {u/,s/} y", "i4";
    "udiv-one": "1 u/ x => zext(x == 1) if grows", "i8";
    "udiv-by-large": "x u/ C => zext(x u>= C) if C s< 0, grows", "i8, C = -4";
    "udiv-by-bool-mask": "x u/ sext(p) => zext(x == -1)", "i8";
    "narrow-udiv": "zext(x) {u/,u%} zext(y) => zext(x {u/,u%} y)", "i8";
    "narrow-udiv-by-constant": "{zext(x) [u/,u%] C,C [u/,u%] zext(x)} => zext({x [u/,u%] C,C [u/,u%] x}) if alone",
        "i8, C = 5";
    "sdiv-minus-one": "x s/ {-1,sext(p)} => -nsw x", "i8";
    "sdiv-least": "x s/ MIN => zext(x == MIN) if grows", "i8";
    "sdiv-exact-power": "x s/exact C => x s>>exact log2(C) if C s> 0", "i8, C = 2";
    "sdiv-exact-shifted-one": "x s/exact (1 <<nsw y) => x s>>exact y", "i8";
    "sdiv-exact-negative-power": "x s/exact C => -nsw (x s>>exact log2(-C)) if C s< 0, grows", "i8, C = -4";
    "sdiv-negation": "-nsw x s/ C => x s/exact? -nsw C if C != 1", "i8, C = -4";
    "sdiv-by-own-abs": "{abs nsw(x) s/ x,x s/ abs nsw(x)} => x s> -1 ? 1 : -1", "i8";
    "narrow-sdiv": "sext(x) {s/,s%} C => sext(x {s/,s%} trunc(C, x)) if sext(trunc(C, x)) == C, C != -1, alone",
        "i8, C = -4";
    "sdiv-of-non-negative": "x {s/,s%} y => x {u/exact?,u%} y if y s>= 0, x s>= 0", "i8, x = a & 15, y = 3";
    "sdiv-by-power": "x s/ y => x u/exact? y if pow2z(y), x s>= 0", "i8, x = a & 15, y = 1 << b";
    "urem-power-of-two": "x u% y => x & (y + -1) if pow2z(y), grows", "i8, y = 8";
    "urem-of-one": "1 u% x => zext(x != 1) if grows", "i8";
    "urem-by-bool-mask": "x u% sext(p) => x == -1 ? 0 : x if defined(x)", "i8";
    "srem-negative-divisor": "x s% C => x s% -nsw C if C s< 0", "i8, C = -4";
    "remainder-of-remainder": "(x {u%,s%} C) {u%,s%} D => x {u%,s%} D if (C {u%,s%} D) == 0, D != -1",
        "i8, C = -4, D = -4";
    "remainder-of-smaller-multiple": "(x * C) u% (x *nuw D) => x *nuw C if C u< D", "i8, C = 2, D = 4";
    "remainder-of-multiples": "(x *{nuw,nsw} C) {u%,s%} (x *{,nsw} D) => x *{nuw,nsw} (C {u%,s%} D) if C u>= D",
        "i8, C = 5, D = 2";
    "divide-into-select": "C [u/,s/,u%,s%] (p ? D : K) => p ? C [u/,s/,u%,s%] D : C [u/,s/,u%,s%] K",
        "i8, C = 2, D = 4, K = -8";
}

fn udiv_power_of_two(plan: &mut Plan) -> Option<Value> {
    let amount = logarithm(plan, plan.operand(1), 4)?;
    let shift = plan.binary_with(Op::LShr, plan.root.flags, plan.operand(0), amount);
    plan.within_budget(shift, 1)
}

/// Of a value that is not zero.
fn logarithm(plan: &mut Plan, value: Value, levels: u8) -> Option<Value> {
    let q = plan.q;
    let ty = plan.q.ty(value);
    if value.is_const() {
        return q.is_power_of_two(value, false).then(|| plan.call(Intrinsic::Cttz, ty, &[value, Value::TRUE]));
    }
    let data = q.body.def(value)?;
    let levels = levels.checked_sub(1)?;
    let mut operand = |index: usize| logarithm(plan, data.operand(index), levels);
    Some(match data.op {
        Op::ZExt => {
            let narrow = operand(0)?;
            plan.cast(Op::ZExt, narrow, ty)
        }
        Op::Shl | Op::LShr => {
            let base = operand(0)?;
            plan.binary_with(if data.op == Op::Shl { Op::Add } else { Op::Sub }, Flags::empty(), base, data.operand(1))
        }
        Op::Select => {
            let (a, b) = (operand(1)?, operand(2)?);
            plan.select(data.operand(0), a, b)
        }
        _ => return None,
    })
}
