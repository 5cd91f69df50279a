//! An interpreter and a refinement checker for LLVM IR. Internal to passlens: its API is not stable.
//!
//! They judge the optimiser, so they share no folding code with it: they depend on the IR alone.

pub mod interpret;
#[cfg(feature = "refine")]
pub mod refine;
#[cfg(feature = "refine")]
mod solver;
