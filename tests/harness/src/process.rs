//! Running other programs.

use std::ffi::OsStr;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The status that `timeout` gives.
pub const TIMED_OUT: i32 = 124;

/// What a program did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// As a shell shows it: 128 plus the signal for a crash.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// A command that is stopped after some seconds.
pub fn limited(seconds: u32, program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("timeout");
    command.arg(seconds.to_string()).arg(program);
    command
}

/// A compiler, assembler or linker.
pub fn tool(program: impl AsRef<OsStr>) -> Command {
    limited(900, program)
}

pub trait Run {
    fn outcome(&mut self) -> Result<Outcome>;
    /// Standard output, if the command succeeds.
    fn succeed(&mut self) -> Result<String>;
}

impl Run for Command {
    fn outcome(&mut self) -> Result<Outcome> {
        let output = self.output().with_context(|| format!("cannot start {self:?}"))?;
        Ok(Outcome {
            status: output.status.code().or(output.status.signal().map(|signal| 128 + signal)).unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        })
    }

    fn succeed(&mut self) -> Result<String> {
        let Outcome { status, stdout, stderr } = self.outcome()?;
        let start: String = stderr.chars().take(1500).collect();
        ensure!(status == 0, "{} exited with {status}:\n{start}", format!("{self:?}").replace('"', ""));
        Ok(stdout)
    }
}

/// Fails with the first line that differs.
pub fn expect_same_text(actual: &str, expected: &str) -> Result<()> {
    let same = actual.lines().zip(expected.lines()).take_while(|(a, b)| a == b).count();
    let line = |text: &str| text.lines().nth(same).unwrap_or("(the end)").to_owned();
    ensure!(
        actual == expected,
        "line {} differs\n  expected: {}\n  actual:   {}",
        same + 1,
        line(expected),
        line(actual)
    );
    Ok(())
}
