//! Stable sorting with one copy of the library's sort. A copy for each key would add 75 kB to the download.

use std::cmp::Ordering;

use smallvec::SmallVec;

pub trait Order<T> {
    fn order_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering);

    fn order_by_key<K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        self.order_by(|a, b| key(a).cmp(&key(b)));
    }

    fn order(&mut self)
    where
        T: Ord,
    {
        self.order_by(T::cmp);
    }
}

impl<T> Order<T> for [T] {
    fn order_by(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        if self.len() > 1 {
            let swaps = swaps(self.len(), &mut |a, b| compare(&self[a], &self[b]));
            swaps.iter().enumerate().for_each(|(position, &other)| self.swap(position, other));
        }
    }
}

/// For each position in turn, the one to swap it with.
#[inline(never)]
fn swaps(count: usize, compare: &mut dyn FnMut(usize, usize) -> Ordering) -> SmallVec<[usize; 16]> {
    let mut sources: SmallVec<[usize; 16]> = (0..count).collect();
    sources.sort_by(|&a, &b| compare(a, b));
    // Where each item is after the swaps so far, and which item is at each position.
    let (mut places, mut items): (SmallVec<[usize; 16]>, SmallVec<[usize; 16]>) = (0..count).map(|at| (at, at)).unzip();
    for (position, source) in sources.iter_mut().enumerate() {
        let (place, displaced) = (places[*source], items[position]);
        (places[displaced], items[place]) = (place, displaced);
        *source = place;
    }
    sources
}

#[test]
fn orders_as_the_library_does() {
    for count in 0..200u32 {
        let mut ours: Vec<_> =
            (0..count).map(|index| (index.wrapping_mul(2_654_435_761 + count) % 23, index)).collect();
        let mut theirs = ours.clone();
        ours.order_by_key(|item| item.0);
        theirs.sort_by_key(|item| item.0);
        assert_eq!(ours, theirs);
    }
}
