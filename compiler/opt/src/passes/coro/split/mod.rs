//! Splits each coroutine. The function itself stays as the ramp, which runs until the first suspend.
//!
//! All the work is done on a copy of the body, so a coroutine that cannot be split stays as it was.

mod debug;
mod frame;
mod layout;
mod parts;
mod pointers;
mod reach;
mod shape;
mod slots;
mod suspends;

use std::rc::Rc;

use passlens_ir::{Attr, AttrSet, AttrValue, Body, GlobalId, Inst, Module, Origin, Symbol, Value};

use self::frame::Frame;
use self::shape::Shape;
use super::calls::{self, Coro, Part};
use crate::transform::cfg::replace_with_jump;
use crate::transform::dead::{erase_dead, erase_unreachable_blocks};
use crate::{Log, ModuleContext, OptLevel, Rule};

pub const RULES: &[Rule] = &[SPLIT, TRANSFER, frame::SLOT, frame::VALUE, layout::SHARE];
const SPLIT: Rule = Rule::required(
    "split-at-suspend",
    "suspend = note the place in the frame and return; resume = go on from that place",
);
const TRANSFER: Rule =
    Rule::required("symmetric-transfer", "the coroutine that await_suspend returns is resumed by a tail call");

/// What a function promises about one call of it, which says nothing of a call of a part.
#[rustfmt::skip]
const ONLY_OF_THE_RAMP: &[Attr] = &[
    Attr::AllocKind, Attr::AllocSize, Attr::AlwaysInline, Attr::Memory, Attr::NoFree, Attr::NoRecurse, Attr::NoReturn,
    Attr::NoSync, Attr::Speculatable, Attr::WillReturn,
];

/// Why a coroutine cannot be split.
pub struct Obstacle {
    pub origin: Origin,
    pub reason: String,
    pub help: &'static str,
}

impl Obstacle {
    fn new(body: &Body, inst: Inst, reason: impl Into<String>, help: &'static str) -> Self {
        Self { origin: body[inst].origin, reason: reason.into(), help }
    }
}

/// A coroutine that keeps its state in its frame, and is still one function.
struct Coroutine {
    body: Body,
    shape: Shape,
    frame: Frame,
}

#[inline(never)]
pub fn run(module: &mut Module, cx: &mut ModuleContext) {
    for function in module.definitions().filter(|&id| super::is_unsplit(module.function(id))).collect::<Vec<_>>() {
        cx.log.subject = Some(function);
        let optimizes =
            cx.settings.level != OptLevel::O0 && !module.function(function).attrs.function.has(Attr::OptNone);
        match prepare(module, function, optimizes, cx.log) {
            Ok(coroutine) => split(module, function, coroutine, optimizes, cx.log),
            Err(obstacle) => {
                cx.log.declined(obstacle.origin, || format!("The coroutine is not split: {}.", obstacle.reason));
            }
        }
    }
}

pub fn obstacle(module: &Module, function: GlobalId) -> Option<Obstacle> {
    prepare(module, function, false, &mut Log::default()).err()
}

fn prepare(module: &Module, function: GlobalId, optimizes: bool, log: &mut Log) -> Result<Coroutine, Obstacle> {
    let mut body = module.body(function).clone();
    let shape = Shape::new(module, function, &mut body)?;
    let frame = Frame::new(module, &mut body, &shape, optimizes, log)?;
    Ok(Coroutine { body, shape, frame })
}

fn split(module: &mut Module, function: GlobalId, mut coroutine: Coroutine, optimizes: bool, log: &mut Log) {
    for point in &coroutine.shape.points {
        log.fired(&SPLIT, coroutine.body[point.suspend].origin);
        point.transfer.into_iter().for_each(|call| log.fired(&TRANSFER, coroutine.body[call].origin));
    }
    // The frame can only move to a caller's stack if the ramp asks whether to allocate it.
    let needs_memory = coroutine.shape.needs_memory.filter(|_| optimizes);
    let kinds = if needs_memory.is_some() { Part::ALL } else { &[Part::Resume, Part::Destroy] };
    let name = module.name_of(function).into_owned();
    let ids: Vec<GlobalId> =
        kinds.iter().map(|part| calls::add_part(module, &format!("{name}.{}", part.name()))).collect();
    if let Some(ramp) = module.global_mut(function).function_mut() {
        ramp.attrs.function.remove(Attr::PresplitCoroutine);
    }
    let resumed = coroutine.shape.when_resumed(&coroutine.body);
    for (&part, &id) in kinds.iter().zip(&ids) {
        let mut scopes = debug::Scopes::new(module, function, id);
        let body = parts::build(module, &coroutine, &resumed, part, &ids, &mut scopes);
        let subprogram = scopes.finish();
        define_part(module, function, id, body, &coroutine.frame);
        subprogram.into_iter().for_each(|node| module.global_mut(id).metadata.set(Symbol::DBG, node));
    }
    store_parts(module, &mut coroutine, &ids, needs_memory);
    let Coroutine { mut body, shape, frame } = coroutine;
    if needs_memory.is_some() {
        body.set_operand(shape.id, calls::PARTS_ARGUMENT, calls::add_table(module, &format!("{name}.parts"), &ids));
        body.inst_mut(shape.begin).call_mut().into_iter().for_each(|call| call.attrs.ret.add(Attr::NonNull));
    } else {
        calls::place_frame(module, &mut body, shape.id, None);
    }
    reduce_to_ramp(module, &mut body, &shape);
    erase_dead(module, &mut body, frame.fields);
    module.edit_body(function, |old, _| *old = body);
}

fn define_part(module: &mut Module, ramp: GlobalId, part: GlobalId, body: Body, frame: &Frame) {
    let ramp = module[ramp].clone();
    let global = module.global_mut(part);
    (global.section, global.align, global.origin) = (ramp.section, ramp.align, ramp.origin);
    let Some((part, ramp)) = global.function_mut().zip(ramp.function()) else { return };
    (part.personality, part.gc, part.end) = (ramp.personality, ramp.gc, ramp.end);
    part.attrs.function = ramp.attrs.function.clone();
    ONLY_OF_THE_RAMP.iter().for_each(|&attr| part.attrs.function.remove(attr));
    // `coro-elide` reads the frame's size and alignment here.
    let mut handle = AttrSet::of(&[Attr::NoUndef, Attr::NonNull]);
    handle.set(Attr::Align, AttrValue::Int(frame.align.bytes()));
    handle.set(Attr::Dereferenceable, AttrValue::Int(frame.size));
    part.attrs.params[0] = handle;
    part.body = Some(Rc::new(body));
}

fn store_parts(module: &Module, coroutine: &mut Coroutine, ids: &[GlobalId], needs_memory: Option<Inst>) {
    let address = |part: Part| Value::from(module.address_of(ids[part as usize]));
    let begin = coroutine.shape.begin;
    let mut b = coroutine.body.build_at(coroutine.body.after(begin), begin);
    let destroy = match needs_memory {
        Some(is_allocated) => b.select(is_allocated.into(), address(Part::Destroy), address(Part::Cleanup)),
        None => address(Part::Destroy),
    };
    for (part, value) in [(Part::Resume, address(Part::Resume)), (Part::Destroy, destroy)] {
        let field = calls::part_field(&mut b, module, begin.into(), part);
        b.store(value, field, calls::pointer_align(module));
    }
}

/// Every suspend returns, and what follows `coro.end` runs.
fn reduce_to_ramp(module: &Module, body: &mut Body, shape: &Shape) {
    for point in &shape.points {
        replace_with_jump(module, body, body.terminator(body.block_of(point.suspend)), point.suspended);
        body.erase(point.suspend);
    }
    for (inst, kind) in calls::all(module, body) {
        if matches!(kind, Coro::End | Coro::IsInRamp) {
            shape::answer_place(module, body, inst, kind, true);
        }
    }
    erase_unreachable_blocks(body);
    shape.points.iter().for_each(|point| shape::merge_if_present(body, point.suspended));
    shape.seams.iter().for_each(|&block| shape::merge_if_present(body, block));
}
