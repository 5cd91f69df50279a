//! Cuts a module down to some of its functions.

use passlens_ir::{GlobalId, IdMap, IdSet, Module, print};

/// How much comes along with the functions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Whatever they refer to, directly or not.
    Needs,
    /// Also whatever else refers to those of them that are not visible outside, since the optimiser counts on seeing it.
    NeedsAndSharers,
}

/// The module's text. `None` if the input is refused, or lacks one of the functions.
pub fn cut(ir: &str, target: Option<&str>, functions: &[&str], reach: Reach) -> Option<String> {
    let mut module = passlens_ir::parse_for(ir, target).ok()?.module;
    let defined = |name: &str| module.definitions().find(|&id| module.name_of(id) == name);
    // `f.resume` is made from the coroutine `f`.
    let named = |&name: &&str| defined(name).or_else(|| defined(name.rsplit_once('.')?.0));
    let kept = closure(&module, functions.iter().map(named).collect::<Option<_>>()?, reach);
    let others: Vec<GlobalId> = module.global_ids().filter(|&id| !kept.contains(id)).collect();
    others.into_iter().for_each(|id| module.remove_global(id));
    Some(print::module_stable(&module).text)
}

fn closure(module: &Module, mut work: Vec<GlobalId>, reach: Reach) -> IdSet<GlobalId> {
    let mut sharers: IdMap<GlobalId, Vec<GlobalId>> = IdMap::default();
    for user in module.global_ids().filter(|_| reach == Reach::NeedsAndSharers) {
        module.visit_references(user, &mut |used| {
            if module[used].linkage.is_discardable() {
                sharers[used].push(user);
            }
        });
    }
    let mut kept = IdSet::default();
    while let Some(id) = work.pop() {
        if kept.insert(id) {
            module.visit_references(id, &mut |used| work.push(used));
            work.append(&mut sharers[id]);
        }
    }
    kept
}
