//! Sparse conditional constant propagation, within a function and across the module.

mod solver;

use passlens_ir::{Attr, AttrValue, Block, Body, Const, Flags, GlobalId, HashMap, IndexSet, Inst, Module, Op, Value};
use solver::{Findings, Subject, solve};

use crate::analysis::call_graph::{Cycle, GlobalUses, callees};
use crate::analysis::effects::is_removable;
use crate::analysis::fact::Fact;
use crate::analysis::summary::is_open;
use crate::transform::cfg::{change_to_unreachable, replace_with_jump};
use crate::transform::dead::{erase_unreachable_blocks, unreachable_blocks};
use crate::{ModuleContext, Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "sccp",
    summary: "Propagates constants along the paths that can run",
    explanation: "It assumes that no block runs until a branch is found that can lead there, and tracks a constant or a \
                  range for each value. Starting from that hope, it finds constants that go round loops, which folding \
                  one instruction at a time cannot.",
    run: Run::Function(run_on_function),
    rules: || vec![CONSTANT, DEAD_EDGE, DEAD_BLOCKS],
};

pub const MODULE_PASS: Pass = Pass {
    name: "ipsccp",
    summary: "Propagates constants through calls and returns",
    explanation: "It is sccp across functions. Arguments flow into the local functions whose calls are all known, \
                  and results flow back out of any function that the linker cannot replace.",
    run: Run::Module(run_on_module),
    rules: || vec![CONSTANT, DEAD_EDGE, DEAD_BLOCKS, RANGE],
};

/// The same within `cgscc(…)`. Arguments come from the summary, so no caller has to be optimised first.
pub const CYCLE_PASS: Pass = Pass { run: Run::Scc(run_on_cycle), ..MODULE_PASS };

const CONSTANT: Rule =
    Rule::new("always-constant", "a value that is the same constant on every path that can run is that constant");
const DEAD_EDGE: Rule = Rule::new("edge-never-taken", "a branch need not name a target that its operand never picks");
const DEAD_BLOCKS: Rule = Rule::new("unreachable-blocks", "blocks that no path reaches do nothing");
const RANGE: Rule = Rule::new("known-range", "a range that holds at every call or return may be declared");

fn run_on_function(body: &mut Body, cx: &mut PassContext) {
    let subject = Subject { id: cx.function_id, body, has_known_callers: false, shares_result: false, arguments: &[] };
    let findings = solve(cx.module, &[subject], &HashMap::default()).remove(0);
    apply(body, &findings, cx);
}

fn run_on_module(module: &mut Module, cx: &mut ModuleContext) {
    let uses = GlobalUses::new(module);
    let functions: Vec<_> = module.definitions().collect();
    let subject = |&id: &GlobalId| Subject {
        has_known_callers: is_open(module, id) && uses.all_calls(module, id).is_some(),
        ..subject(module, id)
    };
    let subjects: Vec<_> = functions.iter().map(subject).collect();
    let findings = solve(module, &subjects, &HashMap::default());
    apply_to_all(module, &functions, findings, cx);
}

fn run_on_cycle(module: &mut Module, cycle: &Cycle, cx: &mut ModuleContext) {
    let subject = |&id: &GlobalId| Subject { arguments: cycle.summary.arguments(id), ..subject(module, id) };
    let subjects: Vec<_> = cycle.functions.iter().map(subject).collect();
    let called: IndexSet<GlobalId> = cycle.functions.iter().flat_map(|&id| callees(module, id)).collect();
    let results = called.into_iter().filter_map(|id| Some((id, constant_result(module, id)?))).collect();
    let findings = solve(module, &subjects, &results);
    apply_to_all(module, cycle.functions, findings, cx);
}

fn subject(module: &Module, id: GlobalId) -> Subject<'_> {
    let shares_result = shares_result(module, id);
    Subject { id, body: module.body(id), has_known_callers: false, shares_result, arguments: &[] }
}

fn shares_result(module: &Module, id: GlobalId) -> bool {
    is_open(module, id) && module[id].is_exact()
}

/// What every `ret` of the function returns, if that is one constant.
fn constant_result(module: &Module, id: GlobalId) -> Option<Const> {
    if !shares_result(module, id) {
        return None;
    }
    let body = module.body(id);
    let terminators = body.blocks().map(|block| &body[body.terminator(block)]);
    let mut results = terminators.filter(|data| data.op == Op::Ret).map(|ret| ret.operands().first().copied());
    let first = results.next()??.as_const()?;
    results.all(|result| result == Some(first.into())).then_some(first)
}

fn apply_to_all(module: &mut Module, functions: &[GlobalId], findings: Vec<Findings>, cx: &mut ModuleContext) {
    let solved = functions.iter().copied().zip(findings);
    let solved: Vec<_> = solved.filter(|(id, findings)| is_open(module, *id) && !findings.blocks.is_empty()).collect();
    // Ranges may count on an `undef` having become a constant.
    if !cx.log.allows(&CONSTANT) {
        return;
    }
    for (id, findings) in &solved {
        cx.edit(module, *id, |body, cx| apply(body, findings, cx));
    }
    for (id, findings) in &solved {
        if shares_result(module, *id) {
            declare_ranges(module, *id, findings, cx);
        }
    }
}

fn apply(body: &mut Body, findings: &Findings, cx: &mut PassContext) {
    let blocks: Vec<Block> = body.blocks().filter(|&block| findings.blocks.contains(block)).collect();
    let args = (0..body.params().len() as u32).map(Value::Arg);
    let values: Vec<Value> = args.chain(blocks.iter().flat_map(|&block| body.insts(block).map(Value::Inst))).collect();
    for value in values {
        let Some(constant) = findings.of(value).constant() else { continue };
        let data = body.def(value);
        if body.uses(value).is_empty() || data.is_some_and(|data| data.flags.contains(Flags::MUST_TAIL)) {
            continue;
        }
        if !cx.log.fire(&CONSTANT, data.map_or(cx.module[cx.function_id].origin, |data| data.origin)) {
            return;
        }
        match value {
            Value::Inst(inst) if is_removable(cx.module, &body[inst]) => body.replace(inst, constant),
            _ => body.replace_all_uses(value, constant),
        }
    }
    for block in blocks {
        let terminator = body.terminator(block);
        let is_taken = |target: &Block| findings.edges.contains(&(block, *target));
        if !body[terminator].blocks().iter().all(is_taken) && cx.log.fire(&DEAD_EDGE, body[terminator].origin) {
            keep_edges(cx.module, body, terminator, is_taken);
        }
    }
    if let Some(&first) = unreachable_blocks(body).first()
        && cx.log.fire(&DEAD_BLOCKS, body[body.terminator(first)].origin)
    {
        erase_unreachable_blocks(body);
    }
}

fn keep_edges(module: &Module, body: &mut Body, terminator: Inst, is_taken: impl Fn(&Block) -> bool) {
    let block = body.block_of(terminator);
    let targets = body[terminator].blocks().to_vec();
    let Some(&first) = targets.iter().find(|target| is_taken(target)) else {
        return change_to_unreachable(body, terminator);
    };
    if targets.iter().all(|target| *target == first || !is_taken(target)) {
        return replace_with_jump(module, body, terminator, first);
    }
    debug_assert_eq!(body[terminator].op, Op::Switch);
    body.inst_mut(terminator).metadata.remove(passlens_ir::Symbol::PROF);
    for index in (1..targets.len()).rev().filter(|&index| !is_taken(&targets[index])) {
        body.remove_phi_edge(targets[index], block);
        body.remove_pair(terminator, index);
    }
    if !is_taken(&targets[0]) {
        let name = passlens_ir::Name::Text(module.ctx.symbol("default.unreachable"));
        let nowhere = body.add_block_after(block, name);
        body.build_at(passlens_ir::Position::End(nowhere), terminator).unreachable();
        body.remove_phi_edge(targets[0], block);
        body.set_block(terminator, 0, nowhere);
    }
}

fn declare_ranges(module: &mut Module, id: GlobalId, findings: &Findings, cx: &mut ModuleContext) {
    cx.log.subject = Some(id);
    let params = (0..module.body(id).params().len()).map(|index| (Some(index), findings.of(Value::Arg(index as u32))));
    for (param, fact) in params.chain([(None, findings.result().clone())]) {
        let attrs = &module.function(id).attrs;
        if let Fact::Range(range) = fact
            && !param.map_or(&attrs.ret, |index| attrs.param(index)).has(Attr::Range)
            && cx.log.fire(&RANGE, module[id].origin)
            && let Some(function) = module.global_mut(id).function_mut()
        {
            let set = param.map_or(&mut function.attrs.ret, |index| &mut function.attrs.params[index]);
            set.set(Attr::Range, AttrValue::Range(range.first().clone(), range.end()));
        }
    }
}
