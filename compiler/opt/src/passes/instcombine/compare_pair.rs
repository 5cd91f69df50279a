//! Integer comparisons of two values that are not constants.

use passlens_ir::{Op, Value};

use crate::analysis::Compare;
use crate::rewrite::{Plan, rules};

rules! {
    "compare-narrow-sources": "{zext,sext}(x) P {zext,sext}(y) => x {uP,P} {zext,sext}(y, x) if bits(x) u>= bits(y)",
        "i8, P = s<";
    "compare-mixed-extensions": "zext(x) P sext(y) => x P y if x s>= 0", "i16, x = a & 7";
    "compare-exact-truncs": "trunc {nuw,nsw}(x) P trunc {nuw,nsw}(y) => x P y if {unsigned(P),true}", "i8, P = u>=";
    "compare-exact-trunc-with-extension":
        "trunc {nuw,nsw}(x) P {zext,sext}(y) => x P {zext,sext}(y, x) if {unsigned(P),true}, shrinks", "i8, P = u>=";
    "compare-complements": "~x P ~y => y P x", "i8, P = s<";
    "compare-negations": "-{,nsw} x {E,P} -{,nsw} y => y {E,P} x if {true,signed(P)}", "i8, E = !=";
    "equal-to-own-term": "(x {+,^,-} y) E x => y E 0", "i8, E = !=";
    "order-with-own-term": "(x +{nuw,nsw} y) P x => y P 0 if {unsigned(P),signed(P)}", "i8, P = u>=";
    "order-with-own-minuend": "(x -{nuw,nsw} y) P x => 0 P y if {unsigned(P),signed(P)}", "i8, P = u>=";
    "equal-with-common-term": "(x {+,^} y) E (x {+,^} z) => y E z", "i8, E = !=";
    "order-with-common-term": "(x +{nuw,nsw} y) P (x +{nuw,nsw} z) => y P z if {unsigned(P),signed(P)}", "i8, P = u>=";
    "compare-common-subtrahend":
        "(y -{,nuw,nsw} x) {E,P,P} (z -{,nuw,nsw} x) => y {E,P,P} z if {true,unsigned(P),signed(P)}", "i8, E = !=";
    "compare-common-minuend":
        "(x -{,nuw,nsw} y) {E,P,P} (x -{,nuw,nsw} z) => z {E,P,P} y if {true,unsigned(P),signed(P)}", "i8, E = !=";
    "equal-with-offsets": "(x {+,^} C) E (y {+,^} D) => x E (y {+,^} (D {-,^} C)) if shrinks",
        "i8, C = 2, D = 4, E = !=";
    "order-with-offsets": "(x +nsw C) P (y +nsw D) => (x +nsw (C - D)) P y \
         if signed(P), ((D s> 0) & (C s>= D)) | ((D s< 0) & (C s<= D)), shrinks", "i8, C = 2, D = 4, P = s<";
    "order-off-by-one":
        "(x {+nsw 1,+nsw 1,+nsw -1,+nsw -1,+nuw 1,+nuw 1}) {s<=,s>,s<,s>=,u<=,u>} y => x {s<,s>=,s<=,s>,u<,u>=} y",
        "i8";
    "decrement-of-non-zero": "(x + -1) {u<,u>=} y => x {u<=,u>} y if !const(y), x != 0", "i8, x = a | 1";
    "offset-wraps": "(x + C) {u<,u>=,u<=,u>} x => x {u>,u<=,u>,u<=} ~C if C != 0", "i8, C = -4";
    "offset-wraps-signed": "(x + C) {s<,s>=,s<=,s>} x => x {s>,s<=,s>,s<=} (MAX - C) if C != 0", "i8, C = -4";
    "sum-wraps": "(x + y) {u<,u>=} x => ~y {u<,u>=} x if alone", "i8";
    "difference-wraps": "(x - y) {u>,u<=} x => y {u>,u<=} x", "i8";
    "difference-of-non-zero-wraps": "(x - y) {u>=,u<} x => y {u>,u<=} x if y != 0", "i8, y = a | 1";
    "checked-sum-wraps": "value(uaddo(x, y)) u< x => overflow(uaddo(x, y))", "i8";
    "checked-difference-wraps": "value(usubo(x, y)) u> x => overflow(usubo(x, y))", "i8";
    "product-wraps": "((x * y) {u/,s/} x) [!=,==] y => [,~]overflow({umulo,smulo}(x, y))", "i8";
    "product-would-wrap": "(-1 u/ x) {u<,u>=} y => {,~}overflow(umulo(x, y)) if grows", "i8";
    "compare-with-negation": "-nsw x {s<,s>,s<=,s>=,u<,u>,u<=,u>=} x => x {s>,s<,s>=,s<=,s<,s>,s<=,s>=} 0", "i8";
    "equal-to-negation": "-{nsw,} x E x => {x,(x & MAX)} E 0", "i8, E = !=";
    "compare-with-complement":
        "~x {s<,s>,u<,u>,s<=,s>=,u<=,u>=} x => x {s>,s<,s<,s>,s>,s<,s<,s>} {-1,0,0,-1,-1,0,0,-1}", "i8";
    "compare-with-own-abs": "abs nsw(x) {==,!=,s<=,s>,u>=,u<} x => x {s>,s<,s>,s<,s>,s<} {-1,0,-1,0,-1,0}", "i8";
    "compare-with-wrapping-abs": "abs(x) {==,!=,s<=,s>,u>=,u<} x => x {u<=,u>,u<=,u>,u<=,u>} MIN", "i8";
    "compare-with-own-fraction": "(x [u>>,u/] C) {==,!=,u<,u>=} x => x {==,!=,!=,==} 0 if C u> [0,1]", "i8, C = -4";
    "compare-common-factor": "(x *{nuw,nsw} z) P (y *{nuw,nsw} z) => x P y if {unsigned(P),signed(P)}, z {!=,s>} 0",
        "i8, z = 3";
    "compare-negative-factor": "(x *nsw z) P (y *nsw z) => y P x if signed(P), z s< 0", "i8, z = -3, P = s<";
    "equal-with-odd-factor": "(x * z) E (y * z) => x E y if within(1, z)", "i8, z = 3";
    "compare-common-shift": "(x {<<nuw,<<nsw,u>>exact,s>>exact,u/exact} z) P (y \
         {<<nuw,<<nsw,u>>exact,s>>exact,u/exact} z) => x P y if {unsigned(P),true,unsigned(P),true,unsigned(P)}",
        "i8, P = u>=";
    "equal-exact-quotients": "(x s/exact z) E (y s/exact z) => x E y", "i4, E = !=";
    "equal-high-parts": "(x {u>>,s>>} C) [==,!=] (y {u>>,s>>} C) => (x ^ y) [u<,u>=] (1 << C) if shrinks", "i8, C = 5";
    "equal-low-parts": "(x << C) E (y << C) => ((x ^ y) & (-1 u>> C)) E 0 if alone", "i8, C = 5, E = !=";
    "equal-under-mask": "(x {&,|} z) E (y {&,|} z) => ((x ^ y) & {z,~z}) E 0 if alone, {true,const(z)}", "i8, E = !=";
    "compare-flipped-signs": "(x ^ {MIN,MAX}) [u<,u<=,s<,s<=] (y ^ {MIN,MAX}) => {x,y} [s<,s<=,u<,u<=] {y,x}", "i8";
    "equal-reversals": "{bswap,bitreverse}(x) E {bswap,bitreverse}(y) => x E y", "i16";
    "equal-rotations": "{fshl,fshr}(x, x, z) E {fshl,fshr}(y, y, z) => x E y", "i8, E = !=";
    "compare-shifted-ones": "(1 << x) P (1 << y) => x P y if unsigned(P)", "i8, P = u>=";
    "compare-shifted-masks": "(-1 {<<,u>>} x) P (-1 {<<,u>>} y) => y P x if unsigned(P)", "i8, P = u>=";
    "within-low-mask": "(x & y) {==,!=,u>=,u<} x => x {u<=,u>,u<=,u>} y if lowmask(y)", "i8, y = 15";
    "within-low-mask-signed": "(x & C) {s>=,s<} x => x {s<=,s>} C if lowmask(C), C s>= 0", "i8, C = 3";
    "or-within-low-mask": "(x | y) {==,!=} y => x {u<=,u>} y if lowmask(y)", "i8, y = -1 u>> a";
    "outside-low-mask": "(x & ~y) {==,!=} 0 => x {u<=,u>} y if lowmask(y)", "i8, y = -1 u>> a";
    "order-with-own-mask": "(x {&,&,|,|} y) {u>=,u<,u<=,u>} x => (x {&,&,|,|} y) {==,!=,==,!=} x", "i8";
    "equal-to-own-or": "(x | y) E x => (y & ~x) E 0 if shrinks", "i8, E = !=, x = ~a";
    "equal-to-own-mask": "(x & C) E x => (x & ~C) E 0 if alone", "i8, C = 5, E = !=";
    "equal-to-complement-or": "(x | ~y) E x => (x | y) E -1", "i8, E = !=";
    "equal-to-complement-and": "(x & ~y) E x => (x & y) E 0", "i8, E = !=";
    "equal-and-or": "(x & y) E (x | y) => x E y", "i8, E = !=";
    "equal-to-shifted-self": "(x << C) E x => x E 0 if C != 0", "i8, C = 2, E = ==";
    "xor-against-operand": "(x ^ y) {u<=,u>=,s<=,s>=} x => (x ^ y) {u<,u>,s<,s>} x if y != 0", "i8, y = a | 1";
    "equal-to-own-product": "(x * C) E x => x E 0 if (C & 1) == 0", "i8, C = 6, E = ==";
    "order-of-complement-sums": "(~x + y) {u<,u>=} y => x {u<,u>=} y", "i8";
    "below-shifted-one": "(1 << y) {u>,u<=} x => (x u>> y) {==,!=} 0 if alone, !const(x)", "i8";
    "below-low-mask": "~(-1 << y) {u>=,u<} x => (x u>> y) {==,!=} 0 if alone, !const(x)", "i8";
    "fits-in-signed": "((x << C) s>> C) {==,!=} x => (x + (MIN u>> C)) {u<,u>=} ((MIN u>> C) << 1) if C != 0",
        "i8, C = 5";
    "fits-in-narrow": "sext(trunc(x)) {==,!=} x => (x + (1 << (bits(trunc(x)) - 1))) {u<,u>=} (1 << bits(trunc(x)))",
        "i8";
    "high-half-is-sign": "(trunc(x) s>> (N - 1)) {==,!=} trunc(x u>> C) \
         => (x + (1 << (C - 1))) {u<,u>=} (1 << C) if C == N, bits(x) == (C + C)", "i8, C = 8";
    "at-most-one-bit": "{((x + -1) & x),(x & -x)} [==,!=] {0,x} => ctpop(x) [u<,u>] [2,1]", "i8";
    "exactly-one-bit": "(x ^ (x + -1)) {u>=,u<} x => ctpop(x) {u<,u>} {2,1}", "i8";
    "extreme-equals-operand": "{smax,smin,umax,umin}(x, y) [==,!=] x => x [{s>=,s<=,u>=,u<=},{s<,s>,u<,u>}] y", "i8";
    "extreme-against-operand":
        "{smax,smin,umax,umin}(x, y) [{s>,s<,u>,u<},{s<=,s>=,u<=,u>=}] x => y [{s>,s<,u>,u<},{s<=,s>=,u<=,u>=}] x",
        "i8";
    "extreme-beyond-bound": "{smax,smin,umax,umin}(x, y) [{s>,s<,u>,u<},{s<=,s>=,u<=,u>=}] z \
         => y [{s>,s<,u>,u<},{s<=,s>=,u<=,u>=}] z if x {s<=,s>=,u<=,u>=} z", "i8, x = 3, z = 5";
    "extreme-reaches-bound": "{smax,smin,umax,umin}(x, y) [{s>=,s<=,u>=,u<=},{s<,s>,u<,u>},==,!=] z \
         => y [{s>=,s<=,u>=,u<=},{s<,s>,u<,u>},==,!=] z if x {s<,s>,u<,u>} z", "i8, x = 3, z = 5";
    "shifted-bit-test": "((C {<<,u>>} y) & x) E 0 => ((x {u>>,<<} y) & C) E 0 if alone, C != 1, !const(x)",
        "i8, C = 5, E = !=";
    "low-bit-after-shift": "((x u>> y) & 1) E 0 => ((1 <<nuw y) & x) E 0 if alone, !const(x), !const(y)", "i8, E = !=";
    "differences-all-zero": "((x [^,-] y) | (z [^,-] w)) {==,!=} 0 => (x {==,!=} y) {&,|} (z {==,!=} w) if alone", "i8";
    "compare-select-arm": "(p ? x : y) P z => p ? x P z : y P z if shrinks", "i8, x = 3, y = a & 1, z = 3, P = ==";
    "compare-addresses": "ptrtoint(p) < ptrtoint(q) => p < q, and the same for inttoptr",
        "(ptr %p, ptr %q); %a = ptrtoint ptr %p to i64; %b = ptrtoint ptr %q to i64; %r = icmp ult i64 %a, %b; \
         ret i1 %r",
        "icmp" => compare_addresses;
}

fn compare_addresses(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let compare = Compare::of(plan.root)?;
    let cast = q.body.def(compare.lhs).filter(|cast| matches!(cast.op, Op::PtrToInt | Op::IntToPtr))?;
    let source = Some(cast.operand(0)).filter(|&source| q.width(source) == q.width(compare.lhs))?;
    let other = match q.unary(compare.rhs, cast.op) {
        Some(other) => Some(other).filter(|&other| q.ty(other) == q.ty(source))?,
        None => q.ctx.is_zero(compare.rhs).then(|| q.ctx.zero(q.ty(source)).into())?,
    };
    Some(plan.icmp(compare.predicate, source, other))
}
