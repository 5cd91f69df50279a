//! What the input asks of the code generator is honoured, or named in a notice.

mod cpus;
mod front_ends;
mod running;

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use passlens::{Options, Output};
use passlens_harness::process::{Run, tool};
use passlens_harness::root;

fn source(name: &str) -> PathBuf {
    root().join("tests/suite/settings").join(name)
}

/// `flags` has spaces between its words.
fn clang(flags: &str, source: &Path) -> Result<String> {
    tool("clang-22").args(flags.split_whitespace()).args(["-w", "-S", "-emit-llvm", "-o", "-"]).arg(source).succeed()
}

/// As `passlens llc` does.
fn llc(ir: &str, choose: impl FnOnce(&mut Options)) -> Result<Output> {
    let mut options = Options::default();
    options.passes = Some("none".into());
    choose(&mut options);
    passlens::compile(ir, &options).map_err(|errors| anyhow!("{errors:?}"))
}
