//! Rust.

use std::path::Path;

use super::scratch;
use super::tool::{self, RUSTC};
use crate::Failed;
use crate::input::Contents;

const UNOPTIMISED_IR: [&str; 3] = ["--emit=llvm-ir=-", "-Cno-prepopulate-passes", "-Ccodegen-units=1"];

pub fn compile(source: &Contents, level: Option<&str>, flags: &[String]) -> Result<String, Failed> {
    let recipe = "rustc -O -Cno-prepopulate-passes --crate-type=lib --emit=llvm-ir";
    let mut rustc = RUSTC.find().ok_or_else(|| RUSTC.missing(source, "Rust", recipe))?;
    // rustc writes its output to a file first, in the current folder unless it is given another.
    let scratch = scratch::holding(&[])?;
    rustc.args(UNOPTIMISED_IR).arg("--out-dir").arg(scratch.path());
    // Otherwise it leaves out each small `pub fn`, for other crates to inline.
    rustc.arg(format!("-Cincremental={}", scratch.path().display()));
    // rustc refuses to be told some of these twice.
    let is_given = |name: &str| flags.iter().any(|flag| flag.trim_start_matches("-C").starts_with(name));
    let defaults = [("--crate-type", crate_type(source)), ("--edition", "2021"), ("--crate-name", &crate_name(source))];
    for (name, value) in defaults.into_iter().filter(|(name, _)| !is_given(name)) {
        rustc.args([name, value]);
    }
    if !is_given("opt-level") && !is_given("-O") {
        rustc.arg(format!("-Copt-level={}", level.unwrap_or("2")));
    }
    rustc.args(flags);
    match source.path_for_tools() {
        Some(path) => tool::ir_from(rustc.arg(tool::as_argument(path)), &[], source),
        None => tool::ir_from(rustc.arg("-"), &source.bytes_for_tools()?, source),
    }
}

/// A program keeps what `main` reaches, and a library what is public.
fn crate_type(source: &Contents) -> &'static str {
    let has_main = source.bytes.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"fn main("));
    if has_main { "bin" } else { "lib" }
}

/// rustc would take the file's name as it is, and refuse one with a space or a dot.
fn crate_name(source: &Contents) -> String {
    let stem = source.path.as_deref().and_then(Path::file_stem).map_or("input".into(), |stem| stem.to_string_lossy());
    stem.replace(|character: char| !character.is_ascii_alphanumeric(), "_")
}
