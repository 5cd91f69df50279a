//! Installs what the tests need besides Rust and Node.

use std::process::Command;

use anyhow::{Context, Result};
use passlens_harness::process::{Run, tool};
use passlens_harness::root;

use crate::shell;

/// Debian 12's names.
#[rustfmt::skip]
const PACKAGES: &[&str] = &[
    "llvm-22", "clang-22", "lld-22", "gcc", "g++", "csmith", "libcsmith-dev", "time",
    "qemu-system-x86", "cpio", "libbpf-dev", "libelf-dev", "zlib1g-dev",
    "qemu-system-arm", "gcc-arm-none-eabi", "libnewlib-arm-none-eabi",
    "qemu-user", "gcc-arm-linux-gnueabihf", "libc6-dev-armhf-cross", "libstdc++6-armhf-cross",
    "gcc-aarch64-linux-gnu", "libc6-dev-arm64-cross", "libstdc++-12-dev-arm64-cross",
    "wine", "wine64",
    "chromium", "firefox-esr", "clang-14", "mkdocs", "mkdocs-material", "python3-sphinx",
];

const MDBOOK_VERSION: &str = "0.5.2";
/// The browser tests look in its `bin`.
const MDBOOK_FOLDER: &str = "target/tools/mdbook";

pub fn install_system_packages() -> Result<()> {
    install_debian_packages()?;
    install_mdbook()
}

/// Debian 12 has none. conda-forge's comes in seconds, and building it takes minutes.
fn install_mdbook() -> Result<()> {
    let version = Command::new(root().join(MDBOOK_FOLDER).join("bin/mdbook")).arg("--version").output();
    if version.is_ok_and(|printed| String::from_utf8_lossy(&printed.stdout).trim().ends_with(MDBOOK_VERSION)) {
        return Ok(());
    }
    let clear = format!("rm -rf {MDBOOK_FOLDER}");
    let download = format!("micromamba create -qy -p ./{MDBOOK_FOLDER} -c conda-forge mdbook={MDBOOK_VERSION}");
    let features = "--no-default-features --features search";
    let build = format!("cargo install --locked --debug {features} --root {MDBOOK_FOLDER} mdbook@{MDBOOK_VERSION}");
    shell(&format!("{clear} && command -v micromamba >/dev/null && {download}"))
        .or_else(|_| shell(&format!("{clear} && {build}")))
        .context("the tests need mdBook")
}

fn install_debian_packages() -> Result<()> {
    let is_installed = |package: &str| {
        tool("dpkg-query")
            .args(["-W", "-f=${db:Status-Status}", package])
            .succeed()
            .is_ok_and(|status| status == "installed")
    };
    let missing: Vec<&str> = PACKAGES.iter().copied().filter(|package| !is_installed(package)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let sudo = if tool("id").arg("-u").succeed()?.trim() == "0" { "" } else { "sudo" };
    let (apt, missing) = (format!("{sudo} env DEBIAN_FRONTEND=noninteractive apt-get -qq"), missing.join(" "));
    shell(&format!("{apt} update && {apt} install -y --no-install-recommends {missing}"))
        .with_context(|| format!("the tests need these Debian packages: {missing}"))
}
