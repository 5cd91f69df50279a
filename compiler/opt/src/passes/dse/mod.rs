//! Dead store elimination. It leaves the control flow as it is.

mod endings;
mod future;

use std::rc::Rc;

use passlens_ir::{
    ApInt, AtomicOrdering, Attr, AttrValue, Body, Flags, Inst, InstData, Intrinsic, MemoryKind, ModRef, Op, Symbol,
    Value,
};

use self::endings::Endings;
use self::future::{Fate, fate};
use crate::analysis::alias::{
    FreshMemory, Location, Region, fresh_memory, is_memset, is_transfer, is_volatile, masked_address, underlying_object,
};
use crate::analysis::effects::always_continues;
use crate::analysis::memory_ssa::{AddressIndex, Contents, Role, Source, Walker};
use crate::transform::dead::{erase_dead, erase_with_operands};
use crate::transform::merge::{can_absorb_store, merge_alias_tags};
use crate::{Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "dse",
    summary: "Removes stores that nobody reads",
    explanation: "A store is dead if, on every path, its bytes are overwritten or their object ends before anything \
                  can read them. A store of what the memory already holds goes too, and a memset or memcpy that is \
                  partly overwritten gets shorter.",
    run: Run::Function(run),
    rules: || vec![OVERWRITTEN, NEVER_READ, SAME_VALUE, SHORTEN, MERGE],
};

const OVERWRITTEN: Rule = Rule::new("overwritten", "*p = x; *p = y is *p = y, if nothing can read in between");
const NEVER_READ: Rule = Rule::new("never-read", "a write to an object that ends before it is read has no effect");
const SAME_VALUE: Rule = Rule::new("store-same-value", "storing what memory already holds changes nothing");
const SHORTEN: Rule = Rule::new("shorten", "a memset or memcpy need not write the ends that are overwritten unread");
const MERGE: Rule = Rule::new("merge-constants", "a constant stored into part of another is one store of the mix");

fn run(body: &mut Body, cx: &mut PassContext) {
    let mut memory = Walker::new(body, cx);
    let accesses = memory.ssa.dominators.reverse_postorder().iter().flat_map(|&block| memory.ssa.accesses(body, block));
    let is_write =
        |&inst: &Inst| memory.ssa.role(inst) == Some(Role::Def) && matches!(body[inst].op, Op::Store | Op::Call);
    let writes: Vec<Inst> = accesses.filter(is_write).collect();
    let mut addresses = AddressIndex::new(&memory, body);
    for &write in &writes {
        if body.contains(write)
            && let Some(earlier) = repeated_accesses(body, cx, &memory, &addresses, write)
            && earlier.iter().all(|&access| can_absorb_store(cx.ctx, &body[access], &body[write]))
            && cx.log.fire(&SAME_VALUE, body[write].origin)
        {
            for access in earlier {
                merge_alias_tags(body, access, write);
                memory.changed(access);
            }
            erase_with_operands(cx.module, body, write);
        }
    }
    let mut endings = Endings::new(body, &memory);
    // Last first, because a write that goes can take with it a load that kept an earlier one alive.
    for &write in writes.iter().rev() {
        let Some(region) = body.contains(write).then(|| removable_write(body, cx, &memory, write)).flatten() else {
            continue;
        };
        let origin = body[write].origin;
        match fate(body, &memory, &addresses, &endings, write, &region) {
            Fate::Overwritten if cx.log.fire(&OVERWRITTEN, origin) => erase(body, cx, &mut endings, write),
            Fate::NeverRead if cx.log.fire(&NEVER_READ, origin) => erase(body, cx, &mut endings, write),
            Fate::Needed(_) if body[write].op == Op::Store => {
                while merge_next(body, cx, &mut memory, write, &region).is_some() {}
            }
            Fate::Needed(Some(bytes)) if shorten(body, cx, write, &bytes).is_some() => {
                memory.changed(write);
                addresses.enter(&memory, body, write);
            }
            _ => {}
        }
    }
    memory.ssa.verify(body);
}

fn erase(body: &mut Body, cx: &PassContext, endings: &mut Endings, write: Inst) {
    if body[write].op == Op::Store {
        endings.reconsider(underlying_object(cx.module, body, body[write].operand(0)));
    }
    erase_with_operands(cx.module, body, write);
}

/// The memory that an instruction writes, if that is all it does.
fn removable_write(body: &Body, cx: &PassContext, memory: &Walker, inst: Inst) -> Option<Rc<Region>> {
    let data = &body[inst];
    match data.op {
        _ if is_volatile(data) => None,
        Op::Store => memory
            .region(body, inst)
            .filter(|_| data.access().is_some_and(|it| it.ordering <= AtomicOrdering::Unordered)),
        _ => {
            let location = Location::of_argument(cx.module, body, data, only_written_argument(body, cx, inst)?);
            Some(Rc::new(location.region(cx.module, body)))
        }
    }
}

fn only_written_argument(body: &Body, cx: &PassContext, call: Inst) -> Option<usize> {
    let module = cx.module;
    let data = &body[call];
    let effects = module.call_memory(data);
    let writes_elsewhere = effects.with(MemoryKind::Argument, ModRef::empty()).overall().contains(ModRef::WRITE);
    let is_pinned = data.intrinsic().is_some_and(|which| which.is_hint()) || data.flags.contains(Flags::MUST_TAIL);
    let is_candidate = effects.overall().contains(ModRef::WRITE) && !writes_elsewhere && !is_pinned;
    if !is_candidate || !body.is_unused(call) || !always_continues(module, data) {
        return None;
    }
    if data.intrinsic() == Some(Intrinsic::MaskedStore) {
        return masked_address(data);
    }
    let mut written = (0..data.args().len()).filter(|&index| {
        let has = |attr| module.call_param_attr(data, index, attr).is_some();
        cx.ctx.is_ptr(cx.ctx.scalar_type(body.type_of(data.operand(index))))
            && !has(Attr::ReadOnly)
            && !has(Attr::ReadNone)
    });
    written.next().filter(|&index| written.next().is_none() && cx.ctx.is_ptr(body.type_of(data.operand(index))))
}

/// If the memory already holds what `write` writes: the accesses that show it.
fn repeated_accesses(
    body: &Body,
    cx: &PassContext,
    memory: &Walker,
    addresses: &AddressIndex,
    write: Inst,
) -> Option<Vec<Inst>> {
    let module = cx.module;
    let data = &body[write];
    if data.op != Op::Store {
        return if is_memset(data) && !is_volatile(data) {
            Some(vec![repeated_fill(body, cx, memory, write)?])
        } else {
            None
        };
    }
    let stored = data.operand(0);
    if !stored.is_const() && body.has_one_use(stored) && body.def_if(stored, Op::Load).is_none() {
        return None;
    }
    let is_same = |source: Source| match source {
        Source::Access(access, _) => body.accessed_value(access) == stored,
        Source::Fill(fill) => module.ctx.is_zero(stored) && module.ctx.is_zero(body[fill].operand(1)),
        Source::Constant(constant, _) => stored == constant.into(),
    };
    let sources = match memory.contents(body, addresses, write) {
        Contents::Known(source) => vec![source],
        Contents::Incoming(paths) => paths.sources().collect(),
        Contents::Unknown(_) => return None,
    };
    let is_repeat = sources.iter().all(|&source| source.access() != Some(write) && is_same(source));
    is_repeat.then(|| sources.into_iter().filter_map(Source::access).collect())
}

fn repeated_fill(body: &Body, cx: &PassContext, memory: &Walker, fill: Inst) -> Option<Inst> {
    let target = |data: &InstData| Location::of_argument(cx.module, body, data, 0).region(cx.module, body);
    let region = target(&body[fill]).of_any_type();
    let byte = body[fill].operand(1);
    let earlier = memory.last_write(body, fill, &region)?;
    let data = &body[earlier];
    let is_zeroed = region.address.base == earlier.into()
        && fresh_memory(cx.module, cx.function, data) == Some(FreshMemory::Zeroed);
    let is_filled = is_memset(data) && data.operand(1) == byte && target(data).offset_of(&region).is_some();
    (is_zeroed && cx.ctx.is_zero(byte) || is_filled).then_some(earlier)
}

/// Cuts a `memset` or `memcpy` down to the `needed` bytes, as far as that keeps its alignment.
fn shorten(body: &mut Body, cx: &mut PassContext, call: Inst, needed: &std::ops::Range<u64>) -> Option<()> {
    let data = &body[call];
    let length = (is_memset(data) || is_transfer(data)).then(|| cx.ctx.as_int(data.operand(2))?.to_u64())??;
    let align_of = |index| data.call().and_then(|info| info.attrs.param(index).align()).unwrap_or_default();
    let aligns = [align_of(0), align_of(1)];
    let start = needed.start - needed.start % aligns[0].bytes();
    let end = aligns[0].round_up(needed.end).min(length);
    let pointers = if is_memset(data) { 1 } else { 2 };
    if end - start >= length || !cx.log.fire(&SHORTEN, data.origin) {
        return None;
    }
    for (index, align) in aligns.into_iter().enumerate().take(pointers) {
        let pointer = body[call].operand(index);
        let offset = cx.ctx.int(cx.layout.index_type(body.type_of(pointer)), start as i64);
        let moved = body.build_before(call).ptr_add(Flags::INBOUNDS, pointer, offset);
        body.set_operand(call, index, moved);
        let attrs = &mut body.inst_mut(call).call_mut()?.attrs.params[index];
        *attrs = Default::default();
        attrs.set(Attr::Align, AttrValue::Int(align.at_offset(start).bytes()));
    }
    body.inst_mut(call).metadata.remove(Symbol::TBAA_STRUCT);
    body.set_operand(call, 2, cx.ctx.int(body.type_of(body[call].operand(2)), (end - start) as i64));
    Some(())
}

/// Folds the very next access into `store`, if it stores a constant within it.
fn merge_next(body: &mut Body, cx: &mut PassContext, memory: &mut Walker, store: Inst, region: &Region) -> Option<()> {
    let next = memory.ssa.next(body, store).filter(|&next| body[next].op == Op::Store)?;
    let number = |inst: Inst| {
        let number = cx.ctx.as_int(body[inst].operand(0));
        number.filter(|number| body[inst].is_simple_access() && number.bits().is_multiple_of(8))
    };
    let (whole, part) = (number(store)?, number(next)?);
    let offset = region.offset_of(&*memory.region(body, next)?)? as u32 * 8;
    let shift = if cx.layout.big_endian { whole.bits() - part.bits() - offset } else { offset };
    cx.log.permitted(cx.costs.may_reshape_access(body, body[store].operand(1)), body[next].origin)?;
    if !cx.log.fire(&MERGE, body[next].origin) {
        return None;
    }
    let mask = ApInt::low_mask(whole.bits(), part.bits()).shl(shift);
    let mixed = whole.and(&mask.not()).or(&part.zext_or_trunc(whole.bits()).shl(shift));
    body.set_operand(store, 0, Value::from(cx.ctx.big_int(body.type_of(body[store].operand(0)), mixed)));
    body.merge_origin(store, body[next].origin);
    // It now stands for accesses of two types.
    body.inst_mut(store).metadata.retain(|kind, _| kind == Symbol::DBG);
    memory.changed(store);
    let address = body[next].operand(1).as_inst();
    body.erase(next);
    erase_dead(cx.module, body, address);
    Some(())
}
