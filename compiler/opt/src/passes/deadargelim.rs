//! Removes the parameters and results of local functions that carry no information.

use passlens_ir::{Attr, Const, GlobalId, HashMap, HashSet, IdSet, Module, Op, Type, Value};

use crate::analysis::call_graph::Mention;
use crate::analysis::slots::uses_through_slots;
use crate::analysis::summary::is_copied;
use crate::transform::signature::{change, changeable, is_tied_by_a_call};
use crate::{ModuleContext, Pass, Rule, Run};

pub const PASS: Pass = Pass {
    name: "deadargelim",
    summary: "Drops the arguments and results that nothing uses",
    explanation: "When all the calls of a function are in sight, its signature may change. A parameter goes if it is \
                  unused, only handed on to others that go, or the same constant at every call. The result goes if \
                  no caller looks at it.",
    run: Run::Module(run),
    rules: || vec![UNUSED, CONSTANT],
};

const UNUSED: Rule = Rule::new("unused-part", "a parameter or result that nothing reads need not be passed");
const CONSTANT: Rule =
    Rule::new("constant-argument", "a parameter for which every call passes one constant is that constant");

/// A function's parameter, or with `None` its result.
type Part = (GlobalId, Option<usize>);

fn run(module: &mut Module, cx: &mut ModuleContext) {
    let functions = changeable(module, cx.settings);
    if !functions.is_empty() {
        shorten_signatures(module, cx, functions);
    }
}

#[inline(never)]
fn shorten_signatures(module: &mut Module, cx: &mut ModuleContext, mut functions: Vec<(GlobalId, Vec<Mention>)>) {
    let mut live = live_parts(module, &functions);
    let has_nothing_to_lose = |&(id, ref calls): &(GlobalId, Vec<Mention>)| {
        parts(module, id).all(|part| live.contains(&part) && only_argument(module, calls, part).is_none())
    };
    let count = functions.len();
    functions.retain(|function| has_nothing_to_lose(function) || !is_tied_by_a_call(module, function.0));
    if functions.len() < count {
        live = live_parts(module, &functions);
    }
    for (id, calls) in &functions {
        cx.log.subject = Some(*id);
        for part in parts(module, *id).filter(|part| live.contains(part)).collect::<Vec<_>>() {
            if let (Some(constant), Some(index)) = (only_argument(module, calls, part), part.1)
                && cx.log.allows(&UNUSED)
                && cx.log.fire(&CONSTANT, module[*id].origin)
            {
                module.edit_body(*id, |body, _| body.replace_all_uses(Value::Arg(index as u32), constant));
                live.remove(&part);
            }
        }
    }
    // Dead parts feed each other, so they go as one rewrite.
    if !cx.log.allows(&UNUSED) {
        return;
    }
    for (id, calls) in functions {
        if parts(module, id).any(|part| !live.contains(&part)) {
            cx.log.subject = Some(id);
            cx.log.fired(&UNUSED, module[id].origin);
            let kept: Vec<usize> =
                parts(module, id).filter(|part| live.contains(part)).filter_map(|part| part.1).collect();
            let keeps_result = !has_result(module, id) || live.contains(&(id, None));
            change(module, (id, &calls), &kept, keeps_result, &|_, _, _| unreachable!("no parameter is added"));
        }
    }
}

fn has_result(module: &Module, id: GlobalId) -> bool {
    module.ctx.signature(module[id].value_type).is_some_and(|signature| signature.ret != Type::VOID)
}

fn parts(module: &Module, id: GlobalId) -> impl Iterator<Item = Part> + use<> {
    let params = (0..module.body(id).params().len()).map(Some);
    params.chain(has_result(module, id).then_some(None)).map(move |index| (id, index))
}

fn only_argument(module: &Module, calls: &[Mention], (_, index): Part) -> Option<Const> {
    let passed = |call: &Mention| {
        let data = &module.body(call.function)[call.inst];
        data.operand(index?).as_const().filter(|_| index.is_some_and(|index| !is_copied(module, data, index)))
    };
    let first = passed(calls.first()?)?;
    calls.iter().all(|call| passed(call) == Some(first)).then_some(first)
}

fn live_parts(module: &Module, functions: &[(GlobalId, Vec<Mention>)]) -> HashSet<Part> {
    let members: IdSet<GlobalId> = functions.iter().map(|function| function.0).collect();
    let mut feeders: HashMap<Part, Vec<Part>> = HashMap::default();
    let mut work = Vec::new();
    let mut follow = |part: Part, within: GlobalId, value: Value| {
        let body = module.body(within);
        for used in uses_through_slots(body, value) {
            let (user, index) = (&body[used.user], used.index as usize);
            let fed = match module.direct_callee(user) {
                Some(callee) if index < user.args().len() => Some((callee, Some(index))),
                _ => (user.op == Op::Ret).then_some((within, None)),
            };
            match fed.filter(|fed| members.contains(fed.0)) {
                Some(fed) => feeders.entry(fed).or_default().push(part),
                None => return true,
            }
        }
        false
    };
    for (id, calls) in functions {
        for part in parts(module, *id) {
            let is_live = match part.1 {
                Some(index) => {
                    // Callers may take the argument for the result.
                    let is_returned = |call: &Mention| {
                        module.call_param_attr(&module.body(call.function)[call.inst], index, Attr::Returned).is_some()
                    };
                    follow(part, *id, Value::Arg(index as u32)) || calls.iter().any(is_returned)
                }
                None => calls.iter().any(|call| follow(part, call.function, call.inst.into())),
            };
            work.extend(is_live.then_some(part));
        }
    }
    let mut live = HashSet::default();
    while let Some(part) = work.pop() {
        if live.insert(part) {
            work.extend(feeders.remove(&part).unwrap_or_default());
        }
    }
    live
}
