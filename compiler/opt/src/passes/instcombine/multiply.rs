//! Products.

use crate::rewrite::rules;

rules! {
    "mul-minus-one": "x * -1 => -nsw? x", "?";
    "mul-of-shift": "(x << C) * D => x *nuw? (D << C)", "?";
    "mul-power-of-two-nsw": "x *nsw C => x <<nsw nuw? log2(C) if C s> 0", "?";
    "mul-power-of-two": "x * C => x <<nuw? log2(C)", "?";
    "mul-of-sum": "(x + C) * D => (x * D) + (C * D) if alone", "?";
    "mul-negations": "-x * {-y,C} => x * {y,-C}", "?";
    "mul-difference-by-negative": "(x - y) * C => (y - x) * -C if pow2(-C), C != MIN, alone", "?";
    "mul-negation-outwards": "-x * y => -(x * y) if alone", "?";
    "mul-abs-twice": "{abs(x),-abs(x)} * {abs(x),-abs(x)} => x * x", "?";
    "mul-of-abs": "abs nsw(x) *nsw abs nsw(y) => abs nsw(x *nsw y) if shrinks", "?";
    "mul-extremes": "{smax,umax}(x, y) * {smin,umin}(x, y) => x *nuw? nsw? y", "?";
    "mul-by-shifted-one": "(1 << y) * x => x <<nuw? y", "?";
    "mul-by-shifted-power": "(C << y) * x => x << (y + log2(C)) if alone, ok(C <<nuw y)", "i8, C = 4, y = a & 3";
    "mul-by-shift-plus-one": "((1 << y) + 1) * x => (x << y) + x if shrinks, defined(x)", "?";
    "mul-by-low-mask": "~(-1 << y) * x => (x << y) - x if shrinks, defined(x)", "?";
    "mul-by-select-of-powers": "(p ? C : D) * x => x << (p ? log2(C) : log2(D)) if alone", "?";
    "mul-whole-quotient": "(x {u/,s/} y) * y => x - (x {u%,s%} y) if alone, defined(x)", "?";
    "mul-exact-quotient": "(x {u/,s/}exact C) * D => x * (D {u/,s/}exact C)", "?";
    "mul-exact-shift": "(x {u>>,s>>}exact C) * D => x * (D {u>>,s>>}exact C)", "?";
    "mul-bool-extensions": "{zext,sext,zext}(p) * {zext,sext,sext}(q) => {zext,zext,sext}(p & q)", "?";
    "mul-by-bool": "zext(p) * x => p ? x : 0", "?";
    "mul-by-bool-mask": "sext(p) * x => p ? -x : 0 if alone || const(x)", "?";
    "mul-by-sign-bit": "(x u>> (N - 1)) * y => x s< 0 ? y : 0 if alone", "?";
    "mul-by-sign-mask": "(x s>> (N - 1)) * C => x s< 0 ? -C : 0 if alone", "?";
    "mul-by-low-bit": "(x & 1) * y => trunc(x, x == x) ? y : 0 if alone", "?";
    "mul-by-unit": "(p ? {1,-1} : {-1,1}) * x => p ? {x,-x} : {-x,x} if alone", "?";
    "mul-by-own-sign": "((x s>> (N - 1)) | 1) * x => abs(x)", "?";
}
