//! Real programs, built by passlens alone.

use anyhow::Result;
use passlens_harness::machine::HOST;
use passlens_harness::{check_all, programs, route};

#[test]
fn from_unoptimised_ir() -> Result<()> {
    check_all(programs::ALL, |program| program.check(&HOST, &route::O2))
}

#[test]
fn from_vectorised_ir() -> Result<()> {
    // clang takes a minute to optimise SQLite, so that one is left to `cargo xtask programs`.
    check_all(programs::ALL.iter().filter(|program| program.name != "sqlite"), |program| {
        program.check(&HOST, &route::BACK_END)
    })
}
