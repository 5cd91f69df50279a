//! Real programs, built by passlens alone.

use anyhow::Result;
use passlens_harness::machine::{HOST, aarch64};
use passlens_harness::route::{self, Route};
use passlens_harness::{check_all, programs};

/// SQLite takes minutes with every step verified, so it is left to `cargo xtask programs`.
fn check(route: &Route) -> Result<()> {
    check_all(programs::ALL.iter().filter(|program| program.name != "sqlite"), |program| program.check(&HOST, route))
}

#[test]
fn from_unoptimised_ir() -> Result<()> {
    check(&route::O2)
}

#[test]
fn from_vectorised_ir() -> Result<()> {
    check(&route::BACK_END)
}

#[test]
fn on_aarch64() -> Result<()> {
    check_all(["containers", "lz4"], |name| programs::named(name)?.check(&aarch64::N1, &route::O2))
}
