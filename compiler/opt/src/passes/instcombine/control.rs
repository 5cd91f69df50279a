//! Branches, switches, `freeze` and aggregates.

use passlens_ir::{ApInt, Flags, InstData, Op, Position, Value};

use crate::analysis::effects::{always_continues, is_speculatable};
use crate::analysis::fold::{each_lane, is_fully_defined};
use crate::analysis::poison::{has_poisoning_annotations, operation_creates_poison};
use crate::rewrite::{Edit, Plan, rules};

rules! {
    "branch-either-way": "a branch to the same block either way needs no condition",
        "(i8 %x); %c = icmp eq i8 %x, 0; br i1 %c, label %a, label %a; a:; ret void", "br" => branch_either_way;
    "switch-on-source": "switch (x + C) => switch x with its cases moved, and the same for other reversible operations",
        "(i8 %x); %y = add i8 %x, 3; switch i8 %y, label %a [i8 4, label %b]; a:; ret i8 0; b:; ret i8 1",
        "switch" => switch_on_source;
    "before-unreachable": "what is sure to run into unreachable cannot run either",
        "(ptr %p); store i8 0, ptr %p; unreachable", "unreachable" => before_unreachable;
    "freeze-picks-zero": "freeze(undef) may be any one value, such as zero",
        "freeze(undef)", "freeze" => freeze_picks_zero;
    "freeze-the-cause": "freeze(f(x)) => f(freeze(x)) if only x can make f poison",
        "freeze(x + 3)", "freeze" => freeze_the_cause;
    "insert-overwritten": "a member that is inserted again need not be inserted the first time",
        "({i8, i8} %a, i8 %x); %b = insertvalue {i8, i8} %a, i8 1, 0; %r = insertvalue {i8, i8} %b, i8 %x, 0; \
         ret {i8, i8} %r",
        "insertvalue" => insert_overwritten;
    "aggregate-rebuilt": "an aggregate that is put together from all the members of another is that one",
        "({i8, i8} %a); %x = extractvalue {i8, i8} %a, 0; %y = extractvalue {i8, i8} %a, 1; \
         %b = insertvalue {i8, i8} undef, i8 %x, 0; %r = insertvalue {i8, i8} %b, i8 %y, 1; ret {i8, i8} %r",
        "insertvalue" => aggregate_rebuilt;
    "extract-past-insert": "extractvalue(insertvalue(a, x, i), j) => extractvalue(a, j), or a member of x",
        "({i8, i8} %a); %b = insertvalue {i8, i8} %a, i8 1, 0; %r = extractvalue {i8, i8} %b, 1; ret i8 %r",
        "extractvalue" => extract_past_insert;
    "sink-to-users": "what only one side of a branch uses is computed on that side",
        "(i1 %c, i8 %x); %y = mul i8 %x, %x; br i1 %c, label %a, label %b; a:; ret i8 %y; b:; ret i8 0",
        "any" => sink_to_users;
}

fn branch_either_way(plan: &mut Plan) -> Option<Value> {
    plan.root.as_conditional_branch().filter(|&(condition, a, b)| a == b && !condition.is_const())?;
    plan.set_operand(0, Value::FALSE)
}

fn switch_on_source(plan: &mut Plan) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    let data =
        q.body.def(root.operand(0)).filter(|data| data.op.is_int_binary() || matches!(data.op, Op::ZExt | Op::SExt))?;
    let source = data.operand(usize::from(data.op == Op::Sub));
    let bits = q.ctx.int_bits(q.ty(source))?;
    let constant = data.operands().iter().find_map(|&operand| q.ctx.as_int(operand));
    let original = |case: &ApInt| match (data.op, constant) {
        _ if source.is_const() => None,
        (Op::Add, Some(constant)) => Some(case.sub(constant)),
        (Op::Sub, Some(constant)) => Some(constant.sub(case)),
        (Op::Xor, Some(constant)) => Some(case.xor(constant)),
        (Op::Shl, Some(by)) if data.flags.intersects(Flags::NO_WRAP) => {
            let by = by.below(bits).filter(|&by| by <= case.trailing_zeros())?;
            Some(if data.flags.contains(Flags::NUW) { case.lshr(by) } else { case.ashr(by) })
        }
        (Op::ZExt, _) => (case.active_bits() <= bits).then(|| case.zext_or_trunc(bits)),
        (Op::SExt, _) => (case.signed_bits() <= bits).then(|| case.zext_or_trunc(bits)),
        _ => None,
    };
    for (index, &case) in root.operands().iter().enumerate().skip(1) {
        let moved = plan.int(q.ty(source), original(q.ctx.as_int(case)?)?);
        plan.edit(Edit::SetOperand(plan.inst(), index, moved));
    }
    (root.operands().len() > 1).then(|| plan.set_operand(0, source))?
}

fn before_unreachable(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let previous = plan.q.body.previous(plan.inst())?;
    let data = &q.body[previous];
    (always_continues(q.module, data) && !data.op.is_pad() && q.body.is_unused(previous))
        .then(|| plan.edited(Edit::Erase(previous)))?
}

fn freeze_picks_zero(plan: &mut Plan) -> Option<Value> {
    let ctx = plan.q.ctx;
    let ty = plan.root.ty;
    let chosen = |ty, lanes: &[passlens_ir::Const]| match lanes[0] {
        lane if ctx.is_undef_or_poison(lane) => Some(ctx.zero(ty)),
        lane => is_fully_defined(ctx, lane).then_some(lane),
    };
    let has_zero = !matches!(ctx.type_data(ty), passlens_ir::TypeData::Target { .. } | passlens_ir::TypeData::X86Amx);
    each_lane(ctx, ty, &[plan.operand(0).as_const().filter(|_| has_zero)?], &chosen).map(Value::from)
}

fn freeze_the_cause(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let value = plan.operand(0);
    let inst = value.as_inst()?;
    let data = q.body.def(value)?;
    if !q.body.has_one_use(value) || matches!(data.op, Op::Phi | Op::Call) || operation_creates_poison(q.module, data) {
        return None;
    }
    let q = q.at(inst);
    let mut causes = (0..data.operands().len()).filter(|&index| !q.is_never_undef_or_poison(data.operand(index)));
    if let Some(index) = causes.next() {
        if causes.next().is_some() {
            return None;
        }
        let frozen =
            plan.add_before(inst, InstData::new(Op::Freeze, q.ty(data.operand(index)), &[data.operand(index)]));
        plan.edit(Edit::SetOperand(inst, index, frozen));
    }
    if has_poisoning_annotations(data) {
        plan.edit(Edit::DropPromises(inst));
    }
    Some(value)
}

/// The root, and the inserts that lead to it, last first.
fn inserts<'a>(plan: &Plan<'a>, last: &'a InstData) -> impl Iterator<Item = &'a InstData> + use<'a> {
    let body = plan.q.body;
    std::iter::successors(Some(last), move |insert| body.def_if(insert.operand(0), Op::InsertValue)).take(16)
}

fn insert_overwritten(plan: &mut Plan) -> Option<Value> {
    let body = plan.q.body;
    let mut user = plan.inst();
    for _ in 0..16 {
        let earlier = body[user].operand(0).as_inst().filter(|&inst| body[inst].op == Op::InsertValue)?;
        if body[earlier].indices() == plan.root.indices() {
            return plan.edited(Edit::SetOperand(user, 0, body[earlier].operand(0)));
        }
        user = body.has_one_use(earlier).then_some(earlier)?;
    }
    None
}

fn aggregate_rebuilt(plan: &mut Plan) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    let source = q.unary(root.operand(1), Op::ExtractValue).filter(|&source| q.ty(source) == root.ty)?;
    let is_copied = |index: u64| {
        let insert = inserts(plan, root).find(|insert| u64::from(insert.indices()[0]) == index);
        let extract = insert.and_then(|insert| {
            q.body.def_if(insert.operand(1), Op::ExtractValue).filter(|it| it.indices() == insert.indices())
        });
        extract.is_some_and(|extract| extract.operand(0) == source && extract.indices().len() == 1)
    };
    (0..q.ctx.member_count(root.ty)?).all(is_copied).then_some(source)
}

fn extract_past_insert(plan: &mut Plan) -> Option<Value> {
    let path = plan.root.indices();
    let insert = plan.q.body.def_if(plan.operand(0), Op::InsertValue)?;
    if path.iter().zip(insert.indices()).any(|(a, b)| a != b) {
        return plan.set_operand(0, insert.operand(0));
    }
    path.strip_prefix(insert.indices())
        .filter(|rest| !rest.is_empty())
        .map(|rest| plan.extract_value(insert.operand(1), rest))
}

fn sink_to_users(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let inst = plan.inst();
    let (uses, home) = (q.body.uses(inst), q.body.block_of(inst));
    let target = Some(q.body.use_block(*uses.first()?)).filter(|&target| target != home && uses.len() <= 8)?;
    let is_only_way = q.body.single_predecessor(target) == Some(home) && q.body.successors(home).len() > 1;
    if !is_only_way
        || uses.iter().any(|&used| q.body.use_block(used) != target)
        || !is_speculatable(q.module, plan.root)
    {
        return None;
    }
    let position: Position = q.body.after_phis(target).filter(|_| !q.body.is_pad(target))?;
    plan.edited(Edit::Move(inst, position))
}
