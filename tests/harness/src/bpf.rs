//! Debian's 6.12 kernel in a QEMU guest, which verifies and runs BPF programs. The host's kernel never sees them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::process::{Run, limited, tool};
use crate::{cached, root, tempdir};

pub const CPUS: [&str; 2] = ["v3", "v4"];

/// What clang needs to compile C for BPF, with the debug info from which maps get their types.
pub const CLANG_FLAGS: &[&str] = &["--target=bpfel", "-g", "-O2", "-I/usr/include/x86_64-linux-gnu"];

fn shell(line: &str, folder: &Path) -> Result<()> {
    tool("bash").args(["-o", "pipefail", "-ec", line]).current_dir(folder).succeed().map(drop)
}

fn kernel() -> Result<PathBuf> {
    cached("bpf/vmlinuz", |path| {
        // The versioned package rotates, so ask the one that depends on it.
        let fetch = "apt-get download $(apt-cache depends linux-image-6.12-cloud-amd64 | awk '/Depends/ { print $2 }')";
        let unpack = "dpkg-deb --fsys-tarfile linux-image-*.deb | tar xO --wildcards './boot/vmlinuz-*' > vmlinuz";
        shell(&format!("({fetch}) || (apt-get -qq update && {fetch}); {unpack}"), path.parent().context("a folder")?)
    })
}

/// Writes the object file beside the assembly.
pub fn assemble(assembly: &Path) -> Result<PathBuf> {
    let object = assembly.with_extension("o");
    tool("llvm-mc-22")
        .args(["-triple=bpfel", "-mcpu=v4", "-filetype=obj"])
        .arg(assembly)
        .arg("-o")
        .arg(&object)
        .succeed()?;
    Ok(object)
}

/// Loads each object and runs its programs on each packet, all in one boot. Gives the lines about each object by the
/// name of its file: the verdict, then `ran PROGRAM on PACKET: RESULT [CHANGED PACKET]` and `map NAME: SUMMARY`.
pub fn run(objects: &[PathBuf], packets: &[(&str, Vec<u8>)]) -> Result<BTreeMap<String, Vec<String>>> {
    let scratch = tempdir()?;
    let files = scratch.path().join("root/t");
    fs::create_dir_all(&files)?;
    for object in objects {
        fs::copy(object, files.join(object.file_name().context("an object file")?))?;
    }
    for (name, bytes) in packets {
        fs::write(files.join(format!("{name}.packet")), bytes)?;
    }
    let mut gcc = tool("gcc");
    gcc.args(["-O1", "-static", "-s"]).arg(root().join("tests/bpf/init.c")).args(["-lbpf", "-lelf", "-lz", "-o"]);
    gcc.arg(files.with_file_name("init")).succeed()?;
    shell("cd root; find . | cpio -o -H newc --quiet > ../initrd", scratch.path())?;

    let mut qemu = limited(600, "qemu-system-x86_64");
    qemu.args("-accel tcg -m 1024 -nodefaults -nic none -display none -no-reboot -serial stdio".split(' '));
    qemu.arg("-kernel").arg(kernel()?).arg("-initrd").arg(scratch.path().join("initrd"));
    let console =
        qemu.args(["-append", "console=ttyS0 loglevel=1 panic=-1 mitigations=off cryptomgr.notests"]).outcome()?.stdout;
    ensure!(console.contains("@@ finished"), "the guest did not finish:\n{console}");

    let mut reports: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (object, line) in console.lines().filter_map(|line| line.strip_prefix("@ ")?.split_once(' ')) {
        reports.entry(object.to_owned()).or_default().push(line.trim_end().to_owned());
    }
    Ok(reports)
}
