//! A table that grows through `&self` and never moves an entry, so a node can be read while others are made.

use std::cell::{Cell, OnceCell};
use std::ops::{Index, IndexMut};

use elsa::FrozenVec;

use super::NodeId;

const CHUNK: usize = 64;

#[derive(Clone)]
pub(super) struct Arena<T> {
    chunks: FrozenVec<Box<[OnceCell<T>; CHUNK]>>,
    len: Cell<usize>,
}

impl<T> Arena<T> {
    pub fn new() -> Self {
        Self { chunks: FrozenVec::new(), len: Cell::new(0) }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len.get()
    }

    #[inline]
    pub fn push(&self, make: impl FnOnce() -> T) -> NodeId {
        let index = self.len.replace(self.len() + 1);
        if index.is_multiple_of(CHUNK) {
            self.add_chunk();
        }
        self.chunks[index / CHUNK][index % CHUNK].get_or_init(make);
        NodeId(index as u32)
    }

    #[cold]
    fn add_chunk(&self) {
        let cells: Box<[_]> = (0..CHUNK).map(|_| OnceCell::new()).collect();
        self.chunks.push(cells.try_into().ok().expect("a whole chunk"));
    }
}

impl<T> Index<NodeId> for Arena<T> {
    type Output = T;

    #[inline]
    fn index(&self, NodeId(index): NodeId) -> &T {
        let chunk = self.chunks.get(index as usize / CHUNK);
        chunk.and_then(|chunk| chunk[index as usize % CHUNK].get()).expect("a node of this function")
    }
}

impl<T> IndexMut<NodeId> for Arena<T> {
    fn index_mut(&mut self, NodeId(index): NodeId) -> &mut T {
        let chunk = &mut self.chunks.as_mut()[index as usize / CHUNK];
        chunk[index as usize % CHUNK].get_mut().expect("a node of this function")
    }
}
