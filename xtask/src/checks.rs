//! Everything that must pass before a change lands.

use anyhow::Result;

use crate::{setup, shell, site};

/// The tools have no tests, and one of them takes long to optimise.
const TESTED: &str = "--profile checked --workspace --exclude xtask --exclude xtask-bindgen";

pub fn test() -> Result<()> {
    std::thread::scope(|scope| {
        let building = scope.spawn(|| shell(&format!("cargo build {TESTED} --bins --tests")));
        setup::install_system_packages().and(building.join().expect("no panic in running a command"))
    })?;
    site::install_wasm_target()?;
    std::thread::scope(|scope| {
        // This takes the time that the tests leave idle. If it fails, it does so again below.
        scope.spawn(|| shell(&format!("nice -n 19 {} --quiet", site::compile_command(site::Profile::Shipped))));
        test_with_assertions()
    })?;
    site::build_with(site::Profile::Shipped)?;
    shell("PASSLENS=target/checked/passlens npm run test-shipped")
}

fn test_with_assertions() -> Result<()> {
    shell(&format!("cargo test {TESTED}"))?;
    // The unoptimised site builds several times as fast, and checks for overflow where `usize` has 32 bits.
    site::build_with(site::Profile::Dev)?;
    shell("PASSLENS=target/checked/passlens npm test")
}

pub fn lint() -> Result<()> {
    shell("cargo fmt --all --check && cargo fmt --manifest-path fuzz/Cargo.toml --check")?;
    shell("cargo clippy --workspace --all-targets -- -D warnings")?;
    site::install_node_packages()?;
    shell("npm run lint && npm run typecheck")
}
