//! Selects.

use passlens_ir::{Extra, Flags, IntPredicate, Op, Value};
use smallvec::SmallVec;

use super::canonical::is_three_way;
use crate::analysis::Compare;
use crate::analysis::effects::is_speculatable;
use crate::rewrite::{Edit, Plan, rules};

rules! {
    "select-as-not": "p ? false : true => ~p", "i8";
    "select-own-condition": "p ? {p,q,~p,q} : {q,p,q,~p} => {p ? true : q,p ? q : false,p ? false : q,p ? q : true}",
        "i8";
    "select-as-logic": "p ? {false,q} : {q,true} => ~p ? {q,true} : {false,q} if grows, !const(q)", "i8";
    "select-as-xor": "p ? {~q,q} : {q,~q} => {p ^ q,~p ^ q}", "i8";
    "select-on-not": "~p ? x : y => p ? y : x", "~p ? x : y", "select" => select_on_not;
    "select-on-inverse": "p ? x : y => ~p ? y : x if the inverse is simpler",
        "(~p && (x == 0)) ? y : z", "select" => select_on_inverse;
    "select-as-extension": "p ? {1,-1} : 0 => {zext,sext}(p)", "i8";
    "select-as-inverted-extension": "p ? 0 : {1,-1} => {zext,sext}(~p) if grows", "i8";
    "select-nested-on-same": "{p ? (p ? x : y) : z,p ? x : (p ? y : z)} => p ? x : z", "i8";
    "select-implied-inner": "p ? (q ? x : y) : z => p ? x : z if p implies q",
        "x u< 3 ? (x u< 5 ? y : z) : w", "select" => implied_inner;

    "select-as-extreme": "x [{s>,s<,u>,u<},{s>=,s<=,u>=,u<=}] y ? x : y => {smax,smin,umax,umin}(x, y)", "i8";
    "select-as-extreme-by-sign": "x {s<,s>} {0,-1} ? x : {MAX,MIN} => {umax,umin}(x, {MAX,MIN})", "i8";
    "select-non-zero":
        "x == {0,-1,MIN,MAX} ? {1,-2,(MIN + 1),(MAX - 1)} : x => {umax,umin,smax,smin}(x, {1,-2,(MIN + 1),(MAX - 1)})",
        "i8";
    "select-extreme-of-complements": "x {s>,s<,u>,u<} y ? ~x : ~y => ~{smax,smin,umax,umin}(x, y)", "i8";
    "select-extreme-of-complement": "x {s>,s<,u>,u<} C ? ~x : ~C => {smin,smax,umin,umax}(~x, ~C)", "i8, C = -4";
    "select-extreme-of-extension": "x [{s>,u>},{s<,u<}] C ? {sext,zext}(x) : D \
         => {sext,zext}([{smax,umax},{smin,umin}](x, C)) if D == {sext,zext}(C, D)", "i8, C = -4, D = -4";
    "select-extreme-then-operation": "x [s>,s<,u>,u<] C ? x {+,&,|,^,*} D : K \
         => [smax,smin,umax,umin](x, C) {+,&,|,^,*} D if K == (C {+,&,|,^,*} D)", "i8, C = 3, D = 5, K = 8";
    "select-as-clamp": "x [{s<,s>,u<,u>},{s<=,s>=,u<=,u>=}] C ? C : {smin,smax,umin,umax}(x, D) \
         => {smax,smin,umax,umin}({smin,smax,umin,umax}(x, D), C) if C {s<,s>,u<,u>} D", "i8, C = 2, D = 4";
    "select-as-narrowed-clamp": "x [{s<,s>},{s<=,s>=}] C ? K : trunc({smin,smax}(x, D)) \
         => trunc({smax,smin}({smin,smax}(x, D), C)) if K == trunc(C, K), C {s<,s>} D",
        "i8, x: i16, C = -4, D = 4, K = -4";
    "select-as-shifted-clamp": "x {s<,s>} M ? K : {smin,smax}(x s>> C, D) \
         => {smax,smin}({smin,smax}(x s>> C, D), K) if K == (M s>> C), K {s<,s>} D",
        "i8, M = -16, C = 2, D = 4, K = -4";
    "select-as-shifted-narrowed-clamp": "x {s<,s>} M ? K : trunc({smin,smax}(x s>> C, D)) \
         => trunc({smax,smin}({smin,smax}(x s>> C, D), M s>> C)) if K == trunc(M s>> C, K), (M s>> C) {s<,s>} D",
        "i8, x: i16, M = -16, C = 2, D = 4, K = -4";
    "select-extreme-by-sign": "x s> -1 ? umin(x, C) : C => umin(x, C) if C s>= 0", "i8, C = 5";
    "select-as-abs": "x {s<,s<=} 0 ? -[nsw,] x : x => abs [nsw,](x)", "i8";
    "select-as-negated-abs": "x {s<,s<=} 0 ? x : -x => -abs(x)", "i8";
    "select-as-abs-of-negation": "-x {s<,s<=} 0 ? [x,-x] : [-x,x] => [,-]abs(x)", "i8";
    "select-as-distance": "x {s>,s>=} y ? x -nsw y : y -nsw x => abs nsw(x -nsw y)", "i8";
    "select-as-abs-of-difference": "(x - y) {s<,s<=} 0 ? y - x : x - y => abs(x - y)", "i8";
    "select-as-usub-sat": "x {u>,u>=} y ? x - y : 0 => usub.sat(x, y)", "i8";
    "select-as-negated-usub-sat": "x {u>,u>=} y ? y - x : 0 => -usub.sat(x, y)", "i8";
    "select-as-usub-sat-constant": "x {u>,u>=} C ? x + -C : 0 => usub.sat(x, C)", "i8, C = -4";
    "select-as-decrement-sat": "x == 0 ? 0 : x + -1 => usub.sat(x, 1)", "i8";
    "select-as-uadd-sat": "{(x + y) u< x,~x u< y,~x u<= y} ? -1 : x + y => uadd.sat(x, y)", "i8";
    "select-as-uadd-sat-complement": "x {u<,u<=} y ? -1 : ~x + y => uadd.sat(~x, y)", "i8";
    "select-as-uadd-sat-constant": "x {u>,u>=} C ? -1 : x + ~C => uadd.sat(x, ~C)", "i8, C = -4";
    "select-as-increment-sat": "x == -1 ? -1 : x + 1 => uadd.sat(x, 1)", "i8";
    "select-on-overflow":
        "overflow({uaddo,usubo}(x, y)) ? {-1,0} : value({uaddo,usubo}(x, y)) => {uadd.sat,usub.sat}(x, y)", "i8";
    "select-on-signed-overflow": "overflow({saddo,ssubo}(x, y)) ? ([x s< 0 ? MIN : MAX,value({saddo,ssubo}(x, \
         y)) s< 0 ? MAX : MIN,y {s<,s>=} 0 ? MIN : MAX]) : value({saddo,ssubo}(x, y)) => {sadd.sat,ssub.sat}(x, y)",
        "i8";
    "select-as-three-way": "{x == y ? 0 : (x [s<,u<] y ? -1 : 1),x == y ? 0 : (x [s>,u>] y ? 1 : -1),x [s<,u<] y ? -1 \
         : zext(x != y),x [s<,u<] y ? -1 : zext(x [s>,u>] y),x [s>,u>] y ? 1 : sext(x != y),x [s>,u>] y ? 1 : sext(x \
         [s<,u<] y)} => [scmp,ucmp](x, y)", "i8";
    "select-count-of-zero": "x == 0 ? N : {ctlz,cttz}(x) => {ctlz,cttz}(x)", "i8";
    "select-count-of-equal": "x == y ? N : {ctlz,cttz}(x ^ y) => {ctlz,cttz}(x ^ y)", "i8";
    "select-count-of-all-ones": "x == -1 ? N : {ctlz,cttz}(~x) => {ctlz,cttz}(~x)", "i8";
    "select-resized-count-of-zero":
        "x == 0 ? C : [zext,trunc]({ctlz,cttz}(x)) => [zext,trunc]({ctlz,cttz}(x)) if C == bits(x)", "i4, C = 2";
    "select-trailing-by-leading": "x == 0 ? N : ctlz(x & -x) ^ (N - 1) => cttz(x) if pow2(N)", "i8";
    "select-rotate-guard": "y == 0 ? {x,z} : {fshl,fshr}(x, z, y) => {fshl(x, freeze(z), y),fshr(freeze(x), z, y)}",
        "i8";
    "select-wide-rotate-guard": "y == 0 ? {x,z} : {fshl,fshr}(x, z, zext(y)) \
         => {fshl(x, freeze(z), zext(y)),fshr(freeze(x), z, zext(y))} if grows", "i16, y: i8";
    "select-shift-by-sign": "x s> C ? x u>> y : x s>> y => x s>> y if C s>= -1", "i8, C = 5";
    "select-shift-by-negative": "x s< C ? x s>> y : x u>> y => x s>> y if C s>= 0", "i8, C = 5";
    "select-product-of-zero": "x == 0 ? 0 : x {*,&} y => x {*,&} freeze(y)", "i8";
    "select-positive-remainder": "(x s% y) s< 0 ? (x s% y) + y : x s% y => x & (y + -1) if pow2z(y)", "i8, y = 4";
    "select-parity": "(x s% 2) s< 0 ? 1 : x s% 2 => x & 1", "i8";
    "select-round-up":
        "(x & C) == 0 ? x : {(x + (C + 1)) & ~C,(x & ~C) + (C + 1),(x + C) & ~C} => (x + C) & ~C if lowmask(C)",
        "i8, C = 3";
    "select-set-or-clear": "p ? {x & ~C,x | C} : {x | C,x & ~C} => (x & ~C) | (p ? {0,C} : {C,0}) if single(x | C)",
        "i4, C = 16";
    "select-toggles-bit": "(x & C) == 0 ? x | C : x & ~C => x ^ C if pow2(C)", "i8, C = 2";
    "select-on-equal-operands": "x == y ? {x & y,x | y,0,0} : {x | y,x & y,x ^ y,x - y} => {x | y,x & y,x ^ y,x - y}",
        "i8";
    "select-on-disjoint":
        "(x & y) == 0 ? {x ^ y,x + y,x | y,x | y} : {x | y,x | y,x ^ y,x + y} => {x | y,x | y,x ^ y,x + y}", "i8";
    "select-sign-of-constants": "x s< 0 ? -1 : 0 => x s>> (N - 1)", "i8";
    "select-sign-or-value": "x s< 0 ? {-1,0} : {x | (x s>> (N - 1)),x & ~(x s>> (N - 1))} => {smax(x, -1),smax(x, 0)}",
        "i8";
    "select-negated-by-sign": "(x & 1) == 0 ? 0 : -1 => -(x & 1)", "i8";
    "select-shifted-zero": "(x & C) == 0 ? 0 : x << D => x << D if C == (-1 u>> D)", "i8, C = 63, D = 2";
    "select-low-mask-guard": "y == 0 ? -1 : -1 u>> (N - y) => -1 u>> (-y & (N - 1)) if pow2(N), shrinks", "i8";
    "select-flip-known-bit": "(x & C) == 0 ? {x,x ^ C} : {x ^ C,x} => {x & ~C,x | C} if pow2(C)", "i8, C = 2";
    "select-flip-known-sign": "x s< 0 ? {x,x ^ MIN} : {x ^ MIN,x} => {x | MIN,x & MAX}", "i8";
    "select-any-of-two-bits": "(x & y) == 0 ? {(x u>> C) & 1,x & 1} : 1 => zext((x & (y | {(1 << C),1})) != 0)",
        "i8, C = 5";
    "select-on-bit": "bit ? y | C : y => y | (the bit moved to the place of C), and the like",
        "(x & 4) == 0 ? y : y | 8", "select" => select_on_bit;

    "select-chain-and": "p ? (q ? x : y) : y => (p && q) ? x : y if alone", "i8";
    "select-chain-or": "p ? x : (q ? x : y) => (p || q) ? x : y if alone", "i8";
    "select-symmetric": "p ? (q ? x : y) : (q ? y : x) => (p ^ q) ? y : x", "i8";
    "select-inner-shared":
        "p ? (q ? {x,z} : {z,x}) : (q ? {y,z} : {z,y}) => q ? {(p ? x : y),z} : {z,(p ? x : y)} if shrinks, safe(q)",
        "i8";
    "select-on-joined-condition": "{(p && q),(q && p)} ? [(p ? x : y),(~p ? y : x)] : z => {(p && q),(q && p)} ? x : z",
        "i8";
    "select-on-either-condition": "{(p || q),(q || p)} ? z : [(p ? y : x),(~p ? x : y)] => {(p || q),(q || p)} ? z : x",
        "i8";
    "select-nested-on-part": "{(p && q) ? x : (p ? y : z),(p || q) ? (p ? z : y) : x} \
         => {p ? (q ? x : y) : z,p ? z : (q ? y : x)} if shrinks", "i8";
    "select-under-known-value": "x == C ? f(x) : y => x == C ? f(C) : y",
        "x == 3 ? x * 5 : y", "select" => under_known_value;
    "select-without-flags": "x == C ? f(C) : f(x) => f(x) once f has lost the flags that C would break",
        "x == 127 ? -128 : x +nsw 1", "select" => without_flags;
    "select-of-same-operation": "p ? f(x, z) : f(y, z) => f(p ? x : y, z)",
        "p ? x + z : y + z", "select" => of_same_operation;
    "select-into-operand": "p ? x op y : x => x op (p ? y : identity)", "p ? x + y : x", "select" => into_operand;
    "select-of-extended-condition": "p ? {[zext,sext](p),x} : {x,[zext,sext](p)} => p ? {[1,-1],x} : {x,0}", "i8";
    "select-narrow-bool": "p ? {[zext,sext](q),C} : {C,[zext,sext](q)} \
         => [zext,sext](p ? {q,trunc(C, q)} : {trunc(C, q),q}) if [zext,sext](trunc(C, q)) == C, alone", "i4, C = 16";
    "canonical-condition": "a branch or select prefers == to !=, and < to >=, with its sides exchanged",
        "x != y ? z : w", "select br" => canonical_condition;
    "invert-shared-comparison":
        "~(x < y) => x >= y, if its other users are branches and selects that can exchange their sides",
        "zext(~(x u< y)) + (x u< y ? z : w)", "xor" => invert_shared_comparison;
}

/// Exchanging the arms of `&&` or `||` would hide what it is.
fn may_swap_sides(plan: &Plan, user: passlens_ir::Inst) -> bool {
    let data = &plan.q.body[user];
    data.op == Op::Br || data.op == Op::Select && plan.q.logic_of(data).is_none()
}

fn select_on_not(plan: &mut Plan) -> Option<Value> {
    let condition = plan.q.as_not(plan.operand(0)).filter(|_| may_swap_sides(plan, plan.inst()))?;
    plan.edit(Edit::SwapSides(plan.inst()));
    plan.set_operand(0, condition)
}

fn canonical_condition(plan: &mut Plan) -> Option<Value> {
    use passlens_ir::FloatPredicate::{Oge, Ole, One};
    let q = plan.q;
    let condition = *plan.root.operands().first()?;
    if plan.root.op == Op::Br && q.as_not(condition).is_some() {
        return select_on_not(plan);
    }
    let inverse = match q.body.def(condition)?.extra {
        Extra::ICmp(predicate)
            if predicate == IntPredicate::Ne || predicate.holds_when_equal() && !predicate.is_equality() =>
        {
            Extra::ICmp(predicate.inverse())
        }
        Extra::FCmp(predicate @ (One | Ole | Oge)) if plan.root.op == Op::Br => Extra::FCmp(predicate.inverse()),
        _ => return None,
    };
    let uses = q.body.uses(condition);
    if uses.len() > 8 || !uses.iter().all(|used| used.index == 0 && may_swap_sides(plan, used.user)) {
        return None;
    }
    uses.iter().for_each(|used| plan.edit(Edit::SwapSides(used.user)));
    plan.edited(Edit::SetExtra(condition.as_inst()?, inverse))
}

fn implied_inner(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    [1, 2].into_iter().find_map(|arm| {
        let inner = q.as_select(plan.operand(arm))?;
        let outcome = q.implies(plan.operand(0), arm == 1, inner[0])?;
        plan.set_operand(arm, inner[if outcome { 1 } else { 2 }])
    })
}

fn under_known_value(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let (equalities, arm, _) = q.equalities_of_select(plan.root)?;
    let index = if plan.operand(1) == arm { 1 } else { 2 };
    equalities.iter().filter(|pair| q.is_never_undef(pair.1)).find_map(|&pair| {
        let simpler = q
            .simplify_where_equal(arm, pair)
            .filter(|&simpler| simpler.is_const() || arm != pair.0 && arm != pair.1)?;
        let is_progress = simpler.is_const() || simpler.as_inst() < arm.as_inst();
        is_progress.then(|| plan.set_operand(index, simpler))?
    })
}

fn without_flags(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let (equalities, equal_arm, other_arm) = q.equalities_of_select(plan.root)?;
    equalities.iter().find_map(|&pair| {
        let mut promising = Vec::new();
        let value = q.evaluate_where_equal(other_arm, pair, &mut promising)?;
        if value != equal_arm && q.simplify_where_equal(equal_arm, pair) != Some(value) {
            return None;
        }
        promising.into_iter().for_each(|inst| plan.edit(Edit::DropPromises(inst)));
        Some(other_arm)
    })
}

fn of_same_operation(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let condition = plan.operand(0);
    let (a, b) = (q.body.def(plan.operand(1))?, q.body.def(plan.operand(2))?);
    let is_same = a.op == b.op && a.intrinsic() == b.intrinsic() && (a.op == Op::Call || a.extra == b.extra);
    let is_plain = q.is_lanewise(a) && a.op != Op::Select || a.op == Op::GetElementPtr && a.operands().len() == 2;
    // `into-select-arms` has made such comparisons, and they are about to simplify.
    let is_passing = a.op == Op::ICmp && [a, b].iter().any(|test| is_three_way(q, test.operand(0)));
    if !is_same || !is_plain || is_passing || a.inputs().len() != b.inputs().len() {
        return None;
    }
    let commutes = a.op.is_commutative() || a.intrinsic().is_some_and(|intrinsic| intrinsic.is_commutative());
    let (mut first, mut second) = (SmallVec::<[Value; 3]>::from(a.inputs()), SmallVec::<[Value; 3]>::from(b.inputs()));
    if commutes && (first[0] == second[1] || first[1] == second[0]) {
        second.swap(0, 1);
    }
    let mut differing = (0..first.len()).filter(|&index| first[index] != second[index]);
    let index = differing.next().filter(|_| differing.next().is_none())?;
    let ty = q.ty(first[index]);
    let is_flag = a.op == Op::Call && ty != a.ty && index > 0;
    let fits = [passlens_ir::Type::I1, q.ctx.with_scalar(ty, passlens_ir::Type::I1)].contains(&q.ty(condition));
    // A poison condition would make the divisor poison, which is worse than a poison result.
    let is_risky = a.op.is_int_division()
        && !(index == 0 && (matches!(a.op, Op::UDiv | Op::URem) || is_speculatable(q.module, a)))
        && !q.is_never_poison(condition);
    if ty != q.ty(second[index])
        || is_flag
        || !fits
        || is_risky
        || a.op == Op::GetElementPtr && !plan.may_reshape_access(first[0])
    {
        return None;
    }
    first[index] = plan.select(condition, first[index], second[index]);
    let data = plan.copy_of(a, a.ty, &first).with_flags(a.flags & b.flags);
    let result = plan.add(data);
    plan.within_budget(result, -1)
}

fn into_operand(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let ty = plan.root.ty;
    [(1, 2), (2, 1)].into_iter().find_map(|(arm, other)| {
        let (value, base) = (plan.operand(arm), plan.operand(other));
        let data = q.body.def(value).filter(|_| q.body.has_one_use(value) && !base.is_const())?;
        let (operand, identity) = match *data.operands() {
            [first, index]
                if data.op == Op::GetElementPtr
                    && first == base
                    && q.ctx.is_ptr(ty)
                    && plan.may_reshape_access(base) =>
            {
                (index, q.ctx.zero(q.ty(index)).into())
            }
            _ if !data.op.is_int_binary() || data.op.is_int_division() || q.is_bool(value) => return None,
            [first, second] if first == base => (second, q.right_identity(data.op, ty)?),
            [first, second] if second == base && data.op.is_commutative() => (first, q.right_identity(data.op, ty)?),
            _ => return None,
        };
        let is_unit = q.int(operand).is_some_and(|int| int.is_one() || int.is_all_ones()) && q.is_zero(identity);
        if operand.is_const() && !is_unit && data.op != Op::GetElementPtr {
            return None;
        }
        let (if_true, if_false) = if arm == 1 { (operand, identity) } else { (identity, operand) };
        let chosen = plan.select(plan.operand(0), if_true, if_false);
        let flags = if data.op == Op::GetElementPtr { data.flags } else { data.flags & Flags::POISONING };
        Some(plan.add(plan.copy_of(data, ty, &[base, chosen]).with_flags(flags)))
    })
}

fn select_on_bit(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let ty = plan.root.ty;
    let Compare { predicate, lhs, rhs } = q.as_compare(plan.operand(0))?;
    let bound = q.int(rhs)?;
    let bits = q.ctx.scalar_int_bits(ty).filter(|&bits| bits > 1)?;
    // The value that has the bit, its place, whether the other bits are clear, and whether the condition says it is set.
    let (place, is_alone, when_set) = match predicate {
        IntPredicate::Slt if bound.is_zero() => (bound.bits() - 1, false, true),
        IntPredicate::Sgt if bound.is_all_ones() => (bound.bits() - 1, false, false),
        _ if predicate.is_equality() && bound.is_zero() => {
            (q.with_int(lhs, Op::And)?.1.exact_log2()?, true, predicate == IntPredicate::Ne)
        }
        _ => return None,
    };
    let (set, clear) = if when_set { (plan.operand(1), plan.operand(2)) } else { (plan.operand(2), plan.operand(1)) };
    let changed = |value: Value, base: Value| {
        let data = q
            .body
            .def(value)
            .filter(|data| matches!(data.op, Op::Or | Op::Xor | Op::Add) && data.operand(0) == base)?;
        Some((data.op, base, q.int(data.operand(1))?.clone()))
    };
    let (is_inverted, (op, base, change)) = match (q.ctx.as_splat_int(set), q.ctx.as_splat_int(clear)) {
        (Some(set), Some(other)) => (
            false,
            (
                if set.intersects(other) && !other.is_subset_of(set) || set.is_zero() { Op::Xor } else { Op::Or },
                clear,
                set.xor(other),
            ),
        ),
        _ => changed(set, clear).map(|found| (false, found)).or_else(|| Some((true, changed(clear, set)?)))?,
    };
    let target = change.exact_log2().filter(|_| q.ctx.with_scalar(q.ty(lhs), q.ctx.int_type(bits)) == ty)?;
    let mut bit = if is_alone || target == 0 {
        lhs
    } else {
        plan.with_int(Op::And, lhs, passlens_ir::ApInt::signed_min(bound.bits()))
    };
    if place > target {
        bit = plan.binary(Op::LShr, bit, plan.number(q.ty(lhs), (place - target).into()));
    }
    bit = plan.resize(bit, ty, false);
    if place < target {
        bit = plan.binary(Op::Shl, bit, plan.number(ty, (target - place).into()));
    }
    if is_inverted {
        bit = plan.with_int(Op::Xor, bit, change);
    }
    let result = plan.binary(op, bit, base);
    plan.within_budget(result, 0)
}

fn select_on_inverse(plan: &mut Plan) -> Option<Value> {
    plan.q.as_logic(plan.operand(0)).filter(|_| may_swap_sides(plan, plan.inst()))?;
    let inverse = plan.free_not(plan.operand(0))?;
    let result = plan.select(inverse, plan.operand(2), plan.operand(1));
    plan.within_budget(result, -1)
}

fn invert_shared_comparison(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let condition = plan.q.as_not(plan.inst().into())?;
    let inverse = q.as_compare(condition)?.predicate.inverse();
    let others = || q.body.uses(condition).iter().filter(|used| used.user != plan.inst());
    if q.body.uses(condition).len() > 8 || !others().all(|used| used.index == 0 && may_swap_sides(plan, used.user)) {
        return None;
    }
    for user in others().map(|used| used.user).collect::<Vec<_>>() {
        plan.edit(Edit::SwapSides(user));
    }
    plan.edit(Edit::SetExtra(condition.as_inst()?, Extra::ICmp(inverse)));
    Some(condition)
}
