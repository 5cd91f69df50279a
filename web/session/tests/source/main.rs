//! Source as the input of a session. A native clang does the jobs.

mod diagnostics;
mod lines;
mod page;
mod verdicts;
