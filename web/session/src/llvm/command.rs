//! clang's command line for a log of what `opt` would do, in as much detail as the size of the module allows.

use passlens_protocol::{Diagnostic, Settings, Severity};

use super::advice;
use super::input::Input;
use crate::compiled;

/// Under `-print-module-scope` each pass over a function prints the module, so the work is its size times their number.
const MAX_BYTES_TIMES_FUNCTIONS: usize = 150_000;
/// For each instruction that InstCombine mentions, LLVM numbers the whole function, so the work is their sizes squared.
const MAX_SQUARED_SIZES: usize = 500_000;
const MAX_INSTRUCTIONS: usize = 20_000;

const OUTPUT: &[&str] = &["-S", "-emit-llvm", "-fno-discard-value-names", "-Wno-override-module"];
const REMARKS: &[&str] = &["-Rpass=.*", "-Rpass-missed=.*", "-Rpass-analysis=.*"];
/// clang would add a pass that `opt` lacks.
const NO_ASSIGNMENT_TRACKING: &[&str] = &["-Xclang", "-fexperimental-assignment-tracking=disabled"];

const LOG: &[&str] = &["-print-changed", "-print-inst-debug-locs"];
/// `-print-changed` prints nothing after a pass that deletes what it ran on, and `-print-after` prints the module.
const WHOLE_MODULES: &[&str] = &[
    "-print-module-scope",
    "-print-after=loop-deletion,loop-unroll-full,loop-simplifycfg,simple-loop-unswitch,inline,argpromotion",
];
/// Here the result of such a pass is taken from the pass that comes next.
const FUNCTIONS_ALONE: &[&str] =
    &["-print-loop-func-scope", "-print-before=loop-instsimplify,loop-idiom,loop-rotate,sroa,loop-distribute"];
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
        if input.contents.target == "amdgpu" {
            command.add(&["-nogpulib"]);
        }
        command.add(OUTPUT);
        command.tune_as_opt(level);
        command.ask_for_log(input)?;
        command.add_flags(passlens::source::split_flags(settings).map_err(|error| compiled::diagnostic(&error))?);
        if !settings.disabled_passes.is_empty() || !settings.disabled_rules.is_empty() {
            command.warn("The switches for passlens's passes and rules do not apply to LLVM's.");
        }
        Ok(command)
    }

    fn add(&mut self, arguments: &[&str]) {
        self.arguments.extend(arguments.iter().map(|&argument| argument.to_owned()));
    }

    fn add_for_llvm(&mut self, options: &[&str]) {
        options.iter().for_each(|option| self.add(&["-mllvm", option]));
    }

    fn warn(&mut self, message: &str) {
        self.diagnostics.push(Diagnostic::general(Severity::Warning, message.to_owned()));
    }

    fn tune_as_opt(&mut self, level: &str) {
        self.add(NO_ASSIGNMENT_TRACKING);
        match level {
            "O1" => self.add(&["-funroll-loops"]),
            "Oz" => self.add(&["-fno-slp-vectorize"]),
            _ => {}
        }
    }

    fn ask_for_log(&mut self, input: &Input) -> Result<(), Diagnostic> {
        let sizes: Vec<usize> = input.module.definitions().map(|id| input.module.body(id).size()).collect();
        let instructions: usize = sizes.iter().sum();
        if instructions > MAX_INSTRUCTIONS {
            let message = format!(
                "This module has {instructions} instructions, and LLVM's passes can be shown for {MAX_INSTRUCTIONS}."
            );
            return Err(advice(Severity::Error, &message, "cut it down, or paste a log of your own `opt`"));
        }
        let has_modules = input.bytes.saturating_mul(sizes.len()) <= MAX_BYTES_TIMES_FUNCTIONS;
        let has_account = sizes.iter().map(|size| size * size).sum::<usize>() <= MAX_SQUARED_SIZES;
        self.add(REMARKS);
        self.add_for_llvm(LOG);
        self.add_for_llvm(if has_modules { WHOLE_MODULES } else { FUNCTIONS_ALONE });
        if has_account {
            self.add_for_llvm(&["-debug-only=instcombine"]);
        }
        if !input.has_debug_info {
            self.add_for_llvm(ADDED_LOCATIONS);
        }
        self.diagnostics.extend(losses(has_modules, has_account));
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
                    self.warn(&format!("`{option}` is left out, since it would disturb the log of LLVM's passes."));
                }
                Some(option) => self.add_for_llvm(&[option]),
                None if tuning.is_some_and(|name| TUNINGS.contains(&name)) => self.add(&[flag]),
                None => {}
            }
        }
    }
}

fn losses(has_modules: bool, has_account: bool) -> Option<Diagnostic> {
    let modules = "LLVM prints each function without the rest, so Check often cannot judge, and Run and \"Open as \
                   input\" lose metadata";
    let account = "InstCombine gives no account of its rewrites";
    let lost = match (has_modules, has_account) {
        (true, true) => return None,
        (false, true) => modules.to_owned(),
        (true, false) => account.to_owned(),
        (false, false) => format!("{modules}. {account}"),
    };
    Some(advice(Severity::Note, &format!("This module is large. {lost}."), "a smaller one has everything"))
}
