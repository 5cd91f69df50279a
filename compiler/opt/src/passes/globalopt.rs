//! Simplifies local variables of the module by how they are used.

use passlens_ir::{GlobalId, Inst, Module, Op, Value};

use crate::analysis::alias::{is_memset, is_transfer, is_volatile};
use crate::analysis::call_graph::{GlobalUses, Mention};
use crate::analysis::gep::strip_constant_offsets;
use crate::transform::dead::erase_with_operands;
use crate::{ModuleContext, Pass, Rule, Run};

pub const PASS: Pass = Pass {
    name: "globalopt",
    summary: "Finds variables that are never written, or never read",
    explanation: "When a variable is local to the module and its address goes nowhere, all its accesses can be seen. \
                  One that is never changed becomes a constant, so its loads fold. One that is never read loses its \
                  stores.",
    run: Run::Module(run),
    rules: || vec![NEVER_CHANGED, NEVER_READ],
};

const NEVER_CHANGED: Rule =
    Rule::new("never-changed", "a variable that only ever holds its initial value is a constant");
const NEVER_READ: Rule = Rule::new("never-read", "a store to a variable that nothing reads does nothing");

#[derive(Default)]
struct Accesses {
    is_read: bool,
    /// Some write may give it a new value.
    is_changed: bool,
    writes: Vec<(GlobalId, Inst)>,
}

fn run(module: &mut Module, cx: &mut ModuleContext) {
    let uses = GlobalUses::new(module);
    for id in module.global_ids().collect::<Vec<_>>() {
        let global = &module[id];
        let is_candidate = global.linkage.is_local()
            && global.section.is_none()
            && global.definitive_init().is_some()
            && global.variable().is_some_and(|variable| !variable.constant)
            && !uses.of(id).held_by_global;
        let Some(accesses) = is_candidate.then(|| find_accesses(module, id, &uses.of(id).mentions)).flatten() else {
            continue;
        };
        let rule = match accesses {
            Accesses { is_changed: false, is_read: true, .. } => &NEVER_CHANGED,
            Accesses { is_read: false, ref writes, .. } if !writes.is_empty() => &NEVER_READ,
            _ => continue,
        };
        cx.log.subject = None;
        if !cx.log.fire(rule, global.origin) {
            continue;
        }
        for (function, write) in accesses.writes {
            module.edit_body(function, |body, module| erase_with_operands(module, body, write));
        }
        if let Some(variable) = module.global_mut(id).variable_mut() {
            variable.constant = true;
        }
    }
}

/// `None` if the address is used for anything but plain accesses.
fn find_accesses(module: &Module, id: GlobalId, mentions: &[Mention]) -> Option<Accesses> {
    let address = Value::from(module.address_of(id));
    let mut work = Vec::new();
    for &mention in mentions.iter().filter(|mention| module.body(mention.function).contains(mention.inst)) {
        let body = module.body(mention.function);
        if strip_constant_offsets(module, body, body[mention.inst].operand(mention.index)).0 != address {
            return None;
        }
        work.push(mention);
    }
    let mut accesses = Accesses::default();
    while let Some(Mention { function, inst, index }) = work.pop() {
        let body = module.body(function);
        let data = &body[inst];
        match (data.op, index) {
            _ if is_volatile(data) => return None,
            (Op::Load, _) if data.is_simple_access() => accesses.is_read = true,
            (Op::Store, 1) if data.is_simple_access() => {
                accesses.is_changed |=
                    data.operand(1) != address || data.operand(0).as_const() != module[id].definitive_init();
                accesses.writes.push((function, inst));
            }
            (Op::GetElementPtr, 0) => {
                work.extend(body.uses(inst).iter().map(|used| Mention {
                    function,
                    inst: used.user,
                    index: used.index as usize,
                }));
            }
            (Op::ICmp, _) => {}
            (Op::Call, 0) if is_memset(data) || is_transfer(data) => {
                accesses.is_changed = true;
                accesses.writes.push((function, inst));
            }
            (Op::Call, 1) if is_transfer(data) => accesses.is_read = true,
            _ => return None,
        }
    }
    Some(accesses)
}
