//! The OpenCL kernels of `tests/gpu/kernels.cl`, against what the same source computes on the host.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use fastrand::Rng;
use passlens_harness::machine::{Gpu, Machine};
use passlens_harness::process::{Run, limited, tool};
use passlens_harness::route::Route;
use passlens_harness::{cached_for, check_all, root, tempdir};

use super::{expect_same_words, parse_words, run};

const OPENCL: [&str; 5] = ["-x", "cl", "-cl-std=CL2.0", "-cl-no-stdinc", "-cl-fp32-correctly-rounded-divide-sqrt"];

fn source() -> PathBuf {
    root().join("tests/gpu/kernels.cl")
}

pub fn names() -> Result<Vec<String>> {
    let name = |line: &str| {
        Some(line.split_once("KERNEL(")?.1.split_once(')')?.0.to_owned()).filter(|_| !line.starts_with('#'))
    };
    Ok(fs::read_to_string(source())?.lines().filter_map(name).collect())
}

/// Random, with the edge cases of integers and floats among them.
fn input() -> Vec<u32> {
    let mut rng = Rng::with_seed(1);
    let special =
        [0, 1, u32::MAX, 1 << 31, 0x7f80_0000, 0x7f7f_ffff, 0x0080_0000, 0x0001_2345, 0x7ff0_0000, 0x3f80_0000];
    (0..4096)
        .map(|index| if index > 16 && rng.u32(..8) == 0 { special[rng.usize(..special.len())] } else { rng.u32(..) })
        .collect()
}

fn expected(kernel: &str) -> Result<Vec<u32>> {
    let host = cached_for(&source(), "host", |path| {
        let mut clang = tool("clang-22");
        clang
            .args(["-O1", "-w", "-ffp-contract=off", "-rdynamic", "-o"])
            .arg(path)
            .arg(root().join("tests/gpu/host.c"));
        let object = path.with_extension("o");
        tool("clang-22")
            .args(OPENCL)
            .args(["-O1", "-w", "-ffp-contract=off", "-fPIC", "-c"])
            .arg(source())
            .arg("-o")
            .arg(&object)
            .succeed()?;
        clang.arg(object).arg("-lm").succeed().map(drop)
    })?;
    let output = cached_for(&source(), &format!("{kernel}.out"), |path| {
        let words = path.with_extension("in");
        fs::write(&words, input().iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())?;
        Ok(fs::write(path, limited(60, host).arg(kernel).arg(words).succeed()?)?)
    })?;
    parse_words(&fs::read_to_string(output)?)
}

/// Checks the kernels whose name holds `filter`.
pub fn check(filter: &str, gpu: &Gpu, routes: &[&Route]) -> Result<()> {
    let names = names()?;
    let kernels: Vec<_> = names
        .iter()
        .filter(|name| name.contains(filter))
        .map(|name| Ok((name, expected(name)?)))
        .collect::<Result<_>>()?;
    check_all(routes, |route| {
        let ir = cached_for(&source(), &format!("{}.ll", route.input_name(gpu)), |path| {
            tool("clang-22")
                .args(OPENCL)
                .args(gpu.clang_flags())
                .args(route.clang_flags())
                .arg(source())
                .arg("-o")
                .arg(path)
                .succeed()
                .map(drop)
        })?;
        let (folder, context) = (tempdir()?, || format!("{} by route {}", ir.display(), route.name));
        let mut device = gpu.load(&route.compile(gpu, &ir, folder.path()).with_context(context)?)?;
        let mut check = |name: &str, expected| {
            expect_same_words(&run(&mut device, name, 2, [128, 1, 1], &input(), 1024)?, expected)
        };
        let failures = kernels
            .iter()
            .filter_map(|(name, expected)| check(name, expected).err().map(|error| format!("{name}: {error:#}")));
        let failures: Vec<String> = failures.collect();
        anyhow::ensure!(failures.is_empty(), "{}:\n{}", context(), failures.join("\n"));
        Ok(())
    })
}
