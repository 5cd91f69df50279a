//! Sums, products, quotients and shifts that are already at hand.

use passlens_ir::{Flags, IntPredicate, Op, Value};

use crate::analysis::Compare;
use crate::analysis::known_bits::KnownBits;
use crate::rewrite::{Plan, rules};

rules! {
    "add-zero": "x {+,-} 0 => x", "i8";
    "add-undef": "{x + undef,x - undef,undef - x} => undef", "i8";
    "add-negation": "{x + -x,(x - y) + (y - x)} => 0", "i8";
    "add-complement": "x + ~x => -1", "i8";
    "add-undoes-sub": "(x - y) + y => x", "i8";
    "add-undoes-sign-flip": "(x ^ MIN) + MIN => x", "i8";
    "add-to-all-ones": "x +nuw -1 => -1", "i8";
    "add-bool-twice": "p + p => false", "i8";
    "sub-bools": "p {-,+} q => p ^ q", "i8, q = ~p";
    "add-regrouped": "(x + y) + z => x + (y + z)", "i8, y = 3, z = -3";
    "sub-self": "x - x => 0", "i8";
    "sub-undoes-add": "(x + y) - y => x", "i8";
    "sub-undoes-sub": "x - (x - y) => y", "i8";
    "sub-regrouped": "{(x + y) - z,x - (y + z),z - (x - y)} => {x + (y - z),(x - y) - z,(z - x) + y}",
        "i4, y = 3, z = 3";
    "sub-of-truncs": "trunc(x) - trunc(y) => trunc(x - y)", "i8, x = y + 3";
    "negate-unsigned": "-nuw x => 0", "i8";
    "negate-sign-bit": "-{nsw,} x => {0,x} if within(x, MIN)", "i8, x = a << 7";
    "sub-from-mask-undoes-xor": "C -nuw (x ^ C) => x if lowmask(C)", "i8, C = 3";

    "mul-zero": "x * {0,undef} => 0", "i8";
    "mul-one": "x * 1 => x", "i8";
    "mul-undoes-exact-div": "(x {u/,s/}exact y) * y => x", "i8";
    "mul-bools": "{p *nsw q,p * q} => {false,p & q}", "i8";

    "divide-by-zero": "x / y => poison if y is zero or undef in any lane",
        "x u/ 0", "udiv sdiv urem srem" => divide_by_zero;
    "divide-zero": "{0,undef} [u/,s/,u%,s%] x => 0", "i8";
    "divide-by-one": "x {u/,s/} y => x if within(y, 1)", "i8, y = 1";
    "divide-bool": "p {u/,s/,u%,s%} q => {p,p,false,false}", "i8";
    "divide-self": "x {u/,s/} x => 1", "i8";
    "divide-by-negation": "{x s/ -nsw x,-nsw x s/ x,(x -nsw y) s/ (y -nsw x)} => -1", "i8";
    "divide-undoes-mul": "{(x *nuw y) u/ y,(x *nsw y) s/ y} => x", "i8";
    "divide-exactly-undoes-mul": "(x *{nsw,nuw} C) {u/,s/}exact C => x if ctpop(C) u> 1", "i8, C = -4";
    "divide-whole-multiple": "((x {u/,s/} y) * y) {u/,s/} y => x {u/,s/} y", "i8";
    "divide-remainder": "(x {u%,s%} y) {u/,s/} y => 0", "i8";
    "divide-quotient-to-zero": "(x u/ C) u/ D => 0 if (-1 u/ C) u< D", "i8, C = -8, D = 3";
    "divide-inexact": "x {u/,s/}exact C => poison if cttz(ones(x)) u< cttz(C)", "i8, C = 4, x = a | 1";
    "remainder-by-one": "x {u%,s%} y => 0 if within(y, 1)", "i8, y = 1";
    "remainder-by-minus-one": "x s% {-1,sext(p)} => 0", "i8";
    "remainder-self": "{x u% x,x s% x,x s% -x,-x s% x,(x - y) s% (y - x)} => 0", "i8";
    "remainder-twice": "(x {u%,s%} y) {u%,s%} y => x {u%,s%} y", "i8";
    "remainder-of-multiple": "{(x *nuw y) u% y,(x *nsw y) s% y,(y <<nuw x) u% y,(y <<nsw x) s% y} => 0", "i8";
    "remainder-of-scaled": "(x *{nuw,nsw} C) {u%,s%} D => 0 if (C {u%,s%} D) == 0", "i8, C = -4, D = -4";
    "remainder-of-aligned": "x s% C => 0 if pow2(C), disjoint(x, C - 1)", "i8, x = a << 2, C = 4";
    "operands-known-equal": "x - y => 0 and x & y => x, and so on, after a test has shown that x == y",
        "(i8 %x, i8 %y); %c = icmp eq i8 %x, %y; call void @llvm.assume(i1 %c); %r = sub i8 %x, %y; ret i8 %r",
        "sub xor and or udiv sdiv urem srem" => operands_known_equal;
    "remainder-of-whole-multiple": "((x {u/,s/} y) * y) {u%,s%} y => 0", "i8";
    "divide-smaller": "x / y => 0, and x % y => x, if |x| < |y|",
        "(x & 7) u/ 8", "udiv sdiv urem srem" => divide_smaller;

    "shift-zero": "{0,undef} [<<,u>>,s>>] x => 0", "i8";
    "shift-by-zero": "x {<<,u>>,s>>} 0 => x", "i8";
    "shift-by-undef": "x {<<,u>>,s>>} undef => poison", "i8";
    "shift-by-sign-mask": "x {<<,u>>,s>>} sext(p) => x", "i8";
    "shift-right-by-self": "x {u>>,s>>} x => 0", "i8";
    "shift-back": "{(x u>>exact y) << y,(x s>>exact y) << y,(x <<nuw y) u>> y,(x <<nsw y) s>> y} => x", "i8";
    "shift-back-ones": "(-1 << x) s>> x => -1", "i8";
    "shift-out-low-field": "((x <<nuw C) | y) u>> C => x if within(y, ~(-1 << C))", "i8, C = 4, y = a & 15";
    "shift-only-by-zero": "x <<nuw y => x if x s< 0", "i8, x = -3";
    "shift-into-sign": "x <<nuw nsw (N - 1) => 0", "i8";
    "shift-by-known-bits": "a shift is poison, its operand or a constant, where the known bits say so", "(x & 7) u>> 3",
        "shl lshr ashr" => shift_by_known_bits;
}

fn divide_by_zero(plan: &mut Plan) -> Option<Value> {
    let ctx = plan.q.ctx;
    let divisor = plan.operand(1).as_const()?;
    let is_fatal = |lane| ctx.is_zero(lane) || ctx.is_undef_or_poison(lane);
    let has_lanes = ctx.is_vector(plan.root.ty);
    (is_fatal(divisor) || has_lanes && ctx.const_operands(divisor).iter().any(|&lane| is_fatal(lane)))
        .then(|| plan.poison())
}

fn divide_smaller(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let x = plan.operand(0);
    let y = plan.operand(1);
    let is_smaller = match plan.root.op {
        Op::UDiv | Op::URem => q.decide(Compare::new(IntPredicate::Ult, x, y)) == Some(true),
        _ => {
            let least = Some(q.tight_range(y, true).abs().umin()).filter(|least| !least.is_zero())?;
            q.tight_range(x, true).abs().umax().ult(&least)
        }
    };
    is_smaller.then(|| if matches!(plan.root.op, Op::UDiv | Op::SDiv) { plan.number(plan.root.ty, 0) } else { x })
}

fn shift_by_known_bits(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let root = plan.root;
    let x = plan.operand(0);
    let amount = q.known_bits(plan.operand(1));
    let bits = amount.bits();
    let lanes = plan.operand(1).as_const().map_or(&[][..], |constant| q.ctx.const_operands(constant));
    let is_too_far =
        |&lane| q.ctx.is_undef_or_poison(lane) || q.ctx.as_int(lane).is_some_and(|by| by.below(bits).is_none());
    if amount.umin().below(bits).is_none()
        || q.ctx.is_vector(root.ty) && !lanes.is_empty() && lanes.iter().all(is_too_far)
    {
        return Some(plan.poison());
    }
    if amount.trailing_zeros() >= bits.next_power_of_two().ilog2() || root.op == Op::AShr && q.sign_bits(x) == bits {
        return Some(x);
    }
    let known = q.known_bits(x);
    if root.flags.contains(Flags::EXACT) && known.one.bit(0) {
        return Some(x);
    }
    let result = KnownBits::binary(root.op, Flags::empty(), &known, &amount);
    let flips_sign = known.is_negative() && result.is_non_negative() || known.is_non_negative() && result.is_negative();
    if root.flags.contains(Flags::NSW) && flips_sign {
        return Some(plan.poison());
    }
    result.as_constant().map(|value| plan.int(root.ty, value.clone()))
}

fn operands_known_equal(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let x = plan.operand(0);
    let y = plan.operand(1);
    let is_equality = |user: passlens_ir::Inst| {
        let compare = q.as_compare(user.into()).and_then(|compare| compare.about(x)).filter(|compare| compare.rhs == y);
        compare.is_some_and(|compare| {
            compare.predicate.is_equality() && q.outcome_of(user.into()) == Some(compare.predicate == IntPredicate::Eq)
        })
    };
    (!y.is_const() && q.some_users(x).any(is_equality)).then(|| match plan.root.op {
        Op::And | Op::Or => y,
        op => plan.number(plan.root.ty, matches!(op, Op::UDiv | Op::SDiv).into()),
    })
}
