//! A seeded few of the programs that `cargo xtask csmith` checks by the thousand.

use anyhow::Result;
use passlens_harness::machine::{HOST, aarch64};
use passlens_harness::{csmith, route};

#[test]
fn checksums_are_right_on_the_host() -> Result<()> {
    csmith::check(1, 12, &HOST, &[&route::O0, &route::O2, &route::OPT, &route::BACK_END]).map(drop)
}

#[test]
fn checksums_are_right_at_the_other_levels() -> Result<()> {
    csmith::check(20, 4, &HOST, &[&route::O1, &route::O3, &route::OS]).map(drop)
}

#[test]
fn checksums_are_right_on_aarch64() -> Result<()> {
    csmith::check(1, 4, &aarch64::N1, &[&route::O0, &route::O2, &route::BACK_END]).map(drop)
}
