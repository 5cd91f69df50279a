//! Everything that must pass before a change lands.

use anyhow::Result;

use crate::{setup, shell};

pub fn test() -> Result<()> {
    setup::install_system_packages()?;
    shell("cargo test --workspace --profile checked")
}

pub fn lint() -> Result<()> {
    shell("cargo fmt --all --check")?;
    shell("cargo clippy --workspace --all-targets -- -D warnings")
}
