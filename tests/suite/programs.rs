//! Real programs, built by passlens alone.

use anyhow::Result;
use passlens_harness::machine::HOST;
use passlens_harness::route::{self, Route};
use passlens_harness::{check_all, programs};

/// SQLite takes minutes with every step verified, so it is left to `cargo xtask programs`.
fn check(route: &Route, except: &[&str]) -> Result<()> {
    let chosen = programs::ALL.iter().filter(|program| program.name != "sqlite" && !except.contains(&program.name));
    check_all(chosen, |program| program.check(&HOST, route))
}

#[test]
fn from_unoptimised_ir() -> Result<()> {
    check(&route::O2, &[])
}

#[test]
fn from_vectorised_ir() -> Result<()> {
    // clang 22's own -O2 build of the coroutines runs some destructors twice, so its IR is no input to judge by.
    check(&route::BACK_END, &["coroutines"])
}
