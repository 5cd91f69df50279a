//! Recognises loops that fill or copy memory.

use passlens_ir::{Align, Attr, AttrValue, Body, ConstData, Inst, Intrinsic, ModRef, Op, Type, Value};

use crate::analysis::alias::{AliasAnalysis, Location, Size, Tags};
use crate::analysis::effects::{always_continues, memory_access};
use crate::analysis::loop_shape::{LoopShape, closes_irreducible_cycle, is_defined_outside, loop_insts};
use crate::analysis::scev::{Expander, Expr, ScalarEvolution, Scev};
use crate::transform::dead::erase_with_operands;
use crate::transform::loop_form::{simplify_loops, with_form_rules};
use crate::{Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "loop-idiom",
    summary: "Turns loops into memset and memcpy",
    explanation: "A store that walks through memory without gaps, and writes the same byte everywhere or what it has \
                  just loaded from another array, becomes one call before the loop. Nothing else in the loop may \
                  touch that memory. If that was all the loop did, loop-deletion removes the rest.",
    run: Run::Function(run),
    rules: || with_form_rules(&[FILL, COPY]),
};

const FILL: Rule = Rule::new("memset", "for (i < n) p[i] = b is memset(p, b, n * size) when all bytes of b are equal");
const COPY: Rule = Rule::new("memcpy", "for (i < n) p[i] = q[i] is memcpy(p, q, n * size) when p and q are apart");

const MAX_ACCESSES: usize = 64;

/// All the memory that one load or store goes through.
#[derive(Clone, Copy)]
struct Sweep {
    base: Value,
    lowest: Expr,
    bytes: Expr,
    stride: i64,
    align: Align,
}

#[derive(Clone, Copy)]
enum Source {
    Byte(Value),
    Memory(Sweep),
}

fn run(body: &mut Body, cx: &mut PassContext) {
    let loops = simplify_loops(body, cx);
    if loops.is_empty() {
        return;
    }
    let evolution = cx.evolution(body);
    let aliases = AliasAnalysis::new(cx.module, cx.function);
    let mut replaced = Vec::new();
    for shape in LoopShape::all(body, &loops).into_iter().filter(|shape| loops[shape.id].children.is_empty()) {
        let touches_memory = |&inst: &Inst| !memory_access(cx.module, &body[inst]).is_empty();
        let accesses: Vec<Inst> = loop_insts(body, &loops, shape.id).filter(touches_memory).collect();
        if accesses.len() > MAX_ACCESSES {
            continue;
        }
        for &store in &accesses {
            let Some((target, source)) = recognize(evolution.on(body), cx, shape, store) else { continue };
            let rule = if matches!(source, Source::Byte(_)) { &FILL } else { &COPY };
            let origin = body[store].origin;
            if let Err(reason) = check(body, cx, &aliases, &accesses, store, source) {
                cx.log.declined(origin, || format!("The store does not become a {}. {reason}", rule.name));
            } else if cx.log.fire(rule, origin) {
                build_call(body, &evolution, shape, store, target, source);
                replaced.push(store);
            }
        }
    }
    replaced.into_iter().for_each(|store| erase_with_operands(cx.module, body, store));
}

fn recognize(scev: Scev, cx: &PassContext, shape: LoopShape, store: Inst) -> Option<(Sweep, Source)> {
    let body = scev.body;
    let loops = &*scev.loops;
    let value = body.def_if(store.into(), Op::Store)?.operand(0);
    let load = value.as_inst().filter(|&load| body[load].op == Op::Load);
    let byte = repeated_byte(body, value).filter(|&byte| is_defined_outside(body, loops, shape.id, byte));
    if byte.is_none() && load.is_none() {
        return None;
    }
    let target = sweep(scev, cx, shape, store, body.type_of(value))?;
    let source = match byte {
        Some(byte) => Source::Byte(byte),
        None => Source::Memory(
            sweep(scev, cx, shape, load?, body.type_of(value))
                .filter(|from| from.stride == target.stride && scev.bits(from.bytes) == scev.bits(target.bytes))?,
        ),
    };
    let runs_through = loop_insts(body, loops, shape.id).all(|inst| always_continues(cx.module, &body[inst]))
        && !loops[shape.id].blocks.iter().any(|&block| closes_irreducible_cycle(body, &scev.dominators, block));
    runs_through.then_some((target, source))
}

fn repeated_byte(body: &Body, value: Value) -> Option<Value> {
    let ctx = &body.ctx;
    if body.type_of(value) == Type::I8 {
        return Some(value);
    }
    let byte = match ctx.as_const_data(value)? {
        ConstData::Zero => 0,
        _ if ctx.is_zero(value) => 0,
        _ => {
            let bytes = ctx.as_splat_int(value).filter(|int| int.bits() % 8 == 0)?.to_le_bytes();
            bytes.iter().all(|&byte| byte == bytes[0]).then_some(bytes[0])?
        }
    };
    Some(ctx.int(Type::I8, byte.into()).into())
}

fn sweep(scev: Scev, cx: &PassContext, shape: LoopShape, access: Inst, ty: Type) -> Option<Sweep> {
    let body = scev.body;
    let data = &scev.body[access];
    let block = scev.body.block_of(access);
    let size =
        Size::of_type(cx.module, ty).exact().filter(|&size| cx.layout.size_in_bits(ty) == size.wrapping_mul(8))?;
    let is_opaque = cx
        .ctx
        .address_space(cx.ctx.scalar_type(ty))
        .is_some_and(|space| cx.layout.non_integral_spaces.contains(&space));
    if !data.is_simple_access() || is_opaque || !shape.runs_every_iteration(&scev.loops, &scev.dominators, block) {
        return None;
    }
    let rec = scev.as_affine(scev.seen_from(data.pointer()?, block)?, shape.id)?;
    let stride = scev.as_const(rec.step).filter(|stride| stride.unsigned_abs() == size)?;
    let counts = scev.counts(shape.id);
    let count = counts
        .exact
        .filter(|&count| scev.dominators.dominates(block, counts.exits[0].from) && scev.as_const(count) != Some(0))?;
    let count = scev.resize(count, scev.bits(rec.start), false);
    let lowest = if stride > 0 { rec.start } else { scev.add(rec.start, scev.scale(count, stride)) };
    let bytes = scev.scale(scev.add_const(count, 1), size as i64);
    let expander = Expander::new(&scev);
    expander.cost(body, cx.costs, lowest).and(expander.cost(body, cx.costs, bytes))?;
    Some(Sweep { base: scev.pointer_base(rec.start)?, lowest, bytes, stride, align: data.access()?.align })
}

fn check(
    body: &Body,
    cx: &PassContext,
    aliases: &AliasAnalysis,
    accesses: &[Inst],
    store: Inst,
    source: Source,
) -> Result<(), &'static str> {
    cx.may_call(if matches!(source, Source::Byte(_)) { "memset" } else { "memcpy" })?;
    let all_of = |access: Inst| {
        let tags = Tags { tbaa: Tags::of(&body[access]).tbaa, ..Tags::default() };
        Location { pointer: body[access].pointer().expect("an access"), size: Size::Anywhere, tags }
    };
    let is_touched = |whole: Location, ways: ModRef, except: Option<Inst>| {
        accesses.iter().any(|&other| Some(other) != except && aliases.mod_ref(body, other, &whole).intersects(ways))
    };
    // Two writes keep their order whatever their types, since each gives the memory its own.
    if is_touched(all_of(store), ModRef::READ, Some(store))
        || is_touched(all_of(store).of_any_type(), ModRef::WRITE, Some(store))
    {
        return Err("Something else in the loop may read or write the memory that it writes.");
    }
    match (source, body[store].operand(0)) {
        (Source::Memory(_), Value::Inst(load)) if is_touched(all_of(load), ModRef::WRITE, None) => {
            Err("The loop may write the memory that is copied.")
        }
        _ => Ok(()),
    }
}

fn build_call(
    body: &mut Body,
    evolution: &ScalarEvolution,
    shape: LoopShape,
    store: Inst,
    target: Sweep,
    source: Source,
) {
    let mut expander = Expander::new(evolution);
    let entrance = shape.entrance(body);
    let mut start = |sweep: Sweep| expander.expand_pointer(body, sweep.base, sweep.lowest, entrance);
    let to = start(target);
    let (intrinsic, from, from_align) = match source {
        Source::Byte(byte) => (Intrinsic::MemSet, byte, None),
        Source::Memory(sweep) => (Intrinsic::MemCpy, start(sweep), Some(sweep.align)),
    };
    let bytes = expander.expand(body, target.bytes, entrance);
    let mut builder = body.build_at(body.end_of(shape.preheader), store);
    let call = builder.intrinsic(evolution.module, intrinsic, Type::VOID, &[to, from, bytes, Value::FALSE]);
    let params = &mut body.inst_mut(call).call_mut().expect("a call").attrs.params;
    for (param, align) in params.iter_mut().zip([Some(target.align)].into_iter().chain([from_align]).flatten()) {
        param.set(Attr::Align, AttrValue::Int(align.bytes()));
    }
}
