//! `-pass-remarks`, `-print-after-all` and their relatives, which write to standard error.

use std::cell::OnceCell;

use clap::Args;
use passlens::source::shell_words;
use passlens::{Diagnostic, Options, Remark, Report, Verdict};
use passlens_protocol::words;
use regex_lite::Regex;

use crate::input::{Input, fail, report};
use crate::{Failed, output, verdict};

/// clang's names for the three kinds of remark.
const CLANG_FLAGS: [&str; 3] = ["-Rpass", "-Rpass-missed", "-Rpass-analysis"];

#[derive(Args)]
#[command(next_help_heading = "Reports, to standard error")]
pub struct ReportFlags {
    /// Say what the passes whose names match have done
    #[arg(long, value_name = "REGEX")]
    pass_remarks: Option<Regex>,
    /// Say what they declined to do, why, and what would help
    #[arg(long, value_name = "REGEX")]
    pass_remarks_missed: Option<Regex>,
    /// Give their verdict on each loop, with the cost of each width
    #[arg(long, value_name = "REGEX")]
    pass_remarks_analysis: Option<Regex>,
    /// Print the code before each pass
    #[arg(long)]
    print_before_all: bool,
    /// Print the code after each pass
    #[arg(long)]
    print_after_all: bool,
    /// Print the code before these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    print_before: Vec<String>,
    /// Print the code after these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    print_after: Vec<String>,
    /// Print the code after each pass that changes it. quiet does not mention the others
    #[arg(long, value_name = "STYLE", value_parser = ["verbose", "quiet"])]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "verbose")]
    print_changed: Option<String>,
    /// Print only these functions
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    filter_print_funcs: Vec<String>,
    /// Print the whole module each time
    #[arg(long)]
    print_module_scope: bool,
}

/// The passes whose remarks of each kind are printed.
pub struct RemarkFilter {
    done: Option<Regex>,
    missed: Option<Regex>,
    analysis: Option<Regex>,
}

impl ReportFlags {
    /// clang's own flags for remarks count too.
    pub fn apply(&self, clang_flags: Option<&str>, options: &mut Options) -> Result<RemarkFilter, Failed> {
        let clang_flags = shell_words(clang_flags).map_err(fail)?;
        let [done, missed, analysis] = CLANG_FLAGS.map(|flag| pattern_of(flag, &clang_flags));
        let filter = RemarkFilter {
            done: done?.or(self.pass_remarks.clone()),
            missed: missed?.or(self.pass_remarks_missed.clone()),
            analysis: analysis?.or(self.pass_remarks_analysis.clone()),
        };
        let steps = OnceCell::new();
        let steps = || steps.get_or_init(passlens::passes).iter().map(|pass| pass.name);
        for pattern in [&filter.done, &filter.missed, &filter.analysis].into_iter().flatten() {
            let matching: Vec<_> = steps().filter(|name| pattern.is_match(name)).map(String::from).collect();
            if matching.is_empty() {
                report(&[Diagnostic::warning(format!("`{pattern}` matches the name of no pass"))]);
            }
            options.reports.remarks.extend(matching);
        }
        for name in self.print_before.iter().chain(&self.print_after).filter(|&name| steps().all(|it| it != name)) {
            report(&[Diagnostic::warning(format!("passlens has no pass named `{name}` to print the code at"))]);
        }
        let dumps = &mut options.reports.dumps;
        (dumps.before_all, dumps.after_all) = (self.print_before_all, self.print_after_all);
        (dumps.before, dumps.after) = (self.print_before.clone(), self.print_after.clone());
        dumps.changed = self.print_changed.is_some();
        dumps.quiet = self.print_changed.as_deref() == Some("quiet");
        dumps.functions.clone_from(&self.filter_print_funcs);
        dumps.module_scope = self.print_module_scope;
        Ok(filter)
    }
}

fn pattern_of(flag: &str, clang_flags: &[String]) -> Result<Option<Regex>, Failed> {
    let given = clang_flags.iter().rev().find_map(|word| match word.strip_prefix(flag)? {
        "" => Some(""),
        rest => rest.strip_prefix('='),
    });
    given.map(Regex::new).transpose().map_err(|error| fail(Diagnostic::error(format!("in `{flag}`: {error}"))))
}

pub struct Printer<'a> {
    input: &'a Input,
    filter: RemarkFilter,
    /// For each line of the IR, where its text starts.
    columns: OnceCell<Vec<usize>>,
}

impl<'a> Printer<'a> {
    pub fn new(input: &'a Input, filter: RemarkFilter) -> Self {
        Self { input, filter, columns: OnceCell::new() }
    }

    pub fn print(&self, report: Report) {
        match report {
            Report::Dump(text) => output::say(text.strip_suffix('\n').unwrap_or(&text)),
            Report::Remark(remark) => self.print_remark(&remark),
            _ => {}
        }
    }

    fn print_remark(&self, remark: &Remark) {
        let asks = |pattern: &Option<Regex>| pattern.as_ref().is_some_and(|pattern| pattern.is_match(remark.pass));
        let is_analysed = remark.verdict.is_some() && asks(&self.filter.analysis);
        if !is_analysed && !asks(if remark.is_done { &self.filter.done } else { &self.filter.missed }) {
            return;
        }
        // Scripts look for LLVM's words.
        let (opening, ours) = match remark.verdict {
            Some(Verdict { is_loop: true, is_vectorized: true, .. }) => {
                ("vectorized loop: ", "The loop is vectorised: ")
            }
            Some(Verdict { is_loop: true, .. }) => ("loop not vectorized: ", "The loop is not vectorised, because "),
            _ => ("", ""),
        };
        let message = remark.message.strip_prefix(ours).unwrap_or(&remark.message);
        let place = self.place(remark, &remark.lines);
        output::say(&format!("remark: {place}: {opening}{message} [{}]", remark.pass));
        for note in remark.verdict.iter().flat_map(|it| verdict::notes(it, self.input.dialect, is_analysed)) {
            let place = if note.lines.is_empty() { place.clone() } else { self.place(remark, note.lines) };
            output::say(&format!("note: {place}: {}{}", note.opening, note.text));
        }
    }

    fn place(&self, remark: &Remark, lines: &[u32]) -> String {
        let in_source = |line: &u32| remark.positions.iter().find(|(known, _)| known == line);
        if let Some((_, position)) = lines.iter().find_map(in_source) {
            // A function's own position has no column.
            let has_column = position.rsplit(':').take(2).all(|number| number.parse::<u32>().is_ok());
            return if has_column { position.clone() } else { format!("{position}:0") };
        }
        let column_of = |line: &str| 1 + line.len() - line.trim_start().len();
        let columns = self.columns.get_or_init(|| words::lines(&self.input.text).map(column_of).collect());
        let line = lines.first().map_or(0, |&line| line as usize);
        format!("{}:{line}:{}", self.input.name, columns.get(line.wrapping_sub(1)).unwrap_or(&0))
    }
}
