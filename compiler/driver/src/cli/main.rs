//! The `passlens` command.

mod check;
mod flags;
mod front_end;
mod input;
mod interpret;
mod link;
mod output;
mod reports;
mod trace;
mod vector_flags;
mod verdict;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use flags::{CodeFlags, InputFlags, OutputFlags, PassFlags, StageFlags, TargetFlags};
use input::{Input, warn_unused};
use passlens::{Diagnostic, Options, Output, Report};
use reports::{Printer, ReportFlags};

/// The compiler makes many small, short-lived allocations, which this serves faster than the C library.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A compiler for LLVM IR that shows its work. It is its own compiler, and calls clang or rustc only to get
/// IR from source or bitcode.
#[derive(Parser)]
#[command(
    name = "passlens",
    version,
    after_help = "Long flags take one dash or two. A FILE of -, or none, is standard input."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// IR to IR. With no passes, reads and prints
    #[command(after_help = flags::pass_list(), args_override_self = true)]
    Opt {
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        passes: PassFlags,
        #[command(flatten)]
        reports: ReportFlags,
    },
    /// IR to assembly, without the IR optimiser
    #[command(args_override_self = true)]
    Llc {
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        code: CodeFlags,
        #[command(flatten)]
        stages: StageFlags,
        #[command(flatten)]
        reports: ReportFlags,
    },
    /// Both, printing each step that changed something
    Trace {
        #[command(flatten)]
        both: Both,
        /// Print one JSON object for each step
        #[arg(long)]
        json: bool,
        /// Print how long each pass took, and no steps
        #[arg(long, conflicts_with_all = ["json", "function"])]
        time_passes: bool,
    },
    /// Print a permalink
    Link {
        #[command(flatten)]
        both: Both,
        /// The address of the page
        #[arg(long, value_name = "URL", default_value = "index.html")]
        base: String,
    },
    /// Interpret main. With passes, also name the first that changes what it does
    Run(interpret::RunFlags),
    /// Decide whether @tgt refines @src, or @tgt_x refines @src_x. With passes, check each of their steps
    Check(check::CheckFlags),
}

#[derive(clap::Args)]
struct Common {
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    target: TargetFlags,
}

#[derive(clap::Args)]
struct Both {
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    passes: PassFlags,
    #[command(flatten)]
    code: CodeFlags,
    /// Only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
}

impl Both {
    fn options(&self) -> Options {
        let mut options = self.common.target.options();
        self.passes.apply(&mut options, self.common.target.level.as_deref().or(self.passes.is_empty().then_some("2")));
        self.code.apply(&mut options);
        options
    }

    fn read(&self) -> Result<(Input, Options), Failed> {
        let mut options = self.options();
        let input = self.common.input.read(&self.common.target, &mut options)?;
        Ok((input, options))
    }
}

/// The reason has been printed.
struct Failed;

fn main() -> ExitCode {
    let arguments = match Arguments::try_parse_from(flags::normalise(std::env::args_os())) {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() => {
            _ = error.print();
            return ExitCode::FAILURE;
        }
        Err(help) => return output::print(&help.to_string()).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS),
    };
    run(arguments.command).unwrap_or(ExitCode::FAILURE)
}

fn run(command: Command) -> Result<ExitCode, Failed> {
    match command {
        Command::Opt { common, passes, reports } => {
            let mut options = common.target.options();
            passes.apply(&mut options, common.target.level.as_deref());
            translate(&common, &reports, options, passlens::optimize_reporting)
        }
        Command::Llc { common, code, stages, reports } => {
            common.target.vectors.given().for_each(|flag| warn_unused(flag, "in `llc`, which runs no vectoriser"));
            let mut options = common.target.options();
            options.passes = Some("none".into());
            code.apply(&mut options);
            let stages = stages.stages();
            translate(&common, &reports, options, |ir, options, send| {
                passlens::compile_stages_reporting(ir, options, &stages, send)
            })
        }
        Command::Trace { both, time_passes: true, .. } => {
            let (input, options) = both.read()?;
            both.common.output.write(&trace::times(&input, &options)?)
        }
        Command::Trace { both, json, .. } => {
            let (input, options) = both.read()?;
            let text = trace::render(&input, &options, both.function.as_deref(), json)?;
            both.common.output.write(&text.text)?;
            Ok(ExitCode::from(u8::from(text.has_errors)))
        }
        Command::Check(flags) => flags.run(),
        Command::Run(flags) => Ok(flags.run()),
        Command::Link { both, base } => both.common.output.write(&format!("{}\n", link::make(&both)?.url(&base))),
    }
}

fn translate(
    common: &Common,
    reports: &ReportFlags,
    mut options: Options,
    run: impl FnOnce(&str, &Options, &dyn Fn(Report)) -> Result<Output, Vec<Diagnostic>>,
) -> Result<ExitCode, Failed> {
    let filter = reports.apply(common.input.source.flags().as_deref(), &mut options)?;
    let input = common.input.read(&common.target, &mut options)?;
    let printer = Printer::new(&input, filter);
    let output = run(&input.text, &options, &|report| printer.print(report)).map_err(|errors| input.fail(&errors))?;
    input.report(&output.diagnostics);
    common.output.write(&output.text)
}
