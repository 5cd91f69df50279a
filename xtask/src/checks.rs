//! Everything that must pass before a change lands.

use anyhow::Result;

use crate::{setup, shell, site};

pub fn test() -> Result<()> {
    setup::install_system_packages()?;
    shell("cargo test --workspace --profile checked")?;
    // The unoptimised site builds several times as fast, and checks for overflow where `usize` has 32 bits.
    site::build_with(site::Profile::Dev)?;
    shell("PASSLENS=target/checked/passlens npm test")
}

pub fn lint() -> Result<()> {
    shell("cargo fmt --all --check")?;
    shell("cargo clippy --workspace --all-targets -- -D warnings")?;
    site::install_node_packages()?;
    shell("npm run lint && npm run typecheck")
}
