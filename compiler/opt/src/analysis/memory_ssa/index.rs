//! Finds the accesses that name an address, without a walk. Loads are on no chain, and most accesses have no partner.

use std::cell::Cell;

use passlens_ir::{Body, HashMap, Id, Inst, Op, Value};
use smallvec::SmallVec;

use super::{Role, Time, Walker};
use crate::analysis::alias::{Address, is_memset, is_transfer};

/// An access is listed under each aligned word that it touches, counted from its base.
const WORD_BITS: u32 = 3;
const MAX_WORDS: i64 = 8;
/// The word that stands for those beyond, where a long write is listed.
const ANY_WORD: i64 = i64::MAX;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    base: Value,
    /// One of the address's terms, whatever their order.
    term: Option<Value>,
    word: i64,
}

impl Key {
    fn of(address: &Address) -> Self {
        let rank = |value: &Value| match *value {
            Value::Inst(inst) => (1, inst.index()),
            Value::Arg(index) => (0, index as usize),
            Value::Const(_) => (0, 0),
        };
        let term = address.terms.iter().map(|term| term.value).filter(|value| !value.is_const()).max_by_key(rank);
        Self { base: address.base, term, word: address.offset >> WORD_BITS }
    }
}

struct Entry {
    access: Inst,
    time: Time,
    /// Once it is erased: so are those before it, back to this time.
    erased_from: Cell<Time>,
}

/// Covers loads, stores, and the destinations of `memset` and the copies. It is only a guide: it may list an access
/// that lies elsewhere, and it lacks one whose address was rewritten and not entered again.
#[derive(Default)]
pub struct AddressIndex {
    lists: HashMap<Key, SmallVec<[Entry; 2]>>,
    has_long_writes: bool,
}

impl AddressIndex {
    pub fn new(memory: &Walker, body: &Body) -> Self {
        let mut index = Self::default();
        index.lists.reserve(body.size() / 8);
        for &block in memory.ssa.dominators.preorder() {
            memory.ssa.accesses(body, block).for_each(|access| index.enter(memory, body, access));
        }
        index
    }

    pub fn enter(&mut self, memory: &Walker, body: &Body, access: Inst) {
        let data = &body[access];
        let is_listed = matches!(data.op, Op::Load | Op::Store) || is_memset(data) || is_transfer(data);
        let Some(region) = is_listed.then(|| memory.region(body, access)).flatten() else { return };
        let first = Key::of(&region.address);
        let end = region.size.limit().map(|size| region.address.offset.saturating_add_unsigned(size.saturating_sub(1)));
        let more = end.map(|end| (end >> WORD_BITS) - first.word).filter(|&more| more < MAX_WORDS);
        let is_long_write = more.is_none() && data.op != Op::Load;
        self.has_long_writes |= is_long_write;
        let time = memory.ssa.time(access);
        for word in (first.word..=first.word + more.unwrap_or(0)).chain(is_long_write.then_some(ANY_WORD)) {
            let list = self.lists.entry(Key { word, ..first }).or_default();
            let place = list.partition_point(|entry| entry.time <= time);
            if place == 0 || list[place - 1].access != access {
                list.insert(place, Entry { access, time, erased_from: Cell::new(time) });
            }
        }
    }

    /// Those before `time` that may hold the byte at `address`, latest first. Long writes are not among them.
    pub(super) fn before(&self, body: &Body, address: &Address, mut time: Time) -> impl Iterator<Item = Inst> {
        let list = self.list(Key::of(address));
        std::iter::from_fn(move || {
            let last_before = |time| list[..list.partition_point(|entry| entry.time < time)].last();
            let nearest = last_before(time)?;
            let mut entry = nearest;
            while !body.contains(entry.access) {
                nearest.erased_from.set(entry.erased_from.get());
                entry = last_before(entry.erased_from.get())?;
            }
            time = entry.time;
            Some(entry.access)
        })
    }

    pub(super) fn has_long_write(&self, address: &Address) -> bool {
        self.has_long_writes && !self.list(Key { word: ANY_WORD, ..Key::of(address) }).is_empty()
    }

    /// Whether a write other than `own` may name the byte at `address` in the same terms.
    pub fn may_have_other_write(&self, memory: &Walker, body: &Body, address: &Address, own: Inst) -> bool {
        const MAX_COMPARED: usize = 32;
        let holds_byte = |access| {
            let Some(region) = memory.region(body, access) else { return false };
            let offset = address.distance_from(&region.address).and_then(|offset| u64::try_from(offset).ok());
            offset.is_some_and(|offset| region.size.limit().is_none_or(|size| offset < size))
        };
        let is_other_write =
            |access| access != own && body.contains(access) && memory.ssa.role(access) == Some(Role::Def);
        let list = self.list(Key::of(address));
        list.len() > MAX_COMPARED
            || self.has_long_write(address)
            || list.iter().any(|entry| is_other_write(entry.access) && holds_byte(entry.access))
    }

    fn list(&self, key: Key) -> &[Entry] {
        self.lists.get(&key).map_or(&[], |list| list)
    }
}
