//! Inlining: which calls to replace by the body of their callee.

mod attributes;
mod copy;
mod cost;
mod foresight;
mod funclets;
mod legality;
mod locations;
mod threshold;
mod unwinding;

use passlens_ir::{Attr, Body, GlobalId, Inst, Module};

use crate::analysis::call_graph::Cycle;
use crate::{ModuleContext, Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "inline",
    summary: "Replaces calls by the bodies of small functions",
    explanation: "A call is replaced by a copy of the function that it calls, when that copy costs little more than \
                  the call. Callees are optimised first, and code that constant arguments make dead is not counted. \
                  The gain is mostly what later passes can do once they see both sides.",
    run: Run::Scc(|module, cycle, cx| run(module, cycle, cx, false)),
    rules: || vec![ALWAYS, CHEAP, ONLY_CALL],
};

pub const ALWAYS_PASS: Pass = Pass {
    name: "always-inline",
    summary: "Inlines the functions marked alwaysinline",
    explanation: "Only functions marked alwaysinline are inlined, whatever they cost. This runs even at -O0, because \
                  headers rely on it: such a function may have no other definition.",
    run: Run::Scc(|module, cycle, cx| run(module, cycle, cx, true)),
    rules: || vec![ALWAYS],
};

const ALWAYS: Rule = Rule::new("inline-always", "a call = the callee's body, which is marked alwaysinline");
const CHEAP: Rule = Rule::new("inline-cheap", "a call = the callee's body, which costs little more than the call");
const ONLY_CALL: Rule = Rule::new("inline-only-call", "the only call of a local function = its body, which then goes");

/// Each level of a call tree can double the size, so growth stops here, in instructions.
const MAX_CALLER_SIZE: usize = 30_000;
const MAX_FORCED_CALLER_SIZE: usize = 100_000;
/// A larger callee is moved to its only call, and never copied.
const MAX_COPIED_SIZE: usize = 8_000;
/// How many calls deep one call of the input is followed.
const MAX_DEPTH: usize = 16;

struct Site {
    call: Inst,
    /// The functions whose inlining brought this call here.
    history: Vec<GlobalId>,
}

fn run(module: &mut Module, cycle: &Cycle, cx: &mut ModuleContext, only_forced: bool) {
    for &caller in cycle.functions {
        let only_forced = only_forced || module.function(caller).attrs.function.has(Attr::OptNone);
        let inlined = cx.edit(module, caller, |body, cx| inline_calls(body, cx, cycle, only_forced));
        for callee in inlined {
            attributes::adopt(module, caller, callee);
        }
    }
}

/// Returns the functions that were inlined.
fn inline_calls(body: &mut Body, cx: &mut PassContext, cycle: &Cycle, only_forced: bool) -> Vec<GlobalId> {
    let is_call = |body: &Body, inst: Inst| body[inst].call().is_some_and(|call| call.intrinsic.is_none());
    // Last call first, so that splitting a long block moves each instruction once.
    let calls = body.all_insts().filter(|&inst| is_call(body, inst));
    let mut sites: Vec<Site> = calls.map(|call| Site { call, history: Vec::new() }).collect();
    let mut personality = cx.function.personality;
    let mut inlined = Vec::new();
    while let Some(site) = sites.pop() {
        let Some(callee) = cx.module.direct_callee(&body[site.call]).filter(|&id| cx.module[id].body().is_some())
        else {
            continue;
        };
        let forced = cx.module.call_has(&body[site.call], Attr::AlwaysInline);
        if only_forced && !forced {
            continue;
        }
        let origin = body[site.call].origin;
        let decision = decide(body, cx, cycle, &site, callee, forced);
        match decision.and_then(|rule| Ok(legality::check(body, cx, site.call, callee, personality).map(|()| rule)?)) {
            Ok(rule) if cx.log.fire(rule, origin) => {
                let copies = copy::inline(body, cx, site.call, callee);
                let history = [&site.history[..], &[callee]].concat();
                let new_calls = copies.into_iter().filter(|&inst| body.contains(inst) && is_call(body, inst));
                sites.extend(new_calls.map(|call| Site { call, history: history.clone() }));
                personality = personality.or(cx.module.function(callee).personality);
                inlined.push(callee);
            }
            Ok(_) => {}
            Err(reason) => {
                cx.log.declined(origin, || format!("@{} is not inlined: {reason}.", cx.module.name_of(callee)))
            }
        }
    }
    inlined
}

fn decide(
    body: &Body,
    cx: &PassContext,
    cycle: &Cycle,
    site: &Site,
    callee: GlobalId,
    forced: bool,
) -> Result<&'static Rule, std::borrow::Cow<'static, str>> {
    if callee == cx.function_id || site.history.contains(&callee) {
        return Err("it is recursive".into());
    }
    let limit = if forced { MAX_FORCED_CALLER_SIZE } else { MAX_CALLER_SIZE };
    let callee_size = cx.module.body(callee).size();
    if site.history.len() >= MAX_DEPTH || callee_size > 4 && body.size() + callee_size > limit {
        return Err("the caller has grown too large".into());
    }
    let call = &body[site.call];
    if call.call().is_some_and(|info| info.attrs.function.has(Attr::NoInline)) {
        return Err("the call is marked noinline".into());
    }
    let only_call = site.history.is_empty() && cycle.summary.is_called_once(callee);
    if callee_size > MAX_COPIED_SIZE && !only_call {
        return Err("it is too large to copy".into());
    }
    if forced {
        return Ok(&ALWAYS);
    }
    if cx.module.call_has(call, Attr::NoInline) {
        return Err("it is marked noinline".into());
    }
    let threshold = threshold::threshold(body, cx, site.call, only_call);
    match cost::estimate(body, cx, site.call, callee, threshold) {
        cost::Estimate::Fits => Ok(if only_call { &ONLY_CALL } else { &CHEAP }),
        cost::Estimate::TooLarge(limit) => {
            Err(format!("it would add more than {limit} instructions, the limit for this call").into())
        }
        cost::Estimate::Unwise(reason) => Err(reason.into()),
    }
}
