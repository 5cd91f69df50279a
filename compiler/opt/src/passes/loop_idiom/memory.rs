//! Loops that fill or copy memory.

use passlens_ir::{Align, Attr, AttrValue, Body, ConstData, Inst, Intrinsic, ModRef, Op, Order, Type, Value};

use crate::analysis::alias::{AliasAnalysis, Location, Size, Tags, is_volatile};
use crate::analysis::effects::{always_continues, memory_access};
use crate::analysis::loop_shape::{LoopShape, closes_irreducible_cycle, is_defined_outside, loop_insts};
use crate::analysis::scev::{Expander, Expr, Recurrence, ScalarEvolution, Scev};
use crate::{PassContext, Rule};

const FILL: Rule = Rule::new("memset", "for (i < n) p[i] = b is memset(p, b, n * size) when all bytes of b are equal");
const COPY: Rule = Rule::new("memcpy", "for (i < n) p[i] = q[i] is memcpy(p, q, n * size) when p and q are apart");
const MOVE: Rule = Rule::new("memmove", "for (i < n) p[i] = p[i + k] is memmove(p, p + k, n * size)");

pub const RULES: &[Rule] = &[FILL, COPY, MOVE];

const MAX_ACCESSES: usize = 64;

/// An address that moves by the same amount in each iteration.
#[derive(Clone, Copy)]
struct Walk {
    pointer: Value,
    base: Value,
    address: Recurrence,
    align: Align,
}

#[derive(Clone, Copy)]
enum Source {
    Byte(Value),
    /// With the instruction that reads it.
    Memory(Walk, Inst),
}

/// What each iteration writes, by a store, by a call, or by several of them side by side.
struct Write {
    insts: Vec<Inst>,
    target: Walk,
    size: Expr,
    source: Source,
}

/// Returns the writes that a call before the loop now stands for.
pub fn replace_writes(
    body: &mut Body,
    cx: &mut PassContext,
    evolution: &ScalarEvolution,
    aliases: &AliasAnalysis,
    shape: LoopShape,
) -> Vec<Inst> {
    let scev = evolution.on(body);
    let touches_memory = |&inst: &Inst| !memory_access(cx.module, &body[inst]).is_empty();
    let accesses: Vec<Inst> = loop_insts(body, &scev.loops, shape.id).filter(touches_memory).collect();
    if accesses.len() > MAX_ACCESSES {
        return Vec::new();
    }
    let writes = joined(scev, accesses.iter().filter_map(|&inst| as_write(scev, shape, inst)).collect());
    let mut replaced = Vec::new();
    for write in writes {
        let scev = evolution.on(body);
        let Some(count) = count_of_sweep(scev, cx, shape, &write) else { continue };
        let rule = match write.source {
            Source::Byte(_) => &FILL,
            Source::Memory(from, reader) if reads_ahead(scev, &write, from, reader) => &MOVE,
            Source::Memory(..) => &COPY,
        };
        let origin = body[write.insts[0]].origin;
        if let Err(reason) = check(body, cx, aliases, &accesses, &write, rule) {
            cx.log.declined(origin, || format!("The store does not become a {}. {reason}", rule.name));
        } else if cx.log.fire(rule, origin) {
            build_call(body, evolution, shape, &write, count, rule);
            replaced.extend(write.insts);
        }
    }
    replaced
}

fn as_write(scev: Scev, shape: LoopShape, inst: Inst) -> Option<Write> {
    let (body, module) = (scev.body, scev.module);
    let data = &body[inst];
    let is_fixed = |&value: &Value| is_defined_outside(body, &scev.loops, shape.id, value);
    let walk = |access: Inst, index: usize| as_walk(scev, shape, access, index);
    let (target, size, source) = match data.intrinsic() {
        _ if data.op == Op::Store => {
            let (value, ty) = (data.operand(0), body.type_of(data.operand(0)));
            let copied = || value.as_inst().filter(|&load| body[load].op == Op::Load);
            let source = match repeated_byte(body, value).filter(is_fixed) {
                Some(byte) => Source::Byte(byte),
                None => Source::Memory(walk(copied()?, 0)?, copied()?),
            };
            let space = module.ctx.address_space(module.ctx.scalar_type(ty));
            let is_opaque = space.is_some_and(|space| module.layout.non_integral_spaces.contains(&space));
            let is_whole = |&size: &u64| module.layout.size_in_bits(ty) == size.wrapping_mul(8) && !is_opaque;
            let size = Size::of_type(module, ty).exact().filter(is_whole)?;
            let target = walk(inst, 1)?;
            (target, scev.constant(scev.bits(target.address.step), size as i64), source)
        }
        Some(intrinsic @ (Intrinsic::MemSet | Intrinsic::MemCpy)) if data.op == Op::Call => {
            let source = match intrinsic {
                Intrinsic::MemSet => Source::Byte(Some(data.operand(1)).filter(is_fixed)?),
                _ => Source::Memory(walk(inst, 1)?, inst),
            };
            let target = walk(inst, 0)?;
            (target, scev.operand(inst, 2).filter(|&size| scev.bits(size) == scev.bits(target.address.step))?, source)
        }
        _ => return None,
    };
    Some(Write { insts: vec![inst], target, size, source })
}

/// For the operand with this index, of an access that every iteration makes.
fn as_walk(scev: Scev, shape: LoopShape, access: Inst, index: usize) -> Option<Walk> {
    let (data, block) = (&scev.body[access], scev.body.block_of(access));
    let is_plain = if data.op == Op::Call { !is_volatile(data) } else { data.is_simple_access() };
    if !is_plain || !shape.runs_every_iteration(&scev.loops, &scev.dominators, block) {
        return None;
    }
    let address = scev.as_affine(scev.operand(access, index)?, shape.id)?;
    let align = match (data.access(), scev.module.call_param_attr(data, index, Attr::Align)) {
        (Some(access), _) => access.align,
        (_, Some(&AttrValue::Int(bytes))) => Align::new(bytes),
        _ => Align::ONE,
    };
    Some(Walk { pointer: data.operand(index), base: scev.pointer_base(address.start)?, address, align })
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

/// Makes one of the writes that fill neighbouring fields with the same byte.
fn joined(scev: Scev, mut writes: Vec<Write>) -> Vec<Write> {
    let has_gaps = |write: &Write| direction(scev, write).is_none();
    writes.order_by_key(|write| has_gaps(write).then(|| scev.split_offset(write.target.address.start).1));
    let mut runs: Vec<Write> = Vec::new();
    for write in writes {
        let goes_on = |run: &&mut Write| {
            let (ours, theirs) = (write.target.address, run.target.address);
            matches!((run.source, write.source), (Source::Byte(a), Source::Byte(b)) if a == b)
                && has_gaps(run)
                && (ours.step, write.target.base) == (theirs.step, run.target.base)
                && scev.as_const(run.size).and(scev.as_const(write.size)).is_some()
                && scev.add(theirs.start, run.size) == ours.start
        };
        match runs.iter_mut().find(goes_on) {
            Some(run) => {
                run.size = scev.add(run.size, write.size);
                run.insts.extend(write.insts);
            }
            None => runs.push(write),
        }
    }
    runs
}

/// Whether the write goes up through memory, if it leaves no gaps.
fn direction(scev: Scev, write: &Write) -> Option<bool> {
    let step = write.target.address.step;
    [(write.size, true), (scev.scale(write.size, -1), false)].into_iter().find(|it| it.0 == step).map(|it| it.1)
}

/// How often the back edge is taken, if the write sweeps through one stretch of memory that is known beforehand.
#[inline(never)]
fn count_of_sweep(scev: Scev, cx: &PassContext, shape: LoopShape, write: &Write) -> Option<Expr> {
    let (body, loops) = (scev.body, &*scev.loops);
    direction(scev, write)?;
    let counts = scev.counts(shape.id);
    let count = counts.exact.filter(|&count| scev.as_const(count) != Some(0))?;
    let from = match write.source {
        Source::Memory(from, _) => from,
        Source::Byte(_) => write.target,
    };
    let expander = Expander::new(&scev);
    let parts = [count, write.size, write.target.address.start, from.address.start];
    let is_sweep = from.address.step == write.target.address.step
        && write.insts.iter().all(|&inst| scev.dominators.dominates(body.block_of(inst), counts.exits[0].from))
        && parts.into_iter().all(|part| expander.cost(body, cx.costs, part).is_some())
        && loop_insts(body, loops, shape.id).all(|inst| always_continues(cx.module, &body[inst]))
        && !loops[shape.id].blocks.iter().any(|&block| closes_irreducible_cycle(body, &scev.dominators, block));
    is_sweep.then(|| scev.resize(count, scev.bits(write.size), false))
}

/// Whether the copy only reads what it has not yet written, within one array.
fn reads_ahead(scev: Scev, write: &Write, from: Walk, reader: Inst) -> bool {
    let lead = scev.as_const(scev.sub(from.address.start, write.target.address.start));
    from.base == write.target.base
        && lead.is_some_and(|lead| Some(lead > 0) == direction(scev, write))
        && (reader == write.insts[0] || scev.body.has_one_use(reader))
}

#[inline(never)]
fn check(
    body: &Body,
    cx: &PassContext,
    aliases: &AliasAnalysis,
    accesses: &[Inst],
    write: &Write,
    rule: &Rule,
) -> Result<(), &'static str> {
    cx.may_call(rule.name)?;
    let all_of = |access: Inst, pointer| {
        let tags = Tags { tbaa: Tags::of(&body[access]).tbaa, ..Tags::default() };
        Location { pointer, size: Size::Anywhere, tags }
    };
    let reader = if let Source::Memory(_, reader) = write.source { Some(reader) } else { None };
    let is_own = |access| write.insts.contains(&access) || *rule == MOVE && reader == Some(access);
    let is_touched = |whole: Location, ways: ModRef| {
        accesses.iter().any(|&other| !is_own(other) && aliases.mod_ref(body, other, &whole).intersects(ways))
    };
    let mut written = write.insts.iter().map(|&inst| all_of(inst, write.target.pointer));
    // Two writes keep their order whatever their types, since each gives the memory its own.
    if written.any(|whole| is_touched(whole, ModRef::READ) || is_touched(whole.of_any_type(), ModRef::WRITE)) {
        return Err("Something else in the loop may read or write the memory that it writes.");
    }
    let Source::Memory(from, reader) = write.source else { return Ok(()) };
    let read = all_of(reader, from.pointer);
    let writes_it = *rule == COPY && aliases.mod_ref(body, write.insts[0], &read).intersects(ModRef::WRITE);
    if writes_it || is_touched(read, ModRef::WRITE) {
        Err("The loop may write the memory that is copied.")
    } else {
        Ok(())
    }
}

#[inline(never)]
fn build_call(body: &mut Body, evolution: &ScalarEvolution, shape: LoopShape, write: &Write, count: Expr, rule: &Rule) {
    let ascends = direction(evolution.on(body), write) == Some(true);
    let mut expander = Expander::new(evolution);
    let entrance = shape.entrance(body);
    let mut start = |Walk { base, address, .. }| {
        let lowest =
            if ascends { address.start } else { evolution.add(address.start, evolution.mul(count, address.step)) };
        expander.expand_pointer(body, base, lowest, entrance)
    };
    let to = start(write.target);
    let (intrinsic, from, from_align) = match write.source {
        Source::Byte(byte) => (Intrinsic::MemSet, byte, None),
        Source::Memory(from, _) => {
            (if *rule == MOVE { Intrinsic::MemMove } else { Intrinsic::MemCpy }, start(from), Some(from.align))
        }
    };
    let bytes = expander.expand(body, evolution.mul(evolution.add_const(count, 1), write.size), entrance);
    let mut builder = body.build_at(body.end_of(shape.preheader), write.insts[0]);
    let call = builder.intrinsic(evolution.module, intrinsic, Type::VOID, &[to, from, bytes, Value::FALSE]);
    let params = &mut body.inst_mut(call).call_mut().expect("a call").attrs.params;
    for (param, align) in params.iter_mut().zip([Some(write.target.align), from_align].into_iter().flatten()) {
        param.set(Attr::Align, AttrValue::Int(align.bytes()));
    }
}
