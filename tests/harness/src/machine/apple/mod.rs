//! Apple's code on Linux. Its instructions and its calling convention run as they are: only the directives and
//! relocations are rewritten, and `library.c` stands in for what Apple's libraries do otherwise.

mod rewrite;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::{HOST, Machine, aarch64, assemble_for};
use crate::process::{Outcome, Run, tool};
use crate::{cached_for, root};

pub struct Apple {
    triple: &'static str,
    cpu: &'static str,
    /// What runs the rewritten code.
    linux: &'static dyn Machine,
    /// Where its C library's headers are.
    headers: &'static [&'static str],
    /// The routines that Linux has too, and calls in another way. `library.c` has each as `apple_NAME`.
    adapted: &'static [&'static str],
}

pub const ARM64: Apple = Apple {
    triple: "arm64-apple-macosx14.0.0",
    cpu: "apple-m1",
    linux: &aarch64::MAX,
    headers: &["/usr/aarch64-linux-gnu/include"],
    adapted: &[
        "printf",
        "fprintf",
        "sprintf",
        "snprintf",
        "vprintf",
        "vfprintf",
        "vsprintf",
        "vsnprintf",
        "open",
        "open64",
        "fcntl",
        "fcntl64",
    ],
};

pub const INTEL: Apple = Apple {
    triple: "x86_64-apple-macosx14.0.0",
    cpu: "penryn",
    linux: &HOST,
    headers: &["/usr/include/x86_64-linux-gnu", "/usr/include"],
    adapted: &["__extendhfsf2", "__truncsfhf2", "__truncdfhf2"],
};

impl Apple {
    fn is_arm(&self) -> bool {
        self.triple.starts_with("arm64")
    }

    /// Takes the underscore off each name of C. In the text, some would then pass for registers.
    fn rename_symbols(&self, object: &Path) -> Result<()> {
        let symbols = tool("llvm-nm-22").args(["--just-symbol-name", "--extern-only"]).arg(object).succeed()?;
        let renaming = |symbol: &str| {
            let name = symbol.strip_prefix('_')?;
            Some(format!("{symbol} {}{name}\n", if self.adapted.contains(&name) { "apple_" } else { "" }))
        };
        let list = object.with_extension("names");
        fs::write(&list, symbols.lines().filter_map(renaming).collect::<String>())?;
        tool("llvm-objcopy-22").arg("--redefine-syms").arg(list).arg(object).succeed().map(drop)
    }
}

impl Machine for Apple {
    fn triple(&self) -> &'static str {
        self.triple
    }

    fn cpu(&self) -> &'static str {
        self.cpu
    }

    fn clang_flags(&self) -> Vec<String> {
        let cpu = format!("{}={}", if self.is_arm() { "-mcpu" } else { "-march" }, self.cpu);
        let for_linux_headers =
            ["-nostdlibinc", "-fno-blocks", "-U__nonnull", "-U__APPLE__", "-U__MACH__", "-D__linux__"];
        let mut flags = vec![format!("--target={}", self.triple), cpu];
        flags.extend(for_linux_headers.map(String::from));
        flags.extend(self.headers.iter().map(|folder| format!("-idirafter{folder}")));
        flags
    }

    fn gcc(&self) -> Result<Command> {
        self.linux.gcc()
    }

    fn assemble(&self, assembly: &Path) -> Result<PathBuf> {
        // It must be right as it stands, too.
        assemble_for(self.triple, self.cpu, assembly)?;
        let rewritten = assembly.with_extension("elf.s");
        fs::write(&rewritten, rewrite::for_elf(&fs::read_to_string(assembly)?, self.is_arm()))?;
        let object = assembly.with_extension("o");
        fs::rename(assemble_for(self.linux.triple(), self.cpu, &rewritten)?, &object)?;
        self.rename_symbols(&object)?;
        Ok(object)
    }

    fn link(&self, inputs: &[PathBuf], program: &Path) -> Result<()> {
        let source = root().join("tests/harness/src/machine/apple/library.c");
        let library = cached_for(&source, &format!("{}.o", self.cpu), |object| {
            self.gcc()?.args(["-O2", "-fPIE", "-c"]).arg(&source).arg("-o").arg(object).succeed().map(drop)
        })?;
        self.linux.link(&[inputs, &[library]].concat(), program)
    }

    fn run(&self, program: &Path, args: &[&str]) -> Result<Outcome> {
        self.linux.run(program, args)
    }
}
