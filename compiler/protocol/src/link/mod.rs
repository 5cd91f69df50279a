//! The state that a link carries, and its two spellings: `#ir=…&key=value` (or `#source=…`) and `#v1=…`.
//!
//! Both open for ever, so keys are only ever added, and unknown keys are ignored.

mod compressed;
mod parameters;
mod settings;
#[cfg(test)]
mod tests;
mod vectors;

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Compiler, Language, MAX_IR_BYTES};

/// An input, how to compile it and what to look at.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Link {
    /// IR, or source if the settings name a language.
    pub text: String,
    /// What clang made of that source, so that a reader need not download clang.
    pub carried_ir: Option<String>,
    pub settings: Settings,
    /// A second configuration to compare with the first.
    pub rival: Option<Settings>,
    pub view: View,
}

/// How to compile. `None` leaves the choice to the input, or to the default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    /// A target's short name, such as `x86-64`, or a triple.
    pub target: Option<String>,
    pub cpu: Option<String>,
    /// A level such as `O2`, or a pipeline.
    pub passes: Option<String>,
    pub ignore_optnone: bool,
    pub disabled_passes: Vec<String>,
    pub disabled_rules: Vec<String>,
    pub intel_syntax: bool,
    pub vector_width: Option<u32>,
    pub vector_interleave: Option<u32>,
    pub vectorize_loops: Option<bool>,
    pub vectorize_slp: Option<bool>,
    /// `None` for LLVM IR. A second configuration has that of the first.
    pub lang: Option<Language>,
    /// More flags for clang, as in a shell.
    pub flags: Option<String>,
    pub compiler: Compiler,
}

/// What to look at. Steps are named (`instcombine.2`), so that a link survives a change to the pipeline.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct View {
    pub function: Option<String>,
    pub step: Option<String>,
    /// Shows the result of this step as "before", in place of the previous step's.
    pub from: Option<String>,
    /// Shows only this rewrite of the step, counted from 1.
    pub rewrite: Option<u32>,
    /// The panes that are open; empty for the default ones.
    pub panes: Vec<String>,
    pub graph: bool,
    /// Lists the steps that changed nothing, too.
    pub all_steps: bool,
    pub metadata: bool,
    /// Folds long runs of unchanged lines.
    pub changes_only: bool,
    /// Long lines scroll, and do not wrap.
    pub no_wrap: bool,
    /// Lines of source, and what they became, get no colours.
    pub no_tints: bool,
}

/// Why a link does not open.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LinkError {
    NoInput,
    CutShort,
    Damaged,
    BadEscape,
    TooLarge,
    NewerVersion(u32),
}

impl Link {
    /// The compressed form, without the `#`: `v1=…`.
    pub fn encode(&self) -> String {
        format!("v1={}", compressed::encode(&self.parameters(), &self.text))
    }

    /// The compressed form as a link to the page at `base`, whose own fragment is dropped.
    pub fn url(&self, base: &str) -> String {
        format!("{}#{}", base.split('#').next().unwrap_or(base), self.encode())
    }

    /// Reads either form, from a fragment with or without its `#`.
    pub fn decode(fragment: &str) -> Result<Link, LinkError> {
        let fragment = fragment.strip_prefix('#').unwrap_or(fragment);
        let (key, payload) = fragment.split_once('=').unwrap_or((fragment, ""));
        let link = match key.strip_prefix('v').and_then(|version| version.parse().ok()) {
            Some(1) => {
                let (parameters, text) = compressed::decode(payload)?;
                Link::from_parameters(&parameters, text)?
            }
            Some(version) => return Err(LinkError::NewerVersion(version)),
            None => Link::from_plain(fragment)?,
        };
        if link.text.len() > MAX_IR_BYTES { Err(LinkError::TooLarge) } else { Ok(link) }
    }
}

impl fmt::Display for LinkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoInput => write!(f, "This link holds no IR: it needs #ir=…, #source=… or #v1=…."),
            Self::CutShort => write!(
                f,
                "This link was cut short, perhaps by a chat program. Ask for it again, in a code block or a file."
            ),
            Self::Damaged => write!(f, "This link was altered on its way here and cannot be read. Ask for it again."),
            Self::BadEscape => write!(f, "This link is not percent-encoded UTF-8. Write each % of the IR as %25."),
            Self::TooLarge => write!(f, "This link holds more than the limit of {} MiB of IR.", MAX_IR_BYTES >> 20),
            Self::NewerVersion(version) => {
                write!(f, "This link is in format v{version}, and this copy of passlens reads only v1.")
            }
        }
    }
}

impl std::error::Error for LinkError {}
