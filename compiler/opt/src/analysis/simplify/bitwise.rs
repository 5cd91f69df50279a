//! `and`, `or` and `xor` whose result is already at hand.

use passlens_ir::{Op, Value};

use super::select::{Refinement, substituted};
use crate::rewrite::{Plan, rules};

rules! {
    "bitwise-neutral": "x {&,|,^} {-1,0,0} => x", "i8";
    "bitwise-absorbing": "x {&,|} [{0,-1},undef] => {0,-1}", "i8";
    "xor-undef": "x ^ undef => undef", "i8";
    "bitwise-self": "x {&,|,^} x => {x,x,0}", "i8";
    "bitwise-complement": "x {&,|,^} ~x => {0,-1,-1}", "i8";
    "absorb": "(x {|,&} y) {&,|} x => x", "i8";
    "repeat-operand": "(x {&,|} y) {&,|} x => x {&,|} y", "i8";
    "bitwise-of-extensions": "[zext,sext](p) {&,|,^} [zext,sext](q) => [zext,sext](p {&,|,^} q)",
        "i8, p = x == 0, q = x u> 1";
    "xor-twice": "(x ^ y) ^ y => x", "i8";
    "bitwise-regrouped": "(x {&,|,^} y) {&,|,^} z => x {&,|,^} (y {&,|,^} z)", "i8, y = 3, z = 4";
    "bitwise-distributed": "(x {|,^,&} y) {&,&,|} z => (x {&,&,|} z) {|,^,&} (y {&,&,|} z)",
        "i8, x = a & 1, y = 2, z = 4";
    "complement-of-wider": "~(x {|,&} y) {&,|} x => {0,-1}", "i8";
    "resolve-both-cases": "(x {|,&} y) {&,|} (x {|,&} ~y) => x", "i8";
    "xor-both-cases": "(x & y) ^ (x & ~y) => x", "i8";
    "opposite-xors": "(x ^ y) {&,|} [(x ^ ~y),~(x ^ y)] => {0,-1}", "i8";
    "opposite-masks": "(x ^ C) {&,|} (x ^ ~C) => {0,-1}", "i8, C = -4";
    "opposite-sums": "(x + C) {&,|,^} (~C - x) => {0,-1,-1}", "i8, C = -4";
    "xor-within-or": "(x ^ y) {&,|} (x | y) => {x ^ y,x | y}", "i8";
    "and-within-or": "(x & y) {&,|} (x | y) => {x & y,x | y}", "i8";
    "and-not-within-xor": "(x & ~y) {&,|} (x ^ y) => {x & ~y,x ^ y}", "i8";
    "and-within-xnor": "(x & y) | {(~x ^ y),~(x ^ y)} => {~x ^ y,~(x ^ y)}", "i8";
    "xor-within-nand": "(x ^ y) | ~(x & y) => ~(x & y)", "i8";
    "xnor-or-either": "{~(x ^ y),(~x ^ y)} | (x | y) => -1", "i8";
    "xor-or-implication": "(x ^ y) | (~x | y) => -1", "i8";
    "xor-excludes-and": "(x ^ y) & (x & y) => 0", "i8";
    "differences-exclude": "((x | y) ^ x) & ((x | y) ^ y) => 0", "i8";
    "not-by-cases": "(~x & y) | ~(x | y) => ~x", "i8";
    "xor-of-cases": "{(~x & y) ^ (x | y),(~x | y) ^ (x & y)} => {x,~x}", "i8";
    "lowest-bit-of-power": "x & -x => x if pow2z(x)", "i8, x = 1 << a";
    "power-without-lower-bits": "(x + -1) & x => 0 if pow2z(x)", "i8, x = 1 << a";
    "greater-power-without-lower-bits": "(x + -1) & (x << y) => 0 if pow2z(x)", "i8, x = 1 << a";
    "smaller-power-without-bit": "(x + -1) & C => 0 if pow2(x), pow2(C), x u<= C", "i8, x = 1 << (a & 3), C = 16";
    "rotated-ones": "(-1 << x) | (-1 u>> (C - x)) => -1 if C u<= N", "i8, C = 5";
    "rotated-ones-mirrored": "(-1 u>> x) | (-1 << (C - x)) => -1 if C u<= N", "i8, C = 5";
    "shift-within-funnel": "{fshl(x, y, z) | (x << z),fshr(x, y, z) | (y u>> z)} => {fshl,fshr}(x, y, z)", "i8";
    "rejoin-sum": "((x + y) & C) | (x & ~C) => x + y if lowmask(~C), disjoint(y, ~C)", "i8, C = -16, y = 32";
    "flip-of-sub-from-mask": "(C -nuw x) ^ C => x if lowmask(C)", "i8, C = 3";
    "mask-selects-part": "(x {|,^} y) & C => x if disjoint(y, C), within(x, C)", "i8, x = a & 15, y = b << 4, C = 15";
    "mask-by-known-bits": "x & y => x if y has every bit that x can have, and x | y => y", "(x u>> 4) & 15",
        "and or" => mask_by_known_bits;
    "implied-condition": "p & q => p if p implies q, or false if p excludes q; and the same for or",
        "(x u< 4) & (x u< 8)", "and or" => implied_condition;
    "logic-under-equality": "(x == y) & f(x) => a simpler value if f(y) is true or false; and the same for or",
        "(x == y) & ((x - y) u< 4)", "and or" => logic_under_equality;
    "logic-absorbs-logical": "p {&,|} [(p {&&,||} q),(q {&&,||} p)] => [p {&&,||} q,q {&&,||} p]", "i8";
    "overflow-needs-factor": "(x != 0) & overflow([umulo,smulo](x, y)) => overflow([umulo,smulo](x, y))", "i8";
    "no-overflow-covers-zero": "(x == 0) | ~overflow([umulo,smulo](x, y)) => ~overflow([umulo,smulo](x, y))", "i8";
    "difference-above-minuend": "((x - y) {u>=,u<} x) {&,|} ((x - y) {!=,==} 0) => (x - y) {u>=,u<} x if y != 0",
        "i8, y = a | 1";
    "count-excludes-zero": "(ctpop(x) {==,!=} C) {&,|} (x {!=,==} 0) => ctpop(x) {==,!=} C if C != 0", "i8, C = -4";
    "zero-excludes-count": "(ctpop(x) {!=,==} C) {&,|} (x {==,!=} 0) => x {==,!=} 0 if C != 0", "i8, C = -4";
    "masked-non-zero": "(([x,ptrtoint(x)] & y) {!=,==} 0) {&,|} (x {!=,==} 0) => ([x,ptrtoint(x)] & y) {!=,==} 0", "i8";
}

fn mask_by_known_bits(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let a = plan.operand(0);
    let b = plan.operand(1);
    if !a.is_const() && !b.is_const() {
        return None;
    }
    let (known_a, known_b) = (q.known_bits(a), q.known_bits(b));
    let is_and = plan.root.op == Op::And;
    if known_a.umax().is_subset_of(&known_b.one) {
        return Some(if is_and { a } else { b }).filter(|&kept| q.is_never_undef(kept) || !kept.is_const());
    }
    if known_b.umax().is_subset_of(&known_a.one) {
        return Some(if is_and { b } else { a }).filter(|&kept| q.is_never_undef(kept) || !kept.is_const());
    }
    (is_and && known_a.zero.or(&known_b.zero).is_all_ones()).then(|| plan.number(plan.root.ty, 0))
}

fn implied_condition(plan: &mut Plan) -> Option<Value> {
    let (q, (op, a, b)) = (plan.q, plan.q.logic_of(plan.root)?);
    let passes = op == Op::And;
    [(a, b), (b, a)].into_iter().find_map(|(first, second)| {
        Some(if q.implies(first, passes, second)? == passes { first } else { plan.truth(!passes) })
    })
}

fn logic_under_equality(plan: &mut Plan) -> Option<Value> {
    let (q, (op, a, b)) = (plan.q, plan.q.logic_of(plan.root)?);
    let (neutral, absorbing) = (plan.truth(op == Op::And), plan.truth(op == Op::Or));
    [(a, b), (b, a)].into_iter().find_map(|(test, other)| {
        let compare = q.as_compare(test).filter(|compare| compare.predicate.is_equality())?;
        let is_guarded = compare.predicate.holds_when_equal() == (op == Op::And);
        let value = [compare, compare.swapped()].into_iter().find_map(|sides| {
            substituted(q, other, (sides.lhs, sides.rhs), Refinement::Allowed).filter(|value| value.is_const())
        })?;
        match is_guarded {
            true if value == neutral => Some(test),
            true => (value == absorbing).then_some(absorbing),
            false => (value == absorbing).then_some(other),
        }
    })
}
