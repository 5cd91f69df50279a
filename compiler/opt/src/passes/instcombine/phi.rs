//! Phis.

use passlens_ir::{Inst, InstData, Op, Position, Value};
use smallvec::SmallVec;

use super::canonical::absorbs_comparison;
use crate::analysis::effects::is_removable;
use crate::rewrite::{Plan, rules};

rules! {
    "phi-feeds-only-itself": "a phi whose value only comes back to it is never seen",
        "(i1 %c); br label %a; a:; %p = phi i8 [0, %0], [%q, %a]; %q = add i8 %p, 1; br i1 %c, label %a, label %b; \
         b:; ret void",
        "phi" => feeds_only_itself;
    "phis-of-one-value": "phis that only pass one value among themselves are that value",
        "(i1 %c, i8 %x); br label %a; a:; %p = phi i8 [%x, %0], [%q, %d]; br i1 %c, label %b, label %d; b:; \
         br label %d; d:; %q = phi i8 [%p, %a], [%x, %b]; br i1 %c, label %a, label %e; e:; ret i8 %q",
        "phi" => web_of_one_value;
    "phi-repeated": "two phis of one block with the same inputs are the same",
        "(i1 %c); br i1 %c, label %a, label %b; a:; br label %b; b:; %p = phi i8 [1, %0], [2, %a]; \
         %q = phi i8 [1, %0], [2, %a]; %r = udiv i8 %p, %q; ret i8 %r",
        "phi" => repeated;
    "phi-is-condition": "phi(true, false) after a branch on p => p",
        "(i1 %c); br i1 %c, label %a, label %b; a:; br label %b; b:; %p = phi i1 [false, %0], [true, %a]; ret i1 %p",
        "phi" => is_condition;
    "phi-of-same-operation": "phi(f(x, z), f(y, z)) => f(phi(x, y), z)",
        "(i1 %c, i8 %x, i8 %y); br i1 %c, label %a, label %b; a:; %v = mul i8 %x, 3; br label %d; b:; \
         %w = mul i8 %y, 3; br label %d; d:; %p = phi i8 [%v, %a], [%w, %b]; ret i8 %p",
        "phi" => of_same_operation;
    "narrow-phi": "phi(zext x, zext y, C) => zext(phi(x, y, C))",
        "(i8 %s, i1 %x, i1 %y); switch i8 %s, label %d [i8 1, label %a i8 2, label %b]; a:; %v = zext i1 %x to i8; \
         br label %d; b:; %w = zext i1 %y to i8; br label %d; d:; %p = phi i8 [0, %0], [%v, %a], [%w, %b]; ret i8 %p",
        "phi" => narrow;
    "select-as-phi": "a select on the condition of the branch that has just joined is a phi",
        "(i1 %c, i8 %x); br i1 %c, label %a, label %b; a:; br label %b; b:; %r = select i1 %c, i8 %x, i8 7; ret i8 %r",
        "select" => select_as_phi;
}

/// How many phis, or inputs of one, a rule looks at.
const MAX_PHIS: usize = 16;

fn feeds_only_itself(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let phi = plan.inst();
    let mut seen = SmallVec::<[Inst; MAX_PHIS]>::from_slice(&[phi]);
    let mut next = 0;
    while let Some(&inst) = seen.get(next) {
        next += 1;
        for user in q.body.users(inst) {
            let data = &q.body[user];
            if data.op.is_int_division()
                || data.access().is_some()
                || data.op == Op::Call
                || !is_removable(q.module, data)
            {
                return None;
            }
            if !seen.contains(&user) {
                (seen.len() < MAX_PHIS).then(|| seen.push(user))?;
            }
        }
    }
    Some(plan.poison())
}

fn web_of_one_value(plan: &mut Plan) -> Option<Value> {
    let body = plan.q.body;
    let (mut web, mut only, mut next) = (SmallVec::<[Inst; MAX_PHIS]>::from_slice(&[plan.inst()]), None, 0);
    while let Some(&phi) = web.get(next) {
        next += 1;
        for &value in body[phi].operands() {
            match value.as_inst().filter(|&inst| body[inst].op == Op::Phi) {
                Some(inner) if web.contains(&inner) => {}
                Some(inner) => (web.len() < MAX_PHIS).then(|| web.push(inner))?,
                None => (*only.get_or_insert(value) == value).then_some(())?,
            }
        }
    }
    only.filter(|&value| plan.q.is_available(value, plan.inst()))
}

fn repeated(plan: &mut Plan) -> Option<Value> {
    let body = plan.q.body;
    let root = plan.root;
    let is_same = |other: &InstData| {
        other.ty == root.ty
            && other.flags == root.flags
            && root.incoming().all(|(from, value)| other.incoming_from(from) == Some(value))
    };
    let earlier = std::iter::successors(body.previous(plan.inst()), |&inst| body.previous(inst));
    (root.operands().len() <= MAX_PHIS)
        .then(|| earlier.take(MAX_PHIS).find(|&other| is_same(&body[other])))?
        .map(Value::from)
}

/// The condition of the branch that decides how `block` is entered, and its outcome for each of `predecessors`.
fn deciding_branch(
    plan: &Plan,
    block: passlens_ir::Block,
    predecessors: &[passlens_ir::Block],
) -> Option<(Value, SmallVec<[bool; 4]>)> {
    let body = plan.q.body;
    let tree = plan.q.dominators.filter(|_| predecessors.len() <= MAX_PHIS)?;
    let fork = tree.immediate_dominator(block)?;
    let (condition, if_true, if_false) =
        body[body.terminator(fork)].as_conditional_branch().filter(|branch| branch.1 != branch.2)?;
    let outcome = |&from: &passlens_ir::Block| {
        let leads_there = |to| {
            (fork, to) == (from, block)
                || to != block && tree.is_reachable(from) && tree.edge_dominates(body, fork, to, from)
        };
        if leads_there(if_true) { Some(true) } else { leads_there(if_false).then_some(false) }
    };
    Some((condition, predecessors.iter().map(outcome).collect::<Option<_>>()?))
}

fn is_condition(plan: &mut Plan) -> Option<Value> {
    let root = plan.root;
    let block = plan.q.body.block_of(plan.inst());
    if !root.operands().iter().all(|&value| value == Value::TRUE || value == Value::FALSE) {
        return None;
    }
    let (condition, outcomes) = deciding_branch(plan, block, root.blocks())?;
    let agreeing =
        root.operands().iter().zip(&outcomes).filter(|&(&value, &outcome)| (value == Value::TRUE) == outcome).count();
    match agreeing {
        0 => plan.q.body.after_phis(block).map(|_| plan.binary(Op::Xor, condition, Value::TRUE)),
        all => (all == outcomes.len()).then_some(condition),
    }
}

fn select_as_phi(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let block = plan.q.body.block_of(plan.inst());
    let predecessors =
        Some(q.body.predecessors(block)).filter(|all| all.len() > 1 && q.body.uses(plan.operand(0)).len() > 1)?;
    let (_, outcomes) =
        deciding_branch(plan, block, predecessors).filter(|(condition, _)| *condition == plan.operand(0))?;
    let on_edge = |(&from, holds): (&passlens_ir::Block, bool)| {
        let arm = plan.operand(if holds { 1 } else { 2 });
        match arm.as_inst().filter(|&inst| q.body.block_of(inst) == block) {
            Some(inst) => q.body[inst].incoming_from(from).filter(|_| q.body[inst].op == Op::Phi),
            None => q.is_available(arm, q.body.terminator(from)).then_some(arm),
        }
    };
    let values: SmallVec<[Value; 4]> = predecessors.iter().zip(outcomes).map(on_edge).collect::<Option<_>>()?;
    Some(
        plan.push(
            InstData::new(Op::Phi, plan.root.ty, &values).with_blocks(predecessors),
            Some(q.body.start_of(block)),
        ),
    )
}

fn of_same_operation(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let root = plan.root;
    let phi = plan.inst();
    let model = q.body.def(*root.operands().first()?)?;
    let is_plain = q.is_lanewise(model) && !matches!(model.op, Op::Call | Op::Select)
        || matches!(model.op, Op::GetElementPtr | Op::InsertValue | Op::ExtractValue);
    if !is_plain || q.body.after_phis(q.body.block_of(phi)).is_none() || root.operands().len() > 4 * MAX_PHIS {
        return None;
    }
    // `into-phi` has put such comparisons here, and they are about to simplify.
    if model.op == Op::ICmp
        && root.operands().iter().any(|&test| q.as_compare(test).is_some_and(|it| absorbs_comparison(q, it.lhs)))
    {
        return None;
    }
    let is_alike = |&value: &Value| {
        let is_same_offset = |data: &InstData| {
            data.op == Op::GetElementPtr
                && data.operands() == model.operands()
                && data.operands()[1..].iter().all(|it| it.is_const())
        };
        let data =
            q.body.def(value).filter(|data| q.body.users(value).all(|user| user == phi) || is_same_offset(data))?;
        let same_types = || data.operands().iter().zip(model.operands()).all(|(&a, &b)| q.ty(a) == q.ty(b));
        (data.op == model.op
            && data.extra == model.extra
            && data.operands().len() == model.operands().len()
            && same_types())
        .then_some(data)
    };
    let all: SmallVec<[&InstData; 4]> = root.operands().iter().map(is_alike).collect::<Option<_>>()?;
    let mut operands = SmallVec::<[Value; 3]>::from(model.inputs());
    let mut new_phis = 0;
    for (index, operand) in operands.iter_mut().enumerate() {
        let values: SmallVec<[Value; 4]> = all.iter().map(|data| data.operand(index)).collect();
        if values.iter().all(|value| value == operand) {
            // In a loop the shared operand could be this very block's, and so be a later iteration's by then.
            if !operand
                .as_inst()
                .is_none_or(|inst| q.body.block_of(inst) != q.body.block_of(phi) && q.is_available(*operand, phi))
            {
                return None;
            }
            continue;
        }
        // Constant offsets and divisors are cheap, and a phi of stack slots would keep them in memory.
        let is_precious = |&value: &Value| value.is_const() && index > 0 || q.body.def_if(value, Op::Alloca).is_some();
        let changes_width =
            q.ctx.is_int(root.ty) && model.op.is_cast() && !q.is_desirable_change(root.ty, q.ty(*operand));
        new_phis += 1;
        if changes_width || model.op != Op::InsertValue && (new_phis > 1 || values.iter().any(is_precious)) {
            return None;
        }
        if model.op == Op::GetElementPtr && !all.iter().all(|gep| plan.may_reshape_access(gep.operand(0))) {
            return None;
        }
        *operand = plan.push(
            InstData::new(Op::Phi, q.ty(*operand), &values).with_blocks(root.blocks()),
            Some(Position::Before(phi)),
        );
    }
    let mut merged = plan.copy_of(model, root.ty, &operands);
    for data in all {
        (merged.flags, merged.origin) = (merged.flags & data.flags, q.ctx.merge_origins(merged.origin, data.origin));
    }
    Some(plan.push(merged, None))
}

/// With one extension alone, `into-phi` would undo this.
fn narrow(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let root = plan.root;
    let phi = plan.inst();
    let source = |value| q.unary(value, Op::ZExt).filter(|_| q.body.has_one_use(value));
    let mut computed = root.operands().iter().filter(|value| !value.is_const());
    let ty = q.ty(source(*computed.next()?).and(source(*computed.next()?))?);
    let bits = q
        .ctx
        .int_bits(ty)
        .filter(|_| q.is_desirable_change(root.ty, ty) && q.body.after_phis(q.body.block_of(phi)).is_some())?;
    let narrowed = |&value: &Value| match q.ctx.as_int(value) {
        Some(number) => (number.active_bits() <= bits).then(|| plan.int(ty, number.zext_or_trunc(bits))),
        None => source(value).filter(|&source| q.ty(source) == ty),
    };
    let values: Vec<Value> = root.operands().iter().map(narrowed).collect::<Option<_>>()?;
    let merged = plan.push(InstData::new(Op::Phi, ty, &values).with_blocks(root.blocks()), Some(Position::Before(phi)));
    Some(plan.cast(Op::ZExt, merged, root.ty))
}
