//! Coroutines run, at each end of the levels, and with clang's.

use std::fs;

use anyhow::{Context, Result, anyhow, ensure};
use passlens::{Compilation, Options};
use passlens_harness::machine::arm::{A15, M55};
use passlens_harness::machine::{HOST, Machine};
use passlens_harness::process::{Run, tool};
use passlens_harness::{check_all, programs, root, route, tempdir};

/// The interpreter cannot run a coroutine until it is split, so the file tests do not.
#[test]
fn the_file_tests_run() -> Result<()> {
    let mut files = programs::sorted_entries(&root().join("tests/files/coro"))?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "ll"));
    files.retain(|file| fs::read_to_string(file).is_ok_and(|text| text.contains("@main")));
    check_all(files.iter().flat_map(|file| [(file, &route::O0), (file, &route::O2)]), |(file, route)| {
        let folder = tempdir()?;
        let status = HOST.execute(&route.translate(&HOST.flags(), file, folder.path())?)?.status;
        ensure!(status == 0, "{} exits with {status} at {}", file.display(), route.name);
        Ok(())
    })
}

#[test]
fn a_loop_over_a_generator_becomes_a_plain_loop() -> Result<()> {
    let ir = include_str!("../../files/coro/generator.ll");
    let text = passlens::optimize(ir, &Options::default()).map_err(|errors| anyhow!("{errors:?}"))?.text;
    let sum = text.split("define ").find(|function| function.starts_with("i32 @sum(")).context("@sum")?;
    ensure!(!sum.contains("ptr"), "{sum}");
    Ok(())
}

#[test]
fn the_parts_are_listed_and_lead_back_to_the_coroutine() -> Result<()> {
    let ir = include_str!("../../files/coro/generator.ll");
    let mut compilation = Compilation::new(ir, &Options::default()).map_err(|errors| anyhow!("{errors:?}"))?;
    ensure!(compilation.functions().any(|function| function == "count.resume"));
    compilation.finish();
    ensure!(compilation.steps("count.resume")[0].pass == "coro-split");
    let view = compilation.view("count.resume", 0, None).context("a view")?;
    ensure!(view.before.text.is_empty() && view.after.text.contains("%frame"));
    let increment = ir.lines().zip(1..).find(|(line, _)| line.contains("%next = add")).context("the increment")?.1;
    let assembly = compilation.assembly("count.resume").context("assembly")?;
    ensure!(assembly.origins.iter().any(|lines| lines.contains(&increment)), "{}", assembly.text);
    Ok(())
}

#[test]
fn a_program_runs_unoptimised() -> Result<()> {
    programs::named("coroutines")?.check(&HOST, &route::O0)
}

#[test]
fn they_link_with_clangs_and_transfer_by_jumps() -> Result<()> {
    let machines: [&dyn Machine; 3] = [&HOST, &A15, &M55];
    let pairs = [[&route::O0, &route::LLVM_O2], [&route::LLVM_O2, &route::O0], [&route::O2, &route::O2]];
    check_all(machines.into_iter().flat_map(|machine| pairs.map(|routes| (machine, routes))), |(machine, routes)| {
        let folder = tempdir()?;
        let mut objects = Vec::new();
        for (half, route) in (1..).zip(routes) {
            let ir = folder.path().join(format!("half{half}.ll"));
            let mut clang = tool("clang-22");
            clang.args(route.clang_flags()).args(machine.clang_flags());
            clang.args(["-std=c++20", "-fno-exceptions", &format!("-DHALF={half}")]);
            clang.arg(root().join("tests/suite/coroutines/halves.cpp")).arg("-o").arg(&ir).succeed()?;
            objects.push(route.compile(machine, &ir, folder.path())?);
        }
        let program = folder.path().join("program");
        machine.link(&objects, &program)?;
        let status = machine.run(&program, &[])?.status;
        ensure!(status == 0, "{:?} exits with {status} on {}", routes.map(|route| route.name), machine.cpu());
        Ok(())
    })
}
