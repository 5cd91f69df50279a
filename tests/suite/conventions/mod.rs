//! Random calls in every convention. A caller with many live values calls a relay, which calls or jumps to a leaf that
//! overwrites every register. The relay is ours, and the other two are ours or LLVM's.

mod arguments;
mod generator;

use std::fs;

use anyhow::{Context, Result, ensure};
use passlens_harness::machine::wine::{WINE, WINE_V3};
use passlens_harness::machine::{self, Machine};
use passlens_harness::process::{Run, tool};
use passlens_harness::{check_all, passlens, tempdir};

use self::generator::{Family, modules};

fn check_seed(seed: u64, family: Family, machine: &dyn Machine) -> Result<()> {
    let (folder, texts) = (tempdir()?, modules(seed, family, machine.triple().contains("windows")));
    let compile = |index: usize, is_ours: bool, level: &str| {
        let (input, output) = (folder.path().join(format!("{index}.ll")), format!("{index}{is_ours}{level}.s"));
        fs::write(&input, &texts[index])?;
        let mut llc = if is_ours { tool(passlens()) } else { tool("llc-22") };
        llc.arg(if is_ours { "llc" } else { "-relocation-model=pic" }).args(machine.flags()).arg(level);
        llc.arg(&input).arg("-o").arg(folder.path().join(&output)).succeed()?;
        machine.assemble(&folder.path().join(output))
    };
    let level = if seed % 3 == 2 { "-O0" } else { "-O2" };
    let relays = compile(1, true, level)?;
    for (whose, is_ours, level) in [("our", true, level), ("LLVM's", false, "-O2")] {
        let program = folder.path().join("program");
        machine.link(&[compile(0, is_ours, level)?, relays.clone(), compile(2, is_ours, level)?], &program)?;
        let status = machine.run(&program, &[])?.status;
        let relay = texts[1]
            .lines()
            .filter(|line| line.contains(&format!("relay{status}(")) || line.contains(&format!("leaf{status}(")));
        ensure!(status == 0, "between {whose} code, main exits with {status}:\n{}", Vec::from_iter(relay).join("\n"));
    }
    Ok(())
}

/// `CONVENTION_SEEDS=100` runs more.
fn seed_count() -> Result<u64> {
    Ok(std::env::var("CONVENTION_SEEDS").map_or(Ok(3), |count| count.parse())?)
}

fn check(family: Family, cpus: &[&str]) -> Result<()> {
    check_all(0..seed_count()?, |seed: u64| {
        let cpu = cpus[seed as usize % cpus.len()];
        check_seed(seed, family, machine::with_cpu(cpu)?).with_context(|| format!("seed {seed} on {cpu}"))
    })
}

#[test]
fn x86_conventions_agree_with_llvm() -> Result<()> {
    check(Family::X86, &["x86-64", "x86-64-v3"])
}

#[test]
fn windows_conventions_agree_with_llvm() -> Result<()> {
    check_all(0..seed_count()?, |seed| {
        check_seed(seed, Family::X86, [&WINE, &WINE_V3][seed as usize % 2]).with_context(|| format!("seed {seed}"))
    })
}

#[test]
fn arm_conventions_agree_with_llvm() -> Result<()> {
    check(Family::Arm, &["cortex-m4", "cortex-m55", "cortex-a15", "cortex-m4"])
}

#[test]
fn aarch64_conventions_agree_with_llvm() -> Result<()> {
    check(Family::AArch64, &["neoverse-n1", "apple-m1", "cortex-a53"])
}
