//! Simplifications that are not about one opcode.

use passlens_ir::{Const, Op, Value};
use smallvec::SmallVec;

use crate::analysis::float_class::FloatClass;
use crate::analysis::fold::fold_inst;
use crate::analysis::poison::propagates_poison;
use crate::rewrite::{Plan, rules};

rules! {
    "constant-fold": "an operation on constants is a constant, and one on poison is poison", "3 + 4", "any" => fold;
    "phi-of-one-value": "phi(x, x) => x",
        "(i1 %c, i8 %x); br i1 %c, label %a, label %b; a:; br label %b; b:; %r = phi i8 [%x, %0], [%x, %a]; ret i8 %r",
        "phi" => phi_of_one_value;
    "same-on-both-arms": "f(c ? x : y) => z if f(x) and f(y) both simplify to z", "(p ? 4 : 8) & 3",
        "add sub mul udiv sdiv urem srem shl lshr ashr and or xor icmp fcmp" => same_on_both_arms;
    "same-on-all-edges": "f(phi(x, y)) => z if f(x) and f(y) both simplify to z",
        "(i1 %c); br i1 %c, label %a, label %b; a:; br label %b; b:; %p = phi i8 [3, %0], [9, %a]; \
         %r = icmp eq i8 %p, 5; ret i1 %r",
        "mul udiv sdiv urem srem and or icmp fcmp" => same_on_all_edges;
    "freeze-of-defined": "freeze(x) => x if x is never undef or poison",
        "declare noundef i8 @g(); (); %x = call i8 @g(); %r = freeze i8 %x; ret i8 %r",
        "freeze" => |plan| plan.q.is_never_undef_or_poison(plan.operand(0)).then(|| plan.operand(0));
    "trunc-of-extension": "trunc({zext,sext}(x)) => x", "i8";
    "extension-of-exact-trunc": "{zext,sext}(trunc {nuw,nsw}(x)) => x", "i8";
    "cast-round-trip": "a cast to the same type, or back from a type that holds every value, gives the value",
        "(i32 %x); %f = bitcast i32 %x to float; %r = bitcast float %f to i32; ret i32 %r",
        "bitcast ptrtoint ptrtoaddr inttoptr fptrunc addrspacecast" => cast_round_trip;
    "extract-inserted-member": "extractvalue(insertvalue(a, x, i), i) => x",
        "({i8, i8} %a, i8 %x); %b = insertvalue {i8, i8} %a, i8 %x, 1; %r = extractvalue {i8, i8} %b, 1; ret i8 %r",
        "extractvalue" => extract_inserted_member;
    "insert-own-member": "insertvalue(a, extractvalue(a, i), i) => a",
        "({i8, i8} %a); %x = extractvalue {i8, i8} %a, 1; %r = insertvalue {i8, i8} %a, i8 %x, 1; ret {i8, i8} %r",
        "insertvalue" => insert_own_member;
}

fn fold(plan: &mut Plan) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    if root.op == Op::Phi || root.ty == passlens_ir::Type::VOID {
        return None;
    }
    let mut is_all_constant = true;
    for (index, &operand) in root.operands().iter().enumerate() {
        if q.ctx.is_poison(operand) && propagates_poison(root, index) {
            return Some(plan.poison());
        }
        is_all_constant &= operand.is_const();
    }
    if !is_all_constant {
        return None;
    }
    let constants: SmallVec<[Const; 4]> = root.operands().iter().filter_map(|operand| operand.as_const()).collect();
    fold_inst(q.module, q.function, root, &constants).map(Value::from)
}

fn phi_of_one_value(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let phi = q.point.filter(|&point| std::ptr::eq(&q.body[point], plan.root))?;
    let (mut only, mut has_undef, mut has_poison) = (None, false, false);
    for &value in plan.root.operands().iter().filter(|&&value| value != phi.into()) {
        if q.ctx.is_undef_or_poison(value) {
            *(if q.ctx.is_poison(value) { &mut has_poison } else { &mut has_undef }) = true;
        } else if *only.get_or_insert(value) != value {
            return None;
        }
    }
    let Some(value) = only else {
        return Some(if has_undef { q.ctx.undef(plan.root.ty).into() } else { plan.poison() });
    };
    let is_usable = || is_ready_for_phi(plan, value, phi) && (!has_undef || q.is_never_poison(value));
    (!has_undef && !has_poison || is_usable()).then_some(value)
}

/// Whether `value` is computed before the block of `phi` is entered.
fn is_ready_for_phi(plan: &Plan, value: Value, phi: passlens_ir::Inst) -> bool {
    let body = plan.q.body;
    value.as_inst().is_none_or(|inst| body.block_of(inst) != body.block_of(phi) && plan.q.is_available(value, phi))
}

fn same_on_both_arms(plan: &mut Plan) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    let (select, [condition, if_true, if_false]) =
        root.operands().iter().find_map(|&operand| Some((operand, q.as_select(operand)?)))?;
    let on_arm = |arm: Value, holds: bool| {
        let data = root.mapped(|operand| if operand == select { arm } else { operand }, |block| block);
        let is_informed = q.ty(condition) == q.ctx.with_scalar(root.ty, passlens_ir::Type::I1) && root.op == Op::ICmp;
        if is_informed { q.given(condition, holds) } else { q }.simplify_nested(&data)
    };
    let (a, b) = (on_arm(if_true, true)?, on_arm(if_false, false)?);
    match () {
        () if a == b || q.ctx.is_poison(b) => Some(a),
        () if q.ctx.is_poison(a) => Some(b),
        () if (a, b) == (if_true, if_false) => Some(select),
        () => q.simplify_nested(&passlens_ir::InstData::new(Op::Select, root.ty, &[condition, a, b])),
    }
}

fn same_on_all_edges(plan: &mut Plan) -> Option<Value> {
    const MAX_INCOMING: usize = 8;
    let (q, root) = (plan.q, plan.root);
    let side = root.operands().iter().position(|&operand| q.body.def_if(operand, Op::Phi).is_some())?;
    let phi = root.operand(side).as_inst()?;
    if q.depth > 0
        || q.body[phi].operands().len() > MAX_INCOMING
        || !is_ready_for_phi(plan, root.operand(1 - side), phi)
    {
        return None;
    }
    let mut only = None;
    for (block, value) in q.body[phi].incoming().filter(|&(_, value)| value != phi.into()) {
        if q.dominators.is_some_and(|dominators| !dominators.is_reachable(block)) {
            return None;
        }
        let data = root.mapped(|operand| if operand == phi.into() { value } else { operand }, |block| block);
        let on_edge = crate::analysis::Query { point: q.body.try_terminator(block), given: None, ..q };
        let result = on_edge.simplify_nested(&data)?;
        if *only.get_or_insert(result) != result {
            return None;
        }
    }
    only.filter(|&value| is_ready_for_phi(plan, value, phi))
}

fn cast_round_trip(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let root = plan.root;
    let middle = plan.operand(0);
    if q.ty(middle) == root.ty {
        return Some(middle);
    }
    let inner = q.body.def(middle).filter(|inner| inner.op.is_cast() && q.ty(inner.operand(0)) == root.ty)?;
    let source = inner.operand(0);
    let is_lossless = match (inner.op, root.op) {
        // A poison lane would spread to its neighbours and back, so this can only remove poison.
        (Op::BitCast, Op::BitCast) => true,
        // The extension may drop a NaN's payload, and another user could then see that the result has it again.
        (Op::FpExt, Op::FpTrunc) => {
            q.body.uses(middle).len() <= 1 || !q.float_classes(source).intersects(FloatClass::NAN)
        }
        (Op::AddrSpaceCast, Op::AddrSpaceCast) => q.keeps_address(source, middle),
        (Op::IntToPtr, Op::PtrToInt | Op::PtrToAddr) => q.width(source) <= q.width(middle),
        _ => false,
    };
    is_lossless.then_some(source)
}

fn extract_inserted_member(plan: &mut Plan) -> Option<Value> {
    let body = plan.q.body;
    let path = plan.root.indices();
    let inserts = std::iter::successors(body.def_if(plan.operand(0), Op::InsertValue), |insert| {
        body.def_if(insert.operand(0), Op::InsertValue)
    });
    let overlaps = |insert: &&passlens_ir::InstData| insert.indices().iter().zip(path).all(|(a, b)| a == b);
    inserts.take(64).find(overlaps).filter(|insert| insert.indices() == path).map(|insert| insert.operand(1))
}

fn insert_own_member(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let whole = plan.operand(0);
    let member = plan.operand(1);
    let may_be_anything = |hole: Value, filler: Value| {
        q.ctx.is_poison(hole) || q.ctx.is_undef_or_poison(hole) && q.is_never_poison(filler)
    };
    if may_be_anything(member, whole) {
        return Some(whole);
    }
    let extract = q.body.def_if(member, Op::ExtractValue).filter(|extract| extract.indices() == plan.root.indices())?;
    let source = extract.operand(0);
    (source == whole || q.ty(source) == plan.root.ty && may_be_anything(whole, source)).then_some(source)
}
