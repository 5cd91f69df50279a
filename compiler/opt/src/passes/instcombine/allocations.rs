//! Memory that is allocated, on the stack or on the heap.

use passlens_ir::{Flags, Inst, InstData, IntPredicate, Intrinsic, Op, Type, Value};

use crate::analysis::alias::{
    freed_pointer, fresh_memory, is_memset, is_transfer, is_volatile, object_size, resized_pointer,
};
use crate::analysis::dereferenceable::forbids_extra_loads;
use crate::analysis::effects::may_write;
use crate::analysis::gep::strip_constant_offsets;
use crate::analysis::library::library_function;
use crate::rewrite::{Edit, Plan, rules};

rules! {
    "memory-never-read": "an allocation that is only written, resized and freed need not exist",
        "(); %p = alloca i8; store i8 1, ptr %p; ret void", "alloca call invoke" => memory_never_read;
    "heap-is-not-stack": "what an allocator returns is not within a stack slot",
        "declare ptr @malloc(i64); declare void @g(ptr, ptr); (); %a = alloca i8; %p = call ptr @malloc(i64 1); \
         call void @g(ptr %a, ptr %p); %r = icmp eq ptr %p, %a; ret i1 %r",
        "icmp" => heap_is_not_stack;
    "resize-nothing": "realloc(null, n) => malloc(n)",
        "declare ptr @realloc(ptr, i64); (i64 %n); %r = call ptr @realloc(ptr null, i64 %n); ret ptr %r",
        "@realloc" => resize_nothing;
    "allocate-zeroed": "malloc(n), and then a memset of all n bytes to zero => calloc(1, n)",
        "declare ptr @malloc(i64); (i64 %n); %p = call ptr @malloc(i64 %n); \
         call void @llvm.memset(ptr %p, i8 0, i64 %n, i1 false); ret ptr %p",
        "memset" => allocate_zeroed;
}

/// An allocator need never fail, so a test of its result for null is decided too.
fn memory_never_read(plan: &mut Plan) -> Option<Value> {
    const MAX_USES: usize = 256;
    let (q, root) = (plan.q, plan.root);
    if !q.ctx.is_ptr(root.ty)
        || root.flags.contains(Flags::MUST_TAIL)
        || fresh_memory(q.module, q.function, root).is_none()
    {
        return None;
    }
    let mut pointers = vec![plan.inst()];
    let mut doomed = Vec::new();
    while let Some(pointer) = pointers.pop() {
        doomed.push(pointer);
        for used in q.body.uses(pointer) {
            let data = &q.body[used.user];
            let is_given_back = |taken: Option<Value>| {
                taken == Some(pointer.into()) && root.op.is_call() && family(plan, data) == family(plan, root)
            };
            let is_harmless = match data.op {
                Op::GetElementPtr | Op::AddrSpaceCast | Op::BitCast => {
                    pointers.push(used.user);
                    continue;
                }
                Op::Store => used.index == 1 && !data.flags.contains(Flags::VOLATILE),
                Op::ICmp => {
                    let compares_null = data.int_predicate()?.is_equality() && q.ctx.is_zero(data.operand(1));
                    if !compares_null || !may_always_succeed(plan, &q.body[pointer]) {
                        return None;
                    }
                    let differs = data.int_predicate() == Some(IntPredicate::Ne);
                    plan.edit(Edit::Replace(used.user, plan.number(data.ty, differs.into())));
                    continue;
                }
                Op::Call if data.flags.contains(Flags::MUST_TAIL) => false,
                Op::Call if is_memset(data) || is_transfer(data) => used.index == 0 && !is_volatile(data),
                Op::Call if is_given_back(resized_pointer(q.module, q.function, data)) => {
                    pointers.push(used.user);
                    continue;
                }
                Op::Call => {
                    data.intrinsic().is_some_and(Intrinsic::is_lifetime_marker)
                        || is_given_back(freed_pointer(q.module, q.function, data))
                }
                _ => false,
            };
            (is_harmless && doomed.len() < MAX_USES).then(|| doomed.push(used.user))?;
        }
    }
    doomed[1..].iter().rev().for_each(|&inst| plan.edit(Edit::Erase(inst)));
    if root.op == Op::Invoke {
        // Its edges are for simplifycfg to remove.
        let mut idle = plan.call_data(Some(Intrinsic::DoNothing), Type::VOID, &[]).with_blocks(root.blocks());
        idle.op = Op::Invoke;
        plan.push(idle, None);
    }
    plan.erase_root()
}

/// The allocator that a call belongs to, unless that is the C or C++ library's.
fn family<'a>(plan: &Plan<'a>, call: &'a InstData) -> Option<&'a [u8]> {
    let module = plan.q.module;
    let callee = module.direct_callee(call).map(|id| &module.function(id).attrs);
    let mut sets = call.call().map(|info| &info.attrs).into_iter().chain(callee);
    let name = sets.find_map(|attrs| attrs.function.string(plan.q.ctx, "alloc-family"))?;
    (name != b"malloc" && !name.starts_with(b"_Zn")).then_some(name)
}

/// `aligned_alloc` has to fail on an alignment that it does not support.
fn may_always_succeed(plan: &Plan, source: &InstData) -> bool {
    let q = plan.q;
    (source.op == Op::Alloca || source.op.is_call())
        && !q.null_is_valid(source.ty)
        && !matches!(library_function(q.module, q.function, source), Some(b"aligned_alloc" | b"memalign"))
}

fn heap_is_not_stack(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let predicate = plan.root.int_predicate().filter(|predicate| predicate.is_equality())?;
    let is_fresh = |data: &InstData| data.op.is_call() && fresh_memory(q.module, q.function, data).is_some();
    let side = (0..2).find(|&side| q.body.def(plan.operand(side)).is_some_and(is_fresh))?;
    let (slot, offset) = strip_constant_offsets(q.module, q.body, plan.operand(1 - side));
    q.body.def_if(slot, Op::Alloca).filter(|slot| !q.null_is_valid(slot.ty))?;
    let size = object_size(q.module, q.function, q.body, slot)?;
    u64::try_from(offset).is_ok_and(|offset| offset < size).then(|| plan.truth(predicate == IntPredicate::Ne))
}

fn resize_nothing(plan: &mut Plan) -> Option<Value> {
    let [_, size] = plan.args_as("ppz").filter(|&[old, _]| plan.q.ctx.is_zero(old))?;
    plan.call_library("malloc", Type::PTR, &[size])
}

fn allocate_zeroed(plan: &mut Plan) -> Option<Value> {
    let (q, root) = (plan.q, plan.root);
    let (malloc, size) = (root.operand(0).as_inst()?, root.operand(2));
    let is_whole = library_function(q.module, q.function, &q.body[malloc])? == b"malloc"
        && q.body[malloc].op == Op::Call
        && q.body[malloc].ty == Type::PTR
        && q.body[malloc].args() == [size];
    let is_plain = q.ctx.is_zero(root.operand(1)) && !is_volatile(root) && !forbids_extra_loads(q.function);
    if !is_whole || !is_plain || !is_first_write(plan, malloc) {
        return None;
    }
    let calloc = plan.call_library("calloc", Type::PTR, &[plan.number(q.ty(size), 1), size])?;
    plan.build_before(calloc, malloc);
    plan.edit(Edit::Erase(plan.inst()));
    plan.edited(Edit::Replace(malloc, calloc))
}

/// Whether the root follows the allocation with no write between, and with no branch but a test for null.
fn is_first_write(plan: &Plan, allocation: Inst) -> bool {
    const MAX_DISTANCE: usize = 16;
    let q = plan.q;
    let earlier = |&inst: &Inst| {
        q.body.previous(inst).or_else(|| {
            let block = q.body.block_of(inst);
            let branch = q.body.terminator(q.body.single_predecessor(block)?);
            let (condition, if_true, _) = q.body[branch].as_conditional_branch()?;
            let test = q.as_compare(condition)?.with_outcome(if_true == block);
            let is_not_null = test.predicate == IntPredicate::Ne && q.ctx.is_zero(test.rhs);
            (is_not_null && test.lhs == allocation.into()).then_some(branch)
        })
    };
    let mut way_back = std::iter::successors(earlier(&plan.inst()), earlier).take(MAX_DISTANCE);
    way_back.find(|&inst| inst == allocation || may_write(q.module, &q.body[inst])) == Some(allocation)
}
