//! Analyses and passes over LLVM IR. Internal to passlens: its API is not stable.

pub mod analysis;
mod cost;
mod log;
mod pass;
pub mod passes;
pub mod rewrite;
pub mod transform;

pub use cost::*;
pub use log::*;
pub use pass::*;
