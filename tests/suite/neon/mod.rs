//! Each function of `arm_neon.h` computes what it does in LLVM's build.
//!
//! `NEON=all` takes every function rather than a sample, and `NEON=vqdml` those with that in their names.

mod header;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use passlens_harness::machine::Machine;
use passlens_harness::machine::aarch64::N1;
use passlens_harness::process::{Run, limited, tool};
use passlens_harness::{passlens, tempdir};

use self::header::{Function, INCLUDES, POINTER, clang};

/// The sample is one in this many.
const SPARSENESS: usize = 25;

/// The driver's `Lanes` for a type such as `float32x4_t`.
fn lanes(ty: &str) -> String {
    let bits = ty.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse::<u32>().ok());
    format!("{{{}, {}}}", bits.unwrap_or(8).min(64), u8::from(ty.starts_with("float")))
}

/// The driver, with a case for each function and a caller for each signature.
fn driver(functions: &[Function]) -> String {
    let mut text = format!("{INCLUDES}{}", include_str!("driver.c"));
    let mut cases = String::new();
    let mut signatures = BTreeMap::new();
    for function @ Function { name, result, .. } in functions {
        let (types, count) = (function.types(), signatures.len());
        let number = *signatures.entry((result, types.clone())).or_insert(count);
        if number == count {
            let argument = |(index, &ty)| if ty == POINTER { "in".into() } else { format!("*({ty} *)&in[{index}]") };
            let arguments = types.iter().enumerate().map(argument).collect::<Vec<String>>().join(", ");
            let keep = if result == "void" { String::new() } else { format!("*({result} *)out = ") };
            let call = format!("(({result} (*)({}))f)({arguments})", types.join(", "));
            text += &format!("static void call{number}(void *f, Value *in, Value *out) {{ {keep}{call}; }}\n");
        }
        text += &format!("void ours_{name}(void), wrap_{name}(void);\n");
        let arguments = types.into_iter().map(lanes).collect::<Vec<_>>().join(", ");
        cases +=
            &format!("{{\"{name}\", call{number}, ours_{name}, wrap_{name}, {}, {{{arguments}}}}},\n", lanes(result));
    }
    format!("{text}const Case cases[] = {{\n{cases}{{0}}}};\n")
}

/// How many instructions each wrapper has.
fn lengths(assembly: &str) -> BTreeMap<&str, usize> {
    let length = |text: &str| text.split("\n\t").filter(|line| line.starts_with(char::is_alphabetic)).count();
    assembly.split("\nwrap_").skip(1).filter_map(|it| it.split_once(':')).map(|(name, it)| (name, length(it))).collect()
}

fn compile(source: &Path, flags: &[&str], extension: &str) -> Result<PathBuf> {
    let output = source.with_extension(extension);
    clang().args(flags).arg(source).arg("-o").arg(&output).succeed()?;
    Ok(output)
}

#[test]
fn the_functions_of_arm_neon_h_agree_with_llvms() -> Result<()> {
    let folder = tempdir()?;
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).map(|()| folder.path().join(name));
    let mut random = fastrand::Rng::with_seed(1);
    let filter = std::env::var("NEON").ok();
    let functions = header::functions(folder.path(), |name| match &filter {
        Some(part) => part == "all" || name.contains(part),
        None => random.usize(..SPARSENESS) == 0,
    })?;
    let wrapper = |function: &Function| {
        function.wrapper(&mut |_, range| [*range.start(), *range.end(), random.usize(range.clone())][random.usize(..3)])
    };
    let source = write("wrappers.c", &(INCLUDES.to_owned() + &functions.iter().map(wrapper).collect::<String>()))?;
    let plain = compile(&source, &["-O2", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm"], "ll")?;
    let optimised = compile(&plain, &["-O2", "-S", "-emit-llvm"], "opt.ll")?;
    let theirs = compile(&optimised, &["-O2", "-Xclang", "-disable-llvm-passes", "-S"], "s")?;
    let their_text = fs::read_to_string(&theirs)?;
    let their_lengths = lengths(&their_text);
    let driver = compile(&write("driver.c", &driver(&functions))?, &["-O1", "-c"], "o")?;
    let theirs = compile(&theirs, &["-c"], "o")?;

    let by_us = write("ours.ll", &tool(passlens()).args(["opt", "-O2", "-S"]).arg(&plain).succeed()?)?;
    for (route, level, ir) in [("llc", "-O2", &optimised), ("O2", "-O2", &by_us), ("O0", "-O0", &plain)] {
        let text = tool(passlens()).args(["llc", level]).arg(ir).args(["-o", "-"]).succeed()?;
        let ours = compile(&write("ours.s", &text.replace("wrap_", "ours_"))?, &["-c"], "o")?;
        let program = folder.path().join("program");
        N1.link(&[driver.clone(), theirs.clone(), ours], &program)?;
        let mut qemu = limited(600, "qemu-aarch64");
        let wrong = qemu.args(["-cpu", "max", "-L", "/usr/aarch64-linux-gnu"]).arg(&program).succeed()?;
        ensure!(wrong.is_empty(), "by route {route}, these differ from LLVM's:\n{wrong}");
        let longer = lengths(&text).iter().filter(|&(name, length)| *length > their_lengths[name]).count();
        println!("{route}: {} functions agree, and {longer} are longer than LLVM's", functions.len());
        ensure!(
            level == "-O0" || filter.is_some() || longer * 25 < functions.len(),
            "{longer} are too long by {route}"
        );
    }
    Ok(())
}
