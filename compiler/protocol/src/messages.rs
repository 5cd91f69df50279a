//! The conversation between a page or embed and its session in the compiler's worker.
//!
//! The page says what it wants to see, and the worker sends whatever differs from what it sent before. A newer request
//! replaces an older one that has not been served. Questions stand apart: each gets exactly one answer.

use serde::{Deserialize, Serialize};

use crate::{Catalogue, FunctionTrace, History, JobOutcome, Moment, Program, Settings, Showing, StepView, View};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(clippy::large_enum_variant, reason = "it is made only to be sent")]
pub enum Request {
    /// Replaces the input.
    Text(String),
    /// Replaces a part of it.
    Splice(Splice),
    /// The IR that came with the input's source, as [`Question::CarriedIr`] gave it.
    Carry(String),
    /// What came of the run of clang that has this number.
    Outcome { number: u32, outcome: JobOutcome },
    /// Compiles the input, unless it and the settings are as before, and shows `view` of it.
    Show { settings: Settings, rival: Option<Settings>, view: View },
}

/// Puts `text` in the place of `from..to`. They count as the editor does: in UTF-16 units, with one for each line break.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Splice {
    pub from: u32,
    pub to: u32,
    pub text: String,
    /// That of the whole input before the edit.
    pub length: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Update {
    Program(Program),
    /// A program that was accepted, and leaves out its contents: they are the last ones, though functions may have moved.
    Revision(Program),
    /// The first and the last line in the input of the function that was just sent.
    Lines(Option<(u32, u32)>),
    /// From 0 to 1, until the chosen function is ready.
    Progress(f64),
    Function(FunctionTrace),
    Step(Box<StepView>),
}

/// Questions are about the function on show. Each says what type its answer has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Question {
    /// A [`Catalogue`].
    Catalogue,
    /// The [`History`] of what was made from these input lines.
    History(Vec<u32>),
    /// A `String`: the module, cut down to what gives the function the same steps.
    Extract,
    /// A `String`: the IR that clang made of the source.
    Ir,
    /// A `String`: all that another session needs of clang to show the same source with the same settings.
    CarriedIr,
    /// A `String`: the whole module on one side of a step.
    Module { function: String, step: String, side: Side },
    /// A [`Change`]: two sides as the checker needs them.
    Change { function: String, step: String, showing: Showing },
    /// A `Vec<(String, String)>`: each step that changed the IR of any function, in order, after its function.
    Timeline,
    /// A [`Recording`].
    Recording,
    /// A `Vec<String>`: what is known about a word of a line.
    Explain { moment: Moment, word: Word },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Side {
    Before,
    #[default]
    After,
}

/// A word of a listing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Word {
    pub text: String,
    /// Counted from 0. Only a listing of IR, where it does not matter, has lines folded away.
    pub line: u32,
}

/// The whole module on both sides of a step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub before: String,
    pub after: String,
    /// The rule of each rewrite, if the two sides are those of one whole step.
    pub rules: Vec<String>,
}

/// What a dropped file turned out to be. Either way it is now the session's input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Opened {
    Text,
    /// A log too large to edit. It stays in the worker alone.
    Log,
}

/// The steps that changed a function, for a file that is read without the compiler.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    pub function: String,
    /// Whose steps they are, as the end of a sentence.
    pub author: String,
    /// The input, if it is source.
    pub source: Option<String>,
    pub steps: Vec<RecordedStep>,
    pub assembly: String,
    /// Where the assembly is not what the input asked for.
    pub caveats: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordedStep {
    pub name: String,
    /// After the step's note, if it has one.
    pub rules: Vec<String>,
    /// The changed lines with some context, each after a `+`, a `-` or a space.
    pub patch: Vec<String>,
}

/// An answer is sent bare, since the asker knows its type.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Answer {
    Catalogue(Catalogue),
    History(History),
    Text(String),
    Change(Change),
    Timeline(Vec<(String, String)>),
    Recording(Recording),
    Lines(Vec<String>),
}
