//! What a vectoriser says of some code, and the changes that the page can try. Input lines count from 1.

use serde::{Deserialize, Serialize};

use crate::Settings;

/// Enough of a verdict to lead to it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Judged {
    /// 0 if it is on none.
    pub line: u32,
    pub is_loop: bool,
    pub vectorized: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct VectorVerdict {
    pub lines: Vec<u32>,
    pub is_loop: bool,
    pub vectorized: bool,
    pub summary: String,
    pub culprits: Vec<Mark>,
    pub remedies: Vec<Remedy>,
    pub widths: Vec<Width>,
    pub checks: Vec<Mark>,
}

/// A sentence about some lines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub text: String,
    pub lines: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Width {
    pub lanes: u32,
    /// Of all lanes together.
    pub cost: u32,
    /// In decimal.
    pub cost_per_lane: String,
    pub chosen: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remedy {
    pub advice: String,
    /// What it does to the program's meaning.
    pub caution: Option<String>,
    pub trial: Option<Trial>,
}

/// One click's worth of change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// It follows "Try".
    pub label: String,
    pub change: TrialChange,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum TrialChange {
    Insertions(Vec<Insertion>),
    Settings(Box<Settings>),
}

/// Puts `text` between the two parts of a line. A line that reads otherwise by now must be left alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Insertion {
    pub line: u32,
    pub before: String,
    pub text: String,
    pub after: String,
}
