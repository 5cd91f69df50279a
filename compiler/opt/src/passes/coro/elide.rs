//! Puts the frame of an inlined coroutine on the stack, if the coroutine cannot outlive the function.

use passlens_ir::{Attr, Body, Flags, GlobalId, IdSet, Inst, Module, Op, Type, Value};

use super::calls::{self, Coro, Part};
use crate::analysis::effects::may_unwind;
use crate::{PassContext, Rule};

pub const RULES: &[Rule] = &[KNOWN_RESUME, ELIDE];
const KNOWN_RESUME: Rule =
    Rule::new("known-resume", "a frame that is made here is resumed by its coroutine's function");
const ELIDE: Rule = Rule::new("frame-on-stack", "a frame that is destroyed on every path can be a local variable");

/// In bytes. The stack is smaller than the heap, and the function may be recursive.
const MAX_FRAME: u64 = 8192;

#[inline(never)]
pub fn run(body: &mut Body, cx: &mut PassContext) {
    for (id, kind) in calls::all(cx.module, body) {
        if kind == Coro::Id
            && let Some(parts) = parts_of(cx.module, body, id)
            && let [begin] = users(cx.module, body, id, Coro::Begin)[..]
        {
            for question in questions(cx.module, body, begin, Part::Resume) {
                if cx.log.fire(&KNOWN_RESUME, body[question].origin) {
                    body.replace(question, cx.module.address_of(parts[Part::Resume as usize]));
                }
            }
            if let Err(reason) = elide(body, cx, id, begin, parts) {
                cx.log.declined(body[begin].origin, || format!("The coroutine's frame stays on the heap: {reason}."));
            }
        }
    }
}

fn parts_of(module: &Module, body: &Body, id: Inst) -> Option<[GlobalId; 3]> {
    let table = module[module.ctx.as_global(body[id].operand(calls::PARTS_ARGUMENT))?].definitive_init()?;
    let part = |index| module.ctx.as_global(module.ctx.member(table, index)?).filter(|&id| module[id].body().is_some());
    Some([part(0)?, part(1)?, part(2)?])
}

fn users(module: &Module, body: &Body, inst: Inst, kind: Coro) -> Vec<Inst> {
    body.users(inst).filter(|&user| calls::kind(module, body, user) == Some(kind)).collect()
}

/// The calls that ask the frame for one of its functions.
fn questions(module: &Module, body: &Body, begin: Inst, part: Part) -> Vec<Inst> {
    let mut all = users(module, body, begin, Coro::PartAddress);
    all.retain(|&question| calls::part_asked_for(body, question) == part);
    all
}

fn elide(body: &mut Body, cx: &mut PassContext, id: Inst, begin: Inst, parts: [GlobalId; 3]) -> Result<(), String> {
    let module = cx.module;
    let frame = module.function(parts[Part::Resume as usize]).attrs.param(0);
    let size = frame.int(Attr::Dereferenceable).ok_or("its size is not known")?;
    if users(module, body, id, Coro::Alloc).is_empty() || cx.layout.alloca_space != 0 {
        return Err("it is allocated whether or not that is needed".into());
    }
    let destroyers = questions(module, body, begin, Part::Destroy);
    let mut ends = IdSet::from_iter(users(module, body, id, Coro::Free));
    for &question in &destroyers {
        let destroys =
            |&call: &Inst| body[call].op.is_call() && body[call].operands() == [begin.into(), question.into()];
        ends.extend(body.users(question).filter(destroys));
    }
    if ends.is_empty() {
        return Err("this function does not destroy the coroutine".into());
    }
    if let Some(exit) = way_out(module, body, begin, &ends) {
        let event = match body[exit].op {
            _ if exit == begin => "the next one starts",
            Op::Ret => "the function returns",
            _ => "an exception leaves the function",
        };
        return Err(format!(
            "the coroutine may still exist when {event} on line {}",
            cx.ctx.origin_line(body[exit].origin)
        ));
    }
    if size > MAX_FRAME {
        return Err(format!("it has {size} bytes, and the limit for the stack is {MAX_FRAME}"));
    }
    if !cx.log.fire(&ELIDE, body[begin].origin) {
        return Ok(());
    }
    let start = body.start_of(body.entry());
    let slot =
        body.build_at(start, begin).alloca(cx.ctx.array_type(Type::I8, size), frame.align().unwrap_or_default(), 0);
    for question in destroyers {
        body.replace(question, module.address_of(parts[Part::Cleanup as usize]));
    }
    calls::place_frame(module, body, id, Some(Value::Inst(slot)));
    // `tail` promises that a call does not touch this function's stack.
    for call in body.all_insts().filter(|&inst| body[inst].flags.contains(Flags::TAIL)).collect::<Vec<_>>() {
        body.inst_mut(call).flags.remove(Flags::TAIL);
    }
    Ok(())
}

/// Where the slot would be given up or used again, on a path from `begin` that passes none of the frame's `ends`.
fn way_out(module: &Module, body: &Body, begin: Inst, ends: &IdSet<Inst>) -> Option<Inst> {
    let mut entered = IdSet::default();
    let mut work = Vec::from_iter(body.next(begin));
    while let Some(inst) = work.pop() {
        let data = &body[inst];
        if ends.contains(inst) {
            continue;
        }
        if inst == begin || data.op == Op::Ret || data.op != Op::Invoke && may_unwind(module, data) {
            return Some(inst);
        }
        work.extend(body.next(inst));
        if data.op.is_terminator() {
            let new = data.blocks().iter().filter(|&&block| entered.insert(block));
            work.extend(new.filter_map(|&block| body.first_inst(block)));
        }
    }
    None
}
