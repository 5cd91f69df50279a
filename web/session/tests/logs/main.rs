//! LLVM's logs, made by the real tools and read through a session.

mod audit;
mod credit;
mod llvm;
mod machine;
mod modules;
mod own;
mod reader;
mod steps;
mod tools;
mod truth;
mod verdicts;
