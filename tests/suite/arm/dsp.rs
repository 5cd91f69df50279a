//! Signal processing loops, as clang and as we vectorise them for Cortex-M55.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use passlens_harness::machine::Machine;
use passlens_harness::machine::arm::M55;
use passlens_harness::process::{Run, tool};
use passlens_harness::route::{self, Route};
use passlens_harness::{root, tempdir};

fn clang(flags: &[&str], output: PathBuf) -> Result<PathBuf> {
    let source = root().join("tests/programs/dsp.c");
    tool("clang-22").args(M55.clang_flags()).args(flags).arg(source).arg("-o").arg(&output).succeed()?;
    Ok(output)
}

/// The object file, and the functions in it that have a tail-predicated loop.
fn compile(route: &Route, ir: &Path) -> Result<(PathBuf, Vec<String>)> {
    let folder = ir.with_extension(route.name);
    fs::create_dir(&folder)?;
    let object = route.compile(&M55, ir, &folder)?;
    let assembly = fs::read_to_string(object.with_extension("s"))?;
    let predicated = assembly.split("\nvector_").skip(1).filter(|function| function.contains("\tletp"));
    Ok((object, predicated.filter_map(|function| Some(function.split_once(':')?.0.into())).collect()))
}

/// Compares each loop with its scalar build.
fn run(object: PathBuf, folder: &Path) -> Result<()> {
    let reference = clang(&["-DNAME=scalar", "-DMAIN", "-O0", "-c"], folder.join("main.o"))?;
    let program = folder.join("program");
    M55.link(&[object, reference], &program)?;
    let outcome = M55.run(&program, &[])?;
    ensure!(outcome.status == 0, "exits with {}:\n{}", outcome.status, outcome.stdout);
    Ok(())
}

#[test]
fn plain_c_reaches_the_vector_instructions() -> Result<()> {
    let folder = tempdir()?;
    let ir = clang(&[&["-DNAME=vector"], route::O2.clang_flags()].concat(), folder.path().join("dsp.ll"))?;
    let (object, predicated) = compile(&route::O2, &ir)?;
    let assembly = fs::read_to_string(object.with_extension("s"))?;
    let wanted =
        "vmlava vmlalva vaddva vqadd vqsub vqrdmulh vhadd vrhadd vhsub vabd vmlas vmaxv vld20 vst20 vld40 vst40 vpt";
    let missing: Vec<_> = wanted.split(' ').filter(|name| !assembly.contains(&format!("\t{name}."))).collect();
    ensure!(missing.is_empty(), "no loop has {missing:?}");
    ensure!(predicated.len() >= 40, "only these have `letp`: {predicated:?}");
    run(object, folder.path())
}

#[test]
fn loops_are_right_for_every_length_and_tail_predicated_wherever_llvm_manages() -> Result<()> {
    let folder = tempdir()?;
    let ir = clang(&["-DNAME=vector", "-O2", "-fno-unroll-loops", "-S", "-emit-llvm"], folder.path().join("dsp.ll"))?;
    let ((object, ours), (_, theirs)) = (compile(&route::BACK_END, &ir)?, compile(&route::LLVM_O2, &ir)?);
    run(object, folder.path())?;
    let missed: Vec<_> = theirs.iter().filter(|name| !ours.contains(name)).collect();
    ensure!(
        theirs.len() >= 15 && missed.is_empty(),
        "of LLVM's {} loops with `letp`, we miss {missed:?}",
        theirs.len()
    );
    Ok(())
}
