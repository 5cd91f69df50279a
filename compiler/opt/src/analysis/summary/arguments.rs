//! What the calls of each local function pass to it: constants, and the callers' own arguments.
//!
//! The bodies may be as a front end left them, so a value is followed through a stack slot that is written once.

use passlens_ir::{Attr, GlobalId, HashMap, IdMap, Inst, InstData, Module, Op, Value};

use super::is_open;
use crate::analysis::call_graph::{GlobalUses, Mention};
use crate::analysis::fact::{Cell, Fact};
use crate::analysis::slots::{OnlyStore, only_store};

/// How many stack slots a value is followed through.
const MAX_SLOTS: usize = 4;

type Parameter = (GlobalId, usize);

/// Whether the callee gets something other than the value that the call names.
pub fn is_copied(module: &Module, call: &InstData, index: usize) -> bool {
    let copying = [Attr::ByVal, Attr::InAlloca, Attr::Preallocated, Attr::SwiftError];
    copying.iter().any(|&attr| module.call_param_attr(call, index, attr).is_some())
}

pub fn passed(module: &Module, uses: &GlobalUses) -> IdMap<GlobalId, Vec<Fact>> {
    let calls_of = |id| uses.all_calls(module, id).filter(|calls| !calls.is_empty() && is_open(module, id));
    let known: Vec<_> = module.definitions().filter_map(|id| Some((id, calls_of(id)?))).collect();
    let mut flow = Flow { module, cells: IdMap::default(), slots: HashMap::default(), onward: HashMap::default() };
    for &(id, _) in &known {
        flow.cells[id] = vec![Cell::default(); module.body(id).params().len()];
    }
    let mut work = Vec::new();
    for &(id, calls) in &known {
        for index in 0..flow.cells[id].len() {
            calls.iter().for_each(|call| flow.pass(call, (id, index)));
            work.push((id, index));
        }
    }
    while let Some(source) = work.pop() {
        let fact = flow.cells[source.0][source.1].fact.clone();
        for &(id, index) in flow.onward.get(&source).into_iter().flatten() {
            if flow.cells[id][index].allow(&fact, &module.ctx) {
                work.push((id, index));
            }
        }
    }

    // What only dead code calls is compiled like any other function.
    let settled = |cell: &Cell| if cell.fact == Fact::Unreached { Fact::Anything } else { cell.fact.clone() };
    let mut facts: IdMap<GlobalId, Vec<Fact>> = IdMap::default();
    for (id, _) in known {
        facts[id] = flow.cells[id].iter().map(settled).collect();
    }
    facts
}

struct Flow<'a> {
    module: &'a Module,
    /// Empty for a function whose calls are not all known.
    cells: IdMap<GlobalId, Vec<Cell>>,
    slots: HashMap<(GlobalId, Inst), Option<OnlyStore>>,
    /// The parameters that each is passed on to.
    onward: HashMap<Parameter, Vec<Parameter>>,
}

impl Flow<'_> {
    fn allow(&mut self, (id, index): Parameter, fact: &Fact) {
        self.cells[id][index].allow(fact, &self.module.ctx);
    }

    fn pass(&mut self, call: &Mention, to: Parameter) {
        let body = self.module.body(call.function);
        if self.cells[to.0][to.1].fact == Fact::Anything || is_copied(self.module, &body[call.inst], to.1) {
            return self.allow(to, &Fact::Anything);
        }
        let mut value = body[call.inst].operand(to.1);
        for _ in 0..MAX_SLOTS {
            let Some(load) = value.as_inst() else { break };
            let Some(OnlyStore { store, lasts }) = self.store_read_by(call.function, load) else { break };
            let follows = body.block_of(load) != body.block_of(store) || body.comes_before(store, load);
            if !(lasts && follows) {
                self.allow(to, &Fact::Constant(body.ctx.undef(body[load].ty)));
            }
            value = body[store].operand(0);
        }
        match value {
            Value::Const(constant) => self.allow(to, &Fact::Constant(constant)),
            Value::Arg(index) if !self.cells[call.function].is_empty() => {
                self.onward.entry((call.function, index as usize)).or_default().push(to);
            }
            _ => self.allow(to, &Fact::Anything),
        }
    }

    fn store_read_by(&mut self, function: GlobalId, load: Inst) -> Option<OnlyStore> {
        let body = self.module.body(function);
        let data = body.def_if(load.into(), Op::Load).filter(|data| data.is_simple_access())?;
        let slot = data.operand(0).as_inst().filter(|&slot| body[slot].op == Op::Alloca)?;
        let only = (*self.slots.entry((function, slot)).or_insert_with(|| only_store(body, slot)))?;
        (body.type_of(body[only.store].operand(0)) == data.ty).then_some(only)
    }
}
