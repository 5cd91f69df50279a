//! Installs what the tests need besides Rust and Node.

use anyhow::{Context, Result};
use passlens_harness::process::{Run, tool};

use crate::shell;

/// Debian 12's names.
#[rustfmt::skip]
const PACKAGES: &[&str] = &[
    "llvm-22", "clang-22", "lld-22", "gcc", "g++", "csmith", "libcsmith-dev", "time",
    "qemu-system-x86", "cpio", "libbpf-dev", "libelf-dev", "zlib1g-dev",
    "qemu-system-arm", "gcc-arm-none-eabi", "libnewlib-arm-none-eabi",
    "qemu-user", "gcc-arm-linux-gnueabihf", "libc6-dev-armhf-cross", "libstdc++6-armhf-cross",
    "chromium", "firefox-esr", "mkdocs", "clang-14",
];

pub fn install_system_packages() -> Result<()> {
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
