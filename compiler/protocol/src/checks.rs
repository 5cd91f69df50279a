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
    /// A [`Behaviour`]. The arguments are separated by commas.
    Run { module: String, function: String, arguments: String },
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
    /// The function and the instruction at which it stopped.
    pub place: Option<(String, Remark)>,
    /// A correct rewrite may behave otherwise, because this run met undefined behaviour, poison or a free choice.
    pub unbinding: bool,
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

impl Behaviour {
    /// Where a program goes wrong moves with the code, so only that it does is compared.
    pub fn is_like(&self, other: &Behaviour) -> bool {
        self.ending == other.ending
            && self.output == other.output
            && (self.ending == Ending::Undefined || self.result == other.result)
    }
}
