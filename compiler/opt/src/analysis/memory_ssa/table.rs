//! The links of each access. Most instructions are none, and take up only a number.

use std::cell::Cell;

use passlens_ir::{IdMap, Inst};

use super::{Role, Time};

/// An erased instruction drops out of a chain when someone next follows the link to it.
pub(super) type Link = Cell<Option<Inst>>;

#[derive(Default)]
pub(super) struct Access {
    pub role: Option<Role>,
    pub time: Time,
    /// These stay within the block.
    pub previous: Link,
    pub next: Link,
    pub previous_def: Link,
}

pub(super) struct AccessTable {
    places: IdMap<Inst, u32>,
    /// The first stands for all that have no role.
    accesses: Vec<Access>,
}

impl AccessTable {
    pub fn new(expected: usize) -> Self {
        let mut accesses = Vec::with_capacity(expected + 1);
        accesses.push(Access::default());
        Self { places: IdMap::default(), accesses }
    }

    pub fn set(&mut self, inst: Inst, access: Access) {
        self.places[inst] = self.accesses.len() as u32;
        self.accesses.push(access);
    }
}

impl std::ops::Index<Inst> for AccessTable {
    type Output = Access;

    #[inline]
    fn index(&self, inst: Inst) -> &Access {
        &self.accesses[self.places[inst] as usize]
    }
}
