//! Source as the input: clang makes IR of it, and all that is said of that IR is put in terms of the source's lines.

mod carried;
mod line_tables;
mod messages;
mod recognise;
mod sourced;

use std::rc::Rc;

use passlens::source::FrontEnd;
use passlens_protocol::{Diagnostic, Job, JobOutcome, Language, MAX_SOURCE_BYTES, Settings, Severity, words};
pub use recognise::offer;
use sourced::Sourced;

use crate::clang::{Clang, Halt};
use crate::compiled::diagnostic;
use crate::trace::Trace;

const MESSAGE_FLAGS: [&str; 3] =
    ["-fno-caret-diagnostics", "-fno-color-diagnostics", "-fdiagnostics-print-source-range-info"];

pub struct Source<'a> {
    pub text: &'a Rc<String>,
    pub language: Language,
    /// What an embed's author got from clang.
    pub carried_ir: &'a str,
}

/// Makes the trace of some IR.
pub type OpenIr = fn(&Rc<String>, &Settings, &mut Clang) -> Result<Box<dyn Trace>, Halt>;

#[inline(never)] // Loads on first use.
pub fn open(source: &Source, settings: &Settings, clang: &mut Clang, open_ir: OpenIr) -> Result<Box<dyn Trace>, Halt> {
    refuse_at_sight(source)?;
    let stamp = carried::stamp(source.text, settings);
    let settings = &with_likely_target(source, settings);
    let front_end = FrontEnd::new(source.language, settings).map_err(|error| vec![diagnostic(&error)])?;
    refuse_native(&front_end)?;
    let outcome = match carried::find(source.carried_ir, &stamp) {
        Some(ir) => Rc::new(JobOutcome { succeeded: true, output: ir.to_owned(), messages: String::new() }),
        None => clang.outcome(job(source, &front_end))?,
    };
    let mut diagnostics: Vec<_> = front_end.warnings.iter().map(diagnostic).collect();
    diagnostics.extend(where_remarks_are(settings));
    diagnostics.extend(lost_character(source.text));
    diagnostics.extend(messages::read(&outcome, source));
    if diagnostics.iter().any(|each| each.severity == Severity::Error) {
        return Err(diagnostics.into());
    }
    let mut lines = line_tables::source_lines(&outcome.output, source.language.file());
    // Such a directive makes the tables count the lines of some other text.
    if words::lines(source.text).any(|line| line.trim_start().starts_with("#line")) {
        lines.clear();
    }
    let ir = if front_end.has_debug_info { outcome.output.clone() } else { line_tables::strip(&outcome.output) };
    let reads = line_tables::variable_reads(&ir);
    let made =
        sourced::Made { source: source.text.clone(), ir: Rc::new(ir), lines, reads, stamp, outcome, diagnostics };
    match open_ir(&made.ir, &front_end.settings, clang) {
        Ok(trace) => Ok(Box::new(Sourced::new(made, trace, settings))),
        Err(Halt::Refused(refusal)) => Err(made.diagnostics_with(refusal).into()),
        Err(awaiting) => Err(awaiting),
    }
}

/// What is not worth running clang for.
fn refuse_at_sight(source: &Source) -> Result<(), Vec<Diagnostic>> {
    let message = if source.text.len() > MAX_SOURCE_BYTES {
        format!("the source is larger than the limit of {} MiB", MAX_SOURCE_BYTES >> 20)
    } else if recognise::is_ir(source.text) {
        format!("this looks like LLVM IR, not {}", source.language.title())
    } else {
        return Ok(());
    };
    Err(vec![Diagnostic::general(Severity::Error, message)])
}

/// A program for libbpf or for NEON makes no sense on another target.
fn with_likely_target(source: &Source, settings: &Settings) -> Settings {
    let is_open = settings.target.is_none()
        && settings.cpu.is_none()
        && !settings.has_flag(Settings::TARGET_FLAGS)
        && !settings.has_flag(Settings::CPU_FLAGS);
    let likely = recognise::target_of_headers(source.text).filter(|_| is_open).map(String::from);
    Settings { target: likely.or_else(|| settings.target.clone()), ..settings.clone() }
}

/// clang would take the oldest CPU of all, and not say so.
fn refuse_native(front_end: &FrontEnd) -> Result<(), Vec<Diagnostic>> {
    let is_native =
        |flag: &&String| ["-march=native", "-mcpu=native", "--offload-arch=native"].contains(&flag.as_str());
    let Some(flag) = front_end.arguments.iter().find(is_native) else { return Ok(()) };
    let error =
        Diagnostic::general(Severity::Error, format!("`{flag}` asks which CPU this is, and a page cannot tell"));
    Err(vec![Diagnostic { help: Some("pick a CPU, such as x86-64-v3, which has AVX2".to_owned()), ..error }])
}

fn where_remarks_are(settings: &Settings) -> Option<Diagnostic> {
    let message = "here each pass's remarks are under Why, at its step, with or without `-Rpass`";
    settings.has_flag(&["-Rpass"]).then(|| Diagnostic::general(Severity::Note, message.to_owned()))
}

/// In a string it would become other bytes than the file had.
fn lost_character(text: &str) -> Option<Diagnostic> {
    let line = words::lines(text).position(|line| line.contains(char::REPLACEMENT_CHARACTER))? as u32 + 1;
    let message = "this file was not in UTF-8, so each `\u{fffd}` stands for bytes that were lost".to_owned();
    let help = Some("save it as UTF-8, or write such bytes as escapes".to_owned());
    Some(Diagnostic { line, column: 1, help, ..Diagnostic::general(Severity::Warning, message) })
}

fn job(source: &Source, front_end: &FrontEnd) -> Job {
    let line_tables = (!front_end.has_debug_info).then_some("-gline-tables-only");
    let mut arguments = front_end.arguments.clone();
    arguments.extend(MESSAGE_FLAGS.into_iter().chain(line_tables).map(String::from));
    Job { arguments, file: source.language.file().to_owned(), contents: inside_fences(source.text) }
}

/// Blanks Markdown's fences and the prose around them, so that lines keep their numbers.
fn inside_fences(text: &str) -> String {
    let is_fence = |line: &str| line.starts_with("```");
    let before_fence = words::lines(text).take_while(|line| !is_fence(line));
    // A fence that comes after some code is in a comment or a string.
    let is_code =
        |line: &str| line.starts_with("#include") || line.contains("/*") || line.trim_end().ends_with([';', '{']);
    if !words::lines(text).any(is_fence) || before_fence.into_iter().any(is_code) {
        return text.to_owned();
    }
    let mut is_inside = false;
    let mut code = String::new();
    for line in words::lines(text) {
        is_inside ^= is_fence(line);
        code += if is_inside && !is_fence(line) { line } else { "" };
        code.push('\n');
    }
    code
}

#[test]
fn only_what_is_inside_fences_is_compiled() {
    assert_eq!(inside_fences("Try:\n```c\nint a;\n```\nIt works."), "\n\nint a;\n\n\n");
    let commented = "/* Use it so:\n```\nf();\n```\n*/\nint a;";
    assert_eq!(inside_fences(commented), commented);
}
