//! Who calls whom, and how each global is used.

use passlens_ir::{GlobalId, IdMap, IdSet, Inst, Module, Value};

/// The defined functions that `caller` calls directly, once for each call.
pub fn callees(module: &Module, caller: GlobalId) -> impl Iterator<Item = GlobalId> {
    let body = module.body(caller);
    body.all_insts().filter_map(|inst| module.direct_callee(&body[inst])).filter(|&id| module[id].body().is_some())
}

/// The cycles of the call graph, callees before their callers. A function that is in no cycle stands alone.
pub fn bottom_up(module: &Module) -> Vec<Vec<GlobalId>> {
    // Tarjan's algorithm. A finished function's rank is `DONE`, so that it lowers nobody's.
    const UNSEEN: u32 = 0;
    const DONE: u32 = u32::MAX;
    let mut lowest: IdMap<GlobalId, u32> = IdMap::default();
    let (mut cycles, mut open, mut path) = (Vec::new(), Vec::new(), Vec::new());
    for root in module.definitions() {
        let mut entering = Some(root).filter(|&root| lowest[root] == UNSEEN);
        loop {
            if let Some(function) = entering.take() {
                open.push(function);
                lowest[function] = open.len() as u32;
                path.push((function, lowest[function], callees(module, function)));
            }
            let Some((function, rank, calls)) = path.last_mut() else { break };
            let (function, rank) = (*function, *rank);
            match calls.next() {
                Some(callee) if lowest[callee] == UNSEEN => entering = Some(callee),
                Some(callee) => lowest[function] = lowest[function].min(lowest[callee]),
                None => {
                    path.pop();
                    if lowest[function] == rank {
                        let cycle: Vec<_> = open.drain(rank as usize - 1..).rev().collect();
                        cycle.iter().for_each(|&member| lowest[member] = DONE);
                        cycles.push(cycle);
                    } else if let Some(&(caller, ..)) = path.last() {
                        lowest[caller] = lowest[caller].min(lowest[function]);
                    }
                }
            }
        }
    }
    cycles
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
            for inst in body.all_insts() {
                for (index, operand) in body[inst].operands().iter().enumerate() {
                    if let Value::Const(constant) = *operand {
                        let mention = Mention { function, inst, index };
                        module.ctx.visit_globals(constant, &mut |id| uses[id].mentions.push(mention));
                    }
                }
            }
        }
        Self(uses)
    }

    pub fn of(&self, id: GlobalId) -> &GlobalUse {
        &self.0[id]
    }

    /// All the calls of a function, if nothing else can reach it.
    pub fn all_calls(&self, module: &Module, id: GlobalId) -> Option<&[Mention]> {
        let is_call = |mention: &Mention| {
            let call = &module.body(mention.function)[mention.inst];
            mention.index + 1 == call.operands().len() && module.direct_callee(call) == Some(id)
        };
        let used = self.of(id);
        (module[id].linkage.is_local() && !used.held_by_global && used.mentions.iter().all(is_call))
            .then_some(&used.mentions)
    }
}

/// What a pass over one cycle of the call graph is given.
pub struct Cycle<'a> {
    pub functions: &'a [GlobalId],
    /// The local functions that had one call and no other use when the walk over the call graph began.
    pub called_once: &'a IdSet<GlobalId>,
}

pub fn called_once(module: &Module) -> IdSet<GlobalId> {
    let uses = GlobalUses::new(module);
    module.definitions().filter(|&id| uses.all_calls(module, id).is_some_and(|calls| calls.len() == 1)).collect()
}
