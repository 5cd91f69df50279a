//! The conversation with the checker's worker, which holds the solver and the interpreter. It is given IR as text, so
//! it serves our steps, LLVM's dumps and pasted pairs alike.

use serde::{Deserialize, Serialize};

/// Each says what type its answer has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Task {
    /// A [`Verdict`] on a function of two modules.
    Compare { before: String, after: String, function: String },
    /// A [`Verdict`] on two functions of one module.
    Pair { module: String, source: String, target: String },
    /// A [`Behaviour`].
    Run { module: String, call: Call },
    /// An `Option<Difference>`: the call of the latest `Run` on another module, set against that run.
    Rerun { module: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub callee: String,
    /// With commas between them.
    pub arguments: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    Proved,
    Refuted(Counterexample),
    /// With the reason.
    Unknown(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counterexample {
    pub reason: String,
    /// Each is `name = value`.
    pub inputs: Vec<String>,
    pub before: Vec<Remark>,
    pub after: Vec<Remark>,
}

/// What happened at one line of a function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    /// Its place among the function's lines that [`words::is_instruction`](crate::words::is_instruction), from 0.
    pub instruction: u32,
    pub code: String,
    pub note: String,
    /// The note is about poison or undefined behaviour.
    pub alarming: bool,
}

/// One run in the interpreter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Behaviour {
    pub ending: Ending,
    /// The value that was returned, or why there is none.
    pub result: String,
    pub output: String,
    /// What it changed behind its arguments and in globals. Each is `place = value`.
    pub memory: Vec<String>,
    /// The function and the instruction at which it stopped.
    pub place: Option<(String, Remark)>,
}

/// A run that is not like an earlier one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub behaviour: Behaviour,
    /// The first place in memory that differs, if any does.
    pub memory: Option<String>,
    /// Why a right pass may have done this.
    pub excuse: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Ending {
    Returned,
    Undefined,
    /// An abort, an exit or an uncaught exception.
    Left,
    /// The interpreter gave up, so the run says nothing about the program.
    Inconclusive,
}
