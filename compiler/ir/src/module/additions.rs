//! The globals that passes add, and moving their work from one copy of a module to another.
//!
//! Equal additions get one id in all copies of a module, whichever asks first. So a body that was optimised in one copy
//! means the same in any other.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Global, GlobalId, Module};
use crate::{HashMap, Id, IndexSet, Name, Symbol};

#[derive(Clone, Default)]
pub(super) struct Additions {
    everywhere: Rc<RefCell<Registry>>,
    /// Those that this copy has, in the order in which it got them.
    present: RefCell<Rc<IndexSet<GlobalId>>>,
    /// Those that were added or asked for since the last call of [`Module::take_requests`].
    requested: RefCell<IndexSet<GlobalId>>,
}

/// Its ids follow those of the input.
#[derive(Default)]
struct Registry {
    globals: Vec<Rc<Global>>,
    by_name: HashMap<Name, Vec<GlobalId>>,
}

/// Some functions at one moment, and the additions that they may name.
#[derive(Clone, Default)]
pub struct Patch {
    globals: Vec<(GlobalId, Rc<Global>)>,
    additions: Vec<GlobalId>,
}

impl Additions {
    pub fn present(&self) -> impl Iterator<Item = GlobalId> + use<> {
        let present = self.present.borrow().clone();
        (0..present.len()).map(move |index| present[index])
    }
}

impl Module {
    /// Its name must be free.
    pub fn add_global(&self, global: Global) -> GlobalId {
        debug_assert!(matches!(global.name, Name::Text(name) if self.find_symbol(name).is_none()));
        let id = self.registered(&global).unwrap_or_else(|| self.register(global));
        self.make_present(id);
        self.note_request(id);
        id
    }

    /// Adds a constant that `function` needs, and names it `KIND.FUNCTION`, or `KIND2.FUNCTION` and so on. The name must
    /// not depend on which other functions have been optimised.
    pub fn add_constant_for(&self, function: GlobalId, kind: &str, mut constant: Global) -> GlobalId {
        let function = self.name_of(function);
        let mut name = format!("{kind}.{function}");
        for number in 2.. {
            if self.find(&name).is_none() {
                break;
            }
            name = format!("{kind}{number}.{function}");
        }
        constant.name = Name::Text(self.ctx.symbol(name));
        self.add_global(constant)
    }

    /// Whether this copy has the global, which another copy may have added.
    pub fn has(&self, id: GlobalId) -> bool {
        let was_added = || self.additions.present.borrow().contains(&id);
        (id.index() < self.input_order.len() || was_added()) && !self[id].removed
    }

    /// The additions that have been asked for since the last call.
    pub fn take_requests(&self) -> IndexSet<GlobalId> {
        self.additions.requested.take()
    }

    pub fn save(&mut self, functions: &[GlobalId], additions: &IndexSet<GlobalId>) -> Patch {
        let slots = self.globals.as_mut();
        Patch {
            globals: functions.iter().map(|&id| (id, slots[id.index()].clone())).collect(),
            additions: additions.iter().copied().collect(),
        }
    }

    /// Takes over what another copy saved.
    pub fn restore(&mut self, patch: &Patch) {
        for &id in &patch.additions {
            self.make_present(id);
        }
        for (id, global) in &patch.globals {
            self.globals.as_mut()[id.index()] = global.clone();
        }
        self.note_change();
    }

    pub(super) fn find_addition(&self, name: Symbol) -> Option<GlobalId> {
        let registry = self.additions.everywhere.borrow();
        let present = self.additions.present.borrow();
        let namesakes = registry.by_name.get(&Name::Text(name))?;
        namesakes.iter().copied().find(|&id| present.contains(&id) && !self[id].removed)
    }

    pub(super) fn note_request(&self, id: GlobalId) {
        if id.index() >= self.input_order.len() {
            self.additions.requested.borrow_mut().insert(id);
        }
    }

    /// An equal addition, which this copy has not had and removed.
    fn registered(&self, global: &Global) -> Option<GlobalId> {
        let registry = self.additions.everywhere.borrow();
        let present = self.additions.present.borrow();
        let is_equal = |id: GlobalId| *registry.globals[id.index() - self.input_order.len()] == *global;
        registry.by_name.get(&global.name)?.iter().copied().find(|&id| !present.contains(&id) && is_equal(id))
    }

    fn register(&self, global: Global) -> GlobalId {
        let mut registry = self.additions.everywhere.borrow_mut();
        let id = GlobalId::new(self.input_order.len() + registry.globals.len());
        registry.by_name.entry(global.name).or_default().push(id);
        registry.globals.push(Rc::new(global));
        id
    }

    fn make_present(&self, id: GlobalId) {
        let registry = self.additions.everywhere.borrow();
        for index in self.globals.len()..=id.index() {
            self.globals.push(registry.globals[index - self.input_order.len()].clone());
        }
        let mut present = self.additions.present.borrow_mut();
        if !present.contains(&id) {
            Rc::make_mut(&mut present).insert(id);
            self.note_change();
        }
    }
}
