//! Rewrites the addresses that move steadily through memory.

use passlens_ir::{Body, Flags, IndexMap, Inst, InstData, Intrinsic, Op, Type, Value};

use super::MAX_COUNTERS;
use crate::analysis::gep::{Gep, strip_constant_offsets};
use crate::analysis::loop_shape::{LoopShape, is_defined_outside, loop_insts};
use crate::analysis::scev::{Expander, Expr, Recurrence, ScalarEvolution, Scev};
use crate::{PassContext, Rule};

pub const INDEX: Rule = Rule::new("indexed-address", "{p,+,k * step} = (p - k * start) + k * {start,+,step}");
pub const POINTER: Rule = Rule::new("running-pointer", "{p,+,step} is a pointer that moves by step in each iteration");

/// How many streams may share a formula and differ by a constant that is too large for an offset.
const MAX_ANCHORS: usize = 8;

#[derive(Clone, Copy)]
struct Access {
    inst: Inst,
    /// Which operand the address is.
    position: usize,
    /// `void` for a target's own intrinsic, which takes nothing but a pointer.
    ty: Type,
    /// From the stream's own address.
    offset: i64,
}

/// Accesses that keep a constant distance from each other.
struct Stream {
    base: Value,
    rec: Recurrence,
    accesses: Vec<Access>,
}

/// An integer that the loop counts with anyway.
#[derive(Clone, Copy)]
struct Index {
    phi: Inst,
    start: Expr,
    step: i64,
}

pub fn reduce(
    body: &mut Body,
    cx: &mut PassContext,
    evolution: &ScalarEvolution,
    shape: LoopShape,
    dead: &mut Vec<Inst>,
) {
    let streams = find_streams(evolution.on(body), cx, shape);
    let indices = find_indices(evolution.on(body), shape);
    let mut expander = Expander::new(evolution);
    let entrance = shape.entrance(body);
    let mut counters = body.phis(shape.header).count();
    // If no address needs the counter, it can go or count down, and the loop is an instruction shorter.
    let avoids_indices = counters + streams.len() <= MAX_COUNTERS
        && streams.iter().all(|stream| stream.steps_for_free(evolution.on(body), cx, shape));
    let indices = if avoids_indices { Vec::new() } else { indices };
    for stream in streams {
        let origin = body[stream.accesses[0].inst].origin;
        if stream.is_direct(body, cx, evolution, shape, avoids_indices) {
            continue;
        }
        if let Some((index, scale)) =
            indices.iter().find_map(|&index| Some((index, stream.scale_for(body, cx, evolution, index)?)))
        {
            if cx.log.fire(&INDEX, origin) {
                let start = evolution.sub(stream.rec.start, evolution.scale(index.start, scale));
                let base = expander.expand_pointer(body, stream.base, start, entrance);
                let element = cx.ctx.array_type(Type::I8, scale as u64);
                keep_defined(body, shape, index.phi);
                stream.redirect(body, cx, dead, |body, at| {
                    body.build_before(at).gep(Flags::empty(), element, base, &[index.phi.into()])
                });
            }
        } else if counters >= MAX_COUNTERS {
            cx.log.declined(origin, || {
                format!("The address is computed afresh: the loop carries {counters} values already.")
            });
        } else if let Err(reason) = cx.costs.may_reshape_access(body, stream.base) {
            cx.log.declined(origin, || reason.into());
        } else if cx.log.fire(&POINTER, origin) {
            let start = expander.expand_pointer(body, stream.base, stream.rec.start, entrance);
            let step = expander.expand(body, stream.rec.step, entrance);
            let (pointer, _) = Expander::add_counter(body, shape, start, step);
            stream.redirect(body, cx, dead, |_, _| pointer.into());
            counters += 1;
        }
    }
}

/// Which operand is the address, and the type that is accessed. A store has its value before its address.
fn address_of(body: &Body, cx: &PassContext, data: &InstData) -> Option<(usize, Type)> {
    match (data.op, data.intrinsic()) {
        (Op::Load, _) | (_, Some(Intrinsic::MaskedLoad)) => Some((0, data.ty)),
        (Op::Store, _) | (_, Some(Intrinsic::MaskedStore)) => Some((1, body.type_of(data.operand(0)))),
        (_, Some(Intrinsic::Other)) if cx.costs.steps_pointer(Type::VOID, 1) => {
            Some((data.args().iter().position(|&it| cx.ctx.is_ptr(body.type_of(it)))?, Type::VOID))
        }
        _ => None,
    }
}

fn is_legal(cx: &PassContext, ty: Type, space: u32, offset: i64, scale: i64) -> bool {
    if ty == Type::VOID { (offset, scale) == (0, 0) } else { cx.costs.is_legal_address(ty, space, offset, scale) }
}

fn find_streams(scev: Scev, cx: &PassContext, shape: LoopShape) -> Vec<Stream> {
    let body = scev.body;
    let expander = Expander::new(&scev);
    let mut streams: IndexMap<Expr, Vec<(i64, Stream)>> = IndexMap::default();
    let mut add = |inst: Inst| {
        let data = &body[inst];
        let (position, ty) = address_of(body, cx, data)?;
        let pointer = data.operand(position);
        let address = scev.seen_from(pointer, body.block_of(inst))?;
        let rec = scev.as_affine(address, shape.id)?;
        let (core, offset) = scev.split_offset(address);
        let similar = streams.entry(core).or_default();
        let space = cx.ctx.address_space(body.type_of(pointer))?;
        match similar.iter().position(|(anchor, _)| is_legal(cx, ty, space, offset.wrapping_sub(*anchor), 0)) {
            Some(index) => {
                let (anchor, stream) = &mut similar[index];
                stream.accesses.push(Access { inst, position, ty, offset: offset.wrapping_sub(*anchor) });
            }
            None if similar.len() < MAX_ANCHORS => {
                expander.cost(body, cx.costs, rec.start).and(expander.cost(body, cx.costs, rec.step))?;
                let accesses = vec![Access { inst, position, ty, offset: 0 }];
                similar.push((offset, Stream { base: scev.pointer_base(rec.start)?, rec, accesses }));
            }
            None => {}
        }
        Some(())
    };
    loop_insts(body, &scev.loops, shape.id).for_each(|inst| _ = add(inst));
    streams.into_values().flatten().map(|(_, stream)| stream).collect()
}

/// The counters that can only be poison through the flags of their own step, or if the loop branches on poison.
fn find_indices(scev: Scev, shape: LoopShape) -> Vec<Index> {
    let body = scev.body;
    let as_index = |phi: Inst| {
        let (start, next) = shape.start_and_next(body, phi)?;
        body.def_if(next, Op::Add)
            .filter(|add| add.operand(0) == phi.into() && body.ctx.as_int(add.operand(1)).is_some())?;
        let rec = scev.as_affine(scev.of(phi.into())?, shape.id)?;
        let is_defined = body.ctx.as_int(start).is_some() || shape.tests(body, phi).is_some();
        let can_expand = Expander::new(&scev).cost(body, &crate::GenericCosts, rec.start).is_some();
        (is_defined && can_expand).then_some(Index { phi, start: rec.start, step: scev.as_const(rec.step)? })
    };
    body.phis(shape.header).filter_map(as_index).take(MAX_COUNTERS).collect()
}

/// For a counter that an address is about to depend on.
fn keep_defined(body: &mut Body, shape: LoopShape, phi: Inst) {
    if let Some(Value::Inst(next)) = body[phi].incoming_from(shape.latch)
        && shape.tests(body, phi).is_none()
        && !body[next].flags.is_empty()
    {
        body.inst_mut(next).flags = Flags::empty();
    }
}

impl Stream {
    fn pointer(body: &Body, access: &Access) -> Value {
        body[access.inst].operand(access.position)
    }

    fn allows(&self, body: &Body, cx: &PassContext, access: &Access, offset: i64, scale: i64) -> bool {
        let space = cx.ctx.address_space(body.type_of(self.base)).expect("a pointer");
        is_legal(cx, access.ty, space, offset, scale)
    }

    /// Whether an access beside the loop's step could move a running pointer on.
    fn steps_for_free(&self, scev: Scev, cx: &PassContext, shape: LoopShape) -> bool {
        let Some(step) = scev.as_const(self.rec.step) else { return false };
        self.accesses.iter().any(|access| {
            access.offset == 0
                && scev.body.block_of(access.inst) == shape.latch
                && cx.costs.steps_pointer(access.ty, step)
        })
    }

    /// Whether each address is written in a form that the target takes as it is.
    fn is_direct(
        &self,
        body: &Body,
        cx: &PassContext,
        evolution: &ScalarEvolution,
        shape: LoopShape,
        avoids_indices: bool,
    ) -> bool {
        let is_counter = |value: Value| value.as_inst().is_some_and(|phi| shape.start_and_next(body, phi).is_some());
        self.accesses.iter().all(|access| {
            let (pointer, offset) = strip_constant_offsets(cx.module, body, Self::pointer(body, access));
            let is_indexed = |gep: Gep| {
                let is_fixed = is_defined_outside(body, &evolution.loops, shape.id, gep.base);
                matches!(gep.scaled[..], [(index, scale)] if is_fixed
                    && is_counter(index)
                    && body.type_of(index) == cx.layout.index_type(body.type_of(pointer))
                    && self.allows(body, cx, access, offset.wrapping_add(gep.offset), scale))
            };
            is_counter(pointer) || !avoids_indices && Gep::of(cx.module, body, pointer).is_some_and(is_indexed)
        })
    }

    fn scale_for(&self, body: &Body, cx: &PassContext, evolution: &ScalarEvolution, index: Index) -> Option<i64> {
        let stride = evolution
            .as_const(self.rec.step)
            .filter(|_| evolution.bits(index.start) == evolution.bits(self.rec.start))?;
        let scale = stride.checked_div(index.step).filter(|&scale| scale > 0 && stride % index.step == 0)?;
        self.accesses.iter().all(|access| self.allows(body, cx, access, access.offset, scale)).then_some(scale)
    }

    /// Each address is built beside its access, where instruction selection can see all of it.
    fn redirect(
        &self,
        body: &mut Body,
        cx: &PassContext,
        dead: &mut Vec<Inst>,
        address: impl Fn(&mut Body, Inst) -> Value,
    ) {
        let index_type = cx.layout.index_type(body.type_of(self.base));
        for access in &self.accesses {
            dead.extend(Self::pointer(body, access).as_inst());
            let address = address(body, access.inst);
            let pointer =
                body.build_before(access.inst).ptr_add(Flags::empty(), address, cx.ctx.int(index_type, access.offset));
            body.set_operand(access.inst, access.position, pointer);
        }
    }
}
