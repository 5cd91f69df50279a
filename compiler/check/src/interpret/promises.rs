//! What running calls have promised about memory: `memory(...)`, `readonly`, `writeonly`, `readnone` and `noalias`.

use passlens_ir::{Attr, AttrSet, HashMap, MemoryEffects, MemoryKind, ModRef};

use super::memory::Place;
use super::{Provenance, Result, undefined};

/// Only this many of the innermost promises are checked, so that an access costs the same at any depth.
const CHECKED: usize = 16;

/// A pointer argument with promises. The pointers based on it carry its id.
struct Borrow {
    id: u32,
    parent: u32,
    allowed: ModRef,
    exclusive: Option<Exclusive>,
}

/// For `noalias`: how each byte of the argument's object was touched, through other pointers and through the argument.
struct Exclusive {
    slot: usize,
    touched: HashMap<usize, [ModRef; 2]>,
}

/// A call with a `memory` attribute.
struct Restriction {
    effects: MemoryEffects,
    /// Objects made since then are the callee's own.
    births: u64,
    argument_slots: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Promises {
    /// By ascending id.
    borrows: Vec<Borrow>,
    restrictions: Vec<Restriction>,
    last_id: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Mark(usize, usize);

impl Promises {
    pub fn are_active(&self) -> bool {
        !self.borrows.is_empty() || !self.restrictions.is_empty()
    }

    pub fn mark(&self) -> Mark {
        Mark(self.borrows.len(), self.restrictions.len())
    }

    pub fn release_to(&mut self, mark: Mark) {
        self.borrows.truncate(mark.0);
        self.restrictions.truncate(mark.1);
    }

    pub fn restrict(&mut self, effects: MemoryEffects, births: u64, argument_slots: Vec<usize>) {
        self.restrictions.push(Restriction { effects, births, argument_slots });
    }

    /// Tags a pointer into the object `slot` with what the attributes of its parameter promise.
    pub fn borrow(&mut self, provenance: &mut Provenance, slot: usize, attrs: &AttrSet) {
        let mut allowed = ModRef::all();
        allowed.set(ModRef::WRITE, !attrs.has(Attr::ReadOnly) && !attrs.has(Attr::ReadNone));
        allowed.set(ModRef::READ, !attrs.has(Attr::ReadNone));
        let exclusive = attrs.has(Attr::NoAlias).then(|| Exclusive { slot, touched: HashMap::default() });
        if (allowed != ModRef::all() || exclusive.is_some()) && self.last_id < u32::MAX {
            self.last_id += 1;
            self.borrows.push(Borrow { id: self.last_id, parent: provenance.borrow, allowed, exclusive });
            provenance.borrow = self.last_id;
        }
    }

    pub fn check_access(&mut self, via: Provenance, place: Place, birth: u64, size: u64, mode: ModRef) -> Result<()> {
        let verb = if mode.contains(ModRef::WRITE) { "writes" } else { "reads" };
        for restriction in self.restrictions.iter().rev().take(CHECKED).filter(|call| birth < call.births) {
            let mut allowed = restriction.effects.on(MemoryKind::Other);
            if restriction.argument_slots.contains(&place.slot) {
                allowed |= restriction.effects.on(MemoryKind::Argument);
            }
            if !allowed.contains(mode) {
                return undefined(format!("a function {verb} memory that its `memory` attribute rules out"));
            }
        }
        // What a pointer is based on is lost once it has been through an integer, or has outlived its call.
        let mut ancestor = via.borrow;
        let mut is_traced = !via.same_object(Provenance::ANY);
        for borrow in self.borrows.iter_mut().rev().take(CHECKED) {
            is_traced &= ancestor <= borrow.id;
            let is_based = ancestor == borrow.id;
            if is_based {
                ancestor = borrow.parent;
                if !borrow.allowed.contains(mode) {
                    return undefined(format!("a function {verb} through a `readonly` or `readnone` argument"));
                }
            }
            let Some(exclusive) = borrow.exclusive.as_mut().filter(|it| is_traced && it.slot == place.slot) else {
                continue;
            };
            for offset in place.offset..place.offset + size as usize {
                let touched = exclusive.touched.entry(offset).or_default();
                touched[usize::from(is_based)] |= mode;
                if !touched.contains(&ModRef::empty()) && (touched[0] | touched[1]).contains(ModRef::WRITE) {
                    return undefined("memory that changes is reached both through a `noalias` argument and otherwise");
                }
            }
        }
        Ok(())
    }
}
