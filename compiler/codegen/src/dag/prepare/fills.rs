//! Turns `llvm.experimental.memset.pattern`, which LLVM makes of a loop for Apple's systems, back into a loop.

use passlens_ir::{
    Access, Align, Body, Extra, Flags, Inst, InstData, IntPredicate, Intrinsic, Name, Op, Position, Type, Value,
};
use passlens_opt::PassContext;

use crate::dag::Lowering;

pub(super) fn run(body: &mut Body, cx: &mut PassContext, _: &dyn Lowering) {
    let is_fill = |&inst: &Inst| {
        let callee = (body[inst].intrinsic() == Some(Intrinsic::Other)).then(|| cx.module.direct_callee(&body[inst]));
        callee.flatten().is_some_and(|it| cx.module.name_of(it).starts_with("llvm.experimental.memset.pattern."))
    };
    for inst in body.all_insts().filter(is_fill).collect::<Vec<_>>() {
        expand(body, cx, inst);
    }
}

#[inline(never)] // Loads on first use.
fn expand(body: &mut Body, cx: &PassContext, inst: Inst) -> Option<()> {
    let &[start, pattern, count, is_volatile] = body[inst].args() else { return None };
    let (pointer, counter) = (body.type_of(start), body.type_of(count));
    cx.ctx.address_space(pointer).and(cx.ctx.int_bits(counter))?;
    let size = cx.module.layout.alloc_size(body.type_of(pattern));
    let align = body[inst].call()?.attrs.param(0).align().unwrap_or(Align::ONE).at_offset(size);
    let name = |text| Name::Text(cx.ctx.symbol(text));
    let before = body.block_of(inst);
    let after = body.split_block(inst, name("fill.end"));
    let step = body.add_block_after(before, name("fill.step"));
    body.erase(body.terminator(before));
    let mut build = body.build_at(Position::End(before), inst);
    let has_any = build.icmp(IntPredicate::Ne, count, cx.ctx.zero(counter));
    build.branch(has_any, step, after);

    let mut build = body.build_at(Position::End(step), inst);
    let place = build.phi(pointer, &[(before, start)]);
    let left = build.phi(counter, &[(before, count)]);
    let store = InstData::new(Op::Store, Type::VOID, &[pattern, place.into()]);
    let flags = if is_volatile == Value::TRUE { Flags::VOLATILE } else { Flags::empty() };
    build.insert(store.with_extra(Extra::Access(Access { align, ..Access::default() })).with_flags(flags));
    let stride = cx.ctx.int(cx.module.layout.index_type(pointer), size as i64);
    let next = build.ptr_add(Flags::empty(), place.into(), stride);
    let fewer = build.binary(Op::Add, left, cx.ctx.int(counter, -1));
    let goes_on = build.icmp(IntPredicate::Ne, fewer, cx.ctx.zero(counter));
    build.branch(goes_on, step, after);
    body.add_pair(place, next, step);
    body.add_pair(left, fewer, step);
    body.erase(inst);
    Some(())
}
