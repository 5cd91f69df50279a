//! What LLVM's own passes do to the input: the run of clang that finds out, and the trace that its messages give.
//!
//! [`input`] makes IR that LLVM can read, and [`command`] asks for a log of it. [`transcript`] splits the messages into
//! a plain log, the origins of its lines, and what the passes said. [`trace`] shows these through the log viewer.

pub mod beside;
mod caveats;
mod combining;
mod command;
mod detail;
mod input;
mod locations;
mod origins;
mod remarks;
mod scrub;
mod trace;
mod transcript;

use std::rc::Rc;

use passlens_protocol::{Diagnostic, Job, JobOutcome, Settings, Severity};

use crate::trace::Opening;
use command::Command;
use input::Input;
use trace::LlvmTrace;
use transcript::Transcript;

const FILE: &str = "input.ll";

#[inline(never)] // Loads on first use.
pub fn job(ir: &str, settings: &Settings) -> Result<Job, Vec<Diagnostic>> {
    let (mut input, command) = plan(ir, settings).map_err(|error| vec![error])?;
    Ok(Job { arguments: command.arguments, file: FILE.to_owned(), contents: input.text() })
}

#[inline(never)] // Loads on first use.
pub fn open(ir: &Rc<String>, settings: &Settings, outcome: &JobOutcome) -> Opening {
    let (input, command) = plan(ir, settings).map_err(|error| vec![error])?;
    let places = input.places();
    let transcript = Transcript::read(&outcome.messages, input.has_debug_info, &places);
    if !outcome.succeeded {
        return Err(vec![transcript.failure()]);
    }
    Ok(Box::new(LlvmTrace::new(input, places, command, transcript)))
}

fn plan(ir: &str, settings: &Settings) -> Result<(Input, Command), Diagnostic> {
    let Some(level) = settings.level() else {
        let message = "This LLVM runs only its standard pipelines: no list of passes, and not none.";
        let help = "choose O0, O1, O2, O3, Os or Oz, or let passlens run the list";
        return Err(Diagnostic { code: Some("pipeline".to_owned()), ..advice(Severity::Error, message, help) });
    };
    let input = Input::read(ir, settings)?;
    let command = Command::new(&input, level, settings)?;
    Ok((input, command))
}

fn advice(severity: Severity, message: &str, help: &str) -> Diagnostic {
    Diagnostic { help: Some(help.to_owned()), ..Diagnostic::general(severity, message.to_owned()) }
}
