//! Sums and differences.

use passlens_ir::{Flags, Op, Value};

use crate::rewrite::{Plan, rules};

rules! {
    "sub-constant-nsw": "x -nsw C => x +nsw -nsw C", "i8, C = -4";
    "sub-constant": "x - C => x + -C", "i8, C = -4";
    "add-self": "x + x => x <<nuw? nsw? 1", "i8";
    "add-sign-bit": "x +{nuw,nsw,} MIN => x {|disjoint,|disjoint,^} MIN", "i8";
    "add-negated": "x + -y => x -nsw? y", "i8";
    "sub-negated": "x - -y => x +nsw? y", "i8";
    "add-to-difference": "(C - x) + D => (C + D) - x", "i8, C = 5, D = 2";
    "add-to-complement": "~x + C => (C + -1) - x", "i8, C = -4";
    "add-to-flipped-sign": "(x ^ MIN) + C => x + (C ^ MIN)", "i8, C = -4";
    "add-to-flipped-mask": "(x ^ C) + D => (C + D) - x if lowmask(C), within(x, C)", "i8, x = a & 15, C = 15, D = 3";
    "add-to-disjoint": "(x + C) + D => x + (C + D)", "i8, x = a & 7, C = 8, D = 3";
    "add-past-term": "((x + C) + y) + D => (x + y) + (C + D) if shrinks", "i8, C = 3, D = 4";
    "add-undoes-or": "(x | C) + -C => (x | C) ^ C", "i8, C = -4";
    "decrement-difference": "(x - y) + -1 => x + ~y if alone", "i8";
    "add-to-bool": "{zext,sext}(p) + C => p ? C {+,-} 1 : C", "i8, C = -4";
    "sub-bool-from-constant": "C - {zext,sext}(p) => p ? C {-,+} 1 : C", "i8, C = -4";
    "add-both-extensions": "zext(p) + sext(p) => 0", "i8";
    "add-to-sign-mask": "(x s>> (N - 1)) + 1 => zext(x s> -1) if alone", "i8";
    "add-to-low-bit-mask": "((x << (N - 1)) s>> (N - 1)) + 1 => ~x & 1", "i8";
    "add-into-zext": "zext(x +nuw C) + D => zext(x +nuw (C -nuw trunc(-D, x))) if D s< 0, zext(trunc(-D, x)) == -D",
        "i8, C = -4, D = -4";
    "add-out-of-extension": "{zext,sext}(x +{nuw,nsw} C) + D \
         => {zext,sext}(x) + ({zext,sext}(C) + D) \
         if alone, !ok(C +{nuw,nsw} trunc(D, x)) || {zext,sext}(trunc(D, x)) != D", "i8, C = -4, D = -4";
    "undo-decrement-in-zext": "zext(x + -1) + 1 => zext(x) if x != 0", "i8, x = a | 1";
    "sext-by-hand": "zext(x ^ MIN) + C => sext(x) if C == (-1 << (bits(x) - 1))", "i8, C = -8";
    "sext-field-by-hand": "(x ^ C) + -C => (x << ctlz(C)) s>> ctlz(C) if pow2(C), within(x, C | (C - 1)), alone",
        "i8, x = a & 15, C = 8";
    "add-to-saturated": "umax(x, C) + -C => usub.sat(x, C)", "i8, C = -4";
    "add-to-high-mask": "(x & C) + D => (x + D) & C if lowmask(~C), within(D, C), alone", "i8, C = -4, D = -4";
    "add-complement-and-one": "{(x + 1) + ~y,(x + ~y) + 1,(x + y) + -y} => {x - y,x - y,x}", "i8";
    "add-offset-complement": "(x + C) + ~y => (x - y) + (C + -1) if shrinks", "i8, C = -4";
    "add-complements": "~x + ~y => -2 - (x + y) if shrinks", "i8";
    "add-chained-differences": "(x - y) + (z - x) => z - y", "i8";
    "add-cancels-term": "(x + y) + (z - x) => y + z", "i8";
    "add-difference-outwards": "(C - x) + y => (y - x) + C if alone, !const(y)", "i8, C = -4";
    "add-negated-shift": "(-x << y) + z => z - (x << y) if shrinks", "i8";
    "add-xor-and": "(x ^ y) + (x & y) => x | y", "i8";
    "add-or-and": "(x | y) + (x & y) => x +nuw? nsw? y", "i8";
    "add-carry-save": "(x ^ y) + ((x & y) << 1) => x + y", "i8";
    "add-extremes": "{smax,umax}(x, y) {+,+} {smin,umin}(x, y) => x + y", "i8";
    "add-saturated-difference": "usub.sat(x, y) + y => umax(x, y)", "i8";
    "clear-lowest-bit": "x + (x | -x) => (x + -1) & x", "i8";
    "mask-below-lowest-bit": "(x & -x) + -1 => (x + -1) & ~x if alone", "i8";
    "low-mask-by-not": "(1 << x) + -1 => ~(-1 <<nsw x) if alone", "i8";
    "add-counts": "ctpop(x) + ctpop(y) => ctpop(x |disjoint y) if disjoint(x, y), shrinks",
        "i8, x = a & 15, y = b & -16";
    "add-signs-to-three-way": "sext(x {s<,u<} y) + zext(x {s>,u>} y) => {scmp,ucmp}(x, y)", "i8";
    "sub-signs-to-three-way": "zext(x {s>,u>} y) - zext(x {s<,u<} y) => {scmp,ucmp}(x, y)", "i8";
    "signum": "(x s>> (N - 1)) + zext(x s> 0) => (x s>> (N - 1)) | zext(x != 0) if alone", "i8";
    "rebuild-from-digits": "(x {u%,s%} C) + (((x {u/,s/} C) {u%,s%} D) * C) => x {u%,s%} (C *{nuw,nsw} D)",
        "i8, C = 5, D = 2";
    "rebuild-dividend": "((x {u/,s/} y) * y) + (x {u%,s%} y) => x", "i4";
    "remainder-by-shift": "((x s/ C) << D) + x => x s% -C if -C == (1 << D)", "i8, C = -8, D = 3";
    "remainder-by-product": "((x {u/,s/} C) * -C) + x => x {u%,s%} C", "i8, C = -4";
    "square-of-sum": "(x * x) + (((x << 1) + y) * y) => (x + y) * (x + y) if defined(x), defined(y), shrinks", "i4";
    "square-of-sum-expanded":
        "{((x * y) << 1),((x << 1) * y)} + ((x * x) + (y * y)) => (x + y) * (x + y) if defined(x), defined(y), shrinks",
        "i4";
    "conditional-negation": "{(x ^ sext(p)) + zext(p),(x ^ sext(p)) - sext(p),(x + sext(p)) ^ sext(p)} => p ? -x : x",
        "i8";
    "abs-by-sign-mask": "{(x ^ (x s>> (N - 1))) - (x s>> (N - 1)),(x + (x s>> (N - 1))) ^ (x s>> (N - 1))} => abs(x)",
        "i8";
    "negated-abs-by-sign-mask": "(x s>> (N - 1)) - (x ^ (x s>> (N - 1))) => -abs(x)", "i8";
    "conditional-negation-reversed": "sext(p) - (x ^ sext(p)) => p ? x : -x", "i8";
    "add-into-select": "(p ? y - x : z) + x => p ? y : z + x if shrinks", "i8";
    "ceiling-shift": "(x u>> C) + zext((x & D) != 0) => (x +nuw D) u>> C if D == ~(-1 << C), ok(x +nuw D), shrinks",
        "i8, x = a & 63, C = 2, D = 3";

    "factor-products": "(x * y) {+,-} (x * z) => x *nuw? (y {+,-} z) if shrinks", "i4";
    "factor-constant-products": "(x * C) {+,-} (x * D) => x * (C {+,-} D)", "i8, C = 5, D = 2";
    "factor-with-one": "{(x * C) + x,(x * C) - x,x - (x * C)} => x * {(C + 1),(C - 1),(1 - C)}", "i8, C = -4";
    "shift-plus-self": "(x << C) + x => x * ((1 << C) + 1)", "i8, C = 5";
    "factor-shifts": "(x << z) {+,-} (y << z) => (x {+,-}nuw? nsw? y) <<nuw? nsw? z if shrinks", "i8";
    "factor-shifts-past-constant": "(x << C) + ((y << C) + D) => ((x + y) << C) + D if shrinks", "i8, C = 5, D = 2";
    "add-complement-of-masked": "((x & C) ^ C) + (y + 1) => y - (x | ~C)", "i8, C = -4";
    "negate-extracted-bit": "-((x u>> C) & 1) => (x << ((N - 1) - C)) s>> (N - 1) if alone", "i8, C = -4";
    "join-scaled-bits": "((x & C) == 0 ? 0 : D) {+,|disjoint} ((x & K) == 0 ? 0 : M) \
         => (x & (C | K)) * (D u/exact C) if pow2(C), pow2(K), C != K, (D u/exact C) == (M u/exact K)",
        "i8, C = 1, K = 2, D = 5, M = 10";
    "join-scaled-fields": "((x & C) * K) {+,|disjoint} ((x & D) * K) => (x & (C | D)) * K if disjoint(C, D)",
        "i8, C = 2, D = 4, K = -8";
    "narrow-sum":
        "{zext,sext}(x) [+,-,*] {zext,sext}(y) => {zext,sext}(x [+,-,*]{nuw,nsw} y) if ok(x [+,-,*]{nuw,nsw} y)",
        "i16, x = a & 3, y = b & 3";
    "narrow-sum-with-constant": "{zext,sext}(x) [+,*] C => {zext,sext}(x [+,*]{nuw,nsw} trunc(C, x)) \
         if {zext,sext}(trunc(C, x)) == C, alone, ok(x [+,*]{nuw,nsw} trunc(C, x))", "i16, x = a & 3, C = 3";

    "sub-from-all-ones": "-1 - x => ~x", "i8";
    "sub-complement": "C - ~x => x + (C + 1)", "i8, C = -4";
    "sub-complements": "~x - ~y => y - x", "i8";
    "sub-sum-from-constant": "C - (x + D) => (C - D) - x", "i8, C = 5, D = 2";
    "sub-difference-from-constant": "C - (D - x) => x + (C - D)", "i8, C = 5, D = 2";
    "sub-own-sum": "{x - (x + y),(x - y) - x} => -y", "i8";
    "sub-common-term": "(x + y) - (x + z) => y -nuw? nsw? z", "i8";
    "sub-common-minuend": "(x - y) - (x - z) => z - y", "i8";
    "sub-common-subtrahend": "(x - z) - (y - z) => x - y", "i8";
    "sub-deep-term": "{((x + y) + z) - x,((x - y) + z) - x,((x - y) - z) - x} => {y + z,z - y,-(y + z)}", "i8";
    "sub-offsets": "(x + C) - (y + D) => (x - y) + (C - D) if shrinks", "i8, C = 5, D = 2";
    "sub-common-term-deep": "((x + y) + z) - (x + w) => (y + z) - w if shrinks", "i8";
    "sub-own-multiple": "{(x * y) - x,x - (x * y)} => x * {(y + -1),(1 - y)} if shrinks", "i4, y = 3";
    "negate-abs-select": "-(p ? x : -x) => p ? -x : x", "i8";
    "negate-or-with-negation": "-(x | -x) => x & -x if defined(x)", "i8";
    "sub-from-difference": "(C - x) - y => C - (x + y) if alone", "i8, C = -4";
    "sub-from-complement": "~x - y => ~(x + y) if alone", "i8";
    "sub-bool": "x - {zext,sext}(p) => x + {sext,zext}(p) if alone", "i8";
    "sub-from-mask": "C - x => x ^ C if lowmask(C), within(x, C)", "i8, C = 15, x = a & 7";
    "sub-and": "x - (x & y) => x & ~y if alone || const(y)", "i8";
    "sub-from-and": "(x & C) - x => -(x & ~C) if alone", "i8, C = -4";
    "sub-from-or": "(x | y) - x => y & ~x if alone", "i8";
    "or-minus-and": "(x | y) - {(x & y),(x ^ y)} => x {^,&} y", "i8";
    "sum-minus-bits": "(x + y) - (x {|,&} y) => x {&,|} y", "i8";
    "bits-minus-or": "(x {&,^} y) - (x | y) => -(x {^,&} y)", "i8";
    "sub-masked-parts": "(x & C) - (x & D) => x & (C ^ D) if within(D, C)", "i8, C = -4, D = -4";
    "sum-minus-extreme": "(x + y) - {smin,smax,umin,umax}(x, y) => {smax,smin,umax,umin}(x, y)", "i8";
    "sub-to-saturated": "{umax(x, y) - y,x - umin(x, y)} => usub.sat(x, y)", "i8";
    "sub-to-negated-saturated": "{y - umax(x, y),umin(x, y) - x} => -usub.sat(x, y) if alone", "i8";
    "sub-saturated": "x - usub.sat(x, y) => umin(x, y)", "i8";
    "sum-minus-minimum": "(x + z) - umin(x, y) => usub.sat(x, y) + z if shrinks", "i8";
    "signed-distance": "smax(x, y) -{nsw,nuw} smin(x, y) => abs nsw(x -nsw y) if shrinks", "i8";
    "sub-signed-extreme": "x - {smin,smax}(x -nsw y, 0) => {smax,smin}(x, y)", "i8";
    "sub-complement-extreme": "~x - {smin,smax,umin,umax}(~x, y) => {smax,smin,umax,umin}(x, ~y) - x if shrinks",
        "i8, y = 3";
    "complement-extreme-minus": "{smin,smax,umin,umax}(~x, y) - ~x => x - {smax,smin,umax,umin}(x, ~y) if shrinks",
        "i8, y = 3";
    "remainder-by-hand": "x - ((x {u/,s/} y) * y) => x {u%,s%} y", "i8";
    "count-zeros-by-hand": "N - ctpop(x) => ctpop(~x) if alone", "i8";
    "difference-of-squares": "(x * x) - (y * y) => (x + y) * (x - y) if alone, defined(x), defined(y)", "i4";
    "sub-into-select": "{(p ? x : y) - x,x - (p ? x : y),(p ? y : x) - x,x - (p ? y : x)} \
         => p ? {0,0,y - x,x - y} : {y - x,x - y,0,0} if alone", "i8";
    "negate-into-operand": "x - y => x + -y if y can be negated for nothing",
        "x - (y - z)", "sub" => negate_into_operand;
    "add-disjoint": "x + y => x |disjoint y if disjoint(x, y)", "i8, x = a << 4, y = b & 15";
    "infer-no-wrap": "an operation gets nuw or nsw where the ranges of its operands rule out wrapping", "(x & 15) + 3",
        "add sub mul shl" => infer_no_wrap;
}

fn negate_into_operand(plan: &mut Plan) -> Option<Value> {
    let negated = plan.free_negation(plan.operand(1))?;
    let sum = plan.binary(Op::Add, plan.operand(0), negated);
    plan.within_budget(sum, 0)
}

fn infer_no_wrap(plan: &mut Plan) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    if root.flags.contains(Flags::NO_WRAP) {
        return None;
    }
    let a = q.ranges(root.operand(0));
    if a.iter().all(|range| range.is_full()) {
        return None;
    }
    let b = q.ranges(root.operand(1));
    let mut flags = root.flags;
    for (flag, signed) in [(Flags::NUW, false), (Flags::NSW, true)] {
        let index = usize::from(signed);
        if !flags.contains(flag) && a[index].never_overflows(root.op, signed, &b[index]) {
            flags |= flag;
        }
    }
    let stays_positive = a[1].is_non_negative() && b[1].is_non_negative() && root.op != Op::Sub;
    plan.add_flags(if flags.contains(Flags::NSW) && stays_positive { Flags::NO_WRAP } else { flags })
}
