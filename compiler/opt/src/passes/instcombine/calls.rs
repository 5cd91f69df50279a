//! Calls of the intrinsics that touch memory or carry hints, and what holds for any call.

use passlens_ir::{Access, Align, Attr, Extra, Flags, InstData, Intrinsic, Op, Symbol, Type, Value};

use crate::analysis::alias::{AliasAnalysis, is_volatile};
use crate::analysis::dereferenceable::{forbids_extra_loads, known_alignment};
use crate::analysis::effects::may_write;
use crate::analysis::fold::{constant_memory, read_const};
use crate::analysis::object_size::remaining_size;
use crate::rewrite::{Edit, Plan, rules};

rules! {
    "transfer-does-nothing": "copying no bytes, or bytes onto themselves, does nothing",
        "(ptr %p, ptr %q); call void @llvm.memcpy(ptr %p, ptr %q, i64 0, i1 false); ret void",
        "memcpy memcpy.inline memmove memset memset.inline" => transfer_does_nothing;
    "small-copy": "a copy of one byte, or of a small constant, is a load and a store",
        "(ptr %p, ptr %q); call void @llvm.memcpy(ptr %p, ptr %q, i64 1, i1 false); ret void",
        "memcpy memcpy.inline memmove" => small_copy;
    "small-fill": "filling 1, 2, 4 or 8 bytes with a constant is a store",
        "(ptr %p); call void @llvm.memset(ptr %p, i8 1, i64 4, i1 false); ret void",
        "memset memset.inline" => small_fill;
    "move-from-constant": "constant memory cannot overlap what is written, so memmove from it is memcpy",
        "@g = constant [3 x i8] c\"abc\"; (ptr %p); call void @llvm.memmove(ptr %p, ptr @g, i64 3, i1 false); ret void",
        "memmove" => move_from_constant;
    "empty-bracket": "a lifetime, a va_list or a saved stack that ends as soon as it starts does nothing",
        "(); %p = alloca i8; call void @llvm.lifetime.start(ptr %p); call void @llvm.lifetime.end(ptr %p); ret void",
        "lifetime.end va_end stackrestore" => empty_bracket;
    "assume-repeated": "what has been assumed need not be assumed again",
        "(i1 %p); call void @llvm.assume(i1 %p); call void @llvm.assume(i1 %p); ret void", "assume" => assume_repeated;
    "object-size-known": "llvm.objectsize of a known object is the number of bytes that are left in it",
        "@g = global [8 x i8] zeroinitializer; (); \
         %r = call i64 @llvm.objectsize(ptr @g, i1 false, i1 false, i1 false); ret i64 %r",
        "objectsize" => |plan| remaining_size(plan.q, plan.root).map(|size| plan.number(plan.root.ty, size as i64));
    "mask-all-or-nothing": "a masked access with every lane on is a plain one, and with none on is none",
        "(ptr %p, <2 x i8> %v); call void @llvm.masked.store(<2 x i8> %v, ptr align 1 %p, <2 x i1> zeroinitializer); \
         ret void",
        "masked.load masked.store masked.gather masked.scatter" => mask_all_or_nothing;
    "call-returns-argument": "a call gives the argument that is marked returned",
        "declare i8 @g(i8 returned); (i8 %x); %r = call i8 @g(i8 %x); ret i8 %r", "call" => call_returns_argument;
}

fn transfer_does_nothing(plan: &mut Plan) -> Option<Value> {
    let ctx = plan.q.ctx;
    let root = plan.root;
    let is_idle =
        root.operand(0) == root.operand(1) || ctx.is_poison(root.operand(1)) && ctx.is_int(plan.ty(root.operand(1)));
    (ctx.is_zero(root.operand(2)) || is_idle && !is_volatile(root)).then(|| plan.erase_root())?
}

/// The integer that is as long as the root's transfer.
fn transferred_type(plan: &Plan) -> Option<Type> {
    let bytes = plan
        .q
        .ctx
        .as_int(plan.operand(2))?
        .below(9)
        .filter(|bytes| bytes.is_power_of_two() && !is_volatile(plan.root))?;
    Some(plan.q.ctx.int_type(bytes * 8))
}

/// A plain access in place of the root, through its argument `index`.
fn plain_access(plan: &mut Plan, index: usize, ty: Type, stored: Option<Value>) -> Value {
    let q = plan.q;
    let root = plan.root;
    let pointer = plan.operand(index);
    let promised = root.call().and_then(|call| call.attrs.param(index).align()).unwrap_or(Align::ONE);
    let align = promised.max(known_alignment(q.module, q.function, q.body, pointer));
    let mut data = match stored {
        Some(value) => InstData::new(Op::Store, Type::VOID, &[value, pointer]),
        None => InstData::new(Op::Load, ty, &[pointer]),
    };
    let kept = [Symbol::DBG, Symbol::TBAA, Symbol::ALIAS_SCOPE, Symbol::NOALIAS, Symbol::ACCESS_GROUP];
    data.metadata = root.metadata.iter().filter(|(kind, _)| kept.contains(kind)).collect();
    plan.push(data.with_extra(Extra::Access(Access { align, ..Access::default() })), None)
}

fn small_copy(plan: &mut Plan) -> Option<Value> {
    let ty = transferred_type(plan).filter(|_| plan.may_reshape_access(plan.operand(1)))?;
    // One poison byte spoils all of a wider load, while a copy keeps the others.
    let is_defined = || {
        let (whole, offset) = constant_memory(plan.q.module, plan.operand(1).as_const()?)?;
        let value = read_const(plan.q.module, whole, offset.try_into().ok()?, ty)?;
        plan.q.ctx.as_int(value).map(drop)
    };
    if ty != Type::I8 {
        is_defined()?;
    }
    let value = plain_access(plan, 1, ty, None);
    plain_access(plan, 0, ty, Some(value));
    plan.erase_root()
}

fn small_fill(plan: &mut Plan) -> Option<Value> {
    let ty = transferred_type(plan)?;
    let byte = plan.q.ctx.as_int(plan.operand(1))?.low_u64() as u8;
    plain_access(plan, 0, ty, Some(plan.number(ty, i64::from_le_bytes([byte; 8]))));
    plan.erase_root()
}

fn move_from_constant(plan: &mut Plan) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    q.ctx.as_global(crate::analysis::alias::underlying_object(q.module, q.body, root.operand(1)))?;
    if !AliasAnalysis::new(q.module, q.function).is_constant_memory(q.body, root.operand(1)) {
        return None;
    }
    let mut copy = plan.call_data(Some(Intrinsic::MemCpy), Type::VOID, root.args());
    copy.call_mut()?.attrs.params = root.call()?.attrs.params.clone();
    plan.push(copy, None);
    plan.erase_root()
}

fn empty_bracket(plan: &mut Plan) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    let earlier = std::iter::successors(q.body.previous(plan.inst()), |&inst| q.body.previous(inst)).take(8);
    let is_start = |inst: passlens_ir::Inst| match (root.intrinsic(), q.body[inst].intrinsic()) {
        (Some(Intrinsic::StackRestore), _) => {
            root.operand(0) == inst.into() && q.body[inst].intrinsic() == Some(Intrinsic::StackSave)
        }
        (Some(Intrinsic::LifetimeEnd), Some(Intrinsic::LifetimeStart))
        | (Some(Intrinsic::VaEnd), Some(Intrinsic::VaStart | Intrinsic::VaCopy)) => {
            q.body[inst].operand(0) == root.operand(0)
        }
        _ => false,
    };
    let is_in_the_way = |data: &InstData| match root.intrinsic() {
        Some(Intrinsic::StackRestore) => data.op == Op::Alloca || data.op == Op::Call && may_write(q.module, data),
        _ => {
            !data.intrinsic().is_some_and(|other| other.is_lifetime_marker() || other == Intrinsic::VaEnd)
                || data.operand(0) == root.operand(0)
        }
    };
    let start =
        { earlier }.find(|&inst| is_start(inst) || is_in_the_way(&q.body[inst])).filter(|&inst| is_start(inst))?;
    if root.intrinsic() != Some(Intrinsic::StackRestore) {
        (!forbids_extra_loads(q.function)).then(|| plan.edit(Edit::Erase(start)))?;
    }
    plan.erase_root()
}

fn assume_repeated(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let condition = plan.operand(0);
    let is_earlier = |user| q.body[user].intrinsic() == Some(Intrinsic::Assume) && q.runs_with(user, plan.inst());
    (plan.root.bundles().next().is_none() && q.some_users(condition).any(is_earlier)).then(|| plan.erase_root())?
}

fn mask_all_or_nothing(plan: &mut Plan) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    let is_store = root.ty == Type::VOID;
    let mask = *root.args().get(if is_store { 2 } else { 1 }).filter(|_| root.args().len() == 3)?;
    let result = match () {
        () if q.ctx.is_zero(mask) => root.operand(2),
        () if q.ctx.as_splat_int(mask).is_none() || !q.ctx.is_ptr(q.ty(root.operand(is_store.into()))) => return None,
        () => plain_access(plan, is_store.into(), root.ty, is_store.then(|| root.operand(0))),
    };
    if is_store { plan.erase_root() } else { Some(result) }
}

fn call_returns_argument(plan: &mut Plan) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    if q.body.is_unused(plan.inst()) || root.flags.contains(Flags::MUST_TAIL) {
        return None;
    }
    let is_returned = |&index: &usize| {
        q.ty(root.operand(index)) == root.ty && q.module.call_param_attr(root, index, Attr::Returned).is_some()
    };
    let argument = root.operand((0..root.args().len()).find(is_returned)?);
    q.body
        .uses(plan.inst())
        .iter()
        .for_each(|used| plan.edit(Edit::SetOperand(used.user, used.index as usize, argument)));
    Some(plan.inst().into())
}
