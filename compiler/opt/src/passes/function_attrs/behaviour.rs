//! How a call can end, and what it can do meanwhile.

use passlens_ir::graph::DomTree;
use passlens_ir::{AtomicOrdering, Attr, Body, GlobalId, InstData, ModRef, Module, Op};

use super::Group;
use crate::Rule;
use crate::analysis::alias::is_volatile;
use crate::analysis::effects::{may_free, may_unwind};

pub const RULES: &[Rule] = &[NO_UNWIND, NO_FREE, NO_SYNC, NO_RECURSE, WILL_RETURN, NO_RETURN];
const NO_UNWIND: Rule =
    Rule::new("nounwind", "a function unwinds only if one of its instructions lets an exception out");
const NO_FREE: Rule = Rule::new("nofree", "a function frees memory only through a call that may");
const NO_SYNC: Rule =
    Rule::new("nosync", "a function talks to other threads only through atomics, volatile accesses and calls");
const NO_RECURSE: Rule = Rule::new("norecurse", "a function whose callees never lead back to it does not recurse");
const WILL_RETURN: Rule = Rule::new("willreturn", "a function with no cycle ends if all that it calls does");
const NO_RETURN: Rule = Rule::new("noreturn", "a function with no `ret` never returns");

pub fn deduce(module: &mut Module, group: &mut Group) {
    type Breaks = fn(&Module, &Body, &InstData) -> bool;
    let by_instruction: [(&Rule, Attr, Breaks); 3] = [
        (&NO_UNWIND, Attr::NoUnwind, unwinds_out),
        (&NO_FREE, Attr::NoFree, |module, _, inst| may_free(module, inst)),
        (&NO_SYNC, Attr::NoSync, may_synchronize),
    ];
    for (rule, attr, breaks) in by_instruction {
        if !group.insts(module).any(|(id, inst)| breaks(module, module.body(id), inst)) {
            group.declare_all(module, rule, |attrs| attrs.function.add(attr));
        }
    }
    for id in group.members.clone() {
        let body = module.body(id);
        let never_returns = !body.blocks().any(|block| body[body.terminator(block)].op == Op::Ret);
        let found = [
            (
                &NO_RECURSE,
                Attr::NoRecurse,
                !group.is_recursive && group.insts(module).all(|(_, inst)| never_calls_back(module, inst)),
            ),
            (&WILL_RETURN, Attr::WillReturn, !never_returns && !group.is_recursive && always_ends(module, id)),
            (&NO_RETURN, Attr::NoReturn, never_returns),
        ];
        for (rule, attr, _) in found.into_iter().filter(|&(_, _, holds)| holds) {
            group.declare(module, id, rule, |attrs| attrs.function.add(attr));
        }
    }
}

/// The unwinder searches on past a landing pad that does not catch everything.
fn unwinds_out(module: &Module, body: &Body, inst: &InstData) -> bool {
    let catches_all = |pad: &InstData| {
        pad.op == Op::LandingPad
            && pad
                .operands()
                .iter()
                .any(|&clause| module.ctx.is_zero(clause) && module.ctx.is_ptr(body.type_of(clause)))
    };
    may_unwind(module, inst)
        && !(inst.op == Op::Invoke && body.first_non_phi(inst.blocks()[1]).is_some_and(|pad| catches_all(&body[pad])))
}

fn may_synchronize(module: &Module, _: &Body, inst: &InstData) -> bool {
    let is_plain_transfer = crate::analysis::alias::is_transfer(inst) || crate::analysis::alias::is_memset(inst);
    is_volatile(inst)
        || inst.access().is_some_and(|access| access.ordering.max(access.failure_ordering) > AtomicOrdering::Unordered)
        || inst.op.is_call() && !module.call_has(inst, Attr::NoSync) && !is_plain_transfer
}

fn never_calls_back(module: &Module, inst: &InstData) -> bool {
    !inst.op.is_call() || module.call_has(inst, Attr::NoRecurse) || module.call_has(inst, Attr::NoCallback)
}

fn always_ends(module: &Module, id: GlobalId) -> bool {
    let attrs = &module.function(id).attrs.function;
    let body = module.body(id);
    // With no way to make the progress that it promises, it has to end.
    if attrs.has(Attr::MustProgress) && !attrs.memory().overall().contains(ModRef::WRITE) {
        return true;
    }
    let ends = |inst: &InstData| !is_volatile(inst) && (!inst.op.is_call() || module.call_has(inst, Attr::WillReturn));
    body.all_insts().all(|inst| ends(&body[inst])) && {
        let order = DomTree::new(body);
        let goes_forwards =
            |&block: &_| body.successors(block).iter().all(|&next| order.rank(next) > order.rank(block));
        order.reverse_postorder().iter().all(goes_forwards)
    }
}
