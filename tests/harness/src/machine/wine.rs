//! x86-64 Windows under Wine. Programs are linked against its DLLs by name, so they need no SDK and have no headers.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;

use super::Machine;
use crate::process::{Outcome, Run, limited, tool};
use crate::{cached, cached_for, root};

pub struct Wine {
    cpu: &'static str,
}

pub const WINE: Wine = Wine { cpu: "x86-64" };
pub const WINE_V3: Wine = Wine { cpu: "x86-64-v3" };

const IMPORTS: [(&str, &str); 5] = [
    ("msvcrt", "printf puts putchar exit memcpy memmove memset memcmp strlen strcmp _setjmp longjmp pow ldexp"),
    ("ucrtbase", "llround"),
    ("vcruntime140", "__CxxFrameHandler3 _CxxThrowException __C_specific_handler __std_terminate"),
    ("kernel32", "RaiseException"),
    ("ntdll", "__chkstk"),
];

fn import_library((dll, names): (&str, &str)) -> Result<PathBuf> {
    cached_for(&root().join("tests/harness/src/machine/wine.rs"), &format!("{dll}.lib"), |library| {
        let list = library.with_extension("def");
        fs::write(&list, format!("LIBRARY {dll}.dll\nEXPORTS\n{}\n", names.replace(' ', "\n")))?;
        tool("llvm-dlltool-22").args(["-m", "i386:x86-64", "-d"]).arg(list).arg("-l").arg(library).succeed().map(drop)
    })
}

fn in_prefix(program: &str, prefix: &Path) -> Command {
    let mut command = limited(120, program);
    // Without the overrides, a new prefix asks for .NET and a browser, and a crash waits in the debugger.
    command.env("WINEPREFIX", prefix).env("WINEDEBUG", "-all").env("WINEDLLOVERRIDES", "mscoree,mshtml,winedbg.exe=");
    command.env_remove("DISPLAY");
    command
}

impl Machine for Wine {
    fn triple(&self) -> &'static str {
        "x86_64-pc-windows-msvc"
    }

    fn cpu(&self) -> &'static str {
        self.cpu
    }

    fn clang_flags(&self) -> Vec<String> {
        vec![format!("--target={}", self.triple()), format!("-march={}", self.cpu)]
    }

    fn link(&self, inputs: &[PathBuf], program: &Path) -> Result<()> {
        let source = root().join("tests/harness/src/machine/wine_runtime.c");
        let runtime = cached_for(&source, "runtime.o", |object| {
            tool("clang-22")
                .args(WINE.clang_flags())
                .args(["-w", "-c"])
                .arg(&source)
                .arg("-o")
                .arg(object)
                .succeed()
                .map(drop)
        })?;
        let libraries: Vec<PathBuf> = IMPORTS.into_iter().map(import_library).collect::<Result<_>>()?;
        let mut linker = tool("lld-link-22");
        linker.args(["-nodefaultlib", "-subsystem:console", &format!("-out:{}", program.display())]);
        linker.args(inputs).arg(runtime).args(libraries).succeed().map(drop)
    }

    fn run(&self, program: &Path, args: &[&str]) -> Result<Outcome> {
        let prefix = cached("wine", |prefix| {
            in_prefix("wineboot", prefix).arg("--init").succeed()?;
            in_prefix("wineserver", prefix).arg("--wait").succeed().map(drop)
        })?;
        // Wine's services outlive the program by seconds, and would hold a pipe open.
        let printed = program.with_extension("printed");
        let mut wine = in_prefix("wine", &prefix);
        let outcome =
            wine.arg(program).args(args).stdout(fs::File::create(&printed)?).stderr(Stdio::null()).outcome()?;
        Ok(Outcome { stdout: fs::read_to_string(printed)?.replace("\r\n", "\n"), ..outcome })
    }
}
