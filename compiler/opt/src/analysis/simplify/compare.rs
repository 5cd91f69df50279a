//! Integer comparisons whose outcome is known.

use passlens_ir::{IntPredicate, Value};

use crate::analysis::Compare;
use crate::rewrite::{Plan, rules};

rules! {
    "compare-self": "x P x => 0 P 0", "i8, P = s<";
    "compare-undef": "x {E,P} undef => {undef,0 P 0}", "i8, E = !=";
    "compare-bool-to-itself": "p {!=,u>,s<,==,u>=,s<=} {false,false,false,true,true,true} => p", "i8";
    "compare-bool-not-twice": "~p {==,u<=,s>=} false => p", "i8";
    "compare-extensions": "{zext,sext}(x) P {zext,sext}(y) => x {uP,P} y", "i4, P = u>, x = a & 1, y = b | MIN";
    "compare-extension-with-constant": "{zext,sext}(x) P C => x {uP,P} trunc(C, x) if {zext,sext}(trunc(C, x)) == C",
        "i4, C = 3, P = u<=";
    "compare-zext-with-sext": "zext(x) {u<=,u>,s>=,s<} sext(x) => {true,false,true,false}", "i8";
    "compare-sum-with-term": "(x +{,nuw,nsw} y) {E,P,P} x => y {E,P,P} 0 if {true,unsigned(P),signed(P)}", "i8, y = 3";
    "compare-sums": "(x +{,nuw,nsw} y) {E,P,P} (x +{,nuw,nsw} z) => y {E,P,P} z if {true,unsigned(P),signed(P)}",
        "i8, y = 3, z = 4";
    "compare-offsets": "(x + C) {s<,s>=} (x +nsw D) => {true,false} if (C s< D) & (C s>= 0)", "i8, C = 2, D = 4";
    "compare-offsets-below": "(x +nsw C) {s<,s>=} (x + D) => {true,false} if (C s< D) & (D s<= 0)",
        "i8, C = -8, D = -4";
    "compare-mirror-of-odd": "(C - x) E x => 1 E 0 if (C & 1) != 0", "i8, C = 5, E = !=";
    "compare-scaled-down": "((x * C) u/ D) {u<=,u>} x => {true,false} if C u<= D", "i8, C = 2, D = 4";
    "compare-shifted-down": "((x * C) u>> D) {u<=,u>} x => {true,false} if C u<= (1 << D)", "i8, C = 2, D = 4";
    "compare-halved": "(x {u>>,u/} C) P x => 0 P 1 if unsigned(P), C u> {0,1}, x != 0", "i8, C = 2, x = a | 1";
    "compare-shifted-power": "(C << x) E D => 1 E 0 if pow2(C), ctpop(D) u> 1", "i16, C = 2, D = -2, E = ==";
    "compare-inexact-product": "(x *{nuw,nsw} C) E D => 1 E 0 if (D {u%,s%} C) != 0", "i8, C = 4, D = 3, E = ==";
    "compare-extreme-with-operand":
        "{smax,smin,umax,umin}(x, y) [{s>,s<,u>,u<},{s<=,s>=,u<=,u>=}] x => y [{s>,s<,u>,u<},{s<=,s>=,u<=,u>=}] x",
        "i8, y = -128";
    "compare-bools": "p <= q => true if p implies q", "(x u< 3) u<= (x u< 5)", "icmp" => compare_bools;
    "compare-known": "a comparison is true or false where ranges, known bits or dominating conditions decide it",
        "(x & 7) u< 8", "icmp" => |plan| plan.q.decide(Compare::of(plan.root)?).map(|outcome| plan.truth(outcome));
}

fn compare_bools(plan: &mut Plan) -> Option<Value> {
    let compare = Compare::of(plan.root).filter(|compare| plan.q.is_bool(compare.lhs))?;
    let (premise, conclusion) = match compare.predicate {
        IntPredicate::Ule | IntPredicate::Sge => (compare.lhs, compare.rhs),
        IntPredicate::Uge | IntPredicate::Sle => (compare.rhs, compare.lhs),
        _ => return None,
    };
    plan.q.implies(premise, true, conclusion)?.then(|| plan.truth(true))
}
