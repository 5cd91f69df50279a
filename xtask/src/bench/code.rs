//! How fast the real programs run, by one route against another.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use passlens_harness::machine::{HOST, Machine};
use passlens_harness::programs::Program;

use crate::flags::Flags;

/// Each time is the best of these, taken in turns so that a busy moment hits every route alike.
const REPEATS: usize = 5;

pub fn run(flags: &Flags) -> Result<()> {
    let (programs, routes) = (flags.programs(&["lua", "zlib", "lz4", "sqlite"])?, flags.routes("O2,llvm-O2")?);
    let mut rows = Vec::new();
    for program in &programs {
        let executables = routes.iter().map(|route| program.build(&HOST, route)).collect::<Result<Vec<_>>>()?;
        let mut best = vec![f64::INFINITY; routes.len()];
        for _ in 0..REPEATS {
            for (best, executable) in best.iter_mut().zip(&executables) {
                *best = best.min(seconds(program, executable)?);
            }
        }
        rows.push((program.name, best));
    }
    super::print_ratios(&routes, &rows, |time| format!("{time:.3} s"));
    Ok(())
}

fn seconds(program: &Program, executable: &Path) -> Result<f64> {
    let start = Instant::now();
    let outcome = HOST.run(executable, &[&program.benchmark_rounds.to_string()])?;
    ensure!(outcome.status == 0, "{} exits with {}", executable.display(), outcome.status);
    Ok(start.elapsed().as_secs_f64())
}
