//! Deduces attributes from the bodies of one cycle of the call graph.
//!
//! A property may be assumed of the calls within the cycle while it is proved of all its members: that is induction
//! on the depth of calls.

mod arguments;
mod behaviour;
mod memory;
mod results;

use passlens_ir::{Attributes, GlobalId, IndexSet, InstData, Linkage, Module};

use crate::analysis::call_graph::Cycle;
use crate::analysis::summary::is_open;
use crate::{Log, ModuleContext, Pass, Rule, Run};

pub const PASS: Pass = Pass {
    name: "function-attrs",
    summary: "Writes down what a function is sure to do, and not to do",
    explanation: "Callees come before their callers. What a body shows (that it only reads memory, never unwinds, keeps \
                  no pointer, or never returns undef or poison) becomes an attribute, so that other passes can use it \
                  at each call without looking inside.",
    run: Run::Scc(run),
    rules: || [&[memory::RULE], behaviour::RULES, arguments::RULES, results::RULES].concat(),
};

/// The members of a cycle whose bodies speak for them.
struct Group<'a> {
    members: IndexSet<GlobalId>,
    is_recursive: bool,
    log: &'a mut Log,
}

fn run(module: &mut Module, cycle: &Cycle, cx: &mut ModuleContext) {
    let mut members = IndexSet::default();
    for &id in cycle.functions {
        if !module[id].is_exact() {
            cx.log.subject = Some(id);
            cx.log.declined(module[id].origin, || {
                if module[id].linkage == Linkage::External {
                    return "Nothing is deduced: under semantic interposition the loader may pick another definition."
                        .into();
                }
                let linkage = module[id].linkage.name();
                format!("Nothing is deduced: the function is `{linkage}`, so the linker may pick another definition.")
            });
        } else if is_open(module, id) {
            members.insert(id);
        }
    }
    let calls_itself = |&id: &GlobalId| crate::analysis::call_graph::callees(module, id).any(|callee| callee == id);
    let is_recursive = cycle.functions.len() > 1 || members.iter().any(calls_itself);
    let mut group = Group { members, is_recursive, log: cx.log };
    memory::deduce(module, &mut group);
    behaviour::deduce(module, &mut group);
    arguments::deduce(module, &mut group);
    results::deduce(module, &mut group);
}

impl Group<'_> {
    fn is_inner_call(&self, module: &Module, inst: &InstData) -> bool {
        self.is_recursive
            && inst.bundles().next().is_none()
            && module.direct_callee(inst).is_some_and(|callee| self.members.contains(&callee))
    }

    /// The members' instructions, except their calls of each other.
    fn insts<'m>(&self, module: &'m Module) -> impl Iterator<Item = (GlobalId, &'m InstData)> {
        let of = move |&id: &GlobalId| module.body(id).all_insts().map(move |inst| (id, &module.body(id)[inst]));
        self.members.iter().flat_map(of).filter(move |(_, inst)| !self.is_inner_call(module, inst))
    }

    /// Applies `edit` as one firing of `rule`, if it changes anything.
    fn declare(&mut self, module: &mut Module, id: GlobalId, rule: &Rule, edit: impl FnOnce(&mut Attributes)) {
        let mut attrs = module.function(id).attrs.clone();
        edit(&mut attrs);
        self.log.subject = Some(id);
        if attrs != module.function(id).attrs
            && self.log.fire(rule, module[id].origin)
            && let Some(function) = module.global_mut(id).function_mut()
        {
            function.attrs = attrs;
        }
    }

    fn declare_all(&mut self, module: &mut Module, rule: &Rule, edit: impl Fn(&mut Attributes)) {
        for id in self.members.clone() {
            self.declare(module, id, rule, &edit);
        }
    }
}
