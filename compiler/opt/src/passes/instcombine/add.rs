//! Sums and differences.

use passlens_ir::{Flags, Op, Value};

use crate::rewrite::{Plan, rules};

rules! {
    "sub-constant-nsw": "x -nsw C => x +nsw -nsw C", "?";
    "sub-constant": "x - C => x + -C", "?";
    "add-self": "x + x => x <<nuw? nsw? 1", "?";
    "add-sign-bit": "x +{nuw,nsw,} MIN => x {|disjoint,|disjoint,^} MIN", "?";
    "add-negated": "x + -y => x -nsw? y", "?";
    "sub-negated": "x - -y => x +nsw? y", "?";
    "add-to-difference": "(C - x) + D => (C + D) - x", "?";
    "add-to-complement": "~x + C => (C + -1) - x", "?";
    "add-to-flipped-sign": "(x ^ MIN) + C => x + (C ^ MIN)", "?";
    "add-to-flipped-mask": "(x ^ C) + D => (C + D) - x if lowmask(C), within(x, C)", "i8, x = a & 15, C = 15, D = 3";
    "add-to-disjoint": "(x + C) + D => x + (C + D)", "i8, x = a & 7, C = 8, D = 3";
    "add-undoes-or": "(x | C) + -C => (x | C) ^ C", "?";
    "decrement-difference": "(x - y) + -1 => x + ~y if alone", "?";
    "add-to-bool": "{zext,sext}(p) + C => p ? C {+,-} 1 : C", "?";
    "sub-bool-from-constant": "C - {zext,sext}(p) => p ? C {-,+} 1 : C", "?";
    "add-both-extensions": "zext(p) + sext(p) => 0", "?";
    "add-to-sign-mask": "(x s>> (N - 1)) + 1 => zext(x s> -1) if alone", "?";
    "add-to-low-bit-mask": "((x << (N - 1)) s>> (N - 1)) + 1 => ~x & 1", "?";
    "add-into-zext": "zext(x +nuw C) + D => zext(x +nuw (C -nuw trunc(-D, x))) if D s< 0, zext(trunc(-D, x)) == -D", "?";
    "add-out-of-extension": "{zext,sext}(x +{nuw,nsw} C) + D => {zext,sext}(x) + ({zext,sext}(C) + D) if alone, !ok(C +{nuw,nsw} trunc(D, x)) || {zext,sext}(trunc(D, x)) != D", "?";
    "undo-decrement-in-zext": "zext(x + -1) + 1 => zext(x) if x != 0", "i8, x = a | 1";
    "sext-by-hand": "zext(x ^ MIN) + C => sext(x) if C == (-1 << (bits(x) - 1))", "?";
    "sext-field-by-hand": "(x ^ C) + -C => (x << ctlz(C)) s>> ctlz(C) if pow2(C), within(x, C | (C - 1)), alone", "i8, x = a & 15, C = 8";
    "add-to-saturated": "umax(x, C) + -C => usub.sat(x, C)", "?";
    "add-to-high-mask": "(x & C) + D => (x + D) & C if lowmask(~C), within(D, C), alone", "?";
    "add-complement-and-one": "{(x + 1) + ~y,(x + ~y) + 1,(x + y) + -y} => {x - y,x - y,x}", "?";
    "add-offset-complement": "(x + C) + ~y => (x - y) + (C + -1) if shrinks", "?";
    "add-complements": "~x + ~y => -2 - (x + y) if shrinks", "?";
    "add-chained-differences": "(x - y) + (z - x) => z - y", "?";
    "add-cancels-term": "(x + y) + (z - x) => y + z", "?";
    "add-difference-outwards": "(C - x) + y => (y - x) + C if alone, !const(y)", "?";
    "add-negated-shift": "(-x << y) + z => z - (x << y) if shrinks", "?";
    "add-xor-and": "(x ^ y) + (x & y) => x | y", "?";
    "add-or-and": "(x | y) + (x & y) => x +nuw? nsw? y", "?";
    "add-carry-save": "(x ^ y) + ((x & y) << 1) => x + y", "?";
    "add-extremes": "{smax,umax}(x, y) {+,+} {smin,umin}(x, y) => x + y", "?";
    "add-saturated-difference": "usub.sat(x, y) + y => umax(x, y)", "?";
    "clear-lowest-bit": "x + (x | -x) => (x + -1) & x", "?";
    "mask-below-lowest-bit": "(x & -x) + -1 => (x + -1) & ~x if alone", "?";
    "low-mask-by-not": "(1 << x) + -1 => ~(-1 <<nsw x) if alone", "?";
    "add-counts": "ctpop(x) + ctpop(y) => ctpop(x |disjoint y) if disjoint(x, y), shrinks", "i8, x = a & 15, y = b & -16";
    "add-signs-to-three-way": "sext(x {s<,u<} y) + zext(x {s>,u>} y) => {scmp,ucmp}(x, y)", "?";
    "sub-signs-to-three-way": "zext(x {s>,u>} y) - zext(x {s<,u<} y) => {scmp,ucmp}(x, y)", "?";
    "signum": "(x s>> (N - 1)) + zext(x s> 0) => (x s>> (N - 1)) | zext(x != 0) if alone", "?";
    "rebuild-from-digits": "(x {u%,s%} C) + (((x {u/,s/} C) {u%,s%} D) * C) => x {u%,s%} (C *{nuw,nsw} D)", "?";
    "rebuild-dividend": "((x {u/,s/} y) * y) + (x {u%,s%} y) => x", "?";
    "remainder-by-shift": "((x s/ C) << D) + x => x s% -C if -C == (1 << D)", "?";
    "remainder-by-product": "((x {u/,s/} C) * -C) + x => x {u%,s%} C", "?";
    "square-of-sum": "(x * x) + (((x << 1) + y) * y) => (x + y) * (x + y) if defined(x), defined(y), shrinks", "?";
    "square-of-sum-expanded": "{((x * y) << 1),((x << 1) * y)} + ((x * x) + (y * y)) => (x + y) * (x + y) if defined(x), defined(y), shrinks", "?";
    "conditional-negation": "{(x ^ sext(p)) + zext(p),(x ^ sext(p)) - sext(p),(x + sext(p)) ^ sext(p)} => p ? -x : x", "?";
    "abs-by-sign-mask": "{(x ^ (x s>> (N - 1))) - (x s>> (N - 1)),(x + (x s>> (N - 1))) ^ (x s>> (N - 1))} => abs(x)", "?";
    "negated-abs-by-sign-mask": "(x s>> (N - 1)) - (x ^ (x s>> (N - 1))) => -abs(x)", "?";
    "conditional-negation-reversed": "sext(p) - (x ^ sext(p)) => p ? x : -x", "?";
    "add-into-select": "(p ? y - x : z) + x => p ? y : z + x if shrinks", "?";
    "ceiling-shift": "(x u>> C) + zext((x & D) != 0) => (x +nuw D) u>> C if D == ~(-1 << C), ok(x +nuw D), shrinks", "i8, x = a & 63, C = 2, D = 3";

    "factor-products": "(x * y) {+,-} (x * z) => x *nuw? (y {+,-} z) if shrinks", "?";
    "factor-constant-products": "(x * C) {+,-} (x * D) => x * (C {+,-} D)", "?";
    "factor-with-one": "{(x * C) + x,(x * C) - x,x - (x * C)} => x * {(C + 1),(C - 1),(1 - C)}", "?";
    "factor-shifts": "(x << z) {+,-} (y << z) => (x {+,-}nuw? nsw? y) <<nuw? nsw? z if shrinks", "?";
    "narrow-sum": "{zext,sext}(x) [+,-,*] {zext,sext}(y) => {zext,sext}(x [+,-,*]{nuw,nsw} y) if ok(x [+,-,*]{nuw,nsw} y)", "i16, x = a & 3, y = b & 3";
    "narrow-sum-with-constant": "{zext,sext}(x) [+,*] C => {zext,sext}(x [+,*]{nuw,nsw} trunc(C, x)) if {zext,sext}(trunc(C, x)) == C, alone, ok(x [+,*]{nuw,nsw} trunc(C, x))", "i16, x = a & 3, C = 3";

    "sub-from-all-ones": "-1 - x => ~x", "?";
    "sub-complement": "C - ~x => x + (C + 1)", "?";
    "sub-complements": "~x - ~y => y - x", "?";
    "sub-sum-from-constant": "C - (x + D) => (C - D) - x", "?";
    "sub-difference-from-constant": "C - (D - x) => x + (C - D)", "?";
    "sub-own-sum": "{x - (x + y),(x - y) - x} => -y", "?";
    "sub-common-term": "(x + y) - (x + z) => y -nuw? nsw? z", "?";
    "sub-common-minuend": "(x - y) - (x - z) => z - y", "?";
    "sub-common-subtrahend": "(x - z) - (y - z) => x - y", "?";
    "sub-deep-term": "{((x + y) + z) - x,((x - y) + z) - x,((x - y) - z) - x} => {y + z,z - y,-(y + z)}", "?";
    "sub-offsets": "(x + C) - (y + D) => (x - y) + (C - D) if shrinks", "?";
    "sub-from-difference": "(C - x) - y => C - (x + y) if alone", "?";
    "sub-from-complement": "~x - y => ~(x + y) if alone", "?";
    "sub-bool": "x - {zext,sext}(p) => x + {sext,zext}(p) if alone", "?";
    "sub-from-mask": "C - x => x ^ C if lowmask(C), within(x, C)", "i8, C = 15, x = a & 7";
    "sub-and": "x - (x & y) => x & ~y if alone || const(y)", "?";
    "sub-from-and": "(x & C) - x => -(x & ~C) if alone", "?";
    "sub-from-or": "(x | y) - x => y & ~x if alone", "?";
    "or-minus-and": "(x | y) - {(x & y),(x ^ y)} => x {^,&} y", "?";
    "sum-minus-bits": "(x + y) - (x {|,&} y) => x {&,|} y", "?";
    "bits-minus-or": "(x {&,^} y) - (x | y) => -(x {^,&} y)", "?";
    "sub-masked-parts": "(x & C) - (x & D) => x & (C ^ D) if within(D, C)", "?";
    "sum-minus-extreme": "(x + y) - {smin,smax,umin,umax}(x, y) => {smax,smin,umax,umin}(x, y)", "?";
    "sub-to-saturated": "{umax(x, y) - y,x - umin(x, y)} => usub.sat(x, y)", "?";
    "sub-to-negated-saturated": "{y - umax(x, y),umin(x, y) - x} => -usub.sat(x, y) if alone", "?";
    "sub-saturated": "x - usub.sat(x, y) => umin(x, y)", "?";
    "sum-minus-minimum": "(x + z) - umin(x, y) => usub.sat(x, y) + z if shrinks", "?";
    "signed-distance": "smax(x, y) -{nsw,nuw} smin(x, y) => abs nsw(x -nsw y) if shrinks", "?";
    "sub-signed-extreme": "x - {smin,smax}(x -nsw y, 0) => {smax,smin}(x, y)", "?";
    "sub-complement-extreme": "~x - {smin,smax,umin,umax}(~x, y) => {smax,smin,umax,umin}(x, ~y) - x if shrinks", "?";
    "complement-extreme-minus": "{smin,smax,umin,umax}(~x, y) - ~x => x - {smax,smin,umax,umin}(x, ~y) if shrinks", "?";
    "remainder-by-hand": "x - ((x {u/,s/} y) * y) => x {u%,s%} y", "?";
    "count-zeros-by-hand": "N - ctpop(x) => ctpop(~x) if alone", "?";
    "difference-of-squares": "(x * x) - (y * y) => (x + y) * (x - y) if alone, defined(x), defined(y)", "?";
    "sub-into-select": "{(p ? x : y) - x,x - (p ? x : y),(p ? y : x) - x,x - (p ? y : x)} => p ? {0,0,y - x,x - y} : {y - x,x - y,0,0} if alone", "?";
    "negate-into-operand": "x - y => x + -y if y can be negated for nothing", "x - (y - z)", "sub" => negate_into_operand;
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
    let [a, b] = [0, 1].map(|index| q.ranges(root.operand(index)));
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
