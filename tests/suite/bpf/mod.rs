//! BPF programs, verified and run by a real kernel.

mod packets;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use passlens_harness::process::{Run, expect_same_text, tool};
use passlens_harness::programs::sorted_entries;
use passlens_harness::{bpf, passlens, root, tempdir};

/// Optimises with the cost model of `optimise_for`, and compiles for BPF.
fn build(ir: &Path, optimise_for: &str, passes: &str, cpu: &str, stem: &Path) -> Result<PathBuf> {
    let (optimised, assembly) = (stem.with_extension("opt.ll"), stem.with_extension("s"));
    tool(passlens()).args(["opt", passes, "-mtriple", optimise_for]).arg(ir).arg("-o").arg(&optimised).succeed()?;
    tool(passlens()).args(["llc", "-mtriple=bpfel", "-mcpu", cpu]).arg(optimised).arg("-o").arg(&assembly).succeed()?;
    bpf::assemble(&assembly)
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

#[test]
fn c_programs_are_accepted_and_do_what_clangs_builds_do() -> Result<()> {
    let folder = tempdir()?;
    let mut sources = sorted_entries(&root().join("tests/bpf/programs"))?;
    sources.retain(|path| path.extension().is_some_and(|end| end == "c"));
    let mut pairs = Vec::new();
    for (source, cpu) in sources.iter().flat_map(|source| bpf::CPUS.map(|cpu| (source, cpu))) {
        let stem = |who| folder.path().join(format!("{who}-{cpu}-{}", file_name(source)));
        let clang = |flags: &[&str], output: PathBuf| {
            let mut clang = tool("clang-22");
            clang.args(bpf::CLANG_FLAGS).arg(format!("-mcpu={cpu}")).args(flags).arg(source).arg("-o").arg(&output);
            clang.succeed().map(|_| output)
        };
        let ir = clang(&["-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes"], stem("ours").with_extension("ll"))?;
        pairs.push([
            build(&ir, "bpfel", "-O2", cpu, &stem("ours"))?,
            clang(&["-c", "-DFOR_CLANG"], stem("clang").with_extension("o"))?,
        ]);
    }
    let reports = bpf::run(pairs.as_flattened(), &packets::all())?;
    let report = |object: &Path| reports[&file_name(object)].join("\n");
    passlens_harness::check_all(&pairs, |[ours, clangs]| {
        ensure!(report(clangs).starts_with("accepted\nran"), "{}: {}", file_name(clangs), report(clangs));
        expect_same_text(&report(ours), &report(clangs)).with_context(|| file_name(ours))
    })
}

#[test]
fn the_exit_test_is_accepted_only_with_bpfs_cost_model() -> Result<()> {
    let (folder, ir) = (tempdir()?, root().join("tests/files/bpf/exit-test.ll"));
    let objects =
        ["bpfel", "x86_64"].map(|costs| build(&ir, costs, "-passes=indvars", "v3", &folder.path().join(costs)));
    let reports = bpf::run(&objects.into_iter().collect::<Result<Vec<_>>>()?, &packets::all()[..1])?;
    assert_eq!(reports["bpfel.o"], ["accepted", "ran prog on 1-syn.packet: 2"]);
    assert!(reports["x86_64.o"][0].starts_with("rejected"), "{:?}", reports["x86_64.o"]);
    Ok(())
}

#[test]
fn generated_functions_agree_with_the_interpreter() -> Result<()> {
    let ran = passlens_tests::random::bpf::check(0..5, &passlens_harness::route::O2)?;
    ensure!(ran >= 45, "only {ran} of 50 fit the stack");
    Ok(())
}
