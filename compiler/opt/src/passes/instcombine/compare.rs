//! Integer comparisons with a constant.

use passlens_ir::{ApInt, Extra, Flags, IntPredicate, Intrinsic, Op, Value};

use crate::analysis::Compare;
use crate::analysis::range::Range;
use crate::rewrite::{Edit, Plan, rules};

rules! {
    "compare-bool-with-constant": "p {==,!=,u<,s>} {false,true,true,true} => ~p", "i8";
    "compare-bools-by-logic": "p {!=,u<,s>,u<=,s>=} q => {p ^ q,~p & q,~p & q,~p | q,~p | q} if grows", "i8";
    "bools-equal": "p == q => ~(p ^ q) if grows, !const(q)", "i8";
    "strict-comparison": "x <= C => x < C + 1, and x >= C => x > C - 1", "x u<= 7", "icmp" => strict_comparison;
    "compare-at-the-edge": "x {u<,u>,u>,u<,s<,s>,s>,s<} {1,0,-2,-1,(MIN + 1),MIN,(MAX - 1),MAX} \
         => x {==,!=,==,!=,==,!=,==,!=} {0,0,-1,-1,MIN,MIN,MAX,MAX}", "i8";
    "compare-sign-bit": "x {u>,u<} {MAX,MIN} => x {s<,s>} {0,-1}", "i8";
    "compare-through-operation": "f(x) < C => x < D where the x for which f(x) < C are one range", "(x u/ 10) u< 3",
        "icmp" => compare_through_operation;

    "equal-after-xor": "(x ^ C) E D => x E (C ^ D)", "i8, C = 2, D = 4, E = !=";
    "equal-after-add": "(x + C) E D => x E (D - C) if alone || D == 0", "i8, C = 2, D = 4, E = !=";
    "equal-after-sub": "(C - x) E D => x E (C - D)", "i8, C = 2, D = 4, E = !=";
    "difference-is-zero": "(x {-,^} y) E 0 => x E y", "i8, E = !=";
    "equal-after-odd-product": "(x * C) E D => x E (D * inverse(C))", "i8, C = -3, D = 12, E = ==";
    "equal-after-exact-product": "(x *{nuw,nsw} C) E D => x E (D {u/,s/}exact C)", "i8, C = 2, D = 4, E = !=";
    "equal-after-lossless-shift": "(x {u>>exact,s>>exact} C) E D => x E (D {<<nuw,<<nsw} C)",
        "i8, C = 2, D = 4, E = !=";
    "equal-after-exact-division": "(x {u/,s/}exact C) E D => x E (D *{nuw,nsw} C)", "i8, C = 2, D = 4, E = !=";
    "lossless-shift-is-zero": "(x {<<nuw,<<nsw,u>>exact,s>>exact,u/exact,s/exact} y) E 0 => x E 0", "i8, E = !=";
    "product-is-zero": "(x *{nuw,nsw} y) E 0 => x E 0 if y != 0", "i8, y = a | 2";
    "odd-product-is-zero": "(x * y) E 0 => x E 0 if within(1, y)", "i8, y = a | 1";
    "equal-after-shl": "(x << C) E D => (x & (-1 u>> C)) E (D u>>exact C) if alone", "i8, C = 2, D = 4, E = !=";
    "equal-after-shr": "(x {u>>,s>>} C) E D => (x & (-1 << C)) E (D <<{nuw,nsw} C) if alone",
        "i8, C = 2, D = 4, E = !=";
    "equal-after-or": "(x | C) E D => (x & ~C) E (D ^ C) if within(C, D), alone", "i8, C = 2, D = 2, E = !=";
    "equal-after-reversal": "{bswap,bitreverse}(x) E C => x E {bswap,bitreverse}(C)", "i16, C = 3";
    "equal-after-rotation": "{fshl,fshr}(x, x, C) E D => x E {fshr,fshl}(D, D, C)", "i8, C = 2, D = 4, E = !=";
    "rotation-is-uniform": "[fshl,fshr](x, x, y) E {0,-1} => x E {0,-1}", "i8, E = !=";
    "abs-is-fixed-point": "abs(x) E {0,MIN} => x E {0,MIN}", "i8, E = !=";
    "count-is-extreme": "{ctpop,ctpop,ctlz,cttz}(x) E {0,N,N,N} => x E {0,-1,0,0}", "i8, E = !=";
    "trailing-zeros-equal": "cttz(x) E C => (x & ((2 << C) - 1)) E (1 << C) if alone", "i8, C = 5, E = !=";
    "leading-zeros-equal": "ctlz(x) E C => (x & (MIN s>> C)) E (MIN u>> C) if alone", "i8, C = 5, E = !=";
    "leading-zeros-above": "ctlz(x) u> C => x u< (MIN u>> C)", "i8, C = 5";
    "leading-zeros-below": "ctlz(x) u< C => x u> (-1 u>> C)", "i8, C = 5";
    "trailing-zeros-above": "cttz(x) u> C => (x & ((2 << C) - 1)) == 0 if alone", "i8, C = 5";
    "trailing-zeros-below": "cttz(x) u< C => (x & ~(-1 << C)) != 0 if alone", "i8, C = 5";
    "count-is-almost-full": "{ctpop,ctpop,ctlz,cttz}(x) {u>,u<,u<,u<} {(N - 1),N,N,N} => x {==,!=,!=,!=} {-1,-1,0,0}",
        "i8";
    "saturated-sum-is-zero": "{uadd.sat,umax}(x, y) E 0 => (x | y) E 0 if alone", "i8, E = !=";
    "saturated-difference-is-zero": "usub.sat(x, y) {==,!=} 0 => x {u<=,u>} y", "i8";
    "signed-saturated-difference": "ssub.sat(x, y) P 0 => x P y if signed(P), N != 1", "i8, P = s<";
    "signed-saturated-difference-weak": "ssub.sat(x, y) {s>,s<} {-1,1} => x {s>=,s<=} y if N != 1", "i8";
    "quotient-is-zero": "(x u/ y) {==,!=} 0 => x {u<,u>=} y", "i8";
    "constant-quotient-above": "(C u/ x) u> D => x u<= (C u/ (D +nuw 1))", "i8, C = 5, D = 2";
    "constant-quotient-below": "(C u/ x) u< D => x u> (C u/ D)", "i8, C = 5, D = 2";
    "remainder-by-power-is-zero": "(x s% C) E 0 => (x & (C - 1)) E 0 if pow2(C), alone", "i8, C = 2, E = !=";
    "remainder-by-power-equals": "(x s% C) E D => (x & (MIN | (C - 1))) E D if pow2(C), D s> 0, D u< C, alone",
        "i8, C = 16, D = 2, E = ==";
    "remainder-by-power-sign": "(x s% C) {s>,s<} 0 => (x & (MIN | (C - 1))) {s>,u>} {0,MIN} if pow2(C), C s> 0, alone",
        "i8, C = 2";
    "shifted-constant-equals": "(C << x) E D => x E (cttz(D) -nuw cttz(C)) if D != 0, (C << (cttz(D) - cttz(C))) == D",
        "i8, C = 2, D = 4, E = !=";
    "shifted-constant-never-equals":
        "(C << x) E D => 1 E 0 if D != 0, (cttz(D) u< cttz(C)) || ((C << (cttz(D) - cttz(C))) != D)",
        "i8, C = -3, D = 12, E = ==";
    "shifted-constant-is-zero": "(C {<<,u>>} x) [==,!=] 0 => x [u>=,u<] (N - {cttz,ctlz}(C))", "i8, C = -4";
    "lowered-constant-equals":
        "(C u>> x) E D => x E (ctlz(D) -nuw ctlz(C)) if D != 0, (C u>> (ctlz(D) - ctlz(C))) == D",
        "i8, C = 2, D = 2, E = !=";
    "lowered-constant-never-equals":
        "(C u>> x) E D => 1 E 0 if D != 0, (ctlz(D) u< ctlz(C)) || ((C u>> (ctlz(D) - ctlz(C))) != D)",
        "i8, C = 2, D = 4, E = !=";
    "lowered-negative-equals":
        "(C s>> x) E D => x E (ctlz(~D) -nuw ctlz(~C)) if C s< 0, D s< -1, (C s>> (ctlz(~D) - ctlz(~C))) == D",
        "i8, C = -8, D = -4, E = ==";
    "lowered-negative-is-all-ones": "(C s>> x) {==,!=} -1 => x {u>=,u<} (N - ctlz(~C)) if C s< 0", "i8, C = -4";
    "shifted-one-below": "(1 << x) u< C => x u< (N - ctlz(C - 1)) if C != 0", "i8, C = -4";
    "shifted-one-above": "(1 << x) u> C => x u>= (N - ctlz(C))", "i8, C = -4";
    "shifted-one-sign": "(1 << x) {s<,s>} C => x {==,!=} (N - 1) if C {s<= 1,s<= 0}, C != MIN", "i8, C = -4";
    "lowered-power-below": "(C u>> x) u< D => x u> (ctlz(D - 1) -nuw (ctlz(C) + 1)) if pow2(C), D u> 1",
        "i16, C = 2, D = 2";
    "lowered-power-above": "(C u>> x) u> D => x u< (ctlz(D) -nuw ctlz(C)) if pow2(C)", "i16, C = 2, D = 2";
    "lowered-negative-sign": "(C u>> x) {s<,s>} {0,-1} => x {==,!=} 0 if C s< 0", "i8, C = -4";

    "single-bit-is-set": "(x & C) E C => (x & C) !E 0 if pow2(C)", "i8, C = 2, E = !=";
    "power-is-set": "(x & y) E y => (x & y) !E 0 if !const(y), pow2(y)", "i8, y = 1 << a";
    "sign-bit-test": "(x & MIN) {==,!=} 0 => x {s>,s<} {-1,0}", "i8";
    "high-bits-clear": "(x & C) {==,!=} 0 => x {u<,u>=} -C if pow2(-C)", "i8, C = -4";
    "high-bits-set": "(x & C) {==,!=} C => x {u>=,u<} C if pow2(-C)", "i8, C = -4";
    "only-sign-in-high-bits": "(x & C) {==,!=} MIN => x {s<,s>=} (MIN - C) if pow2(-C), C != MIN", "i8, C = -4";
    "high-bits-set-by-or": "(x | C) {==,!=} x => x {u>=,u<} C if pow2(-C)", "i8, C = -4";
    "mask-after-sext":
        "(sext(x) & C) E D => (x & (trunc(C, x) | MIN)) E D if C s< 0, D s>= 0, D u< (1 << (bits(x) - 1)), alone",
        "i8, C = -127, D = 1";
    "converted-integer-bits":
        "bitcast(sitofp(x)) {==,!=,s<,s>,s<,s>} {0,0,0,0,1,-1} => x {==,!=,s<,s>,s<,s>} {0,0,0,0,1,-1}", "i16";
    "converted-unsigned-bits": "bitcast(uitofp(x)) E 0 => x E 0", "i16";
    "ceiling-is-zero": "((x u>> C) | zext((x & D) != 0)) E 0 => x E 0 if D == ~(-1 << C)", "i8, C = 2, D = 3";
    "signum-below-one": "((x s>> (N - 1)) | (-x u>> (N - 1))) s< 1 => x s< 1", "i8";
    "low-bits-only": "(x | C) {==,!=} C => x {u<=,u>} C if lowmask(C)", "i8, C = 3";
    "sign-through-mask": "(x {&,|} C) [s<,s>] [0,-1] => x [s<,s>] [0,-1] if C {s<,s>=} 0", "i8, C = -4";
    "sign-through-xor": "(x ^ C) [s<,s>] [0,-1] => x {[s<,s>] [0,-1],[s>,s<] [-1,0]} if C {s>=,s<} 0", "i8, C = -4";
    "sign-through-shift": "(x {s>>,<<nsw} y) [s<,s>] [0,-1] => x [s<,s>] [0,-1]", "i8";
    "sign-through-lossless-shl": "(x <<nsw y) [s<,s>] [1,0] => x [s<,s>] [1,0]", "i8";
    "sign-of-shl": "(x << C) {s<,s>} {0,-1} => (x & (MIN u>> C)) {!=,==} 0 if alone", "i8, C = 5";
    "sign-of-high-part":
        "trunc(x {u>>,s>>} C) [s<,s>] [0,-1] => x [s<,s>] [0,-1] if C == (bits(x) - bits(trunc(x {u>>,s>>} C)))",
        "i8, C = 8";
    "sign-of-minimum": "{smin,smax}(x, y) {s>,s<} 0 => x {s>,s<} 0 if y {s>,s<} 0", "i8, y = (a & 7) | 1";
    "sign-of-decrement-mask": "{((x + -1) & ~x),((x + -1) | x)} [s<,s>] [0,-1] => x {[==,!=],[s<=,s>]} 0", "i8";
    "sign-of-either-negation": "(x | -x) {s<,s>} {0,-1} => x {!=,==} 0", "i8";
    "sign-of-lowest-bit": "(x & -x) {s<,s>} {0,-1} => x {==,!=} MIN", "i8";
    "sign-of-square": "(x *nsw x) {==,!=,s>,s<} {0,0,0,1} => x {==,!=,!=,==} 0", "i4";
    "sign-of-scaled": "(x *nsw C) [s<,s>,s<,s>] [0,0,1,-1] => x [s>,s<,s>,s<] [0,0,-1,1] if C s< 0", "i8, C = -3";
    "sign-of-or-with-constant": "(x | C) {s<,s>=} D => x {s<,s>=} 0 if D s>= 0, C s>= D", "i8, C = 12, D = 5";
    "or-above-constant": "(x | C) s> D => x s> -1 if D s>= 0, C s> D", "i8, C = 12, D = 5";
    "negation-against-constant": "-nsw x P C => -nsw C P x if signed(P)", "i8, C = 5, P = s<";
    "high-bits-equal-by-range": "(x & C) {u<,u>} D => x {u<,u>} {D,(D | ~C)} if pow2(-C), {within(D, C),true}",
        "i8, C = -8, D = 16";
    "wide-product-overflows":
        "(zext(x) * zext(y)) u> C => overflow(umulo(x, y)) if C == ~(-1 << bits(x)), (N u>> 1) u>= bits(x), shrinks",
        "i8, C = 15";
    "select-is-zero": "(p ? x : y) {==,!=} 0 => {~p,p} if x != 0, y == 0", "i8, x = a | 1, y = 0";
    "remainder-is-dividend": "(x u% y) {==,!=} x => x {u<,u>=} y", "i4";
    "sign-of-exact-difference": "(x -nsw y) {s<,s>,s>,s<} {0,0,-1,1} => x {s<,s>,s>=,s<=} y", "i8";
    "masked-below-power": "(x & C) u< D => (x & (C & -D)) == 0 if pow2(D), alone", "i8, C = 5, D = 2";
    "masked-above-mask": "(x & C) u> D => (x & (C & ~D)) != 0 if lowmask(D), alone", "i8, C = -8, D = 3";
    "masked-above-low-bits": "(x & C) u> D => (x & C) != 0 if D u< (C & -C)", "i8, C = -8, D = 3";
    "mask-after-shift-right": "((x {u>>,s>>} C) & D) E K => (x & (D <<nuw C)) E (K <<nuw C) if alone",
        "i8, C = 3, D = 8, E = ==, K = 7";
    "mask-after-shift-left": "((x << C) & D) E K => (x & (D u>> C)) E (K u>>exact C) if alone",
        "i4, C = 2, D = -3, E = !=, K = 12";
    "mask-of-shifted-one": "((1 << x) & C) {==,!=} 0 => x {!=,==} log2(C)", "i8, C = 2";
    "mask-of-shifted-power":
        "((C << x) & D) {==,!=} 0 => x {u>=,u<} ((N - ctlz(D)) -nuw log2(C)) if lowmask(D | (C - 1))",
        "i8, C = 4, D = 15";
    "low-mask-of-shifted-one": "((1 << x) & C) {==,!=} 0 => x {u>=,u<} log2(C + 1)", "i8, C = 3";
    "mask-after-trunc": "(trunc(x) & C) E D => (x & zext(C, x)) E zext(D, x) if alone, scalar(x)",
        "i8, C = 2, D = 4, E = !=";
    "mask-after-offset": "((x + C) & D) E K => (x & D) E ((K - C) & D) if lowmask(D), within(K, D), alone",
        "i8, C = -8, D = 3, E = ==, K = 3";
    "mask-after-flip": "((x ^ C) & D) E K => (x & D) E (K ^ (C & D)) if alone", "i8, C = -8, D = 3, E = ==, K = 3";
    "flipped-sign": "(x ^ MIN) {u<,u>,s<,s>} C => x {s<,s>,u<,u>} (C ^ MIN)", "i8, C = -4";
    "flipped-magnitude": "(x ^ MAX) {u<,u>,s<,s>} C => x {s>,s<,u>,u<} (C ^ MAX)", "i8, C = -4";
    "flipped-all": "~x P C => ~C P x", "i8, C = 5, P = s<=";
    "flipped-low-bits-above": "(x ^ C) u> D => x u> D if lowmask(D), within(C, D)", "i8, C = 4, D = 15";
    "flipped-low-bits-below": "(x ^ C) u< D => x u< D if pow2(D), C u< D", "i8, C = 2, D = 4";
    "flipped-high-bits-above": "(x ^ C) u> D => x u< ~D if lowmask(D), within(~D, C)", "i8, C = -8, D = 15";
    "flipped-high-bits-below": "(x ^ C) u< D => x u> ~D if pow2(D), within(-D, C)", "i4, C = -2, D = 2";
    "flipped-by-sign-below": "(x ^ (x s>> C)) u< D => (x + D) u< (D <<nuw 1) if pow2(D), C != 0, alone",
        "i8, C = 5, D = 2";
    "offset-below-power": "(x + C) u< D => (x & -D) == -C if pow2(D), (C & (D - 1)) == 0, alone", "i16, C = 2, D = 2";
    "offset-above-mask": "(x + C) u> D => (x & ~D) != -C if lowmask(D), (C & D) == 0, alone", "i8, C = -8, D = 3";
    "offset-above": "(x + C) u> D => (x + ((C - D) - 1)) u< ~D if alone", "i8, C = 5, D = 2";
    "constant-minus": "(C -{nuw,nsw} x) P D => (C -{nuw,nsw} D) P x if {unsigned(P),signed(P)}",
        "i8, C = -3, D = 12, P = !=";
    "constant-minus-below": "(C - x) u< D => (x | (D - 1)) == C if pow2(D), within(D - 1, C), alone",
        "i8, C = 5, D = 2";
    "shl-below-power": "(x << C) u< D => (x & (-D u>> C)) == 0 if pow2(D), alone", "i8, C = 5, D = 2";
    "shl-above-mask": "(x << C) u> D => (x & (~D u>> C)) != 0 if lowmask(D), alone", "i8, C = 4, D = 15";
    "exact-trunc-compare": "trunc {nuw,nsw}(x) P C => x P {zext,sext}(C, x) if {unsigned(P),true}",
        "i8, C = -8, P = !=";
    "trunc-of-known-high-bits":
        "trunc(x) E C => x E (zext(C, x) | (ones(x) & (-1 << bits(C)))) if within(-1 << bits(C), zeros(x) | ones(x))",
        "i8, x = a | -256, C = 3";
    "abs-below": "abs(x) u< C => (x + (C - 1)) u< ((C << 1) - 1) if C s> 0, alone", "i8, C = 5";
    "three-way-result": "cmp(x, y) compared with a constant is a comparison of x and y",
        "ucmp(x, y) s> 0", "icmp" => three_way_result;
    "compare-bool-sums": "a comparison of extended booleans is logic on them",
        "(zext(p) + sext(q)) == 0", "icmp" => compare_bool_sums;
    "compare-at-range-edge": "x < C => x == C - 1 where x can be no less, and the like",
        "(x & 6) u> 5", "icmp" => compare_at_range_edge;
}

fn strict_comparison(plan: &mut Plan) -> Option<Value> {
    let compare = Compare::of(plan.root).filter(|compare| compare.predicate.holds_when_equal())?;
    let strict = plan.q.with_other_strictness(compare)?;
    plan.edit(Edit::SetExtra(plan.inst(), Extra::ICmp(strict.predicate)));
    plan.edit(Edit::DropPromises(plan.inst()));
    plan.set_operand(1, strict.rhs)
}

/// A test of whether `value` is in `range`: one comparison, or an addition and a comparison.
pub fn range_test(plan: &mut Plan, value: Value, range: &Range) -> Value {
    if range.is_empty() || range.is_full() {
        return plan.truth(range.is_full());
    }
    if let Some((predicate, bound)) = range.as_comparison() {
        return plan.compare_with(predicate, value, bound);
    }
    let shifted = plan.with_int(Op::Add, value, range.first().neg());
    plan.compare_with(IntPredicate::Ult, shifted, range.span().add_i64(1))
}

/// The least unsigned number for which `reached` holds. It must hold for all greater ones too.
pub fn first_where(bits: u32, reached: &dyn Fn(&ApInt) -> bool) -> Option<ApInt> {
    let (mut low, mut span) = (ApInt::zero(bits), ApInt::all_ones(bits));
    if !reached(&span) {
        return None;
    }
    while !span.is_zero() {
        let half = span.lshr(1);
        let middle = low.add(&half);
        (low, span) = if reached(&middle) { (low, half) } else { (middle.add_i64(1), span.sub(&half).add_i64(-1)) };
    }
    Some(low)
}

type Function<'a> = Box<dyn Fn(&ApInt) -> ApInt + 'a>;

/// An operation on one value that never falls as the value rises: the value, the order, where it is defined, and it.
fn as_monotone<'a>(plan: &Plan<'a>, value: Value, prefers_signed: bool) -> Option<(Value, bool, Range, Function<'a>)> {
    let data = plan.q.body.def(value)?;
    let op = data.op;
    let source = *data.operands().first()?;
    let bits = plan.q.ctx.scalar_int_bits(plan.q.ty(source)).filter(|&bits| (2..=128).contains(&bits))?;
    let whole = |signed| {
        if signed { Range::inclusive(ApInt::signed_min(bits), ApInt::signed_max(bits)) } else { Range::full(bits) }
    };
    if matches!(op, Op::ZExt | Op::SExt) {
        let wide = plan.q.width(value)?;
        let extend = move |x: &ApInt| if op == Op::SExt { x.sext_or_trunc(wide) } else { x.zext_or_trunc(wide) };
        return Some((source, op == Op::SExt, whole(op == Op::SExt), Box::new(extend)));
    }
    let constant = plan.q.int(*data.operands().get(1)?).filter(|constant| constant.bits() == bits)?;
    let has = |flag| data.flags.contains(flag);
    let signed = match (op, data.intrinsic()) {
        (Op::Add | Op::Mul | Op::Shl, _) => {
            has(if prefers_signed { Flags::NSW } else { Flags::NUW }).then_some(prefers_signed)?
        }
        (Op::LShr | Op::UDiv, _) => false,
        (Op::AShr | Op::SDiv, _) => true,
        (_, Some(Intrinsic::UMin | Intrinsic::UMax | Intrinsic::UAddSat | Intrinsic::USubSat)) => false,
        (_, Some(Intrinsic::SMin | Intrinsic::SMax | Intrinsic::SAddSat | Intrinsic::SSubSat)) => true,
        _ => return None,
    };
    let scales = matches!(op, Op::Mul | Op::UDiv | Op::SDiv);
    if scales && (constant.is_zero() || signed && constant.is_negative())
        || op.is_shift() && constant.below(bits).is_none()
    {
        return None;
    }
    let no_wrap = if signed { Flags::NSW } else { Flags::NUW };
    let exact = move |x: &ApInt| match data.intrinsic() {
        Some(intrinsic) => crate::analysis::fold::int_intrinsic(intrinsic, &[x, constant], bits)?,
        None => crate::analysis::fold::int_binary(op, data.flags & no_wrap, x, constant),
    };
    // Where it would wrap it is poison, so it may as well stay at the nearest end.
    let ends = whole(signed);
    let saturated = move |x: &ApInt| {
        let is_below = signed && if op == Op::Add { constant.is_negative() } else { x.is_negative() };
        exact(x).unwrap_or_else(|| if is_below { ends.min(signed) } else { ends.max(signed) })
    };
    Some((source, signed, whole(signed), Box::new(saturated)))
}

fn compare_through_operation(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let compare = Compare::of(plan.root)?;
    let region = Range::satisfying(compare.predicate, q.int(compare.rhs)?);
    let inner = q.body.def(compare.lhs)?;
    let is_offset = inner.op == Op::Add && !compare.predicate.is_equality();
    let (source, preimage) =
        match q.with_int(compare.lhs, Op::Add).map(|(source, by)| (source, region.offset(&by.neg()))) {
            Some((source, moved)) if is_offset && moved.as_comparison().is_some() => (source, moved),
            _ if compare.predicate.is_equality() && matches!(inner.op, Op::Add | Op::Mul | Op::Shl) => return None,
            _ if compare.predicate.is_equality() && inner.flags.contains(Flags::EXACT) => return None,
            _ => {
                let (source, signed, domain, function) = as_monotone(plan, compare.lhs, compare.predicate.is_signed())?;
                let is_inverted = region.wraps(signed);
                let region = if is_inverted { region.inverse() } else { region };
                let is_less = |a: &ApInt, b: &ApInt| if signed { a.slt(b) } else { a.ult(b) };
                let domain = Range::inclusive(domain.min(signed), domain.max(signed));
                let search = |reached: &dyn Fn(&ApInt) -> bool| {
                    let offset = domain.min(signed);
                    first_where(offset.bits(), &|x| reached(&function(&x.add(&offset)))).map(|x| x.add(&offset))
                };
                let start = search(&|y| !is_less(y, &region.min(signed)));
                let end = search(&|y| is_less(&region.max(signed), y));
                let inside = match start.filter(|start| Some(start) != end.as_ref() && !region.is_empty()) {
                    Some(start) => Range::inclusive(start, end.map_or(domain.max(signed), |end| end.add_i64(-1))),
                    None => Range::empty(domain.bits()),
                };
                (source, if is_inverted { inside.inverse() } else { inside })
            }
        };
    let needs_offset = preimage.as_comparison().is_none() && !preimage.is_empty() && !preimage.is_full();
    if needs_offset && matches!(inner.op, Op::Add | Op::LShr | Op::AShr) {
        return None;
    }
    let test = range_test(plan, source, &preimage);
    let test = plan.within_budget(test, 0)?;
    (q.body.has_one_use(compare.lhs) || plan.may_compare_copy(compare.lhs)).then_some(test)
}

fn three_way_result(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let compare = Compare::of(plan.root)?;
    let bound = q.int(compare.rhs)?;
    let call = q.body.def(compare.lhs)?;
    let signed =
        call.intrinsic().filter(|which| matches!(which, Intrinsic::SCmp | Intrinsic::UCmp))? == Intrinsic::SCmp;
    let holds_for = |result| u8::from(compare.predicate.holds(&ApInt::from_i64(bound.bits(), result), bound));
    let outcomes = holds_for(0) | holds_for(1) << 1 | holds_for(-1) << 2;
    Some(match IntPredicate::from_outcomes(outcomes, signed) {
        Some(predicate) => plan.icmp(predicate, call.operand(0), call.operand(1)),
        None => plan.truth(outcomes != 0),
    })
}

/// What `value` is when the booleans that it is made from, which are noted in `inputs`, are the bits of `case`.
fn value_in_case(plan: &Plan, value: Value, inputs: &mut Vec<Value>, case: usize, levels: u8) -> Option<ApInt> {
    let q = plan.q;
    if let Some(constant) = q.ctx.as_splat_int(value) {
        return Some(constant.clone());
    }
    let data = q.body.def(value)?;
    let source = *data.operands().first()?;
    if data.op.is_int_binary() && !data.op.is_int_division() {
        let mut operand = |index| value_in_case(plan, data.operand(index), inputs, case, levels.checked_sub(1)?);
        return crate::analysis::fold::int_binary(data.op, Flags::empty(), &operand(0)?, &operand(1)?);
    }
    if !matches!(data.op, Op::ZExt | Op::SExt | Op::Select) || q.ty(source) != plan.root.ty {
        return None;
    }
    let index = inputs.iter().position(|&input| input == source).unwrap_or_else(|| {
        inputs.push(source);
        inputs.len() - 1
    });
    let is_true = index < 2 && case >> index & 1 == 1;
    match data.op {
        Op::Select => q.ctx.as_splat_int(data.operand(if is_true { 1 } else { 2 })).cloned(),
        op => Some(ApInt::from_i64(q.width(value)?, i64::from(is_true) * if op == Op::ZExt { 1 } else { -1 })),
    }
}

fn compare_bool_sums(plan: &mut Plan) -> Option<Value> {
    let compare = Compare::of(plan.root)?;
    let mut inputs = Vec::new();
    let mut table = 0;
    for case in 0..4 {
        let mut side = |value| value_in_case(plan, value, &mut inputs, case, 2);
        table |= u8::from(compare.predicate.holds(&side(compare.lhs)?, &side(compare.rhs)?)) << case;
    }
    let (a, b) = match inputs[..] {
        [a] => (a, a),
        [a, b] => (a, b),
        _ => return None,
    };
    let result = super::truth_table::from_table(plan, a, b, table);
    plan.within_budget(result, 0)
}

fn compare_at_range_edge(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let compare = Compare::of(plan.root).filter(|compare| !compare.predicate.is_equality())?;
    let bound = q.int(compare.rhs)?;
    let signed = compare.predicate.is_signed();
    let possible = q.tight_range(compare.lhs, signed);
    let region = Range::satisfying(compare.predicate, bound);
    let is_sign_test = signed
        && (bound.is_zero() && compare.predicate.is_less() || bound.is_all_ones() && !compare.predicate.is_less());
    for (predicate, side) in [(IntPredicate::Eq, &region), (IntPredicate::Ne, &region.inverse())] {
        if let Some(only) =
            possible.exact_intersection(side).as_ref().and_then(Range::as_single).filter(|_| !is_sign_test)
        {
            return Some(plan.compare_with(predicate, compare.lhs, only.clone()));
        }
    }
    let same_sign = if bound.is_negative() { possible.is_negative() } else { possible.is_non_negative() };
    (signed && same_sign).then(|| {
        plan.edit(Edit::SetExtra(plan.inst(), Extra::ICmp(compare.predicate.with_signedness(false))));
        plan.edited(Edit::SetFlags(plan.inst(), Flags::SAMESIGN))
    })?
}
