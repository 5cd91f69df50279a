//! clang's command line for a log of what `opt` would do, in as much detail as the size of the module allows.

use passlens_protocol::{Diagnostic, Settings, Severity};

use super::advice;
use super::detail::Detail;
use super::input::Input;
use crate::compiled;

const OUTPUT: &[&str] = &["-S", "-emit-llvm", "-fno-discard-value-names", "-Wno-override-module"];
const REMARKS: &[&str] = &["-Rpass=.*", "-Rpass-missed=.*", "-Rpass-analysis=.*"];
/// clang would add a pass that `opt` lacks.
const NO_ASSIGNMENT_TRACKING: &[&str] = &["-Xclang", "-fexperimental-assignment-tracking=disabled"];

const LOG: &[&str] = &["-print-changed", "-print-inst-debug-locs"];
/// Nothing is printed after a pass that deletes its loop. Its result is what the next pass to change anything starts
/// from, or else the first pass over the next loop.
const AFTER_DELETIONS: &[&str] = &["-print-before-changed", "-print-before=loop-idiom"];
/// The first keeps a line where two instructions merge. The second spares the module a flag with a version.
const ADDED_LOCATIONS: &[&str] = &["-pick-merged-source-locations", "-disable-auto-upgrade-debug-info"];

/// clang's flags that tune the pipeline, without their `-f` or `-fno-`. Its other flags have done their work in the IR.
const TUNINGS: &[&str] =
    &["unroll-loops", "vectorize", "tree-vectorize", "slp-vectorize", "tree-slp-vectorize", "loop-interchange"];
/// How LLVM's options start that would write into the log, or leave parts out of it.
const DISTURBING: &[&str] = &["print-", "filter-", "debug", "stats", "time-passes", "ir-dump-", "help", "version"];

pub struct Command {
    pub arguments: Vec<String>,
    /// What was not honoured, and what the log will lack.
    pub diagnostics: Vec<Diagnostic>,
}

impl Command {
    pub fn new(input: &Input, level: &str, settings: &Settings) -> Result<Self, Diagnostic> {
        let mut command = Command { arguments: Vec::new(), diagnostics: Vec::new() };
        command.add(&[&format!("--target={}", input.module.triple), &format!("-{level}")]);
        if ["amdgcn", "nvptx"].iter().any(|gpu| input.module.triple.starts_with(gpu)) {
            command.add(&["-nogpulib"]);
        }
        command.add(OUTPUT);
        command.tune_as_opt(level);
        command.ask_for_log(input)?;
        command.steer_vectorisers(settings);
        command.add_flags(passlens::source::split_flags(settings).map_err(|error| compiled::diagnostic(&error))?);
        if !settings.disabled_passes.is_empty() || !settings.disabled_rules.is_empty() {
            let message = "The switches for passlens's passes and rules do not apply to LLVM's.";
            let help = "a flag such as `-mllvm -opt-disable=licm,gvn` switches off passes of LLVM's";
            command.diagnostics.push(advice(Severity::Warning, message, help));
        }
        Ok(command)
    }

    fn add(&mut self, arguments: &[&str]) {
        self.arguments.extend(arguments.iter().map(|&argument| argument.to_owned()));
    }

    fn add_for_llvm(&mut self, options: &[&str]) {
        options.iter().for_each(|option| self.add(&["-mllvm", option]));
    }

    fn tune_as_opt(&mut self, level: &str) {
        self.add(NO_ASSIGNMENT_TRACKING);
        match level {
            "O1" => self.add(&["-funroll-loops"]),
            "Oz" => self.add(&["-fno-slp-vectorize"]),
            _ => {}
        }
    }

    /// LLVM takes the last of a repeated option, so the flags still override these.
    fn steer_vectorisers(&mut self, settings: &Settings) {
        let forced = Settings { vectorize_loops: None, vectorize_slp: None, ..settings.clone() };
        forced.vector_options().iter().for_each(|option| self.add_for_llvm(&[option]));
        for (is_on, name) in [(settings.vectorize_loops, "vectorize"), (settings.vectorize_slp, "slp-vectorize")] {
            self.arguments.extend(is_on.map(|is_on| format!("-f{}{name}", if is_on { "" } else { "no-" })));
        }
    }

    fn ask_for_log(&mut self, input: &Input) -> Result<(), Diagnostic> {
        let detail = Detail::affordable(input)?;
        self.add(REMARKS);
        self.add_for_llvm(LOG);
        self.add_for_llvm(AFTER_DELETIONS);
        self.add_for_llvm(&[if detail.has_modules { "-print-module-scope" } else { "-print-loop-func-scope" }]);
        if detail.has_account {
            self.add_for_llvm(&["-debug-only=instcombine"]);
        }
        if !input.has_debug_info {
            self.add_for_llvm(ADDED_LOCATIONS);
        }
        self.diagnostics.extend(detail.losses());
        Ok(())
    }

    /// They come last, so they override ours.
    fn add_flags(&mut self, flags: Vec<String>) {
        let mut flags = flags.iter().map(String::as_str);
        while let Some(flag) = flags.next() {
            let option = if flag == "-mllvm" { flags.next() } else { flag.strip_prefix("-mllvm=") };
            let tuning = flag.strip_prefix("-fno-").or_else(|| flag.strip_prefix("-f"));
            match option {
                Some(option) if DISTURBING.iter().any(|start| option.trim_start_matches('-').starts_with(start)) => {
                    let message = format!("`{option}` is left out, since it would disturb the log of LLVM's passes.");
                    self.diagnostics.push(Diagnostic::general(Severity::Warning, message));
                }
                Some(option) => self.add_for_llvm(&[option]),
                None if tuning.is_some_and(|name| TUNINGS.contains(&name)) => self.add(&[flag]),
                None => {}
            }
        }
    }
}
