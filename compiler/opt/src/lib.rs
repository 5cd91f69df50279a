//! Analyses and passes over LLVM IR. Internal to passlens: its API is not stable.

pub mod analysis;
mod cost;
mod log;
mod pass;
pub mod passes;
pub mod rewrite;
pub mod transform;
mod vector_cost;
mod verdict;

pub use cost::*;
pub use log::*;
pub use pass::*;
pub use vector_cost::*;
pub use verdict::*;
