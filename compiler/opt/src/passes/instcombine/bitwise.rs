//! `and`, `or` and `xor` of any width. What is only about conditions is in `logic`.

use passlens_ir::{Flags, Op, Value};

use crate::rewrite::{Plan, rules};

rules! {
    "not-into-operand": "~f(x) => g(x) if the complement can be computed for nothing",
        "~(x u< y)", "xor" => not_into_operand;
    "de-morgan": "~x {&,|} ~y => ~(x {|,&} y) if shrinks", "i8";
    "de-morgan-regrouped": "(z {&,|} ~x) {&,|} ~y => z {&,|} ~(x {|,&} y) if shrinks", "i8";
    "de-morgan-inwards": "~(~x {&,|} y) => x {|,&} ~y if shrinks", "i8";
    "not-of-extreme": "~{smax,smin,umax,umin}(~x, y) => {smin,smax,umin,umax}(x, ~y) if shrinks", "i8";
    "not-of-difference": "~(x - y) => ~x + y if alone", "i8";
    "not-of-shifted-constant": "~(C {s>>,u>>} x) => ~C {u>>,s>>} x if C {s<,s>=} 0", "i8, C = -4";
    "not-outwards": "~x ^ y => ~(x ^ y) if alone, !const(y)", "i8";
    "xor-complements": "~x ^ ~y => x ^ y", "i8";
    "xor-constant-outwards": "(x ^ C) ^ y => (x ^ y) ^ C if alone, !const(y)", "i8, C = -4";
    "or-constant-outwards": "(x | C) | y => (x | y) | C if alone, !const(y)", "i8, C = -4";
    "mask-of-xor": "(x ^ C) & D => (x & D) ^ (C & D) if alone", "i8, C = 5, D = 2";
    "mask-of-or": "(x | C) & D => (x & (D & ~C)) | (C & D) if alone, (C & D) != 0, (C & D) != D", "i8, C = 4, D = 15";
    "or-of-xor": "(x ^ C) | D => (x | D) ^ (C & ~D) if alone", "i8, C = 5, D = 2";
    "xor-of-or": "(x | C) ^ D => (x & ~C) ^ (C ^ D) if alone", "i8, C = 5, D = 2";
    "xor-of-disjoint": "(x |disjoint C) ^ D => x ^ (C ^ D)", "i8, C = 5, D = 2";
    "flip-sign-of-sum": "{(x + C),(C - x)} ^ MIN => {x + (C ^ MIN),(C ^ MIN) - x}", "i8, C = -4";
    "flip-shifted": "(x {<<,u>>} C) ^ D => ~x {<<,u>>} C if D == (-1 {<<,u>>} C), alone, shrinks", "i8, C = 0, D = -1";
    "xor-through-shift": "((x ^ C) u>> D) ^ K => (x u>> D) ^ ((C u>> D) ^ K)", "i8, C = 2, D = 4, K = -8";
    "absorb-complement": "(~x {|,&} y) {&,|} x => x {&,|} y", "i8";
    "absorb-in-complement": "(x {|,&} y) {&,|} ~x => y {&,|} ~x", "i8";
    "absorb-negated": "~(x {&,|} y) {&,|} x => x {&,|} ~y", "i8";
    "or-with-own-xor": "(x ^ y) | x => x | y", "i8";
    "and-with-own-xor": "(x ^ y) & x => x & ~y if alone || const(y)", "i8";
    "and-with-own-xnor": "~(x ^ y) {&,|} x => x {&,|} {y,~y}", "i8";
    "xor-with-complement": "(x ^ y) {&,|} ~x => {y & ~x,~(x & y)}", "i8";
    "xor-own-part": "(x {|,&} y) ^ y => {x & ~y,~x & y} if alone, {true,!const(y)}", "i8";
    "xor-from-cases": "{(x | y) & ~(x & y),(x | y) & (~x | ~y),(x & ~y) | (~x & y),(x & ~y) ^ (~x & y),(x | ~y) ^ (~x \
         | y),(x & y) ^ (x | y)} => x ^ y", "i8";
    "xnor-from-cases": "{(x | ~y) & (~x | y),(x & y) | ~(x | y),(x & y) | (~x & ~y),(x | y) ^ ~(x & y),(x & y) ^ ~(x \
         | y)} => ~(x ^ y)", "i8";
    "or-from-parts": "(x & y) {|,^} (x ^ y) => x | y", "i8";
    "and-from-parts": "{(x | y) ^ (x ^ y),(x | y) & ~(x ^ y),(x | y) & (~x ^ y)} => x & y", "i8";
    "nand-from-parts": "{(x ^ y) | ~(x | y),(x & ~y) ^ ~x,(x ^ y) | (~x & ~y)} => ~(x & y)", "i8";
    "or-from-xor": "(~x & y) ^ x => x | y", "i8";
    "and-from-xor": "(~x | y) ^ x => ~(x & y)", "i8";
    "xor-with-shared-or": "(x | y) ^ (x | z) => (y ^ z) & ~x if alone", "i8";
    "xor-chain-with-or": "(x ^ y) ^ (x | z) => (~x & z) ^ y if alone", "i8";
    "xor-cancels": "(x ^ y) ^ (x ^ z) => y ^ z", "i8";
    "xor-chain-and": "(x ^ y) & ((y ^ z) ^ x) => (x ^ y) & ~z", "i8";
    "xor-chain-or": "(x ^ y) | ((y ^ z) ^ x) => (x ^ y) | z", "i8";
    "operand-known-in-and": "((x {|,&,^} y) [|,&,^] z) & x => ((-1 {|,&,^} y) [|,&,^] z) & x if shrinks", "i8";
    "operand-known-in-or": "((x {|,&,^} y) [|,&,^] z) | x => ((0 {|,&,^} y) [|,&,^] z) | x if shrinks", "i8";
    "complement-known-in-and": "((x {|,&,^} y) [|,&,^] z) & ~x => ((0 {|,&,^} y) [|,&,^] z) & ~x if shrinks", "i8";
    "factor-bitwise":
        "(x {&,&,|} y) {|,^,&} (x {&,&,|} z) => x {&,&,|} (y {|,^,&} z) if shrinks || (const(y) && const(z))", "i8";
    "factor-bitwise-regrouped": "((x & C) | y) | (x & D) => (x & (C | D)) | y", "i8, C = 5, D = 2";
    "mask-of-merged": "((x & C) {|,^} y) & D => (x {|,^} y) & D if within(D, C)", "i8, C = 15, D = 6";
    "or-absorbs-masked": "((x & y) | z) | x => x | z", "i8";
    "and-absorbs-merged": "((x | y) & z) & x => x & z", "i8";
    "xor-of-masked-own-or": "(x | C) ^ (x & D) => (x & ~(C ^ D)) ^ C if shrinks", "i8, C = 5, D = 3";
    "not-of-sum-with-not": "~(~x + y) => x - y", "i8";
    "bits-above-lowest": "(x | -x) ^ (x & -x) => x ^ -x if defined(x)", "i8";
    "sign-flips-cancel": "(x {u>>,s>>} (N - 1)) ^ (y {u>>,s>>} (N - 1)) => (x ^ y) {u>>,s>>} (N - 1) if shrinks", "i8";
    "factor-bitwise-shifts": "(x [<<,u>>,s>>] z) {&,|,^} (y [<<,u>>,s>>] z) => (x {&,|,^} y) [<<,u>>,s>>] z if shrinks",
        "i8";
    "factor-shifts-regrouped": "((x [<<,u>>,s>>] z) {&,|,^} w) {&,|,^} (y [<<,u>>,s>>] z) \
         => ((x {&,|,^} y) [<<,u>>,s>>] z) {&,|,^} w if shrinks", "i8";
    "factor-shifts-past-mask": "((x [<<,u>>] C) {^,|,&} D) {&,&,|} (y [<<,u>>] C) \
         => ((x {^,|,&} (D [u>>,<<] C)) {&,&,|} y) [<<,u>>] C if ((D [u>>,<<] C) [<<,u>>] C) == D, shrinks",
        "i8, C = 2, D = 4";
    "factor-shifts-past-not": "(x s>> z) {&,|,^} ~(y s>> z) => (x {&,|,^} ~y) s>> z if shrinks", "i8";
    "xor-cancels-deeply": "(((x ^ y) ^ z) ^ w) ^ x => (y ^ z) ^ w", "i8";
    "factor-reversals":
        "[bswap,bitreverse](x) {&,|,^} [bswap,bitreverse](y) => [bswap,bitreverse](x {&,|,^} y) if shrinks", "i16";
    "constant-into-reversal":
        "[bswap,bitreverse](x) {&,|,^} C => [bswap,bitreverse](x {&,|,^} [bswap,bitreverse](C)) if alone", "i16, C = 3";
    "factor-funnels":
        "[fshl,fshr](x, y, z) {&,|,^} [fshl,fshr](a, b, z) => [fshl,fshr](x {&,|,^} a, y {&,|,^} b, z) if alone", "i8";
    "narrow-bitwise": "[zext,sext](x) {&,|,^} [zext,sext](y) => [zext,sext](x {&,|,^} y)", "i8";
    "narrow-bitwise-constant":
        "[zext,sext](x) {&,|,^} C => [zext,sext](x {&,|,^} trunc(C, x)) if [zext,sext](trunc(C, x)) == C, alone",
        "i8, C = 5";
    "narrow-masked-operation": "(zext(x) {+,*,-} C) & D => zext((x {+,*,-} trunc(C, x)) & D) if alone",
        "i8, C = 5, D = 2";
    "narrow-masked-by-own": "(zext(x) {+,*,-} C) & zext(x) => zext((x {+,*,-} trunc(C, x)) & x)", "i8, C = -4";
    "narrow-shifted-by-own": "(zext(x) {<<,u>>} C) & zext(x) => zext((x {<<,u>>} C) & x) if C u< bits(x)", "i8, C = 2";
    "mask-by-bool": "sext(p) {&,|} x => p ? {x,-1} : {0,x}", "i8";
    "mask-by-inverted-bool": "~sext(p) & x => p ? 0 : x", "i8";
    "mask-by-bool-bit": "zext(p) & x => p ? x & 1 : 0 if alone, shrinks", "i8, x = a & 1";
    "mask-by-sign": "(x s>> (N - 1)) & y => x s< 0 ? y : 0 if alone, !const(y)", "i8";
    "mask-by-inverted-sign": "~(x s>> (N - 1)) & y => x s< 0 ? 0 : y if alone", "i8";
    "sign-bit-with-bool": "(x u>> (N - 1)) {&,|,^} zext(p) => zext((x s< 0) {&,|,^} p) if alone", "i8";
    "xor-sign-mask": "(x s>> (N - 1)) ^ C => x s> -1 ? C : ~C if alone, C != -1", "i8, C = -4";
    "not-of-sign-mask": "~(x s>> (N - 1)) => sext(x s> -1) if alone", "i8";
    "low-bit-of-negation": "-x & 1 => x & 1", "i8";
    "low-bit-of-shifted-one": "({1 << x,1 u>> x}) & 1 => zext(x == 0) if alone", "i8";
    "bit-of-shifted-power": "(C << x) & D => x == (log2(D) -nuw log2(C)) ? D : 0 if alone", "i8, C = 2, D = 4";
    "bit-of-lowered-power": "(C u>> x) & D => x == (log2(C) -nuw log2(D)) ? D : 0 if alone", "i16, C = 2, D = 2";
    "flip-by-adding": "(x + C) & D => (x & D) ^ D if pow2(D), (C & (D | (D - 1))) == D, alone", "i16, C = 2, D = 2";
    "mask-through-trunc": "trunc(x & C) & D => trunc(x) & (trunc(C) & D)", "i8, C = 5, D = 2";
    "negated-low-bit-mask": "-(x & 1) & y => (x & 1) == 0 ? 0 : y if alone", "i8";
    "masked-merge": "((x ^ y) & C) ^ y => (x & C) | (y & ~C) if alone", "i8, C = -4";
    "masked-merge-inverted": "((x ^ y) & ~z) ^ y => ((x ^ y) & z) ^ x if defined(x)", "i8";
    "merge-by-bool": "(p ? x : 0) {|,^,+} (p ? 0 : y) => p ? x : y", "i8";
    "merge-by-bool-mask": "(p ? x : 0) | (~p ? y : 0) => p ? x : y", "i8";
    "merge-same-value": "((x | y) & C) | (x & D) => (x | y) & (C | D) if disjoint(y, D), disjoint(C, D)",
        "i8, y = a & 3, C = 3, D = 12";
    "merge-complementary": "((x {|,^} y) & C) | (y & ~C) => (x & C) {|,^} y", "i8, C = -4";
    "xor-of-extremes": "{smax,umax}(x, y) [^,&,|] {smin,umin}(x, y) => x [^,&,|] y", "i8";
    "rotate-by-constant": "(x << C) {|,^,+} (y u>> D) => fshl(x, y, C) if (C + D) == N, C u< N, D u< N",
        "i8, C = 6, D = 2";
    "rotate-by-difference": "(x {<<,u>>} y) | (x {u>>,<<} (N - y)) => {fshl,fshr}(x, x, y)", "i8";
    "funnel-by-difference": "(x {<<,u>>} y) | (z {u>>,<<} (N - y)) => {fshl(x, z, y),fshr(z, x, y)}", "i8";
    "funnel-by-narrow-difference": "(x {<<,u>>} zext(y)) | (z {u>>,<<} zext(C - y)) \
         => {fshl(x, z, zext(y)),fshr(z, x, zext(y))} if zext(C, x) == N", "i16, y: i8, C = 16";
    "rotate-by-masked":
        "(x {<<,u>>} [(y & (N - 1)),y]) | (x {u>>,<<} (-y & (N - 1))) => {fshl,fshr}(x, x, y) if pow2(N)", "i8";
    "rotate-by-masked-narrow": "(x {<<,u>>} zext(y & C)) | (x {u>>,<<} zext(-y & C)) \
         => {fshl,fshr}(x, x, zext(y)) if (zext(C, x) + 1) == N, pow2(C + 1)", "i8, C = 7";
    "xor-disjoint": "x ^ y => x |disjoint y if !const(y), disjoint(x, y)", "i8, x = a << 4, y = b & 15";
    "infer-disjoint": "an or is disjoint if no bit can be set in both operands",
        "(x << 4) | (y & 15)", "or" => infer_disjoint;
}

fn not_into_operand(plan: &mut Plan) -> Option<Value> {
    let operand = plan.q.is_all_ones(plan.operand(1)).then(|| plan.operand(0))?;
    let inverse = plan.free_not(operand)?;
    plan.within_budget(inverse, -1)
}

fn infer_disjoint(plan: &mut Plan) -> Option<Value> {
    let is_new =
        plan.root.op == Op::Or && !plan.root.flags.contains(Flags::DISJOINT) && !plan.q.is_bool(plan.operand(0));
    (is_new && plan.q.are_disjoint(plan.operand(0), plan.operand(1))).then(|| plan.add_flags(Flags::DISJOINT))?
}
