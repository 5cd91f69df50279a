//! The parts of a module that can be optimised apart.
//!
//! A pass sees another function only through a name: an operand, the value of a constant that it loads, or an argument
//! that the summary knows. A unit holds the globals that can reach each other in that way. If each unit waits for all
//! that it reaches, the order among the others cannot show in any result.

use passlens_ir::{GlobalId, IdMap, Module, Order};

use super::call_graph::{Edges, GlobalUses, callees, components};
use super::fact::Fact;
use super::summary::Summary;

/// Units go by their index, which is above that of every unit that they reach.
#[derive(Default)]
pub struct Units {
    pub members: Vec<Vec<GlobalId>>,
    unit_of: IdMap<GlobalId, usize>,
    references: Edges,
}

impl Units {
    pub fn new(module: &Module, uses: &GlobalUses, summary: &Summary) -> Self {
        let references = references(module, uses, summary);
        let members = components(&mut module.definitions(), &references);
        let mut unit_of = IdMap::default();
        for (unit, globals) in members.iter().enumerate() {
            globals.iter().for_each(|&id| unit_of[id] = unit);
        }
        Self { members, unit_of, references }
    }

    pub fn of(&self, function: GlobalId) -> usize {
        self.unit_of[function]
    }

    /// The units that this one names, itself among them, and some more than once.
    pub fn named_by(&self, unit: usize) -> impl Iterator<Item = usize> {
        self.members[unit].iter().flat_map(|&id| &self.references[id]).map(|&id| self.unit_of[id])
    }

    /// The cycles of the call graph, unit by unit and callees first. The order within a unit rests on that unit alone.
    pub fn cycles(&self, module: &Module) -> Vec<Vec<GlobalId>> {
        let mut calls = Edges::default();
        for id in module.definitions().filter(|&id| self.members[self.of(id)].len() > 1) {
            calls[id] = callees(module, id).filter(|&callee| self.of(callee) == self.of(id)).collect();
        }
        let mut cycles = components(&mut module.definitions(), &calls);
        cycles.order_by_key(|cycle| self.of(cycle[0]));
        cycles
    }
}

fn references(module: &Module, uses: &GlobalUses, summary: &Summary) -> Edges {
    let mut references = Edges::default();
    let mut add = |from: GlobalId, to: GlobalId| {
        if references[from].last() != Some(&to) {
            references[from].push(to);
        }
    };
    for (id, global) in module.globals() {
        uses.of(id).mentions.iter().for_each(|mention| add(mention.function, id));
        if global.variable().is_some_and(|variable| !variable.constant) {
            continue;
        }
        for constant in global.constants().chain(summary.arguments(id).iter().filter_map(Fact::constant)) {
            module.ctx.visit_globals(constant, &mut |named| add(id, named));
        }
    }
    references
}
