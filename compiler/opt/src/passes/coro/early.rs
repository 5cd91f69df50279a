//! Lowers what can be done with a handle, which is the same for every coroutine.

use std::rc::Rc;

use passlens_ir::{
    Align, Attr, Body, CallConv, Flags, GlobalId, Inst, IntPredicate, Module, Name, Origin, Position, Type, Value,
};

use super::calls::{self, Coro, Part};
use crate::{ModuleContext, Rule};

pub const RULES: &[Rule] = &[CALL_PART, DONE, PROMISE, NOOP, PREPARE];
const CALL_PART: Rule =
    Rule::required("call-through-frame", "resume(h) and destroy(h) call the functions that h's frame starts with");
const DONE: Rule = Rule::required("done-is-null", "done(h) = h's frame has no function to resume it");
const PROMISE: Rule = Rule::required("promise-offset", "the promise follows the two addresses that start a frame");
const NOOP: Rule = Rule::required("noop-frame", "noop() = a constant frame whose functions do nothing");
const PREPARE: Rule =
    Rule::required("mark-coroutine", "a coroutine keeps its arguments, and other code runs while it is suspended");

#[inline(never)]
pub fn run(module: &mut Module, cx: &mut ModuleContext) {
    let mut noop = None;
    for function in module.definitions().collect::<Vec<_>>() {
        cx.log.subject = Some(function);
        let found = calls::all(module, module.body(function));
        if prepare(module, function, &found) {
            cx.log.fired(&PREPARE, module[function].origin);
        }
        for (inst, kind) in found {
            let origin = module.body(function)[inst].origin;
            let rule = if kind == Coro::Noop {
                let frame = *noop.get_or_insert_with(|| add_noop_frame(module, origin));
                module.edit_body(function, |body, _| body.replace(inst, frame));
                Some(&NOOP)
            } else {
                module.edit_body(function, |body, module| lower(module, body, inst, kind))
            };
            rule.into_iter().for_each(|rule| cx.log.fired(rule, origin));
        }
    }
}

/// Makes the attributes say whether the function is a coroutine, and takes away those that then mislead.
fn prepare(module: &mut Module, function: GlobalId, found: &[(Inst, Coro)]) -> bool {
    let body = module.body(function);
    let is_coroutine = found.iter().any(|&(inst, kind)| match kind {
        Coro::Id => !calls::has_parts(body, inst),
        _ => matches!(kind, Coro::Suspend | Coro::Unknown),
    });
    let mut attrs = module.function(function).attrs.clone();
    if is_coroutine {
        attrs.function.add(Attr::PresplitCoroutine);
        for param in &mut attrs.params {
            param.remove(Attr::NoAlias);
            param.remove(Attr::Captures);
        }
    } else if super::is_unsplit(module.function(function)) {
        attrs.function.remove(Attr::PresplitCoroutine);
    }
    // The promise can be reached through the frame, while it is still a slot of its own.
    let claims_noalias = |inst: Inst| body[inst].call().is_some_and(|call| call.attrs.ret.has(Attr::NoAlias));
    let begin = found.iter().find(|&&(inst, kind)| kind == Coro::Begin && claims_noalias(inst));
    if attrs == module.function(function).attrs && begin.is_none() {
        return false;
    }
    if let Some(&(begin, _)) = begin {
        module.edit_body(function, |body, _| {
            body.inst_mut(begin).call_mut().into_iter().for_each(|call| call.attrs.ret.remove(Attr::NoAlias));
        });
    }
    if let Some(function) = module.global_mut(function).function_mut() {
        function.attrs = attrs;
    }
    true
}

fn lower(module: &Module, body: &mut Body, inst: Inst, kind: Coro) -> Option<&'static Rule> {
    let handle = body[inst].operand(0);
    match kind {
        Coro::Resume | Coro::Destroy => {
            let part = if kind == Coro::Resume { Part::Resume } else { Part::Destroy };
            let callee = calls::ask_for_part(&mut body.build_before(inst), module, handle, part);
            calls::redirect(body, inst, calls::call_of(module, callee, CallConv::FAST, Type::VOID, &[handle]));
            Some(&CALL_PART)
        }
        Coro::Done => {
            let mut b = body.build_before(inst);
            let resume = calls::load_part(&mut b, module, handle, Part::Resume);
            let is_done = b.icmp(IntPredicate::Eq, resume, calls::null(module));
            body.replace(inst, is_done);
            Some(&DONE)
        }
        Coro::Promise => {
            let align = Align::new(module.ctx.as_int(body[inst].operand(1))?.low_u64().max(1));
            let distance = calls::promise_offset(module, align) as i64;
            let is_from_promise = body[inst].operand(2) == Value::TRUE;
            let offset = calls::offset(module, if is_from_promise { -distance } else { distance });
            let other = body.build_before(inst).ptr_add(Flags::INBOUNDS, handle, offset);
            body.replace(inst, other);
            Some(&PROMISE)
        }
        _ => None,
    }
}

fn add_noop_frame(module: &mut Module, origin: Origin) -> Value {
    let mut body = Body::new(module.ctx.clone(), &[(Type::PTR, Name::None)]);
    let entry = body.add_block(Name::None);
    body.build_from_origin(Position::End(entry), origin).ret(None);
    let nothing = calls::add_part(module, "coro.noop");
    let global = module.global_mut(nothing);
    global.origin = origin;
    if let Some(function) = global.function_mut() {
        function.body = Some(Rc::new(body));
    }
    calls::add_table(module, "coro.noop.frame", &[nothing, nothing])
}
