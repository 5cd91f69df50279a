//! Who calls whom, and how each global is used.

use passlens_ir::{GlobalId, IdMap, Inst, Module};

use super::summary::Summary;

/// The defined functions that `caller` calls directly, once for each call.
pub fn callees(module: &Module, caller: GlobalId) -> impl Iterator<Item = GlobalId> {
    let outline = module.body(caller).outline();
    let references = (0..outline.references.len()).map(move |index| outline.references[index]);
    let calls = references.filter(|reference| module.is_direct_call(reference));
    calls.map(|call| call.global).filter(|&id| module[id].body().is_some())
}

/// The cycles of the call graph, callees before their callers. A function that is in no cycle stands alone.
pub fn bottom_up(module: &Module) -> Vec<Vec<GlobalId>> {
    let mut calls = Edges::default();
    module.definitions().for_each(|id| calls[id] = callees(module, id).collect());
    components(&mut module.definitions(), &calls)
}

pub type Edges = IdMap<GlobalId, Vec<GlobalId>>;

/// The strongly connected components that the roots reach, each after all that it reaches.
pub fn components(roots: &mut dyn Iterator<Item = GlobalId>, edges: &Edges) -> Vec<Vec<GlobalId>> {
    // Tarjan's algorithm. A finished node's rank is `DONE`, so that it lowers nobody's.
    const UNSEEN: u32 = 0;
    const DONE: u32 = u32::MAX;
    let mut lowest: IdMap<GlobalId, u32> = IdMap::default();
    let mut components = Vec::new();
    let mut open = Vec::new();
    let mut path = Vec::new();
    for root in roots {
        let mut entering = Some(root).filter(|&root| lowest[root] == UNSEEN);
        loop {
            if let Some(node) = entering.take() {
                open.push(node);
                lowest[node] = open.len() as u32;
                path.push((node, lowest[node], edges[node].iter()));
            }
            let Some(&mut (node, rank, ref mut successors)) = path.last_mut() else { break };
            match successors.next() {
                Some(&next) if lowest[next] == UNSEEN => entering = Some(next),
                Some(&next) => lowest[node] = lowest[node].min(lowest[next]),
                None => {
                    path.pop();
                    if lowest[node] == rank {
                        let component: Vec<_> = open.drain(rank as usize - 1..).rev().collect();
                        component.iter().for_each(|&member| lowest[member] = DONE);
                        components.push(component);
                    } else if let Some(&(parent, ..)) = path.last() {
                        lowest[parent] = lowest[parent].min(lowest[node]);
                    }
                }
            }
        }
    }
    components
}

/// An operand that is a global, or a constant made from one.
#[derive(Clone, Copy, Debug)]
pub struct Mention {
    pub function: GlobalId,
    pub inst: Inst,
    pub index: usize,
}

#[derive(Clone, Debug, Default)]
pub struct GlobalUse {
    pub mentions: Vec<Mention>,
    /// An initialiser, an alias or the like refers to it.
    pub held_by_global: bool,
    /// Some mention is not the callee of a direct call.
    is_address_taken: bool,
}

/// Every use of every global, at one moment.
pub struct GlobalUses(IdMap<GlobalId, GlobalUse>);

impl GlobalUses {
    pub fn new(module: &Module) -> Self {
        let mut uses: IdMap<GlobalId, GlobalUse> = IdMap::default();
        for (function, global) in module.globals() {
            for constant in global.constants() {
                module.ctx.visit_globals(constant, &mut |id| uses[id].held_by_global = true);
            }
            let Some(body) = global.body() else { continue };
            for reference in &body.outline().references {
                let used = &mut uses[reference.global];
                used.mentions.push(Mention { function, inst: reference.inst, index: reference.index as usize });
                used.is_address_taken |= !module.is_direct_call(reference);
            }
        }
        Self(uses)
    }

    pub fn of(&self, id: GlobalId) -> &GlobalUse {
        &self.0[id]
    }

    /// All the calls of a function, if nothing else can reach it.
    pub fn all_calls(&self, module: &Module, id: GlobalId) -> Option<&[Mention]> {
        let used = self.of(id);
        (module[id].linkage.is_local() && !used.held_by_global && !used.is_address_taken).then_some(&used.mentions)
    }
}

/// What a pass over one cycle of the call graph is given.
pub struct Cycle<'a> {
    pub functions: &'a [GlobalId],
    /// Of the module as it was when the walk over the call graph began.
    pub summary: &'a Summary,
}
