//! Reading an input, and printing diagnostics with the lines that they are about.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use passlens::{Compilation, Diagnostic, Severity};
use passlens_protocol::MAX_IR_BYTES;

use crate::Failed;

#[derive(Default)]
pub struct Input {
    name: String,
    pub text: String,
}

/// Prints an error that is about no input.
pub fn fail(error: Diagnostic) -> Failed {
    Input::default().fail(&[error])
}

/// Says that a flag was accepted and does nothing.
pub fn warn_unused(flag: &str, reason: &str) {
    Input::default().report(&[Diagnostic::warning(format!("`{flag}` has no effect {reason}"))]);
}

impl Input {
    pub fn read(path: Option<&Path>) -> Result<Self, Failed> {
        let path = path.filter(|path| path.as_os_str() != "-");
        let name = path.map_or("<stdin>".to_owned(), |path| path.display().to_string());
        // UTF-16 takes two bytes a character. What is longer still need not be read to be refused.
        let limit = 2 * MAX_IR_BYTES as u64 + 4;
        let mut bytes = Vec::new();
        let read = match path {
            Some(path) => File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)),
            None => std::io::stdin().take(limit).read_to_end(&mut bytes),
        };
        read.map_err(|error| fail(Diagnostic::error(format!("cannot read {name}: {error}"))))?;
        Ok(Self { name, text: passlens::decode(bytes) })
    }

    pub fn parse(&self) -> Result<passlens_ir::Module, Failed> {
        let parsed = passlens_ir::parse(&self.text).map_err(|error| self.fail(&[error]))?;
        self.report(&parsed.warnings);
        Ok(parsed.module)
    }

    /// The name of a function of this input, given with or without its `@`.
    pub fn find_function(&self, compilation: &Compilation, name: &str) -> Result<String, Failed> {
        let name = name.strip_prefix('@').unwrap_or(name);
        compilation.functions().find(|&function| function == name).map(str::to_owned).ok_or_else(|| {
            let some: Vec<_> = compilation.functions().take(12).collect();
            let error = Diagnostic::error(format!("{} defines no function named `{name}`", self.name));
            self.fail(&[error.with_help(format!("its functions include {}", some.join(", ")))])
        })
    }

    pub fn fail(&self, diagnostics: &[Diagnostic]) -> Failed {
        self.report(diagnostics);
        Failed
    }

    pub fn report(&self, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            crate::output::say(&self.render(diagnostic));
        }
    }

    fn render(&self, diagnostic: &Diagnostic) -> String {
        let level = match diagnostic.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Notice => Level::NOTE,
        };
        let mut group = Group::with_title(level.primary_title(&diagnostic.message));
        let mut lines = passlens_protocol::words::lines(&self.text).chain([""]);
        if let Some(line) = (diagnostic.line as usize).checked_sub(1).and_then(|index| lines.nth(index)) {
            let line = line.trim_end();
            let offset =
                |characters: u32| line.char_indices().nth(characters as usize).map_or(line.len(), |(at, _)| at);
            let span = match diagnostic.column.checked_sub(1) {
                Some(start) => offset(start)..offset(start + diagnostic.length.max(1)),
                None => line.len() - line.trim_start().len()..line.len(),
            };
            let snippet = Snippet::source(line).line_start(diagnostic.line as usize).path(&self.name);
            group = group.element(snippet.annotation(AnnotationKind::Primary.span(span)));
        }
        let help = diagnostic.help.as_ref().map(|help| Level::HELP.message(help));
        Renderer::plain().render(&[group.elements(help)])
    }
}
