//! `passlens trace`: each step that changed something, with its reasons and its result.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use passlens::{Compilation, Options, Severity, Step, View};
use serde_json::json;

use crate::input::Input;
use crate::{Failed, verdict};

pub struct Rendered {
    pub text: String,
    /// Some function could not be compiled. Its steps up to there are in the text.
    pub has_errors: bool,
}

pub fn render(input: &Input, options: &Options, function: Option<&str>, as_json: bool) -> Result<Rendered, Failed> {
    let mut compilation = Compilation::new(&input.text, options).map_err(|errors| input.fail(&errors))?;
    let functions = match function {
        Some(name) => vec![input.find_function(&compilation, name)?],
        None => compilation.functions().map(str::to_owned).collect(),
    };
    let mut text = String::new();
    for function in &functions {
        compilation.prefer(function);
        while !compilation.is_finished(function) && compilation.advance() {}
        for (index, step) in compilation.steps(function).iter().enumerate() {
            // A step that changed nothing may still have a reason to give.
            let is_telling = |view: &View| step.changed || !view.declined.is_empty() || !view.verdicts.is_empty();
            let Some(view) = compilation.view(function, index, None).filter(is_telling) else { continue };
            let render = if as_json { json_line } else { plain };
            text += &render(input, function, step, &view);
        }
    }
    input.report(compilation.diagnostics());
    Ok(Rendered { text, has_errors: compilation.diagnostics().iter().any(|found| found.severity == Severity::Error) })
}

fn plain(input: &Input, function: &str, step: &Step, view: &View) -> String {
    let unit = if input.is_made { "IR line" } else { "line" };
    let at = |lines: &[u32]| lines.first().map_or(String::new(), |line| format!(" at {unit} {line}"));
    let size = if step.changed { format!("{} -> {}", step.size_before, step.size_after) } else { "no change".into() };
    let mut text = format!("; *** {} on @{} ({}, {size})\n", step.name(), function.escape_debug(), step.level.name());
    for rewrite in &view.rewrites {
        let label = if rewrite.unsound { "UNSOUND rule" } else { "rule" };
        text += &format!("; {label} {}{}: {}\n", rewrite.rule, at(&rewrite.lines), rewrite.identity);
    }
    for declined in &view.declined {
        text += &format!("; declined{}: {}\n", at(&declined.lines), declined.reason);
    }
    for verdict in &view.verdicts {
        let answer = if verdict.is_vectorized { "vectorised" } else { "not vectorised" };
        text += &format!("; {answer}{}: {}\n", at(&verdict.lines), verdict.summary);
        for note in verdict::notes(verdict, input.dialect, true) {
            let place = note.lines.first().map_or(String::new(), |line| format!("{unit} {line}: "));
            text += &format!(";   {place}{}{}\n", note.opening, note.text);
        }
    }
    if step.changed {
        text += if view.after.text.is_empty() {
            "; the function is removed\n"
        } else {
            view.after.text.trim_start_matches('\n')
        };
    }
    text + "\n"
}

fn json_line(input: &Input, function: &str, step: &Step, view: &View) -> String {
    let rules = view.rewrites.iter().map(|rewrite| {
        json!({ "name": rewrite.rule, "identity": rewrite.identity, "unsound": rewrite.unsound, "lines": rewrite.lines })
    });
    let declined = view.declined.iter().map(|declined| json!({ "reason": declined.reason, "lines": declined.lines }));
    let object = json!({
        "function": function,
        "step": step.name(),
        "pass": step.pass,
        "level": step.level.name(),
        "changed": step.changed,
        "sizeBefore": step.size_before,
        "sizeAfter": step.size_after,
        "rules": rules.collect::<Vec<_>>(),
        "declined": declined.collect::<Vec<_>>(),
        "verdicts": view.verdicts.iter().map(|it| verdict::json(it, input.dialect)).collect::<Vec<_>>(),
        "before": view.before.text,
        "after": view.after.text,
        "origins": view.after.origins,
    });
    format!("{object}\n")
}

/// How long each pass took over all functions, the slowest first.
pub fn times(input: &Input, options: &Options) -> Result<String, Failed> {
    let mut start = Instant::now();
    let mut compilation = Compilation::new(&input.text, options).map_err(|errors| input.fail(&errors))?;
    let mut times = BTreeMap::from([("(reading)", start.elapsed())]);
    let mut has_more = true;
    while has_more {
        let pass = compilation.next_pass().unwrap_or("(between passes)");
        start = Instant::now();
        has_more = compilation.advance();
        *times.entry(pass).or_default() += start.elapsed();
    }
    input.report(compilation.diagnostics());
    let total: Duration = times.values().sum();
    let mut rows: Vec<_> = times.into_iter().chain([("(all)", total)]).collect();
    rows.sort_by_key(|&(_, time)| Reverse(time));
    let row = |(pass, time): (&str, Duration)| {
        format!("{:9.1} ms {:5.1}%  {pass}\n", 1e3 * time.as_secs_f64(), 100.0 * time.div_duration_f64(total))
    };
    Ok(rows.into_iter().map(row).collect())
}
