//! The compiler as the page sees it: sessions, diffs, graphs and LLVM's logs. Nothing here knows about JavaScript.

mod answers;
mod clang;
mod code;
mod compiled;
mod diff;
mod extract;
mod glossary;
mod graph;
mod history;
mod llvm;
mod log;
mod names;
mod opening;
mod rival;
mod run_lines;
mod sent;
mod session;
mod shown;
mod source;
mod splice;
mod trace;
mod verdicts;

pub use answers::{answer, prepare_answer};
pub use names::Demangler;
pub use sent::Sent;
pub use session::Session;
