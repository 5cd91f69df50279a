//! Loads, stores and stack slots.

use passlens_ir::{Inst, InstData, Intrinsic, ModRef, Op, Symbol, Type, Value};

use crate::analysis::alias::object_size;
use crate::analysis::alias::{AliasAnalysis, Location, is_transfer, is_volatile};
use crate::analysis::dereferenceable::{can_load_before, is_dereferenceable};
use crate::analysis::effects::{always_continues, may_read, may_write};
use crate::analysis::fold::constant_memory;
use crate::rewrite::{Edit, Plan, rules};
use crate::transform::merge::can_absorb_store;

rules! {
    "load-just-accessed": "a load gives what was just stored to, or loaded from, the same address",
        "(ptr %p, i8 %x); store i8 %x, ptr %p; %r = load i8, ptr %p; ret i8 %r", "load" => load_just_accessed;
    "load-through-select": "load(p ? a : b) => p ? load(a) : load(b) if both may be read",
        "@a = constant i8 1; @b = constant i8 2; (i1 %c); %p = select i1 %c, ptr @a, ptr @b; %r = load i8, ptr %p; \
         ret i8 %r",
        "load" => load_through_select;
    "access-skips-null": "an access through p ? a : null goes through a",
        "(i1 %c, ptr %a); %p = select i1 %c, ptr %a, ptr null; %r = load i8, ptr %p; ret i8 %r",
        "load store" => access_skips_null;
    "load-as-used": "bitcast(load(p)) => a load of the other type",
        "(ptr %p); %v = load i32, ptr %p; %r = bitcast i32 %v to float; ret float %r", "bitcast" => load_as_used;
    "store-as-made": "store(bitcast(x), p) => store(x, p)",
        "(ptr %p, i32 %x); %v = bitcast i32 %x to float; store float %v, ptr %p; ret void", "store" => store_as_made;
    "store-changes-nothing": "a store of poison, or of what was just loaded from there, does nothing",
        "(ptr %p); %v = load i8, ptr %p; store i8 %v, ptr %p; ret void", "store" => store_changes_nothing;
    "store-overwritten": "a store that the next one overwrites does nothing",
        "(ptr %p); store i8 1, ptr %p; store i8 2, ptr %p; ret void", "store" => store_overwritten;
    "slot-is-copy-of-constant": "a stack slot that is only ever a copy of a constant can be that constant",
        "@g = constant [4 x i8] c\"abcd\"; (i64 %i); %p = alloca [4 x i8]; \
         call void @llvm.memcpy(ptr %p, ptr @g, i64 4, i1 false); %q = getelementptr i8, ptr %p, i64 %i; \
         %r = load i8, ptr %q; ret i8 %r",
        "alloca" => slot_is_copy_of_constant;
}

/// How many instructions back a load or store looks. Longer distances are for gvn and dse.
const MAX_LOOK_BACK: usize = 8;

fn earlier<'a>(plan: &Plan<'a>) -> impl Iterator<Item = (Inst, &'a InstData)> + use<'a> {
    let body = plan.q.body;
    let insts = std::iter::successors(body.previous(plan.inst()), move |&inst| body.previous(inst));
    insts.take(MAX_LOOK_BACK).map(move |inst| (inst, &body[inst]))
}

/// Whether anything between `start` and the root may write what the root accesses.
fn is_clobbered_since(plan: &Plan, start: Inst) -> bool {
    let q = plan.q;
    let mut writers =
        earlier(plan).take_while(|&(inst, _)| inst != start).filter(|(_, data)| may_write(q.module, data)).peekable();
    writers.peek().is_some() && {
        let aliases = AliasAnalysis::new(q.module, q.function);
        let location = Location::of(q.module, q.body, plan.root);
        location.is_none_or(|location| {
            let location = if plan.root.op == Op::Store { location.of_any_type() } else { location };
            writers.any(|(inst, _)| aliases.mod_ref(q.body, inst, &location).contains(ModRef::WRITE))
        })
    }
}

fn can_bitcast(plan: &Plan, from: Type, to: Type) -> bool {
    let ctx = plan.q.ctx;
    let layout = &plan.q.module.layout;
    let is_number =
        |ty| (ctx.scalar_int_bits(ty).is_some() || ctx.scalar_float_kind(ty).is_some()) && layout.has_fixed_size(ty);
    is_number(from) && is_number(to) && layout.size_in_bits(from) == layout.size_in_bits(to)
}

fn load_just_accessed(plan: &mut Plan) -> Option<Value> {
    let root = plan.root;
    let pointer = plan.operand(0);
    let is_source = |data: &InstData| matches!(data.op, Op::Load | Op::Store) && data.pointer() == Some(pointer);
    let (inst, source) = earlier(plan).find(|(_, data)| is_source(data)).filter(|_| root.is_simple_access())?;
    let value = if source.op == Op::Store { source.operand(0) } else { inst.into() };
    let ty = plan.ty(value);
    if ty != root.ty && !can_bitcast(plan, ty, root.ty) || is_clobbered_since(plan, inst) {
        return None;
    }
    if source.op == Op::Load {
        plan.edit(if ty == root.ty { Edit::Merge(plan.inst(), inst) } else { Edit::Cover(plan.inst(), inst) });
    }
    Some(plan.cast(Op::BitCast, value, root.ty))
}

/// An access like `model`, with the metadata that does not depend on its type or place.
pub fn access_like(model: &InstData, ty: Type, operands: &[Value]) -> InstData {
    let mut data = InstData::new(model.op, ty, operands).with_flags(model.flags).with_extra(model.extra.clone());
    let kept = [
        Symbol::DBG,
        Symbol::TBAA,
        Symbol::ALIAS_SCOPE,
        Symbol::NOALIAS,
        Symbol::NONTEMPORAL,
        Symbol::INVARIANT_LOAD,
        Symbol::ACCESS_GROUP,
    ];
    data.metadata = model.metadata.iter().filter(|(kind, _)| kept.contains(kind)).collect();
    data.origin = model.origin;
    data
}

fn load_through_select(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let root = plan.root;
    let pointer = plan.operand(0);
    let [condition, a, b] = q.as_select(pointer).filter(|_| q.body.has_one_use(pointer) && root.is_simple_access())?;
    let align = root.access()?.align;
    if ![a, b].iter().all(|&arm| can_load_before(q.module, q.function, q.body, (root.ty, arm, align), plan.inst())) {
        return None;
    }
    let [a, b] = [a, b].map(|arm| plan.add(InstData::new(Op::Load, root.ty, &[arm]).with_extra(root.extra.clone())));
    Some(plan.select(condition, a, b))
}

fn access_skips_null(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let pointer = plan.root.pointer()?;
    let [_, a, b] = q.as_select(pointer).filter(|_| !q.null_is_valid(q.ty(pointer)) && plan.root.is_simple_access())?;
    let other = if q.ctx.is_zero(a) { b } else { q.ctx.is_zero(b).then_some(a)? };
    plan.set_operand(usize::from(plan.root.op == Op::Store), other)
}

/// Vectors of booleans and of odd widths are packed in memory in a way that is better left alone.
fn is_storable(plan: &Plan, ty: Type) -> bool {
    let ctx = plan.q.ctx;
    ctx.scalar_float_kind(ty).is_some() || ctx.scalar_int_bits(ty).is_some_and(|bits| bits % 8 == 0)
}

fn load_as_used(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let source = plan.operand(0);
    let ty = plan.root.ty;
    let load = q.body.def_if(source, Op::Load).filter(|load| load.is_simple_access() && q.body.has_one_use(source))?;
    let position = passlens_ir::Position::Before(source.as_inst()?);
    (is_storable(plan, ty) && is_storable(plan, load.ty))
        .then(|| plan.push(access_like(load, ty, load.operands()), Some(position)))
}

fn store_as_made(plan: &mut Plan) -> Option<Value> {
    let source = plan.q.unary(plan.operand(0), Op::BitCast).filter(|_| plan.root.is_simple_access())?;
    (is_storable(plan, plan.ty(source)) && is_storable(plan, plan.ty(plan.operand(0))))
        .then(|| plan.set_operand(0, source))?
}

fn store_changes_nothing(plan: &mut Plan) -> Option<Value> {
    let (value, pointer) = (plan.operand(0), plan.operand(1));
    let is_reload = |(inst, data): (Inst, &InstData)| {
        value == inst.into()
            && data.op == Op::Load
            && data.operand(0) == pointer
            && can_absorb_store(plan.q.ctx, data, plan.root)
            && !is_clobbered_since(plan, inst)
    };
    // A store to null marks a place that cannot be reached.
    let is_idle = plan.q.ctx.is_poison(value) && !pointer.is_const() || earlier(plan).any(is_reload);
    (is_idle && plan.root.is_simple_access()).then(|| plan.erase_root())?
}

fn store_overwritten(plan: &mut Plan) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    let is_barrier =
        |data: &InstData| may_read(q.module, data) || may_write(q.module, data) || !always_continues(q.module, data);
    let (inst, store) = earlier(plan).find(|(_, data)| is_barrier(data))?;
    let is_covered =
        store.op == Op::Store && store.operand(1) == root.operand(1) && q.ty(store.operand(0)) == q.ty(root.operand(0));
    (is_covered && store.is_simple_access() && root.is_simple_access()).then(|| plan.edited(Edit::Erase(inst)))?
}

fn slot_is_copy_of_constant(plan: &mut Plan) -> Option<Value> {
    const MAX_USES: usize = 256;
    let q = plan.q;
    let slot = plan.inst();
    let is_fill = |used: &&passlens_ir::Use| {
        used.index == 0 && is_transfer(&q.body[used.user]) && !is_volatile(&q.body[used.user])
    };
    let copy = q.body.uses(slot).iter().take(MAX_USES).find(is_fill)?.user;
    let source = Some(q.body[copy].operand(1)).filter(|&source| q.ty(source) == plan.root.ty)?;
    constant_memory(q.module, source.as_const()?)?;
    let size = object_size(q.module, q.function, q.body, slot.into())?;
    if !is_dereferenceable(q.module, q.function, q.body, (source, size, plan.root.allocated()?.1), copy) {
        return None;
    }
    let mut pointers = vec![slot];
    let mut seen = 0;
    while let Some(pointer) = pointers.pop() {
        for used in q.body.uses(pointer).iter().filter(|used| used.user != copy) {
            let data = &q.body[used.user];
            seen += 1;
            match data.op {
                _ if seen > MAX_USES => return None,
                Op::GetElementPtr => pointers.push(used.user),
                Op::Load if data.is_simple_access() => {}
                Op::Call if is_transfer(data) && used.index == 1 && !is_volatile(data) => {}
                Op::Call if data.intrinsic().is_some_and(Intrinsic::is_lifetime_marker) => {
                    plan.edit(Edit::Erase(used.user))
                }
                _ => return None,
            }
        }
    }
    plan.edit(Edit::Erase(copy));
    Some(source)
}
