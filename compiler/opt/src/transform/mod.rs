//! Edits that several passes make.

pub mod cfg;
pub mod dead;
pub mod merge;
pub mod ssa;
pub mod weights;
