//! `passlens run`.

use std::io::Write;
use std::process::ExitCode;

use clap::Args;
use passlens::{Diagnostic, Options};
use passlens_check::interpret::{self, Limits, Outcome};
use passlens_ir::Module;

use crate::Failed;
use crate::flags::{InputFlags, PipelineFlags};
use crate::input::Input;

/// For whatever stops a run, since the statuses below it are the program's.
const STOPPED: u8 = 125;

#[derive(Args)]
pub struct RunFlags {
    #[command(flatten)]
    input: InputFlags,
    /// Make this call instead of running main, and print its result, as in 'f(1, <2, poison>)'
    #[arg(long, value_name = "CALL")]
    call: Vec<String>,
    /// Stop after this many instructions
    #[arg(long, value_name = "N", default_value_t = Limits::default().steps)]
    max_steps: u64,
    #[command(flatten)]
    pipeline: PipelineFlags,
}

impl RunFlags {
    pub fn run(&self) -> ExitCode {
        ExitCode::from(self.status().unwrap_or(STOPPED))
    }

    fn status(&self) -> Result<u8, Failed> {
        let input = self.input.read()?;
        let module = input.parse()?;
        let outcomes = self.outcomes(&module).map_err(|error| input.fail(&[error]))?;
        if let Some(options) = self.pipeline.options() {
            self.compare_passes(&input, &options, outcomes.clone())?;
        }
        let mut status = Ok(0);
        for outcome in outcomes {
            _ = std::io::stdout().write_all(&outcome.stdout).and_then(|()| std::io::stdout().flush());
            _ = std::io::stderr().write_all(&outcome.stderr);
            match outcome.exit_status() {
                Err(stop) => status = Err(input.fail(&[stop.to_diagnostic()])),
                Ok(code) if self.call.is_empty() => status = Ok(code),
                Ok(_) => _ = writeln!(std::io::stdout(), "{}", outcome.describe(&module)),
            }
        }
        status
    }

    /// Each from a fresh start.
    fn outcomes(&self, module: &Module) -> Result<Vec<Outcome>, Diagnostic> {
        let limits = Limits { steps: self.max_steps, ..Limits::default() };
        if self.call.is_empty() {
            return Ok(vec![interpret::run_main(module, limits)]);
        }
        self.call.iter().map(|call| interpret::run_call(module, call, limits)).collect()
    }

    /// Fails at the first pass after which the program does what it could not do before.
    fn compare_passes(&self, input: &Input, options: &Options, mut before: Vec<Outcome>) -> Result<(), Failed> {
        let mut culprit = None;
        let finished = passlens::each_change(&input.text, options, |change| {
            // A pass may remove a function that is called from here alone.
            let Ok(after) = self.outcomes(change.after) else { return false };
            let differs = |&index: &usize| after[index].refines(&before[index], change.after) == Some(false);
            culprit = (0..after.len()).find(differs).map(|index| {
                let call = self.call.get(index).map_or("main", String::as_str);
                let (old, new) = (before[index].describe(change.before), after[index].describe(change.after));
                let how = if old == new { "its output differs".into() } else { format!("before: {old}; after: {new}") };
                (Diagnostic::error(format!("{change} changes what {call} does")).with_help(how), change.details())
            });
            before = after;
            culprit.is_none()
        });
        finished.map_err(|error| input.fail(&[error]))?;
        let Some((error, details)) = culprit else { return Ok(()) };
        let failed = input.fail(&[error]);
        eprintln!("{details}");
        Err(failed)
    }
}
