//! Products.

use crate::rewrite::rules;

rules! {
    "mul-minus-one": "x * -1 => -nsw? x", "i8";
    "mul-of-shift": "(x << C) * D => x *nuw? (D << C)", "i8, C = 5, D = 2";
    "mul-power-of-two-nsw": "x *nsw C => x <<nsw nuw? log2(C) if C s> 0", "i8, C = 2";
    "mul-power-of-two": "x * C => x <<nuw? log2(C)", "i8, C = 2";
    "mul-of-sum": "(x + C) * D => (x * D) + (C * D) if alone", "i8, C = 5, D = 2";
    "mul-negations": "-x * {-y,C} => x * {y,-C}", "i8";
    "mul-difference-by-negative": "(x - y) * C => (y - x) * -C if pow2(-C), C != MIN, alone", "i8, C = -4";
    "mul-negation-outwards": "-x * y => -(x * y) if alone", "i8";
    "mul-abs-twice": "{abs(x),-abs(x)} * {abs(x),-abs(x)} => x * x", "i8";
    "mul-of-abs": "abs nsw(x) *nsw abs nsw(y) => abs nsw(x *nsw y) if shrinks", "i4";
    "mul-extremes": "{smax,umax}(x, y) * {smin,umin}(x, y) => x *nuw? nsw? y", "i4";
    "mul-by-shifted-one": "(1 << y) * x => x <<nuw? y", "i8";
    "mul-by-shifted-power": "(C << y) * x => x << (y + log2(C)) if alone, ok(C <<nuw y)", "i8, C = 4, y = a & 3";
    "mul-by-shift-plus-one": "((1 << y) + 1) * x => (x << y) + x if shrinks, defined(x)", "i8";
    "mul-by-low-mask": "~(-1 << y) * x => (x << y) - x if shrinks, defined(x)", "i8";
    "mul-by-select-of-powers": "(p ? C : D) * x => x << (p ? log2(C) : log2(D)) if alone", "i8, C = 2, D = 4";
    "mul-whole-quotient": "(x {u/,s/} y) * y => x - (x {u%,s%} y) if alone, defined(x)", "i4";
    "mul-exact-quotient": "(x {u/,s/}exact C) * D => x * (D {u/,s/}exact C)", "i8, C = 2, D = 4";
    "mul-exact-shift": "(x {u>>,s>>}exact C) * D => x * (D {u>>,s>>}exact C)", "i8, C = 2, D = 4";
    "mul-bool-extensions": "{zext,sext,zext}(p) * {zext,sext,sext}(q) => {zext,zext,sext}(p & q)", "i8";
    "mul-by-bool": "zext(p) * x => p ? x : 0", "i8";
    "mul-by-bool-mask": "sext(p) * x => p ? -x : 0 if alone || const(x)", "i8";
    "mul-by-sign-bit": "(x u>> (N - 1)) * y => x s< 0 ? y : 0 if alone", "i8";
    "mul-by-sign-mask": "(x s>> (N - 1)) * C => x s< 0 ? -C : 0 if alone", "i8, C = -4";
    "mul-by-low-bit": "(x & 1) * y => trunc(x, x == x) ? y : 0 if alone", "i8";
    "mul-by-unit": "(p ? {1,-1} : {-1,1}) * x => p ? {x,-x} : {-x,x} if alone", "i8";
    "mul-by-own-sign": "((x s>> (N - 1)) | 1) * x => abs(x)", "i8";
}
