//! Shifts.

use passlens_ir::{Flags, Value};

use crate::rewrite::{Plan, rules};

rules! {
    "shift-twice":
        "(x {<<,u>>,s>>} C) {<<,u>>,s>>} D => x {<<nuw? nsw?,u>>exact?,s>>exact?} (C + D) if (C +nuw D) u< N",
        "i8, C = 5, D = 2";
    "shift-twice-out": "(x {<<,u>>,s>>} C) {<<,u>>,s>>} D => {0,0,x s>> (N - 1)} if (C +nuw D) u>= N",
        "i8, C = -8, D = 3";
    "shift-by-complementary-amounts":
        "(x {<<,u>>,s>>} [(C - y),y]) {<<,u>>,s>>} [y,(C - y)] => x {<<,u>>,s>>} C if C u< N", "i8, C = 5";
    "shift-by-cancelling-amounts": "(x {<<,u>>,s>>} [(C - y),(y + D)]) {<<,u>>,s>>} [(y + D),(C - y)] \
         => x {<<,u>>,s>>} (C + D) if (C + D) u< N, N u> 3", "i8, C = 5, D = 2";
    "shift-constant-first": "(C {<<,u>>,s>>} x) {<<,u>>,s>>} D => (C {<<,u>>,s>>} D) {<<,u>>,s>>} x",
        "i8, C = 5, D = 2";
    "shift-constant-by-sum": "C {<<,u>>,s>>} (x +nuw D) => (C {<<,u>>,s>>} D) {<<,u>>,s>>} x", "i8, C = 5, D = 2";
    "shift-constant-by-less": "C {<<nuw,<<nsw,u>>exact,s>>exact} (x + D) \
         => (C {u>>exact,s>>exact,<<nuw,<<nsw} -D) {<<nuw,<<nsw,u>>exact,s>>exact} x if D s< 0, C != 0",
        "i16, C = 16, D = -3";
    "shift-one-from-top": "1 << ((N - 1) - x) => MIN u>> x", "i8";
    "shift-by-sext": "x {<<,u>>,s>>} sext(y) => x {<<,u>>,s>>} zext(y) if alone, !(y s>= 0)", "i8";
    "shift-by-remainder": "x {<<,u>>,s>>} (y s% C) => x {<<,u>>,s>>} (y & (C - 1)) if pow2(C), alone", "i8, C = 2";
    "shift-by-top-amount": "x {<<,u>>,s>>} (y | (N - 1)) => x {<<,u>>,s>>} (N - 1)", "i8";
    "exact-shift-then-left": "(x {u>>,s>>}exact C) << D => x << (D - C) if C u< D", "i8, C = 2, D = 4";
    "exact-shift-then-less-left": "(x {u>>,s>>}exact C) << D => x {u>>,s>>}exact (C - D) if C u> D", "i8, C = 5, D = 2";
    "clear-low-bits": "(x {u>>,s>>} y) << y => x & (-1 << y) if alone || const(y)", "i8";
    "right-then-further-left": "(x {u>>,s>>} C) << D => (x << (D - C)) & (-1 << D) if C u< D, alone",
        "i8, C = 2, D = 4";
    "right-then-less-left": "(x {u>>,s>>} C) << D => (x {u>>,s>>} (C - D)) & (-1 << D) if C u> D, alone",
        "i8, C = 5, D = 2";
    "lossless-left-then-right": "(x <<{nuw,nsw} C) {u>>,s>>} D => x {u>>,s>>}exact? (D - C) if C u< D",
        "i8, C = 2, D = 4";
    "lossless-left-then-less-right": "(x <<{nuw,nsw} C) {u>>,s>>} D => x <<{nuw,nsw} (C - D) if C u> D",
        "i8, C = 5, D = 2";
    "clear-high-bits": "(x << y) u>> y => x & (-1 u>> y) if alone || const(y)", "i8";
    "left-then-further-right": "(x << C) u>> D => (x u>> (D - C)) & (-1 u>> D) if C u< D, alone", "i8, C = 2, D = 4";
    "left-then-less-right": "(x << C) u>> D => (x << (C - D)) & (-1 u>> D) if C u> D, alone", "i8, C = 5, D = 2";
    "shift-of-product": "(x * C) << D => x * (C << D)", "i8, C = 5, D = 2";
    "shift-undoes-product": "(x *{nuw,nsw} C) {u>>,s>>} D => x *{nuw,nsw} (C {u>>,s>>}exact D)", "i8, C = -8, D = 3";
    "shift-of-quotient": "(x u/ C) u>> D => x u/ (C <<nuw D)", "i8, C = 5, D = 2";
    "shift-of-bool": "zext(p) << C => p ? 1 << C : 0", "i8, C = 5";
    "shift-of-bool-mask": "sext(p) {<<,u>>} C => p ? -1 {<<,u>>} C : 0", "i8, C = 5";
    "shift-inside-mask":
        "(x {&,|,^} C) [<<,u>>,s>>] D => (x [<<,u>>,s>>] D) {&,|,^} (C [<<,u>>,s>>] D) if alone, {true,true,C != -1}",
        "i8, C = 5, D = 2";
    "shift-inside-sum": "(x + C) << D => (x << D) + (C << D) if alone", "i8, C = 5, D = 2";
    "shift-inside-difference": "(C - x) << D => (C << D) - (x << D) if alone, C != 0", "i8, C = 5, D = 2";
    "shift-both-hands": "((x [<<,u>>,s>>] C) {&,|,^} y) [<<,u>>,s>>] D \
         => (x [<<,u>>,s>>] (C + D)) {&,|,^} (y [<<,u>>,s>>] D) if (C +nuw D) u< N, alone", "i8, C = 5, D = 2";
    "shift-back-around-operation": "((x {u>>,s>>} C) [+,&,|,^] y) << C => ((y << C) [+,&,|,^] x) & (-1 << C) if alone",
        "i8, C = 5";
    "shift-back-around-masked": "(((x u>> C) & D) [+,&,|,^] y) << C => (x & (D << C)) [+,&,|,^] (y << C) if shrinks",
        "i8, C = 5, D = 2";
    "shift-down-around-operation": "((x <<nuw C) [+nuw,|,^,&] y) u>> C => (y u>> C) [+nuw,|,^,&] x if shrinks",
        "i8, C = -4";
    "shift-down-around-difference": "((x <<nuw y) -nuw z) u>>exact y => x -nuw (z u>>exact y) if shrinks", "i8";
    "shift-down-around-sum": "((x << C) + y) u>> C => ((y u>> C) + x) & (-1 u>> C) if alone", "i8, C = 5";
    "narrow-lshr": "zext(x) u>> C => zext(x u>> C) if C u< bits(x), desirable(x), alone", "i16, C = 2";
    "narrow-ashr": "sext(x) s>> C => sext(x s>> umin(C, bits(x) - 1)) if C u< bits(x), desirable(x), alone",
        "i16, C = 2";
    "sign-of-sext": "sext(x) u>> (N - 1) => zext(x u>> (bits(x) - 1)) if alone", "i8";
    "top-of-sext": "sext(x) u>> C => zext(x s>> trunc(umin(C, bits(x) - 1), x)) if C == (N - bits(x)), alone",
        "i4, C = 2";
    "sext-by-shifts": "(zext(x) << C) s>> C => sext(x) if C == (N - bits(x))", "i4, C = 2";
    "sign-after-ashr": "(x s>> y) {u>>,s>>} (N - 1) => x {u>>,s>>} (N - 1)", "i8";
    "sign-of-difference": "(x -nsw y) {u>>,s>>} (N - 1) => {zext,sext}(x s< y) if alone", "i8";
    "sign-of-either-sign": "(x | -x) {u>>,s>>} (N - 1) => {zext,sext}(x != 0)", "i8";
    "sign-of-zero-test": "(~x & (x + -1)) {u>>,s>>} (N - 1) => {zext,sext}(x == 0)", "i8";
    "sign-of-complement": "~x u>> (N - 1) => zext(x s> -1) if alone", "i8";
    "sign-of-parity": "(x s% 2) u>> (N - 1) => (x u>> (N - 1)) & x if alone, defined(x)", "i8";
    "sign-of-quotient": "(x s/ C) {u>>,s>>} (N - 1) => {zext,sext}(x s<= -C) if C s> 0, alone", "i8, C = 5";
    "spread-low-bit": "(x << (N - 1)) s>> (N - 1) => -nsw (x & 1) if alone", "i8";
    "count-reaches-width": "{ctlz,cttz,ctpop}(x) u>> C => zext(x == {0,0,-1}) if (1 << C) == N", "i8, C = 3";
    "carry-of-bools": "(zext(p) + zext(q)) u>> 1 => zext(p & q)", "i8";
    "ashr-of-complement": "~x s>> y => ~(x s>> y) if alone", "i8";
    "ashr-of-non-negative": "x s>> y => x u>>exact? y if x s>= 0", "i8, x = a & 63";
    "high-half-of-splat": "(x *nuw C) u>> D => x if C == ((1 << D) + 1), (D + D) == N", "i4, C = 5, D = 2";
    "shift-after-trunc": "trunc(x {u>>,s>>} C) {u>>,s>>} D \
         => trunc(x {u>>,s>>} (C + zext(D, x))) \
         if C u>= (bits(x) - bits(trunc(x {u>>,s>>} C))), (C + zext(D, x)) u< bits(x), shrinks", "i8, C = -3, D = 12";
    "shift-low-bit-to-sign": "(x | y) u>> (N - 1) => x u>> (N - 1) if y s>= 0", "i8, y = a & 7";
    "average-of-self": "(x *nuw C) u>> D => x +nuw (x u>> D) if C == ((1 << D) + 1), alone, defined(x)",
        "i8, C = 5, D = 2";
    "shift-left-after-trunc":
        "trunc(x << C) << D => trunc(x << (C + zext(D, x))) if (C + zext(D, x)) u< bits(x), shrinks",
        "i8, C = 5, D = 2";
    "shift-drops-mask": "(x & {~(-1 << y),(-1 u>> (N - y))}) << (N - y) => x << (N - y)", "i8";
    "shift-drops-high-mask": "(x & {(-1 u>> y),((-1 << y) u>> y)}) << y => x << y", "i8";
    "shift-drops-high-mask-further": "{(x & (-1 u>> y)),(x & ((-1 << y) u>> y)),((x << y) u>> y),((x << y) s>> y)} << \
         (y + C) => x << (y + C) if C u< N, N u> 3", "i8, C = 5";
    "shift-drops-extension": "((x << y) {u>>,s>>} y) << y => x << y", "i8";
    "infer-exact": "a right shift is exact if the bits that it drops are known to be zero", "(x & 12) u>> (y & 1)",
        "lshr ashr" => infer_exact;
}

fn infer_exact(plan: &mut Plan) -> Option<Value> {
    let zeros =
        (!plan.root.flags.contains(Flags::EXACT)).then(|| plan.q.known_bits(plan.operand(0)).trailing_zeros())?;
    plan.q.known_bits(plan.operand(1)).umax().below(zeros + 1).and_then(|_| plan.add_flags(Flags::EXACT))
}
