//! `and`, `or` and `xor` of any width. What is only about conditions is in `logic`.

use passlens_ir::{Flags, Op, Value};

use crate::rewrite::{Plan, rules};

rules! {
    "not-into-operand": "~f(x) => g(x) if the complement can be computed for nothing", "~(x u< y)", "xor" => not_into_operand;
    "de-morgan": "~x {&,|} ~y => ~(x {|,&} y) if shrinks", "?";
    "de-morgan-regrouped": "(z {&,|} ~x) {&,|} ~y => z {&,|} ~(x {|,&} y) if shrinks", "?";
    "de-morgan-inwards": "~(~x {&,|} y) => x {|,&} ~y if shrinks", "?";
    "not-of-extreme": "~{smax,smin,umax,umin}(~x, y) => {smin,smax,umin,umax}(x, ~y) if shrinks", "?";
    "not-of-difference": "~(x - y) => ~x + y if alone", "?";
    "not-of-shifted-constant": "~(C {s>>,u>>} x) => ~C {u>>,s>>} x if C {s<,s>=} 0", "?";
    "not-outwards": "~x ^ y => ~(x ^ y) if alone, !const(y)", "?";
    "xor-complements": "~x ^ ~y => x ^ y", "?";
    "xor-constant-outwards": "(x ^ C) ^ y => (x ^ y) ^ C if alone, !const(y)", "?";
    "or-constant-outwards": "(x | C) | y => (x | y) | C if alone, !const(y)", "?";
    "mask-of-xor": "(x ^ C) & D => (x & D) ^ (C & D) if alone", "?";
    "mask-of-or": "(x | C) & D => (x & (D & ~C)) | (C & D) if alone, (C & D) != 0, (C & D) != D", "?";
    "or-of-xor": "(x ^ C) | D => (x | D) ^ (C & ~D) if alone", "?";
    "xor-of-or": "(x | C) ^ D => (x & ~C) ^ (C ^ D) if alone", "?";
    "xor-of-disjoint": "(x |disjoint C) ^ D => x ^ (C ^ D)", "?";
    "flip-sign-of-sum": "{(x + C),(C - x)} ^ MIN => {x + (C ^ MIN),(C ^ MIN) - x}", "?";
    "flip-shifted": "(x {<<,u>>} C) ^ D => ~x {<<,u>>} C if D == (-1 {<<,u>>} C), alone, shrinks", "?";
    "xor-through-shift": "((x ^ C) u>> D) ^ K => (x u>> D) ^ ((C u>> D) ^ K)", "?";
    "absorb-complement": "(~x {|,&} y) {&,|} x => x {&,|} y", "?";
    "absorb-in-complement": "(x {|,&} y) {&,|} ~x => y {&,|} ~x", "?";
    "absorb-negated": "~(x {&,|} y) {&,|} x => x {&,|} ~y", "?";
    "or-with-own-xor": "(x ^ y) | x => x | y", "?";
    "and-with-own-xor": "(x ^ y) & x => x & ~y if alone || const(y)", "?";
    "and-with-own-xnor": "~(x ^ y) {&,|} x => x {&,|} {y,~y}", "?";
    "xor-with-complement": "(x ^ y) {&,|} ~x => {y & ~x,~(x & y)}", "?";
    "xor-own-part": "(x {|,&} y) ^ y => {x & ~y,~x & y} if alone, {true,!const(y)}", "?";
    "xor-from-cases": "{(x | y) & ~(x & y),(x | y) & (~x | ~y),(x & ~y) | (~x & y),(x & ~y) ^ (~x & y),(x | ~y) ^ (~x | y),(x & y) ^ (x | y)} => x ^ y", "?";
    "xnor-from-cases": "{(x | ~y) & (~x | y),(x & y) | ~(x | y),(x & y) | (~x & ~y),(x | y) ^ ~(x & y),(x & y) ^ ~(x | y)} => ~(x ^ y)", "?";
    "or-from-parts": "(x & y) {|,^} (x ^ y) => x | y", "?";
    "and-from-parts": "{(x | y) ^ (x ^ y),(x | y) & ~(x ^ y),(x | y) & (~x ^ y)} => x & y", "?";
    "nand-from-parts": "{(x ^ y) | ~(x | y),(x & ~y) ^ ~x,(x ^ y) | (~x & ~y)} => ~(x & y)", "?";
    "or-from-xor": "(~x & y) ^ x => x | y", "?";
    "and-from-xor": "(~x | y) ^ x => ~(x & y)", "?";
    "xor-with-shared-or": "(x | y) ^ (x | z) => (y ^ z) & ~x if alone", "?";
    "xor-chain-with-or": "(x ^ y) ^ (x | z) => (~x & z) ^ y if alone", "?";
    "xor-cancels": "(x ^ y) ^ (x ^ z) => y ^ z", "?";
    "xor-chain-and": "(x ^ y) & ((y ^ z) ^ x) => (x ^ y) & ~z", "?";
    "xor-chain-or": "(x ^ y) | ((y ^ z) ^ x) => (x ^ y) | z", "?";
    "operand-known-in-and": "((x {|,&,^} y) [|,&,^] z) & x => ((-1 {|,&,^} y) [|,&,^] z) & x if shrinks", "?";
    "operand-known-in-or": "((x {|,&,^} y) [|,&,^] z) | x => ((0 {|,&,^} y) [|,&,^] z) | x if shrinks", "?";
    "complement-known-in-and": "((x {|,&,^} y) [|,&,^] z) & ~x => ((0 {|,&,^} y) [|,&,^] z) & ~x if shrinks", "?";
    "factor-bitwise": "(x {&,&,|} y) {|,^,&} (x {&,&,|} z) => x {&,&,|} (y {|,^,&} z) if shrinks || (const(y) && const(z))", "?";
    "factor-bitwise-regrouped": "((x & C) | y) | (x & D) => (x & (C | D)) | y", "?";
    "factor-bitwise-shifts": "(x [<<,u>>,s>>] z) {&,|,^} (y [<<,u>>,s>>] z) => (x {&,|,^} y) [<<,u>>,s>>] z if shrinks", "?";
    "factor-shifts-regrouped": "((x [<<,u>>,s>>] z) {&,|,^} w) {&,|,^} (y [<<,u>>,s>>] z) => ((x {&,|,^} y) [<<,u>>,s>>] z) {&,|,^} w if shrinks", "?";
    "factor-reversals": "[bswap,bitreverse](x) {&,|,^} [bswap,bitreverse](y) => [bswap,bitreverse](x {&,|,^} y) if shrinks", "i16";
    "constant-into-reversal": "[bswap,bitreverse](x) {&,|,^} C => [bswap,bitreverse](x {&,|,^} [bswap,bitreverse](C)) if alone", "i16, C = 3";
    "factor-funnels": "[fshl,fshr](x, y, z) {&,|,^} [fshl,fshr](a, b, z) => [fshl,fshr](x {&,|,^} a, y {&,|,^} b, z) if alone", "?";
    "narrow-bitwise": "[zext,sext](x) {&,|,^} [zext,sext](y) => [zext,sext](x {&,|,^} y)", "?";
    "narrow-bitwise-constant": "[zext,sext](x) {&,|,^} C => [zext,sext](x {&,|,^} trunc(C, x)) if [zext,sext](trunc(C, x)) == C, alone", "?";
    "narrow-masked-operation": "(zext(x) {+,*,-} C) & D => zext((x {+,*,-} trunc(C, x)) & D) if alone", "?";
    "narrow-masked-by-own": "(zext(x) {+,*,-} C) & zext(x) => zext((x {+,*,-} trunc(C, x)) & x)", "?";
    "narrow-shifted-by-own": "(zext(x) {<<,u>>} C) & zext(x) => zext((x {<<,u>>} C) & x) if C u< bits(x)", "?";
    "mask-by-bool": "sext(p) {&,|} x => p ? {x,-1} : {0,x}", "?";
    "mask-by-inverted-bool": "~sext(p) & x => p ? 0 : x", "?";
    "mask-by-bool-bit": "zext(p) & x => p ? x & 1 : 0 if alone, shrinks", "?";
    "mask-by-sign": "(x s>> (N - 1)) & y => x s< 0 ? y : 0 if alone, !const(y)", "?";
    "mask-by-inverted-sign": "~(x s>> (N - 1)) & y => x s< 0 ? 0 : y if alone", "?";
    "sign-bit-with-bool": "(x u>> (N - 1)) {&,|,^} zext(p) => zext((x s< 0) {&,|,^} p) if alone", "?";
    "xor-sign-mask": "(x s>> (N - 1)) ^ C => x s> -1 ? C : ~C if alone, C != -1", "?";
    "not-of-sign-mask": "~(x s>> (N - 1)) => sext(x s> -1) if alone", "?";
    "low-bit-of-negation": "-x & 1 => x & 1", "?";
    "low-bit-of-shifted-one": "({1 << x,1 u>> x}) & 1 => zext(x == 0) if alone", "?";
    "bit-of-shifted-power": "(C << x) & D => x == (log2(D) -nuw log2(C)) ? D : 0 if alone", "?";
    "bit-of-lowered-power": "(C u>> x) & D => x == (log2(C) -nuw log2(D)) ? D : 0 if alone", "?";
    "flip-by-adding": "(x + C) & D => (x & D) ^ D if pow2(D), (C & (D | (D - 1))) == D, alone", "?";
    "mask-through-trunc": "trunc(x & C) & D => trunc(x) & (trunc(C) & D)", "?";
    "negated-low-bit-mask": "-(x & 1) & y => (x & 1) == 0 ? 0 : y if alone", "?";
    "masked-merge": "((x ^ y) & C) ^ y => (x & C) | (y & ~C) if alone", "?";
    "masked-merge-inverted": "((x ^ y) & ~z) ^ y => ((x ^ y) & z) ^ x if defined(x)", "?";
    "merge-by-bool": "(p ? x : 0) {|,^,+} (p ? 0 : y) => p ? x : y", "?";
    "merge-by-bool-mask": "(p ? x : 0) | (~p ? y : 0) => p ? x : y", "?";
    "merge-same-value": "((x | y) & C) | (x & D) => (x | y) & (C | D) if disjoint(y, D), disjoint(C, D)", "i8, y = a & 3, C = 3, D = 12";
    "merge-complementary": "((x {|,^} y) & C) | (y & ~C) => (x & C) {|,^} y", "?";
    "xor-of-extremes": "{smax,umax}(x, y) [^,&,|] {smin,umin}(x, y) => x [^,&,|] y", "?";
    "rotate-by-constant": "(x << C) {|,^,+} (y u>> D) => fshl(x, y, C) if (C + D) == N, C u< N, D u< N", "?";
    "rotate-by-difference": "(x {<<,u>>} y) | (x {u>>,<<} (N - y)) => {fshl,fshr}(x, x, y)", "?";
    "funnel-by-difference": "(x {<<,u>>} y) | (z {u>>,<<} (N - y)) => {fshl(x, z, y),fshr(z, x, y)}", "?";
    "rotate-by-masked": "(x {<<,u>>} [(y & (N - 1)),y]) | (x {u>>,<<} (-y & (N - 1))) => {fshl,fshr}(x, x, y) if pow2(N)", "?";
    "rotate-by-masked-narrow": "(x {<<,u>>} zext(y & C)) | (x {u>>,<<} zext(-y & C)) => {fshl,fshr}(x, x, zext(y)) if (zext(C, x) + 1) == N, pow2(C + 1)", "?";
    "xor-disjoint": "x ^ y => x |disjoint y if !const(y), disjoint(x, y)", "i8, x = a << 4, y = b & 15";
    "infer-disjoint": "an or is disjoint if no bit can be set in both operands", "(x << 4) | (y & 15)", "or" => infer_disjoint;
}

fn not_into_operand(plan: &mut Plan) -> Option<Value> {
    let operand = plan.q.is_all_ones(plan.operand(1)).then(|| plan.operand(0))?;
    let inverse = plan.free_not(operand)?;
    plan.within_budget(inverse, -1)
}

fn infer_disjoint(plan: &mut Plan) -> Option<Value> {
    let is_new = plan.root.op == Op::Or && !plan.root.flags.contains(Flags::DISJOINT) && !plan.q.is_bool(plan.operand(0));
    (is_new && plan.q.are_disjoint(plan.operand(0), plan.operand(1))).then(|| plan.add_flags(Flags::DISJOINT))?
}
