//! Selects that always give one arm, or their condition.

use passlens_ir::{Const, InstData, Op, Value};
use smallvec::SmallVec;

use crate::analysis::Query;
use crate::analysis::fold::{each_lane, fold_inst};
use crate::analysis::poison::can_create_poison;
use crate::rewrite::{Plan, rules};

rules! {
    "select-constant-condition": "{true,false,undef} ? x : y => {x,y,y}", "i8";
    "select-same-arms": "p ? x : x => x", "i8";
    "select-undefined-arm": "p ? x : poison => x, and the same for undef if x is no more poisonous than p",
        "p ? x : poison", "select" => undefined_arm;
    "select-is-condition": "p ? {true,p,true} : {false,false,p} => p", "i8";
    "select-is-constant": "p ? {p,false} : {true,p} => {true,false}", "i8";
    "select-known-condition": "p ? x : y => x if a branch or an assumption has shown p",
        "(i1 %p, i8 %x); call void @llvm.assume(i1 %p); %r = select i1 %p, i8 %x, i8 0; ret i8 %r",
        "select" => |plan| plan.q.outcome_of(plan.operand(0)).map(|holds| plan.operand(if holds { 1 } else { 2 }));
    "logical-implied": "p && q => p if p implies q, or false if p excludes q; and the same for or",
        "(x u< 4) && (x u< 8)", "select" => logical_implied;
    "logical-repeats": "{p && (p && q),(p && q) && p,(p && q) && q,p || (p || q),(p || q) || p,(p || q) || q} \
         => p {&&,&&,&&,||,||,||} q", "i8";
    "select-nested-same": "{p ? (p ? x : y) : x,p ? y : (p ? x : y)} => {x,y}", "i8";
    "select-nested-itself": "{p ? (p ? x : y) : y,p ? x : (p ? x : y)} => p ? x : y", "i8";
    "select-bit-already-clear": "(x & C) == 0 ? {x & ~C,x} : {x,x & ~C} => {x,x & ~C}", "i8, C = -4";
    "select-at-the-limit": "x {s>,s<,u>,u<} {MIN,MAX,0,-1} ? x : {MIN,MAX,0,-1} => x", "i8";
    "select-parts-of-uniform":
        "(x {|,&} y) == {0,-1} ? [x,x {|,&} y,x,{0,-1},x] : [x {|,&} y,x,{0,-1},x,y] => [x {|,&} y,x,{0,-1},x,y]", "i8";
    "select-scaled-zero": "x oeq 0.0 ? fmul(x, y) : x => x if positive(y), nonan(y), noinf(y), ieee", "half, y = 4.0";
    "select-bit-already-set": "(x & C) == 0 ? {x | C,x} : {x,x | C} => {x | C,x} if pow2(C)", "i8, C = 2";
    "select-sign-already-clear": "x s< 0 ? {x,x & MAX} : {x & MAX,x} => {x,x & MAX}", "i8";
    "select-sign-already-set": "x s< 0 ? {x,x | MIN} : {x | MIN,x} => {x | MIN,x}", "i8";
    "select-extreme-already":
        "x [{s>,s<,u>,u<},{s>=,s<=,u>=,u<=}] y ? x : {smax,smin,umax,umin}(x, y) => {smax,smin,umax,umin}(x, y)", "i8";
    "select-extreme-is-operand": "x [{s<,s>,u<,u>},{s<=,s>=,u<=,u>=}] y ? x : {smax,smin,umax,umin}(x, y) => x", "i8";
    "select-rotate-by-zero": "y == 0 ? x : {fshl,fshr}(x, x, y) => {fshl,fshr}(x, x, y)", "i8";
    "select-abs-of-zero": "x == 0 ? {abs(x),-abs(x)} : {-abs(x),abs(x)} => {-abs(x),abs(x)}", "i8";
    "select-equal-floats": "x oeq C ? {C,x} : {x,C} => {x,C} if nozero(C)", "half, C = 3.0";
    "select-equal-floats-any-zero": "x oeq y ?nsz x : y => y", "half";
    "select-under-equality": "x == y ? f(x) : g(x) => g(x) if f and g agree where x is y", "x == 0 ? y : y | x",
        "select" => under_equality;
}

fn undefined_arm(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let a = plan.operand(1);
    let b = plan.operand(2);
    let gives_way =
        |hole: Value, other: Value| q.ctx.is_poison(hole) || q.ctx.is_undef_or_poison(hole) && plan.poisons_root(other);
    if gives_way(b, a) || gives_way(a, b) {
        return Some(if gives_way(b, a) { a } else { b });
    }
    let merged = |_, lanes: &[Const]| match *lanes {
        [a, b] if a == b || gives_way(b.into(), a.into()) => Some(a),
        [a, b] => gives_way(a.into(), b.into()).then_some(b),
        _ => None,
    };
    q.ctx
        .is_vector(plan.root.ty)
        .then(|| each_lane(q.ctx, plan.root.ty, &[a.as_const()?, b.as_const()?], &merged))?
        .map(Value::from)
}

fn logical_implied(plan: &mut Plan) -> Option<Value> {
    let (q, (op, first, second)) = (plan.q, plan.q.logic_of(plan.root)?);
    let passes = op == Op::And;
    if let Some(outcome) = q.implies(first, passes, second) {
        return Some(if outcome == passes { first } else { plan.truth(!passes) });
    }
    // What the second operand implies counts only if it is not poison.
    let outcome = plan.poisons_root(second).then(|| q.implies(second, passes, first))??;
    Some(if outcome == passes { second } else { plan.truth(!passes) })
}

fn under_equality(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let (equalities, equal_arm, other_arm) = q.equalities_of_select(plan.root)?;
    let agrees = |&pair: &(Value, Value)| {
        let other = substituted(q, other_arm, pair, Refinement::Forbidden).unwrap_or(other_arm);
        other == equal_arm || substituted(q, equal_arm, pair, Refinement::Allowed).is_some_and(|equal| equal == other)
    };
    equalities.iter().any(agrees).then_some(other_arm)
}

/// Each pair is a value, and one that may stand for it.
pub type Equalities = SmallVec<[(Value, Value); 4]>;

impl Query<'_> {
    /// What the condition of a select makes equal, the arm that is then chosen, and the other arm.
    pub fn equalities_of_select(self, select: &InstData) -> Option<(Equalities, Value, Value)> {
        let condition = select.operand(0);
        let (tests, holds) = match self.as_logic(condition) {
            Some((op, a, b)) => ([Some(a), Some(b)], op == Op::And),
            None => ([Some(condition), None], self.as_compare(condition)?.predicate.holds_when_equal()),
        };
        let mut equalities = Equalities::new();
        for compare in tests.into_iter().filter_map(|test| self.as_compare(test?)) {
            let lhs = compare.lhs;
            let rhs = compare.rhs;
            let plain = self.plainest(compare);
            if compare.with_outcome(holds).predicate == passlens_ir::IntPredicate::Eq {
                equalities.extend([(lhs, rhs), (rhs, lhs)].into_iter().filter(|pair| !pair.0.is_const()));
                if ![lhs, rhs].contains(&plain.lhs) {
                    equalities.extend([(plain.lhs, plain.rhs), (plain.rhs, plain.lhs)]);
                }
            }
        }
        let (chosen, other) = if holds { (1, 2) } else { (2, 1) };
        (!equalities.is_empty()).then(|| (equalities, select.operand(chosen), select.operand(other)))
    }

    /// What `value` is where the two of `pair` are equal, if that is at hand.
    pub fn simplify_where_equal(self, value: Value, pair: (Value, Value)) -> Option<Value> {
        substituted(self, value, pair, Refinement::Allowed)
    }

    /// The same exactly, once the instructions that are pushed to `promising` have lost their flags.
    pub fn evaluate_where_equal(
        self,
        value: Value,
        pair: (Value, Value),
        promising: &mut Vec<passlens_ir::Inst>,
    ) -> Option<Value> {
        can_substitute(self, pair)
            .then(|| substitute(self, value, pair, Refinement::Forbidden, 3, &mut Some(promising)))?
    }
}

/// Whether the answer may be more defined than the value that is asked about.
#[derive(Clone, Copy, PartialEq)]
pub enum Refinement {
    Allowed,
    Forbidden,
}

pub fn substituted(q: Query, value: Value, pair: (Value, Value), refinement: Refinement) -> Option<Value> {
    can_substitute(q, pair).then(|| substitute(q, value, pair, refinement, 3, &mut None))?
}

/// Equal pointers may still point into different objects.
fn can_substitute(q: Query, (from, to): (Value, Value)) -> bool {
    let is_plain =
        !to.is_const() || crate::analysis::fold::is_fully_defined(q.ctx, to.as_const().unwrap_or(Const::TRUE));
    !from.is_const() && is_plain && (q.ctx.scalar_int_bits(q.ty(from)).is_some() || q.ctx.is_zero(to))
}

type Promising<'a> = Option<&'a mut Vec<passlens_ir::Inst>>;

fn substitute(
    q: Query,
    value: Value,
    pair: (Value, Value),
    refinement: Refinement,
    levels: u8,
    promising: &mut Promising,
) -> Option<Value> {
    if value == pair.0 {
        return Some(pair.1);
    }
    let data = q.body.def(value).filter(|&data| levels > 0 && (q.is_lanewise(data) || is_scalar_step(q, data)))?;
    let mut operands = SmallVec::<[Value; 4]>::from_slice(data.operands());
    for operand in &mut operands {
        *operand = substitute(q, *operand, pair, refinement, levels - 1, promising).unwrap_or(*operand);
    }
    if operands[..] == *data.operands() {
        return None;
    }
    let changed = data.clone().with_operands(&operands);
    if refinement == Refinement::Allowed {
        return q.simplify_nested(&changed).filter(|&result| result != value);
    }
    // Folding knows what flags promise, but not what the attributes of a call do.
    let has_attributes = data.op == Op::Call && crate::analysis::poison::has_poisoning_annotations(data);
    let exact = exact_result(q, &changed, pair).filter(|_| !has_attributes);
    if exact.is_some() || !can_create_poison(q.module, data) {
        return exact;
    }
    let mut plain = changed;
    crate::analysis::poison::drop_poisoning_annotations(&mut plain);
    let result = exact_result(q, &plain, pair)?;
    promising.as_mut()?.push(value.as_inst()?);
    Some(result)
}

fn is_scalar_step(q: Query, data: &InstData) -> bool {
    matches!(data.op, Op::GetElementPtr | Op::ExtractValue) && !q.ctx.is_vector(data.ty)
}

/// Neither of `pair` is poison, since they have been compared.
fn exact_result(q: Query, data: &InstData, pair: (Value, Value)) -> Option<Value> {
    if let Some(constants) =
        data.operands().iter().map(|operand| operand.as_const()).collect::<Option<SmallVec<[_; 4]>>>()
    {
        let is_defined = |&constant: &Const| crate::analysis::fold::is_fully_defined(q.ctx, constant);
        return constants
            .iter()
            .all(is_defined)
            .then(|| fold_inst(q.module, q.function, data, &constants))?
            .filter(is_defined)
            .map(Value::from);
    }
    let &[a, b] = data.operands() else { return None };
    if data.op == Op::GetElementPtr {
        return (q.ctx.is_zero(b) && q.ty(a) == data.ty).then_some(a);
    }
    let identity = q.right_identity(data.op, data.ty).filter(|_| data.op.is_int_binary());
    let absorbing = match data.op {
        Op::And | Op::Mul => Some(q.ctx.zero(data.ty).into()),
        Op::Or => Some(q.ctx.int(data.ty, -1).into()),
        _ => None,
    };
    let is_absorbed = |decisive: Value, other: Value| {
        Some(decisive) == absorbing && data.flags.is_empty() && (q.poison_implies(other, pair.0) || other == pair.1)
    };
    match data.op {
        _ if Some(b) == identity => Some(a),
        op if Some(a) == identity && op.is_commutative() => Some(b),
        Op::And | Op::Or if a == b && data.flags.is_empty() => Some(a),
        Op::Sub | Op::Xor if a == b && a == pair.1 => Some(q.ctx.zero(data.ty).into()),
        _ => absorbing.filter(|_| is_absorbed(a, b) || is_absorbed(b, a)),
    }
}
