//! The `passlens` command.

mod check;
mod flags;
mod input;
mod interpret;
mod output;
mod trace;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use flags::{CodeFlags, InputFlags, OutputFlags, PassFlags, StageFlags, TargetFlags};
use input::Input;
use passlens::{Diagnostic, Options, Output};
use passlens_protocol::{Link, Settings, View};

/// The compiler makes many small, short-lived allocations, which this serves faster than the C library.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A compiler for LLVM IR that shows its work. It is its own compiler, and does not run LLVM.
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
    /// Decide whether @tgt refines @src. With passes, check each of their steps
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
        Command::Opt { common, passes } => {
            let mut options = common.target.options();
            passes.apply(&mut options, common.target.level.as_deref());
            translate(&common, |ir| passlens::optimize(ir, &options))
        }
        Command::Llc { common, code, stages } => {
            let mut options = common.target.options();
            options.passes = Some("none".into());
            code.apply(&mut options);
            translate(&common, |ir| passlens::compile_stages(ir, &options, &stages.stages()))
        }
        Command::Trace { both, time_passes: true, .. } => {
            both.common.output.write(&trace::times(&both.common.input.read()?, &both.options())?)
        }
        Command::Trace { both, json, .. } => {
            let input = both.common.input.read()?;
            let text = trace::render(&input, &both.options(), both.function.as_deref(), json)?;
            both.common.output.write(&text.text)?;
            Ok(ExitCode::from(u8::from(text.has_errors)))
        }
        Command::Check(flags) => flags.run(),
        Command::Run(flags) => Ok(flags.run()),
        Command::Link { both, base } => {
            let link = link(both.common.input.read()?, both.options(), both.function)?;
            both.common.output.write(&format!("{}\n", link.url(&base)))
        }
    }
}

fn translate(common: &Common, run: impl FnOnce(&str) -> Result<Output, Vec<Diagnostic>>) -> Result<ExitCode, Failed> {
    let input = common.input.read()?;
    let output = run(&input.text).map_err(|errors| input.fail(&errors))?;
    input.report(&output.diagnostics);
    common.output.write(&output.text)
}

fn link(input: Input, options: Options, function: Option<String>) -> Result<Link, Failed> {
    let compilation = passlens::Compilation::new(&input.text, &options).map_err(|errors| input.fail(&errors))?;
    input.report(compilation.diagnostics());
    let function = function.map(|name| input.find_function(&compilation, &name)).transpose()?;
    if options.features.is_some() {
        input.report(&[Diagnostic::warning("a link does not carry `-mattr`")]);
    }
    if options.verify_each {
        input::warn_unused("--verify-each", "in a link");
    }
    if options.relocation_model.is_some() {
        input.report(&[Diagnostic::warning("a link does not carry `-relocation-model`")]);
    }
    let settings = Settings {
        target: options.target,
        cpu: options.cpu,
        passes: options.passes,
        ignore_optnone: options.ignore_optnone,
        disabled_passes: options.disabled_passes,
        disabled_rules: options.disabled_rules,
        intel_syntax: options.intel_syntax,
        ..Settings::default()
    };
    Ok(Link { text: input.text, settings, view: View { function, ..View::default() }, ..Link::default() })
}
