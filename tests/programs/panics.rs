//! A `HashMap`, formatting, and panics that unwind through destructors.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::panic::{self, AssertUnwindSafe};

struct Guard<'a>(&'a Cell<u32>);

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() + u32::from(std::thread::panicking()));
    }
}

fn report() -> String {
    let mut counts: HashMap<String, u64> = HashMap::new();
    let mut state = 1u64;
    for _ in 0..30_000 {
        state = ((u128::from(state) * 6_364_136_223_846_793_005 + 11) % 0xffff_ffff_ffff_ffc5) as u64;
        *counts.entry(format!("w{:03x}", state % 3001)).or_default() += state >> 60;
    }
    let mut ranked: Vec<_> = counts.into_iter().collect();
    ranked.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));

    let unwound = Cell::new(0);
    let mut outcomes = BTreeMap::new();
    for index in 0..40 {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            let _guard = Guard(&unwound);
            ranked[index * 100].1 / (index as u64 % 7)
        }));
        *outcomes.entry(outcome.map_err(|payload| payload.is::<String>())).or_insert(0) += 1;
    }
    format!("{:?}\n{outcomes:?}\n{} {:>9.3}", &ranked[..4], unwound.get(), state as f64 / 1e17)
}

fn main() {
    panic::set_hook(Box::new(|_| {}));
    let rounds = std::env::args().nth(1).map_or(1, |text| text.parse().expect("a number of rounds"));
    println!("{}", (0..rounds).map(|_| report()).fold(String::new(), |_, last| last));
}
