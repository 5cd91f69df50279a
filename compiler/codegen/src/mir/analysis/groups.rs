//! A list for each id, all in one allocation.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use passlens_ir::Id;

pub struct Groups<K, V> {
    /// Where each list starts, and last where they all end.
    starts: Vec<u32>,
    values: Vec<V>,
    key: PhantomData<K>,
}

impl<K: Id, V: Copy> Groups<K, V> {
    /// For the ids below `count`. Each list keeps the order of `pairs`.
    pub fn new(count: usize, pairs: &[(K, V)]) -> Self {
        let mut starts = vec![0; count + 1];
        pairs.iter().for_each(|(key, _)| starts[key.index()] += 1);
        let mut end = 0;
        for start in &mut starts {
            end += *start;
            *start = end;
        }
        let mut values = pairs.first().map_or(Vec::new(), |&(_, filler)| vec![filler; pairs.len()]);
        for &(key, value) in pairs.iter().rev() {
            let start = &mut starts[key.index()];
            *start -= 1;
            values[*start as usize] = value;
        }
        Self { starts, values, key: PhantomData }
    }

    /// The same lists with `value` in every place.
    pub fn filled<W: Copy>(&self, value: W) -> Groups<K, W> {
        Groups { starts: self.starts.clone(), values: vec![value; self.values.len()], key: PhantomData }
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = K> + use<K, V> {
        (0..self.starts.len() - 1).map(K::new)
    }
}

impl<K: Id, V> Index<K> for Groups<K, V> {
    type Output = [V];

    #[inline]
    fn index(&self, id: K) -> &[V] {
        &self.values[self.starts[id.index()] as usize..self.starts[id.index() + 1] as usize]
    }
}

impl<K: Id, V> IndexMut<K> for Groups<K, V> {
    #[inline]
    fn index_mut(&mut self, id: K) -> &mut [V] {
        &mut self.values[self.starts[id.index()] as usize..self.starts[id.index() + 1] as usize]
    }
}
