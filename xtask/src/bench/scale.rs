//! What ten times the input costs.

use std::fs;

use anyhow::Result;
use passlens_harness::root;

use super::{Usage, shapes};
use crate::flags::Flags;

const REPEATS: usize = 3;

pub fn run(flags: &Flags) -> Result<()> {
    let folder = root().join("target/shapes");
    fs::create_dir_all(&folder)?;
    for &(name, size, write) in
        shapes::ALL.iter().filter(|shape| flags.words.is_empty() || flags.words.contains(&shape.0))
    {
        let measure = |size| {
            let path = folder.join(format!("{name}-{size}.ll"));
            fs::write(&path, write(size))?;
            let runs = (0..REPEATS).map(|_| Usage::of_passlens(&path)).collect::<Result<Vec<_>>>()?;
            anyhow::Ok(runs.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)).unwrap_or_default())
        };
        let (small, large) = (measure(size)?, measure(10 * size)?);
        let (time, memory) = (large.seconds / small.seconds, large.peak_mebibytes / small.peak_mebibytes);
        println!("{name:16}{size:6}: {small}   ten times: {large}   {time:.1}x the time, {memory:.1}x the memory");
    }
    Ok(())
}
