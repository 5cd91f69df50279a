//! Random C programs that print a checksum of their state.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::machine::Machine;
use crate::process::{Run, TIMED_OUT, expect_same_text, limited, tool};
use crate::route::Route;
use crate::{cached, check_all, tempdir};

const INCLUDE: &str = "-I/usr/include/csmith";

fn source(seed: u32) -> Result<PathBuf> {
    cached(format!("csmith/{seed}.c"), |path| {
        // csmith leaves a file in the folder where it runs.
        let scratch = tempdir()?;
        let flags = ["--no-argc", "--max-funcs", "6", "--seed", &seed.to_string()];
        Ok(fs::write(path, tool("csmith").args(flags).current_dir(&scratch).succeed()?)?)
    })
}

/// What gcc's unoptimised build prints. `None` for a program that runs for long, as some never end.
fn checksum(seed: u32) -> Result<Option<String>> {
    let file = cached(format!("csmith/{seed}.out"), |path| {
        let program = path.with_extension("elf");
        tool("gcc").args(["-w", "-O0", INCLUDE]).arg(source(seed)?).arg("-o").arg(&program).succeed()?;
        let outcome = limited(1, program).outcome()?;
        ensure!(matches!(outcome.status, 0 | TIMED_OUT), "gcc's build of seed {seed} exits with {}", outcome.status);
        Ok(fs::write(path, outcome.stdout)?)
    })?;
    Ok(Some(fs::read_to_string(file)?).filter(|text| !text.is_empty()))
}

pub fn ir(seed: u32, machine: &dyn Machine, route: &Route) -> Result<PathBuf> {
    cached(format!("csmith/{}/{seed}.ll", route.input_name(machine)), |path| {
        let mut clang = tool("clang-22");
        clang.args(machine.clang_flags()).args(route.clang_flags()).arg(INCLUDE).arg(source(seed)?);
        clang.arg("-o").arg(path).succeed().map(drop)
    })
}

/// Checks `count` programs that end, from the seed `first` on, by each of the routes.
pub fn check(first: u32, count: usize, machine: &dyn Machine, routes: &[&Route]) -> Result<()> {
    let programs = (first..).filter_map(|seed| Some((seed, checksum(seed).transpose()?))).take(count);
    check_all(programs, |(seed, expected)| {
        let expected = expected?;
        routes.iter().try_for_each(|route| {
            let ir = ir(seed, machine, route)?;
            check_one(&ir, machine, route, &expected)
                .with_context(|| format!("{} by route {}", ir.display(), route.name))
        })
    })
}

fn check_one(ir: &Path, machine: &dyn Machine, route: &Route, expected: &str) -> Result<()> {
    let folder = tempdir()?;
    let program = folder.path().join("program");
    machine.link(&[route.compile(machine, ir, folder.path())?], &program)?;
    let outcome = machine.run(&program, &[])?;
    ensure!(outcome.status == 0, "exits with {}", outcome.status);
    expect_same_text(&outcome.stdout, expected)
}
