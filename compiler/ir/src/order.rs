//! Stable sorting with one copy of the library's sort. A copy for each key would add 75 kB to the download.

use std::cmp::Ordering;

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
    fn order_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering) {
        if self.len() > 1 {
            sort(self.len(), &mut Compared { items: self, compare });
        }
    }
}

/// Items of any type, known only by their positions.
trait Items {
    fn compare(&mut self, a: usize, b: usize) -> Ordering;
    fn swap(&mut self, a: usize, b: usize);
}

struct Compared<'a, T, F> {
    items: &'a mut [T],
    compare: F,
}

impl<T, F: FnMut(&T, &T) -> Ordering> Items for Compared<'_, T, F> {
    fn compare(&mut self, a: usize, b: usize) -> Ordering {
        (self.compare)(&self.items[a], &self.items[b])
    }

    fn swap(&mut self, a: usize, b: usize) {
        self.items.swap(a, b);
    }
}

#[inline(never)]
fn sort(count: usize, items: &mut dyn Items) {
    // Most lists are this short, and tables of positions would cost more than sorting them.
    const FEW: usize = 16;
    if count <= FEW { sort_in_place(count, items) } else { sort_by_positions(count, items) }
}

fn sort_in_place(count: usize, items: &mut dyn Items) {
    for mut at in 1..count {
        while at > 0 && items.compare(at, at - 1).is_lt() {
            items.swap(at, at - 1);
            at -= 1;
        }
    }
}

fn sort_by_positions(count: usize, items: &mut dyn Items) {
    let mut sources: Vec<usize> = (0..count).collect();
    // Where each item is after the swaps so far, and which item is at each position.
    let (mut places, mut holders) = (sources.clone(), sources.clone());
    sources.sort_by(|&a, &b| items.compare(a, b));
    for (position, source) in sources.into_iter().enumerate() {
        let place = places[source];
        let displaced = holders[position];
        (places[displaced], holders[place]) = (place, displaced);
        items.swap(position, place);
    }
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
