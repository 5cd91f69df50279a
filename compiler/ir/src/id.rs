//! Typed `u32` indices, and the tables and sets that they index.

use std::fmt::Debug;
use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

pub trait Id: Copy + Eq + Hash + Debug {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Defines a `u32` newtype that implements [`Id`].
#[macro_export]
macro_rules! define_id {
    ($(#[$meta:meta])* $vis:vis struct $name:ident;) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        $vis struct $name(pub u32);

        impl $crate::Id for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

/// An id or none, in the room of an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PackedOption<K>(u32, PhantomData<K>);

impl<K: Id> PackedOption<K> {
    #[inline]
    pub fn get(self) -> Option<K> {
        (self.0 != u32::MAX).then(|| K::new(self.0 as usize))
    }
}

impl<K> Default for PackedOption<K> {
    fn default() -> Self {
        Self(u32::MAX, PhantomData)
    }
}

impl<K: Id> From<Option<K>> for PackedOption<K> {
    #[inline]
    fn from(id: Option<K>) -> Self {
        Self(id.map_or(u32::MAX, |id| id.index() as u32), PhantomData)
    }
}

/// An arena: pushing a value gives its id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IdVec<K, V>(Vec<V>, PhantomData<K>);

impl<K: Id, V> IdVec<K, V> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self(Vec::with_capacity(capacity), PhantomData)
    }

    pub fn filled(len: usize, value: V) -> Self
    where
        V: Clone,
    {
        Self(vec![value; len], PhantomData)
    }

    pub fn push(&mut self, value: V) -> K {
        self.0.push(value);
        K::new(self.0.len() - 1)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Moves the values to a block of just their size. An allocator may take `shrink_to_fit` as a mere hint.
    pub fn trim(&mut self) {
        let mut exact = Vec::with_capacity(self.0.len());
        exact.append(&mut self.0);
        self.0 = exact;
    }

    pub fn capacity(&self) -> usize {
        self.0.capacity()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, id: K) -> Option<&V> {
        self.0.get(id.index())
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = K> + use<K, V> {
        (0..self.0.len()).map(K::new)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (K, &V)> {
        self.0.iter().enumerate().map(|(index, value)| (K::new(index), value))
    }

    pub fn values(&self) -> std::slice::Iter<'_, V> {
        self.0.iter()
    }

    pub fn values_mut(&mut self) -> std::slice::IterMut<'_, V> {
        self.0.iter_mut()
    }
}

impl<K, V> Default for IdVec<K, V> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<K, V> IntoIterator for IdVec<K, V> {
    type Item = V;
    type IntoIter = std::vec::IntoIter<V>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<K, V> FromIterator<V> for IdVec<K, V> {
    fn from_iter<I: IntoIterator<Item = V>>(values: I) -> Self {
        Self(values.into_iter().collect(), PhantomData)
    }
}

impl<K: Id, V> Index<K> for IdVec<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, id: K) -> &V {
        &self.0[id.index()]
    }
}

impl<K: Id, V> IndexMut<K> for IdVec<K, V> {
    #[inline]
    fn index_mut(&mut self, id: K) -> &mut V {
        &mut self.0[id.index()]
    }
}

/// Makes room for `index` and for some more, since tables are mostly filled in ascending order.
#[cold]
fn grow<V: Clone>(values: &mut Vec<V>, index: usize, filler: V) {
    values.resize((2 * values.len()).max(index + index / 4 + 16), filler);
}

/// A side table: every id reads as the default until it is written.
#[derive(Clone, Debug)]
pub struct IdMap<K, V> {
    values: Vec<V>,
    default: V,
    key: PhantomData<K>,
}

impl<K, V> IdMap<K, V> {
    pub fn with_default(default: V) -> Self {
        Self { values: Vec::new(), default, key: PhantomData }
    }

    pub fn clear(&mut self) {
        self.values.clear();
    }
}

impl<K, V: Default> Default for IdMap<K, V> {
    fn default() -> Self {
        Self::with_default(V::default())
    }
}

impl<K: Id, V> Index<K> for IdMap<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, id: K) -> &V {
        self.values.get(id.index()).unwrap_or(&self.default)
    }
}

impl<K: Id, V: Clone> IndexMut<K> for IdMap<K, V> {
    #[inline]
    fn index_mut(&mut self, id: K) -> &mut V {
        if id.index() >= self.values.len() {
            grow(&mut self.values, id.index(), self.default.clone());
        }
        &mut self.values[id.index()]
    }
}

/// A bit set that grows as needed and iterates in the order of ids.
#[derive(Clone, Debug)]
pub struct IdSet<K>(Vec<u64>, PhantomData<K>);

impl<K: Id> IdSet<K> {
    #[inline]
    pub fn contains(&self, id: K) -> bool {
        self.0.get(id.index() / 64).is_some_and(|word| word >> (id.index() % 64) & 1 != 0)
    }

    /// Returns whether `id` is new.
    #[inline]
    pub fn insert(&mut self, id: K) -> bool {
        let word = id.index() / 64;
        let bit = 1 << (id.index() % 64);
        if word >= self.0.len() {
            grow(&mut self.0, word, 0);
        }
        let new = self.0[word] & bit == 0;
        self.0[word] |= bit;
        new
    }

    /// Returns whether `id` was there.
    #[inline]
    pub fn remove(&mut self, id: K) -> bool {
        let present = self.contains(id);
        if present {
            self.0[id.index() / 64] &= !(1 << (id.index() % 64));
        }
        present
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|&word| word == 0)
    }

    pub fn iter(&self) -> impl Iterator<Item = K> {
        self.0.iter().enumerate().flat_map(|(index, &word)| {
            let nonzero = |bits: u64| (bits != 0).then_some(bits);
            std::iter::successors(nonzero(word), move |&bits| nonzero(bits & (bits - 1)))
                .map(move |bits| K::new(index * 64 + bits.trailing_zeros() as usize))
        })
    }
}

impl<K> Default for IdSet<K> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<K: Id> Extend<K> for IdSet<K> {
    fn extend<I: IntoIterator<Item = K>>(&mut self, ids: I) {
        for id in ids {
            self.insert(id);
        }
    }
}

impl<K: Id> FromIterator<K> for IdSet<K> {
    fn from_iter<I: IntoIterator<Item = K>>(ids: I) -> Self {
        let mut set = Self::default();
        set.extend(ids);
        set
    }
}
