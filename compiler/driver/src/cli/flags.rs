//! The flags that commands share, spelt as LLVM's tools spell them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use passlens::{CodeSize, Diagnostic, Options, Stages};

use crate::front_end::{Kind, SourceFlags};
use crate::input::{Contents, Input, warn_unused};
use crate::vector_flags::VectorFlags;
use crate::{Failed, output};

/// Gives long flags their second dash, and turns the old `-instcombine` into `--passes=instcombine`.
pub fn normalise(args: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut normal: Vec<OsString> = Vec::new();
    let mut are_files = false;
    for arg in args {
        let is_for_front_end = normal.last().is_some_and(|last| last == "--flags");
        are_files |= arg == "--" && !is_for_front_end;
        normal.push(if are_files || is_for_front_end { arg } else { normal_flag(arg) });
    }
    normal
}

fn normal_flag(arg: OsString) -> OsString {
    let Some(flag) = arg.to_str().filter(|text| text.starts_with('-')).map(|text| text.trim_start_matches('-')) else {
        return arg;
    };
    let key = flag.split('=').next().unwrap_or(flag);
    let is_level = key.len() == 2 && key.starts_with('O');
    let is_language = key.strip_prefix('x').and_then(Kind::named).is_some();
    if passlens_opt::passes::find(flag).is_some() {
        format!("--passes={flag}").into()
    } else if is_level || is_language {
        format!("-{flag}").into()
    } else if key.len() > 1 {
        format!("--{flag}").into()
    } else {
        arg
    }
}

pub fn pass_list() -> String {
    let line = |pass: &&passlens_opt::Pass| format!("\n  {:25} {}", pass.name, pass.summary);
    format!("Passes:{}", passlens_opt::passes::ALL.iter().map(line).collect::<String>())
}

fn pass_name(name: &str) -> Result<String, String> {
    accept(name, passlens::names::check_pass(name))
}

fn rule_name(name: &str) -> Result<String, String> {
    accept(name, passlens::names::check_rule(name))
}

/// An empty name is what a script's empty list gives.
fn accept(name: &str, checked: Result<(), Diagnostic>) -> Result<String, String> {
    match checked {
        Err(error) if !name.is_empty() => Err(format!("{}; {}", error.message, error.help.unwrap_or_default())),
        _ => Ok(name.to_owned()),
    }
}

#[derive(Args)]
pub struct InputFlags {
    /// LLVM IR as text or bitcode, or source in C, C++, OpenCL, HIP or Rust
    file: Option<PathBuf>,
    #[command(flatten)]
    pub source: SourceFlags,
}

impl InputFlags {
    pub fn contents(&self) -> Result<Contents, Failed> {
        Contents::read(self.file.as_deref())
    }

    /// Leaves `options` fit for the IR.
    pub fn read(&self, target: &TargetFlags, options: &mut Options) -> Result<Input, Failed> {
        self.source.to_ir(self.contents()?, target.level.as_deref(), options)
    }
}

#[derive(Args)]
pub struct OutputFlags {
    /// Write here, not to standard output
    #[arg(short = 'o', value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write text, as is always done
    #[arg(short = 'S')]
    text: bool,
    /// Write nothing
    #[arg(long)]
    disable_output: bool,
}

impl OutputFlags {
    pub fn write(&self, text: &str) -> Result<ExitCode, Failed> {
        match self.output.as_ref().filter(|path| path.as_os_str() != "-") {
            Some(_) if self.disable_output => warn_unused("-o", "with `--disable-output`"),
            None if self.disable_output => {}
            Some(path) => output::save(path, text)?,
            None => output::print(text)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(Args)]
pub struct TargetFlags {
    /// How hard to optimise
    #[arg(short = 'O', value_parser = ["0", "1", "2", "3", "s", "z"])]
    pub level: Option<String>,
    /// A triple or a target's name. By default, the input's own triple
    #[arg(long, value_name = "TRIPLE", alias = "march", alias = "target")]
    mtriple: Option<String>,
    /// One of the target's CPUs
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// Features to switch on or off, as in +avx2,-fma
    #[arg(long, value_name = "FEATURES")]
    mattr: Vec<String>,
    /// Optimise functions marked optnone too
    #[arg(long)]
    ignore_optnone: bool,
    /// Keep these rules from firing
    #[arg(long, value_name = "RULES", value_delimiter = ',', value_parser = rule_name)]
    disable_rule: Vec<String>,
    /// Verify the code after every step
    #[arg(long, alias = "verify-machineinstrs")]
    verify_each: bool,
    #[command(flatten)]
    pub vectors: VectorFlags,
}

impl TargetFlags {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.target.clone_from(&self.mtriple);
        options.cpu.clone_from(&self.mcpu);
        options.features = (!self.mattr.is_empty()).then(|| self.mattr.join(","));
        set_code_level(&mut options, self.level.as_deref());
        options.ignore_optnone = self.ignore_optnone;
        options.disabled_rules.clone_from(&self.disable_rule);
        options.verify_each = self.verify_each;
        self.vectors.apply(&mut options);
        options
    }
}

fn set_code_level(options: &mut Options, level: Option<&str>) {
    options.plain_code = level == Some("0");
    options.code_size = match level {
        Some("s") => CodeSize::Small,
        Some("z") => CodeSize::Smallest,
        _ => CodeSize::Any,
    };
}

/// Puts a level such as `Os` in the place of the one that was chosen. A pipeline that has none gets none.
pub fn override_level(options: &mut Options, level: &str) {
    set_code_level(options, level.strip_prefix('O'));
    if let Some(passes) = &mut options.passes
        && matches!(passes.split(',').next().map(str::as_bytes), Some([b'O', b'0'..=b'3' | b's' | b'z']))
    {
        passes.replace_range(..2, level);
    }
}

#[derive(Args)]
pub struct PassFlags {
    /// A pipeline, as in sroa,instcombine or function(loop(indvars)) or default<O2>
    #[arg(long, short = 'p', value_name = "PIPELINE")]
    passes: Vec<String>,
    /// Skip these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',', value_parser = pass_name)]
    disable_pass: Vec<String>,
}

impl PassFlags {
    pub fn is_empty(&self) -> bool {
        self.passes.is_empty()
    }

    /// The level's passes run first.
    pub fn apply(&self, options: &mut Options, level: Option<&str>) {
        let parts: Vec<String> =
            level.map(|level| format!("O{level}")).into_iter().chain(self.passes.clone()).collect();
        options.passes = Some(if parts.is_empty() { "none".into() } else { parts.join(",") });
        options.disabled_passes.clone_from(&self.disable_pass);
    }
}

/// The passes to judge, for the commands that can.
#[derive(Args)]
pub struct PipelineFlags {
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    passes: PassFlags,
}

impl PipelineFlags {
    pub fn names_passes(&self) -> bool {
        self.target.level.is_some() || !self.passes.is_empty()
    }

    /// The input, and the options for it if a pass is asked for.
    pub fn read(&self, input: &InputFlags) -> Result<(Input, Option<Options>), Failed> {
        let contents = input.contents()?;
        if !self.names_passes() {
            self.warn_of_unused(input.source.language(&contents).is_some());
        }
        let mut options = self.target.options();
        self.passes.apply(&mut options, self.target.level.as_deref());
        let input = input.source.to_ir(contents, self.target.level.as_deref(), &mut options)?;
        Ok((input, self.names_passes().then_some(options)))
    }

    /// A second file, to which the flags of the first apply.
    pub fn read_other(&self, input: &InputFlags, path: &Path) -> Result<Input, Failed> {
        input.source.to_ir(Contents::read(Some(path))?, self.target.level.as_deref(), &mut self.target.options())
    }

    /// Names the flags that only bear on passes. Those for a machine bear on clang too.
    fn warn_of_unused(&self, is_for_clang: bool) {
        let target = &self.target;
        let flags = [
            ("-mtriple", target.mtriple.is_some() && !is_for_clang),
            ("-mcpu", target.mcpu.is_some() && !is_for_clang),
            ("-mattr", !target.mattr.is_empty() && !is_for_clang),
            ("--ignore-optnone", target.ignore_optnone),
            ("--disable-rule", !target.disable_rule.is_empty()),
            ("--disable-pass", !self.passes.disable_pass.is_empty()),
            ("--verify-each", target.verify_each),
        ];
        let given = flags.into_iter().filter(|&(_, is_given)| is_given).map(|(flag, _)| flag);
        for flag in given.chain(target.vectors.given()) {
            warn_unused(flag, "unless passes are named, as with `-O2`");
        }
    }
}

#[derive(Args)]
pub struct CodeFlags {
    /// The syntax of x86 assembly
    #[arg(long, value_name = "SYNTAX", value_parser = ["att", "intel"])]
    x86_asm_syntax: Option<String>,
    /// How addresses are made. A model that the target cannot follow gets a notice
    #[arg(long, value_name = "MODEL", value_parser = ["static", "pic", "dynamic-no-pic", "ropi", "rwpi", "ropi-rwpi"])]
    relocation_model: Option<String>,
    #[arg(long, value_parser = ["asm"], hide = true)]
    filetype: Option<String>,
}

impl CodeFlags {
    pub fn apply(&self, options: &mut Options) {
        options.intel_syntax = self.x86_asm_syntax.as_deref() == Some("intel");
        options.relocation_model.clone_from(&self.relocation_model);
    }
}

#[derive(Args)]
pub struct StageFlags {
    /// Print the code as it is after this stage. Machine IR can be read back
    #[arg(long, value_name = "STAGE")]
    stop_after: Option<String>,
    /// Given machine IR, go on from after this stage
    #[arg(long, value_name = "STAGE")]
    start_after: Option<String>,
    /// Given machine IR, run only these stages
    #[arg(long, value_name = "STAGES", value_delimiter = ',', conflicts_with_all = ["stop_after", "start_after"])]
    run_pass: Vec<String>,
}

impl StageFlags {
    pub fn stages(self) -> Stages {
        let mut stages = Stages::default();
        (stages.start_after, stages.stop_after, stages.only) = (self.start_after, self.stop_after, self.run_pass);
        stages
    }
}
