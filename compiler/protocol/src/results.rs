//! What the worker found, in the shape in which the page draws it. Input lines count from 1.

use serde::{Deserialize, Serialize};

use crate::{Judged, Listing, Offer, Settings, Side, VectorVerdict};

/// What this build of the compiler offers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalogue {
    pub targets: Vec<TargetInfo>,
    pub passes: Vec<PassInfo>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TargetInfo {
    pub name: String,
    pub cpus: Vec<String>,
    /// Each with its triple.
    pub systems: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PassInfo {
    pub name: String,
    pub summary: String,
    pub explanation: String,
    /// Whether a pipeline can name it.
    pub optional: bool,
}

/// The input as a whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Program {
    pub diagnostics: Vec<Diagnostic>,
    /// `None` when the input was refused; what was shown before stays.
    pub contents: Option<Contents>,
    /// Whose compilation refused it.
    pub refused_by: Configuration,
    pub run_lines: Vec<RunLine>,
    pub offer: Option<Offer>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Contents {
    /// The user's own functions come first.
    pub functions: Vec<FunctionInfo>,
    pub target: String,
    /// Unless the assembly is for ELF.
    pub system: Option<String>,
    pub cpu: String,
    /// The notices which say that the assembly is not what the input asked for.
    pub caveats: Vec<Diagnostic>,
    /// The IR passes that ran, in order.
    pub pipeline: Vec<String>,
    /// The flags with which `passlens trace` does the same.
    pub flags: Vec<String>,
    /// The steps are LLVM's, read from a log.
    pub is_log: bool,
    /// That log was made here, from the input, by an LLVM that has no back ends.
    pub is_log_of_input: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FunctionInfo {
    pub name: String,
    pub demangled: Option<String>,
    /// It comes from a standard library or the compiler, not from the user.
    pub library: bool,
    /// Set if it is not the module's.
    pub cpu: Option<String>,
    /// Its first and last line in the input, unless that is a log.
    pub lines: Option<(u32, u32)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    /// 0 when it is about no line in particular.
    pub line: u32,
    pub column: u32,
    pub length: u32,
    pub message: String,
    pub help: Option<String>,
    pub code: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

/// A `RUN:` line of a pasted LLVM test.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunLine {
    pub line: u32,
    /// The tool and the flags that are understood.
    pub command: String,
    pub settings: Settings,
    pub ignored: Vec<String>,
}

/// Everything that happened to one function.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FunctionTrace {
    pub function: String,
    /// With a rival, the steps of both configurations, aligned.
    pub steps: Vec<Step>,
    pub assembly: Listing,
    /// Why there is no assembly.
    pub absence: Option<Diagnostic>,
    pub readiness: Readiness,
    /// The first step after which the rival configuration has different code.
    pub parting: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    /// The pass, and for its later runs their number: `instcombine.2`.
    pub name: String,
    pub pass: String,
    pub level: Level,
    pub changed: bool,
    pub size_before: u32,
    pub size_after: u32,
    /// A log lacks a side, or shows this step's work together with another's.
    pub is_size_unknown: bool,
    /// A rule that is wrong on purpose fired.
    pub unsound: bool,
    /// One for each verdict of its reasons.
    pub judged: Vec<Judged>,
    /// Set if the other of two configurations lacks the step.
    pub only_in: Option<Configuration>,
    /// Its name in the second configuration, where that is another compiler.
    pub alias: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Configuration {
    #[default]
    Own,
    Rival,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Level {
    #[default]
    Ir,
    Dag,
    Machine,
    Assembly,
    /// Only what comes before clang's step has this level.
    Source,
}

/// How much of a function's trace is final. Unless all is, another trace follows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Readiness {
    /// It has its first steps, and no assembly.
    Begun,
    /// Its callers are not optimised yet. They may leave it unused, and its labels may get another number.
    Preview,
    #[default]
    Final,
}

/// When a listing was taken. Questions about its words hand this back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Moment {
    pub configuration: Configuration,
    /// Among that configuration's own steps, from 0.
    pub step: u32,
    pub rewrite: Option<u32>,
    pub side: Side,
}

/// What the two sides are. It falls short of what the view asked for where that does not exist.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Showing {
    #[default]
    Step,
    /// Counted from 1.
    Rewrite(u32),
    /// The results of this other step and of the selected one.
    Since(String),
    /// The results of the two configurations.
    Rivals,
}

/// The two sides of one step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StepView {
    pub step: String,
    pub showing: Showing,
    pub before: Listing,
    pub after: Listing,
    /// Empty where the sides are not compared: they are in two languages, or a log lacks one.
    pub chunks: Vec<Chunk>,
    pub reasons: Reasons,
    pub graphs: Option<(Graph, Graph)>,
}

/// The next rows of two aligned listings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Chunk {
    Same(u32),
    Removed(u32),
    Added(u32),
    /// One line on each side, with the byte ranges of the words that differ.
    Changed(Vec<(u32, u32)>, Vec<(u32, u32)>),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reasons {
    pub fired: Vec<Firing>,
    pub declined: Vec<Declined>,
    pub verdicts: Vec<VectorVerdict>,
    /// What to know about how the step is shown.
    pub note: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Firing {
    pub rule: String,
    pub identity: String,
    pub lines: Vec<u32>,
    /// The value that it is about.
    pub subject: String,
    pub unsound: bool,
    /// It can be neither switched off nor shown on its own.
    pub required: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Declined {
    pub reason: String,
    pub lines: Vec<u32>,
}

/// A listing's blocks, or its DAG nodes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    /// The names of the blocks, where each has a DAG of its own.
    pub groups: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    /// Its lines in the listing, counted from 0.
    pub lines: std::ops::Range<u32>,
    /// What to write in it: each row with the line that it stands for, if any.
    pub rows: Vec<(Option<u32>, String)>,
    pub group: u32,
    pub changed: bool,
    pub loop_depth: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    pub from: u32,
    pub to: u32,
    pub kind: EdgeKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum EdgeKind {
    Plain,
    /// From the end of a loop to its header.
    Back,
    /// Orders two DAG nodes, and carries no value.
    Chain,
}

/// What became of some lines of the input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// The followed lines: their number, their text, and their source position if they have debug info.
    pub sources: Vec<(u32, String, Option<String>)>,
    pub events: Vec<Event>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub step: String,
    pub level: Level,
    /// `created`, `changed`, `moved`, `merged`, `lowered` or `deleted`.
    pub what: String,
    pub lines: Vec<String>,
    /// How many more lines there are than those.
    pub omitted: u32,
}

impl Step {
    /// Whether two lists agree but for lines of the input, which move when that is cut down.
    pub fn are_alike(first: &[Self], second: &[Self]) -> bool {
        let unplaced = |step: &Self| {
            let mut step = step.clone();
            step.judged.iter_mut().for_each(|judged| judged.line = 0);
            step
        };
        first.iter().map(unplaced).eq(second.iter().map(unplaced))
    }

    pub fn has_left_scalar(&self) -> bool {
        self.judged.iter().any(|judged| !judged.vectorized)
    }

    /// Whether the list has it before the user asks for all.
    pub fn is_notable(&self) -> bool {
        self.changed || self.has_left_scalar()
    }
}

impl Contents {
    /// The input is itself a log, so no setting bears on it.
    pub fn is_given_log(&self) -> bool {
        self.is_log && !self.is_log_of_input
    }
}

impl Diagnostic {
    /// A diagnostic about the input as a whole.
    pub fn general(severity: Severity, message: String) -> Self {
        Self { severity, line: 0, column: 0, length: 0, message, help: None, code: None }
    }
}

impl Chunk {
    /// How many lines it covers before, and after.
    pub fn lines(&self) -> (usize, usize) {
        match *self {
            Chunk::Same(count) => (count as usize, count as usize),
            Chunk::Removed(count) => (count as usize, 0),
            Chunk::Added(count) => (0, count as usize),
            Chunk::Changed(..) => (1, 1),
        }
    }
}
