//! Mach-O and COFF: our object files beside `llc`'s, LLVM's linkers, and Apple's code run on Linux.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use passlens_harness::machine::{Machine, apple};
use passlens_harness::process::{Run, tool};
use passlens_harness::{check_all, passlens, root, route, tempdir};

const APPLE: [&str; 2] = ["x86_64-apple-macosx14.0.0", "arm64-apple-macosx14.0.0"];
const WINDOWS: [&str; 3] = ["x86_64-pc-windows-msvc19.33.0", "x86_64-w64-windows-gnu", "x86_64-unknown-uefi"];

/// Compiles with no notice, and assembles with no warning.
fn our_object(ir: &Path, triple: &str, folder: &Path) -> Result<PathBuf> {
    let (assembly, object) = (folder.join("ours.s"), folder.join("ours.o"));
    let compiled = tool(passlens()).args(["llc", "-mtriple", triple]).arg(ir).arg("-o").arg(&assembly).outcome()?;
    ensure!(compiled.status == 0 && compiled.stderr.is_empty(), "{}", compiled.stderr);
    let mut assembler = tool("llvm-mc-22");
    let assembled =
        assembler.args(["-filetype=obj", "-triple", triple]).arg(assembly).arg("-o").arg(&object).outcome()?;
    ensure!(assembled.status == 0 && assembled.stderr.is_empty(), "{}", assembled.stderr);
    Ok(object)
}

fn every_global(triple: &str, folder: &Path) -> Result<PathBuf> {
    let own = if triple.contains("apple") { include_str!("mach-o.ll") } else { include_str!("coff.ll") };
    let ir = folder.join("globals.ll");
    fs::write(&ir, [include_str!("globals.ll"), own].concat())?;
    Ok(ir)
}

/// A line for each symbol with all that is said of it and of its section, apart from places and sizes, and one for
/// each option to the linker.
fn description(object: &Path) -> Result<BTreeSet<String>> {
    const OF_PLACES: [&str; 14] = [
        "Index",
        "Number",
        "Address",
        "Size",
        "Offset",
        "lignment",
        "ALIGN",
        "Pointer",
        "Count",
        "Value",
        "Length",
        "Checksum",
        "Section",
        "Characteristics",
    ];
    const MADE_UP: [&str; 6] = ["Name: ltmp", "Name: lprefix", "CPI", "JTI", "Name: .L", "Name: .file"];
    let facts = |text: &str| {
        let is_fact =
            |line: &&str| !OF_PLACES.iter().any(|word| line.contains(word)) && !line.ends_with(['}', ']', '{']);
        text.lines()
            .filter(is_fact)
            .filter_map(|line| line.trim().split(" (").next())
            .collect::<Vec<_>>()
            .join(" ")
            .trim()
            .to_owned()
    };
    let sections = tool("llvm-readobj-22").args(["--sections", "--section-symbols"]).arg(object).succeed()?;
    let mut lines = BTreeSet::new();
    for section in sections.split("  Section {").skip(1) {
        let selection = section.lines().find(|line| line.contains("Selection")).unwrap_or("");
        let mut parts = section.split("Symbol {").map(facts);
        let header = parts.next().unwrap_or_default();
        lines.extend(parts.map(|symbol| format!("{symbol} in {header}{selection}")));
    }
    lines.retain(|line| !MADE_UP.iter().any(|name| line.contains(name)));
    let undefined = tool("llvm-nm-22").args(["-m", "--undefined-only"]).arg(object).succeed()?;
    let options =
        tool("llvm-readobj-22").args(["--coff-directives", "--macho-linker-options"]).arg(object).succeed()?;
    lines.extend(undefined.lines().map(String::from));
    lines.extend(
        options.lines().filter(|line| !line.starts_with("File")).flat_map(str::split_whitespace).map(String::from),
    );
    Ok(lines)
}

#[test]
fn symbols_and_sections_are_those_of_llc() -> Result<()> {
    check_all(APPLE.iter().chain(&WINDOWS), |&triple| {
        let folder = tempdir()?;
        let (ir, theirs) = (every_global(triple, folder.path())?, folder.path().join("theirs.o"));
        tool("llc-22").args(["-filetype=obj", "-mtriple", triple]).arg(&ir).arg("-o").arg(&theirs).succeed()?;
        let (ours, theirs) = (description(&our_object(&ir, triple, folder.path())?)?, description(&theirs)?);
        let (extra, missing): (Vec<_>, Vec<_>) =
            (ours.difference(&theirs).collect(), theirs.difference(&ours).collect());
        ensure!(ours.len() > 20 && ours == theirs, "{triple}: only we have {extra:#?}\nand only llc has {missing:#?}");
        Ok(())
    })
}

#[test]
fn ld64_keeps_just_what_is_reached() -> Result<()> {
    check_all(APPLE, |triple| {
        let folder = tempdir()?;
        let object = our_object(&every_global(triple, folder.path())?, triple, folder.path())?;
        let library = folder.path().join("library");
        let flags = "-dylib -platform_version macos 14.0 14.0 -undefined dynamic_lookup -ignore_auto_link -dead_strip \
                     -exported_symbol _reach -exported_symbol _inside -fatal_warnings -arch";
        let mut linker = tool("ld64.lld-22");
        linker.args(flags.split(' ')).args(triple.split('-').next()).arg(object).arg("-o").arg(&library).succeed()?;
        let symbols = tool("llvm-nm-22").arg("--just-symbol-name").arg(library).succeed()?;
        let has = |name| symbols.lines().any(|line| line == name);
        let kept = ["_reach", "_pointers", "_local_zeros", "_kept", "_attributed", "_start"];
        ensure!(kept.into_iter().all(has) && !["_data", "_nothing"].into_iter().any(has), "{triple}:\n{symbols}");
        Ok(())
    })
}

#[test]
fn lld_link_exports_what_is_asked() -> Result<()> {
    check_all(WINDOWS, |triple| {
        let folder = tempdir()?;
        let object = our_object(&every_global(triple, folder.path())?, triple, folder.path())?;
        let missing = ["elsewhere", "_tls_index", "_fltused"].map(|name| format!("/alternatename:{name}=data"));
        let mut linker = tool("lld-link-22");
        linker.args(["/dll", "/noentry", "/nodefaultlib", "/out:a.dll", "/include:reach"]).args(missing);
        linker.args(triple.ends_with("gnu").then_some("/lldmingw")).arg(object).current_dir(&folder).succeed()?;
        let exports = tool("llvm-readobj-22").args(["--coff-exports", "a.dll"]).current_dir(&folder).succeed()?;
        let names: Vec<_> = exports.lines().filter_map(|line| line.trim().strip_prefix("Name: ")).collect();
        ensure!(names == ["exported", "inline"], "{triple} exports {names:?}");
        Ok(())
    })
}

/// With debug info too, unless that is CodeView.
#[test]
fn what_clang_writes_needs_no_notice() -> Result<()> {
    let cases = APPLE.iter().chain(&WINDOWS[..2]).flat_map(|&triple| ["-O0", "-O2"].map(|level| (triple, level)));
    check_all(cases, |(triple, level)| {
        let folder = tempdir()?;
        let ir = folder.path().join("program.ll");
        let mut clang = tool("clang-22");
        clang.args(["-S", "-emit-llvm", "-gdwarf", "-fstack-protector-strong", level, "-target", triple]);
        clang.arg(root().join("tests/suite/formats/program.cpp")).arg("-o").arg(&ir).succeed()?;
        let object = our_object(&ir, triple, folder.path()).with_context(|| format!("{triple} {level}"))?;
        let lines = tool("llvm-objdump-22").args(["-d", "-l"]).arg(&object).succeed()?;
        ensure!(lines.contains("program.cpp:"), "{triple} {level} has no lines");
        tool("llvm-dwarfdump-22").arg("--verify").arg(object).succeed().map(drop)
    })
}

#[test]
fn apples_code_runs() -> Result<()> {
    let cases = [&apple::ARM64, &apple::INTEL].map(|machine| [&route::O0, &route::O2].map(|route| (machine, route)));
    check_all(cases.concat(), |(machine, route)| {
        let folder = tempdir()?;
        let (ir, program) = (folder.path().join("program.ll"), folder.path().join("program"));
        let mut clang = tool("clang-22");
        clang.args(machine.clang_flags()).args(route.clang_flags());
        clang.arg(root().join("tests/suite/formats/program.cpp")).arg("-o").arg(&ir).succeed()?;
        machine.link(&[route.compile(machine, &ir, folder.path())?], &program)?;
        let printed = machine.run(&program, &[])?.stdout;
        let expected = "early\nmade 1\nmade 2\ngone 2\ncaught 7\n42 2.5 many 9\ngone 1\n";
        ensure!(printed == expected, "{} by route {} prints:\n{printed}", machine.cpu(), route.name);
        Ok(())
    })
}

#[test]
fn pasted_files_compile_for_their_own_systems() -> Result<()> {
    for (name, mark) in [("mac-arm64-clang-O0", "\tbl _times7"), ("windows-powershell-utf16", ".def times7")] {
        let file = root().join(format!("tests/reading/pasted/{name}.ll"));
        let compile = |flags: &[&str]| tool(passlens()).arg("llc").args(flags).arg(&file).outcome();
        let own = compile(&[])?;
        ensure!(own.stdout.contains(mark) && own.stderr.is_empty(), "{name}: {}", own.stderr);
        let linux = compile(&["-mtriple=x86_64-unknown-linux-gnu"])?;
        let has_notice = linux.stderr.contains("this IR was made for");
        ensure!(linux.stdout.contains(".type main,@function") && has_notice, "{name}: {}", linux.stderr);
    }
    Ok(())
}
