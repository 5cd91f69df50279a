//! The figures of `docs/performance.md`, each measured beside its peer in one run.

mod code;
mod compile;
mod scale;
mod shapes;
mod vectors;

use std::ffi::OsStr;
use std::fs;

use anyhow::{Context, Result, ensure};
use passlens_harness::process::{Run, tool};
use passlens_harness::route::Route;
use passlens_harness::tempdir;

use crate::flags::Flags;

type Table = fn(&Flags) -> Result<()>;

const TABLES: &[(&str, Table)] =
    &[("compile", compile::run), ("code", code::run), ("vectors", vectors::run), ("scale", scale::run)];

pub fn run(flags: &Flags) -> Result<()> {
    let chosen = |name: &str| flags.get("table").is_none_or(|table| table == name);
    ensure!(
        TABLES.iter().any(|(name, _)| chosen(name)),
        "the tables are {:?}",
        TABLES.iter().map(|table| table.0).collect::<Vec<_>>()
    );
    flags.build_compiler("release")?;
    for (name, table) in TABLES.iter().filter(|(name, _)| chosen(name)) {
        println!("== {name}");
        table(flags)?;
    }
    Ok(())
}

/// Each row has a time for each route, which is set beside the last one's.
fn print_ratios(routes: &[&Route], rows: &[(&str, Vec<f64>)], with_unit: fn(f64) -> String) {
    let ratio = |times: &[f64], index: usize| times[index] / times[times.len() - 1];
    for (name, times) in rows {
        print!("{name:16}");
        for (index, route) in routes.iter().enumerate() {
            print!("  {} {} ({:.2}x)", route.name, with_unit(times[index]), ratio(times, index));
        }
        println!();
    }
    for (index, route) in routes.iter().enumerate() {
        let logarithms: f64 = rows.iter().map(|(_, times)| ratio(times, index).ln()).sum();
        println!("{}: {:.2}x, geometric mean", route.name, (logarithms / rows.len() as f64).exp());
    }
}

/// What one command after another took.
#[derive(Clone, Copy, Default)]
struct Usage {
    /// Of CPU time, which a busy machine disturbs less than the clock.
    seconds: f64,
    peak_mebibytes: f64,
}

impl Usage {
    fn of(program: impl AsRef<OsStr>, args: &[&OsStr]) -> Result<Self> {
        let folder = tempdir()?;
        let (memory, times) = (folder.path().join("memory"), folder.path().join("times"));
        // GNU time knows the memory, and bash the time to a millisecond.
        let script = r#"TIMEFORMAT='%3U %3S'; { time /usr/bin/time -f %M -o "$1" "${@:3}" 2>&3; } 3>&2 2>"$2""#;
        tool("bash").args(["-c", script, "bench"]).args([&memory, &times]).arg(program).args(args).succeed()?;
        let sum = |path| -> Result<f64> {
            fs::read_to_string(path)?.split_whitespace().map(|word| word.parse::<f64>().context("a number")).sum()
        };
        Ok(Self { seconds: sum(times)?, peak_mebibytes: sum(memory)? / 1024.0 })
    }

    fn then(self, next: Self) -> Self {
        Self { seconds: self.seconds + next.seconds, peak_mebibytes: self.peak_mebibytes.max(next.peak_mebibytes) }
    }

    /// Of `opt -O2` and then `llc -O2`. Each tool is a program and its first arguments.
    fn of_compiling(tools: [&[&OsStr]; 2], ir: &std::path::Path) -> Result<Self> {
        let folder = tempdir()?;
        let (optimised, assembly) = (folder.path().join("optimised.ll"), folder.path().join("assembly.s"));
        let run = |tool: &[&OsStr], from: &OsStr, to: &OsStr| {
            Self::of(tool[0], &[&tool[1..], &["-O2".as_ref(), from, "-o".as_ref(), to]].concat())
        };
        Ok(run(tools[0], ir.as_ref(), optimised.as_ref())?.then(run(tools[1], optimised.as_ref(), assembly.as_ref())?))
    }

    fn of_passlens(ir: &std::path::Path) -> Result<Self> {
        let passlens = passlens_harness::passlens().as_os_str();
        Self::of_compiling([&[passlens, "opt".as_ref()], &[passlens, "llc".as_ref()]], ir)
    }
}

impl std::fmt::Display for Usage {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{:7.3} s {:6.1} MiB", self.seconds, self.peak_mebibytes)
    }
}
