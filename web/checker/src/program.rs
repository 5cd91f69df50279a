//! A module together with its text, so that what is found in one can be pointed at in the other.

use passlens_ir::{Diagnostic, GlobalId, Module};
use passlens_protocol::{Remark, words};

pub const MADE_ON_LINE: &str = ", made on line ";

pub struct Program<'a> {
    pub module: Module,
    /// The text lacks something that it refers to, which the reader had to assume.
    pub is_incomplete: bool,
    lines: Vec<&'a str>,
}

impl<'a> Program<'a> {
    pub fn read(text: &'a str) -> Result<Self, String> {
        let parsed = passlens_ir::parse(text).map_err(|error| format!("The IR cannot be read: {error}"))?;
        Ok(Self {
            module: parsed.module,
            is_incomplete: parsed.warnings.iter().any(|warning| warning.code == Some("incomplete")),
            lines: words::lines(text).collect(),
        })
    }

    pub fn function(&self, name: &str) -> Result<GlobalId, String> {
        let mut definitions = self.module.definitions();
        definitions
            .find(|&id| self.module.name_of(id) == name)
            .ok_or_else(|| format!("There is no @{name} at this step."))
    }

    /// The user never sees this text, so a message that ends with one of its line numbers quotes that line instead.
    pub fn quoting(&self, message: &str) -> String {
        let (start, number) = message.rsplit_once(MADE_ON_LINE).unwrap_or((message, ""));
        let code = number.parse().ok().and_then(|line: usize| self.lines.get(line.checked_sub(1)?));
        let code = code.and_then(|code| code.trim().split(", !").next());
        code.map_or_else(|| start.to_owned(), |code| format!("{start}, made by {code}"))
    }

    /// `line` counts from 1.
    pub fn remark(&self, line: u32, note: String, alarming: bool) -> Option<Remark> {
        let (code, earlier) = self.lines.get(..line as usize)?.split_last()?;
        let earlier = earlier.iter().rev().take_while(|line| !line.trim_start().starts_with("define "));
        let instruction = earlier.filter(|line| words::is_instruction(line)).count() as u32;
        Some(Remark { instruction, code: code.trim().to_owned(), note: self.quoting(&note), alarming })
    }
}

/// The compiler's messages are lower-case phrases, and the page's are sentences.
pub fn sentence(phrase: &str) -> String {
    let mut characters = phrase.trim_end_matches('.').chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).chain(['.']).collect()
}

pub fn describe(error: &Diagnostic) -> String {
    let parts: Vec<_> = std::iter::once(&error.message).chain(&error.help).map(|part| sentence(part)).collect();
    parts.join(" ")
}
