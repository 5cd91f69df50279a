//! The code generator that all targets share. Internal to passlens: its API is not stable.

pub mod dag;
pub mod emit;
pub mod funclets;
pub mod mir;
pub mod pipeline;
pub mod settings;
mod system;
mod target;

pub use pipeline::{FunctionCompiler, Level, Options, Stage};
pub use system::{ObjectFormat, System};
pub use target::{Chosen, Machine, Secret, StackGuard, Target};
