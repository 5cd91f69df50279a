//! `passlens link`.

use passlens::source::FrontEnd;
use passlens::{Compilation, Diagnostic, Options};
use passlens_protocol::{Language, Link, MAX_IR_BYTES, Settings, View};

use crate::input::{Contents, Input, fail, report, warn_unused};
use crate::{Both, Failed};

pub fn make(flags: &Both) -> Result<Link, Failed> {
    let input = &flags.common.input;
    let level = flags.common.target.level.as_deref();
    let contents = input.contents()?;
    let mut options = flags.options();
    let link = match input.source.language(&contents) {
        Some(language) => of_source(contents, language, flags, &options)?,
        None => of_ir(input.source.to_ir(contents, level, &mut options)?, flags.function.as_deref(), &options)?,
    };
    if options.features.is_some() {
        report(&[Diagnostic::warning("a link does not carry `-mattr`")]);
    }
    if options.verify_each {
        warn_unused("--verify-each", "in a link");
    }
    if options.relocation_model.is_some() {
        report(&[Diagnostic::warning("a link does not carry `-relocation-model`")]);
    }
    Ok(link)
}

fn of_ir(input: Input, function: Option<&str>, options: &Options) -> Result<Link, Failed> {
    let compilation = Compilation::new(&input.text, options).map_err(|errors| input.fail(&errors))?;
    input.report(compilation.diagnostics());
    let function = function.map(|name| input.find_function(&compilation, name)).transpose()?;
    Ok(Link {
        text: input.text,
        settings: settings(options),
        view: View { function, ..View::default() },
        ..Link::default()
    })
}

/// The page has a clang of its own, so none runs here, and only the settings can be checked.
fn of_source(source: Contents, language: Language, flags: &Both, options: &Options) -> Result<Link, Failed> {
    let mut settings = Settings { lang: Some(language), flags: flags.common.input.source.flags(), ..settings(options) };
    if let Some(level) = settings.level().filter(|_| flags.common.target.level.is_none()) {
        settings.passes = Some(level.into());
    }
    report(&FrontEnd::new(language, &settings).map_err(fail)?.warnings);
    check_pipeline(options)?;

    let text = passlens::decode(source.bytes.clone());
    if text.len() > MAX_IR_BYTES {
        return Err(source.too_large());
    }
    if text.contains(char::REPLACEMENT_CHARACTER) && str::from_utf8(&source.bytes).is_err() {
        report(&[Diagnostic::warning(format!("a link holds UTF-8, so the other bytes of {} are lost", source.name))]);
    }
    let is_neighbour = |header: &&str| source.folder().is_some_and(|folder| folder.join(header).is_file());
    for header in text.lines().filter_map(quoted_include).filter(is_neighbour) {
        let warning = Diagnostic::warning(format!("a link holds one file, so the page will not find `{header}`"));
        report(&[warning.with_help("put its text in the place of the `#include`")]);
    }
    let function = flags.function.as_deref().map(|name| name.strip_prefix('@').unwrap_or(name).to_owned());
    Ok(Link { text, settings, view: View { function, ..View::default() }, ..Link::default() })
}

fn check_pipeline(options: &Options) -> Result<(), Failed> {
    let mut only_passes = Options::default();
    only_passes.passes.clone_from(&options.passes);
    passlens::optimize("declare void @f()", &only_passes).map(drop).map_err(|errors| Input::default().fail(&errors))
}

/// The name in `#include "name"`.
fn quoted_include(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?;
    Some(rest.trim_start().strip_prefix('"')?.split_once('"')?.0)
}

fn settings(options: &Options) -> Settings {
    let options = options.clone();
    Settings {
        target: options.target,
        cpu: options.cpu,
        passes: options.passes,
        ignore_optnone: options.ignore_optnone,
        disabled_passes: options.disabled_passes,
        disabled_rules: options.disabled_rules,
        intel_syntax: options.intel_syntax,
        vector_width: options.vector_width,
        vector_interleave: options.vector_interleave,
        vectorize_loops: options.vectorize_loops,
        vectorize_slp: options.vectorize_slp,
        ..Settings::default()
    }
}
