//! Rules that many opcodes share: the order of operands, regrouping, and moving into the arms of a select or phi.

use passlens_ir::{Block, Extra, Flags, Inst, InstData, Intrinsic, Op, Position, Value};
use smallvec::SmallVec;

use crate::analysis::effects::is_speculatable;
use crate::analysis::{Compare, Query};
use crate::rewrite::{Edit, Plan, rules};

rules! {
    "constant-to-the-right": "C op x => x op C, with a comparison mirrored",
        "3 + x",
        "add mul and or xor fadd fmul icmp fcmp smax smin umax umin uaddo saddo umulo smulo uadd.sat sadd.sat fma \
         fmuladd minnum maxnum minimum maximum" => constant_to_the_right;
    "bool-arithmetic": "p {+,-,*} q => p {^,^,&} q", "i8";
    "merge-constants-nsw": "(x {+,*}nsw C) {+,*}nsw D => x {+,*}nsw nuw? (C {+,*}nsw D)", "i8, C = 5, D = 2";
    "merge-constants": "(x {+,*,&,|,^} C) {+,*,&,|,^} D => x {+,*,&,|,^}nuw? (C {+,*,&,|,^} D)", "i8, C = 5, D = 2";
    "regroup-to-simplify": "(x op y) op z => x op (y op z) if y op z simplifies", "(x & ~y) & (y & z)",
        "add mul and or xor" => regroup_to_simplify;
    "gather-constants":
        "(x {+,*,&,|,^} C) {+,*,&,|,^} (y {+,*,&,|,^} D) => (x {+,*,&,|,^} y) {+,*,&,|,^} (C {+,*,&,|,^} D) if shrinks",
        "i8, C = 5, D = 2";
    "into-select-arms": "f(p ? x : C) => p ? f(x) : f(C) if f simplifies on an arm",
        "(p ? x : 3) * 5",
        "add sub mul udiv sdiv urem srem shl lshr ashr and or xor fadd fsub fmul fdiv frem fneg icmp fcmp trunc zext \
         sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint inttoptr bitcast abs smax smin umax umin bswap \
         bitreverse ctpop ctlz cttz uadd.sat usub.sat sadd.sat ssub.sat fabs extractvalue getelementptr" =>
        into_select_arms;
    "into-phi": "f(phi(C, x)) => phi(f(C), f(x)) if f simplifies on all edges but one",
        "(i1 %c); br i1 %c, label %a, label %b; a:; br label %b; b:; %p = phi i8 [3, %0], [9, %a]; %r = mul i8 %p, 5; \
         ret i8 %r",
        "add sub mul udiv sdiv urem srem shl lshr ashr and or xor fadd fsub fmul fdiv frem icmp fcmp trunc zext sext \
         fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint inttoptr bitcast smax smin umax umin extractvalue freeze" =>
        into_phi;
}

fn constant_to_the_right(plan: &mut Plan) -> Option<Value> {
    let root = plan.root;
    let a = plan.operand(0);
    let b = plan.operand(1);
    if !a.is_const() || b.is_const() {
        return None;
    }
    match root.extra {
        Extra::ICmp(predicate) => plan.edit(Edit::SetExtra(plan.inst(), Extra::ICmp(predicate.swapped()))),
        Extra::FCmp(predicate) => plan.edit(Edit::SetExtra(plan.inst(), Extra::FCmp(predicate.swapped()))),
        Extra::Call(_) => return Some(plan.like(root, root.ty, &[&[b, a], &root.args()[2..]].concat())),
        _ => {}
    }
    plan.set_operand(0, b);
    plan.set_operand(1, a)
}

fn regroup_to_simplify(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let op = plan.root.op;
    for side in [0, 1] {
        let (Some((a, b)), outer) = (q.binary(plan.operand(side), op), plan.operand(1 - side)) else { continue };
        for (near, far) in [(b, a), (a, b)] {
            // Only a shared operand or a constant can make two values simplify.
            let is_promising = near.is_const() && outer.is_const() || are_related(plan, near, outer);
            let joined = if is_promising { plan.binary(op, near, outer) } else { continue };
            if !plan.is_new(joined) {
                return Some(plan.binary(op, far, joined));
            }
        }
    }
    None
}

fn are_related(plan: &Plan, a: Value, b: Value) -> bool {
    let parts = |value: Value| {
        let operands = plan.q.body.def(value).filter(|data| data.op != Op::Phi).map_or(&[][..], InstData::operands);
        operands.iter().copied().take(3).chain([value]).filter(|part| !part.is_const())
    };
    parts(a).any(|part| parts(b).any(|other| other == part))
}

fn into_select_arms(plan: &mut Plan) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    let inputs = root.inputs();
    let (select, [condition, ..]) = inputs.iter().find_map(|&input| Some((input, q.as_select(input)?)))?;
    let fits_condition = !q.ctx.is_vector(q.ty(condition)) || q.is_lanewise(root) && !q.ctx.is_aggregate(root.ty);
    if !fits_condition
        || q.as_logic(select).is_some()
        || root.op == Op::GetElementPtr && !plan.may_reshape_access(inputs[0])
    {
        return None;
    }
    let on_arm = |input: Value, arm: usize| match q.as_select(input) {
        Some(operands) if operands[0] == condition => operands[arm],
        _ if input == condition => plan.number(q.ty(input), i64::from(arm == 1)),
        _ => {
            let extension = q.body.def(input).filter(|cast| matches!(cast.op, Op::ZExt | Op::SExt));
            let known = extension.and_then(|cast| {
                let is_same = cast.operand(0) == condition;
                (is_same || q.as_not(cast.operand(0)) == Some(condition)).then_some((cast.op, is_same == (arm == 1)))
            });
            known.map_or(input, |(op, holds)| {
                plan.number(q.ty(input), i64::from(holds) * if op == Op::ZExt { 1 } else { -1 })
            })
        }
    };
    let [if_true, if_false] =
        [1, 2].map(|arm| inputs.iter().map(|&input| on_arm(input, arm)).collect::<SmallVec<[Value; 3]>>());
    let is_uniform = inputs.iter().zip(&if_true).all(|(input, chosen)| input != chosen || input.is_const());
    let mut result = |operands: &[Value]| {
        let data = plan.copy_of(root, root.ty, operands);
        let is_safe = root.op == Op::Call || is_speculatable(q.module, &data);
        Some(plan.add(data)).filter(|&value| is_safe || !plan.is_new(value))
    };
    let (a, b) = (result(&if_true)?, result(&if_false)?);
    let is_worthwhile = match (plan.is_new(a), plan.is_new(b)) {
        (false, false) => true,
        _ if root.op == Op::ICmp && is_uniform && [&if_true, &if_false].iter().any(|arm| is_three_way(q, arm[0])) => {
            let merged = plan.select(condition, a, b);
            return plan.within_budget(merged, 1);
        }
        (true, true) => false,
        (true, false) => {
            is_uniform && b.is_const() || if_true.len() == 2 && if_true.iter().zip(inputs).all(|(new, old)| new != old)
        }
        (false, true) => {
            is_uniform && a.is_const() || if_true.len() == 2 && if_true.iter().zip(inputs).all(|(new, old)| new != old)
        }
    };
    let merged = is_worthwhile.then(|| plan.select(condition, a, b))?;
    // An extension into a select would only be pulled out of it again.
    let is_widening = matches!(root.op, Op::ZExt | Op::SExt | Op::FpExt) && (plan.is_new(a) || plan.is_new(b));
    (!is_widening).then(|| plan.within_budget(merged, 0))?
}

pub fn is_three_way(q: Query, value: Value) -> bool {
    q.body.has_one_use(value)
        && matches!(q.body.def(value).and_then(InstData::intrinsic), Some(Intrinsic::SCmp | Intrinsic::UCmp))
}

/// Whether a comparison of `value` with a constant will take the place of `value`.
pub fn absorbs_comparison(q: Query, value: Value) -> bool {
    is_three_way(q, value) || q.unary(value, Op::ZExt).is_some() && q.body.has_one_use(value)
}

/// The outcome of a comparison that the branch into `block` has already made.
fn decided_by_edge(q: Query, test: &InstData, branch: Inst, block: Block) -> Option<Value> {
    let (condition, if_true, _) = q.body[branch].as_conditional_branch().filter(|branch| branch.1 != branch.2)?;
    let (known, asked) = (q.as_compare(condition)?.with_outcome(if_true == block), Compare::of(test)?);
    [true, false]
        .into_iter()
        .find(|&holds| asked.with_outcome(holds) == known)
        .map(|holds| q.ctx.int(test.ty, holds.into()).into())
}

fn into_phi(plan: &mut Plan) -> Option<Value> {
    const MAX_INCOMING: usize = 32;
    let (q, root) = (plan.q, plan.root);
    let inputs = root.inputs();
    let phi = inputs.iter().find_map(|input| input.as_inst().filter(|&inst| q.body[inst].op == Op::Phi))?;
    let block = q.body.block_of(phi);
    let is_sibling =
        |input: Value| input.as_inst().is_some_and(|inst| q.body[inst].op == Op::Phi && q.body.block_of(inst) == block);
    let is_translatable =
        |&input: &Value| input.is_const() || is_sibling(input) && q.body.users(input).all(|user| user == plan.inst());
    if !inputs.iter().all(is_translatable) || q.body[phi].operands().len() > MAX_INCOMING {
        return None;
    }
    if root.op.is_cast() && q.ctx.is_int(root.ty) && !q.is_desirable_change(q.ty(phi.into()), root.ty) {
        return None;
    }
    let mut values = SmallVec::<[Value; 4]>::new();
    let mut copies = 0;
    for (index, &from) in q.body[phi].blocks().iter().enumerate() {
        if let Some(earlier) = q.body[phi].blocks()[..index].iter().position(|&other| other == from) {
            values.push(values[earlier]);
            continue;
        }
        let on_edge = |&input: &Value| q.body.def(input).map_or(Some(input), |sibling| sibling.incoming_from(from));
        let data = plan.copy_of(root, root.ty, &inputs.iter().map(on_edge).collect::<Option<SmallVec<[Value; 3]>>>()?);
        let exit: Inst = q.body.terminator(from);
        let is_safe = root.op == Op::Call || is_speculatable(q.module, &data);
        let is_absorbed = root.op == Op::ICmp && absorbs_comparison(q, q.body[phi].operand(index));
        // A copy on a back edge would meet the phi again, and travel round the loop for ever.
        let has_room = (q.body[exit].as_jump().is_some() || is_absorbed && q.body[exit].op == Op::Br)
            && q.dominators.is_some_and(|tree| tree.rank(from).is_some() && tree.rank(from) < tree.rank(block));
        if data.operands().contains(&exit.into()) {
            return None;
        }
        let value = decided_by_edge(q, &data, exit, block).unwrap_or_else(|| plan.add_before(exit, data));
        copies += usize::from(plan.is_new(value) && !is_absorbed);
        if plan.is_new(value) && (!is_safe || !has_room || copies > 1) {
            return None;
        }
        values.push(value);
    }
    let merged = InstData::new(Op::Phi, root.ty, &values).with_blocks(q.body[phi].blocks()).with_flags(Flags::empty());
    Some(plan.push(merged, Some(Position::Before(phi))))
}
