//! Reading an input, and printing diagnostics with the lines that they are about.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use passlens::{Compilation, Diagnostic, Dialect, Severity};
use passlens_protocol::MAX_IR_BYTES;

use crate::Failed;

/// UTF-16 takes two bytes a character. What is longer still need not be read to be refused.
const READ_LIMIT: usize = 2 * MAX_IR_BYTES + 4;

/// A file or standard input, whatever it holds.
pub struct Contents {
    pub name: String,
    pub path: Option<PathBuf>,
    pub bytes: Vec<u8>,
}

/// IR as text.
#[derive(Default)]
pub struct Input {
    pub name: String,
    pub text: String,
    /// A tool made it, so its lines are not those of the user's file.
    pub is_made: bool,
    /// That of the user's file.
    pub dialect: Dialect,
}

/// Prints an error that is about no input.
pub fn fail(error: Diagnostic) -> Failed {
    Input::default().fail(&[error])
}

/// Prints diagnostics that are about no input.
pub fn report(diagnostics: &[Diagnostic]) {
    Input::default().report(diagnostics);
}

/// Says that a flag was accepted and does nothing.
pub fn warn_unused(flag: &str, reason: &str) {
    report(&[Diagnostic::warning(format!("`{flag}` has no effect {reason}"))]);
}

impl Contents {
    pub fn read(path: Option<&Path>) -> Result<Self, Failed> {
        let path = path.filter(|path| path.as_os_str() != "-");
        let name = path.map_or("<stdin>".to_owned(), |path| path.display().to_string());
        let mut bytes = Vec::new();
        let read = match path {
            Some(path) => File::open(path).and_then(|file| file.take(READ_LIMIT as u64).read_to_end(&mut bytes)),
            None => std::io::stdin().take(READ_LIMIT as u64).read_to_end(&mut bytes),
        };
        read.map_err(|error| fail(Diagnostic::error(format!("cannot read {name}: {error}"))))?;
        Ok(Self { name, path: path.map(Path::to_owned), bytes })
    }

    pub fn folder(&self) -> Option<&Path> {
        self.path.as_deref()?.parent()
    }

    /// Where a tool can read the same again, and understand it.
    pub fn path_for_tools(&self) -> Option<&Path> {
        // In the tool, `/dev/stdin` would be another stream.
        self.path.as_deref().filter(|path| path.is_file() && !path.starts_with("/dev") && !self.is_utf16())
    }

    /// What to pipe to a tool.
    pub fn bytes_for_tools(&self) -> Result<Cow<'_, [u8]>, Failed> {
        if self.bytes.len() == READ_LIMIT {
            return Err(self.too_large());
        }
        Ok(if self.is_utf16() {
            passlens::decode(self.bytes.clone()).into_bytes().into()
        } else {
            (&self.bytes).into()
        })
    }

    pub fn too_large(&self) -> Failed {
        fail(Diagnostic::error(format!("{} is larger than the limit of {} MiB", self.name, MAX_IR_BYTES >> 20)))
    }

    fn is_utf16(&self) -> bool {
        matches!(self.bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
    }
}

impl Input {
    pub fn as_written(contents: Contents) -> Self {
        Self { name: contents.name, text: passlens::decode(contents.bytes), ..Self::default() }
    }

    pub fn made_from(contents: &Contents, text: String, dialect: Dialect) -> Self {
        Self { name: format!("<IR of {}>", contents.name.trim_matches(['<', '>'])), text, is_made: true, dialect }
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
