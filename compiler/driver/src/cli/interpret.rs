//! `passlens run`.

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::Args;
use passlens::{Diagnostic, Options};
use passlens_check::interpret::{self, Limits, Outcome, StopKind, Stream};
use passlens_ir::Module;

use crate::flags::{InputFlags, PipelineFlags};
use crate::input::Input;
use crate::{Failed, output};

/// For whatever stops a run, since the statuses below it are the program's.
const STOPPED: u8 = 125;
/// Ends a run without a word, as `SIGPIPE` would.
const READER_LEFT: &str = "nothing reads the output";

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
        let (input, options) = self.pipeline.read(&self.input)?;
        let module = input.parse()?;
        let mut status = Ok(0);
        for call in self.calls() {
            let outcome = interpret::run_call(&module, call, self.limits(), Some(pass_on))
                .map_err(|error| input.fail(&[error]))?;
            match outcome.exit_status() {
                Err(stop) if stop.reason == READER_LEFT => return Err(Failed),
                Err(stop) => status = Err(input.fail(&[stop.to_diagnostic()])),
                Ok(code) if call.is_none() => status = Ok(code),
                Ok(_) => output::print(&format!("{}\n", outcome.describe(&module)))?,
            }
        }
        if let Some(options) = options {
            let before = self.outcomes(&module).map_err(|error| input.fail(&[error]))?;
            self.compare_passes(&input, &options, before)?;
        }
        status
    }

    fn limits(&self) -> Limits {
        Limits { steps: self.max_steps, ..Limits::default() }
    }

    /// `None` stands for `main`.
    fn calls(&self) -> Vec<Option<&str>> {
        if self.call.is_empty() { vec![None] } else { self.call.iter().map(|call| Some(call.as_str())).collect() }
    }

    /// Each from a fresh start, with its output kept.
    fn outcomes(&self, module: &Module) -> Result<Vec<Outcome>, Diagnostic> {
        self.calls().into_iter().map(|call| interpret::run_call(module, call, self.limits(), None)).collect()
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
                let how = match after[index].memory_fault(&before[index]) {
                    Some(place) => format!("{place} differs"),
                    None if old == new => "its output differs".into(),
                    None => format!("before: {old}; after: {new}"),
                };
                (Diagnostic::error(format!("{change} changes what {call} does")).with_help(how), change.details())
            });
            before = after;
            culprit.is_none()
        });
        finished.map_err(|error| input.fail(&[error]))?;
        let Some((error, details)) = culprit else { return Ok(()) };
        let failed = input.fail(&[error]);
        output::say(&details);
        Err(failed)
    }
}

fn pass_on(stream: Stream, bytes: &[u8]) -> interpret::Result<()> {
    let (name, written) = match stream {
        Stream::Output => ("standard output", output::send(io::stdout(), bytes)),
        Stream::Error => ("standard error", output::send(io::stderr(), bytes)),
    };
    written.or_else(|error| match error.kind() {
        ErrorKind::BrokenPipe => interpret::stop(StopKind::Limit, READER_LEFT),
        _ => interpret::stop(StopKind::Limit, format!("cannot write {name}: {error}")),
    })
}
