//! Finding and running another program.

use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use passlens::Diagnostic;

use crate::Failed;
use crate::input::{Contents, fail};

pub struct Tool {
    pub name: &'static str,
    /// The environment variable that can say where it is.
    pub variable: &'static str,
}

pub const CLANG: Tool = Tool { name: "clang", variable: "CLANG" };
pub const LLVM_DIS: Tool = Tool { name: "llvm-dis", variable: "LLVM_DIS" };
pub const RUSTC: Tool = Tool { name: "rustc", variable: "RUSTC" };

impl Tool {
    /// By the variable, or on the path: under its plain name, or else the newest such as `clang-22`.
    pub fn find(&self) -> Option<Command> {
        if let Some(chosen) = env::var_os(self.variable).filter(|chosen| !chosen.is_empty()) {
            return Some(Command::new(chosen));
        }
        let folders: Vec<PathBuf> = env::split_paths(&env::var_os("PATH")?).collect();
        let file = format!("{}{}", self.name, env::consts::EXE_SUFFIX);
        let plain = folders.iter().map(|folder| folder.join(&file)).find(|path| is_program(path));
        plain.or_else(|| self.newest(&folders)).map(Command::new)
    }

    fn newest(&self, folders: &[PathBuf]) -> Option<PathBuf> {
        // Of equals the last is taken, and that should be the first on the path.
        let entries = folders.iter().rev().flat_map(std::fs::read_dir).flatten().flatten();
        let versions = entries.filter_map(|entry| Some((self.version(entry.file_name().to_str()?)?, entry.path())));
        versions.filter(|(_, path)| is_program(path)).max_by_key(|&(version, _)| version).map(|(_, path)| path)
    }

    fn version(&self, file: &str) -> Option<u32> {
        file.strip_suffix(env::consts::EXE_SUFFIX)?.strip_prefix(self.name)?.strip_prefix('-')?.parse().ok()
    }

    /// `what` is the kind of the input, and `recipe` a command that makes IR of it.
    pub fn missing(&self, contents: &Contents, what: &str, recipe: &str) -> Failed {
        let Self { name, variable } = self;
        let message = format!("{} is {what}, which needs {name}, and there is none on the PATH", contents.name);
        let help = format!("install {name}, or set {variable} to its path. Or make IR elsewhere, with `{recipe}`");
        fail(Diagnostic::error(message).with_help(help))
    }
}

fn is_program(path: &Path) -> bool {
    let Ok(found) = path.metadata() else { return false };
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&found) & 0o111 == 0 {
        return false;
    }
    found.is_file()
}

/// The path as an argument that no tool takes for a flag, or for a file of flags.
pub fn as_argument(path: &Path) -> PathBuf {
    match path.as_os_str().as_encoded_bytes() {
        [b'-' | b'@', ..] => Path::new(".").join(path),
        _ => path.to_owned(),
    }
}

/// Gives what the command prints. Its messages go straight to the user.
pub fn ir_from(command: &mut Command, stdin: &[u8], contents: &Contents) -> Result<String, Failed> {
    let output = run(command.stderr(Stdio::inherit()), stdin)?;
    if !output.status.success() {
        let program = command.get_program().display();
        return Err(fail(Diagnostic::error(format!("{program} made no IR of {} ({})", contents.name, output.status))));
    }
    Ok(passlens::decode(output.stdout))
}

pub fn run(command: &mut Command, stdin: &[u8]) -> Result<Output, Failed> {
    let finished = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().and_then(|mut child| {
        let pipe = child.stdin.take();
        std::thread::scope(|scope| {
            // A tool that stops reading says why itself.
            scope.spawn(|| pipe.map(|mut pipe| pipe.write_all(stdin)));
            child.wait_with_output()
        })
    });
    finished
        .map_err(|error| fail(Diagnostic::error(format!("cannot run {}: {error}", command.get_program().display()))))
}
