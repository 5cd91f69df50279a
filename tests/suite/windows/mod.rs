//! Programs for Windows, run under Wine beside clang's build, and Windows' convention on Linux.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use passlens_harness::machine::wine::{WINE, WINE_V3};
use passlens_harness::machine::{HOST, Machine};
use passlens_harness::process::{Run, expect_same_text, tool};
use passlens_harness::route::{self, Route};
use passlens_harness::{check_all, root, tempdir};

/// Leaves its files in a new folder within `parent`.
fn compile(file: &str, flags: &[&str], route: &Route, machine: &dyn Machine, parent: &Path) -> Result<PathBuf> {
    let folder = parent.join(format!("{}{}", route.name, flags.concat()));
    fs::create_dir_all(&folder)?;
    let ir = folder.join("input.ll");
    let mut clang = tool("clang-22");
    clang.args(machine.clang_flags()).args(route.clang_flags()).args(flags).arg("-fno-math-errno");
    clang
        .args(file.ends_with("cpp").then_some("-std=c++17"))
        .args((route.is_peer() || route.name == "opt").then_some("-DLLVM"));
    clang.arg(root().join("tests/suite/windows").join(file)).arg("-o").arg(&ir).succeed()?;
    route.compile(machine, &ir, &folder)
}

fn printed(machine: &dyn Machine, objects: &[PathBuf]) -> Result<String> {
    let program = objects[0].with_extension("exe");
    machine.link(objects, &program)?;
    let outcome = machine.run(&program, &[])?;
    ensure!(outcome.status == 0, "it exits with {} after:\n{}", outcome.status, outcome.stdout);
    Ok(outcome.stdout)
}

/// Route `opt` has LLVM verify and compile what our optimiser makes of funclets.
fn check(file: &str, machine: &dyn Machine, flags: &[&str]) -> Result<()> {
    let folder = tempdir()?;
    let run = |route| printed(machine, &[compile(file, flags, route, machine, folder.path())?]);
    let expected = run(&route::LLVM_O2)?;
    check_all([&route::O0, &route::O2, &route::OPT, &route::BACK_END], |route| {
        run(route).and_then(|text| expect_same_text(&text, &expected)).with_context(|| format!("route {}", route.name))
    })
}

#[test]
fn cxx_exceptions_run_their_funclets() -> Result<()> {
    check("exceptions.cpp", &WINE, &["-fstack-protector-strong"])
}

#[test]
fn structured_exceptions_run_their_filters() -> Result<()> {
    check("structured.c", &WINE, &[])
}

#[test]
fn frames_are_probed_and_can_be_unwound() -> Result<()> {
    check("frames.c", &WINE_V3, &[])
}

fn check_both_directions(machine: &dyn Machine) -> Result<()> {
    let folder = tempdir()?;
    let sides = |route| -> Result<[PathBuf; 2]> {
        let side = |flag| compile("ms_abi.c", &[flag], route, machine, folder.path());
        Ok([side("-UCALLEES")?, side("-DCALLEES")?])
    };
    let [caller, callees] = sides(&route::LLVM_O2)?;
    let expected = printed(machine, &[caller.clone(), callees.clone()])?;
    check_all([&route::O0, &route::O2], |route| {
        let [our_caller, our_callees] = sides(route)?;
        expect_same_text(&printed(machine, &[our_caller, callees.clone()])?, &expected).context("our caller")?;
        expect_same_text(&printed(machine, &[our_callees, caller.clone()])?, &expected).context("our callees")
    })
}

#[test]
fn ms_abi_agrees_with_clang_on_linux() -> Result<()> {
    check_both_directions(&HOST)
}

#[test]
fn calls_agree_with_clang_under_wine() -> Result<()> {
    check_both_directions(&WINE)
}
