//! `passlens check`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use passlens::Diagnostic;
use passlens_check::refine::{self, Side, Verdict};
use passlens_ir::Module;

use crate::Failed;
use crate::flags::{InputFlags, PipelineFlags};
use crate::input::{Input, fail};

#[derive(Args)]
pub struct CheckFlags {
    #[command(flatten)]
    input: InputFlags,
    /// A second file, whose functions must refine those of the same name in the first
    target_file: Option<PathBuf>,
    /// How much work each check may do, in millions of the solver's steps
    #[arg(long, value_name = "N", default_value_t = refine::Options::default().budget / MILLION)]
    budget: u64,
    /// Go by the LangRef alone, also where Alive2 reads it otherwise. Passes are always checked like this
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    pipeline: PipelineFlags,
}

const MILLION: u64 = 1_000_000;

/// A verdict, what it is about, and what else to show with it.
struct Finding(Verdict, String, String);

impl CheckFlags {
    pub fn run(&self) -> Result<ExitCode, Failed> {
        let (input, options) = self.pipeline.read(&self.input)?;
        let findings = match (&options, &self.target_file) {
            (Some(_), Some(_)) => return Err(fail(Diagnostic::error("give either passes or a second file, not both"))),
            (Some(options), None) => self.check_steps(&input, options)?,
            (None, Some(path)) => self.check_files(&input, &self.pipeline.read_other(&self.input, path)?)?,
            (None, None) => self.check_pairs(&input)?,
        };
        let count = |word| findings.iter().filter(|finding| finding.0.word() == word).count();
        let (word, status) =
            [("refuted", 2), ("unknown", 3)].into_iter().find(|it| count(it.0) != 0).unwrap_or(("proved", 0));
        let mut text = String::new();
        if let ([Finding(verdict, ..)], None) = (&findings[..], options) {
            text = format!("{verdict}\n");
        } else {
            text += &format!(
                "{word}: {} proved, {} unknown, {} refuted\n",
                count("proved"),
                count("unknown"),
                count("refuted")
            );
            text.extend(
                findings.iter().map(|Finding(verdict, subject, details)| format!("{subject}: {verdict}\n{details}")),
            );
        }
        crate::output::print(&text)?;
        Ok(ExitCode::from(status))
    }

    fn check(&self, source: Side, target: Side) -> Verdict {
        let budget = self.budget.saturating_mul(MILLION);
        let strict = self.strict || self.pipeline.names_passes();
        refine::check(source, target, &refine::Options { budget, strict }, &mut |_| true)
    }

    fn check_all(&self, input: &Input, pairs: Vec<(Side, Side)>, if_none: Diagnostic) -> Result<Vec<Finding>, Failed> {
        if pairs.is_empty() {
            return Err(input.fail(&[if_none]));
        }
        let name = |side: Side| format!("@{}", side.module.name_of(side.function));
        if let Some(&(source, target)) = pairs.iter().find(|(source, target)| source.signature() != target.signature())
        {
            let types = format!("`{}` in the source, but `{}` in the target", source.signature(), target.signature());
            let error = Diagnostic::error(format!("{} has the type {types}", name(source)));
            return Err(input.fail(&[error.at_origin(&source.module.ctx, source.module[source.function].origin)]));
        }
        Ok(pairs
            .into_iter()
            .map(|(source, target)| Finding(self.check(source, target), name(source), String::new()))
            .collect())
    }

    fn check_pairs(&self, input: &Input) -> Result<Vec<Finding>, Failed> {
        let module = input.parse()?;
        let side = |function| Side { module: &module, function };
        let pairs = refine::pairs(&module).into_iter().map(|(source, target)| (side(source), side(target)));
        let help = "define @src and @tgt, give a second file, or name the passes to check, as in -O2";
        self.check_all(
            input,
            pairs.collect(),
            Diagnostic::error("there is no pair of functions to check").with_help(help),
        )
    }

    fn check_files(&self, source: &Input, target: &Input) -> Result<Vec<Finding>, Failed> {
        let (before, after): (Module, Module) = (source.parse()?, target.parse()?);
        let pair = |function| {
            let name = before.name_of(function);
            let twin = after.find(&*name).or_else(|| after.find(format!("tgt{}", name.strip_prefix("src")?)));
            let twin = twin.filter(|&twin| after[twin].body().is_some())?;
            Some((Side { module: &before, function }, Side { module: &after, function: twin }))
        };
        let error = Diagnostic::error("the two files define no function with the same name");
        self.check_all(source, before.definitions().filter_map(pair).collect(), error)
    }

    fn check_steps(&self, input: &Input, options: &passlens::Options) -> Result<Vec<Finding>, Failed> {
        let mut findings = Vec::new();
        let finished = passlens::each_change(&input.text, options, |change| {
            if let Some(function) = change.function {
                let verdict =
                    self.check(Side { module: change.before, function }, Side { module: change.after, function });
                let details = if matches!(verdict, Verdict::Refuted(_)) { change.details() } else { String::new() };
                findings.push(Finding(verdict, change.to_string(), details));
            }
            true
        });
        finished.map_err(|error| input.fail(&[error]))?;
        Ok(findings)
    }
}
