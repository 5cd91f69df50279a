//! Runs the programs in batches, which share one run of the interpreter, and a compile, link and boot on each machine.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, anyhow, ensure};
use passlens_harness::machine::Machine;
use passlens_harness::process::{Outcome, Run, expect_same_text, limited, tool};
use passlens_harness::route::{self, Route};
use passlens_harness::{cached_for, check_all, passlens, root, tempdir};

use super::{Program, module};

const BATCH: u64 = 50;
const SWEEP: &str = "declare void @sweep(ptr, ptr, i32)\n";

/// How many of the loops one route vectorised for one machine.
pub struct Tally {
    pub cpu: &'static str,
    pub route: &'static str,
    pub vectorised: usize,
}

fn sweep_source() -> PathBuf {
    root().join("tests/src/random/nests/sweep.c")
}

fn text_for(seeds: Range<u64>, pointer_bits: u32, is_detailed: bool) -> String {
    module(&seeds.map(|seed| Program::new(seed, pointer_bits)).collect::<Vec<_>>(), is_detailed)
}

fn text_for_machine(seeds: Range<u64>, machine: &dyn Machine, is_detailed: bool) -> String {
    text_for(seeds, if machine.triple().contains("64") { 64 } else { 32 }, is_detailed) + SWEEP
}

/// What the interpreter prints. It is kept, since it costs more than compiling does.
fn expected(seeds: Range<u64>, is_detailed: bool) -> Result<String> {
    let sweep = cached_for(&sweep_source(), "interpreted.ll", |ir| {
        let flags = ["-DINTERPRETED", "-O2", "-fno-vectorize", "-fno-slp-vectorize", "-S", "-emit-llvm", "-w", "-o"];
        tool("clang-22").args(flags).arg(ir).arg(sweep_source()).succeed().map(drop)
    })?;
    let (folder, mut text) = (tempdir()?, fs::read_to_string(sweep)?);
    for line in text_for(seeds.clone(), 64, is_detailed).split_inclusive('\n') {
        let callee = line.strip_prefix("declare ").and_then(|line| line.split_inclusive('(').next());
        if !callee.is_some_and(|callee| text.contains(&format!("declare {callee}"))) {
            text += line;
        }
    }
    let path = folder.path().join("nests.ll");
    fs::write(&path, &text)?;
    let answers = cached_for(&path, "answers", |answers| {
        let output = limited(600, passlens()).args(["run", "--max-steps=2000000000"]).arg(&path).succeed();
        let keep = || crate::random::keep(&format!("nests-{}.ll", seeds.start), &text).unwrap_or_default();
        Ok(fs::write(answers, output.with_context(keep)?)?)
    })?;
    Ok(fs::read_to_string(answers)?)
}

/// Gives the outcome, and the IR that the code generator got.
fn run(text: &str, machine: &dyn Machine, route: &Route) -> Result<(Outcome, String)> {
    let folder = tempdir()?;
    let [ir, optimised, program] = ["nests.ll", "nests.opt.ll", "nests"].map(|name| folder.path().join(name));
    fs::write(&ir, text)?;
    if route.preoptimised {
        tool("opt-22").args(["-S", "-O2"]).args(machine.flags()).arg(&ir).arg("-o").arg(&optimised).succeed()?;
    }
    let object = route.compile(machine, if route.preoptimised { &optimised } else { &ir }, folder.path())?;
    let sweep = cached_for(&sweep_source(), &format!("{}.o", machine.cpu()), |object: &Path| {
        let flags = ["-O2", "-fno-tree-vectorize", "-c"];
        machine.gcc()?.args(flags).arg(sweep_source()).arg("-o").arg(object).succeed().map(drop)
    })?;
    machine.link(&[object, sweep], &program)?;
    Ok((machine.run(&program, &[])?, fs::read_to_string(optimised)?))
}

/// The functions with vectors, and with a loop that is marked as vectorised or else with no loop left.
fn count_vectorised(ir: &str) -> usize {
    let nodes = || ir.lines().filter(|line| line.starts_with('!')).filter_map(|line| line.split_once(" = "));
    let marks: Vec<_> = nodes().filter(|node| node.1.contains("loop.isvectorized")).map(|node| node.0).collect();
    let is_marked = |operands: &str| operands.split([' ', ',', '{', '}']).any(|operand| marks.contains(&operand));
    let loops: Vec<_> = nodes().filter(|node| node.1.contains("loop.isvectorized") || is_marked(node.1)).collect();
    let is_vectorised = |body: &&str| {
        let is_marked = loops.iter().any(|(id, _)| body.contains(&format!("!llvm.loop {id}\n")));
        body.contains(" <") && (is_marked || !body.contains(" = phi "))
    };
    ir.split("\ndefine ").skip(1).filter_map(|rest| rest.split_inclusive("\n}").next()).filter(is_vectorised).count()
}

/// Runs one program alone, for the first length and overlap at which it is wrong.
fn explain(seed: u64, machine: &dyn Machine, route: &Route) -> Result<()> {
    let text = text_for_machine(seed..seed + 1, machine, true);
    let checked = run(&text, machine, route).and_then(|(Outcome { status, stdout, .. }, _)| {
        ensure!(status == 0, "exits with {status} at {}", stdout.lines().last().unwrap_or("the start"));
        expect_same_text(&stdout, &expected(seed..seed + 1, true)?)
    });
    checked.or_else(|error| {
        let path = crate::random::keep(&format!("loop{seed}-{}.ll", machine.cpu()), &text)?;
        Err(error.context(format!("@loop{seed} in {path}")))
    })
}

/// Gives the number of vectorised loops.
fn check_batch(seeds: Range<u64>, answers: &str, machine: &dyn Machine, route: &Route) -> Result<usize> {
    let (outcome, ir) = match run(&text_for_machine(seeds.clone(), machine, false), machine, route) {
        Ok(result) => result,
        Err(error) => return seeds.into_iter().try_for_each(|seed| explain(seed, machine, route)).and(Err(error)),
    };
    // After a crash, only the first line that is missing says anything.
    let printed = outcome.stdout.lines().chain([""]).zip(answers.lines());
    let wrong: Vec<_> = seeds.zip(printed).filter(|(_, (ours, right))| ours != right).map(|(seed, _)| seed).collect();
    if let Some(&first) = wrong.first() {
        let error = explain(first, machine, route).err().unwrap_or_else(|| anyhow!("only beside the others"));
        return Err(error.context(format!("wrong are {wrong:?}")));
    }
    ensure!(outcome.status == 0, "exits with {}", outcome.status);
    Ok(count_vectorised(&ir))
}

/// The first program that fails in each batch is kept under `target/failures`.
pub fn check(seeds: Range<u64>, machines: &[&dyn Machine], routes: &[&Route]) -> Result<Vec<Tally>> {
    let builds: Vec<_> =
        machines.iter().flat_map(|machine| routes.iter().map(move |route| (*machine, *route))).collect();
    let tallies = builds.iter().map(|(machine, route)| Tally { cpu: machine.cpu(), route: route.name, vectorised: 0 });
    let tallies = Mutex::new(tallies.collect::<Vec<_>>());
    let batches = seeds.clone().step_by(BATCH as usize).map(|first| first..seeds.end.min(first + BATCH));
    check_all(batches, |batch| {
        let (answers, mut failures) = (expected(batch.clone(), false)?, Vec::new());
        for (index, &(machine, route)) in builds.iter().enumerate() {
            let checked = check_batch(batch.clone(), &answers, machine, route);
            match checked.with_context(|| format!("{} by route {}", machine.cpu(), route.name)) {
                Ok(count) => tallies.lock().expect("no panic under the lock")[index].vectorised += count,
                Err(error) => failures.push(format!("{error:#}")),
            }
        }
        ensure!(failures.is_empty(), "{}", failures.join("\n"));
        Ok(())
    })?;
    Ok(tallies.into_inner().expect("no panic under the lock"))
}

/// How a program ends that reads the byte at `offset` in an array of three. It shows that the guards work.
pub fn status_of_reading(offset: i32, machine: &dyn Machine) -> Result<i32> {
    let function = format!(
        "define i64 @loop0(ptr %array) {{\n  %address = getelementptr i8, ptr %array, i32 {offset}\n  \
         %byte = load volatile i8, ptr %address\n  ret i64 0\n}}\n"
    );
    let program = Program { seed: 0, function, declarations: Vec::new(), shape: vec![0, 3, 3, -1, -1, 1, 0, 0, 1, 0] };
    Ok(run(&(module(&[program], false) + SWEEP), machine, &route::O0)?.0.status)
}
