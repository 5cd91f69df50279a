//! Removes the globals that nothing can reach.

use passlens_ir::{GlobalId, HashMap, IdSet, Module, Symbol};

use crate::{ModuleContext, Pass, Rule, Run};

pub const PASS: Pass = Pass {
    name: "globaldce",
    summary: "Drops functions and variables that nothing uses",
    explanation: "Starting from what other modules can name, it marks everything that is referred to. The rest is \
                  removed: most often local functions whose calls have all been inlined, and unused declarations.",
    run: Run::Module(run),
    rules: || vec![UNREACHABLE],
};

const UNREACHABLE: Rule =
    Rule::new("unused-global", "a global that no other module needs and nothing here reaches is never used");

fn run(module: &mut Module, cx: &mut ModuleContext) {
    let live = reachable(module);
    let dead: Vec<GlobalId> = module.global_ids().filter(|&id| !live.contains(id)).collect();
    // Dead globals refer to each other, so they go as one rewrite.
    if !cx.log.allows(&UNREACHABLE) {
        return;
    }
    for id in dead {
        cx.log.subject = Some(id);
        cx.log.fired(&UNREACHABLE, module[id].origin);
        module.remove_global(id);
    }
}

fn reachable(module: &Module) -> IdSet<GlobalId> {
    let mut groups: HashMap<Symbol, Vec<GlobalId>> = HashMap::default();
    let mut work = Vec::new();
    for (id, global) in module.globals() {
        if let Some(comdat) = global.comdat {
            groups.entry(comdat).or_default().push(id);
        }
        if !global.is_declaration() && !global.linkage.is_discardable() {
            work.push(id);
        }
    }
    let mut live = IdSet::default();
    while let Some(id) = work.pop() {
        if !live.insert(id) {
            continue;
        }
        let global = &module[id];
        // The linker keeps or drops a comdat as a whole.
        work.extend(global.comdat.and_then(|comdat| groups.remove(&comdat)).unwrap_or_default());
        module.visit_references(id, &mut |id| work.extend((!live.contains(id)).then_some(id)));
    }
    live
}
