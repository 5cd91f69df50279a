//! Distances that only large functions have, and the sizes that they are worked out from.

use std::fs;

use anyhow::{Result, ensure};
use passlens_harness::machine::Machine;
use passlens_harness::machine::arm::{A15, M55};
use passlens_harness::process::{Run, tool};
use passlens_harness::{route, tempdir};

/// Compiles and runs `ir`, whose `main` must return 0. Gives the assembly.
fn run(machine: &dyn Machine, ir: &str) -> Result<String> {
    let folder = tempdir()?;
    let (input, program) = (folder.path().join("large.ll"), folder.path().join("program"));
    fs::write(&input, ir)?;
    let object = route::BACK_END.compile(machine, &input, folder.path())?;
    machine.link(std::slice::from_ref(&object), &program)?;
    let status = machine.run(&program, &[])?.status;
    ensure!(status == 0, "exits with {status} on {}", machine.cpu());
    Ok(fs::read_to_string(object.with_extension("s"))?)
}

#[test]
fn literals_stay_in_reach_in_a_long_block() -> Result<()> {
    let step = |i: u32| format!("  %s{} = fadd double %s{i}, {}.5\n", i + 1, 1000 + i);
    let ir = format!(
        "@zero = global double 0.0\ndefine i32 @main() {{\n  %s0 = load double, ptr @zero\n{}  \
         %wrong = fcmp une double %s400, 480000.0\n  %status = zext i1 %wrong to i32\n  ret i32 %status\n}}\n",
        (0..400).map(step).collect::<String>()
    );
    for machine in [&M55 as &dyn Machine, &A15] {
        ensure!(run(machine, &ir)?.matches("\tb .Ltmp").count() >= 4, "the code jumps over no pools");
    }
    Ok(())
}

#[test]
fn branches_reach_over_a_megabyte() -> Result<()> {
    let case = |i: u32| {
        format!("c{i}:\n  call void asm sideeffect \"b.w 1f; .space 300000; 1: @ {i}\", \"\"()\n  br label %next\n")
    };
    let ir = format!(
        "define i32 @main() {{\nentry:\n  br label %top\ntop:\n  %i = phi i32 [ 0, %entry ], [ %j, %next ]\n  \
         %sum = phi i32 [ -15, %entry ], [ %more, %next ]\n  switch i32 %i, label %done [{} ]\n{}next:\n  \
         %add = phi i32 {}\n  %more = add i32 %sum, %add\n  %j = add i32 %i, 1\n  br label %top\ndone:\n  call void asm sideeffect \"b.w 1f; .space 1100000; 1:\", \"\"()\n  ret i32 %sum\n}}\n",
        (0..6).map(|i| format!(" i32 {i}, label %c{i}")).collect::<String>(),
        (0..6).map(case).collect::<String>(),
        (0..6).map(|i| format!("[ {i}, %c{i} ]")).collect::<Vec<_>>().join(", ")
    );
    let assembly = run(&M55, &ir)?;
    ensure!(assembly.contains("\ttb") && assembly.contains(".w .LBB"), "no table and far branch in\n{assembly}");
    Ok(())
}

/// Ranges rely on it: where a mnemonic has two widths, the one that is written without `.w` is the short one.
#[test]
fn what_is_written_as_narrow_takes_two_bytes() -> Result<()> {
    let folder = tempdir()?;
    let object = route::O2.compile(&M55, &passlens_harness::csmith::ir(4, &M55, &route::O2)?, folder.path())?;
    let listing = tool("llvm-mc-22")
        .args([&format!("-triple={}", M55.triple()), "-show-encoding"])
        .arg(object.with_extension("s"))
        .succeed()?;
    let assembly = fs::read_to_string(object.with_extension("s"))?;
    let ours = assembly.lines().filter(|line| line.strip_prefix('\t').is_some_and(|line| !line.starts_with('.')));
    let encodings = listing.lines().filter_map(|line| line.split_once("encoding: ")).map(|(_, bytes)| bytes);
    let has_two_widths = |line: &str| {
        let names = "add adds sub subs mov movs ands orrs eors lsls lsrs asrs cmp ldr ldrb ldrh str strb strh uxtb sxth push pop";
        line.split_whitespace().next().is_some_and(|name| names.split(' ').any(|known| known == name))
    };
    let narrow: Vec<_> = ours.zip(encodings).filter(|(line, _)| has_two_widths(line)).collect();
    ensure!(narrow.len() > 50, "only {} narrow instructions", narrow.len());
    narrow.into_iter().try_for_each(|(line, bytes)| {
        ensure!(bytes.split(',').count() == 2, "`{}` is {bytes}", line.trim());
        Ok(())
    })
}
