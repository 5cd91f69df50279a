//! The code generator that all targets share. Internal to passlens: its API is not stable.

pub mod dag;
pub mod emit;
pub mod mir;
pub mod pipeline;
pub mod settings;
mod target;

pub use pipeline::{FunctionCompiler, Level, Options, Stage};
pub use target::{Chosen, Machine, ObjectFormat, Secret, StackGuard, Target};
