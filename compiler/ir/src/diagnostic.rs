//! What we tell the user about their input.

use std::fmt;

use crate::{Context, Origin};

crate::keywords! {
    pub enum Severity {
        Error = "error",
        Warning = "warning",
        Notice = "notice",
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    /// From 1. Zero when the message is about the input as a whole.
    pub line: u32,
    /// From 1, in characters. Zero when the message is about the whole line.
    pub column: u32,
    /// In characters.
    pub length: u32,
    pub message: String,
    /// The fix, where there is one.
    pub help: Option<String>,
    /// Names a kind of message that the page can act on, such as `optnone`.
    pub code: Option<&'static str>,
}

impl Diagnostic {
    pub fn new(severity: Severity, message: impl Into<String>) -> Self {
        Self { severity, line: 0, column: 0, length: 0, message: message.into(), help: None, code: None }
    }

    pub fn error(message: impl Into<String>) -> Self {
        Self::new(Severity::Error, message)
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, message)
    }

    pub fn notice(message: impl Into<String>) -> Self {
        Self::new(Severity::Notice, message)
    }

    pub fn at(self, line: u32, column: u32, length: u32) -> Self {
        Self { line, column, length, ..self }
    }

    pub fn at_origin(self, ctx: &Context, origin: Origin) -> Self {
        self.at(ctx.origin_line(origin), 0, 0)
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn with_code(self, code: &'static str) -> Self {
        Self { code: Some(code), ..self }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.line != 0 {
            write!(f, "line {}: ", self.line)?;
        }
        write!(f, "{}: {}", self.severity.name(), self.message)
    }
}

impl std::error::Error for Diagnostic {}
