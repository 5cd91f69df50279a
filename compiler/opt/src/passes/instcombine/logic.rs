//! Conditions joined by `and`, `or` and `xor`, or by the selects that mean the same.

use passlens_ir::{ApInt, Flags, FloatPredicate, IntPredicate, Op, Value};

use super::compare::range_test;
use crate::analysis::Compare;
use crate::analysis::range::Range;
use crate::rewrite::{Edit, Plan, rules};

rules! {
    "same-operands": "(x < y) | (x == y) => x <= y, and so for any two comparisons of one pair", "(x u< y) | (x == y)",
        "and or xor select" => same_operands;
    "join-ranges": "two tests of one value against constants are one test of a range", "(x u> 3) & (x u< 9)",
        "and or xor select" => join_ranges;
    "join-bit-tests": "(x & C) == A && (x & D) == B => (x & (C | D)) == (A | B)", "((x & 1) == 0) & ((x & 4) != 0)",
        "and or select" => join_bit_tests;
    "both-zero": "(x {==,!=} 0) {&,|} (y {==,!=} 0) => (x | y) {==,!=} 0", "i8";
    "both-all-ones": "(x {==,!=} -1) {&,|} (y {==,!=} -1) => (x & y) {==,!=} -1", "i8";
    "both-negative": "(x s< 0) {&,|,^} (y s< 0) => (x {&,|,^} y) s< 0", "i8";
    "both-non-negative": "(x s> -1) {&,|} (y s> -1) => (x {|,&} y) s> -1", "i8";
    "signs-differ": "(x s> -1) ^ (y {s> -1,s< 0}) => (x ^ y) {s< 0,s> -1}", "i8";
    "both-below-power": "(x {u<,u>} C) {&,|} (y {u<,u>} C) => (x | y) {u<,u>} C if {pow2,lowmask}(C), shrinks",
        "i8, C = 2";
    "both-high-bits-set": "(x {u>,u<} C) {&,|} (y {u>,u<} C) => (x & y) {u>,u<} C if {pow2(~C),pow2(-C)}, shrinks",
        "i8, C = -9";
    "equal-and-zero": "(x {==,!=} y) {&,|} (y {==,!=} 0) => (x | y) {==,!=} 0", "i8";
    "non-negative-and-below": "(x s> -1) & (x u< y) => x u< y if y s>= 0", "i8, y = a & 7";
    "signs-agree": "((x s< 0) & (y s< 0)) | ((x | y) s> -1) => (x ^ y) s> -1", "i8";
    "signs-agree-merged": "((x & y) {s<,s>} {0,-1}) {|,&} ((x | y) {s>,s<} {-1,0}) => (x ^ y) {s>,s<} {-1,0}", "i8";
    "masks-both-clear": "((x & y) {==,!=} 0) {&,|} ((x & z) {==,!=} 0) => (x & (y | z)) {==,!=} 0", "i8";
    "masks-both-set":
        "((x & y) {==,!=} y) {&,|} ((x & z) {==,!=} z) => (x & (y | z)) {==,!=} (y | z) if defined(y), defined(z)",
        "i8";
    "masks-both-cover": "((x & y) {==,!=} x) {&,|} ((x & z) {==,!=} x) => (x & (y & z)) {==,!=} x", "i8";
    "powers-both-set":
        "((x & y) {!=,==} 0) {&,|} ((x & z) {!=,==} 0) => (x & (y | z)) {==,!=} (y | z) if pow2(y), pow2(z)",
        "i8, y = 1 << a, z = 1 << b";
    "bit-tests-differ": "((x & z) {==,!=} 0) ^ ((y & z) [==,!=] 0) \
         => ((x ^ y) & z) {[!=,==],[==,!=]} 0 if pow2z(z), {[true,pow2(z)],[pow2(z),true]}", "i8, z = 4";
    "signed-range-check": "(x {s>,s<} {-1,0}) {&,|} (x [{s<,s>=},{s<=,s>}] y) => x [{u<,u>=},{u<=,u>}] y if y s>= 0",
        "i8, y = a & 15";
    "zero-or-above": "(x {==,!=} 0) {|,&} (x {u>,u<=} y) => (x + -1) {u>=,u<} y", "i8";
    "constant-or-above": "(x {==,!=} C) {|,&} ((x + -C) {u>,u<=} y) => (x + ~C) {u>=,u<} y", "i8, C = -4";
    "zero-or-one-bit": "(x {==,!=} 0) {|,&} (ctpop(x) {==,!=} 1) => ctpop(x) {u<,u>} {2,1}", "i8";
    "non-zero-with-one-bit": "(x {!=,==} 0) {&,|} (ctpop(x) {u<,u>} {2,1}) => ctpop(x) {==,!=} 1", "i8";
    "zero-or-power": "(x {==,!=} 0) {|,&} (x {==,!=} y) => (x & y) {==,!=} x if !const(y), pow2z(y), defined(x)",
        "i8, y = 1 << a";
    "difference-non-zero": "((x - y) {!=,==} 0) {&,|} (x {u>=,u<} y) => x {u>,u<=} y", "i8";
    "sum-wraps-to-non-zero": "((x + y) {!=,==} 0) {&,|} ((x + y) {u<,u>=} x) => -y {u<,u>=} x if y != 0",
        "i8, y = a | 1";
    "equal-to-constant-in-other":
        "(x {==,!=} C) {&,|} (y P x) => (x {==,!=} C) {&,|} (y P C) if single(y P x), !const(y)", "i8, C = 5, P = s<=";
    "equal-halves":
        "(trunc(x) {==,!=} trunc(y)) {&,|} ((x ^ y) {u<,u>} C) => x {==,!=} y if C == ((1 << bits(trunc(x))) - {0,1})",
        "i4, C = 16";
    "both-ordered": "(x {ord,uno} 0.0) {&,|} (y {ord,uno} 0.0) => x {ord,uno} y", "half";
    "float-within-magnitude": "(x {olt,ole,ult,ule} C) & (x {ogt,oge,ugt,uge} fneg(C)) => fabs(x) {olt,ole,ult,ule} C",
        "half, C = 3.0";
    "float-beyond-magnitude": "(x {ogt,oge,ugt,uge} C) | (x {olt,ole,ult,ule} fneg(C)) => fabs(x) {ogt,oge,ugt,uge} C",
        "half, C = 3.0";
    "ordered-and-unordered-test": "(x ord 0.0) & ([x,fabs(x)] {ueq,une,ult,ule,ugt,uge} C) \
         => [x,fabs(x)] {oeq,one,olt,ole,ogt,oge} C if nonan(C)", "half, C = 3.0";
    "unordered-or-ordered-test": "(x uno 0.0) | ([x,fabs(x)] {oeq,one,olt,ole,ogt,oge} C) \
         => [x,fabs(x)] {ueq,une,ult,ule,ugt,uge} C if nonan(C)", "half, C = 3.0";
    "overflow-or-non-zero": "overflow(umulo(x, y)) | (value(umulo(x, y)) != 0) => (x != 0) & (y != 0)", "i8";
    "overflow-or-above": "overflow(umulo(x, C)) | (value(umulo(x, C)) u> D) => x u> (D u/ C)", "i8, C = 5, D = 2";
    "regroup-conditions": "(p & q) & r => (p & r) & q where p and r make one test", "((x u> 3) & p) & (x u< 9)",
        "and or select" => regroup_conditions;
    "logical-to-bitwise": "p && q => p & q if q can be poison only where p is", "(x u< 4) && ((x & 9) == 1)",
        "select" => logical_to_bitwise;
    "logical-de-morgan": "~p {&&,||} ~q => ~(p {||,&&} q) if shrinks", "i8";
    "logical-not-inwards": "~(~p {&&,||} q) => p {||,&&} ~q if shrinks", "i8";
    "logical-absorbs-complement": "p {&&,||} [(~p {||,&&} q),(q {||,&&} ~p)] => p {&&,||} q", "i8";
    "logical-complement-absorbs": "~p {&&,||} [(p {||,&&} q),(q {||,&&} p)] => ~p {&&,||} q", "i8";
    "logical-factor": "(p {&&,||} q) {||,&&} (p {&&,||} r) => p {&&,||} (q {||,&&} r) if shrinks", "i8";
    "logical-factor-mixed":
        "[(p {&&,||} q),(q {&&,||} p)] {||,&&} [(r {&&,||} p),(p {&&,||} r)] => p {&&,||} (q {||,&&} r) if shrinks",
        "i8";
    "logical-factor-last": "(q {&&,||} p) {||,&&} (r {&&,||} p) => (q {||,&&} r) {&&,||} p if shrinks", "i8";
    "logic-as-select": "[(p && q),(q && p)] || [(~p && r),(~p && r)] => p ? q : r", "i8";
    "logic-as-select-inverted": "(~p && r) || (p && q) => p ? q : r", "i8";
}

/// The operation and the two conditions, which are booleans.
fn joined(plan: &Plan) -> Option<(Op, Value, Value)> {
    let root = plan.root;
    let is_xor = root.op == Op::Xor && plan.q.is_bool(root.operand(0));
    if is_xor { Some((Op::Xor, root.operand(0), root.operand(1))) } else { plan.q.logic_of(root) }
}

fn combine(op: Op, a: u8, b: u8) -> u8 {
    match op {
        Op::And => a & b,
        Op::Or => a | b,
        _ => a ^ b,
    }
}

fn same_operands(plan: &mut Plan) -> Option<Value> {
    let (op, a, b) = joined(plan)?;
    merge_predicates(plan, op, a, b)
}

fn merge_predicates(plan: &mut Plan, op: Op, a: Value, b: Value) -> Option<Value> {
    let (a, b) = (plan.q.body.def(a)?, plan.q.body.def(b)?);
    if let (Some(first), Some(second)) = (Compare::of(a), Compare::of(b)) {
        let second = second.about(first.lhs).filter(|second| second.rhs == first.rhs)?;
        let signed = first.predicate.is_signed() || second.predicate.is_signed();
        if signed && (first.predicate.is_unsigned() || second.predicate.is_unsigned()) {
            return None;
        }
        let outcomes = combine(op, first.predicate.outcomes(), second.predicate.outcomes());
        return Some(match IntPredicate::from_outcomes(outcomes, signed) {
            Some(predicate) => plan.icmp(predicate, first.lhs, first.rhs),
            None => plan.truth(outcomes != 0),
        });
    }
    let (first, second) = (a.float_predicate()?, b.float_predicate()?);
    let (x, y) = (a.operand(0), a.operand(1));
    let second = if b.operands() == [x, y] { second } else { (b.operands() == [y, x]).then(|| second.swapped())? };
    Some(plan.fcmp(
        FloatPredicate::from_outcomes(combine(op, first.outcomes(), second.outcomes())),
        a.flags & b.flags,
        x,
        y,
    ))
}

/// The ways to read a condition as a value and the range that it is tested for.
fn as_range_tests(plan: &Plan, condition: Value) -> impl Iterator<Item = (Value, Range)> + use<> {
    let q = plan.q;
    let compare = q.as_compare(condition);
    let direct =
        compare.and_then(|compare| Some((compare.lhs, Range::satisfying(compare.predicate, q.int(compare.rhs)?))));
    let inner = direct.as_ref().and_then(|(value, region)| {
        if let Some((source, offset)) = q.with_int(*value, Op::Add) {
            return Some((source, region.offset(&offset.neg())));
        }
        let (source, mask) = q.with_int(*value, Op::And).filter(|(_, mask)| mask.neg().is_power_of_two())?;
        let bound = q.int(compare?.rhs).filter(|bound| bound.is_subset_of(mask))?;
        let block = Range::inclusive(bound.clone(), bound.or(&mask.not()));
        compare?
            .predicate
            .is_equality()
            .then(|| (source, if region.as_single().is_some() { block } else { block.inverse() }))
    });
    direct.into_iter().chain(inner)
}

fn join_ranges(plan: &mut Plan) -> Option<Value> {
    let (op, a, b) = joined(plan)?;
    let test = merge_ranges(plan, op, a, b)?;
    plan.within_budget(test, 0)
}

fn merge_ranges(plan: &mut Plan, op: Op, a: Value, b: Value) -> Option<Value> {
    let pair = |(value, first): (Value, Range)| {
        as_range_tests(plan, b).find(|(other, _)| *other == value).map(|(_, second)| (value, first, second))
    };
    let (value, first, second) = as_range_tests(plan, a).find_map(pair)?;
    let merged = match op {
        Op::And => first.exact_intersection(&second),
        Op::Or => first.exact_union(&second),
        _ => Some(first.exact_union(&second)?.exact_intersection(&first.exact_intersection(&second)?.inverse())?),
    };
    if let Some(range) = merged {
        return Some(range_test(plan, value, &range));
    }
    // Two ranges that differ in one bit are one range once that bit is cleared.
    let (first, second) = if op == Op::And { (first.inverse(), second.inverse()) } else { (first, second) };
    let bit = first.first().xor(second.first());
    let is_twin = bit.is_power_of_two() && first.last().xor(second.last()) == bit && first.span() == second.span();
    if !is_twin || first.wraps(false) || second.wraps(false) || !first.span().ult(&bit) || !plan.may_compare_copy(value)
    {
        return None;
    }
    let lower = if first.first().ult(second.first()) { first } else { second };
    let cleared = plan.with_int(Op::And, value, bit.not());
    Some(range_test(plan, cleared, &if op == Op::And { lower.inverse() } else { lower }))
}

/// `(value & mask) == bits`, or its inverse.
struct BitTest {
    value: Value,
    mask: ApInt,
    bits: ApInt,
    is_equal: bool,
}

/// Reads a condition that has the outcome `holds` as a test of bits, as an equality if it can.
fn as_bit_test(plan: &Plan, condition: Value, holds: bool) -> Option<BitTest> {
    let q = plan.q;
    if let Some(operand) = q.as_not(condition).filter(|&operand| q.as_not(operand).is_none()) {
        return as_bit_test(plan, operand, !holds);
    }
    if let Some(value) = q.unary(condition, Op::Trunc) {
        let width = q.width(value)?;
        return Some(BitTest { value, mask: ApInt::one(width), bits: ApInt::new(width, holds.into()), is_equal: true });
    }
    let compare = q.as_compare(condition)?.with_outcome(holds);
    let region = Range::satisfying(compare.predicate, q.int(compare.rhs)?);
    let is_block = |range: &Range| {
        !range.is_empty()
            && !range.is_full()
            && range.span().add_i64(1).is_power_of_two()
            && !range.first().intersects(&range.span())
    };
    let is_equal = is_block(&region);
    let block = Some(if is_equal { region } else { region.inverse() }).filter(is_block)?;
    let mut test = BitTest { value: compare.lhs, mask: block.span().not(), bits: block.first().clone(), is_equal };
    if let Some((source, mask)) = q.with_int(test.value, Op::And) {
        (test.value, test.mask) = (source, test.mask.and(mask));
    }
    if let Some(source) = q.unary(test.value, Op::Trunc) {
        let width = q.width(source)?;
        test = BitTest {
            value: source,
            mask: test.mask.zext_or_trunc(width),
            bits: test.bits.zext_or_trunc(width),
            is_equal,
        };
    }
    if !test.bits.is_subset_of(&test.mask) {
        return None;
    }
    if !test.is_equal && test.mask.is_power_of_two() {
        (test.bits, test.is_equal) = (test.bits.xor(&test.mask), true);
    }
    Some(test)
}

fn join_bit_tests(plan: &mut Plan) -> Option<Value> {
    let (op, a, b) = joined(plan)?;
    let test = merge_bit_tests(plan, op, a, b)?;
    plan.within_budget(test, 0)
}

/// An `or` is handled as the inverse of an `and` of the inverses.
fn merge_bit_tests(plan: &mut Plan, op: Op, a: Value, b: Value) -> Option<Value> {
    let is_and = op == Op::And;
    let (first, second) = (as_bit_test(plan, a, is_and)?, as_bit_test(plan, b, is_and)?);
    let (first, second) = if first.is_equal { (first, second) } else { (second, first) };
    if first.value != second.value {
        return None;
    }
    let conflicts = first.bits.xor(&second.bits).intersects(&first.mask.and(&second.mask));
    let both = first.mask.or(&second.mask);
    let own = second.mask.and(&first.mask.not());
    let (mask, bits, is_equal) = match (first.is_equal, second.is_equal) {
        (true, true) if conflicts => return Some(plan.truth(!is_and)),
        (true, true) => (both, first.bits.or(&second.bits), true),
        (true, false) if conflicts => (first.mask, first.bits, true),
        (true, false) if own.is_zero() => return Some(plan.truth(!is_and)),
        (true, false) if own.is_power_of_two() => (both, first.bits.or(&second.bits.not().and(&own)), true),
        (false, false) if !conflicts && both == first.mask => (second.mask, second.bits, false),
        (false, false) if !conflicts && both == second.mask => (first.mask, first.bits, false),
        _ => return None,
    };
    let masked = plan.with_int(Op::And, first.value, mask);
    Some(plan.compare_with(if is_equal == is_and { IntPredicate::Eq } else { IntPredicate::Ne }, masked, bits))
}

fn regroup_conditions(plan: &mut Plan) -> Option<Value> {
    let (q, (op, left, right)) = (plan.q, joined(plan)?);
    [(left, right), (right, left)].into_iter().find_map(|(group, outer)| {
        let (_, a, b) = q.as_logic(group).filter(|&(inner, ..)| inner == op && q.body.has_one_use(group))?;
        let is_logical = plan.root.op == Op::Select || q.body.def_if(group, Op::Select).is_some();
        // The merged test takes the place of the earlier of the two, which looks at the same value.
        let order = if group == left { [a, b, outer] } else { [outer, a, b] };
        let pairs = if group == left { [(0, 2), (1, 2)] } else { [(0, 1), (0, 2)] };
        pairs.into_iter().find_map(|(early, late)| {
            let (x, y) = (order[early], order[late]);
            let merged = merge_predicates(plan, op, x, y)
                .or_else(|| merge_ranges(plan, op, x, y))
                .or_else(|| merge_bit_tests(plan, op, x, y))?;
            let other = order[3 - early - late];
            let (first, second) = if early == 0 { (merged, other) } else { (other, merged) };
            let result = if is_logical { plan.logic(op, first, second) } else { plan.binary(op, first, second) };
            plan.within_budget(result, -1)
        })
    })
}

fn logical_to_bitwise(plan: &mut Plan) -> Option<Value> {
    let (q, (op, a, b)) = (plan.q, plan.q.logic_of(plan.root)?);
    if !plan.poisons_root(b) {
        // A comparison that only its own flag can poison loses the flag.
        let compare = q.body.def_if(b, Op::ICmp).filter(|compare| compare.flags.contains(Flags::SAMESIGN))?;
        if !compare.operands().iter().all(|&operand| plan.poisons_root(operand)) {
            return None;
        }
        return plan.edited(Edit::DropPromises(b.as_inst()?));
    }
    Some(plan.binary(op, a, b))
}
