//! What passes on one cycle of the call graph need to know of its callers. It is read off the module before any of
//! those passes runs, so that no function waits for its callers to be optimised.

mod arguments;

pub use arguments::is_copied;
use passlens_ir::{Attr, GlobalId, IdMap, IdSet, Module};

use super::call_graph::{Edges, GlobalUses};
use super::fact::Fact;

/// A function that is moved to its only call is optimised again there, so a long chain of them would be quadratic.
const MAX_NESTED_ONLY_CALLS: u32 = 12;

#[derive(Default)]
pub struct Summary {
    called_once: IdSet<GlobalId>,
    arguments: IdMap<GlobalId, Vec<Fact>>,
}

impl Summary {
    pub fn new(module: &Module, uses: &GlobalUses) -> Self {
        Self { called_once: called_once(module, uses), arguments: arguments::passed(module, uses) }
    }

    /// Whether it is a local function with one call and no other use, which is worth moving there.
    pub fn is_called_once(&self, function: GlobalId) -> bool {
        self.called_once.contains(function)
    }

    /// What every call passes. It is empty unless all the calls are known.
    pub fn arguments(&self, function: GlobalId) -> &[Fact] {
        &self.arguments[function]
    }

    pub fn agrees_with(&self, other: &Self, id: GlobalId) -> bool {
        self.is_called_once(id) == other.is_called_once(id) && self.arguments(id) == other.arguments(id)
    }
}

/// Whether passes may rely on the function's body, and change it, for the sake of its callers.
pub fn is_open(module: &Module, function: GlobalId) -> bool {
    let attrs = &module.function(function).attrs.function;
    ![Attr::OptNone, Attr::Naked, Attr::PresplitCoroutine].iter().any(|&attr| attrs.has(attr))
}

fn called_once(module: &Module, uses: &GlobalUses) -> IdSet<GlobalId> {
    let mut called_only_by = Edges::default();
    let mut work = Vec::new();
    for id in module.definitions() {
        match uses.all_calls(module, id) {
            Some([only]) => called_only_by[only.function].push(id),
            _ => work.push((id, 0)),
        }
    }
    let mut found = IdSet::default();
    while let Some((id, nesting)) = work.pop() {
        if nesting > 0 {
            found.insert(id);
        }
        let deeper = if nesting < MAX_NESTED_ONLY_CALLS { nesting + 1 } else { 0 };
        work.extend(called_only_by[id].iter().map(|&callee| (callee, deeper)));
    }
    found
}
