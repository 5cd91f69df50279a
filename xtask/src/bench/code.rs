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
    let mut log_ratios = vec![0.0; routes.len()];
    for program in &programs {
        let executables = routes.iter().map(|route| program.build(&HOST, route)).collect::<Result<Vec<_>>>()?;
        let mut best = vec![f64::INFINITY; routes.len()];
        for _ in 0..REPEATS {
            for (best, executable) in best.iter_mut().zip(&executables) {
                *best = best.min(seconds(program, executable)?);
            }
        }
        print!("{:12}", program.name);
        for ((route, time), log_ratio) in routes.iter().zip(&best).zip(&mut log_ratios) {
            let ratio = time / best[best.len() - 1];
            *log_ratio += ratio.ln();
            print!("  {} {time:.3} s ({ratio:.2}x)", route.name);
        }
        println!();
    }
    for (route, log_ratio) in routes.iter().zip(log_ratios) {
        println!("{}: {:.2}x, geometric mean", route.name, (log_ratio / programs.len() as f64).exp());
    }
    Ok(())
}

fn seconds(program: &Program, executable: &Path) -> Result<f64> {
    let start = Instant::now();
    let outcome = HOST.run(executable, &[&program.benchmark_rounds.to_string()])?;
    ensure!(outcome.status == 0, "{} exits with {}", executable.display(), outcome.status);
    Ok(start.elapsed().as_secs_f64())
}
