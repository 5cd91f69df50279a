//! Assembles our output, and asks the usual tools where its addresses are from.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use passlens::Compilation;
use passlens_harness::process::{Run, tool};
use passlens_harness::{check_all, tempdir};

use super::{MACHINES, compile, compile_by_way_of_text, source, unoptimised_ir, with_passes};

const ODD_FILE: &str = "odd \"name\" \\ é.c";

/// `FILE:LINE` of the last line of the file that holds `text`.
fn place_of(file: &str, text: &str) -> Result<String> {
    let lines: Vec<_> = fs::read_to_string(source(file))?.lines().map(|line| line.contains(text)).collect();
    Ok(format!("{file}:{}", lines.iter().rposition(|&holds| holds).with_context(|| text.to_owned())? + 1))
}

/// Each function that `lines.c` calls, and where.
fn calls() -> Result<Vec<(&'static str, String)>> {
    let mut calls =
        vec![("from_header", place_of("helper.h", "from_header(")?), ("renamed", format!("{ODD_FILE}:701"))];
    for callee in ["first", "second", "from_wrapper", "in_loop", "in_branch", "elsewhere"] {
        calls.push((callee, place_of("lines.c", &format!("{callee}("))?));
    }
    Ok(calls)
}

fn assemble(assembler: &mut Command, assembly: &str, object: &Path) -> Result<()> {
    let file = object.with_extension("s");
    fs::write(&file, assembly)?;
    let outcome = assembler.arg(file).arg("-o").arg(object).outcome()?;
    ensure!(outcome.status == 0 && outcome.stderr.is_empty(), "{assembler:?}: {}", outcome.stderr);
    tool("llvm-dwarfdump-22").arg("--verify").arg(object).succeed().map(drop)
}

fn llvm_mc((triple, cpu): (&str, &str)) -> Command {
    let mut command = tool("llvm-mc-22");
    command.args([&format!("-triple={triple}"), &format!("-mcpu={cpu}"), "-filetype=obj"]);
    command
}

/// `FILE:LINE` of the first instruction with a relocation against the symbol, found as a debugger would.
fn place_of_use(disassembly: &str, symbol: &str) -> Result<Option<String>> {
    let mut place = None;
    for line in disassembly.lines() {
        if line.ends_with(">:") {
            place = None;
        } else if let Some(path) = line.strip_prefix("; /") {
            place = path.rsplit('/').next().map(String::from);
        } else if line.contains(" R_") && line.split(['\t', '+', '-']).any(|word| word == symbol) {
            return Ok(place);
        }
    }
    bail!("nothing uses `{symbol}`")
}

fn disassemble(object: &Path) -> Result<String> {
    tool("llvm-objdump-22").args(["--disassemble", "--line-numbers", "--reloc"]).arg(object).succeed()
}

fn expect_right_lines(object: &Path) -> Result<()> {
    let disassembly = disassemble(object)?;
    for (callee, place) in calls()? {
        let found = place_of_use(&disassembly, callee)?;
        ensure!(found.as_ref() == Some(&place), "`{callee}` is called at {found:?}, not {place}");
    }
    let unseen = place_of_use(&disassembly, "unseen")?;
    ensure!(unseen.is_none(), "code without lines is at {unseen:?}");
    // The brace of `opens_later` has a line of its own.
    let table = tool("llvm-dwarfdump-22").arg("--debug-line").arg(object).succeed()?;
    let opening = fs::read_to_string(source("lines.c"))?.lines().position(|line| line == "{").context("a brace")? + 1;
    let first_row = table.lines().find(|row| row.starts_with("0x")).context("a row")?;
    let words: Vec<_> = first_row.split_whitespace().collect();
    ensure!(words[..2] == ["0x0000000000000000", &opening.to_string()], "the table starts with {first_row}");
    Ok(())
}

#[test]
fn addresses_lead_to_their_lines_on_every_target() -> Result<()> {
    check_all(MACHINES, |machine| {
        let folder = tempdir()?;
        let object = folder.path().join("lines.o");
        let ir = unoptimised_ir(&source("lines.c"), machine, &["-O2", "-g", "-fvisibility=hidden"])?;
        for assembly in [compile(&ir, "O2")?, compile_by_way_of_text(&ir, "O2")?] {
            assemble(&mut llvm_mc(machine), &assembly, &object)?;
            expect_right_lines(&object).with_context(|| format!("{machine:?}"))?;
        }
        Ok(())
    })
}

#[test]
fn gnu_assemblers_make_the_same_table() -> Result<()> {
    check_all([(MACHINES[0], "as"), (MACHINES[1], "arm-none-eabi-as")], |(machine, assembler)| {
        let folder = tempdir()?;
        let object = folder.path().join("lines.o");
        let ir = unoptimised_ir(&source("lines.c"), machine, &["-O2", "-gline-tables-only"])?;
        assemble(&mut tool(assembler), &compile(&ir, "O2")?, &object)?;
        expect_right_lines(&object).context(assembler)
    })
}

#[test]
fn a_linked_program_has_the_lines_of_llvms_build() -> Result<()> {
    let folder = tempdir()?;
    let ir = unoptimised_ir(&source("lines.c"), MACHINES[0], &["-O0", "-gdwarf-4", "-fPIC"])?;
    let file = folder.path().join("lines.ll");
    fs::write(&file, &ir)?;
    let theirs = tool("llc-22").args(["-O0", "-relocation-model=pic", "-o", "-"]).arg(file).succeed()?;
    let lines_of_calls = |assembly: &str| -> Result<Vec<String>> {
        let object = folder.path().join("lines.o");
        let library = object.with_extension("so");
        assemble(&mut llvm_mc(MACHINES[0]), assembly, &object)?;
        tool("gcc").args(["-shared", "-nostdlib", "-o"]).args([&library, &object]).succeed()?;
        let code = tool("llvm-objdump-22").args(["-d", "--no-show-raw-insn"]).arg(&library).succeed()?;
        let calls = code.lines().filter(|line| line.contains("\tcall") && !line.contains("<unseen"));
        let addresses = calls.filter_map(|line| Some(format!("0x{}", line.trim().split_once(':')?.0)));
        let mut symbolizer = tool("llvm-symbolizer-22");
        let places =
            symbolizer.args(["--functions=none", "--basenames", "--obj"]).arg(&library).args(addresses).succeed()?;
        let mut places: Vec<_> = places.lines().filter(|place| !place.is_empty()).map(String::from).collect();
        places.sort();
        Ok(places)
    };
    let ours = lines_of_calls(&compile(&ir, "none")?)?;
    let expected = lines_of_calls(&theirs)?;
    ensure!(ours == expected && ours.len() > 8, "ours: {ours:?}\nLLVM's: {expected:?}");
    Ok(())
}

#[test]
fn the_listing_of_one_function_has_no_lines() -> Result<()> {
    let ir = unoptimised_ir(&source("lines.c"), MACHINES[0], &["-O2", "-g"])?;
    let mut compilation = Compilation::new(&ir, &with_passes("O2")).ok().context("valid IR")?;
    compilation.finish();
    let listing = compilation.assembly("opens_later").context("assembly")?.text;
    ensure!(listing.contains("first") && !listing.contains(".loc") && !listing.contains(".file"), "{listing}");
    Ok(())
}
